"""Classes as a regression learns them: the log odds of each against the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.logistic import indicators, logit, sigmoid, softplus
from workup.core.regression import Likelihood, Link
from workup.models.regression.links import Logistic


@dataclass(frozen=True, eq=False)
class Bernoulli(Likelihood):
    case: Floats
    weights: Floats

    @property
    def start(self) -> Floats:
        return logit(np.average(self.case, weights=self.weights, keepdims=True))

    def loss(self, own: Floats, score: Floats) -> float:
        log_odds = own[0] + score
        return float(self.weights @ (softplus(log_odds) - self.case * log_odds))

    def residuals(self, own: Floats, score: Floats) -> Floats:
        return np.tile((self.weights * (self.case - sigmoid(own[0] + score)))[:, None], 2)

    def information(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        risk = sigmoid(own[0] + score)
        spread = np.sqrt(self.weights * risk * (1 - risk))[:, None]
        weighted = np.hstack([spread, terms * spread])
        return np.asarray(weighted.T @ weighted)


@dataclass(frozen=True, eq=False)
class AgainstRest:
    y: Ints
    weights: Floats

    @property
    def likelihoods(self) -> list[Bernoulli]:
        cases = indicators(self.y, int(self.y.max()) + 1).T.copy()
        return [Bernoulli(case, self.weights) for case in cases]

    def link(self, own: Sequence[Floats], scores: Floats) -> tuple[Floats, Link]:
        return np.concatenate(own), Logistic()
