"""The models side by side."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.estimate import Interval
from workup.core.measure import Measure
from workup.core.words import figure as written
from workup.report.plots.style import BLUE, GREEN, GREY, ORANGE, panels, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@styled
def models(frame: pd.DataFrame, measure: Measure, headline: Interval) -> "Figure":
    frame = frame.rename(columns=lambda name: name.removeprefix(f"{measure.name}_"))
    frame, low, high = frame[frame[measure.name].notna()], headline.low, headline.high
    figure, (left, right) = panels(2, 2, height=1.1 + 0.2 * len(frame), sharey=True)
    places = np.arange(len(frame))
    left.axvspan(low, high, color=BLUE, alpha=0.08, linewidth=0)
    left.axvline(headline.value, color=BLUE, linewidth=0.8)
    right.axvline(0, color=GREY, linewidth=0.8)
    apart, ahead = ~frame.chosen & ~frame.tied, frame.difference > 0
    kinds: tuple[tuple[str, Any, dict[str, Any]], ...] = (
        ("saved", frame.chosen, {"color": ORANGE, "marker": "D"}),
        ("cannot be told from it", frame.tied, {"color": BLUE, "marker": "o"}),
        ("better, not saved", apart & ahead, {"color": GREEN, "marker": "s"}),
        ("worse", apart & ~ahead, {"color": GREY, "marker": "o", "mfc": "white"}),
    )
    sides = ((left, measure.name, ""), (right, "difference", "difference_"))
    for label, rows, look in kinds:
        for axes, value, prefix in sides if rows.any() else ():
            some = frame[rows]
            axes.hlines(places[rows], some[f"{prefix}low"], some[f"{prefix}high"], look["color"])
            axes.plot(some[value], places[rows], ls="", label=label if prefix else None, **look)
    # A model at chance would squeeze the others into a corner: its mark goes on the edge.
    knows = frame.high > (measure.chance or 0) + 0.005
    rivals = frame[knows] if knows.any() else frame
    reach = max(-rivals.difference_low.min(), 0.01)
    left.set_xlim(
        min(rivals.low.min(), low) - 0.01, min(max(rivals.high.max(), high) + 0.01, 1.002)
    )
    right.set_xlim(-1.1 * reach, max(rivals.difference_high.max(), 0) + 0.1 * reach)
    for axes, value, _ in sides:
        edge = axes.get_xlim()[0]
        for place in places[frame[value] < edge]:
            text = f" ← {written(frame[value].iloc[place])}"
            axes.text(edge, place, text, va="center", color=GREY)
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
    left.set_yticks(places, short_apart(frame.model, 36))
    left.set(ylim=(len(frame) - 0.4, -0.6), title=f"{measure.title} on held-out patients")
    for axes in (left, right):
        axes.locator_params(axis="x", nbins=6)
    right.set(title="Difference from the saved model")
    figure.legend(loc="outside lower center", ncols=4)
    return figure
