"""A simulated table for every kind of outcome, with the options that run its regression."""

import numpy as np

from tests.outcomes.time import followed
from tests.simulate import patients


def measured(n, seed=0):
    rows = patients(n, seed)
    noise = np.random.default_rng(seed + 1000).normal(0, 8, n)
    return rows.assign(outcome=(60 + (rows.age - 62) / 1.6 + noise).round(1))


def graded(n, seed=0):
    rows, levels = measured(n, seed), np.array(["none", "mild", "moderate", "severe"])
    return rows.assign(outcome=levels[np.digitize(rows.outcome, (50, 60, 70))])


TIMED = {"target": "status", "positive": ["relapsed"], "followup": ["years"], "horizon": [5]}
TABLES = {
    "two classes": (patients, {"target": "outcome", "models": ["lr"]}),
    "a time": (followed.table, TIMED | {"models": ["cox"]}),
    "competing events": (
        lambda n, seed=0: followed.table(n, seed, competing=True),
        TIMED | {"competing": ["died"], "models": ["cox"]},
    ),
    "a number": (measured, {"target": "outcome", "models": ["linear"]}),
    "ordered classes": (graded, {"target": "outcome", "models": ["lr"]}),
}
