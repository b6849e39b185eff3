"""The regressions of every catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import ModelError
from workup.core.regression import Likelihood, Link
from workup.core.words import capital
from workup.models.encoding import Encoder
from workup.models.family import Family, FittedFamily, Grid, Training
from workup.models.regression.basis import KNOTS, Basis, Standardiser
from workup.models.regression.fitting import Solution, with_lasso, with_ridge

Pairs = Sequence[Sequence[str]]
PENALTIES: Grid = {"penalty": (0.3, 3.0, 30.0, 300.0)}


@dataclass(frozen=True, eq=False)
class Regression(FittedFamily):
    basis: Basis
    coefficients: Floats
    """Scores by the terms of the basis."""
    intercept: Floats
    link: Link

    def as_regression(self) -> Self:
        return self

    def through(self, intercept: Floats, slope: Floats, link: Link) -> Self:
        """With each score put through a line, and then into this link."""
        moved = self.coefficients * slope[:, None], self.intercept * slope + intercept
        return type(self)(self.basis, *moved, link)

    @property
    def _width(self) -> int:
        """The encoded columns."""
        return int(self.coefficients.shape[1] - len(self.basis.curved) - len(self.basis.pairs))

    def on(self, columns: Ints) -> Self:
        """For these encoded columns alone, in order. The others' terms must have no weight."""
        basis = self.basis
        curves, pairs = np.isin(basis.curved, columns), np.isin(basis.pairs, columns).all(axis=1)
        curved, paired = map(columns.searchsorted, (basis.curved[curves], basis.pairs[pairs]))
        kept = np.concatenate([np.isin(np.arange(self._width), columns), curves, pairs])
        basis = Basis(curved, basis.knots[curves], paired)
        return replace(self, basis=basis, coefficients=self.coefficients[:, kept])

    def scores(self, z: Floats) -> Floats:
        return np.asarray(self.basis(z) @ self.coefficients.T + self.intercept)

    def predict(self, z: Floats) -> Floats:
        return self.link(self.scores(z))

    def weights(self) -> Floats:
        """The spread of each encoded column's curve, over values as a normal one would have.
        The two columns of a product share its weight."""
        width, sizes = self._width, np.abs(self.coefficients).mean(axis=0)
        spreads = sizes[:width]
        for column in np.unique(self.basis.curved):
            z = np.zeros((4, width))
            z[:, column] = -1.35, -0.4, 0.4, 1.35
            spreads[column] = self.scores(z).std(axis=0).mean()
        np.add.at(spreads, self.basis.pairs, sizes[width + len(self.basis.curved) :, None] / 2)
        return np.asarray(spreads)


@runtime_checkable
class Printable(Protocol):
    """A fitted family that is a regression."""

    def as_regression(self) -> Regression: ...


def ridge(data: Training, *, penalty: float | None = None, interactions: Pairs = ()) -> Regression:
    return spline(data, knots=0, penalty=penalty, interactions=interactions)


def spline(
    data: Training, *, knots: int = KNOTS, penalty: float | None = None, interactions: Pairs = ()
) -> Regression:
    """Straight lines and bends each get a penalty of their own."""
    if knots and knots < 3:
        raise ModelError("A restricted cubic spline needs at least three knots.")
    basis = Basis.of(data, knots, interactions)

    def solve(likelihood: Likelihood, terms: Floats, bends: Ints) -> Solution:
        if penalty == 0:  # Only a penalty can settle a coefficient for every level.
            terms = terms * ~_references(data, basis)
        return with_ridge(likelihood, terms, bends, penalty, _repeats(data))

    return _fitted(data, basis, solve)


def lasso(data: Training, *, penalty: float | None = None, interactions: Pairs = ()) -> Regression:
    def solve(likelihood: Likelihood, terms: Floats, _: Ints) -> Solution:
        return with_lasso(likelihood, terms, penalty, _repeats(data))

    return _fitted(data, Basis.of(data, 0, interactions), solve)


def regression(
    title: str, learn: Callable[..., FittedFamily], grid: Grid = PENALTIES, **more: Any
) -> Family:
    return Family(title, learn, 0.004, (grid,), is_regression=True, linear=True, **more)


def spline_and_lasso(method: str) -> dict[str, Family]:
    """Their entries in a catalogue whose `method` is, say, "logistic regression"."""
    return {
        "spline": regression(f"{capital(method)} with splines", spline, {"knots": (3, 5)}),
        "lasso": regression(f"Lasso {method}", lasso, {"penalty": (1.0, 3.0, 10.0, 30.0)}),
    }


def _repeats(data: Training) -> float:
    return len(data.cohort) / data.cohort.patients


def _straighten_gaps(terms: Floats, data: Training, basis: Basis) -> None:
    """Filled values crowd near the mean, where a curve would bend to learn who was measured."""
    gaps = np.isnan(data.cohort.x[:, Encoder.fit(data.cohort).source[basis.curved]])
    for k in np.flatnonzero(gaps.any(axis=0)):
        straight, cubic, blank = (
            terms[:, basis.curved[k]],
            terms[:, data.z.shape[1] + k],
            gaps[:, k],
        )
        apart, measured = straight - straight[~blank].mean(), cubic[~blank]
        slope = apart[~blank] @ measured / (apart[~blank] @ apart[~blank])
        cubic[blank] = measured.mean() + slope * apart[blank]


def _references(data: Training, basis: Basis) -> Bools:
    """The terms of each category's commonest level, which the others are set against."""
    encoder = Encoder.fit(data.cohort)
    is_reference = np.zeros(len(encoder.source), bool)
    for place in np.flatnonzero(np.bincount(encoder.source, ~np.isnan(encoder.level)) > 1):
        own = np.flatnonzero(encoder.source == place)
        counts = (data.cohort.x[:, [place]] == encoder.level[own]).sum(axis=0)
        is_reference[own[counts.argmax()]] = True
    products = is_reference[basis.pairs].any(axis=1)
    return np.concatenate([is_reference, np.zeros(len(basis.curved), bool), products])


def _fitted(
    data: Training, basis: Basis, solve: Callable[[Likelihood, Floats, Ints], Solution]
) -> Regression:
    terms = basis(data.z)
    _straighten_gaps(terms, data, basis)
    standardiser = Standardiser.of(terms, basis)
    terms = standardiser(terms)
    weights = np.ones(len(terms)) if data.weights is None else data.weights
    response = data.cohort.schema.outcome.response(data.y, weights)
    found = [solve(likelihood, terms, standardiser.bends) for likelihood in response.likelihoods]
    intercept, link = response.link(
        [s.own for s in found], np.column_stack([s.score for s in found])
    )
    coefficients = np.array([solution.coefficients for solution in found])
    return Regression(basis, *standardiser.undone(coefficients, intercept), link)
