"""The usual and the plausible range of a number, from values of which a few may be wild."""

import math

import numpy as np

from workup.core.arrays import Floats
from workup.core.findings import SMALLEST_GROUP
from workup.reading.names import names_a_vital, names_an_amount, words
from workup.reading.profile import Range
from workup.reading.scales import is_a_scale

_TAIL = 0.02
"""The share of values at either end that has no say in what is plausible."""


def measure(name: str, values: Floats, columns: int) -> Range:
    """`values` are sorted and have no gaps.

    A row is stopped if any of its `columns` is implausible, so more columns get wider limits.
    """
    slack = 1 + 0.4 * math.log10(max(columns / 8, 1))
    bulk = _without_outliers(values)
    least, most = _plausible(name, bulk, slack)
    has_children = "age" in words(name) and values.searchsorted(least) >= SMALLEST_GROUP
    if least > 0 and (has_children or is_a_scale(name, np.unique(values))):
        least = 0.0
    least, most = _two_digits(least, up=False), _two_digits(most, up=True)
    sound = within(values, least, most)
    if len(sound) >= 4 * SMALLEST_GROUP:
        sound = within(sound, *reach(sound[SMALLEST_GROUP - 1], sound[-SMALLEST_GROUP]))
    pad = 0.05 * (sound[-1] - sound[0]) or 0.05 * abs(sound[0]) or 0.5
    low, high = _outward(sound[0] - pad, sound[-1] + pad)
    nonzero = sound[sound != 0]
    a, b, c = (
        _ends(nonzero, SMALLEST_GROUP - 1)
        if len(nonzero) >= 2 * SMALLEST_GROUP
        else (low, 0.0, high)
    )
    typical = (_two_digits(a, up=False), _two_digits(b, up=True), _two_digits(c, up=True))
    return Range(least, most, low if sound[0] < 0 else max(low, 0.0), high, typical)


def reach(low: float, high: float) -> tuple[float, float]:
    """How far single patients can stretch a range whose ends several patients reach."""
    span = high - low or math.inf
    return low - span, high + span


def usual(values: Floats, decimals: int | None) -> tuple[float, float]:
    """Ends that several patients reach, rounded outward. `values` are sorted, one a patient."""
    inward = min(max(SMALLEST_GROUP - 1, len(values) // 1000), (len(values) - 1) // 2)
    low, high = values[inward], values[-1 - inward]
    unit = 10.0 ** -(decimals or 0) if decimals is not None or low == high else 0.0
    return _outward(low, high + unit if low == high else high, unit)


def within(values: Floats, least: float, most: float) -> Floats:
    return values[values.searchsorted(least) : values.searchsorted(most, "right")]


def decimals(distinct: Floats) -> int | None:
    some = distinct[:: 1 + len(distinct) // 2000]
    scaled = some * 10.0 ** np.arange(7)[:, None]
    exact = (np.abs(scaled - np.round(scaled)) <= 1e-12 * np.abs(scaled)).all(axis=1)
    return int(exact.argmax()) if exact.any() else None


def _ends(values: Floats, least_inward: int = 0) -> tuple[float, float, float]:
    inward = max(int(_TAIL * len(values)), min(3, len(values) // 20), least_inward)
    return float(values[inward]), float(values[len(values) // 2]), float(values[-1 - inward])


def _without_outliers(values: Floats) -> Floats:
    """Where most values lie close together, cut off any beyond a fivefold gap."""
    n = len(values)
    if n < 20:
        return values
    low, median, high = values[n // 10], values[n // 2], values[-n // 10]
    if low <= 0 or not median / 2 <= low < high <= median * 2:
        return values
    gaps = np.flatnonzero(values[1:] > 5 * np.maximum(values[:-1], 0)) + 1
    start = max(gaps[gaps <= n // 15], default=0)
    return values[start if values[start - 1] else 0 : min(gaps[gaps >= n - n // 15], default=n)]


def _plausible(name: str, values: Floats, slack: float) -> tuple[float, float]:
    low, middle, high = _ends(values)
    if (values[0] < 0 and low < middle / 4) or high < 0:
        span = high - low or float(values[-1] - values[0]) or abs(low)
        return min(low - 3 * slack * span, -2 * abs(low)), high + 3 * slack * span
    positive = values[values > 0]
    if len(positive) < 4 * SMALLEST_GROUP:
        return 0.0, 10 ** math.ceil(
            math.log10(10 * (positive[-2:][0] if len(positive) else 0) or 1)
        )
    _, centre, top = _ends(positive)
    skew = min(top / centre, 1e30)  # Its powers must stay finite.
    factor = max(10 if low == 0 else min(max(skew**3, 2), 10), skew**1.25)
    most = max(top * factor**slack, 3 * positive[-SMALLEST_GROUP] if skew > 3 else 0.0)
    shoulder = low - 1.5 * slack * (values[len(values) // 5] - low)
    some = values[:: 1 + len(values) // 500]
    if skew > 4 or np.count_nonzero(some[1:] > some[:-1]) < 9 or names_an_amount(name):
        return min(shoulder, 0.0), most
    # What varies little, such as height, cannot fall as far as a quarter.
    floor = low * min(max((low / middle) ** 5, 0.25), 0.55) ** slack if middle else 0.0
    return floor if names_a_vital(name) else min(floor, shoulder), most


def _outward(low: float, high: float, finest: float = 0.0) -> tuple[float, float]:
    """Both ends on a round step of about a tenth of the distance between them."""
    tenth = max((high - low) / 10, finest, 1e-12 * abs(high), 1e-200)
    power = 10.0 ** math.floor(math.log10(tenth))
    step = power * max(k for k in (1, 2, 5) if k * power <= tenth * (1 + 1e-9))
    ends = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return float(f"{ends[0] * step:.13g}"), float(f"{ends[1] * step:.13g}")


def _two_digits(value: float, *, up: bool) -> float:
    if abs(value) < 1e-200:
        return math.copysign(1e-200, value) if value and (value > 0) == up else 0.0
    step = 10.0 ** (math.floor(math.log10(abs(value))) - 1)
    steps = math.ceil(value / step - 1e-9) if up else math.floor(value / step + 1e-9)
    return float(f"{steps * step:.3g}")
