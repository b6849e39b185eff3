"""The model on another table, or on the latest patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.estimate import as_rows
from workup.core.findings import Finding
from workup.core.labels import ColumnLabels
from workup.core.outcome import Outcome
from workup.core.schema import Column
from workup.core.words import capital, counted, listing, paragraph
from workup.report.blocks import Block, Folded, Part, Points, Section, Table, Text
from workup.report.card import WHERE, on_validation, whom
from workup.report.cells import Number, numbers
from workup.report.kinds import wording
from workup.report.sections import judgement
from workup.studies.validation.external import ExternalValidation
from workup.studies.validation.result import Validation
from workup.studies.validation.splits import TemporalValidation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHIFTS_SHOWN = 40
COINCIDENCES = {
    "values": "{} agree with a training row in every column. With so few possible values that is "
    "expected by chance, so they were kept.",
    "identifier": "{} share an identifier with a training row, but are no more like it than "
    "strangers are. They were taken for other patients, and kept.",
}


@dataclass(frozen=True, eq=False, repr=False)
class ValidationReport(Part[Validation]):
    is_updated: bool = False
    """Whether a recalibrated model comes with it."""
    update_helps: bool = True

    def frame(self) -> pd.DataFrame:
        return as_rows(self.numbers.scores.all(), "measure")

    def plot(self) -> "Figure":
        return wording(self._outcome).calibration(self.numbers.scores, self.numbers.threshold)

    @property
    def _outcome(self) -> Outcome:
        return self.numbers.cohort.schema.outcome

    @property
    def headline(self) -> str:
        return on_validation(self._outcome, self.numbers.summary)

    @property
    def on_calibration(self) -> str:
        return judgement.on_calibration(self.numbers)

    @property
    def sentences(self) -> list[str]:
        found = self.numbers
        if not found.is_independent:
            return [self.headline, "A model flatters itself on its own patients: quote no figure."]
        if found.is_reversed:
            return [self.headline, "No other figure can be trusted until that is settled."]
        benefit = wording(self._outcome).benefit(found.scores, found.threshold)
        return [self.headline, self.on_calibration, benefit]

    @property
    def result(self) -> Finding:
        """The verdict, for a first screen that is about something else."""
        found, advice = self.numbers, []
        if found.is_reversed:
            advice.append(
                f"See that each value of {self._outcome.target} means what it did in training. If "
                "it does, do not use the model for such patients."
            )
        elif not found.is_in_order:
            advice.append("Do not use it for such patients on this evidence.")
        elif found.fell:
            advice.append(f"Quote the lower {self._outcome.primary.title} for such patients.")
        if found.is_in_order and found.is_miscalibrated:  # That mends risks, but not their order.
            advice.append(self._how_to_update)
        is_told = found.miscalibration and not found.is_reversed
        message = paragraph(self.headline, self.on_calibration if is_told else "")
        if not found.is_independent:
            return Finding(f"{found.name}-validation", (), message)
        level: Any = "warning" if advice else "note"
        return Finding(f"{found.name}-validation", (), message, paragraph(*advice), level)

    @property
    def _how_to_update(self) -> str:
        if self.is_updated:
            if not self.update_helps:
                return "Recalibration did not help: that needs more such patients, or a new model."
            return "Use the updated model for such patients."
        is_later = isinstance(self.numbers, TemporalValidation)
        return (
            f"Recalibrate it before its {judgement.predictions(self._outcome)} are used there: "
            f"workup validate MODEL TABLE --update{', on a newer table' if is_later else ''}."
        )

    def findings(self) -> Iterator[Finding]:
        """What bears on the verdict."""
        found, patients = self.numbers, whom(self.numbers.summary)
        if isinstance(found, ExternalValidation):
            yield from _on_table(found)
            yield from judgement.on_rows(found)
        yield from judgement.on_size(found, patients)
        if found.shifted:
            message = f"In {patients}, these differ from training: {listing(found.shifted)}."
            advice = "Check that they were measured and coded alike."
            yield Finding("shifted-columns", found.shifted, message, advice, "note")

    def summary(self) -> dict[str, Any]:
        found, primary = self.numbers, self._outcome.primary.name
        own: dict[str, Any] = {}
        if isinstance(found, ExternalValidation):
            own = {"overlap": found.data.overlapping, f"{primary}_with_overlap": found.with_overlap}
        elif isinstance(found, TemporalValidation):
            own = {
                "column": found.column,
                "from": found.start,
                "training_patients": found.training_patients,
            }
        return {
            **judgement.counts(found),
            **judgement.details(found),
            "flow": found.flow,
            "threshold": found.threshold,
            **judgement.measures(found),
            f"expected_{primary}": found.expected.value,
            "against_expected": found.change,
            "shifted": found.shifted,
            **own,
            "verdict": paragraph(*self.sentences),
        }

    @property
    def section(self) -> Section:
        found, name, words = self.numbers, self.numbers.name, wording(self._outcome)
        flow = pd.DataFrame(found.flow.items(), columns=["stage", "rows"])
        blocks: list[Block] = [
            Points(self.sentences[1:]),
            Text(_method(found, self.labels), "note"),
            *words.validation(name, whom(found.summary), found.scores, found.threshold),
            Text(_on_shift(found)),
            Folded("Each predictor beside training", [_shift(found)]),
            Folded("Which rows were scored", [Table(f"{name}-flow", "Rows.", flow[flow.rows > 0])]),
        ]
        return Section(
            name,
            capital(WHERE[name]),
            self.headline,
            blocks,
            f"{name}-calibration",
            rest="Its measures, and more figures",
        )


def _on_table(found: ExternalValidation) -> Iterator[Finding]:
    data, flow = found.data, found.flow
    if data.overlapping:
        message = (
            f"{data.overlapping:,} of the {flow['read']:,} new rows overlap the training table."
        )
        advice = "Too few others are left, so all were scored. Validate on other patients."
        if found.with_overlap is not None:
            name = found.cohort.schema.outcome.primary.title
            advice = f"They were left out; with them the {name} would be {found.with_overlap:.2f}."
        yield Finding("overlap", (), message, advice)
    if unscored := flow["could not be scored"]:
        message = (
            f"Left out {unscored:,} of the {flow['read']:,} new rows, which got no prediction."
        )
        advice = "workup predict says why for each."
        if columns := data.implausible:
            message += f" There are implausible values in {listing(columns)}."
            advice += " If such a value stands for “not measured”, empty those cells."
        level: Any = "warning" if unscored > 0.05 * flow["read"] else "note"
        yield Finding("unscored-rows", columns, message, advice, level)
    if absent := flow["no outcome"]:
        message = f"Left out for want of an outcome: {counted(absent, 'new row')}."
        yield Finding("no-outcome", (), message, level="note")
    for by, rows in data.coincidences:
        yield Finding(
            "chance-overlap", (), COINCIDENCES[by].format(counted(rows, "row")), level="note"
        )
    if (assumed := found.assumed_prevalence) and not found.prevalence:
        message = (
            f"The risks are for a prevalence of {assumed * 100:.3g}%; the new table kept its own."
        )
        advice = "If that is a case-control sample too, use workup validate with --prevalence."
        yield Finding("validation-prevalence", (), message, advice, "note")


def _method(validation: Validation, labels: ColumnLabels) -> str:
    if not isinstance(validation, TemporalValidation):
        if validation.threshold is None:
            return "The saved model was used as it is."
        rate = f"a prevalence of {validation.prevalence:.3g}" if validation.prevalence else ""
        return (
            "The saved model and its threshold were used as they are. Calibration and net benefit "
            f"are for {rate or 'the outcome’s frequency in this table'}."
        )
    start = f" from about {validation.start}" if validation.start else ""
    return (
        f"The saved model’s method was trained on the {validation.training_patients:,} earlier "
        f"patients by {labels[validation.column]}, and scored on those{start or ' after them'}. "
        "The method was chosen, and the saved model trained, on all patients."
    )


def _on_shift(validation: Validation) -> str:
    if shifted := validation.shifted:
        labels = validation.cohort.schema.labels
        return f"These predictors differ from training: {labels.listing(shifted, 12)}."
    return "No predictor differs notably from training."


def _shift(validation: Validation) -> Table:
    data, schema = validation.shift, validation.cohort.schema
    few = data.head(SHIFTS_SHOWN)

    def values(name: str) -> list[Number]:
        columns = (schema.columns[schema.index(each)] for each in few.column)
        return list(map(_compared, columns, few.what, few[name]))

    shown = {
        "Predictor": schema.titles(few.column),
        "Compared by": few.what,
        "Training": values("training"),
        "Here": values("new"),
        "Standardised difference": numbers(few.difference, "+.2f"),
    }
    caption = (
        "The largest differences first; marked where above 0.25 and beyond chance. A count of one "
        "to four is taken as none or five."
    )
    if validation.training_patients > len(validation.training):
        caption += " Training figures are approximate: they come from the model’s own summary."
    marked = few.index[few.shifted].tolist()
    return Table(f"{validation.name}-shift", caption, data, pd.DataFrame(shown), marked)


def _compared(column: Column, what: str, value: float) -> Number:
    return Number(value, ".0%" if what != "mean" else column.show if column.is_date else ".4g")
