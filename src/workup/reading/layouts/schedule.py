"""The rows of a REDCap export: whose each is, and at which event, arm and instance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Ints
from workup.core.errors import DataError
from workup.core.words import listing
from workup.reading.layouts import events
from workup.reading.layouts.answers import Answers
from workup.reading.layouts.export import Export
from workup.reading.layouts.occasions import Occasion
from workup.reading.layouts.rows import Owners, filled, numbered

_ARM = re.compile(r"(.*)_arm_(\d+)([a-z]*)|(.*?) \(Arm (\d+): .*\)()")
"""REDCap cuts an event's name short, and adds a letter if that makes two the same."""
_AGAIN = "Export it from REDCap again, unedited."


@dataclass(frozen=True, eq=False)
class Schedule:
    owners: Owners
    names: list[str]
    """Of the events, without their arms. A project without events has one, with no name."""
    event: Ints
    arm: Ints
    instance: Ints
    """From 1; 0 in a row that is no repeat."""
    is_repeated_form: Bools
    is_first: Bools
    """The rows of the first event of their arm."""

    @classmethod
    def of(cls, export: Export, answers: Answers, predictors: Sequence[str] = ()) -> "Schedule":
        """A model's `predictors` show which event was the first in training."""
        columns, size = export.table.columns, len(export.table)
        owners = _owners(export)
        names, event, arm = _events(export)
        instance, is_repeated_form = np.zeros(size, dtype=np.int64), np.zeros(size, dtype=bool)
        if "instance" in export.own:
            numbers = columns[export.own["instance"]].numbers(".").values
            instance = np.nan_to_num(numbers).clip(0, 2**31).astype(np.int64)
        if "instrument" in export.own:
            is_repeated_form = filled(columns[export.own["instrument"]])
        is_first = np.ones(size, dtype=bool)
        if "event" in export.own:
            courses = _courses(arm, owners)
            firsts = [
                _first_event(export, answers, names, np.where(rows, event, -1), owners, predictors)
                for rows in courses
            ]
            when = [Occasion.named(names[first]) for first in firsts]
            for rows, first, own in zip(courses, firsts, when, strict=True):
                # An arm can have been exported without its beginning.
                is_late = own.is_later and any(other.precedes(own) for other in when)
                is_first[rows] = (event[rows] == first) & (not is_late)
        return cls(owners, names, event, arm, instance, is_repeated_form, is_first)

    def named(self, rows: Ints | Bools) -> list[str]:
        """The events of these rows."""
        return [self.names[event] for event in np.unique(self.event[rows])]


def _owners(export: Export) -> Owners:
    if export.has_one_row_each:
        return Owners.of(np.arange(len(export.table)))
    if export.record is None:
        raise DataError(
            "This REDCap export has several rows for a record, but no column names the record.",
            "Export it with the record ID, which REDCap can hash.",
        )
    record = _required(export, export.record)[0]
    return Owners.of(record)


def _required(export: Export, name: str) -> tuple[Ints, list[str]]:
    """Rows that are wholly empty go with the first, to which they add nothing."""
    codes, values = numbered(export.table.columns[name])
    if len(blank := np.flatnonzero(codes < 0)):
        used = np.any([filled(c.take(blank)) for c in export.table.columns.values()], axis=0)
        if used.any() or not values:
            row = blank[used.argmax()] + 1
            raise DataError(f"Row {row:,} of this REDCap export has no {name!r}.", _AGAIN)
    return codes.clip(0), values


def _events(export: Export) -> tuple[list[str], Ints, Ints]:
    """The events' names, and each row's event and arm."""
    if "event" not in export.own:
        nothing = np.zeros(len(export.table), dtype=np.int64)
        return [""], nothing, nothing + 1
    codes, written = _required(export, export.own["event"])
    titles, arms = zip(*map(_without_arm, written), strict=True)
    event, names = pd.factorize(np.array(titles, dtype=object))
    return list(names), event[codes], np.array(arms)[codes]


def _without_arm(name: str) -> tuple[str, int]:
    if not (found := _ARM.fullmatch(name)):
        return name, 1
    title, arm, letter = (part for part in found.groups() if part is not None)
    return f"{title}_{letter}" if letter else title, int(arm)


def _courses(arm: Ints, owners: Owners) -> list[Bools]:
    """The rows of each arm. Arms that records pass through in turn are one course."""
    courses: list[Bools] = []
    for number in np.unique(arm):
        rows = arm == number
        own = owners.having(rows)
        for k, course in enumerate(courses):
            others = owners.having(course)
            if (own & others).sum() > min(own.sum(), others.sum()) / 2:
                courses[k] = course | rows
                break
        else:
            courses.append(rows)
    return courses


def _first_event(
    export: Export,
    answers: Answers,
    names: list[str],
    event: Ints,
    owners: Owners,
    predictors: Sequence[str],
) -> int:
    fields = [name for form in export.forms for name in form.fields]
    days = [d for n in fields if (d := events.in_days(n, answers.columns[n])) is not None]
    known = [answers.columns[n] for n in map(export.table.match, predictors) if n is not None]
    held = np.zeros(len(names))
    for cells in known:
        held[np.unique(event[filled(cells) & (event >= 0)])] += 1
    opening = next((rows for rows in answers.opened if rows[event >= 0].any()), None)
    if known:
        opening = (held == held.max())[event]
        starts = [e for e, name in enumerate(names) if Occasion.named(name).is_start]
        if any(held[starts]):  # Of screening and baseline, the one that the model was built on.
            poorer = [e for e in starts if held[e] < held[starts].max()]
            event = np.where(np.isin(event, poorer), -1, event)
    first, *others = events.earliest(names, event, owners, days, opening)
    if others:
        raise DataError(
            "Predictors must come from the first event of this REDCap export, and its names, "
            f"dates and order of rows do not show which of "
            f"{listing(names[e] for e in (first, *others))} that is.",
            "Keep REDCap's own order of rows, or rename the first event to baseline.",
        )
    if held[first] < len(known) and Occasion.named(names[first]).is_later:
        raise DataError(
            f"The earliest event of this REDCap export is {names[first]}, which lacks some of "
            "what the model needs.",
            "Export the project's first event too.",
        )
    return first
