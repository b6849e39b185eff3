"""Rules that a synthetic row must keep, and how a row that breaks one is mended.

They read `cells`: the columns of flattened rows, and then their class, which is never changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.synthesis.margins import Marginal, rounded

GAP = -1
PASSES = 4
NEAREST = 0.2
"""A number that is out of bounds is drawn again from this share of the values, at that end."""


@dataclass(frozen=True, eq=False)
class Domain:
    """The values that a column of the synthetic table may take."""

    margin: Marginal
    is_category: bool

    def states(self, values: Floats) -> Ints:
        """A category's code; for a number 0 if it is zero and else 1; `GAP` if not measured."""
        states = values if self.is_category else values != 0
        return np.where(np.isnan(values), GAP, states).astype(np.int64)

    def nearest(self, values: Floats) -> Floats:
        points = self.margin.values
        if not self.margin.discrete:
            return np.asarray(np.clip(rounded(values, self.margin.decimals), points[0], points[-1]))
        points = np.unique(points)
        return points[np.searchsorted((points[1:] + points[:-1]) / 2, values)]


class Constraint(Protocol):
    @property
    def columns(self) -> Sequence[int]: ...

    def broken(self, cells: Floats) -> Bools: ...

    def mend(self, cells: Floats, rng: np.random.Generator) -> Floats:
        """Rows that all break the rule, changed in place. One may still break it, or another."""


@dataclass(frozen=True, eq=False)
class Inequality:
    """The first column is at most the second, or below it, where both were measured."""

    columns: tuple[int, int]
    domains: tuple[Domain, Domain]
    strict: bool

    def broken(self, cells: Floats) -> Bools:
        lesser, greater = (cells[:, j] for j in self.columns)
        return np.asarray(lesser >= greater if self.strict else lesser > greater)

    def mend(self, cells: Floats, rng: np.random.Generator) -> Floats:
        """The two change places: making them equal would leave a heap of ties."""
        swapped = cells[:, self.columns[::-1]].T
        for j, domain, values in zip(self.columns, self.domains, swapped, strict=True):
            cells[:, j] = domain.nearest(values)
        return cells


@dataclass(frozen=True, eq=False)
class FixedSum:
    """A weighted sum is the same in every row: a total and its parts, or one box of several."""

    columns: tuple[int, ...]
    domains: tuple[Domain, ...]
    weights: Floats
    total: float
    tolerance: float
    overlaps: bool = False
    """Whether another sum has one of its columns. Each then changes its last column first, or
    they would undo each other's work."""

    def broken(self, cells: Floats) -> Bools:
        return np.asarray(np.abs(self._excess(cells)) > self.tolerance)

    def mend(self, cells: Floats, rng: np.random.Generator) -> Floats:
        """Measurements share the excess by their variances. Columns then take up what is left
        in turn, and one that varies more is likelier to go first."""
        spreads = self.weights**2 * [domain.margin.values.var() for domain in self.domains]
        if not (self.overlaps or any(domain.margin.discrete for domain in self.domains)):
            steps = np.outer(spreads / spreads.sum() / self.weights, self._excess(cells))
            for j, domain, step in zip(self.columns, self.domains, steps, strict=True):
                cells[:, j] = domain.nearest(cells[:, j] - step)
        waits = rng.exponential(size=(len(cells), len(spreads))) / np.maximum(spreads, 1e-300)
        turns = np.argsort(waits, axis=1)
        if self.overlaps:
            turns[:] = np.arange(len(spreads))[::-1]
        for turn in turns.T:
            excess, broken = self._excess(cells), self.broken(cells)
            for k in np.unique(turn[broken]):
                rows, j = broken & (turn == k), self.columns[k]
                solved = cells[rows, j] - excess[rows] / self.weights[k]
                cells[rows, j] = self.domains[k].nearest(solved)
        return cells

    def _excess(self, cells: Floats) -> Floats:
        return np.asarray(cells[:, self.columns] @ self.weights - self.total)


@dataclass(frozen=True, eq=False)
class Conditional:
    """Where the first column is in one state, the second avoids some states and stays in bounds."""

    columns: tuple[int, int]
    domains: tuple[Domain, Domain]
    state: int
    barred: Ints
    low: float
    high: float
    margin: Marginal
    gaps: float
    """How the second column is distributed in that state, and its share not measured."""

    def broken(self, cells: Floats) -> Bools:
        given, values = (cells[:, j] for j in self.columns)
        wrong = (values < self.low) | (values > self.high)
        if len(self.barred):
            wrong |= (self.domains[1].states(values)[:, None] == self.barred).any(axis=1)
        return np.asarray(wrong & (self.domains[0].states(given) == self.state))

    def mend(self, cells: Floats, rng: np.random.Generator) -> Floats:
        values, shares = cells[:, self.columns[1]], rng.random(len(cells))
        below, above = values < self.low, values > self.high
        shares = np.select([below, above], [NEAREST * shares, 1 - NEAREST * shares], shares)
        absent = ~(below | above) & (rng.random(len(cells)) < self.gaps)
        cells[:, self.columns[1]] = np.where(absent, np.nan, self.margin.at(shares))
        return cells


def enforce(rules: Sequence[Constraint], cells: Floats, rng: np.random.Generator) -> Bools:
    """Mend the rows in place, and say which still break a rule."""
    rows = np.arange(len(cells))
    for _ in range(PASSES):
        some, touched = np.asfortranarray(cells[rows]), np.zeros(len(rows), dtype=bool)
        for rule in rules:
            if (broken := rule.broken(some)).any():
                some[broken] = rule.mend(some[broken], rng)
                touched |= broken
        cells[rows], rows = some, rows[touched]
        if not len(rows):
            break
    left, some = np.zeros(len(cells), dtype=bool), cells[rows]
    if len(rows):
        left[rows] = np.any([rule.broken(some) for rule in rules], axis=0)
    return left
