"""Pairs of patients in the right order of time, for many draws of patients at once.

A case is compared with everyone who outlasted them and, as Wolbers et al. (2014) have it, with
everyone whom a competing event had already put out of reach.
"""

import numpy as np

from workup.core.arrays import Draws, Floats
from workup.outcomes.time.censoring import is_case, sums_below
from workup.outcomes.time.incidence import COMPETING, EVENT

SMALL = 150_000
"""Pairs up to which one matrix product beats sorting."""


def concordant(
    y: Floats, risk: Floats, weights: Draws, uncensored: Draws, horizon: float
) -> Floats:
    """Harrell's and Uno's, by (those in the right order, all pairs), by draw. A tie is half.

    `uncensored` is each row's chance of that, just before its time.
    """
    # At one time, an event comes before anything else.
    turn = 2.0 * np.unique(y[:, 0], return_inverse=True)[1] + (y[:, 1] != EVENT)
    order = np.argsort(turn, kind="stable")
    cases = order[is_case(y, horizon)[order]]
    own, chance = weights[cases], uncensored[cases]
    harrell = _pairs(turn[cases], risk[cases], turn[order], risk[order], weights[order])
    uno = harrell / chance
    if len(gone := order[((y[:, 1] == COMPETING) & (y[:, 0] < horizon))[order]][::-1]):
        both = np.hstack([weights[gone], weights[gone] / uncensored[gone]])
        earlier = _pairs(-turn[cases][::-1], risk[cases][::-1], -turn[gone], risk[gone], both)
        plain, weighted = np.split(earlier[:, ::-1], 2, axis=2)
        harrell += plain
        uno += weighted
    return np.stack(
        [
            (harrell * own).sum(axis=1, dtype=np.float64),
            (uno * (own / chance)).sum(axis=1, dtype=np.float64),
        ]
    )


def _pairs(turn: Floats, risk: Floats, turns: Floats, risks: Floats, weights: Draws) -> Draws:
    """For each case, the weight of the later rows with a lower risk, and of all later rows."""
    lower = np.zeros((len(turn), weights.shape[1]), dtype=np.float32)
    _add_lower(lower, turn, risk, turns, risks, weights)
    return np.stack([lower, sums_below(-turn, -turns, weights)])


def _add_lower(
    sums: Draws, turn: Floats, risk: Floats, turns: Floats, risks: Floats, weights: Draws
) -> None:
    """Halves the cases until few pairs are left, as a merge sort does. Both sides are in turn."""
    if not len(turn):
        return
    if len(turn) * len(turns) <= SMALL:
        is_later = turns > turn[:, None]
        sums += (is_later * (np.sign(risk[:, None] - risks) + 1) / 2).astype(np.float32) @ weights
        return
    middle = turn[(len(turn) - 1) // 2]
    before, upto = (turn.searchsorted(middle, side) for side in ("left", "right"))
    after = turns.searchsorted(middle, "right")
    sums[:upto] += sums_below(risk[:upto], risks[after:], weights[after:], ties=0.5)
    for cases, rows in ((slice(before), slice(after)), (slice(upto, None), slice(after, None))):
        _add_lower(sums[cases], turn[cases], risk[cases], turns[rows], risks[rows], weights[rows])
