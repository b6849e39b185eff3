"""Why one patient has their prediction. It holds their values, so it is never shared."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.findings import Finding
from workup.core.outcome import Outcome
from workup.core.words import counted, figure, listing, paragraph
from workup.predictor.explanation import Explanation, explain
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.report.answer import PatientWords, PredictionScale
from workup.report.blocks import Block, Figure, Folded, Part, Section, Table
from workup.report.card import statements
from workup.report.cells import numbers
from workup.report.cover import Cover
from workup.report.kinds import wording
from workup.report.page import lay_out
from workup.report.plots.patient import local_weights, risk_over_time, waterfall, what_if_curves
from workup.report.summary import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

_POOR_FIT = 0.5


def patient_words(outcome: Outcome) -> PatientWords:
    return wording(outcome).patient(outcome)


def not_causes(outcome: Outcome) -> str:
    real = "risk" if outcome.predicts_risks else "outcome"
    return (
        "This describes the model, not causes: changing a value need not change a patient's real "
        f"{real}."
    )


@dataclass(frozen=True, eq=False, repr=False)
class PatientReport(Part[Explanation]):
    """What `Predictor.explain` gives."""

    setback: str = field(default="", kw_only=True)
    """That the model did worse on other patients, if it did."""

    @property
    def words(self) -> PatientWords:
        return patient_words(self.numbers.schema.outcome)

    @property
    def scale(self) -> PredictionScale:
        return self.words.scale_of(self.numbers.view)

    @property
    def subject(self) -> str:
        """What is explained, such as "risk of diabetes = Yes"."""
        return self.scale.of(self.numbers.view.subject)

    @property
    def step_heading(self) -> str:
        return f"Change ({self.scale.unit})" if self.scale.unit else "Change"

    @property
    def who(self) -> str:
        """The row and its identifiers."""
        named = [f"{name} {cell}" for name, cell in self.numbers.identifiers.items()]
        return ", ".join([f"Row {self.numbers.row}" if self.numbers.row else "One patient", *named])

    @property
    def warnings(self) -> str:
        return self.numbers.warnings

    @property
    def cautions(self) -> list[str]:
        """All that bears on trusting this prediction, but for the model's lack of signal."""
        own = self.warnings.removeprefix(self.numbers.notice).strip()
        return list(filter(None, [self.setback, own, *self.numbers.notes]))

    @property
    def outlook(self) -> str:
        """The rest of the prediction: its interval, or the other horizons, levels or classes."""
        return self.words.outlook(self.numbers.predicted)

    @property
    def sentence(self) -> str:
        """The prediction and what moves it most, for a clinician."""
        found, scale = self.numbers, self.scale
        text = f"The model puts the {self.subject} at {scale.value(found.prediction)}"
        if found.method == "shap":
            text += f", against {scale.value(found.base)} on average"
        table = found.frame()
        table = table[table.contribution.abs() >= 0.1 * table.contribution.abs().max()]
        parts = []
        for verb, sign in (("raised", 1), ("lowered", -1)):
            moving = table[sign * table.contribution >= scale.least].head(3)
            named = [f"{r.condition} ({scale.change(r.contribution)})" for r in moving.itertuples()]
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
                f"LIME's linear model fits the {self.scale.noun}s near this patient with R² "
                f"{figure(fit)}{poor}."
            )
        adds_up = f"add up from the average to the {self.scale.noun}"
        if self.numbers.shapley.is_exact:
            return f"These Shapley values are exact, and {adds_up}."
        error = self.scale.change(2 * max(self.numbers.error, self.scale.least)).removeprefix("+")
        return f"These Shapley values {adds_up}. They are sampled: each is good to about {error}."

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
        found = self.numbers
        if found.method == "lime":
            return local_weights(found.frame(), found.view.subject, most, self.scale)
        return waterfall(found.frame(), found.base, found.view.subject, most, self.scale)

    def plot_what_if(self, *predictors: str, most: int = 6) -> "Drawing":
        return what_if_curves(
            self.numbers.what_if(*predictors, most=most),
            self.numbers.schema,
            self.numbers.view.subject,
            self.scale,
        )

    def plot_over_time(self) -> "Drawing":
        """For a time to an event: the patient's risk as time passes."""
        outcome = self.numbers.schema.outcome
        event = f"{outcome.title} = {self.numbers.view.label}"
        return risk_over_time(self.numbers.over_time(), event, self.words.time_axis)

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
        if self.numbers.schema.outcome.over_time:
            own["over_time"] = self.numbers.over_time()[["time", "risk"]].to_dict("records")
        summary = {
            self.numbers.schema.outcome.quantity: self.numbers.prediction,
            "base": self.numbers.base,
            "contributions": self.numbers.contributions,
            "outcome": self.numbers.view.label,
            "subject": self.numbers.view.subject,
            "predictions": self.numbers.predictions,
            "method": self.numbers.method,
            **own,
            "agreement": asdict(self.numbers.agreement),
            "sentence": self.sentence,
            "row": self.numbers.row,
            "identifiers": self.numbers.identifiers,
            "warnings": self.warnings,
            "notes": list(self.numbers.notes),
        }
        return dict(plain(summary))

    def __repr__(self) -> str:
        found = self.numbers
        said = found.notice, self.sentence, self.outlook, self.quality, *self.cautions
        return paragraph(*said, not_causes(found.schema.outcome))

    def page(self) -> str:
        """Both methods, whichever was asked for, and the what-if curves."""
        found, noun = self.numbers, self.scale.noun
        curves = Figure(
            "what-if",
            f"The {self.subject} as one value changes",
            "Some of these combinations may never occur in a real patient.",
            self.plot_what_if,
        )
        sections = [
            *self._over_time(),
            _method(
                PatientReport(found.by("shap")),
                "Shapley values",
                f"From the average {noun} to this patient's",
            ),
            Section("what-if", "What if", f"The {noun} if one value were different.", [curves]),
            _method(
                PatientReport(found.by("lime")),
                "LIME",
                f"The {noun} with each condition, less the {noun} without it",
            ),
        ]
        sentences = found.notice, self.sentence, self.outlook, self.comparison
        cover = Cover(
            self.who,
            f"Why this {self.subject}",
            [*filter(None, sentences), not_causes(found.schema.outcome)],
            findings=[Finding("", (), caution) for caution in self.cautions] or None,
            alarming=bool(found.notice or self.setback),
        )
        return lay_out(cover, sections, alone=True).html

    def _over_time(self) -> Iterator[Section]:
        if not self.numbers.schema.outcome.over_time:
            return
        curve = self.numbers.over_time()
        risks = numbers(curve.risk, self.scale.value)
        shown = pd.DataFrame({"By": curve.time.map(self.words.time), "Risk": risks})
        marked = curve.index[curve.horizon].tolist()
        caption = "Diamonds mark the horizons. The model gives the points, which a line joins."
        blocks: list[Block] = [
            Figure("over-time", "The risk as time passes", caption, self.plot_over_time),
            Folded("Every time", [Table("over-time", "From the start.", curve, shown, marked)]),
        ]
        lead = f"By {shown.By.iloc[-1]}, the risk reaches {self.scale.value(curve.risk.iloc[-1])}."
        yield Section("over-time", "Over time", lead, blocks)


def _method(found: PatientReport, title: str, what: str) -> Section:
    table, method = found.numbers.frame(), found.numbers.method
    steps = numbers(table.contribution, found.scale.step)
    shown = pd.DataFrame({"Predictor": table.condition, found.step_heading: steps})
    raising = f"Bars to the right raise the {found.scale.noun}."
    blocks: list[Block] = [
        Figure(method, what, raising, found.plot),
        Folded("Every predictor", [Table(method, "From the largest.", table, shown)]),
    ]
    return Section(method, title, found.quality, blocks)


def explained(model: SavedModel, patients: Patients, *question: Any, **named: Any) -> PatientReport:
    """Takes what `workup.predictor.explanation.explain` does."""
    setback = statements(model).get("setback", "")
    return PatientReport(explain(model, patients, *question, **named), setback=setback)
