"""What a list of studies would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workup.core.experiment import Experiment
from workup.engine.planning import Planner

START_SECONDS = 5.0
"""Loading libraries and drawing the report."""
OVERHEAD = 1.3
"""Of a whole run on small tables, over its fits."""


@dataclass(frozen=True)
class Cost:
    fits: Mapping[str, int]
    """By study. A fit that an earlier study makes is not counted again."""
    seconds: Mapping[str, float]
    """A rough estimate of the fitting, on one core."""

    @classmethod
    def of(cls, studies: Mapping[str, Sequence[Experiment]]) -> "Cost":
        planner = Planner()
        done: set[str] = set()
        fits, seconds = {}, {}
        for name, experiments in studies.items():
            tasks = planner.tasks(experiments, done.__contains__)
            fits[name] = sum(len(task.fits) for task in tasks)
            seconds[name] = sum(task.seconds for task in tasks)
            done |= {s.key for task in tasks for fit in task.fits for s in fit.scorings}
        return cls(fits, seconds)

    def wall_seconds(self, jobs: int) -> float:
        return START_SECONDS + OVERHEAD * sum(self.seconds.values()) / jobs
