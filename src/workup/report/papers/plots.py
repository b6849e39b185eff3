"""Published figures beside ours, and the papers' own kinds of figure."""

from collections.abc import Callable, Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.words import figure as number
from workup.report.plots import cohort, explanations, networks, patient, stress, synthetic
from workup.report.plots.style import BLUE, INK, ORANGE, PALE, WIDTH, panels, styled

if TYPE_CHECKING:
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
        axes.plot(own.published, y, "|", color=INK, ms=10, mew=1.8, label="Published", zorder=4)
        for side, (label, colour, marker, shift) in _OURS.items():
            axes.hlines(y + shift, own[f"{side}_low"], own[f"{side}_high"], colour, linewidth=1)
            axes.plot(own[side], y + shift, marker, color=colour, markersize=3.5, label=label)
        between = np.arange(0.5, len(labels) - 1)
        axes.hlines(between, 0, 1, PALE, lw=0.5, transform=axes.get_yaxis_transform())
        axes.set_title(fill(title, 64 // len(titles)))
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    each[0].set_yticks(range(len(labels)), labels)
    each[0].set_ylim(len(labels) - 0.5, -0.5)
    figure.legend(*each[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def confusion(matrices: Sequence[Floats], classes: Sequence[str]) -> "Figure":
    titles = ("Shares by true outcome", "Shares by decision", "Shares of all patients")
    figure, each = panels(3, 3, height=2.0, sharey=True)
    for axes, title, shares in zip(each, titles, matrices, strict=True):
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.7, edgecolors="white", linewidth=0.5)
        for (row, column), share in np.ndenumerate(shares):
            axes.text(column + 0.5, row + 0.5, number(share), ha="center", va="center")
        axes.set(title=title, xlabel="Decision", ylim=(len(shares), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.set_xticks(np.arange(len(classes)) + 0.5, classes)
        axes.set_yticks(np.arange(len(classes)) + 0.5, classes)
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


KINDS: dict[str, tuple[Callable[..., "Figure"] | None, str, str]] = {
    "violins": (
        synthetic.violins,
        "Real and synthetic values",
        "For each generator, its own rows on the left and their mixture with the real ones on the "
        "right. Columns can look alike one by one while their link with the outcome is lost.",
    ),
    "associations": (
        cohort.matrices,
        "Associations",
        "Between the predictors, and in the last row with the outcome.",
    ),
    "importances": (
        importances,
        "Importances, set by set",
        "Each model's own importances, averaged over the splits. Bold is above average, and × "
        "marks a false column.",
    ),
    "learning": (
        networks.learning,
        "Learning curves",
        "dnn-small on three splits of each set. The paper keeps the last epoch.",
    ),
    "histograms": (
        cohort.histograms,
        "Scores by outcome",
        "Neighbouring scores are joined until a bar holds at least five patients.",
    ),
    "confusion": (
        confusion,
        "Normalised confusion matrices: vote",
        "Of the leak-free held-out decisions, averaged over the repeats.",
    ),
    "shapley": (
        explanations.beeswarm,
        "Shapley values",
        "Each dot is the mean of at least five patients with similar values of that predictor.",
    ),
    "shapley values": (patient.waterfall, "Shapley values", "A made-up patient."),
    "lime": (patient.local_weights, "LIME", "A made-up patient."),
    "effects": (
        explanations.effect_curves,
        "Partial dependence, ICE and ALE",
        "For the leading predictors. The pale lines are made-up patients.",
    ),
    "interactions": (
        None,
        "Interactions",
        "Friedman's H² for pairs of leading predictors, and that part's size as a risk.",
    ),
    "surrogates": (
        None,
        "Surrogate trees",
        "Shallow trees that imitate the model: for everyone, and within clusters of patients.",
    ),
}
"""The plot, title and caption of each kind of `FigureData`. One without a plot is a table."""
