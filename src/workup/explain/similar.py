"""Patients as points, so that similar ones can be found whatever their columns' units."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.schema import Column, Schema


def one_row_each(cohort: Cohort, rng: np.random.Generator, most: int) -> Ints:
    """One random row of each of `most` random patients: copies and visits then count once."""
    shuffled = rng.permutation(len(cohort))
    firsts = np.unique(cohort.patient[shuffled], return_index=True)[1]
    return rng.permutation(shuffled[firsts])[:most]


def ranks(values: Floats) -> Floats:
    """Each value's place between 0 and 1. Ties share one, and a gap is put in the middle."""
    known = np.sort(values[~np.isnan(values)])
    twice = np.searchsorted(known, values) + np.searchsorted(known, values, side="right")
    return np.where(np.isnan(values), 0.5, twice / max(2 * len(known), 1))


def is_nominal(column: Column) -> bool:
    """Whether a column's values cannot be put in a line."""
    return column.is_category and not column.ordered and len(column.levels) > 2


def points(schema: Schema, x: Floats) -> tuple[Floats, Ints]:
    """Ranks of numbers, and indicators of categories and gaps; with the column behind each."""
    parts = []
    for column, values in zip(schema.columns, x.T, strict=True):
        gaps = np.isnan(values)
        if is_nominal(column):
            part = [0.5 * (values == level) for level in np.unique(values[~gaps])]
        else:
            part = [ranks(values)]
        parts.append([*part, 0.5 * gaps] if gaps.any() else part)
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return np.column_stack([axis for part in parts for axis in part]), owners


def equal_groups(located: Floats, count: int) -> list[Ints]:
    """`count` groups of neighbours, equal in size, by cutting across the widest direction."""

    def cut(members: Ints, pieces: int) -> list[Ints]:
        if pieces == 1:
            return [members]
        centred = located[members] - located[members].mean(axis=0)
        along = centred @ centred[np.square(centred).sum(axis=1).argmax()]
        for _ in range(4):  # power iteration towards the first principal component
            along = centred @ (along @ centred) / (np.abs(along).max() or 1)
        members = members[np.argsort(along, kind="stable")]
        left = pieces // 2
        middle = len(members) * left // pieces
        return cut(members[:middle], left) + cut(members[middle:], pieces - left)

    return cut(np.arange(len(located)), count)
