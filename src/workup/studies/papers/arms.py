"""The runs that a paper asks for, and what it is given to declare them with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.experiment import CLEAN, Experiment, Scenario
from workup.core.protocols import Inspection, Learner
from workup.core.resampling import Resampling
from workup.outcomes.classes.networks import network


@dataclass(frozen=True)
class PaperEffort:
    """How much of a paper one `--effort` runs."""

    name: str
    splits: int
    """How often a paper's single split is drawn again."""
    repeats: int
    """Of cross-validation."""
    bert: bool
    tunes: bool


PAPER_EFFORTS = {
    effort.name: effort
    for effort in (
        PaperEffort("quick", splits=10, repeats=1, bert=False, tunes=False),
        PaperEffort("standard", splits=30, repeats=3, bert=True, tunes=False),
        PaperEffort("thorough", splits=30, repeats=3, bert=True, tunes=True),
    )
}


@dataclass(frozen=True)
class NotRun:
    """Why there are no figures: the effort leaves the learner out, or it raised an error."""

    code: Literal["bert", "tuning", "unavailable", "failed"]
    error: str = ""


@dataclass(frozen=True)
class PaperSetup:
    tables: Mapping[str, Cohort]
    effort: PaperEffort
    seed: int = 0
    device: str = "auto"

    def network(self, name: str, **settings: Any) -> Learner | NotRun:
        if name == "bert" and not self.effort.bert:
            return NotRun("bert")
        try:
            return network(name, self.device, **settings)
        except ModelError as error:
            return NotRun("unavailable", str(error))

    def tuning(self, learner: Learner | NotRun, tune: Callable[[Any], Learner]) -> Learner | NotRun:
        if not self.effort.tunes:
            return NotRun("tuning")
        return learner if isinstance(learner, NotRun) else tune(learner)


@dataclass(frozen=True)
class Run:
    """A model on a resampling, before it is known whether the model can be run."""

    resampling: Resampling
    learner: Learner | NotRun
    scenario: Scenario = CLEAN
    inspect: Inspection | None = None

    @property
    def experiment(self) -> Experiment | None:
        if isinstance(self.learner, NotRun):
            return None
        return Experiment(self.resampling, self.learner, self.scenario, self.inspect)


@dataclass(frozen=True)
class Arm:
    """One model under one condition: by the paper's protocol, and without a leak."""

    dataset: str
    condition: str
    model: str
    protocol: Run | None
    leak_free: Run | None
    by_fold: bool = False
    """Whether each fold of the protocol is one of the paper's splits; otherwise each repeat is."""
    extra_metrics: tuple[str, ...] = ()
    """Measures to report besides the usual and the published ones."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.dataset, self.condition, self.model
