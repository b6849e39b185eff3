"""The saved model against a score that is already in use, on the same held-out patients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.errors import ModelError, OptionError
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment, FoldResult, Predictions
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import logit
from workup.core.measure import Scores, View
from workup.core.schema import Column
from workup.engine import Engine
from workup.stats.selection import SelectedScores
from workup.studies import thresholds
from workup.studies.comparison import Comparison
from workup.studies.setup import Setup
from workup.studies.validation import scale

MEASURES = ("brier", "net_benefit", "rmse", "mae")
CALIBRATION = ("slope", "intercept", "observed_to_expected", "ici")
NOISE = 1e-6
"""Differences that rounding alone can give."""


@dataclass(frozen=True, eq=False)
class ExistingScore:
    column: str
    values: Floats
    certainty: float | None
    """The value that stands for a certain event, if the score is written as a risk: 1 or 100."""

    @classmethod
    def of(cls, name: str, setup: Setup) -> "ExistingScore":
        values, cohort = scale.as_numbers(setup.dataset.values(name), "--baseline"), setup.cohort
        known = ~np.isnan(values)
        if cohort.take(known).fewest < SMALLEST_GROUP or not np.ptp(values[known]):
            raise OptionError(
                f"--baseline {name} is constant, or is known for too few patients.",
                "It must vary, and be known for ten patients or more: five with each outcome.",
            )
        if not setup.outcome.event:
            return cls(name, values, None)
        rate = setup.options.prevalence or cohort.rate
        return cls(name, values, scale.certainty(name, setup.dataset, rate))

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def prediction(self) -> Floats:
        """A risk as a fraction, and any other score as it stands."""
        return scale.unrounded(self.values / self.certainty) if self.certainty else self.values

    @cached_property
    def predictor(self) -> Floats:
        """The score as a regression takes it: a risk as log odds."""
        return logit(self.prediction, edge=1e-12) if self.certainty else self.values

    def experiment(self, setup: Setup) -> Experiment:
        """The outcome's regression on the score alone, trained on the rows that have it."""
        cohort, known = setup.cohort, self.known
        schema = replace(cohort.schema, columns=(Column(self.column),))
        alone = replace(cohort, schema=schema, x=self.predictor[:, None])
        folds = tuple(replace(f, train=f.train[known[f.train]]) for f in setup.resampling.folds)
        return Experiment(replace(setup.resampling, cohort=alone, folds=folds), setup.regression)


