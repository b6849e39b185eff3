"""What a column's name and its words say of its labels: people, categories, or neither."""

import re
import unicodedata
from typing import Literal

import numpy as np

from workup.checks import vocabulary as words
from workup.reading import names
from workup.reading.spelling import GAPS, UNKNOWNS, fold
from workup.reading.variables import Variable

Heading = Literal["subject", "bystander", "kind", ""]
Reading = Literal["full-name", "name", "proper", "ordinary", "code", "word"]

_WORD = re.compile(r"[^\W\d_]+")
_EMAIL = re.compile(r"\S+@\S+\.\w+")
_QUANTITY = re.compile(r"[<>≤≥(\[]|\d ?(-|–|to|\+|%|:)|\d[.,]\d|\d ?(mg|ml|kg|cm|mm|yrs?)\b")
_PARTICLES = frozenset({"van", "von", "der", "den", "de", "del", "da", "di", "la", "al", "bin"})
_MOST_READ = 100


def plain(text: str) -> str:
    """In lower case and without accents."""
    letters = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


def said(name: str) -> set[str]:
    """The words of a column's name, without the number that may follow them."""
    return {plain(word).rstrip("0123456789") for word in names.words(name)} - {""}


def heading(name: str) -> Heading:
    """`resident` and `seen_by` head people; `hospital` and `mother_occupation` head kinds."""
    own = said(name)
    if own <= words.SUBJECTS | words.BYSTANDERS | words.QUALIFIERS:
        if own & words.BYSTANDERS:
            return "bystander"
        if own & words.SUBJECTS:
            return "subject"
    return "kind" if (own | {word.removesuffix("s") for word in own}) & words.KINDS else ""


class Labels:
    """The commonest labels of a column of text, each read for what it seems to be."""

    def __init__(self, variable: Variable) -> None:
        cells = variable.cells
        common = np.argsort(-cells.counts, kind="stable")[:_MOST_READ]
        written = (cells.distinct[k].strip() for k in common)
        self.readings = [_read(cell) for cell in written if fold(cell) not in GAPS | UNKNOWNS]

    def share(self, *readings: Reading) -> float:
        return sum(each in readings for each in self.readings) / max(len(self.readings), 1)


def _read(cell: str) -> Reading:
    if _EMAIL.fullmatch(cell) or words.HAN_NAME.fullmatch(cell.replace(" ", "")):
        return "full-name" if "@" in cell else "name"
    written = [w for w in _WORD.findall(" ".join(_unjoined(cell))) if w not in _PARTICLES]
    own = [plain(word) for word in written]
    given = [word in words.GIVEN_NAMES for word in own]
    known = [is_given or w in words.SURNAMES for w, is_given in zip(own, given, strict=True)]
    long = [word for word in own if len(word) > 1]
    is_ordinary = any(word in words.ORDINARY for word in long)
    if 2 <= len(own) <= 5:
        has_initial = len(long) < len(own) and any(known)
        # Mary White is a name, and St Mary is not.
        is_first = given[0] and sum(word in words.ORDINARY for word in own) < 2
        is_given = is_first or (any(given) and ("," in cell or not is_ordinary))
        is_place = any(word in words.KINDS for word in own)
        if (own[0] in words.TITLES or is_given or has_initial) and not is_place:
            return "full-name"
    if is_ordinary or _QUANTITY.search(cell):
        return "ordinary"
    if any(known):
        return "name"
    if any(map(words.ORDINARY_FORM.fullmatch, long)):
        return "ordinary"
    if any(map(words.SURNAME_FORM.fullmatch, long)):
        return "name"
    if not long or any(map(str.isdigit, cell)):
        return "code"
    return "proper" if 2 <= len(own) <= 4 and all(w[0].isupper() for w in written) else "word"


def _unjoined(cell: str) -> list[str]:
    """AnnaSmith is two words, and McKay one."""
    return re.split(r"(?<=[a-z]{3})(?=[A-Z][a-z])", cell)
