"""Sections become one HTML page, and a file for each table and figure."""

from base64 import b64encode
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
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
IN_PRINT: Forms = {**ON_PAGE, "png": 150}


@dataclass(frozen=True)
class Page:
    html: str
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]
    pictures: Mapping[str, bytes]
    """PNG files of those figures that are also printed."""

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
    cover: Cover,
    sections: Sequence[Section],
    spread: Spread | None = None,
    *,
    alone: bool = False,
    printed: Collection[str] = (),
) -> Page:
    """A page that stands `alone` points to no files. The `printed` figures get `pictures` too."""
    blocks = [block for section in sections for block in unfolded(section.blocks)]
    wanted = [b for b in blocks if isinstance(b, Figure)]
    drawn = draw([(b, IN_PRINT if b.name in printed else ON_PAGE) for b in wanted], spread)
    figures = {name: files["svg"] for name, files in drawn.items()}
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
    return Page(html, tables, figures, {name: drawn[name]["png"] for name in printed})


def draw(figures: Sequence[tuple[Figure, Forms]], spread: Spread | None) -> dict[str, Rendered]:
    """By name, each in its forms. `spread` runs the drawing elsewhere, such as `Engine.call`."""
    work = {figure.name: partial(_render, figure.draw, forms) for figure, forms in figures}
    drawn = spread(list(work.values())) if spread else [each() for each in work.values()]
    return dict(zip(work, drawn, strict=True))


def _render(drawing: Callable[[], "Drawing"], forms: Forms) -> Rendered:
    figure = laid_out(drawing)
    return {form: render(figure, form, dpi) for form, dpi in forms.items()}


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
