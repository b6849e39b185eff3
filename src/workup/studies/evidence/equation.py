"""Logistic regression written out in the table's own units, so that anyone can compute it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.logistic import logit
from workup.core.protocols import Fitted, Learner
from workup.core.schema import Column, Schema
from workup.core.words import listing
from workup.engine import Engine
from workup.models.calibration import PlattScaler, Recalibrated
from workup.models.encoding import Encoder
from workup.models.family import Encoded, FamilyLearner
from workup.models.screening import SelectedFeatures
from workup.models.tuning.search import TunedModel
from workup.models.wrappers import AfterTransform
from workup.outcomes.classes.catalogue import FAMILIES, by_name
from workup.outcomes.classes.families.simple import Linear
from workup.studies.context import Context

EDGE = float(logit(np.array(1.0), edge=1e-4))
"""Recalibration first holds the log odds within this."""


@dataclass(frozen=True, eq=False)
class Equation:
    name: str
    schema: Schema
    """Of the predictors that it uses."""
    encoder: Encoder
    linear: Linear
    line: PlattScaler | None = None
    """Its recalibration."""
    offset: float = 0.0
    """Moves the log odds to the true prevalence."""
    remark: str = ""
    """How it differs from a compared model."""
    gaps: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By predictor, the numbers that stand for "not measured"."""

    @cached_property
    def coefficients(self) -> Floats:
        """A row for each score: the intercept, then each term's weight in its own units."""
        weights = self.linear.coefficients / self.encoder.scale
        return np.column_stack([self.linear.intercept - weights @ self.encoder.centre, weights])

    @property
    def scores(self) -> list[str]:
        count = len(self.coefficients)
        return ["score"] if count == 1 else [f"score{k}" for k in range(1, count + 1)]

    def frame(self) -> pd.DataFrame:
        """`low` and `high` hold a number before any logarithm; `if_missing` is the term's value."""
        encoder = self.encoder
        number = np.isnan(encoder.level) & ~encoder.gap
        terms = pd.DataFrame(
            {
                "symbol": [f"x{j}" for j in range(1, len(number) + 1)],
                "term": encoder.terms(self.schema),
                "low": np.where(number, encoder.low, np.nan),
                "high": np.where(number, encoder.high, np.nan),
                "if_missing": np.where(encoder.gap, 1, encoder.fill),
            }
        )
        frame = pd.concat([pd.DataFrame({"symbol": ["1"], "term": ["intercept"]}), terms])
        classes = self.schema.classes
        names = ["coefficient"] if len(classes) == 2 else [f"coefficient_{c}" for c in classes]
        weights = dict(zip(names, self.coefficients, strict=True))
        return frame.assign(**weights).reset_index(drop=True)

    @property
    def terms(self) -> list[str]:
        return [f"x{j + 1} = {self._term(j)}" for j in range(len(self.encoder.source))]

    @property
    def sums(self) -> list[str]:
        return [
            f"{name} = {_shown(row[0])} "
            + " ".join(
                f"{'-+'[int(b >= 0)]} {_shown(abs(b))}*x{j}" for j, b in enumerate(row[1:], 1)
            )
            for name, row in zip(self.scores, self.coefficients, strict=True)
        ]

    @property
    def links(self) -> list[str]:
        """From the scores to the risks."""
        return list(self._two_classes() if self.schema.is_binary else self._more_classes())

    def _term(self, j: int) -> str:
        encoder = self.encoder
        column = self.schema.columns[encoder.source[j]]
        codes = [] if column.is_category else list(map(column.show, self.gaps.get(column.name, ())))
        absent = "not measured" + (f" (or given as {listing(codes)})" if codes else "")
        if encoder.gap[j]:
            return f"1 if {column.name} is {absent}, else 0"
        if not np.isnan(encoder.level[j]):
            value = f"1 if {column.name} is {column.show(encoder.level[j])}, else 0"
        else:
            ends = f"held within {_shown(encoder.low[j])} and {_shown(encoder.high[j])}"
            value = f"{self._quantity(column)}, {ends}"
            value = f"ln({value})" if encoder.logged[j] else value
        return f"{value}; {_shown(encoder.fill[j])} if {absent}"

    def _quantity(self, column: Column) -> str:
        if column.is_category:
            ranks = ", ".join(f"{level} = {rank}" for rank, level in enumerate(column.levels))
            return f"{column.name} [{ranks}]"
        unit = "days since 1970-01-01" if column.is_date else column.unit
        return f"{column.name} [{unit}]" if unit else column.name

    def _recalibrated(self, log_odds: str, k: int) -> str:
        assert self.line is not None
        held = f"min(max({log_odds}, {_shown(-EDGE)}), {_shown(EDGE)})"
        return f"{_shown(self.line.intercept[k])} + {_shown(self.line.slope[k])}*{held}"

    def _two_classes(self) -> Iterator[str]:
        if self.line:
            yield f"score = {self._recalibrated('score', 0)}  # recalibration"
        if self.offset:
            yield f"score = score + ({_shown(self.offset)})  # to the true prevalence"
        schema = self.schema
        yield f"risk = 1 / (1 + exp(-score))  # that {schema.target} is {schema.classes[1]}"

    def _more_classes(self) -> Iterator[str]:
        labels = dict(enumerate(self.schema.classes, start=1))
        parts = [f"exp({score})" for score in self.scores]
        yield f"total = {' + '.join(parts)}"
        if self.line:
            for k, part in zip(labels, parts, strict=True):
                others = " + ".join(other for other in parts if other != part)
                log_odds = self._recalibrated(f"score{k} - ln({others})", k - 1)
                yield f"p{k} = 1 / (1 + exp(-({log_odds})))  # recalibration"
            parts = [f"p{k}" for k in labels]
            yield f"total = {' + '.join(parts)}"
        for (k, label), part in zip(labels.items(), parts, strict=True):
            yield f"risk{k} = {part} / total  # that {self.schema.target} is {label}"


