"""How far two explanations of the same thing agree."""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.explain.similar import ranks


@dataclass(frozen=True)
class Agreement:
    correlation: float
    """Spearman's, between the two sets of values; NaN where either is constant."""
    leading: int
    """How many of each one's largest values are compared."""
    shared: int
    """How many columns are among the leading ones of both."""
    same_direction: int
    """How many of the first one's leading columns have the same sign in the other."""


def largest(values: Floats, most: int | None = None) -> Ints:
    """Positions, from the value furthest from 0 on."""
    return np.argsort(-np.abs(values), kind="stable")[:most]


def agreement(one: Floats, other: Floats) -> Agreement:
    leading = min(5, (len(one) + 1) // 2)
    first = largest(one, leading)
    is_constant = np.ptp(one) == 0 or np.ptp(other) == 0
    return Agreement(
        correlation=np.nan if is_constant else float(np.corrcoef(ranks(one), ranks(other))[0, 1]),
        leading=leading,
        shared=len(np.intersect1d(first, largest(other, leading))),
        same_direction=int((np.sign(one[first].round(9)) == np.sign(other[first].round(9))).sum()),
    )
