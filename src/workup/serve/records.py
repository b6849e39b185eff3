"""Patients sent as JSON. They go the way of the command line's, so the numbers are the same."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from workup.core.errors import DataError, OptionError
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.report.patient import explained
from workup.serve.replies import Refusal

MOST_CELLS = 1_000_000
"""Records with different names make a table far larger than they are."""

Records = Sequence[dict[str, Any]]


def predictions(model: SavedModel, records: Records, over_time: bool) -> list[dict[str, Any]]:
    patients = read(model, records)
    with blaming("over_time"):
        return rows(model.scores(patients, over_time=over_time))


def explanations(
    model: SavedModel, records: Records, method: str, outcome: str | None, horizon: float | None
) -> list[dict[str, Any]]:
    patients = read(model, records)
    for row in np.flatnonzero(~patients.scorable).tolist():
        raise Refusal.at(["patients", row], model.warnings(patients)[0][row])
    with blaming("outcome" if horizon is None else "horizon"):
        found = [
            explained(model, patients, row + 1, method, outcome, horizon)
            for row in range(len(records))
        ]
    return [each.summary() for each in found]


def read(model: SavedModel, records: Records) -> Patients:
    """Text in a number's place is refused: in a request it is a fault, not a clinic's remark."""
    names = len(set[str]().union(*records))
    if len(records) * names > MOST_CELLS:
        raise Refusal.at(["patients"], f"Send at most {MOST_CELLS:,} cells at a time.")
    if not names:
        raise Refusal.at(["patients", 0, model.schema.names[0]], "Give every column, if only null.")
    with blaming("patients"):
        patients = model.read(records)
    numbers = np.array([not column.is_category for column in model.schema.columns])
    for row, j in np.argwhere(patients.strange & numbers).tolist():
        wanted = "a date such as 2024-01-31" if model.profile.rules[j].is_date else "a number"
        raise Refusal.at(
            ["patients", row, model.schema.columns[j].name],
            f"Give {wanted}, or leave it empty if it was not measured.",
        )
    return patients


def rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for every gap."""
    names, cells = list(frame.columns), frame.to_numpy(dtype=object, na_value=None).tolist()
    return [dict(zip(names, row, strict=True)) for row in cells]


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Turns a fault in the input into a refusal of that field."""
    try:
        yield
    except (DataError, OptionError) as error:
        raise Refusal(str(error), field) from error
