"""Files of SPSS, Stata and SAS, with their value labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from workup.core.errors import DataError
from workup.reading.cells import Cells
from workup.reading.formats import frames
from workup.reading.limits import within_limits
from workup.reading.table import RawTable

_BY_START = {b"$FL2": "sav", b"$FL3": "sav", b"<stata_dta>": "dta", b"HEADER RECORD***": "xport"}
_BY_SUFFIX = {".dta": "dta", ".sas7bdat": "sas7bdat", ".por": "por", ".sav": "sav", ".xpt": "xport"}


def reader_for(path: Path, start: bytes) -> str | None:
    known = (reader for magic, reader in _BY_START.items() if start.startswith(magic))
    return next(known, _BY_SUFFIX.get(path.suffix.lower()))


def read(path: Path, reader: str, encoding: str | None) -> RawTable:
    import pyreadstat

    load = getattr(pyreadstat, f"read_{reader}")
    # A SAS transport file does not say what its encoding is; SAS on Windows writes this one.
    encoding = encoding or ("windows-1252" if reader == "xport" else None)
    options = {"encoding": encoding} if encoding and reader != "por" else {}
    try:
        _, about = load(path, metadataonly=True, **options)
        within_limits(rows=about.number_rows or 0, columns=about.number_columns)
        frame, about = load(path, **options)
        labels = about.variable_value_labels or _catalogue_labels(path, about)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"{path.name} cannot be read: {error}.",
            "If it is whole, name its encoding with --encoding, or export it as CSV.",
        ) from error
    table = frames.read(frame)
    columns = {
        name: _labelled(cells, labels.get(name, {}), about.variable_measure.get(name) == "ordinal")
        for name, cells in table.columns.items()
    }
    return replace(table, columns=columns)


def _catalogue_labels(path: Path, about: Any) -> dict[str, dict[Any, str]]:
    """SAS keeps its labels in a catalogue beside the table."""
    import pyreadstat

    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if path.suffix.lower() == ".sas7bdat" and catalogue.is_file():
            formats = pyreadstat.read_sas7bcat(catalogue)[1].value_labels
            return {name: formats.get(form, {}) for name, form in about.variable_to_label.items()}
    return {}


def _labelled(cells: Cells, labels: dict[Any, str], ordinal: bool) -> Cells:
    if not labels:
        return cells
    if cells.is_text:
        return Cells.of([labels.get(cell, cell) for cell in cells.distinct]).take(cells.codes)
    coded = {float(code): text for code, text in labels.items() if not isinstance(code, str)}
    return Cells(cells.raw, coded, tuple(coded[code] for code in sorted(coded)) if ordinal else ())
