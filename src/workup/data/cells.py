"""One column as it was written. Slow work is done once for each distinct cell."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints
from workup.data.numerals import decimal_mark, numeral
from workup.data.spelling import GAPS, UNKNOWNS, as_text, fold, key

LARGEST = 1e30
"""Models compute in single precision, so anything larger counts as unreadable."""

_PLAIN = {".": r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$", ",": r"^-?\d+,\d+$"}
_EITHER = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_STATA_GAP = re.compile(r"\.[a-z]")


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers, with the rows that needed interpreting."""

    values: Floats
    unreadable: Bools
    bounded: Bools
    unit: str = ""
    mark: str = ""
    guessed: bool = False
    """The column has cells such as 1,234, and none that shows what the separator means."""


@dataclass(frozen=True, eq=False)
class Cells:
    raw: Any
    """An array of floats, or Arrow text without nulls."""
    labels: dict[float, str] = field(default_factory=dict)
    """The value labels of a statistics package."""
    order: tuple[str, ...] = ()
    """The order of the categories, if the source declares one."""

    @classmethod
    def of(cls, values: Sequence[object]) -> "Cells":
        if all(
            v is None or type(v) is float or (type(v) is int and abs(v) < 2**53) for v in values
        ):
            return cls(np.array(values, dtype=float))
        text = [as_text(value).encode(errors="replace") for value in values]
        return cls(pa.array(text, pa.large_string()))

    def __len__(self) -> int:
        return len(self.raw)

    @property
    def is_text(self) -> bool:
        return not isinstance(self.raw, np.ndarray)

    def take(self, rows: Ints) -> "Cells":
        return replace(self, raw=self.raw.take(rows))

    @cached_property
    def _encoded(self) -> tuple[Ints, Any]:
        if self.is_text:
            encoded = self.raw.dictionary_encode()
            return encoded.indices.to_numpy(), encoded.dictionary
        codes, distinct = factorize(self.raw)
        return np.where(codes < 0, len(distinct), codes), np.append(
            distinct, [np.nan] * bool((codes < 0).any())
        )

    @property
    def codes(self) -> Ints:
        """Each row's position in `distinct`."""
        return self._encoded[0]

    @cached_property
    def distinct(self) -> list[str]:
        values = self._encoded[1]
        if self.is_text:
            return list(values.to_pylist())
        return [self.labels.get(value) or as_text(value) for value in values.tolist()]

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each distinct cell."""
        return np.bincount(self.codes, minlength=len(self._encoded[1]))

    def at(self, rows: Ints) -> list[str]:
        some = self.take(rows)
        return [some.distinct[code] for code in some.codes]

    def sample(self, most: int = 60) -> list[str]:
        """Some of the distinct cells of text that are not gaps, evenly spread."""
        values = self._encoded[1]
        cells = values[:: max(1, len(values) // most)].to_pylist() if self.is_text else []
        return [cell.strip() for cell in cells if fold(cell) not in GAPS]

    def as_text(self) -> "Cells":
        if self.is_text:
            return self
        return Cells(pa.array(self.distinct, pa.large_string()).take(self.codes))

    def text(self) -> pd.Series:
        """Each cell as written."""
        return pd.Series(self.as_text().raw, dtype=pd.StringDtype("pyarrow", np.nan))

    def series(self) -> pd.Series:
        """Numbers where nothing is lost by it, and otherwise the cells as written."""
        text = self.text()
        if self.labels or not text.str.fullmatch(r"|-?(0|[1-9]\d{0,14})(\.\d+)?(e.\d+)?").all():
            return text.mask(text == "")
        values = self.numbers(".").values
        return pd.Series(values.astype(np.int64) if (values % 1 == 0).all() else values)

    def without(self, missing: Collection[str]) -> "Cells":
        """The same, with gaps for the cells whose `key` is in `missing`."""
        if not missing:
            return self
        if self.is_text:
            kept = ["" if key(cell) in missing else cell for cell in self.distinct]
            return replace(self, raw=pa.array(kept, pa.large_string()).take(self.codes))
        codes = [found.point for found in map(numeral, missing) if found]
        codes += [code for code, label in self.labels.items() if key(label) in missing]
        return replace(self, raw=np.where(np.isin(self.raw, codes), np.nan, self.raw))

    def numbers(self, mark: str, *, unit: str | None = None, fallback: str = ".") -> Numbers:
        """Read as numbers. The column's own decimal mark wins over the table's `mark`.

        Cells may end in `unit`; if that is None, in the unit that most of them carry.
        """
        if not self.is_text:
            wild = np.abs(self.raw) > LARGEST
            return Numbers(np.where(wild, np.nan, self.raw), wild, np.zeros(len(wild), bool))
        values, own = _plain(self._encoded[1], points_may_group=(mark or fallback) == ",")
        rest = np.flatnonzero(np.isnan(values))
        texts = self._encoded[1].take(rest).to_pylist() if len(rest) else []
        found = [numeral(text) for text in texts]
        own = own or decimal_mark(found)
        if unit is None:
            units: Counter[str] = Counter()
            for position, number in zip(rest, found, strict=True):
                units[number.unit if number else ""] += self.counts[position] * bool(number)
            units[""] += self.counts[~np.isnan(values)].sum() if texts else 0
            unit = units.most_common(1)[0][0]
        unreadable, bounded = np.zeros((2, len(values)), dtype=bool)
        used = own or mark or fallback
        for position, text, number in zip(rest, texts, found, strict=True):
            # Among plain numbers, H and L flag a result as high or low: not hours and litres.
            is_flag = unit in ("", "h", "l") and text.rstrip().endswith(("H", "L"))
            allowed = ("", unit, "h", "l") if is_flag else ("", unit)
            if number and number.unit in allowed and abs(number.point) <= LARGEST:
                values[position] = number.comma if used == "," else number.point
                bounded[position] = number.bounded
            else:
                unreadable[position] = not is_gap_among_numbers(text)
        guessed = not (own or mark) and any(n and n.point != n.comma for n in found)
        rows = self.codes
        return Numbers(values[rows], unreadable[rows], bounded[rows], unit, used, guessed)


def factorize(values: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Each value's position among the sorted distinct ones (-1 for NaN), and those.

    Hashing keeps the time in step with the rows; sorting is quicker for a few.
    """
    if len(values) > 2000:
        return cast(tuple[Ints, NDArray[Any]], pd.factorize(values, sort=True))
    known = values == values
    distinct = np.unique(values[known])
    return np.where(known, np.searchsorted(distinct, values), -1), distinct


