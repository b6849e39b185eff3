"""A trained model with all that it takes to score new patients safely."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import OptionError
from workup.core.measure import View
from workup.core.outcome import Outcome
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

    def predicted(self, patients: Patients) -> Floats:
        """Rows by outputs; NaN in a row that cannot be scored."""
        predicted = np.full((len(patients), len(self.schema.outcome.outputs)), np.nan)
        if (scorable := patients.scorable).any():
            predicted[scorable] = self.fitted.predict(patients.x[scorable])
        return predicted

    def scores(self, patients: Patients, *, over_time: bool = False) -> pd.DataFrame:
        """For each row, in order: identifiers, predictions, decision and warnings."""
        outcome, predicted = self.schema.outcome, self.predicted(patients)
        views = {view.heading: view for view in outcome.reported[: 1 if over_time else None]}
        if over_time:
            curve = timeline(outcome, "--over-time").items()
            views |= {f"risk_at_{time:g}": view for time, view in curve}
        decision = np.array(outcome.labels, dtype=object)[outcome.decide(predicted, self.threshold)]
        warnings, decided = self.warnings(patients)
        own = {
            **{heading: predicted[:, view.output] for heading, view in views.items()},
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
            blank = (self.schema.columns[j].name for j in self.to_measure(gaps[row]))
            warnings[row] = paragraph(
                self.too_few(self.schema.labels.listing(blank)), warnings[row]
            )
        if notice := self.card.notice:
            warnings = [paragraph(notice, warning) for warning in warnings]
        return warnings, patients.scorable & ~undecided

    @cached_property
    def reliance(self) -> Floats:
        """Each predictor's share of what the model relies on."""
        return reliance.shares(self.fitted.predict, self.background.rows)

    @property
    def eligibility(self) -> str:
        """Whom it is for, where the run had `--include`."""
        return cautions.only_for(self.schema, self.profile.criteria)

    def to_measure(self, gaps: Bools) -> Ints:
        """The blanks that matter most: enough of them to leave half of what is allowed."""
        blank = self.reliance * gaps
        order = np.argsort(-blank, kind="stable")
        return order[: 1 + np.count_nonzero(blank.sum() - np.cumsum(blank[order]) > MOST_BLANK / 2)]

    def too_few(self, names: str) -> str:
        """What is said of a row whose blanks pass `MOST_BLANK`."""
        lead = "No decision" if self.schema.outcome.decides else "The interval is too narrow"
        return f"{lead}: most of what the model relies on was not measured. Measure {names}."


def timeline(outcome: Outcome, asked: str) -> Mapping[float, View]:
    """The outputs over time, without which what was `asked` is refused."""
    if not outcome.over_time:
        raise OptionError(
            f"{asked} needs a time to an event, and this model of {outcome.target!r} has none.",
            "A run with --followup COL gives such a model.",
        )
    return outcome.over_time
