"""One patient's risk by each horizon."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from workup.core.arrays import Floats
from workup.core.measure import View
from workup.core.words import listing, paragraph, percent
from workup.outcomes.time.outcome import TimeToEvent
from workup.report.answer import Answer, PatientWords


@dataclass(frozen=True)
class HorizonWords(PatientWords):
    outcome: TimeToEvent

    @property
    def horizons(self) -> Mapping[str, View]:
        """From the earliest."""
        views = dict(zip(self.outcome.horizons, self.outcome.reported, strict=True))
        return {f"by {self.time(time)}": views[time] for time in sorted(views)}

    @property
    def columns(self) -> Mapping[str, View]:
        return {f"Risk {by}": view for by, view in self.horizons.items()}

    @property
    def choices(self) -> Mapping[str, View | None]:
        if len(self.horizons) == 1:
            return {}
        in_order = sorted(self.horizons.items(), key=lambda each: each[1] != self.outcome.event)
        return {f"the risk {by}": view for by, view in in_order}

    @property
    def time_axis(self) -> str:
        unit = self.outcome.followup.column.unit
        return f"Time ({unit})" if unit else f"Time, in the units of {self.outcome.followup.origin}"

    def time(self, time: float) -> str:
        return self.outcome.followup.span(time)

    def decision(self, label: str) -> str:
        return label

    def outlook(self, predicted: Floats) -> str:
        if len(self.horizons) == 1:
            return self._competing
        each = [f"{percent(predicted[view.output])} {by}" for by, view in self.horizons.items()]
        return paragraph(f"The risk is {listing(each, len(each))}.", self._competing)

    def answer(self, predicted: Floats, threshold: float | None, decision: str | None) -> Answer:
        answer = super().answer(predicted, threshold, decision)
        risks = {"The risk by each horizon": self.horizons} if len(self.horizons) > 1 else {}
        return replace(answer, detail=paragraph(answer.detail, self._competing), risks=risks)

    @property
    def _competing(self) -> str:
        if not (others := self.outcome.competing):
            return ""
        return f"The risk allows for {self.outcome.title} = {others}, which may come first."
