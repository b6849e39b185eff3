"""A model on patients from elsewhere or from later, beside what was expected of it."""

from collections.abc import Iterator, Mapping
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
"""A calibration intercept that matters: the odds are out by a fifth, or a number by a fifth of
its standard deviation."""
SLOPES = 0.9, 1.15
"""A calibration slope matters beyond these."""
RISK_GAP = 0.05
"""A mean gap between risks and their calibration curve that matters."""
LEAST_COVERAGE = 0.9


@dataclass(frozen=True)
class Miscalibration:
    view: View
    way: str
    """`high` or `low`, with the mean prediction and what was observed; `extreme` or `cautious`,
    with the slope; `bent`, with the calibration index; `narrow`, with the intervals' coverage."""
    figures: tuple[float, ...]
    is_notable: bool
    """Whether it is large enough to matter, and beyond chance among all the views."""


@dataclass(frozen=True, eq=False, repr=False)
class Performance:
    """Of predictions that owe nothing to the patients' outcomes."""

    scores: Scores
    """In a cohort that holds the scored rows alone."""
    threshold: float | None
    prevalence: float | None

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
    def is_in_order(self) -> bool:
        """Whether a line could mend it. Predictions that are far too high can have a score below
        chance, unless that rests on their ranks, and still rise with the outcome."""
        by_rank = self.cohort.schema.outcome.primary.by_rank
        return self.beats_chance or (not by_rank and self.scores["slope"].low > 0)

    @property
    def is_reversed(self) -> bool:
        """Clearly worse than chance, as risks are for an outcome that is coded the other way."""
        primary = self.cohort.schema.outcome.primary
        return primary.by_rank and primary.is_below_chance(self.score)

    @property
    def is_miscalibrated(self) -> bool:
        return any(fault.is_notable for fault in self.miscalibration)

    @cached_property
    def miscalibration(self) -> list[Miscalibration]:
        """Each intercept and slope whose interval excludes the ideal; or else a curve that does."""
        found = []
        for view in self.scores.views:
            found += list(self._of_line(view)) or list(self._of_curve(view))
        if held := self.scores.of("coverage").get("coverage"):
            ideal = self.cohort.schema.outcome.measures["coverage"].ideal or 1
            if held.high < ideal:
                figures, matters = (held.value,), held.value < LEAST_COVERAGE
                found.append(Miscalibration(self.scores.views[0], "narrow", figures, matters))
        return found

    def _of_line(self, view: View) -> Iterator[Miscalibration]:
        own, views = self.scores.on(view), len(self.scores.views)
        if (intercept := own["intercept"]).high < 0 or intercept.low > 0:
            way, matters = "high" if intercept.value < 0 else "low", offset(intercept, views)
            yield Miscalibration(view, way, self._means(view), bool(matters))
        if (slope := own["slope"]).high < 1 or slope.low > 1:
            way = "extreme" if slope.value < 1 else "cautious"
            is_sure = views == 1 or abs(slope.value - 1) > critical(views) * slope.error
            is_far = not SLOPES[0] <= slope.value <= SLOPES[1]
            yield Miscalibration(view, way, (slope.value,), is_sure and is_far)

    def _of_curve(self, view: View) -> Iterator[Miscalibration]:
        is_risk, index = self.cohort.schema.outcome.predicts_risks, self.scores.on(view)["ici"]
        if index.low > 0:
            least = RISK_GAP if is_risk else OFFSET * float(self.cohort.y.std())
            yield Miscalibration(view, "bent", (index.value,), index.value > least)

    def _means(self, view: View) -> tuple[float, float]:
        """The mean prediction, and what was observed."""
        both = self.scores.predictions.mean(), self.cohort.schema.outcome.observed(self.cohort.y)
        weights = self.scores.weights[:, 0].astype(np.float64)
        predicted, observed = (np.average(own[:, view.output], weights=weights) for own in both)
        return float(predicted), float(observed)


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Performance):
    name: ClassVar[str]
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
    def summary(self) -> ValidationSummary:
        figures = self.cohort.patients, self.score.interval, self.expected.value
        standing = self.change, self.is_independent
        return ValidationSummary(self.name, *figures, *standing, rows=len(self.cohort))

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


def offset(intercept: Estimate, comparisons: int) -> str:
    """`high` or `low` where predictions are so on average, beyond chance and notably."""
    if abs(intercept.value) > max(OFFSET, critical(comparisons) * intercept.error):
        return "high" if intercept.value < 0 else "low"
    return ""


def as_predictions(cohort: Cohort, predicted: Floats) -> Predictions:
    every = np.arange(len(cohort))
    return Predictions(Resampling(cohort, (Fold(every, every),)), (FoldResult(predicted),))
