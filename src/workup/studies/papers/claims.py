"""Whether a run bears out a paper's claim.

A claim holds only if a whole 95% interval is on its side, so fewer patients cannot help it.
"""

from enum import IntEnum
from typing import Any

from workup.core.estimate import Estimate

MARGIN = 0.03
"""Of accuracy or AUC: a smaller difference does not matter."""


class Support(IntEnum):
    """In order, so that `min` of several asks whether all hold, and `max` whether any does."""

    DOES_NOT_HOLD = 0
    CANNOT_TELL = 1
    HOLDS = 2


class Claim:
    """One of a paper's findings: whether this run bears it out, and the figures that decide it."""

    def __init__(self, name: str, support: Support, **figures: Any) -> None:
        self.name, self.support, self.figures = name, support, figures


def above(estimate: Estimate, bar: float) -> Support:
    if estimate.low > bar:
        return Support.HOLDS
    return Support.DOES_NOT_HOLD if estimate.high < bar else Support.CANNOT_TELL


def below(estimate: Estimate, bar: float) -> Support:
    return Support(Support.HOLDS - above(estimate, bar))


def reaches(estimate: Estimate, published: float) -> Support:
    return above(estimate, published - MARGIN)


def gains(difference: Estimate) -> Support:
    """Any gain that is shown holds. It does not if every gain that matters is ruled out."""
    if difference.low > 0:
        return Support.HOLDS
    return Support.DOES_NOT_HOLD if difference.high < MARGIN else Support.CANNOT_TELL
