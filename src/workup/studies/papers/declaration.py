"""What a paper declares, and what it is given to declare it with."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.experiment import CLEAN, Experiment, Scenario
from workup.core.protocols import Inspection, Learner
from workup.core.resampling import Resampling
from workup.outcomes.classes.networks import network

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workup.studies.papers.results import Results, Row


@dataclass(frozen=True)
class Depth:
    """How much of a paper one `--effort` runs."""

    name: str
    splits: int
    """How often a paper's single split is drawn again."""
    repeats: int
    """Of cross-validation."""
    bert: bool
    tunes: bool


DEPTHS = {
    depth.name: depth
    for depth in (
        Depth("quick", splits=10, repeats=1, bert=False, tunes=False),
        Depth("standard", splits=30, repeats=3, bert=True, tunes=False),
        Depth("thorough", splits=30, repeats=3, bert=True, tunes=True),
    )
}


@dataclass(frozen=True)
class NotRun:
    """In place of a learner that this run leaves out."""

    reason: str


@dataclass(frozen=True)
class Bench:
    tables: Mapping[str, Cohort]
    depth: Depth
    seed: int = 0
    device: str = "auto"

    def network(self, name: str, **settings: Any) -> Learner | NotRun:
        if name == "bert" and not self.depth.bert:
            return NotRun("--effort quick leaves out BERT.")
        try:
            return network(name, self.device, **settings)
        except ModelError as error:
            return NotRun(str(error))

    def tuning(self, learner: Learner | NotRun, tune: Callable[[Any], Learner]) -> Learner | NotRun:
        if not self.depth.tunes:
            return NotRun("Tuning takes --effort thorough.")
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
    also: tuple[str, ...] = ()
    """Measures to report besides the usual and the published ones."""


@dataclass(frozen=True)
class Claim:
    """One of a paper's findings in our words, and whether this run's figures bear it out."""

    holds: bool
    finding: str
    evidence: str


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One of the paper's kinds of figure, or without `draw` a table."""

    name: str
    title: str
    caption: str
    frame: pd.DataFrame = field(repr=False)
    draw: Callable[[], "Figure"] | None = None


@dataclass(frozen=True)
class Paper:
    """Its published values are in published/NAME.csv."""

    name: str
    title: str
    datasets: tuple[str, ...]
    inferred: tuple[str, ...]
    """The steps that the paper leaves unstated, and how they are read here."""
    headline: tuple[tuple[str, str, str, str], ...]
    arms: Callable[[Bench], Iterable[Arm]]
    facts: Callable[["Results"], Iterable["Row"]]
    """Rows that no single arm gives."""
    exhibits: Callable[["Results"], Iterable[Exhibit]]
    verdict: Callable[["Results"], Iterable[Claim]]
    """Its main finding first."""
