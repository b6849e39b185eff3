"""Models trained on every row: the chosen one, and a regression that can be printed."""

from dataclasses import dataclass
from functools import cached_property

from workup.core.protocols import Fitted
from workup.engine import Engine
from workup.explain.background import Background, summarise
from workup.models.calibration import AtPrevalence
from workup.models.screening import Screen
from workup.studies.setup import Choice
from workup.synthesis.catalogue import augmenter_for


@dataclass(frozen=True, eq=False)
class FinalModel:
    choice: Choice
    fitted: Fitted
    """For the table's own share of cases."""

    @classmethod
    def fit(cls, choice: Choice, engine: Engine) -> "FinalModel":
        return cls(choice, engine.fit(choice.learner, choice.cohort, choice.options.seed))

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
    def regression(self) -> tuple[str | None, Fitted]:
        """The best compared regression by its name, or else a plain one that has no name."""
        choice, augment = self.choice, self.choice.options.augment
        names = [name for name in (choice.chosen, *choice.ranking) if choice.is_regression(name)]
        if not names or (augment is not None and not callable(augmenter_for(augment))):
            return None, Engine().fit(choice.regression, choice.cohort, choice.options.seed)
        if names[0] == choice.chosen:
            return names[0], self.fitted
        learner = choice.candidates.learners[names[0]]
        return names[0], Engine().fit(learner, choice.cohort, choice.options.seed)
