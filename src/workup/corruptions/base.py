"""Damage to predictors: to cells, or to whole columns."""

import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np

from workup.core.arrays import Bools, Floats
from workup.core.cohort import Cohort
from workup.core.corruption import Corruption
from workup.core.schema import Schema
from workup.core.words import listing
from workup.stats.scale import standardised


class CellCorruption(Corruption):
    """Damage to predictors."""

    @abstractmethod
    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        """`x` with every column damaged; only the chosen ones are kept."""

    def chosen(self, train: Cohort) -> Bools:
        return np.isin(np.arange(train.x.shape[1]), self.positions(train.schema))

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        damaged = self.cells(rows.x, train, rng)
        return replace(rows, x=np.where(self.chosen(train), damaged, rows.x))


class ColumnCorruption(CellCorruption):
    """Damage to whole columns, one after another: in the order named, or else strongest first."""

    axis = "share of columns"
    levels = (0.05, 0.1, 0.25, 0.5, 0.75)

    def count(self, schema: Schema) -> int:
        """How many columns the level comes to; any level above 0 takes at least one."""
        nearest = math.floor(self.level * len(self.positions(schema)) + 0.5)
        return max(nearest, int(self.level > 0))

    def chosen(self, train: Cohort) -> Bools:
        order = self.positions(train.schema) if self.columns else strongest_first(train)
        return np.isin(np.arange(train.x.shape[1]), order[: self.count(train.schema)])

    def amount(self, schema: Schema) -> str:
        return f"{self.count(schema):,}"

    def words(self, schema: Schema) -> str:
        count, order = self.count(schema), self.positions(schema)
        if self.columns and count:
            which = listing((schema.columns[i].title for i in order[:count]), most=4)
        elif len(order) == 1:
            which = "the only column"
        else:
            which = f"the {'' if count == 1 else f'{count:,} '}strongest of {len(order):,} columns"
        return self.phrase.format(amount=which)


def strongest_first(train: Cohort) -> list[int]:
    """Column positions, by how much of each one's variance the outcome explains."""
    strength = train.once(strongest_first, lambda: _strength(train))
    return list(map(int, np.argsort(-strength, kind="stable")))


def _strength(train: Cohort) -> Floats:
    """Eta squared for a number and phi squared for a category, less what chance would give."""
    z, source = standardised(train.x, train)
    present = np.flatnonzero(train.counts)
    between = sum(train.counts[k] * z[train.row_strata == k].mean(axis=0) ** 2 for k in present)
    chance = (len(present) - 1) * z.var(axis=0)
    return np.asarray(np.bincount(source, between - chance, train.x.shape[1]), dtype=float)