def is_gap_among_numbers(text: str) -> bool:
    folded = fold(text)
    return (
        folded in GAPS
        or folded in UNKNOWNS
        or folded == "none"
        or bool(_STATA_GAP.fullmatch(folded))
    )


def _plain(text: Any, *, points_may_group: bool) -> tuple[Floats, str]:
    """The values of the cells that can be read only one way, and the decimal mark of most."""
    values = np.full(len(text), np.nan)
    if len(text) < 4:  # Arrow would spend longer compiling its patterns than Python does reading.
        return values, ""
    text, votes = pc.ascii_trim_whitespace(text), {"": 0}
    for mark, pattern in _PLAIN.items():
        plain = pc.match_substring_regex(text, pattern)
        if mark == "," or points_may_group:
            plain = pc.and_not(plain, pc.match_substring_regex(text, _EITHER))
        chosen = text.filter(plain)
        found = (pc.replace_substring(chosen, ",", ".") if mark == "," else chosen).cast("float64")
        values[plain.to_numpy(zero_copy_only=False)] = found.to_numpy()
        votes[mark] = int(np.count_nonzero(np.modf(found.to_numpy())[0]))
        if len(chosen) == len(text):
            break
    values[np.abs(values) > LARGEST] = np.nan
    return values, max(votes, key=votes.__getitem__)
