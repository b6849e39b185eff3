"""Figures of the experiments with synthetic data."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.outcome import Outcome
from workup.core.words import figure as number
from workup.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    SKY,
    panels,
    short,
    short_apart,
    styled,
)
from workup.studies.paired import prefixes
from workup.studies.synthetic.changes import BETTER, FAILED, SMALL, UNCLEAR, WORSE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = ("intercept", "sensitivity", "specificity")
_WITHOUT_DECISIONS = ("intercept", "slope", "coverage")
_VERDICTS = {
    BETTER: (BLUE, "s", BLUE),
    WORSE: (ORANGE, "D", ORANGE),
    SMALL: (GREY, "o", "white"),
    UNCLEAR: (GREY, "o", GREY),
}
"""The colour, marker and fill of each. An arrow would read as the direction of the change."""
_FILLS = {"real": GREY, "synthetic": BLUE, "mixed": SKY}


@styled
def changes(rows: pd.DataFrame, outcome: Outcome) -> "Figure":
    """One model's paired changes with their intervals, a row for each training set.

    Each panel marks what became of its own measure.
    """
    further = _PANELS if "sensitivity" in outcome.measures else _WITHOUT_DECISIONS
    shown = outcome.having(outcome.squared_error.name, *further)
    figure, axes = panels(len(shown), len(shown), 1.4 + 0.2 * len(rows), sharey=True)
    rows, marks = rows.reset_index(drop=True), {}
    scored = rows[rows.verdict != FAILED]
    for ax, (name, prefix) in zip(axes, prefixes(shown).items(), strict=True):
        ax.axvline(0, color=INK, linewidth=0.6)
        for verdict, these in scored.groupby(f"{name}_verdict"):
            colour, marker, inside = _VERDICTS[str(verdict)]
            ax.hlines(these.index, these[f"{prefix}low"], these[f"{prefix}high"], colour, lw=1.1)
            [marks[verdict]] = ax.plot(
                these[f"{prefix}change"], these.index, marker, c=colour, mfc=inside, label=verdict
            )
        ax.set_title(fill(outcome.measures[name].title, 12))
        ax.locator_params(axis="x", nbins=2)
        ax.xaxis.set_major_formatter(lambda tick, _: number(tick, ".6g") if tick else "0")
        ax.tick_params(axis="x", labelsize=7.5)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="y")
    for position in rows.index[rows.verdict == FAILED]:
        axes[0].text(
            0.03,
            position,
            FAILED,
            transform=axes[0].get_yaxis_transform(),
            va="center",
            color=GREY,
            size=7,
        )
    axes[0].set_yticks(rows.index, [short(label) for label in rows.training])
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    if drawn := [marks[verdict] for verdict in _VERDICTS if verdict in marks]:
        figure.legend(handles=drawn, loc="outside lower center", ncols=len(drawn))
    return figure


@styled
def by_model(rows: pd.DataFrame, marked: pd.DataFrame) -> "Figure":
    """Changes in the primary measure, training sets by models. Those in `marked` are starred."""
    from matplotlib.colors import LinearSegmentedColormap

    grid = rows.pivot(index="training", columns="model", values="change")
    grid = grid.loc[rows.training.unique(), rows.model.unique()]
    stars = set(zip(marked.training, marked.model, strict=True))
    figure, [ax] = panels(height=0.9 + 0.22 * len(grid))
    shades = LinearSegmentedColormap.from_list("", ["#f0a06a", "#f7f7f7", SKY])
    ax.pcolormesh(grid.to_numpy(), cmap=shades, vmin=-0.08, vmax=0.08, edgecolors="white", lw=0.5)
    crowded = len(grid.columns) > 9
    for (i, j), change in np.ndenumerate(grid.to_numpy()):
        if np.isfinite(change):
            star = (grid.index[i], grid.columns[j]) in stars
            ax.text(
                j + 0.5,
                i + 0.5,
                number(round(100 * change, 1) + 0.0, "+.1f") + ("*" if star else ""),
                ha="center",
                va="center",
                size=6.5 if crowded else 8,
                weight="bold" if star else "normal",
                in_layout=False,
            )
    models = [short(model, 14) for model in grid.columns]
    slant: dict[str, Any] = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"}
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_xticks(np.arange(len(models)) + 0.5, models, **(slant if crowded else {}))
    ax.set_yticks(np.arange(len(grid)) + 0.5, [short(label) for label in grid.index])
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    return figure


@styled
def violins(densities: pd.DataFrame) -> "Figure":
    """For each column, the real rows; then each generator's own on the left, mixed on the right."""
    columns = list(densities.groupby("column", sort=False))
    figure, axes = panels(len(columns), 4, 2.0 if len(columns) > 4 else 2.4)
    sources, shapes = list(densities.source.unique()), {}
    titles = short_apart(densities.column.unique(), 28)
    for ax, title, (_, own) in zip(axes, titles, columns, strict=True):
        scale = 0.46 / own.density.max()
        for (source, kind), shape in own.groupby(["source", "rows"], sort=False):
            middle, half = sources.index(source), scale * shape.density.to_numpy()
            left, right = (
                middle - (0 if kind == "mixed" else half),
                middle + (0 if kind == "synthetic" else half),
            )
            shapes[kind] = ax.fill_betweenx(shape.value, left, right, color=_FILLS[kind], lw=0)
        ax.set_title(fill(title, 60 // min(len(columns), 4)))
        ax.set_xticks(range(len(sources)), [short(s, 18) for s in sources], size=7, rotation=30)
        ax.locator_params(axis="y", nbins=4)
        ax.tick_params(axis="x", length=0)
        ax.grid(axis="y", color=PALE)
    figure.legend(shapes.values(), shapes.keys(), loc="outside lower center", ncols=3)
    return figure
