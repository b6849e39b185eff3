"""Generators make rows of a class. For an outcome with an amount, a class is a band of it.

Each band has its own distribution of every predictor, which holds the links with the outcome
that one correlation would miss: those of a category, a threshold or a U-shape.
"""

from bisect import bisect
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.schema import Schema
from workup.synthesis.flat import classified, flattened, restored
from workup.synthesis.margins import Marginal, is_discrete

BANDS_FROM = (0, 60, 150, 240)
"""The patients from which a category has one band, two, and so on. Smaller bands keep a little
more of the links, and come closer to listing their patients."""
FEWEST_PATIENTS = 25
"""In a band, where tied values move its ends."""


class Generator(Protocol):
    """Makes new rows that resemble the training rows."""

    def draw(self, train: Cohort, counts: Ints, rng: np.random.Generator) -> Cohort:
        """About `counts[k]` new rows of class k, and none of the real ones."""


@dataclass(frozen=True, eq=False)
class Bands:
    """An outcome without an amount has its own classes as bands."""

    schema: Schema
    rows: Cohort
    """Flattened, with the band as the outcome."""
    states: Ints
    """The outcome's category in each band."""
    margins: tuple[Marginal, ...] = ()
    """Its amount in each."""

    @classmethod
    def of(cls, train: Cohort) -> "Bands":
        if not train.schema.outcome.has_amount:
            return cls(train.schema, train, np.arange(len(train.counts)))
        return train.once(cls, lambda: cls._cut(train))

    @classmethod
    def _cut(cls, train: Cohort) -> "Bands":
        flat, states = flattened(train), list[int]()
        amount, column, band = flat.x[:, 0], flat.schema.columns[0], np.empty_like(flat.y)
        for state in np.flatnonzero(flat.counts).tolist():
            own = flat.y == state
            cuts = _cuts(amount[own], flat.patient[own])
            band[own] = len(states) + np.searchsorted(cuts, amount[own], "right")
            states += [state] * (len(cuts) + 1)
        margins = tuple(
            Marginal.of(values, is_discrete([column], values[:, None])[0], column.decimals)
            for values in (amount[band == k] for k in range(len(states)))
        )
        labels = tuple(f"band {k + 1}" for k in range(len(states)))
        return cls(train.schema, classified(flat, band, labels), np.array(states), margins)

    def draw(self, generator: Generator, counts: Ints, rng: np.random.Generator) -> Cohort:
        """Like `rows`. The generator only ranks a band's amounts. Their values are spread evenly
        over the real distribution, so that its heaps and limits hold with any generator."""
        made = generator.draw(self.rows, counts, rng)
        for band, margin in enumerate(self.margins):
            own = rng.permutation(np.flatnonzero(made.y == band))
            rising = own[np.argsort(made.x[own, 0], kind="stable")]
            made.x[rising, 0] = margin.at((np.arange(len(own)) + rng.random(len(own))) / len(own))
        return made

    def restored(self, made: Cohort) -> Cohort:
        return restored(replace(made, y=self.states[made.y]), self.schema)


def _cuts(amount: Floats, patient: Ints) -> list[float]:
    """The values that start a band: its quantiles, and the first value past a heap at one."""

    def is_enough(low: float, high: float) -> bool:
        return len(np.unique(patient[(low <= amount) & (amount < high)])) >= FEWEST_PATIENTS

    count = bisect(BANDS_FROM, len(np.unique(patient)))
    cuts = [-np.inf]
    for at in np.quantile(amount, np.arange(1, count) / count, method="higher"):
        for cut in (at, np.nextafter(at, np.inf)):
            if is_enough(cuts[-1], cut) and is_enough(cut, np.inf):
                cuts.append(float(cut))
    return cuts[1:]
