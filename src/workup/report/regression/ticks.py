"""Which round values to mark along a scale that need not be even. Places are in inches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from unicodedata import east_asian_width

import numpy as np

from workup.core.arrays import Floats
from workup.models.regression.round_numbers import multiples, roundest, steps

LETTER = 0.063
"""The width of a digit in a label."""
CLEAR, CLOSEST = 0.07, 0.055
"""The least room between two labels, and between two ticks without one."""
WIDEST_GAP = 0.72
"""Between two labels."""
ENOUGH = 5
"""Usual values, with which a scale needs no others near its ends."""
SAMPLES = 401
MOST_TRIED = 2000
"""The multiples of one step."""


@dataclass(frozen=True)
class Tick:
    at: float
    label: str = ""
    centre: float | None = None
    """Of its label, where that cannot stand straight over it."""

    @property
    def span(self) -> tuple[float, float]:
        centre, half = self.at if self.centre is None else self.centre, width(self.label) / 2
        return centre - half, centre + half

    def clears(self, others: Sequence["Tick"]) -> bool:
        left, right = self.span
        spans = (other.span for other in others)
        return all(left - end >= CLEAR or start - right >= CLEAR for start, end in spans)


def plain(value: float) -> str:
    return np.format_float_positional(value + 0.0, 10, fractional=False, trim="-").replace("-", "−")


def width(label: str) -> float:
    """No less than a label takes up."""

    def of(letter: str) -> float:
        if letter in "MWmw%@≤≥−+<>=&…" or east_asian_width(letter) in "WF":
            return 1.55
        return 0.55 if letter in " .,:;'il" else 1.2 if letter.isupper() else 1.0

    return LETTER * sum(map(of, label))


@dataclass(frozen=True)
class Ruler:
    """From `low` to `high`, over which `place` only rises or only falls."""

    low: float
    high: float
    place: Callable[[Floats], Floats]
    write: Callable[[float], str]
    finest: float = 0.0

    def ticks(self, fixed: Sequence[Tick] = ()) -> list[Tick]:
        """With smaller ones between the labels. They keep clear of the `fixed` ones."""
        values = self.labelled(fixed)
        minor = [value for ends in pairwise(values) for value in self._between(*ends)]
        return [*map(self.tick, values), *(Tick(self.tick(value).at) for value in minor)]

    def labelled(self, fixed: Sequence[Tick] = (), usual: Sequence[float] = ()) -> list[float]:
        """The `usual` values, or else those of even steps; then round ones in any wide gap."""
        if usual:
            found = self._fitting([v for v in usual if self.low <= v <= self.high], fixed)
        else:
            found = max((self._even(fixed, digits) for digits in ((5, 1), (2, 1))), key=len)
        ends = [] if usual and len(found) >= ENOUGH else [self.low, self.high]
        while more := self._fitting(self._in_gaps(found, ends), [*fixed, *map(self.tick, found)]):
            found += more
        return sorted(found)

    def near(self, start: float, end: float) -> float | None:
        """The roundest value between these shares of its length."""
        values = np.linspace(self.low, self.high, SAMPLES)
        along = np.maximum.accumulate(np.abs(self.place(values) - self.place(values[:1])))
        along = along / along[-1] if along[-1] else np.linspace(0, 1, SAMPLES)
        low, high = np.interp([start, end], along, values)
        return roundest(low if start else self.low, high if end < 1 else self.high, self.finest)

    def tick(self, value: float) -> Tick:
        return Tick(float(self.place(np.array([value]))[0]), self.write(value))

    def _fitting(self, values: Iterable[float], taken: Sequence[Tick]) -> list[float]:
        taken, found = list(taken), []
        for value in values:
            if (tick := self.tick(value)).clears(taken):
                taken.append(tick)
                found.append(value)
        return found

    def _even(self, fixed: Sequence[Tick], digits: Sequence[int]) -> list[float]:
        """The roundest first. A value needs room for its neighbours of the same step as well, so
        that an even scale is marked evenly."""
        span, wanted = self.high - self.low, []
        for step in steps(10 * span, max(self.finest, span / MOST_TRIED), digits):
            values = multiples(step, self.low, self.high)
            around = (values + np.array([[-step], [step]])).clip(self.low, self.high)
            rooms = np.abs(np.subtract(*map(self.place, around))) * step / np.ptp(around, axis=0)
            widths = (width(self.write(value)) for value in [*values[:2], *values[-2:]])
            wanted += values[rooms >= max(widths, default=0) + CLEAR].tolist()
        return self._fitting(wanted, fixed)

    def _in_gaps(self, marked: Sequence[float], ends: Sequence[float]) -> Iterator[float]:
        for low, high in pairwise(sorted({*marked, *ends})):
            length, inner = np.ptp(self.place(np.array([low, high]))), np.isin([low, high], marked)
            margins = inner * (width(self.write(low if inner[0] else high)) + LETTER + CLEAR)
            if length > max(WIDEST_GAP * inner.mean(), margins.sum()):
                start, end = np.maximum(margins / length, 0.3 * inner)
                value = replace(self, low=low, high=high).near(start, 1 - end)
                yield from [] if value is None else [value]

    def _between(self, low: float, high: float) -> Iterator[float]:
        """Up to five equal parts, each of a round size."""
        for step in reversed(
            list(steps((high - low) / 1.99, max(self.finest, (high - low) / 5.01)))
        ):
            values = multiples(step, low, high)
            is_even = len(values) > 2 and np.allclose(values[[0, -1]], [low, high], 0, step / 100)
            if is_even and np.abs(np.diff(self.place(values))).min() >= CLOSEST:
                yield from values[1:-1].tolist()
                return
