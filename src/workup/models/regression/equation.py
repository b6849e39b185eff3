"""A fitted regression in the table's own units: an intercept, a curve a predictor, and a link."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import logit
from workup.core.protocols import Fitted
from workup.core.regression import Link, held
from workup.core.schema import Schema
from workup.models.calibration import AtPrevalence, Recalibrated
from workup.models.encoding import Encoder
from workup.models.family import Encoded
from workup.models.regression.families import Printable, Regression
from workup.models.screening import SelectedFeatures
from workup.models.tuning.search import TunedModel
from workup.models.wrappers import AfterTransform

Lines = dict[str, str]
"""Expressions by their symbols, each in the symbols before it. See `Link.written`."""


@dataclass(frozen=True, eq=False)
class Equation:
    schema: Schema
    """Of the predictors that it uses."""
    encoder: Encoder
    regression: Regression
    after: tuple[Link, ...] = ()
    """The calibration lines that could not be taken into its coefficients."""

    @classmethod
    def of(cls, model: Fitted, schema: Schema) -> Self:
        """It predicts what `model` does."""
        match model:
            case Encoded(encoder=encoder, fitted=Printable() as fitted):
                return cls(schema, encoder, fitted.as_regression())
            case TunedModel(model=inner):
                return cls.of(inner, schema)
            case AfterTransform(transform=SelectedFeatures() as kept, model=inner):
                return cls.of(inner, kept.schema)
            case Recalibrated(model=inner, line=link):
                found = cls.of(inner, schema)
                return replace(found, after=(*found.after, link))
            case AtPrevalence(model=inner, sampled=sampled, true=true):
                found, offset = cls.of(inner, schema), np.diff(logit(np.array([sampled, true]), 0))
                own = found.regression
                return replace(found, regression=own.through(offset, np.ones(1), own.link))
        raise TypeError(f"{type(model).__name__} is no regression")

    def terms(self, x: Floats) -> Floats:
        """Those that `regression.coefficients` multiply."""
        return self.regression.basis(self.encoder(x))

    def scores(self, x: Floats) -> Floats:
        return self.regression.scores(self.encoder(x))

    def linked(self, scores: Floats) -> Floats:
        """The predictions for these scores."""
        for link in (self.regression.link, *self.after):
            scores = link(scores)
        return scores

    @cached_property
    def strongest(self) -> list[int]:
        """The places of the predictors that move a score, from the one that it relies on most."""
        reliance = self.encoder.by_predictor(self.regression.weights())
        return [int(j) for j in np.argsort(-reliance, kind="stable") if reliance[j] > 0]

    @property
    def holds_numbers(self) -> bool:
        """Whether each is held within limits. If not, its effect goes on without end."""
        return bool(np.isfinite([self.encoder.low, self.encoder.high]).all())

    # Written out. A term is x1, x2 and so on, and is neither centred nor scaled.

    @cached_property
    def coefficients(self) -> Floats:
        """A row for each score: the intercept, then each term's weight."""
        centre, scale, basis = self.encoder.centre, self.encoder.scale, self.regression.basis
        scales = np.concatenate([scale, scale[basis.curved], scale[basis.pairs].prod(axis=1)])
        weights = self.regression.coefficients / scales
        intercept = self.regression.intercept - weights[:, : len(centre)] @ centre
        for place, (a, b) in enumerate(basis.pairs, len(centre) + len(basis.curved)):
            weights[:, a] -= weights[:, place] * centre[b]
            weights[:, b] -= weights[:, place] * centre[a]
            intercept += weights[:, place] * centre[a] * centre[b]
        return np.column_stack([intercept, weights])

    def titles(self, *, labelled: bool = False) -> list[str]:
        """Of the terms. As Harrell writes them, age' and age'' are the cubic terms of age."""
        titles, basis = self.encoder.terms(self.schema, labelled=labelled), self.regression.basis
        primes = [np.count_nonzero(basis.curved[: k + 1] == j) for k, j in enumerate(basis.curved)]
        cubic = [titles[j] + "".ljust(n, "'") for j, n in zip(basis.curved, primes, strict=True)]
        return [*titles, *cubic, *(f"{titles[a]} × {titles[b]}" for a, b in basis.pairs)]

    @cached_property
    def knots(self) -> Floats:
        """`Basis.knots`, on the scale of the terms."""
        basis = self.regression.basis
        centre, scale = self.encoder.centre[basis.curved], self.encoder.scale[basis.curved]
        return _snapped(basis.knots * scale[:, None] + centre[:, None], centre[:, None])

    @property
    def measured(self) -> Lines:
        """The encoded columns m1, m2 and so on, from the predictors v1, v2 as `Cohort.x` has them.

        A gap is NaN, and so is all that is computed from one: `equals`, `min` and `max` too.
        """
        encoder, lines = self.encoder, {}
        for j, source in enumerate(encoder.source):
            value = f"v{source + 1}"
            if encoder.gap[j]:
                value = f"given(0*{value}, 1)"
            elif not np.isnan(encoder.level[j]):
                value = f"equals({value}, {encoder.level[j]})"
            else:
                value = held(value, encoder.low[j], encoder.high[j])
            lines[f"m{j + 1}"] = f"ln({value})" if encoder.logged[j] else value
        return lines

    @property
    def fillings(self) -> Lines:
        """What a missing term becomes in each of the encoder's passes."""
        lines = {}
        for term, constant, weights, *limits in self.encoder.fillings():
            low, high = _snapped(np.array(limits), self.encoder.centre[term])
            lines[f"x{term + 1}"] = held(weighted_sum(constant, _by_symbol(weights)), low, high)
        return lines

    @property
    def program(self) -> list[tuple[int, Lines]]:
        """The whole of it: lines, and how many times to go through them. `given(a, b)` is `a`,
        unless that is NaN."""
        starts = {f"x{j}": f"given(m{j}, {fill})" for j, fill in enumerate(self.encoder.fill, 1)}
        filled = {x: f"given(m{x[1:]}, {line})" for x, line in self.fillings.items()}
        rest = self.derived | self.sums | self.link
        return [(1, self.measured | starts), (self.encoder.passes, filled), (1, rest)]

    @property
    def derived(self) -> Lines:
        """The terms that follow the encoded columns."""
        basis = self.regression.basis
        cubic = map(_cubic, (f"x{j + 1}" for j in basis.curved), *self.knots.T)
        found = [*cubic, *(f"x{a + 1}*x{b + 1}" for a, b in basis.pairs)]
        return {f"x{j}": line for j, line in enumerate(found, len(self.encoder.source) + 1)}

    @property
    def sums(self) -> Lines:
        """The scores."""
        count = len(self.coefficients)
        names = ["score"] if count == 1 else [f"score{k}" for k in range(1, count + 1)]
        return {
            name: weighted_sum(row[0], _by_symbol(dict(enumerate(row[1:]))))
            for name, row in zip(names, self.coefficients, strict=True)
        }

    @cached_property
    def link(self) -> Lines:
        """From the scores to the outcome's `reported` outputs, which are the last lines."""
        lines: Lines = {}
        made = Counter[str]()

        def let(name: str, expression: str) -> str:
            made[name] += 1
            lines[symbol := f"{name}_{made[name]}"] = expression
            return symbol

        outputs = self.regression.link.written(list(self.sums), let)
        for link in self.after:
            outputs = link.written([let("before", each) for each in outputs], let)
        views = self.schema.outcome.reported
        names = ["result"] if len(views) == 1 else [f"result{k + 1}" for k in range(len(views))]
        results = {name: outputs[view.output] for name, view in zip(names, views, strict=True)}
        return _needed(lines | results, list(results))


