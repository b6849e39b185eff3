"""What the validation tests share."""

import numpy as np


def codes(result, level=None):
    return {f.code for f in result.findings if level in (None, f.level)}


def scrambled(table, rows):
    outcome = table.outcome.copy()
    outcome[rows] = np.random.default_rng(0).permutation(outcome[rows].to_numpy())
    return table.assign(outcome=outcome)
