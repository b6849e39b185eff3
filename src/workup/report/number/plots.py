"""The figure of a predicted number."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from workup.report.classes.plots import BAND, GUIDE
from workup.report.plots.style import BLUE, GREY, panels, series, short, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


@styled
def calibration(groups: pd.DataFrame, smooth: pd.DataFrame, title: str) -> "Figure":
    """Calibration beside the residuals, from `curves.by_prediction`."""
    figure, (left, right) = panels(2, 2, height=3.3)
    draw_calibration(left, groups, [smooth], title)
    left.set_title("Calibration")

    at = groups.predicted
    below, above = groups["from"] - at, groups["to"] - at
    if above.notna().any():
        right.fill_between(at, below, above, color=BLUE, alpha=0.15, lw=0, label="95% interval")
    right.axhline(0, color=GREY, linewidth=0.6)
    right.vlines(at, groups.error_q1, groups.error_q3, BLUE, lw=2, label="middle half")
    right.plot(at, groups.error_median, "o", color=BLUE, mfc="white", label="median")
    right.set(title="Residuals", xlabel=left.get_xlabel(), ylabel="Observed less predicted")
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure


def draw_calibration(
    axes: "Axes", groups: pd.DataFrame, smooth: Sequence[pd.DataFrame], title: str
) -> list["Line2D"]:
    """The band and the `groups` are of the first curve."""
    at, first, name, lines = groups.predicted, smooth[0], short(title, 30), []
    values = pd.concat([at, groups.low, groups.high, *(curve.predicted for curve in smooth)])
    ends = [values.min(), values.max()]
    axes.plot(ends, ends, **GUIDE)
    axes.fill_between(first.predicted, first.low, first.high, color=BLUE, **BAND)
    for position, curve in enumerate(smooth):
        colour, dash, _ = series(position).values()
        lines += axes.plot(curve.predicted, curve.observed, color=colour, linestyle=dash)
    axes.vlines(at, groups.low, groups.high, BLUE, lw=0.6, alpha=0.6)
    axes.plot(at, groups.observed, "o", color=BLUE, markersize=3)
    low, high = axes.get_ylim()
    axes.set(xlim=(low, high), ylim=(low, high))
    axes.locator_params(nbins=6)
    axes.set(xlabel=f"Predicted {name}", ylabel=f"Observed {name}")
    return lines
