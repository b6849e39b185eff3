"""Made-up patients to compare a real one with. They are saved in the model, which is shared.

Averages of similar patients alone would be too alike, and would lose rare categories. So
the averages only decide which row gets which value: each column is cut into slices of at least
five patients, and the slices' means are dealt to the rows in the order of their averages.
A gap says nothing to a model, so the rows have none, except in a column with an indicator.
"""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.errors import DataError
from workup.core.extremes import fences
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.explain.similar import equal_groups, one_row_each, points

_ENOUGH_PATIENTS = 2000
_FEW_VALUES = 5
_ROWS = 48
_SMALL_CHANGE = 0.05
"""Of a column's range."""


@dataclass(frozen=True, eq=False)
class Background:
    """Rows like `Cohort.x`. They weigh the same, and each column is spread as the cohort's is."""

    rows: Floats
    patients: int
    """How many patients the rows summarise between them: at least five a row."""


def summarise(cohort: Cohort, seed: int = 0, rows: int = _ROWS) -> Background:
    """At most `rows` made-up rows. None equals a real one, except that where columns have too
    few values to avoid it, a row may be one that at least five patients share."""
    x = cohort.x[one_row_each(cohort, rng_for(seed, "background"), _ENOUGH_PATIENTS)]
    if len(x) < SMALLEST_GROUP:
        raise DataError(
            f"{len(x)} patients are too few to summarise.", f"Give at least {SMALLEST_GROUP}."
        )
    # The mean of a slice would show a wild value.
    numbers = [not column.is_category for column in cohort.schema.columns]
    x = np.where(numbers, np.clip(x, *fences(x, np.arange(len(x)))), x)
    groups = equal_groups(points(cohort.schema, x)[0], min(rows, len(x) // SMALLEST_GROUP))
    share = np.zeros((len(groups), len(x)))
    for row, members in zip(share, groups, strict=True):
        row[members] = 1 / len(members)
    made = np.column_stack(
        [
            (_categories if column.is_category else _numbers)(column, values, share)
            for column, values in zip(cohort.schema.columns, x.T, strict=True)
        ]
    )
    return Background(np.array([_unlike_any_patient(row, made, cohort) for row in made]), len(x))


def slice_means(values: Floats, count: int) -> Floats:
    """The means of `count` consecutive slices of `values`, as equal in size as can be."""
    edges = np.arange(count + 1) * len(values) // count
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)


def _numbers(column: Column, values: Floats, share: Floats) -> Floats:
    """One column of the made-up rows. `share` is each patient's weight in each row."""
    known = ~np.isnan(values)
    made = np.full(len(share), np.nan)
    count = round(len(share) * known.mean()) if column.indicator else len(share)
    if slices := min(count, int(known.sum()) // SMALLEST_GROUP):
        measured = share @ known
        rows = np.argsort(-measured, kind="stable")[:count]
        averages = (share @ np.where(known, values, 0))[rows] / np.maximum(measured[rows], 1e-12)
        averages[measured[rows] == 0] = np.median(values[known])
        means = slice_means(np.sort(values[known]), slices)
        made[rows[np.argsort(averages, kind="stable")]] = means[np.arange(count) * slices // count]
    return made if column.decimals is None else made.round(column.decimals)


def _categories(column: Column, values: Floats, share: Floats) -> Floats:
    """Each level goes to its share of the rows: those whose patients have it most."""
    levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    made = np.full(len(share), np.nan)
    common = np.flatnonzero((counts >= SMALLEST_GROUP) & (column.indicator | ~np.isnan(levels)))
    common = common[np.argsort(counts[common], kind="stable")]
    bounds = np.round(np.cumsum(counts[common]) / max(counts[common].sum(), 1) * len(share))
    free = np.arange(len(share))
    for code, quota in zip(common, np.diff(bounds, prepend=0).astype(int), strict=True):
        free = free[np.argsort(-(share[free] @ (codes == code)), kind="stable")]
        made[free[:quota]], free = levels[code], free[quota:]
    return made


def _unlike_any_patient(row: Floats, made: Floats, cohort: Cohort) -> Floats:
    """`row`, changed as little as it takes where it happens to equal a patient's."""
    if not patients_with_row(row, cohort):
        return row
    columns = cohort.schema.columns
    options = [np.unique(values[~np.isnan(values)]) for values in made.T]
    numbers = [j for j, c in enumerate(columns) if not (c.is_category or np.isnan(row[j]))]
    fine = [j for j in numbers if len(options[j]) > _FEW_VALUES]
    changes = sorted(
        (np.nan_to_num(abs(value - row[j]) / (np.ptp(options[j]) or 1), nan=1), j, value)
        for j in fine or range(len(row))
        for value in options[j]
    )
    for size, j, value in changes:
        if fine and size > _SMALL_CHANGE:
            break
        changed = np.where(np.arange(len(row)) == j, value, row)
        sharing = patients_with_row(changed, cohort)
        if not sharing or (not fine and sharing >= SMALLEST_GROUP):
            return changed
    if not numbers:
        return np.full(len(row), np.nan)
    # Every row nearby is someone's: go half-way to the next value that could be recorded.
    j = (fine or numbers)[0]
    decimals = columns[j].decimals
    half = 0.5 / 10.0 ** (6 if decimals is None else decimals)
    return np.where(np.arange(len(row)) == j, row + half, row)


def patients_with_row(row: Floats, cohort: Cohort) -> int:
    """How many patients have exactly this row."""
    same: Ints = np.arange(len(cohort))
    for j, value in enumerate(row):
        theirs = cohort.x[same, j]
        same = same[np.isnan(theirs) if np.isnan(value) else theirs == value]
        if not len(same):
            break
    return len(np.unique(cohort.groups[same]))


def usual_values(column: Column, values: Floats, most: int) -> Floats:
    """Up to `most` distinct values of one background column, in order, without gaps or extremes."""
    known = values[~np.isnan(values)]
    if column.is_category or not len(known):
        return np.unique(known)
    distinct = np.unique(rounded(column, np.clip(known, column.low, column.high)))
    kept: Ints = np.unique(np.linspace(0, len(distinct) - 1, most).round().astype(int))
    return distinct[kept]


def rounded(column: Column, values: Floats) -> Floats:
    """To a hundredth of their range or so, and no finer than the column was recorded."""
    spread = np.ptp(values)
    enough = max(0, 2 - int(np.floor(np.log10(spread)))) if spread else 12
    return values.round(enough if column.decimals is None else min(enough, column.decimals))
