"""The curves of predicted risks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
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

Curves = Mapping[str, pd.DataFrame]
"""A frame for each line, by its label; the first is the one that matters most."""
MOST_BANDS = 3


def _lines(axes: "Axes", curves: Curves, x: str, y: str, legend: Any) -> None:
    lines = []
    for position, curve in enumerate(curves.values()):
        look: dict[str, Any] = series(position) | {"marker": ""}
        lines += axes.plot(curve[x], curve[y], zorder=9 - position, **look)
    axes.legend(lines, short_apart(curves), loc=legend)


@styled
def discrimination(roc: Curves, precision_recall: Curves, prevalence: float | None) -> "Figure":
    figure, (left, right) = panels(2, 2, height=3.3)
    _roc(left, roc)
    if prevalence is not None:
        right.axhline(prevalence, color=PALE)
    _lines(right, precision_recall, "sensitivity", "ppv", "best")
    right.set(title="Precision and recall", xlabel="Sensitivity (recall)", ylabel="PPV (precision)")
    right.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))
    return figure


def _roc(axes: "Axes", curves: Curves) -> None:
    axes.plot([0, 1], [0, 1], color=PALE)
    _lines(axes, curves, "false_positive_rate", "sensitivity", "lower right")
    axes.set(title="ROC curve", xlabel="1 − specificity", ylabel="Sensitivity")
    axes.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))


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
    for position, curve in enumerate(benefit.values()):
        look: dict[str, Any] = series(position) | {"marker": "", "zorder": 9 - position}
        right.plot(curve.threshold, curve.net_benefit, **look)
    _defaults(right, list(benefit.values()), threshold, color=GREY, linestyle=(0, (7, 2)), lw=1)
    right.set_title("Decision curve")
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure


@styled
def calibration(groups: Curves, smooth: Curves, risks: Curves, threshold: float | None) -> "Figure":
    """Calibration, beside the distribution of risk for each outcome of interest."""
    figure, (left, *others) = panels(1 + len(risks), 2, height=3.3 if len(risks) == 1 else 2.7)
    _calibration(left, groups, smooth)
    for axes, (label, bands) in zip(others, risks.items(), strict=True):
        edges = [*bands["from"], bands["to"].iloc[-1]]
        axes.stairs(bands.cases, edges, fill=True, color=ORANGE, label="with the outcome")
        axes.stairs(-bands.others, edges, fill=True, color=BLUE, alpha=0.75, label="without it")
        if threshold is not None:
            axes.axvline(threshold, color=INK, linewidth=0.8, linestyle="--", label="threshold")
        axes.yaxis.set_major_formatter(_percent)
        title = "Risk by outcome" if len(risks) == 1 else f"Risk of {short(label, 24)}"
        axes.set(title=title, xlabel="Predicted risk", ylabel="Share of the group")
        axes.legend(loc="best")
    return figure


def _percent(share: float, _: object) -> str:
    return f"{abs(share):.0%}"


def _calibration(axes: "Axes", groups: Curves, smooth: Curves) -> None:
    """Of many curves the bands and bars would hide each other, and are left to the tables."""
    every = pd.concat([*groups.values(), *smooth.values()])
    highest = max(pd.concat(groups).high.max(), every.observed.max(), every.predicted.max())
    top, keys = min(1.0, 1.05 * highest), []
    axes.plot([0, 1], [0, 1], color=PALE)
    for position, (dots, curve) in enumerate(zip(groups.values(), smooth.values(), strict=True)):
        look = series(position)
        colour = look["color"]
        if len(groups) <= MOST_BANDS:
            axes.fill_between(
                curve.predicted, curve.low, curve.high, color=colour, alpha=0.15, lw=0
            )
            axes.vlines(dots.predicted, dots.low, dots.high, colour, lw=0.6, alpha=0.6)
        axes.plot(curve.predicted, curve.observed, color=colour, ls=look["linestyle"])
        axes.plot(dots.predicted, dots.observed, look["marker"], color=colour, ms=3, clip_on=False)
        keys += axes.plot([], [], ms=3, **look)
    axes.legend(keys, short_apart(groups), loc="best" if len(groups) > 1 else "upper left")
    axes.set(xlim=(0, top), ylim=(0, top), title="Calibration")
    axes.set(xlabel="Predicted risk", ylabel="Observed frequency")


@styled
def decisions(curves: Curves, threshold: float | None) -> "Figure":
    """A decision curve for each outcome of interest."""
    figure, all_axes = panels(len(curves), 2, height=2.9)
    for axes, (label, curve) in zip(all_axes, curves.items(), strict=True):
        _decisions(axes, curve, threshold)
        axes.set_title("Decision curve" if len(curves) == 1 else short(label))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _decisions(axes: "Axes", curve: pd.DataFrame, threshold: float | None) -> None:
    axes.fill_between(curve.threshold, curve.low, curve.high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(curve.threshold, curve.net_benefit, color=BLUE, label="act on the model")
    _defaults(axes, [curve], threshold, color=ORANGE, linestyle="--")


def _defaults(
    axes: "Axes", curves: Sequence[pd.DataFrame], threshold: float | None, **look: Any
) -> None:
    """Acting on everyone, drawn with this `look`, and on no one; on axes that suit the `curves`."""
    every = pd.concat(curves)
    top = max(every.high.max(), every.everyone.max(), 0.001)
    useful = every.threshold[every.high > 0.02 * top]
    reach = max(0.1, threshold or 0, useful.max() if len(useful) else 0)
    axes.plot(curves[0].threshold, curves[0].everyone, label="act on everyone", **look)
    axes.axhline(0, color=GREY, linestyle=":", label="act on no one")
    if threshold is not None:
        axes.axvline(threshold, color=INK, linewidth=0.6, label="threshold")
    axes.set(xlim=(0, min(1, 1.15 * reach)), ylim=(-0.15 * top, 1.08 * top))
    axes.set(xlabel="Risk at which one would act", ylabel="Net benefit")


@styled
def confusion(counts: Mapping[str, Floats], classes: Sequence[str]) -> "Figure":
    """Each matrix is shaded by the share of its row: of the patients who had that outcome."""
    size = len(classes)
    columns = 3 if size == 2 else 2 if size <= 4 else 1
    width = 2.4 * min(len(counts), 3) + 0.6 if size == 2 else WIDTH
    figure, all_axes = panels(len(counts), columns, 1.5 + 0.4 * size, min(width, WIDTH))
    labels = [short(label, 14) for label in classes]
    for axes, (name, matrix) in zip(all_axes, counts.items(), strict=True):
        shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolor="white")
        for (row, column), share in np.ndenumerate(shares):
            text = f"{share:.0%}\n({matrix[row, column]:,.0f})"
            colour = "white" if share > 0.62 else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        axes.set_xticks(np.arange(size) + 0.5, labels)
        axes.set_yticks(np.arange(size) + 0.5, labels)
        axes.set(title=short(name, 24), xlabel="Decision", ylabel="Outcome", ylim=(size, 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return figure
