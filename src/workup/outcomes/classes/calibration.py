"""Risks corrected by a logistic line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.logistic import indicators, logit
from workup.core.regression import Let, Link
from workup.models.calibration import PlattScaler, shrunk_line
from workup.models.regression.links import Logistic
from workup.outcomes.classes.regression import Bernoulli

EDGE = 1e-4
"""A risk is held this far from 0 and 1, so that no one patient sets the line."""
TIE_BREAK = 1e-12
"""Of the log odds beyond the edge: it keeps those patients in order, and shows in no risk."""


def _log_odds(risk: Floats) -> Floats:
    own = risk[:, 1:] if risk.shape[1] == 2 else risk
    held, free = logit(own, edge=EDGE), np.clip(own, 1e-300, 1 - 1e-16)
    return np.asarray(held + TIE_BREAK * (np.log(free / (1 - free)) - held))


@dataclass(frozen=True, eq=False)
class LogisticLine(PlattScaler, Link):
    """Its scores are the log odds of a model's own risks."""

    @classmethod
    def of(cls, held_out: Floats, y: Ints, weight: float = 1.0) -> Self:
        """A class that these rows lack, or that they all have, is left as it is."""
        scores, cases = _log_odds(held_out).T, indicators(y, held_out.shape[1]).T
        intercept, slope = np.zeros(len(scores)), np.ones(len(scores))
        for k, (score, case) in enumerate(zip(scores, cases, strict=True)):
            if weight and 0 < case.sum() < len(case):
                centre = score.mean()
                own, slope[k] = shrunk_line(
                    Bernoulli(case, np.ones(len(y))), score - centre, weight
                )
                intercept[k] = own[0] - slope[k] * centre
        return cls(intercept, slope)

    def __call__(self, predicted: Floats) -> Floats:
        return super().__call__(_log_odds(predicted))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        risks = columns[1:] if len(columns) == 2 else columns
        held = [let("held", f"min(max({risk}, {EDGE}), {1 - EDGE})") for risk in risks]
        lines = zip(self.intercept, self.slope, held, strict=True)
        scores = [let("line", f"{a} + {b} * ln({p} / (1 - {p}))") for a, b, p in lines]
        return Logistic().written(scores, let)

    def folded(self, link: Link) -> tuple[Floats, Floats, Link] | None:
        is_one_line = isinstance(link, Logistic) and len(self.slope) == 1
        return (self.intercept, self.slope, link) if is_one_line else None
