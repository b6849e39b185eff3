"""The main figures of a manuscript: each at a journal's width, with a caption that stands alone."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

import pandas as pd

from workup.core.cohort import Cohort
from workup.core.outcome import Outcome
from workup.core.words import capital, listing, paragraph
from workup.report.blocks import Figure
from workup.report.journal import Setting
from workup.report.kinds import wording
from workup.report.manuscript import settings
from workup.report.manuscript.regression_figures import of_regression
from workup.report.manuscript.risk_figures import risk_figures
from workup.report.plots import flow
from workup.report.plots.sheet import COLUMN, PAGE
from workup.report.sections.cohort import LEFT_OUT
from workup.stats.masking import is_small
from workup.studies.validation.assessment import Assessment

if TYPE_CHECKING:
    from workup.report.assessed import Assessed
    from workup.report.run import RunReport
    from workup.report.validated import Validated

REASONS = LEFT_OUT | {
    "also in training": "also in the development data",
    "earlier, trained on": "earlier, used for fitting",
}


def of_run(report: "RunReport") -> list[Figure]:
    """In the order of a paper. One that does not apply is absent."""
    evidence = report.evidence
    cohorts = {"Development": evidence.cohort.flow}
    for kind, own in evidence.elsewhere.items():
        cohorts[f"{capital(kind)} validation"] = _steps(own.numbers.flow, own.numbers.cohort)
    return [
        _flow(cohorts, evidence.choice.cohort),
        *_performance(list(settings.of_run(report)), evidence.choice.outcome),
        *of_regression(report.regression),
    ]


def of_validation(report: "Validated | Assessed") -> list[Figure]:
    """Of a saved model on another table, or of a column of predictions."""
    found = report.numbers
    if isinstance(found, Assessment):
        each = [settings.of_supplied(cast("Assessed", report).title, found)]
        rows, cohort, only_ranks = found.flow, found.cohort, not found.certainty
    else:
        each = list(settings.of_saved(found))
        rows, cohort, only_ranks = dict(found.validation.flow), found.validation.cohort, False
    return [
        _flow({"": _steps(rows, cohort)}, cohort),
        *_performance(each, cohort.schema.outcome, only_ranks=only_ranks),
    ]


def _performance(
    each: Sequence[Setting], outcome: Outcome, *, only_ranks: bool = False
) -> list[Figure]:
    parts = wording(outcome).journal
    figures = risk_figures(each, outcome, parts, only_ranks=only_ranks)
    return figures if only_ranks else [*figures, *parts.further(each)]


def _steps(rows: Mapping[str, int], cohort: Cohort) -> pd.DataFrame:
    """As `Description.flow` has them. The outcomes are left out if one is too rare to show."""
    (_, read), *others = rows.items()
    lost = {why: count for why, count in others if count and why not in ("analysed", "scored")}
    steps: list[tuple[str, str, int, int | None]] = [("read", "", read, None)]
    steps += [("left out", REASONS.get(why, why), count, None) for why, count in lost.items()]
    steps.append(("analysed", "", len(cohort), cohort.patients))
    grouped = cohort.schema.outcome.described(cohort)
    labels, patients = grouped.schema.outcome.labels, grouped.patients_by_stratum.tolist()
    if labels[1:] and not any(map(is_small, patients)):
        is_mixed = sum(patients) > cohort.patients
        for label, count, own in zip(labels, grouped.counts.tolist(), patients, strict=True):
            steps.append(("outcome", label, count, None if is_mixed else own))
    frame = pd.DataFrame(steps, columns=["stage", "detail", "rows", "patients"])
    return frame.astype({"patients": "Int64"})


def _flow(cohorts: Mapping[str, pd.DataFrame], cohort: Cohort) -> Figure:
    by = wording(cohort.schema.outcome).of_outcome(cohort).groups
    several = len(cohorts) > 1
    text = paragraph(
        "Rows of data that were read, excluded and analysed"
        + (f", for {listing(map(str.lower, cohorts))}" if several else "")
        + (f", and the patients by {by}." if by else "."),
        "Temporal validation starts from the rows that were analysed for development."
        if "Temporal validation" in cohorts
        else "",
        "A row is one record of a patient." if cohort.patients < len(cohort) else "",
    )
    draw = partial(flow.diagram, cohorts, by, PAGE if several else COLUMN)
    return Figure("flow", "Flow of patients", text, draw)
