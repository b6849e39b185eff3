"""What the page shows of a table of patients."""

import pandas as pd

from workup.core.words import counted
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.report.patient import patient_words
from workup.serve import form, records, tables, views
from workup.serve.replies import Refusal
from workup.serve.views import Shown

SHOWN_ROWS = 100


def table(model: SavedModel, upload: tables.Upload) -> Shown:
    outcome = model.schema.outcome
    try:
        frame, notes = tables.scores(model, upload)
    except Refusal as refusal:
        refusal.detail = refusal.detail.replace("with --sheet NAME", "under Sheet")
        raise
    first, columns = outcome.reported[0].heading, patient_words(outcome).columns
    identifiers, scored = list(frame.columns[: frame.columns.get_loc(first)]), frame[first].notna()

    def line(row: Shown) -> Shown:
        cells = [row[name] for name in identifiers]
        for view in columns.values():
            value = row[view.heading]
            cells.append("none" if value is None else views.written(model, view, value))
        if outcome.decides:
            cells.append(row["decision"] or "none")
        return {
            "cells": [*cells, row["warnings"].removeprefix(model.card.notice).strip()],
            "above": bool(outcome.event) and row["decision"] == outcome.labels[-1],
        }

    return {
        "count": len(frame),
        "summary": f"{scored.sum():,} of {counted(len(frame), 'row')} scored",
        "notes": notes,
        "tally": [{"label": label, "count": f"{n:,}"} for label, n in _tally(model, frame, scored)],
        "head": [*identifiers, *columns, *(["Decision"] if outcome.decides else []), "Warnings"],
        "rows": [line(row) for row in records.rows(frame.head(SHOWN_ROWS))],
        "csv": tables.for_spreadsheet(frame),
    }


def row(model: SavedModel, upload: tables.Upload, number: int) -> Shown:
    """One row's values, for the form. It counts from 1."""
    before = 0
    with tables.blocks(model, upload) as read:
        for block in read:
            if number <= before + len(block):
                at = number - before - 1
                named = [f"{name} {cell}" for name, cell in block.ids.iloc[at].dropna().items()]
                return {"who": ", ".join([f"Row {number:,}", *named]), **_opened(model, block, at)}
            before += len(block)
    raise Refusal(f"There is no row {number:,}: the table has {counted(before, 'row')}.", "row")


def _opened(model: SavedModel, block: Patients, at: int) -> Shown:
    """With the warnings of the `file`, where the form cannot hold what they are about."""
    patient = form.record(model, block.x[at])
    patient |= {name: block.limits.get((at, j), patient[name]) for j, name in enumerate(patient)}
    in_file = views.cautions(model, block, at)
    is_lost = in_file != views.cautions(model, model.read([patient]), 0)
    return {"values": list(patient.values()), "file": in_file if is_lost else None}


def _tally(model: SavedModel, frame: pd.DataFrame, scored: pd.Series) -> list[tuple[str, int]]:
    outcome, tally = model.schema.outcome, list[tuple[str, int]]()
    if outcome.decides:
        decisions, words = frame.decision.value_counts(), patient_words(outcome)
        labels = outcome.labels[::-1] if outcome.event else outcome.labels
        tally += [(f"decided {words.decision(each)}", decisions.get(each, 0)) for each in labels]
        if undecided := (scored & frame.decision.isna()).sum():
            tally += [("without a decision", undecided)]
    tally += [("with a warning", (scored & (frame.warnings != model.card.notice)).sum())]
    return [*tally, (f"without a {outcome.quantity}", (~scored).sum())]
