"""Folds, drawn by patient and shared by every model."""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Ints, rng_for
from workup.core.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers to train on and to score. `repeat` and `index` seed all that is random in it."""

    train: Ints
    test: Ints
    repeat: int = 0
    index: int = 0


@dataclass(frozen=True, eq=False)
class Resampling:
    """A cohort with its folds. Within a repeat, no row is scored twice."""

    cohort: Cohort
    folds: tuple[Fold, ...]
    seed: int = 0

    @property
    def repeats(self) -> int:
        return len({fold.repeat for fold in self.folds})

    def first(self, repeats: int) -> "Resampling":
        """The first few repeats only; their fits are shared with the whole resampling."""
        return replace(self, folds=tuple(fold for fold in self.folds if fold.repeat < repeats))

    def on_training_rows(self, most: int = 2000) -> "Resampling":
        """The same fits, scored on (a sample of) the rows that they were trained on."""
        rng = rng_for(self.seed, "training rows")
        folds = (replace(f, test=np.sort(rng.permutation(f.train)[:most])) for f in self.folds)
        return replace(self, folds=tuple(folds))


def k_fold(cohort: Cohort, folds: int, repeats: int = 1, seed: int = 0) -> Resampling:
    """Repeated stratified folds. Each holds every class that has at least `folds` patients."""
    drawn = []
    for repeat in range(repeats):
        dealt = np.empty(cohort.patients, dtype=np.int64)
        dealt[_shuffled_by_class(cohort, seed, repeat)] = np.arange(cohort.patients) % folds
        home = dealt[cohort.patient]
        drawn += [
            Fold(np.flatnonzero(home != k), np.flatnonzero(home == k), repeat, k)
            for k in range(min(folds, cohort.patients))
        ]
    return Resampling(cohort, tuple(drawn), seed)


def holdout(cohort: Cohort, share: float, repeats: int = 1, seed: int = 0) -> Resampling:
    """One stratified split a repeat, with each class of two or more patients on both sides."""
    drawn = []
    for repeat in range(repeats):
        order = _shuffled_by_class(cohort, seed, repeat)
        held = np.zeros(cohort.patients, dtype=bool)
        for members in np.split(order, np.cumsum(np.bincount(cohort.strata))[:-1]):
            held[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
        rows = held[cohort.patient]
        drawn.append(Fold(np.flatnonzero(~rows), np.flatnonzero(rows), repeat))
    return Resampling(cohort, tuple(drawn), seed)


def inner_folds(cohort: Cohort, folds: int, seed: int) -> tuple[Fold, ...]:
    """Folds within training rows: no more than the rarest class can fill, and at least two."""
    rarest = int(np.unique(cohort.strata, return_counts=True)[1].min())
    return k_fold(cohort, max(2, min(folds, rarest)), seed=seed).folds


def _shuffled_by_class(cohort: Cohort, seed: int, repeat: int) -> Ints:
    order = rng_for(seed, "folds", repeat).permutation(cohort.patients)
    return order[np.argsort(cohort.strata[order], kind="stable")]
