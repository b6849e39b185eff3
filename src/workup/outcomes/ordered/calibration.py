"""Risks corrected by a logistic line at each cut, all with one slope."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.logistic import logit, sigmoid
from workup.core.regression import Let, Link
from workup.outcomes.ordered.levels import at_cuts, from_cuts, reached, written_from_cuts
from workup.outcomes.ordered.regression import CumulativeLogit

EDGE = 1e-4
PRIOR_SD = 0.3
"""Of the normal priors on the logarithm of the slope, and on the shift at each cut."""
ELSEWHERE_SD = 2.0
"""Of that shift in another population. It only keeps a level that nobody had from vanishing."""


@dataclass(frozen=True, eq=False)
class ParallelLines(Link):
    intercepts: Floats
    slope: float

    @classmethod
    def of(cls, held_out: Floats, y: Ints, weight: float = 1.0, shift_sd: float = PRIOR_SD) -> Self:
        """Each row counts `weight` times against the priors. A patient's cuts say much the same
        about the slope, so for that they count as the root of their number."""
        scores = logit(at_cuts(held_out), EDGE)
        centres, cuts = scores.mean(axis=0), scores.shape[1]
        apart, cases = scores - centres, reached(y, cuts + 1)
        priors = np.append(np.full(cuts, shift_sd**-2), np.sqrt(cuts) / PRIOR_SD**2)
        at = np.zeros(cuts + 1)
        for _ in range(20):  # Newton's method, in short steps.
            scaled = np.exp(at[-1]) * apart
            risks = sigmoid(centres + at[:-1] + scaled)
            miss, spread = weight * (cases - risks), weight * risks * (1 - risks)
            curvature = np.diag(priors + np.append(spread.sum(axis=0), (spread * scaled**2).sum()))
            curvature[-1, :-1] = curvature[:-1, -1] = (spread * scaled).sum(axis=0)
            pull = np.append(miss.sum(axis=0), (miss * scaled).sum()) - priors * at
            step = np.linalg.solve(curvature, pull)
            at += step / max(1, 2 * abs(step).max())
            if abs(step).max() < 0.01:
                break
        slope = float(np.exp(at[-1]))
        return cls(centres + at[:-1] - slope * centres, slope)

    def __call__(self, predicted: Floats) -> Floats:
        """Where lines cross, a higher level takes the risk of the one below."""
        risks = sigmoid(self.intercepts + self.slope * logit(at_cuts(predicted), EDGE))
        return from_cuts(np.minimum.accumulate(risks, axis=1))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        risks: list[str] = []
        for intercept, risk in zip(self.intercepts, columns[-len(self.intercepts) :], strict=True):
            held = let("held", f"min(max({risk}, {EDGE}), {1 - EDGE})")
            line = let("line", f"{intercept} + {self.slope} * ln({held} / (1 - {held}))")
            own = f"1 / (1 + exp(-{line}))"
            risks.append(let("p", f"min({own}, {risks[-1]})" if risks else own))
        return written_from_cuts(risks)

    def folded(self, link: Link) -> tuple[Floats, Floats, Link] | None:
        if not isinstance(link, CumulativeLogit):
            return None
        cuts = np.minimum.accumulate(self.intercepts + self.slope * link.cuts)
        return np.zeros(1), np.array([self.slope]), CumulativeLogit(cuts)
