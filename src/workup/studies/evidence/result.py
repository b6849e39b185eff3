"""Run what the options ask for. What needs no further fit is computed only when it is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from platform import python_version
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup import __version__
from workup.core.experiment import Experiment
from workup.core.findings import Finding
from workup.core.resampling import Fold
from workup.engine.keys import software
from workup.predictor.model import Predictor, RiskRange
from workup.report.plots import evidence as plots
from workup.stats import Estimate
from workup.studies.comparison import Comparison
from workup.studies.context import Context
from workup.studies.evidence import instability, learning, splits
from workup.studies.evidence.baseline import Baseline, Score
from workup.studies.evidence.description import Description
from workup.studies.evidence.equation import Equation, equation
from workup.studies.evidence.external import on_another_table
from workup.studies.evidence.grouping import Grouping, subgroupings
from workup.studies.evidence.groups import Groups, Sites
from workup.studies.evidence.instability import Instability
from workup.studies.evidence.learning import LearningCurve
from workup.studies.evidence.odds import OddsRatios
from workup.studies.evidence.outside import ExternalData, ExternalReader, Known
from workup.studies.evidence.setback import PerformanceDrop, worst
from workup.studies.evidence.size import SampleSize
from workup.studies.evidence.tables import as_rows
from workup.studies.evidence.validation import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    context: Context
    comparison: Comparison
    learning: LearningCurve | None
    instability: Instability | None
    external: Validation | None
    temporal: Validation | None
    sites: Sites | None
    subgroups: tuple[Groups, ...]
    baseline: Baseline | None

    @cached_property
    def cohort(self) -> Description:
        return Description(self.context.reading)

    @cached_property
    def size(self) -> SampleSize:
        return SampleSize(self.comparison)

    @cached_property
    def equation(self) -> Equation:
        return equation(self.context)

    @cached_property
    def odds_ratios(self) -> OddsRatios:
        return OddsRatios(self.equation, self.context.cohort)

    @property
    def range(self) -> RiskRange | None:
        return self.instability.range if self.instability else None

    @property
    def validations(self) -> list[Validation]:
        return [each for each in (self.external, self.temporal) if each]

    @cached_property
    def setback(self) -> PerformanceDrop | None:
        """The lowest AUC on another table, later or at other sites, if it clearly fell there."""
        falls = [PerformanceDrop(each.where, each.auc) for each in self.validations if each.fell]
        if self.sites and self.sites.fell:
            falls.append(PerformanceDrop("at sites that it had not seen", self.sites.overall))
        return worst(falls, self.comparison.headline)

    @property
    def card(self) -> dict[str, str]:
        """What a saved model says of its validation beyond the folds."""
        card = {each.name: each.headline for each in self.validations}
        if self.sites:
            card["sites"] = self.sites.headline
        return card | ({"setback": self.setback.sentence} if self.setback else {})

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(self._findings())

    def _findings(self) -> Iterator[Finding]:
        for each in self.validations:
            yield each.result
            yield from each.findings()
        for part in filter(None, (self.sites, *self.subgroups, self.baseline)):
            yield from part.findings()
        if all(finding.code != "small-sample" for finding in self.context.reading.findings):
            yield from self.size.findings()

    @property
    def on_instability(self) -> str:
        """At the threshold, where a moving risk changes a decision."""
        risk = self.comparison.threshold if self.context.cohort.schema.is_binary else 0.7
        return self.instability.verdict(risk) if self.instability else ""

    @property
    def verdict(self) -> str:
        """Whether the patients were enough."""
        return self.size.verdict + (f" {self.learning.verdict}" if self.learning else "")

    @property
    def provenance(self) -> dict[str, str]:
        """The table's hash, and the versions that can move a figure."""
        libraries = dict(software())
        return {
            "table sha256": self.context.reading.digest,
            "seed": str(self.context.options.seed),
            "workup": f"{__version__} (source {libraries.pop('workup')})",
            "python": python_version(),
            **libraries,
        }

    def frame(self) -> pd.DataFrame:
        """The saved model's AUC in every way that it was validated."""
        aucs: dict[str, Estimate] = {"internal": self.comparison.headline}
        aucs |= {each.name: each.auc for each in self.validations}
        for groups in filter(None, (self.sites, *self.subgroups)):
            column, labels = groups.grouping.column, groups.grouping.labels
            left_out = " left out" if groups is self.sites else ""
            aucs |= {
                f"{column}: {labels[c]}{left_out}": m["auc"] for c, m in groups.measures.items()
            }
        return as_rows(aucs, "group", value="auc")

    def plot(self) -> "Figure":
        return plots.forest(self.frame(), self.comparison.headline.value)

    def summary(self) -> dict[str, Any]:
        parts = {
            "sample_size": self.size,
            "learning_curve": self.learning,
            "instability": self.instability,
            "external": self.external,
            "temporal": self.temporal,
            "sites": self.sites,
            "baseline": self.baseline,
        }
        return {
            "flow": dict(self.context.reading.flow),
            **{name: part.summary() if part else None for name, part in parts.items()},
            "subgroups": [row for g in self.subgroups for row in g.frame().to_dict("records")],
            "provenance": self.provenance,
        }


