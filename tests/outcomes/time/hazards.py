"""Simulated patients whose true hazards are known."""

import numpy as np

from workup.core.cohort import Cohort
from workup.core.protocols import Job
from workup.core.schema import Column, Schema
from workup.models.family import FamilyLearner
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.catalogue import FAMILIES
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.outcome import TimeToEvent


def rows_of(x, y, horizons=(2.0,), grid=(0.5, 1.0, 3.0)):
    states = ("censored", "event", "other")[: 2 + (y[:, 1] == 2).any()]
    outcome = TimeToEvent(Classes("status", states), FollowUp(Column("years")), horizons, grid)
    columns = tuple(Column(f"x{j}") for j in range(x.shape[1]))
    return Cohort(Schema(columns, outcome), x, y, np.arange(len(y)))


def followed(n, competing=0.0, leaving=0.2, selective=0.0, signal=1.0, seed=0):
    """The rows, and their true risks. If `selective`, those at high risk leave sooner."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 5))
    own = 0.2 * np.exp(signal * (0.8 * x[:, 0] + 0.5 * x[:, 1]))
    other = competing * np.exp(0.4 * x[:, 0] + 0.6 * x[:, 2]) + 1e-12
    ends = rng.exponential(1 / np.array([leaving * np.exp(selective * x[:, 0]), own, other]))
    rows = rows_of(x, np.column_stack([ends.min(axis=0), ends.argmin(axis=0)]))
    ended = 1 - np.exp(-np.outer(own + other, rows.schema.outcome.times))
    return rows, ended * (own / (own + other))[:, None]


def fitted(name, rows, scaled=True, **settings):
    return FamilyLearner(name, FAMILIES[name], scaled=scaled).using(**settings).fit(Job(rows, 0))


def evaluated(link, columns):
    """What its written lines give."""
    known = {f"c{k}": column for k, column in enumerate(columns.T)}
    functions = {"exp": np.exp, "ln": np.log, "min": np.minimum, "max": np.maximum}

    def let(name, expression):
        known[symbol := f"{name}{len(known)}"] = eval(expression, functions, known)
        return symbol

    outputs = link.written(list(known), let)
    return np.column_stack([eval(e, functions, known) + np.zeros(len(columns)) for e in outputs])


def tied():
    """A table with many ties and uneven weights, for which the tests hold R's answers."""
    row = np.arange(1, 121)
    x = np.column_stack([np.sin(row), row % 2, np.cos(3 * row) ** 2])
    time = np.ceil((row * 37 % 61) / 6 * np.exp(-0.5 * x[:, 0] + 0.3 * x[:, 1]))
    return x, time, row % 5 > 0, 1 + row % 3 / 2
