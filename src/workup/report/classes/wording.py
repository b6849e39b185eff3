"""The sentences about a classifier."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from workup.core.cohort import Cohort
from workup.core.measure import Scores
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.schema import Schema
from workup.core.words import counted, listing, percent
from workup.models.calibration import SLOPE_SD
from workup.outcomes.classes.measures import gain_over_default
from workup.predictor.card import Development
from workup.report.answer import PatientWords
from workup.report.cells import Spec
from workup.report.classes import journal, networks, performance, size
from workup.report.classes.patient import words as patient_words
from workup.report.outcome_words import Occurrence, OutcomeWords
from workup.report.regression.words import RegressionWords

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def frequencies(cohort: Cohort) -> Occurrence:
    """Of each class: in patients, or in rows where a patient can have several."""
    outcome, is_mixed = cohort.schema.outcome, _is_mixed(cohort)
    sizes = cohort.counts if is_mixed else cohort.patients_by_stratum
    counts = listing(map("{} in {:,}".format, outcome.labels, sizes), 20)
    which = f"The outcome, {outcome.title},"
    summary = dict(zip(outcome.labels, sizes.tolist(), strict=True))
    if is_mixed:
        text = f"{which} could differ within a patient, and was {counts} rows."
        return Occurrence(text, {"rows": summary})
    return Occurrence(f"{which} was {counts} patients.", {"patients": summary})


def _is_mixed(cohort: Cohort) -> bool:
    return bool(cohort.patients_by_stratum.sum() > cohort.patients)


class ClassWording:
    chance = "a coin toss"
    scale = "0.5 is a coin toss, 1.0 is perfect"
    caption = "A lower Brier score is better; a calibration slope of 1 is ideal."
    main_measures: tuple[str, ...] = ("brier", "slope")
    other_measures: Mapping[str, tuple[str, tuple[str, ...]]] = {
        "risks": ("Of the risks.", ("average_precision", "intercept", "net_benefit")),
        "calibration": ("Of calibration.", ("observed_to_expected", "ici")),
        "decisions": ("Of the decisions.", ("sensitivity", "specificity", "ppv", "npv")),
        "agreement": (
            "Of the decisions, in all.",
            ("accuracy", "balanced_accuracy", "f1", "mcc", "kappa"),
        ),
    }
    decimals: Mapping[str, Spec] = dict.fromkeys(("auc", "brier", "net_benefit", "ici"), ".3f")
    noun = "risk"
    cases = "have the outcome"
    regression = RegressionWords(
        "logistic",
        "odds ratio",
        lambda outcome: [view.label for view in outcome.views],
        several="Each outcome is set against all the others.",
    )

    journal = journal.PARTS
    held_out = staticmethod(performance.held_out)
    validation = staticmethod(performance.validation)
    side_by_side = staticmethod(performance.side_by_side)
    sample_size = staticmethod(size.sample_size)
    further = staticmethod(networks.sections)
    gain_over_default = staticmethod(gain_over_default)

    def prediction(self, value: float) -> str:
        return percent(value)

    def patient(self, outcome: Any) -> PatientWords:
        return patient_words(outcome)

    def question(self, schema: Schema, development: Development, patients: int, source: str) -> str:
        if not (event := schema.outcome.event):
            classes = listing(schema.outcome.labels)
            return f"The model predicts {schema.outcome.title} ({classes}) {source}."
        is_mixed = sum(development.patients) > patients  # Some patients had both outcomes.
        counts, unit = (
            (development.rows, "the rows") if is_mixed else (development.patients, "them")
        )
        return (
            f"The model predicts whether {schema.outcome.title} is {event.label}, {source}. "
            f"It was for {counts[1]:,} of {unit} ({counts[1] / sum(counts):.0%})."
        )

    def meaning(self, outcome: Outcome, value: float) -> str:
        times = f"{value * 100:.0f}" if value < 0.995 else "more than 99"
        if outcome.event:
            return (
                "Of two patients, one with the outcome and one without, the model gives the higher "
                f"risk to the right one {times} times in 100."
            )
        return (
            "Each outcome is set against the rest: on average over the outcomes, a patient who has "
            f"one gets a higher risk of it than a patient who has not {times} times in 100."
        )

    def in_practice(self, development: Development, patients: int, threshold: float | None) -> str:
        """What acting at the threshold does to a round number of patients."""
        measures, rate = development.measures, development.rate
        unit = "rows" if patients < 0.9 * sum(development.rows) else "patients"
        if threshold is None:
            accuracy = measures["accuracy"]
            return f"The likeliest outcome was the right one for {accuracy:.0%} of the {unit}."
        out_of = 100 if 0.1 <= rate <= 0.9 else 1000 if rate >= 0.005 else 100_000
        cases = round(rate * out_of)
        found = round(cases * measures["sensitivity"].value)
        alarms = out_of - cases - round((out_of - cases) * measures["specificity"].value)
        return (
            f"Acting from a risk of {threshold * 100:.3g}%: of {out_of:,} {unit}, {cases:,} "
            f"{self.cases}. The model finds {found:,} of them, misses {cases - found:,}, and "
            f"raises {counted(alarms, 'false alarm')}."
        )

    def of_outcome(self, cohort: Cohort) -> OutcomeWords:
        outcome = cohort.schema.outcome
        return OutcomeWords(
            groups=outcome.title,
            strata="outcome",
            size=f"{counted(outcome.limiting_size(cohort), 'patient')} with the rarest outcome",
            line=f"in the log odds, with a normal prior (SD {SLOPE_SD}) on its log slope",
            output="The model gives a risk for each outcome, and its decision is the likeliest.",
            scoring="Each outcome is scored against all the others, and a measure is their mean.",
            prefix=f"{outcome.title} = ",
        )

    def definition(self, outcome: Outcome, options: Options | None = None) -> str:
        if outcome.event:
            return f"The outcome was {outcome.event.subject}, as against {outcome.labels[0]}."
        categories = listing(outcome.labels, 20)
        return f"The outcome was {outcome.title}, with the unordered categories {categories}."

    def occurrence(self, scores: Scores) -> Occurrence:
        cohort, outcome = scores.cohort, scores.cohort.schema.outcome
        if not (event := outcome.event) or _is_mixed(cohort):
            return frequencies(cohort)
        cases = cohort.take(cohort.cases).patients
        share = cases / cohort.patients
        text = f"In all, {cases:,} patients ({share:.1%}) had the outcome ({event.subject})."
        return Occurrence(text, {"patients": cases, "share": share})

    def methods(self, outcome: Outcome, draws: int) -> str:
        return (
            "We assessed discrimination by the AUC, from pairs of patients within a fold; "
            "calibration by its slope and intercept, the ratio of observed to expected events, "
            "and a restricted cubic spline curve with its integrated calibration index; "
            "overall accuracy by the Brier score; and "
            f"clinical usefulness by net benefit. The 95% intervals come from {draws:,} bootstrap "
            "samples of patients, the same for every model."
        ) + (
            ""
            if outcome.event
            else " Each outcome was scored against the rest, and a measure is their mean."
        )

    def calibration(self, scores: Scores, threshold: float | None) -> "Figure":
        return performance.calibration(scores, threshold)()

    def benefit(self, scores: Scores, threshold: float | None) -> str:
        if threshold is None:
            return f"The likeliest outcome was right for {scores['accuracy']:.0%} of them."
        gain, is_everyone = self.gain_over_default(scores)
        how = (
            "better than"
            if gain.low > 0
            else "worse than"
            if gain.high < 0
            else "not shown to beat"
        )
        return (
            f"Acting from a risk of {threshold * 100:.3g}% has a net benefit of "
            f"{scores['net_benefit']:.3f}, which is {how} acting on "
            f"{'everyone' if is_everyone else 'no one'}."
        )
