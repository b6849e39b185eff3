"""How a model of a number does: on held-out patients, and in a validation."""

import math
from collections.abc import Mapping
from functools import partial

import pandas as pd

from workup.core.estimate import as_rows
from workup.core.measure import Scores
from workup.core.words import figure
from workup.outcomes.number.curves import by_prediction
from workup.outcomes.number.measures import MEASURES
from workup.report.blocks import Block, Figure, Folded, Table
from workup.report.cells import Number, Spec
from workup.report.number import plots


def amount(value: float) -> str:
    """In the outcome's own units, whatever their size: three figures, or all before the point."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 2
    return figure(value, f",.{min(max(2 - size, 0), 12)}f")


SPECS: dict[str, Spec] = {
    **dict.fromkeys(("rmse", "mae", "mse", "width"), amount),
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
    "coverage": "The share of true values within their 95% prediction interval.",
    "width": "The mean width of that interval, in the outcome's units.",
}


def held_out(models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    (name, scores), *_ = models.items()
    title = "Can its predictions be taken at face value?"
    return [
        *_calibration("calibration", title, scores),
        _measures(
            "saved-model", f"Every measure of {name}, before allowing for the choice.", scores
        ),
    ]


def validation(name: str, whom: str, scores: Scores, threshold: float | None) -> list[Block]:
    return [
        *_calibration(f"{name}-calibration", "Do its predictions hold for these patients?", scores),
        _measures(name, f"Every measure on {whom}.", scores),
    ]


def _calibration(name: str, title: str, scores: Scores) -> list[Block]:
    groups = by_prediction(scores)
    caption = (
        "Patients are grouped by their prediction. On the left, each group's mean with its 95% "
        "interval should lie on the diagonal. On the right are the residuals, observed less "
        "predicted: the middle half of each group, within its mean prediction interval."
    )
    draw = partial(plots.calibration, groups, scores.cohort.schema.outcome.columns[0].title)
    table = Table(name, "Calibration and residuals by group.", groups)
    return [Figure(name, title, caption, draw), Folded("The numbers behind this figure", [table])]


def _measures(name: str, caption: str, scores: Scores) -> Table:
    rows = [
        (MEASURES[n].title, Number.of(estimate, SPECS.get(n, ".2f")), MEANINGS[n])
        for n, estimate in scores.all().items()
    ]
    shown = pd.DataFrame(rows, columns=["Measure", "Value (95% interval)", "What it says"])
    return Table(name, caption, as_rows(scores.all(), "measure"), shown)
