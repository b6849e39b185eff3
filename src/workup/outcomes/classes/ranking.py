"""Measures that depend only on the order of the risks, for many draws of patients at once.

`weights` is rows by draws: how often each row's patient was drawn.
"""

from math import isqrt

import numpy as np

from workup.core.arrays import Bools, Draws, Floats, Ints
from workup.core.estimate import Z, ratio

SMALL = 15_000
"""Pairs up to which one matrix product beats sorting."""
FEW = 100
"""Cases, or controls, below which a bootstrap understates the doubt in an AUC."""


def pairs(
    risk: Floats, case: Bools, weights: Draws, rows: Ints | None = None
) -> tuple[Floats, Floats]:
    """For each draw: the (case, control) pairs in the right order, a tie as half, and all pairs.

    `rows` gives each risk's row of `weights`, if that holds others too.
    """
    rows = np.arange(len(risk)) if rows is None else rows
    cases, controls = rows[case], rows[~case]
    if len(cases) * len(controls) <= SMALL:
        own, theirs = weights[cases], weights[controls]
        beaten = ((np.sign(risk[case, None] - risk[~case]) + 1) / 2).astype(np.float32) @ theirs
        all_controls = theirs.sum(axis=0)
    else:
        levels, level = np.unique(risk[case], return_inverse=True)
        own = gathered(weights, cases, level, len(levels))
        # Half of a control is beaten from its own level on, and the other half from the next.
        halves = [levels.searchsorted(risk[~case], side) for side in ("left", "right")]
        twice = gathered(weights, np.tile(controls, 2), np.concatenate(halves), len(levels) + 1)
        below = running(twice) / 2
        beaten, all_controls = below[:-1], below[-1]
    right = (own * beaten).sum(axis=0, dtype=np.float64)
    return right, own.sum(axis=0, dtype=np.float64) * all_controls


def average_precision(risk: Floats, case: Bools, weights: Draws) -> Floats:
    """The mean, over cases, of the share of cases among all patients at that risk or above."""
    levels, level = np.unique(-risk[case], return_inverse=True)
    own = gathered(weights, np.flatnonzero(case), level, len(levels))
    reached = levels.searchsorted(-risk[~case])
    alarms = running(gathered(weights, np.flatnonzero(~case), reached, len(levels) + 1))[:-1]
    hits = running(own.copy())
    alarms += hits
    hits *= own
    hits /= np.maximum(alarms, 1e-9, out=alarms)
    return ratio(hits.sum(axis=0, dtype=np.float64), own.sum(axis=0, dtype=np.float64))


def gathered(weights: Draws, rows: Ints, places: Ints, length: int) -> Draws:
    """The weights of `rows`, summed by their `places`."""
    from scipy.sparse import csr_array

    ones = np.ones(len(rows), dtype=np.float32)
    return np.asarray(csr_array((ones, (places, rows)), (length, len(weights))) @ weights)


def running(weights: Draws) -> Draws:
    """Cumulative sums down the rows, in place. `cumsum` walks each column, four times as slowly."""
    step = isqrt(len(weights)) + 1
    for offset in range(1, step):
        weights[offset::step] += weights[offset - 1 : -1 : step]
    for start in range(step, len(weights), step):
        weights[start : start + step] += weights[start - 1]
    return weights


def auc_floor(auc: float, cases: int, controls: int) -> tuple[float, float]:
    """A range that an AUC's interval must cover, for `Estimate.at_least`.

    A few cases often lack the hard ones that the population has, and no draw of them can bring
    those in: there the range is Newcombe's (2006) score interval. Its variance is divided by
    one case and one control fewer, which keeps its coverage where the cases are the more spread.
    Among many, it is that interval's lower end for an observed AUC of 1, as no result rules out
    more than a perfect one would.
    """
    if not (cases and controls and np.isfinite(auc)):
        return np.inf, -np.inf
    is_few = min(cases, controls) < FEW
    true = np.linspace(0, 1, 10_001)
    shared = ((cases + controls) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * (1 + shared) / (max(cases - 1, 1) * max(controls - 1, 1))
    fits = true[((auc if is_few else 1) - true) ** 2 <= Z**2 * variance]
    return float(fits.min(initial=1)), float(fits.max(initial=0)) if is_few else -np.inf
