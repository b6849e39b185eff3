"""A level that is recorded wrongly, which is nearly always by one step."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.outcomes.classes.labels import FlipLabels


class OneLevelOff(FlipLabels):
    """The same share of the patients at every level moves a step up or down."""

    kind = "level-off"
    title = "Levels off by one"
    phrase = "{amount} of levels off by one"

    def turns(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> tuple[Floats, Ints]:
        at, top = super().turns(rows, train, rng)[0], len(rows.counts) - 1
        step = rng.choice([-1, 1], rows.patients)[rows.patient]
        return at, top - np.abs(top - np.abs(rows.y + step))  # An end has one neighbour.


class OneLevelLow(FlipLabels):
    """A share of the patients is graded a step too low, as by a lenient rater."""

    kind = "level-low"
    title = "Levels one too low"
    phrase = "{amount} of levels one too low"

    def turns(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> tuple[Floats, Ints]:
        return super().turns(rows, train, rng)[0], np.maximum(rows.y - 1, 0)
