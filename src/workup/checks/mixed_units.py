"""A measurement that some rows give in one unit, and the others in another."""

from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.reading.names import names_a_time
from workup.reading.units import ANALYTES, Analyte, named


class _Units(NamedTuple):
    factor: float
    """Between the two units, at an ordinary value."""
    low: float
    high: float
    """Where a group's middle lies, in the unit with the smaller numbers."""


def _pairs(analytes: Iterable[Analyte]) -> list[_Units]:
    found = []
    for analyte in analytes:
        medians = [
            analyte.convert(np.array(analyte.medians), analyte.unit, u) for u in analyte.units
        ]
        for (low, smaller, high), (_, larger, _) in permutations(medians, 2):
            found += [_Units(larger / smaller, low, high)] if larger > smaller else []
    return found


_OF_THE_BODY = [
    pair
    for pair in _pairs(a for a in ANALYTES if a.title in ("weight", "height", "temperature"))
    if pair.factor < 3
]
"""These are looked for under any name. Units further apart leave a gap."""
_HIGHEST = max(pair.high for pair in _OF_THE_BODY)


def has_two_scales(name: str, distinct: Floats, counts: Ints) -> bool:
    """Two clusters with a threefold gap between them, or one shape twice, a unit apart."""
    if len(distinct) < 20 or distinct[0] <= 0:
        return False
    gaps = np.flatnonzero(distinct[8:-7] > 3 * distinct[7:-8])
    if any(0.05 < counts[: gap + 8].sum() / counts.sum() < 0.95 for gap in gaps):
        return True
    pairs, rows = _pairs(named(name)), int(counts.sum())
    if not pairs and (rows < 100 or distinct[0] > _HIGHEST or names_a_time(name)):
        return False
    # Evenly spaced ranks stand for the rows, and leave out the wildest.
    ranks = (np.arange(min(rows, 300)) + 0.5) * rows / min(rows, 300)
    logs = np.log(distinct[np.cumsum(counts).searchsorted(ranks)])
    if pairs:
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
