"""How a classifier does: on held-out patients, and in a validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.estimate import as_rows
from workup.core.measure import Measure, Scores
from workup.core.words import paragraph
from workup.outcomes.classes import curves
from workup.outcomes.classes.measures import MEASURES, confusion
from workup.outcomes.classes.smoothing import smooth_curve
from workup.report import commonest
from workup.report.blocks import Block, Figure, Folded, Table
from workup.report.cells import Number
from workup.report.classes import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

HOW_TO_READ = (
    "The line is a smooth calibration curve with its 95% band, and the points are groups of "
    "patients by predicted risk. On the diagonal, a risk of 30% comes true 30 times in 100; under "
    "it, the risks are too high."
)
MEANINGS = {
    "auc": "Ranks a patient with the outcome above one without.",
    "average_precision": "PPV averaged over all thresholds; chance gives the outcome's frequency.",
    "brier": "Mean squared error of the risks; lower is better.",
    "slope": "1 is ideal. Below 1 the risks are too extreme, above 1 too cautious.",
    "intercept": "0 is ideal. Below 0 the risks are too high on average, above 0 too low.",
    "observed_to_expected": "1 is ideal. Below 1 the risks are too high on average.",
    "ici": "The mean gap between a risk and the smooth calibration curve; 0 is ideal.",
    "net_benefit": "Cases found per patient, less false alarms at the threshold's odds.",
    "sensitivity": "Of those with the outcome, the share found.",
    "specificity": "Of those without it, the share cleared.",
    "ppv": "Of those flagged, the share with the outcome.",
    "npv": "Of those cleared, the share without it.",
    "accuracy": "The share of right decisions; it flatters when one outcome is rare.",
    "balanced_accuracy": "The share of right decisions, with every outcome counting alike.",
    "f1": "The harmonic mean of sensitivity and PPV.",
    "mcc": "The correlation of decision and outcome.",
    "kappa": "Agreement beyond chance.",
}


def by_class(curve: Callable[[Scores, int], pd.DataFrame], scores: Scores) -> plots.Curves:
    return {view.label: curve(scores, view.output) for view in scores.views}


def decision_curves(scores: Scores) -> plots.Curves:
    """For `Scores.once`, since the manuscript has them too."""
    return by_class(curves.decision_curve, scores)


@dataclass(frozen=True, eq=False)
class CalibrationPlot:
    groups: plots.Curves
    smooth: plots.Curves
    risks: plots.Curves
    threshold: float | None

    @classmethod
    def of(
        cls,
        lines: Mapping[str, tuple[Scores, int]],
        threshold: float | None,
        risks: plots.Curves | None = None,
    ) -> "CalibrationPlot":
        """From the scores and the output of each line. `risks` are by default those of each."""
        groups, smooth, own = (
            {label: curve(*line) for label, line in lines.items()}
            for curve in (curves.calibration, smooth_curve, curves.risk_by_outcome)
        )
        return cls(groups, smooth, risks or own, threshold)

    def retitled(self, titles: Mapping[str, str]) -> "CalibrationPlot":
        return replace(self, groups=plots.retitled(self.groups, titles))

    def of_commonest(self, cohort: Cohort) -> "CalibrationPlot":
        groups, smooth, risks = (
            commonest.only(own, cohort) for own in (self.groups, self.smooth, self.risks)
        )
        return CalibrationPlot(groups, smooth, risks, self.threshold)

    def __call__(self) -> "Drawing":
        return plots.calibration(self.groups, self.smooth, self.risks, self.threshold)

    def tables(self, name: str, key: str = "curve") -> list[Table]:
        return [
            curve_table(name, "Calibration by group.", self.groups, key, on_page=True),
            curve_table(f"{name}-curve", "The smooth calibration curve.", self.smooth, key),
        ]


def calibration(scores: Scores, threshold: float | None, name: str = "") -> CalibrationPlot:
    """A line for each class, or the only one under this `name`."""
    is_named = name and len(scores.views) == 1
    lines = {name if is_named else view.label: (scores, view.output) for view in scores.views}
    return CalibrationPlot.of(lines, threshold)


def held_out(
    models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
) -> list[Block]:
    scores, *_ = models.values()
    outcome = scores.cohort.schema.outcome
    size = len(outcome.labels)
    few = list(models.items())[: 3 if size == 2 else 2 if size <= 4 else 1]
    return [
        *_held_out_curves(models, threshold, titles),
        *decided(
            "confusion",
            {titles[name]: confusion(own) for name, own in few},
            outcome.labels,
            "In brackets are rows of the table, averaged over the repeats.",
        ),
        every_measure("saved-model", "Every measure of the saved model.", scores),
        *([] if outcome.event else [_each_class(scores)]),
    ]


def decided(
    name: str, counts: Mapping[str, Floats], classes: Sequence[str], brackets: str, lead: str = ""
) -> list[Block]:
    """Each model's confusion matrix. Counts that find no room in it go to a table."""
    title, draw = "Its decisions against the outcomes", partial(plots.confusion, counts, classes)
    caption = paragraph(lead, "Percentages add up along each row.")
    if len(classes) <= plots.MOST_LABELLED:
        return [Figure(name, title, paragraph(caption, brackets), draw)]
    cells = pd.MultiIndex.from_product([classes, classes], names=["outcome", "decision"])
    rows = pd.DataFrame({"rows": next(iter(counts.values())).ravel()}, cells).reset_index()
    table = Table(name, "Rows by outcome and decision.", rows, on_page=False)
    return [Figure(name, title, caption, draw), table]


