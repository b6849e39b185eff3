"""A trained model with all that it takes to score new patients safely."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.protocols import Fitted
from workup.core.schema import Schema
from workup.explain.background import Background
from workup.predictor.card import Card
from workup.predictor.patients import Patients
from workup.reading.profile import Profile


@dataclass(frozen=True, eq=False)
class RiskRange:
    """How far a risk moves when the model is refitted on other patients, by level of risk."""

    risk: Floats
    low: Floats
    high: Floats

    def __call__(self, risk: Floats) -> tuple[Floats, Floats]:
        below = np.interp(risk, self.risk, self.risk - self.low)
        above = np.interp(risk, self.risk, self.high - self.risk)
        return np.clip(risk - below, 0, risk), np.clip(risk + above, risk, 1)


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    name: str
    schema: Schema
    profile: Profile
    fitted: Fitted
    threshold: float | None
    """The risk from which the decision is the outcome's event, if it has one."""
    background: Background
    card: Card
    range: RiskRange | None = None

    def __repr__(self) -> str:
        return f"<workup model {self.name!r} of {self.schema.target!r}>"

    def scores(self, patients: Patients) -> pd.DataFrame:
        """For each row, in order: identifiers, predictions, decision and warnings."""
        outcome, scorable = self.schema.outcome, patients.scorable
        predicted = np.full((len(scorable), len(outcome.outputs)), np.nan)
        if scorable.any():
            predicted[scorable] = self.fitted.predict(patients.x[scorable])
        leading = predicted[np.arange(len(predicted)), outcome.leading(predicted)]
        low, high = self.range(leading) if self.range else (leading * np.nan, leading * np.nan)
        decision = np.array(outcome.labels, dtype=object)[outcome.decide(predicted, self.threshold)]
        own = {
            **{view.heading: predicted[:, view.output] for view in outcome.views},
            "risk_low": low,
            "risk_high": high,
            "decision": np.where(scorable, decision, np.array(None)),
            "warnings": patients.warnings,
        }
        ids = {f"input_{n}" if n in own else n: cells.array for n, cells in patients.ids.items()}
        return pd.DataFrame({**ids, **own})
