"""A figure with its uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.words import interval

Z = 1.959964


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return interval(self.value, self.low, self.high, spec or ".2f")


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value, and the same measure on each bootstrap draw of patients. NaN is "undefined".

    Estimates from one `Scorer` share their draws, so `a - b` is the paired difference.
    """

    value: float
    draws: Floats = field(repr=False)
    at_least: tuple[float, float] = (np.inf, -np.inf)
    """A range that the interval must cover. A bootstrap of 12 hits in 12 sees no doubt at all."""

    @cached_property
    def interval(self) -> Interval:
        known = self.draws[np.isfinite(self.draws)]
        if not np.isfinite(self.value) or len(known) < len(self.draws) / 2 or not len(known):
            return Interval(self.value, np.nan, np.nan)
        low, high = np.quantile(known, (0.025, 0.975))
        low, high = min(low, self.value, self.at_least[0]), max(high, self.value, self.at_least[1])
        return Interval(self.value, float(low), float(high))

    @property
    def low(self) -> float:
        return self.interval.low

    @property
    def high(self) -> float:
        return self.interval.high

    @property
    def error(self) -> float:
        """The standard error."""
        known = self.draws[np.isfinite(self.draws)]
        return float(known.std()) if len(known) > 1 else np.nan

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def shifted(self, by: float) -> "Estimate":
        """With its draws and its interval, so that it stays paired with the others."""
        low, high = self.at_least
        return Estimate(self.value + by, self.draws + by, (low + by, high + by))

    def __format__(self, spec: str) -> str:
        return format(self.interval, spec)

    @classmethod
    def of(cls, values: Floats) -> "Estimate":
        """From a measure on the patients as they are, followed by that on each draw."""
        return cls(float(values[0]), np.asarray(values[1:], dtype=np.float64))

    @classmethod
    def mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        value = np.mean([estimate.value for estimate in estimates])
        return cls(float(value), np.mean([estimate.draws for estimate in estimates], axis=0))


def as_columns(estimates: Mapping[str, Estimate], bare: str = "") -> dict[str, float]:
    """Each value with its NAME_low and NAME_high. Plain `low` and `high` bound the `bare` one."""
    row: dict[str, float] = {}
    for name, estimate in estimates.items():
        prefix = "" if name == bare else f"{name}_"
        row |= {name: estimate.value, f"{prefix}low": estimate.low, f"{prefix}high": estimate.high}
    return row


def as_rows(estimates: Mapping[Any, Estimate], *keys: str, value: str = "value") -> pd.DataFrame:
    """A row each. `keys` names the column of their keys, or the columns where those are tuples."""
    rows = [
        (*(key if len(keys) > 1 else [key]), estimate.value, estimate.low, estimate.high)
        for key, estimate in estimates.items()
    ]
    return pd.DataFrame(rows, columns=[*keys, value, "low", "high"])


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan), dtype=np.float64)


def critical(comparisons: int) -> float:
    """The standard errors that chance passes in one run of twenty, among so many comparisons."""
    return NormalDist().inv_cdf(1 - 0.025 / max(comparisons, 1))


def wilson(share: float, count: float) -> tuple[float, float]:
    """The 95% score interval of a proportion among `count` patients."""
    if not (np.isfinite(share) and count > 0):
        return np.inf, -np.inf
    share = min(max(share, 0), 1)
    middle = share + Z**2 / (2 * count)
    half = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2))
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + Z**2 / count), 0, 1)
    return float(low), float(high)
