"""The flow of patients. Lengths are in inches, and heights go downwards."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.words import capital, counted
from workup.report.plots.lettering import BOLD, fitted
from workup.report.plots.style import INK, panels, short, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_OUTCOMES = 8
SIZE, LINE, PAD, ARROW = 7.5, 0.14, 0.07, 0.22
WIDEST, EDGE = 4.4, 0.08
"""Of one cohort's boxes, and of the room around them."""


@styled
def diagram(cohorts: Mapping[str, pd.DataFrame], by: str, width: float) -> "Figure":
    """Side by side, from frames like `Description.flow`. `by` says how their groups are made."""
    figure, [axes] = panels()
    figure.set_layout_engine(None)
    share, height = width / len(cohorts), 0.0
    own = min(share - 2 * EDGE, WIDEST)
    for position, (title, steps) in enumerate(cohorts.items()):
        left, top = share * (position + 0.5) - own / 2, EDGE
        if len(cohorts) > 1:
            axes.text(left, top, title, weight="bold", size=8, va="top")
            top += 0.2
        height = max(height, _cohort(axes, steps, by, left, own, top) + EDGE)
    figure.set_size_inches(width, height)
    axes.set_position((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    axes.set_axis_off()
    return figure


def _size(step: Any) -> str:
    if pd.isna(step.patients):
        return counted(step.rows, "row")
    patients = counted(step.patients, "patient")
    return patients if step.patients == step.rows else f"{patients} ({step.rows:,} rows)"


def _cohort(
    axes: "Axes", steps: pd.DataFrame, by: str, left: float, width: float, top: float
) -> float:
    """Returns the height at which it ends."""
    stage: Any = {name: list(own.itertuples()) for name, own in steps.groupby("stage")}
    lost, groups = stage.get("left out", []), stage.get("outcome", [])
    stem, side = left + 0.12 * width, left + 0.24 * width
    start = _box(axes, f"{_size(stage['read'][0])} read", [], left, width, top)
    title = f"{counted(sum(s.rows for s in lost), 'row')} excluded" if lost else "None excluded"
    reasons = [f"{capital(short(s.detail, 90))}: {s.rows:,}" for s in lost]
    end = _box(axes, title, reasons, side, left + width - side, start + 0.12)
    middle = (start + 0.12 + end) / 2
    _arrow(axes, (stem, middle), (side, middle))
    _arrow(axes, (stem, start), (stem, end + 0.16))
    end = _box(axes, f"{_size(stage['analysed'][0])} analysed", [], left, width, end + 0.16)
    if not groups:
        return end
    labels = short_apart([s.detail for s in groups], 48)
    outcomes = [f"{label}: {_size(s)}" for label, s in zip(labels, groups, strict=True)]
    if len(outcomes) > MOST_OUTCOMES:
        outcomes[MOST_OUTCOMES - 1 :] = [f"and {len(outcomes) - MOST_OUTCOMES + 1} more"]
    _arrow(axes, (stem, end), (stem, end + ARROW))
    return _box(axes, f"By {short(by, 80)}", outcomes, left, width, end + ARROW)


def _box(
    axes: "Axes", title: str, items: Sequence[str], left: float, width: float, top: float
) -> float:
    from matplotlib.patches import Rectangle

    room, y = (width - 2 * PAD) * 7 / SIZE, top + PAD
    lines = [(line, "bold") for line in fitted(title, room / BOLD)]
    lines += [(line, "normal") for item in items for line in fitted(item, room)]
    for line, weight in lines:
        axes.text(left + PAD, y + LINE / 2, line, size=SIZE, weight=weight, va="center_baseline")
        y += LINE
    axes.add_patch(Rectangle((left, top), width, y + PAD - top, fill=False, color=INK, lw=0.7))
    return y + PAD


def _arrow(axes: "Axes", start: tuple[float, float], end: tuple[float, float]) -> None:
    look = {"arrowstyle": "-|>", "color": INK, "lw": 0.7, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=look, size=7)
