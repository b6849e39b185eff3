"""The learning curve, and instability."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from workup.core.measure import Measure
from workup.report.plots.style import BLUE, PALE, panels, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@styled
def stability(
    learning: pd.DataFrame | None, ranges: pd.DataFrame | None, measure: Measure
) -> "Figure":
    """`ranges` has a column `risk`, or else `prediction`."""
    parts: list[Callable[[Axes], None]] = []
    if learning is not None:
        parts.append(partial(_learning, learning, measure))
    if ranges is not None:
        parts.append(partial(_ranges, ranges))
    figure, each = panels(len(parts), 2, height=3.0)
    for axes, draw in zip(each, parts, strict=True):
        draw(axes)
    return figure


def _learning(curve: pd.DataFrame, measure: Measure, axes: "Axes") -> None:
    axes.fill_between(curve.patients, curve.low, curve.high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(curve.patients, curve[measure.name], "o-", color=BLUE)
    axes.set(title="Learning curve", xlabel="Training patients", ylabel=f"Held-out {measure.title}")
    axes.set_xlim(left=0)
    axes.grid(axis="y")


def _ranges(bands: pd.DataFrame, axes: "Axes") -> None:
    if "risk" in bands:
        at, ends = bands.risk, (0.0, min(1.0, 1.08 * bands.high.max()))
        axes.set(xlabel="Predicted risk", ylabel="Risk from 95% of refits")
    else:
        margin = 0.05 * (bands.high.max() - bands.low.min()) or 1.0
        at, ends = bands.prediction, (bands.low.min() - margin, bands.high.max() + margin)
        axes.set(xlabel="Predicted value", ylabel="Prediction from 95% of refits")
    axes.plot(ends, ends, color=PALE)
    axes.fill_between(at, bands.low, bands.high, color=BLUE, alpha=0.15, linewidth=0)
    axes.vlines(at, bands.low, bands.high, BLUE, linewidth=0.8)
    axes.plot(at, at, "o", color=BLUE, markersize=3)
    axes.set(xlim=ends, ylim=ends, title="Instability")
