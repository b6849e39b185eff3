"""A validation that contradicts the cross-validated AUC, and so must be read before it."""

from collections.abc import Iterable
from dataclasses import dataclass

from workup.stats import Estimate
from workup.stats.meta import Pooled

NOTABLE = 0.03
"""A loss of AUC that matters."""


@dataclass(frozen=True)
class Setback:
    where: str
    """Follows "AUC", as in "on another table"."""
    auc: Estimate | Pooled

    @property
    def sentence(self) -> str:
        auc = self.auc
        chance = "" if auc.low > 0.5 else " A coin toss could have given that."
        return (
            f"The model did worse {self.where}: AUC {auc.value:.2f} (95% interval {auc.low:.2f} "
            f"to {auc.high:.2f}).{chance}"
        )


def worst(falls: Iterable[Setback], expected: Estimate) -> Setback | None:
    """A model without a signal has nothing to lose."""
    notable = [fall for fall in falls if expected.value - fall.auc.value > NOTABLE]
    return min(notable, key=lambda f: f.auc.value) if notable and expected.low > 0.5 else None
