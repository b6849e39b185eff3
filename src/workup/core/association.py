"""Cramér's V, for many columns at once. Screening and the description of a cohort share it."""

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort


def categories(cohort: Cohort, *, banded: bool = True) -> Ints:
    """Every predictor as codes from 0, with -1 for a gap.

    A number is cut into two to five bands of equal size, by how many rows there are; equal values
    stay together. Without `banded`, each distinct value is a category.
    """
    numbers = np.array([not column.is_category for column in cohort.schema.columns])
    codes, frame = cohort.x.copy(), pd.DataFrame(cohort.x[:, numbers])
    if banded:
        bands = np.clip(len(cohort) // 20, 2, 5)
        codes[:, numbers] = np.floor((frame.rank() - 0.5) / frame.count() * bands)
    else:
        codes[:, numbers] = frame.rank(method="dense") - 1
    return np.asarray(np.nan_to_num(codes, nan=-1), dtype=np.int64)


def cramers_v(codes: Ints, other: Ints) -> Floats:
    """Each column of `codes` with `other`, corrected for bias as by Bergsma (2013).

    Rows with a negative code on either side are left out. A constant column has a V of 0.
    """
    shape = (codes.shape[1], int(codes.max(initial=0)) + 2, int(other.max(initial=0)) + 2)
    cells = (np.arange(shape[0]) * shape[1] + codes + 1) * shape[2] + other[:, None] + 1
    counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)[:, 1:, 1:]
    across, down = counts.sum(axis=2), counts.sum(axis=1)
    margins = across[:, :, None] * down[:, None, :]
    phi2 = (counts**2 / np.maximum(margins, 1)).sum(axis=(1, 2)) - 1
    free = np.array([(across > 0).sum(axis=1), (down > 0).sum(axis=1)]) - 1
    rest = np.maximum(across.sum(axis=1) - 1, 1)
    excess = phi2 - free.prod(axis=0) / rest
    room = (free - free**2 / rest).min(axis=0)
    shown = (excess > 1e-12) & (room > 1e-12)
    return np.asarray(np.sqrt(np.where(shown, excess, 0) / np.where(shown, room, 1)))


def with_outcome(cohort: Cohort, *, banded: bool = True) -> Floats:
    """Each predictor's V with the outcome. Not having been measured counts as a category."""
    return cramers_v(categories(cohort, banded=banded) + 1, cohort.row_strata)
