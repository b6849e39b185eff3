"""How a model of a number does: on held-out patients, and in a validation."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from workup.core.estimate import as_rows
from workup.core.measure import Scores
from workup.core.words import figure
from workup.outcomes.classes.smoothing import smooth_curve
from workup.outcomes.number.curves import by_prediction
from workup.outcomes.number.measures import MEASURES
from workup.report.blocks import Block, Figure, Folded, Table
from workup.report.cells import Number, Spec
from workup.report.number import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing


def amount(value: float) -> str:
    """In the outcome's own units, whatever their size: three figures, or all before the point."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 2
    return figure(value, f",.{min(max(2 - size, 0), 12)}f")


SPECS: dict[str, Spec] = {
    **dict.fromkeys(("rmse", "mae", "mse", "width", "ici"), amount),
    "r2": ".3f",
    "coverage": ".1%",
}
MEANINGS = {
    "r2": "The share of the outcome's variance that the predictions explain.",
    "rmse": "Root mean squared error, in the outcome's units; large errors weigh most.",
    "mae": "How far a prediction misses on average, in the outcome's units.",
    "mse": "The square of the RMSE, by which tuning judges.",
    "slope": "1 is ideal. Below 1 the predictions are too extreme, above 1 too cautious.",
    "intercept": "The mean error, in standard deviations of the outcome. Below 0 the predictions "
    "are too high, above 0 too low.",
    "ici": "The mean gap between a prediction and the smooth calibration curve, in the outcome's "
    "units.",
    "coverage": "The share of true values within their 95% prediction interval.",
    "width": "The mean width of that interval, in the outcome's units.",
}


def held_out(
    models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
) -> list[Block]:
    scores, *_ = models.values()
    title = "Can its predictions be taken at face value?"
    return [
        *_calibration("calibration", title, scores),
        _measures("saved-model", "Every measure of the saved model.", scores),
    ]


def validation(name: str, whom: str, scores: Scores, threshold: float | None) -> list[Block]:
    return [
        *_calibration(f"{name}-calibration", "Do its predictions hold for these patients?", scores),
        _measures(name, f"Every measure on {whom}.", scores),
    ]


def calibration(scores: Scores) -> Callable[[], "Drawing"]:
    title = scores.cohort.schema.outcome.columns[0].title
    return partial(plots.calibration, scores.once(by_prediction), smooth_curve(scores, 0), title)


def _calibration(name: str, title: str, scores: Scores) -> list[Block]:
    groups = scores.once(by_prediction)
    interval = ", within its mean prediction interval" if groups["to"].notna().any() else ""
    caption = (
        "On the left, the smooth calibration curve with its 95% band, and the means of groups of "
        "patients, should lie on the diagonal. On the right are the residuals, observed less "
        f"predicted: the middle half of each group{interval}."
    )
    curve = smooth_curve(scores, 0)
    tables = [
        Table(name, "Calibration and residuals by group.", groups.dropna(axis=1, how="all")),
        Table(f"{name}-curve", "The smooth calibration curve.", curve, on_page=False),
    ]
    return [
        Figure(name, title, caption, calibration(scores)),
        Folded("The numbers behind this figure", tables),
    ]


def _measures(name: str, caption: str, scores: Scores) -> Table:
    rows = [
        (MEASURES[n].title, Number.of(estimate, SPECS.get(n, ".2f")), MEANINGS[n])
        for n, estimate in scores.all().items()
        if n not in ("coverage", "width") or math.isfinite(estimate.value)
    ]
    shown = pd.DataFrame(rows, columns=["Measure", "Value (95% interval)", "What it says"])
    return Table(name, caption, as_rows(scores.all(), "measure"), shown)
