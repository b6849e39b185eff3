"""The sentences about a model of a number."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workup.core.cohort import Cohort
from workup.core.measure import Scores
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.core.words import counted
from workup.outcomes.number.calibration import SLOPE_SD
from workup.predictor.card import Development
from workup.report.blocks import Block, Section
from workup.report.cells import Spec
from workup.report.number import journal, performance, size
from workup.report.number.patient import ValueWords
from workup.report.number.performance import SPECS, amount
from workup.report.outcome_words import Occurrence, OutcomeWords
from workup.report.regression.words import RegressionWords

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NumberWording:
    chance = "the mean alone"
    scale = "0 is no better than the mean, 1.0 is perfect"
    caption = "Errors are in the outcome's own units; a calibration slope of 1 is ideal."
    main_measures: tuple[str, ...] = ("rmse", "mae", "slope")
    other_measures: Mapping[str, tuple[str, tuple[str, ...]]] = {
        "intervals": (
            "Of prediction intervals, and the mean error.",
            ("coverage", "width", "intercept"),
        ),
        "calibration": ("Of calibration, in the outcome's units.", ("ici",)),
    }
    decimals: Mapping[str, Spec] = SPECS
    regression = RegressionWords(
        "linear",
        "difference",
        lambda o: [o.title],
        is_ratio=False,
        prediction=lambda o, view: (
            f"95% interval, {view.label}" if view.output else f"Expected {o.columns[0].title}"
        ),
    )
    noun = "expected value"

    journal = journal.PARTS
    held_out = staticmethod(performance.held_out)
    validation = staticmethod(performance.validation)
    sample_size = staticmethod(size.sample_size)

    def prediction(self, value: float) -> str:
        return amount(value)

    def patient(self, outcome: Any) -> ValueWords:
        return ValueWords(outcome)

    def question(self, schema: Schema, development: Development, patients: int, source: str) -> str:
        return f"The model predicts the value of {schema.outcome.columns[0].title} {source}."

    def meaning(self, outcome: Outcome, value: float) -> str:
        if value < 0.005:
            return f"It predicts {outcome.title} no better than the mean of all patients does."
        share = f"{value:.0%}" if value < 0.995 else "more than 99%"
        return f"It explains {share} of the variance of {outcome.title} between patients."

    def in_practice(self, development: Development, patients: int, threshold: float | None) -> str:
        return _errors({name: each.value for name, each in development.measures.items()})

    def of_outcome(self, cohort: Cohort) -> OutcomeWords:
        outcome = cohort.schema.outcome
        return OutcomeWords(
            groups="",
            strata=f"{len(outcome.labels)} bands of the outcome",
            size=counted(cohort.patients, "patient"),
            line=f"with a normal prior (mean 1, SD {SLOPE_SD}) on its slope",
            output="The model gives an expected value with a 95% prediction interval.",
            scoring="A number leads to no decision, so there is no threshold or net benefit.",
            stratum="a value of {}",
        )

    def definition(self, outcome: Outcome, options: Options | None = None) -> str:
        return f"The outcome, {outcome.columns[0].title}, was taken as a number, untransformed."

    def occurrence(self, scores: Scores) -> Occurrence:
        cohort = scores.cohort
        quartiles = np.quantile(cohort.y, (0.5, 0.25, 0.75)).tolist()
        over = "Over all rows, the" if cohort.patients < len(cohort) else "The"
        text = "{} outcome’s median was {} (quartiles {} and {})."
        summary = dict(zip(("median", "lower", "upper"), quartiles, strict=True))
        return Occurrence(text.format(over, *map(amount, quartiles)), summary)

    def methods(self, outcome: Outcome, draws: int) -> str:
        return (
            "We assessed accuracy by R², the root mean squared error and the mean absolute error, "
            "and calibration by a restricted cubic spline curve with its integrated calibration "
            "index, the slope, and the mean error in standard deviations of "
            "the outcome. Each patient's 95% prediction interval came from the errors on other "
            "held-out patients (cross-conformal), scaled by a line in the prediction, with each "
            f"end set apart. The 95% intervals of the measures come from {draws:,} bootstrap "
            "samples of patients, the same for every model."
        )

    def calibration(self, scores: Scores, threshold: float | None) -> "Figure":
        return performance.calibration(scores)()

    def benefit(self, scores: Scores, threshold: float | None) -> str:
        return _errors({name: each.value for name, each in scores.all().items()})

    def side_by_side(
        self, name: str, models: Mapping[str, Scores], threshold: float | None
    ) -> list[Block]:
        return []

    def further(self, notes: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[Section]:
        return []


def _errors(measures: Mapping[str, float]) -> str:
    misses = f"A prediction misses by {amount(measures['mae'])} on average."
    if math.isnan(measures["width"]):
        return misses
    return (
        f"{misses} Its 95% interval is "
        f"{amount(measures['width'])} wide on average, and held {measures['coverage']:.0%} of the "
        "true values."
    )
