"""Every measure with its interval, from one set of bootstrap draws of patients."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.experiment import Predictions
from workup.outcomes.classes import pooled, ranking
from workup.stats.estimate import Estimate, wilson
from workup.stats.repeats import Repeat, Threshold, by_repeat, outcomes_of_interest

MEASURES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "brier": "Brier score",
    "slope": "Calibration slope",
    "intercept": "Calibration intercept",
    "net_benefit": "Net benefit",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
    "mcc": "MCC",
    "kappa": "Cohen’s kappa",
}
BY_CLASS = ("intercept", "net_benefit")
"""These have no useful mean over classes: one class's intercept cancels the others'."""


class Scorer:
    """Draws patients with replacement, within outcome; every model is scored on the same draws.

    Each draw also weighs the outcomes by a frequency of its own, since the sample's is uncertain
    too. A known `prevalence` takes its place: every measure is then for that population.

    Repeats of cross-validation are not extra patients: a drawn patient brings all their rows, in
    every repeat. Predictions with a failed fit score as undefined. With more than two classes a
    measure is the mean of each class against the rest, unless `outcome` names one.
    """

    def __init__(
        self,
        cohort: Cohort,
        seed: int = 0,
        draws: int | None = None,
        prevalence: float | None = None,
    ) -> None:
        self.cohort = cohort
        self.draws = draws or int(np.clip(5_000_000 // len(cohort), 200, 1000))
        rng = rng_for(seed, "bootstrap")
        times = np.ones((self.draws + 1, cohort.patients), dtype=np.float32)
        for stratum in np.unique(cohort.strata):
            members = np.flatnonzero(cohort.strata == stratum)
            size = len(members)
            for draw in times[1:]:
                draw[members] = np.bincount(rng.integers(size, size=size), minlength=size)
        if prevalence is None:
            sizes = np.bincount(cohort.strata)
            shares = rng.dirichlet(sizes + 1e-9, self.draws) * cohort.patients
            for draw, share in zip(times[1:], shares, strict=True):
                draw *= (share / np.maximum(sizes, 1)).astype(np.float32)[cohort.strata]
        self.weights = np.ascontiguousarray(times.T[cohort.patient])
        """Rows by draws, after a first column of ones: the patients as they are."""
        if prevalence is not None:
            factors = np.array([1 - prevalence, prevalence]) * len(cohort) / cohort.counts
            self.weights *= factors.astype(np.float32)[cohort.y, None]

    @property
    def undefined(self) -> Estimate:
        return Estimate(np.nan, np.full(self.draws, np.nan))

    def auc(self, predictions: Predictions, outcome: int | None = None) -> Estimate:
        """Risks from different fits are not on one scale, so only pairs within a fold count."""
        if predictions.failure:
            return self.undefined
        estimate = Estimate.of(self._auc(predictions, outcome, undrawn=False))
        return replace(estimate, at_least=self.auc_floor(predictions, estimate.value))

    def auc_of_undrawn(self, predictions: Predictions) -> Floats:
        """For each draw, the AUC among the patients that it left out; NaN if they make no pair."""
        return self._auc(predictions, None, undrawn=True)[1:]

    def auc_floor(self, predictions: Predictions, auc: float) -> tuple[float, float]:
        scored = np.concatenate([fold.test for fold in predictions.resampling.folds])
        patients = [self._patients(scored[self.cohort.y[scored] == k]) for k in self._classes]
        return ranking.auc_floor(auc, min(patients), sum(patients) - min(patients))

    def brier(self, predictions: Predictions) -> Estimate:
        if predictions.failure:
            return self.undefined
        return Estimate.of(np.mean([self._brier(r) for r in self._repeats(predictions)], axis=0))

    def calibration(
        self, predictions: Predictions, outcome: int | None = None
    ) -> dict[str, Estimate]:
        """`slope` and `intercept`. Risks that never vary within a fold have no slope."""
        if predictions.failure:
            return dict.fromkeys(("slope", "intercept"), self.undefined)
        lines = [
            pooled.calibration(r.predicted[:, k], (r.y == k) * 1.0, self._of(r.rows))
            for r in self._repeats(predictions)
            for k in self._outcomes(outcome)
        ]
        slope, intercept = map(Estimate.of, np.mean(lines, axis=0))
        varies = any((r.predicted != r.predicted[:1]).any() for r in predictions.records)
        return {"slope": slope if varies else self.undefined, "intercept": intercept}

    def confusion(self, predictions: Predictions, threshold: Threshold = None) -> Floats:
        """Rows by true and decided class, averaged over repeats."""
        counts = self._confusions(self._repeats(predictions, threshold))
        return np.asarray(np.mean(counts, axis=0)[:, :, 0])

    def decisions(
        self, predictions: Predictions, threshold: Threshold = None
    ) -> dict[str, Estimate]:
        """Sensitivity, specificity, PPV, NPV, accuracy, balanced accuracy, F1, MCC and kappa."""
        if predictions.failure:
            return dict.fromkeys(pooled.decision_measures(np.ones((2, 2, 1))), self.undefined)
        repeats = self._repeats(predictions, threshold)
        counts = self._confusions(repeats)
        values = defaultdict(list)
        for each in counts:
            for name, value in pooled.decision_measures(each).items():
                values[name].append(value)
        estimates = {name: Estimate.of(np.mean(each, axis=0)) for name, each in values.items()}
        if self.cohort.schema.is_binary:
            scored = np.concatenate([repeat.rows for repeat in repeats])
            table = sum(np.bincount(2 * r.y + r.decision, minlength=4) for r in repeats)
            table = np.reshape(table, (2, 2)) * self._patients(scored) / max(np.sum(table), 1)
            (controls, cases), (cleared, flagged) = table.sum(axis=1), table.sum(axis=0)
            among = {"sensitivity": cases, "specificity": controls, "ppv": flagged, "npv": cleared}
            for name, patients in {**among, "accuracy": table.sum()}.items():
                floor = wilson(estimates[name].value, patients)
                estimates[name] = replace(estimates[name], at_least=floor)
        return estimates

    def net_benefit(
        self, predictions: Predictions, threshold: Threshold = None, outcome: int = 1
    ) -> Estimate:
        values = []
        for r in self._repeats(predictions, threshold):
            at = r.threshold[:, None]
            treated = r.predicted[:, [outcome]] >= at
            values += [pooled.net_benefit(treated, (r.y == outcome) * 1.0, at, self._of(r.rows))[0]]
        return Estimate.of(np.mean(values, axis=0))

    def average_precision(self, predictions: Predictions) -> Estimate:
        values = [
            ranking.average_precision(r.predicted[:, k], r.y == k, self._of(r.rows))
            for r in self._repeats(predictions)
            for k in self._outcomes(None)
        ]
        return Estimate.of(np.mean(values, axis=0))

    def measures(
        self, predictions: Predictions, threshold: Threshold = None, auc: Estimate | None = None
    ) -> dict[str, Estimate]:
        """All of `MEASURES`. With more than two classes, those `BY_CLASS` are undefined.

        Give `auc` if it is known already.
        """
        found = {}
        if not predictions.failure:
            found = {
                "auc": auc or self.auc(predictions),
                "average_precision": self.average_precision(predictions),
                "brier": self.brier(predictions),
                **self.calibration(predictions),
                **self.decisions(predictions, threshold),
            }
            if self.cohort.schema.is_binary:
                found["net_benefit"] = self.net_benefit(predictions, threshold)
            else:
                del found["intercept"]
        return {name: found.get(name) or self.undefined for name in MEASURES}

    @property
    def _classes(self) -> range:
        return range(len(self.cohort.schema.classes))

    def _outcomes(self, outcome: int | None) -> range:
        every = outcomes_of_interest(len(self._classes))
        return every if outcome is None else range(outcome, outcome + 1)

    def _patients(self, rows: Ints) -> int:
        return int(np.count_nonzero(np.bincount(self.cohort.patient[rows])))

    def _of(self, rows: Ints) -> ranking.Weights:
        whole = len(rows) == len(self.weights) and bool((np.diff(rows) == 1).all())
        return self.weights if whole else self.weights[rows]

    def _repeats(self, predictions: Predictions, threshold: Threshold = None) -> list[Repeat]:
        repeats = by_repeat(predictions, threshold)
        return [repeat for repeat in repeats if len(repeat.rows)] or repeats

    def _auc(self, predictions: Predictions, outcome: int | None, *, undrawn: bool) -> Floats:
        outcomes = self._outcomes(outcome)
        sums = np.zeros((len(outcomes), 2, self.draws + 1))
        weights = (self.weights == 0).astype(np.float32) if undrawn else self.weights
        for fold, record in zip(predictions.resampling.folds, predictions.records, strict=True):
            y = self.cohort.y[fold.test]
            sums += [
                ranking.pairs(record.predicted[:, k], y == k, weights, fold.test) for k in outcomes
            ]
        return np.asarray(ranking.ratio(sums[:, 0], sums[:, 1]).mean(axis=0))

    def _brier(self, repeat: Repeat) -> Floats:
        outcomes = list(self._outcomes(None))
        errors = (repeat.predicted[:, outcomes] - (repeat.y[:, None] == outcomes)) ** 2
        terms = np.column_stack([errors.mean(axis=1), np.ones(len(errors))])
        return ranking.ratio(*pooled.totals(terms, self._of(repeat.rows)))

    def _confusions(self, repeats: list[Repeat]) -> list[Floats]:
        classes = len(self._classes)
        return [pooled.confusion(r.y, r.decision, classes, self._of(r.rows)) for r in repeats]
