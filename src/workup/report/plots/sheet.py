"""Panels at a journal's column width, each over its own legend. Lengths are in inches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workup.core.words import capital
from workup.report.plots.lettering import BOLD, fitted
from workup.report.plots.style import panels, short, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN, PAGE = 85 / 25.4, 175 / 25.4
SMALL, LARGE = 7, 8
"""Points: of ticks and legends, and of labels and titles."""
SIDES = 2.55, 2.15, 1.65
"""Of a panel's square, by the number of rows, so that a page holds them."""
EDGE, LEFT = 0.06, 0.64
"""Where a legend and a square start within their column."""
LINE, TICKS, HANDLE = 0.135, 0.22, 0.42
LONGEST_NAME = 100
"""Characters of a user's text in a legend or a title."""


@dataclass(frozen=True)
class LegendEntry:
    """An entry of a legend. Without a `handle` it is a remark."""

    handle: Any
    name: str
    figures: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    draw: Callable[..., Sequence[LegendEntry]]
    """On a square's axes, and on those of the strip if it has one."""
    strip: float = 0
    """The height of further axes below the square, on the same scale across."""


@styled
def sheet(each: Sequence[Panel]) -> "Figure":
    """One panel fills a column and has no title. Several are lettered, two in a row."""
    figure, squares = panels(len(each), 2)
    figure.set_layout_engine(None)
    width, side = PAGE if each[1:] else COLUMN, SIDES[min((len(each) - 1) // 2, len(SIDES) - 1)]
    titles = _titles(each)
    above = 0.1 + (0.06 + LINE * max(map(len, titles)) if each[1:] else 0)
    places: dict[Axes, tuple[float, float, float]] = {}
    top = bottom = 0.0
    for position, (panel, square, title) in enumerate(zip(each, squares, titles, strict=True)):
        left, top = (PAGE - COLUMN, top) if position % 2 else (0, bottom)
        stack = {square: side}
        if panel.strip:
            stack[figure.add_axes((0, 0, 1, 1))] = panel.strip
        keys, y = panel.draw(*stack), top + above
        square.set_title("\n".join(title), x=(EDGE - LEFT) / side, size=LARGE, pad=7)
        for axes, height in stack.items():
            places[axes] = left + LEFT, y, height
            y += height + _label(axes, side)
        corner = (EDGE - LEFT) / side, 1 - (y + 0.04 - top - above) / side
        bottom = max(bottom, y + _legend(square, keys, corner) + 0.12)
    figure.set_size_inches(width, bottom)
    for axes, (x, y, height) in places.items():
        axes.set_position((x / width, 1 - (y + height) / bottom, side / width, height / bottom))
    return figure


def _titles(each: Sequence[Panel]) -> list[list[str]]:
    names = short_apart((panel.title for panel in each), LONGEST_NAME)
    room = (COLUMN - 2 * EDGE) * SMALL / LARGE / BOLD
    lettered = (f"({letter(position)}) {name}" for position, name in enumerate(names))
    return [fitted(title, room) if each[1:] else [] for title in lettered]


def letter(position: int) -> str:
    return chr(ord("A") + position)


def _label(axes: "Axes", side: float) -> float:
    """Returns the room that it takes below the axes."""
    room = (side + 0.15) * SMALL / LARGE
    across, (up, *rest) = fitted(axes.get_xlabel(), room), fitted(axes.get_ylabel(), room) or [""]
    axes.tick_params(labelsize=SMALL)
    axes.set_xlabel("\n".join(across), size=LARGE)
    axes.set_ylabel(short(axes.get_ylabel(), len(up)) if rest else up, size=LARGE)
    has_ticks = any(tick.label1.get_visible() for tick in axes.xaxis.get_major_ticks())
    return (TICKS if has_ticks else 0.1) + (LINE * len(across) + 0.08 if across else 0)


def _legend(square: "Axes", keys: Sequence[LegendEntry], corner: tuple[float, float]) -> float:
    """Returns its height."""
    from matplotlib.lines import Line2D

    room, texts = COLUMN - HANDLE - 0.1, []
    for key, name in zip(keys, short_apart((k.name for k in keys), LONGEST_NAME), strict=True):
        lines = fitted(", ".join(filter(None, [name, key.figures])), room)
        if lines[1:]:
            lines = [*fitted(name, room), *fitted(capital(key.figures), room)]
        texts.append("\n".join(lines))
    legend = square.legend(
        [key.handle or Line2D([], [], linestyle="") for key in keys],
        [""] * len(keys),  # A label that starts with an underscore would be dropped.
        loc="upper left",
        bbox_to_anchor=corner,
        fontsize=SMALL,
        handlelength=2.8,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.45,
    )
    for label, text in zip(legend.get_texts(), texts, strict=True):
        label.set_text(text)
    return sum(0.118 * (text.count("\n") + 1) + 0.035 for text in texts)


@styled
def within_page(draw: Callable[[], "Figure"], note: str = "") -> "Figure":
    """A figure of the report, no wider than the page, over a `note`. Its text keeps its size."""
    figure = draw()
    width, height = figure.get_size_inches()
    foot = fitted(note, min(width, PAGE) - 0.2)
    if foot:
        figure.supxlabel("\n".join(foot), x=0.01, ha="left", size=SMALL)
    figure.set_size_inches(min(width, PAGE), height + LINE * len(foot))
    return figure
