"""Summaries that describe no group of fewer than five patients."""

from collections.abc import Sequence

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.findings import SMALLEST_GROUP


def is_small(counts: Ints | int) -> Bools:
    """One to four. A count of none describes nobody."""
    return np.asarray((np.asarray(counts) > 0) & (np.asarray(counts) < SMALLEST_GROUP))


def hidden_rows(counts: Ints) -> Bools:
    """The rows of a table of counts to hide: those with a small cell, then the smallest others,
    until what the totals leave for the hidden rows is of several rows and nowhere small."""
    hidden = np.asarray(is_small(counts).any(axis=1))
    others = np.flatnonzero(~hidden & counts.any(axis=1))
    for row in others[np.argsort(counts[others].sum(axis=1), kind="stable")]:
        if hidden.sum() == 1 or counts[row, is_small(counts[hidden].sum(axis=0))].any():
            hidden[row] = True
    return hidden


def without_few(values: Floats) -> Floats:
    """Where nearly all share one value, a mean gives away those of the rest: they are dropped."""
    distinct, counts = np.unique(values, return_counts=True)
    usual = int(counts.max(initial=0))
    if usual >= SMALLEST_GROUP and is_small(len(values) - usual):
        return np.asarray(values[values == distinct[counts.argmax()]])
    return values


def is_dominated(values: Floats) -> bool:
    """Whether one value makes up nine tenths of the variation: an SD then all but states it."""
    known = values[~np.isnan(values)]
    if len(known) < 2 * SMALLEST_GROUP:  # Among so few, that happens by chance.
        return False
    squares = (known - np.median(known)) ** 2
    return bool(squares.max() > 0.9 * squares.sum())


def blurred(count: int, total: int) -> int:
    """The count, moved to none or to five where it, or the rest of `total`, is small."""
    if is_small(count):
        return SMALLEST_GROUP * round(count / SMALLEST_GROUP)
    return total - blurred(total - count, 0) if is_small(total - count) else count


def merged(counts: Ints, least: int = SMALLEST_GROUP) -> list[int]:
    """Which edges of a row of bins to keep, so that each bin holds none or at least `least`."""
    kept, held = [0], 0
    for edge, count in enumerate(counts.tolist(), start=1):
        if count >= least and not held and kept[-1] < edge - 1:
            kept.append(edge - 1)
        held += count
        if held >= least:
            kept.append(edge)
            held = 0
    if held and len(kept) > 1:
        kept.pop()
    return kept if kept[-1] == len(counts) else [*kept, len(counts)]


def quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """Each is the mean of the five values around it, and so no one patient's."""
    ordered = np.sort(values)
    middle = np.round(np.asarray(shares) * (len(ordered) - 1)).astype(int)
    first = np.clip(middle - SMALLEST_GROUP // 2, 0, len(ordered) - SMALLEST_GROUP)
    return np.asarray(ordered[first[:, None] + np.arange(SMALLEST_GROUP)].mean(axis=1))


def decimals_for(values: Floats) -> int:
    """Enough decimals to show a few hundredths of the values' spread; negative for tens."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0
    spread = np.subtract(*np.quantile(known, [0.9, 0.1])) or np.ptp(known) or 1
    return 2 - int(np.floor(np.log10(spread) + 0.5))
