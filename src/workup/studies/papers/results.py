"""Run a paper's arms, and set our figures beside its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.experiment import Predictions
from workup.core.protocols import Learner
from workup.core.words import figure
from workup.engine import Engine
from workup.stats.scorer import Scorer
from workup.studies.explanations.budget import BUDGETS
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.papers.declaration import Arm, Bench, NotRun, Paper, Run
from workup.studies.papers.measures import by_split, with_intervals

USUAL = ("accuracy", "auc")
NEAR = 0.03
OURS = "Added here"
"""The source of a row that the paper does not print."""


class Key(NamedTuple):
    dataset: str
    condition: str
    model: str
    metric: str


@dataclass(frozen=True, eq=False)
class Row:
    key: Key
    splits: Floats = field(default_factory=lambda: np.empty(0))
    """Our run of the protocol, on each of its splits; a single value where nothing is split."""
    leak_free: Estimate = field(default_factory=lambda: Estimate(np.nan, np.empty(0)))
    not_run: str = ""
    """Why our figures are absent, if a model was left out or failed."""
    note: str = ""
    published: float = np.nan
    source: str = OURS
    printed_as: str = ""

    @property
    def known(self) -> Floats:
        return self.splits[np.isfinite(self.splits)]

    @property
    def as_published(self) -> float:
        return float(self.known.mean()) if len(self.known) else np.nan

    @property
    def spread(self) -> tuple[float, float]:
        """The middle 95% of the splits."""
        low, high = np.quantile(self.known, [0.025, 0.975]) if len(self.known) > 1 else [np.nan] * 2
        return float(low), float(high)

    @property
    def below(self) -> float:
        """The share of our splits under the published value; one that rounds to it counts half."""
        if len(self.known) < 2 or np.isnan(self.published):
            return np.nan
        return float(np.mean(1 + np.sign(self.published - self.known.round(3))) / 2)

    @property
    def stands(self) -> bool:
        """Whether the leak-free value is near the published one, or its interval reaches it."""
        return max(self.leak_free.high, self.leak_free.value + NEAR) >= self.published

    def record(self) -> dict[str, Any]:
        return self.key._asdict() | {
            "published": self.published,
            "as_published": self.as_published,
            "leak_free": self.leak_free.value,
            "as_published_low": self.spread[0],
            "as_published_high": self.spread[1],
            "splits": len(self.known),
            "splits_below_published": self.below,
            "leak_free_low": self.leak_free.low,
            "leak_free_high": self.leak_free.high,
            "source": self.source,
            "printed_as": self.printed_as,
            "not_run": self.not_run,
            "note": self.note,
        }

    def __str__(self) -> str:
        """The three figures, for a sentence."""
        parts = [
            f"published {self.published:g}" if np.isfinite(self.published) else "",
            f"as published {figure(self.as_published, '.3f')}" if len(self.known) else "",
            f"leak-free {self.leak_free:.3f}" if np.isfinite(self.leak_free.value) else "",
        ]
        return ", ".join(filter(None, parts))


def fact(dataset: str, condition: str, model: str, metric: str, value: float) -> Row:
    """A figure that depends on no split."""
    return Row(Key(dataset, condition, model, metric), np.array([value], dtype=np.float64))


@dataclass(frozen=True, eq=False)
class ArmResult:
    """What came of one arm. A side that was not run, or whose fits failed, is None."""

    arm: Arm
    protocol: Predictions | None
    leak_free: Predictions | None
    training: Predictions | None
    not_run: str


class Results:
    """A paper's rows by key, with the predictions behind them."""

    def __init__(self, paper: Paper, bench: Bench, engine: Engine) -> None:
        self.bench, self.engine = bench, engine
        self._scorers: dict[Cohort, Scorer] = {}
        self._portraits: dict[str, GlobalExplanation] = {}
        self._published = published(paper.name)
        arms = list(paper.arms(bench))
        self.outcomes = {
            (outcome.arm.dataset, outcome.arm.condition, outcome.arm.model): outcome
            for outcome in self._run(arms, paper.name)
        }
        self.rows: dict[tuple[str, ...], Row] = {}
        self._add(row for outcome in self.outcomes.values() for row in self._measured(outcome))
        self._add(paper.facts(self))

    def __getitem__(self, key: tuple[str, str, str, str]) -> Row:
        return self.rows[key]

    def scorer(self, cohort: Cohort) -> Scorer:
        """Cohorts with the same outcomes get the same draws, so their differences are paired."""
        if cohort not in self._scorers:
            self._scorers[cohort] = Scorer(cohort, self.bench.seed)
        return self._scorers[cohort]

    def portrait(self, name: str, learner: Learner, table: Cohort) -> GlobalExplanation:
        """The model trained on the whole table, ready to be explained. Made once for a name."""
        if name not in self._portraits:
            model, seed = self.engine.fit(learner, table, self.bench.seed), self.bench.seed
            self._portraits[name] = GlobalExplanation(
                model.predict, table, BUDGETS["standard"], seed
            )
        return self._portraits[name]

    def frame(self, keys: Iterable[tuple[str, ...]] | None = None) -> pd.DataFrame:
        return pd.DataFrame([self.rows[key].record() for key in keys or self.rows])

    @cached_property
    def _printed(self) -> dict[tuple[str, ...], list[str]]:
        metrics: dict[tuple[str, ...], list[str]] = {}
        for key in self._published:
            metrics.setdefault(key[:3], []).append(key.metric)
        return metrics

    def _metrics(self, arm: Arm) -> list[str]:
        printed = self._printed.get((arm.dataset, arm.condition, arm.model), [])
        return list(dict.fromkeys((*USUAL, *printed, *arm.also)))

    def _run(self, arms: Sequence[Arm], label: str) -> list[ArmResult]:
        """One call of the engine, so that every fit is shared and the workers stay busy."""
        sides = [(arm.protocol, arm.leak_free, self._training(arm)) for arm in arms]
        wanted = {id(run): run.experiment for three in sides for run in three if run}
        experiments = {place: each for place, each in wanted.items() if each}
        made = dict(zip(experiments, self.engine.run([*experiments.values()], label), strict=True))
        outcomes = []
        for arm, three in zip(arms, sides, strict=True):
            found = [made.get(id(run)) for run in three]
            causes = [
                run.learner.reason for run in three if run and isinstance(run.learner, NotRun)
            ]
            causes += [f"{each.failure}." for each in found if each and each.failure]
            protocol, leak_free, training = (p if p and not p.failure else None for p in found)
            outcomes.append(ArmResult(arm, protocol, leak_free, training, next(iter(causes), "")))
        return outcomes

    def _training(self, arm: Arm) -> Run | None:
        if not (arm.protocol and "training_accuracy" in self._metrics(arm)):
            return None
        return replace(arm.protocol, resampling=arm.protocol.resampling.on_training_rows())

    def _measured(self, outcome: ArmResult) -> Iterable[Row]:
        arm, splits, estimates = outcome.arm, {}, {}
        if outcome.protocol:
            splits = by_split(outcome.protocol, arm.by_fold)
        if outcome.training:
            splits["training_accuracy"] = by_split(outcome.training, arm.by_fold)["accuracy"]
        if held_out := outcome.leak_free:
            estimates = with_intervals(self.scorer(held_out.resampling.cohort), held_out)
        for metric in self._metrics(arm):
            row = Row(Key(arm.dataset, arm.condition, arm.model, metric), not_run=outcome.not_run)
            yield replace(
                row,
                splits=splits.get(metric, row.splits),
                leak_free=estimates.get(metric, row.leak_free),
            )

    def _add(self, rows: Iterable[Row]) -> None:
        for row in list(rows):
            printed = dict(self._published.get(row.key, {}))
            printed["note"] = f"{row.note} {printed.get('note', '')}".strip()
            self.rows[row.key] = replace(row, **printed)


def published(name: str) -> dict[Key, dict[str, Any]]:
    """A paper's values as printed, each under the name of the measure that it really is."""
    with (files(__package__) / "published" / f"{name}.csv").open("rb") as stream:
        table = pd.read_csv(stream, keep_default_na=False)
    by_key = table.set_index(list(Key._fields)).to_dict("index")
    return {Key(*key): values for key, values in by_key.items()}
