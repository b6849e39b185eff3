"""From raw predictors to a full matrix of numbers, learned from training rows alone."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.extremes import fences, mean_of_five, outer_means
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Schema

MOST_LEVELS = 50
"""A category's rarer levels share the encoding of "none of these"."""
SKEWED = 1.0
"""Positive values are put on a log scale when their skewness passes this."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """One entry of each array for each encoded column, which is one of three things.

    - A number, or an ordered category's rank: held within `low` and `high`, and on a log scale
      where `logged`.
    - Whether a category has the value `level`.
    - Whether a predictor was not measured (`gap`), where training rows had gaps.

    A gap takes the value `fill`; then `centre` is subtracted and `scale` divides. No entry is one
    patient's value: ends and medians are means of five, and a wild value moves none.
    """

    source: Ints
    level: Floats
    gap: Bools
    low: Floats
    high: Floats
    logged: Bools
    fill: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, cohort: Cohort, *, scaled: bool = True) -> "Encoder":
        """Without `scaled`, numbers keep their values: only gaps and categories are encoded."""
        return cohort.once(("encoder", scaled), lambda: _learn(cohort, scaled))

    @cached_property
    def content(self) -> bytes:
        """Equal for encoders that do the same, as those learned from the same rows do."""
        return b"".join(getattr(self, field.name).tobytes() for field in fields(self))

    def __call__(self, x: Floats) -> Floats:
        z = _expand(x, self.source, self.level, self.gap)
        np.clip(z, self.low, self.high, out=z)
        if self.logged.any():
            z[:, self.logged] = np.log(z[:, self.logged])
        np.copyto(z, self.fill, where=np.isnan(z))
        z -= self.centre
        z /= self.scale
        return z

    def by_predictor(self, weights: Floats) -> Floats:
        """Shares of the raw predictors, from weights of the encoded columns."""
        totals = np.bincount(self.source, np.abs(weights))
        return np.asarray(totals / (totals.sum() or 1), dtype=np.float64)

    def terms(self, schema: Schema, *, labelled: bool = False) -> list[str]:
        """What each encoded column is, before it is centred and scaled."""
        terms = []
        for source, level, gap, logged in zip(
            self.source, self.level, self.gap, self.logged, strict=True
        ):
            column = schema.columns[source]
            name = column.title if labelled else column.name
            if gap:
                terms.append(f"{name} not measured")
            elif not np.isnan(level):
                terms.append(f"{name} = {column.show(level)}")
            else:
                terms.append(f"ln({name})" if logged else name)
        return terms


def _expand(x: Floats, source: Ints, level: Floats, gap: Bools) -> Floats:
    z = np.take(np.asarray(x, dtype=np.float64), source, axis=1)
    if (hot := ~np.isnan(level)).any():
        codes = z[:, hot]
        z[:, hot] = np.where(np.isnan(codes), np.nan, codes == level[hot])
    if gap.any():
        z[:, gap] = np.isnan(z[:, gap])
    return z


def _layout(cohort: Cohort) -> tuple[Ints, Floats, Bools]:
    entries: list[tuple[int, float]] = []
    for position, column in enumerate(cohort.schema.columns):
        if not column.is_category or column.ordered:
            entries.append((position, np.nan))
        elif len(column.levels) <= 2:
            entries.append((position, len(column.levels) - 1))
        else:
            codes = cohort.x[:, position]
            counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=1)
            commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
            entries += [(position, code) for code in commonest]
    values = len(entries)
    gaps = np.isnan(cohort.x).sum(axis=0)
    entries += [(int(position), np.nan) for position in np.flatnonzero(gaps >= SMALLEST_GROUP)]
    source, level = np.array(entries, dtype=np.float64).T
    return source.astype(np.int64), level, np.arange(len(entries)) >= values


def _learn(cohort: Cohort, scaled: bool) -> Encoder:
    source, level, gap = _layout(cohort)
    z = _expand(cohort.x, source, level, gap)
    number = np.isnan(level) & ~gap
    measured = ~np.isnan(z)
    count = measured.sum(axis=0)
    if scaled:  # A typing error must neither set the scale nor show in a mean.
        z = np.where(number, np.clip(z, *fences(z, cohort.patient)), z)

    def mean(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=0, where=measured) / np.maximum(count, 1))

    middle = np.round(np.maximum(count - SMALLEST_GROUP, 0) / 2).astype(int)
    fill = np.where(number, mean_of_five(np.sort(z, axis=0), middle), mean(z))
    zeros, ones = np.zeros(len(source)), np.ones(len(source))
    if not scaled:
        return Encoder(
            source, level, gap, -np.inf * ones, np.inf * ones, zeros > 0, fill, zeros, ones
        )

    low, high = np.where(number, outer_means(z, cohort.patient), [zeros, ones])
    z = np.clip(z, low, high)
    two_valued = ((z == low) | (z == high) | ~measured).all(axis=0)
    apart = z - mean(z)
    squares = apart * apart
    logged = ~two_valued & (low > 0) & (mean(squares * apart) > SKEWED * mean(squares) ** 1.5)
    z[:, logged], fill[logged] = np.log(z[:, logged]), np.log(fill[logged])
    centre = mean(z)
    # Yes-or-no columns span two units however rare they are, so a rare one is not trusted more.
    scale = np.where(two_valued, (high - low) / 2, np.sqrt(mean((z - centre) ** 2)))
    return Encoder(
        source, level, gap, low, high, logged, fill, centre, np.where(scale > 0, scale, 1)
    )
