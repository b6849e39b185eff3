"""Whether there are enough events, and enough follow-up, for the horizons."""

import numpy as np

from workup.core.arrays import Bools
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.words import counted, percent
from workup.outcomes.time.censoring import is_known
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import CENSORED, incidence

FEW_FOLLOWED = 20
SHORT = 0.1
"""The chance of being followed to a horizon, below which a few patients stand for all."""
HEAVY = 0.5
"""The share of patients whose state at the horizon is not known."""


def findings(cohort: Cohort, followup: FollowUp, horizons: tuple[float, ...]) -> list[Finding]:
    """Of the events by the first horizon, and of the follow-up to each."""
    found, by = [], followup.span(horizons[0])
    events, predictors = _patients(cohort, cohort.cases), len(cohort.schema.columns)
    if cohort.patients < 100 or events < max(50, 5 * predictors):
        message = (
            f"The table is too small for a dependable model: {counted(cohort.patients, 'patient')}"
            f", {events:,} of them with the event by {by}, for {counted(predictors, 'predictor')}."
        )
        advice = "Expect wide intervals, and read the result as exploratory."
        found.append(Finding("small-sample", (), message, advice))
    if cohort.rate < 0.1:
        message = f"The event is rare: its risk by {by} is {percent(cohort.rate)}."
        advice = "Accuracy would mislead. Look at sensitivity, PPV and net benefit."
        found.append(Finding("rare-outcome", (cohort.schema.target,), message, advice, "note"))
    return found + _on_follow_up(cohort, followup, horizons)


def _on_follow_up(cohort: Cohort, followup: FollowUp, horizons: tuple[float, ...]) -> list[Finding]:
    y, column = cohort.y, tuple(name for name, _ in followup.ends)
    # The reverse Kaplan-Meier curve, with events first at tied times. `check` loads no SciPy.
    left = y[:, 1] == CENSORED
    reverse = np.column_stack([np.where(left, np.nextafter(y[:, 0], np.inf), y[:, 0]), left])
    chances = 1 - incidence(reverse, np.array(horizons))
    for horizon, chance in sorted(zip(horizons, chances, strict=True)):
        followed = _patients(cohort, y[:, 0] >= horizon)
        if chance < SHORT or (followed < FEW_FOLLOWED and chance < HEAVY):
            count = f"{followed:,}" if followed >= SMALLEST_GROUP else "fewer than five"
            message = (
                f"Follow-up is short for a risk by {followup.span(horizon)}: of "
                f"{cohort.patients:,} patients, {count} were still followed then."
            )
            advice = "The figures at that time lean on those few. An earlier --horizon is surer."
            return [Finding("short-follow-up", column, message, advice)]
    if (unknown := 1 - is_known(y, horizons[0]).mean()) > HEAVY:
        message = (
            f"Censoring is heavy: {unknown:.0%} of the patients were last seen, with no event, "
            f"before {followup.span(horizons[0])}."
        )
        advice = "The figures hold if those patients were no sicker or healthier than the rest."
        return [Finding("heavy-censoring", column, message, advice, "note")]
    return []


def _patients(cohort: Cohort, rows: Bools) -> int:
    return len(np.unique(cohort.patient[rows]))
