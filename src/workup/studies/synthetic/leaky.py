"""Generating before the split: the mistake behind many published gains.

These designs score rows that were made from the rows that they train on. They exist so that the
inflated figure can be shown and recognised, and nothing that chooses or saves a model reads them.
"""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.design import Design, holdout, k_fold
from workup.core.protocols import Augmenter
from workup.synthesis.augmenters import Balanced, joined
from workup.synthesis.resampling import Smote


@dataclass(frozen=True)
class BesideOriginals:
    """The real rows, and then an augmenter's whole output, which holds them once more."""

    augmenter: Augmenter

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        return joined(train, self.augmenter(train, rng))


SMOTE_FIRST = Balanced(Smote())
SMOTE_TWICE = BesideOriginals(SMOTE_FIRST)


def leaky_design(
    cohort: Cohort,
    augmenter: Augmenter,
    *,
    folds: int = 5,
    share: float | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> Design:
    """Augment the whole cohort, and only then split it, as if every row were its own patient.

    With `share`, each repeat is one hold-out of that share. Score it with a `Scorer` of the
    design's own cohort.
    """
    rows = augmenter(cohort, rng_for(seed, "before the split"))
    rows = replace(rows, groups=np.arange(len(rows)))
    return holdout(rows, share, repeats, seed) if share else k_fold(rows, folds, repeats, seed)
