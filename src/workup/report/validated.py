"""The report on a saved model that was validated after its run."""

from functools import cached_property
from typing import Any

import pandas as pd

from workup.core.findings import Finding
from workup.core.words import paragraph
from workup.predictor import archive
from workup.report.blocks import Part, Section
from workup.report.card import subject
from workup.report.cover import Cover, Gauge
from workup.report.sections import judgement
from workup.report.sections.groups import GroupsReport, subgroups_frame, subgroups_section
from workup.report.sections.update import FILE, UpdateReport
from workup.report.sections.validation import ValidationReport
from workup.report.standalone import Standalone
from workup.report.summary import FORMAT, plain
from workup.report.worries import worst_first
from workup.studies.validation.result import Performance
from workup.studies.validation.saved import SavedModelValidation


class Validated(Standalone, Part[SavedModelValidation]):
    @cached_property
    def _main(self) -> ValidationReport:
        update = self.numbers.update
        helps = bool(update and update.gain.value > 0)
        return ValidationReport(
            self.numbers.validation, is_updated=bool(update), update_helps=helps
        )

    @cached_property
    def _subgroups(self) -> list[GroupsReport]:
        return [GroupsReport(each) for each in self.numbers.subgroups]

    @property
    def _performance(self) -> Performance:
        return self.numbers.validation

    @property
    def _predictions(self) -> pd.DataFrame:
        return self.numbers.predictions

    @cached_property
    def update(self) -> UpdateReport | None:
        return UpdateReport(self.numbers.update) if self.numbers.update else None

    @property
    def sentences(self) -> list[str]:
        headline, *rest = self._main.sentences
        doubt = ""
        if self.numbers.is_suspect:
            doubt = "Be wary: the model may have been trained on them."
        elif not self.numbers.is_checked:
            doubt = "That holds only if none of them was in training, which was not checked."
        return [paragraph(headline, doubt), *rest, *([self.update.verdict] if self.update else [])]

    @property
    def findings(self) -> tuple[Finding, ...]:
        found = list(self._main.findings())
        if self.numbers.validation.is_independent and self._main.result.level == "warning":
            found.insert(0, self._main.result)
        found += [finding for groups in self._subgroups for finding in groups.findings()]
        if not self.numbers.is_checked:
            found.append(self._unchecked())
        return worst_first(map(self._labelled, found))

    def _labelled(self, finding: Finding) -> Finding:
        return self.numbers.model.schema.labels.finding(finding)

    def _unchecked(self) -> Finding:
        model, rows = self.numbers.model, self.numbers.training_rows
        message = "It was not checked whether the model was trained on any of these patients"
        if self.numbers.is_suspect:
            message += (
                f", and the unexpectedly high {model.schema.outcome.primary.title} suggests so"
            )
        both = ", joined with that of its update," if model.card.updates else ""
        advice = f"Give the training table{both} with --training."
        if rows is not None:
            advice = (
                f"--training has {rows:,} rows with an outcome, and the model learned from "
                f"{model.card.patients_seen:,} patients: give that whole table."
            )
        is_warning = self.numbers.is_suspect or rows is not None
        return Finding(
            "overlap-unchecked", (), f"{message}.", advice, "warning" if is_warning else "note"
        )

    def summary(self) -> dict[str, Any]:
        model, found = self.numbers.model, self.numbers.validation
        outcome = model.schema.outcome
        data: dict[str, Any] = {"target": outcome.target, "outcome": outcome.summary()}
        data["positive"] = outcome.event and outcome.event.label
        summary = {
            "format": FORMAT,
            "data": data | judgement.counts(found),
            "findings": [vars(finding) for finding in self.findings],
            "headline": judgement.headline(found, model.name),
            "external": self._main.summary(),
            "subgroups": subgroups_frame(self._subgroups),
            "update": self.update and self.update.summary(),
        }
        return dict(plain(summary))

    @property
    def cover(self) -> Cover:
        model, validation = self.numbers.model, self.numbers.validation
        outcome = model.schema.outcome
        return Cover(
            f"Validating a model of {subject(outcome)}",
            f"The saved model {model.name}, used as it is on another table.",
            self.sentences,
            Gauge(outcome, validation.score.interval) if validation.is_independent else None,
            self.findings,
            alarming=self._main.result.level == "warning" or self.numbers.is_suspect,
        )

    @cached_property
    def sections(self) -> list[Section]:
        sections = [self._main.section, *([self.update.section] if self.update else [])]
        if self._subgroups:
            sections.append(subgroups_section(self._subgroups, self.numbers.validation.score.value))
        return sections

    def files(self) -> dict[str, bytes]:
        update = self.numbers.update
        return super().files() | ({FILE: archive.pack(update.model)} if update else {})
