"""Risks over time, corrected by a line on the complementary log-log scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.regression import Let, Link
from workup.outcomes.time.cox import Breslow, Cox, cut_at
from workup.outcomes.time.families import Timed
from workup.outcomes.time.incidence import CENSORED, COMPETING, EVENT, incidence

EDGE = 1e-6
SLOPE_SD = 0.3
"""Of the normal prior on the logarithm of the slope."""
MOST_SLOPE = 10.0
MOST_MATCHED = 200
"""Rows, spread evenly from the lowest risk to the highest, whose mean risk sets the intercepts."""


def log_hazard(risk: Floats) -> Floats:
    """The complementary log-log."""
    return np.asarray(np.log(-np.log1p(-np.clip(risk, EDGE, 1 - EDGE))))


def _risk(hazard: Floats) -> Floats:
    return np.asarray(-np.expm1(-hazard))


@dataclass(frozen=True, eq=False)
class HazardLine(Link):
    """One slope, and an intercept for each time: a single one would bend the average curve."""

    intercept: Floats
    slope: float
    order: Ints
    """The outputs by rising time. A curve is kept rising outwards from the first output."""

    @classmethod
    def of(cls, held_out: Floats, y: Floats, outcome: Timed, weight: float = 1.0) -> Self:
        """The slope is Cox's up to the first horizon, or Fine and Gray's where events compete."""
        times, score = outcome.times, log_hazard(held_out[:, 0])
        if not weight:
            return cls(np.zeros(len(times)), 1.0, np.argsort(times, kind="stable"))
        score -= score.mean()
        slope = shrunk_slope(Subdistribution.of(cut_at(y, times[0])), score, weight)

        whole, relative = Subdistribution.of(y), np.exp(slope * score)
        totals = np.append(0, (1 / whole.at_risk(relative)).cumsum())
        baseline = totals[y[whole.cases, 0].searchsorted(times, "right")]
        count = min(len(y), MOST_MATCHED)
        some = np.argsort(score)[((np.arange(count) + 0.5) * len(y) / count).astype(int)]
        wanted = log_hazard(_risk(relative[some, None] * baseline).mean(axis=0))

        hazards = np.exp(slope * log_hazard(held_out[some]))
        intercept = wanted - np.log(hazards.mean(axis=0))
        for _ in range(3):  # Newton's steps, on the scale where the mean is nearly straight.
            moved = hazards * np.exp(intercept)
            free = np.exp(-moved)
            mean = np.clip(free.mean(axis=0), EDGE, 1 - EDGE / 2)
            rise = (moved * free).mean(axis=0) / (-mean * np.log(mean))
            intercept += (wanted - np.log(-np.log(mean))) / np.maximum(rise, 0.1)
        return cls(intercept, slope, np.argsort(times, kind="stable"))

    @cached_property
    def _sides(self) -> tuple[Ints, Ints]:
        """The outputs from the first one back in time, and from it onwards."""
        first = int(self.order.argmin())
        return self.order[first::-1], self.order[first:]

    def __call__(self, predicted: Floats) -> Floats:
        return _risk(self._hazards(log_hazard(predicted)))

    def _hazards(self, logs: Floats) -> Floats:
        hazards = np.exp(self.intercept + self.slope * logs)
        for side, bound in zip(self._sides, (np.minimum, np.maximum), strict=True):
            hazards[:, side] = bound.accumulate(hazards[:, side], axis=1)
        return np.asarray(hazards)

    def folded(self, link: Link) -> tuple[Floats, Floats, Link] | None:
        if not isinstance(link, Breslow) or len(link.baseline) > 1:
            return None
        baseline = np.empty_like(link.baseline)
        baseline[:, link.steps] = self._hazards(np.log(link.baseline[:, link.steps].clip(EDGE)))
        return np.zeros(1), np.array([self.slope]), Breslow(baseline, link.steps)

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        def line(k: int) -> str:
            held = f"min(max({columns[k]}, {EDGE:f}), {1 - EDGE})"
            return f"1 - exp(-exp({self.intercept[k]} + {self.slope} * ln(-ln(1 - {held}))))"

        risks = {0: let("calibrated", line(0))}
        for side, bound in zip(self._sides, ("min", "max"), strict=True):
            for nearer, k in pairwise(side.tolist()):
                risks[k] = let("calibrated", f"{bound}({line(k)}, {risks[nearer]})")
        return [risks[k] for k in range(len(columns))]


@dataclass(frozen=True, eq=False)
class Subdistribution:
    """Fine and Gray's risk sets: after a competing event a row stays, as long as it would
    probably have been followed."""

    cox: Cox
    stayers: Ints
    """The rows with a competing event, in order of time."""
    followed: Floats
    """The chance of being uncensored just before each of their times, and then each case's."""

    @classmethod
    def of(cls, y: Floats) -> Self:
        time, state = y.T
        cox, stayers = (
            Cox(time, state == EVENT, np.ones(len(y))),
            np.flatnonzero(state == COMPETING),
        )
        if not len(stayers):
            return cls(cox, stayers, np.ones(len(cox.cases)))
        stayers, left = stayers[np.argsort(time[stayers])], state == CENSORED
        leaving = np.column_stack([np.where(left, np.nextafter(time, np.inf), time), left])
        return cls(cox, stayers, 1 - incidence(leaving, time[np.append(stayers, cox.cases)]))

    @property
    def cases(self) -> Ints:
        return self.cox.cases

    @cached_property
    def _before(self) -> Ints:
        return self.cox.time[self.stayers].searchsorted(self.cox.time[self.cases])

    def at_risk(self, by_row: Floats) -> Floats:
        if not (count := len(self.stayers)):
            return self.cox.at_risk(by_row)
        stayed = (by_row[self.stayers] / np.maximum(self.followed[:count], EDGE)).cumsum()
        staying = self.followed[count:] * np.append(0, stayed)[self._before]
        return np.asarray(self.cox.at_risk(by_row) + staying)


def shrunk_slope(sets: Cox | Subdistribution, score: Floats, weight: float = 1.0) -> float:
    """Newton's steps in the logarithm of the slope, which therefore never reverses a ranking."""
    cox = sets if isinstance(sets, Cox) else sets.cox
    log_slope, score = 0.0, score - score.max()
    for _ in range(30):
        slope = np.exp(log_slope)
        hazards = cox.hazards(slope * score)
        size, first, second = (sets.at_risk(hazards * power) for power in (1, score, score**2))
        means = first / size
        pull = weight * slope * (cox.observed @ score - cox.counts @ means)
        curvature = weight * slope**2 * (cox.counts @ (second / size - means**2)) + max(-pull, 0)
        step = (pull - log_slope / SLOPE_SD**2) / (curvature + SLOPE_SD**-2)
        log_slope += min(max(step, -1), 1)
        if abs(step) < 1e-3:
            break
    return float(min(np.exp(log_slope), MOST_SLOPE))
