"""How well a score tells two sets of rows apart."""

from typing import NamedTuple

import numpy as np

from workup.core.arrays import Floats


class Separation(NamedTuple):
    """An AUC with its 95% interval: 0.5 when the sets cannot be told apart."""

    auc: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, higher: Floats, lower: Floats) -> "Separation":
        """With DeLong's variance."""
        if min(len(higher), len(lower)) < 2:
            return cls()
        above, below = _share_below(higher, lower), _share_below(lower, higher)
        error = np.sqrt(above.var(ddof=1) / len(above) + below.var(ddof=1) / len(below))
        return cls(*np.clip(above.mean() + np.array([0, -1.96, 1.96]) * error, 0, 1).tolist())

    def summary(self, name: str) -> dict[str, float]:
        return {f"{name}_{field}": value for field, value in self._asdict().items()}


def _share_below(scores: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    places = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return places / (2 * len(others))
