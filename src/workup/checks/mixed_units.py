"""A measurement that some rows give in one unit, and the others in another."""

import re
from typing import NamedTuple

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.reading.names import names_a_time, words


class _Units(NamedTuple):
    names: str
    factor: float
    """Between the two units; for temperature and HbA1c, at usual values."""
    low: float
    high: float
    """Where a group's middle lies, in the unit with the smaller numbers."""


_WEIGHT = "weight|wt|wgt|bw|bodyweight|gewicht|peso|poids"
_HEMOGLOBIN = "ha?emoglobin|hb|hgb"
_OF_THE_BODY = (
    _Units(_WEIGHT, 2.2046, 50, 105),
    _Units("height|ht|hgt|stature|gr[oö]sse|talla|altura|taille", 2.54, 58, 73),
    _Units("temp|temperature?|temperatura", 2.66, 35.5, 39.5),
)
"""These are looked for under any name."""
_PAIRS = (
    *_OF_THE_BODY,
    _Units(f"{_WEIGHT}|birthweight|bwt", 2.2046, 2.6, 3.8),
    _Units("waist|hip", 2.54, 28, 46),
    _Units("glucose|glu|gluc|fbg|fbs|fpg", 18, 4, 12),
    _Units("chol|cholesterol|hdl|ldl", 38.67, 0.8, 7),
    _Units("triglycerides?|trig|tg|creatinine|creat", 88.4, 0.5, 4),
    _Units("bilirubin|bili", 17.1, 0.3, 4),
    _Units(_HEMOGLOBIN, 1.611, 6.5, 9.5),
    _Units(f"{_HEMOGLOBIN}|albumin|alb", 10, 2, 16),
    _Units("calcium", 4.008, 1.9, 2.7),
    _Units("hba1c|a1c|pa?co2|pa?o2", 7.5, 4, 16),
)
_ANY_NAME = re.compile(rf"(?:{'|'.join(pair.names for pair in _PAIRS)})\d*")


def has_two_scales(name: str, distinct: Floats, counts: Ints) -> bool:
    """Two clusters with a threefold gap between them, or one shape twice, a unit apart."""
    if len(distinct) < 20 or distinct[0] <= 0:
        return False
    gaps = np.flatnonzero(distinct[8:-7] > 3 * distinct[7:-8])
    if any(0.05 < counts[: gap + 8].sum() / counts.sum() < 0.95 for gap in gaps):
        return True
    said = list(filter(_ANY_NAME.fullmatch, words(name)))
    rows = int(counts.sum())
    if not said and (rows < 100 or distinct[0] > 105 or names_a_time(name)):
        return False
    # Evenly spaced ranks stand for the rows, and leave out the wildest.
    ranks = (np.arange(min(rows, 300)) + 0.5) * rows / min(rows, 300)
    logs = np.log(distinct[np.cumsum(counts).searchsorted(ranks)])
    if said:
        pairs = [p for p in _PAIRS if any(re.fullmatch(rf"({p.names})\d*", word) for word in said)]
        return any(_is_doubled(logs, pair, apart=3.0) for pair in pairs)
    return _has_two_humps(logs) and any(_is_doubled(logs, pair, apart=4.0) for pair in _OF_THE_BODY)


def _has_two_humps(logs: Floats) -> bool:
    """Kurtosis less squared skewness is 1 for two points, 1.8 if flat and 3 for a bell."""
    z = (logs - logs.mean()) / (logs.std() or 1)
    return bool(np.mean(z**4) - np.mean(z**3) ** 2 < 2.2)


def _is_doubled(logs: Floats, units: _Units, *, apart: float) -> bool:
    """Whether two curves fit `logs` where the two units would put them.

    They must be `apart` standard deviations from each other, which a long tail is not.
    """
    shift, middle = np.log(units.factor), np.median(logs)
    # Close units leave no valley, so only a large second group shows them.
    least = max(0.02 if units.factor > 2 else 0.25, 8 / len(logs))
    for start in (middle - shift / 2, middle + shift / 2):
        if fit := _two_curves(logs, start):
            share, low, high, below, above = fit
            if (
                units.low <= np.exp(low) <= units.high
                and abs(high - low - shift) < 0.15 * max(shift, 1)
                and high - low > apart * np.sqrt((1 - share) * below + share * above)
                and least <= share <= 1 - least
                and max(below, above) < 3 * min(below, above)
                and (units.factor < 5 or _has_valley(logs, low, high))
            ):
                return True
    return False


def _has_valley(logs: Floats, low: float, high: float) -> bool:
    """Between units that are far apart lie few values. A long tail only thins out."""
    places = np.array([low, (low + high) / 2, high])
    first, middle, last = (np.abs(logs - places[:, None]) < (high - low) / 6).sum(axis=1)
    return bool(middle < min(first, last))


def _two_curves(values: Floats, start: float) -> tuple[float, ...]:
    """A mixture of two normal curves of one width, fitted by EM from a split at `start`.

    Gives the upper one's share, both means, and the variance of the values about each; or nothing,
    if one curve vanishes.
    """
    upper = (values > start).astype(float)
    for _ in range(25):
        if not 0.01 < (share := upper.mean()) < 0.99:
            return ()
        weights = np.stack([1 - upper, upper])
        weights /= weights.sum(axis=1, keepdims=True)
        low, high = means = weights @ values
        below, above = (weights * (values - means[:, None]) ** 2).sum(axis=1)
        variance = max((1 - share) * below + share * above, 1e-9)
        odds = (high - low) * (values - (low + high) / 2) / variance + np.log(share / (1 - share))
        upper = 0.5 + 0.5 * np.tanh(odds / 2)
    return share, low, high, below, above
