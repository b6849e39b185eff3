"""Target leakage: columns that could only be filled in once the outcome was known.

A column must follow the outcome more closely than honest predictors do, and more closely than
chance would allow any column of a table this wide.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from workup.checks.crosstable import CrossTable, TwoByTwo
from workup.core.arrays import Ints

ALPHA = 0.002
"""The family-wise error rate: how often a test flags some column of a table with no signal."""
_FEW_VALUES = 30


def find(columns: Sequence[CrossTable]) -> tuple[dict[str, str], list[str]]:
    """Each leaking column and how it tells; and those that only seem to leak.

    Where many measurements tell the classes apart, the classes are simply far apart.
    """
    log_alpha = math.log(ALPHA / max(len(columns), 1))
    found, ranked = {}, []
    for column in columns:
        if by_gaps(column.counts, log_alpha):
            found[column.variable.name] = "by being filled in"
        elif _by_levels(column, log_alpha):
            found[column.variable.name] = "by its values"
        elif column.variable.kind == "number" and _by_order(column, log_alpha):
            ranked.append(column)
    found |= regroupings(columns)
    separating = [column.variable.name for column in ranked]
    if ranked and _are_separable(ranked, [c for c in columns if c.variable.name not in found]):
        return found, separating
    return found | dict.fromkeys(separating, "by its values"), []


def regroupings(columns: Sequence[CrossTable]) -> dict[str, str]:
    """Columns that several classes settle: merged classes, or the indicator of one of them.

    Where far more columns are so than there are classes, the classes are simply far apart.
    """
    log_alpha = math.log(ALPHA / max(len(columns), 1))
    found = [column for column in columns if _regroups(column.measured, log_alpha)]
    if found and len(found) > 2 * found[0].counts.shape[1]:
        return {}
    return {column.variable.name: "by its values" for column in found}


def _regroups(counts: Ints, log_alpha: float) -> bool:
    """Each class has one value, but for a few typing errors."""
    values, classes = counts.shape
    if classes < 3 or not 2 <= values <= classes or counts.any(axis=0).sum() < 3:
        return False
    held = counts.sum(axis=1)
    if held.sum() - counts.max(axis=0).sum() > 0.02 * (held.sum() - held.max()):
        return False
    side = counts.argmax(axis=0) == held.argmax()
    merged = np.column_stack([counts @ side, counts @ ~side])
    table = TwoByTwo.of(merged, np.arange(values) == held.argmax())
    return bool(table.log_p < log_alpha - classes * math.log(2))


def _are_separable(ranked: Sequence[CrossTable], columns: Sequence[CrossTable]) -> bool:
    if len(ranked) >= max(2, min(10, len(columns) / 2)):
        return True
    # In a small table, the best of several strong measurements can look perfect by luck.
    strong = sum(len(c.counts) > 10 and max(r.discordance for r in c.steps) < 0.06 for c in columns)
    return bool(ranked[0].counts.sum(axis=0).min() < 60 and strong > min(len(ranked), 3))


def by_gaps(counts: Ints, log_alpha: float) -> bool:
    """Filled in, or left empty, for one class and hardly any other patient."""
    if not counts[0].any() or not counts[1:].any():
        return False
    table = np.array([counts[0], counts[1:].sum(axis=0)])
    if table.shape[1] > 2:
        rates = table[1] / np.maximum(table.sum(axis=0), 1)
        often = rates > rates.max() / 2
        table = np.column_stack([table[:, ~often].sum(axis=1), table[:, often].sum(axis=1)])
    filled, empty = (TwoByTwo.of(table, np.arange(2) == side) for side in (1, 0))
    share = filled.sensitivity
    only_theirs = share >= 0.15 and filled.false_alarm_rate <= 0.015 * share
    return filled.log_p < log_alpha and (only_theirs or _restates(filled) or _implies(empty))


def _by_levels(column: CrossTable, log_alpha: float) -> bool:
    counts, variable = column.measured, column.variable
    if len(counts) < 2 or not counts.sum(axis=0).all():
        return False
    has_levels = variable.kind == "category" or (variable.is_whole and len(counts) <= _FEW_VALUES)
    if counts.shape[1] > 2:
        return has_levels and _sorts_all_classes(counts, log_alpha)
    # A dose or a size that is zero for everyone else.
    held = counts.sum(axis=1)
    if held.max() >= 0.25 * held.sum():
        commonest = np.arange(len(counts)) == held.argmax()
        sides = [TwoByTwo.of(counts, commonest), TwoByTwo.of(counts, ~commonest)]
        if sides[0].log_p < log_alpha and any(_restates(s) or _implies(s) for s in sides):
            return True
    if not has_levels:
        return False
    shares = counts / counts.sum(axis=0)
    log_alpha -= len(counts) * math.log(2)  # The levels could have been divided in this many ways.
    table = TwoByTwo.of(counts, shares[:, 1] > shares[:, 0])
    if variable.kind == "number" and len(counts) > 3:
        return table.log_p < log_alpha and table.sensitivity - table.false_alarm_rate >= 0.96
    pure = (TwoByTwo.of(counts, shares[:, k] > 50 * shares[:, 1 - k]) for k in (0, 1))
    return (table.log_p < log_alpha and _restates(table)) or any(
        side.log_p < log_alpha and _implies(side) for side in pure
    )


def _restates(table: TwoByTwo) -> bool:
    """Agrees with the outcome in about 19 of 20 patients of either class."""
    # A good test can catch every one of a few cases by luck, but not without false alarms.
    odds = 1 if min(table.cases, table.controls) >= 50 else 4
    misses, clear = table.cases - table.hits, table.controls - table.false_alarms
    mostly_right = table.hits > odds * table.false_alarms and clear > odds * misses
    return table.sensitivity - table.false_alarm_rate >= 0.89 and mostly_right


def _implies(table: TwoByTwo) -> bool:
    """Marks much of the rarer class and none of the many others, as a grade of the outcome does."""
    is_rarer = table.cases <= table.controls
    if table.sensitivity >= 0.8:
        return table.false_alarm_rate <= 0.005 and table.controls >= 50
    # A specific test can raise no false alarm by luck, unless it is often positive or often put.
    is_sure = table.controls >= (150 if table.hits >= 15 or table.sensitivity >= 0.65 else 600)
    return is_rarer and table.sensitivity >= 0.4 and table.false_alarm_rate <= 0.002 and is_sure


def _sorts_all_classes(counts: Ints, log_alpha: float) -> bool:
    """With several classes, a column that marks most of just one of them may be an honest sign."""
    sizes = counts.sum(axis=0)
    guess = (counts / sizes).argmax(axis=1)
    confusion = np.array([counts[guess == k].sum(axis=0) for k in range(len(sizes))])
    right = confusion.diagonal()
    tables = map(TwoByTwo, right, sizes, confusion.sum(axis=1) - right, sizes.sum() - sizes)
    unlikely = min(table.log_p for table in tables) < log_alpha - len(counts) * math.log(2)
    return bool(unlikely and np.mean(right / sizes) >= 0.95 and np.min(right / sizes) >= 0.8)


def _by_order(column: CrossTable, log_alpha: float) -> bool:
    """Fewer than 1 pair of patients in 100 is in the wrong order, and surely under 2."""
    return min(r.log_p for r in column.steps) < log_alpha and all(
        r.discordance <= 0.01 and r.discordance + 1.5 * r.error <= 0.02 for r in column.steps
    )


def dominant(columns: Sequence[CrossTable]) -> tuple[str, ...]:
    """Up to three columns, each with a concordance of 0.8 or more, well ahead of every other.

    Two leaks would otherwise hide each other.
    """
    ranked = sorted(((_strength(c, len(columns)), c.variable.name) for c in columns), reverse=True)
    for count, ((weakest, _), (following, _)) in enumerate(pairwise(ranked[:4]), 1):
        if weakest >= 0.6 and following <= 0.8 * weakest:
            return tuple(name for _, name in ranked[:count])
    return ()


def _strength(column: CrossTable, columns: int) -> float:
    """Somers' D (2c - 1), averaged over classes and less for gaps; 0 if chance explains it."""
    counts = column.measured
    sides = [column]
    if counts.shape[1] > 2:
        rest = column.counts.sum(axis=1)
        sides = [
            CrossTable(column.variable, np.column_stack([rest - k, k])) for k in column.counts.T
        ]
    needed = 2 * math.log(columns / 0.05)
    if column.variable.kind == "category":
        needed += len(counts)
    if max(side.concordance.z**2 for side in sides) < needed:
        return 0.0
    strength = np.mean([1 - 2 * side.concordance.discordance for side in sides])
    return float(strength * counts.sum() / column.counts.sum())
