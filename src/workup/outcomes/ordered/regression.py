"""Proportional odds: one score moves the log odds of every level or higher alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.logistic import logit, sigmoid
from workup.core.regression import Let, Likelihood, Link
from workup.outcomes.ordered.levels import from_cuts, reached, written_from_cuts

NEVER = 40.0
"""Log odds that stand for certainty, beyond the levels that the training rows hold."""


@dataclass(frozen=True, eq=False)
class CumulativeLogit(Link):
    cuts: Floats
    """The log odds of each level or higher, from the second level up, at a score of 0."""

    def __call__(self, scores: Floats) -> Floats:
        return from_cuts(sigmoid(scores + self.cuts))

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        risks = [let("p", f"1 / (1 + exp(-({columns[0]} + {cut})))") for cut in self.cuts]
        return written_from_cuts(risks)


@dataclass(frozen=True, eq=False)
class ProportionalOdds(Likelihood):
    """Its own parameters are the cuts between the levels that occur. It is its own `Response`."""

    y: Ints
    weights: Floats
    levels: int

    @cached_property
    def _seen(self) -> Ints:
        return np.unique(self.y)

    @cached_property
    def _rank(self) -> Ints:
        return np.asarray(self._seen.searchsorted(self.y))

    @cached_property
    def _sides(self) -> tuple[Floats, Floats]:
        """Rows by cuts: 1 at the cut just below each row's level; and at that just above."""
        levels = np.eye(len(self._seen))[self._rank]
        return levels[:, 1:], levels[:, :-1]

    @property
    def start(self) -> Floats:
        return logit(np.average(reached(self._rank, len(self._seen)), 0, self.weights))

    def _risks(self, own: Floats, score: Floats) -> tuple[Floats, Floats, Floats]:
        """Of each row's level or higher, of a higher one, and of that very level."""
        cuts = np.concatenate([[np.inf], own, [-np.inf]])
        below, above = cuts[self._rank] + score, cuts[self._rank + 1] + score
        at_least, more = sigmoid(below), sigmoid(above)
        # As a product, the difference of two risks near 1 keeps its digits.
        return at_least, more, at_least * sigmoid(-above) * -np.expm1(above - below)

    def loss(self, own: Floats, score: Floats) -> float:
        if (np.diff(own) >= 0).any():
            return np.inf
        return float(-self.weights @ np.log(self._risks(own, score)[2]))

    def _slopes(self, own: Floats, score: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The first two `_risks`, and the slope of each over the third."""
        at_least, more, exactly = self._risks(own, score)
        exactly = np.maximum(exactly, 1e-300)
        return at_least, more, at_least * (1 - at_least) / exactly, more * (1 - more) / exactly

    def residuals(self, own: Floats, score: Floats) -> Floats:
        (at_least, more, up, down), (below, above) = self._slopes(own, score), self._sides
        in_cuts = below * up[:, None] - above * down[:, None]
        return np.column_stack([in_cuts, 1 - at_least - more]) * self.weights[:, None]

    def information(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        (at_least, more, up, down), (below, above) = self._slopes(own, score), self._sides
        lower, upper = (self.weights * risk * (1 - risk) for risk in (at_least, more))
        gaps, spread = below - above, below * lower[:, None] + above * upper[:, None]
        cuts = np.diag(spread.sum(axis=0)) + (gaps.T * (self.weights * up * down)) @ gaps
        crossed, weighted = spread.T @ terms, terms * np.sqrt(lower + upper)[:, None]
        return np.block([[cuts, crossed], [crossed.T, weighted.T @ weighted]])

    @property
    def likelihoods(self) -> list["ProportionalOdds"]:
        return [self]

    def link(self, own: Sequence[Floats], scores: Floats) -> tuple[Floats, Link]:
        """A level that does not occur gets no risk."""
        cuts = np.concatenate([[NEVER], own[0], [-NEVER]])
        return np.zeros(1), CumulativeLogit(cuts[self._seen.searchsorted(range(1, self.levels))])
