"""A few columns that together settle the outcome, as the parts of its definition do.

Either any one of them makes a case (death or stroke; a systolic of 140 or a diastolic of 90), or
their sum, difference or ratio does (the items of a questionnaire; a rise in creatinine).
"""

import math
from collections.abc import Sequence

import numpy as np

from workup.checks.crosstable import Concordance, CrossTable, log_choose
from workup.checks.derived import sample
from workup.checks.target_leakage import ALPHA
from workup.core.arrays import Bools, Floats, Ints

MOST_COLUMNS = 10
FEWEST_PATIENTS = 30
"""In each class. Fewer can be told apart without error by luck."""


def find(
    columns: Sequence[CrossTable], leaks: Sequence[CrossTable], y: Ints, rows: Ints
) -> list[str]:
    """The columns, unless the others tell the classes apart too: they are then just far apart.

    `leaks` are set aside already, and may be some of the parts.
    """
    sizes = np.bincount(y[rows])
    if not columns or len(sizes) < 2 or sizes.min() < FEWEST_PATIENTS:
        return []
    parts = [*columns, *filter(_is_a_part, leaks)]
    covers = [_cover(parts, y, rows, stratum) for stratum in range(len(sizes))]
    found = set[int]()
    if sum(map(bool, covers)) >= len(sizes) - 1:
        found = {k for cover in covers for k in cover}
    # Each class is sampled apart, so that a rare one is all there.
    few = np.concatenate([sample(rows[y[rows] == k], 2000) for k in range(len(sizes))])
    x = np.column_stack([_as_number(column, few) for column in columns])
    if len(found) < 2:
        found = _weighted_sum(x, y[few])
    if len(found) < 2:
        return []
    rest = np.delete(x, [k for k in found if k < len(columns)], axis=1)
    if rest.size and all(_forward(rest, y[few] == k, 5)[1] < 0.03 for k in range(len(sizes))):
        return []
    return [parts[k].variable.name for k in sorted(found)]


def _is_a_part(leak: CrossTable) -> bool:
    """A yes or no that marks some of the cases. One that marks all would hide the others."""
    return len(leak.measured) == 2 and leak.concordance.discordance > 0.05


def _cover(columns: Sequence[CrossTable], y: Ints, rows: Ints, stratum: int) -> list[int]:
    """Columns with values that only this stratum has, and nearly all of it has one of them."""
    size = int(np.count_nonzero(y[rows] == stratum))
    marks = {}
    for k, column in enumerate(columns):
        values = _only_theirs(column, stratum)
        if column.measured[values, stratum].sum() >= max(3, 0.01 * size):
            marks[k] = np.append(values, False)[column.variable.codes[rows[y[rows] == stratum]]]
    chosen: list[int] = []
    left, choices = np.ones(size, dtype=bool), 0.0
    while marks and len(chosen) < MOST_COLUMNS and left.any():
        best = max(marks, key=lambda k: np.count_nonzero(marks[k] & left))
        gain, levels = int((marks[best] & left).sum()), len(columns[best].measured)
        cost = math.log(len(columns) * 2 * levels)
        if columns[best].variable.kind == "category":
            cost = math.log(len(columns)) + levels * math.log(2)
        # Among the patients still unexplained, could chance give this many to one class?
        unexplained = int(left.sum())
        log_p = log_choose(unexplained, gain) - log_choose(len(rows) - size + unexplained, gain)
        if gain < 2 or log_p + cost > math.log(0.05):
            break
        chosen.append(best)
        left &= ~marks.pop(best)
        choices += cost
    log_p = choices + log_choose(len(rows), int(left.sum())) - log_choose(len(rows), size)
    return chosen if left.mean() <= 0.02 and log_p < math.log(ALPHA) else []


def _only_theirs(column: CrossTable, stratum: int) -> Bools:
    """Categories, or the ends of a scale, that next to no patient of another stratum has."""
    counts = column.measured
    others = counts.sum(axis=1) - counts[:, stratum]
    if column.variable.kind == "category":
        return np.asarray(others <= 0.01 * counts[:, stratum])
    return np.asarray((others.cumsum() == 0) | (others[::-1].cumsum()[::-1] == 0))


