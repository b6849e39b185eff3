"""The regressions of every catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.errors import ModelError
from workup.core.regression import Likelihood, Link
from workup.core.words import capital
from workup.models.encoding import Encoder
from workup.models.family import Family, FittedFamily, Grid, Training
from workup.models.regression.basis import Basis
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

    def scores(self, z: Floats) -> Floats:
        return np.asarray(self.basis(z) @ self.coefficients.T + self.intercept)

    def predict(self, z: Floats) -> Floats:
        return self.link(self.scores(z))

    def weights(self) -> Floats:
        """The spread of each encoded column's curve, over values as a normal one would have."""
        width = self.coefficients.shape[1] - len(self.basis.curved) - len(self.basis.pairs)
        spreads = np.abs(self.coefficients[:, :width]).mean(axis=0)
        for column in np.unique(self.basis.curved):
            z = np.zeros((4, width))
            z[:, column] = -1.35, -0.4, 0.4, 1.35
            spreads[column] = self.scores(z).std(axis=0).mean()
        return np.asarray(spreads)


@runtime_checkable
class Printable(Protocol):
    """A fitted family that is a regression."""

    def as_regression(self) -> Regression: ...


def ridge(data: Training, *, penalty: float | None = None, interactions: Pairs = ()) -> Regression:
    return spline(data, knots=0, penalty=penalty, interactions=interactions)


def spline(
    data: Training, *, knots: int = 4, penalty: float | None = None, interactions: Pairs = ()
) -> Regression:
    """Straight lines and bends each get a penalty of their own."""
    if knots and knots < 3:
        raise ModelError("A restricted cubic spline needs at least three knots.")

    def solve(likelihood: Likelihood, terms: Floats, bends: Ints) -> Solution:
        return with_ridge(likelihood, terms, bends, penalty, _repeats(data))

    return _fitted(data, Basis.of(data, knots, interactions), solve)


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
        cubic[blank] = np.polyval(np.polyfit(straight[~blank], cubic[~blank], 1), straight[blank])


def _fitted(
    data: Training, basis: Basis, solve: Callable[[Likelihood, Floats, Ints], Solution]
) -> Regression:
    """A cubic term is fitted without its straight part, so that its penalty falls on the bend."""
    terms, width = basis(data.z), data.z.shape[1]
    _straighten_gaps(terms, data, basis)
    centre = terms.mean(axis=0)
    terms, cubic = terms - centre, slice(width, width + len(basis.curved))
    straight = terms[:, basis.curved]
    slopes = (terms[:, cubic] * straight).sum(axis=0) / (straight * straight).sum(axis=0)
    terms[:, cubic] -= slopes * straight
    spreads = terms[:, cubic].std(axis=0)
    terms[:, cubic] /= spreads
    bends = np.zeros(len(centre), dtype=np.int64)
    bends[cubic] = 1

    weights = np.ones(len(terms)) if data.weights is None else data.weights
    response = data.cohort.schema.outcome.response(data.y, weights)
    found = [solve(likelihood, terms, bends) for likelihood in response.likelihoods]
    intercept, link = response.link(
        [s.own for s in found], np.column_stack([s.score for s in found])
    )

    coefficients = np.array([solution.coefficients for solution in found])
    coefficients[:, cubic] /= spreads
    np.subtract.at(coefficients.T, basis.curved, (coefficients[:, cubic] * slopes).T)
    return Regression(basis, coefficients, intercept - coefficients @ centre, link)
