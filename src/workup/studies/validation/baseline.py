"""The saved model against a score that is already in use, on the same held-out patients."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.estimate import Estimate
from workup.core.experiment import FoldResult, Predictions
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import logit
from workup.models.calibration import PlattScaler
from workup.studies import thresholds
from workup.studies.comparison import Comparison

MEASURES = ("brier", "net_benefit")


@dataclass(frozen=True, eq=False)
class ExistingScore:
    column: str
    values: Floats
    """Standardised, and turned so that higher means a higher risk."""
    turned: bool

    @classmethod
    def of(cls, given: pd.Series, cohort: Cohort) -> "ExistingScore":
        name, values = str(given.name), _numbers(given)
        known = ~np.isnan(values)
        sizes = cohort.take(known).patients_by_stratum
        if sizes.min() < SMALLEST_GROUP or not np.ptp(values[known]):
            raise OptionError(
                f"--baseline {name} is constant, or is known for too few patients.",
                "It must vary, and be known for at least five patients with each outcome.",
            )
        if ((values[known] > 0) & (values[known] < 1)).all():
            values = logit(values, edge=1e-12)
        ranks = pd.Series(values).rank()
        turned = bool(ranks[cohort.cases].mean() < ranks[~cohort.cases].mean())
        scaled = (values - np.nanmean(values)) / np.nanstd(values)
        return cls(name, -scaled if turned else scaled, turned)


def _numbers(given: pd.Series) -> Floats:
    if isinstance(given.dtype, pd.CategoricalDtype):
        if given.cat.ordered or given.nunique() <= 2:
            return np.where(given.isna(), np.nan, given.cat.codes)
    elif given.dtype.kind != "M":
        return np.asarray(given, dtype=np.float64)
    raise OptionError(
        f"--baseline {given.name} is neither a number nor an ordered category.",
        f"If it has an order, give that with --ordinal {given.name}=low,middle,high.",
    )


@dataclass(frozen=True, eq=False)
class Baseline:
    score: ExistingScore
    comparison: Comparison

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """Of the `model`, of the `score`, and their `difference`, where the score is known."""
        known, chosen = ~np.isnan(self.score.values), self.comparison.chosen.scores
        model = chosen.among(known).of(*MEASURES)
        score = replace(chosen, predictions=self._risks()).among(known).of(*MEASURES)
        return {
            n: {"model": model[n], "score": score[n], "difference": model[n] - score[n]}
            for n in model
        }

    def _risks(self) -> Predictions:
        """The score as a risk, by a line fitted to each fold's training rows."""
        resampling, values = self.comparison.choice.resampling, self.score.values[:, None]
        known, cases = ~np.isnan(self.score.values), resampling.cohort.cases[:, None].astype(float)
        folds = tuple(replace(f, train=f.train[known[f.train]]) for f in resampling.folds)
        lines = [PlattScaler.fit(values[f.train], cases[f.train]) for f in folds]
        filled = np.nan_to_num(values)
        records = (FoldResult(line(filled[f.test])) for line, f in zip(lines, folds, strict=True))
        risks = Predictions(replace(resampling, folds=folds), tuple(records))
        return thresholds.at_prevalence(risks, self.comparison.choice.options.prevalence)

    @property
    def patients(self) -> int:
        """Those who were held out, and have the score."""
        resampling = self.comparison.choice.resampling
        rows = resampling.held_out
        return len(np.unique(resampling.cohort.patient[rows[~np.isnan(self.score.values[rows])]]))

    @property
    def primary(self) -> dict[str, Estimate]:
        return next(iter(self.measures.values()))
