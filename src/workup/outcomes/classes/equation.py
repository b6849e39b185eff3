"""Logistic regression written out in the table's own units, so that anyone can compute it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.logistic import logit
from workup.core.protocols import Fitted
from workup.core.schema import Schema
from workup.models.calibration import PlattScaler, Recalibrated
from workup.models.encoding import Encoder
from workup.models.family import Encoded
from workup.models.screening import SelectedFeatures
from workup.models.tuning.search import TunedModel
from workup.models.wrappers import AfterTransform
from workup.outcomes.classes.families.simple import Linear
from workup.reading.profile import Profile


@dataclass(frozen=True, eq=False)
class Equation:
    schema: Schema
    """Of the predictors that it uses."""
    encoder: Encoder
    linear: Linear
    line: PlattScaler | None = None
    """Its recalibration."""
    offset: float = 0.0
    """Moves the log odds to the true prevalence."""
    gaps: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By predictor, the numbers that stand for "not measured"."""

    @cached_property
    def coefficients(self) -> Floats:
        """A row for each score: the intercept, then each term's weight in its own units."""
        weights = self.linear.coefficients / self.encoder.scale
        return np.column_stack([self.linear.intercept - weights @ self.encoder.centre, weights])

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
        classes = self.schema.outcome.labels
        names = ["coefficient"] if len(classes) == 2 else [f"coefficient_{c}" for c in classes]
        weights = dict(zip(names, self.coefficients, strict=True))
        return frame.assign(**weights).reset_index(drop=True)


def equation(model: Fitted, cohort: Cohort, profile: Profile, prevalence: float | None) -> Equation:
    """That of a fitted logistic regression, as it would be saved."""
    rate = np.mean(cohort.y)
    rules = zip(cohort.schema.names, profile.rules, strict=True)
    sampled, true = logit(np.array([rate, prevalence or rate]), 1e-12)
    gaps = {name: rule.codes for name, rule in rules}
    return replace(_opened(model, cohort.schema), offset=float(true - sampled), gaps=gaps)


def _opened(model: Fitted, schema: Schema) -> Equation:
    match model:
        case Encoded(encoder=encoder, fitted=Linear() as linear):
            return Equation(schema, encoder, linear)
        case TunedModel(model=inner):
            return _opened(inner, schema)
        case AfterTransform(transform=SelectedFeatures() as kept, model=inner):
            return _opened(inner, kept.schema)
        case Recalibrated(model=inner, line=PlattScaler() as line):
            return replace(_opened(inner, schema), line=line)
    raise TypeError(f"{type(model).__name__} is no logistic regression")
