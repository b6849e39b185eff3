"""What laboratory systems and spreadsheets do to numbers and to files."""

import numpy as np
import pytest

from tests.reading.helpers import assert_same, column, read
from tests.simulate import patients

TABLE = patients(120).drop(columns="patient")
TEXT = TABLE.to_csv(index=False)


@pytest.mark.parametrize(
    ("usual", "high"),
    [
        ("{}", "{} H"),
        ("{} L", "{}H"),
        ("{}", "{}*"),
        ("{}", "~{}"),
        ("{} (normal)", "{} (high)"),
        ("{} mg/L", "{} mg/L H"),
        ("{} x10^9/L", "{} x10^9/L ↑"),
        ("{} mL/min/1.73m2", "{}"),
        ("'{}", '="{}"'),
        ("{}", "{} or more"),
    ],
)
def test_flags_and_units_leave_the_number(usual, high):
    cells = [(high if value > 10 else usual).format(value) for value in TABLE.crp]
    np.testing.assert_array_equal(column(read(TABLE.assign(crp=cells)), "crp")[1], TABLE.crp)


def test_litres_among_millilitres_are_not_taken_for_a_flag():
    cells = ["2 L", *(f"{10 * age} mL" for age in TABLE.age[1:])]
    assert column(read(TABLE.assign(volume=cells)), "volume")[1][0] == 2000


@pytest.mark.parametrize(("form", "whole", "parts"), [("{}+{}", 30, 7), ("{}'{}\"", 4, 12)])
def test_weeks_and_days_and_feet_and_inches(form, whole, parts):
    count = np.random.default_rng(0).integers(0, 30, len(TABLE))
    cells = [form.format(whole + k // parts, k % parts) for k in count]
    values = column(read(TABLE.assign(v=cells)), "v")[1]
    np.testing.assert_allclose(values, whole + count / parts, atol=0.005)


@pytest.mark.parametrize(
    "text",
    [
        TEXT + "\nNote: BMI, glucose at baseline\n* exported by hand\n",
        TEXT + "Of age, sex, bmi, glucose, crp, smoking, diet, and sleep, most were asked\n",
        TEXT + "Summe,,3100,13000,900,,\nMittelwert,,27,110,8,,\n",
        "".join(f'"{line}"\n' for line in TEXT.splitlines()),
    ],
    ids=["note", "long note", "totals", "each line one cell"],
)
def test_the_same_cohort(text, tmp_path):
    (path := tmp_path / "table.csv").write_text(text)
    assert_same(read(path), read(TABLE))
