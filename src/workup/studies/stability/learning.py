"""The learning curve: would more patients help?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment
from workup.core.resampling import Fold, Resampling
from workup.engine import Engine
from workup.studies import calibration
from workup.studies.setup import Choice

SHARES = (0.125, 0.25, 0.5)
FEWEST = 3
"""Patients of the rarest stratum to train on."""
ENOUGH_HELD_OUT = 5000
WORTHWHILE = 0.02
"""A gain in the primary measure that would repay doubling a cohort."""


@dataclass(frozen=True, eq=False)
class LearningCurve:
    scores: Mapping[int, Estimate]
    """By the mean number of training patients, rising; each is twice the one before."""
    headline: Estimate

    @property
    def points(self) -> dict[int, Estimate]:
        """The curve as it is shown: it ends in the headline, and keeps its paired differences."""
        *fewer, most = self.scores
        offset = self.headline.value - self.scores[most].value
        return {n: self.scores[n].shifted(offset) for n in fewer} | {most: self.headline}

    @property
    def gain(self) -> Estimate:
        """From the last doubling, on the same held-out patients."""
        *_, half, whole = self.scores.values()
        return whole - half

    @property
    def trend(self) -> str:
        gain = self.gain
        if gain.high < WORTHWHILE:
            return "flat"
        return "rising" if gain.low > 0 else "unclear"


def plan(choice: Choice) -> list[Experiment]:
    """Nested parts of each fold's training patients. The whole of them costs no further fit."""
    resampling = choice.resampling.first(choice.options.work.study_repeats)
    cohort, scored = resampling.cohort, np.cumsum([len(fold.test) for fold in resampling.folds])
    folds = resampling.folds[: np.searchsorted(scored, ENOUGH_HELD_OUT) + 1]
    rarest = min(cohort.take(f.train).patients_by_stratum.min() for f in folds)
    return [
        Experiment(
            replace(resampling, folds=tuple(_part(resampling, fold, share) for fold in folds)),
            choice.learner,
        )
        for share in (*SHARES, 1)
        if share * rarest >= FEWEST
    ]


def study(choice: Choice, engine: Engine, headline: Estimate) -> LearningCurve | None:
    """None where the patients are too few to halve, or the model cannot be fitted to half."""
    scores: dict[int, Estimate] = {}
    lines = calibration.of_chosen(choice, engine)
    for predictions in reversed(engine.run(plan(choice), "Learning curve")):
        if predictions.failure:
            break
        sizes = [len(_patients(choice.cohort, fold.train)) for fold in predictions.resampling.folds]
        scores = {round(np.mean(sizes)): choice.scorer(lines(predictions)).primary, **scores}
    return LearningCurve(scores, headline) if len(scores) > 1 else None


def _patients(cohort: Cohort, rows: Ints) -> Ints:
    return np.unique(cohort.patient[rows])


def _part(resampling: Resampling, fold: Fold, share: float) -> Fold:
    cohort = resampling.cohort
    rng = rng_for(resampling.seed, "learning curve", fold.repeat, fold.index)
    order = rng.permutation(_patients(cohort, fold.train))
    by_stratum = (order[cohort.strata[order] == k] for k in np.unique(cohort.strata))
    kept = np.concatenate([members[: round(share * len(members))] for members in by_stratum])
    return replace(fold, train=fold.train[np.isin(cohort.patient[fold.train], kept)])
