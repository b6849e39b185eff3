"""Risks corrected by a logistic line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from workup.core.arrays import Floats, Ints
from workup.core.logistic import indicators, logit
from workup.core.regression import Let
from workup.models.calibration import PlattScaler
from workup.outcomes.classes.regression import Logistic

EDGE = 1e-4


def _log_odds(risk: Floats) -> Floats:
    return logit(risk[:, 1:] if risk.shape[1] == 2 else risk, edge=EDGE)


@dataclass(frozen=True, eq=False)
class LogisticLine(PlattScaler):
    """Its scores are the log odds of a model's own risks."""

    @classmethod
    def of(cls, held_out: Floats, y: Ints) -> Self:
        return cls.fit(_log_odds(held_out), indicators(y, held_out.shape[1]))

    def __call__(self, predicted: Floats) -> Floats:
        return super().__call__(_log_odds(predicted))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        risks = columns[1:] if len(columns) == 2 else columns
        held = [let("held", f"min(max({risk}, {EDGE}), {1 - EDGE})") for risk in risks]
        lines = zip(self.intercept, self.slope, held, strict=True)
        scores = [let("line", f"{a} + {b} * ln({p} / (1 - {p}))") for a, b, p in lines]
        return Logistic().written(scores, let)
