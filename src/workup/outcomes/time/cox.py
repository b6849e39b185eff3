"""Cox regression of each cause: its likelihood, and the risks that its scores give."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.regression import Let, Likelihood, Link
from workup.outcomes.time.incidence import CENSORED, COMPETING, EVENT

FEWEST_STEPS = 12
"""Up to the first horizon, where events compete. Within a step their hazards keep one ratio."""
WIDEST = 50.0
"""A score counts as at most so far from 0, so that no hazard overflows."""
TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Cox(Likelihood):
    """The partial likelihood, with Efron's ties and row weights as R's `coxph` has them.

    It has no parameters of its own. A row with an infinite time is at risk throughout.
    """

    time: Floats
    event: Bools
    weights: Floats

    @cached_property
    def cases(self) -> Ints:
        """The rows with an event, in order of time. Arrays "by case" follow this order."""
        rows = np.flatnonzero(self.event & np.isfinite(self.time) & (self.weights > 0))
        return rows[np.argsort(self.time[rows])]

    @cached_property
    def _passed(self) -> Ints:
        """By row, how many cases it was at risk for."""
        return self.time[self.cases].searchsorted(self.time, "right")

    @cached_property
    def _ties(self) -> tuple[Ints, Ints, Floats]:
        """Each time's first case; and by case, its time's number and the share that has left."""
        is_first = np.diff(self.time[self.cases], prepend=-np.inf) > 0
        first, tie = np.flatnonzero(is_first), is_first.cumsum() - 1
        return first, tie, (np.arange(len(tie)) - first[tie]) / np.bincount(tie)[tie]

    @cached_property
    def _latest_first(self) -> tuple[Ints, Ints]:
        """The rows in that order; and by case, the place there of the last that is at risk."""
        order = np.argsort(-self.time)
        return order, (-self.time[order]).searchsorted(-self.time[self.cases], "right") - 1

    @cached_property
    def counts(self) -> Floats:
        """By case, its weight: tied cases share theirs."""
        return self.shared(self.weights[self.cases])

    def _tied(self, by_case: Floats) -> Floats:
        first, tie, _ = self._ties
        return by_case if len(first) == len(tie) else np.add.reduceat(by_case, first)[tie]

    def shared(self, by_case: Floats) -> Floats:
        """Each case's mean with those tied to it."""
        return (self._tied(by_case).T / self._tied(np.ones(len(by_case)))).T

    def at_risk(self, by_row: Floats) -> Floats:
        """By case, the sum over the rows then at risk. Tied cases leave a share at a time."""
        order, last = self._latest_first
        left = (self._tied(by_row[self.cases]).T * self._ties[2]).T
        return np.asarray(by_row.take(order, axis=0).cumsum(axis=0).take(last, axis=0) - left)

    def exposed(self, by_case: Floats) -> Floats:
        """By row, the sum over the cases that it was at risk for: `at_risk` the other way round."""
        totals = np.concatenate([np.zeros((1, *by_case.shape[1:])), by_case.cumsum(axis=0)])
        totals = totals.take(self._passed, axis=0)
        totals[self.cases] -= self._tied((by_case.T * self._ties[2]).T)
        return totals

    def hazards(self, score: Floats) -> Floats:
        """By row, its weight times its relative hazard."""
        return np.asarray(self.weights * np.exp(_held(score)))

    def expected(self, score: Floats, counts: Floats | None = None) -> Floats:
        """By row, the events that its score and its time at risk lead one to expect."""
        hazards = self.hazards(score)
        counts = self.counts if counts is None else counts
        return hazards * self.exposed(counts / self.at_risk(hazards))

    @cached_property
    def observed(self) -> Floats:
        return np.bincount(self.cases, self.weights[self.cases], len(self.time)).astype(np.float64)

    def means(self, score: Floats, terms: Floats) -> Floats:
        """By case, the terms that one would expect it to have."""
        hazards = self.hazards(score)[:, None]
        return self.at_risk(hazards * terms) / self.at_risk(hazards)

    def spread(self, score: Floats, terms: Floats, counts: Floats) -> Floats:
        """The covariance of the terms among those at risk, summed over cases with these `counts`,
        none of which may be negative."""
        hazards, (first, tie, left) = self.hazards(score), self._ties
        rows = terms * np.sqrt(np.maximum(self.expected(score, counts), 0))[:, None]
        squares = rows.T @ rows
        if not len(tie):
            return np.asarray(squares)
        # A case's mean is (everyone - left * tied) / size, so its square is summed by time.
        scales = counts / self.at_risk(hazards) ** 2
        a, b, c = (np.bincount(tie, scales * left**power)[:, None] for power in range(3))
        everyone = _sums(self._passed, hazards, terms, len(tie) + 1)[np.append(first[1:], len(tie))]
        everyone = everyone[::-1].cumsum(axis=0)[::-1]
        if len(first) < len(tie):
            place = np.full(len(terms), len(first))
            place[self.cases] = tie
            tied, a = _sums(place, hazards, terms, len(first) + 1)[:-1], np.maximum(a, 1e-300)
            everyone = everyone - tied * (b / a)
            tied *= np.sqrt(np.maximum(c - b * b / a, 0))
            squares -= tied.T @ tied
        everyone = everyone * np.sqrt(a)
        return np.asarray(squares - everyone.T @ everyone)

    @property
    def start(self) -> Floats:
        return np.zeros(0)

    def loss(self, own: Floats, score: Floats) -> float:
        at_risk = self.at_risk(self.hazards(score))
        return float(self.counts @ np.log(at_risk) - self.observed @ _held(score))

    def residuals(self, own: Floats, score: Floats) -> Floats:
        """Martingale residuals."""
        return (self.observed - self.expected(score))[:, None]

    def information(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        return self.spread(score, terms, self.counts)

    def pulls(self, own: Floats, score: Floats, terms: Floats) -> Floats:
        """Score residuals."""
        hazards, means = self.hazards(score), self.means(score, terms)
        steps = (self.counts / self.at_risk(hazards))[:, None]
        pulls = self.residuals(own, score) * terms + hazards[:, None] * self.exposed(steps * means)
        pulls[self.cases] -= self.weights[self.cases, None] * self.shared(means)
        return pulls


def _sums(groups: Ints, weights: Floats, terms: Floats, count: int) -> Floats:
    """Weighted, by group. A sparse product reads the terms once and copies none."""
    from scipy.sparse import csc_array

    rows = len(groups)
    return np.asarray(csc_array((weights, groups, np.arange(rows + 1)), (count, rows)) @ terms)


def _held(score: Floats) -> Floats:
    return np.asarray(np.minimum(np.maximum(score, -WIDEST), WIDEST))


@dataclass(frozen=True, eq=False)
class Breslow(Link):
    """From the log relative hazard of each cause to the risk of the first, by some times."""

    baseline: Floats
    """Causes by steps: the cumulative hazard of a score of 0. A step ends at a round time."""
    steps: Ints
    """For each output, the step that ends at its time."""

    @classmethod
    def of(cls, y: Floats, weights: Floats, times: Floats, scores: Floats) -> Self:
        """Tied events of any cause leave a share at a time, so coarse times lose no risk."""
        ends = step_ends(times, scores.shape[1])
        cox = Cox(y[:, 0], y[:, 1] != CENSORED, weights)
        is_cause = y[cox.cases, 1:] == np.array([EVENT, COMPETING])[: scores.shape[1]]
        counts = cox.shared(is_cause * weights[cox.cases, None])
        rises = counts / cox.at_risk(weights[:, None] * np.exp(_held(scores)))
        totals = np.vstack([np.zeros(scores.shape[1]), rises.cumsum(axis=0)])
        return cls(totals[y[cox.cases, 0].searchsorted(ends, "right")].T, ends.searchsorted(times))

    def __call__(self, scores: Floats) -> Floats:
        relative = np.exp(_held(scores))
        return risks_from([relative[:, [k]] * own for k, own in enumerate(self.baseline)])[
            :, self.steps
        ]

    def written(self, columns: Sequence[str], let: Let) -> list[str]:
        relative = [let("hazard", f"exp({score})") for score in columns]
        if len(relative) == 1:
            return [f"1 - exp(-{self.baseline[0, k]} * {relative[0]})" for k in self.steps]
        (own, other), risks, risk, free = relative, [], "0", "1"
        rises = np.diff(self.baseline, prepend=0)
        for (a, b), (total_a, total_b) in zip(rises.T, self.baseline.T, strict=True):
            if a + b > 0:
                before, free = free, let("free", f"exp(-{total_a} * {own} - {total_b} * {other})")
            if a > 0:
                share = f" / (1 + {b / a} * {other} / {own})" if b > 0 else ""
                risk = let("risk", f"{risk} + ({before} - {free}){share}".removeprefix("0 + "))
            risks.append(risk)
        return [risks[k] for k in self.steps]


def step_ends(times: Floats, causes: int) -> Floats:
    """The times, rising. Where events compete, long steps between them are cut up."""
    ends = np.unique(times)
    if causes == 1:
        return ends
    starts = np.append(0, ends[:-1])
    pieces = np.ceil(FEWEST_STEPS * (ends - starts) / np.maximum(ends, times[0]) - 1e-9)
    steps = zip(starts, ends, np.maximum(pieces, 1).astype(int), strict=True)
    return np.concatenate([np.linspace(start, end, count + 1)[1:] for start, end, count in steps])


def risks_from(hazards: Sequence[Floats]) -> Floats:
    """The risk of the first cause, from each one's cumulative hazard by row and rising time."""
    total = sum(hazards[1:], hazards[0])
    ended = -np.expm1(-total)
    if len(hazards) == 1:
        return np.asarray(ended)
    share = np.diff(hazards[0], prepend=0) / np.maximum(np.diff(total, prepend=0), TINY)
    return np.asarray(np.minimum((np.diff(ended, prepend=0) * share).cumsum(axis=1), ended))


@dataclass(frozen=True, eq=False)
class CauseSpecific:
    """A score for the event and, where any row has one, another for the competing events."""

    y: Floats
    weights: Floats
    times: Floats

    @cached_property
    def likelihoods(self) -> list[Cox]:
        time, state = self.y.T.copy()
        causes = (EVENT, COMPETING) if (state == COMPETING).any() else (EVENT,)
        return [Cox(time, state == cause, self.weights) for cause in causes]

    def link(self, own: Sequence[Floats], scores: Floats) -> tuple[Floats, Link]:
        return np.zeros(scores.shape[1]), Breslow.of(self.y, self.weights, self.times, scores)


def cut_at(y: Floats, time: float) -> Floats:
    """Whoever was followed for longer is at risk throughout, and their event is not seen."""
    return np.column_stack([np.where(y[:, 0] > time, np.inf, y[:, 0]), y[:, 1]])


def event_alone(y: Floats, cut: float) -> Floats:
    """Those with a competing event stay at risk, as for Fine and Gray. So a predictor counts by
    what it says of the event's risk, and not by how well it foretells the other causes."""
    is_other = y[:, 1] == COMPETING
    return cut_at(np.where(is_other[:, None], [np.inf, CENSORED], y), cut)
