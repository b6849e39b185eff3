"""The saved model against a score that is already in use, on the same held-out patients."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.experiment import FoldResult, Predictions
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.logistic import indicators, logit
from workup.core.words import counted
from workup.models.calibration import PlattScaler
from workup.stats import Estimate
from workup.studies.comparison import Comparison, thresholds
from workup.studies.evidence.tables import as_rows

MEASURES = ("auc", "brier", "net_benefit")


@dataclass(frozen=True, eq=False)
class Score:
    column: str
    values: Floats
    """Standardised, and turned so that higher means a higher risk."""
    turned: bool

    @classmethod
    def of(cls, given: pd.Series, cohort: Cohort) -> "Score":
        name, values = str(given.name), _numbers(given)
        if not cohort.schema.is_binary:
            raise OptionError(
                f"--baseline needs two outcomes, and there are {len(cohort.schema.classes)}.",
                "Name the outcome of interest with --positive.",
            )
        known = ~np.isnan(values)
        sizes = cohort.take(known).patients_by_class
        if sizes.min() < SMALLEST_GROUP or not np.ptp(values[known]):
            raise OptionError(
                f"--baseline {name} is constant, or is known for too few patients.",
                "It must vary, and be known for at least five patients with each outcome.",
            )
        if ((values[known] > 0) & (values[known] < 1)).all():
            values = logit(values, edge=1e-12)
        ranks = pd.Series(values).rank()
        turned = bool(ranks[cohort.y == 1].mean() < ranks[cohort.y == 0].mean())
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
    score: Score
    comparison: Comparison

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """Of the `model`, of the `score`, and their `difference`, where the score is known."""
        chosen, scorer = self.comparison.chosen, self.comparison.scorer
        known = ~np.isnan(self.score.values)

        def measured(predictions: Predictions) -> dict[str, Estimate]:
            own = predictions.among(known)
            benefit = scorer.net_benefit(own, chosen.threshold)
            return dict(zip(MEASURES, (scorer.auc(own), scorer.brier(own), benefit), strict=True))

        model, score = measured(chosen.held_out), measured(self._risks())
        return {
            name: {
                "model": model[name],
                "score": score[name],
                "difference": model[name] - score[name],
            }
            for name in MEASURES
        }

    def _risks(self) -> Predictions:
        """The score as a risk, by a line fitted to each fold's training rows."""
        resampling, values = self.comparison.resampling, self.score.values[:, None]
        known = ~np.isnan(self.score.values)
        folds = tuple(replace(f, train=f.train[known[f.train]]) for f in resampling.folds)
        lines = [
            PlattScaler.fit(values[f.train], indicators(resampling.cohort.y[f.train], 2))
            for f in folds
        ]
        filled = np.nan_to_num(values)
        records = (FoldResult(line(filled[f.test])) for line, f in zip(lines, folds, strict=True))
        risks = Predictions(replace(resampling, folds=folds), tuple(records))
        return thresholds.at_prevalence(risks, self.comparison.options.prevalence)

    @property
    def patients(self) -> int:
        """Those who were held out, and have the score."""
        resampling = self.comparison.resampling
        rows = np.concatenate([fold.test for fold in resampling.folds])
        return len(np.unique(resampling.cohort.patient[rows[~np.isnan(self.score.values[rows])]]))

    @property
    def gain(self) -> Estimate:
        return self.measures["auc"]["difference"]

    @property
    def verdict(self) -> str:
        gain, auc = self.gain, self.measures["auc"]
        how = "beats" if gain.low > 0 else "loses to" if gain.high < 0 else "was not shown to beat"
        return (
            f"The model {how} {self.score.column}: AUC {auc['model'].value:.2f} against "
            f"{auc['score'].value:.2f} in the same {counted(self.patients, 'patient')}, a "
            f"difference of {gain:+.3f}."
        )

    def findings(self) -> Iterator[Finding]:
        level: Any = "note" if self.gain.low > 0 else "warning"
        yield Finding("baseline", (self.score.column,), self.verdict, level=level)

    def frame(self) -> pd.DataFrame:
        estimates = {(name, of): e for name, own in self.measures.items() for of, e in own.items()}
        return as_rows(estimates, "measure", "of")

    def summary(self) -> dict[str, Any]:
        auc, gain = self.measures["auc"], self.gain
        return {
            "column": self.score.column,
            "patients": self.patients,
            "higher_is_safer": self.score.turned,
            "auc": auc["score"].value,
            "model_auc": auc["model"].value,
            "change": gain.value,
            "low": gain.low,
            "high": gain.high,
            "measures": self.frame().to_dict("records"),
            "verdict": self.verdict,
        }
