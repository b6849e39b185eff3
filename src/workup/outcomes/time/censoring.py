"""What censoring hides, made up for by weights. Everything is for many weightings at once.

`y` is rows by time and state, and `weights` rows by columns: bootstrap draws, or groups of rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workup.core.arrays import Bools, Draws, Floats
from workup.outcomes.classes.ranking import gathered, running
from workup.outcomes.time.incidence import CENSORED, EVENT

TINY = np.float32(1e-12)


def is_case(y: Floats, horizon: float) -> Bools:
    return np.asarray((y[:, 1] == EVENT) & (y[:, 0] <= horizon))


def is_known(y: Floats, horizon: float) -> Bools:
    """Whose state at the horizon is known. One who was last seen at that very time had no event."""
    return np.asarray((y[:, 1] != CENSORED) | (y[:, 0] >= horizon))


def everyone(y: Floats) -> Draws:
    return np.ones((len(y), 1), dtype=np.float32)


def sums_below(limits: Floats, values: Floats, weights: Draws, ties: float = 0) -> Draws:
    """For each limit, the weight of the values below it, and this share of those equal to it."""
    levels, level = np.unique(limits, return_inverse=True)
    rows, above = np.arange(len(values)), levels.searchsorted(values, "right")
    sums = gathered(weights, rows, above, len(levels) + 1)
    below = running(sums)[:-1]
    if ties and len(tied := rows[levels.searchsorted(values) < above]):
        below += ties * gathered(weights, tied, above[tied] - 1, len(levels))
    return below[level]


@dataclass(frozen=True, eq=False)
class Censoring:
    """The reverse Kaplan-Meier curve up to a horizon. At tied times, events come first."""

    times: Floats
    """At which someone was censored, rising."""
    left: Draws
    stayed: Draws
    """By time and column: those who were censored then, and those who were followed further."""

    @classmethod
    def of(cls, y: Floats, weights: Draws, horizon: float = np.inf) -> Self:
        rows = np.flatnonzero((y[:, 1] == CENSORED) & (y[:, 0] < horizon))
        times, place = np.unique(y[rows, 0], return_inverse=True)
        left = gathered(weights, rows, place, len(times))
        return cls(times, left, sums_below(-times, -y[:, 0], weights))

    def before(self, times: Floats) -> Draws:
        """The chance of being uncensored just before each time. It is never quite 0."""
        steps = np.ones((len(self.times) + 1, self.left.shape[1]), dtype=np.float32)
        np.divide(self.stayed, self.stayed + self.left, out=steps[1:], where=self.left > 0)
        chance = np.maximum(np.cumprod(steps, axis=0, out=steps), TINY, out=steps)
        return chance[self.times.searchsorted(times)]


def censoring_weights(y: Floats, weights: Draws, horizon: float) -> Draws:
    """For the rows that are `is_known`, their weights over the chance of being uncensored.

    A column is all 0 if follow-up ends before the horizon: nobody then stands for those who left.
    """
    known = is_known(y, horizon)
    times = np.append(np.minimum(y[known, 0], horizon), horizon)
    chance = Censoring.of(y, weights, horizon).before(times)
    found = np.divide(weights[known], chance[:-1], out=chance[:-1])
    found[:, chance[-1] <= TINY] = 0
    return found


def cases_by(y: Floats, weights: Draws, horizon: float) -> Floats:
    """For each column, the events by the horizon had nobody left: Aalen-Johansen's risk times its
    total weight. Where follow-up ends sooner, the risk is the last that was seen."""
    case = is_case(y, horizon)
    chance = Censoring.of(y, weights, horizon).before(y[case, 0])
    return np.asarray((weights[case] / chance).sum(axis=0, dtype=np.float64))


def pseudo_values(y: Floats, weights: Draws, horizon: float) -> Floats:
    """By row and column, what stands in for "had the event by the horizon" (the infinitesimal
    jackknife). Their weighted mean is Aalen-Johansen's risk, and its error is that of a mean."""
    case, curve = is_case(y, horizon), Censoring.of(y, weights, horizon)
    inverse = np.where(weights[case] > 0, 1 / curve.before(y[case, 0]), np.float32(0))
    later = sums_below(-curve.times, -y[case, 0], weights[case] * inverse)
    on_leaving = later / np.maximum(curve.stayed + curve.left, TINY)
    on_staying = on_leaving - later / np.maximum(curve.stayed, TINY)
    passed = curve.times.searchsorted(y[:, 0])
    values = np.vstack([np.zeros(weights.shape[1]), on_staying]).cumsum(axis=0)[passed]
    values[case] += inverse
    lost = ~is_known(y, horizon)
    values[lost] += on_leaving[passed[lost]]
    return values


def follow_up_quantiles(y: Floats, shares: tuple[float, ...]) -> Floats:
    """The times by which these shares would have been censored; NaN where none is reached."""
    curve = Censoring.of(y, everyone(y))
    censored = 1 - curve.before(np.nextafter(curve.times, np.inf))[:, 0].astype(np.float64)
    return np.asarray(
        np.append(curve.times, np.nan)[censored.searchsorted(np.array(shares) - 1e-6)]
    )
