"""Columns that are times to an event or to last contact, or that follow from such a time.

Names find the first of them. Values find the rest: one patient's times all stop on the day of
last contact, so they tie with each other, and none passes the longest.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workup.checks import timing_names as said
from workup.checks.crosstable import Concordance, CrossTable, TwoByTwo
from workup.checks.timing_names import Name, is_event, shares_endpoint, vocabulary
from workup.core.arrays import Floats, Ints
from workup.reading.variables import Variable

MOST_TIMES = 20
"""Only so many are compared with every other column."""
_ENDS = said.ENDPOINT | said.FOLLOW_UP
_OF_A_TIME = said.TIME | said.EVENT | said.WATCHED | vocabulary("period age")
_ENTRY = vocabulary("entry enrolment enrollment baseline")
_NOT_A_WAIT = vocabulary("score per rate index")


@dataclass(frozen=True)
class Sample:
    """The columns that could be times or events, in a sample of the rows."""

    amounts: dict[str, Floats]
    marks: dict[str, Ints]
    """The codes of the columns with a few values."""
    names: Mapping[str, Name]
    target: Name
    y: Ints


def is_named(column: CrossTable, name: Name, target: Name) -> bool:
    """Time until an event or until last seen, by its name; a vague name needs evidence."""
    if name.has(_NOT_A_WAIT) or name.time_point:
        return False
    is_time = name.has(said.TIME)
    if name.only(said.FOLLOW_UP | vocabulary("survival surv os pfs dfs rfs efs dss"), _OF_A_TIME):
        return True
    if name.words == {"ttr"}:  # Elsewhere it is transthyretin, or the time in therapeutic range.
        return target.has(said.RELAPSE)
    if _repeats_endpoint(name, target) and min(step.z for step in column.steps) < -3:
        return True
    if not is_time:
        return name.only(_ENDS | {"exit"}, _OF_A_TIME - {"risk"}) and (
            "age" in name.words or not column.variable.is_whole or len(column.measured) > 30
        )
    if name.has(_ENDS) or name.only(said.EVENT | said.WATCHED - {"study"}, said.TIME):
        return True
    if name.has(vocabulary("to until time")) and name.only(target.stem, said.TIME):
        return True
    if {"last", "visit"} <= name.words or name.phrases[0] in (("d", "time"), ("s", "time")):
        return True
    if ends_on_one_day(column):
        return True
    z = max((step.z for step in column.steps), key=abs)
    # Follow-up ends at a death. A time that is longer in those who died is something else.
    is_death = target.has(vocabulary("death dead died deceased mortality"))
    if is_death and z > 3 and not is_terse(name):
        return False
    is_an_event = is_event(target)
    # Where a patient has a row for each visit, most first rows have the same early time.
    held = column.measured.sum(axis=1)
    is_visit = held.max() > 0.5 * held.sum() and held.argmax() < len(held) / 2
    if name.has(said.WATCHED - {"end", "stop", "study"}) or name.only(said.WATCHED, said.TIME):
        return is_an_event or abs(z) > 3
    if name.words == {"time"}:
        is_hour = column.variable.distinct[-1] <= 24
        return not is_visit and (is_an_event or not is_hour or abs(z) > 3)
    if name.is_bare_time:
        is_age = np.median(column.variable.distinct) < 3 * column.variable.distinct[0]
        is_span = not (is_age or is_visit or name.has(vocabulary("day week month year")))
        return (is_an_event and is_span) or (z < -3 and (is_an_event or target.has(said.EVENT)))
    return is_an_event and is_terse(name) and (z < -3 or shares_endpoint(name, target))


def _repeats_endpoint(name: Name, target: Name) -> bool:
    """`edrel` beside `rel`: a few letters more than the outcome, which is short for an endpoint."""
    if len(name.words) != 1 or len(target.phrases[0]) != 1:
        return False
    (word,), (event,) = name.words, target.phrases[0]
    is_endpoint = len(event) >= 3 and any(whole.startswith(event) for whole in said.ENDPOINT)
    return is_endpoint and event in word and len(word) <= len(event) + 3


def ends_on_one_day(column: CrossTable) -> bool:
    """Those without the event were all followed to the same last day."""
    counts = column.measured
    at_the_end = np.sort(counts[-1] / np.maximum(counts.sum(axis=0), 1))
    return bool(len(counts) >= 10 and at_the_end[-1] >= 0.5 and at_the_end[0] <= 0.05)


def runs_to_the_end(column: CrossTable) -> bool:
    """Events and losses go on from 0 until one last day, which many reach without an event.

    That needs no name. The ceiling of a score differs: patients pile up towards it, and their
    risk falls away before it.
    """
    counts, values = column.measured, column.variable.distinct
    if len(counts) < 8 or counts[-1].sum() < 8 * counts[-2].sum() or values[0] > 0.15 * values[-1]:
        return False
    censored = counts[:, counts[-1].argmax()]
    events = counts.sum(axis=1) - censored
    if not 0.25 <= censored[-1] / max(censored.sum(), 1) < 0.995:
        return False
    if censored[values < 0.4 * values[-1]].sum() < 0.1 * censored[:-1].sum():
        return False
    late = (values > 0.6 * values[-1]) & (values < values[-1])
    cells = events[late].sum(), counts[late].sum(), events[-1], counts[-1].sum()
    table = TwoByTwo(*map(int, cells))
    return table.false_alarm_rate <= 0.05 * table.sensitivity and table.log_p < -12


def ages_at_exit(amounts: Mapping[str, Floats], names: Mapping[str, Name]) -> list[str]:
    """A bare `age` that is later than the age at entry, by a time that differs between patients."""
    ages = {n: values for n, values in amounts.items() if "age" in names[n].words}
    at_entry = [values for n, values in ages.items() if names[n].only(_ENTRY, frozenset({"age"}))]
    waits = ((n, ages[n] - entry) for n in ages if names[n].words == {"age"} for entry in at_entry)
    return [n for n, wait in waits if np.mean(wait > 0) > 0.8 and np.nanstd(wait) > 1]


def is_guessed(column: CrossTable, name: Name, target: Name) -> bool:
    """Only its values make it the outcome's follow-up, so the user has to say whether it is."""
    is_said = name.has(said.TIME) or is_named(column, name, target)
    return (said.has_horizon(target) or not is_said) and runs_to_the_end(column)


