"""A saved model, recalibrated for the patients of a validation."""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError
from workup.core.estimate import Estimate
from workup.core.experiment import FoldResult, Predictions
from workup.core.measure import Scores
from workup.core.regression import Link
from workup.core.resampling import Fold, Resampling
from workup.models.calibration import AtPrevalence, with_line
from workup.predictor.card import Development, UpdateSummary
from workup.predictor.model import SavedModel
from workup.studies import thresholds
from workup.studies.validation.external import ExternalValidation
from workup.studies.validation.result import Performance

FOLDS, REPEATS = 5, 5
LEAST = 10
"""Patients, as `Outcome.fewest` counts them, below which a line would add more than it mends."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossFittedScores(Scores):
    """Each patient's prediction went through a line that was fitted to the other folds.

    One line keeps the order of an event's risks, so their ranking is measured as it was `before`.
    """

    before: Scores

    def __getitem__(self, name: str) -> Estimate:
        outcome = self.cohort.schema.outcome
        is_kept = outcome.measures[name].by_rank and self.views[0] == outcome.event
        return self.before[name] if is_kept else super().__getitem__(name)


@dataclass(frozen=True, eq=False)
class Update:
    model: SavedModel
    before: Performance
    after: Performance
    """On the same patients and draws, and never through a line that saw the patient."""

    @classmethod
    def of(
        cls, model: SavedModel, validation: ExternalValidation, table: str, seed: int
    ) -> "Update":
        _refuse_unfit(validation)
        cohort, before, prevalence = validation.cohort, validation.scores, validation.prevalence
        predicted, resampling = before.predictions.mean(), _folds(cohort, seed)
        records = tuple(
            FoldResult(_line(cohort, predicted, fold.train)(predicted[fold.test]))
            for fold in resampling.folds
        )
        crossed = thresholds.at_prevalence(Predictions(resampling, records), prevalence)
        scores = CrossFittedScores(crossed, before.weights, before.threshold, before=before)
        after = Performance(scores, validation.threshold, prevalence)
        fitted = with_line(model.fitted, _line(cohort, predicted, np.arange(len(cohort))))
        summary = UpdateSummary(
            table, cohort.patients, _development(scores), validation.data.fingerprint
        )
        card = replace(
            model.card,
            headline=after.score.interval,
            signal=after.beats_chance,
            prevalence=prevalence,
            validations=(),
            sites=None,
            drop=None,
            updates=(*model.card.updates, summary),
        )
        if prevalence:
            fitted = AtPrevalence(fitted, cohort.rate, prevalence)
        return cls(replace(model, fitted=fitted, card=card, range=None), validation, after)

    @property
    def gain(self) -> Estimate:
        """In the squared error; above zero where the update is the better."""
        error = self.after.cohort.schema.outcome.squared_error
        return error.gain(self.after.scores[error.name], self.before.scores[error.name])


def _folds(cohort: Cohort, seed: int) -> Resampling:
    """Not stratified: the other folds would then have the very level of the one that is scored, and
    the line would never pay for having had to estimate it."""
    folds = []
    for repeat in range(REPEATS):
        home = (rng_for(seed, "update", repeat).permutation(cohort.patients) % FOLDS)[
            cohort.patient
        ]
        folds += [
            Fold(np.flatnonzero(home != k), np.flatnonzero(home == k), repeat, k)
            for k in range(FOLDS)
        ]
    return Resampling(cohort, tuple(folds), seed)


def _line(cohort: Cohort, predicted: Floats, rows: Ints) -> Link:
    weight = len(np.unique(cohort.patient[rows])) / len(rows)
    return cohort.schema.outcome.update(predicted[rows], cohort.y[rows], weight)


def _development(scores: Scores) -> Development:
    cohort, views = scores.cohort, scores.views
    return Development(
        tuple(cohort.counts.tolist()),
        tuple(cohort.patients_by_stratum.tolist()),
        scores.predictions.resampling.scheme,
        1,
        {name: estimate.interval for name, estimate in scores.all().items()},
        cohort.schema.outcome.rate(cohort.y, scores.weights[:, 0].astype(np.float64)),
        tuple(scores.on(view).primary.interval for view in views if len(views) > 1),
    )


def _refuse_unfit(validation: ExternalValidation) -> None:
    fault = ""
    if not validation.is_independent:
        fault = "the model was trained on these patients"
    elif not validation.is_in_order:
        title = validation.cohort.schema.outcome.primary.title
        fault = f"its {title} here is {validation.score}, which no recalibration can mend"
    elif validation.cohort.fewest < LEAST:
        fault = f"that takes {2 * LEAST} patients, and {LEAST} with each outcome"
    if fault:
        raise DataError(
            f"This table cannot update the model: {fault}.",
            "Leave out --update to see the validation.",
        )
    if validation.assumed_prevalence and not validation.prevalence:
        raise OptionError(
            "The model came from a case-control sample, and an update would take this table's "
            "share of cases for the true one.",
            "Give the true frequency with --prevalence; if this table is a cohort, that is "
            f"{validation.cohort.rate:.3g}.",
        )
