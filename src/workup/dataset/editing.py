"""Changes to a cohort, carried back into the user's own table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, rng_for
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.schema import Column
from workup.dataset.result import Dataset


@dataclass(frozen=True)
class Edit:
    read: Dataset
    after: Cohort
    dropped: set[str]

    @cached_property
    def changed(self) -> Bools:
        old, new = _cells(self.read.cohort), _cells(self.after)
        return np.asarray((old != new) & ~(np.isnan(old) & np.isnan(new)))

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        schema, rows = self.after.schema, self.read.rows - 1
        columns = (*schema.columns, *schema.outcome.columns)
        edits = zip(
            columns, _cells(self.read.cohort), _cells(self.after), self.changed, strict=True
        )
        copy = {name: cells for name, cells in table.items() if name not in self.dropped}
        for column, old, new, changed in edits:
            if changed.any() and column.name not in table:
                raise OptionError(
                    f"The follow-up time is worked out from {column.name}, so no column can hold "
                    "its damage.",
                    "Add a column with the time, and name that under --followup.",
                )
            if not (changed.any() and column.name in copy):
                continue
            kind = copy[column.name].dtype.kind
            cells = copy[column.name].to_numpy(dtype=object, copy=True)
            if column.is_category:
                cells[rows[changed]] = _spelled(new[changed], old, cells[rows], column)
            elif column.is_date:
                cells[rows[changed]] = list(map(_date, new[changed]))
            else:
                cells[rows[changed]] = self._numbers(new[changed], kind)
            copy[column.name] = cells.tolist()
        return pd.DataFrame(copy, index=table.index)

    def _numbers(self, values: Floats, kind: str) -> Any:
        """To eight digits, as the column holds its others: whole numbers, floats, or text."""
        distinct, place = np.unique(values + 0.0, return_inverse=True)
        texts, mark = list(map(_digits, distinct.tolist())), self.read.written.mark or "."
        if kind in "if":
            cells = [int(t) if kind == "i" and t.lstrip("-").isdigit() else float(t) for t in texts]
            return np.array(cells, dtype=object)[place]
        return np.array([None if t == "nan" else t.replace(".", mark) for t in texts], object)[
            place
        ]


def _digits(value: float) -> str:
    text = f"{value:.8g}"
    return np.format_float_positional(float(text), trim="-") if "e" in text else text


def _date(days: float) -> str | None:
    """From days since 1970."""
    return None if np.isnan(days) else str(np.datetime64(round(days), "D"))


def _cells(cohort: Cohort) -> Floats:
    """Columns by rows, the outcome last."""
    return np.vstack([cohort.x.T, cohort.y.T])


def _spelled(codes: Floats, known: Floats, cells: Any, column: Column) -> Any:
    """Each category as the table itself writes it, which may be in several merged ways."""
    spelled, rng = np.full(len(codes), None, dtype=object), rng_for(column.name)
    for code, level in enumerate(column.levels):
        wanted, spellings = codes == code, cells[known == code]
        spelled[wanted] = rng.choice(spellings, wanted.sum()) if len(spellings) else level
    return spelled