def is_terse(name: Name) -> bool:
    """`rtime` and `t2` say that they are times, but not of what."""
    is_time = name.has(vocabulary("time t tt")) and len(name.stem) <= 1
    return is_time and all(len(word) <= 3 for word in name.stem)


def terse_times(table: Sample) -> set[str]:
    """Times with terse names: they tie with each other, or pair with the outcome."""
    amounts, names = table.amounts, table.names
    flagged = {
        name.stem for name in (table.target, *(names[n] for n in table.marks)) if name.is_flag
    }
    terse = [n for n in amounts if is_terse(names[n]) or names[n].stem in flagged][:MOST_TIMES]
    tied = (pair for pair in combinations(terse, 2) if are_tied(amounts[pair[0]], amounts[pair[1]]))
    paired = paired_by_name(amounts, {"": table.y}, {**names, "": table.target})
    return set(paired).union(*tied)


def paired_by_name(
    amounts: Mapping[str, Floats], marks: Mapping[str, Ints], names: Mapping[str, Name]
) -> dict[str, str]:
    """`stroke` and `stroke_days`, if those without a stroke have a time too, and a longer one.

    Years of smoking are not so: those who do not smoke have none.
    """
    by_stem = {names[n].stem: n for n in marks if names[n].stem}
    pairs = {}
    for time, values in amounts.items():
        event = by_stem.get(names[time].stem)
        if event is None or not names[time].has(said.TIME) or marks[event].max() != 1:
            continue
        without, having = (values[marks[event] == code] for code in (0, 1))
        if len(without) and np.mean(without > 0) > 0.9 and (having > 0).sum() > len(having) / 2:
            is_named = names[event].has(said.ENDPOINT) or "to" in names[time].words
            is_named |= names[event].is_flag and names[time].has(vocabulary("time t"))
            if is_named or concordance(without, having).z < -3:
                pairs[time] = event
    return pairs


