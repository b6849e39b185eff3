"""Tables out, in a form that a spreadsheet cannot mistake for formulas."""

import gzip
import os
from pathlib import Path

import pandas as pd

from workup.core.errors import OutputError
from workup.files import output

# A spreadsheet evaluates a cell that starts with one of these, unless it is a plain number.
_FORMULA = r"(?:\t|\s*[=+\-@＝＋－＠])"  # noqa: RUF001
_NUMBER = r"\s*(?:[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?|[+-])\s*"
_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t", "": ","}


def csv_bytes(frame: pd.DataFrame, header: bool = True, *, separator: str = ",") -> bytes:
    """UTF-8 CSV. Text that would run as a formula gets a leading apostrophe; numbers do not."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _defused(frame.iloc[:, position]))
    safe.columns = _defused(pd.Series(frame.columns.map(str)))
    text: str = safe.to_csv(index=False, header=header, sep=separator, lineterminator="\n")
    return text.encode(errors="replace")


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


def _defused(cells: pd.Series) -> pd.Series:
    # A bare carriage return would be written without quotes, and start a new row.
    text = cells.astype("string").str.replace("\r\n?", "\n", regex=True)
    risky = text.str.match(_FORMULA, na=False)
    if not risky.any():
        return text
    return text.mask(risky & ~text.str.fullmatch(_NUMBER, na=False), "'" + text)
