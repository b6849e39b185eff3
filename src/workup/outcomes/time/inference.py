"""Whether a table that was read as classes has a follow-up time for its outcome, and which."""

from itertools import product

import numpy as np

from workup.checks import timing_names as said
from workup.checks.crosstable import CrossTable
from workup.checks.later import is_amount
from workup.checks.screening import Screening
from workup.checks.timing_names import (
    Name,
    has_horizon,
    is_censored,
    is_event,
    outcome_name,
    read_names,
    shares_endpoint,
    vocabulary,
)
from workup.checks.timing_values import ends_on_one_day, is_guessed
from workup.core.arrays import Floats
from workup.core.errors import DataError, OptionError
from workup.core.shell import quote
from workup.core.words import listing
from workup.outcomes.column import UnclearOutcomeError
from workup.reading.choices import Choices
from workup.reading.table import RawTable
from workup.reading.variables import variable

Columns = tuple[str, ...]
"""What `--followup` would name."""

_LAST_CONTACT = said.FOLLOW_UP | vocabulary("seen contact exit alive lfu dlc lastfu")
_LATEST = vocabulary("last latest final recent letzte letzter última último dernière")
_CONTACT = vocabulary(
    "visit review appointment attendance clinic encounter news known status besuch kontakt visita "
    "visite nouvelles"
)
_SURELY_AN_EVENT = said.ENDPOINT | said.FOLLOW_UP | {"event"}
_NO_START = said.ENDPOINT | _LAST_CONTACT | vocabulary("birth born dob birthdate geburtsdatum")


def find_follow_up(screening: Screening) -> Columns:
    """None for an outcome of classes. Where the table leaves a doubt, the user has to choose."""
    choices = screening.choices
    target = outcome_name(choices, screening.table)
    open_ = {n: v for n, v in screening.variables.items() if n not in choices.not_follow_up}
    names = read_names(list(open_), choices.labels)
    times = [name for name in screening.notices.columns["follow-up-time"] if name in open_]
    found, is_plain = _numbers(times, screening, names, target)
    if (split := _split(screening, names, target)) and {*times} <= {*split[0]}:
        found, is_plain = split, True
    if not (found or screening.notices.columns["follow-up-time"] or has_horizon(target)):
        found, is_plain = _dates(screening, names, target)
    if len(found) == 1 and (is_plain or choices.kind == "time"):
        return found[0]
    if not found:
        if choices.kind == "time":
            raise OptionError(
                f"No column is plainly the time to {choices.target!r} or to last contact.",
                "Add --followup COL, or two dates as --followup START,END.",
            )
        if not screening.notices.columns["follow-up-time"] and is_censored(
            choices, screening.table
        ):
            raise UnclearOutcomeError(
                f"{choices.target!r} says who was censored, and no column is plainly the time to "
                "the event or to last contact. Name it with --followup COL.",
                [choices.target],
                [],
            )
        return ()
    listed = [",".join(columns) for columns in found]
    message = (
        f"The follow-up time of {choices.target!r} could be {' or '.join(listed)}."
        if len(found) > 1
        else f"Nothing makes it plain whether {listed[0]} is the time to {choices.target!r} or to "
        "last contact."
    )
    ways = [(f"If it is {listing(columns)}", {"followup": columns}) for columns in found]
    known = [(f"If {name} is known when you predict", {"keep": (name,)}) for name in times]
    columns = dict.fromkeys(name for columns in found for name in columns)
    raise UnclearOutcomeError(message, list(columns), [*ways, *(known if len(times) == 1 else [])])


def refuse_dated(table: RawTable, choices: Choices) -> None:
    """A date of death that is empty for survivors does not say which of them are known to live."""
    target = choices.target
    if choices.positive or choices.is_category(target):
        return
    if variable(table, target, choices.missing_in(target)).kind == "date":
        raise OptionError(
            f"{target!r} holds dates, and --target names what happened.",
            "For a time to an event, add a column that says who had the event, and name that. "
            f"Then give the dates as --followup {quote(f'START,{target},LAST_CONTACT')}.",
        )


