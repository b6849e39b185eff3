"""A run's plan, and all that it found as one report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

from workup.core.findings import Finding
from workup.core.words import counted, paragraph
from workup.engine.cost import Cost
from workup.predictor.model import SavedModel
from workup.report.blocks import Part, Section
from workup.report.card import HOW_TO_CONFIRM, WHERE, scheme_in_words, statements, subject
from workup.report.cover import Cover, Gauge
from workup.report.folding import folded
from workup.report.kinds import wording
from workup.report.page import Page, Rendered, lay_out
from workup.report.regression.section import RegressionReport
from workup.report.sections import paper
from workup.report.sections.comparison import ComparisonReport
from workup.report.sections.evidence import Evidence
from workup.report.sections.explanations import ExplanationsReport
from workup.report.sections.findings import of_comparison
from workup.report.sections.methods import Methods
from workup.report.sections.stress import StressReport
from workup.report.sections.synthetic import SyntheticReport
from workup.report.summary import FORMAT, plain
from workup.report.worries import worst_first
from workup.studies.setup import Setup


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Part[Cost]):
    setup: Setup
    jobs: int

    def __repr__(self) -> str:
        setup, fits, wall = self.setup, self.numbers.fits, self.numbers.wall_seconds(self.jobs)
        size = (
            f"{counted(len(setup.candidates.plain), 'model')} on "
            f"{counted(setup.cohort.patients, 'patient')}"
        )
        time = counted(round(wall), "second") if wall < 100 else counted(round(wall / 60), "minute")
        total = f"{counted(sum(fits.values()), 'fit')} in all"
        return "\n".join(
            [
                f"{size}, by {scheme_in_words(setup.resampling.scheme)}.",
                *(f"  {name:<14}{counted(count, 'fit'):>12}" for name, count in fits.items()),
                f"{total}: roughly {time} on {counted(self.jobs, 'core')}.",
            ]
        )


def findings(evidence: Evidence) -> tuple[Finding, ...]:
    """Of the table, the comparison and the validations."""
    found = (
        *evidence.choice.dataset.findings,
        *of_comparison(evidence.comparison),
        *evidence.findings(),
    )
    return worst_first(map(evidence.labels.finding, found))


@dataclass(frozen=True, eq=False, repr=False)
class RunReport:
    model: SavedModel
    findings: tuple[Finding, ...]
    comparison: ComparisonReport
    evidence: Evidence
    regression: RegressionReport
    stress: StressReport | None
    synthetic: SyntheticReport | None
    explanations: ExplanationsReport | None

    @property
    def _further(self) -> list[StressReport | SyntheticReport | ExplanationsReport]:
        return [part for part in (self.stress, self.synthetic, self.explanations) if part]

    @property
    def further_sections(self) -> list[Section]:
        """Of the further studies. A run with a folder has worded them by the time that it ends."""
        return [part.section for part in self._further]

    @cached_property
    def sentences(self) -> list[str]:
        """What was predicted, how well, how sure that is, and with which model."""
        said = statements(self.model) | {"choice": self.comparison.lead}
        said |= {"confirm": HOW_TO_CONFIRM} if self.model.card.condition else {}
        if worse := paragraph(*(each.defeat for each in self.evidence.baselines)):
            said["baseline"] = worse
        order = ["question", "setback", "performance", "certainty", "baseline", "confirm", "choice"]
        order += ["practice"] if self.model.card.signal else []
        return [said[name] for name in order if name in said]

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. A figure that is undefined is None."""
        summary = {"format": FORMAT, **self.evidence.choice.dataset.summary()}
        summary["data"]["used"] = self.model.schema.names
        described = self.evidence.cohort.numbers
        summary["data"]["missing"] = [each.column.name for each in described.missing]
        summary["data"]["complete"] = described.complete
        summary["data"]["occurrence"] = Methods(self.evidence).occurrence.summary
        summary["findings"] = [vars(finding) for finding in self.findings]
        summary |= {**self.comparison.summary(), "stress": [], "synthetic": []}
        summary["headline"]["condition"] = self.model.card.condition
        summary["headline"]["rate"] = self.evidence.comparison.development.rate
        by_view = self.evidence.comparison.development.by_view
        views = zip(self.model.schema.outcome.views, by_view, strict=False)
        summary["headline"]["by_outcome"] = {view.label: vars(own) for view, own in views}
        for part in (*self._further, self.evidence, self.regression):
            summary |= part.summary()
        return dict(plain(summary))

    @cached_property
    def _answers(self) -> tuple[list[Section], list[Section]]:
        """The sections whose leads the first screen repeats: on validity, and the further ones."""
        return self.evidence.sections, self.further_sections

    @cached_property
    def sections(self) -> list[Section]:
        evidence, (validity, further) = self.evidence, self._answers
        entries = evidence.comparison.entries.items()
        notes = {
            name: [r.notes for r in entry.scores.predictions.records] for name, entry in entries
        }
        on_stress = self.stress.verdict if self.stress else ""
        return [
            *self.comparison.sections,
            *validity,
            *wording(self.model.schema.outcome).further(notes),
            *further,
            evidence.cohort.section,
            self.regression.section,
            paper.section(Methods(evidence, self.regression), on_stress, self.findings),
        ]

    @property
    def cover(self) -> Cover:
        outcome, drop = self.model.schema.outcome, self.model.card.drop
        return Cover(
            f"Predicting {subject(outcome)}",
            f"{self.sentences[0]} Table: {self.evidence.choice.dataset.name}.",
            self.sentences[1:],
            Gauge(outcome, drop.score, WHERE[drop.name])
            if drop
            else Gauge(outcome, self.model.card.headline),
            self.findings,
            {section.name: section.lead for group in self._answers for section in group},
        )

    def page(self, *, alone: bool = False, drawn: Mapping[str, Rendered] | None = None) -> Page:
        return lay_out(self.cover, [*map(folded, self.sections)], alone=alone, drawn=drawn)

    def __repr__(self) -> str:
        return "\n".join([*self.sentences, *(f"- {f.message}" for f in self.findings)])

    def _repr_html_(self) -> str:
        question, headline, *rest = map(escape, self.sentences)
        findings = "".join(f"<li>{escape(finding.message)}</li>" for finding in self.findings)
        return (
            f"<p>{question}</p><p><b>{headline}</b></p><p>{' '.join(rest)}</p><ul>{findings}</ul>"
        )
