"""Each patient's state at the horizon, by which a cohort is described."""

from dataclasses import replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.censoring import is_case, is_known
from workup.outcomes.time.incidence import COMPETING
from workup.stats.masking import is_small

CASE, RULED_OUT, FREE, LOST = range(4)


def by_state(cohort: Cohort, horizon: float, span: str) -> Cohort:
    """With the states as its classes. Those without the event are joined until none is small."""
    y, outcome = cohort.y, cohort.schema.outcome
    is_ruled_out = (y[:, 1] == COMPETING) & (y[:, 0] <= horizon)
    found = [is_case(y, horizon), is_ruled_out, is_known(y, horizon)]
    state = np.select(found, [CASE, RULED_OUT, FREE], LOST)
    labels = [f"event by {span}", f"competing event by {span}", f"event-free at {span}"]
    labels.append(f"censored before {span}")
    for joined in (LOST, RULED_OUT):
        held = patients_by_code(state, cohort.patient, len(labels))
        if held[joined] and is_small(held[[FREE, joined]]).any():
            state[state == joined] = FREE
            labels[FREE] = outcome.labels[0]
    present, state = np.unique(state, return_inverse=True)
    states = Classes(outcome.target, tuple(labels[k] for k in present), label=outcome.title)
    return replace(cohort, schema=replace(cohort.schema, outcome=states), y=state)
