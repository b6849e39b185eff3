"""Fidelity: how closely one set of rows resembles another."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.resampling import k_fold
from workup.core.schema import Column
from workup.synthesis.dependence import correlations
from workup.synthesis.flat import classified, flattened
from workup.synthesis.separation import Separation

MOST_CORRELATED = 200
"""Correlations are compared among this many columns at most, evenly spaced over the table."""
FEWEST_TO_DETECT = 15


@dataclass(frozen=True, eq=False)
class Fidelity:
    """Every distance is 0 for equal distributions."""

    columns: Floats
    """Kolmogorov-Smirnov distance for each number, total variation for each category."""
    gaps: Floats
    """For each column, the difference between the shares not measured."""
    correlations: float
    """The mean absolute difference between rank correlations, the outcome's included."""
    detection: Separation
    """How well boosted trees tell the two sets apart, on rows that they were not trained on."""
    outcome: float | None = None
    """If it has an amount: the largest difference in the share of rows that are in one of its
    categories and below one value. Equal shares give equal Kaplan-Meier curves."""

    @classmethod
    def between(cls, real: Cohort, other: Cohort, seed: int = 0) -> "Fidelity":
        flat = flattened(real), flattened(other)
        first, second = map(_rank_correlations, flat)
        return cls(
            np.array(list(map(_distance, real.schema.columns, real.x.T, other.x.T))),
            np.abs(np.isnan(real.x).mean(axis=0) - np.isnan(other.x).mean(axis=0)),
            float(np.abs(first - second)[np.triu_indices(len(first), 1)].mean()),
            _detection(*flat, seed),
            _outcome_distance(*flat) if real.schema.outcome.has_amount else None,
        )

    @property
    def mean_distance(self) -> float:
        known = self.columns[~np.isnan(self.columns)]
        return float(known.mean()) if len(known) else np.nan

    def summary(self) -> dict[str, float]:
        return {
            "column_distance": self.mean_distance,
            "gap_difference": float(self.gaps.mean()),
            "correlation_distance": self.correlations,
            **self.detection.summary("detection"),
            **({} if self.outcome is None else {"outcome_distance": self.outcome}),
        }


def _distance(column: Column, first: Floats, second: Floats) -> float:
    sides = [np.sort(values[~np.isnan(values)]) for values in (first, second)]
    if min(map(len, sides)) == 0:
        return np.nan
    points = np.unique(np.concatenate(sides))
    one, other = (np.searchsorted(side, points, "right") / len(side) for side in sides)
    if column.is_category:
        return float(np.abs(np.diff(one - other, prepend=0)).sum() / 2)
    return float(np.abs(one - other).max())


def _outcome_distance(real: Cohort, other: Cohort) -> float:
    points = np.union1d(real.x[:, 0], other.x[:, 0])

    def below(rows: Cohort, state: int) -> Floats:
        return np.sort(rows.x[rows.y == state, 0]).searchsorted(points, "right") / len(rows)

    return float(
        max(np.abs(below(real, k) - below(other, k)).max() for k in range(len(real.counts)))
    )


def _rank_correlations(rows: Cohort) -> Floats:
    """A category without an order takes part as one yes-or-no column for each of its levels."""
    [outcome] = rows.schema.outcome.columns
    parts = []
    for column, values in zip((*rows.schema.columns, outcome), (*rows.x.T, rows.y), strict=True):
        if column is outcome and len(column.levels) < 2:
            continue
        if len(column.levels) > 2 and not column.ordered:
            levels = range(len(column.levels))
            parts += [np.where(np.isnan(values), np.nan, values == level) for level in levels]
        else:
            parts.append(values)
    kept = np.linspace(0, len(parts) - 1, min(len(parts), MOST_CORRELATED)).round().astype(int)
    ranks = rankdata(np.column_stack([parts[j] for j in kept]), axis=0, nan_policy="omit")
    return correlations(ranks / len(rows))


def _detection(real: Cohort, other: Cohort, seed: int) -> Separation:
    import lightgbm

    if min(real.patients, len(other)) < FEWEST_TO_DETECT:
        return Separation()
    both = Cohort(
        classified(real, real.y, ("real", "other")).schema,
        np.vstack([np.column_stack([rows.x, rows.y]) for rows in (real, other)]),
        np.repeat([0, 1], [len(real), len(other)]),
        np.concatenate([real.patient, real.patients + other.patient]),
    )
    settings = {
        "objective": "binary",
        "num_leaves": 12,
        "min_data_in_leaf": 5,
        "learning_rate": 0.15,
        "max_bin": 63,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    ranks = np.empty(len(both))
    for fold in k_fold(both, 3, seed=seed).folds:
        rows = lightgbm.Dataset(both.x[fold.train], both.y[fold.train])
        trees = lightgbm.train(settings, rows, 40, keep_training_booster=True)
        # Scores of different fits are not on one scale, but their ranks are.
        scores = trees.predict(both.x[fold.test], num_threads=1)
        ranks[fold.test] = (rankdata(scores) - 0.5) / len(fold.test)
    first = np.unique(both.groups, return_index=True)[1]
    return Separation.of(*(ranks[first[both.y[first] == side]] for side in (1, 0)))