def _held_out_curves(
    models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
) -> list[Block]:
    """Of two classes, a line for each model; of more, one for each class."""
    (name, scores), *_ = models.items()
    cohort, calibrated = scores.cohort, calibration(scores, threshold, name)
    roc: plots.Curves
    precision: plots.Curves
    if event := cohort.schema.outcome.event:
        roc = {n: curves.roc(own, 1) for n, own in models.items()}
        precision = {n: curves.precision_recall(own, 1) for n, own in models.items()}
    else:
        roc, precision = by_class(curves.roc, scores), by_class(curves.precision_recall, scores)
    prevalence = float(np.average(cohort.cases, weights=scores.weights[:, 0])) if event else None
    risks, benefit = by_class(curves.risk_by_outcome, scores), scores.once(decision_curves)
    tables = [
        *calibrated.tables("calibration"),
        curve_table("roc", "The ROC curves.", roc),
        curve_table("precision-recall", "Precision and recall.", precision),
        curve_table("decision-curve", "Net benefit by threshold.", benefit),
        curve_table("risk-by-outcome", "Shares by band of risk.", risks),
    ]
    if event:
        roc, precision = plots.retitled(roc, titles), plots.retitled(precision, titles)
        calibrated = calibrated.retitled(titles)
    drawn, remark = partial(commonest.only, cohort=cohort), commonest.remark(cohort.schema.outcome)
    return [
        Figure(
            "discrimination",
            "Does it tell patients apart?",
            paragraph("Higher is better in both. The pale lines are what guessing gives.", remark),
            partial(plots.discrimination, drawn(roc), drawn(precision), prevalence),
        ),
        Figure(
            "calibration",
            "Can its risks be taken at face value?",
            paragraph(
                HOW_TO_READ,
                "The less those with and without the outcome overlap in risk, the better the model "
                "tells them apart.",
                remark,
            ),
            calibrated.of_commonest(cohort),
        ),
        Figure(
            "decision-curve",
            "Would acting on it help?",
            paragraph(
                "The model helps at thresholds where its line, with its 95% band, lies above both "
                "acting on everyone and acting on no one.",
                remark,
            ),
            partial(plots.decisions, drawn(benefit), threshold),
        ),
        Folded("The numbers behind these curves", tables),
    ]


