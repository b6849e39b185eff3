"""What synthetic rows give away about the patients that they were made from.

Each measure sets those patients beside others whom the generator never saw. None proves anonymity.
"""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.synthesis.flat import flattened
from workup.synthesis.separation import Separation
from workup.synthesis.space import Space, closest, fingerprints

CLEAR_LEAK = 0.55
"""A membership AUC that is surely above this is a leak. Any fit gives a little over 0.5."""
NO_GUARANTEE = (
    "These checks can show a leak, but cannot rule one out: synthetic rows are not anonymous data."
)


@dataclass(frozen=True)
class ExactOutcomes:
    """The shares of patients whose very outcome, such as death on day 412, a synthetic row has.

    On a coarse scale most values are someone's, so only an excess over strangers is a leak.
    """

    members: float
    strangers: float
    separation: Separation
    """Of that match, as a test of who was in the training rows."""

    @classmethod
    def of(cls, synthetic: Cohort, train: Cohort, held_out: Cohort) -> "ExactOutcomes":
        """From flattened rows."""

        def keys(rows: Cohort) -> Ints:
            return fingerprints(np.column_stack([rows.x[:, 0], rows.y]))

        members, strangers = (
            np.isin(keys(rows)[_first_rows(rows)], keys(synthetic)).astype(float)
            for rows in (train, held_out)
        )
        return cls(
            float(members.mean()), float(strangers.mean()), Separation.of(members, strangers)
        )

    def summary(self) -> dict[str, float]:
        shares = {"exact_outcomes": self.members, "exact_outcomes_by_chance": self.strangers}
        return shares | self.separation.summary("exact_outcomes")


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
    exact: ExactOutcomes | None = None
    """For an outcome with an amount, which also counts in the distances."""

    @classmethod
    def of(cls, synthetic: Cohort, train: Cohort, held_out: Cohort) -> "Privacy":
        known, flat = fingerprints(train.x), [flattened(r) for r in (synthetic, train, held_out)]
        space = Space.of(flat[1])
        made, members, strangers = (space(rows.x) for rows in flat)
        return cls(
            float(np.isin(fingerprints(synthetic.x), known).mean()),
            float(np.isin(fingerprints(held_out.x), known).mean()),
            float(np.median(closest(made, members)[1])),
            float(np.median(closest(strangers, members)[1])),
            Separation.of(_nearness(members, train, made), _nearness(strangers, held_out, made)),
            ExactOutcomes.of(*flat) if train.schema.outcome.has_amount else None,
        )

    @property
    def reveals_members(self) -> bool:
        return self.membership.low > CLEAR_LEAK

    @property
    def reveals_outcomes(self) -> bool:
        return self.exact is not None and self.exact.separation.low > CLEAR_LEAK

    def summary(self) -> dict[str, float]:
        return {
            "copies": self.copies,
            "copies_by_chance": self.copies_by_chance,
            "distance": self.distance,
            "distance_held_out": self.distance_held_out,
            **self.membership.summary("membership"),
            **(self.exact.summary() if self.exact else {}),
        }


def _nearness(points: Floats, rows: Cohort, made: Floats) -> Floats:
    """For each patient, how near a synthetic row comes to their first row."""
    return -closest(points[_first_rows(rows)], made)[1].round(9)


def _first_rows(rows: Cohort) -> Ints:
    return np.unique(rows.patient, return_index=True)[1]
