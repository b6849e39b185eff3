"""The distribution of one column, and the way between its values and normal scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.schema import Column

FEW_VALUES = 10
"""A number with no more distinct values than this, most of them repeated, is a scale."""


@dataclass(frozen=True, eq=False)
class Margin:
    """Evenly spaced quantiles of the measured values."""

    values: Floats
    steps: bool
    """Whether only these values can occur, and none between them."""
    decimals: int | None = None

    @classmethod
    def of(cls, values: Floats, steps: bool, decimals: int | None = None) -> "Margin":
        measured = np.sort(values[~np.isnan(values)])
        return cls(measured if len(measured) else np.array([np.nan]), steps, decimals)

    def at(self, shares: Floats) -> Floats:
        """The values below which these shares of the column lie."""
        count = len(self.values)
        if self.steps or count == 1:
            return self.values[np.minimum((shares * count).astype(np.int64), count - 1)]
        position = shares * (count - 1)
        below = np.minimum(position.astype(np.int64), count - 2)
        start = self.values[below]
        return rounded(start + (position - below) * (self.values[below + 1] - start), self.decimals)

    def parametric(self) -> "Margin":
        """The closest of a few families, matched by moments and cut to the same range."""
        low, high = self.values[0], self.values[-1]
        if self.steps or not high > low:
            return self
        shares = (np.arange(256) + 0.5) / 256
        seen = np.quantile(self.values, shares)
        fits = [np.clip(fit, low, high) for fit in _families(self.values, shares)]
        return replace(self, values=min(fits, key=lambda fit: float(np.abs(fit - seen).mean())))


def _families(values: Floats, shares: Floats) -> list[Floats]:
    """Quantiles of the normal, beta, gamma and lognormal fits, where each exists."""
    low, span = values[0], values[-1] - values[0]
    mean, variance = values.mean(), values.var()
    normal = special.ndtri(shares)
    fits = [mean + np.sqrt(variance) * normal]
    centre = (mean - low) / span
    if (size := centre * (1 - centre) * span**2 / variance - 1) > 1e-3:
        fits.append(low + span * special.betaincinv(centre * size, (1 - centre) * size, shares))
    if low >= 0:
        fits.append(special.gammaincinv(mean**2 / variance, shares) * variance / mean)
    if low > 0:
        fits.append(np.exp(np.log(values).mean() + np.log(values).std() * normal))
    return fits


def rounded(values: Floats, decimals: int | None) -> Floats:
    """Rounded as the column was recorded. Adding zero turns -0.0 into 0.0."""
    return values if decimals is None else np.round(values, decimals) + 0.0


def in_steps(column: Column, values: Floats) -> bool:
    """Whether a column takes only a few fixed values: categories, or the points of a scale."""
    measured = values[~np.isnan(values)]
    return column.is_category or len(np.unique(measured)) <= min(FEW_VALUES, len(measured) / 3)


def margins_of(rows: Cohort) -> list[Margin]:
    return [
        Margin.of(values, in_steps(column, values), column.decimals)
        for column, values in zip(rows.schema.columns, rows.x.T, strict=True)
    ]


def normal_scores(values: Floats) -> Floats:
    """The mean of a standard normal over each value's share of the column; NaN for a gap."""
    measured = ~np.isnan(values)
    scores = np.full(len(values), np.nan)
    if measured.any():
        _, place, counts = np.unique(values[measured], return_inverse=True, return_counts=True)
        heights = np.zeros(len(counts) + 1)
        heights[1:-1] = density(cut_points(counts))
        scores[measured] = ((heights[:-1] - heights[1:]) * len(place) / counts)[place]
    return scores


def cut_points(counts: np.ndarray) -> Floats:
    """Where a standard normal is cut to give classes of these sizes."""
    return np.asarray(special.ndtri(np.cumsum(counts[:-1]) / counts.sum()))


def density(z: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi))
