"""The appearance of an xlsb sheet. The records are named as in Microsoft's [MS-XLSB]."""

from collections.abc import Iterator
from struct import unpack_from
from zipfile import ZipFile

from workup.reading.formats.merged import Span
from workup.reading.formats.sheets.appearance import Appearance, percent_styles
from workup.reading.formats.sheets.parts import of_kind, related
from workup.reading.limits import within_limits

_ROW_HDR, _FMT, _XF, _COL_INFO, _BUNDLE_SH, _MERGE_CELL = 0, 44, 47, 60, 156, 176
_BEGIN_CELL_XFS = 617
_CELLS, _SHORT_CELLS, _BLANKS = range(1, 12), range(12, 19), (1, 12)
"""A short cell, as SheetJS writes them, has no column: it follows the one before."""


def appearance(archive: ZipFile, main: str, sheet: str) -> Appearance:
    parts = related(archive, main)
    styles = _styles(archive.read(part)) if (part := of_kind(parts, "styles")) else {}
    data = archive.read(parts[_links(archive.read(main))[sheet]].name)
    found, row, column, height, width = Appearance(), 0, -1, 0, 0
    for kind, at in _records(data):
        if kind in _CELLS or kind in _SHORT_CELLS:
            if kind in _CELLS:
                column, style = unpack_from("<IH", data, at)
            else:
                column, style = column + 1, unpack_from("<H", data, at)[0]
            if kind in _BLANKS:
                continue
            height, width = max(height, row + 1), max(width, column + 1)
            if style in styles:
                found.percent[row][column] = styles[style]
        elif kind == _ROW_HDR:
            row, flags = unpack_from("<I7xB", data, at)
            column = -1
            if flags & 0x10:
                found.hidden_rows.append(range(row, row + 1))
        elif kind == _COL_INFO:
            first, last, flags = unpack_from("<II8xH", data, at)
            if flags & 1:
                found.hidden_columns.append(range(first, last + 1))
        elif kind == _MERGE_CELL:
            top, bottom, left, right = unpack_from("<4I", data, at)
            found.merged.append(Span(range(top, bottom + 1), range(left, right + 1)))
    within_limits(rows=height, columns=width)
    return found


def _links(book: bytes) -> dict[str, str]:
    """The id of each sheet's relationship."""
    links = {}
    for kind, at in _records(book):
        if kind == _BUNDLE_SH:
            link = _text(book, at + 8)
            links[_text(book, at + 12 + 2 * len(link))] = link
    return links


def _styles(data: bytes) -> dict[int, int]:
    formats, codes = list[int](), {}
    for kind, at in _records(data):
        if kind == _FMT:
            codes[unpack_from("<H", data, at)[0]] = _text(data, at + 2)
        elif kind == _BEGIN_CELL_XFS:
            formats = []  # Those before are the named styles.
        elif kind == _XF:
            formats.append(unpack_from("<2xH", data, at)[0])
    return percent_styles(formats, codes)


def _records(data: bytes) -> Iterator[tuple[int, int]]:
    """Each record's kind, and where its content starts."""
    at = 0
    while at < len(data):
        kind, at = _number(data, at)
        size, at = _number(data, at)
        yield kind, at
        at += size


def _number(data: bytes, at: int) -> tuple[int, int]:
    """Seven bits a byte, lowest first; and the position after it."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte, at = data[at], at + 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, at


def _text(data: bytes, at: int) -> str:
    (length,) = unpack_from("<I", data, at)
    return data[at + 4 : at + 4 + 2 * length].decode("utf-16-le")
