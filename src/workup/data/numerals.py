"""Numbers as people write them: 1,5 and 1 234.5, (3), <5 and 72 kg."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from workup.data.spelling import fold

UNIT = (
    r"%|°\s?[cf]?|kg|g|mg|mcg|μg|lbs?|cm|mm|m|in|ml|l|fl|pg|mm\s?hg|kpa|bpm|iu|ms|s|sec|mins?|h|hrs?"
    r"|hours?|days?|weeks?|months?|y|yrs?|years?|[a-zμ]{0,5}(?:/[a-zμ]{1,4}[23]?)+"
)
_NUMERAL = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])?\s*(?P<open>\()?(?P<sign>[-+−–])?\s*[$€£]?\s*"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d)(?P<power>e[-+]?\d{1,3})?"
    rf"(?P<minus>-)?(?P<plus> ?\+)?(?(open)\))\s*(?:[$€£]|(?P<unit>{UNIT}))?"
)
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
    if not (found := _NUMERAL.fullmatch(fold(text))):
        return None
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


def decimal_mark(numerals: Iterable[Numeral | None]) -> str:
    """The mark that most of these give evidence of; empty if none does."""
    votes = Counter(found.mark for found in numerals if found and found.mark)
    return max(".,", key=votes.__getitem__) if votes else ""
