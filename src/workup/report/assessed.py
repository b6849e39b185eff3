"""The report on a column of predictions that something else produced."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from workup.core.estimate import as_columns, as_rows
from workup.core.findings import Finding
from workup.core.outcome import Outcome
from workup.core.shell import quote
from workup.core.words import capital, counted, listing, paragraph
from workup.report.blocks import Block, Figure, Folded, Part, Points, Section, Table, Text
from workup.report.card import subject, texts
from workup.report.cells import Number
from workup.report.cover import Cover, Gauge
from workup.report.kinds import wording
from workup.report.labels import labels_of
from workup.report.sections import judgement
from workup.report.sections.groups import GroupsReport, subgroups_frame, subgroups_section
from workup.report.standalone import Standalone
from workup.report.summary import FORMAT, plain
from workup.report.worries import worst_first
from workup.studies.validation.assessment import Assessment

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

OF_FITTING = {"small-sample", "dominant-column", "separable-classes", "informative-gaps"}
OF_FITTING |= {"sorted-rows"}
"""Findings on a table that matter only where a model is to be made from it."""
OF_PATIENTS = {"repeated-patients", "possible-groups", "repeated-rows", "oversampled"}
AT_CUT_OFF = ("sensitivity", "specificity", "ppv", "npv")
UNSEEN = (
    "Nothing here can show whether these patients were used to make the predictions. If they "
    "were, every figure flatters."
)


class Assessed(Standalone, Part[Assessment]):
    """What `workup.assess` gives."""

    @property
    def _performance(self) -> Assessment:
        return self.numbers

    @property
    def _predictions(self) -> pd.DataFrame:
        return self.numbers.predictions

    @property
    def _outcome(self) -> Outcome:
        return self.numbers.cohort.schema.outcome

    @cached_property
    def title(self) -> str:
        """Of the column; the first horizon's, or those of all the outcomes."""
        columns = self.numbers.columns
        return labels_of(self.numbers.dataset).listing(
            columns[:1] if self._outcome.event else columns
        )

    @property
    def _whom(self) -> str:
        return counted(self.numbers.cohort.patients, "patient")

    @cached_property
    def _subgroups(self) -> list[GroupsReport]:
        labels = labels_of(self.numbers.dataset)
        return [GroupsReport(each, labels=labels) for each in self.numbers.subgroups]

    @property
    def _headline(self) -> str:
        found, outcome = self.numbers, self._outcome
        measure, chance = outcome.primary, wording(outcome).chance
        figures = "{} (95% interval {} to {})".format(*texts(found.score.interval))
        doubt = "" if found.beats_chance else f"{capital(chance)} could have given that."
        if measure.is_below_chance(found.score):
            doubt = f"That is clearly worse than {chance}."
        mean = "mean " if len(outcome.views) > 1 else ""
        said = f"On {self._whom} the {mean}{measure.title} of {self.title} is {figures}."
        return paragraph(said, doubt)

    @property
    def _on_calibration(self) -> str:
        subject = self.title if len(self.numbers.columns) == 1 else "The model"
        return judgement.on_calibration(self.numbers, subject, "")

    @property
    def sentences(self) -> list[str]:
        found = self.numbers
        if found.is_reversed:
            return [self._headline, "One of the two columns may be coded the other way round."]
        if not found.certainty:
            judged = "It is a score and no risk, so only its ranking was judged."
            return [self._headline, judged, *self._on_cut_off()]
        benefit = wording(self._outcome).benefit(found.scores, found.threshold)
        return [self._headline, self._on_calibration, benefit]

    def _on_cut_off(self) -> Iterator[str]:
        """Where there is just one: the user's, or that of a test with two results."""
        if len(cut_offs := self.numbers.cut_offs) == 1:
            [(cut, scores)] = cut_offs.items()
            yield (
                f"Acting from {self._value(cut)}, its sensitivity is {scores['sensitivity']:.0%} "
                f"and its specificity {scores['specificity']:.0%}."
            )

    def _value(self, cut: float) -> str | float:
        given = self.numbers.dataset.values(self.numbers.columns[0])
        if isinstance(given.dtype, pd.CategoricalDtype):
            return str(given.cat.categories[ceil(cut)])
        return int(cut) if cut.is_integer() else cut

    @cached_property
    def cut_offs(self) -> pd.DataFrame:
        """Of a score that is no risk: a row for each value from which one could act."""
        return pd.DataFrame(
            {"cut_off": self._value(cut)} | as_columns({name: own[name] for name in AT_CUT_OFF})
            for cut, own in self.numbers.cut_offs.items()
        )

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found, dataset = self.numbers, self.numbers.dataset
        every = [
            *self._on_result(),
            *self._on_column(),
            *filter(self._bears_on_it, dataset.findings),
            *judgement.on_size(found, self._whom),
            *(finding for groups in self._subgroups for finding in groups.findings()),
            Finding("overlap-unchecked", (), UNSEEN, level="note"),
        ]
        return worst_first(map(labels_of(dataset).finding, every))

    def _bears_on_it(self, finding: Finding) -> bool:
        """Of the other columns, only those that tell the patients apart were used."""
        found = self.numbers
        used = {*found.columns, *(column.name for column in self._outcome.columns)}
        used |= {each.grouping.column for each in found.subgroups}
        is_about_them = not finding.columns or bool(used & {*finding.columns})
        return finding.code in OF_PATIENTS or (is_about_them and finding.code not in OF_FITTING)

    def _on_result(self) -> Iterator[Finding]:
        found, outcome, name = self.numbers, self._outcome, self.numbers.columns[0]
        if found.is_reversed:
            advice = (
                f"A higher {name} was taken to point to {outcome.views[0].subject}. If it points "
                "away from that, as a chance of survival does, give its complement; or name the "
                "other outcome with --positive."
            )
            yield Finding("reversed", found.columns, self._headline, advice)
        elif not found.is_in_order:
            advice = "Do not use it for such patients on this evidence."
            yield Finding("no-signal", found.columns, self._headline, advice)
        elif found.is_miscalibrated:
            advice = (
                f"Recalibrate it before its {judgement.predictions(outcome)} are used: workup run "
                f"with --predictors {quote(','.join(found.columns))} saves a model that does, and "
                "workup validate --update moves that to any other table."
            )
            yield Finding("miscalibrated", found.columns, self._on_calibration, advice)

    def _on_column(self) -> Iterator[Finding]:
        found, name = self.numbers, self.numbers.columns[0]
        if not found.certainty and self._outcome.event:
            message = f"{name} was read as a score: it is no fraction, nor plainly a percentage."
            advice = (
                f"If it is a risk in per cent, add {quote(f'--units.{name}')} %. If some value "
                f"means “not known”, add --missing {quote(f'{name}=VALUE')}."
            )
            if isinstance(found.dataset.values(name).dtype, pd.CategoricalDtype):
                advice = ""
            yield Finding("not-a-risk", found.columns, message, advice)
        elif found.certainty == 100:
            message = f"Read as a risk in per cent: {listing(found.columns)}."
            yield Finding("per-cent", found.columns, message, level="note")
        if found.certainties:
            message = (
                f"A risk of exactly 0% or 100%, in {counted(found.certainties, 'row')}, was taken "
                "to be rounded, and moved inward by a quarter of a point at most."
            )
            advice = "The calibration slope is surer with unrounded risks."
            yield Finding("rounded-risks", found.columns, message, advice, "note")
        if lost := found.flow["no prediction"]:
            message = (
                f"Left out {counted(lost, 'row')} without a value of {listing(found.columns)}."
            )
            advice = "If it is missing for a reason, those who remain may not be typical."
            level: Any = "warning" if lost > 0.05 * len(found.known) else "note"
            yield Finding("unscored-rows", found.columns, message, advice, level)

    def plot(self) -> "Drawing":
        """Calibration; of a score that is no risk, its ROC curve."""
        return super().plot() if self.numbers.certainty else cast(Figure, self._ranking[0]).draw()

    def summary(self) -> dict[str, Any]:
        found, outcome = self.numbers, self._outcome
        data = {"target": outcome.target, "outcome": outcome.summary()}
        scale = "fraction" if outcome.predicts_risks else "number"
        scale = "score" if not found.certainty else "per cent" if found.certainty == 100 else scale
        summary = {
            "format": FORMAT,
            "data": data
            | {"positive": outcome.event and outcome.event.label, **judgement.counts(found)},
            "findings": [vars(finding) for finding in self.findings],
            "headline": judgement.headline(found, found.columns[0]),
            "assessment": {
                "columns": found.columns,
                "read_as": scale,
                "flow": found.flow,
                **judgement.details(found),
                "threshold": found.threshold,
                "cut_offs": self.cut_offs,
                **judgement.measures(found),
                "verdict": self.verdict,
            },
            "subgroups": subgroups_frame(self._subgroups),
        }
        return dict(plain(summary))

    @property
    def _ranking(self) -> list[Block]:
        scores, outcome = self.numbers.scores, self._outcome
        found = {n: scores[n] for n, measure in outcome.measures.items() if measure.by_rank}
        shown = pd.DataFrame(
            [(outcome.measures[name].title, Number.of(own, ".3f")) for name, own in found.items()],
            columns=["Measure", "Value (95% interval)"],
        )
        caption = f"Every measure of its ranking, on {self._whom}."
        return [
            *wording(outcome).side_by_side("assessment", {self.title: scores}, None),
            Table("assessment", caption, as_rows(found, "measure"), shown),
            *self._cut_off_table(),
        ]

    def _cut_off_table(self) -> Iterator[Table]:
        measures = self._outcome.measures
        shown = pd.DataFrame(
            {"From": str(self._value(cut))}
            | {measures[name].title: Number.of(own[name], ".0%") for name in AT_CUT_OFF}
            for cut, own in self.numbers.cut_offs.items()
        )
        caption = f"Acting on those whose {self.title} is this or more, with 95% intervals."
        if len(shown) > 1:
            caption += " A cut-off that is picked from this table will do a little worse elsewhere."
        if len(shown):
            yield Table("cut-offs", caption, self.cut_offs, shown)

    @property
    def _section(self) -> Section:
        found, words = self.numbers, wording(self._outcome)
        flow = pd.DataFrame(found.flow.items(), columns=["stage", "rows"])
        method = "Nothing was fitted: the values were judged as they stand."
        if found.prevalence:
            method += f" Every figure is for a prevalence of {found.prevalence:.3g}."
        if found.threshold is not None:
            method += " The threshold is the outcome’s frequency, unless --threshold gave one."
        blocks: list[Block] = [
            Points(self.sentences[1:]),
            Text(method, "note"),
            *(
                words.validation("assessment", self._whom, found.scores, found.threshold)
                if found.certainty
                else self._ranking
            ),
            Folded("Which rows were scored", [Table("flow", "Rows.", flow[flow.rows > 0])]),
        ]
        return Section("assessment", "How good it is", self._headline, blocks)

    @property
    def cover(self) -> Cover:
        found, outcome = self.numbers, self._outcome
        return Cover(
            f"Assessing {self.title}",
            f"As a prediction of {subject(outcome)}. Table: {found.dataset.name}.",
            self.sentences,
            Gauge(outcome, found.score.interval),
            self.findings,
            alarming=found.is_miscalibrated,
        )

    @cached_property
    def sections(self) -> list[Section]:
        sections = [self._section]
        if self._subgroups:
            sections.append(subgroups_section(self._subgroups, self.numbers.score.value))
        return sections
