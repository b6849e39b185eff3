"""The parts that the engine runs.

Each is a frozen dataclass of plain values: the engine recognises equal work by their fields, and
sends them to other processes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import WorkupError
from workup.core.schema import Schema


@dataclass(frozen=True)
class Job:
    """Rows to learn from. The seed is the fold's: a learner mixes in its own name."""

    train: Cohort
    seed: int


@dataclass(frozen=True)
class Failure:
    """Why one fit gave no model. The cause is printed in the report, so it quotes no patient."""

    cause: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, WorkupError):
            return cls(str(error))
        # Another library's message may quote a patient's value.
        text = re.sub(r"(?<![A-Za-z\d])\d[\d.]*", "…", str(error).strip().partition("\n")[0])
        return cls(f"{type(error).__name__}: {text[:200]}")


class Fitted(Protocol):
    """A trained learner. Subclass this to inherit the defaults."""

    def predict(self, x: Floats) -> Floats:
        """For rows like `Cohort.x`, a number for each of the outcome's outputs."""

    def of_cohort(self, rows: Cohort) -> Floats:
        """As `predict`, where other models score the same rows and may share the work."""
        return self.predict(rows.x)

    def importances(self) -> Floats | None:
        """The model's own weight for each raw predictor, summing to 1, if it has any."""
        return None

    def notes(self) -> Mapping[str, Any]:
        """What training found, as JSON values: tuned settings, a learning curve."""
        return {}


class Learner(Protocol):
    """How to learn from training rows."""

    @property
    def name(self) -> str: ...

    @property
    def stacks(self) -> bool:
        """Whether many jobs train faster together than one after another."""

    def seconds(self, rows: int, columns: int) -> float:
        """A rough cost of one fit on one core, to start long fits first."""

    def fit_many(self, jobs: Sequence[Job]) -> Sequence[Fitted | Failure]:
        """One result a job, each the same as if it were trained alone.

        It may raise instead: the engine then tries the jobs one by one, and records the cause.
        """


@runtime_checkable
class Blend(Protocol):
    """A learner whose predictions follow from other learners', so it costs no fit of its own."""

    @property
    def members(self) -> Sequence[Learner]: ...

    def combine(self, predicted: Sequence[Floats]) -> Floats: ...

    def assemble(self, fitted: Sequence[Fitted | Failure]) -> Fitted | Failure:
        """The blend's own model, from those of its members."""


class Augmenter(Protocol):
    """Changes the rows that a model is trained on, and never those that it scores."""

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort: ...


class Transform(Protocol):
    """A fitted change of columns, applied in training and in scoring."""

    @property
    def schema(self) -> Schema: ...

    def __call__(self, x: Floats) -> Floats: ...


class Step(Protocol):
    """Learns a change of columns from training rows."""

    def fit(self, train: Cohort) -> Transform: ...


class Inspection(Protocol):
    """Something to measure on each fitted model, where it was fitted."""

    def __call__(
        self, model: Fitted, train: Cohort, test: Cohort, rng: np.random.Generator
    ) -> Mapping[str, Floats]: ...
