"""Performance against the number of predictors, which are chosen afresh in every fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate, critical
from workup.core.experiment import Experiment, Predictions
from workup.core.protocols import Fitted, Job
from workup.core.regression import Link
from workup.engine import Engine
from workup.models.regression.forward import CandidateTerms, ForwardSelection
from workup.studies.setup import Setup

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
CLOSE = 0.01
"""In the primary measure: a smaller model that loses no more is about as good."""


@dataclass(frozen=True, eq=False)
class _Equation:
    terms: Ints
    coefficients: Floats
    intercept: Floats
    link: Link


@dataclass(frozen=True, eq=False)
class NestedModels(Fitted):
    """One fold's regression of each size. It predicts as the largest."""

    candidates: CandidateTerms
    by_size: Mapping[int, _Equation]
    order: tuple[int, ...]
    seen: Ints
    outputs: int

    def each(self, x: Floats) -> dict[int, Floats]:
        terms = self.candidates(x)
        found = {size: np.zeros((len(x), self.outputs)) for size in self.by_size}
        for size, own in self.by_size.items():
            scores = terms[:, own.terms] @ own.coefficients.T + own.intercept
            found[size][:, self.seen] = own.link(scores)
        return found

    def predict(self, x: Floats) -> Floats:
        return self.each(x)[max(self.by_size)]

    def notes(self) -> Mapping[str, Any]:
        return {"order": list(self.order)}


@dataclass(frozen=True)
class SelectionPath:
    """A learner: one forward selection gives the model of every size."""

    sizes: tuple[int, ...]
    first: tuple[str, ...] = ()
    name = "selection"
    stacks = False

    def seconds(self, rows: int, columns: int) -> float:
        return 0.001 * max(self.sizes) * (1 + rows / 1000) + 2e-7 * rows * columns

    def fit_many(self, jobs: Sequence[Job]) -> list[NestedModels]:
        return [self.fit(job.train) for job in jobs]

    def fit(self, train: Cohort) -> NestedModels:
        selection, by_size = ForwardSelection(train, self.first), {}
        for size, model in enumerate(islice(selection, max(self.sizes)), 1):
            if size in self.sizes:
                own, scores, coefficients = zip(
                    *((fit.own, fit.score, fit.coefficients) for fit in model.solutions),
                    strict=True,
                )
                linked = selection.response.link(own, np.column_stack(scores))
                by_size[size] = _Equation(model.terms, np.array(coefficients), *linked)
        outputs = len(train.schema.outcome.outputs)
        return NestedModels(selection.candidates, by_size, model.places, selection.outputs, outputs)


@dataclass(frozen=True)
class EverySize:
    """An inspection: the held-out predictions of each of the `NestedModels`."""

    def __call__(
        self, model: Fitted, train: Cohort, test: Cohort, rng: np.random.Generator
    ) -> dict[str, Floats]:
        assert isinstance(model, NestedModels)
        return {str(size): predicted for size, predicted in model.each(test.x).items()}


@dataclass(frozen=True, eq=False)
class ModelSizes:
    setup: Setup
    predictions: Predictions

    @cached_property
    def scores(self) -> dict[int, Estimate]:
        """The primary measure, by the number of predictors."""
        records = self.predictions.records

        def score(size: str) -> Estimate:
            own = tuple(replace(record, predicted=record.inspected[size]) for record in records)
            return self.setup.scorer(replace(self.predictions, records=own)).primary

        return {int(size): score(size) for size in sorted(records[0].inspected, key=int)}

    @cached_property
    def chosen(self) -> pd.DataFrame:
        """Predictors by sizes: the share of the folds that chose each. The most chosen are first,
        and one that no fold chose has no row."""
        orders = np.array([record.notes["order"] for record in self.predictions.records])
        names = self.setup.cohort.schema.names
        counts = {n: np.bincount(orders[:, :n].ravel(), minlength=len(names)) for n in self.scores}
        shares = pd.DataFrame(counts, pd.Index(names, name="predictor")) / len(orders)
        totals = shares.sum(axis=1)
        return shares.loc[totals[totals > 0].sort_values(ascending=False, kind="stable").index]

    @property
    def shows_signal(self) -> bool:
        """Whether some size beats chance, allowing for how many were tried."""
        errors, chance = critical(len(self.scores)), self.setup.outcome.primary.chance or 0
        return any(own.value - errors * own.error > chance for own in self.scores.values())

    @property
    def enough(self) -> int:
        """The fewest predictors that come `CLOSE` to the best size."""
        best = max(score.value for score in self.scores.values())
        return min(size for size, score in self.scores.items() if score.value >= best - CLOSE)


def plan(setup: Setup) -> list[Experiment]:
    """Nothing where there is no choice to make, or the user has made it."""
    width, options = len(setup.cohort.schema.columns), setup.options
    if width < 2 or options.unpenalised or "sizes" not in options.studies:
        return []
    fewest = len(options.interacting)
    sizes = {min(max(size, fewest), width) for size in (*SIZES, options.max_predictors or 1)}
    path = SelectionPath(tuple(sorted(sizes)), options.interacting)
    return [Experiment(setup.resampling, path, inspect=EverySize())]


def study(setup: Setup, engine: Engine) -> ModelSizes | None:
    ran = engine.run(plan(setup), "Choosing predictors")
    found = ModelSizes(setup, ran[0]) if ran and not ran[0].failure else None
    return found if found and all(np.isfinite(s.value) for s in found.scores.values()) else None
