"""Held-out predictions arranged by repeat, with the decision that follows from each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.experiment import Predictions
from workup.core.resampling import Resampling

Threshold = float | Sequence[float] | None
"""One for all folds, one for each, or None for the outcome's frequency in each training fold."""


@dataclass(frozen=True, eq=False)
class Repeat:
    """In the order of the cohort's rows."""

    rows: Ints
    y: Ints
    predicted: Floats
    threshold: Floats

    @property
    def decision(self) -> Ints:
        return decide(self.predicted, self.threshold)


def decide(risk: Floats, threshold: Floats | float) -> Ints:
    """Positive at the threshold or above; with more classes, the likeliest."""
    if risk.shape[1] == 2:
        return (risk[:, 1] >= threshold).astype(np.int64)
    return np.asarray(risk.argmax(axis=1))


def training_rates(resampling: Resampling) -> Floats:
    return np.array([np.mean(resampling.cohort.y[fold.train] == 1) for fold in resampling.folds])


def fold_thresholds(predictions: Predictions, threshold: Threshold) -> Floats:
    resampling = predictions.resampling
    if threshold is None:
        return training_rates(resampling)
    return np.broadcast_to(np.asarray(threshold, dtype=np.float64), len(resampling.folds))


def by_repeat(predictions: Predictions, threshold: Threshold = None) -> list[Repeat]:
    resampling = predictions.resampling
    cuts = fold_thresholds(predictions, threshold)
    folds = defaultdict(list)
    for fold, record, cut in zip(resampling.folds, predictions.records, cuts, strict=True):
        folds[fold.repeat].append((fold.test, record.predicted, np.full(len(fold.test), cut)))
    repeats = []
    for pieces in folds.values():
        rows, risk, at = (np.concatenate(piece) for piece in zip(*pieces, strict=True))
        order = np.argsort(rows, kind="stable")
        repeats.append(
            Repeat(rows[order], resampling.cohort.y[rows[order]], risk[order], at[order])
        )
    return repeats


def outcomes_of_interest(classes: int) -> range:
    """The classes that are scored against the rest: the positive one of two, or else each."""
    return range(classes == 2, classes)
