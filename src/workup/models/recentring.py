"""Keep a regression's mean prediction where it was when a leading predictor is left blank.

A conditional mean is less spread than the values it stands for, and a link is curved, so the risk
at the mean is not the mean risk. Averaging over draws would mend that, but could not be printed.
Moving the filling's constant does too. It asks the fitted model, and never who was measured.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.models.encoding import Encoder
from workup.models.imputation import MOST_PATIENTS, Filled, Imputer

LEADING = 4
TOLERATED = 0.015
"""Of the standard deviation of the predictions: for risks, under one point. Twice as much is
mended in full, and what lies between in part."""
_STEPS, _NUDGE = 3, 0.05


def recentred(
    encoder: Encoder, rows: Filled, predict: Callable[[Floats], Floats], weights: Floats | None
) -> Encoder:
    """For a model of the training `rows`, in which each term has its weight. Often `encoder`."""
    if (imputer := encoder.imputer) is None or weights is None:
        return encoder
    sample = slice(None, None, len(rows.z) // MOST_PATIENTS + 1)
    z, gaps = rows.z[sample], rows.gaps[sample]
    predicted, constant = predict(z), imputer.constant.copy()
    tolerated = TOLERATED * predicted.std(axis=0).max() + 1e-9
    sizes = np.bincount(encoder.source, np.abs(weights) * z.std(axis=0) * ~encoder.gap)
    for column in np.setdiff1d(np.argsort(-sizes)[:LEADING], encoder.source[encoder.gap]):
        terms = np.flatnonzero(encoder.source == column)
        if (measured := ~gaps[:, terms[0]]).any():
            target = predicted[measured].mean(axis=0)
            constant[terms] += _shift(imputer, z[measured], terms, predict, target, tolerated)
    if np.array_equal(constant, imputer.constant):
        return encoder
    return replace(encoder, imputer=replace(imputer, constant=constant))


def _shift(
    imputer: Imputer,
    z: Floats,
    terms: Ints,
    predict: Callable[[Floats], Floats],
    target: Floats,
    tolerated: float,
) -> Floats:
    """Of one predictor's constants, by Gauss-Newton steps. `z` is overwritten."""
    means = (z[:, imputer.neighbours[terms]] * imputer.weights[terms]).sum(axis=2)
    means += imputer.constant[terms]

    def moved(shift: Floats) -> Floats:
        z[:, terms] = np.clip(means + shift, *(end[terms] for end in imputer.limits))
        return np.asarray(predict(z).mean(axis=0) - target)

    shift = np.zeros(len(terms))
    off = moved(shift)
    if (share := min(np.abs(off).max() / tolerated - 1, 1)) <= 0:
        return shift
    slopes = np.array([moved(nudge) - off for nudge in _NUDGE * np.eye(len(terms))]).T / _NUDGE
    if len(terms) > 1:  # A category's shares keep their sum.
        slopes -= slopes.mean(axis=1, keepdims=True)
    # Damped, so that no constant moves far for a gain that would be tolerated anyway.
    inverse = np.linalg.solve(
        slopes.T @ slopes + (2 * tolerated) ** 2 * np.eye(len(terms)), slopes.T
    )
    for _ in range(_STEPS):
        tried = shift - inverse @ off
        tried /= max(1, np.abs(tried).max())
        if np.abs(left := moved(tried)).max() >= np.abs(off).max():
            break
        shift, off = tried, left
    return np.asarray(share * shift)
