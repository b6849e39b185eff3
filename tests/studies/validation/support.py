"""What the validation tests share."""

from functools import partial

import numpy as np

from tests import simulate
from tests.outcomes.time.followed import ends


def codes(result, level=None):
    return {f.code for f in result.findings if level in (None, f.level)}


def scrambled(table, rows):
    outcome = table.outcome.copy()
    outcome[rows] = np.random.default_rng(0).permutation(outcome[rows].to_numpy())
    return table.assign(outcome=outcome)


def _valued(n, seed, shift=0.0):
    table = simulate.patients(n, seed)
    noise = np.random.default_rng(seed + 1000).normal(shift, 1, n)
    return table.assign(outcome=60 + 15 * ((table.glucose - 115) / 15 + noise))


def _graded(n, seed, shift=0.0, cuts=(45, 60, 75)):
    table = _valued(n, seed, shift)
    return table.assign(outcome=np.digitize(table.outcome, cuts))


def _named(n, seed, shift=0.0, names=("No", "Yes"), cuts=(65,)):
    table = _graded(n, seed, shift, cuts)
    return table.assign(outcome=np.array(names)[table.outcome])


def _timed(n, seed, shift=0.0, competing=0.0):
    table = simulate.patients(n, seed)
    rng = np.random.default_rng(seed + 1000)
    time, state = ends((table.glucose - 115) / 20 + shift, rng, 0.1, competing).T
    states = np.array(["alive", "relapsed", "died"])[state.astype(int)]
    return table.assign(years=time.round(2) + 0.01, outcome=states)


_TIME = {"followup": "years", "horizon": 5, "positive": "relapsed", "models": ["cox"]}
KINDS = {
    "two classes": (_named, {}),
    "three classes": (partial(_named, names=("a", "b", "c"), cuts=(50, 70)), {}),
    "a time": (_timed, _TIME),
    "competing events": (partial(_timed, competing=0.05), _TIME | {"competing": "died"}),
    "a number": (_valued, {"models": ["linear"]}),
    "ordered": (_graded, {"outcome_kind": "ordered"}),
}
"""A table from its size, a seed and a shift of the outcome; and the options of a run on it."""
