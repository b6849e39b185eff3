"""How the networks learned."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.report.plots.style import BLUE, INK, ORANGE, panels, short, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FITS = 5
_LOOKS: dict[str, Any] = {
    "training": {"color": BLUE, "linestyle": "-"},
    "validation": {"color": ORANGE, "linestyle": "--"},
}


@styled
def learning(curves: pd.DataFrame) -> "Figure":
    """Loss and accuracy by epoch: a row for each `model`, and lines for its first few fits."""
    models = list(curves[curves.fit <= MOST_FITS].groupby("model", sort=False))
    figure, each = panels(2 * len(models), columns=2, height=1.5 + 0.7 / len(models))
    legend = {}
    for (model, own), pair in zip(models, zip(each[::2], each[1::2], strict=True), strict=True):
        for axes, measure in zip(pair, ("loss", "accuracy"), strict=True):
            for (_, rows), line in own[own.measure == measure].groupby(["fit", "rows"]):
                drawn = axes.plot(line.epoch, line.value, linewidth=0.8, alpha=0.8, **_LOOKS[rows])
                legend[f"{rows.capitalize()} rows"] = drawn[0]
            kept = own[(own.measure == measure) & own.kept].drop_duplicates("fit", keep="last")
            legend["Epoch kept"] = axes.plot(kept.epoch, kept.value, "o", color=INK)[0]
            axes.set_title(f"{short(str(model))}: {measure}")
            axes.locator_params(axis="x", integer=True)
            axes.grid(axis="y")
    for axes in each[-2:]:
        axes.set_xlabel("Epoch")
    figure.legend(list(legend.values()), list(legend), loc="outside lower center", ncols=3)
    return figure
