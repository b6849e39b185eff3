"""The learning curve: would more patients help?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.experiment import Experiment
from workup.core.resampling import Fold, Resampling
from workup.stats import Estimate
from workup.studies.context import Context
from workup.studies.evidence.tables import as_rows

SHARES = (0.125, 0.25, 0.5)
FEWEST = 3
"""Patients of the rarest class to train on."""
ENOUGH_HELD_OUT = 5000
WORTHWHILE = 0.02
"""A gain in AUC that would repay doubling a cohort."""


@dataclass(frozen=True, eq=False)
class LearningCurve:
    aucs: Mapping[int, Estimate]
    """By the mean number of training patients, rising; each is twice the one before."""

    @property
    def gain(self) -> Estimate:
        """From the last doubling, on the same held-out patients."""
        *_, half, whole = self.aucs.values()
        return whole - half

    @property
    def trend(self) -> str:
        gain = self.gain
        if gain.high < WORTHWHILE:
            return "flat"
        return "rising" if gain.low > 0 else "unclear"

    @property
    def verdict(self) -> str:
        *_, half, whole = self.aucs
        little = " a little" if self.gain.value < WORTHWHILE else ""
        answer = {
            "flat": "More patients of the same kind would add little to the AUC",
            "rising": f"More patients would probably raise the AUC{little}",
            "unclear": "It cannot be told whether more patients would raise the AUC",
        }
        return (
            f"{answer[self.trend]}: going from {half:,} to {whole:,} training patients changed it "
            f"by {self.gain:{'+.3f' if self.gain.error > 0.001 else '+.4f'}}."
        )

    def frame(self) -> pd.DataFrame:
        return as_rows(self.aucs, "patients", value="auc")

    def summary(self) -> dict[str, Any]:
        gain = {"gain": self.gain.value, "low": self.gain.low, "high": self.gain.high}
        return {"points": self.frame().to_dict("records"), **gain, "trend": self.trend}


def plan(context: Context) -> list[Experiment]:
    """Nested parts of each fold's training patients. The whole of them costs no further fit."""
    resampling = context.resampling.first(context.options.work.study_repeats)
    cohort, scored = resampling.cohort, np.cumsum([len(fold.test) for fold in resampling.folds])
    folds = resampling.folds[: np.searchsorted(scored, ENOUGH_HELD_OUT) + 1]
    rarest = min(cohort.take(f.train).patients_by_class.min() for f in folds)
    return [
        Experiment(
            replace(resampling, folds=tuple(_part(resampling, fold, share) for fold in folds)),
            context.learners[context.chosen],
        )
        for share in (*SHARES, 1)
        if share * rarest >= FEWEST
    ]


def study(context: Context) -> LearningCurve | None:
    """None where the patients are too few to halve, or the model cannot be fitted to half."""
    aucs: dict[int, Estimate] = {}
    for predictions in reversed(context.engine.run(plan(context), "Learning curve")):
        if predictions.failure:
            break
        sizes = [
            len(_patients(context.cohort, fold.train)) for fold in predictions.resampling.folds
        ]
        aucs = {round(np.mean(sizes)): context.scorer.auc(predictions), **aucs}
    return LearningCurve(aucs) if len(aucs) > 1 else None


def _patients(cohort: Cohort, rows: Ints) -> Ints:
    return np.unique(cohort.patient[rows])


def _part(resampling: Resampling, fold: Fold, share: float) -> Fold:
    cohort = resampling.cohort
    rng = rng_for(resampling.seed, "learning curve", fold.repeat, fold.index)
    order = rng.permutation(_patients(cohort, fold.train))
    by_class = (order[cohort.strata[order] == k] for k in np.unique(cohort.strata))
    kept = np.concatenate([members[: round(share * len(members))] for members in by_class])
    return replace(fold, train=fold.train[np.isin(cohort.patient[fold.train], kept)])
