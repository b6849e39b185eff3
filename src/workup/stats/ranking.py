"""Measures that depend only on the order of the risks, for many draws of patients at once.

`weights` is rows by draws: how often each row's patient was drawn.
"""

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats
from workup.stats.estimate import Z

Weights = NDArray[np.float32]
SMALL = 40_000
"""Pairs up to which one matrix product beats sorting."""


def pairs(risk: Floats, case: Bools, weights: Weights) -> tuple[Floats, Floats]:
    """For each draw: the (case, control) pairs in the right order, a tie as half, and all pairs."""
    cases, controls, theirs = risk[case], risk[~case], weights[~case]
    if len(cases) * len(controls) <= SMALL:
        ahead = (np.sign(cases[:, None] - controls) + 1).astype(np.float32)
        twice_beaten = ahead @ theirs
    else:
        order = np.argsort(controls)
        below = _running(theirs[order])
        ordered = controls[order]
        twice_beaten = below[ordered.searchsorted(cases, "left")]
        twice_beaten += below[ordered.searchsorted(cases, "right")]
    own = weights[case]
    right = (own * twice_beaten).sum(axis=0, dtype=np.float64) / 2
    return right, own.sum(axis=0).astype(np.float64) * theirs.sum(axis=0)


def average_precision(risk: Floats, case: Bools, weights: Weights) -> Floats:
    """The mean, over cases, of the share of cases among all patients at that risk or above."""
    rows = np.flatnonzero(case)
    rows = rows[np.argsort(-risk[rows])]
    falling = -risk[rows]
    own = weights[rows]
    hits = _running(own)[falling.searchsorted(falling, "right")]
    others = np.flatnonzero(~case)
    others = others[np.argsort(-risk[others])]
    alarms = _running(weights[others])[(-risk[others]).searchsorted(falling, "right")]
    alarms += hits
    hits *= own
    hits /= np.maximum(alarms, 1e-9, out=alarms)
    return ratio(hits.sum(axis=0, dtype=np.float64), own.sum(axis=0, dtype=np.float64))


def _running(weights: Weights) -> Weights:
    """Sums of the first 0, 1, 2, ... rows. Row by row beats `cumsum` on many draws."""
    sums = np.empty((len(weights) + 1, weights.shape[1]), dtype=np.float32)
    sums[0] = 0
    if weights.shape[1] < 400:
        np.cumsum(weights, axis=0, out=sums[1:])
    else:
        for before, row, after in zip(sums, weights, sums[1:], strict=False):
            np.add(before, row, out=after)
    return sums


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan), dtype=np.float64)


def auc_floor(auc: float, cases: int, controls: int) -> tuple[float, float]:
    """The doubt that remains where a bootstrap sees none, because every pair is in order.

    The lower end of Newcombe's score interval for an observed AUC of 1: no result from these
    patients can rule out more than a perfect one would.
    """
    if not (cases and controls and np.isfinite(auc)):
        return np.inf, -np.inf
    true = np.linspace(0, 1, 10_001)[:-1]
    shared = ((cases + controls) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * (1 + shared) / (cases * controls)
    return float(true[(1 - true) ** 2 <= Z**2 * variance].min(initial=1)), -np.inf
