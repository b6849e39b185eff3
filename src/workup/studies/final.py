"""Models trained on every row: the chosen one, and a regression that can be printed."""

from dataclasses import dataclass
from functools import cached_property

from workup.core.protocols import Fitted
from workup.engine import Engine
from workup.explain.background import Background, summarise
from workup.models.calibration import AtPrevalence
from workup.models.screening import Screen
from workup.studies import calibration
from workup.studies.calibration import CalibrationLines
from workup.studies.setup import Choice
from workup.synthesis.catalogue import augmenter_for


@dataclass(frozen=True, eq=False)
class FinalModel:
    choice: Choice
    fitted: Fitted
    """For the table's own share of cases."""
    regression_lines: CalibrationLines | None = None
    """Those of the compared regression that is printed, where that is not the chosen model."""

    @classmethod
    def fit(cls, choice: Choice, engine: Engine) -> "FinalModel":
        fitted = engine.fit(choice.learner, choice.cohort, choice.options.seed)
        printed = {_printed(choice)} - {None, choice.chosen}
        learners = [own for name, own in choice.candidates.learners.items() if name in printed]
        lines, *others = calibration.lines(
            choice, engine, choice.resampling, [choice.learner, *learners]
        )
        return cls(choice, lines.behind(fitted), *others)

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
        choice, name, engine = self.choice, _printed(self.choice), Engine()
        if name == choice.chosen:
            return name, self.fitted
        learner = choice.regression if name is None else choice.candidates.learners[name]
        lines = self.regression_lines
        if lines is None:
            [lines] = calibration.lines(choice, engine, choice.resampling.first(1), [learner])
        return name, lines.behind(engine.fit(learner, choice.cohort, choice.options.seed))


def _printed(choice: Choice) -> str | None:
    augment = choice.options.augment
    if augment is not None and not callable(augmenter_for(augment)):
        return None
    return next(filter(choice.is_regression, (choice.chosen, *choice.ranking)), None)
