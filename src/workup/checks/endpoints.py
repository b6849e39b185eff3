"""Times to an event or to last contact, the event of each, and which is the outcome's own.

Names find the first of them. Values find the rest: one patient's times all stop on the day of
last contact, so they tie with each other, and none passes the longest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workup.checks import later
from workup.checks import timing_names as said
from workup.checks.crosstable import Concordance, CrossTable, TwoByTwo
from workup.checks.derived import is_monotone, sample
from workup.checks.intervals import intervals
from workup.checks.timing_names import Name, has_horizon, is_event, shares_endpoint, vocabulary
from workup.core.arrays import Bools, Floats, Ints
from workup.reading.variables import Variable

TIME_OF = "the time of"
_A_TIME = "a time to an event or to last contact"
MOST_TIMES = 20
"""Only so many are compared with every other column."""
_ENDS = said.ENDPOINT | said.FOLLOW_UP
_OF_A_TIME = said.TIME | said.EVENT | said.WATCHED | vocabulary("period age")
_NOT_A_WAIT = vocabulary("score per rate index")


@dataclass(frozen=True)
class _Sample:
    """The columns that could be times or events, in a sample of the rows."""

    amounts: dict[str, Floats]
    marks: dict[str, Ints]
    """The codes of the columns with a few values."""
    names: Mapping[str, Name]
    target: Name
    y: Ints


def find(
    columns: Mapping[str, CrossTable],
    names: Mapping[str, Name],
    target: Name,
    reasons: Mapping[str, str],
    y: Ints,
    rows: Ints,
    stated: Sequence[str] = (),
) -> tuple[list[str], dict[str, str]]:
    """The outcome's follow-up time, or those that could be it; and the others, each with why.

    `reasons` are for the columns already known to be later. `stated` is the outcome's own time,
    if that is known.
    """
    rows = sample(rows)
    variables = {n: c.variable for n, c in columns.items()}
    all_amounts = {
        n: v.values[rows] for n, v in variables.items() if n in stated or later.is_amount(v)
    }
    amounts = {n: v for n, v in all_amounts.items() if n in stated or not names[n].is_earlier}
    marks = {
        n: v.codes[rows]
        for n, v in variables.items()
        if 2 <= len(v.distinct) <= 4 and not names[n].is_earlier
    }
    table = _Sample(amounts, marks, names, target, y[rows])

    stays = [n for n in amounts if reasons.get(n) == later.STAY]
    answers = (n for n in marks if later.is_yes(variables[n], 1) or names[n].has(said.ENDPOINT))
    paired = _paired_by_name(amounts, {n: marks[n] for n in answers}, names)
    periods = intervals(variables, names)
    shown = {*paired, *_shown_by_values(table), *periods.values(), *stated}
    named = (n for n in amounts if n in shown or _is_named(columns[n], names[n], target))
    times = [n for n in named if n not in stays and n not in periods]
    anchors = {n: amounts[n] for n in (times + stays)[:MOST_TIMES] if "age" not in names[n].words}
    bounded = _bounded([n for n in amounts if n not in reasons and n not in times], anchors, table)
    spans = anchors | {n: amounts[n] for n in list(bounded)[:MOST_TIMES]}
    times += [n for n, anchor in bounded.items() if _are_tied(amounts[n], amounts[anchor])]

    events, timing_outcome = _events([n for n in spans if n not in stays], spans, paired, table)
    # Beside a follow-up time, a bare `status` is how the follow-up ended.
    endings = [n for n in marks if times and names[n].only(said.EVENT)]
    outcomes = {n: marks[n] for n in marks if n in reasons or n in events or n in endings}
    owners = {n: _owner(n, outcomes, table) for n in times[:MOST_TIMES]}
    owners |= {time: event for event, time in reversed(events.items())}
    unclaimed = (n for n in times if not owners.get(n))
    own = (
        [n for n in times if shares_endpoint(names[n], target)]
        or timing_outcome
        or [n for n in unclaimed if not (names[n].endpoints and target.endpoints)]
    )
    # Beside a status, the time is not that of an outcome such as `ulcer`.
    is_taken = any(
        names[n].only(said.EVENT | said.DEATH) for n in outcomes if not has_horizon(names[n])
    )
    is_anothers = is_taken and not (is_event(target) or target.has(said.EVENT) or timing_outcome)
    if has_horizon(target):
        own = []
    elif is_anothers:
        own = [n for n in own if shares_endpoint(names[n], target)]

    others = dict.fromkeys(times, _A_TIME)
    others |= {n: f"a time that keeps in step with {anchor}" for n, anchor in bounded.items()}
    if len(times) > 1:  # Among several endpoints, `crtime` is filled in for those who had its own.
        terse = (n for n in amounts if _is_terse(names[n]) and n not in others)
        others |= {n: _A_TIME for n in terse if np.isnan(amounts[n]).mean() > 0.05}
    others |= _filled_with({n: v for n, v in variables.items() if n not in others}, spans, rows)
    others |= {start: f"the start of the time that ends at {n}" for start, n in periods.items()}
    others |= dict.fromkeys(endings, later.OTHER_OUTCOME)
    others |= _at_the_end({n: v for n, v in all_amounts.items() if n not in others}, anchors)
    others |= {time: f"{TIME_OF} {event}" for time, event in owners.items() if event}
    others |= {event: f"another outcome, timed by {time}" for event, time in events.items()}
    return list(stated) or _distinct(own, columns, amounts), others


def _shown_by_values(table: _Sample) -> set[str]:
    """Times with terse names: they tie with each other, or pair with the outcome."""
    amounts, names = table.amounts, table.names
    flagged = {
        name.stem for name in (table.target, *(names[n] for n in table.marks)) if name.is_flag
    }
    terse = [n for n in amounts if _is_terse(names[n]) or names[n].stem in flagged][:MOST_TIMES]
    tied = (
        pair for pair in combinations(terse, 2) if _are_tied(amounts[pair[0]], amounts[pair[1]])
    )
    paired = _paired_by_name(amounts, {"": table.y}, {**names, "": table.target})
    return set(paired).union(*tied)


def _events(
    times: list[str], spans: Mapping[str, Floats], paired: Mapping[str, str], table: _Sample
) -> tuple[dict[str, str], list[str]]:
    """The time of each other event; and the times that stop early just when the outcome occurs."""
    names, timing_outcome = table.names, []
    events = {event: time for time, event in paired.items()}
    for time in times:
        stops = _ends_early(table.amounts[time], spans)
        fits = {n: _fit(codes, stops) for n, codes in table.marks.items() if stops}
        flags = [n for n in table.marks if names[n].is_flag and names[n].stem == names[time].stem]
        if flags:
            events[flags[0]] = time
        elif time in paired:
            continue
        elif max(fits.values(), default=0) > _fit(table.y, stops):
            best = (n for n in fits if fits[n] >= max(fits.values()) - 0.03)
            events.setdefault(min(best, key=lambda n: (n in events, -fits[n])), time)
        elif _fit(table.y, stops):
            timing_outcome.append(time)
    again = [time for event, time in events.items() if _is_same(table.marks[event], table.y)]
    return events, list(dict.fromkeys(timing_outcome + again))


def _bounded(
    candidates: list[str], anchors: Mapping[str, Floats], table: _Sample
) -> dict[str, str]:
    """Columns that tie with a later time or never pass it, each with that time."""
    found: dict[str, str] = {}
    for name in candidates:
        values, is_time = table.amounts[name], table.names[name].has(said.TIME)
        for anchor, limit in anchors.items():
            if _are_tied(values, limit):
                found[name] = anchor
                break
            if _is_within(values, limit, is_time):
                found.setdefault(name, anchor)
    return found


def _filled_with(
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


def _at_the_end(amounts: Mapping[str, Floats], times: Mapping[str, Floats]) -> dict[str, str]:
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


def _is_named(column: CrossTable, name: Name, target: Name) -> bool:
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
    if is_death and z > 3 and not _is_terse(name):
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
    return is_an_event and _is_terse(name) and (z < -3 or shares_endpoint(name, target))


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


def _is_terse(name: Name) -> bool:
    """`rtime` and `t2` say that they are times, but not of what."""
    is_time = name.has(vocabulary("time t tt")) and len(name.stem) <= 1
    return is_time and all(len(word) <= 3 for word in name.stem)


def _paired_by_name(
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
            if is_named or _concordance(without, having).z < -3:
                pairs[time] = event
    return pairs


def _concordance(first: Floats, second: Floats) -> Concordance:
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    distinct, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    parts = np.split(codes, [len(first)])
    return Concordance.of(*(np.bincount(part, minlength=len(distinct)) for part in parts))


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


def _are_tied(one: Floats, other: Floats) -> bool:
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


def _ends_early(values: Floats, spans: Mapping[str, Floats]) -> list[tuple[Bools, Bools]]:
    """Who had the event that this times, and who can be told: it is filled in for them only, or
    stops short of the longest time that it ties with. A zero is an event before the start."""
    found = [(~np.isnan(values), values != 0)] if np.isnan(values).mean() > 0.05 else []
    longer = [t for t in spans.values() if np.nansum(t - values) > 0 and _are_tied(values, t)]
    for other in sorted(longer, key=lambda other: -np.nanmean(other))[:2]:
        found.append((values < other, (values > 0) & ~np.isnan(other)))
    return found


def _fit(codes: Ints, stops: list[tuple[Bools, Bools]]) -> float:
    """How well some values of a column mark those whose time stops early; 0 if not well.

    An event on the last day does not stop the time early, so false alarms weigh more than misses.
    """
    best = 0.0
    for early, known in stops:
        cells = (2 * codes + early)[known & (codes >= 0)]
        counts = np.bincount(cells, minlength=2 * max(int(codes.max()), 0) + 2).reshape(-1, 2)
        marked = counts[:, 1] > 0.6 * counts.sum(axis=1)
        having, without = counts[marked].sum(axis=0).tolist(), counts[~marked].sum(axis=0).tolist()
        table = TwoByTwo(having[1], sum(having), without[1], sum(without))
        is_exact = table.sensitivity >= 0.95 or table.false_alarm_rate <= 0.05
        if is_exact and table.sensitivity - table.false_alarm_rate >= 0.6 and table.log_p < -15:
            best = max(best, 1 - table.false_alarm_rate + table.sensitivity / 10)
    return best


def _owner(column: str, outcomes: Mapping[str, Ints], table: _Sample) -> str | None:
    """Another outcome whose time this is, by their names or because that one shortens it."""
    names, y = table.names, table.y
    time, values = names[column], table.amounts[column]
    for other, codes in outcomes.items():
        if codes.max() != 1 or _is_same(codes, y):
            continue
        is_death = names[other].endpoints == {0} and not names[other].has(said.BOUNDED)
        ends_all = y.max() == 1 and (is_death or names[other].only(said.EVENT))
        if ends_all and (nested := _nested(codes, y)):
            # Deaths by a set day are the earliest deaths. Those from one cause are not.
            cases, rest = nested
            if _concordance(values[rest], values[cases]).value < 0.2:
                return other
        elif shares_endpoint(time, names[other]) and not _nested(y, codes):
            return other
        elif ends_all and not time.endpoints and not _nested(y, codes):
            theirs, ours = (_concordance(values[c == 0], values[c == 1]) for c in (codes, y))
            if abs(theirs.z) > abs(ours.z) + 2:
                return other
    return None


def _is_same(codes: Ints, y: Ints) -> bool:
    """The outcome again, perhaps the other way round."""
    wrong = min(np.count_nonzero(codes != y), np.count_nonzero(codes != 1 - y))
    return bool(wrong <= 0.03 * np.bincount(y).min())


def _nested(wider: Ints, narrower: Ints) -> tuple[Bools, Bools] | None:
    """If all with the narrower event have the wider: those, and the rest who have the wider."""
    cases = narrower == 1
    for code in (1, 0):
        if cases.any() and np.mean(wider[cases] == code) > 0.99:
            return cases, (wider == code) & ~cases
    return None


def _distinct(
    candidates: list[str], columns: Mapping[str, CrossTable], amounts: Mapping[str, Floats]
) -> list[str]:
    """Everyone has a follow-up time, in one column or between two. Other units do not count."""
    shares = {
        n: columns[n].measured.sum(axis=0) / np.maximum(columns[n].counts.sum(axis=0), 1)
        for n in candidates
    }
    whole = [n for n in candidates if shares[n].min() >= 0.5]
    if not whole:
        return candidates if candidates and np.min(sum(shares.values())) >= 0.5 else []
    own: list[str] = []
    for name in sorted(whole, key=lambda n: -len(columns[n].measured))[:MOST_TIMES]:
        if not any(is_monotone(amounts[name], amounts[other]) for other in own):
            own.append(name)
    return [name for name in whole if name in own]
