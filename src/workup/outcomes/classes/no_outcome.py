"""Which values of an outcome column say that there is no outcome."""

import re
from dataclasses import dataclass

from workup.reading.cells import Cells
from workup.reading.choices import Choices
from workup.reading.numerals import numeral
from workup.reading.spelling import GAPS, NO, YES, as_text, key, says_no_value

CODES = frozenset(
    {"77", "88", "97", "98", "99", "777", "888", "997", "998", "999", "7777", "8888", "9999"}
    | {"-7", "-8", "-9", "-77", "-88", "-98", "-99", "-999"}
)
LARGE = 0.2
"""A word that could be a class is one if this share of the outcomes have it."""
_DOUBTFUL = re.compile(r"nr|n\.?d|n\.b|pending|declined|(patient |treatment )?refus(ed|al).*")
"""No response or not recorded; no disease or not done; refused the treatment or the question."""
_BESIDE = {"nr": {"r", "cr", "pr", "vgpr", "pcr", "svr", "sd", "pd"}, "nd": {"d", "detected"}}
"""Classes beside which an abbreviation is a class too."""


@dataclass(frozen=True)
class NoOutcome:
    missing: frozenset[str]
    """The keys of the values that are no outcome, other than plain gaps."""
    unclear: frozenset[str]
    """Large classes that may as well be no outcome, since yes and no leave no room for them."""


def find(cells: Cells, choices: Choices) -> NoOutcome:
    rows: dict[str, int] = {}
    for cell, count in zip(cells.distinct[:1000], cells.counts.tolist(), strict=False):
        if (word := key(cell)) not in GAPS:
            rows[word] = rows.get(word, 0) + count
    positive = {key(part) for given in choices.positive for part in (given, *given.split(","))}
    positive |= {key(text) for code, text in cells.labels.items() if as_text(code) in positive}
    named = set(choices.missing.get(choices.target, ()))
    everywhere = choices.missing.get(None, set())
    # --missing 0 is meant for the predictors if 0 is one of two outcomes.
    if sum(not says_no_value(word) for word in rows.keys() - named - everywhere) > 1:
        named |= everywhere
    words = rows.keys() - named
    excuses = {word for word in words if says_no_value(word)} - positive
    doubtful = set(filter(_DOUBTFUL.fullmatch, excuses))
    if choices.target in choices.keep:
        return NoOutcome(frozenset((named - positive) | (excuses - doubtful)), frozenset())
    codes = _codes(words - excuses, cells.labels) - positive
    rest = words - excuses - codes
    if len(rest) < 2:  # Accepted or refused; retained or lost to follow-up.
        unknown = {word for word in excuses - doubtful if not re.search("lost|ltfu", word)}
        return NoOutcome(frozenset((named - positive) | unknown | codes), frozenset())
    large = {word for word in doubtful if rows[word] >= LARGE * sum(rows[w] for w in words)}
    classes = large | {word for word in doubtful if rest & _BESIDE.get(word, set())}
    missing = (named - positive) | (excuses - classes) | codes
    return NoOutcome(frozenset(missing), frozenset(large if _is_answer(rest) else ()))


def unused_codes(classes: list[str]) -> set[str]:
    """The customary codes that would be no outcome beside these classes."""
    words = {*classes, *CODES}
    return (_codes(words, {}) | _codes(words | {"9"}, {}) | _codes(words | {"7", "9"}, {})) - {
        *classes
    }


def _is_answer(words: set[str]) -> bool:
    return bool(words & YES and words & NO and words <= YES | NO)


def _codes(words: set[str], labels: dict[float, str]) -> set[str]:
    """Numbers such as 9 and 99 beside named classes, or well apart from a short scale."""
    digits = words & {"7", "8", "9"}
    labelled = {
        key(text) for code, text in labels.items() if as_text(code) in CODES or code in (7, 8, 9)
    }
    if _is_answer(rest := words - CODES - digits - labelled - {"none"}):
        return words - rest
    rest = words - CODES - digits
    if len(rest) < 2:
        return set()
    if not any(map(numeral, rest)):
        return words - rest
    if not (scale := rest - {"none"}) <= set(map(str, range(-1, 7))):
        is_short = scale <= set(map(str, range(-1, 21)))
        return words & CODES if is_short else set()
    top = max(map(int, scale))
    # Surveys write 7 for a refusal and 9 for "don't know" beside as many as five answers.
    is_apart = digits == {"7", "9"} and top <= 5
    apart = {d for d in digits if is_apart or min(map(int, digits)) >= top + 3}
    below = {"-1"} & scale if "0" not in scale and len(scale) > 2 else set()
    return (words & CODES) | apart | below | (words & {"none"})
