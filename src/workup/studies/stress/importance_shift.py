"""How importances and correlations move as columns are made false."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, rng_for
from workup.core.cohort import Cohort
from workup.core.experiment import Predictions
from workup.core.protocols import Fitted
from workup.core.resampling import Resampling
from workup.corruptions import CellCorruption, Corruption
from workup.models.narrowing import importances_of
from workup.stats.association import correlations
from workup.stats.scale import Scale

SHOWN = 12
"""Columns in the figures."""


@dataclass(frozen=True)
class Importances:
    """An inspection: the fitted model's own weight for each predictor, if it has any."""

    def __call__(
        self, model: Fitted, train: Cohort, test: Cohort, rng: np.random.Generator
    ) -> Mapping[str, Floats]:
        shares = importances_of(model, train.schema)
        return {} if shares is None else {"importances": shares}


def above_average(shares: Floats) -> Bools:
    """A column is important when its share is above the mean share. One fit a row."""
    return np.asarray(shares > shares.mean(axis=-1, keepdims=True) + 1e-12)


def importance_table(predictions: Predictions, damage: Corruption | None = None) -> pd.DataFrame:
    """By column, from an experiment inspected with `Importances`; empty if the model has none.

    `damaged_fits` counts the fits in which the column was damaged, and `fooled_fits` those of
    them in which it still ranked as important.
    """
    resampling = predictions.resampling
    if not all(record.inspected for record in predictions.records):
        return pd.DataFrame()
    shares = np.array([record.inspected["importances"] for record in predictions.records])
    damaged = _damaged(resampling, damage)
    return pd.DataFrame(
        {
            "column": resampling.cohort.schema.names,
            "importance": shares.mean(axis=0),
            "important": above_average(shares.mean(axis=0)),
            "damaged": damaged.mean(axis=0) > 0.5,
            "damaged_fits": damaged.sum(axis=0),
            "fooled_fits": (damaged & above_average(shares)).sum(axis=0),
        }
    )


@dataclass
class ImportanceShift:
    """Collects each step of one series. The clean step has no damage."""

    resampling: Resampling
    tables: list[pd.DataFrame] = field(default_factory=list)
    steps: list[Corruption] = field(default_factory=list)

    def add(self, damage: Corruption | None, by_model: Mapping[str, Predictions]) -> None:
        if damage and not damage.level:
            return
        self.steps += [damage] if damage else []
        amount = damage.amount(self.resampling.cohort.schema) if damage else "0"
        for model, predictions in by_model.items():
            table = importance_table(predictions, damage)
            if not table.empty:
                step = {"model": model, "level": damage.level if damage else 0.0, "false": amount}
                self.tables.append(table.assign(**step)[[*step, *table.columns]])

    def importances(self) -> pd.DataFrame:
        return pd.concat(self.tables, ignore_index=True) if self.tables else pd.DataFrame()

    def shown(self, fallback: list[str]) -> list[str]:
        """The columns that matter most at any step, from the top of the clean ranking down."""
        if not self.tables:
            return fallback[:SHOWN]
        table = self.importances()
        top = table.groupby("column").importance.max().nlargest(SHOWN).index
        clean = table[table.column.isin(top) & (table.level == table.level.min())]
        return list(clean.groupby("column").importance.mean().sort_values(ascending=False).index)

    def correlations(self, names: list[str]) -> pd.DataFrame:
        """One row for each step and pair of the named columns. Wild values are left out."""
        cohort, tables = self.resampling.cohort, []
        few = cohort.select(names)
        for damage in (None, *self.steps):
            false = np.array(cohort.schema.names)[
                _damaged(self.resampling, damage).mean(axis=0) > 0.5
            ]
            rows = few
            if damage and (columns := tuple(name for name in names if name in false)):
                rng = rng_for(self.resampling.seed, damage.kind)
                rows = replace(damage, level=1, columns=columns)(few, few, rng)
            tame = replace(rows, x=Scale.of(rows).tamed(rows.x))
            matrix = correlations(tame).rename_axis(index="column", columns="other")
            pairs = matrix.stack(future_stack=True).reset_index(name="correlation")
            step = {
                "level": damage.level if damage else 0.0,
                "false": damage.amount(cohort.schema) if damage else "0",
                "damaged": pairs.column.isin(false),
            }
            tables.append(pairs.assign(**step))
        return pd.concat(tables, ignore_index=True)


def _damaged(resampling: Resampling, damage: Corruption | None) -> Bools:
    """Folds by columns. Unless they are named, each fold's own training rows set their order."""
    if not isinstance(damage, CellCorruption):
        return np.zeros((len(resampling.folds), resampling.cohort.x.shape[1]), dtype=bool)
    return np.array(
        [damage.chosen(resampling.cohort.take(fold.train)) for fold in resampling.folds]
    )
