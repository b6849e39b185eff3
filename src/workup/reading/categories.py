"""Cells as categories: which spellings are one level, what it is called, and in what order."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Ints
from workup.core.findings import SMALLEST_GROUP
from workup.reading.cells import Cells
from workup.reading.numerals import numeral
from workup.reading.spelling import (
    GAPS,
    NO,
    SYNONYMS,
    UNKNOWNS,
    YES,
    code_key,
    fold,
    key,
    says_no_value,
    tidy,
)

_SCALES = [
    scale.split(",")
    for scale in (
        "none,no,absent,normal,trace,minimal,slight,mild,moderate,marked,severe,very severe,"
        "critical",
        "none,very low,low,below normal,normal,medium,intermediate,moderate,borderline,"
        "above normal,high,well above normal,very high",
        "none,not at all,a little,some,somewhat,moderate,marked,quite a bit,a lot,very much",
        "never,rarely,seldom,occasionally,sometimes,often,frequently,usually,very often,always",
        "very poor,poor,fair,average,good,very good,excellent",
        "strongly disagree,disagree,neutral,agree,strongly agree",
        "underweight,normal,overweight,obese",
        "small,medium,large",
        "0,i,ia,ib,ic,ii,iia,iib,iic,iii,iiia,iiib,iiic,iv,iva,ivb,ivc,v,vi",
    )
]
_DASHES = ("-", "–", "—", "−")
_GRADES = {
    word: grade
    for grade, words in enumerate(
        (
            (*_DASHES, "(-)", "(−)", "0", "neg", "negative", "negativ", "nil", "none", "absent"),
            ("trace", "tr", "±", "+-", "+/-", "-/+", "(±)", "(+-)", "(+/-)"),
            ("(+)",),
            *(("++++"[:k], f"{k}+", f"{k} +", f"({k}+)", str(k)) for k in range(1, 5)),
        )
    )
    for word in words
} | {"(++)": 4, "(+++)": 5, "(++++)": 6}
"""A dipstick or a stain, graded in pluses: each spelling, with its rank."""
_RANK = re.compile(r"^(?:stage|grade|class|nyha|asa) ?")
_BAND = re.compile(
    r"(?P<below><=?|≤|under )?(?P<above>>=?|≥|over )?[\[( ]?(?P<start>\d+(?:\.\d+)?)(?: ?%)?"
    r"(?P<end> ?(?:-|–|to|,) ?\d+(?:\.\d+)?[\])]?| ?\+| or (?:more|older))?(?: ?%| [a-z]+)?"
)


@dataclass(frozen=True, eq=False)
class Categories:
    """Every level of a column, however rare. Levels are numbered as they come."""

    cells: Cells
    keys: list[str]
    of_cell: Ints
    """The level of each distinct cell; -1 for a gap."""
    synonyms: dict[str, int]

    @classmethod
    def of(
        cls, cells: Cells, gaps: frozenset[str] = GAPS, spell: Callable[[str], str] = key
    ) -> "Categories":
        """Cells are one level if `spell` makes them equal, or if they are synonyms."""
        keys = [spell(cell) for cell in cells.each()]
        graded = grades(cells)
        gaps = gaps - {*graded, "-"} if "+" in keys and not graded else gaps - {*graded}
        sides = _sides(keys, cells.counts, gaps) or graded
        first: dict[int, str] = {}
        for position, spelling in enumerate(keys if sides else ()):
            if spelling in sides and spelling not in gaps:
                keys[position] = first.setdefault(sides[spelling], spelling)
        # Python's own dictionary would hold a number for each of a million identifiers.
        of_cell, found = pd.factorize(np.array([None if k in gaps else k for k in keys], object))
        levels = found.tolist()
        synonyms = {w: levels.index(first[side]) for w, side in sides.items() if side in first}
        return cls(cells, levels, of_cell, synonyms)

    @property
    def codes(self) -> Ints:
        """Each row's level; -1 for a gap."""
        return self.of_cell.take(self.cells.encoded.indices)

    @cached_property
    def _written(self) -> dict[int, list[tuple[str, int]]]:
        written = defaultdict(list)
        tally = zip(self.cells.distinct, self.cells.counts.tolist(), strict=True)
        for level, cell_and_count in zip(self.of_cell.tolist(), tally, strict=True):
            written[level].append(cell_and_count)
        return written

    def label(self, level: int) -> str:
        """The plainest of the usual spellings."""
        written = self._written[level]
        most = max(count for _, count in written)
        usual = [cell for cell, count in written if count >= most / 3]
        chosen = min(
            usual, key=lambda c: (c != tidy(c), c.isupper(), -len(key(c)), not c.islower(), c)
        )
        spelling = key(chosen)
        if self.keys[level] != spelling and self.keys[level] == tidy(chosen):
            return tidy(chosen)
        if spelling in ("true", "false"):
            return spelling.title()
        return spelling if spelling != fold(chosen) and numeral(chosen) else tidy(chosen)

    def spellings(self, levels: Sequence[int]) -> dict[str, int]:
        """Each way of writing these levels, with its position among them."""
        known = {self.keys[level]: level for level in levels} | self.synonyms
        coded = {key(code): known.get(key(name), -1) for code, name in self.cells.names.items()}
        if coded:  # A code means what its name says, though "1" or "m" usually means another.
            known = {word: k for word, k in known.items() if word in self.keys or word not in coded}
        coded |= {
            _pair(code, name): coded[key(code)] for code, name in self.cells.overruled.items()
        }
        position = {level: k for k, level in enumerate(levels)}
        return {
            word: position[level] for word, level in (coded | known).items() if level in position
        }

    def arranged(self, levels: Sequence[int], order: Sequence[str] = ()) -> tuple[list[int], bool]:
        """These levels in order, and whether that order means something."""
        keys = [self.keys[level] for level in levels]
        ranks = _declared(keys, order or self.cells.order) or _on_a_scale(keys, grades(self.cells))
        if ranks:
            ranked = sorted(zip(ranks, levels, strict=True))
            return [level for _, level in ranked], bool(order) or len(levels) > 2
        is_answer = set(keys) <= NO | YES | {"-"}
        places = [(is_answer and word in YES, _natural(word)) for word in keys]
        return [level for _, level in sorted(zip(places, levels, strict=True))], False


