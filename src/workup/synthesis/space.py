"""Distances between rows of mixed types with gaps."""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Space:
    """Coordinates in which one standard deviation, another category and a gap each count as 1."""

    numbers: Bools
    levels: Ints
    centre: Floats
    scale: Floats
    gappy: Bools

    @classmethod
    def of(cls, rows: Cohort) -> "Space":
        numbers = np.array([not column.is_category for column in rows.schema.columns])
        levels = np.array([len(column.levels) for column in rows.schema.columns])[~numbers]
        absent = np.isnan(rows.x[:, numbers])
        values = np.where(absent.all(axis=0), 0, rows.x[:, numbers])
        spread = np.nanstd(values, axis=0)
        scale = np.where(spread > 1e-12 * np.nanmax(np.abs(values), axis=0), spread, 1)
        gappy = absent.sum(axis=0) > 0
        return cls(numbers, levels, np.nanmean(values, axis=0), scale, gappy)

    def standard(self, x: Floats) -> Floats:
        """The numbers alone, standardised; a gap is at the mean."""
        return np.nan_to_num((x[:, self.numbers] - self.centre) / self.scale)

    def codes(self, x: Floats) -> Floats:
        """The categories alone; a gap is one more category."""
        codes = x[:, ~self.numbers]
        return np.where(np.isnan(codes), self.levels, codes)

    def __call__(self, x: Floats) -> Floats:
        """The standardised numbers come first."""
        categories = (
            (codes[:, None] == np.arange(count + 1)) / np.sqrt(2)
            for codes, count in zip(self.codes(x).T, self.levels, strict=True)
        )
        absent = np.isnan(x[:, self.numbers][:, self.gappy])
        return np.column_stack([self.standard(x), absent, *categories])


def closest(points: Floats, among: Floats) -> tuple[Ints, Floats]:
    """For each point, the nearest of `among` and the distance to it."""
    from sklearn.metrics import pairwise_distances_argmin

    nearest = pairwise_distances_argmin(points, among)
    return nearest, np.linalg.norm(points - among[nearest], axis=1)


def fingerprints(x: Floats) -> Ints:
    """A number for each row, equal (in this process) for those with the same digits and gaps.

    Only the first six digits of a value count.
    """
    cells = np.nan_to_num(x.astype(np.float32) + np.float32(0), nan=np.inf, copy=False)
    return np.fromiter((hash(row.tobytes()) for row in cells), np.int64, len(cells))
