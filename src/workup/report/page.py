"""Sections become one HTML page, and a file for each table and figure."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from workup import __version__
from workup.files import AnyPath, atomic
from workup.reading.writing import csv_bytes
from workup.report.blocks import Figure, Section, Table, unfolded
from workup.report.cells import Number
from workup.report.cover import Cover
from workup.report.plots.style import DPI, laid_out, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

MOST_BYTES = 200_000
"""Of a table that can be downloaded from the page itself. A longer one is only in the folder."""

Forms = Mapping[str, int]
"""The dots an inch of each kind of file, such as "png"."""
Rendered = dict[str, bytes]
Spread = Callable[[Sequence[Callable[[], Rendered]]], list[Rendered]]
ON_PAGE: Forms = {"svg": DPI}


@dataclass(frozen=True)
class Page:
    html: str
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]
    small: Mapping[str, bytes]
    """The CSV files of the smaller tables, which were made for the page's downloads."""

    def save(self, path: AnyPath) -> None:
        with atomic(path) as stream:
            stream.write(self.html.encode())

    def files(self) -> dict[str, bytes]:
        """By path within a folder of results."""
        csv = {n: self.small.get(n) or csv_bytes(data) for n, data in self.tables.items()}
        return {
            "report.html": self.html.encode(),
            **{f"tables/{name}.csv": content for name, content in csv.items()},
            **{f"figures/{name}.svg": svg for name, svg in self.figures.items()},
        }


def lay_out(
    cover: Cover,
    sections: Sequence[Section],
    spread: Spread | None = None,
    *,
    alone: bool = False,
    drawn: Mapping[str, Rendered] | None = None,
) -> Page:
    """A page that stands `alone` points to no files. Its figures may be `drawn` already."""
    blocks = [block for section in sections for block in unfolded(section.blocks)]
    drawn = drawn or draw([(figure, ON_PAGE) for figure in figures_in(sections)], spread)
    figures = {figure.name: drawn[figure.name]["svg"] for figure in figures_in(sections)}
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
        script_hash=script_hash(script),
        version=__version__,
        alone=alone,
    )
    return Page(html, tables, figures, small)


def figures_in(sections: Iterable[Section]) -> list[Figure]:
    return [b for section in sections for b in unfolded(section.blocks) if isinstance(b, Figure)]


def draw(figures: Sequence[tuple[Figure, Forms]], spread: Spread | None) -> dict[str, Rendered]:
    """By name, each in its forms. `spread` runs the drawing elsewhere, such as `Engine.call`."""
    work = {figure.name: partial(_render, figure.draw, forms) for figure, forms in figures}
    drawn = spread(list(work.values())) if spread else [each() for each in work.values()]
    return dict(zip(work, drawn, strict=True))


def _render(drawing: Callable[[], "Drawing"], forms: Forms) -> Rendered:
    figure = laid_out(drawing)
    return {form: render(figure, form, dpi) for form, dpi in forms.items()}


def script_hash(script: str) -> str:
    """By which a page's security policy lets this script run, and no other."""
    return _base64(sha256(script.encode()).digest())


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


@cache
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
