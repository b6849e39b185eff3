"""The time to an event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints, PredictFunction
from workup.core.cohort import Cohort
from workup.core.errors import ModelError, OptionError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.measure import View
from workup.core.options import Options
from workup.core.outcome import Outcome, Rewritten
from workup.core.protocols import Fitted, Learner
from workup.core.schema import Column
from workup.models.family import FamilyLearner
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time import round_times, size
from workup.outcomes.time.calibration import HazardLine
from workup.outcomes.time.catalogue import FAMILIES, VOTERS
from workup.outcomes.time.censoring import Censoring, censoring_weights, everyone, is_case, is_known
from workup.outcomes.time.cox import CauseSpecific, event_alone
from workup.outcomes.time.families import CUT
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import COMPETING, EVENT, incidence
from workup.outcomes.time.measures import MEASURES
from workup.outcomes.time.own import own_survival
from workup.outcomes.time.recording import LostToFollowUp, MissedEvents, NoisyTimes, rewritten
from workup.outcomes.time.states import by_state
from workup.outcomes.time.terms import in_terms
from workup.outcomes.time.writing import source_columns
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

    measures = MEASURES
    squared_error = MEASURES["brier"]
    models = tuple(FAMILIES)
    regression = "cox"
    voters = VOTERS
    corruptions = (NoisyTimes(), MissedEvents(), LostToFollowUp())
    predicts_risks = True
    has_hard_vote = False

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
    def competing(self) -> str:
        """The events that rule it out, if there are any."""
        return "".join(self.status.labels[COMPETING:])

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.followup.column, *self.status.columns

    @property
    def labels(self) -> tuple[str, ...]:
        by = self.followup.span(self.horizons[0])
        return f"no event seen by {by}", f"event by {by}"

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
    def over_time(self) -> dict[float, View]:
        views = dict(zip(self.times.tolist(), self.outputs, strict=True))
        return dict(sorted(views.items()))

    @property
    def event(self) -> View:
        return self.outputs[0]

    def encode(self, table: RawTable) -> Floats:
        state = self.status.encode(table)
        return np.column_stack(
            [self.followup.read(table, state), np.where(state < 0, np.nan, state)]
        )

    def source_columns(
        self, made: Floats, real: Floats, table: RawTable, rng: np.random.Generator
    ) -> dict[str, Any]:
        return source_columns(self.followup, made, real, table, rng)

    def rewritten(self, table: RawTable, before: Floats, after: Floats) -> list[Rewritten]:
        *times, state = super().rewritten(table, before, after)
        if len(self.followup.ends) > 1 or self.followup.start:
            times = rewritten(self.followup, table, before, after)
        return [*times, state]

    def strata(self, y: Floats) -> Ints:
        return np.where(np.isnan(y).any(axis=1), -1, self.cases(y))

    def cases(self, y: Floats) -> Bools:
        return is_case(y, self.horizons[0])

    def scorable(self, y: Floats) -> Bools:
        """Unless someone reached the horizon, no other row can stand for those who left."""
        known = is_known(y, self.horizons[0])
        return known if (y[:, 0] >= self.horizons[0]).any() or known.all() else self.cases(y)

    def why_unscorable(self, y: Floats) -> str:
        if not len(y) or np.count_nonzero(y[:, 0] >= self.horizons[0]) >= SMALLEST_GROUP:
            return ""
        said = f"Fewer than five of them were followed until {self.followup.span(self.horizons[0])}"
        earlier = round_times.default_horizon(y, self.followup.column.unit) if y[:, 0].any() else 0
        can_tell = min(np.sum(y[:, 0] >= earlier), is_case(y, earlier).sum()) >= SMALLEST_GROUP
        return f"{said}: try --horizon {earlier:g}." if can_tell else f"{said}."

    def check_scale(self, y: Floats, rate: float) -> None:
        self.followup.require_same_unit(y, rate)

    def rate(self, y: Floats, weights: Floats | None = None) -> float:
        return float(incidence(y, self.times[:1], weights)[0])

    def observed(self, y: Floats) -> Floats:
        """An event counts from its time on, for itself and for those who had left before it.

        The mean is Aalen-Johansen's risk, and squared errors differ as they would had nobody left.
        """
        chance = Censoring.of(y, everyone(y)).before(y[:, 0]).astype(np.float64)
        return np.asarray(((y[:, 1:] == EVENT) & (y[:, :1] <= self.times)) / chance)

    def described(self, cohort: Cohort) -> Cohort:
        return by_state(cohort, self.horizons[0], self.followup.span(self.horizons[0]))

    def recorded(self, y: Floats) -> dict[str, Any]:
        return self.status.recorded(y[:, 1].astype(np.int64)) | {"followup": y[:, 0]}

    def limiting_size(self, cohort: Cohort) -> int:
        """The patients with the event at any time."""
        return cohort.take(cohort.y[:, 1] == EVENT).patients

    def summary(self) -> dict[str, Any]:
        first, *others = (int(time) if time % 1 == 0 else time for time in self.horizons)
        found = {"kind": "time", "followup": self.followup.column.name, "horizon": first}
        further = {"other_horizons": others, "competing": self.competing}
        return found | {name: value for name, value in further.items() if value}

    def findings(self, cohort: Cohort) -> list[Finding]:
        return size.findings(cohort, self.followup, self.horizons)

    def check_options(self, options: Options) -> None:
        if options.prevalence is not None:
            raise OptionError(
                "--prevalence cannot move the risks of a time to an event.",
                "Leave it out, and validate the model on a cohort of the patients whom it is for.",
            )
        super().check_options(options)

    def learner(self, name: str, what: Any, device: str, /, **settings: Any) -> Learner:
        if not isinstance(what, str):
            return own_survival(name, what)
        return FamilyLearner(name, FAMILIES[what]).using(**settings)

    def learnable(self, y: Floats) -> tuple[Ints, Floats]:
        if not (y[:, 1] == EVENT).any():
            raise ModelError("The training rows hold no event.")
        return super().learnable(y)

    def response(self, y: Floats, weights: Floats) -> CauseSpecific:
        return CauseSpecific(y, weights, self.times)

    def for_selection(self, y: Floats) -> Floats:
        return event_alone(y, CUT * max(self.horizons))

    def calibration(self, held_out: Floats, y: Floats, weight: float = 1.0) -> HazardLine:
        return HazardLine.of(held_out, y, self, weight)

    def update(self, predicted: Floats, y: Floats, weight: float = 1.0) -> HazardLine:
        """A time with few events before it, or few patients after, is moved as the nearest is."""
        line, times = self.calibration(predicted, y, weight), self.times
        sizes = [min(is_case(y, time).sum(), np.sum(y[:, 0] >= time)) for time in times]
        told = np.union1d(0, np.flatnonzero(np.array(sizes) >= SMALLEST_GROUP))
        nearest = told[abs(times[:, None] - times[told]).argmin(axis=1)]
        return replace(line, intercept=line.intercept[nearest])

    @property
    def supplied(self) -> tuple[View, ...]:
        return self.reported

    def from_supplied(self, columns: Floats) -> tuple[Outcome, Floats]:
        return replace(self, grid=()), columns

    def check_predictions(self, predicted: Floats) -> None:
        rises = np.diff(predicted[:, np.argsort(self.times)], prepend=0, append=1)
        if not (rises > -1e-4).all():
            raise ModelError("Its predictions were not risks that rise with time.")

    def decide(self, predicted: Floats, threshold: Floats | float | None) -> Ints:
        return (predicted[:, 0] >= (0.5 if threshold is None else threshold)).astype(np.int64)

    def explainable(self, model: Fitted, width: int) -> PredictFunction:
        return in_terms(model, width)

    # These import SciPy, which scoring new patients does without.

    def shuffled(
        self, predict: PredictFunction, rows: Cohort, rng: np.random.Generator, times: int
    ) -> Floats:
        from workup.outcomes.classes.permutation import lost_pairs

        return lost_pairs(predict, rows.x, 1 - rows.row_strata, rng, times, self._weights(rows), 1)

    def permutation_importance(self, folds: Sequence[tuple[Cohort, Floats]]) -> pd.DataFrame:
        from workup.outcomes.classes.permutation import importance

        cases_first = [(replace(rows, y=1 - rows.row_strata), lost) for rows, lost in folds]
        return importance(cases_first, [self._weights(rows) for rows, _ in folds])

    def _weights(self, rows: Cohort) -> Floats:
        weights, horizon = np.zeros(len(rows)), self.horizons[0]
        known = censoring_weights(rows.y, everyone(rows.y), horizon)
        weights[is_known(rows.y, horizon)] = known[:, 0]
        return weights
