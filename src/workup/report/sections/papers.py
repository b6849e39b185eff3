"""A paper's figures beside ours, and what holds of it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workup.core.words import figure, interval, listing
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cover import Cover
from workup.report.plots.papers import side_by_side
from workup.studies.papers import Reproduction
from workup.studies.papers.measures import TITLES
from workup.studies.papers.results import OURS
from workup.studies.papers.sources import SOURCES

_PANELS = {
    "Accuracy": ("accuracy",),
    "AUC as printed": ("auc", "balanced_accuracy", "mean_predictive_value"),
    "F1 as printed": ("f1", "f1_negative"),
    "MCC": ("mcc",),
}
_PAGE = 224
"""Rows of one table, so that the page cuts none short."""
_READING = (
    "As published is our run of the paper's protocol: the mean over repeated splits, with the "
    "range that holds 95% of them. Leak-free asks the same question of real patients whom no step "
    "has seen, with a 95% interval. Splits below is the share of our splits under the published "
    "value."
)


def cover(results: Sequence[Reproduction]) -> Cover:
    several = len(results) > 1
    return Cover(
        "Papers reproduced" if several else "A paper reproduced",
        "" if several else results[0].paper.title,
        (
            "Each published figure stands beside two of ours: by the paper's own protocol, and "
            "scored on real patients whom no step has seen.",
            "Where a paper leaves a step unstated, we inferred it. Those steps are listed with "
            "each verdict.",
        ),
        answers={result.paper.name: result.verdict for result in results},
    )


def section(result: Reproduction) -> Section:
    paper = result.paper
    credits = listing(SOURCES[name].credit for name in paper.datasets)
    blocks = [
        Text(f"“{paper.title}”. Data: {credits}. Effort: {result.effort}."),
        *(Text(omission, "note") for omission in result.omissions),
        _table(f"{paper.name}-headline", _READING, result.headline),
        _figure(f"{paper.name}-headline", "The headline figures", result.headline),
        Heading("Every figure"),
        *_tables(result),
        Heading("The paper's kinds of figure, from this run"),
        *_exhibits(result),
        *_verdict(result),
    ]
    return Section(paper.name, paper.name.replace("-", " ").capitalize(), result.verdict, blocks)


def _table(name: str, caption: str, rows: pd.DataFrame) -> Table:
    notes = [f"* {note}" for note in rows.note.unique() if note]
    return Table(name, " ".join([caption, *notes]), rows, shown(rows))


def shown(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows as text, without the columns that have nothing to say."""
    records = [_cells(row, rows.dataset.nunique() > 1) for row in rows.itertuples()]
    table = pd.DataFrame(records)
    return table.loc[:, (table != "").any()]


def _cells(row: Any, with_dataset: bool) -> dict[str, str]:
    spec = ".3f" if row.metric in TITLES or row.splits > 1 else ".4g"
    absent = "not run" if row.not_run else ""

    def ours(value: float, low: float, high: float) -> str:
        return interval(value, low, high, spec) if np.isfinite(value) else absent

    return {
        "Table": row.dataset * with_dataset,
        "Condition": row.condition,
        "Model": row.model,
        "Measure": TITLES.get(row.metric, row.metric[0].upper() + row.metric[1:]),
        "Published": figure(row.published, spec) + "*" * bool(row.note)
        if np.isfinite(row.published)
        else "",
        "As published": ours(row.as_published, row.as_published_low, row.as_published_high),
        "Splits below": f"{row.splits_below_published:.0%}".replace("nan%", ""),
        "Leak-free": ours(row.leak_free, row.leak_free_low, row.leak_free_high),
        "Printed as": row.printed_as,
    }


def _figure(name: str, title: str, rows: pd.DataFrame) -> Figure:
    panel = {metric: title for title, metrics in _PANELS.items() for metric in metrics}
    label = rows.condition + ": " + rows.model
    if rows.dataset.nunique() > 1:
        label = rows.dataset + ", " + label
    rows = rows.assign(panel=rows.metric.map(panel), label=label).dropna(subset="panel")
    titles = {
        name: TITLES[own.iloc[0]] if own.nunique() == 1 else name
        for name in _PANELS
        if len(own := rows.metric[rows.panel == name])
    }
    caption = (
        "A published mark outside the orange range is one that our reading of the protocol does "
        "not reach. A gap between orange and blue is what the protocol adds or takes away."
    )
    return Figure(name, title, caption, partial(side_by_side, rows, titles))


def _tables(result: Reproduction) -> Iterator[Block]:
    """In the paper's order, and then what it does not print."""

    def place(source: str) -> tuple[bool, bool, list[int]]:
        numbers = [int(number) for number in re.findall(r"\d+", source)]
        return source == OURS, not source.startswith("Table"), numbers

    for source in sorted(result.rows.source.unique(), key=place):
        rows = result.rows[result.rows.source == source]
        name = re.sub(r"\W+", "-", f"{result.paper.name} {source}".lower())
        blocks: list[Block] = []
        ran = rows[rows.not_run == ""]
        if source != OURS and (ran.metric == "accuracy").any():
            blocks.append(_figure(name, source, ran.dropna(subset="published")))
        for part, start in enumerate(range(0, len(rows), _PAGE), 1):
            own, caption = rows.iloc[start : start + _PAGE], f"{source}, continued."
            if part == 1:
                caption = f"{source}. Each measure goes by the name of what it really is."
            blocks.append(_table(f"{name}-{part}", caption, own))
        yield Folded("What the paper does not print" if source == OURS else source, blocks)


def _exhibits(result: Reproduction) -> Iterator[Block]:
    for each in result.exhibits:
        if each.draw:
            yield Figure(each.name, each.title, each.caption, each.draw)
        else:
            yield Table(each.name, f"{each.title}. {each.caption}", each.frame)


def _verdict(result: Reproduction) -> Iterator[Block]:
    for title, claims in result.judged.items():
        yield Heading(title)
        yield Points([f"Claim: {claim.finding} Our check: {claim.evidence}" for claim in claims])
    yield Text(
        "The claims are in our words. One that is not supported need not be false: where an "
        "interval is wide, the table is too small to tell."
    )
    yield Heading("What we had to infer")
    yield Text(
        "These are our readings of steps that the paper leaves unstated. Where they match its "
        "figures, that does not prove that its authors took them."
    )
    yield Points(result.paper.inferred)
