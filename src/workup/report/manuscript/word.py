"""A document as a Word file, in named styles, with tables that can be edited."""

import io
import re
from collections.abc import Mapping

import docx
import numpy as np
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from workup.core.arrays import Floats
from workup.report.blocks import Block, CellGrid, Figure, Folded, Heading, Points, Table, Text
from workup.report.manuscript.document import Document
from workup.report.page import templates

A4, MARGIN = (Mm(210), Mm(297)), Mm(20)
TALLEST_FIGURE = Mm(200)
"""It leaves room on the page for a caption."""
LETTER, PADDING = Pt(4.7).twips, Pt(8).twips
"""The usual width of one in a table, and the space around a cell's text."""
LONGEST_CELL, LONGEST_UNBROKEN = 60, 24
SHORT_TABLE = 25
"""Up to so many rows are kept on one page."""
_STYLES = {  # Points of size, before and after.
    "Title": (18, 0, 12),
    "Heading 1": (14, 18, 6),
    "Heading 2": (12, 12, 4),
    "Heading 3": (11, 10, 4),
    "Caption": (10, 10, 6),
    "Table Text": (9, 1, 1),
    "Table Heading": (9, 2, 2),
    "Table Note": (9, 4, 10),
    "Reference": (11, 0, 4),
    "Equation": (8, 0, 8),
}
_TONES = {"code": "Equation", "reference": "Reference"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_word(document: Document, images: Mapping[str, bytes]) -> bytes:
    """`images` has a PNG file for each figure, by its name."""
    writer = WordWriter(document, images)
    for section in document.sections:
        if section.title:
            writer.paragraph(section.title, "Heading 1")
        for block in (Text(section.lead), *section.blocks):
            writer.add(block)
    writer.file.save(stream := io.BytesIO())
    return stream.getvalue()


def writable(text: object) -> str:
    return _NOT_IN_XML.sub(" ", str(text))


class WordWriter:
    def __init__(self, document: Document, images: Mapping[str, bytes]) -> None:
        self.file, self._numbering, self._images = docx.Document(), document.numbering, images
        environment = templates("workup.report.manuscript")
        environment.filters["writable"] = writable
        self._table = environment.get_template("table.xml")
        self._is_wide = False
        about = self.file.core_properties
        about.title, about.author, about.comments = writable(document.title)[:255], "", ""
        self._set_styles(spacing=1.15 if document.is_supplement else 1.5)
        self._set_page()
        footer = self.file.sections[0].footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _add_field(footer, "PAGE", 1)
        self.paragraph(document.title, "Title")

    def add(self, block: Block) -> None:
        match block:
            case Text(text="") | Table(on_page=False):
                pass
            case Heading(text):
                self.paragraph(text, "Heading 2")
            case Text(text, "blank"):
                run = self.paragraph(f"[{text}]", "Body Text").runs[0]
                run.font.highlight_color = WD_COLOR_INDEX.YELLOW
            case Text(text, tone):
                self.paragraph(text, _TONES.get(tone, "Body Text"))
            case Points(items):
                for item in items:
                    self.paragraph(item, "List Bullet")
            case Folded(title, blocks):
                if any(getattr(inner, "on_page", True) for inner in blocks):
                    self.paragraph(title, "Heading 3")
                for inner in blocks:
                    self.add(inner)
            case Table():
                self._add_table(block)
            case Figure():
                self._add_figure(block)

    def paragraph(self, text: str, style: str, *, wide: bool = False) -> Paragraph:
        """A page lies on its side for as long as what is on it is `wide`."""
        if wide != self._is_wide:
            self.file.add_section()
            self._is_wide = wide
            self._set_page()
        paragraph = self.file.add_paragraph(writable(text))
        paragraph.paragraph_format.element.style = style.replace(" ", "")
        return paragraph

    def _add_table(self, table: Table) -> None:
        grid = table.grid
        least, wanted = _widths(grid)
        is_wide = bool(least.sum() > _room(wide=False))
        caption = self._caption(table, table.caption, is_wide)
        caption.paragraph_format.keep_with_next = True
        spare, slack = _room(wide=is_wide) - least.sum(), wanted - least + wanted / 4
        widths = least + spare * (slack / slack.sum() if spare > 0 else least / least.sum())
        xml = self._table.render(
            grid=grid,
            widths=widths.astype(int).tolist(),
            highlight=set(table.highlight),
            is_short=len(grid.rows) <= SHORT_TABLE,
        )
        caption.paragraph_format.element.addnext(parse_xml(xml))
        whole = f"Only its first part is shown; the whole is in tables/{table.name}.csv."
        self.paragraph(whole if grid.cut else "", "Table Note", wide=is_wide)

    def _add_figure(self, figure: Figure) -> None:
        holder = self.paragraph("", "Normal")
        holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        picture = holder.add_run().add_picture(io.BytesIO(self._images[figure.name]))
        scale = min(1, (A4[0] - 2 * MARGIN) / picture.width, TALLEST_FIGURE / picture.height)
        picture.width, picture.height = (int(scale * n) for n in (picture.width, picture.height))
        for properties in holder.paragraph_format.element.xpath(".//wp:docPr"):
            properties.set("descr", writable(figure.title))
        stop = "" if figure.title.endswith(("?", ".")) else "."
        self._caption(figure, f"{figure.title}{stop} {figure.caption}")

    def _caption(self, block: Table | Figure, text: str, wide: bool = False) -> Paragraph:
        """Its number is a field, so Word counts again when the author moves or removes one."""
        kind = type(block).__name__
        caption = self.paragraph(f"{kind} {self._numbering.prefix}", "Caption", wide=wide)
        _add_field(caption, f"SEQ {kind} \\* ARABIC", self._numbering.number(block))
        caption.add_run(". ")
        caption.add_run(writable(text)).bold = False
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


def _widths(grid: CellGrid) -> tuple[Floats, Floats]:
    """By column: the least that breaks no word and no interval, and what it would like."""
    least, wanted = [], []
    for head, is_numeric, *cells in zip(grid.head, grid.numeric, *grid.rows, strict=True):
        texts = list(map(str, cells))
        whole = [part for text in texts if is_numeric for part in re.split(r" (?=\()", text)]
        words = [*whole, *head.split(), *" ".join(texts).split(), "0"]
        least.append(min(max(map(len, words)) + 1, LONGEST_UNBROKEN))
        wanted.append(min(max(least[-1], len(head), *map(len, texts)), LONGEST_CELL))
    return np.array(least) * LETTER + PADDING, np.array(wanted) * LETTER + PADDING


def _add_field(paragraph: Paragraph, instruction: str, value: int) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(str(value)).element)
    paragraph.paragraph_format.element.append(field)
