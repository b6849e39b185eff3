"""Units of time, as names, labels and cells give them."""

import re

from workup.checks.labels import plain
from workup.checks.timing_names import DAYS_IN
from workup.reading.names import words

DAYS = {
    "minutes": 1 / 1440,
    "hours": 1 / 24,
    "days": 1.0,
    "weeks": 7.0,
    "months": 365.25 / 12,
    "years": 365.25,
}
_SPELLINGS = (
    {word: min(DAYS, key=lambda unit: abs(DAYS[unit] - days)) for word, days in DAYS_IN.items()}
    | dict.fromkeys(("min", "mins", "minute", "minutes"), "minutes")
    | {"maanden": "months", "jaren": "years"}
)
_GLUED = re.compile(r"(?:hours|days|weeks|months?|mths?|years|yrs?)$|^(?:days|weeks|months|years)")


def spelled(word: str) -> str:
    """Such as years for `y`, `yr` or `Jahre`; empty if it is no unit of time."""
    return _SPELLINGS.get(plain(word).strip(" ."), "")


def unit_in(name: str) -> str:
    """That of `os_months`, `fu_y`, `pyears` or "5-year survival (days)"."""
    said = [plain(word) for word in words(name)]
    for before, word in reversed(list(zip(["", *said], said, strict=False))):
        if len(word) == 1 and not (before and word == said[-1] and word in "my"):
            continue
        glued = _GLUED.search(word)
        unit = spelled(word) or (spelled(glued[0]) if glued else "")
        if unit and not re.search(r"\d", word if glued and word[0].isdigit() else before[:1]):
            return unit
    return ""


def without_unit(name: str) -> tuple[str, ...]:
    """What `os_months` and `OS (days)` have in common."""
    return tuple(word for word in words(name) if not spelled(word))


def factor(unit: str, to: str) -> float:
    """1 unless both are known."""
    return DAYS[unit] / DAYS[to] if unit in DAYS and to in DAYS else 1.0


def factors(unit: str) -> list[float]:
    """By which times grow when they are written in another unit; if `unit` is not known, in any."""
    own = [unit] if unit in DAYS else DAYS
    return sorted({factor(one, other) for one in own for other in DAYS if other != one})
