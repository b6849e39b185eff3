"""Performance by group."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.outcome import Outcome
from workup.report.plots.style import BLUE, GREY, ORANGE, panels, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@styled
def forest(groups: pd.DataFrame, outcome: Outcome, overall: float) -> "Figure":
    """A line for each `group`, in a panel for the primary measure, intercept and slope.

    A `reading` of "too small to tell" gets a hollow mark, and "pooled" a diamond. A group gets a
    square in the panels of the measures in which it is `worse`.
    """
    primary = outcome.primary.name
    further = outcome.having("intercept", "slope")[1:]
    shown = [primary, *(name for name in further if name in groups and groups[name].notna().any())]
    figure, each = panels(len(shown), 3, height=0.9 + 0.24 * len(groups), sharey=True)
    places = np.arange(len(groups))
    reading = groups.reading if "reading" in groups else pd.Series("", groups.index)
    small, pooled = (reading == text for text in ("too small to tell", "pooled"))
    keys: dict[str, Any] = {}
    for axes, name in zip(each, shown, strict=True):
        worse = np.array([name in own for own in groups.get("worse", [()] * len(groups))], bool)
        kinds: Any = (
            (~worse & ~small & ~pooled, {"color": BLUE, "marker": "o"}, None),
            (small, {"color": GREY, "marker": "o", "mfc": "white"}, "too small to tell"),
            (worse, {"color": ORANGE, "marker": "s"}, "fares worse in this measure"),
            (pooled, {"color": BLUE, "marker": "D", "markersize": 6}, None),
        )
        measure, prefix = outcome.measures[name], "" if name == primary else f"{name}_"
        ideal = overall if measure.ideal is None else measure.ideal
        axes.axvline(ideal, color=GREY, linewidth=0.8, linestyle="--")
        for rows, look, label in (kind for kind in kinds if kind[0].any()):
            some = groups[rows]
            axes.hlines(places[rows], some[f"{prefix}low"], some[f"{prefix}high"], look["color"])
            (marks,) = axes.plot(some[name], places[rows], ls="", **look)
            keys |= {label: marks} if label else {}
        axes.set_title(measure.title)
        axes.locator_params(axis="x", nbins=5)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    for place in places[groups[primary].isna()]:
        each[0].text(
            0.03,
            place,
            "too few to show",
            color=GREY,
            va="center",
            size=7.5,
            transform=each[0].get_yaxis_transform(),
        )
    each[0].set_yticks(places, short_apart(groups.group, 34))
    each[0].set_ylim(len(groups) - 0.4, -0.6)
    if keys:
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=2)
    return figure
