"""How one patient's prediction is put: in a terminal, on a page of its own, or by the server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from workup.core.arrays import Floats
from workup.core.measure import View
from workup.core.outcome import Outcome
from workup.core.words import percent, points


class PredictionScale(Protocol):
    """How predictions and their changes are written."""

    @property
    def noun(self) -> str:
        """Such as "risk"."""

    @property
    def unit(self) -> str:
        """Of a change, such as "percentage points". It may be empty."""

    @property
    def is_risk(self) -> bool:
        """Whether an axis runs in per cent, and never beyond 0 and 1."""

    @property
    def least(self) -> float:
        """The smallest change that is not written as nothing."""

    def of(self, subject: str) -> str:
        """Such as "risk of diabetes = Yes"."""

    def value(self, value: float) -> str:
        """Such as "12%" or "71.5 kg"."""

    def step(self, change: float) -> str:
        """Such as "+3.0", where a heading gives the unit."""

    def change(self, change: float) -> str:
        """Such as "+3.0 points"."""


@dataclass(frozen=True)
class RiskScale:
    noun: str = "risk"

    unit = "percentage points"
    is_risk = True
    least = 0.0005

    def of(self, subject: str) -> str:
        return f"{self.noun} of {subject}"

    def value(self, value: float) -> str:
        return percent(value)

    def step(self, change: float) -> str:
        return points(change)

    def change(self, change: float) -> str:
        return f"{points(change)} points"


RISK, CHANCE = RiskScale(), RiskScale("chance")


@dataclass(frozen=True)
class Answer:
    """What a clinician reads first."""

    caption: str
    text: str
    """Such as "Risk of diabetes = Yes", and "12%"."""
    lead: str
    detail: str = ""
    risks: Mapping[str, Mapping[str, View]] = field(default_factory=dict)
    """Groups of further risks under their titles, each by its label."""
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class PatientWords:
    """For the risk of an outcome's event. Each kind overrides what differs."""

    outcome: Outcome

    @property
    def scale(self) -> PredictionScale:
        return RISK

    def scale_of(self, view: View) -> PredictionScale:
        return self.scale

    @property
    def title(self) -> str:
        """What a patient is given."""
        return f"Risk of {self.outcome.views[0].subject}"

    @property
    def columns(self) -> Mapping[str, View]:
        """The outputs that a table on a page shows, by their headings."""
        return {"Risk": self.outcome.reported[0]}

    @property
    def choices(self) -> Mapping[str, View | None]:
        """What can be explained, if there is a choice. The first is the default."""
        return {}

    @property
    def time_axis(self) -> str:
        """The title of the axis of a curve over time."""
        return "Time"

    def time(self, time: float) -> str:
        """One point of that axis."""
        return f"{time:g}"

    def decision(self, label: str) -> str:
        return f"{self.outcome.title} = {label}"

    def outlook(self, predicted: Floats) -> str:
        """What one patient's prediction holds besides the figure that is explained."""
        return ""

    def answer(self, predicted: Floats, threshold: float | None, decision: str | None) -> Answer:
        """`decision` is None where too little was measured for one."""
        view = self.outcome.views[0]
        risk = predicted[view.output]
        text = self.written(view, risk, threshold)
        if decision is None:
            return Answer(self.title, text, "No decision", self.too_little)
        decided = f"The model's decision: {self.decision(decision)}."
        if threshold is None:
            return Answer(self.title, text, decided)
        side = "At or above" if risk >= threshold else "Below"
        return Answer(self.title, text, f"{side} the threshold of {_cut(threshold)}%", decided)

    @property
    def too_little(self) -> str:
        return f"Too little was measured for this {self.scale.noun} to be the patient's own."

    def written(self, view: View, value: float, threshold: float | None) -> str:
        """The event's risk gets as many digits as show which side of the threshold it is on."""
        text = self.scale.value(value)
        if threshold is None or view != self.outcome.event or not text[0].isdigit():
            return text
        for shown in (text, *(f"{value:.{digits}%}" for digits in (1, 2, 3))):
            if (float(shown[:-1]) >= float(_cut(threshold))) == (value >= threshold):
                return shown
        return text


def _cut(threshold: float) -> str:
    return f"{threshold * 100:.3g}"
