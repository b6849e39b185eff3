"""How a model of a time to an event does: on held-out patients, and in a validation."""

import math
from collections.abc import Mapping
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from workup.core.estimate import as_rows
from workup.core.measure import Scores
from workup.core.words import capital, listing
from workup.outcomes.classes import curves as at_horizon
from workup.outcomes.time import curves
from workup.outcomes.time.horizon import as_classes
from workup.outcomes.time.measures import MEASURES, expected_risk, null_brier, observed_risk
from workup.outcomes.time.outcome import TimeToEvent
from workup.report.blocks import Block, Figure, Folded, Table, Text
from workup.report.cells import Number, intervals
from workup.report.classes import performance as classes
from workup.report.classes import plots as class_plots
from workup.report.classes.plots import retitled
from workup.report.time import plots
from workup.stats.masking import is_small

MEANINGS = classes.MEANINGS | {
    "auc": "Ranks a patient who has the event by the horizon above one who has not.",
    "harrell_c": "Gives the higher risk to whichever of two patients has the event first.",
    "uno_c": "The same, weighted so that it does not depend on how many were censored.",
    "scaled_brier": "The share of the null model’s Brier score that it removes; 0 is none.",
    "null_brier": "The Brier score of giving everyone the observed risk.",
    "observed_risk": "The risk by the horizon that was seen, allowing for censoring.",
    "expected_risk": "The mean of the model’s risks by the horizon.",
}
FURTHER = {
    "null_brier": ("Brier score of the null model", null_brier),
    "observed_risk": ("Observed risk", observed_risk),
    "expected_risk": ("Expected risk", expected_risk),
}
BY_HORIZON = {"auc": ".3f", "brier": ".3f", "slope": ".2f", "observed_to_expected": ".2f"}
BY_HORIZON |= {"ici": ".3f"}


def outcome_of(scores: Scores) -> TimeToEvent:
    return cast(TimeToEvent, scores.cohort.schema.outcome)


def first_horizon(outcome: TimeToEvent) -> str:
    return outcome.followup.span(outcome.horizons[0])


def estimator(outcome: TimeToEvent) -> str:
    return "Aalen–Johansen" if outcome.competing else "Kaplan–Meier"


def on_follow_up(scores: Scores) -> str:
    """How long the scored patients were followed, and how that ended by the horizon."""
    outcome, found = outcome_of(scores), curves.follow_up(scores)
    lower, median, upper = (float(f"{found[k]:.3g}") for k in ("lower", "median", "upper"))
    text = f"Median follow-up was {outcome.followup.span(median)} (reverse Kaplan–Meier"
    text += ")." if math.isnan(upper) else f"; quartiles {lower:g} and {upper:g})."
    if math.isnan(median):
        text = "Too few patients were censored to give a median follow-up."
    ends = {"events": "had the event", "competing": "had a competing event"}
    ends |= {"censored": "had been censored"}
    counts = [
        f"{'fewer than five' if is_small(int(found[name])) else f'{found[name]:,}'} {said}"
        for name, said in ends.items()
        if found[name]
    ]
    return (
        f"{text} By {first_horizon(outcome)}, {listing(counts)}; the risk by then was "
        f"{scores.once(observed_risk):.1%}, by {estimator(outcome)}."
    )


def held_out(
    models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
) -> list[Block]:
    scores, *_ = models.values()
    table = _measures("saved-model", "of the saved model", scores)
    return [*_curves("", models, threshold, titles), table]


def validation(name: str, whom: str, scores: Scores, threshold: float | None) -> list[Block]:
    models = {"the model": scores}
    return [*_curves(f"{name}-", models, threshold, {}), _measures(name, f"on {whom}", scores)]


def side_by_side(name: str, models: Mapping[str, Scores], threshold: float | None) -> list[Block]:
    roc = {label: at_horizon.roc(as_classes(own), 1) for label, own in models.items()}
    benefit = {label: curves.decision_curve(own) for label, own in models.items()}
    return classes.rivals(name, roc, benefit, threshold)


def calibration(scores: Scores, threshold: float | None, label: str) -> classes.CalibrationPlot:
    """At the horizon."""
    return classes.calibration(as_classes(scores), threshold, label)


