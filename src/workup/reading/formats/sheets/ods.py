"""The appearance of an OpenDocument sheet."""

from collections import defaultdict
from xml.parsers import expat
from zipfile import ZipFile

from workup.reading.formats.merged import Span
from workup.reading.formats.sheets.appearance import Appearance
from workup.reading.limits import within_limits

_SIGNS = (b'"percentage"', b"table:visibility", b"-spanned", b"table:formula")
"""Without any of these, the slow walk through every cell would find nothing."""


def appearances(archive: ZipFile) -> dict[str, Appearance]:
    """Of every sheet, since one part holds them all."""
    walk, parser = _Walk(), expat.ParserCreate()
    parser.StartElementHandler = walk.enter
    content = archive.read("content.xml")
    if any(sign in content for sign in _SIGNS):
        parser.Parse(content, True)
    return walk.sheets


class _Walk:
    """One element may stand for many equal rows, columns or cells in a run."""

    def __init__(self) -> None:
        self.sheets: dict[str, Appearance] = defaultdict(Appearance)
        self._start("")

    def _start(self, name: str) -> None:
        self.found = self.sheets[name] = Appearance()
        self.rows = self.columns = self.cells = range(0)
        self.width, self.is_formula = 0, False

    def enter(self, tag: str, given: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self.cells = _after(self.cells, given.get("table:number-columns-repeated"))
            self._cell(given)
        elif tag == "text:p" and self.is_formula:  # Its result is empty text.
            self.is_formula = False
            del self.found.uncomputed[self.rows.start][-1]
        elif tag == "table:table-row":
            self.rows = _after(self.rows, given.get("table:number-rows-repeated"))
            self.cells = range(0)
            if given.get("table:visibility", "visible") != "visible":
                self.found.hidden_rows.append(self.rows)
        elif tag == "table:table-column":
            self.columns = _after(self.columns, given.get("table:number-columns-repeated"))
            if given.get("table:visibility", "visible") != "visible":
                self.found.hidden_columns.append(self.columns)
        elif tag == "table:table":
            self._start(given.get("table:name", ""))

    def _cell(self, given: dict[str, str]) -> None:
        kind = given.get("office:value-type")
        self.is_formula = not kind and "table:formula" in given
        if self.is_formula:
            self.found.uncomputed[self.rows.start].append(self.cells.start)
        if kind:
            self.width = max(self.width, self.cells.stop)
            within_limits(rows=self.rows.stop, columns=self.width)
        if kind == "percentage":
            for row in self.rows:
                self.found.percent[row].update(dict.fromkeys(self.cells, 100))
        down, across = (given.get(f"table:number-{way}-spanned") for way in ("rows", "columns"))
        if down or across:
            top, left = self.rows.start, self.cells.start
            span = Span(range(top, top + int(down or 1)), range(left, left + int(across or 1)))
            self.found.merged.append(span)


def _after(run: range, repeats: str | None) -> range:
    return range(run.stop, run.stop + int(repeats or 1))
