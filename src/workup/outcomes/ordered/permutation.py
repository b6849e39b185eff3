"""Permutation importance by the C index of the mean level."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.outcomes.classes.permutation import right_pairs


def in_order(expected: Floats, y: Ints) -> Floats:
    """By setting and row, how many rows of other levels it is rightly ordered with."""
    right = np.zeros(expected.shape)
    for level in np.unique(y)[:-1]:
        rows = y >= level
        right[:, rows] += right_pairs(expected[:, rows], y[rows] > level, np.ones(rows.sum()))
    return right
