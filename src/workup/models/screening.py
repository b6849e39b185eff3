"""Keep some of the predictors, chosen on the training rows alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Self

import numpy as np

from workup.core.arrays import Floats
from workup.core.association import categories, cramers_v
from workup.core.cohort import Cohort
from workup.core.schema import Schema
from workup.models.regression.forward import ForwardSelection

MOST_STEPS = 30
"""Of forward selection in a screen."""


@dataclass(frozen=True)
class SelectedFeatures:
    schema: Schema
    places: tuple[int, ...]

    @classmethod
    def of(cls, schema: Schema, places: Iterable[int]) -> Self:
        """In the table's order, and each once."""
        kept = tuple(sorted(set(map(int, places))))
        return cls(replace(schema, columns=tuple(schema.columns[place] for place in kept)), kept)

    def __call__(self, x: Floats) -> Floats:
        return x[:, self.places]


@dataclass(frozen=True)
class AtMost:
    """A step: forward selection, until there are `count` predictors or none lowers the AIC.

    Those named `first` stay, and so does one at least.
    """

    count: int
    first: tuple[str, ...] = ()

    def fit(self, train: Cohort) -> SelectedFeatures:
        if self.count >= (width := len(train.schema.columns)):
            return SelectedFeatures.of(train.schema, range(width))
        selection = ForwardSelection(train, self.first)
        return SelectedFeatures.of(train.schema, _worthwhile(selection, self.count))


@dataclass(frozen=True)
class Screen:
    """A step. From 1 up, `keep` is how many predictors stay: those that `AtMost` takes, and then
    the strongest of the rest. Below 1, it is the Cramér's V that they must pass.

    The strongest always stays, and so do those named `first`. Without `banded`, each distinct
    number is a category, and so is a gap.
    """

    keep: float
    banded: bool = True
    first: tuple[str, ...] = ()

    def fit(self, train: Cohort) -> SelectedFeatures:
        places = self._best(train) if self.keep >= 1 else self._associated(train)
        return SelectedFeatures.of(train.schema, places)

    def _best(self, train: Cohort) -> list[int]:
        selection, count = ForwardSelection(train, self.first), int(self.keep)
        order = *_worthwhile(selection, min(count, MOST_STEPS)), *selection.alone().tolist()
        return list(dict.fromkeys(order))[:count]

    def _associated(self, train: Cohort) -> list[int]:
        counts_gap = [column.indicator or not self.banded for column in train.schema.columns]
        v = cramers_v(categories(train, banded=self.banded) + counts_gap, train.row_strata)
        is_named = np.isin(train.schema.names, self.first)
        return [int(v.argmax()), *np.flatnonzero((v > self.keep) | is_named).tolist()]


def _worthwhile(selection: ForwardSelection, most: int) -> tuple[int, ...]:
    steps = takewhile(lambda m: m.gain > 0 or len(m.places) == 1, islice(selection, most))
    return [model.places for model in steps][-1]
