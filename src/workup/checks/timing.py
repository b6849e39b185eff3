"""What was known when: the columns that cannot be known at the moment of prediction."""

import numpy as np

from workup.checks import target_leakage
from workup.checks.crosstable import CrossTable
from workup.checks.notices import Messages, Notices
from workup.core.arrays import Ints
from workup.reading.choices import Choices
from workup.reading.variables import Variable

WORDING: Messages = {
    "gives-outcome-away": (
        "warning",
        "Set aside for giving the outcome away: {columns}.",
        "If it is truly known before the outcome, add --keep {first}.",
    ),
    "follow-up-time": (
        "warning",
        "Set aside as follow-up time, which is not known when one predicts: {columns}. The outcome "
        "is subject to censoring: patients who left early count as free of the event, though they "
        "may have had it since.",
        "Define the outcome at a fixed horizon, or use survival analysis. If it is known at the "
        "start, add --keep {first}.",
    ),
    "separable-classes": (
        "warning",
        "Each of these alone tells the classes apart almost without error: {columns}. Since other "
        "measurements do nearly as well, they were kept.",
        "Check that they were measured before the outcome, and alike in all classes.",
    ),
    "dominant-column": (
        "warning",
        "One column may carry most of the result: {columns}.",
        "Check that it is known at the moment of prediction. If not, add --drop {first}.",
    ),
}


def set_aside_later(
    variables: list[Variable], y: Ints, patient: Ints, choices: Choices, notices: Notices
) -> None:
    """`variables` are all but the outcome and the identifiers, whether set aside already or not."""
    crossed = _crossed(notices.remaining(variables), y, patient)
    for name, column in crossed.items():
        if target_leakage.is_follow_up(column, choices.target):
            notices.set_aside(name, "follow-up-time")
    found, separating = target_leakage.find([crossed[v.name] for v in notices.remaining(variables)])
    for name, how in found.items():
        notices.set_aside(name, "gives-outcome-away", how)
    for name in separating:
        notices.note(name, "separable-classes")


def note_dominant(predictors: list[Variable], y: Ints, patient: Ints, notices: Notices) -> None:
    for name in target_leakage.dominant(list(_crossed(predictors, y, patient).values())):
        notices.note(name, "dominant-column")


def _crossed(variables: list[Variable], y: Ints, patient: Ints) -> dict[str, CrossTable]:
    strata = int(y.max()) + 1
    rows = np.unique(patient * strata + y, return_index=True)[1]
    return {v.name: CrossTable.of(v, y, rows, strata) for v in variables}
