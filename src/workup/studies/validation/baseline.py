"""The saved model against a score that is already in use, on the same held-out patients."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.errors import ModelError, OptionError
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment, Predictions
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import logit
from workup.core.measure import Scores, View
from workup.core.schema import Column
from workup.engine import Engine
from workup.stats.selection import SelectedScores
from workup.studies import thresholds
from workup.studies.comparison import Comparison
from workup.studies.setup import Setup

MEASURES = ("brier", "net_benefit")
NOISE = 1e-6
"""Differences that rounding alone can give."""
PER_CENT = re.compile(r"%|pct|per ?cent")
RISK = re.compile(r"risk|prob(?!lem)|predicted|mortality")
POINTS = re.compile(r"score|points|index|class|group|grade|categor|rank|ratio|factors")
MEASUREMENT = re.compile(
    r"a1c|ejection|saturation|stenosis|ha?ematocrit|fev1|\b(ef|lvef|s[pa]o2|fvc|dlco|hct|rdw|fat)\b"
)
"""Given in per cent, or in per cent of predicted, but no risk."""
MOST_POINTS = 20
"""Whole numbers up to this are points, even under the name of a risk."""


@dataclass(frozen=True, eq=False)
class ExistingScore:
    column: str
    values: Floats
    certainty: float | None
    """The value that stands for a certain event, if the score is written as a risk: 1 or 100."""

    @classmethod
    def of(cls, name: str, setup: Setup) -> "ExistingScore":
        given = setup.dataset.values(name)
        values = _numbers(given)
        known = ~np.isnan(values)
        sizes = setup.cohort.take(known).patients_by_stratum
        if sizes.min() < SMALLEST_GROUP or not np.ptp(values[known]):
            raise OptionError(
                f"--baseline {name} is constant, or is known for too few patients.",
                "It must vary, and be known for at least five patients with each outcome.",
            )
        is_number = not isinstance(given.dtype, pd.CategoricalDtype)
        return cls(name, values, _certainty(name, values[known], setup) if is_number else None)

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def predictor(self) -> Floats:
        """The score as a regression takes it: a risk as log odds, with 0 and 1 at the ends."""
        if not self.certainty:
            return self.values
        risks = self.values / self.certainty
        from_ends = np.minimum(risks, 1 - risks)
        return logit(risks, edge=max(from_ends[from_ends > 0].min(initial=0.01) / 2, 1e-12))

    def experiment(self, setup: Setup) -> Experiment:
        """The outcome's regression on the score alone, trained on the rows that have it."""
        cohort, known = setup.cohort, self.known
        schema = replace(cohort.schema, columns=(Column(self.column),))
        alone = replace(cohort, schema=schema, x=self.predictor[:, None])
        folds = tuple(replace(f, train=f.train[known[f.train]]) for f in setup.resampling.folds)
        return Experiment(replace(setup.resampling, cohort=alone, folds=folds), setup.regression)


def _certainty(name: str, values: Floats, setup: Setup) -> float | None:
    """A risk is a fraction, or a percentage by its cells, its unit, its label or its name."""
    dataset = setup.dataset
    entry, is_whole = dataset.dictionary[name], bool((values % 1 == 0).all())
    words = re.sub(r"[^a-z\d%]+", " ", f"{name} {entry.label} {entry.unit}".lower())
    if values.min() < 0 or values.max() > 100 or MEASUREMENT.search(words):
        return None
    if dataset.written.columns[name].numbers(dataset.written.mark).unit == "%":
        return 100
    if values.max() <= 1:
        if is_whole:
            return None
        # Under the heading "%", 0.3 can be either: the outcome's frequency tells.
        rate = setup.options.prevalence or setup.cohort.cases.mean()
        return 100 if PER_CENT.search(words) and values.mean() > 10 * rate else 1
    is_points = POINTS.search(words) or (is_whole and values.max() <= MOST_POINTS)
    return 100 if PER_CENT.search(words) or (RISK.search(words) and not is_points) else None


def _numbers(given: pd.Series) -> Floats:
    if isinstance(given.dtype, pd.CategoricalDtype):
        if given.cat.ordered or given.nunique() <= 2:
            return np.where(given.isna(), np.nan, given.cat.codes)
    elif given.dtype.kind != "M":
        return np.asarray(given, dtype=np.float64)
    raise OptionError(
        f"--baseline {given.name} is neither a number nor an ordered category.",
        f"If it has an order, give that with --ordinal {given.name}=low,middle,high.",
    )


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
    def _event(self) -> View:
        return cast(View, self.comparison.choice.outcome.event)

    @cached_property
    def turned(self) -> bool:
        """Whether a higher score means a lower risk."""
        trend = 0.0
        for fold, record in zip(self.fitted.resampling.folds, self.fitted.records, strict=True):
            values, risks = self.score.predictor[fold.test], record.predicted[:, self._event.output]
            if (known := ~np.isnan(values)).any():
                trend += (values[known] - values[known].mean()) @ risks[known]
        return bool(trend < 0)

    @cached_property
    def model(self) -> Scores:
        return self.comparison.saved.among(self.score.known).on(self._event)

    @cached_property
    def refitted(self) -> Scores:
        """A regression holds extreme values at its limits: a trace of rank keeps their order."""
        ranks = pd.Series(self.score.values).rank(pct=True, ascending=not self.turned)
        trace = 1 - 1e-9 * (1 - ranks.fillna(0).to_numpy())
        folds, output = self.fitted.resampling.folds, self._event.output
        pairs = zip(folds, self.fitted.records, strict=True)
        return self._scored([r.predicted[:, output] * trace[fold.test] for fold, r in pairs])

    @cached_property
    def supplied(self) -> Scores | None:
        """The score taken at its word, if it is a risk of the event."""
        primary = self.comparison.choice.outcome.primary
        is_reversed = self.turned and primary.beats_chance(self.refitted.primary)
        if is_reversed or not self.score.certainty:
            return None
        risks = self.score.values / self.score.certainty
        return self._scored([risks[fold.test] for fold in self.fitted.resampling.folds])

    def _scored(self, risks: list[Floats]) -> Scores:
        """With these risks of the event in each fold."""
        chosen, records = self.comparison.chosen.scores, []
        for record, risk in zip(self.fitted.records, risks, strict=True):
            predicted = record.predicted.copy()
            predicted[:, self._event.output] = risk
            records.append(replace(record, predicted=predicted))
        predictions = replace(chosen.predictions, records=tuple(records))
        return replace(chosen, predictions=predictions).among(self.score.known).on(self._event)

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """Of the `model`, of the `score` as refitted, and their `difference`."""
        return self._beside(self.refitted)

    @cached_property
    def as_supplied(self) -> dict[str, dict[str, Estimate]]:
        """The same for the score as supplied, with the calibration of both; empty if no risk."""
        if not (supplied := self.supplied):
            return {}
        calibration = ("slope", "intercept")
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
