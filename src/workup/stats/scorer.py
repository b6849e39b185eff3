"""The bootstrap draws of patients on which every model is scored."""

import numpy as np

from workup.core.arrays import Draws, rng_for
from workup.core.cohort import Cohort
from workup.core.experiment import Predictions
from workup.core.measure import Scores, Threshold

DRAWN_ROWS = 2_000_000
"""In all draws together. The primary measure's interval then has its ends right to about 0.001."""


class Scorer:
    """Draws patients with replacement, within strata; every model is scored on the same draws.

    Each draw also weighs the strata by a frequency of its own, since the sample's is uncertain
    too. A known `prevalence` takes its place: every measure is then for that population.

    Repeats of cross-validation are not extra patients: a drawn patient brings all their rows, in
    every repeat.
    """

    def __init__(
        self,
        cohort: Cohort,
        seed: int = 0,
        draws: int | None = None,
        prevalence: float | None = None,
    ) -> None:
        self.draws = draws or int(np.clip(DRAWN_ROWS // len(cohort), 200, 1000))
        rng = rng_for(seed, "bootstrap")
        times = np.ones((self.draws + 1, cohort.patients), dtype=np.float32)
        for stratum in np.unique(cohort.strata):
            members = np.flatnonzero(cohort.strata == stratum)
            size = len(members)
            for draw in times[1:]:
                draw[members] = np.bincount(rng.integers(size, size=size), minlength=size)
        if prevalence is None:
            sizes = np.bincount(cohort.strata)
            shares = rng.dirichlet(sizes + 1e-9, self.draws) * cohort.patients
            for draw, share in zip(times[1:], shares, strict=True):
                draw *= (share / np.maximum(sizes, 1)).astype(np.float32)[cohort.strata]
        self.weights: Draws = np.ascontiguousarray(times.T[cohort.patient])
        if prevalence is not None:
            case = cohort.cases.astype(int)
            factors = np.array([1 - prevalence, prevalence]) * len(cohort) / np.bincount(case)
            self.weights *= factors.astype(np.float32)[case, None]

    def __call__(self, predictions: Predictions, threshold: Threshold = None) -> Scores:
        return Scores(predictions, self.weights, threshold)
