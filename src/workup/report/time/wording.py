"""The sentences about a model of a time to an event."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.core.words import listing, percent
from workup.outcomes.time.incidence import EVENT
from workup.outcomes.time.measures import gain_over_default
from workup.outcomes.time.outcome import TimeToEvent
from workup.predictor.card import Development
from workup.report.blocks import Section
from workup.report.cells import Spec
from workup.report.classes import plots
from workup.report.classes.wording import ClassWording
from workup.report.regression.words import RegressionWords
from workup.report.time import performance, size
from workup.report.time.patient import HorizonWords
from workup.report.time.performance import estimator, first_horizon
from workup.report.time.proportional import proportional_hazards

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TimeWording(ClassWording):
    """At its horizon it predicts a risk, of which it speaks as a classifier does."""

    caption = (
        "All allow for censoring, and end at the horizon. A lower Brier score is better; a "
        "calibration slope of 1 is ideal."
    )
    main_measures: tuple[str, ...] = ("harrell_c", "brier", "slope")
    other_measures: Mapping[str, tuple[str, tuple[str, ...]]] = {
        "ranking": ("Of the order of the risks.", ("uno_c", "average_precision")),
        **ClassWording.other_measures,
        "risks": (
            "Of the risks.",
            ("scaled_brier", "observed_to_expected", "intercept", "net_benefit"),
        ),
    }
    decimals: Mapping[str, Spec] = {**ClassWording.decimals, "harrell_c": ".3f", "uno_c": ".3f"}

    regression = RegressionWords(
        "Cox",
        "hazard ratio",
        lambda outcome: cast(TimeToEvent, outcome).status.labels[EVENT:],
        several="Each cause has hazard ratios of its own, among those who have had no event yet.",
        refit="over all the follow-up",
        assumptions=proportional_hazards,
    )

    held_out = staticmethod(performance.held_out)
    validation = staticmethod(performance.validation)
    side_by_side = staticmethod(performance.side_by_side)
    sample_size = staticmethod(size.sample_size)
    gain_over_default = staticmethod(gain_over_default)

    def patient(self, outcome: Any) -> HorizonWords:
        return HorizonWords(outcome)

    def question(self, schema: Schema, development: Development, patients: int, source: str) -> str:
        outcome = cast(TimeToEvent, schema.outcome)
        by, event = first_horizon(outcome), f"{outcome.title} = {outcome.event.label}"
        origin = outcome.followup.origin
        spans = listing(map(outcome.followup.span, outcome.horizons[1:]))
        return (
            f"This is a time to an event: the model predicts the risk of {event} by {by}"
            f"{spans and f' (also by {spans})'}, {source}. Follow-up is "
            f"{origin if outcome.followup.start else f'in the column {origin}'}"
            f"{outcome.competing and f', and {outcome.competing} is a competing event'}. "
            f"Allowing for censoring, the risk by {by} was {percent(development.rate)}."
        )

    def meaning(self, outcome: Outcome, value: float) -> str:
        times = f"{value * 100:.0f}" if value < 0.995 else "more than 99"
        return (
            f"Of two patients, one who has the event by {first_horizon(cast(TimeToEvent, outcome))}"
            f" and one who has not, the model gives the higher risk to the right one {times} times "
            "in 100."
        )

    def in_practice(self, development: Development, patients: int, threshold: float | None) -> str:
        said = super().in_practice(development, patients, threshold)
        return said.replace("have the outcome", "have the event by the horizon")

    def methods(self, outcome: Outcome, draws: int) -> str:
        own = cast(TimeToEvent, outcome)
        by, slope = first_horizon(own), "logistic" if own.competing else "Cox"
        competing = f" Patients with a competing event ({own.competing}) counted as controls."
        return (
            f"The outcome was the time to the event, and we judged the risk by {by} as McLernon "
            "et al. (2023) advise. Patients whose state was then known were weighted by the "
            "inverse of the Kaplan–Meier probability of being uncensored, which assumes that "
            f"censoring is unrelated to risk.{own.competing and competing} We assessed "
            "discrimination by the cumulative/dynamic AUC and by Harrell’s and Uno’s C up to "
            f"{by}, from pairs of patients within a fold; calibration by a plot, the {slope} "
            f"slope and the ratio of observed ({estimator(own)}) to expected risk; overall "
            "accuracy by the Brier score; and clinical usefulness by net benefit. The 95% "
            f"intervals come from {draws:,} bootstrap samples of patients, the same for every "
            "model, with the weights estimated again in each."
        )

    def calibration(self, scores: Scores, threshold: float | None) -> "Figure":
        by = f"by {first_horizon(performance.outcome_of(scores))}"
        return plots.calibration(*performance.calibration(scores, by), threshold)

    def further(self, notes: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[Section]:
        return []
