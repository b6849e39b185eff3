"""A Matplotlib figure that shows itself in a notebook without pyplot, and its quick way to SVG."""

import io
from functools import lru_cache
from typing import Any

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.textpath import TextToPath

from workup.report.plots.style import DPI, render

POINTS = 72
"""In an inch: an SVG's unit."""


class Plot(Figure):
    def _repr_svg_(self) -> str:
        return render(self).decode()


class _Renderer(RendererSVG):
    """Figures repeat each other's labels, so each is measured once."""

    get_text_width_height_descent = staticmethod(
        lru_cache(4096)(TextToPath().get_text_width_height_descent)
    )


class _Canvas(FigureCanvasBase):
    """Lends the layout engine the renderer that will draw."""

    renderer: Any

    def get_renderer(self) -> Any:
        return self.renderer


def svg(figure: Figure) -> bytes:
    """As `savefig` would give it, without first drawing it all just to lay it out."""
    stream, dpi, canvas = io.StringIO(), figure.dpi, figure.canvas
    width, height = figure.get_size_inches()
    drawing: Any = _Renderer  # Matplotlib's renderers are untyped.
    mixed: Any = MixedModeRenderer  # A colour bar is a bitmap among the vectors.
    undated = {"Date": None, "Creator": None}
    vectors = drawing(width * POINTS, height * POINTS, stream, image_dpi=DPI, metadata=undated)
    try:
        figure.set_dpi(POINTS)
        _Canvas(figure).renderer = renderer = mixed(figure, width, height, DPI, vectors)
        figure.draw(renderer)
    finally:
        figure.set_dpi(dpi)
        figure.set_canvas(canvas)
    vectors.finalize()
    return stream.getvalue().encode()
