"""What the page shows of patients, in words and coordinates. The browser only lays it out."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.words import counted, percent, points
from workup.predictor.model import SavedModel
from workup.reading.writing import csv_bytes
from workup.report.card import statements
from workup.report.patient import PatientReport, explained
from workup.report.summary import plain
from workup.serve import form, records, tables
from workup.serve.messages import PageRequest
from workup.serve.replies import Refusal

Shown = dict[str, Any]
LEADING = 6
SHOWN_ROWS = 100


def about(model: SavedModel) -> Shown:
    schema, card = model.schema, model.card
    named = {"target": schema.target, "classes": schema.outcome.labels, "predictors": schema.names}
    score = {
        schema.outcome.primary.name: card.headline.value,
        "low": card.headline.low,
        "high": card.headline.high,
    }
    own = {
        name: getattr(card, name)
        for name in ("patients", "signal", "prevalence", "libraries", "warnings")
    }
    own["grouping"] = {"group": card.group, "group_pattern": card.group_pattern}
    described = {"model": model.name, **named, "threshold": model.threshold, "title": card.method}
    return dict(plain(described | statements(model) | score | own))


def risk(model: SavedModel, asked: PageRequest) -> Shown:
    return _scored(model, records.predictions(model, [asked.patient])[0])


def reasons(model: SavedModel, asked: PageRequest) -> Shown:
    """The waterfall: every predictor's step from the average risk to the patient's."""
    told = _explanation(model, asked)
    found = told.numbers
    table = found.frame()
    rest = table.contribution[::-1].cumsum()[::-1]
    return {
        "outcome": found.view.label,
        "sentence": told.sentence,
        "quality": told.quality,
        "base": _risk(found.base),
        "risk": {"value": found.risk, "text": _beside_threshold(model, found.risk)},
        "steps": [
            {"label": label, "change": change, "text": points(change), "onward": points(onward)}
            for label, change, onward in zip(table.condition, table.contribution, rest, strict=True)
        ],
        "curves": _curves(model, told, list(table.predictor[:LEADING])),
    }


def curve(model: SavedModel, asked: PageRequest) -> Shown:
    return _curves(model, _explanation(model, asked), [asked.predictor])[0]


def table(model: SavedModel, upload: tables.Upload) -> Shown:
    frame = tables.scores(model, upload)
    first_risk = model.schema.outcome.views[0].heading
    identifiers = list(frame.columns[: frame.columns.get_loc(first_risk)])
    decisions, scored = frame.decision.value_counts(), frame[first_risk].notna()
    tally = [
        (f"decided {model.schema.outcome.title} = {label}", decisions.get(label, 0))
        for label in model.schema.outcome.labels[::-1]
    ]
    if undecided := (scored & frame.decision.isna()).sum():
        tally += [("without a decision", undecided)]
    tally += [("with a warning", (scored & (frame.warnings != model.card.notice)).sum())]
    tally += [("without a risk", (~scored).sum())]
    return {
        "count": len(frame),
        "summary": f"{scored.sum():,} of {counted(len(frame), 'row')} scored",
        "tally": [{"label": label, "count": f"{count:,}"} for label, count in tally],
        "identifiers": identifiers,
        "rows": [
            {"identifiers": [row[name] for name in identifiers], **_scored(model, row)}
            for row in records.rows(frame.head(SHOWN_ROWS))
        ],
        "csv": csv_bytes(frame).decode(),
    }


def table_row(model: SavedModel, upload: tables.Upload, row: int) -> Shown:
    """One row's values, for the form. It counts from 1."""
    before = 0
    with tables.blocks(model, upload) as read:
        for block in read:
            if row <= before + len(block):
                at = row - before - 1
                named = [f"{name} {cell}" for name, cell in block.ids.iloc[at].dropna().items()]
                return {
                    "who": ", ".join([f"Row {row:,}", *named]),
                    "values": list(form.record(model, block.x[at]).values()),
                }
            before += len(block)
    raise Refusal(f"There is no row {row:,}: the table has {counted(before, 'row')}.", "row")


def _explanation(model: SavedModel, asked: PageRequest) -> PatientReport:
    patient = records.read(model, [asked.patient])
    with records.blaming("patient"):
        return explained(model, patient, outcome=asked.outcome)


def _risk(value: float) -> Shown:
    return {"value": value, "text": percent(value)}


def _beside_threshold(model: SavedModel, value: float) -> str:
    """With as many digits as show which side of the threshold it is on."""
    text = percent(value)
    if model.threshold is None or not text[0].isdigit():
        return text
    cut = float(_threshold(model.threshold)["text"][:-1])
    for shown in (text, *(f"{value:.{digits}%}" for digits in (1, 2, 3))):
        if (float(shown[:-1]) >= cut) == (value >= model.threshold):
            return shown
    return text


def _threshold(value: float) -> Shown:
    return {"value": value, "text": f"{value * 100:.3g}%"}


def _scored(model: SavedModel, row: dict[str, Any]) -> Shown:
    """One row of `predict`. The page has a banner for a model without signal."""
    outcome, decision = model.schema.outcome, row["decision"]
    warnings = row["warnings"].removeprefix(model.card.notice).strip()
    risks = [row[each.heading] for each in outcome.views]
    if None in risks:
        return {"risk": None, "warnings": warnings}
    main = max(risks)
    view = {
        "outcome": outcome.views[risks.index(main)].label,
        "risk": {"value": main, "text": _beside_threshold(model, main)},
        "decision": decision,
        "warnings": warnings,
    }
    if model.threshold is None:
        each = zip(outcome.labels, risks, strict=True)
        return view | {"classes": [{"label": label, **_risk(value)} for label, value in each]}
    return view | {"threshold": _threshold(model.threshold), "above": decision == view["outcome"]}


def _curves(model: SavedModel, found: PatientReport, predictors: list[str]) -> list[Shown]:
    with records.blaming("predictor"):
        frame = found.numbers.what_if(*predictors)
    return [_curve(model, name, curve) for name, curve in frame.groupby("predictor", sort=False)]


def _curve(model: SavedModel, name: str, curve: pd.DataFrame) -> Shown:
    column = model.schema.columns[model.schema.index(name)]
    return {
        "name": name,
        "title": column.title,
        "category": column.is_category,
        "points": [
            {
                "x": None if np.isnan(point.value) else point.value,
                "label": point.label,
                "own": bool(point.own),
                "value": point.risk,
                "text": _beside_threshold(model, point.risk),
            }
            for point in curve.itertuples()
        ],
    }
