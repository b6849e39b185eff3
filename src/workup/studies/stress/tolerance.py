"""How much damage a model can take, claimed only as far as the intervals support it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from workup.core.corruption import Corruption
from workup.studies.stress.series import Series

FEWEST = 10
"""With fewer patients of the rarest outcome, a narrow interval on a change is luck."""
NOTABLE = {"sensitivity": 0.05, "specificity": 0.05, "coverage": 0.05, "intercept": 0.2}
"""The first of these that clearly worsens by so much is told beside a measure that holds."""


@dataclass(frozen=True)
class Tolerance:
    """One model along one series."""

    series: Series
    model: str
    holds: Corruption | None
    """The last level of an unbroken run that stays within the allowed loss."""
    fails: Corruption | None
    """The first that clearly does not."""
    is_scored: bool
    """Whether the model could predict at the first level."""
    side_effect: tuple[str, float] | None
    """One of `NOTABLE` that worsens at `holds`, and its change."""


def tolerances(
    curves: pd.DataFrame, series: list[Series], loss: float, trusted: bool
) -> Iterator[Tolerance]:
    """`loss` is how much of the primary measure may go. Unless `trusted`, no model holds."""
    by_curve = defaultdict(list)
    for point in curves[curves.level != 0].itertuples():
        by_curve[point.series, point.model].append(point)
    for (number, model), points in by_curve.items():
        held = list(takewhile(lambda p: trusted and p.low >= -loss, points))
        if len(held) < len(points):  # An offset that holds upwards may fail downwards.
            held = [p for p in held if abs(p.level) < abs(points[len(held)].level)]
        damages = {damage.level: damage for damage in series[number].damages}
        yield Tolerance(
            series[number],
            model,
            damages[held[-1].level] if held else None,
            next((damages[p.level] for p in points if p.high < -loss), None),
            not points[0].failure,
            _side_effect(held[-1]) if held else None,
        )


def _side_effect(point: Any) -> tuple[str, float] | None:
    for measure, least in NOTABLE.items():
        change, low, high = (
            getattr(point, f"{measure}_{end}", 0) for end in ("change", "low", "high")
        )
        if measure == "intercept":  # It is best at 0, and so can worsen either way.
            is_worse = low * high > 0 and abs(point.intercept) > abs(point.intercept - change)
        else:
            is_worse = high < 0
        if abs(change) >= least and is_worse:
            return measure, change
    return None
