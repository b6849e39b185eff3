"""A model on patients from elsewhere or from later, beside what was expected of it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.experiment import FoldResult, Predictions
from workup.core.findings import Finding
from workup.core.resampling import Fold, Resampling
from workup.core.words import listing
from workup.outcomes.classes import curves
from workup.report.plots import comparison as plots
from workup.stats import Estimate, Scorer
from workup.stats.estimate import Z, as_columns, critical
from workup.stats.repeats import outcomes_of_interest
from workup.studies.evidence.setback import on_chance
from workup.studies.evidence.shift import shifts
from workup.studies.evidence.tables import applicable, as_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PRECISE = 100
"""Patients with each outcome that a validation should have."""
NEAR = 0.05
"""Two AUCs further apart are not called alike, though chance may explain the difference."""
OFFSET = 0.2
"""A calibration intercept that matters: the odds are out by a fifth."""

Expected = tuple[float, float, float]
"""The AUC from development, and its interval."""


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    name: str
    """`external` or `temporal`."""
    predictions: Predictions
    """One fold, of a cohort that holds the scored rows alone."""
    threshold: float
    expected: Expected
    training: Floats
    training_patients: int
    """Training rows to compare with, real or made up, and the patients that they stand for."""
    flow: Mapping[str, int]
    seed: int = 0
    prevalence: float | None = None
    notes: tuple[Finding, ...] = ()
    is_independent: bool = True
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further entries of the summary."""

    @property
    def cohort(self) -> Cohort:
        return self.predictions.resampling.cohort

    @property
    def whom(self) -> str:
        count = f"{self.cohort.patients:,}"
        return (
            f"the latest {count} patients" if self.name == "temporal" else f"{count} new patients"
        )

    @property
    def where(self) -> str:
        return "on the latest patients" if self.name == "temporal" else "on another table"

    @property
    def left_out(self) -> dict[str, int]:
        """The rows of another table that were not scored, by cause."""
        return {why: n for why, n in self.flow.items() if n and why not in ("read", "scored")}

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.cohort, self.seed, prevalence=self.prevalence)

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        measures = self.scorer.measures(self.predictions, self.threshold)
        return applicable(measures, self.cohort.schema)

    @property
    def auc(self) -> Estimate:
        return self.measures["auc"]

    @property
    def outcomes(self) -> dict[str, int]:
        classes = self.cohort.schema.classes
        return {classes[k]: k for k in outcomes_of_interest(len(classes))}

    @property
    def weights(self) -> Floats:
        return self.scorer.weights[:, 0].astype(np.float64)

    @cached_property
    def shift(self) -> pd.DataFrame:
        sizes = self.training_patients, self.cohort.patients
        return shifts(self.cohort.schema, self.training, self.cohort.x, sizes)

    @property
    def shifted(self) -> tuple[str, ...]:
        return tuple(self.shift.column[self.shift.shifted].unique())

    def by_outcome(self, curve: Callable[..., pd.DataFrame], *more: Any) -> dict[str, pd.DataFrame]:
        """One of `workup.outcomes.classes.curves` for each outcome of interest, by its label."""
        return {label: curve(self.predictions, k, *more) for label, k in self.outcomes.items()}

    @cached_property
    def calibration(self) -> dict[str, pd.DataFrame]:
        return self.by_outcome(curves.calibration, self.weights if self.prevalence else None)

    @property
    def change(self) -> str:
        """`lower`, `higher` or `similar`, allowing for the doubt in both figures."""
        value, low, high = self.expected
        doubt = Z * np.hypot(self.auc.error, (high - low) / (2 * Z))
        difference = self.auc.value - value
        return "similar" if not abs(difference) > doubt else "lower" if difference < 0 else "higher"

    @property
    def fell(self) -> bool:
        """Clearly lower, or under the expected interval and no better than a coin toss."""
        doubtful = self.auc.value < self.expected[1] and not self.auc.low > 0.5
        return self.is_independent and (self.change == "lower" or doubtful)

    @cached_property
    def faults(self) -> list[str]:
        """What is wrong with the risks, beyond chance."""
        found = []
        for label, k in self.outcomes.items():
            line = self.scorer.calibration(self.predictions, k)
            of = "" if len(self.outcomes) == 1 else f" for {self.cohort.schema.target} = {label}"
            if way := offset(line["intercept"], len(self.outcomes)):
                risk = np.average(self.predictions.records[0].predicted[:, k], weights=self.weights)
                rate = np.average(self.cohort.y == k, weights=self.weights)
                found.append(
                    f"its risks{of} are too {way} ({risk:.1%} on average, where {rate:.1%} had it)"
                )
            if (slope := line["slope"]).high < 0.9 or slope.low > 1.15:
                way = "extreme" if slope.value < 1 else "cautious"
                found.append(f"its risks{of} are too {way} (calibration slope {slope.value:.2f})")
        return found

    @property
    def headline(self) -> str:
        auc, expected = self.auc, f"the {self.expected[0]:.2f} expected"
        figures = "the AUC is {} (95% interval {} to {})".format(*auc.texts)
        if not self.is_independent:
            return f"This is no validation, as the model was trained on these patients: {figures}."
        how = f"{self.change} than"
        if self.change == "similar":
            is_near = abs(auc.value - self.expected[0]) < NEAR
            how = "in line with" if is_near else "not shown to differ from"
        return f"On {self.whom} {figures}, {how} {expected}.{on_chance(auc)}"

    @property
    def on_calibration(self) -> str:
        if self.faults:
            return f"The model is miscalibrated there: {'; '.join(self.faults)}."
        if not self.cohort.schema.is_binary:
            return "No miscalibration was shown for any outcome."
        slope, intercept = self.measures["slope"], self.measures["intercept"]
        return f"No miscalibration was shown: slope {slope}, intercept {intercept}."

    @property
    def on_benefit(self) -> str:
        if not self.cohort.schema.is_binary:
            return f"The likeliest outcome was right for {self.measures['accuracy']:.0%} of them."
        treats_all = FoldResult(np.tile([0.0, 1.0], (len(self.cohort), 1)))
        everyone = self.scorer.net_benefit(
            replace(self.predictions, records=(treats_all,)), self.threshold
        )
        benefit = self.measures["net_benefit"]
        gain, rival = (
            (benefit - everyone, "everyone") if everyone.value > 0 else (benefit, "no one")
        )
        how = "better than" if gain.low > 0 else "not shown to beat"
        how = "worse than" if gain.high < 0 else how
        return (
            f"Acting from a risk of {self.threshold * 100:.3g}% has a net benefit of "
            f"{benefit:.3f}, which is {how} acting on {rival}."
        )

    @property
    def sentences(self) -> list[str]:
        if not self.is_independent:
            return [self.headline, "A model flatters itself on its own patients: quote no figure."]
        return [self.headline, self.on_calibration, self.on_benefit]

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def result(self) -> Finding:
        """The verdict, for a first screen that is about something else."""
        holds = self.is_independent and self.change != "lower" and self.auc.low > 0.5
        message = f"{self.headline} {self.on_calibration}" if self.faults else self.headline
        level: Any = "note" if holds and not self.faults else "warning"
        return Finding(f"{self.name}-validation", (), message, self._advice, level)

    @property
    def _advice(self) -> str:
        """Recalibration mends risks, but not their order."""
        if not self.is_independent:
            return ""
        if not self.auc.low > 0.5:
            return "Do not use it for such patients on this evidence."
        lower = "Quote the lower AUC for such patients. " * (self.change == "lower")
        return (
            lower + "Recalibrate it before its risks are used there." * bool(self.faults)
        ).strip()

    def findings(self) -> Iterator[Finding]:
        """What bears on the verdict."""
        yield from self.notes
        if (fewest := int(self.cohort.patients_by_class.min())) < PRECISE:
            message = f"Of {self.whom}, only {fewest} have the rarest outcome."
            advice = f"A precise validation needs about {PRECISE}: mind the intervals."
            yield Finding("small-validation", (), message, advice, "note")
        if self.shifted:
            message = f"In {self.whom}, these differ from training: {listing(self.shifted)}."
            advice = "Check that they were measured and coded alike."
            yield Finding("shifted-columns", self.shifted, message, advice, "note")

    def frame(self) -> pd.DataFrame:
        return as_rows(self.measures, "measure")

    def plot(self) -> "Figure":
        risks = self.by_outcome(curves.risk_by_outcome)
        return plots.calibration(self.calibration, risks, self.cut)

    @property
    def cut(self) -> float | None:
        return self.threshold if self.cohort.schema.is_binary else None

    def summary(self) -> dict[str, Any]:
        cohort = self.cohort
        return {
            "rows": len(cohort),
            "patients": cohort.patients,
            "events": int(cohort.counts[1]) if cohort.schema.is_binary else None,
            "flow": dict(self.flow),
            "threshold": self.cut,
            **as_columns(self.measures),
            "expected_auc": self.expected[0],
            "against_expected": self.change,
            "shifted": list(self.shifted),
            **self.details,
            "verdict": self.verdict,
        }


def offset(intercept: Estimate, comparisons: int) -> str:
    """`high` or `low` where the risks are so on average, beyond chance and by enough to matter."""
    if abs(intercept.value) > max(OFFSET, critical(comparisons) * intercept.error):
        return "high" if intercept.value < 0 else "low"
    return ""


def as_predictions(cohort: Cohort, risk: Floats) -> Predictions:
    every = np.arange(len(cohort))
    return Predictions(Resampling(cohort, (Fold(every, every),)), (FoldResult(risk),))
