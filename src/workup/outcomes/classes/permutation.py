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
    risk: PredictFunction,
    x: Floats,
    y: Ints,
    rng: np.random.Generator,
    shuffles: int = 3,
    weights: Floats | None = None,
    classes: int | None = None,
) -> Floats:
    """By (row, column, class): how many fewer of the row's case-control pairs are in the right
    order after shuffling the column. A pair counts as the product of its rows' `weights`.

    Only the first `classes` outputs are scored, if that is given.
    """
    clean, width = np.asarray(risk(x), dtype=np.float64)[:, :classes], x.shape[1]
    lost, own = np.zeros((width, *clean.shape)), np.ones(len(y)) if weights is None else weights
    for _ in range(shuffles):
        risks = with_values(risk, x, np.arange(width), rng.permuted(x.T, axis=1))
        for k in range(clean.shape[1]):
            right = right_pairs(np.vstack([clean[:, k], risks[..., k]]), y == k, own)
            lost[..., k] += right[0] - right[1:]
    return np.asarray(lost.transpose(1, 0, 2) / shuffles)


def right_pairs(risks: Floats, is_case: Bools, weights: Floats) -> Floats:
    """For each row, its pairs with rows of the other kind in the right order; a tie is half."""
    risks = risks.round(12)
    order, ends = risks.argsort(axis=1), [rankdata(risks, end, axis=1) for end in ("min", "max")]
    first, last = ends[0].astype(np.int64) - 1, ends[1].astype(np.int64)

    def below(kind: Bools) -> Floats:
        sums = np.pad((weights * kind)[order].cumsum(axis=1), ((0, 0), (1, 0)))
        return np.asarray(sum(np.take_along_axis(sums, end, 1) for end in (first, last)) / 2)

    return weights * np.where(is_case, below(~is_case), weights[is_case].sum() - below(is_case))


def importance(
    folds: Sequence[tuple[Cohort, Floats]], weights: Sequence[Floats] | None = None
) -> pd.DataFrame:
    """Pools the `lost_pairs` of each fold's rows, with their `weights`. NaN if no case met a
    control."""
    cohorts, losses = zip(*folds, strict=True)
    _, width, classes = losses[0].shape
    is_case = np.concatenate([rows.y for rows in cohorts])[:, None] == np.arange(classes)
    fold_of = np.repeat(np.arange(len(folds)), list(map(len, cohorts)))
    own = np.ones(len(fold_of)) if weights is None else np.concatenate(weights)
    cases = np.column_stack([np.bincount(fold_of, own * rows) for rows in is_case.T])[fold_of]
    controls = np.bincount(fold_of, own)[fold_of, None] - cases
    partners = own[:, None] * np.where(is_case, controls, cases)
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
