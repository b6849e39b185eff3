"""The data dictionary as a sheet that people edit: one row for each column of their table."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from workup.core.dictionary import ROLES, TYPES, Dictionary, Entry
from workup.core.errors import OptionError, OutputError, WorkupError, nearest
from workup.core.words import listing
from workup.files import output
from workup.reading.cells import RANGE, Cells
from workup.reading.formats import Source
from workup.reading.spelling import GAPS, fold, key, tidy
from workup.reading.table import RawTable
from workup.reading.writing import csv_bytes

HEADINGS = ("name", "role", "type", "label", "unit", "values", "missing", "reason")
NO_CODES = "(none)"
"""Under `missing`: every value is real. An empty cell leaves the matter to the checks."""
_DEFUSED = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")  # noqa: RUF001


def open_sheet(given: Any) -> RawTable:
    """A dictionary of ours or of REDCap's, from a path or a frame."""
    try:
        return Source(given, expected=("role", "label", "Field Label", "Field Type")).read()
    except WorkupError as error:
        raise type(error)(f"--dictionary: {error.message}", error.hint) from error


def is_ours(sheet: RawTable) -> bool:
    return sheet.match("name") is not None


def entries(sheet: RawTable) -> Dictionary:
    """By the names that the sheet gives. It may leave out columns of its own, and rows."""
    found = {heading: name for heading in HEADINGS if (name := sheet.match(heading))}
    if "name" not in found or len(found) < 2:
        raise OptionError(
            f"The dictionary has the headings {listing(sheet.columns)}.",
            f"It needs 'name' and some of {listing(HEADINGS[1:])}, as workup check "
            "--write-dictionary FILE writes them. REDCap's data dictionary will do too.",
        )
    book: dict[str, Entry] = {}
    for cells in sheet.frame(found.values()).itertuples(index=False):
        said = dict.fromkeys(HEADINGS, "") | {
            heading: _DEFUSED.sub("", cell.strip())
            for heading, cell in zip(found, cells, strict=True)
        }
        if (name := tidy(said["name"])) in book:
            raise OptionError(f"The dictionary has two rows for {name!r}.", "Remove one.")
        if name:
            book[name] = Entry(
                role=_one_of(ROLES, said["role"], f"role of {name!r}"),
                type=_one_of(TYPES, said["type"], f"type of {name!r}"),
                label=tidy(said["label"]),
                unit=tidy(said["unit"]),
                values=_values(said["values"], name),
                missing=_missing(said["missing"], name),
                reason=tidy(said["reason"]),
            )
    return book


def _one_of(words: Collection[str], cell: str, what: str) -> str:
    letters = {re.sub(r"\W|_", "", word): word for word in (*words, "")}
    if (word := letters.get(re.sub(r"\W|_", "", fold(cell)))) is None:
        raise OptionError(f"In the dictionary, the {what} is {cell!r}.", nearest(cell, words))
    return word


def _values(cell: str, name: str) -> dict[str, str]:
    """`1 = Male | 2 = Female`, or `mild | severe`. Without bars, commas or semicolons will do."""
    if re.search(r"[|\n]", cell):
        parts = re.split(r"[|\n]", cell)
    else:
        parts = re.split(r"[;,](?=[^;,=]+=)" if "=" in cell else "[;,]", cell)
    values: dict[str, str] = {}
    for part in filter(None, map(tidy, parts)):
        named = re.fullmatch(r"(.+?) = (.+)", part) or re.fullmatch(r"([^=<>]+)=(.+)", part)
        code, text = map(str.strip, named.groups()) if named else (part, part)
        if values.setdefault(code, text) != text:
            raise OptionError(f"The dictionary gives {code!r} of {name!r} two names.", "Keep one.")
    return values


def _missing(cell: str, name: str) -> tuple[str, ...] | None:
    if fold(cell) == NO_CODES:
        return ()
    if re.search(r"\d,\d", cell):
        raise OptionError(
            f"In the dictionary, the missing codes {cell!r} of {name!r} can be read in two ways.",
            "Put | between codes, and a point before decimals: 98 | 99.9",
        )
    codes = re.split(r"\|" if "|" in cell else r"[\n;,]", cell)
    bare = (re.sub(r"^(-?[\d.]+) ?= ?\D.*", r"\1", tidy(code)) for code in codes)
    return tuple(filter(None, bare)) or None


