"""One patient's chance of each of several classes."""

from collections.abc import Mapping

from workup.core.arrays import Floats
from workup.core.measure import View
from workup.core.outcome import Outcome
from workup.core.words import listing, percent
from workup.report.answer import CHANCE, Answer, PatientWords, PredictionScale

_MOST_LISTED = 12


class SeveralClassesWords(PatientWords):
    """No one figure is "the risk": the likeliest class may well be the healthy one."""

    @property
    def scale(self) -> PredictionScale:
        return CHANCE

    @property
    def title(self) -> str:
        return f"Likeliest {self.outcome.title}"

    @property
    def classes(self) -> Mapping[str, View]:
        return dict(zip(self.outcome.labels, self.outcome.outputs, strict=False))

    @property
    def columns(self) -> Mapping[str, View]:
        return {f"Chance of {label}": view for label, view in self.classes.items()}

    @property
    def choices(self) -> Mapping[str, View | None]:
        return {"the likeliest outcome": None, **self.classes}

    def outlook(self, predicted: Floats) -> str:
        each = (f"{percent(predicted[v.output])} for {label}" for label, v in self.classes.items())
        return f"The chances are {listing(each, _MOST_LISTED)}."

    def answer(self, predicted: Floats, threshold: float | None, decision: str | None) -> Answer:
        risks = {f"The chance of each {self.outcome.title}": self.classes}
        if decision is None:
            return Answer(self.title, "undecided", "No decision", self.too_little, risks)
        chance = percent(predicted[self.classes[decision].output])
        lead = f"The chance of {self.decision(decision)} is {chance}"
        return Answer(self.title, decision, lead, risks=risks)


def words(outcome: Outcome) -> PatientWords:
    return PatientWords(outcome) if outcome.event else SeveralClassesWords(outcome)
