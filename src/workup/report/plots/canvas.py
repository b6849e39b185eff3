"""A Matplotlib figure that shows itself in a notebook without pyplot, and its layout."""

import io
from collections.abc import Callable, Iterator
from functools import cache
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

POINTS = 72
"""In an inch: an SVG's unit."""
_PASSES = 3
_SAFETY = 0.93
"""Letters differ in width."""
_NARROWEST = 10
"""Characters."""


class Plot(Figure):
    to_svg: Callable[[Figure], bytes]

    def _repr_svg_(self) -> str:
        return self.to_svg(self).decode()


class WrappingLayout(ConstrainedLayoutEngine):
    """Matplotlib makes room across a label, but not along it. This wraps one that is too long."""

    def execute(self, fig: Figure) -> Any:
        grids = super().execute(fig)
        for _ in range(_PASSES):
            if not sum(_wrap(*each) for each in _labels(fig)):
                break
            grids = super().execute(fig)
        return grids


def _labels(figure: Figure) -> Iterator[tuple[Text, int, tuple[float, float]]]:
    """Each label and title, with its direction (0 for x, 1 for y) and the stretch it may fill."""
    for text in figure.texts:
        along = int(text.get_rotation() == 90)
        yield text, along, (0, figure.bbox.size[along])
    for axes in figure.axes:
        titles = (t for t in axes.get_children() if isinstance(t, Text) and t not in axes.texts)
        named = [*((title, 0) for title in titles), (axes.xaxis.label, 0), (axes.yaxis.label, 1)]
        for text, along in named:
            if text.get_text() and text.get_visible():
                yield text, along, _stretch(figure, axes, along)


def _stretch(figure: Figure, axes: Axes, along: int) -> tuple[float, float]:
    """To the figure's edges, or half-way to the next panel in that direction."""
    own, across = axes.bbox.get_points(), 1 - along
    low, high = 0.0, figure.bbox.size[along]
    for start, end in (other.bbox.get_points() for other in figure.axes):
        if start[across] < own[1, across] and end[across] > own[0, across]:
            if end[along] <= own[0, along]:
                low = max(low, (end[along] + own[0, along]) / 2)
            elif start[along] >= own[1, along]:
                high = min(high, (start[along] + own[1, along]) / 2)
    return low, high


def _wrap(text: Text, along: int, stretch: tuple[float, float]) -> bool:
    """Whether it had to be."""
    start, end = text.get_window_extent().get_points()[:, along]
    over = max(stretch[0] - start, end - stretch[1])
    if over <= 0 or end <= start:
        return False
    is_centred = along or text.get_horizontalalignment() == "center"
    share = 1 - (2 * over if is_centred else over) / (end - start)
    before = text.get_text()
    width = max(int(_SAFETY * share * max(map(len, before.splitlines()))), _NARROWEST)
    text.set_text(fill(" ".join(before.split()), width))
    return text.get_text() != before


class _MeasuringCanvas(FigureCanvasSVG):
    """Matplotlib remembers a text's size by renderer, so one for all figures measures it once."""

    @staticmethod
    @cache
    def get_renderer() -> RendererSVG:
        return RendererSVG(1, 1, io.StringIO())  # type: ignore[no-untyped-call]


def fix_layout(figure: Figure) -> None:
    """Lay it out for SVG once and for all, which `savefig` would draw it a second time to do."""
    if engine := figure.get_layout_engine():
        figure.set_dpi(POINTS)
        _MeasuringCanvas(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)
