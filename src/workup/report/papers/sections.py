"""A paper's figures beside ours, and what holds of it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from workup.core.words import counted, figure, listing
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cover import Cover
from workup.report.papers.plots import KINDS, side_by_side
from workup.report.papers.tables import OURS, TITLES, shown, worded
from workup.report.papers.texts import TEXTS
from workup.report.patient import PatientReport
from workup.studies.papers.claims import MARGIN, Claim, Support
from workup.studies.papers.figure_data import FigureData
from workup.studies.papers.paper import Reproduction
from workup.studies.papers.results import Row
from workup.studies.papers.sources import SOURCES

_PANELS = {
    "Accuracy": ("accuracy",),
    "AUC as printed": ("auc", "balanced_accuracy", "mean_predictive_value"),
    "F1 as printed": ("f1", "f1_negative"),
    "MCC": ("mcc",),
}
_HEADINGS = {
    Support.HOLDS: "The paper's claims that hold in our run",
    Support.DOES_NOT_HOLD: "The paper's claims that do not hold in our run",
    Support.CANNOT_TELL: "The paper's claims on which our run cannot tell",
}
_VERDICTS = {
    Support.HOLDS: "Our run supports the paper's main claim",
    Support.DOES_NOT_HOLD: "Our run contradicts the paper's main claim",
    Support.CANNOT_TELL: "Our run can neither confirm nor rule out the paper's main claim",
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
        "" if several else TEXTS[results[0].paper.name].title,
        (
            "Each published figure stands beside two of ours: by the paper's own protocol, and "
            "scored on real patients whom no step has seen.",
            "Where a paper leaves a step unstated, we inferred it. Those steps are listed with "
            "each verdict.",
        ),
        answers={result.paper.name: verdict(result) for result in results},
    )


def section(result: Reproduction) -> Section:
    name, rows, headline = result.paper.name, worded(result.rows), worded(result.headline)
    credits = listing(SOURCES[dataset].credit for dataset in result.paper.datasets)
    blocks = [
        Text(f"“{TEXTS[name].title}”. Data: {credits}. Effort: {result.effort}."),
        *(Text(omission, "note") for omission in _omissions(rows)),
        _table(f"{name}-headline", _READING, headline),
        _figure(f"{name}-headline", "The headline figures", headline),
        Heading("Every figure"),
        *_tables(name, rows),
        Heading("The paper's kinds of figure, from this run"),
        *(figure_block(name, data) for data in result.figures),
        *_claims(result),
    ]
    return Section(name, name.replace("-", " ").capitalize(), verdict(result), blocks)


def summary(result: Reproduction) -> str:
    """What the terminal prints."""
    name, text = result.paper.name, TEXTS[result.paper.name]
    means = worded(result.headline).assign(as_published_low=np.nan, printed_as="", note="")
    table = shown(means).drop(columns="Splits below", errors="ignore")
    lines = [f"{name}: {text.title}", "", table.to_string(index=False), ""]
    for title, claims in grouped(result.claims).items():
        lines += [f"{title}:", *(f"  {text.claims[claim.name][0]}" for claim in claims)]
    return "\n".join([*lines, *_omissions(worded(result.rows))])


def verdict(result: Reproduction) -> str:
    main, *others = result.claims
    finding, _ = TEXTS[result.paper.name].claims[main.name]
    count = Counter(claim.support for claim in others)
    return (
        f"{_VERDICTS[main.support]}, which is that {finding[0].lower()}{finding[1:]} Of the "
        f"{len(others)} other claims that we checked, it supports {count[Support.HOLDS]}, "
        f"contradicts {count[Support.DOES_NOT_HOLD]} and cannot tell for "
        f"{count[Support.CANNOT_TELL]}."
    )


def grouped(claims: Sequence[Claim]) -> dict[str, list[Claim]]:
    """The claims, under headings that say whose they are and what became of them."""
    return {
        heading: own
        for support, heading in _HEADINGS.items()
        if (own := [claim for claim in claims if claim.support == support])
    }


def _omissions(rows: pd.DataFrame) -> list[str]:
    causes = rows.not_run[rows.not_run != ""].value_counts()
    return [f"{counted(count, 'row')} not run. {cause}" for cause, count in causes.items()]


def _slug(*parts: str) -> str:
    return re.sub(r"\W+", "-", " ".join(parts).strip().lower())


def _table(name: str, caption: str, rows: pd.DataFrame) -> Table:
    notes = [f"* {note}" for note in rows.note.unique() if note]
    return Table(name, " ".join([caption, *notes]), rows, shown(rows))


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


def _tables(paper: str, every: pd.DataFrame) -> Iterator[Block]:
    """In the paper's order, and then what it does not print."""

    def place(source: str) -> tuple[bool, bool, list[int]]:
        numbers = [int(number) for number in re.findall(r"\d+", source)]
        return source == OURS, not source.startswith("Table"), numbers

    for source in sorted(every.source.unique(), key=place):
        name, rows = _slug(paper, source), every[every.source == source]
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


def figure_block(paper: str, data: FigureData) -> Figure | Table:
    name, (plot, title, caption) = _slug(paper, data.kind, data.label), KINDS[data.kind]
    if not plot:
        return Table(name, f"{title}. {caption}", *data.values)
    if data.explanation:
        told = PatientReport(data.explanation)
        caption += f" {told.sentence} {told.quality}"
    title = f"{title}: {data.label}" if data.label else title
    return Figure(name, title, caption, partial(plot, *data.values))


def _checked(paper: str, claim: Claim) -> str:
    finding, check = TEXTS[paper].claims[claim.name]
    figures = {k: _three_figures(v) if isinstance(v, Row) else v for k, v in claim.figures.items()}
    evidence = check.format(**figures) if isinstance(check, str) else check(**figures)
    return f"Claim: {finding} Our check: {evidence}"


def _three_figures(row: Row) -> str:
    parts = [
        f"published {row.published:g}" if np.isfinite(row.published) else "",
        f"as published {figure(row.as_published, '.3f')}" if len(row.known) else "",
        f"leak-free {row.leak_free:.3f}" if np.isfinite(row.leak_free.value) else "",
    ]
    return ", ".join(filter(None, parts))


def _claims(result: Reproduction) -> Iterator[Block]:
    for title, claims in grouped(result.claims).items():
        yield Heading(title)
        yield Points([_checked(result.paper.name, claim) for claim in claims])
    yield Text(
        "The claims are in our words. One holds only if our whole 95% interval is on its side, so "
        "fewer patients cannot help it. A printed figure must be shown to be at most "
        f"{MARGIN} too high, and does not hold if it is shown to be more. A gain must be shown to "
        f"be above 0; failing that, it does not hold if it is shown to be under {MARGIN}. "
        "Otherwise the table is too small to tell."
    )
    yield Heading("What we had to infer")
    yield Text(
        "These are our readings of steps that the paper leaves unstated. Where they match its "
        "figures, that does not prove that its authors took them."
    )
    yield Points(TEXTS[result.paper.name].inferred)
