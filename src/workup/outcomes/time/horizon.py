"""At one horizon, a time to an event is a class probability scored with censoring weights."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Draws, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.experiment import FoldResult, Predictions
from workup.core.measure import Scores
from workup.core.resampling import Resampling
from workup.core.schema import Schema
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.censoring import censoring_weights, is_case, is_known

BY_HORIZON = Schema((), Classes("event", ("no event", "event")))


def times_of(cohort: Cohort) -> Floats:
    """Those of its predictions. `TimeToEvent` cannot be imported by what it imports."""
    outcome: Any = cohort.schema.outcome
    return np.asarray(outcome.times)


def output_of(scores: Scores) -> int:
    return scores.views[0].output


def horizon_of(scores: Scores) -> float:
    """That of their view: the headline's, unless they were put `on` another."""
    return float(times_of(scores.cohort)[output_of(scores)])


def scored_rows(scores: Scores) -> Ints:
    """Those from which censoring is estimated: in a subgroup or a site, its own."""
    return np.flatnonzero(np.bincount(scores.predictions.resampling.held_out))


def as_classes(scores: Scores) -> Scores:
    """The same risks, of the patients whose state at the horizon is known, as two classes."""
    return scores.once(_as_classes)


def _as_classes(scores: Scores) -> Scores:
    horizon, output, rows = horizon_of(scores), output_of(scores), scored_rows(scores)
    weigh = partial(_weighted, scores.cohort, rows, scores.weights, horizon)
    # The weights of any other time are needed once, and would take too much room.
    cohort, weights, place = weigh() if output else scores.for_all_models(horizon, weigh)
    folds, records = [], []
    for fold, record in zip(
        scores.predictions.resampling.folds, scores.predictions.records, strict=True
    ):
        known = place[fold.test] >= 0
        risk: Floats = record.predicted[known, output]
        folds.append(replace(fold, train=rows[:0], test=place[fold.test[known]]))
        records.append(FoldResult(np.column_stack([1 - risk, risk])))
    predictions = Predictions(Resampling(cohort, tuple(folds)), tuple(records))
    return Scores(predictions, weights, scores.thresholds.tolist())


def _weighted(
    cohort: Cohort, rows: Ints, weights: Draws, horizon: float
) -> tuple[Cohort, Draws, Ints]:
    """The known among `rows`, their weights, and each row's place among them or -1."""
    known = rows[is_known(cohort.y[rows], horizon)]
    place = np.full(len(cohort), -1)
    place[known] = np.arange(len(known))
    classes = is_case(cohort.y[known], horizon).astype(np.int64)
    return (
        Cohort(BY_HORIZON, np.empty((len(known), 0)), classes, cohort.groups[known]),
        censoring_weights(
            cohort.y[rows], weights if len(rows) == len(weights) else weights[rows], horizon
        ),
        place,
    )
