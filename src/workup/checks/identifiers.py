"""Columns that say who a patient is, or that hold prose."""

import re

import numpy as np

from workup.checks.timing_names import FOLLOW_UP, TIME, Name
from workup.core.arrays import Floats
from workup.core.findings import SMALLEST_GROUP
from workup.reading import names
from workup.reading.variables import Variable

_FULL_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]+,?(?: [A-ZÀ-Þ][\w'’.-]*){1,2}")
_CODE = re.compile(r"([^\W\d_]*[\W_]?)\d{2,}")


def judge(variable: Variable) -> str | None:
    """ "identifier", "free-text" or "date", if the column is one."""
    if variable.kind == "date":
        return "date"
    if len(variable.distinct) < 2:
        return None
    if variable.kind == "category" and _is_prose(variable):
        return "free-text"
    by_values = _is_label if variable.kind == "category" else _is_serial
    return "identifier" if _by_name(variable) or by_values(variable) else None


def _by_name(variable: Variable) -> bool:
    name, distinct = variable.name, len(variable.distinct)
    is_text = variable.kind == "category"
    if distinct < SMALLEST_GROUP:
        return False
    if names.names_a_person(name) or names.names_a_contact(name):
        return is_text or bool(variable.distinct[0] >= 100)
    if not (variable.is_whole or is_text):
        return names.names_a_patient(name) and names.words(name)[-1] == "id"
    if names.names_a_record(name):
        # `ward_id` has a few values, which are categories.
        return is_a_patient(variable) or distinct > min(100, variable.filled / SMALLEST_GROUP)
    return names.may_name_a_record(name) and distinct > 0.9 * variable.filled


def is_a_patient(variable: Variable) -> bool:
    """By its name; a name that could mean something else needs many values too."""
    many = len(variable.distinct) >= max(15, variable.filled / 20)
    return names.names_a_patient(variable.name, surely=not many)


def _is_prose(variable: Variable) -> bool:
    if names.names_a_person(variable.name) or names.names_a_contact(variable.name):
        return False
    sample = variable.cells.sample()
    words = [len(cell.split()) + sum(c > "\u2e80" for c in cell) / 2 for cell in sample]
    length = np.mean(words) if words else 0
    if names.names_prose(variable.name):
        return bool(length >= 3 or _mostly_rare(variable))
    is_pairs = all(re.fullmatch(r"\d{2,3} ?/ ?\d{2,3}", cell) for cell in sample)  # 120/80
    return bool((length >= 4 or is_pairs) and _mostly_rare(variable))


def _mostly_rare(variable: Variable) -> bool:
    rare = variable.counts[variable.counts < SMALLEST_GROUP].sum()
    return len(variable.distinct) >= 10 and bool(rare > variable.filled / 2)


def _is_label(variable: Variable) -> bool:
    """Text that few rows share, or many people's names or numbered codes."""
    distinct = len(variable.distinct)
    if _mostly_rare(variable) and distinct > variable.filled / 3:
        return True
    if distinct < max(20, variable.filled / 6):
        return False
    return is_numbered(variable) or looks_like_names(variable)


def is_numbered(variable: Variable) -> bool:
    """P001, P002 and so on: one prefix, unlike the codes of diagnoses."""
    found = [_CODE.fullmatch(cell) for cell in variable.cells.sample()]
    return all(found) and len({code[1].casefold() for code in found if code}) == 1


def looks_like_names(variable: Variable) -> bool:
    sample = variable.cells.sample()
    return sum(bool(_FULL_NAME.fullmatch(cell)) for cell in sample) > 0.8 * len(sample)


def _is_serial(variable: Variable) -> bool:
    """Whole numbers that were handed out, where measured ones would collide and cluster."""
    distinct, n = variable.distinct, len(variable.distinct)
    if n < 10 or not variable.is_whole or distinct[0] < 0 or names.names_a_measure(variable.name):
        return False
    steps = np.diff(variable.values[variable.codes >= 0])
    if (n > 0.9 * variable.filled and np.mean(steps == 1) > 0.98) or _restarts(variable):
        return True
    if n >= 20 and _is_long_code(variable):
        return True
    if n < 0.9 * variable.filled or Name.of(variable.name).has(TIME | FOLLOW_UP):
        return False
    collisions = n * np.log(2) / (2 * np.median(np.diff(distinct)))
    if collisions >= 7 and variable.filled - n <= collisions / 8:
        return True
    in_order = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.95
    return bool(n >= 20 and in_order and (distinct[0] >= 1e5 or is_even(distinct)))


def _restarts(variable: Variable) -> bool:
    """Counted from 1 in each class or site, so that no number is rarer than a higher one."""
    distinct, counts = variable.distinct, variable.counts
    is_count = len(distinct) >= 30 and distinct[0] <= 1 and distinct[-1] <= 1.05 * len(distinct)
    return bool(is_count and counts.max() <= 10 and np.mean(np.diff(counts) > 0) < 0.04)


def _is_long_code(variable: Variable) -> bool:
    if any(re.fullmatch(r"0\d{3,}", cell) for cell in variable.cells.sample()):
        return True
    distinct = variable.distinct
    low, high = distinct[[0, -1]]
    if low < 1e5 or high >= 10 ** len(str(int(low))) or len(distinct) < variable.filled / 20:
        return False
    spans_all = low < 2e5 and high > 9e5
    return bool(low >= 1e8 or ((low >= 1e6 or spans_all) and is_even(distinct)))


def is_even(distinct: Floats) -> bool:
    """Spread evenly from end to end, with no thin tails."""
    position = (distinct - distinct[0]) / (distinct[-1] - distinct[0])
    apart = np.abs(position - np.linspace(0, 1, len(distinct))).max()
    return bool(apart < max(0.06, 1.5 / np.sqrt(len(distinct))))
