"""Numbers that stand for "not measured": 999, -1, and zeros that no living patient has."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.data.names import names_a_vital, names_an_amount
from workup.data.variables import Variable

_NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 99999, 999999, 9999999)
_OTHERS = (9, 77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998)
_NEGATIVE = (-1, -7, -8, -9, -77, -88, -97, -98, -99, -99.9, -888, -999, -999.9, -9999, -99999)
_CANDIDATES = np.array([*_NINES, *_OTHERS, *_NEGATIVE])


def sentinels(variable: Variable) -> tuple[float, ...]:
    """Customary codes that lie apart from the real values, or tower over their neighbours."""
    suspect = np.isin(variable.distinct, _CANDIDATES)
    rest, counts = variable.distinct[~suspect], variable.counts[~suspect]
    if not suspect.any() or len(rest) < 2:
        return ()
    amount = names_an_amount(variable.name)
    return tuple(
        float(code)
        for code, count in zip(variable.distinct[suspect], variable.counts[suspect], strict=True)
        if (_is_low_code if code < 0 else _is_high_code)(code, count, rest, counts, amount)
    )


def _is_high_code(code: float, count: int, rest: Floats, counts: Ints, amount: bool) -> bool:
    gap, span = code - rest[-1], rest[-1] - rest[0]
    if code == 9:
        return bool(not amount and rest[-1] <= 5 and count >= 3 and not (rest % 1).any())
    if gap > span and (code in _NINES or count >= 3):
        return True
    if code not in _NINES or count < 5:
        return False
    near = np.argsort(np.abs(rest - code))[:8]
    spacing = np.ptp(rest[near]) / (len(near) - 1)
    if gap > max(5 * spacing, span / 10):
        return True
    return bool(code >= 999 and len(rest) > 20 and count >= 8 * counts[near].mean())


def _is_low_code(code: float, count: int, rest: Floats, counts: Ints, amount: bool) -> bool:
    gap, span = rest[0] - code, rest[-1] - rest[0]
    if code != -1:
        return bool(gap > span or (rest[0] >= 0 and (count >= 3 or code <= -77)))
    if rest[0] > 0:
        return bool(rest[0] >= 1 and (count >= 3 or gap > span / 5)) or count >= 5
    # With zeros beside it, -1 may be the end of a scale or of a change.
    return bool(
        rest[0] == 0 and count >= 5 and (span >= 20 or (rest % 1).any()) and len(rest) >= 10
    )


def zeros_are_gaps(variable: Variable) -> bool:
    """Zeros far below every other value, in something that is not a count, a dose or a score."""
    if len(variable.distinct) < 8 or variable.distinct[0] != 0 or names_an_amount(variable.name):
        return False
    rest, counts = variable.distinct[1:], variable.counts[1:]
    reached = np.cumsum(counts) / counts.sum()
    lowest, low, middle = rest[np.searchsorted(reached, [0.005, 0.05, 0.5])]
    if lowest < 3 * np.median(np.diff(rest[:11])):
        return False
    if names_a_vital(variable.name):
        return bool(lowest >= middle / 20)
    is_few = variable.counts[0] < 0.35 * variable.filled
    return bool(is_few and lowest >= middle / 4 and low >= middle / 2)
