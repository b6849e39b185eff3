"""Rows that lie on the straight line between two others of their class, as SMOTE makes them.

Values are counted in steps of their column's last digit, and a row is on a line if it is within
one step of it in every column. That allows for rounding, and for cutting digits off.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from workup.checks.copies import InseparableError
from workup.core.arrays import Bools, Floats, Ints, rng_for
from workup.reading.variables import Variable

_MOST_COLUMNS = 24
_NEIGHBOURS = 32
_PROBES = 96
_BLOCK = 2048
"""Rows are compared with the probes this many at a time."""
_LEAST_ROWS = 20
_MOST_ROWS = 20_000
"""Sorting out a class compares each row with every other, so a larger one is refused."""
_STEP = 1.001
_TWIN = 2.5
"""Rows within this many steps in every column cannot show the direction of a line."""


class _Lines(NamedTuple):
    """What the neighbours of one row show."""

    ends: Ints
    """The pairs of rows between which it lies."""
    is_telling: bool
    """Whether chance would seldom have put it so close to one of those lines."""
    moving: int
    """The most columns that change along one of them."""

    @classmethod
    def of(cls, pairs: Ints, on_line: Bools, shares: Floats | None) -> "_Lines":
        if shares is None:
            return cls(pairs[:0], False, 0)
        # One column only says where on the line the row is.
        chance = shares.prod(axis=1) / shares.min(axis=1)
        is_telling = chance[on_line].min() * (1 + np.count_nonzero(~on_line)) < 0.02
        moving = (shares[on_line] < 0.5).sum(axis=1).max()
        return cls(pairs[on_line], bool(is_telling), int(moving))


class _Rows:
    """The rows of one class, in steps."""

    def __init__(self, x: Floats, steps: Floats, patient: Ints) -> None:
        self.x, self.steps, self.patient = x, steps, patient

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Ints) -> "_Rows":
        return _Rows(self.x[rows], self.steps, self.patient[rows])

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """The columns' means, and their weights in each space where neighbours may have been
        sought: the table's own units, and standard ones."""
        means, variances = np.zeros((2, len(self.steps)))
        for j, column in enumerate(self.x.T):
            if len(known := column[~np.isnan(column)]):
                means[j], variances[j] = known.mean(), known.var() * len(known) / len(column)
        return means, np.array([self.steps**2, 1 / variances.clip(1)])

    def _centred(self, rows: Ints | slice) -> Floats:
        centred = self.x[rows] - self._scales[0]
        return np.where(np.isnan(centred), 0, centred)

    def neighbours(self, rows: Ints, count: int = _NEIGHBOURS) -> Iterator[Ints]:
        """For each of `rows`, the nearest in either space."""
        if len(self) <= 2 * count:
            yield from (np.arange(len(self)) for _ in rows)
            return
        for start in range(0, len(rows), _PROBES):
            nearest = self._nearest(self._centred(rows[start : start + _PROBES]), count)
            yield from map(np.unique, nearest.reshape(-1, 2 * count))

    def _nearest(self, points: Floats, count: int) -> Ints:
        """A row for each point in each space."""
        weights = np.tile(self._scales[1], (len(points), 1))
        # Half the squared distance, less a constant, is then one product with the rows' powers.
        terms = np.hstack([weights / 2, -weights * points.repeat(2, axis=0)])
        least, found = np.full((len(terms), count), np.inf), np.zeros((len(terms), count), int)
        for start in range(0, len(self), _BLOCK):
            block = self._centred(slice(start, start + _BLOCK))
            distances = terms @ np.hstack([block**2, block]).T
            closer = np.flatnonzero((distances < least.max(axis=1, keepdims=True)).any(axis=0))
            least = np.hstack([least, distances.take(closer, axis=1)])
            kept = np.argpartition(least, count - 1, axis=1)[:, :count]
            former = np.take_along_axis(found, kept.clip(max=count - 1), axis=1)
            found = np.where(kept < count, former, np.append([0] * count, start + closer)[kept])
            least = np.take_along_axis(least, kept, axis=1)
        return found

    def twins(self, row: int, near: Ints) -> Ints:
        return np.compress(~(np.abs(self.x[near] - self.x[row]) > _TWIN).any(axis=1), near)

    def around(self, row: int, near: Ints) -> tuple[Ints, Bools]:
        """Pairs of neighbours on either side of a row in every column, and if it is on the line."""
        offsets = self.x.take(near, axis=0) - self.x[row]
        # One patient's visits may well have been interpolated, and stay in one fold.
        apart = (np.abs(offsets) > _TWIN).any(axis=1) & (self.patient[near] != self.patient[row])
        near, offsets = near[apart], offsets[apart]
        bits = 1 << np.arange(self.x.shape[1])
        sides = (offsets > _STEP) @ bits << len(bits) | (offsets < -_STEP) @ bits
        first, second = np.divmod(np.flatnonzero(sides[:, None] & sides == 0), len(near))
        first, second = first[first < second], second[first < second]
        start = offsets.T.take(first, axis=1)
        span = start - offsets.T.take(second, axis=1)
        span[np.abs(span) < 1e-9] = np.nan  # Such a column says nothing of the place on the line.
        middle, slack = start / span, _STEP / np.abs(span)
        low = np.fmax.reduce(middle - slack, initial=0)
        high = np.fmin.reduce(middle + slack, initial=1)
        return np.column_stack([near[first], near[second]]), low <= high

    def probe(self) -> list[_Lines]:
        rows = rng_for("interpolation").permutation(len(self))[:_PROBES]
        found = dict(zip(rows, map(self.around, rows, self.neighbours(rows)), strict=True))
        lined = {row: pairs for row, (pairs, on_line) in found.items() if on_line.any()}
        shares = dict(zip(lined, self._shares(lined), strict=True))
        return [_Lines.of(*found[row], shares.get(row)) for row in rows]

    def _shares(self, pairs: dict[int, Ints]) -> Iterator[Floats]:
        """For each row, by pair and column: of the values between the pair's, the share as close
        as the row's."""
        if not pairs:
            return
        sizes = [len(each) for each in pairs.values()]
        ends, own = np.sort(self.x[np.vstack([*pairs.values()])], axis=1), self.x[[*pairs]]
        shares = np.ones((len(ends), len(self.steps)))
        for j, values in enumerate(map(np.sort, self.x.T)):
            low, high = (np.append(ends[:, k, j], own[:, j]) for k in (0, 1))
            held = values.searchsorted(high + _STEP) - values.searchsorted(low - _STEP)
            # Where values are sparse, the width of the window says more than their number.
            ties = (held[len(ends) :].repeat(sizes) - 3) / held[: len(ends)].clip(1)
            shares[:, j] = np.maximum(ties, 3 / (high - low + 3)[: len(ends)])
        shares = np.nan_to_num(shares, nan=1).clip(max=1)
        for values, part in zip(own, np.split(shares, np.cumsum(sizes)[:-1]), strict=True):
            # Columns that repeat each other, as times to several events do, count once.
            first = np.unique((values * self.steps).round(9), return_index=True)[1]
            yield part[:, np.sort(first)]


