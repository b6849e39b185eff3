"""One patient's predicted value and its interval, in the outcome's own units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from workup.core.arrays import Floats
from workup.core.measure import View
from workup.core.words import figure, paragraph
from workup.outcomes.number.calibration import COVERAGE
from workup.outcomes.number.outcome import Continuous
from workup.report.answer import Answer, PatientWords


@dataclass(frozen=True)
class UnitScale:
    unit: str
    decimals: int
    """What would then show a single figure gets one more."""

    noun = "prediction"
    is_risk = False

    @property
    def least(self) -> float:
        return 0.05 * 10.0**-self.decimals

    def of(self, subject: str) -> str:
        return f"predicted {subject.removeprefix('the ')}"

    def bare(self, value: float, sign: str = "") -> str:
        decimals = self.decimals + (abs(value) < 9.5 * 10.0**-self.decimals)
        return figure(value, f"{sign},.{decimals}f")

    def value(self, value: float) -> str:
        return paragraph(self.bare(value), self.unit)

    def step(self, change: float) -> str:
        return self.bare(change, "+") if abs(change) > self.least else self.bare(0)

    def change(self, change: float) -> str:
        return paragraph(self.step(change), self.unit)


@dataclass(frozen=True)
class ValueWords(PatientWords):
    outcome: Continuous

    @property
    def scale(self) -> UnitScale:
        """With the decimals that show two figures of the distance between the quartiles."""
        column, cuts = self.outcome.column, self.outcome.cuts
        spread = cuts[-1] - cuts[0] or column.high - column.low
        size = math.floor(math.log10(spread)) if 0 < spread < math.inf else 0
        return UnitScale(column.unit, max(1 - size, 0))

    @property
    def title(self) -> str:
        return f"Predicted {self.outcome.title}"

    @property
    def columns(self) -> Mapping[str, View]:
        headings = "Prediction", f"{COVERAGE:.0%} interval from", f"{COVERAGE:.0%} interval to"
        return dict(zip(headings, self.outcome.reported, strict=True))

    def outlook(self, predicted: Floats) -> str:
        return f"The {COVERAGE:.0%} prediction interval is {self._interval(predicted)}."

    def answer(self, predicted: Floats, threshold: float | None, decision: str | None) -> Answer:
        value, low, high = predicted.tolist()
        holds = f"Such an interval holds the true value of {COVERAGE:.0%} of new patients."
        return Answer(
            self.title,
            self.scale.value(value),
            f"{COVERAGE:.0%} prediction interval: {self._interval(predicted)}",
            self.too_little if decision is None else holds,
            interval=(low, high),
        )

    def _interval(self, predicted: Floats) -> str:
        return f"{self.scale.bare(predicted[1])} to {self.scale.value(predicted[2])}"
