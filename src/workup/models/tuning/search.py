"""The tuned recipe: try settings in inner folds, then train on all the rows with the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints, seed_for
from workup.core.cohort import Cohort
from workup.core.design import inner_folds
from workup.core.errors import ModelError
from workup.core.protocols import Failure, Fitted, Job, Recipe
from workup.models.learner import Learner
from workup.models.tuning.paths import PATHS, sweeps
from workup.models.tuning.spaces import Grid, Settings, candidates
from workup.models.vote import each
from workup.models.wrappers import Augmented, Transformed, Wrapper, core_of

FOLDS = 3
MARGIN = 1.0
"""The defaults stay unless the best candidate beats them by this many paired standard errors."""


@dataclass(frozen=True, eq=False)
class Chosen(Fitted):
    """`settings` are the changes that won; `failed` counts candidates that could not be fitted."""

    model: Fitted
    settings: dict[str, Any]
    failed: int

    def risk(self, x: Floats) -> Floats:
        return self.model.risk(x)

    def importances(self) -> Floats | None:
        return self.model.importances()

    def notes(self) -> Mapping[str, Any]:
        failed = {"candidates failed": self.failed} if self.failed else {}
        return {**self.model.notes(), "tuned": self.settings, **failed}


@dataclass(frozen=True)
class Tuned(Wrapper):
    """The whole recipe is refitted in inner folds, and judged by Brier score on their real rows."""

    grids: tuple[Grid, ...] = ()
    """What to try, in place of the model's own space."""

    def seconds(self, rows: int, columns: int) -> float:
        fits = [recipe for _, recipe in self._fits()]
        inner = sum(recipe.seconds(rows * (FOLDS - 1) // FOLDS, columns) for recipe in fits)
        return super().seconds(rows, columns) + FOLDS * inner

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        together = [jobs] if self.stacks else [[job] for job in jobs]
        return [model for some in together for model in self._fit(some)]

    def _fit(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        tried = candidates(self.recipe, self.grids)
        losses = self.losses(jobs)
        winners = [_winner(loss, job.train) for loss, job in zip(losses, jobs, strict=True)]
        results: dict[int, Fitted | Failure] = {}
        for winner in set(winners):
            places = [place for place, own in enumerate(winners) if own == winner]
            fitted = _using(self.recipe, tried[winner]).fit_many([jobs[place] for place in places])
            for place, model in zip(places, fitted, strict=True):
                failed = int(np.isnan(losses[place]).any(axis=0).sum())
                results[place] = (
                    model if isinstance(model, Failure) else Chosen(model, tried[winner], failed)
                )
        return [results[place] for place in range(len(jobs))]

    def losses(self, jobs: Sequence[Job]) -> list[Floats]:
        """For each job, rows by candidates: the held-out squared error; NaN if a fit failed."""
        count = len(candidates(self.recipe, self.grids))
        losses = [np.full((len(job.train), count), np.nan) for job in jobs]
        splits = [(place, *split) for place, job in enumerate(jobs) for split in _splits(job)]
        for served, recipe in self._fits():
            try:
                fitted = recipe.fit_many([inner for _, inner, _ in splits])
            except (ModelError, ValueError):  # These settings do not suit these rows.
                continue
            for (place, _, held), model in zip(splits, fitted, strict=True):
                if not isinstance(model, Failure):
                    train = jobs[place].train
                    risks = model.risk(train.x[held]).reshape(len(held), len(served), -1)
                    errors = risks - np.eye(risks.shape[2])[train.y[held], None]
                    losses[place][held[:, None], served] = (errors**2).sum(axis=2)
        return losses

    def _fits(self) -> Iterator[tuple[list[int], Recipe]]:
        """Each recipe to fit in the inner folds, and the candidates whose risks it gives."""
        tried, core = candidates(self.recipe, self.grids), core_of(self.recipe)
        if isinstance(core, Learner) and core.family.learn in PATHS and _is_clear(self.recipe):
            for served, sweep in sweeps(core, tried):
                yield served, _around(self.recipe, sweep)
        else:
            for place, settings in enumerate(tried):
                yield [place], _using(self.recipe, settings)


def tuned(recipe: Recipe) -> Recipe:
    """`recipe` tuned, if it has settings to try. A vote's members are tuned one by one."""
    return each(recipe, lambda one: Tuned(one) if len(candidates(one)) > 1 else one)


def untuned(recipe: Recipe) -> Recipe:
    """The same recipe with any tuning taken out."""

    def plain(one: Recipe) -> Recipe:
        if isinstance(one, Tuned):
            return untuned(one.recipe)
        return replace(one, recipe=untuned(one.recipe)) if isinstance(one, Wrapper) else one

    return each(recipe, plain)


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


def _is_clear(recipe: Recipe) -> bool:
    """Whether every wrapper hands on its model's risks untouched."""
    if isinstance(recipe, Augmented | Transformed):
        return _is_clear(recipe.recipe)
    return not isinstance(recipe, Wrapper)


def _around(recipe: Recipe, core: Recipe) -> Recipe:
    return recipe.with_core(lambda _: core) if isinstance(recipe, Wrapper) else core


def _using(recipe: Recipe, settings: Settings) -> Recipe:
    core: Any = core_of(recipe)
    return _around(recipe, core.using(**settings)) if settings else recipe
