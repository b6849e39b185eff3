"""A validation that contradicts the cross-validated AUC, and so must be read before it."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup.stats import Estimate

NOTABLE = 0.03
"""A loss of AUC that matters."""


@dataclass(frozen=True)
class Setback:
    where: str
    """Follows "AUC", as in "on another table"."""
    auc: Estimate

    @property
    def sentence(self) -> str:
        value, low, high = self.auc.texts
        chance = "" if self.auc.low > 0.5 else " A coin toss could have given that."
        return (
            f"The model did worse {self.where}: AUC {value} (95% interval {low} to {high}).{chance}"
        )


def worst(falls: Iterable[Setback], expected: Estimate) -> Setback | None:
    """A model without a signal has nothing to lose."""
    notable = [fall for fall in falls if expected.value - fall.auc.value > NOTABLE]
    return min(notable, key=lambda f: f.auc.value) if notable and expected.low > 0.5 else None
