"""Changes to a cohort, carried back into the user's own table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, rng_for
from workup.core.cohort import Cohort
from workup.core.outcome import Rewritten
from workup.core.schema import Column
from workup.dataset.result import Dataset


@dataclass(frozen=True)
class Edit:
    read: Dataset
    after: Cohort
    dropped: set[str]

    @cached_property
    def _edits(self) -> list[Rewritten]:
        before, after, rows = self.read.cohort, self.after, self.read.rows - 1
        return [
            *zip(after.schema.columns, before.x.T, after.x.T, strict=True),
            *after.schema.outcome.rewritten(self.read.written.take(rows), before.y, after.y),
        ]

    @cached_property
    def changed(self) -> Bools:
        """Columns by rows."""
        _, old, new = map(np.array, zip(*self._edits, strict=True))
        return np.asarray((old != new) & ~(np.isnan(old) & np.isnan(new)))

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        rows = self.read.rows - 1
        copy = {name: cells for name, cells in table.items() if name not in self.dropped}
        for (column, old, new), changed in zip(self._edits, self.changed, strict=True):
            if not (changed.any() and column.name in copy):
                continue
            kind = copy[column.name].dtype.kind
            cells = copy[column.name].to_numpy(dtype=object, copy=True)
            if column.is_category:
                cells[rows[changed]] = _spelled(new[changed], old, cells[rows], column)
            elif column.is_date:
                cells[rows[changed]] = _dates(new[changed], old)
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


def _dates(days: Floats, others: Floats) -> list[str | None]:
    """From days since 1970. They have a time of day where the column's others do."""
    step, in_a_day = ("s", 86_400) if (others % 1 > 0).any() else ("D", 1)
    dates = np.round(days * in_a_day).astype(f"datetime64[{step}]")
    return [None if np.isnat(date) else str(date).replace("T", " ") for date in dates]


def _spelled(codes: Floats, known: Floats, cells: Any, column: Column) -> Any:
    """Each category as the table itself writes it, which may be in several merged ways."""
    spelled, rng = np.full(len(codes), None, dtype=object), rng_for(column.name)
    for code, level in enumerate(column.levels):
        wanted, spellings = codes == code, cells[known == code]
        spelled[wanted] = rng.choice(spellings, wanted.sum()) if len(spellings) else level
    return spelled
