"""The ways in which training rows can be replaced, added to or reweighted."""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.synthesis.bands import Bands, Generator


@dataclass(frozen=True)
class Only:
    """As many synthetic rows as there were real ones, in their place."""

    generator: Generator

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        return drawn(self.generator, train, len(train), rng)


@dataclass(frozen=True)
class Added:
    """The real rows, and `amount` synthetic ones for each, with the same mix of outcomes."""

    generator: Generator
    amount: float = 1.0

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        rows = max(1, round(self.amount * len(train)))
        return joined(train, drawn(self.generator, train, rows, rng))


@dataclass(frozen=True)
class Balanced:
    """The real rows, and enough synthetic ones to make the outcomes equally frequent."""

    generator: Generator

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        lacking = np.where(train.counts > 0, train.counts.max() - train.counts, 0)
        return joined(train, self.generator.draw(train, lacking, rng)) if lacking.any() else train


@dataclass(frozen=True)
class ClassWeights:
    """The same rows, weighted so that every outcome counts equally."""

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        weights = _weights(train)
        totals = np.bincount(train.y, weights)
        share = weights.sum() / np.count_nonzero(totals)
        return replace(train, weights=weights * share / totals[train.y])


def drawn(generator: Generator, train: Cohort, rows: int, rng: np.random.Generator) -> Cohort:
    """New rows with the same mix of outcomes, of whichever kind."""
    bands = Bands.of(train)
    return bands.restored(bands.draw(generator, apportion(bands.rows.counts, rows), rng))


def apportion(counts: Ints, total: int) -> Ints:
    """Whole numbers that sum to `total`, each within one of its share of `counts`."""
    edges = np.rint(np.cumsum(counts) * (total / counts.sum())).astype(np.int64)
    return np.asarray(np.diff(edges, prepend=0))


def joined(first: Cohort, second: Cohort) -> Cohort:
    parts = (first, second)
    weighted = any(part.weights is not None for part in parts)
    return Cohort(
        first.schema,
        np.vstack([part.x for part in parts]),
        np.concatenate([part.y for part in parts]),
        np.concatenate([part.groups for part in parts]),
        np.concatenate([_weights(part) for part in parts]) if weighted else None,
    )


def new_patients(train: Cohort, x: Floats, y: Ints) -> Cohort:
    """Rows that descend from no patient in particular, so that each is a group of its own."""
    return Cohort(train.schema, x, y, train.groups.max() + 1 + np.arange(len(y)))


def _weights(rows: Cohort) -> Floats:
    return np.ones(len(rows)) if rows.weights is None else rows.weights
