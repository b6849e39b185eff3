"""What a study asks of the engine, and what it gets back."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workup.core.arrays import Bools, Floats
from workup.core.corruption import Corruption
from workup.core.protocols import Inspection, Learner
from workup.core.resampling import Resampling


@dataclass(frozen=True)
class Scenario:
    """What is wrong with the training rows, and with the held-out predictors."""

    train: Corruption | None = None
    test: Corruption | None = None


CLEAN = Scenario()


@dataclass(frozen=True)
class Experiment:
    """One learner under one scenario: a trial for each fold of the resampling."""

    resampling: Resampling
    learner: Learner
    scenario: Scenario = CLEAN
    inspect: Inspection | None = None


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One trial: predictions for its held-out rows, or the cause of there being none."""

    predicted: Floats = field(default_factory=lambda: np.empty((0, 0)))
    failure: str = ""
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    notes: Mapping[str, Any] = field(default_factory=dict)
    inspected: Mapping[str, Floats] = field(default_factory=dict)
    member_failure: str = ""
    """Where a blend failed: the `failure` of the member that brought it down."""

    @property
    def root_failure(self) -> str:
        return self.member_failure or self.failure


@dataclass(frozen=True, eq=False)
class Predictions:
    """A record for each fold of a resampling. Every performance figure is computed from these."""

    resampling: Resampling
    records: tuple[FoldResult, ...]

    @property
    def failure(self) -> str:
        """Empty when every fit worked. Otherwise these predictions cannot be scored."""
        return self._counted(record.failure for record in self.records)

    @property
    def root_failure(self) -> str:
        """The same, but alike for a blend and for the member that brought it down."""
        return self._counted(record.root_failure for record in self.records)

    def _counted(self, failures: Iterable[str]) -> str:
        causes = Counter(filter(None, failures))
        if not causes:
            return ""
        commonest = causes.most_common(1)[0][0].rstrip(".")
        return f"{causes.total()} of {len(self.records)} fits failed ({commonest})"

    def among(self, rows: Bools) -> "Predictions":
        """Only the predictions for some rows of the cohort, such as one subgroup."""
        kept = [rows[fold.test] for fold in self.resampling.folds]
        folds = (
            replace(f, test=f.test[k]) for f, k in zip(self.resampling.folds, kept, strict=True)
        )
        records = (
            replace(r, predicted=r.predicted[k]) for r, k in zip(self.records, kept, strict=True)
        )
        return Predictions(replace(self.resampling, folds=tuple(folds)), tuple(records))

    def mean(self) -> Floats:
        """Each row's held-out predictions, averaged over repeats; NaN for a row never held out."""
        cohort = self.resampling.cohort
        total = np.zeros((len(cohort), len(cohort.schema.outcome.outputs)))
        times = np.zeros((len(cohort), 1))
        for fold, record in zip(self.resampling.folds, self.records, strict=True):
            total[fold.test] += record.predicted
            times[fold.test] += 1
        return total / np.where(times > 0, times, np.nan)
