"""Later measurements that only the columns beside them show to be so."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from workup.checks.timing_names import Name, vocabulary
from workup.core.arrays import Floats
from workup.reading.variables import Variable

_NUMBERED = re.compile(r"(.*\D)([0-9]+)")
_NO_STEM = re.compile(r"^.$|\d[.,]$")
"""One letter, as in `p50`, or the start of a decimal."""
_YEAR = re.compile(r"\b(?:in|by|to|until) ((?:19|20)\d\d)\b")
_MEASURED = vocabulary("missing miss measured observed available complete completed attended")
_AGE = vocabulary("age")
_ENTRY = vocabulary(
    "start entry baseline bl enrolment enrollment inclusion randomisation randomization years"
)
_BEFELL = vocabulary("at when onset diagnosis diagnosed diag dx event")


def after_zero(amounts: Mapping[str, Variable]) -> list[str]:
    """`sbp12` beside `sbp0`, and `cd420` beside `cd40`."""
    numbered = defaultdict[str, dict[str, str]](dict)
    for column in amounts:
        if match := _NUMBERED.fullmatch(column):
            numbered[match[1]][match[2]] = column
    series: dict[tuple[str, int], str] = {}
    stems: dict[str, str] = {}
    for prefix, columns in numbered.items():
        # Items, genes and pixels are numbered one by one.
        numbers = sorted(map(int, columns))
        if _NO_STEM.search(prefix) or any(b - a == 1 for a, b in pairwise(numbers)):
            continue
        for digits, first in columns.items():
            if digits.endswith("0") and len(digits) <= 2:
                stem = digits[:-1]
                for other, column in columns.items():
                    when = other.removeprefix(stem)
                    if other.startswith(stem) and 0 < len(when) <= 3 and int(when):
                        series[first, int(when)], stems[first] = column, stem
    shared = Counter(when for _, when in series)
    found = []
    for (first, _), column in series.items():
        times = [when for other, when in series if other == first]
        # `cd117` is no repeat of `cd10`, unless something else is measured at 17 too.
        is_clear = not stems[first] or any(shared[when] > 1 and when > 9 for when in times)
        is_one_test = all(when % 15 == 0 for when in times)  # Minutes, as in a glucose test.
        if is_clear and not is_one_test and _is_alike(amounts[first], amounts[column]):
            found.append(column)
    return found


def _is_alike(one: Variable, other: Variable) -> bool:
    """On one scale, and correlated beyond chance."""
    pairs = np.array([one.values, other.values])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if pairs.shape[1] < 20 or not pairs.std(axis=1).all():
        return False
    low, high = np.sort(np.abs(pairs).mean(axis=1))
    return bool(high <= 3 * low and np.corrcoef(pairs)[0, 1] > max(0.2, 3 / len(pairs.T) ** 0.5))


def of_a_later_year(names: Mapping[str, Name]) -> list[str]:
    """Where most of the dated columns are "in 1971": those that name 1982."""
    dated = Counter(
        year
        for name in names.values()
        for year in {year for phrase in name.phrases for year in _YEAR.findall(" ".join(phrase))}
    )
    start = min(dated, key=lambda year: (-dated[year], year), default="")
    if dated[start] < 3:
        return []
    years = [year for year in dated if year > start]
    return [
        column
        for column, name in names.items()
        if any(year in name.words or year[2:] in name.phrases[0] for year in years)
    ]


def ages_after_entry(amounts: Mapping[str, Variable], names: Mapping[str, Name]) -> list[str]:
    """The age at something that befell only some patients, when they were older than at entry."""
    ages = {n: v.values for n, v in amounts.items() if names[n].has(_AGE)}
    at_entry = [values for n, values in ages.items() if names[n].only(_AGE, _ENTRY)]

    def is_later(age: Floats, entry: Floats) -> bool:
        years = (age - entry)[~np.isnan(age + entry)]
        is_of_some = 20 <= len(years) <= 0.9 * np.isfinite(entry).sum()
        return bool(is_of_some and (years > 0).mean() > 0.75)

    of_events = (n for n in ages if names[n].has(_BEFELL))
    return [n for n in of_events if any(is_later(ages[n], entry) for entry in at_entry)]


def marks_gaps(mark: Variable, name: Name, repeat: Variable) -> bool:
    """It says who came back. `male` may match the gaps of `psa_6m` too, but says more."""
    if len(mark.distinct) != 2 or not (name.has(_MEASURED) or len(mark.name) <= 2):
        return False
    is_gap = repeat.codes < 0
    return any(np.array_equal(mark.codes == code, is_gap) for code in (0, 1))
