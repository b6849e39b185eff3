"""Synthetic features: each number again, in bins of equal width and of equal frequency."""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.extremes import fences
from workup.core.schema import Column, Schema
from workup.synthesis.disclosure import reached_ranges

SHARES = np.arange(1, 5) / 5
"""The cuts of five bins."""


@dataclass(frozen=True)
class Bins:
    """Equal widths span the range that five patients reach, so wild values cannot set them."""

    def fit(self, train: Cohort) -> "Binned":
        columns, sources, edges = list(train.schema.columns), [], []
        fenced = replace(train, x=np.clip(train.x, *fences(train.x, train.patient)))
        for j, (low, high) in enumerate(reached_ranges(fenced)):
            column = train.schema.columns[j]
            if column.is_category or not low < high:
                continue
            values = np.clip(train.x[:, j][~np.isnan(train.x[:, j])], low, high)
            for kind, cuts in (
                ("equal width", low + (high - low) * SHARES),
                ("equal frequency", np.quantile(values, SHARES)),
            ):
                edges.append(_between(cuts, np.unique(values)))
                sources.append(j)
                levels = tuple(f"bin {k + 1}" for k in range(len(edges[-1]) + 1))
                columns.append(Column(f"{column.name} ({kind})", "category", levels))
        return Binned(replace(train.schema, columns=tuple(columns)), tuple(sources), tuple(edges))


@dataclass(frozen=True, eq=False)
class Binned:
    """The original columns, and then the bins. It is saved with a model."""

    schema: Schema
    sources: tuple[int, ...]
    """For each added column, the position of the one that it is made from."""
    edges: tuple[Floats, ...]

    def __call__(self, x: Floats) -> Floats:
        bins = (
            np.where(np.isnan(x[:, j]), np.nan, np.searchsorted(edges, x[:, j]))
            for j, edges in zip(self.sources, self.edges, strict=True)
        )
        return np.column_stack([x, *bins])


def _between(cuts: Floats, distinct: Floats) -> Floats:
    """Round numbers that part the rows as `cuts` do, and that are no patient's value."""
    above = np.unique(np.clip(np.searchsorted(distinct, cuts, "right"), 1, len(distinct) - 1))
    low, high = distinct[above - 1], distinct[above]
    unit = 10.0 ** np.floor(np.log10((high - low) / 2))
    return np.asarray(np.rint((low + high) / 2 / unit) * unit)
