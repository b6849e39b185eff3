"""The curves of predicted risks."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SKY,
    WIDTH,
    panels,
    series,
    short,
    short_apart,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

T = TypeVar("T")
Curves = Mapping[str, pd.DataFrame]
"""A frame for each line, by its label; the first is the one that matters most."""
MOST_BANDS = 3
MOST_LABELLED = 12
"""Classes, up to which each cell of a confusion matrix has room for its figures."""
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.6, "alpha": 0.7}
"""A line to read the others against."""
BAND: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}


def _lines(axes: "Axes", curves: Iterable[pd.DataFrame], x: str, y: str) -> list["Line2D"]:
    lines = []
    for position, curve in enumerate(curves):
        look: dict[str, Any] = series(position) | {"marker": ""}
        lines += axes.plot(curve[x], curve[y], zorder=9 - position / 10, **look)
    return lines


def _legend(axes: "Axes", lines: Sequence["Line2D"], curves: Curves, where: Any) -> None:
    axes.legend(lines, short_apart(curves, 36), loc=where)


def retitled(lines: Mapping[str, T], titles: Mapping[str, str]) -> dict[str, T]:
    """A table knows a model by its short name, and a figure by its method."""
    return {titles.get(name, name): line for name, line in lines.items()}


@styled
def discrimination(roc: Curves, precision_recall: Curves, prevalence: float | None) -> "Figure":
    figure, (left, right) = panels(2, 2, height=3.3)
    _roc(left, roc)
    if prevalence is not None:
        right.axhline(prevalence, **GUIDE)
    lines = _lines(right, precision_recall.values(), "sensitivity", "ppv")
    _legend(right, lines, precision_recall, "best")
    right.set(title="Precision and recall", xlabel="Sensitivity (recall)", ylabel="PPV (precision)")
    right.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))
    return figure


def draw_roc(axes: "Axes", curves: Iterable[pd.DataFrame]) -> list["Line2D"]:
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1.01), ylim=(0, 1.01))
    return _lines(axes, curves, "false_positive_rate", "sensitivity")


def _roc(axes: "Axes", curves: Curves) -> None:
    _legend(axes, draw_roc(axes, curves.values()), curves, "lower right")
    axes.set_title("ROC curve")


@styled
def roc_alone(roc: Curves) -> "Figure":
    figure, (axes,) = panels(height=3.3, width=WIDTH / 2)
    _roc(axes, roc)
    return figure


@styled
def side_by_side(roc: Curves, benefit: Curves, threshold: float | None) -> "Figure":
    """The ROC and decision curves of several models. A model looks the same in both."""
    figure, (left, right) = panels(2, 2, height=3.5)
    _roc(left, roc)
    draw_decisions(right, list(benefit.values()), threshold)
    right.set_title("Decision curve")
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure


@styled
def calibration(groups: Curves, smooth: Curves, risks: Curves, threshold: float | None) -> "Figure":
    """Calibration, beside the distribution of risk for each outcome of interest."""
    figure, (left, *others) = panels(1 + len(risks), 2, height=3.3 if len(risks) == 1 else 2.7)
    lines = draw_calibration(left, list(groups.values()), list(smooth.values()))
    _legend(left, lines, groups, "best" if len(groups) > 1 else "upper left")
    left.set_title("Calibration")
    for axes, (label, bands) in zip(others, risks.items(), strict=True):
        _by_outcome(axes, bands)
        if threshold is not None:
            axes.axvline(threshold, color=INK, linewidth=0.8, linestyle="--", label="threshold")
        axes.yaxis.set_major_formatter(_percent)
        title = "Risk by outcome" if len(risks) == 1 else f"Risk of {short(label, 24)}"
        axes.set(title=title, xlabel="Predicted risk", ylabel="Share of the group")
        axes.legend(loc="best")
    return figure


def _percent(share: float, _: object) -> str:
    return f"{abs(share):.0%}"


def _edges(bands: pd.DataFrame) -> list[float]:
    return [*bands["from"], bands["to"].iloc[-1]]


def _by_outcome(axes: "Axes", bands: pd.DataFrame) -> None:
    axes.stairs(bands.cases, _edges(bands), fill=True, color=ORANGE, label="with the outcome")
    axes.stairs(-bands.others, _edges(bands), fill=True, color=SKY, label="without it")


def draw_distribution(axes: "Axes", risks: Sequence[pd.DataFrame]) -> None:
    """In a low strip: one risk by outcome, or each of several among `all` the patients."""
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    if len(risks) == 1:
        _by_outcome(axes, risks[0])
        reach = 1.1 * max(risks[0].cases.max(), risks[0].others.max())
        axes.set_yticks([reach / 2, -reach / 2], ["Event", "No event"])
        axes.set_ylim(-reach, reach)
        return
    for position, bands in enumerate(risks):
        colour, dash, _ = series(position).values()
        axes.stairs(bands["all"], _edges(bands), color=colour, linestyle=dash, linewidth=0.9)
    axes.set_yticks([])


def draw_calibration(
    axes: "Axes", groups: Sequence[pd.DataFrame], smooth: Sequence[pd.DataFrame]
) -> list["Line2D"]:
    """The first curves have `groups`. The bands and bars of many would hide each other."""
    every = pd.concat([*groups, *smooth])
    highest = np.fmax.reduce([*every.observed, *every.predicted, *(g.high.max() for g in groups)])
    top, keys = min(1.0, 1.05 * highest), []
    axes.plot([0, 1], [0, 1], **GUIDE)
    for position, (curve, dots) in enumerate(zip_longest(smooth, groups)):
        colour, dash, marker = series(position).values()
        axes.plot(curve.predicted, curve.observed, color=colour, ls=dash)
        if dots is None:
            marker = ""
        else:
            axes.plot(dots.predicted, dots.observed, marker, color=colour, ms=3, clip_on=False)
        if dots is not None and len(groups) <= MOST_BANDS:
            axes.fill_between(curve.predicted, curve.low, curve.high, color=colour, **BAND)
            axes.vlines(dots.predicted, dots.low, dots.high, colour, lw=0.6, alpha=0.6)
        keys += axes.plot([], [], color=colour, ls=dash, marker=marker, ms=3)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed frequency")
    return keys


@styled
def decisions(curves: Curves, threshold: float | None) -> "Figure":
    """A decision curve for each outcome of interest."""
    figure, all_axes = panels(len(curves), 2, height=2.9)
    for axes, (label, curve) in zip(all_axes, curves.items(), strict=True):
        draw_decisions(axes, [curve], threshold)[0].set_label("act on the model")
        axes.set_title("Decision curve" if len(curves) == 1 else short(label))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def draw_decisions(
    axes: "Axes", curves: Sequence[pd.DataFrame], threshold: float | None
) -> list["Line2D"]:
    """The lines of the models, the first with its band, and of acting on everyone and on no one."""
    first, every = curves[0], pd.concat(curves)
    top = max(every.high.max(), every.everyone.max(), 0.001)
    useful = every.threshold[every.high > 0.02 * top]
    reach = max(0.1, threshold or 0, useful.max() if len(useful) else 0)
    axes.fill_between(first.threshold, first.low, first.high, color=BLUE, **BAND)
    lines = _lines(axes, curves, "threshold", "net_benefit")
    look: dict[str, Any] = {"color": INK, "linewidth": 0.8}
    lines += axes.plot(
        first.threshold, first.everyone, ls=(0, (8, 2)), label="act on everyone", **look
    )
    lines.append(axes.axhline(0, label="act on no one", **look))
    if threshold is not None:
        axes.axvline(threshold, color=GREY, linewidth=0.8, linestyle=":", label="threshold")
    axes.set(xlim=(0, min(1, 1.15 * reach)), ylim=(-0.15 * top, 1.08 * top))
    axes.set(xlabel="Risk at which one would act", ylabel="Net benefit")
    return lines


@styled
def confusion(counts: Mapping[str, Floats], classes: Sequence[str]) -> "Figure":
    """Each matrix is shaded by the share of its row: of the patients who had that outcome."""
    size = len(classes)
    if size > MOST_LABELLED:
        return _shaded(*next(iter(counts.items())), classes)
    columns = 3 if size == 2 else 2 if size <= 4 else 1
    width = 2.4 * min(len(counts), 3) + 0.6 if size == 2 else WIDTH
    figure, all_axes = panels(len(counts), columns, 1.5 + 0.4 * size, min(width, WIDTH))
    labels = [short(label, 14) for label in classes]
    for axes, (name, matrix) in zip(all_axes, counts.items(), strict=True):
        shares = _row_shares(matrix)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolor="white")
        for (row, column), share in np.ndenumerate(shares):
            text = f"{share:.0%}\n({matrix[row, column]:,.0f})"
            colour = "white" if share > 0.62 else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        _as_matrix(axes, name, labels)
    return figure


def _shaded(name: str, matrix: Floats, classes: Sequence[str]) -> "Figure":
    """With a scale of shades in place of the figures."""
    from matplotlib.ticker import FuncFormatter

    figure, (axes,) = panels(height=0.9 * WIDTH)
    mesh = axes.pcolormesh(_row_shares(matrix), cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(mesh, label="Share of the row", format=FuncFormatter(_percent), shrink=0.5)
    _as_matrix(axes, name, short_apart(classes, 14))
    axes.tick_params(labelsize=min(7, 300 / len(classes)))
    axes.tick_params("x", labelrotation=90)
    return figure


def _row_shares(matrix: Floats) -> Floats:
    return np.asarray(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9))


def _as_matrix(axes: "Axes", name: str, labels: Sequence[str]) -> None:
    places = np.arange(len(labels)) + 0.5
    axes.set_xticks(places, labels)
    axes.set_yticks(places, labels)
    axes.set(title=short(name, 40), xlabel="Decision", ylabel="Outcome", ylim=(len(labels), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
