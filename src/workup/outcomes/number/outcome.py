"""An outcome that is a number."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints, PredictFunction
from workup.core.cohort import Cohort
from workup.core.errors import DataError, ModelError, nearest
from workup.core.findings import Finding
from workup.core.measure import View
from workup.core.outcome import Outcome
from workup.core.protocols import Fitted, Learner
from workup.core.schema import Column
from workup.core.words import counted
from workup.models.family import FamilyLearner
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.number import permutation
from workup.outcomes.number.calibration import IntervalLine
from workup.outcomes.number.catalogue import FAMILIES, VOTERS, own_regressor
from workup.outcomes.number.errors import DecimalSlips, NoisyOutcome, RoundedOutcome
from workup.outcomes.number.measures import MEASURES
from workup.outcomes.number.regression import LeastSquares
from workup.outcomes.terms import in_terms
from workup.reading.categories import look_up
from workup.reading.labelled import unanswered
from workup.reading.numerals import unit_in
from workup.reading.profile import Rule
from workup.reading.table import RawTable


@dataclass(frozen=True)
class Continuous(Outcome):
    """`y` is the value, and a prediction is its expected value and the ends of its interval.

    A model learns the expected value, and gives it for all three. `calibration` parts them.
    """

    column: Column
    cuts: tuple[float, ...]
    """Round values near its quartiles. Each starts a stratum."""
    floor: float = -np.inf
    ceiling: float = np.inf
    """No value is possible beyond these."""
    rule: Rule = field(default_factory=Rule, compare=False)

    measures = MEASURES
    squared_error = MEASURES["mse"]
    models = tuple(FAMILIES)
    regression = "linear"
    voters = VOTERS
    corruptions = (NoisyOutcome(), RoundedOutcome(), DecimalSlips())
    decides = has_hard_vote = False

    @property
    def target(self) -> str:
        return self.column.name

    @property
    def title(self) -> str:
        return self.column.label or self.target

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        cuts = [np.format_float_positional(cut, trim="-") for cut in self.cuts]
        between = (f"{low} to under {high}" for low, high in pairwise(cuts))
        return f"under {cuts[0]}", *between, f"{cuts[-1]} or more"

    @cached_property
    def outputs(self) -> tuple[View, ...]:
        return (
            View(0, self.title, self.title, "prediction"),
            View(1, "lower end", f"the lower end of {self.title}", "prediction_low"),
            View(2, "upper end", f"the upper end of {self.title}", "prediction_high"),
        )

    @property
    def views(self) -> tuple[View, ...]:
        return self.outputs[:1]

    @property
    def reported(self) -> tuple[View, ...]:
        return self.outputs

    def encode(self, table: RawTable) -> Floats:
        if (name := table.match(self.target)) is None:
            raise DataError(
                f"The table lacks the outcome column {self.target!r}.",
                nearest(self.target, table.columns),
            )
        cells, rule = table.columns[name].without(self.rule.missing), self.rule
        numbers = cells.numbers(table.mark, unit=rule.unit or unit_in(name), fallback=rule.mark)
        values, unreadable = numbers.values, numbers.unreadable
        values = np.where(np.isin(values, rule.codes + unanswered(cells)), np.nan, values)
        if rule.spellings:  # Such as "undetectable".
            below = look_up(cells, rule.spellings) == 0
            values, unreadable = np.where(below, 0.0, values), unreadable & ~below
        few = max(4, 0.05 * len(values))
        if unreadable.sum() > few:
            raise DataError(
                f"{name!r} holds {counted(int(unreadable.sum()), 'cell')} that cannot be read as "
                "the number that the model predicts.",
                "Write the outcome as in the training table, and leave it empty where unknown.",
            )
        # Many implausible values are no typing errors, and a validation must show them.
        wild = np.abs(values - self._tamed(values)) > 0
        return np.where(wild, np.nan, values) if wild.sum() <= min(few, len(values) / 5) else values

    def strata(self, y: Floats) -> Ints:
        return np.where(np.isnan(y), -1, np.searchsorted(self.cuts, y, "right"))

    def fewest(self, counts: Ints) -> int:
        return int(counts.sum()) // 2

    def observed(self, y: Floats) -> Floats:
        return np.tile(y[:, None], 3)

    def described(self, cohort: Cohort) -> Cohort:
        """As one group: its strata only serve to draw samples."""
        schema = replace(cohort.schema, outcome=Classes(self.target, ("all",), label=self.title))
        return replace(cohort, schema=schema, y=np.zeros(len(cohort), np.int64))

    def recorded(self, y: Floats) -> dict[str, Any]:
        return {"outcome": y}

    def limiting_size(self, cohort: Cohort) -> int:
        """The mean takes one degree of freedom."""
        return cohort.patients - 1

    def summary(self) -> dict[str, Any]:
        return {"kind": "number", "unit": self.column.unit}

    def findings(self, cohort: Cohort) -> list[Finding]:
        return small_sample(cohort)

    def learner(self, name: str, what: Any, device: str, /, **settings: Any) -> Learner:
        if not isinstance(what, str):
            return own_regressor(name, what)
        return FamilyLearner(name, FAMILIES[what]).using(**settings)

    def learnable(self, y: Floats) -> tuple[Ints, Floats]:
        if not np.ptp(y := self._tamed(y)):
            raise ModelError("The training rows hold one outcome only.")
        return np.arange(3), y

    def _tamed(self, y: Floats) -> Floats:
        """Within what is plausible. Reading leaves out what is not, but damage can bring it in."""
        return y.clip(self.rule.range.least, self.rule.range.most) if self.rule.range else y

    def response(self, y: Floats, weights: Floats) -> LeastSquares:
        return LeastSquares(y, weights)

    def calibration(self, held_out: Floats, y: Floats, weight: float = 1.0) -> IntervalLine:
        line = IntervalLine.of(held_out[:, 0], self._tamed(y), weight)
        return replace(line, floor=self.floor, ceiling=self.ceiling)

    def update(self, predicted: Floats, y: Floats, weight: float = 1.0) -> IntervalLine:
        shift = float(np.mean(y - predicted[:, 0]))
        line = IntervalLine.of(predicted[:, 0] + shift, y, weight)
        intercept = line.intercept + line.slope * shift
        return replace(line, intercept=intercept, floor=self.floor, ceiling=self.ceiling)

    def from_supplied(self, columns: Floats) -> tuple[Outcome, Floats]:
        """They have no interval."""
        return self, columns * [1, np.nan, np.nan]

    def check_predictions(self, predicted: Floats) -> None:
        if not np.isfinite(predicted).all():
            raise ModelError("Its predictions were not finite numbers.")

    def decide(self, predicted: Floats, threshold: Floats | float | None) -> Ints:
        return self.strata(predicted[:, 0])

    def suspects(self, y: Floats, predicted: Floats) -> pd.DataFrame:
        """Values more than a whole interval's width outside their prediction interval."""
        scored = ~np.isnan(predicted[:, 0])
        expected, low, high = self.calibration(predicted[scored], y[scored])(predicted).T
        beyond = np.maximum(y - high, low - y) / np.maximum(high - low, 1e-300)
        found = pd.DataFrame({"recorded": y, "suggested": expected, "widths_outside": beyond})
        return found[beyond > 1].sort_values("widths_outside", ascending=False, kind="stable")

    def explainable(self, model: Fitted, width: int) -> PredictFunction:
        return in_terms(model, width)

    def shuffled(
        self, predict: PredictFunction, rows: Cohort, rng: np.random.Generator, times: int
    ) -> Floats:
        def fit(predicted: Floats) -> Floats:
            return np.asarray(-np.square(predicted[..., 0] - rows.y))

        return permutation.lost(fit, predict, rows.x, rng, times)

    def permutation_importance(self, folds: Sequence[tuple[Cohort, Floats]]) -> pd.DataFrame:
        y = np.concatenate([rows.y for rows, _ in folds])
        return permutation.falls(folds, np.square(y - y.mean()))


def small_sample(cohort: Cohort) -> list[Finding]:
    """For an outcome with an order, to which every patient adds, whatever their stratum."""
    patients, predictors = cohort.patients, len(cohort.schema.columns)
    if patients >= max(100, 10 * predictors):
        return []
    message = (
        "The table is too small for a dependable model: "
        f"{counted(patients, 'patient')} for {counted(predictors, 'predictor')}."
    )
    advice = "Expect wide intervals, and read the result as exploratory."
    return [Finding("small-sample", (), message, advice)]
