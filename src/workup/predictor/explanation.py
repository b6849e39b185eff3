"""Why one patient has the prediction that they have."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, PredictFunction
from workup.core.errors import DataError, OptionError, nearest
from workup.core.measure import View
from workup.core.outcome import ExactShapley, Outcome
from workup.core.schema import Column, Schema
from workup.core.words import counted, listing
from workup.explain.agreement import Agreement, agreement, largest
from workup.explain.background import usual_values
from workup.explain.curves import what_if
from workup.explain.forest import MOST_ON_A_PATH
from workup.explain.lime import Lime, lime
from workup.explain.shapley import ALWAYS_EXACT, Shapley, shapley
from workup.predictor.model import SavedModel, timeline
from workup.predictor.patients import Patients

METHODS = ("shap", "lime")
_MOST_LEAVES = 10_000
"""Of a forest, for exact values while someone waits."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Of one output for one row. Each part is computed when it is first asked for."""

    model: PredictFunction
    schema: Schema
    patient: Floats
    background: Floats
    view: View
    method: str = "shap"
    row: int | None = None
    """Where the patient was in their table, counting from 1."""
    identifiers: dict[str, str] = field(default_factory=dict)
    warnings: str = ""
    exact: ExactShapley | None = None
    """For a forest: it takes the place of sampling, where no row has a gap."""
    notice: str = ""
    """That the model showed no signal. The warnings begin with it."""
    notes: tuple[str, ...] = ()
    """Of the patient's table as a whole."""

    @cached_property
    def predicted(self) -> Floats:
        """Every output."""
        return np.asarray(self.model(self.patient[None])[0])

    @property
    def prediction(self) -> float:
        """The one that is explained."""
        return float(self.predicted[self.view.output])

    @property
    def risk(self) -> float:
        """The `prediction`, by the name that it has for any outcome but a number."""
        return self.prediction

    @property
    def predictions(self) -> dict[str, float]:
        """All that `workup predict` gives the patient."""
        return {v.heading: float(self.predicted[v.output]) for v in self.schema.outcome.reported}

    def over_time(self) -> pd.DataFrame:
        """The risk by each of some rising times. `horizon` marks those that the run asked for."""
        outcome = self.schema.outcome
        rows = [
            (time, self.predicted[view.output], view in outcome.reported)
            for time, view in timeline(outcome, "A curve over time").items()
        ]
        return pd.DataFrame(rows, columns=["time", "risk", "horizon"])

    @cached_property
    def shapley(self) -> Shapley:
        x, width = self.patient[None], len(self.patient)
        has_gaps = np.isnan(x).any() or np.isnan(self.background).any()
        if has_gaps or not (self.exact and ALWAYS_EXACT < width <= MOST_ON_A_PATH):
            return shapley(self.model, x, self.background)
        values = self.exact(x, self.background, np.arange(width))
        base = self.model(self.background).mean(axis=0)
        return Shapley(values, np.zeros_like(values), base, self.model(x))

    @cached_property
    def lime(self) -> Lime:
        return lime(self.model, self.schema, self.patient, self.background)

    def by(self, method: str) -> Self:
        """The same patient by either method, without computing either of them twice."""
        twin = replace(self, method=method)
        vars(twin).update(shapley=self.shapley, lime=self.lime)
        return twin

    @property
    def base(self) -> float:
        """Where the contributions start: the background's mean, or LIME's intercept."""
        by_class = self.lime.intercept if self.method == "lime" else self.shapley.base
        return float(by_class[self.view.output])

    @property
    def contributions(self) -> dict[str, float]:
        """By column, from the largest in size."""
        values, names = self._values(self.method), self.schema.names
        return {names[j]: float(values[j]) for j in largest(values)}

    @property
    def error(self) -> float:
        """The largest standard error among the Shapley values; 0 where they are exact."""
        return float(self.shapley.error[0, :, self.view.output].max())

    @property
    def agreement(self) -> Agreement:
        """Between the Shapley values and LIME."""
        return agreement(self._values("shap"), self._values("lime"))

    def frame(self) -> pd.DataFrame:
        """A row for each predictor, from the largest contribution in size."""
        columns, values, shown = self.schema.columns, self._values(self.method), self._shown
        table = pd.DataFrame({"predictor": self.schema.names, "value": shown})
        if self.method == "lime":
            table = table.assign(condition=self.lime.conditions, contribution=values)
        else:
            table = table.assign(
                condition=[
                    f"{column.title} {text}" if np.isnan(value) else f"{column.title} = {text}"
                    for column, text, value in zip(columns, shown, self.patient, strict=True)
                ],
                contribution=values,
                error=self.shapley.error[0, :, self.view.output],
            )
        return table.iloc[largest(values)].reset_index(drop=True)

    def what_if(self, *predictors: str, most: int = 6) -> pd.DataFrame:
        """The prediction as each predictor alone takes its usual values; by default the leaders.

        `own` marks the patient's value, which is NaN where it was not measured.
        """
        chosen = [self.schema.index(name) for name in predictors or list(self.contributions)[:most]]
        columns = [self.schema.columns[j] for j in chosen]
        grids = [
            np.union1d(
                np.arange(len(column.levels))
                if column.is_category
                else usual_values(column, self.background[:, j], 40),
                self.patient[[j]],
            )
            for j, column in zip(chosen, columns, strict=True)
        ]
        curves = what_if(self.model, self.patient[None], chosen, grids)
        rows = [
            (column.name, value, _as_given(column, value), found, np.isnan(value) or value == own)
            for column, own, grid, curve in zip(
                columns, self.patient[chosen], grids, curves, strict=True
            )
            for value, found in zip(grid, curve[:, 0, self.view.output], strict=True)
        ]
        quantity = self.schema.outcome.quantity
        return pd.DataFrame(rows, columns=["predictor", "value", "label", quantity, "own"])

    def to_shap(self) -> Any:
        """The Shapley values as a `shap.Explanation`, for shap's own plots."""
        try:
            import shap
        except ImportError as error:
            raise OptionError("to_shap() needs the shap package.", "pip install shap") from error
        return shap.Explanation(
            values=self._values("shap"),
            base_values=float(self.shapley.base[self.view.output]),
            data=self.patient,
            display_data=np.array(self._shown),
            feature_names=self.schema.names,
        )

    @property
    def _shown(self) -> list[str]:
        return list(map(_as_given, self.schema.columns, self.patient))

    def _values(self, method: str) -> Floats:
        return (self.lime.values if method == "lime" else self.shapley.values[0])[
            :, self.view.output
        ]


