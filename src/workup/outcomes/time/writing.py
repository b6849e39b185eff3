"""Made-up times, written back into the columns that a table gives its follow-up in."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.outcomes.time import units
from workup.outcomes.time.follow_up import FollowUp, Source
from workup.reading.table import RawTable

FIRST_DAY = 10_957
"""1 January 2000. Every made-up patient starts then, as real dates would point to real ones."""


def source_columns(
    followup: FollowUp, made: Floats, real: Floats, table: RawTable, rng: np.random.Generator
) -> dict[str, Any]:
    """For the outcomes `made`. `table` holds the rows of the `real` ones."""
    unit, (time, state) = followup.column.unit, made.T
    start, found = np.zeros(len(made)), []
    if followup.start:
        start += FIRST_DAY * units.factor("days", unit) if followup.start[1].is_date else 0
        found.append((followup.start, start))
    ends = np.array(followup.end_times(table))
    column = _ending_columns(ends, real[:, 1], state, rng)
    *events, last = followup.ends
    found += [(each, np.where(column == k, start + time, np.nan)) for k, each in enumerate(events)]
    found.append((last, start + time))
    days = real[:, 0] * units.factor(unit, "days")
    step = "D" if np.allclose(days, days.round(), rtol=0, atol=1e-4) else "s"
    return {source[0]: _cells(source, values, unit, step, table) for source, values in found}


def _ending_columns(ends: Floats, real: Floats, made: Floats, rng: np.random.Generator) -> Ints:
    """For each made-up state, the column that ended the follow-up of a real row in that state."""
    events = np.nan_to_num(ends[:-1], nan=np.inf)
    first = np.vstack([events, np.full(len(real), np.finfo(float).max)]).argmin(axis=0)
    columns = np.empty(len(made), dtype=np.int64)
    for state in np.unique(made):
        columns[made == state] = rng.choice(first[real == state], np.sum(made == state))
    return columns


def _cells(source: Source, values: Floats, unit: str, step: str, table: RawTable) -> Any:
    """As dates or as numbers, with the unit in each cell if the table has it there."""
    name, rule = source
    if not rule.is_date:
        numbers = pd.Series(np.round(values * units.factor(unit, rule.unit), 9)).convert_dtypes()
        has_unit = rule.unit and table.columns[name].numbers(table.mark).unit
        return numbers.astype("string") + f" {rule.unit}" if has_unit else numbers
    dates = pd.to_datetime(pd.Series(values * units.factor(unit, "days")), unit="D").dt.round(step)
    return dates.dt.date if step == "D" else dates
