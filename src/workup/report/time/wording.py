"""The sentences about a model of a time to an event."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from workup.core.cohort import Cohort
from workup.core.estimate import as_columns
from workup.core.measure import Scores
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.core.words import counted, listing, paragraph, percent
from workup.outcomes.time import curves
from workup.outcomes.time.calibration import SLOPE_SD
from workup.outcomes.time.families import CUT
from workup.outcomes.time.incidence import EVENT
from workup.outcomes.time.measures import gain_over_default, observed_risk
from workup.outcomes.time.outcome import TimeToEvent
from workup.predictor.card import Development
from workup.report.blocks import Section
from workup.report.cells import Spec
from workup.report.classes.wording import ClassWording
from workup.report.outcome_words import Occurrence, OutcomeWords
from workup.report.regression.words import RegressionWords
from workup.report.time import journal, performance, size
from workup.report.time.patient import HorizonWords
from workup.report.time.performance import estimator, first_horizon, on_follow_up
from workup.report.time.proportional import proportional_hazards
from workup.stats.masking import is_small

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
            ("scaled_brier", "intercept", "net_benefit"),
        ),
    }
    decimals: Mapping[str, Spec] = {**ClassWording.decimals, "harrell_c": ".3f", "uno_c": ".3f"}
    cases = "have the event by the horizon"

    regression = RegressionWords(
        "Cox",
        "hazard ratio",
        lambda outcome: cast(TimeToEvent, outcome).status.labels[EVENT:],
        several="Each cause has hazard ratios of its own, among those who have had no event yet.",
        refit="over all the follow-up",
        assumptions=proportional_hazards,
        checked="Proportional hazards were checked by Grambsch and Therneau’s test.",
    )

    journal = journal.PARTS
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
        spans = listing(map(outcome.followup.span, outcome.horizons[1:]))
        return (
            f"This is a time to an event: the model predicts the risk of {event} by {by}"
            f"{spans and f' (also by {spans})'}, {source}. Follow-up is "
            f"{_origin(outcome)}"
            f"{outcome.competing and f', and {_rival(outcome)} is a competing event'}. "
            f"Allowing for censoring, the risk by {by} was {percent(development.rate)}."
        )

    def meaning(self, outcome: Outcome, value: float) -> str:
        times = f"{value * 100:.0f}" if value < 0.995 else "more than 99"
        return (
            f"Of two patients, one who has the event by {first_horizon(cast(TimeToEvent, outcome))}"
            f" and one who has not, the model gives the higher risk to the right one {times} times "
            "in 100."
        )

    def of_outcome(self, cohort: Cohort) -> OutcomeWords:
        own = cast(TimeToEvent, cohort.schema.outcome)
        by, cut = first_horizon(own), own.followup.span(float(f"{CUT * max(own.horizons):.6g}"))
        causes = (
            " Each cause had a model of its own hazard, and the two were joined into the "
            "cumulative incidence of the event."
        )
        return OutcomeWords(
            groups=f"state at {by}",
            strata=f"whether the event was seen by {by}",
            size=counted(own.limiting_size(cohort), "event"),
            line=(
                "on the complementary log-log scale, with an intercept for each time and a normal "
                f"prior (SD {SLOPE_SD}) on its log slope"
            ),
            rate=f"the {estimator(own)} risk by {by}",
            stratum="the outcome “{}”",
            associated=(
                f"The outcome here is the event by {by}, among the patients whose state was then "
                "known."
            ),
            fitting=(
                f"Effects were learned from the first {cut} of follow-up, "
                f"and Breslow’s baseline hazard from all of it.{own.competing and causes}"
            ),
            judging=_weighting(own),
        )

    def definition(self, outcome: Outcome, options: Options | None = None) -> str:
        own = cast(TimeToEvent, outcome)
        competing = own.competing and f", {_rival(own)} was a competing event"
        how = " (set before any model was fitted, from the times of events and of follow-up)"
        how = "" if not options else " (as we specified)" if options.horizon else how
        others = listing(map(own.followup.span, own.horizons[1:]))
        return paragraph(
            f"The event was {own.title} = {own.event.label}{competing}, and all other patients "
            f"were censored at last contact. Follow-up was {_origin(own)}. The prediction "
            f"horizon was {first_horizon(own)}{how}.",
            others and f"Risks were also given by {others}.",
        )

    def occurrence(self, scores: Scores) -> Occurrence:
        cohort = scores.cohort
        events = cohort.schema.outcome.limiting_size(cohort)
        is_whole = len({*scores.predictions.resampling.held_out.tolist()}) == len(cohort)
        text = paragraph(
            f"In all, {counted(events, 'patient')} had the event.",
            "" if is_whole else "The next figures are of the held-out patients.",
            on_follow_up(scores),
            "Counts are of patients, and the risk is per row of data."
            if cohort.patients < len(cohort)
            else "",
        )
        found = curves.follow_up(scores)
        follow_up = {name: found.pop(name) for name in ("median", "lower", "upper")}
        ends = {name: None if is_small(int(count)) else count for name, count in found.items()}
        ends |= as_columns({"risk": scores.once(observed_risk)})
        return Occurrence(text, {"patients": events, "follow_up": follow_up, "by_horizon": ends})

    def methods(self, outcome: Outcome, draws: int) -> str:
        own = cast(TimeToEvent, outcome)
        by, slope = first_horizon(own), "logistic" if own.competing else "Cox"
        return (
            f"{_weighting(own)} We assessed "
            "discrimination by the cumulative/dynamic AUC and by Harrell’s and Uno’s C up to "
            f"{by}, from pairs of patients within a fold; calibration by a weighted restricted "
            f"cubic spline curve with its integrated calibration index, the {slope} "
            f"slope and the ratio of observed ({estimator(own)}) to expected risk; overall "
            "accuracy by the Brier score; and clinical usefulness by net benefit. The 95% "
            f"intervals come from {draws:,} bootstrap samples of patients, the same for every "
            "model, with the weights estimated again in each."
        )

    def calibration(self, scores: Scores, threshold: float | None) -> "Figure":
        by = f"by {first_horizon(performance.outcome_of(scores))}"
        return performance.calibration(scores, threshold, by)()

    def further(self, notes: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[Section]:
        return []


def _weighting(outcome: TimeToEvent) -> str:
    return paragraph(
        f"We judged the risk by {first_horizon(outcome)} as McLernon et al. (2023) advise. "
        "Patients whose state was then known were weighted by the inverse of the Kaplan–Meier "
        "probability of being uncensored, which assumes that censoring is unrelated to risk.",
        outcome.competing and "Patients with a competing event counted as controls.",
    )


def _rival(outcome: TimeToEvent) -> str:
    return f"{outcome.title} = {outcome.competing}"


def _origin(outcome: TimeToEvent) -> str:
    origin = outcome.followup.origin
    return origin if outcome.followup.start else f"in the column {origin}"
