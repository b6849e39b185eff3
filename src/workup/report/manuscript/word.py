"""A document as a Word file, in named styles, with tables that can be edited."""

import io
import re
from collections.abc import Mapping
from itertools import count
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import docx
import numpy as np
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from workup.core import words
from workup.core.arrays import Floats
from workup.report.blocks import CellGrid, Figure, Folded, Heading, Points, Table, Text
from workup.report.manuscript.document import (
    Blank,
    Bold,
    Citation,
    Document,
    Element,
    Passage,
    Span,
)
from workup.report.page import templates

A4, MARGIN = (Mm(210), Mm(297)), Mm(20)
TALLEST_FIGURE = Mm(200)
"""It leaves room on the page for a caption."""
LETTER, PADDING = Pt(4.7).twips, Pt(8).twips
"""The usual width of one in a table, and the space around a cell's text."""
LONGEST_CELL, LONGEST_UNBROKEN = 60, 24
TIGHTEST, ROOMIEST = 1.05, 1.6
"""How far a table is squeezed before its page is turned, and how far it is stretched."""
SHORT_TABLE = 35
"""Up to so many rows are kept on one page."""
_STYLES = {  # Points of size, before and after.
    "Title": (18, 0, 12),
    "Heading 1": (14, 18, 6),
    "Heading 2": (12, 12, 4),
    "Caption": (10, 10, 6),
    "Table Text": (9, 1, 1),
    "Table Heading": (9, 2, 2),
    "Table Note": (9, 4, 10),
    "Reference": (11, 0, 4),
    "Equation": (8, 0, 8),
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_word(document: Document, images: Mapping[str, bytes]) -> bytes:
    """`images` has a PNG file for each figure, by its name. The same gives the same bytes."""
    writer = WordWriter(document, images)
    for element in document.elements:
        writer.add(element)
    writer.file.save(dated := io.BytesIO())
    with ZipFile(dated) as parts, ZipFile(undated := io.BytesIO(), "w") as archive:
        for name in parts.namelist():
            method = ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED
            archive.writestr(ZipInfo(name), parts.read(name), method)
    return undated.getvalue()


def writable(text: object) -> str:
    return _NOT_IN_XML.sub(" ", str(text))


class WordWriter:
    def __init__(self, document: Document, images: Mapping[str, bytes]) -> None:
        self.file, self._document, self._images = docx.Document(), document, images
        environment = templates("workup.report.manuscript")
        environment.filters["writable"] = writable
        self._table = environment.get_template("table.xml")
        self._is_wide, self._bookmarks = False, count()
        self._headings: list[tuple[str, str]] = []
        """Each with its style. They wait for what follows, which may turn the page."""
        about = self.file.core_properties
        about.author = about.comments = ""
        self._set_styles(spacing=1.15 if document.prefix else 1.5)
        self._set_page()
        footer = self.file.sections[0].footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _add_field(footer, "PAGE", "1")

    def add(self, element: Element) -> None:
        match element:
            case Passage((str(text),), "Heading 1"):
                self._headings.append((text, "Heading 1"))
            case Passage(_, style):
                paragraph = self.paragraph("", style)
                for span, text in self._document.texts(element):
                    self._add_span(paragraph, span, text)
            case Text(text="") | Table(on_page=False):
                pass
            case Heading(text):
                self._headings.append((text, "Heading 2"))
            case Text(text, tone):
                self.paragraph(text, "Equation" if tone == "code" else "Body Text")
            case Points(items):
                for item in items:
                    self.paragraph(item, "List Bullet")
            case Folded(_, blocks):
                for inner in blocks:
                    self.add(inner)
            case Table():
                self._add_table(element)
            case Figure():
                self._add_figure(element)

    def paragraph(self, text: str, style: str, *, wide: bool = False) -> Paragraph:
        """A page lies on its side for as long as what is on it is `wide`."""
        if wide != self._is_wide:
            self.file.add_section()
            self._is_wide = wide
            self._set_page()
        while self._headings:
            self._styled(*self._headings.pop(0))
        return self._styled(text, style)

    def _styled(self, text: str, style: str) -> Paragraph:
        paragraph = self.file.add_paragraph(writable(text))
        paragraph.paragraph_format.element.style = style.replace(" ", "")
        return paragraph

    def _add_span(self, paragraph: Paragraph, span: Span, text: str) -> None:
        if isinstance(span, Table | Figure):
            kind, number = text.split()
            paragraph.add_run(f"{kind}\N{NO-BREAK SPACE}")
            _add_field(paragraph, f"REF {self._bookmark(span)} \\h \\* CHARFORMAT", number)
        elif isinstance(span, Blank):
            paragraph.add_run(writable(text)).font.highlight_color = WD_COLOR_INDEX.YELLOW
        elif isinstance(span, Citation):
            paragraph.add_run(text).font.superscript = True
        elif text:
            paragraph.add_run(writable(text)).bold = isinstance(span, Bold) or None

    def _bookmark(self, block: Table | Figure) -> str:
        return f"_Ref{type(block).__name__}{self._document.number(block)}"

    def _add_table(self, table: Table) -> None:
        grid = table.grid
        widths, is_wide = _widths(grid)
        caption = self._caption(table, table.title or table.caption, "", is_wide)
        caption.paragraph_format.keep_with_next = True
        xml = self._table.render(
            grid=grid,
            widths=widths.astype(int).tolist(),
            highlight=set(table.highlight),
            is_short=len(grid.rows) <= SHORT_TABLE,
        )
        caption.paragraph_format.element.addnext(parse_xml(xml))
        whole = f"Only its first part is shown; the whole is in tables/{table.name}.csv."
        note = words.paragraph(table.title and table.caption, whole if grid.cut else "")
        self.paragraph(note, "Table Note", wide=is_wide)

    def _add_figure(self, figure: Figure) -> None:
        holder = self.paragraph("", "Normal")
        holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        picture = holder.add_run().add_picture(io.BytesIO(self._images[figure.name]))
        scale = min(1, (A4[0] - 2 * MARGIN) / picture.width, TALLEST_FIGURE / picture.height)
        picture.width, picture.height = (
            Emu(int(scale * n)) for n in (picture.width, picture.height)
        )
        for properties in holder.paragraph_format.element.xpath(".//wp:docPr"):
            properties.set("descr", writable(figure.title))
        self._caption(figure, figure.title, figure.caption)

    def _caption(
        self, block: Table | Figure, title: str, legend: str, wide: bool = False
    ) -> Paragraph:
        """Its number is a field, so Word counts again when the author moves or removes one."""
        kind, mark = type(block).__name__, {qn("w:id"): str(next(self._bookmarks))}
        caption = self.paragraph(f"{kind} {self._document.prefix}", "Caption", wide=wide)
        element = caption.paragraph_format.element
        element.append(OxmlElement("w:bookmarkStart", mark | {qn("w:name"): self._bookmark(block)}))
        _add_field(caption, f"SEQ {kind} \\* ARABIC", str(self._document.number(block)))
        element.append(OxmlElement("w:bookmarkEnd", mark))
        caption.add_run(writable(f". {title}{'' if title.endswith(('?', '.')) else '.'}"))
        caption.add_run(writable(f" {legend}".rstrip())).bold = False
        caption.paragraph_format.keep_together = True
        return caption

    def _set_page(self) -> None:
        page = self.file.sections[-1]
        page.orientation = WD_ORIENT.LANDSCAPE if self._is_wide else WD_ORIENT.PORTRAIT
        page.page_width, page.page_height = A4[::-1] if self._is_wide else A4
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN

    def _set_styles(self, spacing: float) -> None:
        styles = self.file.styles
        styles["Normal"].font.name, styles["Normal"].font.size = "Times New Roman", Pt(11)
        styles["Body Text"].paragraph_format.line_spacing = spacing
        for name, (size, before, after) in _STYLES.items():
            if name not in styles:
                styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
            style = styles[name]
            for of_theme in style.element.xpath("w:rPr/w:rFonts | w:pPr/w:pBdr"):
                of_theme.getparent().remove(of_theme)
            style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
            form = style.paragraph_format
            form.space_before, form.space_after, form.line_spacing = Pt(before), Pt(after), 1
        styles["Table Heading"].font.bold, styles["Equation"].font.name = True, "Courier New"
        hanging = styles["Reference"].paragraph_format
        hanging.left_indent, hanging.first_line_indent = Mm(8), Mm(-8)


def _room(*, wide: bool) -> int:
    return int(A4[wide].twips - 2 * MARGIN.twips)


def _widths(grid: CellGrid) -> tuple[Floats, bool]:
    """By column, and whether the page must lie on its side."""
    needs = np.array([*map(_letters, grid.head, grid.numeric, *grid.rows)]).T * LETTER + PADDING
    _, unbroken, wanted = needs
    is_wide = bool(unbroken.sum() > TIGHTEST * _room(wide=False))
    steps = np.array([0 * wanted, *needs, ROOMIEST * wanted])
    room, totals = _room(wide=is_wide), steps.sum(axis=1)
    return np.array([np.interp(room, totals, column) for column in steps.T]), is_wide


def _letters(head: str, is_numeric: bool, *cells: object) -> tuple[int, int, int]:
    """The width that breaks no word, that which breaks no interval either, and the best."""
    texts = list(map(str, cells))
    least = max(map(len, [*head.split(), *" ".join(texts).split(), "0"])) + 1
    whole = [len(part) + 1 for text in texts if is_numeric for part in re.split(r" (?=\()", text)]
    least, unbroken = (min(each, LONGEST_UNBROKEN) for each in (least, max([least, *whole])))
    return least, unbroken, min(max([unbroken, len(head), *map(len, texts)]), LONGEST_CELL)


def _add_field(paragraph: Paragraph, instruction: str, value: str) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(value).element)
    paragraph.paragraph_format.element.append(field)
