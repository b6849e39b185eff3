"""The shapes of the API's requests and replies, and their description in OpenAPI."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from workup.core.schema import Column
from workup.predictor.model import SavedModel
from workup.report.patient import patient_words
from workup.serve import form

MOST_PATIENTS = 10_000
MOST_EXPLAINED = 100
MOST_CHARACTERS = 10_000


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        raise ValueError("Give a number, a text or null")
    if isinstance(value, str) and len(value) > MOST_CHARACTERS:
        raise ValueError(f"Give at most {MOST_CHARACTERS:,} characters")
    return value


PatientValues = dict[str, Annotated[Any, AfterValidator(_cell)]]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PredictRequest(_Request):
    patients: list[PatientValues] = Field(min_length=1, max_length=MOST_PATIENTS, fail_fast=True)
    over_time: bool = Field(
        False, description="For a time to an event, add risk_at_<T> for each time of the curve."
    )


class ExplainRequest(_Request):
    patients: list[PatientValues] = Field(min_length=1, max_length=MOST_EXPLAINED, fail_fast=True)
    method: Literal["shap", "lime"] = "shap"
    outcome: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="Whose risk to explain. Default: the positive outcome, or the likeliest.",
    )
    horizon: float | None = Field(
        None, description="For a time to an event, the time whose risk to explain."
    )


class PageRequest(_Request):
    patient: PatientValues
    outcome: str | None = None
    predictor: str = ""


class Refused(BaseModel):
    detail: str = Field(description="The cause, and its cure.")
    field: str | None = Field(description="Where the fault is, such as patients[0].age.")


class _Reply(BaseModel):
    notice: str = Field("", description="Present only where the model showed no signal.")


class Prediction(BaseModel):
    """A row of `workup predict`, with the request's identifier columns as text."""

    model_config = ConfigDict(extra="allow")

    decision: str | None = Field(
        description="Null where there is no risk, or where most of what the model relies on was "
        "not measured."
    )
    warnings: str


class Predictions(_Reply):
    predictions: list[Prediction]


class Explanation(BaseModel):
    """What `workup explain --json` prints."""

    model_config = ConfigDict(extra="allow")

    base: float = Field(description="The average prediction, or LIME's intercept.")
    contributions: dict[str, float] = Field(description="By column, from the largest in size.")
    outcome: str
    subject: str = Field(description="What is explained.")
    predictions: dict[str, float] = Field(description="The patient's figures, as from /predict.")
    method: str
    sentence: str
    warnings: str
    notes: list[str]


class Explanations(_Reply):
    explanations: list[Explanation]


def specialise(document: dict[str, Any], model: SavedModel) -> None:
    """Put this model's own columns and predictions into an OpenAPI document."""
    schema, schemas = model.schema, document["components"]["schemas"]
    schemas["Patient"] = {
        "type": "object",
        "description": "Null is a value that was not measured. Identifiers are sent back.",
        "properties": {
            column.name: _column(column, rule.is_date)
            for column, rule in zip(schema.columns, model.profile.rules, strict=True)
        },
        "required": schema.names,
        "examples": [form.example(model)],
    }
    patient = {"$ref": "#/components/schemas/Patient"}
    for request in (PredictRequest, ExplainRequest):
        schemas[request.__name__]["properties"]["patients"]["items"] = patient
    outcome, prediction = schema.outcome, schemas["Prediction"]
    words = patient_words(outcome)
    for view in outcome.reported:
        prediction["properties"][view.heading] = {
            "type": ["number", "null"],
            "description": f"The {words.scale_of(view).of(view.subject)}.",
        }
    if not outcome.decides:
        del prediction["properties"]["decision"]
        prediction["required"].remove("decision")
    schemas["Explanation"]["properties"][outcome.quantity] = {"type": "number"}
    schemas["Explanation"]["required"].append(outcome.quantity)


def _column(column: Column, is_date: bool) -> dict[str, Any]:
    if column.is_category:
        return {"title": column.title, "enum": [*column.levels, None]}
    if is_date:
        return {"title": column.title, "type": ["string", "null"], "format": "date"}
    return {"title": column.title, "type": ["number", "null"], "description": form.usual(column)}
