"""How a model of ordered classes does: on held-out patients, and in a validation."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from workup.core.cohort import Cohort
from workup.core.estimate import as_rows
from workup.core.measure import Scores
from workup.outcomes.classes import curves
from workup.outcomes.classes.measures import confusion
from workup.outcomes.ordered.measures import MEASURES, by_cut, judged_cuts
from workup.outcomes.ordered.proportionality import trends
from workup.report.blocks import Block, Figure, Folded, Table, Text
from workup.report.cells import Number, numbers
from workup.report.classes import performance as classes
from workup.report.classes import plots

MEANINGS = {
    "auc": "Ranks the higher of two patients at different levels above the other.",
    "brier": "The mean Brier score of each level or higher; lower is better.",
    "slope": "The mean over each level or higher. Below 1 the risks are too extreme, above 1 too "
    "cautious.",
    "intercept": "Likewise. Below 0 the predicted levels are too high, above 0 too low.",
    "observed_to_expected": "Likewise. Below 1 the risks are too high on average.",
    "ici": "Likewise, the gap between a risk and its smooth calibration curve; 0 is ideal.",
    "kappa": "Agreement beyond chance, with a miss counted by the square of its steps.",
    "level_error": "The steps by which a decision misses, on average.",
    "accuracy": "The share of decisions that are the very level.",
    "within_one": "The share that miss by at most one step.",
}
_measures = partial(classes.every_measure, measures=MEASURES, meanings=MEANINGS)
_OF_A_CUT = ("brier", "slope", "intercept", "observed_to_expected", "ici")


def held_out(
    models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
) -> list[Block]:
    (name, scores), *_ = models.items()
    return [
        *_by_level("", titles[name], scores),
        _measures("saved-model", "Every measure of the saved model.", scores),
    ]


def validation(name: str, whom: str, scores: Scores, threshold: float | None) -> list[Block]:
    return [
        *_by_level(f"{name}-", "The model", scores),
        _measures(name, f"Every measure on {whom}.", scores),
    ]


def _curves(curve: Callable[[Scores, int], pd.DataFrame], scores: Scores) -> plots.Curves:
    return {label: curve(own, 1) for label, own in cuts_of(scores).items()}


def cuts_of(scores: Scores) -> dict[str, Scores]:
    """Those that can be judged, or else all."""
    return scores.once(judged_cuts) or scores.once(by_cut)


def calibration(scores: Scores) -> classes.CalibrationPlot:
    """Of every cut, beside the risks at the middle one."""
    middle = scores.views[0].label
    risks = {middle: curves.risk_by_outcome(scores.once(by_cut)[middle], 1)}
    lines = {label: (own, 1) for label, own in cuts_of(scores).items()}
    return classes.CalibrationPlot.of(lines, None, risks)


def side_by_side(name: str, models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    """At the middle cut."""
    middle = next(iter(models.values())).views[0]
    cuts = {label: own.once(by_cut)[middle.label] for label, own in models.items()}
    are_risks = all(math.isfinite(own["brier"].value) for own in models.values())
    rate = next(iter(cuts.values())).cohort.rate if are_risks else None
    note = Text(f"The curves set {middle.subject} against the lower levels.", "note")
    return [*classes.side_by_side(name, cuts, rate), note]


def _by_level(prefix: str, name: str, scores: Scores) -> list[Block]:
    outcome = scores.cohort.schema.outcome
    roc, precision = _curves(curves.roc, scores), _curves(curves.precision_recall, scores)
    calibrated = calibration(scores)
    return [
        Figure(
            f"{prefix}discrimination",
            "Does it tell patients apart?",
            "Each line sets a level and those above it against the lower ones. Higher is better.",
            partial(plots.discrimination, roc, precision, None),
        ),
        Figure(
            f"{prefix}calibration",
            "Can its risks be taken at face value?",
            "Each line is the smooth calibration curve of a level or higher, and its points are "
            "groups of patients. On the diagonal, a risk of 30% comes true 30 times in 100. On the "
            f"right, the outcome is {outcome.views[0].label}.",
            calibrated,
        ),
        _each_cut(f"{prefix}by-level", scores),
        *classes.decided(
            f"{prefix}confusion",
            {name: confusion(scores)},
            outcome.labels,
            "In brackets are rows of the table.",
            "A decision is the median predicted level, so it seldom is a rare one at either end.",
        ),
        Folded(
            "The numbers behind the calibration plot",
            calibrated.tables(f"{prefix}calibration"),
        ),
    ]


def _each_cut(name: str, scores: Scores) -> Table:
    cuts = cuts_of(scores)
    estimates = {
        (label, n): e for label, own in cuts.items() for n, e in own.of(*_OF_A_CUT).items()
    }
    shown = [
        {"Outcome": label}
        | {
            own.cohort.schema.outcome.measures[n].title: Number.of(
                e, ".3f" if n in ("brier", "ici") else ".2f"
            )
            for n, e in own.of(*_OF_A_CUT).items()
        }
        for label, own in cuts.items()
    ]
    data = as_rows(estimates, "outcome", "measure")
    return Table(name, "Each level or higher, against the lower ones.", data, pd.DataFrame(shown))


def proportional_odds(cohort: Cohort) -> list[Block]:
    """Whether the regressions are right to give a predictor one odds ratio at every level."""
    found = trends(cohort)
    if found.empty:
        return [Text("Proportional odds could not be checked on so few patients.", "note")]
    if failing := cohort.schema.labels.listing(found.predictor[found.p_holm < 0.05]):
        verdict = (
            f"The odds are not proportional for {failing}: the odds ratio changes from the lower "
            "levels to the higher, and a regression gives its average. Forests and boosting do not "
            "assume it."
        )
    else:
        verdict = "No predictor was shown to depart from proportional odds."
    shown = pd.DataFrame(
        {
            "Predictor": cohort.schema.titles(found.predictor),
            "χ²": numbers(found.chi2, ".1f"),
            "Degrees of freedom": numbers(found.df, ".0f"),
            "p": numbers(found.p, _p),
            "p, by Holm’s method": numbers(found.p_holm, _p),
        }
    )
    caption = "Wald tests of a trend in each predictor’s log odds ratio across the levels."
    table = Table("proportional-odds", caption, found, shown)
    return [Folded("Proportional odds", [Text(verdict), table])]


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
