"""A model on patients from elsewhere or from later, beside what was expected of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate, Interval, Z, critical
from workup.core.experiment import FoldResult, Predictions
from workup.core.measure import Scores, View
from workup.core.resampling import Fold, Resampling
from workup.predictor.card import ValidationSummary
from workup.studies.validation.shift import shifts

OFFSET = 0.2
"""A calibration intercept that matters: the odds are out by a fifth."""
SLOPES = 0.9, 1.15
"""A calibration slope matters beyond these."""


@dataclass(frozen=True)
class Miscalibration:
    view: View
    way: str
    """`high` or `low`, with the mean prediction and what was observed; `extreme` or `cautious`,
    with the slope."""
    figures: tuple[float, ...]
    is_notable: bool
    """Whether it is large enough to matter, and beyond chance among all the views."""


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    name: ClassVar[str]
    scores: Scores
    """Of one fold, in a cohort that holds the scored rows alone."""
    threshold: float | None
    prevalence: float | None
    expected: Interval
    """The primary measure in development."""
    training: Floats
    training_patients: int
    """Training rows to compare with, real or made up, and the patients that they stand for."""
    flow: Mapping[str, int]

    @property
    def is_independent(self) -> bool:
        return True

    @property
    def cohort(self) -> Cohort:
        return self.scores.cohort

    @property
    def score(self) -> Estimate:
        return self.scores.primary

    @property
    def beats_chance(self) -> bool:
        return self.cohort.schema.outcome.primary.beats_chance(self.score)

    @property
    def is_reversed(self) -> bool:
        """Clearly worse than chance, as risks are for an outcome that is coded the other way."""
        outcome = self.cohort.schema.outcome
        return outcome.predicts_risks and outcome.primary.is_below_chance(self.score)

    @property
    def summary(self) -> ValidationSummary:
        figures = self.cohort.patients, self.score.interval, self.expected.value
        return ValidationSummary(self.name, *figures, self.change, self.is_independent)

    @cached_property
    def shift(self) -> pd.DataFrame:
        sizes = self.training_patients, self.cohort.patients
        return shifts(self.cohort.schema, self.training, self.cohort.x, sizes)

    @property
    def shifted(self) -> tuple[str, ...]:
        return tuple(self.shift.column[self.shift.shifted].unique())

    @property
    def change(self) -> str:
        """`lower`, `higher` or `similar`, allowing for the doubt in both figures."""
        expected = self.expected
        doubt = Z * np.hypot(self.score.error, (expected.high - expected.low) / (2 * Z))
        difference = self.score.value - expected.value
        return "similar" if not abs(difference) > doubt else "lower" if difference < 0 else "higher"

    @property
    def fell(self) -> bool:
        """Clearly lower, or under the expected interval and no better than chance."""
        doubtful = self.score.value < self.expected.low and not self.beats_chance
        return self.is_independent and (self.change == "lower" or doubtful)

    @cached_property
    def miscalibration(self) -> list[Miscalibration]:
        """Each intercept and slope whose interval excludes the ideal."""
        outcome, found = self.cohort.schema.outcome, []
        both = self.scores.predictions.records[0].predicted, outcome.observed(self.cohort.y)
        means = np.average(both, axis=1, weights=self.scores.weights[:, 0].astype(np.float64))
        for view in outcome.views:
            own, views = self.scores.on(view), len(outcome.views)
            if (intercept := own["intercept"]).high < 0 or intercept.low > 0:
                way, figures = "high" if intercept.value < 0 else "low", means[:, view.output]
                matters = bool(offset(intercept, views))
                found.append(Miscalibration(view, way, tuple(figures), matters))
            if (slope := own["slope"]).high < 1 or slope.low > 1:
                way = "extreme" if slope.value < 1 else "cautious"
                is_sure = views == 1 or abs(slope.value - 1) > critical(views) * slope.error
                matters = is_sure and not SLOPES[0] <= slope.value <= SLOPES[1]
                found.append(Miscalibration(view, way, (slope.value,), matters))
        return found


def offset(intercept: Estimate, comparisons: int) -> str:
    """`high` or `low` where predictions are so on average, beyond chance and notably."""
    if abs(intercept.value) > max(OFFSET, critical(comparisons) * intercept.error):
        return "high" if intercept.value < 0 else "low"
    return ""


def as_predictions(cohort: Cohort, predicted: Floats) -> Predictions:
    every = np.arange(len(cohort))
    return Predictions(Resampling(cohort, (Fold(every, every),)), (FoldResult(predicted),))
