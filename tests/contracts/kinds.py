"""Simulated patients for every kind of outcome. A kind without any fails `test_kinds.py`."""

from tests.contracts.ordered_outcomes import levels, numbers
from tests.outcomes.time.followed import followed
from tests.simulate import cohort

SAMPLES = {
    "two classes": lambda n, seed=0: cohort(n, 2, signal=3, seed=seed),
    "three classes": lambda n, seed=0: cohort(n, 3, signal=3, seed=seed),
    "a time": followed,
    "competing events": lambda n, seed=0: followed(n, seed, competing=True),
    "a number": numbers,
    "ordered classes": levels,
}
"""From a count of rows and a seed to a cohort whose first predictor carries most of the signal."""
