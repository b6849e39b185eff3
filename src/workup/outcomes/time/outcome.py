"""The time to an event."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.measure import View
from workup.core.outcome import Outcome
from workup.core.schema import Column
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import EVENT, incidence
from workup.reading.table import RawTable


@dataclass(frozen=True)
class TimeToEvent(Outcome):
    """`y` is rows by time and state, and a prediction is the risk by each of `times`."""

    status: Classes
    """Its classes are the states: censored, the event, and perhaps the competing events."""
    followup: FollowUp
    horizons: tuple[float, ...]
    """The first is the headline's."""
    grid: tuple[float, ...]
    """Further times, rising, over which a risk is drawn as a curve."""

    regression = "cox"
    predicts_risks = True

    @property
    def target(self) -> str:
        return self.status.target

    @property
    def title(self) -> str:
        return self.status.title

    @property
    def times(self) -> Floats:
        return np.array([*self.horizons, *self.grid])

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.followup.column, *self.status.columns

    @property
    def labels(self) -> tuple[str, ...]:
        by = self.followup.span(self.horizons[0])
        return f"no event by {by}", f"event by {by}"

    @cached_property
    def outputs(self) -> tuple[View, ...]:
        event, spans = self.status.outputs[EVENT], map(self.followup.span, self.times)
        headings = ["risk", *(f"risk_at_{time:g}" for time in self.times[1:])]
        return tuple(
            View(k, event.label, f"{event.subject} by {span}", heading)
            for k, (span, heading) in enumerate(zip(spans, headings, strict=True))
        )

    @property
    def views(self) -> tuple[View, ...]:
        return self.outputs[:1]

    @property
    def reported(self) -> tuple[View, ...]:
        return self.outputs[: len(self.horizons)]

    @property
    def event(self) -> View:
        return self.outputs[0]

    def encode(self, table: RawTable) -> Floats:
        state = self.status.encode(table)
        return np.column_stack([self.followup.read(table), np.where(state < 0, np.nan, state)])

    def strata(self, y: Floats) -> Ints:
        return np.where(np.isnan(y).any(axis=1), -1, self.cases(y))

    def cases(self, y: Floats) -> Bools:
        return np.asarray((y[:, 1] == EVENT) & (y[:, 0] <= self.horizons[0]))

    def rate(self, y: Floats, weights: Floats | None = None) -> float:
        return float(incidence(y, self.times[:1], weights)[0])
