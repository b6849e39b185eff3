"""A corrected prediction, and its 95% interval from held-out errors (cross-conformal)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workup.core.arrays import Floats
from workup.core.findings import SMALLEST_GROUP
from workup.core.regression import Let, Link
from workup.outcomes.number.regression import Identity

COVERAGE = 0.95
SLOPE_SD = 0.2
"""Of the normal prior around 1, by which few rows barely move the slope."""
GROWTH_SD = 0.3
"""Likewise, of how the relative size of errors changes with each SD of the prediction."""
PRIOR_ROWS = 25
"""The belief that predictions are right on average counts as so many rows."""
LEAST_SLOPE = 0.05
"""Calibration may flatten a model's ranking of patients, but never reverse it."""


@dataclass(frozen=True)
class IntervalLine(Link):
    """The prediction is a straight line in the model's own. Errors spread as another line in that,
    and the interval reaches `below` and `above` times the spread."""

    intercept: float
    slope: float
    spread: float
    growth: float
    least_spread: float
    below: float
    above: float
    floor: float = -np.inf
    ceiling: float = np.inf

    @classmethod
    def of(cls, held_out: Floats, y: Floats, weight: float = 1.0) -> Self:
        """Each row counts as `weight` of a patient. At 0 the prediction stays as it is."""
        centre, miss = held_out.mean(), y - held_out
        change = _shrunk(held_out - centre, miss - miss.mean(), weight * SLOPE_SD**2)
        slope = max(1 + change, LEAST_SLOPE)
        intercept = centre * (1 - slope) + weight * miss.sum() / (weight * len(y) + PRIOR_ROWS)
        predicted = intercept + slope * held_out
        errors, weight = y - predicted, weight or 1.0
        spread, growth, least = _spread(predicted, np.abs(errors), weight)
        scaled = np.sort(errors / np.maximum(spread + growth * predicted, least))
        patients = max(round(weight * len(y)), 1)
        scaled = scaled[((np.arange(patients) + 0.5) * len(y) / patients).astype(int)]
        ends = _reach(-scaled[::-1]), _reach(scaled)
        return cls(*map(float, (intercept, slope, spread, growth, least, *ends)))

    def __call__(self, predicted: Floats) -> Floats:
        value = self.intercept + self.slope * predicted[:, :1]
        spread = np.maximum(self.spread + self.growth * value, self.least_spread)
        reached = value + spread * np.array([0, -self.below, self.above])
        return np.asarray(reached.clip(self.floor, self.ceiling))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        value = columns[0]
        if (self.intercept, self.slope) != (0, 1):
            value = let("line", f"{self.intercept} + {self.slope} * {value}")
        spread = let("spread", f"max({self.spread} + {self.growth} * {value}, {self.least_spread})")
        ends = [value, f"{value} - {self.below} * {spread}", f"{value} + {self.above} * {spread}"]
        for function, limit in (("max", self.floor), ("min", self.ceiling)):
            if np.isfinite(limit):
                ends = [f"{function}({end}, {limit})" for end in ends]
        return ends

    def folded(self, link: Link) -> tuple[Floats, Floats, Link] | None:
        line = np.array([self.intercept]), np.array([self.slope])
        is_plain = isinstance(link, Identity)
        return (*line, replace(self, intercept=0.0, slope=1.0)) if is_plain else None


def _shrunk(x: Floats, y: Floats, prior: float) -> float:
    """The slope through the origin, drawn towards 0 by a normal `prior` of this variance."""
    if not (squares := x @ x) > 0:
        return 0.0
    slope = x @ y / squares
    variance = max(np.square(x * (y - slope * x)).sum() / squares, np.mean(y * y)) / squares
    return float(slope * prior / (prior + variance)) if prior else 0.0


def _spread(predicted: Floats, sizes: Floats, weight: float) -> tuple[float, float, float]:
    """The size of errors, relative to their mean, as a line in the prediction; and its least."""
    if not (sizes.any() and (scale := predicted.std()) > 1e-3 * sizes.mean()):
        return 1.0, 0.0, 1.0
    sizes, fitted = sizes / sizes.mean(), np.ones(len(sizes))
    ordered = sizes[np.argsort(predicted)]
    tenth = max(len(sizes) // 10, round(4 * SMALLEST_GROUP / weight))
    least = float(np.clip(min(ordered[:tenth].mean(), ordered[-tenth:].mean()), 0.05, 1))
    for _ in range(4):  # Large errors vary more, and so count less. The least is off the line.
        on_line = fitted > least if (fitted > least).mean() > 0.5 else np.ones(len(sizes), bool)
        weights = on_line / fitted**2
        centre, level = (float(each @ weights / weights.sum()) for each in (predicted, sizes))
        apart = (predicted - centre) / scale
        growth = _shrunk(
            (apart / fitted)[on_line], ((sizes - level) / fitted)[on_line], weight * GROWTH_SD**2
        )
        fitted = np.maximum(level + growth * apart, least)
    return level - growth * centre / scale, growth / scale, least


def _reach(ordered: Floats) -> float:
    """What a new error exceeds one time in 40.

    Of n errors, a new one exceeds the k-th largest k times in n + 1. From there the tail is taken
    to be exponential, so that few rows suffice and the result is no one patient's error.
    """
    count, tail = len(ordered), (1 - COVERAGE) / 2
    beyond = min(max(SMALLEST_GROUP, int(tail * (count + 1)) + 1), count // 2)
    if not beyond:
        return float(abs(ordered[0]))
    start = ordered[-beyond - 1]
    steps = beyond * (((beyond + 1) / (tail * (count + 1))) ** (1 / beyond) - 1)
    return float(max(start + steps * (ordered[-beyond:].mean() - start), 0))
