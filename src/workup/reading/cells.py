"""One column as it was written. Slow work is done once for each distinct cell."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workup.core.arrays import Bools, Floats, Ints
from workup.reading.encoded import LONG, SHORT, Indexed, decoded, factorize
from workup.reading.numerals import Numeral, decimal_mark, numeral
from workup.reading.spelling import GAPS, SPELLED_CODE, UNKNOWNS, as_text, code_key, fold, key
from workup.reading.units import Analyte, converted

LARGEST = 1e30
"""Models compute in single precision, so anything larger counts as unreadable."""

_PLAIN = r"^-?((\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?|\d+,\d+)$"
_EITHER = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
RANGE = re.compile(r"(-inf|-?\d+(?:\.\d+)?) to (inf|-?\d+(?:\.\d+)?)")
_STATA_GAP = re.compile(r"\.[a-z]")
_LOSSLESS = re.compile(r"|-?(0|[1-9]\d{0,14})(\.\d+)?(e.\d+)?", re.ASCII)
_TEXT = pd.StringDtype("pyarrow", np.nan)


class _Plain(NamedTuple):
    """The cells of some text that are only digits and a decimal mark."""

    values: Floats
    """NaN for every other cell."""
    comma: Bools
    either: Bools
    """The likes of 1,234 and 1.234."""

    @classmethod
    def of(cls, text: Any) -> "_Plain":
        if len(text) > LONG:
            parts = [cls.of(text.slice(start, LONG)) for start in range(0, len(text), LONG)]
            return cls._make(map(np.concatenate, zip(*parts, strict=True)))
        text = pc.ascii_trim_whitespace(text)
        plain = pc.match_substring_regex(text, _PLAIN)
        values = np.full(len(text), np.nan)
        found = pc.replace_substring(text.filter(plain), ",", ".").cast("float64")
        values[np.asarray(plain)] = found.to_numpy()
        values[np.abs(values) > LARGEST] = np.nan
        comma, either = pc.match_substring(text, ","), pc.match_substring_regex(text, _EITHER)
        return cls(values, np.asarray(comma), np.asarray(either))

    def sure(self, *, points_may_group: bool) -> tuple[Floats, str]:
        """The values of those that can be read only one way, and the decimal mark of most."""
        if len(self.values) < 4:  # Among so few, 1.234 is no evidence that points mark decimals.
            return np.full(len(self.values), np.nan), ""
        unsure = self.either & (self.comma | points_may_group)
        values = np.where(unsure, np.nan, self.values) if unsure.any() else self.values
        fractions = np.floor(values) < values
        commas = np.count_nonzero(fractions & self.comma)
        points = np.count_nonzero(fractions) - commas
        return values, "," if commas > points else "." if points else ""


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers, with the rows that needed interpreting."""

    stored: Floats | Indexed
    unreadable: Bools
    bounded: Bools
    unit: str = ""
    mark: str = ""
    guessed: bool = False
    """The column has cells such as 1,234, and none that shows what the separator means."""
    converted: int = 0
    """How many cells were written in another unit than `unit`."""

    @property
    def values(self) -> Floats:
        values: Floats = decoded(self.stored)
        return values


