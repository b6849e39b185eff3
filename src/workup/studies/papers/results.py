"""Run a paper's arms, and set our figures beside its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.experiment import Predictions
from workup.core.protocols import Learner
from workup.engine import Engine
from workup.stats.scorer import Scorer
from workup.studies.explanations.budget import BUDGETS
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.papers.arms import Arm, NotRun, PaperSetup, Run
from workup.studies.papers.claims import Support, reaches
from workup.studies.papers.measures import by_split, with_intervals

USUAL = ("accuracy", "auc")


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
    not_run: NotRun | None = None
    without: tuple[str, ...] = ()
    """The models that a summary of several lacks."""
    published: float = np.nan
    source: str = ""
    printed_as: str = ""
    note: str = ""
    """A code for something odd in the printed value."""

    @property
    def known(self) -> Floats:
        return self.splits[np.isfinite(self.splits)]

    @property
    def as_published(self) -> float:
        return float(self.known.mean()) if len(self.known) else np.nan

    @property
    def below(self) -> float:
        """The share of our splits under the published value; one that rounds to it counts half."""
        if len(self.known) < 2 or np.isnan(self.published):
            return np.nan
        return float(np.mean(1 + np.sign(self.published - self.known.round(3))) / 2)

    @property
    def reached(self) -> Support:
        return reaches(self.leak_free, self.published)

    def record(self) -> dict[str, Any]:
        low, high = np.quantile(self.known, [0.025, 0.975]) if len(self.known) > 1 else [np.nan] * 2
        return self.key._asdict() | {
            "published": self.published,
            "as_published": self.as_published,
            "leak_free": self.leak_free.value,
            "as_published_low": low,
            "as_published_high": high,
            "splits": len(self.known),
            "splits_below_published": self.below,
            "leak_free_low": self.leak_free.low,
            "leak_free_high": self.leak_free.high,
            "source": self.source,
            "printed_as": self.printed_as,
            "not_run": self.not_run,
            "note": self.note,
            "without": self.without,
        }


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
    not_run: NotRun | None


class Results:
    """A paper's rows by key, with the predictions behind them."""

    def __init__(self, name: str, arms: Sequence[Arm], setup: PaperSetup, engine: Engine) -> None:
        self.setup, self.engine = setup, engine
        # Cohorts with the same outcomes get the same draws, so their differences are paired.
        self.scorer = cache(partial(Scorer, seed=setup.seed))
        self._explanations: dict[str, GlobalExplanation] = {}
        self._published = published(name)
        self._printed: dict[tuple[str, ...], list[str]] = {}
        for key in self._published:
            self._printed.setdefault(key[:3], []).append(key.metric)
        self.arms = {each.arm.key: each for each in self._run(arms, name)}
        self.rows: dict[tuple[str, ...], Row] = {}
        self.add(row for each in self.arms.values() for row in self._measured(each))

    def __getitem__(self, key: tuple[str, str, str, str]) -> Row:
        return self.rows[key]

    def add(self, rows: Iterable[Row]) -> None:
        self.rows |= {row.key: replace(row, **self._published.get(row.key, {})) for row in rows}

    def explain(self, name: str, learner: Learner, table: Cohort) -> GlobalExplanation:
        """The model trained on the whole table, ready to be explained. Made once for a name."""
        if name not in self._explanations:
            seed, budget = self.setup.seed, BUDGETS["standard"]
            model = self.engine.fit(learner, table, seed)
            self._explanations[name] = GlobalExplanation(model.predict, table, budget, seed)
        return self._explanations[name]

    def frame(self, keys: Iterable[tuple[str, ...]] | None = None) -> pd.DataFrame:
        return pd.DataFrame([self.rows[key].record() for key in keys or self.rows])

    def _metrics(self, arm: Arm) -> list[str]:
        return list(dict.fromkeys((*USUAL, *self._printed.get(arm.key, ()), *arm.extra_metrics)))

    def _run(self, arms: Sequence[Arm], label: str) -> Iterator[ArmResult]:
        """One call of the engine, so that every fit is shared and the workers stay busy."""
        sides = [(arm.protocol, arm.leak_free, self._training(arm)) for arm in arms]
        wanted = {id(run): run.experiment for three in sides for run in three if run}
        experiments = {place: each for place, each in wanted.items() if each}
        made = dict(zip(experiments, self.engine.run([*experiments.values()], label), strict=True))
        for arm, three in zip(arms, sides, strict=True):
            found = [made.get(id(run)) for run in three]
            causes = [run.learner for run in three if run and isinstance(run.learner, NotRun)]
            causes += [NotRun("failed", each.failure) for each in found if each and each.failure]
            protocol, leak_free, training = (p if p and not p.failure else None for p in found)
            yield ArmResult(arm, protocol, leak_free, training, next(iter(causes), None))

    def _training(self, arm: Arm) -> Run | None:
        if not (arm.protocol and "training_accuracy" in self._metrics(arm)):
            return None
        return replace(arm.protocol, resampling=arm.protocol.resampling.on_training_rows())

    def _measured(self, result: ArmResult) -> Iterable[Row]:
        arm, splits, estimates = result.arm, {}, {}
        if result.protocol:
            splits = by_split(result.protocol, arm.by_fold)
        if result.training:
            splits["training_accuracy"] = by_split(result.training, arm.by_fold)["accuracy"]
        if held_out := result.leak_free:
            estimates = with_intervals(self.scorer(held_out.resampling.cohort), held_out)
        for metric in self._metrics(arm):
            row = Row(Key(*arm.key, metric), not_run=result.not_run)
            leak_free = estimates.get(metric, row.leak_free)
            yield replace(row, splits=splits.get(metric, row.splits), leak_free=leak_free)


def published(name: str) -> dict[Key, dict[str, Any]]:
    """A paper's values as printed, each under the name of the measure that it really is."""
    with (files(__package__) / "published" / f"{name}.csv").open("rb") as stream:
        table = pd.read_csv(stream, keep_default_na=False)
    by_key = table.set_index(list(Key._fields)).to_dict("index")
    return {Key(*key): values for key, values in by_key.items()}
