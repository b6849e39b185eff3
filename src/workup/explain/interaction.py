"""Friedman and Popescu's (2008) statistic: how much of two columns' effect needs both at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workup.core.arrays import Floats, Ints, RiskFunction
from workup.explain.scoring import in_batches


@dataclass(frozen=True, eq=False)
class Interactions:
    pairs: tuple[tuple[int, int], ...]
    share: Floats
    """H² by (pair, class): the part of the pair's joint effect that is not the sum of the two."""
    size: Floats
    """That part's standard deviation, as a risk. H² can be large for a pair that does little."""
    with_any: Floats
    """H² by (column, class) of each column with all the others together."""


def interactions(risk: RiskFunction, x: Floats, columns: Sequence[int]) -> Interactions:
    """For every pair of `columns`. Each pair costs `len(x) ** 2` risks."""

    def crossed(*given: int) -> Floats:
        """By (row that gives these columns, row that gives the rest, class), with mean 0."""
        taken = np.isin(np.arange(x.shape[1]), given)

        def build(numbers: Ints) -> Floats:
            return np.where(taken, x[numbers // len(x)], x[numbers % len(x)])

        risks = in_batches(risk, build, len(x) ** 2, x.shape[1]).reshape(len(x), len(x), -1)
        return np.asarray(risks - risks.mean(axis=(0, 1)))

    whole = np.asarray(risk(x), dtype=np.float64)
    singles = {j: crossed(j) for j in columns}
    alone = {j: risks.mean(axis=1) for j, risks in singles.items()}
    beyond = np.array([whole - alone[j] - singles[j].mean(axis=0) for j in columns])
    pairs = tuple(combinations(columns, 2))
    shape = (len(pairs), *whole.shape)
    joint = np.reshape([crossed(*pair).mean(axis=1) for pair in pairs], shape)
    extra = joint - np.reshape([alone[j] + alone[k] for j, k in pairs], shape)
    return Interactions(
        pairs,
        share=_share(extra.var(axis=1), joint.var(axis=1)),
        size=extra.std(axis=1),
        with_any=_share(beyond.var(axis=1), whole.var(axis=0)),
    )


def _share(part: Floats, whole: Floats) -> Floats:
    """Without an effect there is no interaction. Correlated columns can push the ratio past 1."""
    return np.minimum(part / np.where(whole > 1e-20, whole, np.inf), 1)
