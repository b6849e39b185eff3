"""A number that is recorded wrongly."""

import math
from dataclasses import replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.corruption import DEVIATIONS, PERCENT, Corruption, even_draws


class _WrongValues(Corruption):
    changes_outcome = True


def _recorded(rows: Cohort, y: Floats) -> Cohort:
    """What was never negative stays so."""
    return replace(rows, y=np.maximum(y, 0) if rows.y.min() >= 0 else y)


class NoisyOutcome(_WrongValues):
    """Gaussian noise, as from an imprecise assay."""

    kind = "outcome-noise"
    title = "Noise in the outcome"
    unit = DEVIATIONS
    phrase = "outcome noise of {amount}"
    axis = "noise in standard deviations"
    limits = (0.0, math.inf)
    levels = (0.1, 0.25, 0.5, 1.0, 2.0)

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        return _recorded(rows, rows.y + self.level * train.y.std() * rng.standard_normal(len(rows)))


class RoundedOutcome(_WrongValues):
    """Values in coarser steps, one of which is at their median."""

    kind = "outcome-rounding"
    title = "Rounded outcome"
    unit = DEVIATIONS
    phrase = "outcomes rounded to steps of {amount}"
    axis = "step in standard deviations"
    limits = (0.0, math.inf)
    levels = (0.25, 0.5, 1.0, 2.0, 3.0)

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        step, middle = self.level * train.y.std() or 1.0, np.median(train.y)
        return _recorded(rows, middle + np.round((rows.y - middle) / step) * step)


class DecimalSlips(_WrongValues):
    """A share of the values is ten times too large or too small."""

    kind = "outcome-slips"
    title = "Slipped decimal points"
    unit = PERCENT
    phrase = "{amount} of outcomes off by a factor of ten"
    axis = "share of values"
    levels = (0.005, 0.01, 0.02, 0.05, 0.1)

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        slipped = rows.y * rng.choice([0.1, 10.0], len(rows))
        is_slipped = even_draws(rng, (len(rows),)) < self.level
        return replace(rows, y=np.where(is_slipped, slipped, rows.y))
