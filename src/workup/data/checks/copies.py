"""Rows that are copies of each other, as against rows that agree by chance.

Where rows agree by chance, many more pairs differ in just one column. Those near misses say how
many exact matches to expect, however the columns depend on each other.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Ints, rng_for
from workup.data.variables import Variable

_EXCESS = 4
"""Matches are copies only if they are this many times as common as chance would make them."""
_PROBES = 12
Hashes = NDArray[np.uint64]


def find(variables: Sequence[Variable]) -> Ints:
    """Equal for the copies of one row; -1 for the other rows."""
    rng = rng_for("copies")
    salts = [rng.integers(2**64, size=len(v.distinct) + 1, dtype=np.uint64) for v in variables]
    hashes = np.zeros(len(variables[0].values), dtype=np.uint64)
    for variable, salt in zip(variables, salts, strict=True):
        hashes += salt[variable.codes]
    none = np.full(len(hashes), -1)
    if not _pairs(hashes):
        return none
    log_chance, filled = np.zeros((2, len(hashes)))
    for variable in variables:
        log_chance += np.log(_shares(variable)[variable.codes])
        filled += variable.codes >= 0
    chance = np.exp(log_chance)
    probes = sorted(zip(variables, salts, strict=True), key=lambda pair: _collision(pair[0]))
    # A few common patterns, such as rows of zeros, can hide the copies among the rest.
    telling = filled >= max(np.median(filled) / 2, 1)
    for rows in (telling, telling & (chance * len(hashes) < 0.001)):
        if _beyond_chance(hashes, rows, float(chance[rows].sum()), probes[:_PROBES]):
            return np.where(rows, np.unique(hashes, return_inverse=True)[1], -1)
    return none


def _beyond_chance(
    hashes: Hashes, rows: Bools, chance: float, probes: Sequence[tuple[Variable, Hashes]]
) -> bool:
    matches = _pairs(hashes[rows])
    if not matches:
        return False
    expected = [chance * (len(hashes) - 1) / 2]
    for variable, salt in probes:
        if (collision := _collision(variable)) < 0.9:
            near = _pairs((hashes - salt[variable.codes])[rows]) - matches
            expected.append(near * collision / (1 - collision))
    most = max(*expected, 1e-300)
    log_poisson = matches * math.log(most) - most - math.lgamma(matches + 1)
    return matches >= _EXCESS * most and log_poisson < math.log(0.005)


def _shares(variable: Variable) -> NDArray[np.float64]:
    """Of the rows with each value, and last of those with a gap."""
    rows = len(variable.values)
    return np.append(variable.counts, max(rows - variable.filled, 1e-9)) / rows


def _collision(variable: Variable) -> float:
    """The chance that two rows agree in this column."""
    return float(np.square(_shares(variable)).sum())


def _pairs(hashes: Hashes) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())
