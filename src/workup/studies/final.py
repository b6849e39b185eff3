"""The chosen model, trained on every row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workup.checks import novelty
from workup.core.protocols import Fitted
from workup.dataset import Dataset
from workup.engine import Engine
from workup.explain.background import Background, summarise
from workup.models.calibration import AtPrevalence
from workup.models.narrowing import narrowed, used_by
from workup.models.regression.equation import Equation
from workup.studies import calibration
from workup.studies.setup import Choice


@dataclass(frozen=True, eq=False)
class FinalModel:
    choice: Choice
    fitted: Fitted
    """For the table's own share of cases, and for rows with every candidate predictor."""

    @classmethod
    def fit(cls, choice: Choice, engine: Engine) -> "FinalModel":
        fitted = engine.fit(choice.learner, choice.cohort, choice.options.seed)
        return cls(choice, calibration.of_chosen(choice, engine).behind(fitted))

    @property
    def saved(self) -> Fitted:
        """At the true prevalence, if one was given."""
        if prevalence := self.choice.options.prevalence:
            return AtPrevalence(self.fitted, self.choice.cohort.rate, prevalence)
        return self.fitted

    @cached_property
    def background(self) -> Background:
        return summarise(self.choice.cohort, self.choice.options.seed)

    @cached_property
    def used(self) -> list[str]:
        """The predictors that it reads."""
        return used_by(self.fitted, self.choice.cohort.schema)

    @cached_property
    def narrow(self) -> "FinalModel":
        """The same, as if the table had held no other predictor. New patients meet this one."""
        if self.used == self.choice.cohort.schema.names:
            return self
        dataset = with_only(self.choice.dataset, self.used)
        resampling = replace(self.choice.resampling, cohort=dataset.cohort)
        choice = replace(self.choice, dataset=dataset, resampling=resampling)
        return FinalModel(choice, narrowed(self.fitted, dataset.cohort.schema))

    @cached_property
    def equation(self) -> Equation:
        """Where it is a regression."""
        return Equation.of(self.saved, self.choice.cohort.schema)


def with_only(dataset: Dataset, names: list[str]) -> Dataset:
    """Its cohort and its rules of reading, for these predictors alone."""
    cohort, profile = dataset.cohort.select(names), dataset.profile
    rules = tuple(profile.rules[dataset.cohort.schema.index(name)] for name in names)
    firsts = np.unique(cohort.groups, return_index=True)[1]
    shape = novelty.learn(cohort.x, firsts, cohort.schema.columns, rules)
    return replace(dataset, cohort=cohort, profile=replace(profile, rules=rules, shape=shape))
