"""A damaged copy of a table, for testing other systems."""

import os
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import pandas as pd

from workup.core.arrays import rng_for
from workup.core.errors import OptionError
from workup.core.options.reading import ReadOptions
from workup.corruptions import DropColumns, UnitError, check_suits, resolve
from workup.dataset import prepare
from workup.dataset.editing import Edit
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
    """A copy of a table with one kind of damage. Every other cell is as it was.

    Parameters
    ----------
    table
        A path, or a pandas or Polars frame.
    kind
        A name from `workup.corruptions.KINDS`, a corruption, or a `function(rows, level, rng)`.
    level
        A share; for noise, drift and rounding, standard deviations.
    columns, factor
        The only columns to damage, and what `unit-error` multiplies by.
    seed
        Another seed damages other cells.
    out
        A file for the copy: .csv, .tsv or .parquet.
    **reading
        How to read the table, as for `workup.check`.

    Examples
    --------
    >>> copy = workup.corrupt("patients.csv", target="outcome", kind="flip-labels", level=0.1)
    >>> copy.attrs["damage"]
    '10% wrong labels'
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
    check_suits(damage, clean.schema.outcome)
    words = damage.words(clean.schema)
    lost = damage.chosen(clean) if isinstance(damage, DropColumns) else ()
    dropped = set(compress(clean.schema.names, lost))
    edit = Edit(read, damage(clean, clean, rng_for(seed, damage.kind)), dropped)
    copy = edit.of(read.table)
    if out is not None:
        is_typed = Path(out).suffix.lower() == ".parquet"
        as_written = copy if is_typed else edit.of(read.written.frame(read.written.columns))
        write_table(as_written, out, private=True)
    copy.attrs = {"damage": words, "cells": int(edit.changed.sum())}
    return copy
