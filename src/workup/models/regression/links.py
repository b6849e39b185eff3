"""From log odds to the probability of each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import probabilities, sigmoid
from workup.core.regression import Let, Link


@dataclass(frozen=True)
class Logistic(Link):
    """From the log odds of the second of two classes, or of each against the rest."""

    def __call__(self, scores: Floats) -> Floats:
        return probabilities(sigmoid(scores))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        risks = [f"1 / (1 + exp(-{score}))" for score in columns]
        if len(risks) == 1:
            return [f"1 - {risks[0]}", risks[0]]
        return _shares([let("p", risk) for risk in risks], let)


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
