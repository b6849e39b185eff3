"""Cramér's V between answers on a scale, and screening by it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats.contingency import crosstab, expected_freq

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.schema import Schema


def cramers_v(one: Floats | Ints, other: Floats | Ints) -> float:
    """With Bergsma's correction for bias. Each distinct value is a category."""
    counts = crosstab(one, other).count
    expected, rows = expected_freq(counts), len(one)
    free = np.array(counts.shape) - 1
    phi2 = ((counts - expected) ** 2 / expected).sum() / rows - free.prod() / (rows - 1)
    room = (free - free**2 / (rows - 1)).min()
    return float(np.sqrt(phi2 / room)) if phi2 > 0 and room > 0 else 0.0


def v_matrix(cohort: Cohort) -> pd.DataFrame:
    """Of the predictors and the outcome."""
    frame = cohort.schema.frame(cohort.x).assign(**{cohort.schema.target: cohort.y})
    return frame.corr(cramers_v)


@dataclass(frozen=True)
class Associated:
    """A step that keeps the columns whose V with the outcome is above 0."""

    def fit(self, train: Cohort) -> "Kept":
        places = [j for j, values in enumerate(train.x.T) if cramers_v(values, train.y) > 0]
        return Kept(train.select([train.schema.names[j] for j in places]).schema, tuple(places))


@dataclass(frozen=True)
class Kept:
    schema: Schema
    places: tuple[int, ...]

    def __call__(self, x: Floats) -> Floats:
        return x[:, self.places]
