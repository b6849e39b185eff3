"""Figures of the stress tests."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.measure import Measure
from workup.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    WIDTH,
    panels,
    series,
    short_apart,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDES = {"train": "training rows", "test": "new patients", "both": "all rows"}
_VIEWS = {"slope": (-0.5, 3.0), "intercept": (-3.0, 3.0)}
_ACROSS = 4
_ROW, _KEY_ROW = 1.75, 0.2
"""Inches."""


@styled
def curves(points: pd.DataFrame, measure: Measure, tolerance: float | None) -> "Figure":
    """A small panel for each test. The first model is the saved one, and may have a `tolerance`.

    The panels of a row share one axes, and the layout is fixed: that draws several times as fast.
    """
    tests, models = points.series.nunique(), list(points.model.unique())
    rows, key = -(-tests // _ACROSS), _KEY_ROW * -(-len(models) // 3) + 0.5
    height = _ROW * rows + key
    figure, axes = panels(rows, height=height / rows)
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.09, 0.3 / height, 0.995, 1 - key / height, hspace=0.6)
    for row, ax in enumerate(axes):
        own = points[points.series // _ACROSS == row].sort_values("level", kind="stable")
        steps = own.groupby("series")["level"].rank(method="dense") - 1
        along = steps / steps.groupby(own.series).transform("max").clip(lower=1)
        own = own.assign(x=own.series % _ACROSS + 0.1 + 0.76 * along)
        _strip(ax, own, models, measure.name, "" if tolerance else f"{measure.name}_")
        labels = ["series", "damage", "side", "amount", "level", "x", measure.name]
        _frame(ax, own.loc[own.model == models[0], labels], measure, tolerance)
        ax.set_xlim(0, min(tests, _ACROSS))
    figure.supylabel(measure.title, x=0.005, fontsize="medium")
    names = short_apart(models, 32)
    names[0] += " (saved)"
    figure.legend(axes[0].lines[: len(models)], names, loc="upper center", ncols=3, borderpad=0)
    return figure


def _strip(ax: "Axes", points: pd.DataFrame, models: list[str], measure: str, prefix: str) -> None:
    records = points.sort_values("x").to_records()
    for place, model in enumerate(models):
        own = records[records.model == model]
        x, y = own.x + 0.07 * place / len(models), own[measure]
        breaks = np.flatnonzero(np.diff(own.series)) + 1
        weight = {"linewidth": 0.9, "markersize": 2.4} if place else {"zorder": 4}
        style = series(place)
        ax.plot(np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan), **style, **weight)
        clean = y - own[f"{prefix}change"]
        ends = clean + own[f"{prefix}low"], clean + own[f"{prefix}high"]
        width, alpha = (0.6, 0.45) if place else (1.2, 1)
        ax.vlines(x, *ends, color=style["color"], linewidth=width, alpha=alpha)


def _frame(ax: "Axes", saved: pd.DataFrame, measure: Measure, tolerance: float | None) -> None:
    """Titles, levels and guides, from the saved model's points."""
    place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "parse_math": False}
    titles = dict(zip(saved.damage, short_apart(saved.damage, 42), strict=True))
    for number, own in saved.groupby("series"):
        left, first = number % _ACROSS, own.iloc[0]
        title = fill(titles[first.damage], 24, max_lines=3)
        ax.text(left + 0.05, 1.13, title, weight="bold", size=7.5, va="bottom", **place)
        ax.text(left + 0.05, 1.03, SIDES[first.side], color=GREY, size=7.5, **place)
        for step, point in enumerate(own.itertuples()):
            text = point.amount if step == len(own) - 1 else point.amount.removesuffix(" SD")
            ax.text(point.x + 0.02, -0.04, text, size=7, ha="center", va="top", **place)
    ax.vlines(range(1, _ACROSS), 0, 1, color=PALE, linewidth=1, transform=place["transform"])
    if tolerance:
        clean = saved[measure.name][saved.level == 0].iloc[0]
        ax.axhspan(clean - tolerance, clean, color=BLUE, alpha=0.1, linewidth=0)
    if measure.ideal is not None:
        ax.axhline(measure.ideal, color=GREY, linewidth=0.7)
        ax.set_ylim(*np.clip(ax.get_ylim(), *_VIEWS.get(measure.name, (-np.inf, np.inf))))
    ax.locator_params(axis="y", nbins=4)
    ax.set_xticks([])
    ax.tick_params(labelsize=7.5)


