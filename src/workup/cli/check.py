"""workup check: how a table is read and what is wrong with it."""

import json as jsonlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from workup.cli.headings import ReadFlags
from workup.core.options.reading import ReadOptions
from workup.core.shell import quote
from workup.core.words import counted, listing

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from workup.core.cohort import Cohort
    from workup.core.schema import Column
    from workup.dataset import Dataset

_SHOWN = 60
"""Predictors in the printed table; --json lists all."""


def check(
    table: Path,
    *,
    options: ReadFlags = None,
    write_dictionary: Path | None = None,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Show how a table is read and what is wrong with it. Fits nothing.

    Args:
        table: CSV, TSV, Excel, Parquet, SPSS, Stata, SAS or ARFF.
        write_dictionary: An .xlsx or .csv file for the data dictionary, to amend and give back
            with --dictionary.
        json: Print the `data` and `findings` of summary.json.
    """
    from workup.api.check import check as read

    reading = read(table, write_dictionary=write_dictionary, **vars(options or ReadOptions()))
    if json:
        print(jsonlib.dumps(reading.summary(), indent=2))
        return
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    _show(console, reading)
    if write_dictionary:
        console.print(
            f"\nWrote {write_dictionary}. Amend it in a spreadsheet, then add "
            f"--dictionary {quote(str(write_dictionary))}.",
            soft_wrap=True,
        )


def _show(console: "Console", reading: "Dataset") -> None:
    from rich.padding import Padding

    from workup.report.labels import labels_of

    labels = labels_of(reading)
    cohort, data = reading.cohort, reading.summary()["data"]
    size = f"{counted(len(cohort), 'row')}, {counted(cohort.patients, 'patient')}"
    positive = f" Positive: {data['positive']}." if data["positive"] is not None else ""
    console.print(
        f"{reading.name}: {size}, {counted(len(data['predictors']), 'predictor')}", style="bold"
    )
    outcome = labels.with_name(cohort.schema.target)
    console.print(f"Outcome {outcome}: {_outcomes(cohort)}.{positive}\n")
    for finding in map(labels.finding, reading.findings):
        style = "bold yellow" if finding.level == "warning" else "bold"
        console.print(f"{finding.level}: {finding.code}", style=style)
        text, *commands = f"{finding.message} {finding.advice}".strip().split("\n")
        console.print(Padding(text, (0, 2), expand=False))
        for line in commands:
            console.print(f"  {line}", soft_wrap=True)
    console.print("" if reading.findings else "The checks found nothing wrong.\n")
    console.print(_predictors(reading))
    if (more := len(cohort.schema.columns) - _SHOWN) > 0:
        console.print(f"and {more:,} more; --json lists all.")
    if reading.excluded:
        reasons = (
            f"{labels.with_name(name)} ({reason})" for name, reason in reading.excluded.items()
        )
        console.print(f"\nNot used: {listing(reasons, 20)}.")
    if len(odd := reading.odd_cells):
        places = (
            f"row {cell.row} of {labels.with_name(str(cell.column))}" for cell in odd.itertuples()
        )
        console.print(f"\nCells to look at: {listing(places)}.")


def _outcomes(cohort: "Cohort") -> str:
    """The rows in each group, or the usual values where there are no groups."""
    grouped = cohort.schema.outcome.described(cohort)
    if len(grouped.counts) == 1:
        return f"a number, usually {_usual(cohort.schema.outcome.columns[0])}"
    return listing(map("{} ({:,})".format, grouped.schema.outcome.labels, grouped.counts), 20)


def _predictors(reading: "Dataset") -> "RenderableType":
    import numpy as np
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in ("Predictor", "Read as", "Gaps", "Usual values"):
        table.add_column(heading, justify="right" if heading == "Gaps" else "left", overflow="fold")
    for column, values in zip(
        reading.cohort.schema.columns[:_SHOWN], reading.cohort.x.T, strict=False
    ):
        gaps = np.count_nonzero(np.isnan(values))
        table.add_row(
            reading.cohort.schema.labels.with_name(column.name),
            column.kind,
            f"{gaps:,}",
            _usual(column),
        )
    return table


def _usual(column: "Column") -> str:
    if not column.is_category:
        return f"{column.show(column.low)} to {column.show(column.high)} {column.unit}".strip()
    return " < ".join(column.levels) if column.ordered else listing(column.levels, 6)
