"""The figure of a predicted number."""

from typing import TYPE_CHECKING

import pandas as pd

from workup.report.plots.style import BLUE, GREY, PALE, panels, short, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@styled
def calibration(groups: pd.DataFrame, smooth: pd.DataFrame, title: str) -> "Figure":
    """Calibration beside the residuals, from `curves.by_prediction`."""
    figure, (left, right) = panels(2, 2, height=3.3)
    at, name = groups.predicted, short(title, 30)
    values = pd.concat([at, groups.low, groups.high, smooth.predicted])
    ends = [values.min(), values.max()]
    left.plot(ends, ends, color=PALE)
    left.fill_between(smooth.predicted, smooth.low, smooth.high, color=BLUE, alpha=0.15, lw=0)
    left.plot(smooth.predicted, smooth.observed, color=BLUE)
    left.vlines(at, groups.low, groups.high, BLUE, lw=0.6, alpha=0.6)
    left.plot(at, groups.observed, "o", color=BLUE, markersize=3)
    left.set(title="Calibration", xlabel=f"Predicted {name}", ylabel=f"Observed {name}")

    below, above = groups["from"] - at, groups["to"] - at
    if above.notna().any():
        right.fill_between(at, below, above, color=BLUE, alpha=0.15, lw=0, label="95% interval")
    right.axhline(0, color=GREY, linewidth=0.6)
    right.vlines(at, groups.error_q1, groups.error_q3, BLUE, lw=2, label="middle half")
    right.plot(at, groups.error_median, "o", color=BLUE, mfc="white", label="median")
    right.set(title="Residuals", xlabel=f"Predicted {name}", ylabel="Observed less predicted")
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure
