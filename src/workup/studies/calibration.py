"""Calibration lines, fitted to held-out predictions: one for each fold, and the saved model's.

A fold's line sees none of the patients that the fold scores. In cross-validation it takes the other
folds of its repeat, and so costs no fit. Any other split gets folds within its training rows.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from workup.core.arrays import Floats
from workup.core.experiment import Experiment, Predictions
from workup.core.protocols import Fitted, Learner
from workup.core.regression import Link
from workup.core.resampling import Fold, Purpose, Resampling
from workup.engine import Engine
from workup.models.calibration import Calibrated, line_for, with_line
from workup.models.vote import Vote
from workup.models.wrappers import core_of
from workup.studies.candidates import is_regression
from workup.studies.setup import Choice, Setup
from workup.studies.thresholds import inner_resampling

ENOUGH = 500
"""Held-out patients of the rarest stratum, past which a further inner fit hardly moves a line."""


@dataclass(frozen=True, eq=False)
class CalibrationLines:
    """Of one learner on clean rows. Call it on any predictions for the same folds, or for the first
    few: those under damage get the same lines, which therefore mend none of it."""

    uncalibrated: Predictions
    inner: Predictions | None = None
    """Within each fold's training rows, where no other fold holds those out."""
    is_wanted: bool = True

    def __call__(self, predictions: Predictions) -> Predictions:
        return _through(predictions, self.by_fold)

    @property
    def held_out(self) -> Predictions:
        return self(self.uncalibrated)

    def within(self, inner: Predictions) -> Predictions:
        """For the folds of `inner_resampling`: each takes the line of the fold that it lies in."""
        return _through(inner, (self.by_fold[fold.repeat] for fold in inner.resampling.folds))

    def as_saved(self, predictions: Predictions) -> Predictions:
        """On the saved model's scale. Its line saw every patient, so no score may rest on these."""
        return _through(predictions, repeat(self.saved))

    def behind(self, model: Fitted) -> Fitted:
        """The model that was trained on every row, with its line."""
        return model if self.saved is None else with_line(model, self.saved)

    @cached_property
    def by_fold(self) -> list[Link | None]:
        sources, found = _held_out(self.inner or self.uncalibrated), []
        for position, fold in enumerate(self.uncalibrated.resampling.folds):
            own = position if self.inner else fold.repeat
            others = {f: p for f, p in sources.items() if f.repeat == own and f is not fold}
            found.append(self._line(others))
        return found

    @cached_property
    def saved(self) -> Link | None:
        """From every held-out prediction."""
        inner = _held_out(self.inner) if self.inner else {}
        return self._line(_held_out(self.uncalibrated) | inner)

    @cached_property
    def _corrects(self) -> bool:
        """Predictions that never vary within a fold have no slope to correct."""
        predicted = (record.predicted for record in self.uncalibrated.records)
        return self.is_wanted and any((own[:, :1] != own[:1, :1]).any() for own in predicted)

    def _line(self, sources: Mapping[Fold, Floats]) -> Link | None:
        """Predictions other than risks need one even to stay as they are: it completes them."""
        cohort = self.uncalibrated.resampling.cohort
        if not sources or (cohort.schema.outcome.predicts_risks and not self._corrects):
            return None
        rows = np.concatenate([fold.test for fold in sources])
        predicted = np.concatenate(list(sources.values()))
        return line_for(cohort, rows, predicted, corrects=self._corrects)


def plan(setup: Setup, resampling: Resampling, learners: Iterable[Learner]) -> list[Experiment]:
    """All that `lines` runs."""
    return [e for own in _experiments(setup, resampling, learners) for e in own]


def lines(
    setup: Setup,
    engine: Engine,
    resampling: Resampling,
    learners: Iterable[Learner],
    label: str = "",
) -> list[CalibrationLines]:
    """For each learner. The engine keeps clean trials, so asking again fits no model."""
    planned = _experiments(setup, resampling, learners)
    ran = iter(engine.run([experiment for own in planned for experiment in own], label))
    return [
        CalibrationLines(next(ran), next(ran) if inner else None, is_wanted(setup, outer.learner))
        for outer, *inner in planned
    ]


def of_chosen(choice: Choice, engine: Engine) -> CalibrationLines:
    """The comparison's own."""
    return lines(choice, engine, choice.resampling, [choice.learner])[0]


def is_wanted(setup: Setup, learner: Learner) -> bool:
    """Not where it has a line of its own, counts votes, or is to be the user's very equation."""
    if setup.options.recalibrate is False or isinstance(learner, Calibrated):
        return False
    return not (learner.hard if isinstance(learner, Vote) else is_prespecified(learner))


def is_prespecified(learner: Learner) -> bool:
    """Whether it is a regression whose penalty was set to 0."""
    core = core_of(learner)
    return is_regression(core) and getattr(core, "settings", {}).get("penalty") == 0


def _experiments(
    setup: Setup, resampling: Resampling, learners: Iterable[Learner]
) -> list[list[Experiment]]:
    is_crossed = resampling.folds[0].purpose == Purpose.COMPARISON and resampling.scheme.folds > 1
    inner = [] if is_crossed else [_inner(resampling)]

    def of(learner: Learner) -> list[Experiment]:
        needs_line = is_wanted(setup, learner) or not setup.outcome.predicts_risks
        return [Experiment(own, learner) for own in (resampling, *(inner if needs_line else ()))]

    return list(map(of, learners))


def _inner(resampling: Resampling) -> Resampling:
    """The folds that set thresholds, so that both share their fits; of a large table, the first."""
    inner = inner_resampling(resampling)
    folds = (
        fold
        for fold in inner.folds
        if fold.index * inner.cohort.take(fold.test).patients_by_stratum.min() < ENOUGH
    )
    return replace(inner, folds=tuple(folds))


def _held_out(predictions: Predictions) -> dict[Fold, Floats]:
    pairs = zip(predictions.resampling.folds, predictions.records, strict=True)
    return {fold: record.predicted for fold, record in pairs if len(record.predicted)}


def _through(predictions: Predictions, lines: Iterable[Link | None]) -> Predictions:
    records = (
        replace(record, predicted=line(record.predicted))
        if line is not None and len(record.predicted)
        else record
        for record, line in zip(predictions.records, lines, strict=False)
    )
    return replace(predictions, records=tuple(records))
