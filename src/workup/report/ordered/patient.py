"""One patient's chance of each level, and risk of each level or higher."""

from collections.abc import Mapping
from dataclasses import replace

from workup.core.arrays import Floats
from workup.core.measure import View
from workup.core.words import listing, percent
from workup.report.answer import CHANCE, RISK, Answer, PredictionScale
from workup.report.classes.patient import SeveralClassesWords


class LevelWords(SeveralClassesWords):
    @property
    def scale(self) -> PredictionScale:
        return RISK

    def scale_of(self, view: View) -> PredictionScale:
        return CHANCE if view in self.classes.values() else RISK

    @property
    def title(self) -> str:
        return f"Predicted level of {self.outcome.title}"

    @property
    def cuts(self) -> Mapping[str, View]:
        return {view.label: view for view in self.outcome.outputs[len(self.outcome.labels) :]}

    @property
    def columns(self) -> Mapping[str, View]:
        """With one cut only, to leave room for the warnings."""
        return {**super().columns, **{f"Risk of {v.label}": v for v in self.outcome.views}}

    @property
    def choices(self) -> Mapping[str, View | None]:
        (usual,) = self.outcome.views
        alone = {f"exactly {label}": view for label, view in self.classes.items()}
        return {usual.label: usual, **self.cuts, **alone}

    def outlook(self, predicted: Floats) -> str:
        each = (f"{percent(predicted[v.output])} for {label}" for label, v in self.cuts.items())
        return f"{super().outlook(predicted)} The risk is {listing(each, len(self.cuts))}."

    def answer(self, predicted: Floats, threshold: float | None, decision: str | None) -> Answer:
        risks = {
            "The chance of each level": self.classes,
            "The risk of each level or higher": self.cuts,
        }
        answer = replace(super().answer(predicted, threshold, decision), risks=risks)
        median = "The predicted level is the median, which need not be the likeliest."
        return replace(answer, detail=answer.detail or median)
