"""Shapley values of many patients, in a form that can be shared, and at a cost that is bounded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from workup.core.arrays import Floats, PredictFunction, rng_for
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column, Schema
from workup.explain.agreement import largest
from workup.explain.background import slice_means, summarise
from workup.explain.shapley import sampled
from workup.explain.similar import is_nominal, points, ranks

_BLOCKS = 6


@dataclass(frozen=True, eq=False)
class Probe:
    """Made-up patients on which to rank a model's columns.

    Every model meets the same walks, so rankings differ only as far as the models do. The rows are
    in blocks with a few background rows each, so that even a small probe meets rare values.
    """

    rows: tuple[Floats, ...]
    backgrounds: tuple[Floats, ...]
    outputs: tuple[int, ...]
    """Those that are explained: not, say, the ends of an interval."""

    @classmethod
    def of(cls, cohort: Cohort, budget: int, seed: int = 0) -> "Probe":
        """The largest that costs about `budget` risks; at least two rows against one."""
        walks, rng = budget // (2 * cohort.x.shape[1]), rng_for(seed, "probe")
        rows = rng.permutation(summarise(cohort, seed, max(2, walks // 2)).rows)
        references = max(1, walks // len(rows))
        blocks = int(np.clip(len(rows) // max(2, references), 1, _BLOCKS))
        background = rng.permutation(summarise(cohort, seed, blocks * references).rows)
        return cls(
            tuple(np.array_split(rows, blocks)),
            tuple(np.array_split(background, blocks)),
            tuple(view.output for view in cohort.schema.outcome.views),
        )

    def __call__(self, risk: PredictFunction) -> Floats:
        """Each column's mean absolute Shapley value, over the rows and the outputs."""
        blocks = zip(self.rows, self.backgrounds, strict=True)
        values = np.concatenate([sampled(risk, *block).values for block in blocks])
        return np.asarray(np.abs(values[..., self.outputs]).mean(axis=(0, 2)))


def pooled(schema: Schema, x: Floats, values: Floats) -> pd.DataFrame:
    """The dots of a beeswarm, from `values` by (patient, column) with one row a patient.

    Each dot is the mean `contribution` of at least five patients with like values in its column.
    Its `level` is their place in that column, from 0 to 1, and NaN for gaps and for categories
    without an order. Patients are pooled anew in each column, so no dots belong together.
    The column with the largest mean size comes first.
    """
    dots = [
        (schema.columns[j].name, *dot)
        for j in largest(np.abs(values).mean(axis=0))
        for dot in _dots(schema.columns[j], x[:, j], values[:, j])
    ]
    return pd.DataFrame(dots, columns=["predictor", "contribution", "level"])


def _dots(column: Column, own: Floats, contributions: Floats) -> list[tuple[float, float]]:
    gaps, level = np.isnan(own), ranks(own)
    is_coded = column.is_category or len(np.unique(own[~gaps])) <= 2
    if np.ptp(level[~gaps] if not gaps.all() else 0):
        level = (level - level[~gaps].min()) / np.ptp(level[~gaps])
    level = np.where(gaps | is_nominal(column), np.nan, level)
    kinds = np.where(gaps, np.inf, own if is_coded else 0)
    found, counts = np.unique(kinds, return_counts=True)
    kinds = np.where(np.isin(kinds, found[counts < SMALLEST_GROUP]), -np.inf, kinds)
    dots: list[tuple[float, float]] = []
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        members = members[np.lexsort((contributions[members], own[members]))]
        if count := len(members) // SMALLEST_GROUP:
            means = (slice_means(each[members], count) for each in (contributions, level))
            dots += zip(*means, strict=True)
    return dots


def correlated(schema: Schema, x: Floats, least: float = 0.7) -> list[list[int]]:
    """Sets of columns linked by rank correlations of at least `least`, in size."""
    located, owners = points(schema, x)
    centred = located - located.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    centred /= np.where(lengths > 1e-9, lengths, np.inf)
    linked = np.zeros((x.shape[1],) * 2, dtype=bool)
    one, other = np.nonzero(np.abs(centred.T @ centred) >= least)
    linked[owners[one], owners[other]] = True
    labels = connected_components(linked, directed=False)[1]
    return [np.flatnonzero(labels == k).tolist() for k in np.flatnonzero(np.bincount(labels) > 1)]
