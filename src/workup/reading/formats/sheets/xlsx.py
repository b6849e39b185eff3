"""The appearance of an xlsx sheet.

Its XML is searched, not parsed: parsing it in Python takes many times as long as all the rest.
"""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from workup.reading.formats.merged import Span
from workup.reading.formats.sheets.appearance import Appearance, percent_styles
from workup.reading.formats.sheets.parts import of_kind, related
from workup.reading.limits import within_limits

_CHUNK = 2**22
_PREFIXED = re.compile(rb"<(/?)\w+:")
_OPENING = re.compile(rb"<(row|c)((?:\s[^>]*?)?)(/?)>")
_UNUSUAL = re.compile(rb'<(?:c|row)(?! r=")[\s/>]')
_ATTRIBUTE = re.compile(rb"""([\w:]+)\s*=\s*["']([^"']*)""")
_FILLED = re.compile(rb'<c r="([A-Z]+)[^>/]*>')
_LAST_FILLED = re.compile(rb'.*<c r="[A-Z]+(\d+)[^>/]*>', re.DOTALL)
_HIDDEN = re.compile(rb"""<(row|col)(\s[^>]*?\bhidden=["'](?:1|true)[^>]*)""")
_MERGED = re.compile(rb"""<mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b(?:[^>]*/>|[^<]*</f>)\s*(<v\b[^>]*>([^<]*)|<is>)?'
)


def appearance(archive: ZipFile, main: str, sheet: str) -> Appearance:
    """Also holds the sheet to the limits: calamine allocates the rectangle around all values."""
    book, parts = ElementTree.fromstring(archive.read(main)), related(archive, main)
    links = {
        entry.get("name"): value
        for entry in book.iterfind("{*}sheets/{*}sheet")
        for name, value in entry.items()
        if name.endswith("}id")
    }
    styles = _styles(archive, of_kind(parts, "styles"))
    found, results = Appearance(), set[bytes]()
    zeros: list[tuple[int, int]] = []
    height = width = 0
    with archive.open(parts[links[sheet]].name) as stream:
        for xml in _whole_rows(stream):
            if last := _LAST_FILLED.match(xml):
                width = max(width, max(map(_column, set(_FILLED.findall(xml)))) + 1)
                height = max(height, int(last[1]))
                within_limits(rows=height, columns=width)
            _find_percent(xml, styles, found)
            _find_hidden(xml, found)
            for left, top, right, bottom in _MERGED.findall(xml):
                rows = range(int(top) - 1, int(bottom))
                found.merged.append(Span(rows, range(_column(left), _column(right) + 1)))
            for column, row, rest, stored, result in _FORMULA.findall(xml) if b"<f" in xml else ():
                if not result.strip() and not (stored and b"str" in rest.lower()):
                    found.uncomputed[int(row) - 1].append(_column(column))
                elif len(results) < 2:
                    results.add(result)
                    zeros.append((int(row) - 1, _column(column)))
    # XlsxWriter saves 0 as the result of every formula, and asks the spreadsheet to compute them.
    asked = (e.get("fullCalcOnLoad") in ("1", "true") for e in book.iterfind("{*}calcPr"))
    if results == {b"0"} and any(asked):
        for row, column in zeros:
            found.uncomputed[row].append(column)
    return found


def _styles(archive: ZipFile, part: str | None) -> dict[int, int]:
    if part is None:
        return {}
    styles = ElementTree.fromstring(archive.read(part))
    codes = {
        int(e.get("numFmtId", 0)): e.get("formatCode", "")
        for e in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = [int(e.get("numFmtId", 0)) for e in styles.iterfind("{*}cellXfs/{*}xf")]
    return percent_styles(formats, codes)


def _whole_rows(stream: IO[bytes]) -> Iterator[bytes]:
    """Pieces of XML as Excel writes it: tags have no prefix, and start with their position."""
    rest, row, column = b"", 0, 0

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        given = dict(_ATTRIBUTE.findall(tag[2]))
        position = given.pop(b"r", b"")
        if tag[1] == b"row":
            row, column = int(position or row + 1), -1
            position = b"%d" % row
        else:
            column = _column(position.rstrip(b"0123456789")) if position else column + 1
            position = b"%b%d" % (_letters(column), row)
        others = b"".join(b' %b="%b"' % pair for pair in given.items())
        return b'<%b r="%b"%b%b>' % (tag[1], position, others, tag[3])

    while xml := rest + (more := stream.read(_CHUNK)):
        end = len(xml)
        if more:
            end = max(xml.rfind(b"</row>"), xml.rfind(b"</", 0, xml.rfind(b":row>") + 1), 0)
        xml, rest = xml[:end], xml[end:]
        if b":row" in xml or b":mergeCell" in xml:
            xml = _PREFIXED.sub(rb"<\1", xml)
        yield _OPENING.sub(placed, xml) if row or _UNUSUAL.search(xml) else xml


def _find_percent(xml: bytes, styles: dict[int, int], found: Appearance) -> None:
    if not styles:
        return
    numbers = "|".join(map(str, styles))
    styled = rf'<c r="([A-Z]+)(\d+)"[^>]*? s="({numbers})"[^>/]*>'
    for column, row, style in re.findall(styled.encode(), xml):
        found.percent[int(row) - 1][_column(column)] = styles[int(style)]


def _find_hidden(xml: bytes, found: Appearance) -> None:
    for tag, rest in _HIDDEN.findall(xml) if b"hidden" in xml else ():
        given = dict(_ATTRIBUTE.findall(rest))
        if tag == b"row":
            found.hidden_rows.append(range(int(given[b"r"]) - 1, int(given[b"r"])))
        else:
            found.hidden_columns.append(range(int(given[b"min"]) - 1, int(given[b"max"])))


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - 64
    return number - 1


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([65 + column % 26])