def added_rows(variables: Sequence[Variable], y: Ints, patient: Ints) -> Bools:
    added = np.zeros(len(y), dtype=bool)
    measured = _measurements(variables)
    steps = np.array([_step(v.distinct) for v in measured])
    members = [rows for k in np.unique(y) if len(rows := np.flatnonzero(y == k)) >= _LEAST_ROWS]
    if len(steps) < 2 or not members:
        return added
    classes = [_Rows(_in_steps(measured, steps, rows), steps, patient[rows]) for rows in members]
    probes = [rows.probe() for rows in classes]
    telling = [float(np.mean([each.is_telling for each in found])) for found in probes]
    by_chance = min(np.mean([len(each.ends) > 0 for each in found]) for found in probes)
    for rows, own, found, share in zip(members, classes, probes, telling, strict=True):
        # Derived columns and series of doses put rows on lines too: in any class, but few columns.
        moving = max(5, 0.7 * len(steps))
        is_broad = np.mean([each.is_telling and each.moving >= moving for each in found]) > 0.25
        # Where one class stands out, a second sign must show that it is no accident of the data.
        peers = sum(abs(len(other) - len(rows)) <= 0.02 * len(rows) for other in members)
        is_level = peers > 1 and share > 0.2
        stands_out = share > 8 * min(telling) + 0.05 and share * len(found) >= 8
        is_wide = sum(each.is_telling and each.moving >= max(moving, 6) for each in found) >= 6
        if is_broad or (stands_out and (is_level or is_wide or _has_finer_digits(own, classes))):
            if by_chance > 0.1 or len(rows) > _MOST_ROWS:
                raise InseparableError
            added[rows] = _sort_out(own)
    return added


