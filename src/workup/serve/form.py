"""The page before any patient is entered: the form, and what is known of the model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workup import __version__
from workup.core.arrays import Floats
from workup.core.schema import Column
from workup.core.words import figure
from workup.predictor.model import SavedModel
from workup.reading.profile import Profile
from workup.report.card import condition, statements
from workup.report.kinds import wording
from workup.report.page import templates
from workup.report.patient import not_causes, patient_words
from workup.serve.guard import MOST_TABLE_BYTES
from workup.serve.tables import for_spreadsheet

NARROW = 12
"""The letters that a list surely shows beside its label."""


@dataclass(frozen=True)
class Field:
    column: Column
    kind: str
    """Number, date or category."""
    options: dict[str, str]
    """For a category, what is sent and what is shown."""
    hint: str
    example: Any

    @property
    def is_wide(self) -> bool:
        return self.kind == "category" and max(map(len, self.options.values())) > NARROW


def page(model: SavedModel) -> str:
    said, outcome = statements(model), model.schema.outcome
    return (
        templates("workup.serve")
        .get_template("page.html")
        .render(
            schema=model.schema,
            fields=_fields(model),
            outcome=outcome,
            card=model.card,
            figure=figure,
            scale=wording(outcome).scale,
            setback=said.pop("setback", ""),
            evidence=said.values(),
            condition=condition(model),
            notice=model.card.notice,
            not_causes=not_causes(outcome),
            words=patient_words(outcome),
            eligibility=model.eligibility,
            blank=for_spreadsheet(pd.DataFrame(columns=model.schema.names)),
            most_bytes=MOST_TABLE_BYTES,
            version=__version__,
        )
    )


def usual(column: Column) -> str:
    if not np.isfinite(column.high - column.low):
        return ""
    return f"usually {column.show(column.low)} to {column.show(column.high)}"


def example(model: SavedModel) -> dict[str, Any]:
    """The made-up row of the model's background that is most complete, then most ordinary."""
    rows = model.background.rows
    predicted = model.fitted.predict(rows)
    apart = np.abs(predicted - predicted.mean(axis=0)).sum(axis=1)
    return record(model, rows[np.lexsort((apart, np.isnan(rows).sum(axis=1)))[0]])


def record(model: SavedModel, row: Floats) -> dict[str, Any]:
    """A row that has been read, written so that it is read the same again."""
    written: dict[str, Any] = {}
    for j, (column, value) in enumerate(zip(model.schema.columns, row.tolist(), strict=True)):
        if np.isnan(value) or (_is_tick(model.profile, j) and not value):
            written[column.name] = None
        else:
            is_text = column.is_category or column.is_date
            written[column.name] = column.show(value) if is_text else value
    return written


def _is_tick(profile: Profile, position: int) -> bool:
    """Whether an empty cell is the column's first category, and so no gap."""
    return "" in profile.rules[position].spellings


def _fields(model: SavedModel) -> list[Field]:
    fields, made_up = [], example(model)
    for j, column in enumerate(model.schema.columns):
        kind = "date" if column.is_date else column.kind
        is_tick = _is_tick(model.profile, j)
        options = {"": column.levels[0] if is_tick else "not measured"}
        options |= {level: level for level in column.levels[is_tick:]}
        hint = usual(column) if kind != "category" else ""
        fields.append(Field(column, kind, options, hint, made_up[column.name]))
    return fields
