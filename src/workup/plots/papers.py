"""Published figures beside ours, and the papers' own kinds of figure."""

from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.words import figure as number
from workup.plots import stress
from workup.plots.style import BLUE, INK, ORANGE, PALE, WIDTH, panels, short, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OURS = {
    "as_published": ("As published, with 95% of its splits", ORANGE, "s", -0.17),
    "leak_free": ("Leak-free, with its 95% interval", BLUE, "o", 0.17),
}
_BARS: Any = {"color": BLUE, "fill": True, "alpha": 0.45}, {"color": ORANGE, "linewidth": 1.6}


@styled
def side_by_side(rows: pd.DataFrame, titles: Mapping[str, str]) -> "Figure":
    """A panel for each `panel` of `titles`, and in it a line for each `label`."""
    labels = list(rows.label.unique())
    figure, each = panels(len(titles), len(titles), 1.0 + 0.21 * len(labels), sharey=True)
    for axes, (panel, title) in zip(each, titles.items(), strict=True):
        own = rows[rows.panel == panel]
        y = own.label.map(labels.index)
        axes.plot(
            own.published, y, "|", color=INK, markersize=10, mew=1.8, label="Published", zorder=4
        )
        for side, (label, colour, marker, shift) in _OURS.items():
            axes.hlines(y + shift, own[f"{side}_low"], own[f"{side}_high"], colour, linewidth=1)
            axes.plot(own[side], y + shift, marker, color=colour, markersize=3.5, label=label)
        axes.hlines(
            np.arange(0.5, len(labels) - 1),
            0,
            1,
            PALE,
            lw=0.5,
            transform=axes.get_yaxis_transform(),
        )
        axes.set_title(fill(title, 64 // len(titles)))
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    each[0].set_yticks(range(len(labels)), labels)
    each[0].set_ylim(len(labels) - 0.5, -0.5)
    figure.legend(*each[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def matrix(values: pd.DataFrame) -> "Figure":
    """The lower triangle of a square matrix of associations."""
    size = len(values) - 1
    lower = np.where(np.tri(size, dtype=bool), values.to_numpy()[1:, :-1], np.nan)
    figure, [axes] = panels(height=1.3 + 0.22 * size, width=min(WIDTH, 2.2 + 0.42 * size))
    _cells(axes, lower, "RdBu", -1.5, 1.5, size=6 if size > 12 else 7.5)
    names = [short(name, 28) for name in values.columns]
    axes.set_xticks(
        np.arange(size) + 0.5, names[:-1], rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(np.arange(size) + 0.5, names[1:])
    axes.tick_params(labelsize=7.5)
    return figure


@styled
def confusion(shares: pd.DataFrame) -> "Figure":
    """A matrix for each value of `among`."""
    figure, each = panels(shares.among.nunique(), 3, height=2.0, sharey=True)
    classes = list(shares.true.unique())
    for axes, (among, own) in zip(each, shares.groupby("among", sort=False), strict=True):
        _cells(axes, own.share.to_numpy().reshape(len(classes), -1), "Blues", 0, 1.7, size=9)
        axes.set_xticks(np.arange(len(classes)) + 0.5, classes)
        axes.set_yticks(np.arange(len(classes)) + 0.5, classes)
        axes.set(title=f"Shares by {among}".replace("by all", "of all"), xlabel="Decision")
    each[0].set_ylabel("True outcome")
    return figure


@styled
def histograms(bars: pd.DataFrame) -> "Figure":
    """Bars run `from` and `to`, and their areas are the `patients` in them."""
    figure, each = panels(bars.column.nunique(), 3, height=1.7)
    for axes, (name, own) in zip(each, bars.groupby("column", sort=False), strict=True):
        for (outcome, bar), look in zip(own.groupby("outcome", sort=False), _BARS, strict=True):
            edges = [bar["from"].iloc[0], *bar["to"]]
            axes.stairs(bar.patients / np.diff(edges), edges, label=outcome, **look)
        axes.set_title(short(str(name), 26))
        axes.locator_params(integer=True, nbins=5)
    figure.supylabel("Patients for each score", fontsize="medium")
    figure.legend(*each[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled
def importances(table: pd.DataFrame) -> "Figure":
    """The stress tests' figure, with the paper's sets for its steps."""
    figure = stress.importances(table, list(table.column.unique()))
    figure.set_figwidth(1.3 * WIDTH)
    for axes in figure.axes:
        axes.set_xlabel("Set")
    return figure


def _cells(
    axes: "Axes", values: np.ndarray, colours: str, low: float, high: float, size: float
) -> None:
    axes.pcolormesh(values, cmap=colours, vmin=low, vmax=high, edgecolors="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(values):
        if np.isfinite(value):
            text = number(round(value, 2) + 0.0)
            axes.text(
                column + 0.5, row + 0.5, text, size=size, ha="center", va="center", in_layout=False
            )
    axes.set_ylim(len(values), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
