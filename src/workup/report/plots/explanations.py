"""What a whole model leans on. No mark stands for one real patient."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.schema import Schema
from workup.core.words import capital
from workup.report.answer import RISK, PredictionScale
from workup.report.plots.patient import as_points, value_axis, with_unit
from workup.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    panels,
    short,
    short_apart,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUBJECT = 72
"""Characters. A label that is longer than its axis is wrapped."""


@styled
def beeswarm(
    dots: pd.DataFrame, schema: Schema, subject: str, scale: PredictionScale = RISK, most: int = 12
) -> "Figure":
    """The dots of `workup.explain.overview.pooled`, with the predictors in the frame's order."""
    from matplotlib.colors import LinearSegmentedColormap

    names = list(dots.predictor.unique()[:most])
    dots = dots[dots.predictor.isin(names)]
    figure, (axes,) = panels(height=1.0 + 0.3 * max(len(names), 3))
    rows = dots.predictor.map({name: row for row, name in enumerate(names)}) + _swarm(dots)
    colours = LinearSegmentedColormap.from_list("level", [BLUE, "#d9cfd6", ORANGE])
    marks = axes.scatter(
        dots.contribution,
        rows,
        s=15,
        c=dots.level,
        cmap=colours.with_extremes(bad=INK),
        vmin=0,
        vmax=1,
        edgecolors=GREY,
        linewidths=0.25,
        plotnonfinite=True,
    )
    key = figure.colorbar(marks, ax=axes, aspect=30, fraction=0.03, label="The predictor's value")
    key.set_ticks([0, 1], labels=["Low", "High"])
    _rows(axes, list(_with_levels(schema, names)))
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    _changes(axes, f"Contribution to the {scale.of(short(subject, _SUBJECT))}", scale)
    return figure


@styled
def importance_bars(
    table: pd.DataFrame, schema: Schema, scale: PredictionScale = RISK, most: int = 12
) -> "Figure":
    """Mean Shapley size (`shapley`) beside the primary measure's `fall`, `low` and `high`."""
    table = table.head(most)
    has_falls, rows = table.fall.notna().any(), np.arange(len(table))
    figure, each = panels(2 if has_falls else 1, 2, height=0.95 + 0.24 * len(table), sharey=True)
    each[0].barh(rows, table.shapley, 0.62, color=BLUE)
    each[0].set_title(f"How far it moves the {schema.outcome.quantity}")
    _changes(each[0], "Mean Shapley size", scale)
    if has_falls:
        each[1].hlines(rows, table.low, table.high, color=INK, linewidth=1.2)
        each[1].plot(table.fall, rows, "o", color=ORANGE)
        each[1].axvline(0, color=GREY, linewidth=0.8, zorder=0)
        each[1].set(
            title="How much it helps",
            xlabel=f"Fall in held-out {schema.outcome.primary.title} when it is shuffled",
        )
    for axes in each:
        _rows(axes, _labels(schema, table.predictor))
        axes.locator_params(axis="x", nbins=6)
    return figure


@styled
def effect_curves(
    curves: pd.DataFrame, schema: Schema, subject: str, scale: PredictionScale = RISK
) -> "Figure":
    """Partial dependence, ICE and ALE, in a panel for each predictor."""
    predictors = list(curves.groupby("predictor", sort=False))
    figure, each = panels(len(predictors), columns=3, height=2.3, sharey=True)
    looks: dict[str, dict[str, Any]] = {
        "ICE": {"color": PALE, "linewidth": 0.8, "label": "One made-up patient (ICE)"},
        "partial dependence": {"color": BLUE, "label": "Average (partial dependence)"},
        "ALE": {"color": ORANGE, "linestyle": "--", "label": "Local effects (ALE)"},
    }
    handles, quantity = {}, schema.outcome.quantity
    titles = _labels(schema, (name for name, _ in predictors), 28)
    for axes, title, (name, own) in zip(each, titles, predictors, strict=True):
        column = schema.columns[schema.index(name)]
        for curve, look in looks.items():
            lines = own[own.curve == curve].pivot(index="value", columns="line", values=quantity)
            if len(lines):
                marker = "o" if len(lines) <= 4 or column.is_category else ""
                drawn = axes.plot(lines.index, lines.to_numpy(), marker=marker, **look)
                handles[curve] = drawn[0]
        value_axis(axes, title, column, own.value.unique(), scale.is_risk)
    figure.legend(handles=list(handles.values()), loc="outside lower center", ncols=3)
    label = capital(scale.of(short(subject, _SUBJECT)))
    figure.supylabel(label if scale.is_risk else with_unit(label, scale), fontsize="medium")
    return figure


@styled
def rank_grid(rankings: pd.DataFrame, schema: Schema, most: int = 12) -> "Figure":
    """Each predictor's `rank` under each `label`, with its `highest` and `lowest` over folds.

    The predictors shown are those that some model ranks highest, in the first model's order.
    """
    labels = list(rankings.label.unique())
    kept = rankings.groupby("predictor", sort=False)["rank"].min().nsmallest(most).index
    rankings = rankings[rankings.predictor.isin(kept)]
    names = list(rankings.predictor.unique())
    figure, (axes,) = panels(height=0.8 + 0.25 * len(names))
    shade = rankings.pivot(index="predictor", columns="label", values="share").loc[names, labels]
    shade /= shade.max().where(shade.max() > 0, 1)
    axes.pcolormesh(
        range(len(labels)), range(len(names)), shade, cmap="Blues", vmin=0, vmax=1.8, edgecolor="w"
    )
    for cell in rankings.itertuples():
        moves = f"  ({cell.highest} to {cell.lowest})" if cell.highest < cell.lowest else ""
        text = f"{cell.rank}{moves}" if cell.share else "–"
        axes.text(
            labels.index(cell.label), names.index(cell.predictor), text, ha="center", va="center"
        )
    _rows(axes, _labels(schema, names))
    axes.set_xticks(
        range(len(labels)), [label.replace(": ", ":\n", 1) for label in short_apart(labels, 44)]
    )
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines["bottom"].set_visible(False)
    axes.grid(visible=False)
    return figure


def _changes(axes: "Axes", label: str, scale: PredictionScale) -> None:
    """An x axis of changes in a prediction."""
    if scale.is_risk:
        axes.xaxis.set_major_formatter(as_points)
    axes.set_xlabel(with_unit(label, scale))


def _swarm(dots: pd.DataFrame) -> pd.Series:
    """Offsets that stack the dots of one predictor where they would overlap."""
    width = np.ptp(dots.contribution.to_numpy()) / 70 if len(dots) else 0
    bins = (dots.contribution / (width or 1)).round()
    place = dots.groupby([dots.predictor, bins]).cumcount()
    steps = (place + 1) // 2 * (-1) ** place
    tallest = steps.abs().groupby(dots.predictor).transform("max")
    return steps * 0.38 / tallest.clip(lower=3)


def _labels(schema: Schema, names: Iterable[str], most: int = 32) -> list[str]:
    return short_apart(schema.titles(names), most, among=schema.titles(schema.names))


def _rows(axes: "Axes", labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(len(labels), 1) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")


def _with_levels(schema: Schema, names: Sequence[str]) -> Iterator[str]:
    """For a category whose levels lie in a line, also which of them counts as high."""
    titles, briefs = _labels(schema, names), _labels(schema, names, 26)
    for name, title, brief in zip(names, titles, briefs, strict=True):
        column = schema.columns[schema.index(name)]
        is_lined = column.is_category and (column.ordered or len(column.levels) == 2)
        yield f"{brief} (high: {short(column.levels[-1], 14)})" if is_lined else title