def weighted_sum(constant: float, weights: dict[str, float]) -> str:
    parts = (f"{'+' if b > 0 else '-'} {abs(b)}*{symbol}" for symbol, b in weights.items() if b)
    return " ".join([str(constant), *parts])


def _snapped(values: Floats, centre: Floats) -> Floats:
    """Undoing a standardisation leaves a 0 a rounding error away from it."""
    return np.where(np.abs(values) < 1e-12 * np.abs(centre), 0.0, values)


def _by_symbol(weights: dict[int, float]) -> dict[str, float]:
    return {f"x{term + 1}": weight for term, weight in weights.items()}


def _cubic(x: str, own: float, first: float, before: float, last: float) -> str:
    """`restricted_cubic`."""
    weights = np.array([last - before, own - last, before - own]) / (last - before)
    cubes = (f"max({x} {'-+'[bool(k < 0)]} {abs(k)}, 0)**3" for k in (own, before, last))
    return weighted_sum(0, dict(zip(cubes, weights / (last - first) ** 2, strict=True)))[4:]


def _needed(lines: Lines, results: Sequence[str]) -> Lines:
    wanted = set(results)
    for symbol, expression in reversed(lines.items()):
        if symbol in wanted:
            wanted |= set(re.findall(r"\w+", expression))
    return {symbol: expression for symbol, expression in lines.items() if symbol in wanted}
