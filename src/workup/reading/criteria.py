"""Inclusion criteria such as `age >= 18`, read by one rule in training and for new patients."""

import operator
import re

import numpy as np

from workup.core.arrays import Bools
from workup.core.errors import OptionError, nearest
from workup.reading import dates
from workup.reading.categories import look_up
from workup.reading.cells import Cells
from workup.reading.profile import Criterion
from workup.reading.spelling import as_text, code_key, key, tidy
from workup.reading.table import RawTable
from workup.reading.variables import Variable

_SIGNS = {
    "≥": ">=",
    "≤": "<=",
    "=>": ">=",
    "=<": "<=",
    "≠": "!=",
    "<>": "!=",
    "==": "=",
    "in": "=",
    "not in": "!=",
}
_SIGN = re.compile(r">=|<=|=>|=<|!=|<>|==|[≥≤≠<>=]|(?<= )(?:not )?in(?= )", re.IGNORECASE)
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_EXAMPLES = (
    'Give a column, a sign and a value, such as "age >= 18", "sex = female" or "stage in I,II". '
    "Repeat --include for each rule."
)


def judge(rule: Criterion, table: RawTable) -> tuple[Bools, Bools]:
    """The rows that meet it, and those that fail it. A row with a gap does neither."""
    name = table.find(rule.column)
    cells = table.columns[name].without(rule.missing)
    if rule.spellings:
        found = look_up(cells, rule.spellings)
        known, holds = found != -1, found >= 0
    else:
        values = _numbers(name, cells, table, rule.is_date)
        known, compare = ~np.isnan(values), _COMPARISONS.get(rule.sign)
        holds = compare(values, rule.numbers[0]) if compare else np.isin(values, rule.numbers)
    holds = ~holds if rule.sign == "!=" else holds
    return known & holds, known & ~holds


def split(text: str, table: RawTable) -> tuple[str, str, str]:
    """The column, the sign and the rest. A column's own name may hold a sign."""
    cuts = [(text[: at.start()].strip(" `'\""), at) for at in _SIGN.finditer(text)]
    if not cuts:
        raise OptionError(f"--include cannot be {text!r}.", _EXAMPLES)
    name, at = next((cut for cut in reversed(cuts) if table.match(cut[0])), cuts[0])
    return table.find(name), _SIGNS.get(at[0].lower(), at[0]), text[at.end() :].strip()


def criterion(v: Variable, sign: str, value: str, table: RawTable) -> Criterion:
    """`v` is the column as training reads it, with its missing codes."""
    missing = (*v.rule.missing, *map(as_text, v.rule.codes))
    is_date, parts = (
        v.kind == "date",
        [part.strip(" '\"") for part in value.strip("[]()").split(",")],
    )
    text = tidy(f"{v.name} {sign} {value}")
    if v.categories:
        levels = _levels(v, sign, [value.strip("'\"")], parts, text)
        spellings = dict.fromkeys(v.categories.spellings(levels), 0)
        return Criterion(text, v.name, sign, spellings=spellings, missing=missing)
    given = Cells.of([value.strip("'\"")] if sign in _COMPARISONS else parts)
    if is_date and not all(re.fullmatch(r"\d{4}-\d\d-\d\d", day) for day in given.distinct):
        raise OptionError(f"--include cannot be {text!r}.", "Write a date as 2024-01-31.")
    numbers = _numbers(v.name, given, table, is_date)
    if np.isnan(numbers).any() or (not is_date and given.numbers(table.mark).bounded.any()):
        raise OptionError(f"--include cannot be {text!r}: {v.name} holds numbers.", _EXAMPLES)
    return Criterion(text, v.name, sign, tuple(numbers.tolist()), missing=missing, is_date=is_date)


def _levels(v: Variable, sign: str, whole: list[str], parts: list[str], text: str) -> list[int]:
    assert v.categories
    order, is_ordered = v.categories.arranged(range(len(v.categories.keys)))
    known = v.categories.spellings(order)
    places = []
    for part in whole if {key(whole[0]), code_key(whole[0])} & known.keys() else parts:
        if (place := known.get(code_key(part), known.get(key(part)))) is None:
            raise OptionError(
                f"--include cannot be {text!r}: no row of {v.name} holds {part!r}.",
                nearest(part, map(v.categories.label, order)),
            )
        places.append(place)
    if sign not in _COMPARISONS:
        return [order[place] for place in places]
    if not is_ordered or len(places) > 1:
        raise OptionError(
            f"--include cannot be {text!r}: the categories of {v.name} have no order.",
            f'List those to include, as in "{v.name} in a,b".',
        )
    if levels := [level for k, level in enumerate(order) if _COMPARISONS[sign](k, places[0])]:
        return levels
    raise OptionError(f"No row meets --include {text!r}.", "Check its sign.")


def _numbers(name: str, cells: Cells, table: RawTable, is_date: bool) -> np.ndarray:
    if is_date:
        return np.floor(dates.days(name, cells, table.mark))
    return cells.numbers(table.mark, fallback=table.likely_mark).values
