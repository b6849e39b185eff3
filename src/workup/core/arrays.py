"""Array types, and random streams that depend on names alone."""

import hashlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

PredictFunction = Callable[[Floats], Floats]
"""From rows of raw predictors (see `Cohort.x`) to rows by the outcome's outputs."""
Draws = NDArray[np.float32]
"""Rows by bootstrap draws: how much each row counts. The first column is the sample itself."""


def seed_for(*names: object) -> int:
    """A 31-bit seed that is the same for the same names, on any machine, in any order."""
    digest = hashlib.blake2b("\0".join(map(str, names)).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1


def rng_for(*names: object) -> np.random.Generator:
    return np.random.default_rng(seed_for(*names))
