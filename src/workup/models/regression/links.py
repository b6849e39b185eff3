"""From log odds to the probability of each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import probabilities, sigmoid
from workup.core.regression import Let, Link, held


@dataclass(frozen=True)
class Logistic(Link):
    """From the log odds of the second of two classes, or of each against the rest."""

    low: float = -np.inf
    high: float = np.inf
    """Where a calibration line has been folded in, it holds the log odds within these."""

    def __call__(self, scores: Floats) -> Floats:
        return probabilities(sigmoid(np.clip(scores, self.low, self.high)))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        risks = [f"1 / (1 + exp(-{held(score, self.low, self.high)}))" for score in columns]
        if len(risks) == 1:
            return [f"1 - {risks[0]}", risks[0]]
        return _shares([let("p", risk) for risk in risks], let)

    def moved(self, intercept: float, slope: float, reach: float = np.inf) -> "Logistic":
        """For a score that is first held within `reach` of 0, and then put through this line."""
        ends = intercept + slope * np.clip([self.low, self.high], -reach, reach)
        return Logistic(*ends.tolist())


@dataclass(frozen=True)
class Softmax(Link):
    is_joint = True

    def __call__(self, scores: Floats) -> Floats:
        return probabilities(np.exp(scores - scores.max(axis=1, keepdims=True)))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        return _shares([f"exp({score})" for score in columns], let)


def _shares(parts: Sequence[str], let: Let) -> list[str]:
    total = let("total", " + ".join(parts))
    return [f"{part} / {total}" for part in parts]
