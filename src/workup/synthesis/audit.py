"""Judge a generator: fit it on half of the patients, and hold it against the other half."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.protocols import Augmenter
from workup.core.resampling import holdout
from workup.synthesis.fidelity import Fidelity
from workup.synthesis.flat import flattened
from workup.synthesis.privacy import Privacy
from workup.synthesis.space import fingerprints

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

    def made(self, new_rows: Augmenter) -> Cohort:
        """Synthetic rows from the training half; `new_rows` returns no real row."""
        return new_rows(self.train, rng_for(self.seed, "audit"))

    def fidelity(self, made: Cohort) -> Fidelity:
        """Against the held-out half, so that a generator gains nothing by copying."""
        return Fidelity.between(_with_outcomes(self.held_out, made), made, self.seed)

    def privacy(self, made: Cohort) -> Privacy:
        return Privacy.of(made, *(_with_outcomes(r, made) for r in (self.train, self.held_out)))


@dataclass(frozen=True)
class NewRows:
    """What an augmenter adds: its output, less each real row once. A second copy counts as new."""

    augmenter: Augmenter

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        rows = self.augmenter(train, rng)
        made = pd.Series(fingerprints(rows.x))
        real = made.map(pd.Series(fingerprints(train.x)).value_counts()).fillna(0)
        return rows.take((made.groupby(made).cumcount() >= real).to_numpy())


def _with_outcomes(real: Cohort, made: Cohort) -> Cohort:
    """An oversampler makes rows of some outcomes only, and is compared with those."""
    return real.take(np.isin(flattened(real).y, flattened(made).y))


def sampled(cohort: Cohort, rows: int, seed: int) -> Cohort:
    """About this many rows: whole patients, with the same mix of outcomes."""
    if len(cohort) <= rows:
        return cohort
    return cohort.take(holdout(cohort, rows / len(cohort), seed=seed).folds[0].test)
