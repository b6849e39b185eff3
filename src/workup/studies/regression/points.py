"""The whole-number score, made afresh in each of the regression's folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workup.core.arrays import Floats
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment
from workup.core.measure import Scores
from workup.core.regression import Link
from workup.core.resampling import Fold
from workup.engine import Engine
from workup.models.regression.links import Tempered
from workup.models.regression.points import InPoints, PointsScore
from workup.stats.selection import select
from workup.studies import calibration, thresholds
from workup.studies.comparison.result import Comparison
from workup.studies.final import FinalModel
from workup.studies.setup import Choice
from workup.studies.validation.result import as_predictions
from workup.studies.validation.study import Validations


@dataclass(frozen=True, eq=False, repr=False)
class ValidatedScore:
    score: PointsScore
    """From every row."""
    scores: Scores
    """On held-out patients, each of whom got the score and the table of the other folds."""
    validations: Validations
    """The regression's."""

    @property
    def comparison(self) -> Comparison:
        return self.validations.comparison

    @cached_property
    def headline(self) -> Estimate:
        """Found as the regression's is, and lowered as that is for having been chosen."""
        own = select({InPoints.name: self.scores}, None).score
        return own.shifted(-self.comparison.selection.optimism)

    @cached_property
    def difference(self) -> Estimate:
        """Less the regression's, on the same patients and draws."""
        return self.scores.primary - self.comparison.chosen.scores.primary

    @property
    def shows_signal(self) -> bool:
        primary = self.comparison.choice.outcome.primary
        return bool(self.score.items) and primary.beats_chance(self.headline)

    @cached_property
    def external(self) -> Scores | None:
        """On the table of `--external`, with the draws that scored the regression there."""
        if not (found := self.validations.external):
            return None
        rows = found.cohort.select([item.column.name for item in self.score.items])
        predictions = as_predictions(found.cohort, self.score.alone.predict(rows.x))
        return replace(found.scores, predictions=predictions)


def plan(choice: Choice) -> list[Experiment]:
    """At the cost of the outcome's plain regression, since which is published is not yet known."""
    if "score" not in choice.options.studies:
        return []
    return calibration.plan(_with_line(choice), choice.resampling, [InPoints(choice.regression)])


def study(validations: Validations, engine: Engine) -> ValidatedScore | None:
    """None where it was not asked for, the regression showed no signal, or a fit failed."""
    compared = validations.comparison
    if not (compared.shows_signal and "score" in compared.choice.options.studies):
        return None
    choice, learner = _with_line(compared.choice), InPoints(compared.choice.learner)
    [lines] = calibration.lines(choice, engine, choice.resampling, [learner], "The points score")
    if lines.uncalibrated.failure:
        return None
    if len(choice.outcome.views) > 1:
        lines = TemperedLines(lines.uncalibrated, lines.inner)
    score = engine.fit(learner, choice.cohort, choice.options.seed)
    assert isinstance(score, PointsScore)
    table = FinalModel(choice, lines.behind(score.uncalibrated)).saved
    held_out = thresholds.at_prevalence(lines.held_out, choice.options.prevalence)
    scores = compared.scorer(held_out, compared.threshold)
    return ValidatedScore(replace(score, calibrated=table), scores, validations)


def _with_line(choice: Choice) -> Choice:
    """A table is always calibrated: it is no one's prespecified equation."""
    return replace(choice, options=replace(choice.options, recalibrate=None))


class TemperedLines(calibration.CalibrationLines):
    """For several totals. The outcome's own line would make each class's risk depend on the other
    totals in a way that no table can show."""

    def _line(self, sources: Mapping[Fold, Floats]) -> Link | None:
        if not sources:
            return None
        cohort = self.uncalibrated.resampling.cohort
        rows = cohort.take(np.concatenate([fold.test for fold in sources]))
        observed = cohort.schema.outcome.observed(rows.y)
        held_out = np.concatenate(list(sources.values()))
        return Tempered.of(held_out, observed, rows.patients / len(rows))
