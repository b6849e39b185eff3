"""Missing-value codes: 999, -1, and zeros that no living patient has."""

import re

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.reading.names import names_a_vital, names_an_amount
from workup.reading.scales import is_a_scale, names_a_score
from workup.reading.spelling import as_text
from workup.reading.variables import Variable

_NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 99999, 999999, 9999999)
_OTHERS = (77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998)
_NEGATIVE = (-1, -7, -8, -9, -77, -88, -97, -98, -99, -99.9, -888, -999, -999.9, -9999, -99999)
_CANDIDATES = np.sort([*_NINES, *_OTHERS, *_NEGATIVE])
_ROUND = re.compile(r"(\d)\1{3,}\d?|10{4,}")
_WRITTEN = frozenset(map(str, (*_NINES, *_NEGATIVE)))


def sentinels(variable: Variable) -> tuple[float, ...]:
    """Customary codes that lie apart from the real values, or tower over their neighbours."""
    if variable.categories:
        return _among_words(variable.categories.keys)
    distinct = variable.distinct
    suspect = _CANDIDATES.take(_CANDIDATES.searchsorted(distinct), mode="clip") == distinct
    suspect |= _far_codes(distinct)
    if digits := _digits(variable, ~suspect):
        suspect |= np.isin(distinct, digits)
    if not 0 < np.count_nonzero(suspect) <= len(distinct) - 2:
        return ()
    rest, counts = distinct[~suspect], variable.counts[~suspect]
    return tuple(
        float(code)
        for code, count in zip(distinct[suspect], variable.counts[suspect], strict=True)
        if code in digits
        or (_is_low_code if code < 0 else _is_high_code)(code, count, rest, counts)
    )


def _far_codes(distinct: Floats) -> Bools:
    """The likes of 888888 and 1000000, if ten times any other value."""
    is_round = np.zeros(len(distinct), dtype=bool)
    for k in range(max(len(distinct) - 3, 0), len(distinct)):
        is_round[k] = bool(_ROUND.fullmatch(as_text(float(distinct[k]))))
    return np.asarray(is_round & (distinct > 10 * np.abs(distinct[~is_round]).max(initial=0)))


def _among_words(keys: list[str]) -> tuple[float, ...]:
    """999 or -99 beside categories of which no other is a number."""
    found = {key for key in keys if key.lstrip("-")[:1].isdigit()}
    is_codes = len(found) < len(keys) and found <= _WRITTEN
    return tuple(sorted(map(float, found))) if is_codes else ()


def _digits(variable: Variable, real: Bools) -> tuple[float, ...]:
    """7, 8 or 9 well above a short scale, as questionnaires code a refusal."""
    values, counts = variable.distinct[real], variable.counts[real]
    high = values >= 7
    if not (len(values) and values[0] < 7 <= values[-1] <= 9):
        return ()
    if counts[high].sum() < 3 and values[~high].tolist() != [1, 2]:
        return ()
    is_apart = values[high][0] - values[~high][-1] >= 3 and values[~high][-1] <= 5
    is_amount = names_an_amount(variable.name) or names_a_score(variable.name)
    is_scale = is_apart and not (values % 1).any() and not is_amount
    return tuple(values[high].tolist()) if is_scale else ()


def _is_high_code(code: float, count: int, rest: Floats, counts: Ints) -> bool:
    gap, span = code - rest[-1], rest[-1] - rest[0]
    if gap > span and (code in _NINES or count >= 3 or (code > 100 and gap > 5 * span)):
        return True
    if code not in _NINES or count < 5:
        return False
    near = np.argsort(np.abs(rest - code))[:8]
    spacing = np.ptp(rest[near]) / (len(near) - 1)
    if gap > max(5 * spacing, span / 10):
        return True
    return bool(code >= 999 and len(rest) > 20 and count >= 8 * counts[near].mean())


def _is_low_code(code: float, count: int, rest: Floats, counts: Ints) -> bool:
    gap, span = rest[0] - code, rest[-1] - rest[0]
    if code != -1:
        return bool(gap > span or (rest[0] >= 0 and (count >= 3 or code <= -77)))
    if rest[0] > 0:
        return bool(rest[0] >= 1 and (count >= 3 or gap > span / 5)) or count >= 5
    # With zeros beside it, -1 may be the end of a short scale, or of a change.
    return bool(rest[0] == 0 and count >= 5 and span >= 6 and len(rest) >= 6)


def zeros_are_gaps(variable: Variable) -> bool:
    """Zeros far below every other value, in something that is not a count, a dose or a score."""
    if len(variable.distinct) < 8 or variable.distinct[0] != 0 or names_an_amount(variable.name):
        return False
    if is_a_scale(variable.name, variable.distinct):
        return False
    rest, counts = variable.distinct[1:], variable.counts[1:]
    reached = np.cumsum(counts) / counts.sum()
    lowest, low, middle = rest[np.searchsorted(reached, [0.005, 0.05, 0.5])]
    if lowest < 3 * np.median(np.diff(rest[:11])):
        return False
    if names_a_vital(variable.name):
        return bool(lowest >= middle / 20)
    if variable.is_whole and rest[1] <= 3:
        return False  # A thin tail runs down to zero, like the children in a cohort of adults.
    is_few = variable.counts[0] < 0.35 * variable.filled
    return bool(is_few and lowest >= middle / 4 and low >= middle / 2)
