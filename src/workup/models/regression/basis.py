"""A regression's terms: the encoded columns, then their curves, then products of two."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.models.encoding import Encoder
from workup.models.family import Training
from workup.models.pooling import pooled

KNOTS = 4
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

    def predictors(self, source: Ints) -> Ints:
        """The two that each term reads, by the encoder's `source`. Only a product's differ."""
        single = np.append(source, source[self.curved])
        return np.vstack([np.column_stack([single, single]), source[self.pairs]])

    def __call__(self, z: Floats) -> Floats:
        if not len(self.curved) + len(self.pairs):
            return z
        products = z[:, self.pairs[:, 0]] * z[:, self.pairs[:, 1]]
        return np.hstack([z, restricted_cubic(z[:, self.curved], *self.knots.T), products])


STRAIGHT = Basis(np.empty(0, np.int64), np.empty((0, 4)), np.empty((0, 2), np.int64))


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Centres the terms of a basis, and puts a gap at 0. A cubic term also loses its straight part
    and is scaled, so that its penalty falls on the bend."""

    centre: Floats
    curved: Ints
    cubic: slice
    slopes: Floats
    spreads: Floats

    @classmethod
    def of(cls, terms: Floats, basis: Basis) -> "Standardiser":
        end, measured = terms.shape[1] - len(basis.pairs), ~np.isnan(terms)
        cubic = slice(end - len(basis.curved), end)
        centre = terms.sum(axis=0, where=measured) / np.maximum(measured.sum(axis=0), 1)
        straight, bent = (_apart(terms[:, own], centre[own]) for own in (basis.curved, cubic))
        slopes = (bent * straight).sum(axis=0) / (straight * straight).sum(axis=0)
        return cls(centre, basis.curved, cubic, slopes, (bent - slopes * straight).std(axis=0))

    def __call__(self, terms: Floats) -> Floats:
        terms = _apart(terms, self.centre)
        terms[:, self.cubic] -= self.slopes * terms[:, self.curved]
        terms[:, self.cubic] /= self.spreads
        return terms

    @property
    def bends(self) -> Ints:
        """1 for a cubic term, and 0 for any other."""
        bends = np.zeros(len(self.centre), dtype=np.int64)
        bends[self.cubic] = 1
        return bends

    def undone(self, coefficients: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Those of the basis's own terms, from those of the standardised ones."""
        coefficients = coefficients.copy()
        coefficients[:, self.cubic] /= self.spreads
        np.subtract.at(coefficients.T, self.curved, (coefficients[:, self.cubic] * self.slopes).T)
        return coefficients, intercept - coefficients @ self.centre


def _apart(terms: Floats, centre: Floats) -> Floats:
    apart = terms - centre
    apart[np.isnan(apart)] = 0
    return apart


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
