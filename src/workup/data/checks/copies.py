"""Rows that are copies of each other, as against rows that agree by chance.

Where rows agree by chance, many more pairs differ in just one column. Those near misses say how
many exact matches to expect, however the columns depend on each other.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workup.core.arrays import Floats, Ints, rng_for
from workup.data.variables import Variable

_EXCESS = 3
"""Matches are copies only if they are this many times as common as chance would make them."""
_PROBES = 40
Hashes = NDArray[np.uint64]


def find(variables: Sequence[Variable]) -> Ints:
    """Equal for the copies of one row; -1 for the other rows."""
    rng = rng_for("copies")
    salts = [rng.integers(2**64, size=len(v.distinct) + 1, dtype=np.uint64) for v in variables]
    hashes = np.zeros(len(variables[0].values), dtype=np.uint64)
    for variable, salt in zip(variables, salts, strict=True):
        hashes += salt[variable.codes]
    none = np.full(len(hashes), -1)
    pattern = pd.factorize(hashes)[0]
    sizes = np.bincount(pattern)
    example = np.empty(len(sizes), dtype=np.int64)
    example[pattern] = np.arange(len(pattern))
    if len(example) == len(hashes):
        return none
    log_chance, filled = np.zeros((2, len(example)))
    for variable in variables:
        log_chance += np.log(_shares(variable)[variable.codes[example]])
        filled += variable.codes[example] >= 0
    alone = np.exp(log_chance) * len(hashes)
    varied = sorted(zip(variables, salts, strict=True), key=lambda pair: _collision(pair[0]))
    near = np.array(
        [_twins(hashes[example], v, salt[v.codes[example]]) for v, salt in varied[:_PROBES]]
    )
    repeating = 1 - np.exp(-np.vstack([alone, near, near.sum(axis=0) / 3]) / 2)
    # Without a finely measured column, a few matches are never more than a coincidence.
    floor = 2.0 * (_collision(varied[0][0]) > 0.1)
    # Common patterns, such as rows of zeros, can hide the copies among the rest.
    telling = filled >= max(np.median(filled) / 2, 1)
    for most in (np.inf, 0.05, 0.001):
        chosen = telling & (alone < most) & (near.sum(axis=0) < 2 * most)
        expected = repeating[:, chosen].sum(axis=1).max() + floor
        if _beyond_chance(int((sizes[chosen] > 1).sum()), expected):
            return np.where(chosen[pattern], pattern, -1)
    return none


def _twins(hashes: Hashes, variable: Variable, parts: Hashes) -> Floats:
    """How many exact matches each pattern should have, going by its misses in this column."""
    rest = pd.factorize(hashes - parts)[0]
    collision = min(_collision(variable), 0.6)
    return (np.bincount(rest)[rest] - 1) * (collision / (1 - collision))


def _beyond_chance(repeated: int, expected: float) -> bool:
    if not repeated or repeated < _EXCESS * expected:
        return False
    log_poisson = repeated * math.log(expected + 1e-300) - expected - math.lgamma(repeated + 1)
    return log_poisson < math.log(0.005)


def _shares(variable: Variable) -> Floats:
    """Of the rows with each value, and last of those with a gap."""
    rows = len(variable.values)
    return np.append(variable.counts / rows, max(1 - variable.filled / rows, 1e-12))


def _collision(variable: Variable) -> float:
    """The chance that two rows agree in this column."""
    return float(np.square(_shares(variable)).sum())
