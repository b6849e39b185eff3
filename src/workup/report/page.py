"""Sections become one HTML page, and a file for each table and figure."""

from base64 import b64encode
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from workup import __version__
from workup.core.words import figure
from workup.data import csv_bytes
from workup.plots.style import as_svg
from workup.report.blocks import Block, Figure, Folded, Section, Table
from workup.report.cover import Cover

MOST_ROWS, MOST_COLUMNS = 60, 14
"""Of a table on the page. Its file is whole."""

Spread = Callable[[Sequence[Callable[[], bytes]]], list[bytes]]


@dataclass(frozen=True)
class Page:
    html: str
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]
    formatted: Mapping[str, pd.DataFrame]
    """Tables as the page shows them: rounded, and under headings for a reader."""

    def files(self) -> dict[str, bytes]:
        """By path within a folder of results."""
        return {
            "report.html": self.html.encode(),
            **{f"tables/{name}.csv": csv_bytes(data) for name, data in self.tables.items()},
            # The byte order mark tells a spreadsheet that the minus signs are UTF-8.
            **{
                f"tables/{n}-formatted.csv": BOM_UTF8 + csv_bytes(t)
                for n, t in self.formatted.items()
            },
            **{f"figures/{name}.svg": svg for name, svg in self.figures.items()},
        }


def lay_out(
    cover: Cover, sections: Sequence[Section], spread: Spread | None = None, *, alone: bool = False
) -> Page:
    """`spread` runs the drawing elsewhere, such as `Engine.call`. A page that stands `alone`
    points to no files."""
    blocks = [block for section in sections for block in _flat(section.blocks)]
    drawings = {b.name: partial(as_svg, b.draw) for b in blocks if isinstance(b, Figure)}
    drawn = spread(list(drawings.values())) if spread else [draw() for draw in drawings.values()]
    figures = dict(zip(drawings, drawn, strict=True))
    environment = Environment(
        loader=PackageLoader("workup.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "cells": _cells}
    html = environment.get_template("page.html").render(
        cover=cover,
        sections=sections,
        titles={section.name: section.title for section in sections},
        images={name: b64encode(svg).decode() for name, svg in figures.items()},
        version=__version__,
        alone=alone,
    )
    tables = [block for block in blocks if isinstance(block, Table)]
    formatted = {table.name: table.shown for table in tables if table.shown is not None}
    return Page(html, {table.name: table.data for table in tables}, figures, formatted)


def _flat(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flat(block.blocks) if isinstance(block, Folded) else [block]


def _cells(table: Table) -> dict[str, Any]:
    """A table as text. An interval in brackets is split off, so that it can be set smaller."""
    whole = table.data if table.shown is None else table.shown
    frame = whole.iloc[: MOST_ROWS if table.shown is None else 4 * MOST_ROWS, :MOST_COLUMNS]
    columns = [[_text(cell) for cell in cells] for _, cells in frame.items()]
    numeric = [_is_numeric(cells) for cells in columns]
    split = [
        [cell.partition(" (") if figures else (cell, "", "") for cell in cells]
        for cells, figures in zip(columns, numeric, strict=True)
    ]
    return {
        "head": [str(name) for name in frame.columns],
        "numeric": numeric,
        "rows": list(zip(*split, strict=True)),
        "cut": frame.shape != whole.shape,
    }


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return figure(cell, ",.0f" if abs(cell) >= 1000 else ".3f")
    return "" if cell is None else str(cell)


def _is_numeric(cells: Sequence[str]) -> bool:
    known = [cell for cell in cells if cell not in ("", "undefined")]
    figures = sum(cell.lstrip("+−-<≥")[:1].isdigit() and len(cell) < 40 for cell in known)
    return figures >= 0.7 * len(known)
