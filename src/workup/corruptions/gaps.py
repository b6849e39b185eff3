"""Predictors that were not recorded."""

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.corruption import PERCENT, even_draws
from workup.corruptions.base import CellCorruption, ColumnCorruption
from workup.stats.scale import Scale


class Missing(CellCorruption):
    """A share of the cells is lost, at random."""

    kind = "missing"
    title = "Missing at random"
    unit = PERCENT
    phrase = "{amount} of values missing"
    axis = "share of values"

    def chance(self, x: Floats, train: Cohort) -> Floats | float:
        return self.level

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        return np.where(even_draws(rng, x.shape) < self.chance(x, train), np.nan, x)


class MissingHigh(Missing):
    """The chance of being lost rises evenly with the rank of a value, and averages `level`."""

    kind = "missing-high"
    title = "High values missing"
    phrase = "{amount} of values missing (mostly high ones)"

    def chance(self, x: Floats, train: Cohort) -> Floats | float:
        return self.level + min(self.level, 1 - self.level) * (2 * Scale.of(train).ranks(x) - 1)


class MissingLow(MissingHigh):
    """The mirror image: normal, low results are the ones that nobody wrote down."""

    kind = "missing-low"
    title = "Low values missing"
    phrase = "{amount} of values missing (mostly low ones)"

    def chance(self, x: Floats, train: Cohort) -> Floats | float:
        return 2 * self.level - super().chance(x, train)


class DropColumns(ColumnCorruption):
    """Whole columns are lost. They stay in the schema, empty, so that any model can be asked."""

    kind = "drop-columns"
    title = "Lost columns"
    phrase = "{amount} lost"

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        return np.full_like(x, np.nan)