def _shown(value: float) -> str:
    return np.format_float_positional(value + 0.0, precision=7, fractional=False, trim="-")


def _is_logistic(learner: Learner) -> bool:
    return isinstance(learner, FamilyLearner) and learner.family is FAMILIES["lr"]


def equation(context: Context) -> Equation:
    """That of the compared logistic regression, trained on every row as it would be saved."""
    cohort, options = context.cohort, context.options
    names = [
        name for name in (context.chosen, *context.ranking) if _is_logistic(context.plain[name])
    ]
    found = None
    if names:
        is_saved = names[0] == context.chosen and context.model is not None
        learner = context.learners[names[0]]
        model = context.final if is_saved else Engine().fit(learner, cohort, options.seed)
        found = _opened(names[0], model, cohort.schema)
    if found is None:
        found = _opened("lr", Engine().fit(by_name("lr"), cohort, options.seed), cohort.schema)
        assert found is not None
        remark = "This is workup’s plain lr, which was not compared: its AUC was not measured."
        found = replace(found, remark=remark)
    rules = zip(cohort.schema.names, context.reading.profile.rules, strict=True)
    rates = logit(np.array([np.mean(cohort.y), options.prevalence or np.mean(cohort.y)]), 1e-12)
    gaps = {name: rule.codes for name, rule in rules}
    return replace(found, offset=float(rates[1] - rates[0]), gaps=gaps)


def _opened(name: str, model: Fitted, schema: Schema) -> Equation | None:
    """None for a model that makes up columns of its own."""
    match model:
        case Encoded(encoder=encoder, classifier=Linear() as linear):
            return Equation(name, schema, encoder, linear)
        case TunedModel(model=inner):
            return _opened(name, inner, schema)
        case AfterTransform(transform=SelectedFeatures() as kept, model=inner):
            return _opened(name, inner, kept.schema)
        case Recalibrated(model=inner, line=line):
            found = _opened(name, inner, schema)
            return found and replace(found, line=line)
    return None
