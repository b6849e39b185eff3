"""From raw predictors to a full matrix of numbers, learned from training rows alone."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.extremes import fences, mean_of_five, outer_means
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Schema
from workup.models.imputation import MOST_PATIENTS, Filled, Imputer

MOST_LEVELS = 50
"""A category's rarer levels share the encoding of "none of these"."""
SKEWED = 1.0
"""Positive values are put on a log scale when their skewness passes this."""


Scaled = bool | Literal["only"]
"""With "only", a number is standardised, but neither held within limits nor logged."""


class Filling(NamedTuple):
    """A missing `term` is `constant` plus a weighted sum of others, held within `low` and `high`.

    All are in the units of `Encoder.terms`: after any logarithm, before centring and scaling.
    """

    term: int
    constant: float
    weights: dict[int, float]
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Encoder:
    """One entry of each array for each encoded column, which is one of three things.

    - A number, or an ordered category's rank: held within `low` and `high`, and on a log scale
      where `logged`.
    - Whether a category has the value `level`.
    - Whether a predictor was not measured (`gap`), where the user asked for that.

    A gap starts at the value `fill`; then `centre` is subtracted, `scale` divides, and the
    `imputer` fills the gap from the other columns. No entry is one patient's value: ends and
    medians are means of five, and a wild value moves none.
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
    imputer: Imputer | None = None

    @classmethod
    def fit(cls, cohort: Cohort, *, scaled: Scaled = True) -> "Encoder":
        """Without `scaled` it is as in the papers: numbers keep their values, and a gap takes the
        median and is marked."""
        return cohort.once(("encoder", scaled), lambda: _learn(cohort, scaled))

    @cached_property
    def content(self) -> bytes:
        """Equal for encoders that do the same, as those learned from the same rows do."""
        own = b"".join(array.tobytes() for array in self._arrays.values())
        return own + (self.imputer.content if self.imputer else b"")

    @property
    def _arrays(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "imputer"}

    def __call__(self, x: Floats) -> Floats:
        """With each gap at its conditional mean."""
        return self.filled(x).z

    def filled(self, x: Floats) -> Filled:
        z = _expand(x, self.source, self.level, self.gap)
        np.clip(z, self.low, self.high, out=z)
        if self.logged.any():
            z[:, self.logged] = np.log(z[:, self.logged])
        gaps = np.isnan(z)
        np.copyto(z, self.fill, where=gaps)
        z -= self.centre
        z /= self.scale
        if self.imputer and gaps.any():
            self.imputer.fill(z, gaps)
        return Filled(z, gaps, self.imputer)

    @property
    def passes(self) -> int:
        """How many times `fillings` are gone through."""
        return self.imputer.passes if self.imputer else 0

    def fillings(self) -> list[Filling]:
        """How to fill gaps by hand, exactly as calling the encoder does.

        Start each missing term at `fill`. Then go through this list in order, `passes` times,
        and replace each missing term by its filling, which reads the latest values of the others.
        """
        if (imputer := self.imputer) is None:
            return []
        weights = imputer.weights * self.scale[:, None] / self.scale[imputer.neighbours]
        constant, low, high = (
            self.centre + self.scale * each for each in (imputer.constant, *imputer.limits)
        )
        constant -= (weights * self.centre[imputer.neighbours]).sum(axis=1)
        return [
            Filling(
                j,
                float(constant[j]),
                {
                    int(n): float(w)
                    for n, w in zip(imputer.neighbours[j], weights[j], strict=True)
                    if w
                },
                float(low[j]),
                float(high[j]),
            )
            for j in np.argsort(~imputer.is_read, kind="stable").tolist()
            if not self.gap[j]
        ]

    def filled_raw(self, x: Floats, schema: Schema) -> Floats:
        """`x` with a conditional mean, or the likeliest level, in each gap that no term marks."""
        terms, x = self(x) * self.scale + self.centre, x.copy()
        for j in np.setdiff1d(np.flatnonzero(np.isnan(x).any(axis=0)), self.source[self.gap]):
            own, rows = np.flatnonzero(self.source == j), np.isnan(x[:, j])
            means = terms[np.ix_(rows, own)]
            if len(own) > 1:
                x[rows, j] = self.level[own[means.argmax(axis=1)]]
                continue
            values = np.exp(means[:, 0]) if self.logged[own[0]] else means[:, 0]
            levels = len(schema.columns[j].levels)
            x[rows, j] = values.round().clip(0, levels - 1) if levels else values
        return x

    def narrowed(self, used: Ints, gappy: Bools) -> tuple[Ints, "Encoder", Ints]:
        """What it takes to give the `used` terms, where only the `gappy` raw columns have gaps:
        those raw columns, an encoder from them alone, and the places of `used` among its terms."""
        needed, count = np.zeros(len(gappy), dtype=bool), 0
        needed[self.source[used]] = True
        while self.imputer and count < (count := int(needed.sum())):
            filled = (needed & gappy)[self.source]
            read = self.imputer.neighbours[filled][self.imputer.weights[filled] != 0]
            needed[self.source[read]] = True
        terms = np.flatnonzero(needed[self.source])
        columns, source = np.unique(self.source[terms], return_inverse=True)
        kept = {name: array[terms] for name, array in self._arrays.items()}
        kept["source"] = source
        imputer = self.imputer.of(terms) if self.imputer else None
        return columns, Encoder(**kept, imputer=imputer), terms.searchsorted(used)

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


def _layout(cohort: Cohort, scaled: Scaled) -> tuple[Ints, Floats, Bools]:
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
    asked = [column.indicator or not scaled for column in cohort.schema.columns]
    gaps = np.isnan(cohort.x).sum(axis=0) * asked
    entries += [(int(position), np.nan) for position in np.flatnonzero(gaps >= SMALLEST_GROUP)]
    source, level = np.array(entries, dtype=np.float64).T
    return source.astype(np.int64), level, np.arange(len(entries)) >= values


def _learn(cohort: Cohort, scaled: Scaled) -> Encoder:
    source, level, gap = _layout(cohort, scaled)
    z = _expand(cohort.x, source, level, gap)
    number = np.isnan(level) & ~gap
    measured = ~np.isnan(z)
    count = measured.sum(axis=0)
    if scaled:  # A typing error must neither set the scale nor show in a mean.
        z = np.where(number, np.clip(z, *fences(z, cohort.patient)), z)

    def mean(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=0, where=measured) / np.maximum(count, 1))

    zeros, ones = np.zeros(len(source)), np.ones(len(source))
    if not scaled:
        middle = np.round(np.maximum(count - SMALLEST_GROUP, 0) / 2).astype(int)
        fill = np.where(number, mean_of_five(np.sort(z, axis=0), middle), mean(z))
        return Encoder(
            source, level, gap, -np.inf * ones, np.inf * ones, zeros > 0, fill, zeros, ones
        )

    low, high = np.where(number, outer_means(z, cohort.patient), [zeros, ones])
    z = np.clip(z, low, high)
    two_valued = ((z == low) | (z == high) | ~measured).all(axis=0)
    apart = z - mean(z)
    squares = apart * apart
    logged = ~two_valued & (low > 0) & (mean(squares * apart) > SKEWED * mean(squares) ** 1.5)
    if scaled == "only":
        logged[:] = False
    z[:, logged] = np.log(z[:, logged])
    centre = mean(z)
    # Yes-or-no columns span two units however rare they are, so a rare one is not trusted more.
    scale = np.where(two_valued, (high - low) / 2, np.sqrt(mean((z - centre) ** 2)))
    scale = np.where(scale > 0, scale, 1)
    firsts = np.unique(cohort.patient, return_index=True)[1]
    rows = np.sort(rng_for(0, "imputer").permutation(firsts)[:MOST_PATIENTS])
    z = (z - centre) / scale
    # The ends of all rows are means of five. Those of a sample would be single patients' values.
    ends = np.nan_to_num([np.fmin.reduce(z), np.fmax.reduce(z)])
    imputer = Imputer.fit(z[rows], ends, source, ~np.isnan(level), gap)
    if scaled == "only":
        low, high = np.where(number, [[-np.inf], [np.inf]], [low, high])
    return Encoder(source, level, gap, low, high, logged, centre, centre, scale, imputer)
