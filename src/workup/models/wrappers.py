"""Learners that change the rows or the columns that another learner learns from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from workup.core.arrays import Floats, rng_for
from workup.core.cohort import Cohort
from workup.core.protocols import Augmenter, Failure, Fitted, Job, Learner, Step, Transform


@dataclass(frozen=True)
class Wrapper:
    """Keeps the inner learner's name, and so its seeds: an idle wrapper changes no figure."""

    learner: Learner

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def stacks(self) -> bool:
        return self.learner.stacks

    def seconds(self, rows: int, columns: int) -> float:
        return self.learner.seconds(rows, columns)

    def with_core(self, change: Callable[[Any], Learner]) -> Self:
        """The same wrappers around `change(innermost learner)`."""
        inner = self.learner
        changed = inner.with_core(change) if isinstance(inner, Wrapper) else change(inner)
        return replace(self, learner=changed)


def core_of(learner: Learner) -> Learner:
    """The learner inside all wrappers."""
    return core_of(learner.learner) if isinstance(learner, Wrapper) else learner


@dataclass(frozen=True)
class Augmented(Wrapper):
    """Trains on augmented rows. The fitted model holds no augmenter, so scoring cannot resample."""

    augmenter: Augmenter

    def fit_many(self, jobs: Sequence[Job]) -> Sequence[Fitted | Failure]:
        return self.learner.fit_many([self._augmented(job) for job in jobs])

    def _augmented(self, job: Job) -> Job:
        """Every model of a fold meets the same rows, made once."""

        def make() -> Cohort:
            rows = self.augmenter(job.train, rng_for(job.seed, "augment"))
            return replace(rows, augmented_from=job.train.real_rows)

        return Job(job.train.once((self.augmenter, job.seed), make), job.seed)


@dataclass(frozen=True, eq=False)
class AfterTransform(Fitted):
    transform: Transform
    model: Fitted

    def predict(self, x: Floats) -> Floats:
        return self.model.predict(self.transform(x))

    def notes(self) -> Mapping[str, Any]:
        return self.model.notes()


@dataclass(frozen=True)
class Transformed(Wrapper):
    """Learns a change of columns from the training rows, and applies it to every row scored."""

    step: Step

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        changes = [job.train.once(self.step, partial(self._changed, job)) for job in jobs]
        fitted = self.learner.fit_many(
            [Job(rows, job.seed) for job, (_, rows) in zip(jobs, changes, strict=True)]
        )
        return [
            model if isinstance(model, Failure) else AfterTransform(transform, model)
            for (transform, _), model in zip(changes, fitted, strict=True)
        ]

    def _changed(self, job: Job) -> tuple[Transform, Cohort]:
        transform = self.step.fit(job.train)
        return transform, replace(job.train, schema=transform.schema, x=transform(job.train.x))
