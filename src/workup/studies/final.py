"""The chosen model, trained on every row."""

from dataclasses import dataclass
from functools import cached_property

from workup.core.protocols import Fitted
from workup.engine import Engine
from workup.explain.background import Background, summarise
from workup.models.calibration import AtPrevalence
from workup.models.regression.equation import Equation
from workup.models.screening import Screen
from workup.studies import calibration
from workup.studies.setup import Choice


@dataclass(frozen=True, eq=False)
class FinalModel:
    choice: Choice
    fitted: Fitted
    """For the table's own share of cases."""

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

    @property
    def screened(self) -> list[str]:
        """The predictors that `--screen` keeps."""
        return Screen(self.choice.options.screen or 0).fit(self.choice.cohort).schema.names

    @cached_property
    def equation(self) -> Equation:
        """Where it is a regression."""
        return Equation.of(self.saved, self.choice.cohort.schema)
