"""What synthetic rows give away about the patients that they were made from.

Each measure sets those patients beside others whom the generator never saw. None proves anonymity.
"""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.synthesis.separation import Separation
from workup.synthesis.space import Space, closest, fingerprints

CLEAR_LEAK = 0.55
"""A membership AUC that is surely above this is a leak. Any fit gives a little over 0.5."""
NO_GUARANTEE = (
    "These checks can show a leak, but cannot rule one out: synthetic rows are not anonymous data."
)


@dataclass(frozen=True)
class Privacy:
    copies: float
    """The share of synthetic rows with exactly the predictors of a training row."""
    copies_by_chance: float
    """The same share for held-out patients."""
    distance: float
    """The median distance from a synthetic row to the closest training row."""
    distance_held_out: float
    """The same from a held-out patient: how close strangers come."""
    membership: Separation
    """How well nearness to a synthetic row tells training patients from held-out ones."""

    @classmethod
    def of(cls, synthetic: Cohort, train: Cohort, held_out: Cohort) -> "Privacy":
        space, known = Space.of(train), fingerprints(train.x)
        made, members, strangers = (space(rows.x) for rows in (synthetic, train, held_out))
        return cls(
            float(np.isin(fingerprints(synthetic.x), known).mean()),
            float(np.isin(fingerprints(held_out.x), known).mean()),
            float(np.median(closest(made, members)[1])),
            float(np.median(closest(strangers, members)[1])),
            Separation.of(_nearness(members, train, made), _nearness(strangers, held_out, made)),
        )

    @property
    def reveals_members(self) -> bool:
        return self.membership.low > CLEAR_LEAK

    def summary(self) -> dict[str, float]:
        return {
            "copies": self.copies,
            "copies_by_chance": self.copies_by_chance,
            "distance": self.distance,
            "distance_held_out": self.distance_held_out,
            **self.membership.summary("membership"),
        }


def _nearness(points: Floats, rows: Cohort, made: Floats) -> Floats:
    """For each patient, how near a synthetic row comes to their first row."""
    first = np.unique(rows.patient, return_index=True)[1]
    return -closest(points[first], made)[1].round(9)
