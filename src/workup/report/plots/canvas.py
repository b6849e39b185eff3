"""A Matplotlib figure that shows itself in a notebook without pyplot."""

from collections.abc import Callable

from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

POINTS = 72
"""In an inch: an SVG's unit."""


class Plot(Figure):
    to_svg: Callable[[Figure], bytes]

    def _repr_svg_(self) -> str:
        return self.to_svg(self).decode()


def fix_layout(figure: Figure) -> None:
    """Lay it out for SVG once and for all, which `savefig` would draw it a second time to do."""
    if engine := figure.get_layout_engine():
        figure.set_dpi(POINTS)
        FigureCanvasSVG(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)
