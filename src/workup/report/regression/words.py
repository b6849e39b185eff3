"""What a kind of outcome calls its regression and its effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.measure import View
from workup.core.outcome import Outcome
from workup.report.blocks import Block


@dataclass(frozen=True)
class RegressionWords:
    name: str
    """Such as "logistic"."""
    effect: str
    """Such as "odds ratio"."""
    scores: Callable[[Outcome], Sequence[str]]
    """What each score is about, such as a class."""
    is_ratio: bool = True
    """Whether an effect is the exponential of a change in the score."""
    several: str = ""
    """How to read the effects where there are several scores."""
    refit: str = "to all patients"
    assumptions: Callable[[Cohort], list[Block]] = lambda _: []
    checked: str = ""
    """How those were checked, for the methods."""
    by_total: Callable[[Outcome], Sequence[View]] = lambda outcome: outcome.reported
    """The outputs that a nomogram or a points score gives for a total."""
    prediction: Callable[[Outcome, View], str] = lambda _, view: f"Risk of {view.subject}"
    """The heading of one of them."""

    @property
    def table(self) -> str:
        return f"{self.effect}s".replace(" ", "-")

    def shown(self, changes: Floats) -> Floats:
        return np.exp(np.clip(changes, -700, 700)) if self.is_ratio else changes
