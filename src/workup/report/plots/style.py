"""One look for every figure: readable in print and by the colour-blind; users' text stays text."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

P = ParamSpec("P")

# The colours of Okabe and Ito. Lines differ by dash and marker too, so that none rests on colour.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
INK, GREY, PALE = "#1c2733", "#6b7683", "#dde2e8"
COLOURS = (BLUE, ORANGE, GREEN, PINK, AMBER, SKY, INK)
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v", "P")
WIDTH = 7.2
"""Inches: the width of a journal's page."""
DPI = 300
_WORD = re.compile(r"[^\W_]+")
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},  # A third quicker, and a seventh larger.
}

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "text.hinting": "none",  # Letters are then as wide in a PNG file as the layout took them to be.
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "savefig.bbox": None,
    "svg.fonttype": "none",
    "svg.hashsalt": "workup",
    "pdf.fonttype": 42,
}


@contextmanager
def _style() -> Iterator[None]:
    from matplotlib import rc_context

    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # An SVG's viewer brings the fonts.
        yield


def styled(draw: Callable[P, "Figure"]) -> Callable[P, "Figure"]:
    """Decorates every plot function. It leaves the user's own Matplotlib settings alone."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> "Figure":
        with _style():
            figure = draw(*args, **kwargs)
            for axes in figure.axes:  # Ticks are made on demand: make them while the style holds.
                axes.xaxis.get_major_ticks()
                axes.yaxis.get_major_ticks()
            return figure

    return in_style


def panels(
    count: int = 1, columns: int = 1, height: float = 2.6, width: float = WIDTH, **shared: Any
) -> tuple["Figure", list["Axes"]]:
    """A figure with `count` axes in rows of `columns`, each row `height` inches high."""
    from workup.report.plots.canvas import Plot, WrappingLayout

    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Plot(figsize=(width, height * rows), layout=WrappingLayout())
    figure.to_svg = render
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def series(position: int) -> dict[str, Any]:
    """Colour, dash and marker of the n-th line of a plot."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "linestyle": DASHES[position % len(DASHES)],
        "marker": MARKERS[position % len(MARKERS)],
    }


def short(text: str, most: int = 32) -> str:
    """A user's text cut to fit an axis, on one line."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    end = min(8, most // 2)
    return line if len(line) <= most else f"{line[: most - end - 1]}…{line[-end:]}"


def short_apart(texts: Iterable[str], most: int = 32, among: Iterable[str] = ()) -> list[str]:
    """Each cut to fit, such that texts which differ still do.

    `among` are others that are not shown, and that the reader must not take them for.
    """
    lines = [short(text, len(text)) for text in texts]
    rivals = [*lines, *(short(text, len(text)) for text in among)]
    cut = {line: _around_difference(line, rivals, most) for line in dict.fromkeys(lines)}
    for start in {same[0][: most // 3] for same in _clashes(cut)}:
        alike = [line for line in cut if len(line) > most and line.startswith(start)]
        cut |= {line: _own_words(line, alike, most) for line in alike}
    left = (line for same in _clashes(cut) for line in same if len(line) > most)
    for number, line in enumerate(left, start=1):
        cut[line] = f"{short(line, most - len(f' ({number})'))} ({number})"
    return [cut[line] for line in lines]


def _clashes(cut: dict[str, str]) -> list[list[str]]:
    """The sets of lines that were cut to the same text."""
    lines = defaultdict(list)
    for line, text in cut.items():
        lines[text].append(line)
    return [alike for alike in lines.values() if len(alike) > 1]


def _around_difference(line: str, lines: list[str], most: int) -> str:
    """Of those that begin alike, the cut leaves the first word that differs."""
    if len(line) <= most:
        return line
    alike = [other for other in lines if other != line and other.startswith(line[: most - 9])]
    if not alike:
        return short(line, most)
    shared = max(_in_common(line, other) for other in alike)
    room = most - most // 3 - 1
    word = max(line.rfind(mark, 0, shared) for mark in " _") + 1
    rest = line[min(max(word, shared - room // 4), len(line) - room) :]
    if len(rest) > room:  # Its end holds a unit or a value, where there is room for that too.
        rest = short(rest, room) if room > 16 else f"{rest[: room - 1]}…"
    return f"{line[: most // 3]}…{rest}"


def _own_words(line: str, alike: list[str], most: int) -> str:
    """Its start, the words that not all of those have, and its end if there is room."""
    shared = set.intersection(*(set(_WORD.findall(other)) for other in alike))
    own = " ".join(word for word in _WORD.findall(line) if word not in shared)[: most - 2]
    left = most - len(own) - 2
    end = line[len(line) - min(left // 2, 8) :]
    return f"{line[: left - len(end)]}…{own}…{end}"


def _in_common(first: str, second: str) -> int:
    """How many characters the two begin with."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((k for k, (a, b) in pairs if a != b), min(len(first), len(second)))


def render(figure: "Figure", form: str = "svg", dpi: int = DPI) -> bytes:
    """The figure as an svg, pdf or png file; the same figure gives the same bytes."""
    stream: Any = io.StringIO() if form == "svg" else io.BytesIO()
    with _style():
        figure.savefig(stream, format=form, dpi=dpi, **_SAVING[form])
    return bytes(stream.getvalue().encode() if form == "svg" else stream.getvalue())


def laid_out(draw: Callable[[], "Figure"]) -> "Figure":
    """Once, for every form in which it is then rendered."""
    from workup.report.plots.canvas import fix_layout

    figure = draw()
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.get_label_text():  # Finding a place even for none measures every tick.
                axis.set_label_coords(0.5, 0.5)
    with _style():
        fix_layout(figure)
    return figure
