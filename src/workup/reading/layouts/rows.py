"""Picking one cell for each patient from the patient's rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workup.core.arrays import Bools, Ints
from workup.reading.cells import Cells
from workup.reading.spelling import key

_BLANKS = ("", "NA", "NaN", "nan", "NULL")
"""How exports write a cell that was never filled. Other gaps were typed by someone."""


def filled(cells: Cells) -> Bools:
    if not cells.is_text:
        return np.asarray(~np.isnan(cells.raw))
    text = cells.raw
    return ~np.asarray(pc.is_in(pc.ascii_trim_whitespace(text), pa.array(_BLANKS, text.type)))


def among(cells: Cells, keys: frozenset[str]) -> Bools:
    """The rows that hold one of these, in any spelling."""
    return np.array([key(cell) in keys for cell in cells.distinct], dtype=bool)[cells.codes]


def picked(cells: Cells, rows: Ints) -> Cells:
    """The cells of these rows, with a gap for -1."""
    if cells.is_text:
        return replace(cells, stored=cells.raw.take(pa.array(rows, mask=rows < 0)).fill_null(""))
    return replace(cells, stored=np.where(rows < 0, np.nan, cells.raw[rows]))


def blanked(cells: Cells, rows: Bools) -> Cells:
    return picked(cells, np.where(rows, -1, np.arange(len(rows)))) if rows.any() else cells


def numbered(cells: Cells) -> tuple[Ints, list[str]]:
    """Each row's position among the different cells, as they come; -1 for a blank."""
    text = np.array([cell.strip() for cell in cells.distinct], dtype=object)[cells.codes]
    codes, names = pd.factorize(np.where(filled(cells), text, np.array(None)))
    return codes, list(names)


@dataclass(frozen=True, eq=False)
class Owners:
    """Whose each row is."""

    patient: Ints
    """Numbered from 0, as they come."""
    count: int

    @classmethod
    def of(cls, patient: Ints) -> "Owners":
        codes, distinct = pd.factorize(patient)
        return cls(codes, len(distinct))

    def first(self, rows: Ints) -> Ints:
        """Each patient's first among these rows; -1 for a patient who has none."""
        position = np.full(self.count, len(rows))
        np.minimum.at(position, self.patient[rows], np.arange(len(rows)))
        return np.append(rows, -1).take(position)

    def having(self, rows: Ints | Bools) -> Bools:
        """The patients who have one of these rows."""
        return np.bincount(self.patient[rows], minlength=self.count) > 0

    def differing(self, cells: Cells, rows: Ints) -> Ints:
        """Those of these rows that say something else than the patient's first of them."""
        firsts = self.first(rows)[self.patient[rows]]
        if (firsts == rows).all():
            return rows[:0]
        unlike = cells.codes[rows] != cells.codes[firsts]
        if not unlike.any():
            return rows[:0]
        meaning = pd.factorize(np.array([key(cell) for cell in cells.distinct], dtype=object))[0]
        return np.asarray(rows[meaning[cells.codes[rows]] != meaning[cells.codes[firsts]]])

    def clash(self, cells: Cells, rows: Ints) -> str:
        """Two of these rows that are one patient's and disagree, such as '3 and 4'; or nothing."""
        if not len(others := self.differing(cells, rows)):
            return ""
        return f"{self.first(rows)[self.patient[others[0]]] + 1:,} and {others[0] + 1:,}"
