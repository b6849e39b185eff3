"""From experiments to the fits that they need, in tasks of a useful size."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from workup.core.cohort import Cohort
from workup.core.corruption import Corruption
from workup.core.experiment import Experiment
from workup.core.protocols import Blend, Learner
from workup.core.resampling import Fold, Resampling
from workup.engine.keys import Keys, digest, software
from workup.engine.worker import Fit, Rows, Scoring

TASK_SECONDS = 5.0
STACK_SECONDS = 60.0
STACK_CELLS = 20_000_000
PREDICT_SHARE = 0.05


@dataclass(frozen=True)
class Task:
    """What one worker is given at a time."""

    cohort: Cohort
    fits: tuple[Fit, ...]

    @property
    def seconds(self) -> float:
        return sum(fit.seconds * (1 + PREDICT_SHARE * len(fit.scorings)) for fit in self.fits)

    @property
    def work_units(self) -> int:
        """Its share of the progress: a whole number, so that the work done sums to the total."""
        return 1 + round(1000 * self.seconds)


def parts(experiment: Experiment) -> list[Experiment]:
    """A blend's members. An inspection needs the blend's own model, so it is not taken apart."""
    if not isinstance(experiment.learner, Blend) or experiment.inspect:
        return []
    return [replace(experiment, learner=member) for member in experiment.learner.members]


class Planner:
    def __init__(self) -> None:
        self._key = Keys()
        self._seconds: dict[tuple[str, int, int], float] = {}  # A search is slow to cost.

    def fit(
        self, resampling: Resampling, fold: Fold, learner: Learner, damage: Corruption | None = None
    ) -> Fit:
        key, seed = self._key, fold.seed(resampling.seed)
        rows = digest(
            key(software()), key(resampling.cohort), key(fold.train), key(damage), str(seed)
        )
        size = len(fold.train), len(resampling.cohort.schema.columns)
        if (seconds := self._seconds.get((key(learner), *size))) is None:
            seconds = self._seconds[key(learner), *size] = learner.seconds(*size)
        return Fit(learner, key(learner), Rows(rows, fold.train, damage), seed, seconds)

    def trials(self, experiment: Experiment) -> Iterator[tuple[Fit, Scoring]]:
        key, scenario, inspect = self._key, experiment.scenario, experiment.inspect
        for fold in experiment.resampling.folds:
            fit = self.fit(experiment.resampling, fold, experiment.learner, scenario.train)
            held_out = digest(fit.rows.key, key(fold.test), key(scenario.test))
            trial = digest(held_out, fit.learner_key, key(inspect))
            yield fit, Scoring(trial, Rows(held_out, fold.test, scenario.test), inspect)

    def tasks(
        self, experiments: Iterable[Experiment], done: Callable[[str], bool], workers: int = 1
    ) -> list[Task]:
        """The trials not yet done, longest task first.

        A task holds the models of one set of training rows, or the jobs of one stacking learner.
        """
        fits: dict[tuple[str, str], Fit] = {}
        groups: dict[tuple[Cohort, str], list[Fit]] = defaultdict(list)
        planned = set()
        for experiment in _without_blends(experiments):
            for new, scoring in self.trials(experiment):
                if scoring.key in planned or done(scoring.key):
                    continue
                planned.add(scoring.key)
                fit = fits.setdefault((new.rows.key, new.learner_key), new)
                fit.scorings.append(scoring)
                if fit is new:
                    group = fit.learner_key if fit.learner.stacks else fit.rows.key
                    groups[experiment.resampling.cohort, group].append(fit)
        share = sum(fit.seconds for fit in fits.values()) / workers
        tasks = [t for (cohort, _), group in groups.items() for t in _split(cohort, group, share)]
        return sorted(tasks, key=lambda task: -task.seconds)


def _without_blends(experiments: Iterable[Experiment]) -> Iterator[Experiment]:
    for experiment in experiments:
        members = parts(experiment)
        yield from _without_blends(members) if members else [experiment]


def _split(cohort: Cohort, group: list[Fit], share: float) -> Iterator[Task]:
    """Tasks short enough to spread over the workers and to lose little to an interruption."""
    stacks = group[0].learner.stacks
    limit = min(STACK_SECONDS, share) if stacks else min(TASK_SECONDS, share / 4)
    most = max(1, STACK_CELLS // cohort.x.size) if stacks else len(group)
    taken: list[Fit] = []
    for fit in group:
        taken.append(fit)
        if len(taken) >= most or sum(each.seconds for each in taken) >= limit:
            yield Task(cohort, tuple(taken))
            taken = []
    if taken:
        yield Task(cohort, tuple(taken))
