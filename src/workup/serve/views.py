"""What the page shows of one patient, in words and coordinates. The browser only lays it out."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.measure import View
from workup.core.words import capital
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.report.card import statements
from workup.report.patient import PatientReport, explained, patient_words
from workup.report.summary import plain
from workup.serve import records
from workup.serve.messages import PageRequest

Shown = dict[str, Any]
LEADING = 6


def about(model: SavedModel) -> Shown:
    schema, card, outcome = model.schema, model.card, model.schema.outcome
    named = {
        "target": schema.target,
        "outcome": outcome.summary(),
        "classes": outcome.labels if outcome.decides else (),
        "predictors": schema.names,
        "outputs": [view.heading for view in outcome.reported],
        "include": [rule.text for rule in model.profile.criteria],
    }
    score = {
        outcome.primary.name: card.headline.value,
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


def result(model: SavedModel, asked: PageRequest) -> Shown:
    """The prediction, with its decision or its interval, and the warnings."""
    patients, outcome = records.read(model, [asked.patient]), model.schema.outcome
    said = cautions(model, patients, 0)
    if not patients.scorable[0]:
        return {"prediction": None, "text": f"No {outcome.quantity} can be given.", **said}
    predicted, is_own = model.predicted(patients), model.warnings(patients)[1][0]
    stratum = int(outcome.decide(predicted, model.threshold)[0])
    decision, own = outcome.labels[stratum] if is_own else None, predicted[0]
    answer = patient_words(outcome).answer(own, model.threshold, decision)
    threshold = model.threshold if is_own else None
    return {
        "prediction": own[outcome.leading(predicted)[0]],
        **{name: getattr(answer, name) for name in ("caption", "text", "lead", "detail")},
        "tone": "void" if not is_own else "above" if threshold and stratum else "",
        "threshold": threshold,
        "interval": answer.interval,
        "risks": [
            {
                "title": title,
                "points": [
                    {"label": label, "own": label == decision, **_point(model, view, own)}
                    for label, view in views.items()
                ],
            }
            for title, views in answer.risks.items()
        ],
        "course": _course(model, own),
        **said,
    }


def cautions(model: SavedModel, patients: Patients, row: int) -> Shown:
    """A row's warnings, and the fields that they are about. No signal has a banner of its own."""
    warnings, decided = model.warnings(patients)
    flagged = patients.flagged[row].copy()
    if patients.scorable[row] and not decided[row]:
        flagged[model.to_measure(np.isnan(patients.x[row]))] = True
    return {
        "warnings": warnings[row].removeprefix(model.card.notice).strip(),
        "flagged": np.flatnonzero(flagged).tolist(),
    }


def reasons(model: SavedModel, asked: PageRequest) -> Shown:
    """The waterfall: every predictor's step from the average prediction to the patient's."""
    told = _explanation(model, asked)
    found, scale = told.numbers, told.scale
    table = found.frame()
    rest = table.contribution[::-1].cumsum()[::-1]
    return {
        "sentence": told.sentence,
        "quality": f"Steps are in {scale.unit or 'the outcome’s own units'}. {told.quality}",
        "least": scale.least,
        "threshold": model.threshold if found.view == model.schema.outcome.event else None,
        "base": {
            "label": f"Average {scale.noun}",
            "value": found.base,
            "text": scale.value(found.base),
        },
        "own": {"label": "This patient", **_point(model, found.view, found.predicted)},
        "steps": [
            {"label": label, "change": step, "text": scale.step(step), "onward": scale.step(onward)}
            for label, step, onward in zip(table.condition, table.contribution, rest, strict=True)
        ],
        "curves": _curves(model, told, list(table.predictor[:LEADING])),
    }


def curve(model: SavedModel, asked: PageRequest) -> Shown:
    return _curves(model, _explanation(model, asked), [asked.predictor])[0]


def written(model: SavedModel, view: View, value: float) -> str:
    return patient_words(model.schema.outcome).written(view, value, model.threshold)


def _point(model: SavedModel, view: View, predicted: Floats) -> Shown:
    value = float(predicted[view.output])
    return {"value": value, "text": written(model, view, value)}


def _course(model: SavedModel, predicted: Floats) -> Shown | None:
    """The curve over time, on which the first horizon is the patient's own point."""
    outcome = model.schema.outcome
    if not outcome.over_time:
        return None
    words = patient_words(outcome)
    points = [
        {"x": time, "label": words.time(time), "own": view == outcome.event}
        | _point(model, view, predicted)
        for time, view in outcome.over_time.items()
    ]
    return {"title": "The risk over time", "points": points}


def _explanation(model: SavedModel, asked: PageRequest) -> PatientReport:
    patient = records.read(model, [asked.patient])
    with records.blaming("patient"):
        return explained(model, patient, outcome=asked.outcome)


def _curves(model: SavedModel, told: PatientReport, predictors: list[str]) -> list[Shown]:
    with records.blaming("predictor"):
        frame = told.numbers.what_if(*predictors)
    return [_curve(model, told, curve) for _, curve in frame.groupby("predictor", sort=False)]


def _curve(model: SavedModel, told: PatientReport, curve: pd.DataFrame) -> Shown:
    column = model.schema.columns[model.schema.index(curve.predictor.iloc[0])]
    return {
        "name": column.name,
        "title": column.title,
        "subject": capital(told.subject),
        "category": column.is_category,
        "points": [
            {
                "x": None if np.isnan(x) else x,
                "label": label,
                "own": own,
                "value": value,
                "text": written(model, told.numbers.view, value),
            }
            for _, x, label, value, own in curve.itertuples(index=False)
        ],
    }
