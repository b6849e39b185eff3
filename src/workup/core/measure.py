"""Measures of performance, computed from stored predictions when they are asked for."""

import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Draws, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate, Interval
from workup.core.experiment import Predictions

T = TypeVar("T")

Threshold = float | Sequence[float] | None
"""One for all folds, one for each, or None for the share of cases in each fold's training rows."""
_BY_DRAWS: dict[int, dict[Hashable, Any]] = {}


@dataclass(frozen=True)
class View:
    """One number a patient: a column of the predictions."""

    output: int
    label: str
    """Such as "Yes"."""
    subject: str
    """Such as "diabetes = Yes"."""
    heading: str
    """In a table of predictions."""


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    score: Callable[["Scores"], Estimate]
    greater_is_better: bool = True
    chance: float | None = None
    """What a model that knows nothing scores, where that is the same for every table."""
    ideal: float | None = None
    """Where a value between the extremes is the best."""
    by_view: bool = False
    """Whether its mean over several views hides their faults, so that no table shows it."""
    by_rank: bool = False
    """Whether it is a share that rests on the order of the predictions alone."""

    def gain(self, new: Estimate, old: Estimate) -> Estimate:
        """Above zero where `new` is the better."""
        return new - old if self.greater_is_better else old - new

    def beats_chance(self, score: Estimate | Interval) -> bool:
        return self.chance is not None and score.low > self.chance

    def is_below_chance(self, score: Estimate | Interval) -> bool:
        return self.chance is not None and score.high < self.chance


@dataclass(frozen=True, eq=False)
class Repeat:
    """What one repeat of cross-validation held out, in the order of the cohort's rows."""

    rows: Ints
    y: NDArray[Any]
    predicted: Floats
    threshold: Floats
    weights: Draws


@dataclass(frozen=True, eq=False)
class Scores:
    """`scores["brier"]` is that measure on the patients as they are and on each draw of them.

    It is the mean over the outcome's views unless `view` names one, and undefined if a fit failed.
    """

    predictions: Predictions
    weights: Draws
    threshold: Threshold = None
    view: View | None = None
    shared_threshold: float | None = None
    """For net benefit, where models decide at different thresholds. A threshold also sets the price
    of a false alarm, so net benefits can be compared only at the same one."""
    _made: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, name: str) -> Estimate:
        if self.predictions.failure:
            return self.undefined
        if name == "net_benefit" and self.shared_threshold is not None:
            return self.once(Scores._at_shared_threshold)[name]
        return self.once(self.cohort.schema.outcome.measures[name].score)

    def _at_shared_threshold(self) -> "Scores":
        return replace(self, threshold=self.shared_threshold, shared_threshold=None)

    def once(self, make: Callable[["Scores"], T]) -> T:
        """For work that several measures share."""
        if make not in self._made:
            self._made[make] = make(self)
        return cast(T, self._made[make])

    def for_all_models(self, key: Hashable, make: Callable[[], T]) -> T:
        """For work that rests on the draws and the scored rows' outcomes, but on no prediction.

        It is kept as long as the draws are, so it must not hold them.
        """
        if (draws := id(self.weights)) not in _BY_DRAWS:
            weakref.finalize(self.weights, _BY_DRAWS.pop, draws, None)
        made = _BY_DRAWS.setdefault(draws, {})
        is_scored = np.bincount(self.predictions.resampling.held_out) > 0
        if (key := (key, is_scored.tobytes(), self.cohort.y.tobytes())) not in made:
            made[key] = make()
        return cast(T, made[key])

    @property
    def cohort(self) -> Cohort:
        return self.predictions.resampling.cohort

    @property
    def views(self) -> Sequence[View]:
        return [self.view] if self.view else self.cohort.schema.outcome.views

    @property
    def undefined(self) -> Estimate:
        return Estimate(np.nan, np.full(self.weights.shape[1] - 1, np.nan))

    @property
    def primary(self) -> Estimate:
        """The measure that ranks the models."""
        return self[self.cohort.schema.outcome.primary.name]

    def of(self, *names: str) -> dict[str, Estimate]:
        """The primary measure, and those of `names` that this kind of outcome has."""
        return {name: self[name] for name in self.cohort.schema.outcome.having(*names)}

    def all(self) -> dict[str, Estimate]:
        """Every measure that a table can show."""
        measures = self.cohort.schema.outcome.measures.values()
        return {m.name: self[m.name] for m in measures if len(self.views) == 1 or not m.by_view}

    def on(self, view: View) -> "Scores":
        return self if [view] == list(self.views) else replace(self, view=view)

    def among(self, rows: Bools) -> "Scores":
        return replace(self, predictions=self.predictions.among(rows))

    @property
    def thresholds(self) -> Floats:
        """One for each fold."""
        resampling = self.predictions.resampling
        if self.threshold is None:
            return resampling.training_rates
        return np.broadcast_to(np.asarray(self.threshold, np.float64), len(resampling.folds))

    def repeats(self) -> Iterator[Repeat]:
        """Those that hold any rows, or else one without."""
        folds, records = self.predictions.resampling.folds, self.predictions.records
        pieces = defaultdict(list)
        for fold, record, cut in zip(folds, records, self.thresholds, strict=True):
            pieces[fold.repeat].append((fold.test, record.predicted, np.full(len(fold.test), cut)))
        filled = {fold.repeat for fold in folds if len(fold.test)} or {folds[0].repeat}
        for repeat in filter(filled.__contains__, pieces):
            rows, predicted, cuts = map(np.concatenate, zip(*pieces[repeat], strict=True))
            order = np.argsort(rows, kind="stable")
            rows, predicted, cuts = rows[order], predicted[order], cuts[order]
            is_whole = len(rows) == len(self.weights) and bool((np.diff(rows) == 1).all())
            weights = self.weights if is_whole else self.weights[rows]
            yield Repeat(rows, self.cohort.y[rows], predicted, cuts, weights)
