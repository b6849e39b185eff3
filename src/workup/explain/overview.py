"""Shapley values of many patients, in a form that can be shared, and at a cost that is bounded."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from workup.core.arrays import Floats, RiskFunction
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column, Schema
from workup.explain.background import slice_means
from workup.explain.shapley import sampled
from workup.explain.similar import points, ranks


def mean_size(
    risk: RiskFunction, x: Floats, background: Floats, budget: int, rng: np.random.Generator
) -> Floats:
    """Each column's mean absolute Shapley value over classes and a sample of `x`.

    The sample, and the background rows for each of its patients, shrink to fit in `budget` risks.
    """
    walks = max(2, budget // (2 * x.shape[1]))
    references = int(np.clip(np.sqrt(walks / 2), 1, len(background)))
    patients = rng.permutation(len(x))[: walks // references]
    sizes = []
    for some in np.array_split(patients, min(len(patients), 6)):
        among = rng.permutation(background)[:references]
        values = sampled(risk, x[some], among, seed=int(rng.integers(1 << 31))).values
        sizes.append(np.abs(values).mean(axis=2))
    return np.asarray(np.concatenate(sizes).mean(axis=0))


def pooled(schema: Schema, x: Floats, values: Floats) -> pd.DataFrame:
    """The dots of a beeswarm, from `values` by (patient, column) with one row a patient.

    Each dot is the mean `contribution` of at least five patients with like values in its column.
    Its `level` is their place in that column, from 0 to 1, and NaN for gaps and for categories
    without an order. Patients are pooled anew in each column, so no dots belong together.
    """
    dots = [
        (column.name, *dot)
        for column, own, contributions in zip(schema.columns, x.T, values.T, strict=True)
        for dot in _dots(column, own, contributions)
    ]
    return pd.DataFrame(dots, columns=["predictor", "contribution", "level"])


def _dots(column: Column, own: Floats, contributions: Floats) -> list[tuple[float, float]]:
    gaps, level = np.isnan(own), ranks(own)
    is_nominal = column.is_category and not column.ordered and len(column.levels) > 2
    is_coded = column.is_category or len(np.unique(own[~gaps])) <= 2
    if np.ptp(level[~gaps] if not gaps.all() else 0):
        level = (level - level[~gaps].min()) / np.ptp(level[~gaps])
    level = np.where(gaps | is_nominal, np.nan, level)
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
