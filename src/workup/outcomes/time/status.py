"""How each patient's follow-up ended: censored, in the event, or in one that competes with it."""

import re
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from workup.checks.timing_names import DEATH, ENDPOINT, EVENT, Name, vocabulary
from workup.core.arrays import Floats, Ints
from workup.core.errors import DataError, OptionError
from workup.core.words import listing
from workup.outcomes.classes import no_outcome
from workup.outcomes.classes.reading import OutcomeValues, as_column, outcome_values
from workup.outcomes.column import OutcomeColumn, UnclearOutcomeError, Way
from workup.reading.choices import Choices
from workup.reading.spelling import NO, YES, key
from workup.reading.table import RawTable

_CENSORING = re.compile(
    r"(\d ?[:=.)_-] ?)?(still |right.|admin\w* )?(alive|living|lived|surviv(ed|or|ing)|censor\w*"
    r"|cens|lost|ltfu|withdr[ae]w\w*|drop(ped)?.?out|emigrat\w+|moved|ongoing|end of|study end"
    r"|no(t|ne)?|without|ned|\w+.?free|lebt|lebend|zensiert|viv[oa]|vivante?|censur\w+)(\b|_).*"
)
_LEFT = ("censored", "lost to follow-up", "lost to follow up", "ltfu", "withdrawn")
"""Another table may use these, although training had none."""
_SURVIVAL = vocabulary("survival surv survived survivor alive os dss css")
_DYING = DEATH - _SURVIVAL | vocabulary("deaths dod doc fatal killed")
_ENDS = _DYING | ENDPOINT
_TURNED = vocabulary("alive living survived survive survivor survivors censored cnsr")
"""Under these names, 1 means that there was no event."""
_EITHER_WAY = vocabulary("cens censor censoring censorship free")
"""Published tables use these both ways round."""


@dataclass(frozen=True)
class _States:
    """The levels of the outcome in each state."""

    censored: list[int]
    event: list[int]
    competing: list[int]


def is_censoring(value: str) -> bool:
    return bool(_CENSORING.fullmatch(key(value))) and not is_death(value)


def is_death(value: str) -> bool:
    return Name.of(value).has(_DYING) and not re.match(r"not?\b", key(value))


def read_status(table: RawTable, choices: Choices, patient: Ints, times: Floats) -> OutcomeColumn:
    """As classes, in the order of the states. `times` may be rough: only their order counts."""
    cells = table.columns[choices.target]
    named = (*choices.positive, *choices.competing, *choices.censored)
    left = (cell for cell in cells.distinct[:100] if is_censoring(cell) and key(cell)[:2] != "no")
    stated = set(choices.missing_in(choices.target))
    # A patient who was lost to follow-up has an outcome: censored.
    kept = (*named, *(cell for cell in left if key(cell) not in stated))
    missing = no_outcome.find(cells, replace(choices, positive=kept)).missing
    values = outcome_values(cells, missing, choices, patient)
    if not 0 < len(values.levels) <= (1000 if choices.positive else 20):
        raise DataError(
            f"{choices.target!r} has {len(values.levels):,} different values, so it does not say "
            "how follow-up ended.",
            "Name the status under --target, and the time under --followup.",
        )
    states = _states(values, choices, times)
    classes = [states.censored, states.event, *filter(None, [states.competing])]
    given = values.named(named)
    shown = [[k for k in levels if k in given or values.common([k])] for levels in classes]
    labels = [
        values.label(levels) if levels else usual
        for levels, usual in zip(shown, ("censored", "event", "another event"), strict=False)
    ]
    spelled = [*shown[0], *states.event, *states.competing]
    left_early = dict.fromkeys(sorted({*_LEFT} - missing), 0)
    return as_column(
        table, choices, patient, values, classes, labels, spelled, missing, known=left_early
    )


def _states(values: OutcomeValues, choices: Choices, times: Floats) -> _States:
    event, competing, censored = map(
        values.named, (choices.positive, choices.competing, choices.censored)
    )
    if len({*event, *competing, *censored}) < len(event + competing + censored):
        raise OptionError(
            f"A value of {values.target!r} is under two of --positive, --competing and --censored.",
            "Name each value once.",
        )
    text = {k: values.label([k]) for k in values.levels}
    free = [k for k in values.levels if k not in event + competing + censored]
    worded = [k for k in free if is_censoring(text[k]) and key(text[k]) not in NO]
    rest = [k for k in values.common(free) if k not in worded]
    if len(values.common(values.levels)) < 2:  # Too few events, which is said later.
        rest = [k for k in sorted(free, key=lambda k: -values.patients[k])[:2] if k not in worded]
    is_told = bool(censored)
    if not is_told and len(pair := sorted(event + rest, key=values.levels.index)) == 2:
        no = _censored_of_two(values, pair, event, choices, times, bool(worded))
        censored = [] if no is None else [no]
    elif not is_told:
        censored = [k for k in rest if key(text[k]) in NO]
    censored += worded
    rest = [k for k in rest if k not in censored]
    if not event and len(rest) == 1 and (censored or competing or len(values.levels) == 1):
        event, rest = rest, []
    is_backward = not is_told and any(is_censoring(text[k]) for k in event)
    if not event or is_backward:
        raise _unclear(values, _States(censored, [], competing), rest + event)
    competing += [k for k in rest if is_death(text[k])]
    rest = [k for k in rest if k not in competing]
    if is_told:
        competing += rest
    elif choices.competing or (len(rest) == 1 and not censored):
        censored += rest
    elif rest:
        raise _unclear(values, _States(censored, event, competing), rest)
    return _States(censored, event, competing)


