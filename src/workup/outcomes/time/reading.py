"""From a status and a follow-up time to the time to an event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from workup.checks.ranges import decimals
from workup.checks.screening import Screening
from workup.checks.timing import Endings
from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import DataError, OptionError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.shell import quote
from workup.core.words import counted, paragraph
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.column import OutcomeColumn
from workup.outcomes.time import periods, round_times, units
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import COMPETING, EVENT
from workup.outcomes.time.outcome import TimeToEvent
from workup.outcomes.time.status import read_status
from workup.reading.choices import Choices
from workup.reading.table import RawTable


@dataclass(frozen=True, eq=False)
class TimedColumn(OutcomeColumn):
    outcome: TimeToEvent

    def check_rows(self, screening: Screening) -> None:
        periods.refuse(screening, self.outcome.followup, self.y[self.strata >= 0])


def read_time(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    """Which value is the event is never left open, whatever `need_positive` says."""
    table = replace(table, declared={})  # `choices` holds all that is stated.
    unit = next((units.spelled(word) for _, word in choices.horizons), "")
    rough = np.full(len(table), np.nan)
    if len(choices.followup) == 1:
        rough = FollowUp.of(table, choices, np.zeros(len(table), np.int64)).times(table)
    read = read_status(table, choices, patient, rough)
    status, state = cast(Classes, read.outcome), read.y
    followup = FollowUp.of(table, choices, state, unit)
    times = followup.times(table)
    followup.require_recorded(times, state)
    unusable = {
        "no follow-up time": (state >= 0) & np.isnan(times),
        "negative follow-up time": (state >= 0) & (times < 0),
    }
    is_known = (state >= 0) & (times >= 0)
    y = np.where(is_known[:, None], np.column_stack([times, state]), np.nan)
    horizons = _horizons(y[is_known], followup, choices)
    usual = float(f"{max(np.quantile(times[is_known], 0.9), horizons[0]):.1g}")
    followup = replace(followup, horizon=horizons[0], usual=usual)
    column = replace(followup.column, decimals=decimals(np.unique(times[is_known])))
    followup = replace(followup, column=column)
    grid = round_times.grid(times[is_known], horizons, followup.column.unit)
    outcome = TimeToEvent(status, followup, horizons, grid)
    findings = (
        _as_read(outcome, y[is_known], choices),
        *_odd_times(followup, y[is_known], unusable, choices.followup),
        *_undated(followup, table, is_known & (state == EVENT), choices.followup),
        *read.findings,
    )
    endings = Endings(followup.column.name, times[is_known], state[is_known])
    return TimedColumn(outcome, y, read.rare, findings, unusable, endings)


def _horizons(y: Floats, followup: FollowUp, choices: Choices) -> tuple[float, ...]:
    unit, times = followup.column.unit, y[:, 0]
    if not times.any():
        raise DataError(
            f"The follow-up, {followup.origin}, is 0 for every patient.",
            "Name another column under --followup, or give --outcome-kind classes.",
        )
    usual = round_times.default_horizon(y, unit)
    horizons = tuple(dict.fromkeys(_in_unit(*given, followup) for given in choices.horizons))
    cure = f"A horizon is in {unit or 'the unit of ' + followup.origin}: try --horizon {usual:g}."
    events = times[y[:, 1] == EVENT]
    for horizon in horizons:
        span = followup.span(horizon)
        if np.count_nonzero(times >= horizon) < SMALLEST_GROUP:
            raise OptionError(
                f"Fewer than {SMALLEST_GROUP} patients were followed until {span}, so the table "
                "cannot tell the risk by then.",
                cure,
            )
        if np.sum(events <= horizon) < SMALLEST_GROUP <= np.sum(events <= usual):
            raise OptionError(
                f"Too few events: fewer than {SMALLEST_GROUP} patients had the event by {span}.",
                cure,
            )
    return horizons or (usual,)


def _in_unit(time: float, word: str, followup: FollowUp) -> float:
    if not word:
        return time
    if not units.spelled(word):
        raise OptionError(
            f"--horizon has the unit {word!r}.", f"Choose from: {', '.join(units.DAYS)}."
        )
    if followup.column.unit not in units.DAYS:
        raise OptionError(
            f"--horizon has a unit, and nothing says which {followup.origin} has.",
            f"Give a bare number, or add {quote(f'--units.{followup.ends[-1][0]}')} UNIT.",
        )
    return float(f"{time * units.factor(units.spelled(word), followup.column.unit):.6g}")


def _as_read(outcome: TimeToEvent, y: Floats, choices: Choices) -> Finding:
    followup, labels, horizon = outcome.followup, outcome.status.labels, outcome.horizons[0]
    competes = f", {labels[COMPETING]!r} competes with it," if len(labels) > COMPETING else ""
    message = (
        f"Read as a time to an event, with {followup.origin} as follow-up. In {outcome.target}, "
        f"{labels[EVENT]!r} is the event{competes} and {labels[0]!r} is censored."
    )
    advice = ["To ignore the time and predict classes, give --outcome-kind classes."]
    if not choices.horizons:
        message += (
            f" The horizon is {followup.span(horizon)}: by then {outcome.cases(y).sum():,} of the "
            f"{counted(int(np.sum(y[:, 1] == EVENT)), 'event')} had happened, and "
            f"{np.mean(y[:, 0] >= horizon):.0%} of the patients were still followed."
        )
        advice.insert(0, "For the time that matters to your decision, add --horizon T.")
    if not followup.column.unit:
        advice.append(f"To name its unit, add {quote(f'--units.{followup.ends[-1][0]}')} UNIT.")
    columns = (outcome.target, *choices.followup)
    return Finding("time-to-event", columns, message, paragraph(*advice), "note")


def _odd_times(
    followup: FollowUp, y: Floats, unusable: dict[str, Bools], columns: tuple[str, ...]
) -> Iterator[Finding]:
    lost = [
        f"{counted(n, 'row')} with {why}" for why, rows in unusable.items() if (n := rows.sum())
    ]
    if lost:
        message = f"Left out {' and '.join(lost)}, by {followup.origin}."
        advice = "Mend them if you can; a run lists the cells under private/."
        yield Finding("unusable-follow-up", columns, message, advice)
    events = y[y[:, 1] == EVENT, 0]
    if (at_once := int(np.sum(events == 0))) >= max(SMALLEST_GROUP, 0.05 * len(events)):
        message = f"{at_once:,} of the {len(events):,} events are at time 0, and count as events."
        rule = quote(f"{followup.column.name} > 0")
        cure = f"add --include {rule}" if len(columns) == 1 else "remove their rows"
        advice = f"If those patients had had the event before follow-up began, {cure}."
        yield Finding("events-at-start", columns, message, advice)


def _undated(
    followup: FollowUp, table: RawTable, is_event: Bools, columns: tuple[str, ...]
) -> Iterator[Finding]:
    """The last contact stands in for an event's time, though where both are given they differ."""
    *events, last = (times[is_event] for times in followup.end_times(table))
    if not events:
        return
    first = np.fmin.reduce(events)
    if (undated := int(np.isnan(first).sum())) and np.nanmax(abs(first - last), initial=0) > 0:
        *own, contact = (name for name, _ in followup.ends)
        message = (
            f"{undated:,} of the {counted(len(last), 'event')} had no {' or '.join(own)}, and "
            f"were taken to have happened at {contact}, which differs from it in other patients."
        )
        advice = "Fill those in if you can: an event that is placed too early raises the risks."
        yield Finding("undated-events", columns, message, advice)