def _pair(code: str, name: str) -> str:
    return key(f"{key(code)} labelled {key(name)}")


def look_up(cells: Cells, spellings: dict[str, int]) -> Ints:
    """Each row's level; -1 for a gap, and -2 for a spelling that is not among `spellings`."""
    coded = {key(name): spellings.get(key(code), -2) for code, name in cells.names.items()}
    # A dictionary may have overruled this very label of the training file.
    pairs = {name: _pair(code, name) for code, name in cells.names.items()}
    overruled = {name: spellings[pair] for name, pair in pairs.items() if pair in spellings}
    # A spreadsheet drops the zeros of a code. What is left may fit one level, or several.
    loose: dict[str, int] = {}
    for word, level in spellings.items():
        loose[key(word)] = level if loose.get(key(word), level) == level else -2
    # Among codes of several lengths, 117 that is written out is not 0117.
    has_zeros = any(key(word) != word for word in spellings)
    is_strict = has_zeros and len({len(word) for word in spellings if word[:1].isdigit()}) > 1

    def level_of(cell: str) -> int:
        if cell in overruled:
            return overruled[cell]
        if cells.is_text and code_key(cell) in spellings:
            return spellings[code_key(cell)]
        if cells.is_text and is_strict and re.match(r"\d{3}", cell.strip()):
            return -2
        if (word := key(cell)) in loose:
            return loose[word]
        if word in GAPS:
            return spellings.get("", -1)
        found = coded.get(word, -2)
        return -1 if found == -2 and says_no_value(word) else found

    return np.array(list(map(level_of, cells.distinct)), dtype=np.int64)[cells.codes]


def grades(cells: Cells) -> dict[str, int]:
    """If the column is graded in pluses, such as -, trace, 1+ and 2+: each spelling's rank."""
    if (
        not cells.is_text
        or len(cells.encoded.dictionary) > 40
        or not any("+" in fold(c) for c in cells.distinct)
    ):
        return {}
    rows = Counter[str]()
    pluses = 0
    for cell, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        rows[word := key(cell)] += count
        pluses += count if word in _GRADES and "+" in fold(cell) else 0
    held = {word: count for word, count in rows.items() if word in _GRADES}
    strays = sum(n for word, n in rows.items() if word not in held and not says_no_value(word))
    positive = sum(count for word, count in held.items() if _GRADES[word] > 1)
    is_signed = all(word.isdigit() for word in held)  # Such as 0, +1 and +2.
    if is_signed or pluses <= 0.9 * positive or strays > 0.1 * sum(held.values()):
        return {}
    dashes = sum(rows[dash] for dash in _DASHES)
    if (
        dashes < sum(count for word, count in held.items() if _GRADES[word] == 0) / 2
        and not rows["+"]
    ):
        # Negatives are written in another way, so a dash is a test that was not done.
        return {word: grade for word, grade in _GRADES.items() if word not in _DASHES}
    return _GRADES


def _sides(keys: list[str], counts: Ints, gaps: frozenset[str]) -> dict[str, int]:
    """If the column is a pair such as yes and no: each spelling of either, and which it is."""
    if len(keys) > 100:
        return {}
    present = set(keys) - gaps - UNKNOWNS - {"none"}
    common = present & {k for k, count in zip(keys, counts, strict=True) if count >= SMALLEST_GROUP}
    for first, second in SYNONYMS:
        first = first | {"-"} if "+" in present else first
        # N and T are as likely to be normal and tumour.
        if (
            present & first
            and present & second
            and common <= first | second
            and present != {"n", "t"}
        ):
            return dict.fromkeys(sorted(first), 0) | dict.fromkeys(sorted(second), 1)
    return {}


def _declared(keys: list[str], order: Sequence[str]) -> list[float]:
    rank = {key(level): float(position) for position, level in enumerate(order)}
    rank |= {code_key(level): float(position) for position, level in enumerate(order)}
    return [rank[word] for word in keys] if set(keys) <= set(rank) else []


def _on_a_scale(keys: list[str], graded: dict[str, int]) -> list[float]:
    """Ranks for a well-known scale, or for bands such as <40, 40-59 and 60+."""
    if set(keys) <= set(graded):
        return [graded[word] for word in keys]
    bare = [_RANK.sub("", word) for word in keys]
    for scale in _SCALES:
        if set(bare) <= set(scale):
            return [scale.index(word) for word in bare]
    bands = [band for band in map(_BAND.fullmatch, bare) if band]
    is_graded = all(word != full for word, full in zip(bare, keys, strict=True))
    if len(bands) == len(keys) and (
        is_graded or any(b["below"] or b["above"] or b["end"] for b in bands)
    ):
        return [float(b["start"]) + 1e-6 * (bool(b["above"]) - bool(b["below"])) for b in bands]
    return []


def _natural(word: str) -> list[tuple[int, float, str]]:
    """Sorts -1 before 1, and T2 before T10."""
    parts = re.split(r"(^-\d+|\d+(?:\.\d+)?)", word)
    return [(0, float(part), "") if k % 2 else (1, 0, part) for k, part in enumerate(parts) if part]