@dataclass(frozen=True, eq=False)
class Baseline:
    """Every figure is of the held-out patients who have the score, at the model's thresholds."""

    score: ExistingScore
    comparison: Comparison
    fitted: Predictions
    """Of the score's `experiment`."""

    @classmethod
    def fit(cls, score: ExistingScore, comparison: Comparison, engine: Engine) -> "Baseline":
        choice = comparison.choice
        [fitted] = engine.run([score.experiment(choice)], "Fitting the existing score")
        if fitted.failure:
            raise ModelError(
                f"--baseline {score.column}: {fitted.failure}.",
                "The score must be known for more patients with each outcome.",
            )
        return cls(score, comparison, thresholds.at_prevalence(fitted, choice.options.prevalence))

    @property
    def _view(self) -> View:
        return self.comparison.choice.outcome.views[0]

    @cached_property
    def turned(self) -> bool:
        """Whether a higher score means a lower risk, or a lower value."""
        trend = 0.0
        for fold, record in zip(self.fitted.resampling.folds, self.fitted.records, strict=True):
            values, risks = self.score.predictor[fold.test], record.predicted[:, self._view.output]
            if (known := ~np.isnan(values)).any():
                trend += (values[known] - values[known].mean()) @ risks[known]
        return bool(trend < 0)

    @cached_property
    def model(self) -> Scores:
        return self.comparison.saved.among(self.score.known)

    @cached_property
    def refitted(self) -> Scores:
        """A regression holds extreme values at its limits: a trace of rank keeps their order."""
        if not self.comparison.choice.outcome.event:
            return self._scored([record.predicted for record in self.fitted.records])
        ranks = pd.Series(self.score.values).rank(pct=True, ascending=not self.turned)
        trace = 1 - 1e-9 * (1 - ranks.fillna(0).to_numpy())
        pairs = zip(self.fitted.resampling.folds, self.fitted.records, strict=True)
        output = self._view.output
        return self._as_view([r.predicted[:, output] * trace[fold.test] for fold, r in pairs])

    @property
    def lacks_horizon(self) -> bool:
        """Whether it is a risk by a time that nobody has stated."""
        choice = self.comparison.choice
        is_risk = bool(self.score.certainty)
        return is_risk and scale.has_unknown_horizon(choice.dataset, choice.options.horizon)

    @cached_property
    def supplied(self) -> Scores | None:
        """The score taken at its word: a risk of the event, or a number on the outcome's own
        scale."""
        outcome, folds = self.comparison.choice.outcome, self.fitted.resampling.folds
        values = self.score.prediction
        if not outcome.predicts_risks:
            scores = self._scored([outcome.from_supplied(values[f.test, None])[1] for f in folds])
            is_alike = abs(scores["intercept"].value) < 1 and 1 / 3 < scores["slope"].value < 3
            return scores if is_alike else None
        is_reversed = self.turned and outcome.primary.beats_chance(self.refitted.primary)
        if is_reversed or self.lacks_horizon or not self.score.certainty:
            return None
        return self._as_view([values[fold.test] for fold in folds])

    def _as_view(self, values: list[Floats]) -> Scores:
        """With these values of the view in each fold."""
        predicted = [record.predicted.copy() for record in self.fitted.records]
        for own, column in zip(predicted, values, strict=True):
            own[:, self._view.output] = column
        return self._scored(predicted)

    def _scored(self, predicted: list[Floats]) -> Scores:
        chosen = self.comparison.chosen.scores
        predictions = replace(chosen.predictions, records=tuple(map(FoldResult, predicted)))
        return replace(chosen, predictions=predictions).among(self.score.known)

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """Of the `model`, of the `score` as refitted, and their `difference`."""
        return self._beside(self.refitted)

    @cached_property
    def as_supplied(self) -> dict[str, dict[str, Estimate]]:
        """The same for the score as supplied, with the calibration of both; empty if no risk."""
        if not (supplied := self.supplied):
            return {}
        calibration = self.model.cohort.schema.outcome.having(*CALIBRATION)[1:]
        both = {n: {"model": self.model[n], "score": supplied[n]} for n in calibration}
        return self._beside(supplied) | both

    def _beside(self, score: Scores) -> dict[str, dict[str, Estimate]]:
        """The model's primary measure, and so its lead, allows for having chosen it."""
        model = self.model.of(*MEASURES)
        paired = model | {next(iter(model)): cast(SelectedScores, self.model).paired}
        return {
            n: {"model": model[n], "score": score[n], "difference": paired[n] - score[n]}
            for n in model
        }

    @property
    def losses(self) -> dict[str, dict[str, Estimate]]:
        """The measures in which the model is clearly worse than the score as it would be used:
        as supplied if it is a risk, and otherwise refitted."""
        declared = self.comparison.choice.outcome.measures
        return {
            name: own
            for name, own in (self.as_supplied or self.measures).items()
            if "difference" in own
            and (
                own["difference"].high < -NOISE
                if declared[name].greater_is_better
                else own["difference"].low > NOISE
            )
        }

    @property
    def patients(self) -> int:
        """Those who were held out, and have the score."""
        return len(np.unique(self.model.cohort.patient[self.model.predictions.resampling.held_out]))

    @property
    def primary(self) -> dict[str, Estimate]:
        return next(iter(self.measures.values()))
