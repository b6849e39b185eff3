"""A validation that contradicts the cross-validated AUC, and so must be read before it."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup.stats import Estimate

NOTABLE = 0.03
"""A loss of AUC that matters."""


@dataclass(frozen=True)
class PerformanceDrop:
    where: str
    """Follows "AUC", as in "on another table"."""
    auc: Estimate

    @property
    def sentence(self) -> str:
        figures = "AUC {} (95% interval {} to {})".format(*self.auc.texts)
        return f"The model did worse {self.where}: {figures}.{on_chance(self.auc)}"


def on_chance(auc: Estimate) -> str:
    """To follow a sentence that gives this AUC."""
    return "" if auc.low > 0.5 else " A coin toss could have given that."


def worst(falls: Iterable[PerformanceDrop], expected: Estimate) -> PerformanceDrop | None:
    """A model without a signal has nothing to lose."""
    notable = [fall for fall in falls if expected.value - fall.auc.value > NOTABLE]
    return min(notable, key=lambda f: f.auc.value) if notable and expected.low > 0.5 else None
