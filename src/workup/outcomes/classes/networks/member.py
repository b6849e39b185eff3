"""One network of a stack: its rows, its random draws, its learning curve and when it stops."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.resampling import holdout
from workup.outcomes.classes.networks.architecture import Architecture, Singles, padded, round_up
from workup.outcomes.classes.networks.settings import Settings


@dataclass(frozen=True)
class Batch:
    """Encoded rows; in a stack, with more axes in front. Those of weight 0 only fill a batch."""

    x: Singles
    y: Ints
    weights: Singles

    @classmethod
    def joined(cls, parts: Sequence["Batch"], length: int) -> "Batch":
        """Members by rows, each filled up to `length`."""
        x = np.zeros((len(parts), length, parts[0].x.shape[1]), dtype=np.float32)
        y, weights = np.zeros(x.shape[:2], dtype=np.int64), np.zeros(x.shape[:2], dtype=np.float32)
        for at, part in enumerate(parts):
            rows = at, slice(len(part.y))
            x[rows], y[rows], weights[rows] = part.x, part.y, part.weights
        return cls(x, y, weights)

    def take(self, rows: Ints) -> "Batch":
        return Batch(self.x[rows], self.y[rows], self.weights[rows])


class Member:
    def __init__(self, settings: Settings, train: Cohort, inputs: Floats, seed: int) -> None:
        classes = len(train.schema.outcome.labels)
        self.settings = settings
        self.shape = Architecture.of(settings, inputs.shape[1], classes)
        weights = np.ones(len(train)) if train.weights is None else train.weights
        weights = (weights / weights.mean()).astype(np.float32)
        rows = Batch(padded(inputs, self.shape.width), train.y, weights)
        training, validation = _split(train, settings.validation, seed)
        self.training, self.validation = rows.take(training), rows.take(validation)
        self.batch = min(settings.batch_for(len(training)), round_up(len(training), 8))
        self.length = round_up(len(training), self.batch)

        self._rng = rng_for(seed)
        sizes = np.bincount(self.training.y, self.training.weights, classes).astype(np.float64)
        self.weights = self.shape.start(sizes + 0.5, self._rng)
        self.weights[0][inputs.shape[1] :] = 0
        self.curve: dict[str, list[float]] = defaultdict(list)
        self.epoch = 0
        """The epoch that gave `weights`."""
        self.done = self.diverged = False

    def order(self) -> Ints:
        """The rows for one epoch, shuffled. The filling is spread over the batches."""
        rows = len(self.training.y)
        order = np.concatenate([self._rng.permutation(rows), np.arange(rows, self.length)])
        return order.reshape(self.batch, -1).T

    def noise(self) -> np.ndarray:
        """A random byte for each unit that can be dropped, for each row of one epoch."""
        count = self.length * sum(self.shape.dropped)
        draws = self._rng.bit_generator.random_raw(round_up(count, 8) // 8).view(np.uint8)
        return draws[:count].reshape(self.length // self.batch, self.batch, -1)

    def record(self, point: dict[str, float], weights: list[Singles]) -> None:
        """Take one epoch's measures, and its weights if they are the ones to keep."""
        if not np.isfinite(point["loss"] + point.get("validation loss", 0)):
            self.done = self.diverged = True
            return
        for measure, value in point.items():
            self.curve[measure].append(value)
        epoch, patience = len(self.curve["loss"]), self.settings.patience
        validation = self.curve.get("validation loss") if patience else None
        if not validation or epoch == 1 or validation[-1] < validation[self.epoch - 1] - 1e-4:
            # Copies: a view would keep that epoch's whole stack in memory.
            self.weights, self.epoch = [array.copy() for array in weights], epoch
        self.done = epoch == self.settings.epochs or 0 < patience <= epoch - self.epoch


def _split(train: Cohort, share: float, seed: int) -> tuple[Ints, Ints]:
    """Training rows, and validation rows of other patients for early stopping."""
    if not share:
        return np.arange(len(train)), np.arange(0)
    fold = holdout(train, share, seed=seed).folds[0]
    return fold.train, fold.test
