"""Sections become one HTML page, and a file for each table and figure."""

from base64 import b64encode
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from workup import __version__
from workup.files import AnyPath, atomic
from workup.reading.writing import csv_bytes
from workup.report.blocks import Block, Figure, Folded, Section, Table
from workup.report.cells import Number, as_cell
from workup.report.cover import Cover
from workup.report.plots.style import as_svg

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

    def save(self, path: AnyPath) -> None:
        with atomic(path) as stream:
            stream.write(self.html.encode())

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
    environment = templates("workup.report")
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
    formatted = {table.name: _written(table.shown) for table in tables if table.shown is not None}
    return Page(html, {table.name: _written(table.data) for table in tables}, figures, formatted)


def templates(package: str) -> Environment:
    loader = PackageLoader(package)
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _written(frame: pd.DataFrame) -> pd.DataFrame:
    """With each `Number` as its text."""
    frame = frame.copy(deep=False)
    for place in np.flatnonzero(frame.dtypes == "object").tolist():
        cells = [str(cell) if isinstance(cell, Number) else cell for cell in frame.iloc[:, place]]
        frame.isetitem(place, np.array(cells, dtype=object))
    return frame


def _flat(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flat(block.blocks) if isinstance(block, Folded) else [block]


def _cells(table: Table) -> dict[str, Any]:
    """As much of a table as the page shows. A column with numbers is set to the right."""
    whole = table.data if table.shown is None else table.shown
    frame = whole.iloc[: MOST_ROWS if table.shown is None else 4 * MOST_ROWS, :MOST_COLUMNS]
    columns = [list(map(as_cell, cells)) for _, cells in frame.items()]
    return {
        "head": [str(name) for name in frame.columns],
        "numeric": [
            name in table.numeric or any(isinstance(cell, Number) for cell in cells)
            for name, cells in zip(frame.columns, columns, strict=True)
        ],
        "rows": list(zip(*columns, strict=True)),
        "cut": frame.shape != whole.shape,
    }