def _curves(
    prefix: str, models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
) -> list[Block]:
    (name, scores), *_ = models.items()
    outcome = outcome_of(scores)
    by = first_horizon(outcome)
    if not np.isfinite(scores.primary.value):
        return [Text(f"Too few of these patients were followed for {by} to judge the model.")]
    roc = {n: at_horizon.roc(as_classes(own), 1) for n, own in models.items()}
    ppv = {n: at_horizon.precision_recall(as_classes(own), 1) for n, own in models.items()}
    calibrated = calibration(scores, threshold, name)
    benefit = {name: curves.decision_curve(scores)}
    table = partial(classes.curve_table, key="model")
    tables = [
        *calibrated.tables(f"{prefix}calibration", "model"),
        table(f"{prefix}roc", "The ROC curves.", roc),
        table(f"{prefix}precision-recall", "Precision and recall.", ppv),
        table(f"{prefix}decision-curve", "Net benefit by threshold.", benefit),
        table(f"{prefix}risk-by-outcome", "Shares by band of risk.", calibrated.risks),
    ]
    blocks: list[Block] = [
        Text(on_follow_up(scores)),
        *_risk_groups(prefix, scores),
        Figure(
            f"{prefix}discrimination",
            f"Does it tell who will have the event by {by}?",
            "Higher is better in both. The pale lines are what guessing gives. Patients whose "
            "state at the horizon is known also stand for those who were censored before it.",
            partial(
                class_plots.discrimination,
                retitled(roc, titles),
                retitled(ppv, titles),
                scores.once(observed_risk).value,
            ),
        ),
        *_over_time(prefix, models, titles),
        Figure(
            f"{prefix}calibration",
            f"Can its risks by {by} be taken at face value?",
            f"{classes.HOW_TO_READ} Both allow for censoring.",
            calibrated.retitled(titles),
        ),
        Figure(
            f"{prefix}decision-curve",
            f"Would acting on the risk by {by} help?",
            "The model helps at thresholds where its line, with its 95% band, lies above both "
            "acting on everyone and acting on no one.",
            partial(class_plots.decisions, benefit, threshold),
        ),
    ]
    files = [block for block in blocks if isinstance(block, Table) and not block.on_page]
    shown = [block for block in blocks if block not in files]
    return [*shown, Folded("The numbers behind these curves", [*tables, *files])]


def time_axis(outcome: TimeToEvent) -> str:
    unit = outcome.followup.column.unit
    return f"{capital(unit)} of follow-up" if unit else "Follow-up"


def _risk_groups(prefix: str, scores: Scores) -> list[Block]:
    outcome, (risks, at_risk) = outcome_of(scores), scores.once(curves.by_risk_group)
    kind = "cumulative incidence, with the competing events" if outcome.competing else "risk"
    return [
        Figure(
            f"{prefix}risk-groups",
            "What became of the patients, by their predicted risk?",
            f"Solid lines are the observed {kind} ({estimator(outcome)}), with 95% bands; dotted "
            "lines are the model’s mean, and a cross its mean at a horizon. So that no group "
            "of fewer than five shows, lines join points that are at least five events apart, and "
            "a dot replaces a count that would single such a group out.",
            partial(plots.risk_groups, risks, at_risk, outcome.horizons, time_axis(outcome)),
        ),
        Table(f"{prefix}risk-groups", "Risk over time, by group.", risks, on_page=False),
        Table(f"{prefix}at-risk", "The numbers at risk.", at_risk, on_page=False),
    ]


def _over_time(prefix: str, models: Mapping[str, Scores], titles: Mapping[str, str]) -> list[Block]:
    (name, scores), *_ = models.items()
    outcome, blocks = outcome_of(scores), list[Block]()
    lines = {n: curves.over_time(own, "auc") for n, own in models.items()}
    if len(lines[name]) > 1:
        blocks += [
            Figure(
                f"{prefix}auc-over-time",
                "How far ahead does it tell patients apart?",
                "The AUC of the risk by each time, with the model’s 95% band. It often falls "
                "with time, as what was known at the start grows stale.",
                partial(
                    plots.over_time, retitled(lines, titles), outcome.horizons, time_axis(outcome)
                ),
            ),
            classes.curve_table(f"{prefix}auc-over-time", "AUC by time.", lines, "model"),
        ]
    if len(outcome.horizons) > 1:
        data = curves.over_time(scores, *BY_HORIZON, outputs=np.arange(len(outcome.horizons)))
        shown = {MEASURES[n].title: intervals(data, n, f"{n}_", s) for n, s in BY_HORIZON.items()}
        page = pd.DataFrame({"Horizon": list(map(outcome.followup.span, data.time)), **shown})
        caption = "At each horizon that has five patients with the event and five without."
        blocks.append(Table(f"{prefix}horizons", caption, data, page))
    return blocks


def _measures(name: str, whose: str, scores: Scores) -> Table:
    found = scores.all() | {n: scores.once(score) for n, (_, score) in FURTHER.items()}
    titles = {n: m.title for n, m in MEASURES.items()} | {n: own[0] for n, own in FURTHER.items()}
    shown = pd.DataFrame(
        [(titles[n], Number.of(e, ".3f"), MEANINGS[n]) for n, e in found.items()],
        columns=["Measure", "Value (95% interval)", "What it says"],
    )
    caption = f"Every measure {whose}, by {first_horizon(outcome_of(scores))}."
    return Table(name, caption, as_rows(found, "measure"), shown)
