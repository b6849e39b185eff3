"""Limits past which a value is drawn in, set by the bulk of the patients and by no wild value."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.findings import SMALLEST_GROUP

TAIL = 0.02
"""The share at either end, and at least four values, that has no say in the fences."""
LOWEST_SHARE = 0.55
"""A slipped digit makes a positive number tenfold too small, which may be less than a spread."""


def fences(x: Floats, patient: Ints) -> tuple[Floats, Floats]:
    """For each column, one spread below and above its bulk. Gaps are ignored.

    Where nearly all patients share one value, the fifth who differs sets the spread; with fewer
    than five such, both fences are that value.
    """
    lowest, highest = _patients_ends(x, patient)
    count = (~np.isnan(lowest)).sum(axis=0)
    spare = np.maximum(count - SMALLEST_GROUP, 0)
    inward = np.minimum(np.maximum(SMALLEST_GROUP - 1, (TAIL * count).astype(int)), spare // 2)
    bottom, top = mean_of_five(lowest, inward), mean_of_five(highest, spare - inward)
    fifth = np.minimum(SMALLEST_GROUP - 1, count // 2)
    below, above = (
        np.nan_to_num(np.take_along_axis(ordered, place[None], axis=0)[0])
        for ordered, place in ((lowest, fifth), (highest, np.maximum(count - 1 - fifth, 0)))
    )
    spread = np.where(top > bottom, top - bottom, 2 * np.maximum(above - below, 0))
    floor = np.where((bottom > 0) & (top > bottom), LOWEST_SHARE * bottom, -np.inf)
    return np.maximum(bottom - spread, floor), top + spread


def outer_means(x: Floats, patient: Ints) -> tuple[Floats, Floats]:
    """For each column, the means of the five lowest and of the five highest patients' values."""
    lowest, highest = _patients_ends(x, patient)
    last = np.maximum((~np.isnan(highest)).sum(axis=0) - SMALLEST_GROUP, 0)
    return mean_of_five(lowest, np.zeros_like(last)), mean_of_five(highest, last)


def _patients_ends(x: Floats, patient: Ints) -> tuple[Floats, Floats]:
    """Each patient's lowest and highest value of each column, sorted, with the gaps last."""
    if np.bincount(patient).max(initial=0) < 2:
        ordered = np.sort(x, axis=0)
        return ordered, ordered
    order = np.argsort(patient, kind="stable")
    starts = np.flatnonzero(np.diff(patient[order], prepend=-1))
    low, high = (np.sort(end.reduceat(x[order], starts), axis=0) for end in (np.fmin, np.fmax))
    return low, high


def mean_of_five(ordered: Floats, first: Ints) -> Floats:
    """Of each sorted column, from its place in `first` on; 0 for a column with fewer values."""
    places = np.minimum(first + np.arange(SMALLEST_GROUP)[:, None], len(ordered) - 1)
    five = np.take_along_axis(ordered, places, axis=0)
    return np.asarray(np.nan_to_num(np.where(five[0] == five[-1], five[0], five.mean(axis=0))))
