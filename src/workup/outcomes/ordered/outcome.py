"""An outcome of ordered classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints, PredictFunction
from workup.core.cohort import Cohort
from workup.core.errors import ModelError, OptionError
from workup.core.findings import Finding
from workup.core.measure import View
from workup.core.outcome import Outcome
from workup.core.protocols import Fitted, Learner
from workup.core.schema import Column
from workup.models.family import FamilyLearner
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.number import permutation
from workup.outcomes.number.outcome import small_sample
from workup.outcomes.ordered.calibration import ELSEWHERE_SD, ParallelLines
from workup.outcomes.ordered.catalogue import (
    CLASSIFIERS,
    FAMILIES,
    VOTERS,
    own_classifier_of_levels,
)
from workup.outcomes.ordered.errors import OneLevelLow, OneLevelOff
from workup.outcomes.ordered.levels import at_cuts, from_cuts, mean_level, median_level, reached
from workup.outcomes.ordered.measures import MEASURES
from workup.outcomes.ordered.regression import ProportionalOdds
from workup.outcomes.ordered.terms import in_terms
from workup.reading.table import RawTable

UNLIKELY = 0.025
"""A recorded level is suspect if it, with all beyond it, has a lower risk than this."""


@dataclass(frozen=True)
class Ordered(Outcome):
    """`y` is a position in `labels`. `levels.py` says what a prediction holds."""

    classes: Classes
    """The levels, from the lowest."""
    starts: tuple[str, ...]
    """The lowest value in each, which differs from its label where rare values were joined."""
    middle: int
    """The level whose risk, with those above it, is explained: the cut nearest the median."""

    measures = MEASURES
    squared_error = MEASURES["brier"]
    accuracy = MEASURES["accuracy"]
    models = tuple(FAMILIES)
    further_models = tuple(CLASSIFIERS)
    regression = "lr"
    voters = VOTERS
    corruptions = (OneLevelOff(), OneLevelLow())
    predicts_risks = True
    has_hard_vote = False

    @property
    def target(self) -> str:
        return self.classes.target

    @property
    def title(self) -> str:
        return self.classes.title

    @property
    def labels(self) -> tuple[str, ...]:
        return self.classes.labels

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column(self.target, "category", self.labels, True, label=self.classes.label),)

    @cached_property
    def outputs(self) -> tuple[View, ...]:
        """No heading is `risk_low` or `risk_high`, which would read as the ends of a range."""
        prefix = "risk_of_" if {"low", "high"} & set(self.labels) else "risk_"
        named = [(label, prefix + label) for label in self.labels]
        named += [(f"{start} or higher", f"{prefix}{start}_or_higher") for start in self.starts[1:]]
        return tuple(
            View(k, label, f"{self.title} = {label}", heading)
            for k, (label, heading) in enumerate(named)
        )

    @property
    def views(self) -> tuple[View, ...]:
        return (self.outputs[len(self.labels) + self.middle - 1],)

    @property
    def reported(self) -> tuple[View, ...]:
        return self.outputs

    def encode(self, table: RawTable) -> Ints:
        return self.classes.encode(table)

    def strata(self, y: Ints) -> Ints:
        return y

    def fewest(self, counts: Ints) -> int:
        """On the smaller side of the cut that parts them most evenly."""
        below = counts.cumsum()
        return int(np.minimum(below, below[-1] - below).max())

    def observed(self, y: Ints) -> Floats:
        return from_cuts(reached(y, len(self.labels)))

    def limiting_size(self, cohort: Cohort) -> int:
        """Whitehead's effective size: the patients, less what their ties cost."""
        return round(cohort.patients * (1 - np.sum((cohort.counts / len(cohort)) ** 3)))

    def summary(self) -> dict[str, Any]:
        return {"kind": "ordered", "levels": list(self.labels)}

    def findings(self, cohort: Cohort) -> list[Finding]:
        return small_sample(cohort)

    def lacking_event(self, flag: str) -> OptionError:
        return self.classes.lacking_event(flag)

    def learner(self, name: str, what: Any, device: str, /, **settings: Any) -> Learner:
        if not isinstance(what, str):
            return own_classifier_of_levels(name, what)
        return FamilyLearner(name, (FAMILIES | CLASSIFIERS)[what]).using(**settings)

    def learnable(self, y: Ints) -> tuple[Ints, Ints]:
        if not np.ptp(y):
            raise ModelError("The training rows hold one outcome only.")
        return np.arange(len(self.outputs)), y

    def response(self, y: Ints, weights: Floats) -> ProportionalOdds:
        return ProportionalOdds(y, weights, len(self.labels))

    def calibration(self, held_out: Floats, y: Ints, weight: float = 1.0) -> ParallelLines:
        return ParallelLines.of(held_out, y, weight)

    def update(self, predicted: Floats, y: Ints, weight: float = 1.0) -> ParallelLines:
        return ParallelLines.of(predicted, y, weight, shift_sd=ELSEWHERE_SD)

    @property
    def supplied(self) -> tuple[View, ...]:
        return self.outputs[: len(self.labels)]

    def from_supplied(self, columns: Floats) -> tuple[Outcome, Floats]:
        shares = columns / columns.sum(axis=1, keepdims=True)
        return self, shares @ self.observed(np.arange(len(self.labels)))

    def check_predictions(self, predicted: Floats) -> None:
        self.classes.check_predictions(predicted[:, : len(self.labels)])

    def decide(self, predicted: Floats, threshold: Floats | float | None) -> Ints:
        """The median level, which errs by the fewest steps on average."""
        return median_level(predicted)

    def decision_written(self, reported: Sequence[str], threshold: float | None) -> str:
        return " + ".join(f"1 - argmax({risk}, 0.5)" for risk in reported[len(self.labels) :])

    def suspects(self, y: Ints, predicted: Floats) -> pd.DataFrame:
        """Those far in a tail of their own risks, and two or more steps from the median."""
        rows, labels = np.arange(len(y)), np.array(self.labels, dtype=object)
        own, suggested = predicted[rows, y], median_level(predicted)
        at_least = np.column_stack([np.ones(len(y)), at_cuts(predicted)])[rows, y]
        is_suspect = (np.minimum(at_least, 1 - at_least + own) < UNLIKELY) & (
            abs(suggested - y) > 1
        )
        found = {"recorded": labels[y], "suggested": labels[suggested], "risk_of_recorded": own}
        return pd.DataFrame(found)[is_suspect].sort_values("risk_of_recorded", kind="stable")

    def explainable(self, model: Fitted, width: int) -> PredictFunction:
        return in_terms(model, width)

    def shuffled(
        self, predict: PredictFunction, rows: Cohort, rng: np.random.Generator, times: int
    ) -> Floats:
        from workup.outcomes.ordered.permutation import in_order  # It imports SciPy.

        def fit(predicted: Floats) -> Floats:
            return in_order(mean_level(predicted), rows.y)

        return permutation.lost(fit, predict, rows.x, rng, times)

    def permutation_importance(self, folds: Sequence[tuple[Cohort, Floats]]) -> pd.DataFrame:
        partners = np.concatenate([len(rows) - rows.counts[rows.y] for rows, _ in folds])
        return permutation.falls(folds, partners.astype(float), shared=2)
