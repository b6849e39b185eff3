"""How the saved model does on held-out patients."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from workup.outcomes.classes import curves
from workup.report.blocks import Block, Figure, Folded, Section, Table, Text
from workup.report.plots import comparison as plots
from workup.stats import Estimate
from workup.stats.repeats import outcomes_of_interest
from workup.stats.scorer import MEASURES, Scorer
from workup.studies.comparison import Comparison, verdict
from workup.studies.evidence.tables import applicable, as_rows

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


def section(comparison: Comparison) -> Section:
    blocks: list[Block] = [
        Text(_threshold_rule(comparison), "note"),
        *_curves(comparison),
        _confusion(comparison),
        _measures(comparison),
    ]
    if not comparison.resampling.cohort.schema.is_binary:
        blocks.append(_by_class(comparison))
    return Section("performance", "How good it is", verdict.in_practice(comparison), blocks)


def _threshold_rule(comparison: Comparison) -> str:
    options = comparison.options
    if not comparison.resampling.cohort.schema.is_binary:
        return "Each outcome is scored against all the others, and a measure is their mean."
    if options.threshold:
        rule = "The threshold is the one that you gave."
    elif options.sensitivity:
        rule = (
            f"In each fold the threshold was set to find {options.sensitivity * 100:g}% of the "
            "cases among that fold's training patients, by cross-validation within them."
        )
    elif getattr(comparison.chosen.learner, "hard", False):
        rule = "The risk is the share of the votes, and half of them or more decide."
    else:
        rule = (
            "The threshold is the outcome's frequency, which weighs sensitivity and specificity "
            "alike. The right one depends on what a miss and a false alarm cost: give it with "
            "--threshold, or ask for a --sensitivity."
        )
    if options.prevalence:
        rule += f" Risks and measures are for a prevalence of {options.prevalence * 100:.3g}%."
    return rule


def _curves(comparison: Comparison) -> list[Block]:
    cohort, chosen, scorer = comparison.resampling.cohort, comparison.chosen, comparison.scorer
    classes, binary = cohort.schema.classes, cohort.schema.is_binary
    weights = scorer.weights[:, 0] if comparison.options.prevalence else None
    outcomes = {classes[k]: k for k in outcomes_of_interest(len(classes))}
    if binary:
        lines = {name: (comparison.entries[name].held_out, 1) for name in _few(comparison)}
    else:
        lines = {label: (chosen.held_out, k) for label, k in outcomes.items()}
    own = dict(list(lines.items())[: len(outcomes)])
    roc = {label: curves.roc(*line) for label, line in lines.items()}
    precision = {label: curves.precision_recall(*line, weights) for label, line in lines.items()}
    calibration = {label: curves.calibration(*line, weights) for label, line in own.items()}
    risks = {label: curves.risk_by_outcome(chosen.held_out, k) for label, k in outcomes.items()}
    benefit = {c: curves.decision_curve(scorer, chosen.held_out, k) for c, k in outcomes.items()}
    threshold = comparison.threshold if binary else None
    prevalence = float(np.average(cohort.y == 1, weights=weights)) if binary else None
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


def _few(comparison: Comparison) -> list[str]:
    """The saved model, logistic regression and the best of the rest."""
    names = [comparison.chosen.name, "lr", *comparison.ranking]
    return [name for name in dict.fromkeys(names) if name in comparison.ranking][:3]


def curve_table(
    name: str, caption: str, lines: plots.Curves, key: str = "curve", *, on_page: bool = False
) -> Table:
    """One line under another, each with its label in the column `key`."""
    return Table(name, caption, pd.concat(lines, names=[key]).reset_index(level=0), on_page=on_page)


def _confusion(comparison: Comparison) -> Figure:
    classes = comparison.resampling.cohort.schema.classes
    entries = [comparison.entries[name] for name in _few(comparison)]
    unweighted = Scorer(comparison.resampling.cohort, draws=1)
    counts = {
        entry.name: unweighted.confusion(entry.held_out, entry.threshold)
        for entry in entries[: 3 if len(classes) == 2 else 2 if len(classes) <= 4 else 1]
    }
    return Figure(
        "confusion",
        "Its decisions against the outcomes",
        "Percentages add up along each row. In brackets are rows of the table, averaged over "
        "the repeats.",
        partial(plots.confusion, counts, classes),
    )


def _measures(comparison: Comparison) -> Table:
    chosen, schema = comparison.chosen, comparison.resampling.cohort.schema
    auc = MEANINGS["auc"].replace(".", "; before allowing for the choice.")
    caption, measures = f"Every measure of {chosen.name}.", applicable(chosen.measures, schema)
    return explained("saved-model", caption, measures, MEANINGS | {"auc": auc})


def explained(
    name: str,
    caption: str,
    measures: Mapping[str, Estimate],
    meanings: Mapping[str, str] = MEANINGS,
) -> Table:
    shown = pd.DataFrame(
        [(MEASURES[measure], f"{e:.3f}", meanings[measure]) for measure, e in measures.items()],
        columns=["Measure", "Value (95% interval)", "What it says"],
    )
    return Table(name, caption, as_rows(measures, "measure"), shown)


def _by_class(comparison: Comparison) -> Table:
    scorer, held_out = comparison.scorer, comparison.chosen.held_out
    estimates: dict[tuple[str, str], Estimate] = {}
    shown = []
    for k, label in enumerate(comparison.resampling.cohort.schema.classes):
        found = {"auc": scorer.auc(held_out, k), **scorer.calibration(held_out, k)}
        estimates |= {(label, name): e for name, e in found.items()}
        shown.append({"Outcome": label, **{MEASURES[n]: format(e) for n, e in found.items()}})
    data = as_rows(estimates, "outcome", "measure")
    return Table("by-outcome", "Each outcome against the rest.", data, pd.DataFrame(shown))
