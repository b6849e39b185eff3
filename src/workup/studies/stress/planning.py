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
from workup.corruptions import KINDS, Corruption, DropColumns, FalseColumns, FalseValues
from workup.corruptions.base import strongest_first
from workup.engine import Engine
from workup.engine.planning import parts
from workup.models.tuning import untuned
from workup.studies import calibration
from workup.studies.paired import FEWEST_EVENTS, enough_folds, scarcest
from workup.studies.setup import Choice
from workup.studies.stress.importance_shift import Importances
from workup.studies.stress.series import Series, series_of

SPREAD = ("lr", "rf", "gbc", "knn", "nb")
"""One model of each kind: linear, bagged, boosted, local and generative."""
WITNESSES = ("rf", "xgb", "gbc")
"""The models whose importances are followed, if they are there; otherwise the first that are."""
MOST_COLUMNS = 30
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
    choice: Choice

    @cached_property
    def series(self) -> list[Series]:
        return series_of(self.choice.options, self.choice.cohort.schema)

    @cached_property
    def models(self) -> dict[str, Learner]:
        """The saved model first."""
        choice = self.choice
        wanted = choice.ranking if choice.options.models else SPREAD
        names = [choice.chosen, *(name for name in wanted if name in choice.ranking)]
        return {name: choice.candidates.learners[name] for name in names}

    @cached_property
    def twins(self) -> dict[str, Learner]:
        """Each tuned model without its tuning."""
        twins = {name: untuned(learner) for name, learner in self.models.items()}
        return {name: twin for name, twin in twins.items() if twin != self.models[name]}

    @cached_property
    def scored(self) -> dict[tuple[Role, str], Learner]:
        roles: dict[Role, dict[str, Learner]] = {"stressed": self.models, "untuned": self.twins}
        return {(role, name): each for role, own in roles.items() for name, each in own.items()}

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
        options, cohort = self.choice.options, self.choice.cohort
        resampling = self.choice.resampling.first(options.work.study_repeats)
        share = max(options.stress_rows / len(cohort), FEWEST_EVENTS / max(scarcest(cohort), 1))
        if share >= 1:
            return enough_folds(resampling, options.work)
        kept = (rng_for(resampling.seed, "stress").random(cohort.patients) < share)[cohort.patient]
        folds = (
            replace(fold, train=fold.train[kept[fold.train]], test=fold.test[kept[fold.test]])
            for fold in resampling.folds
        )
        return enough_folds(replace(resampling, folds=tuple(folds)), options.work)

    @cached_property
    def columns(self) -> list[str]:
        """Those that are lost and made false one at a time."""
        cohort = self.choice.cohort
        named = map(cohort.schema.index, self.choice.options.stress_columns)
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
            return {("stressed", self.choice.chosen): of(self.models[self.choice.chosen])}
        found = {key: of(learner) for key, learner in self.scored.items()}
        if self.followed and case.series in (None, self.followed):
            for name in self.witnesses:
                found["importances", name] = replace(of(self.models[name]), inspect=Importances())
        return found

    def rehearse(self) -> None:
        """Try the user's own corruptions once, so that a fault in one shows before any fit."""
        train = self.choice.cohort.take(self.resampling.folds[0].train)
        for series in self.series:
            if type(damage := series.damages[-1]) not in map(type, KINDS.values()):
                damage(train, train, rng_for())

    def run(self, engine: Engine) -> Iterator[tuple[Case, dict[tuple[Role, str], Predictions]]]:
        """Each case with its predictions, of which no more than a batch is ever in memory.

        Calibration lines are those of the clean rows: nobody knows that the data are bad.
        """
        lines: dict[tuple[Role, str], calibration.CalibrationLines] = {}
        risks = len(self.resampling.held_out) * len(self.choice.outcome.outputs)
        batches: dict[int, dict[Case, dict[tuple[Role, str], Experiment]]] = {}
        held = 0
        for case in self.cases:
            own = batches.setdefault(held // BATCH_CELLS, {})[case] = self.experiments(case)
            held += risks * sum(1 + len(parts(experiment)) for experiment in own.values())
        for number, batch in enumerate(batches.values(), 1):
            part = f", part {number} of {len(batches)}" if len(batches) > 1 else ""
            flat = [experiment for own in batch.values() for experiment in own.values()]
            results = iter(engine.run(flat, f"Stress tests{part}"))
            lines = lines or self._lines(engine)  # After the first batch, which shares their fits.
            for case, own in batch.items():
                found = {key: next(results) for key in own}
                yield case, found | {key: lines[key](found[key]) for key in found if key in lines}
            del results

    def _lines(self, engine: Engine) -> dict[tuple[Role, str], calibration.CalibrationLines]:
        found = calibration.lines(self.choice, engine, self.resampling, self.scored.values())
        return dict(zip(self.scored, found, strict=True))

    @property
    def rows(self) -> tuple[int, int]:
        """How many are used, and how many the same folds of the comparison hold."""
        return _rows(self.resampling), _rows(self.choice.resampling.first(self.resampling.repeats))


def _rows(resampling: Resampling) -> int:
    return len(np.unique(np.concatenate([np.append(f.train, f.test) for f in resampling.folds])))
