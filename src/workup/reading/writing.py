"""Tables out, in a form that a spreadsheet cannot mistake for formulas."""

import csv
import gzip
import io
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workup.core.errors import OutputError
from workup.files import output
from workup.reading.limits import block_rows

# A spreadsheet evaluates a cell that starts with one of these, unless it is a plain number.
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")  # noqa: RUF001
_NUMBER = re.compile(r"\s*(?:[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?|[+-])\s*", re.ASCII)
_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t", "": ","}


def csv_bytes(frame: pd.DataFrame, header: bool = True, *, separator: str = ",") -> bytes:
    """UTF-8 CSV. Text that would run as a formula gets a leading apostrophe; numbers do not."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    if header:
        writer.writerow(_defused(str(name)) for name in frame.columns)
    step = block_rows(frame.shape[1])
    for start in range(0, len(frame), step):
        writer.writerows(_cells(frame.iloc[start : start + step]).tolist())
    return text.getvalue().encode(errors="replace")


def write_table(
    frame: pd.DataFrame, path: str | os.PathLike[str], *, private: bool = False
) -> None:
    """Write CSV, TSV (either may end in .gz) or Parquet, whole or not at all."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _SEPARATORS and not name.endswith(".parquet"):
        raise OutputError(
            f"workup cannot write a {suffix} file.", "End the name in .csv, .tsv or .parquet."
        )
    with output(path, private=private) as stream:
        if suffix == ".parquet":
            mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == "object"}
            frame.astype(mixed).to_parquet(stream, index=False)
        else:
            content = csv_bytes(frame, separator=_SEPARATORS[suffix])
            stream.write(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)


def _cells(frame: pd.DataFrame) -> Any:
    """Rows by columns, as pandas would write them. It is slow at that, above all by the column."""
    dtypes = frame.dtypes.tolist()
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = ""
    words = [j for j, dtype in enumerate(dtypes) if dtype.kind == "O"]
    safe = np.frompyfunc(cache(_defused), 1, 1)
    cells[:, words] = safe(np.frompyfunc(str, 1, 1)(cells[:, words]))
    floats = [j for j, dtype in enumerate(dtypes) if dtype == np.float64]
    cells[:, floats] = _with_digits(frame.iloc[:, floats].to_numpy(float), cells[:, floats])
    for j, dtype in enumerate(dtypes):
        if dtype.kind in "Mm" or (dtype.kind == "f" and dtype != np.float64):
            cells[:, j] = frame.iloc[:, j].astype("string").to_numpy(object, na_value="")
    return cells


def _with_digits(values: Any, cells: Any) -> Any:
    """Arrow finds a fraction's digits far sooner than Python, and in this range writes the same."""
    alike = (np.abs(values) >= 1e-4) & (np.abs(values) < 1e9) & (np.floor(values) < values)
    cells[alike] = np.asarray(pa.array(values[alike]).cast("string"))
    return cells


def _defused(cell: str) -> str:
    # A bare carriage return would be written without quotes, and start a new row.
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