def _numbers(
    times: list[str], screening: Screening, names: dict[str, Name], target: Name
) -> tuple[list[Columns], bool]:
    variables = screening.variables
    if len(times) != 1:
        return [(name,) for name in times], False
    name, time = names[times[0]], variables[times[0]]
    y = screening.y
    crossed = CrossTable.of(time, y, np.arange(len(y)), int(y.max()) + 1)
    lowest = np.sort(time.values)[2]
    if "age" in name.words or lowest > 0.6 * np.nanmedian(time.values):
        # An age or a day of the calendar: it does not count from the start.
        numbers = [v for n, v in variables.items() if n in names and v.kind == "number"]
        before = [v for v in numbers if _precedes(v.values, time.values)]
        entry = [v for v in before if names[v.name].is_earlier and "age" in names[v.name].words]
        starts = [v.name for v in before if v in entry or _is_start(v.values, time.values)]
        return [*((start, time.name) for start in starts[:4]), (time.name,)], False
    if is_guessed(crossed, name, target):
        return [(time.name,)], False
    differs = max(abs(step.z) for step in crossed.steps) > 3
    is_vague = name.is_bare_time and name.words != {"d", "time"}
    is_plain = shares_endpoint(name, target) or ends_on_one_day(crossed)
    if target.endpoints - {0}:  # A relapse does not end follow-up, so this may run on after it.
        is_plain |= differs or is_vague
    elif is_event(target):
        is_told = target.has(_SURELY_AN_EVENT) or name.has(vocabulary("time t"))
        is_plain |= differs or not is_vague or (is_told and "duration" not in name.words)
    elif target.has(said.EVENT):
        is_plain |= not is_vague or (differs and "time" in name.words)
    else:
        is_plain |= differs and not is_vague
    return [(time.name,)], is_plain


def _split(screening: Screening, names: dict[str, Name], target: Name) -> list[Columns]:
    """Days to death for those who died, and days to last contact for the rest."""
    if has_horizon(target) or not (is_event(target) or target.has(said.EVENT)):
        return []
    filled = {
        n: v.codes >= 0
        for n, v in screening.variables.items()
        if n in names and n not in screening.choices.keep and names[n].has(said.TIME)
        if is_amount(v) and not names[n].is_earlier
    }
    events = [n for n in filled if names[n].endpoints == (target.endpoints or {0})]
    lasts = [n for n in filled if names[n].has(_LAST_CONTACT)]
    return [
        (event, last)
        for event, last in product(events, lasts)
        if np.mean(filled[event] | filled[last]) > 0.9
        and min(filled[event][screening.y == k].mean() for k in np.unique(screening.y)) < 0.1
    ]


def _dates(
    screening: Screening, names: dict[str, Name], target: Name
) -> tuple[list[Columns], bool]:
    """A date of last contact, perhaps one of the event, and each that could be the start."""
    dated = [n for n in names if screening.variables[n].kind == "date"]
    dated = [n for n in dated if n not in screening.choices.keep]
    if len(dated) < 2:
        return [], False
    try:
        days = {n: screening.variables[n].in_days(screening.table.mark).values for n in dated}
    except DataError:
        return [], False
    named = [n for n in dated if _is_last_contact(names[n])]
    lasts = [n for n in dated if n in named or "end" in names[n].words]
    gapped = (n for n in dated if n not in lasts and np.isnan(days[n]).any())
    events = [n for n in gapped if _dates_event(names[n], target)]
    if not (events or is_event(target)):
        return [], False
    others = [n for n in dated if n not in lasts + events and np.isnan(days[n]).mean() < 0.2]
    starts = [n for n in others if not names[n].has(_NO_START)]
    found: list[Columns] = [
        (start, *events, last)
        for last in lasts
        for start in starts
        if _precedes(days[start], days[last])
    ]
    if found:
        return found[:6], bool(named) and (bool(events) or target.endpoints <= {0})
    # No name tells, but a date that comes long after another may be the last contact.
    found = [
        (start, *events, last)
        for last, start in product(others, starts)
        if not names[last].has(said.BOUNDED) and _is_long_after(days[start], days[last])
    ]
    for event, start in product(() if found else events, starts):
        if _is_long_after(days[start], days[event]):
            raise UnclearOutcomeError(
                f"{event} says when the event came, and no column says until when the other "
                "patients were followed. Add that date, or the day on which the study closed, "
                "as a column named last_contact. Classes are right only if all were followed "
                "equally long.",
                [start, event],
                [],
            )
    return found[:6], False


def _is_last_contact(name: Name) -> bool:
    return name.has(_LAST_CONTACT) or (name.has(_LATEST) and name.has(_CONTACT))


def _dates_event(name: Name, target: Name) -> bool:
    stem = target.stem - said.TIME
    return bool(
        (target.endpoints and name.endpoints == target.endpoints)
        or (stem and stem <= name.words)
        or (not target.endpoints and name.has(said.DEATH | said.EVENT | {"dod"}))
        or (target.endpoints == {0} and "dod" in name.words)
    )


def _is_long_after(start: Floats, end: Floats) -> bool:
    """By times that differ between patients by months, as a stay or a set visit does not."""
    if not _precedes(start, end):
        return False
    low, high = np.nanquantile(end - start, [0.25, 0.75])
    return bool(high - low > 90)


def _precedes(start: Floats, end: Floats) -> bool:
    both = ~np.isnan(start + end)
    return bool(both.any() and np.mean(start[both] < end[both]) > 0.8)


def _is_start(start: Floats, end: Floats) -> bool:
    """On the same scale, as the age at entry is beside the age at death."""
    return bool(np.nanmedian(start) > 0.5 * np.nanmedian(end) and np.nanstd(start) > 0)
