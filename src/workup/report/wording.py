"""What the report asks of a kind of outcome, where its words and figures are its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.predictor.card import Development
from workup.report.answer import PatientWords
from workup.report.blocks import Block, Section
from workup.report.cells import Spec
from workup.report.journal import JournalParts
from workup.report.outcome_words import Occurrence, OutcomeWords
from workup.report.regression.words import RegressionWords

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class SizeReport:
    """Whether the patients were enough."""

    enough: bool
    verdict: str
    methods: str
    blocks: list[Block]
    summary: dict[str, Any]


class ThresholdWording(Protocol):
    """What a `Wording` also has where its outcome has an `event`."""

    def gain_over_default(self, scores: Scores) -> tuple[Estimate, bool]:
        """In net benefit, and whether the better default is to act on everyone."""


class Wording(Protocol):
    chance: str
    """Whatever scores at chance, such as "a coin toss"."""
    scale: str
    """How to read the primary measure."""
    caption: str
    """How to read the `main_measures`."""
    main_measures: tuple[str, ...]
    """Those that stand beside the primary one in the table of models."""
    other_measures: Mapping[str, tuple[str, tuple[str, ...]]]
    """By the name of a further table of models: its caption and its measures."""
    decimals: Mapping[str, Spec]
    """How measures are written there, unless with two decimals."""
    regression: RegressionWords
    journal: JournalParts
    noun: str
    """What it calls one prediction, such as "risk"."""

    def prediction(self, value: float) -> str:
        """Such as "12%"."""

    def patient(self, outcome: Any) -> PatientWords:
        """How one patient's prediction is put."""

    def question(self, schema: Schema, development: Development, patients: int, source: str) -> str:
        """What is predicted. `source` reads "from 8 predictors in 768 patients"."""

    def meaning(self, outcome: Outcome, value: float) -> str:
        """What this value of the primary measure means."""

    def in_practice(
        self, development: Development, patients: int, threshold: float | None
    ) -> str: ...

    def of_outcome(self, cohort: Cohort) -> OutcomeWords: ...

    def definition(self, outcome: Outcome, options: Options | None = None) -> str:
        """For the methods: what the outcome is. `options` are those of a run that chose it."""

    def occurrence(self, scores: Scores) -> Occurrence: ...

    def methods(self, outcome: Outcome, draws: int) -> str:
        """How performance was measured."""

    def held_out(
        self, models: Mapping[str, Scores], threshold: float | None, titles: Mapping[str, str]
    ) -> list[Block]:
        """Of the first of a few models, on held-out patients. `titles` name their methods."""

    def validation(
        self, name: str, whom: str, scores: Scores, threshold: float | None
    ) -> list[Block]: ...

    def side_by_side(
        self, name: str, models: Mapping[str, Scores], threshold: float | None
    ) -> list[Block]:
        """The curves of a model and its rivals, on the same patients. Needed with an `event`."""

    def calibration(self, scores: Scores, threshold: float | None) -> "Figure": ...

    def benefit(self, scores: Scores, threshold: float | None) -> str:
        """Whether acting on the model helps, in a validation."""

    def sample_size(self, scores: Scores, headline: Estimate) -> SizeReport: ...

    def further(self, notes: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[Section]:
        """Sections on what each model noted in each fold."""
