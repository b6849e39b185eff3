"""Forward selection of whole predictors, by score tests, for any kind of outcome.

Each step takes the predictor that adds most to those already chosen, so one that repeats them adds
little. Its levels, or its straight and cubic terms, enter together. One matrix of information tests
every candidate, and only the winner is fitted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.regression import Response
from workup.models.encoding import Encoder
from workup.models.family import Training
from workup.models.regression.basis import KNOTS, Basis, Standardiser
from workup.models.regression.fitting import USUAL_VARIANCE, Solution, with_ridge

RIDGES = np.array([4.0, 1 / USUAL_VARIANCE])
"""On a straight term and on a bend, while a predictor is tested."""
MOST_TESTED = 60
"""Terms in one step: those of the predictors that go most with the residuals."""


@dataclass(frozen=True, eq=False)
class CandidateTerms:
    """A gap is at each term's mean. Filled from other predictors, it would borrow their merit."""

    encoder: Encoder
    basis: Basis
    standardiser: Standardiser

    @classmethod
    def of(cls, train: Cohort) -> tuple[Self, Floats]:
        """With those of the training rows."""
        encoder = replace(Encoder.fit(train), imputer=None)
        z = _with_gaps(encoder, train.x)
        basis = Basis.of(Training(z, train.y, 0, train, 0), KNOTS)
        standardiser = Standardiser.of(terms := basis(z), basis)
        return cls(encoder, basis, standardiser), np.asfortranarray(standardiser(terms))

    def __call__(self, x: Floats) -> Floats:
        return self.standardiser(self.basis(_with_gaps(self.encoder, x)))

    @cached_property
    def source(self) -> Ints:
        """Each term's predictor."""
        return self.basis.predictors(self.encoder.source)[:, 0]


def _with_gaps(encoder: Encoder, x: Floats) -> Floats:
    rows = encoder.filled(x)
    return np.where(rows.gaps, np.nan, rows.z)


@dataclass(frozen=True, eq=False)
class Submodel:
    """The regression on the predictors chosen so far."""

    places: tuple[int, ...]
    """In the order in which they entered."""
    terms: Ints
    solutions: Sequence[Solution]
    """One for each score."""
    gain: float = np.inf
    """What the last predictor added to the log likelihood, less its degrees of freedom. Above 0,
    it lowered the AIC."""


class ForwardSelection:
    """Iterating gives ever larger models. The predictors named `first` enter before any other."""

    def __init__(self, train: Cohort, first: Sequence[str] = ()) -> None:
        outcome = train.schema.outcome
        self.candidates, self._terms = CandidateTerms.of(train)
        self.outputs, y = outcome.learnable(train.y)
        weights = np.ones(len(train)) if train.weights is None else train.weights
        self.response: Response = outcome.response(outcome.for_selection(y), weights)
        self._first = [train.schema.index(name) for name in first if name in train.schema.names]
        self._source, self._bends = self.candidates.source, self.candidates.standardiser.bends
        self._sizes = np.bincount(self._source)
        self._squares = np.einsum("ij,ij->j", self._terms, self._terms) + 1e-9
        self._repeats = len(train) / train.patients
        nothing = np.zeros(0, np.int64)
        nulls = [Solution.null(each, self._terms[:, nothing]) for each in self.response.likelihoods]
        self._null = Submodel((), nothing, nulls)

    def __iter__(self) -> Iterator[Submodel]:
        model = self._null
        for place in self._first:
            yield (model := self._with(model, place, np.inf))
        while len(model.places) < len(self._sizes):
            is_tested = self._shortlist(model)
            gains = np.where(is_tested, self._gains(model, is_tested), -np.inf)
            yield (model := self._with(model, int(gains.argmax()), float(gains.max())))

    def alone(self) -> Ints:
        """The predictors from the strongest down, each judged without the others."""
        return np.argsort(-self._rough_gains(self._null), kind="stable")

    def _rough_gains(self, model: Submodel) -> Floats:
        """By predictor, as if no term went with any other."""
        statistics = np.zeros(len(self._source))
        for fit in model.solutions:
            residuals = fit.likelihood.residuals(fit.own, fit.score)[:, -1]
            spread = (residuals.var() + 1e-300) * self._repeats
            statistics += (residuals @ self._terms) ** 2 / self._squares / spread / 2 - 1
        return np.asarray(np.bincount(self._source, statistics), np.float64)

    def _shortlist(self, model: Submodel) -> Bools:
        is_tested = ~np.isin(np.arange(len(self._sizes)), model.places)
        if self._sizes[is_tested].sum() > MOST_TESTED:
            order = np.argsort(-self._rough_gains(model), kind="stable")
            order = order[is_tested[order]]
            is_tested[order[1:][self._sizes[order].cumsum()[1:] > MOST_TESTED]] = False
        return is_tested

    def _gains(self, model: Submodel, is_tested: Bools) -> Floats:
        """By predictor: its `Submodel.gain`, as the score test estimates it."""
        new, count = np.flatnonzero(is_tested[self._source]), len(model.terms)
        used, source, gains = np.append(model.terms, new), self._source[new], np.zeros(len(new))
        ridge, terms = RIDGES[self._bends[used]], self._terms[:, used]
        for fit in model.solutions:
            near = fit.widened(terms).quadratic()
            whole = np.column_stack([near.curvature + np.diag(ridge), near.target])
            explained = np.linalg.solve(whole[:count, :count], whole[:count, count:])
            left = whole[count:, count:] - whole[count:, :count] @ explained
            inverse, slope = np.linalg.inv(left[:, :-1] * (source == source[:, None])), left[:, -1]
            gains += slope * (inverse @ slope) / (2 * fit.dispersion(count) * self._repeats)
            gains -= 1 - ridge[count:] * np.diag(inverse)
        return np.asarray(np.bincount(source, gains, len(is_tested)), np.float64)

    def _with(self, model: Submodel, place: int, gain: float) -> Submodel:
        used = np.append(model.terms, np.flatnonzero(self._source == place))
        terms, bends = self._terms[:, used], self._bends[used]
        solutions = [
            with_ridge(fit.likelihood, terms, bends, None, self._repeats, fit.widened(terms))
            for fit in model.solutions
        ]
        return Submodel((*model.places, place), used, solutions, gain)
