"""From what a user asks (a row, a method, an outcome) to the explanation of it."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from workup.core.arrays import Floats
from workup.core.errors import DataError, OptionError, nearest
from workup.core.schema import Schema
from workup.core.words import counted
from workup.outcomes.classes.exact_shapley import exact_route
from workup.outcomes.classes.terms import in_terms
from workup.predictor.explanation import Explanation
from workup.predictor.patients import Patients

if TYPE_CHECKING:
    from workup.predictor.model import Predictor

METHODS = ("shap", "lime")
_MOST_LEAVES = 10_000
"""Of a forest, for exact values while someone waits."""


def explain(
    predictor: "Predictor",
    patients: Patients,
    row: int | None = None,
    method: str = "shap",
    outcome: Any = None,
) -> Explanation:
    """`Predictor.explain`, for patients that have been read."""
    if method not in METHODS:
        raise OptionError(f"There is no method {method!r}.", nearest(str(method), METHODS))
    at = position(patients, row)
    patient = patients.x[at]
    return Explanation(
        in_terms(predictor.fitted, len(patient)),
        predictor.schema,
        patient,
        predictor.background.rows,
        outcome_of(predictor.schema, outcome, predictor.fitted.predict(patient[None])[0]),
        method,
        at + 1,
        {str(name): str(cell) for name, cell in patients.ids.iloc[at].dropna().items()},
        f"{patients.warnings[at]} {predictor.notice}".strip(),
        exact_route(predictor.fitted, _MOST_LEAVES),
    )


def position(patients: Patients, row: int | None) -> int:
    """Where a row that the user counted from 1 is, if it can be scored."""
    row = 1 if row is None else row
    if not (isinstance(row, Integral) and 1 <= row <= len(patients)):
        raise OptionError(
            f"There is no row {row!r}: the table has {counted(len(patients), 'row')}.",
            "Rows count from 1, without the header.",
        )
    if not patients.scorable[row - 1]:
        raise DataError(
            f"Row {row} has no risk to explain. {patients.warnings[row - 1]}".strip(),
            "Correct that row, or choose another with --row.",
        )
    return row - 1


def outcome_of(schema: Schema, name: Any, risks: Floats) -> int:
    """The class that the user named; else the positive one, or the likeliest of several."""
    if name is None:
        return 1 if schema.is_binary else int(risks.argmax())
    if str(name) not in schema.classes:
        raise OptionError(f"There is no outcome {name!r}.", nearest(str(name), schema.classes))
    return schema.classes.index(str(name))
