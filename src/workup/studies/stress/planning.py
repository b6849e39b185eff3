"""Which models meet which damage, on which folds; and the batches in which that is run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from workup.core.arrays import rng_for
from workup.core.experiment import Experiment, Predictions, Scenario
from workup.core.protocols import Blend, Learner
from workup.core.resampling import Resampling
from workup.core.words import counted
from workup.corruptions import KINDS, Corruption, DropColumns, FalseColumns, FalseValues
from workup.corruptions.base import strongest_first
from workup.engine.planning import parts
from workup.models.tuning import untuned
from workup.studies.context import Context
from workup.studies.stress.importance_shift import Importances
from workup.studies.stress.series import Series, series_of

SPREAD = ("lr", "rf", "gbc", "knn", "nb")
"""One model of each kind: linear, bagged, boosted, local and generative."""
WITNESSES = ("rf", "xgb", "gbc")
"""The models whose importances are followed, if they are there; otherwise the first that are."""
MOST_COLUMNS = 30
FEWEST_EVENTS = 200
BATCH_CELLS = 16_000_000
"""How many predicted risks are held at once. A fit that two batches share is made in each."""

Role = Literal["stressed", "untuned", "importances"]


@dataclass(frozen=True, eq=False)
class Case:
    """One scenario. Without a series it is the clean one, or the damage to a single column."""

    damage: Corruption | None = None
    side: str = "test"
    series: Series | None = None

    @property
    def scenario(self) -> Scenario:
        damage = self.damage if self.damage and self.damage.level else None
        return Scenario(
            train=None if self.side == "test" else damage,
            test=None if self.side == "train" else damage,
        )


@dataclass(frozen=True, eq=False)
class StressPlan:
    context: Context

    @cached_property
    def series(self) -> list[Series]:
        return series_of(self.context.options, self.context.cohort.schema)

    @cached_property
    def models(self) -> dict[str, Learner]:
        """The saved model first."""
        context = self.context
        wanted = context.ranking if context.options.models else SPREAD
        names = [context.chosen, *(name for name in wanted if name in context.ranking)]
        return {name: context.learners[name] for name in names}

    @cached_property
    def twins(self) -> dict[str, Learner]:
        """Each tuned model without its tuning."""
        twins = {name: untuned(learner) for name, learner in self.models.items()}
        return {name: twin for name, twin in twins.items() if twin != self.models[name]}

    @cached_property
    def followed(self) -> Series | None:
        """The series along which importances and correlations are followed."""
        retrained = (series for series in self.series if series.side != "test")
        return next((s for s in retrained if isinstance(s.damages[0], FalseColumns)), None)

    @cached_property
    def witnesses(self) -> list[str]:
        single = [name for name, learner in self.models.items() if not isinstance(learner, Blend)]
        return ([name for name in WITNESSES if name in single] or single or list(self.models))[:2]

    @cached_property
    def resampling(self) -> Resampling:
        """The comparison's first folds; of a large table, only a sample of their patients."""
        options, cohort = self.context.options, self.context.cohort
        resampling = self.context.resampling.first(options.work.study_repeats)
        sizes = np.bincount(cohort.strata)
        share = max(options.stress_rows / len(cohort), FEWEST_EVENTS / sizes[sizes > 0].min())
        if share >= 1:
            return resampling
        kept = (rng_for(resampling.seed, "stress").random(cohort.patients) < share)[cohort.patient]
        folds = (
            replace(fold, train=fold.train[kept[fold.train]], test=fold.test[kept[fold.test]])
            for fold in resampling.folds
        )
        return replace(resampling, folds=tuple(folds))

    @cached_property
    def columns(self) -> list[str]:
        """Those that are lost and made false one at a time."""
        cohort = self.context.cohort
        named = map(cohort.schema.index, self.context.options.stress_columns)
        positions = list(dict.fromkeys(named)) or strongest_first(cohort)[:MOST_COLUMNS]
        return [cohort.schema.columns[position].name for position in positions]

    @cached_property
    def cases(self) -> list[Case]:
        """The clean case first, and those that share training rows next to each other."""
        cases = [Case()]
        cases += [Case(kind(1, (c,))) for c in self.columns for kind in (DropColumns, FalseValues)]
        cases += [Case(d, series.side, series) for series in self.series for d in series.damages]
        by_training: dict[int, list[Case]] = {}
        for case in cases:
            by_training.setdefault(id(case.scenario.train), []).append(case)
        return [case for alike in by_training.values() for case in alike]

    def experiments(self, case: Case) -> dict[tuple[Role, str], Experiment]:
        def of(learner: Learner) -> Experiment:
            return Experiment(self.resampling, learner, case.scenario)

        if case.damage and not case.series:
            return {("stressed", self.context.chosen): of(self.models[self.context.chosen])}
        found: dict[tuple[Role, str], Experiment] = {}
        found |= {("stressed", name): of(learner) for name, learner in self.models.items()}
        found |= {("untuned", name): of(learner) for name, learner in self.twins.items()}
        if self.followed and case.series in (None, self.followed):
            for name in self.witnesses:
                found["importances", name] = replace(of(self.models[name]), inspect=Importances())
        return found

    def rehearse(self) -> None:
        """Try the user's own corruptions once, so that a fault in one shows before any fit."""
        train = self.context.cohort.take(self.resampling.folds[0].train)
        for series in self.series:
            if type(damage := series.damages[-1]) not in map(type, KINDS.values()):
                damage(train, train, rng_for())

    def run(self) -> Iterator[tuple[Case, dict[tuple[Role, str], Predictions]]]:
        """Each case with its predictions, of which no more than a batch is ever in memory."""
        risks = sum(len(fold.test) for fold in self.resampling.folds) * len(
            self.context.cohort.counts
        )
        batches: dict[int, dict[Case, dict[tuple[Role, str], Experiment]]] = {}
        held = 0
        for case in self.cases:
            own = batches.setdefault(held // BATCH_CELLS, {})[case] = self.experiments(case)
            held += risks * sum(1 + len(parts(experiment)) for experiment in own.values())
        for number, batch in enumerate(batches.values(), 1):
            label = "Stress tests" + f", part {number} of {len(batches)}" * (len(batches) > 1)
            flat = [experiment for own in batch.values() for experiment in own.values()]
            results = iter(self.context.engine.run(flat, label))
            for case, own in batch.items():
                yield case, {key: next(results) for key in own}
            del results

    def notes(self) -> list[str]:
        """What was sampled or left out."""
        context, notes = self.context, []
        rows, whole = (
            _rows(self.resampling),
            _rows(context.resampling.first(self.resampling.repeats)),
        )
        if rows < whole:
            notes.append(
                f"These tests use a random sample of {rows:,} of the {whole:,} rows. A model "
                "trained on all of them usually bears more damage to its training rows; "
                "--stress-rows enlarges the sample."
            )
        if self.resampling.repeats < context.resampling.repeats:
            notes.append(
                f"They use {counted(self.resampling.repeats, 'repeat')} of the comparison’s "
                f"{context.resampling.repeats}, so the clean figures differ a little from those above."
            )
        if spared := len(set(context.ranking) - set(self.models)):
            notes.append(
                f"{counted(spared, 'other model')} of the comparison met no damage; every model "
                "named in --models does."
            )
        if len(self.columns) < (width := len(context.cohort.schema.columns)):
            which = "named" if context.options.stress_columns else "most related to the outcome"
            notes.append(
                f"Of {width:,} columns, only the {len(self.columns)} {which} were lost or made "
                "false singly."
            )
        if context.options.prevalence:
            notes.append(
                "Calibration, Brier score and accuracy are for this table’s own share of cases, "
                "not for --prevalence."
            )
        return notes


def _rows(resampling: Resampling) -> int:
    return len(np.unique(np.concatenate([np.append(f.train, f.test) for f in resampling.folds])))
