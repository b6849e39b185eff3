"""Gaussian copulas: each column keeps its distribution, and normal variables link the columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.schema import Column
from workup.synthesis.augmenters import new_patients
from workup.synthesis.dependence import LatentNormal
from workup.synthesis.margins import Marginal, is_discrete, normal_scores

CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Copula:
    """One copula for each outcome, so that every link with the outcome is kept."""

    parametric: bool = False

    def draw(self, train: Cohort, counts: Ints, rng: np.random.Generator) -> Cohort:
        y = np.repeat(np.arange(len(counts)), counts)
        x = np.empty((len(y), train.x.shape[1]))
        copulas = train.once(self, lambda: self._fit(train))
        for outcome, rows in enumerate(np.split(x, np.cumsum(counts)[:-1])):
            if len(rows):
                copulas[outcome].fill(rows, rng)
        return new_patients(train, x, y)

    def _fit(self, train: Cohort) -> dict[int, "FittedCopula"]:
        columns = train.schema.columns
        discrete = is_discrete(columns, train.x)
        copulas = {}
        for k in np.flatnonzero(train.counts).tolist():
            copula = FittedCopula.fit(train.x[train.y == k], columns, discrete, restore_ties=True)
            copulas[k] = copula.parametric() if self.parametric else copula
        return copulas


@dataclass(frozen=True)
class PooledCopula:
    """The usual one: a single copula with parametric margins and the outcome as one more column.

    It treats a category as a blurred number, which weakens every link with the outcome. Only the
    total of `counts` is kept.
    """

    def draw(self, train: Cohort, counts: Ints, rng: np.random.Generator) -> Cohort:
        rows = np.empty((counts.sum(), train.x.shape[1] + 1))
        train.once(self, lambda: self._fit(train)).fill(rows, rng)
        return new_patients(train, rows[:, :-1], rows[:, -1].astype(np.int64))

    def _fit(self, train: Cohort) -> "FittedCopula":
        columns = (*train.schema.columns, *train.schema.outcome.columns)
        x = np.column_stack([train.x, train.y])
        discrete = is_discrete(columns, x)
        return FittedCopula.fit(x, columns, discrete, restore_ties=False).parametric()


@dataclass(frozen=True, eq=False)
class FittedCopula:
    """One fitted copula: a normal variable for each column, and one more for each with gaps."""

    margins: tuple[Marginal, ...]
    gaps: dict[int, float]
    """The share not measured, by the position of each column that has gaps."""
    latent: LatentNormal

    @classmethod
    def fit(
        cls, x: Floats, columns: Sequence[Column], discrete: Bools, *, restore_ties: bool
    ) -> "FittedCopula":
        absent = np.isnan(x)
        gaps = {j: share for j, share in enumerate(absent.mean(axis=0).tolist()) if share > 0}
        scores = normal_scores(np.column_stack([x, absent[:, list(gaps)]]))
        margins = []
        for j, column in enumerate(columns):
            margin = Marginal.of(x[:, j], discrete[j], column.decimals)
            if len(column.levels) > 2 and not column.ordered and not absent[:, j].all():
                place = _level_order(x[:, j], np.delete(scores, j, axis=1), len(column.levels))
                placed = np.where(absent[:, j], np.nan, place[np.nan_to_num(x[:, j]).astype(int)])
                scores[:, [j]] = normal_scores(placed[:, None])
                order = np.argsort(place[margin.values.astype(np.int64)])
                margin = replace(margin, values=margin.values[order])
            margins.append(margin)
        return cls(tuple(margins), gaps, LatentNormal.fit(scores, restore_ties=restore_ties))

    def parametric(self) -> "FittedCopula":
        return replace(self, margins=tuple(margin.parametric() for margin in self.margins))

    def fill(self, x: Floats, rng: np.random.Generator) -> None:
        """Overwrite `x` with new rows, a block at a time to keep memory flat."""
        width = len(self.margins)
        for block in np.array_split(x, 1 + x.size // CELLS_AT_ONCE):
            shares = special.ndtr(self.latent.sample(len(block), rng))
            for j, margin in enumerate(self.margins):
                block[:, j] = margin.at(shares[j])
            for (j, absent), share in zip(self.gaps.items(), shares[width:], strict=True):
                block[share > 1 - absent, j] = np.nan


def _level_order(codes: Floats, others: Floats, levels: int) -> Floats:
    """An order for unordered categories: the one along which the other columns differ most."""
    members = (codes[:, None] == np.arange(levels)).astype(float)
    sizes = np.sqrt(np.maximum(members.sum(axis=0), 1))
    totals = members.T @ np.nan_to_num(others) / sizes[:, None]
    direction = np.linalg.eigh(totals @ totals.T)[1][:, -1] / sizes
    direction *= np.sign(direction[np.abs(direction).argmax()])
    return np.argsort(np.argsort(direction, kind="stable")).astype(float)
