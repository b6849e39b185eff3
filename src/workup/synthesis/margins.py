"""The marginal distribution of one column, and the way between its values and normal scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy import special

from workup.core.arrays import Bools, Floats
from workup.core.schema import Column

FEW_VALUES = 10
"""A number with no more distinct values than this, most of them repeated, is a scale."""
SHARES = (np.arange(256) + 0.5) / 256
"""Where a parametric margin is held."""

_NORMAL, _KNOTS = special.ndtri(SHARES), chebpts1(32)
_FROM_KNOTS = chebvander(_NORMAL / _NORMAL[-1], 31) @ np.linalg.inv(chebvander(_KNOTS, 31))
_KNOT_SHARES = special.ndtr(_KNOTS * _NORMAL[-1])


@dataclass(frozen=True, eq=False)
class Marginal:
    """Evenly spaced quantiles of the measured values."""

    values: Floats
    discrete: bool
    """Whether only these values can occur, and none between them."""
    decimals: int | None = None

    @classmethod
    def of(cls, values: Floats, discrete: bool, decimals: int | None = None) -> "Marginal":
        measured = np.sort(values[~np.isnan(values)])
        return cls(measured if len(measured) else np.array([np.nan]), discrete, decimals)

    def at(self, shares: Floats) -> Floats:
        """The values below which these shares of the column lie."""
        count = len(self.values)
        if self.discrete or count == 1:
            return self.values[np.minimum((shares * count).astype(np.int64), count - 1)]
        position = shares * (count - 1)
        below = np.minimum(position.astype(np.int64), count - 2)
        start = self.values[below]
        return rounded(start + (position - below) * (self.values[below + 1] - start), self.decimals)

    def parametric(self) -> "Marginal":
        """The closest of a few families, matched by moments and cut to the same range."""
        low, high = self.values[0], self.values[-1]
        if self.discrete or not high > low:
            return self
        count = len(self.values)
        seen = np.interp(SHARES * (count - 1), np.arange(count), self.values)
        fits = np.clip(_families(self.values), low, high)
        return replace(self, values=fits[np.abs(fits - seen).sum(axis=1).argmin()].copy())


def _families(values: Floats) -> list[Floats]:
    """Quantiles of the normal, beta, gamma and lognormal fits, where each exists."""
    low, span = values[0], values[-1] - values[0]
    mean, variance = values.mean(), values.var()
    fits = [mean + np.sqrt(variance) * _NORMAL]
    centre = (mean - low) / span
    if (size := centre * (1 - centre) * span**2 / variance - 1) > 1e-3:
        fits.append(low + span * _beta(centre * size, (1 - centre) * size))
    if low >= 0:
        fits.append(_gamma(mean**2 / variance) * variance / mean)
    if low > 0:
        logs = np.log(values)
        fits.append(np.exp(logs.mean() + logs.std() * _NORMAL))
    return fits


def _beta(a: float, b: float) -> Floats:
    return _quantiles(special.betaincinv, (a, b), special.logit, special.expit)


def _gamma(shape: float) -> Floats:
    return _quantiles(special.gammaincinv, (shape,), np.log, np.exp)


def _quantiles(
    exact: Callable[..., Floats], shapes: tuple[float, ...], onto: np.ufunc, back: np.ufunc
) -> Floats:
    """At `SHARES`. Each exact quantile is a search, so only a few are found.

    Mapped `onto` the whole line, they are so smooth in the normal ones that a polynomial gives the
    rest to nine digits, unless a shape is very small.
    """
    if min(shapes) < 0.3:
        return exact(*shapes, SHARES)
    return np.asarray(back(_FROM_KNOTS @ onto(exact(*shapes, _KNOT_SHARES))))


def rounded(values: Floats, decimals: int | None) -> Floats:
    """Rounded as the column was recorded. Adding zero turns -0.0 into 0.0."""
    return values if decimals is None else np.round(values, decimals) + 0.0


def is_discrete(columns: Sequence[Column], x: Floats) -> Bools:
    """Which columns take only a few fixed values: categories, or the points of a scale."""
    distinct = 1 + (np.diff(np.sort(x.T)) > 0).sum(axis=1)
    measured = (~np.isnan(x)).sum(axis=0)
    is_category = np.array([column.is_category for column in columns])
    return np.asarray(is_category | (distinct <= np.minimum(FEW_VALUES, measured / 3)))


def normal_scores(x: Floats) -> Floats:
    """The mean of a standard normal over each value's share of its column; NaN for a gap."""
    order = np.argsort(x.T)
    ordered = np.take_along_axis(x.T, order, axis=1)
    starts = np.flatnonzero(np.diff(ordered, prepend=np.nan) != 0)
    counts = np.diff(starts, append=x.size)
    column, below = np.divmod(starts, len(x))
    measured = np.maximum((~np.isnan(x)).sum(axis=0), 1)[column]
    lower, upper = density(special.ndtri(np.array([below, below + counts]) / measured))
    by_value = np.where(np.isnan(ordered.flat[starts]), np.nan, (lower - upper) * measured / counts)
    scores = np.empty(x.shape)
    np.put_along_axis(scores.T, order, np.repeat(by_value, counts).reshape(order.shape), axis=1)
    return scores


def density(z: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi))
