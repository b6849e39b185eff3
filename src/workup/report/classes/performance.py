"""How a classifier does: on held-out patients, and in a validation."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from workup.core.estimate import as_rows
from workup.core.measure import Scores
from workup.outcomes.classes import curves
from workup.outcomes.classes.measures import MEASURES, confusion
from workup.report.blocks import Block, Figure, Folded, Table
from workup.report.cells import Number
from workup.report.classes import plots

MEANINGS = {
    "auc": "Ranks a patient with the outcome above one without.",
    "average_precision": "PPV averaged over all thresholds; chance gives the outcome's frequency.",
    "brier": "Mean squared error of the risks; lower is better.",
    "slope": "1 is ideal. Below 1 the risks are too extreme, above 1 too cautious.",
    "intercept": "0 is ideal. Below 0 the risks are too high on average, above 0 too low.",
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


def held_out(models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    (name, scores), *_ = models.items()
    outcome = scores.cohort.schema.outcome
    size = len(outcome.labels)
    few = list(models.items())[: 3 if size == 2 else 2 if size <= 4 else 1]
    return [
        *_held_out_curves(models, threshold),
        Figure(
            "confusion",
            "Its decisions against the outcomes",
            "Percentages add up along each row. In brackets are rows of the table, averaged over "
            "the repeats.",
            partial(plots.confusion, {n: confusion(own) for n, own in few}, outcome.labels),
        ),
        _measures("saved-model", f"Every measure of {name}.", scores),
        *([] if outcome.event else [_each_class(scores)]),
    ]


def _held_out_curves(models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    """Of two classes, a line for each model; of more, one for each class."""
    (name, scores), *_ = models.items()
    cohort, calibration = scores.cohort, by_class(curves.calibration, scores)
    roc: plots.Curves
    precision: plots.Curves
    if event := cohort.schema.outcome.event:
        roc = {n: curves.roc(own, 1) for n, own in models.items()}
        precision = {n: curves.precision_recall(own, 1) for n, own in models.items()}
        calibration = {name: calibration[event.label]}
    else:
        roc, precision = by_class(curves.roc, scores), by_class(curves.precision_recall, scores)
    prevalence = float(np.average(cohort.cases, weights=scores.weights[:, 0])) if event else None
    risks, benefit = (
        by_class(curves.risk_by_outcome, scores),
        by_class(curves.decision_curve, scores),
    )
    tables = [
        curve_table("calibration", "Calibration by group.", calibration, on_page=True),
        curve_table("roc", "The ROC curves.", roc),
        curve_table("precision-recall", "Precision and recall.", precision),
        curve_table("decision-curve", "Net benefit by threshold.", benefit),
        curve_table("risk-by-outcome", "Shares by band of risk.", risks),
    ]
    return [
        Figure(
            "discrimination",
            "Does it tell patients apart?",
            "Higher is better in both. The pale lines are what guessing gives.",
            partial(plots.discrimination, roc, precision, prevalence),
        ),
        Figure(
            "calibration",
            "Can its risks be taken at face value?",
            "Patients are grouped by predicted risk, with 95% intervals. Points on the diagonal "
            "mean that a risk of 30% comes true 30 times in 100. The less the two groups overlap "
            "in risk, the better the model tells them apart.",
            partial(plots.calibration, calibration, risks, threshold),
        ),
        Figure(
            "decision-curve",
            "Would acting on it help?",
            "The model helps at thresholds where its line, with its 95% band, lies above both "
            "acting on everyone and acting on no one.",
            partial(plots.decisions, benefit, threshold),
        ),
        Folded("The numbers behind these curves", tables),
    ]


def validation(name: str, whom: str, scores: Scores, threshold: float | None) -> list[Block]:
    calibration, risks = (
        by_class(curves.calibration, scores),
        by_class(curves.risk_by_outcome, scores),
    )
    roc, ppv = by_class(curves.roc, scores), by_class(curves.precision_recall, scores)
    benefit = by_class(curves.decision_curve, scores)
    table = partial(curve_table, key="outcome")
    tables = [
        table(f"{name}-calibration", "Calibration by group.", calibration, on_page=True),
        table(f"{name}-decision-curve", "Net benefit by threshold.", benefit),
        table(f"{name}-roc", "The ROC curve.", roc),
    ]
    return [
        Figure(
            f"{name}-calibration",
            "Do its risks hold for these patients?",
            "Patients are grouped by predicted risk, with 95% intervals. Points under the diagonal "
            "mean that the risks are too high.",
            partial(plots.calibration, calibration, risks, threshold),
        ),
        Figure(
            f"{name}-decision-curve",
            "Would acting on it help them?",
            "It helps where its line, with its 95% band, lies above both other lines.",
            partial(plots.decisions, benefit, threshold),
        ),
        Folded(
            "ROC curve, and the numbers behind the curves",
            [
                Figure(
                    f"{name}-discrimination",
                    "Does it tell these patients apart?",
                    "Higher is better in both.",
                    partial(plots.discrimination, roc, ppv, None),
                ),
                *tables,
            ],
        ),
        _measures(name, f"Every measure on {whom}.", scores),
    ]


def side_by_side(name: str, models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    roc = {label: curves.roc(own, 1) for label, own in models.items()}
    benefit = {label: curves.decision_curve(own, 1) for label, own in models.items()}
    return rivals(name, roc, benefit, threshold)


def rivals(
    name: str, roc: plots.Curves, benefit: plots.Curves, threshold: float | None
) -> list[Block]:
    return [
        Figure(
            name,
            "Which ranks better, and which would help more?",
            "Higher is better in both. At the risk at which you would act, the highest line does "
            "the most good.",
            partial(plots.side_by_side, roc, benefit, threshold),
        ),
        curve_table(f"{name}-roc", "The ROC curves.", roc),
        curve_table(f"{name}-decision-curve", "Net benefit by threshold.", benefit),
    ]


def curve_table(
    name: str, caption: str, lines: plots.Curves, key: str = "curve", *, on_page: bool = False
) -> Table:
    """One line under another, each with its label in the column `key`."""
    return Table(name, caption, pd.concat(lines, names=[key]).reset_index(level=0), on_page=on_page)


def _measures(name: str, caption: str, scores: Scores) -> Table:
    shown = pd.DataFrame(
        [(MEASURES[n].title, Number.of(e, ".3f"), MEANINGS[n]) for n, e in scores.all().items()],
        columns=["Measure", "Value (95% interval)", "What it says"],
    )
    return Table(name, caption, as_rows(scores.all(), "measure"), shown)


def _each_class(scores: Scores) -> Table:
    found = {view.label: scores.on(view).of("slope", "intercept") for view in scores.views}
    estimates = {(label, name): e for label, own in found.items() for name, e in own.items()}
    shown = [
        {"Outcome": label, **{MEASURES[name].title: Number.of(e) for name, e in own.items()}}
        for label, own in found.items()
    ]
    data = as_rows(estimates, "outcome", "measure")
    return Table("by-outcome", "Each outcome against the rest.", data, pd.DataFrame(shown))
