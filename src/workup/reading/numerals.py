"""Numbers as people write them: 1,5 and 1 234.5, (3), <5 and 72 kg."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from workup.reading.spelling import fold

UNIT = (
    r"%|°\s?[cf]?|kg|g|mg|mcg|μg|lbs?|cm|mm|m|in|ml|l|fl|pg|mm\s?hg|kpa|bpm|iu|ms|s|sec|mins?|h|hrs?"
    r"|hours?|days?|weeks?|months?|y|yrs?|years?|yo|jahre|años|ans|u|cc|cm[23]|m2|cm\s?h2o|mmol|meq|gy"
    r"|(?:[a-zμ]{0,6}|[x×*]\s?10[\^*e]?\d\d?)(?:\s?/\s?(?:1[.,]73\s?|24\s?)?[a-zμ]{1,4}\^?[23]?)+"
)
_FLAG = r"\s*(?:[*!↑↓]+|[(\[](?:h|l|n|high|low|normal)[)\]])|\s+(?:hh?|ll?|high|low)"
"""How a laboratory marks a result beyond its reference range."""
_TWO_PARTS = (
    (re.compile(r"([1-4]\d) ?\+ ?([0-6])"), 7, "weeks"),
    (re.compile(r"([1-7]) ?(?:['’]|ft) ?(1[01]|\d) ?(?:[\"”]|''|in)?"), 12, "ft"),
)
"""Weeks and days of gestation, and feet and inches: each with its parts to a unit."""
_NUMERAL = re.compile(
    r"[~≈]?(?P<bound>[<>]=?|[≤≥])?\s*(?P<open>\()?(?P<sign>[-+−–])?\s*[$€£]?\s*"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d)(?P<power>e[-+]?\d{1,3})?"
    rf"(?P<minus>-)?(?P<plus> ?\+| (?:or|and) (?:older|over|more))?(?(open)\))"
    rf"\s*(?:[$€£]|(?P<unit>{UNIT}))?(?:{_FLAG})?"
)
_BARE = re.compile(r"-?[0-9]+(?:(\.)(?![0-9]{3}$)[0-9]+)?")
"""Most numbers, and none that needs interpreting."""
_FORMS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}


class Numeral(NamedTuple):
    point: float
    comma: float
    """Its value with either decimal mark. They differ only for the likes of 1,234 and 1.234."""
    mark: str
    """The decimal mark that it gives evidence of, if any."""
    bounded: bool
    unit: str


def numeral(text: str) -> Numeral | None:
    """`<x` counts as half of x, and `>x` and `x+` as x."""
    if bare := _BARE.fullmatch(text):
        return Numeral(float(text), float(text), bare[1] or "", False, "")
    # Exports write '12 or ="12" to keep a spreadsheet from changing the number.
    folded = fold(text).lstrip("'=").strip('"').replace("·", ".")
    if not (found := _NUMERAL.fullmatch(folded)):
        return _in_two_parts(folded)
    digits = re.sub("[ '’]", "", found["digits"])
    readings = {
        mark: float(digits.replace(other, "").replace(mark, ".") + (found["power"] or ""))
        for mark, other in (".,", ",.")
        if _FORMS[mark].fullmatch(digits)
    }
    if not readings:
        return None
    mark, value = next(iter(readings.items()))
    negative = found["open"] or found["minus"] or found["sign"] not in (None, "+")
    below = found["bound"] in ("<", "<=", "≤") and not negative
    scale = -1 if negative else 0.5 if below else 1
    return Numeral(
        scale * readings.get(".", value),
        scale * readings.get(",", value),
        mark if len(readings) == 1 else "",
        bool(found["bound"] or found["plus"]),
        found["unit"] or "",
    )


def _in_two_parts(text: str) -> Numeral | None:
    for pattern, parts, unit in _TWO_PARTS:
        if found := pattern.fullmatch(text):
            value = round(int(found[1]) + int(found[2]) / parts, 2)
            return Numeral(value, value, "", False, unit)
    return None


def unit_in(name: str) -> str:
    """The unit that ends a name such as `weight_kg` or `Glucose (mg/dL)`, or else per cent."""
    found = re.search(rf"[ _(\[]({UNIT})[)\]]?$", fold(name))
    return found[1] if found else "%"


def decimal_mark(numerals: Iterable[Numeral | None]) -> str:
    """The mark that most of these give evidence of; empty if none does."""
    votes = Counter(found.mark for found in numerals if found and found.mark)
    return max(".,", key=votes.__getitem__) if votes else ""
