"""A damaged copy of a table, for testing other systems."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, rng_for
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.options.reading import ReadOptions
from workup.core.schema import Column
from workup.corruptions import DropColumns, UnitError, resolve
from workup.dataset import Dataset, prepare
from workup.files import refuse_overwrite
from workup.reading.writing import write_table


def corrupt(
    table: Any,
    *,
    kind: Any,
    level: float | None = None,
    columns: Any = (),
    factor: float | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """`table` with one kind of damage; every other cell, identifiers included, is as it was.

    `kind` is a name from `workup.corruptions.KINDS`, a corruption or a function. The other
    keywords say how to read the table, as in `workup.run`. The frame's `attrs` hold the `damage`
    in words, and how many `cells` it changed.
    """
    damage = resolve(kind)
    if level is None and not damage.level:
        raise OptionError(f"{damage.kind} needs a level.", f"Give the {damage.axis} as --level.")
    damage = replace(
        damage, level=damage.level if level is None else level, columns=columns or damage.columns
    )
    if factor is not None:
        if not isinstance(damage, UnitError):
            raise OptionError(f"{damage.kind} has no factor.", "Use --factor with unit-error.")
        damage = replace(damage, factor=factor)
    if out is not None:
        refuse_overwrite(out, table)
    read = prepare(table, ReadOptions(**reading), need_positive=damage.needs_positive)
    clean = read.cohort
    words = damage.words(clean.schema)
    lost = damage.chosen(clean) if isinstance(damage, DropColumns) else ()
    dropped = set(compress(clean.schema.names, lost))
    edit = _Edit(read, damage(clean, clean, rng_for(seed, damage.kind)), dropped)
    copy = edit.of(read.table)
    if out is not None:
        is_typed = Path(out).suffix.lower() == ".parquet"
        as_written = copy if is_typed else edit.of(read.written.frame(read.written.columns))
        write_table(as_written, out, private=True)
    copy.attrs = {"damage": words, "cells": int(edit.changed.sum())}
    return copy


@dataclass(frozen=True)
class _Edit:
    """Carries the damage to a cohort back into the user's own table."""

    read: Dataset
    after: Cohort
    dropped: set[str]

    @cached_property
    def changed(self) -> Bools:
        old, new = _cells(self.read.cohort), _cells(self.after)
        return np.asarray((old != new) & ~(np.isnan(old) & np.isnan(new)))

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        schema, rows = self.after.schema, self.read.rows - 1
        columns = (*schema.columns, Column(schema.target, "category", schema.classes))
        edits = zip(
            columns, _cells(self.read.cohort), _cells(self.after), self.changed, strict=True
        )
        copy = {name: cells for name, cells in table.items() if name not in self.dropped}
        for column, old, new, changed in edits:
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
    return np.vstack([cohort.x.T, cohort.y])


def _spelled(codes: Floats, known: Floats, cells: Any, column: Column) -> Any:
    """Each category as the table itself writes it, which may be in several merged ways."""
    spelled, rng = np.full(len(codes), None, dtype=object), rng_for(column.name)
    for code, level in enumerate(column.levels):
        wanted, spellings = codes == code, cells[known == code]
        spelled[wanted] = rng.choice(spellings, wanted.sum()) if len(spellings) else level
    return spelled
