"""What a run would do, and what that would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workup.core.experiment import Experiment
from workup.core.words import counted
from workup.engine.planning import Planner

START_SECONDS = 4.0
"""Loading libraries and drawing the report."""
OVERHEAD = 1.3
"""Of a whole run on small tables, over its fits."""


@dataclass(frozen=True, repr=False)
class Plan:
    scheme: str
    fits: Mapping[str, int]
    """By study. A fit that an earlier study makes is not counted again."""
    seconds: Mapping[str, float]
    """A rough estimate of the fitting, on one core."""
    jobs: int

    @classmethod
    def of(cls, scheme: str, studies: Mapping[str, Sequence[Experiment]], jobs: int) -> "Plan":
        planner = Planner()
        done: set[str] = set()
        fits, seconds = {}, {}
        for name, experiments in studies.items():
            tasks = planner.tasks(experiments, done.__contains__)
            fits[name] = sum(len(task.fits) for task in tasks)
            seconds[name] = sum(task.seconds for task in tasks)
            done |= {s.key for task in tasks for fit in task.fits for s in fit.scorings}
        return cls(scheme, fits, seconds, jobs)

    def __repr__(self) -> str:
        wall = START_SECONDS + OVERHEAD * sum(self.seconds.values()) / self.jobs
        time = counted(round(wall), "second") if wall < 100 else counted(round(wall / 60), "minute")
        lines = [f"  {name:<14}{counted(fits, 'fit'):>12}" for name, fits in self.fits.items()]
        total = f"{counted(sum(self.fits.values()), 'fit')} in all"
        return "\n".join(
            [self.scheme, *lines, f"{total}: roughly {time} on {counted(self.jobs, 'core')}."]
        )
