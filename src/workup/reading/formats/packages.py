"""Files of SPSS, Stata and SAS, with what they say of their columns."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from workup.core.dictionary import Entry
from workup.core.errors import DataError
from workup.reading.cells import LARGEST, Cells
from workup.reading.formats import frames
from workup.reading.limits import within_limits
from workup.reading.spelling import as_text, fold, tidy
from workup.reading.table import RawTable

_BY_START = {b"$FL2": "sav", b"$FL3": "sav", b"<stata_dta>": "dta", b"HEADER RECORD***": "xport"}
_BY_SUFFIX = {".dta": "dta", ".sas7bdat": "sas7bdat", ".por": "por", ".sav": "sav", ".xpt": "xport"}
_DAYS = re.compile(
    r"%-?t?d.*|([AEJS]?DATE|MOYR|QYR|WKYR|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|MONYY|YYMON"
    r"|WEEKDAT[EX]|WORDDAT[EX]|NLDATE|[BE]8601DA|IS8601DA)[\d.]*"
)
_MOMENTS = re.compile(r"%-?t[cC].*|(DATETIME|DATEAMPM|YMDHMS|NLDATM|[BE]8601D[TN]|IS8601DT)[\d.]*")
_PERIODS = re.compile(r"%-?t[wmqh].*")
"""Display formats of dates. pyreadstat converts only the commonest by itself, and no periods."""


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
        codes = {"user_missing": True} if reader == "sav" else {}
        _, about = load(path, metadataonly=True, **options, **codes)
        within_limits(rows=about.number_rows or 0, columns=about.number_columns)
        formats = {form for form in about.original_variable_types.values() if form}
        frame, _ = load(
            path,
            extra_date_formats=sorted(filter(_DAYS.fullmatch, formats)),
            extra_datetime_formats=sorted(filter(_MOMENTS.fullmatch, formats)),
            **options,
        )
        labels = about.variable_value_labels or _catalogue_labels(path, about)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"{path.name} cannot be read: {error}.",
            "If it is whole, name its encoding with --encoding, or export it as CSV.",
        ) from error
    except OverflowError as error:
        raise DataError(
            f"{path.name} has a column of dates or times with a value beyond any calendar.",
            "Mend that value, or give the column the format of a number.",
        ) from error
    singles = [name for name, kind in about.readstat_variable_types.items() if kind == "float"]
    for name in singles:
        if frame[name].dtype.kind == "f":  # As it was typed: 99.9, and not 99.90000153.
            frame[name] = frame[name].to_numpy("float32").astype(str).astype(float)
    table = frames.read(frame)
    names = dict(zip(table.columns, frame.columns, strict=True))
    columns = {
        name: _labelled(
            table.columns[name], labels.get(own, {}), about.variable_measure.get(own) == "ordinal"
        )
        for name, own in names.items()
    }
    declared = {name: _entry(own, about) for name, own in names.items()}
    return replace(table, columns=columns, declared=declared)


def _entry(name: str, about: Any) -> Entry:
    label = tidy(about.column_names_to_labels.get(name) or "")
    missing = tuple(
        as_text(ends["lo"])
        if ends["lo"] == ends["hi"]
        else f"{_end(ends['lo'])} to {_end(ends['hi'])}"
        for ends in about.missing_ranges.get(name, ())
    )
    return Entry(
        type="date" if _PERIODS.fullmatch(about.original_variable_types.get(name) or "") else "",
        label="" if fold(label) == fold(name) else label,
        missing=missing or None,
    )


def _end(value: float) -> str:
    """SPSS stores LOWEST and HIGHEST as the extreme numbers."""
    return as_text(value) if abs(value) < LARGEST else "inf" if value > 0 else "-inf"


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
        return cells.named({as_text(code): text for code, text in labels.items()})
    coded = {float(code): text for code, text in labels.items() if not isinstance(code, str)}
    return Cells(cells.raw, coded, tuple(coded[code] for code in sorted(coded)) if ordinal else ())
