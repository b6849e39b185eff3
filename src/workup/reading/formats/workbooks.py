"""Excel and OpenDocument workbooks: which sheet is read, and its cells as they are shown."""

import struct
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile, is_zipfile

from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import Finding
from workup.core.words import counted, listing
from workup.reading.formats import grid, turned
from workup.reading.formats.layout import HEAD_ROWS, TextRow, is_blank
from workup.reading.formats.merged import Span, filled_across
from workup.reading.formats.sheets import ods, parts, xls, xlsb, xlsx
from workup.reading.formats.sheets.appearance import Appearance
from workup.reading.limits import within_limits
from workup.reading.spelling import as_text, fold
from workup.reading.table import RawTable, squash

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FAR_LARGER = 4
_COMPUTE = "Open the workbook in a spreadsheet, have it recalculate, and save it."


def is_workbook(path: Path, start: bytes) -> bool:
    if start.startswith(_ZIP):
        with ZipFile(path) as archive:
            return not {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}.isdisjoint(
                archive.namelist()
            )
    return start.startswith(_COMPOUND)


@dataclass(frozen=True, eq=False)
class _Sheet:
    cells: Any
    appearance: Appearance
    is_hidden: bool
    wanted: frozenset[str]

    @property
    def left(self) -> int:
        """The rows start at the top of the sheet, but at the first column that has a value."""
        return int(self.cells.start[1]) if self.cells.height else 0

    @property
    def size(self) -> int:
        return int(self.cells.height * self.cells.width)

    @property
    def merged(self) -> list[Span]:
        return [span.moved(0, self.left) for span in self.appearance.merged]

    def rows(self) -> Iterator[TextRow]:
        percent, uncomputed, left = self.appearance.percent, self.appearance.uncomputed, self.left
        for position, values in enumerate(self.cells.iter_rows() if self.cells.height else ()):
            row = [as_text(value) for value in values]
            for column, factor in percent[position].items() if position in percent else ():
                if 0 <= (j := column - left) < len(row) and type(values[j]) in (int, float):
                    row[j] = f"{values[j] * factor:.15g}%"  # The digits that a spreadsheet keeps.
            for column in uncomputed.get(position, ()):
                if 0 <= column - left < len(row):
                    row[column - left] = ""
            yield row

    @cached_property
    def head(self) -> list[TextRow]:
        rows = filled_across(self.rows(), self.merged)
        return list(islice((row for row in rows if not is_blank(row)), HEAD_ROWS))

    @cached_property
    def header(self) -> set[str]:
        """The names in the first row with most of the expected ones."""
        rows = (set(map(squash, row)) - {""} for row in self.head)
        return max(rows, key=lambda names: len(names & self.wanted), default=set())

    @cached_property
    def fit(self) -> int:
        """Names side by side count for more than a list of them, which may be a codebook."""
        if not turned.may_be(self.head, self.wanted):
            across = len(self.header & self.wanted)
            return 0 if not across else across + 1 - turned.lists_names(self.head, self.wanted)
        first = (as_text(cell) for row in self.cells.iter_rows() for cell in row[: turned.FIRST])
        return int(any(squash(cell) in self.wanted for cell in first))


def blocks(
    path: Path, start: bytes, sheet: str | None, expected: Sequence[str]
) -> Iterator[RawTable]:
    chosen, notes = _open(path, start, sheet, frozenset(map(squash, expected)) - {""})
    unseen = None
    for block in grid.blocks(chosen.rows(), chosen.cells.height, expected, chosen.merged):
        if unseen is None:
            unseen = [*_hidden(chosen, block), *_uncomputed(chosen, block)]
        yield block.noting(*notes, *unseen)


