"""What was known when: the columns that cannot be known at the moment of prediction."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np

from workup.checks import derived, endpoints, joint_leakage, later, restating, target_leakage
from workup.checks.crosstable import CrossTable
from workup.checks.notices import Messages, Notices
from workup.checks.timing_names import Name, read_names
from workup.core.arrays import Floats, Ints
from workup.core.findings import SMALLEST_GROUP
from workup.core.words import listing
from workup.reading.cells import Cells
from workup.reading.choices import Choices
from workup.reading.profile import Rule
from workup.reading.variables import Variable

MOST_WRITTEN = 50
"""An outcome with more values than this is a measurement, which no column regroups."""

Verdicts = dict[str, tuple[str, str]]
"""For each column to set aside, the finding's code and why."""

WORDING: Messages = {
    "gives-outcome-away": (
        "warning",
        "Set aside for giving the outcome away: {columns}.",
        "If it is truly known before the outcome, add --keep {first}.",
    ),
    "follow-up-time": (
        "warning",
        "Set aside as follow-up time, which is not known when one predicts: {columns}. The outcome "
        "is censored, but is read as classes: patients who left early count as free of the event, "
        "though they may have had it since.",
        "To allow for that, give --followup {first} and no --outcome-kind. If it is known at the "
        "start, add --keep {first}.",
    ),
    "known-later": (
        "warning",
        "Set aside as known only after the moment of prediction: {columns}.",
        "If it is known when you predict, add --keep {first}.",
    ),
    "copy-of-dropped": (
        "warning",
        "Set aside for repeating a column that you dropped: {columns}.",
        "If you dropped the other only as a duplicate, add --keep {first}.",
    ),
    "separable-classes": (
        "warning",
        "Each of these alone tells the classes apart almost without error: {columns}. Since other "
        "measurements do nearly as well, they were kept.",
        "Check that they were measured before the outcome, and alike in all classes.",
    ),
    "dominant-column": (
        "warning",
        "Far more closely tied to the outcome than any other predictor: {columns}.",
        "Check that it is known at the moment of prediction. If not, add --drop {first}.",
    ),
}


@dataclass(frozen=True, eq=False)
class Endings:
    """When and how each row's follow-up ended."""

    name: str
    """Of the time, which need not be a column of the table."""
    times: Floats
    states: Ints
    """0 for censoring, 1 for the event, and 2 for another event."""

    @property
    def time(self) -> Variable:
        return Variable(self.name, "number", Cells(self.times), self.times, Rule())

    @property
    def contrasts(self) -> list[Ints]:
        """The event against the rest; where others compete, each further state too."""
        states = (1, 2, 0) if self.states.max() > 1 else (1,)
        found = [(self.states == state).astype(np.int64) for state in states]
        return [y for y in found if np.bincount(y, minlength=2).min() >= SMALLEST_GROUP]

    def awaits(self, variable: Variable, rows: Ints) -> bool:
        """Whether it has a value only for those who lasted until some visit, beyond chance."""
        times, is_filled = self.times[rows], variable.codes[rows] >= 0
        if not is_filled.any():
            return False
        early = times < times[is_filled].min()
        # Censoring alone may be early because a measurement was given up in the last years.
        events = np.count_nonzero(self.states[rows][early])
        by_chance = np.mean(~is_filled) ** np.count_nonzero(early)
        return bool(events >= SMALLEST_GROUP and by_chance < 1e-5)


def set_aside_later(
    variables: list[Variable],
    target: Name,
    y: Ints,
    patient: Ints,
    choices: Choices,
    notices: Notices,
    endings: Endings | None = None,
    amounts: Floats | None = None,
    written: Ints | None = None,
) -> None:
    """`variables` are all but the outcome and the identifiers, whether set aside already or not.
    `written` numbers the outcome's values as the table has them, before any are merged.

    Dropped columns are judged with the rest, so that dropping a leak hides neither its copies nor
    the censoring that it shows. A column that the user keeps casts no doubt on another.
    """
    rows = _one_per_patient(y, patient)
    stated = [endings.name] if endings else []
    if endings:
        variables = [endings.time, *(v for v in variables if v.name != endings.name)]
    names = read_names([v.name for v in variables], choices.labels)
    judged = [
        v
        for v in variables
        if v.name in stated
        or (v.kind != "date" and notices.excluded.get(v.name) in (None, "dropped", "reserved"))
    ]
    crossed = _crossed(judged, y, rows)
    doubted = {name: column for name, column in crossed.items() if name not in choices.keep}

    reasons = _later(crossed, names, target, choices.keep)
    own, others = endpoints.find(doubted, names, target, reasons, y, rows, stated)
    found = {name: ("known-later", why) for name, why in (reasons | others).items()}
    for name, column in doubted.items():
        if endings and name not in stated and endings.awaits(column.variable, rows):
            found.setdefault(name, ("known-later", "empty for all whose follow-up ended early"))
    telling, separating = _telling([c for n, c in crossed.items() if n not in own], rows, endings)
    if written is not None and y.max() < written.max() < MOST_WRITTEN:
        few = [v for v in judged if len(v.distinct) <= written.max() + 1]
        telling = target_leakage.regroupings([*_crossed(few, written, rows).values()]) | telling
    if amounts is not None:
        telling = restating.find(judged, amounts, rows, names) | telling
    for name, how in telling.items():
        if name in doubted and not others.get(name, "").startswith(endpoints.TIME_OF):
            found[name] = "gives-outcome-away", how
    found |= _follow_ups(own, is_censored=amounts is None)

    dropped = [n for n in doubted if notices.excluded.get(n) == "dropped" and n not in found]
    candidates = [n for n in doubted if n not in found and not names[n].is_earlier]
    found |= _made_from(found, dropped, candidates, crossed, rows, stated)
    if not separating:
        rest = [c for n, c in crossed.items() if n not in found and n not in choices.aside]
        found = _together(rest, [crossed[n] for n in found], y, rows) | found
    _tell(notices, {n: found[n] for n in crossed if n in found and n not in stated}, separating)


