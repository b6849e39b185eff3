"""The vote of the nearest rows: scikit-learn's, without the heap that it keeps for each patient."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints

_DISTANCES = 250_000
"""That are held at once: few enough to stay in the processor's cache."""
_FEWEST_ROWS = 32
"""That are scored at once, since each batch reads every training row."""


@dataclass(frozen=True, eq=False)
class NeighbourSearch:
    classifier: Any
    terms: NDArray[np.float32]
    """A column for each training row, class by class. A row with a 1 appended, times these, gives
    its squared distances less its own squared length."""
    ends: Ints
    count: int

    @classmethod
    def of(cls, classifier: Any, z: Floats, y: Ints) -> Self | None:
        """From its training rows. None for anything but an even vote by Euclidean distance."""
        if (classifier.effective_metric_, classifier.weights) != ("euclidean", "uniform"):
            return None
        z, sizes = z[np.argsort(y, kind="stable")], np.unique(y, return_counts=True)[1]
        terms = np.vstack([-2 * z.T, (z * z).sum(axis=1)])
        return cls(classifier, terms.astype(np.float32), sizes.cumsum(), classifier.n_neighbors)

    def predict_proba(self, z: Floats) -> Floats:
        """The classifier's own, which alone can say how it breaks a tie for the last place."""
        shares, settled = self._shares(z)
        if not settled.all():
            shares[~settled] = self.classifier.predict_proba(z[~settled])
        return shares

    def _shares(self, z: Floats) -> tuple[Floats, Bools]:
        """Of each class among each row's neighbours; and whether single precision settles them."""
        step = max(_FEWEST_ROWS, _DISTANCES // int(self.ends[-1]))
        blocks = np.array_split(z, len(z) // step + 1)
        nearest = [np.vstack(own) for own in zip(*map(self._nearest, blocks), strict=True)]
        last = np.partition(np.hstack(nearest), self.count - 1)[:, [self.count - 1]]
        # A neighbour's length is at most the row's own plus the distance between them.
        own = (z * z).sum(axis=1, keepdims=True)
        reach = 2 * np.sqrt(own) + np.sqrt(np.abs(own + last))
        rounding = (len(self.terms) + 2) * np.finfo(np.float32).eps * reach**2
        votes = np.column_stack([(each <= last + rounding).sum(axis=1) for each in nearest])
        return votes / self.count, votes.sum(axis=1) == self.count

    def _nearest(self, z: Floats) -> list[NDArray[np.float32]]:
        """For each class, the distances of one row more than could be neighbours."""
        distances = np.column_stack([z, np.ones(len(z))]).astype(np.float32) @ self.terms
        by_class = np.hsplit(distances, self.ends[:-1])
        for own in by_class:
            own.partition(min(self.count, own.shape[1] - 1))
        return [own[:, : self.count + 1].copy() for own in by_class]
