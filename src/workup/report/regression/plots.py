"""Each predictor's curve, and performance by the number of predictors."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.measure import Measure
from workup.core.schema import Column, Schema
from workup.core.words import capital
from workup.report.plots.lettering import BOLD, fitted
from workup.report.plots.sheet import COLUMN, PAGE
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

MOST_LEVELS, MOST_LINES = 12, 6
TICKS = ((2.2, (1, 1.5, 2, 3, 5, 7)), (4.5, (1, 2, 5)), (np.inf, (1,)))
"""Within a decade, by the span of an axis of ratios on the log scale."""


@styled
def curves(found: pd.DataFrame, schema: Schema, effect: str, is_ratio: bool) -> "Figure":
    """On one scale, so that the predictors can be compared."""
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    found = found.assign(line=found.penalised.fillna(found.unpenalised))
    names, outcomes = list(found.predictor.unique()), list(found.outcome.unique())[:MOST_LINES]
    columns = 3 if len(names) in (5, 6, 9) else 4
    width = WIDTH if names[1:] else COLUMN
    room = ((min(width, PAGE) - 0.7) / min(columns, len(names)) - 0.15) * 7 / 8 / BOLD
    longest = 60 if len(names) <= 12 else 36
    titles = [fitted(title, room) for title in short_apart(schema.titles(names), longest)]
    height = (1.75 if len(names) > 4 else 2.15) + 0.14 * max(map(len, titles))
    figure, axes = panels(len(names), columns, height, width, sharey=True)
    for own, name, title in zip(axes, names, titles, strict=True):
        own.axhline(float(is_ratio), color=GREY, linewidth=0.6)
        for position, outcome in enumerate(outcomes):
            rows = found[(found.predictor == name) & (found.outcome == outcome)]
            _curve(own, schema.columns[schema.index(name)], rows, position, len(outcomes))
        own.set_title("\n".join(title), fontsize=8)
        own.tick_params(labelsize=7)
    ends = _limits(found if len(outcomes) == 1 else found.assign(low=np.nan, high=np.nan), is_ratio)
    if is_ratio:
        steps = next(own for widest, own in TICKS if np.ptp(ends) <= widest)
        axes[0].set_yscale("log")
        axes[0].yaxis.set_major_locator(
            LogLocator(subs=steps, numticks=7 if len(steps) == 1 else 12)
        )
        axes[0].yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes[0].yaxis.set_minor_locator(NullLocator())
    axes[0].set_ylim(*(np.exp(ends) if is_ratio else ends))
    figure.supylabel(capital(effect), fontsize=8.5)
    if len(outcomes) > 1:
        lines = [axes[0].plot([], [], **series(k))[0] for k in range(len(outcomes))]
        labels = short_apart([f"{schema.outcome.title} = {each}" for each in outcomes], 28)
        across = 3 if names[1:] else 1
        figure.legend(lines, labels, loc="outside upper left", ncols=across, handlelength=3)
    return figure


def _limits(found: pd.DataFrame, is_ratio: bool) -> Floats:
    """The model's own line sets them. They widen for intervals, but at most to twice its span."""
    values = found[["line", "low", "high"]].to_numpy(dtype=float)
    values = np.log(values) if is_ratio else values
    line, every = (
        np.nan_to_num([np.fmin.reduce(own, axis=None), np.fmax.reduce(own, axis=None)])
        for own in (values[:, 0], values)
    )
    reach = max(0.5 * np.ptp(line), 0.5 if is_ratio else 1e-9)
    ends = np.clip(every, line[0] - reach, line[1] + reach)
    return np.asarray(ends + np.array([-1, 1]) * 0.15 * reach)


def _curve(axes: "Axes", column: Column, rows: pd.DataFrame, position: int, count: int) -> None:
    colour, dash, marker = series(position).values()
    if column.is_category:
        rows = rows.head(MOST_LEVELS)
        at = np.arange(len(rows)) + 0.5 * (position - (count - 1) / 2) / count
        axes.plot(at, rows.line, color=colour, marker=marker, linestyle="", zorder=3)
        if count == 1:
            axes.vlines(at, rows.low, rows.high, color=GREY, linewidth=1, zorder=1)
        labels = short_apart(map(column.show, rows.value), 18)
        is_crowded = max(map(len, labels)) * len(labels) > 20
        turned: Any = (
            {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        axes.set_xticks(range(len(rows)), labels, fontsize=7, **turned)
        axes.set_xlim(-0.6, len(rows) - 0.4)
        return
    at = 1970 + rows.value / 365.25 if column.is_date else rows.value
    axes.plot(at, rows.line, color=colour, linestyle=dash)
    if count == 1:
        axes.fill_between(at, rows.low, rows.high, color=PALE, linewidth=0)
    is_whole = column.decimals == 0
    axes.locator_params("x", nbins=4 if is_whole else 3, integer=is_whole)


@styled
def sizes(found: pd.DataFrame, chosen: pd.DataFrame, measure: Measure, printed: float) -> "Figure":
    """`chosen` has a row for each predictor and a column for each row of `found`."""
    from matplotlib.ticker import MaxNLocator

    figure, (curve, grid) = panels(2, 2, height=max(2.6, 0.9 + 0.16 * len(chosen)))
    curve.fill_between(found.predictors, found.low, found.high, color=PALE, linewidth=0)
    curve.plot(found.predictors, found[measure.name], color=BLUE, marker="o")
    curve.axhline(printed, color=ORANGE, linestyle="--", linewidth=1, label="the printed model")
    curve.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    curve.set(title=f"{measure.title} on held-out patients", xlabel="Number of predictors")
    curve.legend(loc="lower right")

    shares = chosen.to_numpy()
    grid.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.25, edgecolors="white", linewidth=0.5)
    for row, column in np.argwhere((shares > 0) & (shares < 1)):
        share, at = shares[row, column], (column + 0.5, row + 0.5)
        look: Any = {"ha": "center", "va": "center", "color": "white" if share > 0.75 else INK}
        grid.text(*at, f"{100 * share:.0f}", fontsize=6, in_layout=False, **look)
    grid.set_xticks(np.arange(shares.shape[1]) + 0.5, list(map(str, chosen.columns)))
    grid.set_yticks(np.arange(len(shares)) + 0.5, short_apart(chosen.index, 28), fontsize=7.5)
    grid.set(ylim=(len(shares), 0), xlabel="Number of predictors")
    grid.set_title("Chosen, % of folds (darkest: all)")
    grid.tick_params(length=0)
    grid.spines[:].set_visible(False)
    return figure
