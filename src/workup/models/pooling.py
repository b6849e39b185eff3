"""Microaggregation: the values that trees are grown on.

A tree's threshold is a training value, or lies midway between two, from which a few trees give
both. So each value is first replaced by one that stands for five patients.
"""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.findings import SMALLEST_GROUP


def pooled(z: Floats, patient: Ints, *, floors: bool = False) -> Floats:
    """Each value as the nearest that five patients share, or that is the mean of five rarer ones.

    With `floors` it is the lower edge of that pool instead, for trees that split at a value.
    """
    ordered, step = np.sort(z.T), SMALLEST_GROUP - 1
    repeats = patient.max() + 1 < len(patient)
    tied = (ordered[:, step:] == ordered[:, :-step]).any(axis=1)
    means, made = _slice_means(ordered), np.empty(z.shape[::-1])
    for j, values in enumerate(np.ascontiguousarray(z.T)):
        if repeats:  # Complex numbers sort as pairs: a patient gives each of their values once.
            centres = _centres(np.unique(values + 1j * patient).real)
        else:
            centres = _centres(ordered[j]) if tied[j] else means[j]
        edges = (centres[1:] + centres[:-1]) / 2
        shown = np.concatenate([centres[:1], edges]) if floors else centres
        made[j] = shown[edges.searchsorted(values, "right")]
    return np.ascontiguousarray(made.T)


def _centres(ordered: Floats) -> Floats:
    """Shared values are kept out of the means, which would otherwise show the one that differs."""
    distinct, counts = np.unique(ordered, return_counts=True)
    shared = counts >= SMALLEST_GROUP
    rare = ordered[np.repeat(~shared, counts)]
    if len(rare) < SMALLEST_GROUP and shared.any():
        return np.asarray(distinct[shared])
    return np.union1d(distinct[shared], _slice_means(rare))


def _slice_means(ordered: Floats) -> Floats:
    """Along the last axis, of consecutive slices of five values or a few more."""
    size = ordered.shape[-1]
    count = max(size // SMALLEST_GROUP, 1)
    edges = np.arange(count + 1) * size // count
    return np.asarray(np.add.reduceat(ordered, edges[:-1], axis=-1) / np.diff(edges))
