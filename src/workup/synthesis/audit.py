"""Judge a generator: fit it on half of the patients, and hold it against the other half."""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.design import holdout
from workup.core.errors import ModelError
from workup.core.protocols import Augmenter
from workup.synthesis.fidelity import Fidelity
from workup.synthesis.privacy import Privacy

MOST_ROWS = 4000


@dataclass(frozen=True)
class Halves:
    """The patients in two random halves; those of a large table are sampled first."""

    train: Cohort
    held_out: Cohort
    seed: int

    @classmethod
    def of(cls, cohort: Cohort, seed: int) -> "Halves":
        cohort = sampled(cohort, MOST_ROWS, seed)
        [fold] = holdout(cohort, 0.5, seed=seed).folds
        return cls(cohort.take(fold.train), cohort.take(fold.test), seed)

    def __len__(self) -> int:
        return len(self.train) + len(self.held_out)

    def baseline(self) -> Fidelity:
        """What a perfect generator would reach: one half of the patients against the other."""
        return Fidelity.between(self.held_out, self.train, self.seed)

    def audit(self, new_rows: Augmenter) -> tuple[Fidelity, Privacy]:
        """`new_rows` returns no real row. It is compared with the outcomes that it makes."""
        synthetic = new_rows(self.train, rng_for(self.seed, "audit"))
        if not len(synthetic):
            raise ModelError("It made no new rows.")
        train, held_out = (r.take(np.isin(r.y, synthetic.y)) for r in (self.train, self.held_out))
        return (
            Fidelity.between(held_out, synthetic, self.seed),
            Privacy.of(synthetic, train, held_out),
        )


def sampled(cohort: Cohort, rows: int, seed: int) -> Cohort:
    """About this many rows: whole patients, with the same mix of outcomes."""
    if len(cohort) <= rows:
        return cohort
    return cohort.take(holdout(cohort, rows / len(cohort), seed=seed).folds[0].test)
