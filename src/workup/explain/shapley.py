"""Shapley values of the risk: how much of the way from the base risk each column accounts for.

A column that is left out takes its value from a background row. Few columns are tried in every
combination. With more, each background row is turned into the patient one column at a time, in a
random order of its own and in the reverse order. The steps of such a walk add up to the whole
difference, and the two directions together are exact for any effect of one or two columns.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, PredictFunction, rng_for
from workup.explain.scoring import Sum, allowing_gaps, in_batches

ALWAYS_EXACT = 8
_BUDGET = 12_000
_CHUNK_STEPS = 100_000


@dataclass(frozen=True, eq=False)
class Shapley:
    """For each patient and class, `base + values.sum(over columns) == risk`."""

    values: Floats
    """By (patient, column, class)."""
    error: Floats
    """The standard error of each value: 0 if exact, NaN if one round of sampling cannot tell."""
    base: Floats
    """By class: the mean risk of the background."""
    risk: Floats
    """By (patient, class)."""

    @property
    def is_exact(self) -> bool:
        return not self.error.any()


def shapley(risk: PredictFunction, x: Floats, background: Floats, seed: int = 0) -> Shapley:
    """Exact for few columns; beyond, at least two rounds of sampling, so the error is known.

    Parameters
    ----------
    risk
        From an array of rows to a probability for each class.
    x, background
        The rows to explain, and those that they are compared with.
    seed
        For the sampling.

    Examples
    --------
    >>> import numpy as np
    >>> patient, background = np.ones((1, 2)), np.zeros((1, 2))
    >>> shapley(lambda rows: rows @ [[0.1], [0.3]], patient, background).values.ravel()
    array([0.1, 0.3])
    """
    width = x.shape[1]
    if width <= ALWAYS_EXACT or len(background) << width <= _BUDGET:
        return exact(risk, x, background)
    return sampled(risk, x, background, max(2, _BUDGET // (2 * width * len(background))), seed)


def exact(risk: PredictFunction, x: Floats, background: Floats) -> Shapley:
    """By definition: 2 ** columns risks for each patient and background row."""
    width = x.shape[1]
    subsets = (np.arange(1 << width)[:, None] >> np.arange(width) & 1).astype(bool)
    others = subsets.sum(axis=1, keepdims=True) - subsets
    weights = np.where(subsets, 1, -1) / np.take(
        [width * comb(width - 1, k) for k in range(width)], others
    )

    def worth(patient: Floats) -> Floats:
        # Subsets that differ only where a background row agrees with the patient give one row.
        apart = _differ(patient, background) @ (1 << np.arange(width))
        codes = (np.arange(1 << width)[:, None] & apart) * len(background) + np.arange(len(apart))
        distinct, back = np.unique(codes, return_inverse=True)

        def build(numbers: Ints) -> Floats:
            subset, row = np.divmod(distinct[numbers], len(background))
            return np.where(subsets[subset], patient, background[row])

        return np.asarray(in_batches(risk, build, len(distinct), width)[back].mean(axis=1))

    worths = np.array([worth(patient) for patient in x])
    values = weights.T @ worths
    return Shapley(values, np.zeros_like(values), worths[0, 0], worths[:, -1])


def sampled(
    risk: PredictFunction,
    x: Floats,
    background: Floats,
    rounds: int = 1,
    seed: int = 0,
    players: Ints | None = None,
) -> Shapley:
    """`rounds` pairs of walks from each background row to each patient.

    Columns with the same number in `players` change together and get one value between them.
    """
    players = np.arange(x.shape[1]) if players is None else players
    risk = allowing_gaps(risk, x, background)
    count, rng = int(players.max()) + 1, rng_for(seed, "shapley")
    step = max(1, _CHUNK_STEPS // (2 * rounds * len(background) * count))
    values, error, ends = [], [], []
    for first in range(0, len(x), step):
        chunk = slice(first, first + step)
        shape = (len(x[chunk]), len(background), rounds, 1, count)
        forward = rng.permuted(np.broadcast_to(np.arange(count), shape), axis=-1)
        turns = np.concatenate([forward, count - 1 - forward], axis=3)
        risks = _walk(risk, x[chunk], background, turns, players)
        steps = np.take_along_axis(np.diff(risks, axis=-2), turns[..., None], axis=-2).mean(axis=3)
        values.append(steps.mean(axis=(1, 2)))
        spread = steps.var(axis=2, ddof=1).mean(axis=1) if rounds > 1 else values[-1] * np.nan
        error.append(np.sqrt(spread / (rounds * len(background))))
        base, end = risks[0, :, 0, 0, 0].mean(axis=0), risks[:, 0, 0, 0, -1].copy()
        ends.append(end)
    return Shapley(np.concatenate(values), np.concatenate(error), base, np.concatenate(ends))


def _walk(
    risk: PredictFunction, x: Floats, background: Floats, turns: Ints, players: Ints
) -> Floats:
    """The risk at the background row, and after each step on the way from there to the patient.

    `turns` says when each player changes, by (patient, background row, round, direction, player).
    The answer has the steps in place of the players, and then the classes.
    """

    def of_term(term: PredictFunction, columns: Ints) -> Floats:
        """A term moves only at the turns of its own players."""
        own, renumbered = np.unique(players[columns], return_inverse=True)
        given = term, x[:, columns], background[:, columns]
        if len(own) == turns.shape[-1]:
            return _walk(*given, turns, renumbered)
        when = turns[..., own]
        found = _walk(*given, when.argsort().argsort(), renumbered)
        stays = np.diff(np.sort(when), prepend=-1, append=turns.shape[-1]).astype(np.int64)
        found = found.reshape(stays.size, -1).repeat(stays.ravel(), axis=0)
        return found.reshape(*turns.shape[:-1], -1, found.shape[-1])

    if isinstance(risk, Sum):
        return risk.by_term(of_term)
    return _walk_whole(risk, x, background, turns, players)


def _walk_whole(
    risk: PredictFunction, x: Floats, background: Floats, turns: Ints, players: Ints
) -> Floats:
    """A step that changes no value, and the last that does, need no new risk."""
    *outer, count = turns.shape
    patient, origin = np.indices(outer).reshape(4, -1)[:2]
    turns = turns.reshape(-1, count)
    by_player = np.argsort(players, kind="stable")
    apart = np.logical_or.reduceat(
        _differ(x[:, None], background)[..., by_player],
        np.searchsorted(players[by_player], np.arange(count)),
        axis=-1,
    )
    moves = np.zeros(turns.shape, dtype=bool)
    np.put_along_axis(moves, turns, apart[patient, origin], axis=1)
    made = moves.cumsum(axis=1)
    arrived = made == made[:, -1:]
    fresh = moves & ~arrived
    walk, turn = np.nonzero(fresh)
    column_turns = turns.astype(np.min_scalar_type(count))[:, players]

    def build(numbers: Ints) -> Floats:
        walks = walk[numbers]
        now = turn[numbers, None].astype(column_turns.dtype)
        changed: Bools = column_turns.take(walks, axis=0) <= now
        towards: Floats = x.take(patient[walks], axis=0)
        away: Floats = background.take(origin[walks], axis=0)
        return np.where(changed, towards, away)

    scored = [in_batches(risk, build, len(walk), x.shape[1])] if len(walk) else []
    known = np.concatenate([risk(np.vstack([background, x])), *scored], dtype=np.float64)
    latest = len(background) + len(x) - 1 + fresh.cumsum().reshape(fresh.shape)
    after = np.where(arrived, len(background) + patient[:, None], latest)
    path = np.column_stack([origin, np.where(made == 0, origin[:, None], after)])
    return np.asarray(known.take(path, axis=0).reshape(*outer, count + 1, -1))


def _differ(one: Floats, other: Floats) -> Bools:
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))
