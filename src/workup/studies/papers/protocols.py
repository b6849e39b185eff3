"""The papers' ways of splitting and enlarging a table, the leaky ones included.

A leaky protocol is only a resampling whose cohort was changed before it was split.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.protocols import Augmenter
from workup.core.resampling import Fold, Resampling, holdout, k_fold
from workup.studies.synthetic.leaky import as_strangers
from workup.synthesis.augmenters import joined

Splitter = Callable[[Cohort, int], Resampling]
"""From a table and a seed to the folds of one repeat."""


def once(share: float) -> Splitter:
    """A hold-out that ignores the outcome, like the default of scikit-learn's train_test_split."""

    def split(rows: Cohort, seed: int) -> Resampling:
        blind = replace(rows, y=np.zeros_like(rows.y))
        return replace(holdout(blind, share, seed=seed), cohort=rows)

    return split


def folds(count: int, after_holding_out: float = 0) -> Splitter:
    """Cross-validation, of what a hold-out leaves if there is one."""

    def split(rows: Cohort, seed: int) -> Resampling:
        if after_holding_out:
            rows = rows.take(holdout(rows, after_holding_out, seed=seed).folds[0].train)
        return k_fold(rows, count, seed=seed)

    return split


def changed_first(
    table: Cohort, change: Augmenter | None, split: Splitter, times: int, seed: int
) -> Resampling:
    """Change the whole table, take every row for a patient, and split; all of it `times` times.

    The tables lie end to end in one cohort, and each repeat keeps to its own.
    """
    tables, drawn, start = [], [], 0
    for repeat in range(times):
        rng = rng_for(seed, "changed first", repeat)
        rows = as_strangers(change(table, rng) if change else table)
        resampling = split(rows, int(rng.integers(2**31)))
        drawn += [Fold(f.train + start, f.test + start, repeat, f.index) for f in resampling.folds]
        tables.append(resampling.cohort)
        start += len(resampling.cohort)
    return Resampling(as_strangers(reduce(joined, tables)), tuple(drawn), seed)


@dataclass(frozen=True)
class PlainSmote:
    """imbalanced-learn's SMOTE on the raw numbers, as the papers call it.

    Unlike workup's own it neither scales nor rounds, so a made row may answer 0.4 to a question of
    yes or no. The positive class grows to `ratio` times the other.
    """

    ratio: float = 1.0

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        from imblearn.over_sampling import SMOTE

        wanted = {1: round(self.ratio * train.counts[0])}
        sampler = SMOTE(sampling_strategy=wanted, random_state=int(rng.integers(2**31)))
        x, y = sampler.fit_resample(train.x, train.y)
        return Cohort(train.schema, x, y, np.arange(len(y)))


def shuffled(train: Cohort, rng: np.random.Generator) -> Cohort:
    """Outcomes that owe nothing to the predictors."""
    return replace(train, y=rng.permutation(train.y))


def zeros_filled_by_outcome(table: Cohort, columns: tuple[str, ...]) -> Cohort:
    """Each zero takes the median of the patient's own class, which writes the outcome into it."""
    x = table.x.copy()
    for column in map(table.schema.index, columns):
        zero = x[:, column] == 0
        for outcome in (table.y == 0, table.y == 1):
            x[zero & outcome, column] = np.median(x[~zero & outcome, column])
    return replace(table, x=x)
