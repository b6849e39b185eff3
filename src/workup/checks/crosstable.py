"""How closely one column follows the outcome, and whether chance could do as much."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.reading.variables import Variable


@dataclass(frozen=True)
class TwoByTwo:
    """A 2×2 table of a mark, such as one value or a gap, against two classes."""

    hits: int
    cases: int
    false_alarms: int
    controls: int

    @classmethod
    def of(cls, counts: Ints, marked: Bools) -> "TwoByTwo":
        """`counts` is values by two classes. The cases are those in whom the mark is commoner."""
        having, sizes = (marked @ counts).tolist(), counts.sum(axis=0).tolist()
        k = 1 if having[1] * sizes[0] > having[0] * sizes[1] else 0
        return cls(having[k], sizes[k], having[1 - k], sizes[1 - k])

    @property
    def sensitivity(self) -> float:
        return self.hits / max(self.cases, 1)

    @property
    def false_alarm_rate(self) -> float:
        return self.false_alarms / max(self.controls, 1)

    @property
    def log_p(self) -> float:
        """The hypergeometric log probability: of this table, were the mark given at random."""
        mine = log_choose(self.cases, self.hits) + log_choose(self.controls, self.false_alarms)
        return mine - log_choose(self.cases + self.controls, self.hits + self.false_alarms)


@dataclass(frozen=True)
class Concordance:
    """The concordance (c) of a number with two classes: how well its order tells them apart."""

    value: float
    """The chance that a patient of the second class has the higher value."""
    error: float
    first: int
    second: int

    @classmethod
    def of(cls, first: Ints, second: Ints) -> "Concordance":
        """From the counts of each class at each value, in order. The error is DeLong's."""
        m, n = int(first.sum()), int(second.sum())
        if not (m and n):
            return cls(0.5, 0.5, m, n)
        below = (first.cumsum() - first / 2) / m
        above = 1 - (second.cumsum() - second / 2) / n
        c = float(second @ below / n)
        variance = second @ (below - c) ** 2 / n**2 + first @ (above - c) ** 2 / m**2
        return cls(c, math.sqrt(variance), m, n)

    @property
    def discordance(self) -> float:
        return max(min(self.value, 1 - self.value), 0.0)

    @property
    def z(self) -> float:
        """Standard deviations from chance; negative if the second class has lower values."""
        m, n = self.first, self.second
        return (self.value - 0.5) * math.sqrt(12 * m * n / (m + n + 1))

    @property
    def log_p(self) -> float:
        """An upper bound: orders with u discordant pairs are no more than the partitions of u."""
        discordant = self.discordance * self.first * self.second
        orders = math.pi * math.sqrt(2 * discordant / 3) + math.log(2)
        return min(orders - log_choose(self.first + self.second, self.first), -(self.z**2) / 2)


@dataclass(frozen=True, eq=False)
class CrossTable:
    """One column against the outcome, with each patient counted once in a class."""

    variable: Variable
    counts: Ints
    """Values by classes. The first row counts the gaps."""

    @classmethod
    def of(cls, variable: Variable, y: Ints, rows: Ints, classes: int) -> "CrossTable":
        cells = (variable.codes[rows] + 1) * classes + y[rows]
        counts = np.bincount(cells, minlength=(len(variable.distinct) + 1) * classes)
        return cls(variable, counts.reshape(-1, classes))

    @property
    def measured(self) -> Ints:
        return self.counts[1:]

    @cached_property
    def concordance(self) -> Concordance:
        """For two classes. Categories are ranked by how common the second class is in them."""
        counts = self.measured
        if self.variable.kind == "category":
            counts = counts[np.argsort(counts[:, 1] / np.maximum(counts.sum(axis=1), 1))]
        return Concordance.of(counts[:, 0], counts[:, 1])

    @cached_property
    def steps(self) -> list[Concordance]:
        """Each class against the next, in the order in which the column puts them."""
        counts = self.measured
        if counts.shape[1] == 2:
            return [self.concordance]
        order = np.argsort(np.arange(len(counts)) @ counts / np.maximum(counts.sum(axis=0), 1))
        return [Concordance.of(counts[:, a], counts[:, b]) for a, b in pairwise(order)]

    @cached_property
    def is_associated(self) -> bool:
        """Its order, its values or its gaps go with the outcome, at about p < 0.001."""
        counts = self.counts
        if self.variable.kind == "number" and len(counts) > 3:
            if max(abs(step.z) for step in self.steps) > 3.3:
                return True
            if len(counts) > 11:
                counts = np.array([counts[0], self.measured.sum(axis=0)])
        counts = counts[counts.sum(axis=1) >= 5]
        counts = counts[:, counts.any(axis=0)]
        if min(counts.shape) < 2:
            return False
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        chi2 = (np.maximum(np.abs(counts - expected) - 0.5, 0) ** 2 / expected).sum()
        # Wilson and Hilferty: the cube root of chi-squared is close to normal.
        freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        variance = 2 / (9 * freedom)
        return bool((chi2 / freedom) ** (1 / 3) > 1 - variance + 3.1 * math.sqrt(variance))


def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
