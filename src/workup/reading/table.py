"""A table as it was written, and how its columns are found by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from workup.core.arrays import Ints
from workup.core.dictionary import Dictionary
from workup.core.errors import OptionError, nearest
from workup.core.findings import Finding
from workup.core.words import listing
from workup.reading.cells import Cells
from workup.reading.encoded import LONG, Indexed
from workup.reading.spelling import fold, tidy


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: dict[str, Cells]
    mark: str = ""
    """The decimal mark, if the first rows show it."""
    likely_mark: str = "."
    """The decimal mark to assume if nothing shows it."""
    named: bool = True
    """False for a file without a header."""
    repeats: dict[str, str] = field(default_factory=dict)
    """Each column that was renamed because its name was taken, and that name."""
    notes: tuple[Finding, ...] = ()
    declared: Dictionary = field(default_factory=dict)
    """What the file itself says of its columns, by its metadata or its layout."""

    @classmethod
    def headed(cls, header: Sequence[str], columns: Iterable[Cells]) -> "RawTable":
        """Give every column a name of its own."""
        given = [tidy(name) or f"column{number}" for number, name in enumerate(header, 1)]
        taken, seen, repeats = set(given), dict[str, int](), {}
        names = []
        for name in given:
            unique = name
            while name in seen and unique in taken:
                seen[name] += 1
                unique = f"{name}_{seen[name]}"
            if name in seen:
                repeats[unique] = name
                taken.add(unique)
            seen.setdefault(name, 1)
            names.append(unique)
        table = cls(dict(zip(names, columns, strict=True)), repeats=repeats)
        if not repeats:
            return table
        message = f"Columns that repeat a name were renamed {listing(repeats)}."
        return table.noting(Finding("repeated-names", tuple(repeats), message, level="note"))

    @classmethod
    def joined(cls, blocks: Iterable["RawTable"]) -> "RawTable":
        """Consecutive blocks of one file. The last one carries the notes on all of them."""
        parts = defaultdict[str, list[Cells]](list)
        for block in blocks:
            for name, cells in block.columns.items():
                # Text is encoded as it comes, so that it is never all held as it was written.
                parts[name].append(replace(cells, stored=cells.encoded) if cells.is_text else cells)
        columns = {}
        for name in list(parts):
            columns[name] = _joined(parts.pop(name))
            if len(columns[name]) > LONG:
                pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow frees.
        return replace(block, columns=columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def noting(self, *notes: Finding) -> "RawTable":
        return replace(self, notes=(*notes, *self.notes))

    def take(self, rows: Ints) -> "RawTable":
        if len(rows) == len(self):
            return self
        return replace(self, columns={n: cells.take(rows) for n, cells in self.columns.items()})

    def frame(self, names: Iterable[str]) -> pd.DataFrame:
        """These columns as text, exactly as written."""
        columns = {name: self.columns[name].text() for name in names}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def match(self, name: str) -> str | None:
        """The one column of this name, in any letter case and with any spacing or punctuation."""
        if name in self.columns:
            return name
        for spelling in (fold(name), squash(name)):
            if len(found := self._spellings.get(spelling, ())) == 1:
                return next(iter(found))
        return None

    def find(self, name: object) -> str:
        """The column that an option names."""
        if (found := self.match(str(name))) is not None:
            return found
        hint = nearest(str(name), self.columns)
        if not self.named:
            hint = (
                f"The table has no header, so its columns are column1 to column{len(self.columns)}."
            )
        raise OptionError(f"The table has no column {str(name)!r}.", hint)

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        spellings: dict[str, set[str]] = {}
        for name in self.columns:
            for spelling in (fold(name), squash(name)):
                spellings.setdefault(spelling, set()).add(name)
        return spellings


def _joined(parts: Sequence[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    if not any(part.is_text for part in parts):
        return replace(parts[0], stored=np.concatenate([part.raw for part in parts]))
    return replace(parts[0], stored=Indexed.joined([part.as_text().encoded for part in parts]))


def squash(name: str) -> str:
    """`Visit Date`, `visit.date` and `visit_date` are one name; `CD4+` and `CD4-` are two."""
    return re.sub(r"^#|[\s_.]+|-(?=\w)", "", fold(name))
