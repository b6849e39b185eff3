"""A number as a regression learns it: by least squares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.regression import Let, Likelihood, Link


@dataclass(frozen=True)
class Identity(Link):
    """The score is the prediction, and both ends of its interval until it is calibrated."""

    def __call__(self, scores: Floats) -> Floats:
        return np.tile(scores, 3)

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        return [columns[0]] * 3


@dataclass(frozen=True, eq=False)
class LeastSquares(Likelihood):
    """It is its own `Response`."""

    y: Floats
    weights: Floats

    @property
    def start(self) -> Floats:
        return np.average(self.y, weights=self.weights, keepdims=True)

    def loss(self, own: Floats, score: Floats) -> float:
        return float(self.weights @ np.square(self.y - own[0] - score) / 2)

    def residuals(self, own: Floats, score: Floats) -> Floats:
        return np.tile((self.weights * (self.y - own[0] - score))[:, None], 2)

    def information(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        root = np.sqrt(self.weights)[:, None]
        weighted = np.hstack([root, terms * root])
        return np.asarray(weighted.T @ weighted)

    def dispersion(self, loss: float, parameters: float) -> float:
        """Never quite 0, which a perfect fit would give."""
        return float(max(2 * loss / max(len(self.y) - parameters, 1), 1e-12 * self.y.var()))

    @property
    def likelihoods(self) -> list["LeastSquares"]:
        return [self]

    def link(self, own: Sequence[Floats], scores: Floats) -> tuple[Floats, Link]:
        return own[0], Identity()
