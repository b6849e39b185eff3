"""Trees on any loss, which also score each training row without its patient.

A tree flatters the rows that it was grown on, so whatever is fitted to its scores needs these.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from workup.core.arrays import Bools, Floats
from workup.core.resampling import inner_folds
from workup.models.family import Training
from workup.models.trees.boosters import MOST_COLUMNS, Boosters, grow, pooled_rows

Slopes = tuple[Floats, Floats]
"""By row, the slope and the curvature of a loss in the row's score."""
FOLDS = 3


def _grown(data: Training, slopes: Callable[[Floats], Slopes], trees: int, **settings: Any) -> Any:
    def objective(score: Floats, _: Any) -> Slopes:
        return slopes(score)

    settings["feature_fraction"] = min(1.0, MOST_COLUMNS / data.z.shape[1])
    # LightGBM fails on a loss of one's own where no column varies. Its own then predicts the 0s.
    settings["objective"] = objective if np.ptp(pooled_rows(data), axis=0).any() else "l2"
    return grow(data, np.zeros(len(data.z)), trees, **settings)


def out_of_bag(
    data: Training, slopes: Slopes, trees: int, row_share: float, **settings: Any
) -> tuple[Boosters, Floats]:
    """A forest in which each tree takes one Newton step from 0, on a sample of the patients."""
    rng, patient = np.random.default_rng(data.seed), data.cohort.patient
    before, total, count = np.zeros((3, len(patient)))
    left_out = np.zeros(len(patient), dtype=bool)

    def of_next_bag(score: Floats) -> Slopes:
        """LightGBM gives the sum of the trees so far, and so the last tree's own scores."""
        total[:] += (score - before) * left_out
        count[:] += left_out
        before[:], left_out[:] = score, (rng.random(data.cohort.patients) >= row_share)[patient]
        return slopes[0] * ~left_out, slopes[1] * ~left_out

    booster = _grown(data, of_next_bag, trees, learning_rate=1 / trees, **settings)
    return Boosters((booster,), trees), trees * total / np.maximum(count, 1)


def cross_fitted(
    data: Training,
    slopes_among: Callable[[Bools], Callable[[Floats], Slopes]],
    trees: int,
    **settings: Any,
) -> tuple[Boosters, Floats]:
    """Boosted models to average, each of which leaves out one fold of the patients."""
    boosters, held_out = [], np.zeros(len(data.z))
    for fold in inner_folds(data.cohort, FOLDS, data.seed):
        rows = np.zeros(len(held_out), dtype=bool)
        rows[fold.train] = True
        seed = (data.seed + fold.index) % 2**31
        boosters.append(_grown(data, slopes_among(rows), trees, seed=seed, **settings))
        held_out[fold.test] = boosters[-1].predict(data.z[fold.test], num_threads=1)
    return Boosters(tuple(boosters), trees), held_out
