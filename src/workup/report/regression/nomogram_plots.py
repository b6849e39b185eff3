"""The nomogram, drawn in ink alone, and the chart that joins two totals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workup.core.arrays import Floats
from workup.report.plots.lettering import fitted
from workup.report.plots.sheet import COLUMN
from workup.report.plots.style import INK, PALE, WIDTH, panels, short, styled
from workup.report.regression.axes import LENGTH, MARGIN, Axis, Stroke

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEFT = LENGTH + MARGIN - WIDTH + 0.06
"""Where the titles start. Like every place here, in inches from 0 points; heights go downwards."""
TITLE_ROOM = (-LEFT - MARGIN) * 7 / 8
"""As `width` measures it: a title is a little larger than a label."""
PITCH, GAP, TEXT, TICK = 0.22, 0.11, 0.135, 0.05
LABEL: dict[str, Any] = {"fontsize": 7, "va": "center"}
RISKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99)

Segment = Sequence[tuple[float, float]]


@styled
def nomogram(rows: Sequence[Axis], note: str) -> "Figure":
    """`note` stands at its foot, so that the figure takes its validation along."""
    from matplotlib.collections import LineCollection

    figure, [axes] = panels()
    figure.set_layout_engine(None)
    top, lines, rulers = 0.04, list[Segment](), []
    for before, row in zip([None, *rows], rows, strict=False):
        if row.is_ruler and before:
            top += 0.16
        if row.is_ruler:
            rulers.append((row, top + PITCH))
        is_continued = before is not None and before.title == row.title and bool(row.condition)
        top = _row(axes, lines, row, top, is_continued) + GAP
    for (row, start), end in zip(rulers, [rulers[1][1] - PITCH - 0.2, top - GAP], strict=True):
        places = [tick.at for tick in row.strokes[0].above if tick.label]
        axes.vlines(places, start, end, color=PALE, linewidth=0.5, zorder=0)
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=0.7, capstyle="projecting"))
    foot = fitted(note, WIDTH - 0.3)
    axes.text(LEFT, top + 0.06, "\n".join(foot), fontsize=7, va="top")
    height = top + 0.12 + 0.125 * len(foot)
    figure.set_size_inches(WIDTH, height)
    axes.set_position((0, 0, 1, 1))
    axes.set(
        xlim=(LENGTH + MARGIN - WIDTH, LENGTH + MARGIN), ylim=(height, 0), xticks=[], yticks=[]
    )
    axes.set_axis_off()
    return figure


def _row(axes: "Axes", lines: list[Segment], row: Axis, top: float, is_continued: bool) -> float:
    """Returns the height at which it ends."""
    title = [] if is_continued else fitted(row.title, TITLE_ROOM)
    condition = fitted(f"if {row.condition}", TITLE_ROOM - 0.1) if row.condition else []
    y = top + PITCH + (TEXT * len(title) if condition else 0)
    at = top + PITCH - 0.04
    for line in title:
        axes.text(LEFT, at, line, fontsize=8, va="center", weight="bold" if row.is_ruler else None)
        at += TEXT
    for line in condition:
        axes.text(LEFT + 0.1, at, line, fontsize=7.5, va="center", style="italic")
        at += TEXT
    end = at - TEXT
    for stroke in row.strokes:
        _stroke(axes, lines, stroke, y)
        end, y = max(end, y + (0.15 if stroke.below else 0)), y + PITCH
    if row.dots:
        heights = y - 0.04 + TEXT * np.arange(len(row.dots))
        axes.plot([dot.at for dot in row.dots], heights, "o", color=INK, markersize=2.8)
        for dot, height in zip(row.dots, heights, strict=True):
            side = int(dot.span[0] < dot.at)
            axes.text(dot.span[side], height, dot.label, ha=("left", "right")[side], **LABEL)
        end = max(end, heights[-1])
    return end


def _stroke(axes: "Axes", lines: list[Segment], stroke: Stroke, y: float) -> None:
    lines.append([(stroke.start, y), (stroke.end, y)])
    for ticks, side in ((stroke.above, -1), (stroke.below, 1)):
        for tick in ticks:
            lines.append([(tick.at, y), (tick.at, y + side * TICK * (1 if tick.label else 0.55))])
            if tick.label:
                axes.text(sum(tick.span) / 2, y + side * 0.118, tick.label, ha="center", **LABEL)
    if stroke.turn:
        way, angles = np.sign(stroke.end - stroke.start), np.linspace(0, np.pi, 13)
        bend = stroke.end + way * 0.05 * np.sin(angles), y + PITCH * (1 - np.cos(angles)) / 2
        lines.append(list(zip(*bend, strict=True)))
        beside = stroke.end + way * 0.08
        axes.text(beside, y + PITCH / 2, stroke.turn, ha="left" if way > 0 else "right", **LABEL)


@styled
def chart(totals: Sequence[Floats], titles: Sequence[str], risks: dict[str, Floats]) -> "Figure":
    """Lines of equal risk. Each of `risks` has a row for each of the second totals."""
    side = WIDTH / 2 if len(risks) > 1 else COLUMN
    figure, axes = panels(len(risks), 2, side * 0.92, side * min(len(risks), 2))
    for own, (title, risk) in zip(axes, risks.items(), strict=True):
        levels = [level for level in RISKS if risk.min() < level / 100 < risk.max()]
        if levels:
            lines = own.contour(*totals, 100 * risk, levels, colors=INK, linewidths=0.7)
            own.clabel(lines, fmt="%g%%", fontsize=7)
        own.set_title("\n".join(fitted(title, side * 0.62)))
        own.set(xlabel=short(titles[0], 44), ylabel=short(titles[1], 44))
        own.grid(True)
    return figure
