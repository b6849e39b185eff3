"""What a journal asks for beyond the comparison: the cohort, its size, validation, the model."""

from collections.abc import Iterator
from functools import cached_property
from platform import python_version
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup import __version__
from workup.core.estimate import as_rows
from workup.core.findings import Finding
from workup.core.words import counted, listing, paragraph
from workup.engine.keys import software
from workup.predictor.card import PerformanceDrop
from workup.report.blocks import Section, Text
from workup.report.kinds import wording
from workup.report.labels import labels_of
from workup.report.plots import evidence as plots
from workup.report.regression.effects import EffectsReport
from workup.report.sections.baseline import BaselineReport, baselines_section
from workup.report.sections.cohort import CohortReport
from workup.report.sections.groups import (
    GroupsReport,
    SitesReport,
    subgroups_frame,
    subgroups_section,
)
from workup.report.sections.stability import StabilityReport
from workup.report.sections.validation import ValidationReport
from workup.report.wording import SizeReport
from workup.studies.calibration import is_prespecified
from workup.studies.description import Description
from workup.studies.final import FinalModel
from workup.studies.regression.effects import Effects
from workup.studies.stability import Stability
from workup.studies.validation.study import Validations

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Evidence:
    """`result.evidence`. What needs no further fit is computed only when it is read."""

    def __init__(
        self, final: FinalModel, validations: Validations, stability: Stability, printed: FinalModel
    ) -> None:
        """`printed` is the regression that is published."""
        self.final, self.validations, self.comparison = final, validations, validations.comparison
        self.choice, self.printed = final.choice, printed
        self.labels = labels = labels_of(self.choice.dataset)
        self.cohort = CohortReport(Description(self.choice.dataset), labels=labels)
        self.stability = StabilityReport(stability, self.comparison)
        self.elsewhere = {
            each.name: ValidationReport(each, labels=labels) for each in validations.elsewhere
        }
        self.sites = SitesReport(validations.sites, labels=labels) if validations.sites else None
        self.subgroups = [GroupsReport(each, labels=labels) for each in validations.subgroups]
        self.baselines = [BaselineReport(each, labels=labels) for each in validations.baselines]
        self.baseline = self.baselines[0] if self.baselines else None

    def frame(self) -> pd.DataFrame:
        """The saved model's primary measure in every way that it was validated."""
        found, scores = self.validations, {"internal": self.comparison.headline}
        scores |= {each.name: each.score for each in found.elsewhere}
        for groups in filter(None, (found.sites, *found.subgroups)):
            column, labels = self.labels[groups.grouping.column], groups.grouping.labels
            how = " left out" if groups is found.sites else ""
            scores |= {f"{column}: {labels[c]}{how}": s.primary for c, s in groups.within.items()}
        return as_rows(scores, "group", value=self.choice.outcome.primary.name)

    def plot(self) -> "Figure":
        """`frame()` as a forest plot."""
        return plots.forest(self.frame(), self.choice.outcome, self.comparison.headline.value)

    @property
    def verdict(self) -> str:
        """Whether the patients were enough."""
        return paragraph(self.size.verdict, self.stability.on_learning)

    @property
    def on_instability(self) -> str:
        return self.stability.on_instability

    @property
    def setback(self) -> PerformanceDrop | None:
        """The validation that contradicts the headline, if any. Users know it by this name."""
        return self.validations.drop

    @cached_property
    def odds_ratios(self) -> EffectsReport:
        """Or the hazard ratios, or differences. Its `frame` holds them."""
        choice = self.printed.choice
        is_shrunk = not is_prespecified(choice.learner)
        return EffectsReport(
            Effects(self.printed.equation, choice.cohort, choice.options.seed, is_shrunk)
        )

    @cached_property
    def size(self) -> SizeReport:
        found = self.comparison
        return wording(self.choice.outcome).sample_size(found.chosen.scores, found.headline)

    @property
    def on_uncounted(self) -> str:
        """The regression's terms that the sample size takes no account of."""
        basis = self.printed.equation.regression.basis
        terms = {"spline term": len(basis.curved), "interaction term": len(basis.pairs)}
        which = listing(counted(count, kind) for kind, count in terms.items() if count)
        return which and (
            f"The count of parameters leaves out the regression’s {which}, with which more "
            "patients may be needed."
        )

    def findings(self) -> Iterator[Finding]:
        for each in self.elsewhere.values():
            yield each.result
            yield from each.findings()
        for part in (self.sites, *self.subgroups, *self.baselines):
            yield from part.findings() if part else ()
        is_told = any(finding.code == "small-sample" for finding in self.choice.dataset.findings)
        if not (is_told or self.size.enough):
            advice = "Choose fewer predictors on clinical grounds, or add patients."
            yield Finding("too-few-patients", (), self.size.verdict, advice)

    @property
    def provenance(self) -> dict[str, str]:
        """The table's hash, and the versions that can move a figure."""
        libraries = dict(software())
        return {
            "table sha256": self.choice.dataset.digest,
            "seed": str(self.choice.options.seed),
            "workup": f"{__version__} (source {libraries.pop('workup')})",
            "python": python_version(),
            **libraries,
        }

    def summary(self) -> dict[str, Any]:
        parts: dict[str, Any] = {
            name: self.elsewhere.get(name) for name in ("external", "temporal")
        }
        parts |= {"sites": self.sites, "baseline": self.baseline}
        return {
            "flow": self.choice.dataset.flow,
            "sample_size": self.size.summary,
            **self.stability.summary(),
            **{name: part and part.summary() for name, part in parts.items()},
            "baselines": [each.summary() for each in self.baselines],
            "subgroups": subgroups_frame(self.subgroups),
            "provenance": self.provenance,
        }

    @property
    def sections(self) -> list[Section]:
        """Those that follow the model's performance."""
        found = [part.section for part in (*self.elsewhere.values(), self.sites) if part]
        if self.subgroups:
            found.append(subgroups_section(self.subgroups, self.comparison.headline.value))
        if self.baselines:
            found.append(baselines_section(self.baselines))
        uncounted = [Text(self.on_uncounted, "note")] if self.on_uncounted else []
        blocks = [*self.size.blocks, *uncounted, *self.stability.blocks]
        return [
            *found,
            Section(
                "size", "Enough patients?", self.verdict, blocks, rest="Sample size and instability"
            ),
        ]
