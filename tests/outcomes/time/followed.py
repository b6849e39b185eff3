"""Simulated patients who were followed for different times."""

from dataclasses import replace

import numpy as np

from tests.simulate import cohort, patients
from workup.core.schema import Column
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.outcome import TimeToEvent


def outcome(horizons=(5.0,), grid=(1.0, 3.0, 7.0), competing=False):
    status = Classes("status", ("alive", "relapsed", "died")[: 2 + competing])
    return TimeToEvent(status, FollowUp(Column("years", unit="years")), horizons, grid)


def ends(score, rng, censoring=0.1, competing=0.0):
    """By row, the time and the state in which follow-up ends."""
    rates = np.broadcast_arrays(censoring + 1e-9, 0.1 * np.exp(score), competing + 1e-9)
    times = rng.exponential(size=(len(score), 3)) / np.column_stack(rates)
    return np.column_stack([times.min(axis=1), times.argmin(axis=1)])


def followed(n=200, seed=0, competing=False, censoring=0.1):
    """The hazard depends on `a`, and less on `b`."""
    rows = cohort(n, seed=seed)
    score = np.nan_to_num(rows.x[:, :2]) @ [1.3, 0.4]
    y = ends(score, np.random.default_rng(seed + 1000), censoring, 0.05 * competing)
    return replace(rows, schema=replace(rows.schema, outcome=outcome(competing=competing)), y=y)


def table(n=400, seed=0, competing=False):
    rows = patients(n, seed).drop(columns="outcome")
    score = (rows.age - 62) / 25 + (rows.glucose - 115) / 25
    time, state = ends(score, np.random.default_rng(seed + 1000), 0.1, 0.05 * competing).T
    states = np.array(["alive", "relapsed", "died"])[state.astype(int)]
    return rows.assign(years=time.round(2) + 0.01, status=states)
