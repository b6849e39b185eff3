"""Who the patients are: their flow, their values by outcome, and how columns go together."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.report.plots.flow import diagram
from workup.report.plots.style import BLUE, INK, WIDTH, panels, series, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LABELLED = 13
"""Columns up to which each cell of a matrix carries its figure."""


def flow(steps: pd.DataFrame, by: str) -> "Figure":
    return diagram({"": steps}, by, WIDTH)


@styled
def histograms(bars: pd.DataFrame, prefix: str) -> "Figure":
    """A bar's area is its `share` of the group's patients. `prefix` precedes a group's label."""
    count, outcomes = bars.column.nunique(), list(bars.outcome.unique())
    figure, each = panels(count, 3 if count in (5, 6, 9) else 4, height=1.45 if count > 4 else 2)
    drawn = {}
    titles = short_apart(bars.column.unique(), 22)
    for axes, title, (_, own) in zip(each, titles, bars.groupby("column", sort=False), strict=True):
        for outcome, bar in own.groupby("outcome", sort=False):
            edges, place = [bar["from"].iloc[0], *bar["to"]], outcomes.index(outcome)
            look: Any = series(place - 1) | {"color": series(place)["color"], "linewidth": 1.3}
            del look["marker"]
            look = look if place else {"color": BLUE, "alpha": 0.3, "fill": True}
            drawn[outcome] = axes.stairs(bar.share / np.diff(edges), edges, **look)
        axes.set_title(title, size=8)
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(labelsize=7.5)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
    if len(drawn) > 1:
        labels = short_apart([prefix + outcome for outcome in drawn], 40)
        columns = 2 if len(drawn) in (2, 4) else 3
        figure.legend(drawn.values(), labels, loc="outside lower center", ncols=columns)
    return figure


@styled
def matrices(pearson: pd.DataFrame, v: pd.DataFrame) -> "Figure":
    """Side by side while they are small."""
    shown = {"Pearson’s correlation": pearson, "Cramér’s V, corrected for bias": v}
    shown = {title: values for title, values in shown.items() if len(values) > 1}
    beside = len(v) <= 10
    height = 1.3 + 0.22 * len(v) if beside else min(1.6 + 0.24 * len(v), 5.4)
    figure, each = panels(len(shown), 2 if beside else 1, height)
    for axes, (title, values) in zip(each, shown.items(), strict=True):
        mesh = _triangle(axes, values)
        axes.set_title(title)
        if len(values) > LABELLED:
            scale = figure.colorbar(mesh, cax=axes.inset_axes((0.93, 0.55, 0.02, 0.4)))
            scale.ax.set_ylim(0 if values is v else -1, 1)
    return figure


def _triangle(axes: "Axes", values: pd.DataFrame) -> Any:
    size = len(values) - 1
    lower = np.where(np.tri(size, dtype=bool), values.to_numpy()[1:, :-1], np.nan)
    mesh = axes.pcolormesh(np.ma.masked_invalid(lower), cmap="RdBu", vmin=-1.1, vmax=1.1)
    for (row, column), value in np.ndenumerate(lower) if size < LABELLED else ():
        if np.isfinite(value):
            text = f"{round(value, 2) + 0.0:.2f}".replace("0.", ".").replace("-", "−")
            look: Any = {"color": "white" if abs(value) > 0.65 else INK, "size": 6.5}
            axes.text(
                column + 0.5, row + 0.5, text, ha="center", va="center", in_layout=False, **look
            )
    names, places = short_apart(values.columns, 20), np.arange(size) + 0.5
    axes.set_xticks(places, names[:-1], rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, names[1:])
    axes.tick_params(length=0, labelsize=7 if size < 20 else 6)
    axes.set_ylim(size, 0)
    axes.spines[:].set_visible(False)
    return mesh
