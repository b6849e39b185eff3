"""A regression's terms: the encoded columns, then their curves, then products of two."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.models.encoding import Encoder
from workup.models.family import Training
from workup.models.pooling import pooled

OUTER_KNOT = {3: 0.1, 4: 0.05, 5: 0.05}
"""Harrell's quantile for the first of so many knots; 0.025 for more. The rest are spread evenly."""
FEWEST_VALUES = 7
"""A number with fewer distinct values gets a straight line."""
MOST_CURVED = 100
"""Encoded columns, past which all get straight lines."""


@dataclass(frozen=True, eq=False)
class Basis:
    curved: Ints
    """The encoded column of each restricted cubic term."""
    knots: Floats
    """For each of those: its own knot, then its column's first, last but one, and last."""
    pairs: Ints
    """The two encoded columns of each product."""

    @classmethod
    def of(
        cls, data: Training, knots: int = 0, interactions: Sequence[Sequence[str]] = ()
    ) -> "Basis":
        """`interactions` are pairs of predictors' names. One that these rows lack is left out."""
        curves = list(_curves(data, knots).items()) if knots else []
        curved = [column for column, at in curves for _ in at[:-2]]
        places = [(own, at[0], *at[-2:]) for _, at in curves for own in at[:-2]]
        encoder, names = Encoder.fit(data.cohort), np.array(data.cohort.schema.names)
        pairs = [
            pair
            for named in interactions
            for pair in product(
                *(np.flatnonzero((names[encoder.source] == n) & ~encoder.gap) for n in named)
            )
        ]
        return cls(
            np.array(curved, dtype=np.int64),
            np.array(places, dtype=np.float64).reshape(-1, 4),
            np.array(pairs, dtype=np.int64).reshape(-1, 2),
        )

    def __call__(self, z: Floats) -> Floats:
        if not len(self.curved) + len(self.pairs):
            return z
        products = z[:, self.pairs[:, 0]] * z[:, self.pairs[:, 1]]
        return np.hstack([z, restricted_cubic(z[:, self.curved], *self.knots.T), products])


STRAIGHT = Basis(np.empty(0, np.int64), np.empty((0, 4)), np.empty((0, 2), np.int64))


def restricted_cubic(x: Floats, own: Floats, first: Floats, before: Floats, last: Floats) -> Floats:
    """In Harrell's scaling: 0 up to its `own` knot, and straight beyond the `last`."""

    def cube(knot: Floats) -> Floats:
        past = np.maximum(x - knot, 0)
        return np.asarray(past * past * past)

    tail = (cube(last) * (before - own) - cube(before) * (last - own)) / (last - before)
    return np.asarray((cube(own) + tail) / (last - first) ** 2)


def _curves(data: Training, knots: int) -> dict[int, Floats]:
    """Each number's knots. They are pooled values, and so no one patient's."""
    if data.z.shape[1] > MOST_CURVED:
        return {}
    outer, found = OUTER_KNOT.get(knots, 0.025), {}
    shares = np.linspace(outer, 1 - outer, knots)
    encoder = Encoder.fit(data.cohort)
    measured = ~np.isnan(data.cohort.x)
    for column in np.flatnonzero(np.isnan(encoder.level) & ~encoder.gap).tolist():
        rows = measured[:, encoder.source[column]]
        if len(np.unique(values := data.z[rows, column])) >= FEWEST_VALUES:
            patient = np.unique(data.cohort.patient[rows], return_inverse=True)[1]
            at = np.unique(np.quantile(pooled(values[:, None], patient), shares, method="nearest"))
            if len(at) >= 3:
                found[column] = at
    return found
