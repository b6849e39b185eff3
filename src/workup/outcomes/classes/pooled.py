"""Measures that pool the folds of one repeat, for many draws of patients at once."""

import numpy as np

from workup.core.arrays import Bools, Draws, Floats, Ints
from workup.core.estimate import Z, ratio
from workup.core.logistic import logit, regress, sigmoid
from workup.outcomes.classes.ranking import gathered


def totals(terms: Floats, weights: Draws) -> Floats:
    """Each column of `terms` (rows by columns) summed in each draw: columns by draws."""
    sums = (terms.T.astype(np.float32) @ weights).astype(np.float64)
    sums[:, 0] = weights[:, 0].astype(np.float64) @ terms  # The value itself, in full precision.
    return sums


def calibration(risk: Floats, outcome: Floats, weights: Draws) -> tuple[Floats, Floats]:
    """Slope, and intercept with the slope held at 1.

    Each draw takes one Newton step from the fit to all rows, in place of a fit of its own.
    """
    score, ones = logit(risk), np.ones(len(risk))
    own = weights[:, 0].astype(np.float64)
    line = regress(np.column_stack([ones, score]), outcome, weights=own)
    shift = regress(ones[:, None], outcome, score, own)[0]
    with np.errstate(invalid="ignore"):
        on_line, shifted = sigmoid(line[0] + line[1] * score), sigmoid(shift + score)
    miss, spread = outcome - on_line, on_line * (1 - on_line)
    terms = [miss, miss * score, spread, spread * score, spread * score**2]
    terms += [outcome - shifted, shifted * (1 - shifted)]
    g0, g1, h00, h01, h11, gradient, curvature = totals(np.column_stack(terms), weights)
    slope = line[1] + ratio(h00 * g1 - h01 * g0, h00 * h11 - h01**2)
    return slope, shift + ratio(gradient, curvature)


def confusion(truth: Ints, decision: Ints, classes: int, weights: Draws) -> Floats:
    """Counts: true class by decided class by draw."""
    cell = truth * classes + decision
    counts = gathered(weights, np.arange(len(cell)), cell, classes**2).astype(np.float64)
    counts[:, 0] = np.bincount(cell, weights[:, 0], classes**2)  # The value, in full precision.
    return counts.reshape(classes, classes, -1)


def decision_measures(counts: Floats) -> dict[str, Floats]:
    """With more than two classes, those about one class are the mean of each against the rest."""
    total = counts.sum(axis=(0, 1))
    true, decided, right = counts.sum(axis=1), counts.sum(axis=0), np.einsum("kkd->kd", counts)
    rightly_cleared = total - true - decided + right
    chance = (true * decided).sum(axis=0)
    agreement = right.sum(axis=0) * total - chance
    spreads = (total**2 - (true**2).sum(axis=0)) * (total**2 - (decided**2).sum(axis=0))

    def per_class(top: Floats, bottom: Floats) -> Floats:
        shares = ratio(top, bottom)
        return np.asarray(shares[1] if len(shares) == 2 else shares.mean(axis=0))

    return {
        "sensitivity": per_class(right, true),
        "specificity": per_class(rightly_cleared, total - true),
        "ppv": per_class(right, decided),
        "npv": per_class(rightly_cleared, total - decided),
        "accuracy": ratio(right.sum(axis=0), total),
        "balanced_accuracy": ratio(right, true).mean(axis=0),
        "f1": per_class(2 * right, true + decided),
        "mcc": ratio(agreement, np.sqrt(np.maximum(spreads, 0))),
        "kappa": ratio(agreement, total**2 - chance),
    }


def predictive_values(table: Floats, prevalence: float) -> dict[str, tuple[float, float]]:
    """The logit intervals of `ppv` and `npv` at a known prevalence (Mercaldo et al. 2007).

    `table` counts the patients by true and decided class. Where a cell is empty, it is adjusted.
    """
    found = {}
    for name, own, prior in (("npv", 0, 1 - prevalence), ("ppv", 1, prevalence)):
        counts = table if table[:, own].all() else table + Z**2 / 2
        sizes = counts.sum(axis=1)
        shares = counts[:, own] / sizes
        odds = logit(np.array(prior), edge=1e-12) + np.log(shares[own] / shares[1 - own])
        error = np.sqrt(((1 - shares) / (shares * sizes)).sum())
        low, high = sigmoid(odds + Z * error * np.array([-1, 1]))
        found[name] = float(low), float(high)
    return found


def net_benefit(treated: Bools, outcome: Floats, threshold: Floats, weights: Draws) -> Floats:
    """True positives less false ones at the threshold's odds, per patient: thresholds by draws."""
    gain = treated * (outcome[:, None] - (1 - outcome[:, None]) * threshold / (1 - threshold))
    return ratio(totals(gain, weights), weights.sum(axis=0, dtype=np.float64))