@dataclass(frozen=True, eq=False)
class Cells:
    stored: Any
    """What `raw` gives, or that `Indexed`."""
    labels: dict[float, str] = field(default_factory=dict)
    """The value labels of a statistics package."""
    order: tuple[str, ...] = ()
    """The order of the categories, if the source declares one."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Codes of text that were replaced by their names, with those."""
    overruled: dict[str, str] = field(default_factory=dict)
    """Each code whose name in the file was replaced by another, with the former."""

    @classmethod
    def of(cls, values: Sequence[object]) -> "Cells":
        if all(
            v is None or type(v) is float or (type(v) is int and abs(v) < 2**53) for v in values
        ):
            return cls(np.array(values, dtype=float))
        text = [as_text(value).encode(errors="replace") for value in values]
        return cls(pa.array(text, pa.large_string()))

    def __len__(self) -> int:
        return len(self.stored)

    @property
    def raw(self) -> Any:
        """An array of floats, or Arrow text without nulls."""
        return decoded(self.stored)

    @property
    def is_text(self) -> bool:
        values = self.stored.dictionary if isinstance(self.stored, Indexed) else self.stored
        return not isinstance(values, np.ndarray)

    def take(self, rows: Ints) -> "Cells":
        return replace(self, stored=self.stored.take(rows))

    @property
    def names(self) -> dict[str, str]:
        """Each code that has a name, with that name."""
        return {as_text(code): name for code, name in self.labels.items()} | self.aliases

    def named(self, values: Mapping[str, str], ordered: bool = False) -> "Cells":
        """With these names for its codes. `values` are in their order, if they are `ordered`."""
        codes, former = set(map(key, values)), self.names
        # Since new patients may give either, no new name may be another value's code.
        names = {
            code: f"{name} ({code})"
            if key(name) in codes - {key(code)} and name != former.get(code)
            else name
            for code, name in values.items()
        }
        cells = replace(self, order=tuple(names.values())) if ordered else self
        if all(name == former.get(code, code) for code, name in names.items()):
            return cells
        cells = replace(cells, overruled={c: n for c, n in former.items() if names.get(c, n) != n})
        numbers, coded = self.numbers("."), Cells.of(list(names)).numbers(".")
        is_exact = not (numbers.unreadable | numbers.bounded).any() and not numbers.unit
        if is_exact and not self.has_spelled_codes and np.isfinite(coded.values).all():
            labels = dict(zip(coded.values.tolist(), names.values(), strict=True))
            return replace(cells, stored=numbers.stored, labels=self.labels | labels)
        spell = code_key if self.has_spelled_codes else key
        aliases = {spell(self.aliases.get(code, code)): name for code, name in names.items()}
        text = pa.array([aliases.get(spell(c), c) for c in self.distinct], pa.large_string())
        return replace(cells, stored=text.take(self.codes), labels={}, aliases=former | names)

    @cached_property
    def encoded(self) -> Indexed:
        """With no repeats in its dictionary. Numbers are in order there, and a gap is last."""
        if self.is_text:
            return self.stored if isinstance(self.stored, Indexed) else Indexed.of_text(self.stored)
        stored, distinct = factorize(self.stored)
        if (codes := decoded(stored)).min(initial=0) == 0:
            return Indexed(distinct, codes)
        return Indexed(np.append(distinct, np.nan), np.where(codes < 0, len(distinct), codes))

    @cached_property
    def _plain(self) -> _Plain:
        return _Plain.of(self.encoded.dictionary)

    @property
    def is_plain(self) -> bool:
        """Whether nearly all of the distinct cells are bare numbers."""
        if not self.is_text:
            return True
        values = self._plain.values
        return bool(np.count_nonzero(np.isnan(values)) <= 0.1 * len(values))

    @property
    def is_bare(self) -> bool:
        """Whether every cell is a bare number or empty."""
        if not self.is_text:
            return True
        rest = self.encoded.dictionary.filter(np.isnan(self._plain.values))
        return not any(rest.to_pylist())

    @property
    def codes(self) -> Ints:
        """Each row's position in `distinct`."""
        return self.encoded.indices.astype(np.int64)

    @cached_property
    def distinct(self) -> list[str]:
        return list(self.each())

    def each(self) -> Iterator[str]:
        """The `distinct` cells, without keeping them."""
        values = self.encoded.dictionary
        if not self.is_text:
            return (self.labels.get(value) or as_text(value) for value in values.tolist())
        parts = (values.slice(start, LONG).to_pylist() for start in range(0, len(values), LONG))
        return chain.from_iterable(parts)

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each distinct cell."""
        return np.bincount(self.encoded.indices, minlength=len(self.encoded.dictionary))

    @cached_property
    def has_spelled_codes(self) -> bool:
        """Whether zeros tell codes apart here, as in 0117, or in 345.10 beside 345.1."""
        if not self.is_text:
            return False
        text = self.encoded.dictionary
        spelled = text.filter(
            pc.match_substring_regex(text, rf"^\s*({SPELLED_CODE})\s*$")
        ).to_pylist()
        if not spelled or any(cell.strip().startswith("0") for cell in spelled):
            return bool(spelled)
        return not set(map(key, spelled)).isdisjoint(map(code_key, self.distinct))

    def at(self, rows: Ints) -> list[str]:
        some = self.take(rows)
        return [some.distinct[code] for code in some.codes.tolist()]

    def sample(self, most: int = 60) -> list[str]:
        """Some of the distinct cells of text that are not gaps, evenly spread."""
        if not self.is_text:
            return []
        values = self.encoded.dictionary
        cells = values[:: max(1, len(values) // most)].to_pylist()
        return [cell.strip() for cell in cells if fold(cell) not in GAPS]

    def as_text(self) -> "Cells":
        if self.is_text:
            return self
        return Cells(pa.array(self.distinct, pa.large_string()).take(self.codes))

    def text(self) -> Any:
        """Each cell as written, for a frame."""
        return _TEXT.__from_arrow__(self.as_text().raw)

    def typed(self) -> Any:
        """For a frame: numbers where nothing is lost by it, and otherwise the cells as written."""
        if not self.labels and all(map(_LOSSLESS.fullmatch, self.distinct)):
            numbers = self.numbers(".")
            if not (numbers.unreadable.any() or self.has_spelled_codes):
                values = numbers.values
                is_whole = (np.floor(values) == values) & (np.abs(values) < 2**63)
                return values.astype(np.int64) if is_whole.all() else values
        filled = pa.array([cell or None for cell in self.distinct], pa.large_string())
        return _TEXT.__from_arrow__(filled.take(self.codes))

    def without(self, missing: Collection[str]) -> "Cells":
        """The same, with gaps for the cells whose `key`, or a range around it, is in `missing`."""
        if not missing:
            return self
        if ranges := [found.groups() for found in map(RANGE.fullmatch, missing) if found]:
            values = self.numbers(".").values
            inside = np.any([(float(a) <= values) & (values <= float(b)) for a, b in ranges], 0)
            missing = {*missing, *map(key, self.take(np.flatnonzero(inside)).distinct)}
        if self.is_text:
            missing = {*missing, *(key(n) for c, n in self.aliases.items() if key(c) in missing)}
            kept = ["" if key(cell) in missing else cell for cell in self.distinct]
            return replace(self, stored=self.encoded.recoded(pa.array(kept, pa.large_string())))
        codes = [found.point for found in map(numeral, missing) if found]
        codes += [code for code, label in self.labels.items() if key(label) in missing]
        return replace(self, stored=np.where(np.isin(raw := self.raw, codes), np.nan, raw))

    def numbers(
        self,
        mark: str,
        *,
        unit: str | None = None,
        fallback: str = ".",
        analyte: Analyte | None = None,
    ) -> Numbers:
        """Read as numbers. The column's own decimal mark wins over the table's `mark`.

        Cells may end in `unit`; if that is None, in the unit that most of them carry. They may
        also end in another unit of the same quantity, or of the `analyte`.
        """
        if not self.is_text:
            wild = np.abs(raw := self.raw) > LARGEST
            # R's NA is a NaN that would set off a warning in every sum.
            values = np.where(wild | np.isnan(raw), np.nan, raw)
            return Numbers(values, wild, np.zeros(len(wild), bool))
        values, own = self._plain.sure(points_may_group=(mark or fallback) == ",")
        rest = np.flatnonzero(np.isnan(values))
        if len(rest):  # Otherwise the plain values are shared.
            values = values.copy()
        texts = self.encoded.dictionary.take(rest).to_pylist() if len(rest) else []
        found = [numeral(text) for text in texts]
        own = own or decimal_mark(found)
        if unit is None:
            unit = self._commonest_unit(rest, found)
        unreadable, bounded, changed = np.zeros((3, len(values)), dtype=bool)
        used = own or mark or fallback
        for position, text, number in zip(rest, texts, found, strict=True):
            # Among plain numbers, H and L flag a result as high or low: not hours and litres.
            is_flag = (unit in ("", "h", "l", "%") or analyte) and text.rstrip().endswith(
                ("H", "L")
            )
            allowed = ("", unit, "h", "l") if is_flag else ("", unit)
            value = number and (number.comma if used == "," else number.point)
            if number and value is not None and number.unit not in allowed:
                value = converted(value, number.unit, unit, analyte)
            if number and value is not None and abs(value) <= LARGEST:
                values[position], bounded[position] = value, number.bounded
                changed[position] = number.unit not in allowed
            else:
                unreadable[position] = not is_gap_among_numbers(text)
        guessed = not (own or mark) and any(n and n.point != n.comma for n in found)
        others = int(self.counts[changed].sum()) if changed.any() else 0
        unreadable, bounded = self._by_row(unreadable), self._by_row(bounded)
        return Numbers(
            self.encoded.recoded(values), unreadable, bounded, unit, used, guessed, others
        )

    def _by_row(self, marked: Bools) -> Bools:
        """The rows that hold these distinct cells. If none does, that takes up no memory."""
        if marked.any():
            return marked.take(self.encoded.indices)
        return np.broadcast_to(False, len(self))

    def sides(self, bounded: Bools) -> list[str]:
        """For each of these rows, whether it says that its value is below a limit or above it."""
        cells = self.at(np.flatnonzero(bounded)) if bounded.any() else []
        is_above = {c: numeral(c) and not {"<", "≤"} & set(fold(c)) for c in set(cells)}
        return [">" if is_above[cell] else "<" for cell in cells]

    def _commonest_unit(self, rest: Ints, found: list[Numeral | None]) -> str:
        """`found` is what the distinct cells at `rest` say. All the others are bare numbers."""
        if not any(number and number.unit for number in found):
            return ""
        units: Counter[str] = Counter()
        for count, number in zip(self.counts[rest].tolist(), found, strict=True):
            units[number.unit if number else ""] += count if number else 0
        bare = units.pop("", 0) + len(self) - self.counts[rest].sum()
        unit = max(sorted(units), key=units.__getitem__)
        alike = sum(n for other, n in units.items() if other == unit or converted(1, other, unit))
        return unit if alike >= bare else ""


def prefetch(columns: Iterable[Cells]) -> None:
    """Find the plain numbers of short columns many at a time. This changes only the speed."""
    short = [cells for cells in columns if cells.is_text and len(cells) <= SHORT]
    for first in range(0, len(short), 500):
        batch = short[first : first + 500]
        distinct = [cells.encoded.dictionary for cells in batch]
        plain = _Plain.of(pa.concat_arrays(distinct))
        spans = pairwise(accumulate(map(len, distinct), initial=0))
        for cells, (start, end) in zip(batch, spans, strict=True):
            vars(cells)["_plain"] = _Plain._make(part[start:end] for part in plain)


def is_gap_among_numbers(text: str) -> bool:
    return is_folded_gap(fold(text))


def is_folded_gap(folded: str) -> bool:
    return (
        folded in GAPS
        or folded in UNKNOWNS
        or folded == "none"
        or bool(_STATA_GAP.fullmatch(folded))
    )
