"""Turn scores into honest probabilities, or move probabilities to another prevalence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from workup.core.arrays import Floats, Ints, seed_for
from workup.core.cohort import Cohort
from workup.core.logistic import logit, probabilities, regress, shifted, sigmoid
from workup.core.protocols import Failure, Fitted, Job
from workup.core.regression import Likelihood, Link
from workup.core.resampling import inner_folds
from workup.models.family import Encoded
from workup.models.regression.families import Printable
from workup.models.tuning.search import TunedModel
from workup.models.wrappers import AfterTransform, Wrapper

FOLDS = 3
LEAST_SLOPE = 0.01
"""Calibration may flatten a model's ranking of patients, but never reverse it."""
SLOPE_SD = 0.3
"""Of the normal prior on the logarithm of a calibration slope."""


def shrunk_line(likelihood: Likelihood, score: Floats, weight: float = 1.0) -> tuple[Floats, float]:
    """The likelihood's own parameters, and a slope for `score` that few rows keep near 1.

    Each row counts `weight` times against the prior. Newton's steps are in the logarithm of the
    slope, which therefore never reverses a ranking. They start best from a centred score.
    """

    def cost(at: Floats) -> tuple[float, float]:
        """The likelihood's loss and the prior's."""
        with np.errstate(all="ignore"):
            return likelihood.loss(at[:-1], np.exp(at[-1]) * score), (at[-1] / SLOPE_SD) ** 2 / 2

    at = np.append(likelihood.start, 0.0)
    loss, prior = cost(at)
    for _ in range(50):
        own, scaled = at[:-1], np.exp(at[-1]) * score
        worth = weight / max(likelihood.dispersion(loss, len(at)), 1e-300)
        residuals = likelihood.residuals(own, scaled)
        pull = worth * np.append(residuals[:, :-1].sum(axis=0), residuals[:, -1] @ scaled)
        curvature = worth * likelihood.information(own, scaled, scaled[:, None])
        curvature[-1, -1] += max(-pull[-1], 0) + SLOPE_SD**-2
        pull[-1] -= at[-1] / SLOPE_SD**2
        step = np.linalg.solve(curvature + 1e-12 * np.eye(len(at)), pull)
        if pull @ step < 1e-4:
            at += step
            break
        for share in 0.5 ** np.arange(40):
            tried = cost(at + share * step)
            if worth * (tried[0] - loss) + tried[1] - prior <= 0:
                at, (loss, prior) = at + share * step, tried
                break
    return at[:-1], float(np.exp(at[-1]))


def line_for(cohort: Cohort, rows: Ints, held_out: Floats, *, corrects: bool = True) -> Link:
    """A patient counts once, however many rows they have and however often each was held out."""
    weight = np.count_nonzero(np.bincount(cohort.patient[rows])) / len(rows) if corrects else 0.0
    return cohort.schema.outcome.calibration(held_out, cohort.y[rows], weight)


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


def with_line(model: Fitted, line: Link) -> Fitted:
    """A regression takes it into its coefficients where it can, and so stays one equation."""
    return _folded(model, line) or Recalibrated(model, line)


def _folded(model: Fitted, line: Link) -> Fitted | None:
    match model:
        case TunedModel() | AfterTransform() if inner := _folded(model.model, line):
            return replace(model, model=inner)
        case Encoded(fitted=Printable() as fitted) if len(model.seen) == model.outputs:
            regression = fitted.as_regression()
            joined = line.folded(regression.link)
            return replace(model, fitted=regression.through(*joined)) if joined else None
    return None


def without_line(model: Fitted) -> Fitted:
    return model.model if isinstance(model, Recalibrated) else model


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
                whole = with_line(whole, line_for(train, np.arange(len(train)), held_out))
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
