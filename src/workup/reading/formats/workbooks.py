"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import Finding
from workup.reading.formats import grid
from workup.reading.formats.layout import HEAD_ROWS
from workup.reading.limits import within_limits
from workup.reading.spelling import as_text, fold
from workup.reading.table import RawTable, squash

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>/]*>')


def is_workbook(path: Path, start: bytes) -> bool:
    if start.startswith(b"PK\x03\x04"):
        with ZipFile(path) as archive:
            return any(
                name.startswith("xl/") or name == "content.xml" for name in archive.namelist()
            )
    return start.startswith(b"\xd0\xcf\x11\xe0")


def blocks(path: Path, sheet: str | None, expected: Sequence[str]) -> Iterator[RawTable]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    _survey(path)
    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        wanted = names if sheet is None else [_named(str(sheet), names)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        chosen = _likeliest(sheets, expected)
        notes = []
        if sheet is None and len(names) > 1:
            message = f"Of {len(names)} sheets, {chosen.name!r} was read."
            notes.append(Finding("sheet-chosen", (), message, "Choose with --sheet NAME.", "note"))
        for block in grid.blocks(_rows(chosen), chosen.height, expected):
            yield block.noting(*notes)
    except CalamineError as error:
        raise DataError(
            f"{path.name} cannot be read as a workbook: {error}.",
            "Open it, remove any password, and save it again.",
        ) from error


def _survey(path: Path) -> None:
    """The reader allocates the whole rectangle around the filled cells, so measure that first."""
    with path.open("rb") as stream:
        if stream.read(2) != b"PK":
            return
    with ZipFile(path) as archive:
        within_limits(size=sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    _measure(sheet)


def _measure(sheet: IO[bytes]) -> None:
    rows, columns, rest = 0, 0, b""
    while chunk := sheet.read(2**22):
        if cells := _FILLED_CELL.findall(rest + chunk):
            last = max({letters for letters, _ in cells}, key=lambda name: (len(name), name))
            column = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(last)))
            rows, columns = max(rows, int(cells[-1][1])), max(columns, column)
            within_limits(rows=rows, columns=columns)
        rest = chunk[-200:]


def _named(sheet: str, names: list[str]) -> str:
    for name in names:
        if fold(name) == fold(sheet):
            return name
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise OptionError(f"The workbook has no sheet {sheet!r}.", nearest(sheet, names))


def _likeliest(sheets: Iterator[Any], expected: Sequence[str]) -> Any:
    """The first sheet with the expected names side by side, unless one has far more cells."""
    wanted = {squash(name) for name in expected}
    best, most = None, (-1, 0)
    for sheet in sheets:
        head = islice(_rows(sheet), HEAD_ROWS // 4)
        matches = max((len(wanted.intersection(map(squash, row))) for row in head), default=0)
        if (matches, sheet.height * sheet.width) > (most[0], most[1] * 4):
            best, most = sheet, (matches, sheet.height * sheet.width)
    if best is None:
        raise DataError("The workbook has no sheet of cells.", "Check that the export finished.")
    return best


def _rows(sheet: Any) -> Iterator[list[str]]:
    for row in sheet.iter_rows() if sheet.height else ():
        yield [as_text(cell) for cell in row]
