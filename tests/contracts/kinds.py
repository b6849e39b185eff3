"""Simulated patients for every kind of outcome. A kind without any fails `test_kinds.py`."""

from dataclasses import replace

import numpy as np

from tests.contracts.numbers import Numbers
from tests.outcomes.time.followed import followed
from tests.simulate import cohort


def numbers(n, seed=0):
    rows = cohort(n, seed=seed)
    signal = 3 * np.nan_to_num(rows.x[:, 0]) + np.nan_to_num(rows.x[:, 1])
    y = signal + np.random.default_rng(seed + 1000).normal(size=n)
    return replace(rows, schema=replace(rows.schema, outcome=Numbers("outcome")), y=y)


SAMPLES = {
    "two classes": lambda n, seed=0: cohort(n, 2, signal=3, seed=seed),
    "three classes": lambda n, seed=0: cohort(n, 3, signal=3, seed=seed),
    "a time": followed,
    "competing events": lambda n, seed=0: followed(n, seed, competing=True),
    "a number": numbers,
}
"""From a count of rows and a seed to a cohort whose first predictor carries most of the signal."""
