"""Columns made from one that is set aside: its copies, its indicator columns and its bands."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from workup.checks.crosstable import CrossTable, log_choose
from workup.checks.target_leakage import by_gaps
from workup.core.arrays import Floats, Ints
from workup.reading.variables import Variable

MOST_SOURCES = 20
_FEW_VALUES = 30
_LOG_ALPHA = -16.0
"""About one in ten million, since every pair of columns is a chance to agree."""


def sample(rows: Ints, most: int = 5000) -> Ints:
    """Rows enough to show how two columns are related."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def find(
    columns: Mapping[str, CrossTable],
    candidates: Sequence[str],
    leaks: Sequence[str],
    dropped: Sequence[str],
    rows: Ints,
) -> dict[str, tuple[str, str]]:
    """For each of the `candidates` that is made from another column: that column, and how.

    A band of a leak is a leak. But whoever drops `age` may well mean to use `age_group`, so only
    its copies and its set of indicator columns go with a column that is just `dropped`.
    """
    if not (leaks or dropped) or set(candidates) <= set(dropped):
        return {}
    rows = sample(rows)
    # What just marks one class of the outcome follows any leak, without being made from it.
    variables = {
        name: columns[name].variable
        for name in candidates
        if name not in dropped and not _marks_a_class(columns[name])
    }
    by_pattern = defaultdict[bytes, list[str]](list)
    for name, variable in variables.items():
        if _is_varied(variable.codes[rows]):
            by_pattern[_pattern(variable, rows)].append(name)
    found: dict[str, tuple[str, str]] = {}
    for source in (*dropped, *leaks):
        variable = columns[source].variable
        boxes = [name for box in _indicators(variable, rows) for name in by_pattern.get(box, ())]
        if len(boxes) > 1 or source in leaks:
            found |= dict.fromkeys(boxes, (source, f"an indicator of {source}"))
        copies = by_pattern.get(_pattern(variable, rows), ())
        found |= dict.fromkeys(copies, (source, f"a copy of {source}"))
    for source in leaks[:MOST_SOURCES]:
        for name, variable in variables.items():
            if name not in found and (how := _follows(variable, columns[source].variable, rows)):
                found[name] = source, f"{how} {source}"
    return found


def _marks_a_class(column: CrossTable) -> bool:
    return bool(((column.counts > 0).sum(axis=0) == 1).all())


def _pattern(variable: Variable, rows: Ints) -> bytes:
    """The same for a column in other units, or with other names for its values."""
    codes = variable.codes[rows]
    if variable.kind == "number" and len(variable.distinct) > min(_FEW_VALUES, len(rows) / 2):
        return codes.astype(np.int32).tobytes()
    return _in_order_met(codes)


def _in_order_met(codes: Ints) -> bytes:
    return np.asarray(pd.factorize(codes)[0], dtype=np.int32).tobytes()


def _indicators(variable: Variable, rows: Ints) -> Iterator[bytes]:
    """A gap in the column may be a gap in its indicators, or a zero."""
    if 2 < len(variable.distinct) <= 100:
        codes = variable.codes[rows]
        for code in range(len(variable.distinct)):
            box = (codes == code).astype(int)
            yield from {_in_order_met(box), _in_order_met(np.where(codes < 0, -1, box))}


def _is_varied(codes: Ints) -> bool:
    """Enough so that no other column would match it by chance."""
    counts = np.bincount(codes + 1)
    return -log_choose(len(codes), max(int(counts.max()), len(codes) // 2)) < _LOG_ALPHA


def _follows(variable: Variable, source: Variable, rows: Ints) -> str | None:
    codes, theirs = variable.codes[rows], source.codes[rows]
    if len(source.distinct) == 2 and (codes < 0).any():
        known = theirs >= 0
        gaps = np.bincount(2 * (codes[known] >= 0) + theirs[known], minlength=4).reshape(2, 2)
        if gaps.sum(axis=0).all() and by_gaps(gaps, _LOG_ALPHA):
            return "filled in according to"
    if source.kind == "number" and len(source.distinct) > _FEW_VALUES:
        is_ordered = variable.kind == "number" or len(variable.distinct) == 2 or variable.ordered
        if is_ordered and is_monotone(variable.values[rows], source.values[rows]):
            return "made from"
        if not is_ordered and _are_bands(codes, source.values[rows]):
            return "made from"
    elif len(variable.distinct) <= len(source.distinct) <= min(100, len(rows) / 5):
        known, width = codes >= 0, len(variable.distinct)
        cells = (theirs[known] + 1) * width + codes[known]
        counts = np.bincount(cells, minlength=(len(source.distinct) + 1) * width)
        counts = counts.reshape(-1, max(width, 1))
        if known.any():
            unusual = known.sum() - counts.sum(axis=0).max()
            unexplained = known.sum() - counts.max(axis=1).sum()
            if unusual >= 15 and unexplained <= 0.02 * unusual:
                return "made from"
    return None


def is_monotone(one: Floats, other: Floats) -> bool:
    """One never falls as the other rises, or never rises: other units, or bands."""
    both = ~np.isnan(one + other)
    one, other = one[both], other[both]
    if len(one) < 20 or min((one > one.min()).sum(), (one < one.max()).sum()) < 10:
        return False
    for signed in (one, -one):
        if _rises_with(signed[:50], other[:50]) and _rises_with(signed, other):
            # A sign that only those at one end can have is in order too, but is not made from it.
            held = np.unique(other, return_counts=True)[1]
            is_fine = len(np.unique(one)) > 10 and held.max() < len(one) * 0.8 and len(held) >= 5
            return bool(is_fine or len(np.unique(one + 1j * other)) == len(held))
    return False


def _rises_with(one: Floats, other: Floats) -> bool:
    return bool((np.diff(one[np.lexsort((one, other))]) >= 0).all())


def _are_bands(codes: Ints, values: Floats) -> bool:
    """Each category holds one stretch of the values."""
    both = (codes >= 0) & ~np.isnan(values)
    counts = np.bincount(codes[both], minlength=1)
    if both.sum() - counts.max() < max(15, 5 * len(counts)):
        return False
    means = np.bincount(codes[both], values[both]) / np.maximum(counts, 1)
    return is_monotone(means[codes[both]], values[both])
