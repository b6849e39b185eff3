"""The part of a methods section that is about the patients and their data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup.core.options import Options
from workup.core.words import counted, listing, paragraph
from workup.report.kinds import wording
from workup.report.outcome_words import Occurrence
from workup.report.sections import preparation
from workup.report.sections.evidence import Evidence

MOST_NAMED = 30


@dataclass(frozen=True, eq=False)
class DataMethods:
    evidence: Evidence

    @property
    def options(self) -> Options:
        return self.evidence.choice.options

    @property
    def eligibility(self) -> str:
        return preparation.on_eligibility(self.evidence.choice.dataset.profile)

    @property
    def checks(self) -> str:
        return (
            "The data were checked for identifiers, repeated patients, codes for missing values, "
            "implausible values and variables that reveal the outcome (target leakage)."
        )

    @property
    def patients(self) -> str:
        dataset, flow = self.evidence.choice.dataset, self.evidence.cohort.flow
        cohort = dataset.cohort
        lost = {s.detail: s.rows for s in flow[flow.stage == "left out"].itertuples()}
        text = left_out(f"{dataset.flow['read']:,} rows", lost)
        text += f"We analysed {counted(cohort.patients, 'patient')}"
        return f"{text} ({len(cohort):,} rows)." if cohort.patients < len(cohort) else f"{text}."

    @property
    def definition(self) -> str:
        outcome = self.evidence.choice.outcome
        return wording(outcome).definition(outcome, self.options)

    @cached_property
    def occurrence(self) -> Occurrence:
        scores = self.evidence.comparison.chosen.scores
        return wording(self.evidence.choice.outcome).occurrence(scores)

    @property
    def outcome(self) -> str:
        return paragraph(self.definition, self.occurrence.text)

    @property
    def rows(self) -> str:
        return preparation.on_rows(self.evidence.choice.dataset, self.evidence.labels)

    @property
    def cells(self) -> str:
        return preparation.on_cells(self.evidence.choice.dataset, self.evidence.labels)

    @property
    def candidates(self) -> str:
        dataset, labels = self.evidence.choice.dataset, self.evidence.labels
        names = dataset.cohort.schema.names
        which = labels.listing(names, MOST_NAMED)
        text = f"We considered {counted(len(names), 'candidate predictor')}: {which}."
        aside = listing(
            (f"{labels[name]} ({why})" for name, why in self.evidence.cohort.set_aside.items()),
            MOST_NAMED,
        )
        return paragraph(text, aside and f"Before any split, we set aside {aside}.")

    @property
    def size(self) -> str:
        return paragraph(self.evidence.size.methods, self.evidence.on_uncounted)

    @property
    def gaps(self) -> str:
        dataset = self.evidence.choice.dataset
        if not (share := np.isnan(dataset.cohort.x).mean()):
            return "No predictor value was missing."
        text = preparation.on_codes(dataset, self.evidence.labels)
        rare = [c for f in dataset.findings if f.code == "rare-categories" for c in f.columns]
        if rare := [name for name in rare if name in dataset.cohort.schema.names]:
            where = self.evidence.labels.listing(rare)
            few = f"In {where}, categories of under five patients were read as missing."
            text = paragraph(text, few)
        marked = self.evidence.labels.listing(
            c for f in dataset.findings if f.code == "gap-indicators" for c in f.columns
        )
        return paragraph(
            text,
            f"{'Under 0.1%' if share < 0.001 else f'In all, {share:.1%}'} of the predictor values "
            "were missing. They were imputed from the other predictors by chained equations, "
            "learned from the training data without the outcome. Regressions took the conditional "
            "mean, recentred to preserve the mean prediction; other models used predictive mean "
            "matching, and averaged their predictions over eight draws. Indicators of missing "
            f"values were {f'added for {marked}' if marked else 'not used'}.",
        )


def left_out(of: str, rows: Mapping[str, int]) -> str:
    causes = listing(f"{count:,} ({why})" for why, count in rows.items())
    return causes and f"Of {of}, {causes} were left out. "
