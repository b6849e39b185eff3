"""Times to an event or to last contact, the event of each, and which is the outcome's own.

Names find the first of them. Values find the rest: one patient's times all stop on the day of
last contact, so they tie with each other, and none passes the longest.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from workup.checks import later
from workup.checks import timing_names as said
from workup.checks.crosstable import Concordance, CrossTable, TwoByTwo
from workup.checks.derived import is_monotone, sample
from workup.checks.timing_names import Name, vocabulary
from workup.core.arrays import Bools, Floats, Ints

TIME_OF = "the time of"
MOST_TIMES = 20
"""Only so many are compared with every other column."""
_ENDS = said.ENDPOINT | said.FOLLOW_UP
_OF_A_TIME = said.TIME | said.EVENT | said.WATCHED | vocabulary("period age")
_NOT_A_WAIT = vocabulary("score per rate index")
_BOUNDED = said.WARD | said.DISCHARGE | said.STAY


def find(
    columns: Mapping[str, CrossTable],
    names: Mapping[str, Name],
    target: Name,
    reasons: Mapping[str, str],
    y: Ints,
    rows: Ints,
) -> tuple[list[str], dict[str, str]]:
    """The outcome's follow-up time, or those that could be it; and the others, each with why.

    `reasons` are for the columns already known to be later.
    """
    rows = sample(rows)
    y = y[rows]
    variables = {n: c.variable for n, c in columns.items() if not names[n].is_earlier}
    amounts = {n: v.values[rows] for n, v in variables.items() if later.is_amount(v)}
    marks = {n: v.codes[rows] for n, v in variables.items() if 2 <= len(v.distinct) <= 4}
    stays = [n for n in amounts if reasons.get(n) == later.STAY]

    events = _paired_by_name(amounts, marks, names)
    terse = [n for n in amounts if _is_terse(names[n])][:MOST_TIMES]
    tied = {n for pair in combinations(terse, 2) if _are_tied(amounts[pair[0]], amounts[pair[1]]) for n in pair}
    times = [
        n
        for n in amounts
        if n not in stays and (n in events or n in tied or _is_named(columns[n], names[n], target))
    ]
    anchors = [n for n in times + stays if "age" not in names[n].words][:MOST_TIMES]
    bounded = _bounded({n: v for n, v in amounts.items() if n not in reasons}, anchors, amounts, names)
    bounded = {n: anchor for n, anchor in bounded.items() if n not in times}
    spans = {n: amounts[n] for n in [*anchors, *bounded][:MOST_TIMES]}
    times += [n for n, anchor in bounded.items() if _are_tied(amounts[n], amounts[anchor])]

    timing_it = []
    for time in (n for n in spans if n not in stays):
        stops = _ends_early(amounts[time], spans)
        fits = {n: max((_marks(codes, *s) for s in stops), default=0) for n, codes in marks.items()}
        own_fit = max((_marks(y, *s) for s in stops), default=0)
        if fits and max(fits.values()) > own_fit:
            events.setdefault(time, max(fits, key=fits.__getitem__))
        elif own_fit and time not in events:
            timing_it.append(time)
    own = [n for n in times if _shares_endpoint(names[n], target)] or timing_it
    outcomes = {n: codes for n, codes in marks.items() if n in reasons or n in events.values()}
    owners = {n: _owner(names[n], amounts[n], outcomes, names, y) for n in times[:MOST_TIMES]}
    owners = {n: owner for n, owner in owners.items() if owner} | events
    if not own:
        unclaimed = (n for n in times if n not in owners)
        own = [n for n in unclaimed if not (names[n].endpoints and target.endpoints)]
    if target.time_point or target.has(_BOUNDED):
        own = []

    others = {n: f"a time that keeps in step with {anchor}" for n, anchor in bounded.items()}
    others = dict.fromkeys(times, "a time to an event or to last contact") | others
    others |= {time: f"{TIME_OF} {event}" for time, event in owners.items()}
    others |= {event: f"another outcome, timed by {time}" for time, event in events.items()}
    return _distinct(own, columns, amounts), others


def _bounded(
    candidates: Mapping[str, Floats],
    anchors: list[str],
    amounts: Mapping[str, Floats],
    names: Mapping[str, Name],
) -> dict[str, str]:
    """Columns that tie with a later time or never pass it, each with that time."""
    found: dict[str, str] = {}
    for name, values in candidates.items():
        is_time = names[name].has(said.TIME)
        for anchor in anchors:
            if _are_tied(values, amounts[anchor]):
                found[name] = anchor
                break
            if _is_within(values, amounts[anchor], is_time):
                found.setdefault(name, anchor)
    return found


def _is_named(column: CrossTable, name: Name, target: Name) -> bool:
    """Time until an event or until last seen, by its name; a vague name needs evidence."""
    if name.has(_NOT_A_WAIT) or name.time_point:
        return False
    is_time = name.has(said.TIME)
    if name.only(said.FOLLOW_UP | vocabulary("survival surv os pfs dfs rfs efs dss"), _OF_A_TIME):
        return True
    if not is_time:
        return name.only(_ENDS | {"exit"}, _OF_A_TIME) and (
            "age" in name.words or not column.variable.is_whole or len(column.measured) > 30
        )
    if name.has(_ENDS) or name.only(said.EVENT | said.WATCHED - {"study"}, said.TIME):
        return True
    if name.has(vocabulary("to until time")) and name.only(target.stem, said.TIME):
        return True
    if {"last", "visit"} <= name.words or name.phrases[0] in (("d", "time"), ("s", "time")):
        return True
    z = max((step.z for step in column.steps), key=abs)
    is_event = target.has(_ENDS | said.EVENT - {"outcome"} | {"delta", "failure"})
    if name.has(said.WATCHED):
        return is_event or abs(z) > 3
    if name.words == {"time"}:
        is_hour = column.variable.distinct[-1] <= 24
        return is_event or not is_hour or abs(z) > 3
    if name.only(said.TIME):
        is_age = np.median(column.variable.distinct) < 3 * column.variable.distinct[0]
        return (is_event and not is_age) or (z < -3 and target.has(said.EVENT))
    if is_event and _is_terse(name) and (z < -3 or _shares_endpoint(name, target)):
        return True
    # Those without the event were all followed to the same last day.
    counts = column.measured
    at_the_end = np.sort(counts[-1] / np.maximum(counts.sum(axis=0), 1))
    return bool(len(counts) >= 10 and at_the_end[-1] >= 0.5 and at_the_end[0] <= 0.05)


def _is_terse(name: Name) -> bool:
    """`rtime` and `t2` say that they are times, but not of what."""
    is_time = name.has(vocabulary("time t tt")) and len(name.stem) <= 1
    return is_time and all(len(word) <= 3 for word in name.stem)


def _shares_endpoint(time: Name, event: Name) -> bool:
    """As `os_months` and `death` do, or `rtime` and `recur`, or `TIMESTRK` and `STROKE`."""
    if time.endpoints and event.endpoints:
        return time.endpoints == event.endpoints
    if not time.stem or len(time.stem) > 1 or len(event.stem) != 1:
        return bool(time.stem) and time.stem == event.stem
    (short,), (long,) = time.stem, event.stem
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)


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
        if len(without) and np.mean(without > 0) > 0.9:
            is_named = names[event].has(said.ENDPOINT | said.EVENT) and np.mean(having > 0) > 0.9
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
    by_chance = np.mean(one == np.roll(other, len(other) // 2))
    is_ordered = min(lower, higher) <= 0.05 * ties or ties > lower + higher
    return bool(equal.mean() > 3 * by_chance and is_ordered)


def _ends_early(values: Floats, spans: Mapping[str, Floats]) -> list[tuple[Bools, Bools]]:
    """Who had the event that this times, and who can be told: it is filled in for them only, or
    stops short of the longest time that it ties with. A zero is an event before the start."""
    found = [(~np.isnan(values), values != 0)] if np.isnan(values).mean() > 0.05 else []
    longer = [t for t in spans.values() if np.nansum(t - values) > 0 and _are_tied(values, t)]
    for other in sorted(longer, key=lambda other: -np.nanmean(other))[:2]:
        found.append((values < other, (values > 0) & ~np.isnan(other)))
    return found


def _marks(codes: Ints, early: Bools, known: Bools) -> float:
    """How much more often the time stops early at some values of a column; 0 if not by far."""
    known = known & (codes >= 0)
    cells = 2 * codes[known] + early[known]
    counts = np.bincount(cells, minlength=2 * max(int(codes.max()), 0) + 2).reshape(-1, 2)
    marked = counts[:, 1] > 0.85 * counts.sum(axis=1)
    having, without = counts[marked].sum(axis=0).tolist(), counts[~marked].sum(axis=0).tolist()
    table = TwoByTwo(having[1], sum(having), without[1], sum(without))
    youden = table.sensitivity - table.false_alarm_rate
    return youden if youden >= 0.6 and table.log_p < -15 else 0.0


def _owner(
    time: Name, values: Floats, outcomes: Mapping[str, Ints], names: Mapping[str, Name], y: Ints
) -> str | None:
    """Another outcome whose time this is, by their names or because that one shortens it."""
    for other, codes in outcomes.items():
        is_same = np.mean(codes == y) > 0.97 or np.mean(codes == 1 - y) > 0.97
        if codes.max() != 1 or is_same:
            continue
        is_death = names[other].endpoints == {0} and not names[other].has(_BOUNDED)
        ends_all = y.max() == 1 and (is_death or names[other].only(said.EVENT))
        if ends_all and (nested := _nested(codes, y)):
            # Deaths by a set day are the earliest deaths. Those from one cause are not.
            cases, rest = nested
            if _concordance(values[rest], values[cases]).value < 0.2:
                return other
        elif _shares_endpoint(time, names[other]) and not _nested(y, codes):
            return other
        elif ends_all and not time.endpoints and not _nested(y, codes):
            theirs, ours = (_concordance(values[c == 0], values[c == 1]) for c in (codes, y))
            if abs(theirs.z) > abs(ours.z) + 2:
                return other
    return None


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
