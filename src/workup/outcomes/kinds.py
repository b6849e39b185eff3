"""The kinds of outcome that workup has. A new kind is entered here."""

from workup.checks.screening import Screening
from workup.core.arrays import Ints
from workup.core.outcome import Outcome
from workup.outcomes.classes import parts as classes
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.reading import read_classes
from workup.outcomes.column import OutcomeColumn
from workup.outcomes.number import parts as number
from workup.outcomes.number.outcome import Continuous
from workup.outcomes.number.reading import is_number, read_number
from workup.outcomes.ordered import parts as ordered
from workup.outcomes.ordered.outcome import Ordered
from workup.outcomes.ordered.reading import is_ordered, read_ordered
from workup.outcomes.time import parts as time
from workup.outcomes.time.inference import find_follow_up, refuse_dated
from workup.outcomes.time.outcome import TimeToEvent
from workup.outcomes.time.reading import read_time
from workup.reading.choices import Choices
from workup.reading.table import RawTable

KINDS: tuple[type[Outcome], ...] = (Classes, TimeToEvent, Continuous, Ordered)

PARTS = {**classes.PARTS, **time.PARTS, **number.PARTS, **ordered.PARTS}
"""What their saved models may hold, by tag: see `workup.predictor.parts`."""

READERS = {"classes": read_classes, "ordered": read_ordered, "number": read_number}
"""By `--outcome-kind`. A time to an event is read once its follow-up is known."""


def read_outcome(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    """As whichever kind it is. `patient` tells which rows are known to be one patient's."""
    if choices.followup and choices.kind in ("", "time"):
        return read_time(table, choices, patient, need_positive)
    read = READERS.get(choices.kind or _evident(table, choices), read_classes)
    return read(table, choices, patient, need_positive)


def _evident(table: RawTable, choices: Choices) -> str:
    if is_ordered(table, choices):
        return "ordered"
    if is_number(table, choices):
        return "number"
    refuse_dated(table, choices)
    return "classes"


def reconsider(column: OutcomeColumn, screening: Screening) -> Choices:
    """The choices by which to read the outcome again, now that the checks have seen the table."""
    choices = screening.choices
    followup = find_follow_up(screening) if isinstance(column.outcome, Classes) else ()
    return choices.following(followup) if followup else choices
