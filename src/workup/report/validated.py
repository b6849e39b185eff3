"""The report on a saved model that was validated after its run."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.findings import Finding
from workup.core.words import paragraph
from workup.files import AnyPath
from workup.reading.writing import csv_bytes
from workup.report.blocks import Part
from workup.report.card import subject
from workup.report.cover import Cover, Gauge
from workup.report.page import Page, lay_out
from workup.report.sections.groups import GroupsReport, subgroups_frame, subgroups_section
from workup.report.sections.validation import ValidationReport
from workup.report.summary import FORMAT, plain, summary_file
from workup.studies.validation.saved import SavedModelValidation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Validated(Part[SavedModelValidation]):
    """What `workup.validate` gives."""

    @cached_property
    def _main(self) -> ValidationReport:
        return ValidationReport(self.numbers.validation)

    @cached_property
    def _subgroups(self) -> list[GroupsReport]:
        return [GroupsReport(each) for each in self.numbers.subgroups]

    @property
    def verdict(self) -> str:
        return paragraph(*self.sentences)

    @property
    def sentences(self) -> list[str]:
        headline, *rest = self._main.sentences
        doubt = "Be wary: the model may have been trained on them." if self._is_suspect else ""
        return [paragraph(headline, doubt), *rest]

    @property
    def _is_suspect(self) -> bool:
        return not self.numbers.is_checked and self.numbers.validation.change == "higher"

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found = list(self._main.findings())
        if self.numbers.validation.is_independent and self._main.result.level == "warning":
            found.insert(0, self._main.result)
        found += [finding for groups in self._subgroups for finding in groups.findings()]
        if not self.numbers.is_checked:
            found.append(self._unchecked())
        return tuple(
            sorted(map(self._labelled, found), key=lambda finding: finding.level == "note")
        )

    def _labelled(self, finding: Finding) -> Finding:
        return self.numbers.model.schema.labels.finding(finding)

    def _unchecked(self) -> Finding:
        model, rows = self.numbers.model, self.numbers.training_rows
        message = "It was not checked whether the model was trained on any of these patients"
        if self._is_suspect:
            message += (
                f", and an {model.schema.outcome.primary.title} above the expected one suggests so"
            )
        advice = "Give the training table with --training."
        if rows is not None:
            advice = (
                f"--training has {rows:,} rows with an outcome, and the model learned from "
                f"{model.card.patients:,} patients: give that whole table."
            )
        is_warning = self._is_suspect or rows is not None
        return Finding(
            "overlap-unchecked", (), f"{message}.", advice, "warning" if is_warning else "note"
        )

    def frame(self) -> pd.DataFrame:
        """Every measure, with its interval."""
        return self._main.frame()

    def plot(self) -> "Figure":
        """Calibration."""
        return self._main.plot()

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. A figure that is undefined is None."""
        model, own = self.numbers.model, self._main.summary()
        outcome, primary = model.schema.outcome, model.schema.outcome.primary.name
        data = {"target": outcome.target, "positive": outcome.event and outcome.event.label}
        summary = {
            "format": FORMAT,
            "data": data | {name: own[name] for name in ("rows", "patients", "events")},
            "findings": [vars(finding) for finding in self.findings],
            "headline": {"model": model.name}
            | {name: own[name] for name in (primary, "low", "high")},
            "external": own,
            "subgroups": subgroups_frame(self._subgroups),
        }
        return dict(plain(summary))

    def page(self, *, alone: bool = False) -> Page:
        model, validation = self.numbers.model, self.numbers.validation
        outcome = model.schema.outcome
        cover = Cover(
            f"Validating a model of {subject(outcome)}",
            f"The saved model {model.name}, used as it is on another table.",
            self.sentences,
            Gauge(outcome, validation.score.interval) if validation.is_independent else None,
            self.findings,
        )
        sections = [self._main.section]
        if self._subgroups:
            sections.append(subgroups_section(self._subgroups, validation.score.value))
        return lay_out(cover, sections, alone=alone)

    def report(self, path: AnyPath = "report.html") -> None:
        """Write the report as one page that needs no other file."""
        self.page(alone=True).save(path)

    def files(self) -> dict[str, bytes]:
        return {
            "private/predictions.csv": csv_bytes(self.numbers.predictions),
            **self.page().files(),
            "summary.json": summary_file(self.summary()),
        }

    def __repr__(self) -> str:
        found = [f for f in self.findings if f != self._main.result]
        return "\n".join([*self.sentences, *(paragraph("-", f.message, f.advice) for f in found)])
