"""The kinds of outcome that workup has. A new kind is entered here."""

from workup.core.arrays import Ints
from workup.core.outcome import Outcome
from workup.outcomes.classes import parts as classes
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.reading import read_classes
from workup.outcomes.column import OutcomeColumn
from workup.outcomes.time.reading import read_time
from workup.reading.choices import Choices
from workup.reading.table import RawTable

KINDS: tuple[type[Outcome], ...] = (Classes,)

PARTS = {**classes.PARTS}
"""What their saved models may hold, by tag: see `workup.predictor.parts`."""


def read_outcome(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    """As whichever kind it is. `patient` tells which rows are known to be one patient's."""
    if choices.followup:
        return read_time(table, choices, patient, need_positive)
    return read_classes(table, choices, patient, need_positive)