def fitted(entry: Entry, name: str, cells: Cells) -> Entry:
    """Values and codes that fit no cell would be ignored in silence, so they are refused."""
    if not (entry.values or entry.missing):
        return entry
    held = {*map(key, cells.distinct), *map(key, cells.names)}
    for code in entry.missing or ():
        is_plain = re.fullmatch(r"-?[\d.]+", code) or RANGE.fullmatch(key(code))
        if re.search(r"\d", code) and not is_plain and key(code) not in held:
            raise OptionError(
                f"In the dictionary, the missing code {code!r} of {name!r} fits no cell.",
                "Put | between codes, and write a range as 500 to 999.",
            )
    if not entry.values or held <= GAPS:
        return entry
    others = (re.fullmatch(r"(-?\w+) ?[-:,.) ] ?(.+)", code) for code in entry.values)
    for values in (entry.values, {found[1]: found[2] for found in others if found}):
        if len(values) == len(entry.values) and held & {
            *map(key, chain(*entry.values.items(), values))
        }:
            return replace(entry, values=values)
    raise OptionError(
        f"No cell of {name!r} holds any of the dictionary's values, {listing(entry.values)}.",
        "Write them as 1 = Male | 2 = Female.",
    )


def as_frame(dictionary: Dictionary) -> pd.DataFrame:
    rows = [
        (name, e.role, e.type, e.label, e.unit, _values_cell(e), _missing_cell(e), e.reason)
        for name, e in dictionary.items()
    ]
    return pd.DataFrame(rows, columns=HEADINGS)


def _values_cell(entry: Entry) -> str:
    if any("|" in code or " = " in code for code in entry.values):
        return ""
    return _barred(
        [
            code if code == name and "=" not in code else f"{code} = {name.replace('|', '/')}"
            for code, name in entry.values.items()
        ]
    )


def _missing_cell(entry: Entry) -> str:
    return NO_CODES if entry.missing == () else _barred(entry.missing or ())


def _barred(parts: Collection[str]) -> str:
    """A lone part that holds a comma ends in a bar, so that it is read as one."""
    text = " | ".join(parts)
    return f"{text} |" if len(parts) == 1 and re.search("[;,]", text) else text


def write(dictionary: Dictionary, path: str | os.PathLike[str]) -> None:
    suffix, frame = Path(path).suffix.lower(), as_frame(dictionary)
    if suffix not in (".csv", ".xlsx"):
        raise OutputError(
            f"workup cannot write a dictionary to {Path(path).name}.",
            "End the name in .xlsx or .csv.",
        )
    with output(path) as stream:
        if suffix == ".csv":
            # Without the mark in front, Excel takes UTF-8 for its own code page.
            stream.write("\ufeff".encode() + csv_bytes(frame))
        else:
            _workbook(frame).save(stream)


def _workbook(frame: pd.DataFrame) -> Any:
    """Every cell is text, and roles and types are chosen from lists."""
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "dictionary", "B2"
    for k, row in enumerate([HEADINGS, *frame.itertuples(index=False)], 1):
        for j, text in enumerate(row, 1):
            cell = sheet.cell(k, j, text)
            cell.data_type, cell.number_format = "s", "@"
    for letter, heading in zip("ABCDEFGH", HEADINGS, strict=True):
        sheet[f"{letter}1"].font = Font(bold=True)
        widest = int(frame[heading].str.len().max())
        sheet.column_dimensions[letter].width = min(max(widest + 2, 14), 60)
    for letter, words in (("B", ROLES), ("C", TYPES)):
        choice = DataValidation(type="list", formula1=f'"{",".join(words)}"', allow_blank=True)
        choice.add(f"{letter}2:{letter}{len(frame) + 1}")
        sheet.add_data_validation(choice)
    return book
