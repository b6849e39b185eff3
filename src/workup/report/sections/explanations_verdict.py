"""What the model leans on, in sentences and for Python. Only `influence` is about patients."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.errors import OptionError, nearest
from workup.core.schema import Schema
from workup.core.words import listing, paragraph
from workup.predictor.explanation import view_of
from workup.report.answer import PredictionScale
from workup.report.blocks import Part
from workup.report.patient import PatientReport, patient_words
from workup.report.plots import explanations as plots
from workup.studies.explanations import Explanations
from workup.studies.explanations.influence import Influence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTS = ("beeswarm", "importance", "curves", "rankings")
_ROLES = {
    "saved": "Saved model: {name}",
    "best": "Highest {measure}: {name}",
    "worst": "Lowest {measure}: {name}",
    "real": "Real rows only: plain {name}",
    "synthetic": "With synthetic rows: {name}",
}


class ExplanationsVerdict(Part[Explanations]):
    def frame(self) -> pd.DataFrame:
        """A row a predictor: its mean Shapley size, and what shuffling it costs."""
        return self.numbers.importance.copy()

    def plot(self, kind: str = "beeswarm", outcome: Any = None) -> "Figure":
        """One of `PLOTS`. Of several outcomes, `outcome` is by default the last."""
        if kind not in PLOTS:
            raise OptionError(f"There is no plot {kind!r}.", nearest(str(kind), PLOTS))
        if kind == "importance":
            return plots.importance_bars(self.numbers.importance, self.schema, self.writing)
        if kind == "rankings" and len(self.rankings):
            return plots.rank_grid(self.rankings, self.schema)
        rising = np.arange(float(len(self.schema.outcome.outputs)))
        view = view_of(self.schema.outcome, outcome, rising[None])
        table = self.numbers.dots if kind == "beeswarm" else self.numbers.curves
        table = table[table.outcome == view.label]
        if kind == "rankings" or table.empty:
            raise OptionError(f"There is nothing to draw as {kind!r} for {view.subject}.")
        draw = plots.beeswarm if kind == "beeswarm" else plots.effect_curves
        return draw(table, self.schema, view.subject, self.writing)

    @property
    def influence(self) -> Influence:
        return Influence(self.numbers.choice)

    @property
    def schema(self) -> Schema:
        return self.numbers.choice.cohort.schema

    @property
    def writing(self) -> PredictionScale:
        return patient_words(self.schema.outcome).scale

    @property
    def quantity(self) -> str:
        return self.schema.outcome.quantity

    @property
    def subjects(self) -> dict[str, str]:
        return {view.label: view.subject for view in self.schema.outcome.views}

    @property
    def examples(self) -> dict[str, PatientReport]:
        return {
            f"{level} {self.quantity}"
            + (f" of {each.view.subject}" if len(self.subjects) > 1 else ""): PatientReport(each)
            for level, each in self.numbers.examples
        }

    def _label(self, role: str) -> str:
        name, measure = self.numbers.entrants[role], self.schema.outcome.primary.title
        return _ROLES[role].format(name=name, measure=measure)

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        if "role" not in table:
            return table
        return table.assign(label=table.role.map(self._label))[
            ["role", "label", *table.columns[1:]]
        ]

    @property
    def rankings(self) -> pd.DataFrame:
        return self._labelled(self.numbers.rankings)

    @property
    def stability(self) -> pd.DataFrame:
        return self._labelled(self.numbers.stability)

    @property
    def failures(self) -> dict[str, str]:
        return {self._label(role): cause for role, cause in self.numbers.failures.items()}

    @property
    def lead(self) -> str:
        """The answer in a sentence or two."""
        used = self.numbers.used
        if used.empty:
            return (
                f"The model gives every patient the same {self.quantity}, so there is nothing to "
                "explain."
            )
        if not self.numbers.signal:
            return "The model showed no signal, so what it leans on may be pure chance."
        leading = self.schema.labels.listing(self.numbers.leading[:3])
        doubt = ", though other patients could change that" if self.numbers.is_unstable else ""
        return (
            f"The model leans most on {leading}{doubt}. "
            "This describes the model, not what causes the outcome."
        )

    @property
    def support(self) -> str:
        """How far held-out patients and other folds bear that out."""
        found, said = self.numbers, []
        if names := listing(self.schema.titles(found.helping), 5):
            said.append(f"On patients that it had not seen, it was clearly helped by {names}.")
        elif found.used.fall.notna().any():
            said.append("No single predictor was shown to help on patients that it had not seen.")
        if found.is_unstable and len(found.used):
            said.append(
                "The leading predictors change from fold to fold: do not rely on the order."
            )
        return paragraph(*said)

    @property
    def verdict(self) -> str:
        return paragraph(self.lead, self.support)

    def __repr__(self) -> str:
        return self.verdict

    def summary(self) -> dict[str, Any]:
        found = self.numbers
        everyone = found.surrogates[found.surrogates.cluster == 0].drop_duplicates("outcome")
        own = {
            "model": self.numbers.choice.chosen,
            "patients": found.explained,
            "importance": self.numbers.importance,
            "interactions": found.interactions,
            "surrogate": everyone[["outcome", "fidelity", "error"]],
            "stability": self.stability,
            "correlated": found.correlated,
            "failures": self.failures,
        }
        return {"explanations": own}