def _as_number(column: CrossTable, rows: Ints) -> Floats:
    """Categories with no order take the mean stratum of their patients."""
    variable, counts = column.variable, column.measured
    if variable.kind == "number" or variable.ordered or len(counts) <= 2:
        return variable.values[rows]
    if len(counts) > 10:
        return np.zeros(len(rows))
    means = counts @ np.arange(counts.shape[1]) / np.maximum(counts.sum(axis=1), 1)
    return np.append(means, np.nan)[variable.codes[rows]]


def _weighted_sum(x: Floats, y: Ints) -> set[int]:
    """Columns whose sum, or whose product, cuts every stratum but one from the others."""
    is_positive = ~(x <= 0).any(axis=0)
    for scaled in (x, np.where(is_positive, np.log(np.where(is_positive, x, 1)), x)):
        # Bands of one score have two ends, and two classes are each other's.
        strata = range(int(y.max()) + 1) if y.max() > 1 else [1]
        found = [cut for k in strata if (cut := _cut(scaled, y == k))]
        if len(found) >= min(2, len(strata)) and (y.max() == 1 or set(found[0]) == set(found[1])):
            return set(found[0])
    return set()


def _cut(x: Floats, is_case: Bools) -> list[int]:
    order, discordance = _forward(x, is_case, MOST_COLUMNS)
    if discordance > 0.03:
        return []
    for count in range(2, len(order) + 1):
        if _separates(x[:, order[:count]], is_case):
            chosen = order[:count]
            for k in order[:count]:
                fewer = [other for other in chosen if other != k]
                chosen = fewer if fewer and _separates(x[:, fewer], is_case) else chosen
            # Enough measurements can part honest classes. Many parts are a questionnaire's items.
            measurements = sum(len(np.unique(x[:, k])) > 12 for k in chosen)
            return chosen if measurements <= 3 else []
    return []


def _standardized(x: Floats) -> Floats:
    known = ~np.isnan(x)
    centred = np.where(known, x - np.nansum(x, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    return np.asarray(centred / np.maximum(centred.std(axis=0), 1e-12))


def _forward(x: Floats, is_case: Bools, most: int) -> tuple[list[int], float]:
    """Forward selection by least squares: the columns, and the discordance of their fit."""
    x, residual = _standardized(x), is_case - is_case.mean()
    chosen = []
    for _ in range(min(most, x.shape[1])):
        lengths = np.einsum("ij,ij->j", x, x)
        gains = np.where(lengths > 1e-6, (residual @ x) ** 2 / np.maximum(lengths, 1e-6), 0)
        if gains[best := int(gains.argmax())] <= 0:
            break
        chosen.append(best)
        direction = x[:, best] / math.sqrt(lengths[best])
        residual = residual - direction * (direction @ residual)
        x -= np.outer(direction, direction @ x)
    ranked = is_case[np.argsort((is_case - residual).round(9), kind="stable")].astype(int)
    return chosen, Concordance.of(1 - ranked, ranked).discordance if chosen else 0.5


def _separates(x: Floats, is_case: Bools) -> bool:
    """Logistic regression on the complete rows errs in at most 1 of 200 of the smaller class."""
    complete = ~np.isnan(x).any(axis=1)
    cases = is_case[complete]
    smaller = min(cases.sum(), (~cases).sum())
    if complete.mean() < 0.5 or smaller < max(FEWEST_PATIENTS, 10 * x.shape[1]):
        return False
    design = np.column_stack([np.ones(len(cases)), _standardized(x[complete])])
    weights = np.zeros(design.shape[1])
    for _ in range(20):
        risk = (1 + np.tanh(design @ weights / 2)) / 2
        if np.count_nonzero((risk > 0.5) != cases) <= 0.005 * smaller:
            return True
        curvature = design.T * (risk * (1 - risk)) @ design + 1e-6 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, design.T @ (cases - risk))
    return False
