"""The scale of each column, from training rows alone."""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort

WILD = 10
"""A value this many 5%-to-95% ranges from the median is a slip, and sets no scale."""


@dataclass(frozen=True, eq=False)
class Scale:
    """One entry a column. A column with no values has a spread of 0 and gives only gaps."""

    ordered: Floats
    """Each column's values from low to high, then its gaps."""
    measured: Ints
    is_category: Bools
    low: Floats
    high: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, train: Cohort) -> "Scale":
        return train.once("scale of damage", lambda: cls._measure(train))

    @classmethod
    def _measure(cls, train: Cohort) -> "Scale":
        is_category = np.array([column.is_category for column in train.schema.columns])
        ordered = np.sort(np.asfortranarray(train.x), axis=0)
        measured = np.isfinite(ordered).sum(axis=0)
        low, median, high = _quantiles(ordered, measured, np.array([[0.05], [0.5], [0.95]]))
        reach = np.where((high > low) & ~is_category, WILD * (high - low), np.inf)
        tame = np.abs(ordered - median) <= reach
        values, count = np.where(tame, ordered, np.nan), np.maximum(tame.sum(axis=0), 1)
        mean = np.nansum(values, axis=0) / count
        sd = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / count)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        # Rounding can give a column of one value a tiny spread, which would pass for signal.
        return cls(ordered, measured, is_category, low, high, mean, np.where(low < high, sd, 0.0))

    def tamed(self, x: Floats) -> Floats:
        """`x` with gaps for the values outside the training range, wild ones included."""
        return np.where((self.low <= x) & (x <= self.high), x, np.nan)

    def quantiles(self, shares: Floats) -> Floats:
        """The training value at each share of its column; uniform shares resample the column."""
        return _quantiles(self.ordered, self.measured, shares)

    def ranks(self, x: Floats) -> Floats:
        """The share of training values below each cell, counting half of those equal to it."""
        below = [
            np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
            for known, values in zip(self.ordered.T, x.T, strict=True)
        ]
        return np.asarray(np.transpose(below) / np.maximum(2 * self.measured, 1))


def _quantiles(ordered: Floats, measured: Ints, shares: Floats) -> Floats:
    return np.take_along_axis(ordered, (shares * measured).astype(np.int64), axis=0)


def standardised(x: Floats, train: Cohort) -> tuple[Floats, Ints]:
    """Centred columns, one for each category, with gaps and wild values at 0; and their sources."""
    scale = Scale.of(train)
    numbers = np.flatnonzero(~scale.is_category)
    blocks = [
        ((scale.tamed(x) - scale.mean) / np.where(scale.sd > 0, scale.sd, np.inf))[:, numbers]
    ]
    source = [numbers]
    for i in np.flatnonzero(scale.is_category):
        codes, counts = np.unique(scale.ordered[: scale.measured[i], i], return_counts=True)
        shares = counts / counts.sum()
        block = ((x[:, [i]] == codes) - shares) / np.sqrt(shares)
        blocks.append(np.where(np.isnan(x[:, [i]]), 0.0, block))
        source.append(np.full(len(codes), i))
    return np.nan_to_num(np.hstack(blocks)), np.concatenate(source)
