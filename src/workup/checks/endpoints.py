"""Whose each time is: the event that it ends in, and which is the outcome's own follow-up."""

from collections.abc import Mapping, Sequence

import numpy as np

from workup.checks import later, timing_values
from workup.checks import timing_names as said
from workup.checks.crosstable import CrossTable, TwoByTwo
from workup.checks.derived import is_monotone, sample
from workup.checks.intervals import intervals
from workup.checks.timing_names import Name, has_horizon, is_event, shares_endpoint
from workup.checks.timing_values import MOST_TIMES, Sample, are_tied, concordance
from workup.core.arrays import Bools, Floats, Ints

TIME_OF = "the time of"
_A_TIME = "a time to an event or to last contact"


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
    table = Sample(amounts, marks, names, target, y[rows])

    stays = [n for n in amounts if reasons.get(n) == later.STAY]
    answers = (n for n in marks if later.is_yes(variables[n], 1) or names[n].has(said.ENDPOINT))
    paired = timing_values.paired_by_name(amounts, {n: marks[n] for n in answers}, names)
    periods = intervals(variables, names)
    running = [n for n in amounts if n not in reasons and timing_values.runs_to_the_end(columns[n])]
    known = {*paired, *timing_values.terse_times(table), *running, *periods.values(), *stated}
    named = (
        n for n in amounts if n in known or timing_values.is_named(columns[n], names[n], target)
    )
    times = [n for n in named if n not in stays and n not in periods]
    if not times and is_event(target):
        times = [n for n in timing_values.ages_at_exit(all_amounts, names) if n in amounts]
    anchors = {n: amounts[n] for n in (times + stays)[:MOST_TIMES] if "age" not in names[n].words}
    bounded = timing_values.bounded(
        [n for n in amounts if n not in reasons and n not in times], anchors, table
    )
    spans = anchors | {n: amounts[n] for n in list(bounded)[:MOST_TIMES]}
    times += [n for n, anchor in bounded.items() if are_tied(amounts[n], amounts[anchor])]

    events, timing_outcome = _events([n for n in spans if n not in stays], spans, paired, table)
    # Beside a follow-up time, a bare `status` is how the follow-up ended.
    endings = [n for n in marks if times and names[n].only(said.EVENT)]
    outcomes = {n: marks[n] for n in marks if n in reasons or n in events or n in endings}
    owners = {n: _owner(n, outcomes, table) for n in times[:MOST_TIMES]}
    owners |= {time: event for event, time in reversed(events.items())}
    unclaimed = [n for n in times if not owners.get(n)]
    own = _own(times, unclaimed, timing_outcome, list(outcomes), table)
    if ending := [n for n in unclaimed if n in running and not target.time_point]:
        own = [n for n in own if n in ending or n not in bounded] or ending

    others = dict.fromkeys(times, _A_TIME)
    others |= {n: f"a time that keeps in step with {anchor}" for n, anchor in bounded.items()}
    if len(times) > 1:  # Among several endpoints, `crtime` is filled in for those who had its own.
        terse = (n for n in amounts if timing_values.is_terse(names[n]) and n not in others)
        others |= {n: _A_TIME for n in terse if np.isnan(amounts[n]).mean() > 0.05}
    others |= timing_values.filled_with(
        {n: v for n, v in variables.items() if n not in others}, spans, rows
    )
    others |= {start: f"the start of the time that ends at {n}" for start, n in periods.items()}
    others |= dict.fromkeys(endings, later.OTHER_OUTCOME)
    others |= timing_values.at_the_end(
        {n: v for n, v in all_amounts.items() if n not in others}, anchors
    )
    others |= {time: f"{TIME_OF} {event}" for time, event in owners.items() if event}
    others |= {event: f"another outcome, timed by {time}" for event, time in events.items()}
    return list(stated) or _distinct(own, columns, amounts), others


def _own(
    times: list[str], unclaimed: list[str], timing: list[str], outcomes: list[str], table: Sample
) -> list[str]:
    """By its name; else those `timing` the outcome by their values; else those of no other."""
    names, target = table.names, table.target
    if has_horizon(target):
        return []
    if own := [n for n in times if shares_endpoint(names[n], target)] or timing:
        return own
    # Beside a status, the time is not that of an outcome such as `ulcer`.
    is_taken = any(
        names[n].only(said.EVENT | said.DEATH) for n in outcomes if not has_horizon(names[n])
    )
    if is_taken and not (is_event(target) or target.has(said.EVENT)):
        return []
    return [n for n in unclaimed if not (names[n].endpoints and target.endpoints)]


def _events(
    times: list[str], spans: Mapping[str, Floats], paired: Mapping[str, str], table: Sample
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


def _ends_early(values: Floats, spans: Mapping[str, Floats]) -> list[tuple[Bools, Bools]]:
    """Who had the event that this times, and who can be told: it is filled in for them only, or
    stops short of the longest time that it ties with. A zero is an event before the start."""
    found = [(~np.isnan(values), values != 0)] if np.isnan(values).mean() > 0.05 else []
    longer = [t for t in spans.values() if np.nansum(t - values) > 0 and are_tied(values, t)]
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


def _owner(column: str, outcomes: Mapping[str, Ints], table: Sample) -> str | None:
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
            if concordance(values[rest], values[cases]).value < 0.2:
                return other
        elif shares_endpoint(time, names[other]) and not _nested(y, codes):
            return other
        elif ends_all and not time.endpoints and not _nested(y, codes):
            theirs, ours = (concordance(values[c == 0], values[c == 1]) for c in (codes, y))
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
