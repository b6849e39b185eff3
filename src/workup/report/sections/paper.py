"""What goes into a manuscript: methods, the logistic model, versions and the checklist."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from workup.core.findings import Finding
from workup.core.words import interval
from workup.report.blocks import Block, Folded, Heading, Points, Section, Table, Text
from workup.studies.evidence import Evidence, tripod
from workup.studies.evidence.methods import Methods

MOST_TERMS = 80
"""Of an equation on the page. Its file is whole."""


def logistic(evidence: Evidence) -> Section:
    equation, ratios, comparison = evidence.equation, evidence.odds_ratios, evidence.comparison
    lead = "Logistic regression can be printed whole and computed by hand. "
    if equation.remark:
        lead += equation.remark
    elif equation.name == comparison.chosen.name:
        lead += "This is the saved model."
    else:
        aucs = comparison.entries[equation.name].auc.value, comparison.chosen.auc.value
        lead += (
            f"This is {equation.name}, trained on all patients, and not the saved model: its "
            f"held-out AUC was {aucs[0]:.3f}, against {aucs[1]:.3f} for {comparison.chosen.name}."
        )
    odds: list[Block] = [_odds_ratios(evidence), *(Text(t, "note") for t in ratios.cautions())]
    blocks: list[Block] = [
        *(odds if len(ratios.frame) <= 25 else [Folded("Odds ratios", odds)]),
        Folded("The full equation", list(_equation(evidence))),
    ]
    return Section("equation", "The logistic model", lead, blocks)


def _odds_ratios(evidence: Evidence) -> Table:
    data = evidence.odds_ratios.frame
    shown = pd.DataFrame({"Predictor": data.predictor, "Change": data.contrast})
    if evidence.context.cohort.schema.is_binary:
        shown["In the model"] = ["" if np.isnan(v) else f"{v:#.3g}" for v in data.penalised]
    else:
        shown.insert(0, "Outcome", data.outcome)
    if evidence.odds_ratios.is_refitted:
        shown["Unpenalised refit (95% interval)"] = [
            row.remark or interval(row.unpenalised, row.low, row.high, "#.3g")
            for row in data.itertuples()
        ]
    caption = (
        "Odds ratios, each with the other predictors held fixed. The model shrinks its own towards "
        "1, so they have no valid interval: the intervals belong to an unpenalised refit of the "
        "same terms. Gaps were filled once, so they are a little too narrow. None shows a cause."
    )
    return Table("odds-ratios", caption, data, shown.head(3 * MOST_TERMS))


def _equation(evidence: Evidence) -> Iterator[Block]:
    equation = evidence.equation
    terms = equation.terms
    if len(terms) <= MOST_TERMS:
        sums = [
            fill(line, 88, subsequent_indent="    ", break_on_hyphens=False)
            for line in equation.sums
        ]
        yield Text("\n".join([*terms, "", *sums, *equation.links]), "code")
    else:
        yield Text(f"With {len(terms):,} terms, each score is the sum over the table below. Then:")
        yield Text("\n".join(equation.links), "code")
    caption = (
        "The same as a table; its file has full precision. Hold a number within low and high, take "
        "its logarithm where the term says ln, use if_missing where it was not measured, multiply, "
        "and add up."
    )
    frame = equation.frame()
    shown = frame.head(MOST_TERMS).map(
        lambda v: v if isinstance(v, str) else f"{v:.6g}".replace("nan", "")
    )
    yield Table("equation", caption, frame, shown)


def section(evidence: Evidence, studies: Mapping[str, Any], findings: Sequence[Finding]) -> Section:
    methods = Methods(evidence)
    items = tripod.checklist(methods, studies, findings)
    counts, yours = items.status.value_counts(), items.status == "yours"
    versions = pd.DataFrame(evidence.provenance.items(), columns=["name", "value"])
    blocks: list[Block] = [
        Heading("Methods"),
        *map(Text, methods.paragraphs),
        Folded(
            "The TRIPOD+AI checklist",
            [
                Table(
                    "tripod-ai",
                    "The items of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378), in our own "
                    "words. Submit the journal’s copy of the checklist.",
                    items,
                    items[~yours].rename(columns=str.capitalize),
                ),
                Text("Only you can answer these:"),
                Points([f"{row.item}. {row.asks}." for row in items[yours].itertuples()]),
            ],
        ),
        Folded(
            "Settings, versions and the table’s hash",
            [
                Table("settings", "Each model’s settings.", methods.settings),
                Table("versions", "What it takes, with config.toml, to repeat this run.", versions),
            ],
        ),
    ]
    lead = (
        f"The methods below describe what really ran. Of the {len(items)} TRIPOD+AI items, "
        f"{counts['filled']} are filled, {counts['draft']} are drafted for you to finish, and "
        f"{counts['yours']} only you can answer."
    )
    return Section("paper", "For the paper", lead, blocks)
