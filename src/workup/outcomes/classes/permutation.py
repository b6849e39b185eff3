"""Permutation importance: how far the AUC on held-out patients falls when a column is shuffled.

scikit-learn's gives the spread over shuffles, which shrinks to nothing with enough of them. The
doubt that matters is over patients, so the fall is kept row by row, as DeLong's method keeps AUC.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from scipy.stats import t as student

from workup.core.arrays import Bools, Floats, Ints, PredictFunction
from workup.core.cohort import Cohort
from workup.explain.scoring import with_values


def lost_pairs(
    risk: PredictFunction, x: Floats, y: Ints, rng: np.random.Generator, shuffles: int = 3
) -> Floats:
    """By (row, column, class): how many fewer of the row's case-control pairs are in the right
    order after shuffling the column."""
    clean, width = np.asarray(risk(x), dtype=np.float64), x.shape[1]
    lost = np.zeros((width, *clean.shape))
    for _ in range(shuffles):
        risks = with_values(risk, x, np.arange(width), rng.permuted(x.T, axis=1))
        for k in range(clean.shape[1]):
            lost[..., k] += _right(clean[None, :, k], y == k) - _right(risks[..., k], y == k)
    return np.asarray(lost.transpose(1, 0, 2) / shuffles)


def _right(risks: Floats, is_case: Bools) -> Floats:
    """For each row, how many rows of the other kind it is rightly ordered with; a tie is half."""
    below: Floats = rankdata(risks.round(12), axis=1)
    for kind in (is_case, ~is_case):
        below[:, kind] -= rankdata(risks[:, kind].round(12), axis=1)
    return np.where(is_case, below, int(is_case.sum()) - below)


def importance(folds: Sequence[tuple[Cohort, Floats]]) -> pd.DataFrame:
    """Pools the `lost_pairs` of each fold's rows. NaN if no case met a control."""
    cohorts, losses = zip(*folds, strict=True)
    _, width, classes = losses[0].shape
    is_case = np.concatenate([rows.y for rows in cohorts])[:, None] == np.arange(classes)
    fold_of = np.repeat(np.arange(len(folds)), list(map(len, cohorts)))
    cases = np.array([rows.counts for rows in cohorts])[fold_of]
    partners = np.where(is_case, np.bincount(fold_of)[fold_of, None] - cases, cases)
    pairs = partners.sum(axis=0) / 2
    if not pairs.any():
        return pd.DataFrame(np.nan, range(width), ["fall", "low", "high"])
    per_pair = np.where(pairs > 0, 1 / np.maximum(pairs, 1), 0) / np.count_nonzero(pairs)
    lost = np.concatenate(losses)
    fall = lost.sum(axis=0) / 2
    # How far each row pulls the estimate; the rows of one patient pull together.
    pulls = (lost - partners[:, None] * fall / np.maximum(pairs, 1)) @ per_pair
    patient = np.unique(np.concatenate([rows.groups for rows in cohorts]), return_inverse=True)[1]
    by_patient = np.zeros((patient.max() + 1, width))
    np.add.at(by_patient, patient, pulls)
    rarest = min(len(np.unique(patient[rows])) for rows in is_case.T[pairs > 0])
    margin = student.ppf(0.975, max(rarest - 1, 1)) * np.sqrt(np.square(by_patient).sum(axis=0))
    mean = fall @ per_pair
    return pd.DataFrame({"fall": mean, "low": mean - margin, "high": mean + margin})
