"""What the comparison found."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.experiment import Predictions
from workup.core.options import Options
from workup.core.protocols import Learner
from workup.core.resampling import Resampling
from workup.report.plots import comparison as plots
from workup.stats import Estimate, Scorer
from workup.stats.estimate import as_columns, critical
from workup.stats.repeats import Threshold, by_repeat
from workup.stats.selection import Selection
from workup.studies.candidates import title

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Entry:
    """One compared model."""

    learner: Learner
    held_out: Predictions
    training: Predictions
    threshold: Threshold
    scorer: Scorer

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def title(self) -> str:
        return title(self.learner)

    @property
    def failure(self) -> str:
        return self.held_out.failure

    @cached_property
    def auc(self) -> Estimate:
        return self.scorer.auc(self.held_out)

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        return self.scorer.measures(self.held_out, self.threshold, self.auc)

    def fit(self, exact: Scorer) -> dict[str, float]:
        """Training beside held-out performance, and the mean seconds of a fold."""
        if self.failure or self.training.failure:
            return {}
        threshold = self.threshold
        if isinstance(threshold, tuple):
            threshold = threshold[: len(self.training.records)]
        weights = self.scorer.weights[:, 0]
        training = by_repeat(self.training, threshold)[0]
        records = self.held_out.records
        return {
            "training_auc": exact.auc(self.training).value,
            "training_error": float(
                np.average(training.decision != training.y, weights=weights[training.rows])
            ),
            "held_out_error": 1 - self.measures["accuracy"].value,
            "fit_seconds": float(np.mean([record.fit_seconds for record in records])),
            "predict_seconds": float(np.mean([record.predict_seconds for record in records])),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    resampling: Resampling
    scorer: Scorer
    entries: Mapping[str, Entry]
    """From the highest AUC down; models that failed come last."""
    selection: Selection
    threshold: float
    """The saved model's."""
    options: Options
    with_columns: Mapping[tuple[str, ...], Estimate]
    without_columns: Mapping[tuple[str, ...], Estimate]

    @property
    def chosen(self) -> Entry:
        return self.entries[self.selection.model]

    @property
    def headline(self) -> Estimate:
        """The AUC to quote: it pays for having chosen among the models."""
        return self.selection.auc

    @property
    def shows_signal(self) -> bool:
        return self.headline.low > 0.5

    @property
    def ranking(self) -> tuple[str, ...]:
        return tuple(name for name, entry in self.entries.items() if not entry.failure)

    @cached_property
    def _standing(self) -> dict[str, int]:
        """Each other model's AUC against the chosen one's: 1 or -1 past chance among so many."""
        errors = critical(len(self.ranking) - 1)
        gaps = {name: self.entries[name].auc - self.chosen.auc for name in self.ranking}
        del gaps[self.chosen.name]
        return {
            n: int(np.sign(g.value)) * (abs(g.value) > errors * g.error) for n, g in gaps.items()
        }

    @property
    def ties(self) -> tuple[str, ...]:
        return tuple(name for name, standing in self._standing.items() if standing == 0)

    @property
    def better(self) -> tuple[str, ...]:
        """Models that are clearly ahead, but may not be saved."""
        return tuple(name for name, standing in self._standing.items() if standing > 0)

    def frame(self) -> pd.DataFrame:
        """A row a model: every measure with its interval. `low` and `high` bound the AUC."""
        return pd.DataFrame(self._rows)

    def plot(self) -> "Figure":
        return plots.models(
            self.frame(), self.headline.value, self.headline.low, self.headline.high
        )

    def summary(self) -> dict[str, Any]:
        headline = {
            "model": self.chosen.name,
            **as_columns({"auc": self.headline}),
            "signal": self.shows_signal,
            "ties": list(self.ties),
            "threshold": self.threshold if self.resampling.cohort.schema.is_binary else None,
        }
        other_columns = [
            {"columns": list(columns), "use": use, **as_columns({"auc": auc})}
            for use, aucs in (("with", self.with_columns), ("without", self.without_columns))
            for columns, auc in aucs.items()
        ]
        # Times differ from run to run, and the summary does not: they are in tables/models.csv.
        models = [{k: v for k, v in row.items() if "seconds" not in k} for row in self._rows]
        return {"headline": headline, "models": models, "other_columns": other_columns}

    def predictions(self) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
        """What was held out (`position` is the place in the cohort), and each model's risks."""
        cohort, folds = self.resampling.cohort, self.resampling.folds
        sizes = [len(fold.test) for fold in folds]
        rows = np.concatenate([fold.test for fold in folds])
        held_out = {
            "repeat": np.repeat([fold.repeat + 1 for fold in folds], sizes),
            "fold": np.repeat([fold.index + 1 for fold in folds], sizes),
            "position": rows,
            "outcome": pd.Categorical.from_codes(cohort.y[rows], cohort.schema.classes),
        }
        risks, columns = {}, cohort.schema.risk_columns
        for name in self.ranking:
            risk = np.concatenate(
                [record.predicted for record in self.entries[name].held_out.records]
            )
            risks[name] = pd.DataFrame({column: risk[:, k] for k, column in columns.items()})
        return pd.DataFrame(held_out), risks

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        exact = Scorer(self.resampling.cohort, draws=1)
        rows = []
        for name, entry in self.entries.items():
            row: dict[str, Any] = {"model": name, "title": entry.title}
            row |= as_columns({**entry.measures, "auc_difference": entry.auc - self.chosen.auc})
            row |= {"chosen": entry is self.chosen, "tied": name in self.ties}
            rows.append({**row, **entry.fit(exact), "failure": entry.failure})
        return rows
