"""Several sites or groups, which may truly differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.estimate import Estimate, Z
from workup.core.logistic import logit, sigmoid

EDGE = 0.005


@dataclass(frozen=True)
class Pooled:
    value: float
    low: float
    high: float
    next_low: float
    next_high: float
    """Where a new site's own value would lie; NaN for fewer than three sites."""
    i2: float
    """The share of the spread between sites that chance does not explain."""


def pool(scores: Sequence[Estimate], *, is_share: bool) -> Pooled:
    """Of a measure that is at most 1. A share is pooled as log odds. Any other, such as R², has no
    floor, and is pooled as the logarithm of what it lacks."""
    floor = EDGE if is_share else -np.inf
    values, lows = np.array([[each.value, each.low] for each in scores]).clip(floor, 1 - EDGE).T
    own, lower = (logit(v) if is_share else -np.log1p(-v) for v in (values, lows))
    errors = np.array([each.error for each in scores]) / (1 - values) / (values if is_share else 1)
    # Where every pair is in order a bootstrap sees no doubt, but the interval does.
    errors = np.where(errors > 0, errors, np.fmax((own - lower) / Z, 0.5))
    *found, i2 = vars(random_effects(own, errors)).values()
    with np.errstate(invalid="ignore", over="ignore"):
        back = sigmoid(np.array(found)) if is_share else -np.expm1(-np.array(found))
    return Pooled(*np.append(back, i2).tolist())


def random_effects(values: Floats, errors: Floats) -> Pooled:
    """DerSimonian and Laird's estimate. Its 95% interval is Hartung and Knapp's, which suits few
    sites, but never narrower than the sites' own errors allow."""
    from scipy.special import stdtrit

    free, own = len(values) - 1, 1 / errors**2
    q = float(np.sum(own * (values - np.average(values, weights=own)) ** 2))
    between = max(0.0, (q - free) / (own.sum() - np.sum(own**2) / own.sum()))
    weights = 1 / (errors**2 + between)
    mean = float(np.average(values, weights=weights))
    variance = max(1.0, np.sum(weights * (values - mean) ** 2) / free) / weights.sum()
    half = float(stdtrit(free, 0.975) * np.sqrt(variance))
    reach = float(stdtrit(free - 1, 0.975) * np.sqrt(variance + between)) if free > 1 else np.nan
    i2 = 1 - free / q if q > free else 0.0
    return Pooled(mean, mean - half, mean + half, mean - reach, mean + reach, i2)