def validation(name: str, whom: str, scores: Scores, threshold: float | None) -> list[Block]:
    calibrated = calibration(scores, threshold)
    roc, ppv = by_class(curves.roc, scores), by_class(curves.precision_recall, scores)
    benefit, cohort = scores.once(decision_curves), scores.cohort
    drawn, remark = partial(commonest.only, cohort=cohort), commonest.remark(cohort.schema.outcome)
    table = partial(curve_table, key="outcome")
    tables = [
        *calibrated.tables(f"{name}-calibration", "outcome"),
        table(f"{name}-decision-curve", "Net benefit by threshold.", benefit),
        table(f"{name}-roc", "The ROC curve.", roc),
    ]
    return [
        Figure(
            f"{name}-calibration",
            "Do its risks hold for these patients?",
            paragraph(HOW_TO_READ, remark),
            calibrated.of_commonest(cohort),
        ),
        Figure(
            f"{name}-decision-curve",
            "Would acting on it help them?",
            paragraph(
                "It helps where its line, with its 95% band, lies above both other lines.", remark
            ),
            partial(plots.decisions, drawn(benefit), threshold),
        ),
        Folded(
            "ROC curve, and the numbers behind the curves",
            [
                Figure(
                    f"{name}-discrimination",
                    "Does it tell these patients apart?",
                    paragraph("Higher is better in both.", remark),
                    partial(plots.discrimination, drawn(roc), drawn(ppv), None),
                ),
                *tables,
            ],
        ),
        every_measure(name, f"Every measure on {whom}.", scores),
        *([_each_class(scores, f"{name}-by-outcome")] if len(scores.views) > 1 else []),
    ]


def side_by_side(name: str, models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    roc = {label: curves.roc(own, 1) for label, own in models.items()}
    benefit = {label: curves.decision_curve(own, 1) for label, own in models.items()}
    return rivals(name, roc, benefit, threshold)


def rivals(
    name: str, roc: plots.Curves, benefit: plots.Curves, threshold: float | None
) -> list[Block]:
    """Without a threshold they are scores that only rank, and have no decision curve."""
    table = curve_table(f"{name}-roc", "The ROC curves.", roc)
    if threshold is None:
        caption = "Higher is better. The pale line is what guessing gives."
        title = "Does it tell patients apart?"
        return [Figure(name, title, caption, partial(plots.roc_alone, roc)), table]
    return [
        Figure(
            name,
            "Which ranks better, and which would help more?",
            "Higher is better in both. At the risk at which you would act, the highest line does "
            "the most good.",
            partial(plots.side_by_side, roc, benefit, threshold),
        ),
        table,
        curve_table(f"{name}-decision-curve", "Net benefit by threshold.", benefit),
    ]


def curve_table(
    name: str, caption: str, lines: plots.Curves, key: str = "curve", *, on_page: bool = False
) -> Table:
    """One line under another, each with its label in the column `key`."""
    return Table(name, caption, pd.concat(lines, names=[key]).reset_index(level=0), on_page=on_page)


def every_measure(
    name: str,
    caption: str,
    scores: Scores,
    measures: Mapping[str, Measure] = MEASURES,
    meanings: Mapping[str, str] = MEANINGS,
) -> Table:
    shown = pd.DataFrame(
        [(measures[n].title, Number.of(e, ".3f"), meanings[n]) for n, e in scores.all().items()],
        columns=["Measure", "Value (95% interval)", "What it says"],
    )
    return Table(name, caption, as_rows(scores.all(), "measure"), shown)


def _each_class(scores: Scores, table: str = "by-outcome") -> Table:
    names = "slope", "intercept", "observed_to_expected", "ici"
    found = {view.label: scores.on(view).of(*names) for view in scores.views}
    estimates = {(label, name): e for label, own in found.items() for name, e in own.items()}
    shown = [
        {"Outcome": label, **{MEASURES[name].title: Number.of(e) for name, e in own.items()}}
        for label, own in found.items()
    ]
    data = as_rows(estimates, "outcome", "measure")
    return Table(table, "Each outcome against the rest.", data, pd.DataFrame(shown))
