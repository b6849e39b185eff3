"""Which event is the first. A file may have been sorted or filtered, so no one sign is trusted."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import DataError
from workup.reading import dates
from workup.reading.cells import Cells
from workup.reading.layouts.occasions import Occasion
from workup.reading.layouts.rows import Owners

_NEARLY_ALL = 0.8


def in_days(name: str, cells: Cells) -> Floats | None:
    """A column of dates as days. None for any other, and where day and month cannot be told."""
    if cells.is_text and not cells.is_plain and dates.text_is_dates(cells):
        with suppress(DataError):
            return dates.days(name, cells, "")
    return None


def earliest(
    names: Sequence[str],
    event: Ints,
    owners: Owners,
    days: Sequence[Floats] = (),
    opening: Bools | None = None,
) -> list[int]:
    """The events that could be the first, as positions in `names`: one, if it can be told.

    `event` is each row's, or -1 for a row to ignore. `days` are columns of dates, and `opening`
    marks the rows that hold the project's first form.
    """
    present: list[int] = np.unique(event[event >= 0]).tolist()
    when = {e: Occasion.named(names[e]) for e in present}
    left = [e for e in present if not any(when[other].precedes(when[e]) for other in present)]
    dated = {e for column in days for e in _preceded(event, owners, column, _NEARLY_ALL)}
    if not (left := [e for e in left if e not in dated]):
        return present
    if len(left) == 1:
        # "Day -14" is exported as day_14. Its place in the file and its forms give it away.
        opened = set(present if opening is None else event[opening].tolist()) - {-1, *dated}
        written = set(present) - _preceded(event, owners, np.arange(len(event), dtype=float), 1)
        is_doubted = len(opened) == 1 and opened == written and not when[left[0]].is_start
        return sorted({*left, *opened}) if is_doubted else left
    sizes = {e: int(owners.having(event == e).sum()) for e in left}
    starts = [e for e in left if when[e].is_start]
    # An event for the few who failed screening is not where the others began.
    if usual := [e for e in starts if sizes[e] > max(sizes.values()) / 2]:
        left = [e for e in left if sizes[e] > max(sizes.values()) / 2]
    votes = Counter(usual or starts)
    votes.update(_first_written(names, np.where(np.isin(event, left), event, -1), event, owners))
    if opening is not None:
        votes.update(set(event[opening].tolist()) & set(left))
    best = [e for e in left if votes[e] == max(votes.values(), default=0)]
    # None of these comes after the moment of prediction, so any is safe.
    return [min(best, key=names.__getitem__)] if set(best) <= set(starts) else best


def _preceded(event: Ints, owners: Owners, times: Floats, share: float) -> set[int]:
    """The events that come after another, for this share of the patients who have both."""
    known = np.flatnonzero((event >= 0) & ~np.isnan(times))
    present, position = np.unique(event[known], return_inverse=True)
    if len(present) < 2:
        return set()
    start = np.full((owners.count, len(present)), np.nan)
    np.fmin.at(start, (owners.patient[known], position), times[known])
    found = set()
    for k, own in enumerate(start.T):
        both = (~np.isnan(start - own[:, None])).sum(axis=0)
        before = (start < own[:, None]).sum(axis=0)
        # A few patients' mistyped dates order nothing.
        if ((before >= share * both) & (both >= max(1, np.isfinite(own).sum() / 4))).any():
            found.add(int(present[k]))
    return found


def _first_written(names: Sequence[str], candidate: Ints, event: Ints, owners: Owners) -> set[int]:
    """REDCap writes a record's events in their order. Sorting by name leaves no trace of it."""
    rows = np.flatnonzero(event >= 0)
    rows = rows[np.argsort(owners.patient[rows], kind="stable")]
    alphabet = np.argsort(np.argsort([name.casefold() for name in names]))
    steps = np.diff(alphabet[event[rows]])[np.diff(owners.patient[rows]) == 0]
    if (steps >= 0).all():
        return set()
    present = set(candidate[candidate >= 0].tolist())
    first = present - _preceded(candidate, owners, np.arange(len(event), dtype=float), 1)
    return first if len(first) == 1 else set()
