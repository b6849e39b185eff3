"""Predictors that are recorded, but wrongly."""

import math
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.corruption import DEVIATIONS, PERCENT, even_draws
from workup.core.errors import OptionError
from workup.corruptions.base import CellCorruption, ColumnCorruption
from workup.stats.scale import Scale


@dataclass(frozen=True)
class FalseValues(CellCorruption):
    """A share of the cells, gaps included, gets a value drawn evenly from the column's range."""

    between: tuple[float, float] | None = None
    """Draw numbers from this range instead."""

    kind = "false-values"
    title = "False values"
    unit = PERCENT
    phrase = "{amount} false values"
    axis = "share of values"

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        false = _false(x, train, rng, self.between)
        return np.where(even_draws(rng, x.shape) < self.level, false, x)


@dataclass(frozen=True)
class FalseColumns(ColumnCorruption):
    """Whole columns are replaced by false values."""

    between: tuple[float, float] | None = None

    kind = "false-columns"
    title = "False columns"
    phrase = "{amount} made false"

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        return _false(x, train, rng, self.between)


class Noise(CellCorruption):
    """Gaussian noise. Categories are redrawn often enough to lose as much of their correlation."""

    kind = "noise"
    title = "Noise"
    unit = DEVIATIONS
    phrase = "noise of {amount}"
    axis = "noise in standard deviations"
    limits = (0.0, math.inf)
    levels = (0.1, 0.25, 0.5, 1.0, 2.0)

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        scale = Scale.of(train)
        numbers = x + self.level * scale.sd * rng.standard_normal(x.shape)
        redrawn = (rng.random(x.shape) > 1 / math.hypot(1, self.level)) & ~np.isnan(x)
        categories = np.where(redrawn, scale.quantiles(rng.random(x.shape)), x)
        return np.where(scale.is_category, categories, numbers)


class Drift(CellCorruption):
    """A device that reads high by a constant; low, for a negative level."""

    kind = "drift"
    title = "Drift: offset"
    unit = DEVIATIONS
    phrase = "an offset of {amount}"
    axis = "offset in standard deviations"
    limits = (-math.inf, math.inf)
    levels = (0.1, 0.25, 0.5, 1.0, 2.0)

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        scale = Scale.of(train)
        # The share of a normal distribution that no longer overlaps itself after this shift.
        moved = math.erf(self.level / math.sqrt(8))
        return np.where(scale.is_category, _slide(x, moved, train, rng), x + self.level * scale.sd)


class Gain(CellCorruption):
    """A device that reads high by a proportion; low, for a negative level."""

    kind = "drift-gain"
    title = "Drift: gain"
    unit = PERCENT
    phrase = "a gain of {amount}"
    axis = "share added to each value"
    limits = (-1.0, math.inf)
    levels = (0.02, 0.05, 0.1, 0.2, 0.5)

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        categories = _slide(x, self.level, train, rng)
        return np.where(Scale.of(train).is_category, categories, x * (1 + self.level))


@dataclass(frozen=True)
class UnitError(CellCorruption):
    """A share of the cells is in another unit; a category, in a code book that is off by one."""

    factor: float = 10.0

    kind = "unit-error"
    title = "Wrong units"
    unit = PERCENT
    phrase = "{amount} of values in the wrong unit"
    axis = "share of values"
    levels = (0.01, 0.02, 0.05, 0.1, 0.3)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.factor < math.inf:
            raise OptionError(
                f"The factor of a unit error is {self.factor!r}.",
                hint="Give a number above 0, such as 18 for glucose in mg/dL read as mmol/L.",
            )

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        wrong = np.where(Scale.of(train).is_category, (x + 1) % _sizes(train), x * self.factor)
        return np.where(even_draws(rng, x.shape) < self.level, wrong, x)


class Rounding(CellCorruption):
    """Numbers in coarser steps. Categories rarer than a tenth of the level join the commonest."""

    kind = "rounding"
    title = "Rounding"
    unit = DEVIATIONS
    phrase = "rounding to steps of {amount}"
    axis = "step in standard deviations"
    limits = (0.0, math.inf)
    levels = (0.25, 0.5, 1.0, 2.0, 3.0)

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        scale = Scale.of(train)
        step = self.level * scale.sd
        rounded = np.where(step > 0, np.round(x / np.where(step > 0, step, 1)) * step, x)
        for i in np.flatnonzero(scale.is_category):
            known = scale.ordered[: scale.measured[i], i].astype(np.int64)
            counts = np.bincount(known, minlength=len(train.schema.columns[i].levels))
            rare = np.flatnonzero(counts < len(known) * self.level / 10)
            rounded[:, i] = np.where(np.isin(x[:, i], rare), counts.argmax(), x[:, i])
        return rounded


def _sizes(train: Cohort) -> Floats:
    return np.array([max(len(column.levels), 1) for column in train.schema.columns], dtype=float)


def _false(
    x: Floats, train: Cohort, rng: np.random.Generator, between: tuple[float, float] | None
) -> Floats:
    """A value for every cell that owes nothing to its patient. Whole numbers stay whole."""
    scale, draws = Scale.of(train), rng.random(x.shape)
    if between:
        numbers = between[0] + draws * (between[1] - between[0])
    else:
        whole = np.array([column.decimals == 0 for column in train.schema.columns])
        numbers = scale.low + draws * (scale.high - scale.low + whole)
        numbers = np.where(whole, np.floor(numbers), numbers)
    return np.where(scale.is_category, np.floor(draws * _sizes(train)), numbers)


def _slide(x: Floats, share: float, train: Cohort, rng: np.random.Generator) -> Floats:
    """A share of the codes moves one category up, or down if negative, and stops at the ends."""
    steps = np.sign(share) * (even_draws(rng, x.shape) < abs(share))
    return np.asarray(np.clip(x + steps, 0, _sizes(train) - 1))
