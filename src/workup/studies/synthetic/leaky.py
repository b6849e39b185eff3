"""Generating before the split: the mistake behind many published gains.

These resamplings score rows that were made from the rows that they train on. They exist so that the
inflated figure can be shown and recognised, and nothing that chooses or saves a model reads them.
"""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.protocols import Augmenter
from workup.core.resampling import Resampling, k_fold
from workup.synthesis.augmenters import Balanced, joined
from workup.synthesis.oversampling import Smote

FOLDS = 3
"""Close to the 70/30 split that is usual in papers."""


@dataclass(frozen=True)
class BesideOriginals:
    """The real rows, and then an augmenter's whole output, which holds them once more."""

    augmenter: Augmenter

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        return joined(train, self.augmenter(train, rng))


SMOTE_FIRST = Balanced(Smote())
SMOTE_TWICE = BesideOriginals(SMOTE_FIRST)


def as_strangers(rows: Cohort) -> Cohort:
    """Every row taken for a patient of its own."""
    return replace(rows, groups=np.arange(len(rows)))


def leaky_resampling(cohort: Cohort, augmenter: Augmenter, seed: int) -> Resampling:
    """Augment the whole cohort, and only then split it. It needs a `Scorer` of its own cohort."""
    rows = augmenter(cohort, rng_for(seed, "before the split"))
    return k_fold(as_strangers(rows), FOLDS, seed=seed)
