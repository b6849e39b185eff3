"""Follow-up that was recorded wrongly. All the rows of one patient go wrong together."""

from dataclasses import replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.corruption import PERCENT, Corruption, even_draws
from workup.core.outcome import Rewritten
from workup.core.schema import Column
from workup.outcomes.time import units
from workup.outcomes.time.follow_up import FollowUp, Source
from workup.outcomes.time.horizon import times_of
from workup.outcomes.time.incidence import CENSORED, EVENT
from workup.reading.table import RawTable


class NoisyTimes(Corruption):
    """Each time is multiplied by a log-normal error, whose logarithm has this SD."""

    kind = "noisy-times"
    title = "Noise in the times"
    unit = PERCENT
    phrase = "follow-up times off by about {amount}"
    axis = "relative error of a time"
    limits = (0.0, 3.0)
    levels = (0.1, 0.2, 0.3, 0.5, 1.0)
    changes_outcome = True

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        errors = np.exp(self.level * rng.normal(size=rows.patients))[rows.patient]
        return replace(rows, y=np.column_stack([rows.y[:, 0] * errors, rows.y[:, 1]]))


class MissedEvents(Corruption):
    """A share of the events is recorded as the end of follow-up, with no event."""

    kind = "missed-events"
    title = "Missed events"
    unit = PERCENT
    phrase = "{amount} of events missed"
    axis = "share of events"
    levels = (0.05, 0.1, 0.2, 0.3, 0.4)
    changes_outcome = needs_positive = True

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        time, state = rows.y.T
        at, having = np.ones(rows.patients), np.unique(rows.patient[state == EVENT])
        at[having] = even_draws(rng, having.shape)
        is_missed = (state == EVENT) & (at[rows.patient] < self.level)
        return replace(rows, y=np.column_stack([time, np.where(is_missed, CENSORED, state)]))


class LostToFollowUp(Corruption):
    """A share of the patients would leave at a random time before the horizon, and is censored
    then unless their follow-up had already ended."""

    kind = "lost-to-follow-up"
    title = "Lost to follow-up"
    unit = PERCENT
    phrase = "{amount} of patients lost to follow-up"
    axis = "share of patients"
    levels = (0.1, 0.2, 0.3, 0.5, 0.7)
    changes_outcome = True

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        horizon = times_of(rows)[0]
        leaves = even_draws(rng, (rows.patients,)) < self.level
        end = np.where(leaves, horizon * (1 - rng.random(rows.patients)), np.inf)[rows.patient]
        censored = np.column_stack([end, np.full(len(rows), CENSORED)])
        return replace(rows, y=np.where((end < rows.y[:, 0])[:, None], censored, rows.y))


def rewritten(
    followup: FollowUp, table: RawTable, before: Floats, after: Floats
) -> list[Rewritten]:
    """The columns in which a follow-up ends, such that reading them again gives `after`.

    The start stays. An event's column moves with it, and is emptied where the event is lost. What
    came later, such as the last contact, is never left before it.
    """

    def values(source: Source) -> Floats:
        """As the table has them: a date in days, and a number in its column's own unit."""
        unit = "days" if source[1].is_date else source[1].unit
        return FollowUp(Column(source[0], unit=unit), (source,)).times(replace(table, declared={}))

    def scale(source: Source) -> float:
        """From those to the unit of the follow-up."""
        return units.factor("days" if source[1].is_date else source[1].unit, followup.column.unit)

    start = values(followup.start) * scale(followup.start) if followup.start else 0.0
    is_changed, is_censored = (before != after).any(axis=1), after[:, 1] == CENSORED
    found, is_placed = [], np.zeros(len(after), dtype=bool)
    for source in followup.ends:
        old, is_last = values(source), source is followup.ends[-1]
        old_end, end = ((start + y[:, 0]) / scale(source) for y in (before, after))
        was_end = np.isclose(old, old_end, rtol=0, atol=1e-6)
        new = np.where(was_end, end, np.maximum(old, end))
        if is_last:
            new = np.where(is_placed, new, end)
        else:
            new[is_censored] = np.nan
            is_placed |= was_end & ~is_censored
        column = Column(source[0], is_date=source[1].is_date)
        found.append((column, old, np.where(is_changed, new, old)))
    return found
