"""What a worker does: corrupt the rows, fit, predict, and return the results."""

import threading
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from workup.core.arrays import Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.corruption import Corruption
from workup.core.errors import ResourceError, shortage
from workup.core.experiment import FoldResult
from workup.core.protocols import Failure, Fitted, Inspection, Job, Learner

_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Rows:
    """The training or the test rows of a fold, and the corruption to apply to them."""

    key: str
    numbers: Ints
    corruption: Corruption | None


@dataclass(frozen=True)
class Scoring:
    """The test rows of one trial, and what to inspect besides predicting them."""

    key: str
    rows: Rows
    inspect: Inspection | None


@dataclass(frozen=True)
class Fit:
    """One model to train, and every trial that shares it."""

    learner: Learner
    learner_key: str
    rows: Rows
    seed: int
    seconds: float
    scorings: list[Scoring] = field(default_factory=list)


def run_trials(cohort: Cohort, fits: Sequence[Fit]) -> dict[str, FoldResult]:
    """A result for every trial of these fits, by key."""
    trainer = _Trainer(cohort)
    records = {}
    with warnings.catch_warnings(action="ignore"):
        for _, alike in groupby(fits, key=lambda f: f.learner_key if f.learner.stacks else id(f)):
            together = list(alike)
            start = time.perf_counter()
            models = trainer.train(together)
            seconds = (time.perf_counter() - start) / len(together)
            for fit, model in zip(together, models, strict=True):
                for scoring in fit.scorings:
                    records[scoring.key] = trainer.score(fit, model, scoring, seconds)
    return records


def train(cohort: Cohort, fit: Fit) -> Fitted | Failure:
    with warnings.catch_warnings(action="ignore"):
        return _Trainer(cohort).train([fit])[0]


def call_locked(function: Callable[[], Any]) -> Any:
    """A Dask worker may have several threads, and Matplotlib's settings and fonts are shared."""
    with _DRAWING:
        return function()


def _failure(error: BaseException, fit: Fit) -> Failure:
    """A shortage is no fault of the model's, so it ends the run rather than change the ranking."""
    if lack := shortage(error):
        raise ResourceError(f"{fit.learner.name} could not be fitted. {lack}") from error
    return Failure.of(error)


class _Trainer:
    """Fits and scores. Each set of rows is prepared once, so a fold's models share its encoding."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._prepared: dict[str, Cohort] = {}
        self._clean: dict[str, Cohort] = {}

    def train(self, fits: Sequence[Fit]) -> Sequence[Fitted | Failure]:
        try:
            jobs = [Job(self._rows(fit, fit.rows, "train"), fit.seed) for fit in fits]
            return fits[0].learner.fit_many(jobs)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - any fault of a fit becomes its record
            if len(fits) == 1:
                return [_failure(error, fits[0])]
            return [self.train([fit])[0] for fit in fits]

    def score(
        self, fit: Fit, model: Fitted | Failure, scoring: Scoring, seconds: float
    ) -> FoldResult:
        if isinstance(model, Failure):
            return FoldResult(failure=model.cause)
        try:
            test = self._rows(fit, scoring.rows, "test")
            start = time.perf_counter()
            outcome = test.schema.outcome
            predicted = model.of_cohort(test) if len(test) else np.empty((0, len(outcome.outputs)))
            elapsed = time.perf_counter() - start
            outcome.check_predictions(predicted)
            inspected = {}
            if scoring.inspect:
                train, rng = self._rows(fit, fit.rows, "train"), rng_for(fit.seed, "inspect")
                inspected = dict(scoring.inspect(model, train, test, rng))
            return FoldResult(predicted, "", seconds, elapsed, model.notes(), inspected)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - as above
            return FoldResult(failure=_failure(error, fit).cause)

    def _rows(self, fit: Fit, rows: Rows, side: str) -> Cohort:
        if rows.key in self._prepared:
            return self._prepared[rows.key]
        if fit.rows.key not in self._clean:
            self._clean[fit.rows.key] = self._cohort.take(fit.rows.numbers)
        clean = self._clean[fit.rows.key]
        taken = clean if side == "train" else self._cohort.take(rows.numbers)
        if rows.corruption:
            taken = rows.corruption(taken, clean, rng_for(fit.seed, side, rows.corruption.kind))
        if side == "train" or len(self._prepared) * taken.x.nbytes < 2**26:
            self._prepared[rows.key] = taken
        return taken
