"""Sections become one HTML page, and a file for each table and figure."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from workup import __version__
from workup.files import AnyPath, atomic
from workup.reading.writing import csv_bytes
from workup.report.blocks import Figure, Section, Table, unfolded
from workup.report.cells import Number
from workup.report.cover import Cover
from workup.report.plots.style import as_svg

MOST_BYTES = 200_000
"""Of a table that can be downloaded from the page itself. A longer one is only in the folder."""

Spread = Callable[[Sequence[Callable[[], bytes]]], list[bytes]]


@dataclass(frozen=True)
class Page:
    html: str
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]

    def save(self, path: AnyPath) -> None:
        with atomic(path) as stream:
            stream.write(self.html.encode())

    def files(self) -> dict[str, bytes]:
        """By path within a folder of results."""
        return {
            "report.html": self.html.encode(),
            **{f"tables/{name}.csv": csv_bytes(data) for name, data in self.tables.items()},
            **{f"figures/{name}.svg": svg for name, svg in self.figures.items()},
        }


def lay_out(
    cover: Cover, sections: Sequence[Section], spread: Spread | None = None, *, alone: bool = False
) -> Page:
    """`spread` runs the drawing elsewhere, such as `Engine.call`. A page that stands `alone`
    points to no files."""
    blocks = [block for section in sections for block in unfolded(section.blocks)]
    drawings = {b.name: partial(as_svg, b.draw) for b in blocks if isinstance(b, Figure)}
    drawn = spread(list(drawings.values())) if spread else [draw() for draw in drawings.values()]
    figures = dict(zip(drawings, drawn, strict=True))
    tables = {block.name: _written(block.data) for block in blocks if isinstance(block, Table)}
    small = {name: csv_bytes(data) for name, data in tables.items() if data.size < MOST_BYTES / 2}
    environment = templates("workup.report")
    environment.filters["kind"] = lambda block: type(block).__name__
    script = environment.get_template("page.js").render()
    html = environment.get_template("page.html").render(
        cover=cover,
        sections=sections,
        titles={section.name: section.title for section in sections},
        images={name: _base64(svg) for name, svg in figures.items()},
        downloads={name: _base64(csv) for name, csv in small.items() if len(csv) <= MOST_BYTES},
        script=script,
        script_hash=_base64(sha256(script.encode()).digest()),
        version=__version__,
        alone=alone,
    )
    return Page(html, tables, figures)


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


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
