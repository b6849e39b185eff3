"""Risks and measures over time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.words import capital
from workup.report.classes.plots import Curves
from workup.report.plots.style import BLUE, GREY, INK, PALE, panels, series, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


def _horizons(axes: "Axes", horizons: Sequence[float]) -> None:
    for horizon in horizons:
        axes.axvline(horizon, color=GREY, linewidth=0.6, zorder=0)


@styled
def risk_groups(
    curves: pd.DataFrame, at_risk: pd.DataFrame, horizons: Sequence[float], axis: str
) -> "Figure":
    """Observed and predicted risk, over a table of the numbers at risk."""
    shares = [3, 0.2 * (curves.group.nunique() + 1)]
    figure, (top, table) = panels(2, 1, (sum(shares) + 0.6) / 2, height_ratios=shares)
    lines = draw_risk_groups(top, curves, at_risk, horizons, axis)
    top.legend(lines.values(), lines, loc="upper left")
    draw_at_risk(table, at_risk, top.get_xlim(), 8.5)
    return figure


def draw_risk_groups(
    axes: "Axes", curves: pd.DataFrame, at_risk: pd.DataFrame, horizons: Sequence[float], axis: str
) -> dict[str, "Line2D"]:
    """The lines by their labels, from the highest risk down."""
    groups, lines = list(curves.groupby("group", sort=False))[::-1], {}
    for row, (name, curve) in enumerate(groups):
        colour = series(len(groups) - 1 - row)["color"]
        seen, expected = curve.dropna(subset="observed"), curve.dropna(subset="predicted")
        marked = sorted({len(seen) * k // 3 - 1 for k in (1, 2, 3)} - {-1})
        marks: dict[str, Any] = {"marker": series(row)["marker"], "markevery": marked}
        axes.fill_between(seen.time, seen.low, seen.high, color=colour, alpha=0.13, linewidth=0)
        label = f"{name} risk" if len(groups) > 1 else "observed"
        [lines[label]] = axes.plot(seen.time, seen.observed, color=colour, label=label, **marks)
        if not expected.time[expected.time > 0].isin(horizons).all():  # Else no curve is known.
            axes.plot(expected.time, expected.predicted, ":", color=colour, linewidth=1.2)
        stated = expected[expected.time.isin(horizons)]
        axes.plot(stated.time, stated.predicted, "x", color=colour, markersize=5)
    [lines["predicted"]] = axes.plot([], [], "x:", color=INK, linewidth=1.2)
    _horizons(axes, horizons)
    last = curves.time.max()
    axes.set(xlim=(-0.08 * last, 1.05 * last), xticks=at_risk.time.unique())
    axes.set(xlabel=axis, ylabel="Risk of the event", ylim=(0, min(1.0, axes.get_ylim()[1])))
    axes.yaxis.set_major_formatter(_percent)
    return lines


def draw_at_risk(
    axes: "Axes", at_risk: pd.DataFrame, span: tuple[float, float], size: float
) -> None:
    groups = list(at_risk.groupby("group", sort=False))[::-1]
    look: dict[str, Any] = {"va": "center", "size": size}
    axes.text(span[0], -1, "Number at risk", weight="bold", **look)
    for row, (_, own) in enumerate(groups):
        for time, count in zip(own.time, own.at_risk, strict=True):
            axes.text(time, row, "·" if pd.isna(count) else f"{count:,}", ha="center", **look)
    axes.set(xlim=span, ylim=(len(groups) - 0.5, -1.5), xticks=[])
    axes.set_yticks(range(len(groups)), [capital(str(name)) for name, _ in groups])
    axes.tick_params(length=0, labelbottom=False)
    axes.spines[:].set_visible(False)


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
        axes.legend(lines, short_apart(curves, 36), loc="best")
    return figure
