"""The columns of a prediction: the risk of each level, then that of each level or higher.

A *cut* parts the levels below one from that level and those above. K levels have K - 1 cuts.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from workup.core.arrays import Floats, Ints


def reached(y: Ints, levels: int) -> Floats:
    """Rows by cuts: 1 where the outcome is that level or higher."""
    return np.asarray(y[:, None] >= np.arange(1, levels), dtype=np.float64)


def from_cuts(risks: Floats) -> Floats:
    """A whole prediction, from the risks of each level or higher, which must not rise."""
    return np.hstack([-np.diff(risks, prepend=1, append=0) + 0.0, risks])


def written_from_cuts(risks: Sequence[str]) -> list[str]:
    return [*(f"{a} - {b}" for a, b in pairwise(["1", *risks])), risks[-1], *risks]


def at_cuts(predicted: Floats) -> Floats:
    return predicted[..., (predicted.shape[-1] + 1) // 2 :]


def mean_level(predicted: Floats) -> Floats:
    """Counted from 0 at the lowest."""
    return np.asarray(at_cuts(predicted).sum(axis=-1))


def median_level(predicted: Floats) -> Ints:
    return np.asarray((at_cuts(predicted) >= 0.5).sum(axis=-1))
