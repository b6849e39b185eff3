"""An outcome of two or more classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints, PredictFunction
from workup.core.cohort import Cohort
from workup.core.errors import DataError, ModelError, OptionError, nearest
from workup.core.findings import Finding
from workup.core.logistic import probabilities
from workup.core.measure import View
from workup.core.outcome import ExactShapley, Outcome
from workup.core.protocols import Fitted, Learner
from workup.core.regression import Link
from workup.core.schema import Column
from workup.core.words import listing
from workup.models.encoding import Encoder
from workup.outcomes.classes import size
from workup.outcomes.classes.calibration import LogisticLine
from workup.outcomes.classes.catalogue import FAMILIES, VOTERS, by_name
from workup.outcomes.classes.exact_shapley import exact_route
from workup.outcomes.classes.labels import BorderlineLabels, FlipLabels, MissedDiagnoses
from workup.outcomes.classes.measures import MEASURES
from workup.outcomes.classes.multinomial import MultinomialLine
from workup.outcomes.classes.networks import NETWORKS, network
from workup.outcomes.classes.own import own_classifier
from workup.outcomes.classes.regression import AgainstRest
from workup.outcomes.classes.terms import in_terms
from workup.reading.categories import look_up
from workup.reading.profile import Rule
from workup.reading.spelling import UNKNOWNS
from workup.reading.table import RawTable


@dataclass(frozen=True)
class Classes(Outcome):
    """`y` is a position in `labels`, and a prediction is the probability of each class.

    Of two classes, the second is the positive one.
    """

    target: str = ""
    labels: tuple[str, ...] = ()
    rule: Rule = field(default_factory=Rule, compare=False)
    others: int = -1
    """The class of a value that `rule` has no spelling for; -1 if such rows are left out."""
    label: str = ""
    """The user's, for the column `target`."""

    measures = MEASURES
    squared_error = MEASURES["brier"]
    accuracy = MEASURES["accuracy"]
    models = tuple(FAMILIES)
    regression = "lr"
    further_models = NETWORKS
    further_needs = ("torch",)
    voters = VOTERS
    corruptions = (FlipLabels(), MissedDiagnoses(), BorderlineLabels())
    predicts_risks = writes_labels = True

    @property
    def title(self) -> str:
        return self.label or self.target

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column(self.target, "category", self.labels, label=self.label),)

    @cached_property
    def outputs(self) -> tuple[View, ...]:
        """No heading is `risk_low` or `risk_high`, which would read as the ends of a range."""
        prefix = "risk_of_" if {"low", "high"} & set(self.labels) else "risk_"
        is_binary = len(self.labels) == 2
        return tuple(
            View(k, label, f"{self.title} = {label}", "risk" if is_binary else prefix + label)
            for k, label in enumerate(self.labels)
        )

    @property
    def views(self) -> tuple[View, ...]:
        return (self.event,) if self.event else self.outputs

    @property
    def event(self) -> View | None:
        return self.outputs[1] if len(self.labels) == 2 else None

    def encode(self, table: RawTable) -> Ints:
        if (name := table.match(self.target)) is None:
            raise DataError(
                f"The table lacks the outcome column {self.target!r}.",
                nearest(self.target, table.columns),
            )
        rule = self.rule
        cells = table.columns[name].without({*rule.missing, *UNKNOWNS} - {*rule.spellings})
        found = look_up(cells, rule.spellings)
        unknown = np.flatnonzero(found == -2)
        if self.others < 0 and len(unknown) > max(4, 0.05 * len(found)):
            raise DataError(
                f"{name!r} holds {listing(map(repr, sorted(set(cells.at(unknown)))))}, but the "
                f"model's outcomes are {listing(map(repr, self.labels))}.",
                "Write the outcome as in the training table, and leave it empty where unknown.",
            )
        return np.where(found == -2, self.others, found)

    def strata(self, y: Ints) -> Ints:
        return y

    def cases(self, y: Ints) -> Bools:
        return np.asarray(y == 1) if self.event else super().cases(y)

    def observed(self, y: Ints) -> Floats:
        return np.eye(len(self.labels))[y]

    def summary(self) -> dict[str, Any]:
        return {"kind": "classes"}

    def findings(self, cohort: Cohort) -> list[Finding]:
        return size.findings(cohort)

    def lacking_event(self, flag: str) -> OptionError:
        return OptionError(
            f"{flag} needs two outcomes, and there are {len(self.labels)}.",
            hint="Name the outcome of interest with --positive.",
        )

    def learner(self, name: str, what: Any, device: str, /, **settings: Any) -> Learner:
        if not isinstance(what, str):
            return own_classifier(name, what)
        if what in NETWORKS:
            return network(what, device, **settings)
        return replace(by_name(what), name=name).using(**settings)

    def learnable(self, y: Ints) -> tuple[Ints, Ints]:
        """The classes that occur, numbered from 0 with none skipped."""
        seen, renumbered = np.unique(y, return_inverse=True)
        if len(seen) < 2:
            raise ModelError("The training rows hold one outcome only.")
        return seen, renumbered

    def response(self, y: Ints, weights: Floats) -> AgainstRest:
        return AgainstRest(y, weights)

    def calibration(self, held_out: Floats, y: Ints, weight: float = 1.0) -> LogisticLine:
        return LogisticLine.of(held_out, y, weight)

    def update(self, predicted: Floats, y: Ints, weight: float = 1.0) -> Link:
        return (LogisticLine if self.event else MultinomialLine).of(predicted, y, weight)

    def from_supplied(self, columns: Floats) -> tuple[Outcome, Floats]:
        return self, probabilities(columns)

    def check_predictions(self, predicted: Floats) -> None:
        if not (np.abs(predicted.sum(axis=1) - 1) < 1e-4).all():
            raise ModelError("Its predictions were not probabilities.")

    def leading(self, predicted: Floats) -> Ints:
        return super().leading(predicted) if self.event else np.asarray(predicted.argmax(axis=1))

    def decide(self, predicted: Floats, threshold: Floats | float | None) -> Ints:
        """Positive at the threshold or above; without one, the likeliest class."""
        if self.event and threshold is not None:
            return (predicted[:, 1] >= threshold).astype(np.int64)
        return np.asarray(predicted.argmax(axis=1))

    def suspects(self, y: Ints, predicted: Floats) -> pd.DataFrame:
        """By the rule of confident learning: the likeliest class is another, and at least as
        likely as it is for the average patient who is recorded in it."""
        scored, own = ~np.isnan(predicted[:, 0]), predicted[np.arange(len(y)), y]
        labels = np.array(self.labels, dtype=object)
        totals, counts = (np.bincount(y[scored], w, len(labels)) for w in (own[scored], None))
        usual = totals / np.maximum(counts, 1)
        likeliest, highest = predicted.argmax(axis=1), predicted.max(axis=1)
        found = {"recorded": labels[y], "suggested": labels[likeliest], "risk_of_recorded": own}
        is_suspect = scored & (highest > own) & (highest >= usual[likeliest])
        return pd.DataFrame(found)[is_suspect].sort_values("risk_of_recorded", kind="stable")

    # These import SciPy or scikit-learn, which scoring new patients does without.

    def shuffled(
        self, predict: PredictFunction, rows: Cohort, rng: np.random.Generator, times: int
    ) -> Floats:
        from workup.outcomes.classes.permutation import lost_pairs

        return lost_pairs(predict, rows.x, rows.y, rng, times)

    def permutation_importance(self, folds: Sequence[tuple[Cohort, Floats]]) -> pd.DataFrame:
        from workup.outcomes.classes.permutation import importance

        return importance(folds)

    def influence(self, train: Cohort, new: Floats) -> Floats:
        from workup.outcomes.classes.influence import influence

        encode, penalty = Encoder.fit(train), FAMILIES["lr"].defaults["C"]
        return influence(encode(train.x), train.y, train.patient, encode(new[None])[0], penalty)

    def explainable(self, model: Fitted, width: int) -> PredictFunction:
        return in_terms(model, width)

    def exact_shapley(self, model: Fitted, most_leaves: int) -> ExactShapley | None:
        return exact_route(model, most_leaves)
