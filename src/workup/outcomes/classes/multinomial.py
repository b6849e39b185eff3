"""The risks of more than two classes, moved to another population."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.regression import Let, Link
from workup.models.calibration import SLOPE_SD
from workup.outcomes.classes.calibration import EDGE

SHIFT_SD = 10.0
"""Of the normal prior on each intercept. It only settles their common level, which cancels."""


@dataclass(frozen=True, eq=False)
class MultinomialLine(Link):
    """Each risk is raised to one power and given a weight of its own, and they then sum to 1.

    Unlike a line for each class against the rest, it leaves every class right on average.
    """

    intercepts: Floats
    slope: float

    @classmethod
    def of(cls, predicted: Floats, y: Ints, weight: float = 1.0) -> Self:
        """Each row counts `weight` times against the prior on the logarithm of the slope."""
        from scipy.optimize import minimize  # Scoring new patients does without SciPy.

        logs, cases = np.log(np.maximum(predicted, EDGE)), np.eye(predicted.shape[1])[y]
        priors = np.append(np.full(predicted.shape[1], SHIFT_SD), SLOPE_SD) ** -2

        def cost(at: Floats) -> tuple[float, Floats]:
            risks = cls(at[:-1], np.exp(at[-1]))(predicted)
            miss = weight * (risks - cases)
            loss = -weight * np.sum(cases * np.log(np.maximum(risks, 1e-300)))
            pull = np.append(miss.sum(axis=0), np.exp(at[-1]) * np.sum(miss * logs))
            return loss + priors @ at**2 / 2, pull + priors * at

        bounds = [(None, None)] * predicted.shape[1] + [(-4, 4)]
        found = minimize(cost, np.zeros(len(priors)), jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(found[:-1], float(np.exp(found[-1])))

    def __call__(self, predicted: Floats) -> Floats:
        scores = self.intercepts + self.slope * np.log(np.maximum(predicted, EDGE))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        odds = [
            let("odds", f"exp({intercept} + {self.slope} * ln(max({risk}, {EDGE})))")
            for intercept, risk in zip(self.intercepts, columns, strict=True)
        ]
        total = let("total", " + ".join(odds))
        return [f"{own} / {total}" for own in odds]
