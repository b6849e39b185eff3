"""An unpenalised fit, with standard errors where they exist."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.regression import Likelihood
from workup.models.regression.fitting import Solution, with_ridge

RUNAWAY = 50
"""A standard error above this, on the scale of a score, is that of a coefficient without end."""


@dataclass(frozen=True, eq=False)
class Design:
    """The terms that do not follow from others, centred and scaled."""

    free: Ints
    scale: Floats
    following: Floats
    """Free terms by all terms: how the latter move when one of the former moves by 1."""
    correlation: Floats
    """Of the free terms."""

    @classmethod
    def of(cls, terms: Floats, order: Ints) -> Self:
        """Only the terms in `order` may be free. Of those that repeat one another, the first is."""
        centred = terms - terms.mean(axis=0)
        gram = centred.T @ centred
        rest, free = gram.copy(), []
        for j in order:
            if rest[j, j] > 1e-9 * gram[j, j] + 1e-20 * len(terms):
                free.append(j)
                rest -= np.outer(rest[j], rest[j]) / rest[j, j]
        following = np.linalg.solve(gram[np.ix_(free, free)], gram[free])
        scale = np.sqrt(np.diag(gram)[free] / len(terms))
        correlation = gram[np.ix_(free, free)] / np.outer(scale, scale) / len(terms)
        return cls(np.array(free, np.int64), scale, following, correlation)

    def __call__(self, terms: Floats) -> Floats:
        return np.asarray(terms[:, self.free] / self.scale)

    def inflation(self, changes: Floats, own: Bools) -> Floats:
        """How many times the variance of these changes' effects grows, when the other terms are
        held fixed while the `own` ones change: the variance inflation factor."""
        scaled, own = self(changes), own[self.free]
        whole, alone = (
            (scaled[:, k] * np.linalg.solve(self.correlation[np.ix_(k, k)], scaled[:, k].T).T)
            for k in (np.ones_like(own), own)
        )
        return np.asarray(whole.sum(axis=1) / np.maximum(alone.sum(axis=1), 1e-300))


@dataclass(frozen=True, eq=False)
class Refit:
    coefficients: Floats
    covariance: Floats
    """It allows for patients who have several rows."""
    plain: Floats
    """The covariance without that, in units of the dispersion."""
    freedom: float
    """Infinite unless the dispersion was estimated."""

    @classmethod
    def of(cls, likelihood: Likelihood, terms: Floats, patient: Ints) -> Self:
        (rows, width), centred = terms.shape, terms - terms.mean(axis=0)
        fit = with_ridge(likelihood, centred, np.zeros(width, np.int64), 0.0)
        near, dispersion = fit.quadratic(), fit.dispersion(width)
        plain: Any = np.linalg.inv(near.curvature)
        left = rows - width - len(fit.own)
        covariance, patients = plain * dispersion, len(np.unique(patient))
        if patients < rows:
            pulls = _by_patient(fit, near.follow[:, 1:], patient) @ plain
            covariance = patients / (patients - 1) * (rows - 1) / left * pulls.T @ pulls
        freedom = np.inf if dispersion == 1 else min(left, patients - 1)
        return cls(fit.coefficients, covariance, plain, freedom)

    def __call__(self, changes: Floats) -> tuple[Floats, Floats]:
        """The effect of each row of `changes` in the terms, and its variance; NaN where the
        likelihood has no maximum, but rises for ever as the effect runs off."""
        is_finite = ((changes @ self.plain) * changes).sum(axis=1) < RUNAWAY**2
        variances = np.abs((changes @ self.covariance * changes).sum(axis=1))
        return np.where(is_finite, changes @ self.coefficients, np.nan), variances


def _by_patient(fit: Solution, follow: Floats, patient: Ints) -> Floats:
    """Each patient's pull on the coefficients, with the likelihood's own parameters following."""
    pulls, own = fit.likelihood.pulls(fit.own, fit.score, fit.terms), len(fit.own)
    summed = np.zeros((patient.max() + 1, fit.terms.shape[1]))
    np.add.at(summed, patient, pulls[:, own:] - pulls[:, :own] @ follow)
    return summed