def _as_given(column: Column, value: float) -> str:
    """A new patient may have been measured more finely than any in training."""
    return replace(column, decimals=None).show(value)


def explain(
    model: SavedModel,
    patients: Patients,
    row: int | None = None,
    method: str = "shap",
    outcome: Any = None,
    horizon: float | None = None,
) -> Explanation:
    """Of one `row`, counted from 1, of patients that have been read."""
    if method not in METHODS:
        raise OptionError(f"There is no method {method!r}.", nearest(str(method), METHODS))
    at, kind = position(patients, row), model.schema.outcome
    patient = patients.x[at]
    view = view_of(kind, outcome, model.fitted.predict(patient[None]))
    return Explanation(
        kind.explainable(model.fitted, len(patient)),
        model.schema,
        patient,
        model.background.rows,
        view if horizon is None else _view_by(kind, horizon),
        method,
        at + 1,
        {str(name): str(cell) for name, cell in patients.ids.iloc[at].dropna().items()},
        model.warnings(patients)[0][at],
        kind.exact_shapley(model.fitted, _MOST_LEAVES),
        model.card.notice,
        tuple(patients.notes),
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
            f"Row {row} has no {patients.schema.outcome.quantity} to explain. "
            f"{patients.warnings[row - 1]}".strip(),
            "Correct that row, or choose another with --row.",
        )
    return row - 1


def view_of(outcome: Outcome, label: Any, predicted: Floats) -> View:
    """The output that the user named, or else the leading one of the first row of `predicted`.

    A name is a value of the outcome, or a column of `workup predict`.
    """
    if label is None:
        return outcome.outputs[int(outcome.leading(predicted)[0])]
    views = dict[str, View]()
    for view in outcome.outputs:
        views.setdefault(view.label, view)  # Every time has the event's label.
    named = {view.heading: view for view in outcome.reported} | views
    if str(label) not in named:
        raise OptionError(f"There is no outcome {label!r}.", nearest(str(label), views))
    return named[str(label)]


def _view_by(outcome: Outcome, horizon: float) -> View:
    views = timeline(outcome, "--horizon")
    if horizon not in views:
        times = listing((f"{time:g}" for time in views), len(views))
        raise OptionError(f"The model gives no risk by {horizon}.", f"Its times are {times}.")
    return views[horizon]