@dataclass(frozen=True, eq=False)
class _Request:
    """What the options name, read and checked."""

    outside: ExternalData | None
    latest: splits.TemporalSplit | None
    sites: tuple[Grouping, tuple[Fold, ...]] | None
    subgroups: tuple[Grouping, ...]
    score: Score | None

    @classmethod
    def of(cls, context: Context) -> "_Request":
        options, cohort, values = context.options, context.cohort, context.reading.values
        return cls(
            None if options.external is None else _outside(context),
            None if options.time is None else splits.by_time(values(options.time), cohort),
            None if options.site is None else _sites(values(options.site), context),
            subgroupings(map(values, map(str, options.subgroup)), cohort),
            None if options.baseline is None else Score.of(values(options.baseline), cohort),
        )


def _outside(context: Context) -> ExternalData:
    reading, cohort, options = context.reading, context.cohort, context.options
    reader = ExternalReader(cohort.schema, reading.profile, options.group, options.group_pattern)
    keys = reader.keys(reading.written.take(reading.rows - 1))
    training = Known(cohort.x, cohort.y, keys, cohort.groups)
    return reader.outside(*reader.read(options.external, "--external"), training)


def _sites(values: pd.Series, context: Context) -> tuple[Grouping, tuple[Fold, ...]]:
    sites = Grouping.of(values, context.cohort, "--site", bands=False)
    return sites, splits.by_site(sites, values.notna().to_numpy(), context.cohort)


def plan(context: Context) -> list[Experiment]:
    """It refuses a bad column, or a bad external table, before anything is fitted."""
    request, experiments = _Request.of(context), []
    if request.latest:
        experiments += splits.experiments(context, [request.latest.fold])
    if request.sites:
        experiments += splits.experiments(context, request.sites[1])
    if "stability" in context.options.studies:
        experiments += [*learning.plan(context), *instability.plan(context)]
    return experiments


def study(context: Context, comparison: Comparison, predictor: Predictor) -> Evidence:
    request, chosen, scorer = _Request.of(context), comparison.chosen, comparison.scorer
    options = context.options
    stability = "stability" in options.studies
    external = temporal = sites = None
    if request.outside:
        external = on_another_table(predictor, request.outside, context.cohort, options.seed)
    if request.latest:
        temporal = splits.on_the_latest(context, request.latest, comparison.headline)
    if request.sites:
        held_out, cuts = splits.held_out(context, request.sites[1], "Leaving each site out")
        sites = Sites(request.sites[0], held_out, scorer, cuts, comparison.headline)
    return Evidence(
        context,
        comparison,
        learning.study(context) if stability else None,
        instability.study(context, comparison.threshold) if stability else None,
        external,
        temporal,
        sites,
        tuple(Groups(g, chosen.held_out, scorer, chosen.threshold) for g in request.subgroups),
        Baseline(request.score, comparison) if request.score else None,
    )
