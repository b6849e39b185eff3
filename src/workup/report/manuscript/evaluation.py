"""The manuscripts of `validate` and `assess`, which test predictions and fit nothing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from platform import python_version
from typing import cast

import pandas as pd

from workup import __version__
from workup.core.labels import ColumnLabels
from workup.core.words import capital, counted, listing, paragraph
from workup.report.assessed import Assessed
from workup.report.blocks import Figure, Table, unfolded
from workup.report.card import scheme_in_words, subject
from workup.report.kinds import wording
from workup.report.labels import labels_of
from workup.report.manuscript import performance
from workup.report.manuscript.document import Blank, Passage
from workup.report.manuscript.outline import Content, Draft
from workup.report.manuscript.performance import name_of, quoted, stated, were
from workup.report.manuscript.prose import GUIDELINE, InPrint, lowered, method, passage, see
from workup.report.sections import preparation
from workup.report.sections.cohort import LEFT_OUT
from workup.report.sections.data_methods import left_out
from workup.report.sections.groups import GroupsReport
from workup.report.validated import Validated
from workup.studies.validation.result import Performance

LIMITING = (
    *("overlap", "small-validation", "heavy-censoring", "short-follow-up"),
    *("subgroup-differs", "validation-prevalence", "possible-groups"),
)
"""Findings whose own message states a limitation."""
_UNCHECKED = "It was not checked whether any of these patients had been used to develop the model."
RESTATED = {
    ("overlap-unchecked", "note"): _UNCHECKED,
    ("overlap-unchecked", "warning"): _UNCHECKED,
    ("unscored-rows", "warning"): "Many rows had no prediction, so the rest may not be typical.",
}
"""Limitations, by the code and the level of their findings."""
ROUNDED = "Risks of exactly 0% or 100% were taken to be rounded, and were moved slightly inward."
MISCALIBRATED = "Its predictions were miscalibrated, and need recalibration for such patients."


class EvaluationPaper(ABC):
    def __init__(
        self,
        report: Validated | Assessed,
        found: Performance,
        labels: ColumnLabels,
        figures: Sequence[Figure],
    ) -> None:
        self._report, self._found, self._labels = report, found, labels
        self.outcome, self._words = (
            found.cohort.schema.outcome,
            wording(found.cohort.schema.outcome),
        )
        self._subgroups = [GroupsReport(each, labels=labels) for each in report.numbers.subgroups]
        self.in_print = InPrint.of(found.cohort.schema, labels)
        self._figures = {each.name: each for each in figures}
        """Those that have not been cited yet."""

    @property
    @abstractmethod
    def _tested(self) -> str:
        """Such as "the model"."""

    @property
    @abstractmethod
    def _headline(self) -> str: ...

    @abstractmethod
    def _own_methods(self) -> Content: ...

    @abstractmethod
    def _own_results(self) -> Content: ...

    def _doubts(self) -> Iterator[str]:
        """Whether it is a validation at all, and whether an earlier result held."""
        yield from ()

    @property
    def _how_updated(self) -> str:
        return ""

    @cached_property
    def draft(self) -> Draft:
        aim = f"{self._tested.replace('the model', 'a model')} to predict {subject(self.outcome)}"
        limiting = (finding for finding in self._report.findings if finding.code in LIMITING)
        limitations = (
            *self._conclusions(),
            *(said for f in self._report.findings if (said := RESTATED.get((f.code, f.level)))),
            *map(self.in_print.finding, limiting),
        )
        return Draft(
            f"Validation of {aim}",
            {"Objective": f"To validate {aim}.", **self._abstract},
            _joined(self._own_methods(), self._methods),
            _joined(self._results, self._own_results()),
            {"Limitations": [passage(*limitations)]},
            {},
        )

    @property
    def _abstract(self) -> dict[str, str]:
        found = self._found
        return {
            "Design": "Validation of existing predictions, with bootstrap confidence intervals.",
            "Participants": f"{counted(found.cohort.patients, 'patient')}.",
            "Main outcome measures": performance.main_measures(found.scores),
            "Results": paragraph(
                self._words.occurrence(found.scores).text,
                self._headline,
                performance.in_brief(found.scores),
            ),
            "Conclusions": paragraph(*self._conclusions()),
        }

    def _conclusions(self) -> Iterator[str]:
        found = self._found
        if not found.beats_chance:
            yield (
                f"{capital(self._tested)} was not shown to predict "
                "better than chance in these patients, and should not be used for such patients."
            )
        yield from self._doubts()
        if found.is_in_order and found.is_miscalibrated:
            yield MISCALIBRATED

    @property
    def _methods(self) -> Content:
        found, outcome = self._found, self.outcome
        names = (name_of(outcome, m) for m in performance.tabulated(found.scores, found.threshold))
        measures = listing(
            (n if "’s" in n else f"the {n}" for n in names if n != "net benefit"), 20
        )
        has_benefit = bool(were(found.scores, "net_benefit")) and found.threshold is not None
        columns = self._labels.listing(each.numbers.grouping.column for each in self._subgroups)
        return {
            "Source of data": [method(GUIDELINE)],
            "Outcome": [passage(self._words.definition(outcome))],
            "Statistical analysis": [
                method(
                    self._words.of_outcome(found.cohort).judging,
                    f"We assessed performance by {measures}"
                    f"{', and clinical usefulness by net benefit' if has_benefit else ''}.",
                    f"The 95% intervals come from {found.scores.weights.shape[1] - 1:,} bootstrap "
                    "samples of patients.",
                    f"Patients were weighted to a prevalence of {found.prevalence * 100:.3g}%."
                    if found.prevalence
                    else "",
                ),
                method(
                    self._how_updated,
                    f"The analysis used workup {__version__}, with Python {python_version()}.",
                ),
            ],
            "Fairness": [
                passage(
                    f"Performance was also assessed by {columns}."
                    if columns
                    else "Performance was not examined by subgroup."
                )
            ],
        }

    @property
    @abstractmethod
    def _flow(self) -> dict[str, int]: ...

    @property
    def _results(self) -> Content:
        found, flow = self._found, self._flow
        lost = {LEFT_OUT.get(why, why): n for why, n in flow.items() if n}
        read, _ = lost.pop("read"), lost.pop("scored")
        rows = f" ({len(found.cohort):,} rows)" if found.cohort.patients < len(found.cohort) else ""
        analysed = f"We analysed {counted(found.cohort.patients, 'patient')}{rows}."
        title = f"Performance of {self._tested}"
        table = performance.table(title, {"Value": found.scores}, found.threshold, "")
        return {
            "Participants": [
                passage(
                    see(
                        left_out(f"{read:,} rows", lost) + analysed, self._figures.pop("flow", None)
                    ),
                    self._words.occurrence(found.scores).text,
                )
            ],
            "Model performance": [
                passage(
                    performance.leading(self._headline, table, self._figures),
                    performance.in_full(found.scores, found.threshold, self._figures).spans,
                    performance.on_faults(found) if were(found.scores, "slope") else "",
                    *performance.remaining(self._figures),
                ),
                passage(performance.by_subgroup(self._subgroups)),
            ],
        }


class ValidationPaper(EvaluationPaper):
    _tested = "the model"

    def __init__(self, report: Validated, figures: Sequence[Figure]) -> None:
        self._saved, self._update = report.numbers, report.update
        super().__init__(report, self._saved.validation, self._saved.model.schema.labels, figures)

    @property
    def _flow(self) -> dict[str, int]:
        return dict(self._saved.validation.flow)

    @property
    def _headline(self) -> str:
        return performance.on_validation(self._saved.validation, first=True)

    def _doubts(self) -> Iterator[str]:
        saved = self._saved
        if not saved.validation.is_independent:
            yield "The model had been developed on these patients, so every figure is optimistic."
        elif saved.is_suspect:
            yield "Performance was so high that these may be the patients of its development."
        elif saved.validation.fell and saved.validation.beats_chance:
            yield "Performance was lower than at development, whose estimate does not hold here."

    def _own_methods(self) -> Content:
        model, found, words = self._saved.model, self._saved.validation, self._words
        schema, card = model.schema, model.card
        kind = "an ensemble" if " vote of " in card.method else lowered(card.method)
        overlap = (
            "Patients who were also in the development data were looked for."
            if self._saved.is_checked
            else "We did not check whether any of these patients were in the development data."
        )
        joined = "Rows that shared an identifier, or were copies, counted as one patient."
        output = words.of_outcome(found.cohort).output
        if found.threshold is not None:
            output = (
                "The model gives a risk. Patients were classified as positive from a risk of "
                f"{found.threshold * 100:.3g}%, as at development."
            )
        return {
            "Participants": [passage(preparation.on_eligibility(model.profile))],
            "Data preparation": [
                passage(
                    "The data were read by the rules of the model’s development, and a row with an "
                    "implausible value was given no prediction.",
                    overlap,
                    joined if found.cohort.patients < len(found.cohort) else "",
                )
            ],
            "Predictors": [
                passage(f"The model uses {schema.labels.listing(schema.names, 30)}."),
            ],
            "Missing data": [
                passage("Any missing predictor was imputed as in development, without the outcome.")
            ],
            "Statistical analysis": [
                passage(
                    f"The model ({kind}) had been developed in {counted(card.patients, 'patient')}"
                    f"{' and since recalibrated' if card.updates else ''}.",
                    "It was applied unchanged.",
                    [Blank("Cite the report of its development.")],
                ),
            ],
            "Model output": [passage(output)],
        }

    @property
    def _how_updated(self) -> str:
        if not self._update:
            return ""
        scheme = self._update.numbers.after.scores.predictions.resampling.scheme
        return (
            "The model was then recalibrated for these patients, with a new intercept and a slope "
            f"shrunk towards the old one. The update was assessed by {scheme_in_words(scheme)}."
        )

    def _own_results(self) -> Content:
        found, blocks = self._saved.validation, self._report.sections[0].blocks
        tables = {block.name: block for block in unfolded(blocks) if isinstance(block, Table)}
        title = "Predictors in these patients and in the development data"
        shift = self.in_print.table(tables["external-shift"], title)
        heads = {"Training": "Development data", "Here": "These patients"}
        shift = replace(shift, shown=cast(pd.DataFrame, shift.shown).rename(columns=heads))
        return {
            "Participants": [passage(performance.on_shift(found, shift))],
            "Model updating": [self._updated()],
        }

    def _updated(self) -> Passage:
        if not self._update:
            return passage("The model was not updated.")
        found, error = self._update.numbers, self.outcome.squared_error.name
        before, after = found.before.scores, found.after.scores
        note = "Each patient was scored by an update that was fitted to the others."
        columns = {"Original model": before, "Updated model": after}
        title = "Performance before and after recalibration"
        table = performance.table(title, columns, None, note, name="updated")
        how = "a clear improvement" if found.gain.low > 0 else "which was no clear improvement"
        return passage(
            see(
                f"After recalibration {were(after, error)}, against "
                f"{performance.written(before, error)} before, {how}.",
                table,
            ),
            see(stated(were(after, *performance.CALIBRATION)), "update-calibration"),
            "The updated model has not been validated in other patients.",
        )


class AssessmentPaper(EvaluationPaper):
    def __init__(self, report: Assessed, figures: Sequence[Figure]) -> None:
        self._assessment, self._title = report.numbers, report.title
        super().__init__(report, report.numbers, labels_of(report.numbers.dataset), figures)

    @property
    def _tested(self) -> str:
        return self._title

    @property
    def _flow(self) -> dict[str, int]:
        return self._assessment.flow

    @property
    def _headline(self) -> str:
        outcome, score = self.outcome, self._assessment.score
        measure = name_of(outcome, outcome.primary.name)
        return paragraph(
            f"The {measure} of {self._title} was {quoted(score, first=True)}.",
            performance.on_chance(outcome, score),
        )

    def _own_methods(self) -> Content:
        found, dataset = self._assessment, self._assessment.dataset
        read = "as a score, so that only its ranking of patients was assessed"
        if found.certainty:
            read = f"as {self._words.noun}s{' in per cent' if found.certainty == 100 else ''}"
        output = ""
        if found.threshold is not None:
            is_rate = found.threshold in (found.prevalence, float(f"{found.cohort.rate:.3g}"))
            why = self._words.of_outcome(found.cohort).rate if is_rate else "as we specified"
            output = (
                "Patients were classified as positive from a risk of "
                f"{found.threshold * 100:.3g}% ({why})."
            )
        origin = (
            "What produced these predictions, with a citation; and that none of these patients "
            "were used to develop it, without which this is no validation."
        )
        return {
            "Participants": [passage(preparation.on_eligibility(dataset.profile))],
            "Data preparation": [
                passage(
                    preparation.on_rows(dataset, self._labels),
                    preparation.on_cells(dataset, self._labels),
                    preparation.on_codes(dataset, self._labels),
                    ROUNDED if found.certainties else "",
                )
            ],
            "Predictors": [
                passage(f"The values of {self._title} were taken {read}.", [Blank(origin)])
            ],
            "Missing data": [passage("Rows without a prediction or an outcome were left out.")],
            "Model output": [passage(output)],
        }

    def _own_results(self) -> Content:
        cut_offs = "The score was also assessed by cut-off." if self._assessment.cut_offs else ""
        return {
            "Participants": [passage([Blank("A table of the patients’ characteristics.")])],
            "Model performance": [passage(see(cut_offs, "cut-offs"))],
        }


def _joined(*parts: Content) -> Content:
    headings = {heading for part in parts for heading in part}
    return {name: [each for part in parts for each in part.get(name, ())] for name in headings}
