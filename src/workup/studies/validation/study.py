"""Every validation that the options ask for."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from workup.core.experiment import Experiment
from workup.core.resampling import Fold
from workup.engine import Engine
from workup.predictor.card import PerformanceDrop
from workup.studies.comparison.result import Comparison
from workup.studies.description import Description
from workup.studies.final import FinalModel
from workup.studies.setup import Choice, Setup
from workup.studies.validation import splits
from workup.studies.validation.baseline import Baseline, ExistingScore
from workup.studies.validation.external import ExternalValidation, on_another_table
from workup.studies.validation.external_data import ExternalData
from workup.studies.validation.external_table import read_external, with_columns_of
from workup.studies.validation.grouping import Grouping, subgroupings
from workup.studies.validation.groups import NOTABLE, Groups, Sites
from workup.studies.validation.result import Validation


@dataclass(frozen=True, eq=False, repr=False)
class Validations:
    comparison: Comparison
    external: ExternalValidation | None
    temporal: splits.TemporalValidation | None
    sites: Sites | None
    subgroups: tuple[Groups, ...]
    baselines: tuple[Baseline, ...]

    @property
    def elsewhere(self) -> list[Validation]:
        return [each for each in (self.external, self.temporal) if each]

    @cached_property
    def drop(self) -> PerformanceDrop | None:
        """The lowest of those that clearly fell. A model without a signal has nothing to lose."""
        drops = [
            PerformanceDrop(each.name, each.score.interval) for each in self.elsewhere if each.fell
        ]
        if self.sites and self.sites.fell:
            drops.append(PerformanceDrop("sites", self.sites.summary.overall))
        notable = [d for d in drops if self.comparison.headline.value - d.score.value > NOTABLE]
        worst = min(notable, key=lambda drop: drop.score.value, default=None)
        return worst if self.comparison.shows_signal else None


@dataclass(frozen=True, eq=False)
class ValidationPlan:
    """What the options name. Making it refuses a bad column, or a bad external table."""

    external: ExternalData | None
    latest: splits.TemporalSplit | None
    sites: tuple[Grouping, tuple[Fold, ...]] | None
    subgroups: tuple[Grouping, ...]
    scores: tuple[ExistingScore, ...]

    @classmethod
    def of(cls, setup: Setup) -> "ValidationPlan":
        options, cohort, values = setup.options, setup.cohort, setup.dataset.values
        return cls(
            None if options.external is None else read_external(setup),
            None if options.time is None else splits.by_time(values(options.time), cohort),
            None if options.site is None else _sites(values(options.site), setup),
            tuple(
                _beside_table_one(each, setup)
                for each in subgroupings(map(values, map(str, options.subgroup)), cohort)
            ),
            tuple(ExistingScore.of(name, setup) for name in _baselines(setup)),
        )

    def experiments(self, choice: Choice) -> list[Experiment]:
        latest = splits.experiments(choice, [self.latest.fold]) if self.latest else []
        sites = splits.experiments(choice, self.sites[1]) if self.sites else []
        return [*latest, *sites, *(score.experiment(choice) for score in self.scores)]

    def study(self, comparison: Comparison, final: FinalModel, engine: Engine) -> Validations:
        choice, external, sites = comparison.choice, None, None
        if self.external:
            external = on_another_table(
                final.narrow.saved,
                with_columns_of(final.narrow.choice, self.external),
                final.narrow.choice.cohort,
                threshold=comparison.threshold,
                expected=comparison.headline.interval,
                assumed_prevalence=choice.options.prevalence,
                seed=choice.options.seed,
            )
        temporal = splits.on_the_latest(comparison, engine, self.latest) if self.latest else None
        if self.sites:
            held_out = splits.held_out(choice, engine, self.sites[1], "Leaving each site out")
            sites = Sites(self.sites[0], comparison.scorer(*held_out), comparison.headline)
        subgroups = tuple(
            Groups(each, comparison.chosen.scores, comparison.headline) for each in self.subgroups
        )
        baselines = tuple(Baseline.fit(score, comparison, engine) for score in self.scores)
        return Validations(comparison, external, temporal, sites, subgroups, baselines)


def _beside_table_one(grouping: Grouping, setup: Setup) -> Grouping:
    if grouping.column not in setup.cohort.schema.names:
        return grouping
    published = {
        line.level: tuple(cell[0] for cell in line.figures[1:] if cell)
        for line in Description(setup.dataset).characteristics
        if line.column.name == grouping.column and line.level
    }
    return replace(grouping, published=published)


def _baselines(setup: Setup) -> list[str]:
    """As the table spells them, and each once."""
    names = map(str, setup.options.baseline or ())
    return list(dict.fromkeys(map(setup.dataset.written.find, names)))


def _sites(values: pd.Series, setup: Setup) -> tuple[Grouping, tuple[Fold, ...]]:
    cohort = setup.cohort
    sites = Grouping.of(values, cohort, "--site", bands=False)
    return _beside_table_one(sites, setup), splits.by_site(sites, values.notna().to_numpy(), cohort)
