"""From a status and a follow-up time to the time to an event."""

from dataclasses import replace

import numpy as np

from workup.core.arrays import Ints
from workup.core.schema import Column
from workup.outcomes.classes.reading import read_classes
from workup.outcomes.column import OutcomeColumn
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import COMPETING
from workup.outcomes.time.outcome import TimeToEvent
from workup.reading.choices import Choices
from workup.reading.spelling import key
from workup.reading.table import RawTable


def read_time(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    status = read_classes(table, choices, patient, need_positive).outcome
    if choices.competing:
        spellings = status.rule.spellings | dict.fromkeys(map(key, choices.competing), COMPETING)
        rest = [w for w in status.labels[0].split(" or ") if w not in choices.competing]
        labels = (" or ".join(rest), status.labels[1], " or ".join(choices.competing))
        status = replace(status, labels=labels, rule=replace(status.rule, spellings=spellings))
    name = choices.followup[0]
    unit = next((u for u in ("days", "weeks", "months", "years") if u in name.lower()), "")
    followup = FollowUp(Column(name, unit=unit))
    times = followup.read(table)
    horizons = choices.horizons or (float(f"{np.nanmedian(times):.1g}"),)
    end = min(1.5 * max(horizons), float(np.nanquantile(times, 0.95)))
    grid = sorted({float(f"{t:.2g}") for t in np.linspace(0, end, 11)[1:]} - {*horizons})
    outcome = TimeToEvent(status, followup, horizons, tuple(grid))
    return OutcomeColumn(outcome, outcome.encode(table), np.zeros(len(table), bool))