def _telling(
    columns: list[CrossTable], rows: Ints, endings: Endings | None
) -> tuple[dict[str, str], list[str]]:
    """As `target_leakage.find`, but also against each further way in which follow-up ends."""
    telling, separating = target_leakage.find(columns)
    for other in endings.contrasts[1:] if endings else ():
        against = _crossed([column.variable for column in columns], other, rows)
        telling = target_leakage.find(list(against.values()))[0] | telling
    return telling, separating


def _follow_ups(own: list[str], *, is_censored: bool) -> Verdicts:
    """A number or a level is not censored, so it has no follow-up."""
    if not is_censored:
        return dict.fromkeys(own, ("known-later", "perhaps the time until the outcome"))
    rivals = {name: listing(other for other in own if other != name) for name in own}
    return {
        name: ("follow-up-time", others and f"the outcome's own time is this or {others}")
        for name, others in rivals.items()
    }


def _made_from(
    found: Verdicts,
    dropped: list[str],
    candidates: list[str],
    columns: Mapping[str, CrossTable],
    rows: Ints,
    stated: list[str],
) -> Verdicts:
    """The `candidates` that are made from a column that is `found` or `dropped`."""
    sources = [name for name, (_, why) in found.items() if why not in later.REPEATS]
    sources.sort(key=lambda name: name not in stated)
    made = {}
    for name, (source, why) in derived.find(columns, candidates, sources, dropped, rows).items():
        code = found[source][0] if source in found else "copy-of-dropped"
        made[name] = "known-later" if code == "follow-up-time" else code, why
    return made


def _together(columns: list[CrossTable], leaks: list[CrossTable], y: Ints, rows: Ints) -> Verdicts:
    parts = joint_leakage.find(columns, leaks, y, rows)
    partners = {name: listing((n for n in parts if n != name), most=3) for name in parts}
    return {name: ("gives-outcome-away", f"together with {n}") for name, n in partners.items()}


def _tell(notices: Notices, found: Verdicts, separating: list[str]) -> None:
    for name, (code, why) in found.items():
        if name not in notices.excluded:
            notices.set_aside(name, code, why)
        elif code == "follow-up-time":
            notices.note(name, code, why)
    for name in separating:
        if name not in notices.excluded:
            notices.note(name, "separable-classes")


def _later(
    columns: Mapping[str, CrossTable], names: Mapping[str, Name], target: Name, kept: Set[str]
) -> dict[str, str]:
    """A first measurement that the user has confirmed still shows which others repeat it."""
    found = later.find(columns, names, target)
    if overruled := kept & found.keys():
        found = later.find({n: c for n, c in columns.items() if n not in overruled}, names, target)
    return {name: why for name, why in found.items() if name not in kept}


def note_dominant(predictors: list[Variable], y: Ints, patient: Ints, notices: Notices) -> None:
    crossed = _crossed(predictors, y, _one_per_patient(y, patient))
    for name in target_leakage.dominant(list(crossed.values())):
        notices.note(name, "dominant-column")


def _one_per_patient(y: Ints, patient: Ints) -> Ints:
    """A patient's first row in each stratum."""
    return np.unique(patient * (int(y.max()) + 1) + y, return_index=True)[1]


def _crossed(variables: list[Variable], y: Ints, rows: Ints) -> dict[str, CrossTable]:
    strata = int(y.max()) + 1
    return {v.name: CrossTable.of(v, y, rows, strata) for v in variables}