def _has_finer_digits(rows: _Rows, classes: Sequence[_Rows]) -> bool:
    """Whether two columns have digits in this class that they have in no row of another."""
    hundreds = (np.nan_to_num(each.x) / 100 for each in (rows, *classes))
    own, *all_classes = ((np.abs(x - x.round()) > 0.05).mean(axis=0) for x in hundreds)
    return any(np.count_nonzero((own > 0.05) & (other == 0)) >= 2 for other in all_classes)


def _sort_out(rows: _Rows) -> Bools:
    """The added rows of an oversampled class. The real ones are the ends of the lines."""
    kept = np.flatnonzero(~pd.DataFrame(rows.x).duplicated())
    while True:
        left = rows.take(kept)
        near = list(left.neighbours(np.arange(len(left))))
        inner = np.array([left.around(*each)[1].any() for each in enumerate(near)])
        kept = kept[~inner]
        if not inner.any():
            break
    kept = kept[[left.twins(row, each).min(initial=row) == row for row, each in enumerate(near)]]
    added = ~np.isin(np.arange(len(rows)), kept)
    _require_ends(rows, kept, np.flatnonzero(added))
    return added


def _require_ends(rows: _Rows, kept: Ints, added: Ints) -> None:
    """Added rows lie between the kept ones; and a row where two lines cross was a real one."""
    some = rng_for("ends").permutation(added)[: 4 * _PROBES]
    stray = crossings = 0
    for row in some:
        among = rows.take(np.append(row, kept))
        near = next(among.neighbours(np.arange(1), 2 * _NEIGHBOURS))
        pairs, on_line = among.around(0, near)
        ends = pairs[on_line]
        stray += not len(ends) and len(among.twins(0, near)) == 1
        crossings += len(ends) > 1 and not np.isin(ends, ends[0]).any(axis=1).all()
    if stray > 0.2 * len(some) or crossings * len(added) > 0.04 * len(kept) * len(some):
        raise InseparableError


def _measurements(variables: Sequence[Variable]) -> list[Variable]:
    """The finest columns of numbers. Codes may not be interpolated."""
    numbers = [v for v in variables if v.kind == "number" and v.filled > 0.7 * len(v.cells)]
    numbers.sort(key=lambda v: -len(v.distinct))
    fine = [v for v in numbers if len(v.distinct) >= 10]
    chosen = fine if len(fine) >= 2 else [v for v in numbers if len(v.distinct) >= 5]
    return chosen[:_MOST_COLUMNS]


def _in_steps(variables: Sequence[Variable], steps: Floats, rows: Ints) -> Floats:
    x = np.empty((len(rows), len(variables)))
    for j, v in enumerate(variables):
        x[:, j] = v.values[rows] / steps[j]
    return x


def _step(distinct: Floats) -> float:
    """The last digit that is written, but none beyond single precision."""
    finest = 2e-6 * np.abs(distinct[[0, -1]]).max()
    some, step = distinct[:: 1 + len(distinct) // 200], 1.0
    while step > finest and np.abs(some - (some / step).round() * step).max() > finest / 10:
        step /= 10
    return float(max(step, finest))