def _censored_of_two(
    values: OutcomeValues,
    pair: list[int],
    event: list[int],
    choices: Choices,
    times: Floats,
    has_censored: bool,
) -> int | None:
    """Which of two codes means no event, by the column's name and by who is left at the end."""
    first, second = (key(values.label([k])) for k in pair)
    deaths = [k for k in pair if is_death(values.label([k]))]
    is_answer = first in NO | {"-", "-1"} and second in YES
    if first in NO and not is_answer and pair[0] not in event:
        return pair[0]
    if not is_answer and (has_censored or event or len(deaths) == 2):
        return None
    last = _left_at_the_end(values.categories.codes, times, pair)
    if not is_answer:
        return next(k for k in pair if k not in deaths) if deaths else last
    name = Name.of(choices.target, choices.labels.get(choices.target, ""))
    is_turned = name.has(_TURNED) and not name.has(_DYING | {"not"})
    by_name = pair[1] if is_turned else pair[0]
    is_open = name.has(_EITHER_WAY) or name.only(vocabulary("survival surv"))
    is_open &= not (is_turned or name.has(EVENT) or {"free", "survival"} <= name.words)
    if event:
        no = next(k for k in pair if k not in event)
        if is_open or no == (by_name if last is None else last):
            return no
    elif is_open and last is not None:
        return last
    elif not is_open and last in (None, by_name):
        return by_name
    likelier = by_name if last is None else last
    raise _unclear(values, _States([], [], []), sorted(pair, key=lambda k: k != likelier))


def _left_at_the_end(codes: Ints, times: Floats, pair: list[int]) -> int | None:
    """Many patients share the last day of a study, and they are the censored."""
    known = np.isin(codes, pair) & ~np.isnan(times)
    last = codes[known & (times == times[known].max(initial=0))]
    for level in pair:
        held = np.count_nonzero(last == level)
        is_heap = held >= max(10, 0.95 * len(last), 0.2 * np.count_nonzero(codes == level))
        if is_heap and len(np.unique(times[known])) >= 10:
            return level
    return None


def _unclear(values: OutcomeValues, known: _States, rest: list[int]) -> UnclearOutcomeError:
    """With each way to give the `rest` their states."""
    ways: list[_States] = []
    if known.event:
        doubt = f"whether {values.label(rest)!r} is censoring or an event that competes"
        nones = [[]] if known.censored else [[k] for k in rest]
        for none in nones:
            others = [k for k in rest if k not in none]
            ways.append(_States(known.censored + none, known.event, known.competing + others))
        ways.append(replace(known, censored=known.censored + rest))
    else:
        doubt = "which is the event" + (", and which compete" if len(rest) > 2 else "")
        worded = [k for k in rest if is_censoring(values.label([k]))]
        if known.censored or worded:
            events = [k for k in rest + known.censored if k not in (worded or known.censored)]
            pairs = [(worded or known.censored, k) for k in events]
        else:
            events, pairs = rest, [([none], k) for none, k in permutations(rest, 2)]
        for none, k in pairs:
            others = [other for other in events if other != k and other not in none]
            ways.append(_States(none, [k], known.competing + others))
            could_leave = not any(Name.of(values.label([o])).has(_ENDS) for o in others)
            if others and could_leave and is_death(values.label([k])):  # Such as "transferred".
                ways.append(_States(none + others, [k], known.competing))
        if len(events) > 1 and events is not rest:
            ways.append(_States(pairs[0][0], events, known.competing))
    message = f"{values.target!r} holds {values.counts()}, and nothing makes it plain {doubt}."
    return UnclearOutcomeError(message, [values.target], [_way(values, way) for way in ways[:8]])


def _way(values: OutcomeValues, states: _States) -> tuple[str, Way]:
    event, competing, censored = (
        tuple(values.label([k]) for k in levels)
        for levels in (states.event, states.competing, states.censored)
    )
    said = [f"the event is {values.label(states.event)}"]
    said += [f"{values.label(states.competing)} competes"] if competing else []
    said += [f"{values.label(states.censored)} is censored"]
    return f"If {listing(said)}", {"positive": event, "competing": competing, "censored": censored}
