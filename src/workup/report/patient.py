"""Why one patient has their risk. It holds their values, so it is no part of the shared report."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.words import counted, figure, listing, paragraph, points
from workup.predictor.explanation import Explanation, explain
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.report.blocks import Block, Figure, Folded, Part, Section, Table
from workup.report.cells import numbers
from workup.report.cover import Cover
from workup.report.kinds import wording
from workup.report.page import lay_out
from workup.report.plots.patient import local_weights, waterfall, what_if_curves
from workup.report.summary import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

NOT_CAUSES = (
    "This describes the model, not causes: changing a value need not change a patient's real risk."
)
_POOR_FIT = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class PatientReport(Part[Explanation]):
    """What `Predictor.explain` gives."""

    @property
    def who(self) -> str:
        """The row and its identifiers."""
        named = [f"{name} {cell}" for name, cell in self.numbers.identifiers.items()]
        return ", ".join([f"Row {self.numbers.row}" if self.numbers.row else "One patient", *named])

    @property
    def warnings(self) -> str:
        return self.numbers.warnings

    @property
    def sentence(self) -> str:
        """The risk and what moves it most, for a clinician."""
        found, words = self.numbers, wording(self.numbers.schema.outcome)
        text = (
            f"The model puts the {words.noun} of {found.view.subject} at "
            f"{words.prediction(found.risk)}"
        )
        if found.method == "shap":
            text += f", against {words.prediction(found.base)} on average"
        table = found.frame()
        table = table[table.contribution.abs() >= 0.1 * table.contribution.abs().max()]
        parts = []
        for verb, sign in (("raised", 1), ("lowered", -1)):
            moving = table[sign * table.contribution >= 0.0005].head(3)
            named = [
                f"{r.condition} ({words.contribution(r.contribution)})" for r in moving.itertuples()
            ]
            parts += [f"It is {verb} most by {listing(named)}."] if named else []
        return " ".join([f"{text}.", *(parts or ["No predictor moves it."])])

    @property
    def quality(self) -> str:
        """How far the contributions can be relied on."""
        if self.numbers.method == "lime":
            fit = self.numbers.lime.fit[self.numbers.view.output]
            poor = (
                ": too poorly to rely on, so prefer the Shapley values" if fit < _POOR_FIT else ""
            )
            return (
                f"LIME's linear model fits the risks near this patient with R² {figure(fit)}{poor}."
            )
        if self.numbers.shapley.is_exact:
            return "These Shapley values are exact, and add up from the average to the risk."
        return (
            "These Shapley values add up from the average to the risk. They are sampled: each is "
            f"good to about {max(200 * self.numbers.error, 0.1):.1f} points."
        )

    @property
    def comparison(self) -> str:
        """The agreement of the two methods, in words."""
        found = self.numbers.agreement
        return (
            f"Shapley values and LIME share {found.shared} of their "
            f"{counted(found.leading, 'leading predictor')}, agree on the direction of "
            f"{found.same_direction}, and have a rank correlation of {figure(found.correlation)}."
        )

    def plot(self, most: int = 10) -> "Drawing":
        """A waterfall of the Shapley values, or LIME's bars."""
        if self.numbers.method == "lime":
            return local_weights(self.numbers.frame(), self.numbers.view.subject, most)
        return waterfall(self.numbers.frame(), self.numbers.base, self.numbers.view.subject, most)

    def plot_what_if(self, *predictors: str, most: int = 6) -> "Drawing":
        return what_if_curves(
            self.numbers.what_if(*predictors, most=most),
            self.numbers.schema,
            self.numbers.view.subject,
        )

    def summary(self) -> dict[str, Any]:
        """What `workup explain --json` prints. A figure that is undefined is None."""
        if self.numbers.method == "lime":
            own: dict[str, Any] = {
                "conditions": dict(
                    zip(self.numbers.schema.names, self.numbers.lime.conditions, strict=True)
                ),
                "fit": self.numbers.lime.fit[self.numbers.view.output],
            }
        else:
            own = {"exact": self.numbers.shapley.is_exact, "error": self.numbers.error}
        summary = {
            "risk": self.numbers.risk,
            "base": self.numbers.base,
            "contributions": self.numbers.contributions,
            "outcome": self.numbers.view.label,
            "method": self.numbers.method,
            **own,
            "agreement": asdict(self.numbers.agreement),
            "sentence": self.sentence,
            "row": self.numbers.row,
            "identifiers": self.numbers.identifiers,
            "warnings": self.warnings,
        }
        return dict(plain(summary))

    def __repr__(self) -> str:
        return paragraph(self.sentence, self.quality, self.warnings, NOT_CAUSES)

    def page(self) -> str:
        """Both methods, whichever was asked for, and the what-if curves."""
        curves = Figure(
            "what-if",
            "The risk as one value changes",
            "Some of these combinations may never occur in a real patient.",
            self.plot_what_if,
        )
        sections = [
            _method(
                PatientReport(self.numbers.by("shap")),
                "Shapley values",
                "From the average risk to this patient's",
            ),
            Section("what-if", "What if", "The risk if one value were different.", [curves]),
            _method(
                PatientReport(self.numbers.by("lime")),
                "LIME",
                "The risk with each condition, less the risk without it",
            ),
        ]
        sentences = [self.sentence, self.warnings, self.comparison, NOT_CAUSES]
        cover = Cover(
            self.who, f"Why this risk of {self.numbers.view.subject}", list(filter(None, sentences))
        )
        return lay_out(cover, sections, alone=True).html


def _method(found: PatientReport, title: str, what: str) -> Section:
    table, method = found.numbers.frame(), found.numbers.method
    shown = pd.DataFrame(
        {"Predictor": table.condition, "Points": numbers(table.contribution, points)}
    )
    blocks: list[Block] = [
        Figure(method, what, "Bars to the right raise the risk.", found.plot),
        Folded("Every predictor", [Table(method, "From the largest.", table, shown)]),
    ]
    return Section(method, title, found.quality, blocks)


def explained(model: SavedModel, patients: Patients, *question: Any, **named: Any) -> PatientReport:
    """Takes what `workup.predictor.explanation.explain` does."""
    return PatientReport(explain(model, patients, *question, **named))