def _open(
    path: Path, start: bytes, sheet: str | None, wanted: frozenset[str]
) -> tuple[_Sheet, list[Finding]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    faults = (CalamineError, ParseError, ExpatError, struct.error, LookupError, ValueError)
    try:
        with ExitStack() as stack:
            appearance: Callable[[str], Appearance] = partial(xls.appearance, path)
            if start.startswith(_ZIP):
                appearance = _appearances(stack.enter_context(ZipFile(path)))
            book = CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb")))
            hidden = {
                about.name: about.visible != SheetVisibleEnum.Visible
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet
            }

            sizes: list[int] = []

            def load(name: str) -> _Sheet:
                shown = appearance(name)  # First, since it measures the sheet.
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                sizes.append(cells.height * cells.width)
                within_limits(cells=sum(sizes))
                return _Sheet(cells, shown, hidden[name], wanted)

            if sheet is not None:
                return load(_named(str(sheet), sorted(hidden, key=hidden.__getitem__))), []
            return _choose(hidden, load)
    except faults as error:
        raise DataError(
            f"{path.name} cannot be read as a workbook: {error}.",
            "Open it, remove any password, and save it again.",
        ) from error


def sheet_names(path: Path) -> list[str]:
    """Those that a spreadsheet shows. A file that is no readable workbook has none."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with path.open("rb") as stream, suppress(CalamineError, BadZipFile):
        if not is_workbook(path, stream.peek()):  # calamine would copy it, and abort if it cannot.
            return []
        if is_zipfile(path):
            with ZipFile(path) as archive:
                within_limits(size=sum(member.file_size for member in archive.infolist()))
        return [
            about.name
            for about in CalamineWorkbook.from_filelike(stream).sheets_metadata
            if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        ]
    return []


def _appearances(archive: ZipFile) -> Callable[[str], Appearance]:
    within_limits(size=sum(member.file_size for member in archive.infolist()))
    if main := parts.main_part(archive):
        return partial((xlsb if main.endswith(".bin") else xlsx).appearance, archive, main)
    return ods.appearances(archive).__getitem__


def _named(sheet: str, names: list[str]) -> str:
    for name in names:
        if fold(name) == fold(sheet):
            return name
    if sheet.isdecimal() and 1 <= float(sheet) <= len(names):
        return names[int(float(sheet)) - 1]
    raise OptionError(f"The workbook has no sheet {sheet!r}.", nearest(sheet, names))


def _choose(hidden: dict[str, bool], load: Callable[[str], _Sheet]) -> tuple[_Sheet, list[Finding]]:
    """The first visible sheet with the expected names, unless another has far more cells."""
    if not hidden:
        raise DataError("The workbook has no sheet of cells.", "Check that the export finished.")
    if len(hidden) == 1:
        return load(*hidden), []
    sheets = [load(name) for name in hidden if not hidden[name]]
    if not any(sheet.fit for sheet in sheets):
        sheets += [s for s in map(load, filter(hidden.get, hidden)) if s.fit or not sheets]
    chosen = sheets[0]
    for sheet in sheets:
        if (sheet.fit, sheet.size) > (chosen.fit, chosen.size * _FAR_LARGER):
            chosen = sheet
    if rivals := [sheet for sheet in sheets if _is_rival(sheet, chosen)]:
        names = listing(repr(sheet.cells.name) for sheet in sheets if sheet in (chosen, *rivals))
        raise DataError(
            f"The sheets {names} have much the same columns, but different rows.",
            "Choose one with --sheet NAME. If they hold different patients, put all on one sheet.",
        )
    message = f"Of {len(hidden)} sheets, {chosen.cells.name!r} was read."
    advice = "Choose with --sheet NAME."
    if chosen.is_hidden:
        message += " It is hidden, but no visible sheet has the columns that were asked for."
        return chosen, [Finding("sheet-chosen", (), message, advice)]
    return chosen, [Finding("sheet-chosen", (), message, advice, "note")]


def _is_rival(sheet: _Sheet, chosen: _Sheet) -> bool:
    """Another site, or another version: only the user knows which is meant."""
    if sheet is chosen or not 1 < chosen.fit <= sheet.fit:
        return False
    if sheet.header != chosen.header and (
        sheet.size * _FAR_LARGER < chosen.size
        or 2 * len(sheet.header & chosen.header) <= len(sheet.header)
    ):
        return False
    known = set(map(tuple, chosen.rows()))
    return not all(is_blank(row) or tuple(row) in known for row in sheet.rows())


def _names(sheet: _Sheet, table: RawTable, columns: set[int]) -> tuple[str, ...]:
    """Of these columns of the sheet. Patients in columns are not named."""
    if turned.is_turned(table):
        return ()
    return tuple(name for j, name in enumerate(table.columns, sheet.left) if j in columns)


def _hidden(sheet: _Sheet, table: RawTable) -> Iterator[Finding]:
    """They are read, since a filter that was left on hides patients just as a decision does."""
    shown, last = sheet.appearance, sheet.cells.end
    rows = {k for run in shown.hidden_rows for k in range(run.start, min(run.stop, last[0] + 1))}
    columns = {
        j
        for run in shown.hidden_columns
        for j in range(max(run.start, sheet.left), min(run.stop, last[1] + 1))
    }
    count, filled = 0, set[int]()
    for position, row in enumerate(sheet.cells.iter_rows() if rows or columns else ()):
        count += position in rows and any(cell != "" for cell in row)
        filled.update([j for j in columns - filled if row[j - sheet.left] != ""])
    if count:
        message = f"The sheet has {counted(count, 'hidden row')}, which workup read like the rest."
        advice = "If they were hidden or filtered to leave them out, delete them."
        yield Finding("hidden-rows", (), message, advice)
    if filled:
        names = _names(sheet, table, filled)
        message = (
            f"The sheet has {counted(len(filled), 'hidden column')}, which workup read like the "
            f"rest{f': {listing(names)}' if names else ''}."
        )
        advice = "If they were hidden to leave them out, delete them or add --drop COL."
        yield Finding("hidden-columns", names, message, advice)


def _uncomputed(sheet: _Sheet, table: RawTable) -> Iterator[Finding]:
    cells = [column for row in sheet.appearance.uncomputed.values() for column in row]
    if not cells:
        return
    names = _names(sheet, table, set(cells))
    # One formula in a column is most likely its total.
    many = {j for j, count in Counter(cells).items() if count > 1 or len(table) == 1}
    if needed := [name for name in _names(sheet, table, many) if squash(name) in sheet.wanted]:
        raise DataError(f"The formulas in {listing(needed)} were saved without results.", _COMPUTE)
    where = f" in {listing(names)}" if names else ""
    message = f"The sheet has {counted(len(cells), 'formula')} with no saved result{where}."
    yield Finding("uncomputed-formulas", names, f"{message} Such cells are empty.", _COMPUTE)
