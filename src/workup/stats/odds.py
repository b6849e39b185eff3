"""Unpenalised logistic regression, with standard errors where they exist."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.logistic import newton, sigmoid

STEPS = 60


@dataclass(frozen=True, eq=False)
class Refit:
    """One entry for each term, the intercept apart; NaN for a repeated or separating one."""

    coefficients: Floats
    errors: Floats
    repeated: Bools
    """The term follows from those before it."""
    separating: Bools
    """The likelihood has no maximum: it rises for ever as this coefficient runs off."""


def refit(terms: Floats, outcome: Floats, patient: Ints) -> Refit:
    """`terms` should be on one scale. Errors allow for patients who have several rows."""
    whole = np.column_stack([np.ones(len(terms)), terms])
    free = _independent(whole)
    z = whole[:, free]
    for (earlier, worse, *_), fit in islice(pairwise(newton(z, outcome, ridge=1e-10)), STEPS):
        coefficients, loss, curvature, _ = fit
        # A coefficient runs off if it still moves once the fit has stopped improving.
        running = np.abs(coefficients - earlier) > 0.01
        if worse - loss < 1e-7:
            break
    fitted, covariance = sigmoid(z @ coefficients), np.linalg.inv(curvature)
    running |= (loss < 0.01) | (np.diag(covariance) > 1e7)
    patients = int(patient.max()) + 1
    if patients < len(z):
        pulls = np.zeros((patients, z.shape[1]))
        np.add.at(pulls, patient, z * (outcome - fitted)[:, None])
        small_sample = patients / (patients - 1) * (len(z) - 1) / (len(z) - z.shape[1])
        covariance = small_sample * (pulls @ covariance).T @ (pulls @ covariance)
    found = np.full((2, len(free)), np.nan)
    found[:, free] = np.where(running, np.nan, [coefficients, np.sqrt(np.abs(np.diag(covariance)))])
    return Refit(found[0, 1:], found[1, 1:], ~free[1:], (free & np.isnan(found[0]))[1:])


def _independent(z: Floats) -> Bools:
    """The columns that do not follow from earlier ones."""
    rest, free = z.T @ z, np.zeros(z.shape[1], dtype=bool)
    for j, size in enumerate(np.diag(rest).copy()):
        if rest[j, j] > 1e-9 * size:
            free[j] = True
            rest = rest - np.outer(rest[j], rest[j]) / rest[j, j]
    return free
