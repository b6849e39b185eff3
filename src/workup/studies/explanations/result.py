"""The whole model, explained. Only `influence` is about single patients."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.errors import OptionError, nearest
from workup.core.schema import Schema
from workup.core.words import listing
from workup.predictor.explanation import Explanation
from workup.predictor.question import outcome_of
from workup.report.plots import explanations as plots
from workup.stats.estimate import Z, critical
from workup.studies.explanations.influence import Influence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTS = ("beeswarm", "importance", "curves", "rankings")
_UNSTABLE = 0.6
"""The share of the leading predictors that two folds must have in common."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """The frames are described where they are made: in `GlobalExplanation`, and in `rankings`."""

    model: str
    signal: bool
    """Whether the comparison showed any."""
    schema: Schema
    explained: int
    """How many patients the Shapley values are of."""
    exact: bool
    """Whether those values were worked out from a forest's trees, and not sampled."""
    importance: pd.DataFrame
    rest: float
    """In a wide table, the mean Shapley size of all predictors beyond `importance` together."""
    own_importances: pd.DataFrame
    dots: pd.DataFrame
    curves: pd.DataFrame
    interactions: pd.DataFrame
    surrogates: pd.DataFrame
    correlated: list[list[str]]
    examples: dict[str, Explanation]
    rankings: pd.DataFrame
    stability: pd.DataFrame
    failures: dict[str, str]
    """Why a model is missing from `rankings`."""
    influence: Influence

    def frame(self) -> pd.DataFrame:
        """A row a predictor: its mean Shapley size, and the fall in AUC with its interval."""
        return self.importance.copy()

    def plot(self, kind: str = "beeswarm", outcome: Any = None) -> "Figure":
        """One of `PLOTS`. With more than two classes, `outcome` is by default the last."""
        if kind not in PLOTS:
            raise OptionError(f"There is no plot {kind!r}.", nearest(str(kind), PLOTS))
        if kind == "importance":
            return plots.importance_bars(self.importance, self.schema)
        if kind == "rankings" and len(self.rankings):
            return plots.rank_grid(self.rankings, self.schema)
        classes = self.schema.classes
        name = classes[outcome_of(self.schema, outcome, np.arange(float(len(classes))))]
        table = self.dots if kind == "beeswarm" else self.curves
        table = table[table.outcome == name]
        if kind == "rankings" or table.empty:
            raise OptionError(f"There is nothing to draw as {kind!r} for {self.subject(name)}.")
        draw = plots.beeswarm if kind == "beeswarm" else plots.effect_curves
        return draw(table, self.schema, self.subject(name))

    def subject(self, outcome: str) -> str:
        return f"{self.schema.target} = {outcome}"

    def titles(self, names: Any) -> list[str]:
        return [self.schema.columns[self.schema.index(name)].title for name in names]

    @property
    def lead(self) -> str:
        """The answer in a sentence or two."""
        if self._used.empty:
            return "The model gives every patient the same risk, so there is nothing to explain."
        if not self.signal:
            return "The model showed no signal, so what it leans on may be pure chance."
        leading = self._used[self._used.shapley >= self._used.shapley.iloc[0] / 5].head(3)
        doubt = ", though other patients could change that" * self.is_unstable
        return (
            f"The model leans most on {listing(self.titles(leading.predictor))}{doubt}. "
            "This describes the model, not what causes the outcome."
        )

    @property
    def support(self) -> str:
        """How far held-out patients and other folds bear that out."""
        table, said = self._used, []
        # Among many predictors some clear their interval by chance, so a claim needs a wider one.
        widened = critical(len(self.schema.columns)) / Z
        helping = table[table.fall > widened * (table.fall - table.low)]
        if len(helping) and self.signal:
            names = listing(self.titles(helping.sort_values("fall").predictor[::-1]), 5)
            said.append(f"On patients that it had not seen, it was clearly helped by {names}.")
        elif table.fall.notna().any():
            said.append("No single predictor was shown to help on patients that it had not seen.")
        if self.is_unstable and len(table):
            said.append(
                "The leading predictors change from fold to fold: do not rely on the order."
            )
        return " ".join(said)

    @property
    def verdict(self) -> str:
        return f"{self.lead} {self.support}".strip()

    @property
    def _used(self) -> pd.DataFrame:
        return self.importance[self.importance.shapley > 1e-9]

    @property
    def is_unstable(self) -> bool:
        """Whether the saved model's folds disagree on the leading predictors."""
        rows = self.stability[self.stability.role == "saved"]
        return bool((rows.shared_between_folds < _UNSTABLE * rows.leading).any())

    def summary(self) -> dict[str, Any]:
        everyone = self.surrogates[self.surrogates.cluster == 0].drop_duplicates("outcome")
        return {
            "explanations": {
                "model": self.model,
                "patients": self.explained,
                "importance": self.importance.to_dict("records"),
                "interactions": self.interactions.to_dict("records"),
                "surrogate": everyone[["outcome", "fidelity", "error"]].to_dict("records"),
                "stability": self.stability.to_dict("records"),
                "correlated": self.correlated,
                "failures": self.failures,
            }
        }

    def __repr__(self) -> str:
        return self.verdict
