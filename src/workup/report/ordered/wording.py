"""The sentences about a model of ordered classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.core.words import listing, percent
from workup.outcomes.ordered.calibration import PRIOR_SD
from workup.outcomes.ordered.measures import by_cut
from workup.predictor.card import Development
from workup.report.blocks import Section, Text
from workup.report.cells import Spec
from workup.report.classes import size
from workup.report.classes.wording import frequencies
from workup.report.ordered import journal, performance
from workup.report.ordered.patient import LevelWords
from workup.report.outcome_words import Occurrence, OutcomeWords
from workup.report.regression.words import RegressionWords
from workup.report.wording import SizeReport

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class OrderedWording:
    chance = "a coin toss"
    scale = "0.5 is a coin toss, 1.0 is perfect"
    caption = "A lower ranked probability score is better; a calibration slope of 1 is ideal."
    main_measures: tuple[str, ...] = ("brier", "slope")
    other_measures: Mapping[str, tuple[str, tuple[str, ...]]] = {
        "calibration": ("Of calibration.", ("intercept", "observed_to_expected", "ici")),
        "agreement": (
            "Of the decisions, each of which is the median level.",
            ("kappa", "level_error", "accuracy", "within_one"),
        ),
    }
    decimals: Mapping[str, Spec] = dict.fromkeys(("auc", "brier", "ici"), ".3f")
    regression = RegressionWords(
        "proportional odds",
        "odds ratio",
        lambda outcome: [f"a higher {outcome.title}"],
        assumptions=performance.proportional_odds,
        checked="Proportional odds were checked by Wald tests of a trend across the levels.",
        by_total=lambda outcome: outcome.outputs[len(outcome.labels) :],
    )
    noun = "risk"

    journal = journal.PARTS
    held_out = staticmethod(performance.held_out)
    validation = staticmethod(performance.validation)
    side_by_side = staticmethod(performance.side_by_side)

    def prediction(self, value: float) -> str:
        return percent(value)

    def patient(self, outcome: Any) -> LevelWords:
        return LevelWords(outcome)

    def question(self, schema: Schema, development: Development, patients: int, source: str) -> str:
        levels = " < ".join(schema.outcome.labels)
        return f"The model predicts the level of {schema.outcome.title} ({levels}) {source}."

    def meaning(self, outcome: Outcome, value: float) -> str:
        times = f"{value * 100:.0f}" if value < 0.995 else "more than 99"
        return (
            "Of two patients at different levels, the model expects the higher level for the right "
            f"one {times} times in 100."
        )

    def in_practice(self, development: Development, patients: int, threshold: float | None) -> str:
        return _agreement(*(development.measures[n].value for n in ("accuracy", "within_one")))

    def of_outcome(self, cohort: Cohort) -> OutcomeWords:
        outcome = cohort.schema.outcome
        return OutcomeWords(
            groups=outcome.title,
            strata="the level of the outcome",
            size=f"an effective sample size of {outcome.limiting_size(cohort):,}",
            line=(
                "in the log odds of each level or higher, with one slope and normal priors "
                f"(SD {PRIOR_SD}) on its logarithm and on each shift"
            ),
            output="The model gives the risk of each level, and its decision is the median level.",
            scoring=(
                "The measures respect the order of the levels: a miss by one step counts for less "
                "than a miss by two."
            ),
            prefix=f"{outcome.title} = ",
        )

    def definition(self, outcome: Outcome, options: Options | None = None) -> str:
        levels = listing(outcome.labels, 20)
        return f"The outcome was {outcome.title}, whose levels {levels} rise in that order."

    def occurrence(self, scores: Scores) -> Occurrence:
        return frequencies(scores.cohort)

    def methods(self, outcome: Outcome, draws: int) -> str:
        return (
            "We assessed discrimination by the ordinal C index of the mean predicted level, from "
            "pairs of patients within a fold; overall accuracy by the ranked probability score; "
            "and the AUC and calibration (slope, intercept and integrated calibration index) of "
            "each level or higher. Decisions were "
            "judged by quadratically weighted kappa. The 95% intervals come from "
            f"{draws:,} bootstrap samples of patients, the same for every model."
        )

    def calibration(self, scores: Scores, threshold: float | None) -> "Figure":
        return performance.calibration(scores)()

    def benefit(self, scores: Scores, threshold: float | None) -> str:
        return _agreement(scores["accuracy"].value, scores["within_one"].value)

    def sample_size(self, scores: Scores, headline: Estimate) -> SizeReport:
        """That of the middle cut as two classes, which hold less than all the levels do."""
        label = scores.views[0].label
        two = scores.once(by_cut)[label]
        found = size.of_classes(two, two.primary, decides=False)
        which = (
            f"That is for {label} against the lower levels; proportional odds learns from every "
            "level, and so needs no more."
        )
        blocks = [*found.blocks, Text(which, "note")]
        return replace(found, methods=f"{found.methods} {which}", blocks=blocks)

    def further(self, notes: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[Section]:
        return []


def _agreement(right: float, near: float) -> str:
    return (
        f"The median predicted level was the right one for {right:.0%} of the patients, and within "
        f"one level for {near:.0%}."
    )
