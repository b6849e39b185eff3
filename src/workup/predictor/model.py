"""A trained model with all that it takes to score new patients safely."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.protocols import Fitted
from workup.core.schema import Schema
from workup.core.words import paragraph
from workup.explain.background import Background
from workup.predictor import cautions, reliance
from workup.predictor.card import Card
from workup.predictor.patients import Patients, read_patients, stream_patients
from workup.reading.profile import Profile

MOST_BLANK = 0.5
"""Of what a model relies on: with more than this not measured, it gives no decision."""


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

    def for_population(self, differs: Iterable[str]) -> Self:
        """The same model, for patients who really differ from training in these predictors."""
        if not differs:
            return self
        return replace(self, profile=cautions.waived(self.schema, self.profile, differs))

    def read(self, source: Any) -> Patients:
        return read_patients(source, self.schema, self.profile, self.background.rows)

    def stream(self, source: Any) -> Iterator[Patients]:
        return stream_patients(source, self.schema, self.profile, self.background.rows)

    def scores(self, patients: Patients) -> pd.DataFrame:
        """For each row, in order: identifiers, predictions, decision and warnings."""
        outcome, scorable = self.schema.outcome, patients.scorable
        predicted = np.full((len(scorable), len(outcome.outputs)), np.nan)
        if scorable.any():
            predicted[scorable] = self.fitted.predict(patients.x[scorable])
        decision = np.array(outcome.labels, dtype=object)[outcome.decide(predicted, self.threshold)]
        warnings, decided = self.warnings(patients)
        own = {
            **{view.heading: predicted[:, view.output] for view in outcome.reported},
            "decision": np.where(decided, decision, np.array(None)),
            "warnings": warnings,
        }
        if not outcome.decides:
            del own["decision"]
        ids = {f"input_{n}" if n in own else n: cells.array for n, cells in patients.ids.items()}
        return pd.DataFrame({**ids, **own})

    def warnings(self, patients: Patients) -> tuple[list[str], Bools]:
        """All that must be said of each row, and whether it gets a decision."""
        warnings, gaps = list(patients.warnings), np.isnan(patients.x) & patients.scorable[:, None]
        undecided = gaps @ self.reliance > MOST_BLANK if gaps.any() else gaps.any(axis=1)
        for row in np.flatnonzero(undecided).tolist():
            warnings[row] = paragraph(self._to_measure(gaps[row]), warnings[row])
        if notice := self.card.notice:
            warnings = [paragraph(notice, warning) for warning in warnings]
        return warnings, patients.scorable & ~undecided

    @cached_property
    def reliance(self) -> Floats:
        """Each predictor's share of what the model relies on."""
        return reliance.shares(self.fitted.predict, self.background.rows)

    def _to_measure(self, gaps: Bools) -> str:
        """Names the blanks that matter most: enough of them to leave half of what is allowed."""
        blank = self.reliance * gaps
        order = np.argsort(-blank, kind="stable")
        needed = 1 + np.count_nonzero(blank.sum() - np.cumsum(blank[order]) > MOST_BLANK / 2)
        names = self.schema.labels.listing(self.schema.columns[j].name for j in order[:needed])
        lead = "No decision" if self.schema.outcome.decides else "Its interval is too narrow"
        return f"{lead}: most of what the model relies on was not measured. Measure {names}."
