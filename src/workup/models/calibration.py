"""Turn scores into honest probabilities, or move probabilities to another prevalence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from workup.core.arrays import Floats, seed_for
from workup.core.logistic import logit, probabilities, regress, shifted, sigmoid
from workup.core.protocols import Failure, Fitted, Job
from workup.core.regression import Link
from workup.core.resampling import inner_folds
from workup.models.wrappers import Wrapper

FOLDS = 3
LEAST_SLOPE = 0.01
"""Calibration may flatten a model's ranking of patients, but never reverse it."""


@dataclass(frozen=True, eq=False)
class PlattScaler:
    """Log odds as a straight line in a score, for each class against the rest."""

    intercept: Floats
    slope: Floats

    @classmethod
    def fit(cls, scores: Floats, outcomes: Floats) -> Self:
        """Platt's method: outcomes are drawn in from 0 and 1, so the line exists even where
        the scores separate the classes."""
        lines = []
        for score, outcome in zip(scores.T, outcomes.T, strict=True):
            cases, controls = outcome.sum(), (1 - outcome).sum()
            target = np.where(outcome > 0, (cases + 1) / (cases + 2), 1 / (controls + 2))
            line = regress(np.column_stack([np.ones(len(score)), score]), target)
            if not line[1] > LEAST_SLOPE:
                line = np.array([logit(target.mean()) - LEAST_SLOPE * score.mean(), LEAST_SLOPE])
            lines.append(line)
        intercept, slope = np.array(lines).T
        return cls(intercept, slope)

    def __call__(self, scores: Floats) -> Floats:
        return probabilities(sigmoid(self.intercept + self.slope * scores))


@dataclass(frozen=True, eq=False)
class Recalibrated(Fitted):
    model: Fitted
    line: Link

    def predict(self, x: Floats) -> Floats:
        return self.line(self.model.predict(x))

    def importances(self) -> Floats | None:
        return self.model.importances()

    def notes(self) -> Mapping[str, Any]:
        return self.model.notes()


@dataclass(frozen=True)
class Calibrated(Wrapper):
    """The whole learner is refitted in inner folds, whose real held-out rows set the correction."""

    def seconds(self, rows: int, columns: int) -> float:
        return FOLDS * super().seconds(rows, columns)

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        folds = [inner_folds(job.train, FOLDS, job.seed) for job in jobs]
        inner = [
            Job(job.train.take(fold.train), seed_for(job.seed, "calibration", fold.index))
            for job, own in zip(jobs, folds, strict=True)
            for fold in own
        ]
        fitted = iter(self.learner.fit_many([*inner, *jobs]))
        parts = [[next(fitted) for _ in own] for own in folds]
        results: list[Fitted | Failure] = []
        for job, own, models, whole in zip(jobs, folds, parts, fitted, strict=True):
            train = job.train
            held_out = np.empty((len(train), len(train.schema.outcome.outputs)))
            for fold, model in zip(own, models, strict=True):
                if isinstance(model, Failure):
                    whole = model
                else:
                    held_out[fold.test] = model.predict(train.x[fold.test])
            if not isinstance(whole, Failure):
                whole = Recalibrated(whole, train.schema.outcome.calibration(held_out, train.y))
            results.append(whole)
        return results


@dataclass(frozen=True, eq=False)
class AtPrevalence(Fitted):
    """A model of a case-control sample, moved to where the outcome has its real rate.

    It is saved without its outcome, and takes the event to be the second of two outputs.
    """

    model: Fitted
    sampled: float
    true: float

    def predict(self, x: Floats) -> Floats:
        return probabilities(shifted(self.model.predict(x)[:, 1:], self.sampled, self.true))

    def importances(self) -> Floats | None:
        return self.model.importances()
