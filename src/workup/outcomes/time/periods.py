"""Rows that are periods or visits of one follow-up, which would each count as a whole one.

Two eyes or several tumours of one patient, each followed from the start, are no such rows.
"""

import numpy as np
import pandas as pd

from workup.checks.intervals import intervals, run_on
from workup.checks.screening import Screening
from workup.checks.timing_names import TIME, Name, read_names
from workup.core.arrays import Floats, Ints
from workup.core.errors import DataError
from workup.core.shell import quote
from workup.outcomes.column import UnclearOutcomeError
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.incidence import CENSORED

_CURE = (
    "Keep one row for each patient: the predictors at the start, the time to the first event or "
    "to last contact, and the status then."
)


def refuse(screening: Screening, followup: FollowUp, y: Floats) -> None:
    variables, patient, end = screening.variables, screening.patient, followup.ends[-1][0]
    names = read_names(list(variables), screening.choices.labels)
    starts = [start for start, stop in intervals(variables, names).items() if stop == end]
    start = followup.start[0] if followup.start else next(iter(starts), None)
    if start:
        first, last = (
            (v.in_days(screening.table.mark) if v.kind == "date" else v).values
            for v in (variables[start], variables[end])
        )
        if _are_chained(first, last, patient):
            raise DataError(
                f"A patient's follow-up is cut into several rows, each from {start} to {end}. "
                "workup predicts from one moment, so predictors cannot change over time.",
                _CURE,
            )
        if not followup.start and np.nanmax(first) > 0:
            raise UnclearOutcomeError(
                f"Follow-up ends at {end}, but for some patients it begins only at {start}.",
                [start, end],
                [("To count from each patient's own start", {"followup": (start, end)})],
            )
    if patient.max() + 1 == len(patient):
        return
    rows = pd.DataFrame({"time": y[:, 0], "ended": y[:, 1] != CENSORED, "patient": patient})
    own = rows.groupby("patient").time
    rows = rows.assign(count=own.transform("size"), last=own.transform("max"))
    several = rows[rows["count"] > 1]
    varied = several[own.transform("min")[several.index] < several["last"]]
    is_last, whole = varied.time == varied["last"], rows.drop_duplicates("patient")
    if varied.ended.sum() >= 10 and is_last[varied.ended].mean() > 0.98:
        raise DataError(
            f"A patient has a row for each visit or period: {followup.origin} rises from row to "
            "row, and only the last can hold the event.",
            _CURE,
        )
    if len(varied) < 0.1 * len(several) and whole["count"].nunique() > 2 and np.ptp(y[:, 0]):
        together = np.corrcoef(whole["count"].rank(), whole["last"].rank())[0, 1]
        if together > max(0.3, 4 / np.sqrt(len(whole))):
            raise DataError(
                "Patients who were followed for longer have more rows, so most rows were measured "
                f"during {followup.origin}, and not at its start.",
                _first_visits(screening, names) or _CURE,
            )


def _are_chained(start: Floats, end: Floats, patient: Ints) -> bool:
    """Rows begin where the same patient's last ended, whether or not a column names patients."""
    order = np.lexsort((start, patient))
    own = (np.diff(patient[order]) == 0) & (start[order][1:] >= end[order][:-1])
    return bool(own.sum() >= 3) or run_on(start, end)


def _first_visits(screening: Screening, names: dict[str, Name]) -> str:
    """The rule that picks them, if a column counts the visits or their days."""
    patient = screening.patient
    for name, v in screening.variables.items():
        if v.kind == "number" and v.filled and names[name].has(TIME | {"visit", "wave", "period"}):
            first = np.bincount(patient[v.codes == 0], minlength=patient.max() + 1)
            if np.mean(first == 1) > 0.9:
                rule = quote(f"{name} <= {v.distinct[0]:g}")
                return f"To predict from the first visit, add --include {rule}."
    return ""
