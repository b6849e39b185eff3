"""Friedman and Popescu's (2008) H statistic: how much of two columns' effect needs both at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, PredictFunction
from workup.explain.scoring import Sum, allowing_gaps, in_batches


@dataclass(frozen=True, eq=False)
class Interactions:
    pairs: tuple[tuple[int, int], ...]
    share: Floats
    """H² by (pair, class): the part of the pair's joint effect that is not the sum of the two."""
    size: Floats
    """That part's standard deviation, as a risk. H² can be large for a pair that does little."""


def interactions(risk: PredictFunction, x: Floats, columns: Sequence[int]) -> Interactions:
    """For every pair of `columns`. Each pair costs `len(x) ** 2` risks."""
    risk = allowing_gaps(risk, x)

    def effect(*given: int) -> Floats:
        """By (row, class): partial dependence on these columns at that row's values, centred."""
        risks = _crossed(risk, x, np.isin(np.arange(x.shape[1]), given))
        return np.asarray((risks - risks.mean(axis=(0, 1))).mean(axis=0))

    alone = {j: effect(j) for j in columns}
    pairs = tuple(combinations(columns, 2))
    shape = (len(pairs), *alone[columns[0]].shape)
    joint = np.reshape([effect(*pair) for pair in pairs], shape)
    extra = joint - np.reshape([alone[j] + alone[k] for j, k in pairs], shape)
    return Interactions(pairs, _share(extra.var(axis=1), joint.var(axis=1)), extra.std(axis=1))


def _crossed(risk: PredictFunction, x: Floats, taken: Bools) -> Floats:
    """By (row that gives the other columns, row that gives those `taken`, class)."""
    if not taken.any():
        return np.repeat(risk(x)[:, None], len(x), axis=1)
    if isinstance(risk, Sum):
        return risk.by_term(lambda term, own: _crossed(term, x[:, own], taken[own]))

    def build(numbers: Ints) -> Floats:
        return np.where(taken, x[numbers % len(x)], x[numbers // len(x)])

    return in_batches(risk, build, len(x) ** 2, x.shape[1]).reshape(len(x), len(x), -1)


def _share(part: Floats, whole: Floats) -> Floats:
    """Without an effect there is no interaction. Correlated columns can push the ratio past 1."""
    return np.minimum(part / np.where(whole > 1e-20, whole, np.inf), 1)
