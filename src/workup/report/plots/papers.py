"""Published figures beside ours, and the papers' own kinds of figure."""

from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workup.core.words import figure as number
from workup.report.plots import stress
from workup.report.plots.style import BLUE, INK, ORANGE, PALE, WIDTH, panels, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OURS = {
    "as_published": ("As published, with 95% of its splits", ORANGE, "s", -0.17),
    "leak_free": ("Leak-free, with its 95% interval", BLUE, "o", 0.17),
}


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
def confusion(shares: pd.DataFrame) -> "Figure":
    """A matrix for each value of `among`."""
    figure, each = panels(shares.among.nunique(), 3, height=2.0, sharey=True)
    classes = list(shares.true.unique())
    for axes, (among, own) in zip(each, shares.groupby("among", sort=False), strict=True):
        _cells(axes, own.share.to_numpy().reshape(len(classes), -1))
        axes.set_xticks(np.arange(len(classes)) + 0.5, classes)
        axes.set_yticks(np.arange(len(classes)) + 0.5, classes)
        axes.set(title=f"Shares by {among}".replace("by all", "of all"), xlabel="Decision")
    each[0].set_ylabel("True outcome")
    return figure


@styled
def importances(table: pd.DataFrame) -> "Figure":
    """The stress tests' figure, with the paper's sets for its steps."""
    figure = stress.importances(table, list(table.column.unique()))
    figure.set_figwidth(1.3 * WIDTH)
    for axes in figure.axes:
        axes.set_xlabel("Set")
    return figure


def _cells(axes: "Axes", shares: np.ndarray) -> None:
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.7, edgecolors="white", linewidth=0.5)
    for (row, column), share in np.ndenumerate(shares):
        axes.text(column + 0.5, row + 0.5, number(share), ha="center", va="center")
    axes.set_ylim(len(shares), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