def concordance(first: Floats, second: Floats) -> Concordance:
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    distinct, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    parts = np.split(codes, [len(first)])
    return Concordance.of(*(np.bincount(part, minlength=len(distinct)) for part in parts))


def bounded(candidates: list[str], anchors: Mapping[str, Floats], table: Sample) -> dict[str, str]:
    """Columns that tie with a later time or never pass it, each with that time."""
    found: dict[str, str] = {}
    for name in candidates:
        values, is_time = table.amounts[name], table.names[name].has(said.TIME)
        for anchor, limit in anchors.items():
            if are_tied(values, limit):
                found[name] = anchor
                break
            if _is_within(values, limit, is_time):
                found.setdefault(name, anchor)
    return found


def _is_within(short: Floats, long: Floats, is_time: bool) -> bool:
    """Hardly ever the longer of the two, though by chance it often would be."""
    both = ~np.isnan(short + long)
    short, long = short[both], long[both]
    passing = np.count_nonzero(short > long)
    if not len(short) or passing > 0.02 * len(short):
        return False
    by_chance = np.searchsorted(np.sort(long), short).sum() / len(short)
    enough = 7 if is_time else max(15, 0.1 * len(short))
    return bool(by_chance >= enough and passing <= 0.05 * by_chance)


def are_tied(one: Floats, other: Floats) -> bool:
    """Equal for many patients, at many values, and otherwise nearly always in the same order."""
    equal = one == other
    ties, lower, higher = equal.sum(), (one < other).sum(), (one > other).sum()
    if ties < max(15, 0.1 * (ties + lower + higher)) or len(np.unique(one[equal])) < 10:
        return False
    # The last day of a study is shared by many, and so shows nothing.
    before_the_end = one < np.nanmax(one)
    by_chance = np.sum(before_the_end & (one == np.roll(other, len(other) // 2)))
    is_ordered = min(lower, higher) <= 0.05 * ties or ties > lower + higher
    return bool(np.sum(equal & before_the_end) > 3 * by_chance and is_ordered)


def filled_with(
    variables: Mapping[str, Variable], times: Mapping[str, Floats], rows: Ints
) -> dict[str, str]:
    """Columns about an event that few had: they are filled in just where its time is."""
    gaps = {n: np.isnan(t) for n, t in times.items() if 15 <= np.sum(t >= 0) < len(t) / 2}
    return {
        name: f"filled in only with {time}"
        for time, empty in gaps.items()
        for name, variable in variables.items()
        if name != time and np.array_equal(variable.codes[rows] < 0, empty)
    }


def at_the_end(amounts: Mapping[str, Floats], times: Mapping[str, Floats]) -> dict[str, str]:
    """Columns that are another plus a later time, as the age at last contact is."""
    full = [n for n, values in amounts.items() if np.isnan(values).mean() < 0.01][:100]
    found = {}
    for time, values in times.items():
        table = np.array([*(amounts[n] for n in full), values])
        table = table[:, ~np.isnan(table).any(axis=0)]
        if len(full) < 2 or table.shape[1] < 30:
            continue
        covariance = np.cov(table)
        variance, shared = covariance.diagonal(), covariance[-1]
        apart = np.abs(variance[:, None] + variance - 2 * covariance) + 1e-12
        correlation = (shared[:, None] - shared) / np.sqrt(apart * variance[-1] + 1e-12)
        for end, start in np.argwhere(correlation[:-1, :-1] > 0.98):
            if min(variance[[start, end]]) > 0.1 * apart[end, start]:
                found[full[end]] = f"{full[start]} plus {time}"
    return found
