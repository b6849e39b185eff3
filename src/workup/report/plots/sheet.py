"""Panels at a journal's column width, each over its own legend. Lengths are in inches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

from workup.report.plots.lettering import fitted
from workup.report.plots.style import panels, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN, PAGE = 85 / 25.4, 175 / 25.4
SMALL, LARGE = 7, 8
"""Points: of ticks and legends, and of labels and titles."""
LEFT, SIDE = 0.64, 2.55
"""Of a panel's square, within its column."""
LINE, TICKS, HANDLE = 0.135, 0.22, 0.42
LONGEST_NAME = 80
"""Characters of a user's text in a legend or a title."""


@dataclass(frozen=True)
class Key:
    """An entry of a legend. Without a `handle` it is a remark."""

    handle: Any
    name: str
    figures: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    draw: Callable[..., Sequence[Key]]
    """On a square's axes, and on those of the strip if it has one."""
    strip: float = 0
    """The height of further axes below the square, on the same scale across."""


@styled
def sheet(each: Sequence[Panel]) -> "Figure":
    """One panel fills a column and has no title. Several are lettered, two in a row."""
    figure, squares = panels(len(each), 2)
    figure.set_layout_engine(None)
    width = PAGE if each[1:] else COLUMN
    places: dict[Axes, tuple[float, float, float]] = {}
    top = bottom = 0.0
    for position, (panel, square) in enumerate(zip(each, squares, strict=True)):
        left, top = (PAGE - COLUMN, top) if position % 2 else (0, bottom)
        stack = {square: SIDE}
        if panel.strip:
            stack[figure.add_axes((0, 0, 1, 1))] = panel.strip
        keys = panel.draw(*stack)
        title = f"{ascii_uppercase[position]}  {panel.title}" if each[1:] else ""
        y = top + _entitle(square, title)
        for axes, height in stack.items():
            places[axes] = left + LEFT, y, height
            y += height + _label(axes, height)
        bottom = max(bottom, y + _legend(square, keys, y - places[square][1] - SIDE) + 0.08)
    figure.set_size_inches(width, bottom)
    for axes, (x, y, height) in places.items():
        axes.set_position((x / width, 1 - (y + height) / bottom, SIDE / width, height / bottom))
    return figure


def _lines(text: str, room: float, size: float) -> list[str]:
    return fitted(text, room * SMALL / size)


def _entitle(axes: "Axes", title: str) -> float:
    """Returns the room that it takes, as the next two do."""
    line = short_apart([title], 44)[0]
    axes.set_title(line, x=(0.05 - LEFT) / SIDE, size=LARGE, pad=7)
    return 0.3 if title else 0.1


def _label(axes: "Axes", height: float) -> float:
    axes.tick_params(labelsize=SMALL)
    across = _lines(axes.get_xlabel(), SIDE + 0.2, LARGE)
    axes.set_xlabel("\n".join(across), size=LARGE)
    up = axes.get_ylabel()
    fits = len(_lines(up, height + 0.2, LARGE)) <= 1
    axes.set_ylabel(up, size=LARGE if fits else SMALL)
    has_ticks = bool(axes.xaxis.get_tick_params().get("labelbottom", True))
    return (TICKS if has_ticks else 0.1) + (LINE * len(across) + 0.08 if across else 0)


def _legend(square: "Axes", keys: Sequence[Key], below: float) -> float:
    """It starts so far `below` the square."""
    from matplotlib.lines import Line2D

    room, texts = COLUMN - HANDLE - 0.1, []
    for key, name in zip(keys, short_apart((k.name for k in keys), LONGEST_NAME), strict=True):
        lines = fitted(", ".join(filter(None, [name, key.figures])), room)
        if lines[1:]:
            lines = [*fitted(name, room), *fitted(key.figures, room)]
        texts.append("\n".join(lines))
    legend = square.legend(
        [key.handle or Line2D([], [], linestyle="") for key in keys],
        [""] * len(keys),  # A label that starts with an underscore would be dropped.
        loc="upper left",
        bbox_to_anchor=((0.08 - LEFT) / SIDE, -below / SIDE),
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
