"""The tuned learner: try settings in inner folds, then train on all the rows with the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints, seed_for
from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.protocols import Failure, Fitted, Job, Learner
from workup.core.resampling import inner_folds
from workup.models.family import FamilyLearner, Grid, Settings
from workup.models.tuning.sweep import sweeps
from workup.models.vote import each
from workup.models.wrappers import Augmented, Transformed, Wrapper, core_of

FOLDS = 3
MARGIN = 1.0
"""The defaults stay unless the best candidate beats them by this many paired standard errors."""


@dataclass(frozen=True, eq=False)
class TunedModel(Fitted):
    """`settings` are the changes that won; `failed` counts candidates that could not be fitted."""

    model: Fitted
    settings: dict[str, Any]
    failed: int

    def predict(self, x: Floats) -> Floats:
        return self.model.predict(x)

    def importances(self) -> Floats | None:
        return self.model.importances()

    def notes(self) -> Mapping[str, Any]:
        failed = {"candidates failed": self.failed} if self.failed else {}
        return {**self.model.notes(), "tuned": self.settings, **failed}


@dataclass(frozen=True)
class Tuned(Wrapper):
    """The whole learner is refitted in inner folds, and judged by squared error on real rows."""

    grids: tuple[Grid, ...] = ()
    """What to try, in place of the model's own space."""

    def seconds(self, rows: int, columns: int) -> float:
        fits = [learner for _, learner in self._fits()]
        inner = sum(learner.seconds(rows * (FOLDS - 1) // FOLDS, columns) for learner in fits)
        return super().seconds(rows, columns) + FOLDS * inner

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        together = [jobs] if self.stacks else [[job] for job in jobs]
        return [model for some in together for model in self._fit(some)]

    def _fit(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        tried = candidates(self.learner, self.grids)
        losses = self.losses(jobs)
        winners = [_winner(loss, job.train) for loss, job in zip(losses, jobs, strict=True)]
        results: dict[int, Fitted | Failure] = {}
        for winner in set(winners):
            places = [place for place, own in enumerate(winners) if own == winner]
            fitted = _using(self.learner, tried[winner]).fit_many([jobs[place] for place in places])
            for place, model in zip(places, fitted, strict=True):
                failed = int(np.isnan(losses[place]).any(axis=0).sum())
                results[place] = (
                    model
                    if isinstance(model, Failure)
                    else TunedModel(model, tried[winner], failed)
                )
        return [results[place] for place in range(len(jobs))]

    def losses(self, jobs: Sequence[Job]) -> list[Floats]:
        """For each job, rows by candidates: the held-out squared error; NaN if a fit failed."""
        count = len(candidates(self.learner, self.grids))
        losses = [np.full((len(job.train), count), np.nan) for job in jobs]
        splits = [(place, *split) for place, job in enumerate(jobs) for split in _splits(job)]
        for served, learner in self._fits():
            try:
                fitted = learner.fit_many([inner for _, inner, _ in splits])
            except (ModelError, ValueError):  # These settings do not suit these rows.
                continue
            for (place, _, held), model in zip(splits, fitted, strict=True):
                if not isinstance(model, Failure):
                    train = jobs[place].train
                    predicted = model.predict(train.x[held]).reshape(len(held), len(served), -1)
                    errors = predicted - train.schema.outcome.observed(train.y[held])[:, None]
                    losses[place][held[:, None], served] = (errors**2).sum(axis=2)
        return losses

    def _fits(self) -> Iterator[tuple[list[int], Learner]]:
        """Each learner to fit in the inner folds, and the candidates whose risks it gives."""
        tried, core = candidates(self.learner, self.grids), core_of(self.learner)
        if isinstance(core, FamilyLearner) and core.family.path and _is_clear(self.learner):
            for served, sweep in sweeps(core, tried):
                yield served, _around(self.learner, sweep)
        else:
            for place, settings in enumerate(tried):
                yield [place], _using(self.learner, settings)


def candidates(learner: Learner, grids: Sequence[Grid] = ()) -> list[Settings]:
    """The changes to try, starting with none. `grids` take the place of the model's own."""
    found: list[Settings] = [{}]
    for grid in grids or getattr(core_of(learner), "grids", ()):
        for values in product(*grid.values()):
            if (settings := dict(zip(grid, values, strict=True))) not in found:
                found.append(settings)
    return found


def tuned(learner: Learner) -> Learner:
    """`learner` tuned, if it has settings to try. A vote's members are tuned one by one."""
    return each(learner, lambda one: Tuned(one) if len(candidates(one)) > 1 else one)


def untuned(learner: Learner) -> Learner:
    """The same learner with any tuning taken out."""

    def plain(one: Learner) -> Learner:
        if isinstance(one, Tuned):
            return untuned(one.learner)
        return replace(one, learner=untuned(one.learner)) if isinstance(one, Wrapper) else one

    return each(learner, plain)


def _splits(job: Job) -> list[tuple[Job, Ints]]:
    """Inner jobs with their held-out rows; made once, so all models share their encoding."""
    return job.train.once(
        ("tuning", job.seed),
        lambda: [
            (Job(job.train.take(fold.train), seed_for(job.seed, "tuning", fold.index)), fold.test)
            for fold in inner_folds(job.train, FOLDS, job.seed)
        ],
    )


def _winner(losses: Floats, train: Cohort) -> int:
    by_patient = np.zeros((train.patients, losses.shape[1]))
    weighted = losses if train.weights is None else losses * train.weights[:, None]
    np.add.at(by_patient, train.patient, weighted)
    best = int(np.nan_to_num(by_patient.sum(axis=0), nan=np.inf).argmin())
    gain = by_patient[:, 0] - by_patient[:, best]
    return 0 if gain.mean() <= MARGIN * gain.std() / np.sqrt(len(gain)) else best


def _is_clear(learner: Learner) -> bool:
    """Whether every wrapper hands on its model's risks untouched."""
    if isinstance(learner, Augmented | Transformed):
        return _is_clear(learner.learner)
    return not isinstance(learner, Wrapper)


def _around(learner: Learner, core: Learner) -> Learner:
    return learner.with_core(lambda _: core) if isinstance(learner, Wrapper) else core


def _using(learner: Learner, settings: Settings) -> Learner:
    core: Any = core_of(learner)
    return _around(learner, core.using(**settings)) if settings else learner
