"""Simulated REDCap exports and long tables, and shorthand for reshaping them."""

import numpy as np
import pandas as pd

from workup.reading.formats import Source
from workup.reading.layouts import reshape, reshape_new

EVENT, FORM, INSTANCE = (
    f"redcap_{name}" for name in ("event_name", "repeat_instrument", "repeat_instance")
)


def raw(frame):
    """As a CSV file would be read: all text."""
    return Source(frame.convert_dtypes().astype("string").fillna("")).read()


def trained(frame, target="outcome", declared=None):
    return reshape(raw(frame), target, {} if declared is None else declared)


def new(frame, predictors, target="outcome"):
    return reshape_new(raw(frame), predictors, target)


def predictors(table, target="outcome"):
    aside = {name for name, entry in table.declared.items() if entry.role}
    return [name for name in table.columns if name not in {target, *aside}]


def cells(table, name):
    return table.columns[name].at(np.arange(len(table)))


def numbers(table, name):
    return table.columns[name].numbers(".").values


def notes(table):
    return {finding.code: finding for finding in table.notes}


def people(n=60, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "record_id": np.arange(1, n + 1),
            "age": rng.integers(30, 90, n),
            "sbp": rng.integers(100, 180, n),
            "bmi": rng.normal(27, 3, n).round(1),
            "outcome": rng.integers(0, 2, n),
        }
    )


def stacked(*parts):
    """Rows of several events or forms, in REDCap's order of rows and columns."""
    table = pd.concat(parts).sort_values("record_id", kind="stable").reset_index(drop=True)
    first = [name for name in ("record_id", EVENT, FORM, INSTANCE) if name in table]
    return table[[*first, *table.columns.drop(first)]]


def at(event, frame, **fields):
    return pd.DataFrame({"record_id": frame.record_id, EVENT: event, **fields})


def study(frame, first="baseline_arm_1", last="day_90_arm_1"):
    """Pressure is taken at both events. It is 1,000 higher at the last, to show any leak."""
    vitals = {"sbp": frame.sbp, "vitals_complete": 2}
    return stacked(
        at(first, frame, age=frame.age, intake_complete=2, **vitals),
        at(
            last,
            frame,
            **vitals | {"sbp": frame.sbp + 1000},
            weight=80,
            outcome=frame.outcome,
            status_complete=2,
        ),
    )


def melted(frame, test="test", value="value", patient="patient_id"):
    wide = frame.rename(columns={"record_id": patient})
    long = wide.melt([patient, "outcome"], var_name=test, value_name=value)
    return long.sort_values(patient, kind="stable").reset_index(drop=True)
