"""The changes of a predictor for which an effect is given. Each is one that occurs in the data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.models.regression.equation import Equation
from workup.stats import masking

POINTS = 41
"""On the curve of a number."""


@dataclass(frozen=True)
class Contrast:
    place: int
    column: Column
    kind: Literal["gap", "values", "doubling", "rank", "units"]
    start: float
    end: float
    where: "Contrast | None" = None
    """Of a predictor that it interacts with. If that one stays at one value, this is the effect
    there. If it changes too, this is the interaction itself: by how much the effect differs."""

    @property
    def is_interaction(self) -> bool:
        return self.where is not None and self.where.start != self.where.end

    @property
    def corners(self) -> list[tuple[int, dict[int, float]]]:
        """Values by predictor, whose scores add up to the effect under these signs."""
        own = [(1, {self.place: self.end}), (-1, {self.place: self.start})]
        if not (where := self.where):
            return own
        others = where.corners if self.is_interaction else where.corners[:1]
        return [(sign * turn, at | there) for sign, at in own for turn, there in others]


def typical(cohort: Cohort) -> Floats:
    """A made-up patient, with the commonest categories and about the median of each number."""
    return np.array([_typical(*own) for own in zip(cohort.schema.columns, cohort.x.T, strict=True)])


def _typical(column: Column, values: Floats) -> float:
    known = values[~np.isnan(values)]
    if column.is_category:
        return float(np.bincount(known.astype(int), minlength=1).argmax())
    return float(_round(column, known, 0.5)[0]) if len(known) >= SMALLEST_GROUP else np.nan


def _round(column: Column, known: Floats, *shares: float) -> Floats:
    """Quantiles that are no one patient's, and no finer than the values were recorded."""
    fine = masking.decimals_for(known)
    recorded = 0 if column.is_category else fine if column.decimals is None else column.decimals
    return np.round(masking.quantiles(known, shares), min(fine, recorded))


def of_predictor(equation: Equation, cohort: Cohort, place: int) -> Iterator[Contrast]:
    """One in an interaction has no single effect: it gets one at each level, or at both quartiles,
    of the other. The interaction itself follows the first of the two."""
    regression, own = equation.regression, list(_alone(equation, cohort, place))
    pairs = regression.basis.predictors(equation.encoder.source)
    pairs = pairs[regression.coefficients.any(axis=0) & ((pairs == place).sum(axis=1) == 1)]
    if not len(pairs):
        yield from own
    for first, second in np.unique(pairs, axis=0).tolist():
        other = second if first == place else first
        for contrast in own:
            yield from (replace(contrast, where=at) for at in _values(cohort, other))
            if first == place and contrast.kind != "gap":
                changes = (c for c in _alone(equation, cohort, other) if c.kind != "gap")
                yield from (replace(contrast, where=change) for change in changes)


def _values(cohort: Cohort, place: int) -> list[Contrast]:
    column, values = cohort.schema.columns[place], cohort.x[:, place]
    known = values[~np.isnan(values)]
    if column.is_category:
        ends = np.unique(known)
    else:
        ends = np.unique(_span(column, known) if len(known) >= SMALLEST_GROUP else [])
    return [Contrast(place, column, "values", end, end) for end in ends.tolist()]


def _span(column: Column, known: Floats) -> Floats:
    """The quartiles, or values further out if those are equal."""
    spans = [_round(column, known, share, 1 - share) for share in (0.25, 0.1, 0.05, 0.01, 0)]
    return next((ends for ends in spans if ends[0] < ends[1]), spans[0])


def _alone(equation: Equation, cohort: Cohort, place: int) -> Iterator[Contrast]:
    """A category's levels are set against its commonest, and the second of two against the first.
    A number has a round step if its effect is the same everywhere, and else its quartiles."""
    encoder, column, values = equation.encoder, cohort.schema.columns[place], cohort.x[:, place]
    own = np.flatnonzero((encoder.source == place) & ~encoder.gap)
    known, usual = values[~np.isnan(values)], _typical(column, values)
    if not np.isnan(encoder.level[own[0]]):
        reference = usual if len(own) > 1 else 0.0
        for level in encoder.level[own][encoder.level[own] != reference]:
            yield Contrast(place, column, "values", reference, level)
    elif len(known) >= SMALLEST_GROUP:
        yield _of_number(equation, Contrast(place, column, "units", usual, usual), own[0], known)
    if (encoder.gap & (encoder.source == place)).any():
        yield Contrast(place, column, "gap", usual, np.nan)


def _of_number(equation: Equation, usual: Contrast, term: int, known: Floats) -> Contrast:
    encoder, place, column = equation.encoder, usual.place, usual.column
    known = np.clip(known, encoder.low[term], encoder.high[term])
    start = float(encoder.low[term] if np.isfinite(encoder.low[term]) else usual.start)
    is_curved = term in equation.regression.basis.curved
    if not (is_curved or encoder.logged[term]):
        if column.is_category:
            return Contrast(place, column, "rank", start, start + 1)
        step = 10 ** np.floor(np.log10(known.std() or 1))
        step = step if column.decimals is None else max(step, 10.0**-column.decimals)
        return Contrast(place, column, "units", start, start + step)
    if not is_curved and np.divide(*np.quantile(known, [0.9, 0.1])) >= 2:
        return Contrast(place, column, "doubling", start, 2 * start)
    return Contrast(place, column, "values", *_span(column, known))


def along(equation: Equation, cohort: Cohort, place: int) -> list[Contrast]:
    """From a predictor's typical value to each of its categories, or to points across its bulk."""
    column, values = cohort.schema.columns[place], cohort.x[:, place]
    known, usual = values[~np.isnan(values)], _typical(column, values)
    if column.is_category:
        ends = np.arange(len(column.levels), dtype=np.float64)
    elif len(known) >= SMALLEST_GROUP:
        low, high = _round(column, known, 0.01, 0.99)
        ends = np.unique(np.linspace(low, high, POINTS))
    else:
        return []
    return [Contrast(place, column, "values", usual, end) for end in ends.tolist()]
