"""Risks and measures over time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.report.classes.plots import Curves
from workup.report.plots.style import BLUE, GREY, INK, PALE, panels, series, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _horizons(axes: "Axes", horizons: Sequence[float]) -> None:
    for horizon in horizons:
        axes.axvline(horizon, color=GREY, linewidth=0.6, zorder=0)


@styled
def risk_groups(
    curves: pd.DataFrame, at_risk: pd.DataFrame, horizons: Sequence[float], axis: str
) -> "Figure":
    """Observed and predicted risk, over a table of the numbers at risk."""
    groups = list(curves.groupby("group", sort=False))[::-1]
    shares = [3, 0.2 * len(groups)]
    figure, (top, table) = panels(2, 1, (sum(shares) + 0.8) / 2, height_ratios=shares)
    for row, (name, curve) in enumerate(groups):
        colour = series(len(groups) - 1 - row)["color"]
        seen, expected = curve.dropna(subset="observed"), curve.dropna(subset="predicted")
        marks: dict[str, Any] = {"marker": series(row)["marker"], "markevery": [len(seen) - 1]}
        top.fill_between(seen.time, seen.low, seen.high, color=colour, alpha=0.13, linewidth=0)
        label = f"{name} risk" if len(groups) > 1 else "observed"
        top.plot(seen.time, seen.observed, color=colour, label=label, **marks)
        if not expected.time[expected.time > 0].isin(horizons).all():  # Else no curve is known.
            top.plot(expected.time, expected.predicted, ":", color=colour, linewidth=1.2)
        stated = expected[expected.time.isin(horizons)]
        top.plot(stated.time, stated.predicted, "x", color=colour, markersize=5)
        own = at_risk[at_risk.group == name]
        for time, count in zip(own.time, own.at_risk, strict=True):
            table.text(time, row, "·" if pd.isna(count) else f"{count:,}", ha="center", va="center")
    top.plot([], [], "x:", color=INK, linewidth=1.2, label="predicted")
    _horizons(top, horizons)
    last = curves.time.max()
    span = (-0.045 * last, 1.04 * last)
    top.set(xlim=span, xticks=at_risk.time.unique(), xlabel=axis, ylabel="Risk of the event")
    top.set_ylim(0, min(1.0, top.get_ylim()[1]))
    top.yaxis.set_major_formatter(_percent)
    top.legend(loc="upper left")
    table.set(xlim=span, ylim=(len(groups) - 0.5, -0.5), xticks=[], title="Number at risk")
    table.set_yticks(range(len(groups)), [str(name) for name, _ in groups])
    table.tick_params(length=0)
    table.spines[:].set_visible(False)
    return figure


def _percent(share: float, _: object) -> str:
    return f"{100 * share:g}%"


@styled
def over_time(curves: Curves, horizons: Sequence[float], axis: str) -> "Figure":
    """The AUC of each model, the first with its band."""
    figure, (axes,) = panels(height=2.7)
    first, lines = next(iter(curves.values())), []
    axes.axhline(0.5, color=PALE)
    axes.fill_between(first.time, first.auc_low, first.auc_high, color=BLUE, alpha=0.15, lw=0)
    for position, curve in enumerate(curves.values()):
        lines += axes.plot(curve.time, curve.auc, zorder=9 - position, **series(position))
    _horizons(axes, horizons)
    axes.set(xlim=(0, None), ylim=(min(0.45, axes.get_ylim()[0]), 1), xlabel=axis, ylabel="AUC")
    if len(lines) > 1:
        axes.legend(lines, short_apart(curves, 26), loc="best", ncols=len(lines))
    return figure
