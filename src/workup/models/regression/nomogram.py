"""An equation as scales: each predictor's value gives points, and their total gives the score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from workup.core.arrays import Floats
from workup.core.schema import Column
from workup.models.regression.equation import Equation
from workup.models.regression.round_numbers import (
    finest,
    multiples,
    off_scale,
    on_scale,
    roundest,
    steps,
)

LONGEST = 100.0
"""The points of the predictor that moves the score most."""
SAMPLES = 801
"""Of a number's curve."""
TOLERANCE = 0.1
"""The points by which a straight line between two of a scale's `listed` values may miss it."""
LEAST_TURN = 1.0
"""A curve that turns back by fewer points is taken to go on."""

Given = tuple[tuple[int, float], ...]
"""The places of other predictors, each with a value on its scale."""


@dataclass(frozen=True, eq=False)
class PredictorScale:
    place: int
    column: Column
    given: Given
    """In an interaction, the predictor has a scale for each of several values of the others."""
    values: Floats
    """A category's codes, or close values of a number. Past the ends, the points stay the same if
    the equation `holds_numbers`."""
    points: Floats

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.values, self.points))

    @cached_property
    def turns(self) -> list[float]:
        """A number's ends, and between them a round value wherever its curve turns back."""
        points, found, rising = self.points, [0], 0.0
        for k in range(1, len(points)):
            change = points[k] - points[found[-1]]
            if change * rising > 0:
                found[-1] = k
            elif abs(change) > LEAST_TURN:
                found.append(k)
                rising = np.sign(change)
        rounded = []
        for before, turn, after in zip(found, found[1:], found[2:], strict=False):
            between = np.arange((before + turn + 1) // 2, (turn + after) // 2 + 1)
            near = self.values[between[np.abs(points[between] - points[turn]) <= 2 * TOLERANCE]]
            value = roundest(near[0], near[-1], finest(self.column))
            rounded.append(
                round(self.values[turn], self.column.decimals) if value is None else value
            )
        return sorted({float(self.values[0]), *map(float, rounded), float(self.values[-1])})

    @cached_property
    def listed(self) -> Floats:
        """Round values, between which one can interpolate."""
        if self.column.is_category:
            return self.values
        low, high = self.values[[0, -1]]
        step = next(steps(max((high - low) / 4, finest(self.column))))
        marks = np.union1d(self.turns, multiples(step, low, high))
        return np.union1d(marks, [v for ends in pairwise(marks) for v in self._between(*ends)])

    def _between(self, low: float, high: float) -> Iterator[float]:
        inside, ends = (self.values > low) & (self.values < high), np.array([low, high])
        miss = np.interp(self.values[inside], ends, self(ends)) - self.points[inside]
        if np.abs(miss).max(initial=0) > TOLERANCE:
            margin = (high - low) / 5
            if (value := roundest(low + margin, high - margin, finest(self.column))) is not None:
                yield from (*self._between(low, value), value, *self._between(value, high))


@dataclass(frozen=True, eq=False)
class Nomogram:
    """Of one score, which is `intercept` plus `slope` times the total of the points."""

    scales: tuple[PredictorScale, ...]
    intercept: float
    slope: float

    @classmethod
    def of(cls, equation: Equation) -> list["Nomogram"]:
        """One for each score."""
        axes, usual = _axes(equation), np.zeros(len(equation.schema.columns))
        columns = equation.schema.columns
        for place, values in axes.items():
            usual[place] = off_scale(columns[place], values)[0]
        drawn, changes = [], []
        for place, given in _conditions(equation, axes):
            x = np.tile(usual, (len(axes[place]) + 1, 1))
            x[1:, place] = off_scale(columns[place], axes[place])
            for other, value in given:
                x[:, other] = off_scale(columns[other], np.array(value))
            scores = equation.scores(x)
            drawn.append(PredictorScale(place, columns[place], given, axes[place], np.empty(0)))
            changes.append(scores[1:] - scores[0])
        return [
            cls._in_points(drawn, [change[:, k] for change in changes], score)
            for k, score in enumerate(equation.scores(usual[None])[0])
        ]

    @classmethod
    def _in_points(
        cls, scales: list[PredictorScale], changes: list[Floats], usual: float
    ) -> "Nomogram":
        least, most = dict[int, float](), dict[int, float]()
        for scale, change in zip(scales, changes, strict=True):
            least[scale.place] = min(least.get(scale.place, 0), change.min())
            most[scale.place] = max(most.get(scale.place, 0), change.max())
        slope = max((most[place] - least[place] for place in most), default=0) / LONGEST
        kept = tuple(
            replace(scale, points=(change - least[scale.place]) / slope)
            for scale, change in zip(scales, changes, strict=True)
            if most[scale.place] - least[scale.place] > 1e-9 * slope
        )
        return cls(kept, usual + sum(least.values()), slope)

    @cached_property
    def most(self) -> float:
        """The highest total that its scales could add up to."""
        ends = {s.place: 0.0 for s in self.scales}
        for scale in self.scales:
            ends[scale.place] = max(ends[scale.place], scale.points.max())
        return sum(ends.values())

    def scores(self, totals: Floats) -> Floats:
        return self.intercept + self.slope * totals


def scale_count(equation: Equation) -> int:
    """How many scales each nomogram would have at most."""
    axes = _axes(equation)
    return sum(
        int(np.prod([len(_few(equation, other, axes[other])) for other in others]))
        for others in _partners(equation).values()
    )


def _axes(equation: Equation) -> dict[int, Floats]:
    """The values along each predictor's scale. A number's ends are those that the equation holds
    it within: means of five patients. If it holds none, they are those of its usual range."""
    encoder, found = equation.encoder, {}
    for place in sorted(equation.strongest):
        column = equation.schema.columns[place]
        term = np.flatnonzero((encoder.source == place) & ~encoder.gap)[0]
        held = np.array([encoder.low[term], encoder.high[term]])
        held = on_scale(column, np.where(np.isfinite(held), held, [column.low, column.high]))
        if column.is_category:
            found[place] = np.arange(len(column.levels), dtype=np.float64)
        else:
            spaced = np.geomspace if encoder.logged[term] else np.linspace
            found[place] = np.unique(spaced(held[0], held[1], SAMPLES).clip(*held))
    return found


def _partners(equation: Equation) -> dict[int, list[int]]:
    """For each predictor, those on which its scale depends. Each interaction goes to the scale of
    one of its two: a number's, or else that with more levels."""
    columns, regression = equation.schema.columns, equation.regression
    pairs, found = regression.basis.pairs, {j: list[int]() for j in sorted(equation.strongest)}
    first = regression.coefficients.shape[1] - len(pairs)
    is_used = regression.coefficients[:, first:].any(axis=0)
    for pair in np.unique(np.sort(equation.encoder.source[pairs[is_used]]), axis=0).tolist():
        own, other = sorted(pair, key=lambda j: (columns[j].is_category, -len(columns[j].levels)))
        if own != other:
            found[own].append(other)
    return found


def _conditions(equation: Equation, axes: dict[int, Floats]) -> Iterator[tuple[int, Given]]:
    for place, others in _partners(equation).items():
        for values in product(*(_few(equation, other, axes[other]) for other in others)):
            yield place, tuple(zip(others, values, strict=True))


def _few(equation: Equation, place: int, axis: Floats) -> list[float]:
    """Every level, or round values that are spread along a number's scale from end to end."""
    column = equation.schema.columns[place]
    if column.is_category or len(axis) == 1:
        return list(axis.tolist())
    spans = np.quantile(axis, [[0, 0.12], [0.2, 0.35], [0.42, 0.58], [0.65, 0.8], [0.88, 1]])
    found = {roundest(low, high, finest(column)) for low, high in spans}
    return sorted(value for value in found if value is not None) or list(axis[[0, -1]].tolist())
