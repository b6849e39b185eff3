"""The risk at which one acts: the user's, or one chosen on training rows only."""

from dataclasses import replace
from typing import cast

import numpy as np

from workup.core.arrays import seed_for
from workup.core.cohort import Cohort
from workup.core.experiment import FoldResult, Predictions
from workup.core.logistic import shifted
from workup.core.measure import Threshold, View
from workup.core.options import Options
from workup.core.protocols import Learner
from workup.core.resampling import Fold, Purpose, Resampling, inner_folds
from workup.models.vote import Vote

INNER_FOLDS = 4


def fixed(options: Options, learner: Learner) -> float | None:
    """A hard vote's risk is a share of votes, so by default half of them decide."""
    if options.threshold is None and isinstance(learner, Vote) and learner.hard:
        return 0.5
    return options.threshold or options.prevalence


def inner_resampling(resampling: Resampling) -> Resampling:
    """Folds within each fold's training rows; those of the n-th fold make the n-th repeat."""
    folds = [
        Fold(
            outer.train[inner.train],
            outer.train[inner.test],
            position,
            inner.index,
            Purpose.THRESHOLD,
        )
        for position, outer in enumerate(resampling.folds)
        for inner in inner_folds(
            resampling.cohort.take(outer.train), INNER_FOLDS, seed_for(resampling.seed, position)
        )
    ]
    return replace(resampling, folds=tuple(folds))


def reaching(sensitivity: float, held_out: Predictions, repeat: int | None = None) -> float:
    """The highest threshold, to three figures, that finds this share of the held-out cases."""
    cohort = held_out.resampling.cohort
    event, outcome = _event(cohort), cohort.schema.outcome
    scored = [
        (fold.test, record.predicted[:, event])
        for fold, record in zip(held_out.resampling.folds, held_out.records, strict=True)
        if repeat in (None, fold.repeat)
    ]
    rows, risks = map(np.concatenate, zip(*scored, strict=True))
    falling = np.argsort(-risks)
    # A case may stand for more than itself, as where others were censored.
    found = outcome.observed(cohort.y[rows])[falling, event].cumsum()
    risk = min(risks[falling[found.searchsorted(sensitivity * found[-1] - 1e-9)]], 0.999)
    step = 10 ** (np.floor(np.log10(max(risk, 1e-9))) - 2)
    return float(np.floor(risk / step) * step)


def by_fold(sensitivity: float, inner: Predictions, resampling: Resampling) -> tuple[float, ...]:
    return tuple(reaching(sensitivity, inner, n) for n in range(len(resampling.folds)))


def at_prevalence(predictions: Predictions, prevalence: float | None) -> Predictions:
    """Each fold's risks, moved from the prevalence in its training rows to the true one."""
    if prevalence is None or predictions.failure:
        return predictions

    event = _event(predictions.resampling.cohort)

    def moved(record: FoldResult, rate: float) -> FoldResult:
        risk = shifted(record.predicted[:, [event]], rate, prevalence)
        is_event = np.arange(record.predicted.shape[1]) == event
        return replace(record, predicted=np.where(is_event, risk, 1 - risk))

    records = map(moved, predictions.records, predictions.resampling.training_rates)
    return replace(predictions, records=tuple(records))


def _event(cohort: Cohort) -> int:
    """Its column. `Outcome.check_options` has refused these options where there is none."""
    return cast(View, cohort.schema.outcome.event).output


def as_sampled(
    thresholds: Threshold, resampling: Resampling, prevalence: float | None
) -> tuple[float, ...] | None:
    """The same decisions, for risks that have not been moved to the true prevalence."""
    if thresholds is None:
        return None
    cuts = np.broadcast_to(thresholds, len(resampling.folds))
    if prevalence is not None:
        rates = resampling.training_rates
        cuts = np.array([shifted(c, prevalence, r) for c, r in zip(cuts, rates, strict=True)])
    return tuple(cuts.tolist())
