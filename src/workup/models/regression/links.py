"""From log odds to the probability of each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import probabilities, sigmoid
from workup.core.regression import Let, Link

PRIOR_SD = 0.3
"""Of the normal priors on the logarithms of `Tempered`'s factors and power."""
TINY = 1e-300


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


@dataclass(frozen=True, eq=False)
class Tempered(Link):
    """Calibrates the probabilities of several classes: each is raised to one `power` and has a
    factor of its own, so that they stay shares of a weight for each class."""

    log_factors: Floats
    power: float

    @classmethod
    def of(cls, held_out: Floats, observed: Floats, weight: float = 1.0) -> Self:
        """Each row counts `weight` times against priors that change nothing."""
        from scipy.optimize import minimize

        logs = _logs(held_out)

        def cost(at: Floats) -> tuple[float, Floats]:
            fitted = cls(at[:-1], np.exp(at[-1]))(held_out)
            miss = weight * (fitted - observed)
            slope = np.append(miss.sum(axis=0), np.exp(at[-1]) * (miss * logs).sum())
            loss = -weight * (observed * np.log(fitted)).sum() + at @ at / (2 * PRIOR_SD**2)
            return loss, slope + at / PRIOR_SD**2

        at = minimize(cost, np.zeros(held_out.shape[1] + 1), jac=True, method="BFGS").x
        return cls(at[:-1], float(np.exp(at[-1])))

    def __call__(self, predicted: Floats) -> Floats:
        scores = self.log_factors + self.power * _logs(predicted)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True)) + TINY
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        pairs = zip(self.log_factors, columns, strict=True)
        return _shares([f"exp({a} + {self.power} * ln({risk}))" for a, risk in pairs], let)


def _logs(predicted: Floats) -> Floats:
    return np.asarray(np.log(predicted + TINY))


def _shares(parts: Sequence[str], let: Let) -> list[str]:
    total = let("total", " + ".join(parts))
    return [f"{part} / {total}" for part in parts]
