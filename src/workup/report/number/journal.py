"""A model of a number in the figures of a manuscript."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from workup.core.outcome import Outcome
from workup.outcomes.classes.smoothing import smooth_curve
from workup.outcomes.number.curves import by_prediction
from workup.report.blocks import Figure
from workup.report.cells import Number
from workup.report.journal import JournalParts, Setting, allowances, caption, remarks
from workup.report.number import plots
from workup.report.number.performance import amount
from workup.report.plots.sheet import LegendEntry, Panel, sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TERMS = {"R²": "share of variance explained", "RMSE": "root mean squared error"}


def _subject(outcome: Outcome) -> str:
    return outcome.columns[0].title


def _calibration(settings: Sequence[Setting]) -> list[Figure]:
    subject, each = _subject(settings[0].models[0].scores.cohort.schema.outcome), []
    for setting in settings:
        groups = setting.models[0].scores.once(by_prediction)
        smooth = [smooth_curve(model.scores, 0) for model in setting.models]
        names = [
            (
                model.name,
                f"{model.headline}; slope {model.scores['slope']}; "
                f"RMSE {Number.of(model.scores['rmse'], amount)}",
            )
            for model in setting.models
        ]
        each.append(Panel(setting.title, partial(_draw, groups, smooth, names, subject)))
    text = caption(
        TERMS,
        f"Observed against predicted {subject}",
        [setting.whom for setting in settings],
        "Lines are calibration curves (restricted cubic splines), and the diagonal is perfect "
        "agreement. For the first model in a legend, the band is the curve’s 95% confidence band, "
        "and points are the means of groups of equal size by predicted value, with 95% confidence "
        "intervals. Single patients are not shown.",
        remarks(settings),
        allowances(settings),
        legend="R² and RMSE",
    )
    return [Figure("calibration", "Observed against predicted values", text, partial(sheet, each))]


def _draw(
    groups: pd.DataFrame,
    smooth: Sequence[pd.DataFrame],
    names: Sequence[tuple[str, str]],
    subject: str,
    axes: "Axes",
) -> list[LegendEntry]:
    lines = plots.draw_calibration(axes, groups, smooth, subject)
    return [LegendEntry(line, *name) for line, name in zip(lines, names, strict=True)]


PARTS = JournalParts(_subject, TERMS, further=_calibration)
