"""workup explain: why one patient has the prediction that they have."""

import json as jsonlib
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from workup.cli.saved import Differs, Encoding, Model, Sheet, Trust
from workup.core.errors import OptionError
from workup.core.words import counted, listing, paragraph
from workup.files import refuse_overwrite, write

if TYPE_CHECKING:
    from workup.report.patient import PatientReport

_SHOWN = 15
_PLOTS = (".svg", ".png", ".pdf")
_FORMS = (".html", *_PLOTS, ".csv", ".json")


def explain(
    model: Model,
    table: Path,
    *,
    row: int | None = None,
    method: Literal["shap", "lime"] = "shap",
    outcome: str | None = None,
    horizon: float | None = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    json: bool = False,
    out: Path | None = None,
    differs: Differs = (),
    trust: Trust = (),
) -> None:
    """Show which values raise and lower one patient's risk or predicted value.

    Args:
        table: The patients, in any form that `predict` reads.
        row: The patient's row, counting from 1 without the header. Default: the first.
        method: Shapley values (the default), which add up exactly, or LIME's linear model.
        outcome: Whose risk to explain. Default: the positive outcome, or the likeliest of several.
        horizon: For a time to an event, the time whose risk to explain. Default: the run's first.
        json: Print JSON in place of text.
        out: Also write a page (.html), the plot (.svg, .png, .pdf) or the figures (.csv, .json).
    """
    if out is not None:
        _check(out, model, table)
    from workup.api.predictor import load

    found = load(model, trust).explain(
        table,
        row,
        method,
        outcome,
        horizon=horizon,
        sheet=sheet,
        encoding=encoding,
        differs=differs,
    )
    if out is not None:
        write(out, _content(found, out.suffix.lower()), private=True)
    if json:
        print(_json(found))
    else:
        _show(found)


def _check(out: Path, *inputs: Path) -> None:
    if out.suffix.lower() not in _FORMS:
        raise OptionError(
            f"workup cannot tell what to write to {out}.", f"It writes {listing(_FORMS)}."
        )
    refuse_overwrite(out, *inputs)


def _json(found: "PatientReport") -> str:
    return jsonlib.dumps(found.summary(), indent=2)


def _content(found: "PatientReport", form: str) -> str | bytes:
    from workup.reading.writing import csv_bytes
    from workup.report.plots.style import render

    if form in _PLOTS:
        return render(found.plot(), form[1:])
    if form == ".html":
        return found.page()
    return csv_bytes(found.numbers.frame()) if form == ".csv" else _json(found)


def _show(found: "PatientReport") -> None:
    from rich.console import Console
    from rich.table import Table

    from workup.report.patient import not_causes

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(found.who, style="bold")
    if found.numbers.notice:
        console.print(found.numbers.notice, style="bold red")
    console.print(f"{paragraph(found.sentence, found.outlook)}\n")
    for caution in found.cautions:
        console.print(f"Warning: {caution}\n", style="yellow")
    table, rows, scale = Table(box=None, pad_edge=False), found.numbers.frame(), found.scale
    table.add_column("Predictor", overflow="fold")
    table.add_column(found.step_heading, justify="right")
    for line in rows.head(_SHOWN).itertuples():
        table.add_row(line.condition, scale.step(line.contribution))
    if len(rest := rows.contribution[_SHOWN:]):
        table.add_row(counted(len(rest), "other predictor"), scale.step(rest.sum()))
    console.print(table)
    console.print(
        f"\n{found.quality} {found.comparison}\n{not_causes(found.numbers.schema.outcome)}"
    )
