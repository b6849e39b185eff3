"""Yes-or-no questions about predictors, and whole points for the few that best imitate a score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.models.regression.equation import Equation
from workup.models.regression.round_numbers import finest, multiples, on_scale, steps

MOST_CANDIDATES = 40
"""The predictors on which the regression relies most."""
MOST_ITEMS, MOST_CUTS, MOST_LEVELS = 10, 5, 8
"""The predictors of a score, the cut-points of a number, and a category's levels with points."""
LEAST_WORTH = 0.005
"""The share of the score's variance that a further question must explain, and that may be given up
for smaller whole numbers."""
MOST_POINTS = 40
"""Of all questions together."""
THINNEST, WIDEST = 0.02, 0.3
"""Shares of the patients: the least beyond a cut-point, and the most between two candidates."""


@dataclass(frozen=True)
class Question:
    place: int
    kind: Literal["from", "is", "gap"]
    value: float = np.nan

    def __call__(self, values: Floats) -> Floats:
        """1 for yes, and NaN where a gap leaves it open."""
        if self.kind == "gap":
            return np.isnan(values).astype(np.float64)
        is_yes = values >= self.value if self.kind == "from" else values == self.value
        return np.where(np.isnan(values), np.nan, is_yes)


def questions(equation: Equation, rows: Cohort) -> list[Question]:
    """Each has at least five patients who answer yes, and five who answer no."""
    encoder, found = equation.encoder, []
    for own in equation.strongest[:MOST_CANDIDATES]:
        column = equation.schema.columns[own]
        place = rows.schema.index(column.name)
        values = rows.x[:, place]
        if column.is_category:
            kind: Literal["from", "is"] = "from" if column.ordered else "is"
            asked = [Question(place, kind, level) for level in range(len(column.levels))]
        else:
            known = np.sort(values[~np.isnan(values)])
            asked = [Question(place, "from", cut) for cut in _cuts(column, known)]
        if (encoder.gap & (encoder.source == own)).any():
            asked.append(Question(place, "gap"))
        found += [q for q in asked if _parts_patients(q(values), rows.patient)]
    return found


def _parts_patients(answers: Floats, patient: Ints) -> bool:
    sides = (np.count_nonzero(np.bincount(patient[answers == side])) for side in (0, 1))
    return bool(min(sides) >= SMALLEST_GROUP)


def _cuts(column: Column, known: Floats) -> list[float]:
    """Of those that part the patients alike, the roundest. A date is cut where a month starts."""
    if not len(known):
        return []
    cuts = np.array(list(_grid(on_scale(column, known), finest(column))))
    if column.is_date:
        months = np.round((cuts - 1970) * 12).astype("datetime64[M]")
        cuts = months.astype("datetime64[D]").astype(np.float64)
    below, first = np.unique(known.searchsorted(cuts), return_index=True)
    return list(cuts[first[np.minimum(below, len(known) - below) >= THINNEST * len(known)]])


def _grid(ordered: Floats, least: float) -> Iterator[float]:
    """Multiples of a step such as 5 or 10, and then of finer ones where the patients crowd."""
    low, high = np.quantile(ordered, [THINNEST, 1 - THINNEST], method="nearest")
    if high <= low:
        return
    usual, edges = max((high - low) / 5, least), np.array([low, high])
    for step in list(steps(1000 * usual, max(least, usual / 1000), (5, 1))):
        is_open = np.diff(ordered.searchsorted(edges)) > WIDEST * len(ordered)
        is_open |= step > usual / 4
        for start, end in zip(edges[:-1][is_open], edges[1:][is_open], strict=True):
            if end - start <= 25 * step:
                found = multiples(step, start, end)
                edges = np.union1d(edges, found)
                yield from found.tolist()


@dataclass(frozen=True, eq=False)
class Imitation:
    """Least squares of some scores, each scaled to a variance of 1, on the answers."""

    place: Ints
    is_cut: Bools
    covariance: Floats
    shared: Floats
    """Questions by scores: their covariance."""

    @classmethod
    def of(cls, asked: Sequence[Question], x: Floats, scores: Floats, weights: Floats) -> Self:
        """A question that a gap leaves open gets the mean answer."""
        shares = weights / weights.sum()
        answers = np.array([q(x[:, q.place]) for q in asked]).reshape(len(asked), len(x))
        answers = np.where(np.isnan(answers), np.nanmean(answers, axis=1, keepdims=True), answers)
        apart = (answers - (answers @ shares)[:, None]) * np.sqrt(shares)
        scaled = (scores - shares @ scores) * np.sqrt(shares)[:, None]
        scaled /= np.maximum(np.linalg.norm(scaled, axis=0), 1e-12)
        return cls(
            np.array([q.place for q in asked], dtype=np.int64),
            np.array([q.kind == "from" for q in asked], dtype=bool),
            apart @ apart.T,
            apart @ scaled,
        )

    def points(self) -> Ints:
        """Questions by scores, and 0 for all but a few."""
        points = np.zeros(self.shared.shape, dtype=np.int64)
        if chosen := self._chosen():
            covariance = self.covariance[np.ix_(chosen, chosen)]
            points[chosen] = np.transpose([_whole(covariance, s) for s in self.shared[chosen].T])
        return points

    def _chosen(self) -> list[int]:
        """Forward selection. Then each in turn gives way to a better one, or to none."""
        chosen: list[int] = []
        for _ in range(3):
            while best := self._best(chosen):
                chosen += best
            for question in chosen.copy():
                chosen.remove(question)
                chosen += self._best(chosen)
        return chosen

    def _best(self, chosen: list[int]) -> list[int]:
        """The question that adds most to these, if any adds enough."""
        if not len(self.place):
            return []
        crossed = self.covariance[chosen]
        follows = np.linalg.solve(crossed[:, chosen], crossed)
        spread = np.diag(self.covariance) - (follows * crossed).sum(axis=0)
        left = self.shared - follows.T @ self.shared[chosen]
        gain = (left * left).mean(axis=1) / np.where(spread > 1e-6, spread, np.inf)
        held = np.bincount(self.place[chosen], minlength=self.place.max() + 1)
        own, has_room = held[self.place], np.count_nonzero(held) < MOST_ITEMS
        is_allowed = (own < np.where(self.is_cut, MOST_CUTS, MOST_LEVELS)) & (gain > LEAST_WORTH)
        is_allowed &= (own > 0) | has_room
        return [int((gain * is_allowed).round(12).argmax())] if is_allowed.any() else []


def _whole(covariance: Floats, shared: Floats) -> Ints:
    """The smallest whole multiples of one unit that explain nearly as much as the best do."""
    exact = np.linalg.solve(covariance, shared)
    if not exact.any():
        return np.zeros(len(exact), dtype=np.int64)
    tried = np.round(np.arange(1, 10, 0.05)[:, None] * exact / np.abs(exact).max())
    sizes = np.abs(tried).sum(axis=1)
    tried = tried[sizes <= max(MOST_POINTS, sizes[0])]
    explained = (tried @ shared) ** 2 / ((tried @ covariance) * tried).sum(axis=1)
    return np.asarray(tried[(explained >= explained.max() - LEAST_WORTH).argmax()], np.int64)
