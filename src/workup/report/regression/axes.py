"""A nomogram laid out: rows of axes with their ticks. Places are in inches from 0 points."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from workup.core.arrays import Floats
from workup.core.schema import Column, Schema
from workup.models.regression.nomogram import LONGEST, PredictorScale
from workup.models.regression.round_numbers import finest, multiples
from workup.report.plots.style import short_apart
from workup.report.regression.ticks import CLEAR, Ruler, Tick, plain, width

LENGTH, MARGIN = 4.6, 0.42
"""Of the scale of points, and of the room for labels on either side of it."""
PERCENTS = (50, 10, 90, 1, 99, 20, 80, 5, 95, 30, 70, 40, 60, 2, 98, 0.5, 99.5, 99.9, 0.2, 0.1)
"""The risks that are marked, from the most wanted."""


@dataclass(frozen=True)
class Stroke:
    """One line of an axis. A curve that turns back goes on in the next."""

    start: float
    end: float
    above: Sequence[Tick] = ()
    below: Sequence[Tick] = ()
    turn: str = ""
    """The value at its `end`, if it turns there."""


@dataclass(frozen=True)
class Axis:
    title: str
    strokes: Sequence[Stroke]
    condition: str = ""
    dots: Sequence[Tick] = ()
    """Categories that are too crowded for one line: each gets a dot, with its name beside it."""
    is_ruler: bool = False
    """Of points or of their total, from which faint lines lead down."""


def on_axis(column: Column, value: float) -> str:
    return column.show(value) if column.is_category else plain(value)


def condition(scale: PredictorScale, schema: Schema) -> str:
    given = ((schema.columns[place], value) for place, value in scale.given)
    return ", ".join(f"{c.label or c.name} = {on_axis(c, value)}" for c, value in given)


def ruler(title: str, low: float, high: float) -> Axis:
    ticks = Ruler(low, high, lambda v: (v - low) / (high - low) * LENGTH, plain).ticks()
    return Axis(title, [Stroke(0, LENGTH, ticks)], is_ruler=True)


def of_predictors(scales: Sequence[PredictorScale], schema: Schema) -> list[Axis]:
    """A long title is shortened, but never in the brackets at its end, which hold its unit."""
    stems = [re.sub(r" ?\([^()]{1,30}\)$", "", scale.column.title) for scale in scales]
    return [
        _of_predictor(scale, schema, cut + scale.column.title[len(stem) :])
        for scale, stem, cut in zip(scales, stems, short_apart(stems, 72), strict=True)
    ]


def _of_predictor(scale: PredictorScale, schema: Schema, title: str) -> Axis:
    def place(values: Floats) -> Floats:
        return scale(values) / LONGEST * LENGTH

    if not scale.column.is_category:
        return Axis(title, _number(scale, place), condition(scale, schema))
    levels = map(Tick, place(scale.values).tolist(), short_apart(scale.column.levels, 40))
    rising = sorted(levels, key=lambda tick: tick.at)
    if stroke := _on_one_line(rising):
        return Axis(title, [stroke], condition(scale, schema))
    return Axis(title, [], condition(scale, schema), list(map(_beside, rising)))


def of_result(title: str, values: Floats, is_risk: bool) -> Axis:
    """`values` are evenly spaced along the total. It marks their longest rise or fall."""
    signs = np.sign(np.diff(values))
    runs = np.split(np.arange(len(signs)), np.flatnonzero(np.diff(signs)) + 1)
    run = max(runs, key=lambda own: len(own) * abs(signs[own[0]]))
    run = np.append(run, run[-1] + 1)[:: -1 if signs[run[0]] < 0 else 1]
    known, places = values[run] * (100 if is_risk else 1), run / len(signs) * LENGTH
    low, high = known[[0, -1]].clip(min(PERCENTS), max(PERCENTS)) if is_risk else known[[0, -1]]
    if not high > low:
        return Axis(title, [])

    def place(marked: Floats) -> Floats:
        return np.asarray(np.interp(marked, known, places))

    if is_risk:
        scale = Ruler(low, high, place, lambda value: f"{plain(value)}%", min(PERCENTS))
        ticks = list(map(scale.tick, marked := scale.labelled(usual=PERCENTS)))
        ticks += [Tick(scale.tick(v).at) for v in np.setdiff1d(multiples(10, low, high), marked)]
    else:
        ticks = Ruler(low, high, place, plain).ticks()
    start, end = place(np.array([low, high]))
    return Axis(title, [Stroke(start, end, ticks)])


def _number(scale: PredictorScale, place: Callable[[Floats], Floats]) -> list[Stroke]:
    """A line's outer ends have no label, which would come close to a patient's extreme."""
    turns, strokes = scale.turns, []
    for low, high in pairwise(turns):
        start, end = place(np.array([low, high]))
        own = Ruler(low, high, place, plain, finest(scale.column))
        bends = [Tick(at) for at, value in ((start, low), (end, high)) if value in turns[1:-1]]
        ticks = own.ticks(bends)
        if sum(bool(tick.label) for tick in ticks) + len(bends) < 2:
            ticks = _of_short_line(own, low == turns[0], high == turns[-1])
        strokes.append(Stroke(start, end, ticks, turn="" if high == turns[-1] else plain(high)))
    return strokes


def _of_short_line(line: Ruler, is_first: bool, is_last: bool) -> list[Tick]:
    """A round value near each end that is no bend."""
    near = line.near(0, 0.35) if is_first else None, line.near(0.65, 1) if is_last else None
    ticks = [line.tick(value) for value in dict.fromkeys(near) if value is not None]
    if len(ticks) != 1 or (is_first and is_last):
        return _apart(*ticks) if len(ticks) == 2 else ticks
    [tick], bend = ticks, line.tick(line.high if is_first else line.low).at
    room = max(abs(tick.at - bend), width(tick.label) / 2)
    return [replace(tick, centre=bend + np.copysign(room, tick.at - bend))]


def _apart(first: Tick, last: Tick) -> list[Tick]:
    """Labels that are too close move outwards."""
    lacking = (width(first.label) + width(last.label)) / 2 + CLEAR - abs(last.at - first.at)
    shift = np.copysign(max(lacking, 0) / 2, last.at - first.at)
    return [replace(first, centre=first.at - shift), replace(last, centre=last.at + shift)]


def _on_one_line(levels: Sequence[Tick]) -> Stroke | None:
    """Each label goes above the line, or else below it."""
    ends, sides = (levels[0].at, levels[-1].at), (list[Tick](), list[Tick]())
    if len(levels) == 2 and all(map(_is_on_page, both := _apart(*levels))):
        return Stroke(*ends, both)
    for tick in levels:
        side = next((side for side in sides if tick.clears(side)), None)
        if side is None or not _is_on_page(tick):
            return None
        side.append(tick)
    return Stroke(*ends, *sides)


def _beside(dot: Tick) -> Tick:
    shift = width(dot.label) / 2 + CLEAR
    right = replace(dot, centre=dot.at + shift)
    return right if _is_on_page(right) else replace(dot, centre=dot.at - shift)


def _is_on_page(tick: Tick) -> bool:
    return tick.span[0] > -MARGIN - 0.1 and tick.span[1] < LENGTH + MARGIN
