"""Why one patient has the risk that they have."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, PredictFunction
from workup.core.errors import OptionError
from workup.core.schema import Schema
from workup.core.words import counted, figure, listing, percent, points
from workup.explain.agreement import Agreement, agreement, largest
from workup.explain.background import usual_values
from workup.explain.curves import what_if
from workup.explain.forest import MOST_ON_A_PATH
from workup.explain.lime import Lime, lime
from workup.explain.shapley import ALWAYS_EXACT, Shapley, shapley
from workup.outcomes.classes.exact_shapley import ExactRoute
from workup.report.plots.patient import local_weights, waterfall, what_if_curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOT_CAUSES = (
    "This describes the model, not causes: changing a value need not change a patient's real risk."
)
_POOR_FIT = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Of one row's risk of one outcome. Each part is computed when it is first asked for."""

    model: PredictFunction
    schema: Schema
    patient: Floats
    background: Floats
    outcome: int = 1
    """A position in `schema.classes`."""
    method: str = "shap"
    row: int | None = None
    """Where the patient was in their table, counting from 1."""
    identifiers: dict[str, str] = field(default_factory=dict)
    warnings: str = ""
    exact: ExactRoute | None = None
    """For a forest: it takes the place of sampling."""

    @cached_property
    def risk(self) -> float:
        return float(self.model(self.patient[None])[0, self.outcome])

    @cached_property
    def shapley(self) -> Shapley:
        x, width = self.patient[None], len(self.patient)
        if not (self.exact and ALWAYS_EXACT < width <= MOST_ON_A_PATH):
            return shapley(self.model, x, self.background)
        values = self.exact(x, self.background, np.arange(width))
        base = self.model(self.background).mean(axis=0)
        return Shapley(values, np.zeros_like(values), base, self.model(x))

    @cached_property
    def lime(self) -> Lime:
        return lime(self.model, self.schema, self.patient, self.background)

    def by(self, method: str) -> "Explanation":
        """The same patient by either method, without computing either of them twice."""
        twin = replace(self, method=method)
        vars(twin).update(shapley=self.shapley, lime=self.lime)
        return twin

    @property
    def base(self) -> float:
        """Where the contributions start: the background's mean risk, or LIME's intercept."""
        by_class = self.lime.intercept if self.method == "lime" else self.shapley.base
        return float(by_class[self.outcome])

    @property
    def contributions(self) -> dict[str, float]:
        """By column, from the largest in size."""
        values, names = self._values(self.method), self.schema.names
        return {names[j]: float(values[j]) for j in largest(values)}

    @property
    def error(self) -> float:
        """The largest standard error among the Shapley values; 0 where they are exact."""
        return float(self.shapley.error[0, :, self.outcome].max())

    @property
    def agreement(self) -> Agreement:
        """Between the Shapley values and LIME."""
        return agreement(self._values("shap"), self._values("lime"))

    @property
    def who(self) -> str:
        """The row and its identifiers."""
        named = [f"{name} {cell}" for name, cell in self.identifiers.items()]
        return ", ".join([f"Row {self.row}" if self.row else "One patient", *named])

    @property
    def subject(self) -> str:
        return f"{self.schema.target} = {self.schema.classes[self.outcome]}"

    @property
    def sentence(self) -> str:
        """The risk and what moves it most, for a clinician."""
        text = f"The model puts the risk of {self.subject} at {percent(self.risk)}"
        if self.method == "shap":
            text += f", against {percent(self.base)} on average"
        table = self.frame()
        table = table[table.contribution.abs() >= 0.1 * table.contribution.abs().max()]
        parts = []
        for verb, sign in (("raised", 1), ("lowered", -1)):
            moving = table[sign * table.contribution >= 0.0005].head(3)
            named = [
                f"{r.condition} ({points(r.contribution)} points)" for r in moving.itertuples()
            ]
            parts += [f"It is {verb} most by {listing(named)}."] * bool(named)
        return " ".join([f"{text}.", *(parts or ["No predictor moves it."])])

    @property
    def quality(self) -> str:
        """How far the contributions can be relied on."""
        if self.method == "lime":
            fit = self.lime.fit[self.outcome]
            poor = ": too poorly to rely on, so prefer the Shapley values" * bool(fit < _POOR_FIT)
            return (
                f"LIME's linear model fits the risks near this patient with R² {figure(fit)}{poor}."
            )
        if self.shapley.is_exact:
            return "These Shapley values are exact, and add up from the average to the risk."
        return (
            "These Shapley values add up from the average to the risk. They are sampled: each is "
            f"good to about {max(200 * self.error, 0.1):.1f} points."
        )

    @property
    def comparison(self) -> str:
        """The agreement of the two methods, in words."""
        found = self.agreement
        return (
            f"Shapley values and LIME share {found.shared} of their "
            f"{counted(found.leading, 'leading predictor')}, agree on the direction of "
            f"{found.same_direction}, and have a rank correlation of {figure(found.correlation)}."
        )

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
                error=self.shapley.error[0, :, self.outcome],
            )
        return table.iloc[largest(values)].reset_index(drop=True)

    def what_if(self, *predictors: str, most: int = 6) -> pd.DataFrame:
        """The risk as each predictor alone takes its usual values; by default the leading ones.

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
            (column.name, value, column.show(value), risk, np.isnan(value) or value == own)
            for column, own, grid, curve in zip(
                columns, self.patient[chosen], grids, curves, strict=True
            )
            for value, risk in zip(grid, curve[:, 0, self.outcome], strict=True)
        ]
        return pd.DataFrame(rows, columns=["predictor", "value", "label", "risk", "own"])

    def plot(self, most: int = 10) -> "Figure":
        """A waterfall of the Shapley values, or LIME's bars."""
        if self.method == "lime":
            return local_weights(self.frame(), self.subject, most)
        return waterfall(self.frame(), self.base, self.subject, most)

    def plot_what_if(self, *predictors: str, most: int = 6) -> "Figure":
        return what_if_curves(self.what_if(*predictors, most=most), self.schema, self.subject)

    def to_shap(self) -> Any:
        """The Shapley values as a `shap.Explanation`, for shap's own plots."""
        try:
            import shap
        except ImportError as error:
            raise OptionError("to_shap() needs the shap package.", "pip install shap") from error
        return shap.Explanation(
            values=self._values("shap"),
            base_values=float(self.shapley.base[self.outcome]),
            data=self.patient,
            display_data=np.array(self._shown),
            feature_names=self.schema.names,
        )

    def summary(self) -> dict[str, Any]:
        """What `workup explain --json` prints. A figure that is undefined is None."""
        if self.method == "lime":
            own = {
                "conditions": dict(zip(self.schema.names, self.lime.conditions, strict=True)),
                "fit": _number(self.lime.fit[self.outcome]),
            }
        else:
            own = {"exact": self.shapley.is_exact, "error": self.error}
        found = self.agreement
        return {
            "risk": self.risk,
            "base": self.base,
            "contributions": self.contributions,
            "outcome": self.schema.classes[self.outcome],
            "method": self.method,
            **own,
            "agreement": asdict(found) | {"correlation": _number(found.correlation)},
            "sentence": self.sentence,
            "row": self.row,
            "identifiers": self.identifiers,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        return " ".join(filter(None, [self.sentence, self.quality, self.warnings, NOT_CAUSES]))

    @property
    def _shown(self) -> list[str]:
        return [c.show(value) for c, value in zip(self.schema.columns, self.patient, strict=True)]

    def _values(self, method: str) -> Floats:
        return (self.lime.values if method == "lime" else self.shapley.values[0])[:, self.outcome]


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
