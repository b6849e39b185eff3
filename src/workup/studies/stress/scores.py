"""Scores each case against the clean one as it arrives, and keeps only the summaries."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, as_columns
from workup.core.experiment import Predictions
from workup.core.measure import Threshold
from workup.corruptions import Corruption, DropColumns
from workup.studies.paired import prefixes, scorer_of, spread, threshold_of
from workup.studies.stress.importance_shift import ImportanceShift
from workup.studies.stress.planning import Case, Role, StressPlan
from workup.studies.stress.series import Series

Row = dict[str, Any]
MEASURES = (
    *("slope", "intercept", "brier", "sensitivity", "specificity", "accuracy"),
    *("mae", "coverage"),
)
"""Those that an outcome has are followed beside its primary one."""


@dataclass
class Mean:
    """A running mean of estimates, draw by draw."""

    count: int = 0
    total: Any = 0.0

    def add(self, estimate: Estimate) -> None:
        self.count += 1
        self.total = self.total + np.append(estimate.value, estimate.draws)

    @property
    def estimate(self) -> Estimate:
        return Estimate.of(self.total / self.count if self.count else np.full(2, np.nan))


class StressScores:
    def __init__(self, plan: StressPlan, thresholds: Threshold) -> None:
        """`thresholds` are the chosen model's, for the plan's folds."""
        self.plan, self._thresholds = plan, thresholds
        self.primary = plan.choice.outcome.primary.name
        self.clean: dict[str, dict[str, Estimate]] = {}
        self.shift = ImportanceShift(plan.resampling)
        self.changes: dict[str, Mean] = defaultdict(Mean)
        """By model: the change in the primary measure over every damage."""
        self.recoveries: dict[str, Mean] = defaultdict(Mean)
        """For the saved model, over damage to training rows: what it cost, and tuning's gain."""
        self._scorer = scorer_of(plan.choice, plan.choice.cohort)
        self._schema = plan.choice.cohort.schema
        self._untuned: dict[str, Estimate] = {}
        self._curves: dict[Series, list[Row]] = defaultdict(list)
        self._tuning: dict[Series, list[Row]] = defaultdict(list)
        self._columns: list[Row] = []
        self._worst: dict[str, list[Estimate]] = defaultdict(list)

    def add(self, case: Case, found: Mapping[tuple[Role, str], Predictions]) -> None:
        stressed, untuned, inspected = (
            {name: predictions for (own, name), predictions in found.items() if own == role}
            for role in ("stressed", "untuned", "importances")
        )
        if inspected:
            self.shift.add(case.damage, inspected)
        if case.damage is None:
            self._start(stressed, untuned)
        elif case.series is None:
            self._column(case.damage, stressed[self.plan.choice.chosen])
        elif case.damage.level:
            scores = self._point(case.series, case.damage, stressed)
            for name, predictions in untuned.items():
                self._recovery(case.series, case.damage, name, scores[name], predictions)

    def curves(self) -> pd.DataFrame:
        return pd.DataFrame([row for series in self.plan.series for row in self._curves[series]])

    def tuning(self) -> pd.DataFrame:
        return pd.DataFrame([row for series in self.plan.series for row in self._tuning[series]])

    def columns(self) -> pd.DataFrame:
        return pd.DataFrame(self._columns).sort_values("change", kind="stable", ignore_index=True)

    def gap(self, damage: str) -> Estimate | None:
        """The costliest column's change less that of the next; None without two columns."""
        worst = self._worst[damage]
        return worst[0] - worst[1] if len(worst) == 2 else None

    def _start(
        self, stressed: Mapping[str, Predictions], untuned: Mapping[str, Predictions]
    ) -> None:
        self.clean = {name: self._measures(name, own) for name, own in stressed.items()}
        self._untuned = {name: self._scorer(own).primary for name, own in untuned.items()}
        level_zero = {name: self._row(name, own) for name, own in self.clean.items()}
        for series in self.plan.series:
            label = self._label(series, replace(series.damages[0], level=0))
            self._curves[series] += [
                label | row | {"failure": stressed[name].failure}
                for name, row in level_zero.items()
            ]

    def _point(
        self, series: Series, damage: Corruption, stressed: Mapping[str, Predictions]
    ) -> dict[str, Estimate]:
        primaries = {}
        for name, predictions in stressed.items():
            scores = self._measures(name, predictions)
            row = self._label(series, damage) | self._row(name, scores)
            self._curves[series].append(row | {"failure": predictions.failure})
            primaries[name] = scores[self.primary]
        # Damage that no model survives says nothing about their order.
        if not all(predictions.failure for predictions in stressed.values()):
            for name, score in primaries.items():
                self.changes[name].add(score - self.clean[name][self.primary])
        return primaries

    def _recovery(
        self, series: Series, damage: Corruption, name: str, tuned: Estimate, plain: Predictions
    ) -> None:
        untuned = self._scorer(plain).primary
        parts = {"cost": untuned - self._untuned[name], "gain": tuned - untuned}
        row = self._label(series, damage)
        row |= {"model": name, "untuned": untuned.value, "tuned": tuned.value}
        self._tuning[series].append(row | as_columns(parts))
        counts = series.side != "test" or all(s.side == "test" for s in self.plan.series)
        if name == self.plan.choice.chosen and counts and np.isfinite(parts["gain"].value):
            for part, estimate in parts.items():
                self.recoveries[part].add(estimate)

    def _column(self, damage: Corruption, predictions: Predictions) -> None:
        score = self._scorer(predictions).primary
        change = score - self.clean[self.plan.choice.chosen][self.primary]
        what, name = "lost" if isinstance(damage, DropColumns) else "false", damage.columns[0]
        self._columns.append(
            {"column": name, "damage": what, self.primary: score.value, **spread(change)}
        )
        if np.isfinite(change.value):
            ranked = sorted([*self._worst[what], change], key=lambda estimate: estimate.value)
            self._worst[what] = ranked[:2]

    def _measures(self, name: str, predictions: Predictions) -> dict[str, Estimate]:
        """The threshold is the one chosen on clean rows: nobody knows that the data are bad."""
        choice, resampling = self.plan.choice, self.plan.resampling
        saved = self._thresholds if name == choice.chosen else None
        return self._scorer(predictions, saved or threshold_of(choice, resampling, name)).of(
            *MEASURES
        )

    def _label(self, series: Series, damage: Corruption) -> Row:
        return {
            "kind": damage.kind,
            "side": series.side,
            "level": damage.level,
            "damage": damage.title + damage.where(self._schema),
            "amount": damage.amount(self._schema) if damage.level else "0",
            "series": self.plan.series.index(series),
        }

    def _row(self, name: str, scores: Mapping[str, Estimate]) -> Row:
        row: Row = {"model": name}
        for measure, prefix in prefixes(scores).items():
            score = scores[measure]
            row |= {measure: score.value, **spread(score - self.clean[name][measure], prefix)}
        return row
