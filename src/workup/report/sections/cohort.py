"""Who the patients are."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from workup.core.words import counted
from workup.report.blocks import Block, Figure, Folded, Section, Table, Text
from workup.report.plots import cohort as plots
from workup.studies.evidence.description import Description

SHORT_TABLE = 30


def section(description: Description) -> Section:
    reading, flow = description.reading, description.flow
    characteristics = _characteristics(description)
    blocks: list[Block] = [
        Figure(
            "flow",
            "From the table to the analysis",
            "A row with a gap in a predictor is kept. Only a row without a usable outcome is not.",
            partial(plots.flow, flow, reading.cohort.schema.target),
        ),
        characteristics
        if len(characteristics.data) <= SHORT_TABLE
        else Folded("Characteristics by outcome (Table 1)", [characteristics]),
        Folded("Missing values, and what was left out", list(_left_out(description))),
        Folded("Distributions, and how the columns go together", list(_figures(description))),
    ]
    return Section("cohort", "The patients", _lead(description), blocks)


def _lead(description: Description) -> str:
    cohort, read = description.reading.cohort, description.reading.flow["read"]
    kept = "All" if len(cohort) == read else f"{len(cohort):,} of the"
    text = f"{kept} {read:,} rows were analysed"
    if cohort.patients < len(cohort):
        text += f"; they come from {counted(cohort.patients, 'patient')}"
    if description.missing.empty:
        return f"{text}. No predictor has a gap."
    gaps, complete = counted(len(description.missing), "predictor"), description.complete
    share = "nearly all" if complete > 0.995 else f"{complete:.0%} of the"
    return f"{text}. There are gaps in {gaps}; {share} patients have every value."


def _characteristics(description: Description) -> Table:
    data, cohort = description.characteristics, description.reading.cohort
    caption = "Characteristics by outcome, among the patients in whom each was measured."
    if cohort.patients < len(cohort):
        caption += " A patient with several rows is described by the first."
    if description.mixed:
        caption += " One with several outcomes is counted under each, and as often under All."
    if data.isin(["hidden"]).any(axis=None):
        caption += " A figure is hidden where it would give away fewer than five patients."
    names = data.Characteristic
    shown = data.assign(Characteristic=names.where(names != names.shift(), ""))
    return Table("characteristics", caption, data, shown)


def _left_out(description: Description) -> Iterator[Block]:
    if len(missing := description.missing):
        yield Table("missing", "Patients in whom a predictor was not measured.", missing)
    flow = description.flow
    yield Table("flow", "Rows read, left out and analysed.", flow, flow.astype("string").fillna(""))
    if excluded := description.set_aside:
        columns = pd.DataFrame(excluded.items(), columns=["column", "reason"])
        yield Table("columns-left-out", "Columns that are not predictors.", columns)


def _figures(description: Description) -> Iterator[Block]:
    bars, (pearson, v) = description.histograms, description.matrices
    columns = description.patients.schema.columns
    if len(bars):
        numbers = sum(not (column.is_category or column.is_date) for column in columns)
        some = _some(bars.column.nunique(), numbers)
        yield Figure(
            "histograms",
            "Numbers by outcome",
            "Each outcome has the same area. A bar of fewer than five patients is merged with its "
            f"neighbour, and the end bars hold all beyond them.{some}",
            partial(plots.histograms, bars, description.patients.schema.target),
        )
    yield Figure(
        "associations",
        "How the columns go together",
        "Pearson’s correlation is for columns that have an order. Cramér’s V runs from 0 to 1 and "
        f"suits any column; numbers are cut into bands for it.{_some(len(v) - 1, len(columns))}",
        partial(plots.matrices, pearson, v),
    )
    yield Text("These figures describe the table. No model was built from them.", "note")
    for name, caption, matrix in (
        ("pearson", "Pearson’s correlations.", pearson),
        ("cramers-v", "Cramér’s V.", v),
    ):
        yield Table(name, caption, matrix.rename_axis("").reset_index(), on_page=False)
    if len(bars):
        yield Table("histograms", "The bars of the histograms.", bars, on_page=False)


def _some(shown: int, total: int) -> str:
    some = f" These are the {shown} of {total:,} that are most associated with the outcome."
    return some if shown < total else ""
