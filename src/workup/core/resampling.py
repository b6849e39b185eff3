"""Folds, drawn by patient and shared by every model."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for, seed_for
from workup.core.cohort import Cohort


class Purpose(IntEnum):
    """What a fold is for. The numbers keep the seeds of one purpose from those of another."""

    COMPARISON = 0
    FINAL_MODEL = -1
    THRESHOLD = -2
    INSTABILITY = -1000
    LATEST = -1001
    SITE = -1002


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers to train on and to score."""

    train: Ints
    test: Ints
    repeat: int = 0
    index: int = 0
    purpose: Purpose = Purpose.COMPARISON

    def seed(self, seed: int) -> int:
        """For all that is random in this fold, from the run's."""
        stream = self.purpose - self.repeat if self.purpose else self.repeat
        return seed_for(seed, stream, self.index)


@dataclass(frozen=True)
class Scheme:
    """A resampling in figures. One fold is a hold-out."""

    folds: int
    repeats: int
    held_out: float
    """The share of the rows in the first fold."""


@dataclass(frozen=True, eq=False)
class Resampling:
    """A cohort with its folds. Within a repeat, no row is scored twice."""

    cohort: Cohort
    folds: tuple[Fold, ...]
    seed: int = 0

    @property
    def repeats(self) -> int:
        return len({fold.repeat for fold in self.folds})

    @property
    def scheme(self) -> Scheme:
        held_out = len(self.folds[0].test) / len(self.cohort)
        return Scheme(len(self.folds) // self.repeats, self.repeats, held_out)

    @property
    def held_out(self) -> Ints:
        """The rows that each fold scores, one fold after another."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def training_rates(self) -> Floats:
        """The risk of the event in each fold's training rows."""
        outcome, y = self.cohort.schema.outcome, self.cohort.y
        return np.array([outcome.rate(y[fold.train]) for fold in self.folds])

    def first(self, repeats: int) -> "Resampling":
        """The first few repeats only; their fits are shared with the whole resampling."""
        return replace(self, folds=tuple(fold for fold in self.folds if fold.repeat < repeats))

    def on_training_rows(self, most: int = 2000) -> "Resampling":
        """The same fits, scored on (a sample of) the rows that they were trained on."""
        rng = rng_for(self.seed, "training rows")
        folds = (replace(f, test=np.sort(rng.permutation(f.train)[:most])) for f in self.folds)
        return replace(self, folds=tuple(folds))


def k_fold(cohort: Cohort, folds: int, repeats: int = 1, seed: int = 0) -> Resampling:
    """Repeated stratified folds. Each holds every stratum that has at least `folds` patients."""
    drawn = []
    for repeat in range(repeats):
        dealt = np.empty(cohort.patients, dtype=np.int64)
        dealt[_shuffled_by_stratum(cohort, seed, repeat)] = np.arange(cohort.patients) % folds
        home = dealt[cohort.patient]
        drawn += [
            Fold(np.flatnonzero(home != k), np.flatnonzero(home == k), repeat, k)
            for k in range(min(folds, cohort.patients))
        ]
    return Resampling(cohort, tuple(drawn), seed)


def holdout(cohort: Cohort, share: float, repeats: int = 1, seed: int = 0) -> Resampling:
    """One stratified split a repeat, with each stratum of two or more patients on both sides."""
    drawn = []
    for repeat in range(repeats):
        order = _shuffled_by_stratum(cohort, seed, repeat)
        held = np.zeros(cohort.patients, dtype=bool)
        for members in np.split(order, np.cumsum(np.bincount(cohort.strata))[:-1]):
            held[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
        rows = held[cohort.patient]
        drawn.append(Fold(np.flatnonzero(~rows), np.flatnonzero(rows), repeat))
    return Resampling(cohort, tuple(drawn), seed)


def inner_folds(cohort: Cohort, folds: int, seed: int) -> tuple[Fold, ...]:
    """Folds within training rows: no more than the rarest stratum can fill, and at least two."""
    rarest = int(np.unique(cohort.strata, return_counts=True)[1].min())
    return k_fold(cohort, max(2, min(folds, rarest)), seed=seed).folds


def _shuffled_by_stratum(cohort: Cohort, seed: int, repeat: int) -> Ints:
    order = rng_for(seed, "folds", repeat).permutation(cohort.patients)
    return order[np.argsort(cohort.strata[order], kind="stable")]
