"""Follow-up that was recorded wrongly. All the rows of one patient go wrong together."""

from dataclasses import replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.corruption import PERCENT, Corruption, even_draws
from workup.outcomes.time.horizon import times_of
from workup.outcomes.time.incidence import CENSORED, EVENT


class NoisyTimes(Corruption):
    """Each time is multiplied by a log-normal error, whose logarithm has this SD."""

    kind = "noisy-times"
    title = "Noise in the times"
    unit = PERCENT
    phrase = "noise of {amount} in the times"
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
    title = "Patients lost to follow-up"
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
