"""The logistic curve, and the regression that calibration and odds ratios rest on."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from workup.core.arrays import Floats


def sigmoid(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-scores)))


def softplus(scores: Floats) -> Floats:
    """log(1 + exp(score)), several times as fast as `np.logaddexp` gives it."""
    return np.asarray(np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))))


def logit(risks: Floats, edge: float = 1e-6) -> Floats:
    """Log odds; a risk of exactly 0 or 1 is first moved `edge` inwards."""
    inside = np.clip(risks, edge, 1 - edge)
    return np.asarray(np.log(inside / (1 - inside)))


def shifted(risks: Floats, sampled: float, true: float) -> Floats:
    """Risks from a sample where the outcome has one frequency, for a place where it has another."""
    weighted = risks * true / sampled
    return np.asarray(weighted / (weighted + (1 - risks) * (1 - true) / (1 - sampled)))


def newton(
    terms: Floats,
    outcome: Floats,
    offset: Floats | float = 0.0,
    weights: Floats | float = 1.0,
    ridge: float = 0.0,
) -> Iterator[tuple[Floats, float, Floats, Floats]]:
    """Newton's method from zero: coefficients, their loss and curvature, and the next step.

    It ends only where the likelihood is flat, unless a `ridge` is added to the curvature.
    """
    step: Any = np.zeros(terms.shape[1])
    coefficients, current = step, np.inf
    while True:
        scores = terms @ (coefficients + step) + offset
        loss = float(np.sum(weights * (softplus(scores) - outcome * scores)))
        if loss > current + 1e-9:
            step = step / 2
            continue
        coefficients, current, fitted = coefficients + step, loss, sigmoid(scores)
        curvature = (terms.T * (weights * fitted * (1 - fitted))) @ terms
        if ridge:
            curvature += ridge * np.eye(len(step))
        elif np.linalg.det(curvature) < 1e-12:
            return
        step = np.linalg.solve(curvature, terms.T @ (weights * (outcome - fitted)))
        yield coefficients, loss, curvature, step


def regress(
    terms: Floats, outcome: Floats, offset: Floats | float = 0.0, weights: Floats | float = 1.0
) -> Floats:
    """Maximum-likelihood coefficients of a few `terms` (rows by terms); NaN if there are none."""
    for coefficients, *_, step in islice(newton(terms, outcome, offset, weights), 25):
        if np.abs(step).max() < 1e-6:
            return coefficients + step
    return np.full(terms.shape[1], np.nan)


def probabilities(each_against_rest: Floats) -> Floats:
    """A probability per class, from each class's own; one column stands for the second of two."""
    if each_against_rest.shape[1] == 1:
        return np.hstack([1 - each_against_rest, each_against_rest])
    kept = np.maximum(each_against_rest, 1e-12)
    return np.asarray(kept / kept.sum(axis=1, keepdims=True))


def indicators(y: np.ndarray, classes: int) -> Floats:
    """The outcome as `probabilities` takes it: a column per class, or one for the second of two."""
    return np.asarray(y[:, None] == np.arange(classes == 2, classes), dtype=np.float64)
