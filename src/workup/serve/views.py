"""What the page shows of patients, in words and coordinates. The browser only lays it out."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.words import counted, percent, points
from workup.predictor.explanation import Explanation
from workup.predictor.model import Predictor
from workup.predictor.question import explain
from workup.reading.writing import csv_bytes
from workup.serve import form, records, tables
from workup.serve.messages import PageRequest
from workup.serve.replies import Refusal

View = dict[str, Any]
LEADING = 6
SHOWN_ROWS = 100


def risk(model: Predictor, asked: PageRequest) -> View:
    return _scored(model, records.predictions(model, [asked.patient])[0])


def reasons(model: Predictor, asked: PageRequest) -> View:
    """The waterfall: every predictor's step from the average risk to the patient's."""
    found = _explanation(model, asked)
    table = found.frame()
    rest = table.contribution[::-1].cumsum()[::-1]
    return {
        "outcome": model.schema.classes[found.outcome],
        "sentence": found.sentence,
        "quality": found.quality,
        "base": _risk(found.base),
        "risk": {"value": found.risk, "text": _beside_threshold(model, found.risk)},
        "steps": [
            {"label": label, "change": change, "text": points(change), "onward": points(onward)}
            for label, change, onward in zip(table.condition, table.contribution, rest, strict=True)
        ],
        "curves": _curves(model, found, list(table.predictor[:LEADING])),
    }


def curve(model: Predictor, asked: PageRequest) -> View:
    return _curves(model, _explanation(model, asked), [asked.predictor])[0]


def table(model: Predictor, upload: tables.Upload) -> View:
    frame = tables.scores(model, upload)
    first_risk = next(iter(model.schema.risk_columns.values()))
    identifiers = list(frame.columns[: frame.columns.get_loc(first_risk)])
    decisions, scored = frame.decision.value_counts(), frame.decision.notna()
    tally = [
        (f"decided {model.schema.target} = {label}", decisions.get(label, 0))
        for label in model.schema.classes[::-1]
    ]
    tally += [("with a warning", (scored & (frame.warnings != "")).sum())]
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


def table_row(model: Predictor, upload: tables.Upload, row: int) -> View:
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


def _explanation(model: Predictor, asked: PageRequest) -> Explanation:
    patient = records.read(model, [asked.patient])
    with records.blaming("patient"):
        return explain(model, patient, outcome=asked.outcome)


def _risk(value: float) -> View:
    return {"value": value, "text": percent(value)}


def _beside_threshold(model: Predictor, value: float) -> str:
    """With as many digits as show which side of the threshold it is on."""
    text, cut = percent(value), float(_threshold(model)["text"][:-1])
    if not model.schema.is_binary or not text[0].isdigit():
        return text
    for shown in (text, *(f"{value:.{digits}%}" for digits in (1, 2, 3))):
        if (float(shown[:-1]) >= cut) == (value >= model.threshold):
            return shown
    return text


def _threshold(model: Predictor) -> View:
    return {"value": model.threshold, "text": f"{model.threshold * 100:.3g}%"}


def _scored(model: Predictor, row: dict[str, Any]) -> View:
    """One row of `predict`."""
    schema, decision = model.schema, row["decision"]
    if decision is None:
        return {"risk": None, "warnings": row["warnings"]}
    risks = [row[name] for name in schema.risk_columns.values()]
    low, high, main = row["risk_low"], row["risk_high"], max(risks)
    view = {
        "outcome": schema.classes[1] if schema.is_binary else decision,
        "risk": {"value": main, "text": _beside_threshold(model, main)},
        "range": None if low is None else [_risk(low), _risk(high)],
        "decision": decision,
        "warnings": row["warnings"],
    }
    if not schema.is_binary:
        each = zip(schema.classes, risks, strict=True)
        return view | {"classes": [{"label": label, **_risk(value)} for label, value in each]}
    return view | {
        "threshold": _threshold(model),
        "above": decision == schema.classes[1],
        "close": low is not None and low < model.threshold <= high,
    }


def _curves(model: Predictor, found: Explanation, predictors: list[str]) -> list[View]:
    with records.blaming("predictor"):
        frame = found.what_if(*predictors)
    return [_curve(model, name, curve) for name, curve in frame.groupby("predictor", sort=False)]


def _curve(model: Predictor, name: str, curve: pd.DataFrame) -> View:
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