@styled
def single_columns(changes: pd.DataFrame, measure: str, tolerance: float) -> "Figure":
    """The change in `measure` with one column lost or false, in the order of the frame."""
    names = list(changes.column.unique())
    figure, [ax] = panels(height=0.9 + 0.26 * len(names))
    for shift, damage, style in ((-0.16, "lost", series(0)), (0.16, "false", series(1))):
        own = changes[changes.damage == damage]
        y = own.column.map(names.index) + shift
        ax.hlines(y, own.low, own.high, color=style["color"], linewidth=1.2)
        ax.plot(own.change, y, style["marker"], color=style["color"], label=damage.capitalize())
    ax.axvspan(-tolerance, 0, color=BLUE, alpha=0.1, linewidth=0)
    ax.axvline(0, color=GREY, linewidth=0.7)
    ax.set_yticks(range(len(names)), short_apart(names))
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"Change in {measure}")
    ax.legend(loc="lower left")
    return figure


@styled
def importances(table: pd.DataFrame, names: list[str]) -> "Figure":
    """For each model, columns by steps of damage. Bold is above average; × marks a false column."""
    models = list(table.model.unique())
    figure, axes = panels(len(models), 2, height=1.0 + 0.23 * len(names), sharey=True)
    for ax, model, title in zip(axes, models, short_apart(models), strict=True):
        own = table[(table.model == model) & table.column.isin(names)]
        steps = list(own["false"].unique())
        grid = own.pivot(index="column", columns="false", values="importance").loc[names, steps]
        top = max(grid.max(axis=None), 1e-9)
        ax.pcolormesh(grid, cmap="Blues", vmin=0, vmax=1.7 * top, edgecolors="white")
        for cell in own.itertuples():
            ax.text(
                steps.index(cell.false) + 0.5,
                names.index(cell.column) + 0.53,
                f"{'× ' if cell.damaged else ''}{cell.importance:.{2 if top < 0.1 else 0}%}",
                color=ORANGE if cell.damaged and cell.importance < top / 2 else INK,
                weight="bold" if cell.important else "normal",
                size=7.5,
                ha="center",
                va="center",
            )
        ax.set_xticks(np.arange(len(steps)) + 0.5, steps)
        ax.set(title=title, xlabel="False columns")
        _as_grid(ax, names)
    return figure


@styled
def correlations(pairs: pd.DataFrame) -> "Figure":
    """The matrix at each step of damage, side by side. Columns run in the order of the rows."""
    names, steps = list(pairs.column.unique()), list(pairs["false"].unique())
    steps = [steps[i] for i in np.unique(np.linspace(0, len(steps) - 1, 4).round().astype(int))]
    size = len(names)
    figure, [ax] = panels(
        height=0.95 + max(0.125 * size, 1.4), width=min(WIDTH, 2 + 2 * len(steps))
    )
    strip = np.full((size, len(steps) * (size + 1) - 1), np.nan)
    for place, step in enumerate(steps):
        own, left = pairs[pairs["false"] == step], place * (size + 1)
        matrix = own.pivot(index="column", columns="other", values="correlation")
        strip[:, left : left + size] = matrix.loc[names, names]
        false = np.flatnonzero(np.isin(names, own.column[own.damaged])) + 0.5
        ax.plot(left + false, false, "x", color="white", markersize=3)
        title = "Clean" if step == "0" else f"{step} false"
        ax.text(left, -0.3, title, weight="bold", va="bottom")
    mesh = ax.pcolormesh(strip, cmap="RdBu", vmin=-1, vmax=1, zorder=0)
    figure.colorbar(mesh, label="Correlation", ticks=[-1, 0, 1], pad=0.015, aspect=14)
    ax.set_xticks([])
    _as_grid(ax, names)
    ax.tick_params(labelsize=7)
    return figure


def _as_grid(ax: "Axes", names: list[str]) -> None:
    ax.set_yticks(np.arange(len(names)) + 0.5, short_apart(names, 26))
    ax.set_ylim(len(names), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
