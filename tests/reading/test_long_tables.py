"""A long table becomes one row a patient, and a wide table with visits does not."""

import numpy as np
import pandas as pd
import pytest

from tests.reading.layouts import (
    cells,
    melted,
    new,
    notes,
    numbers,
    people,
    predictors,
    raw,
    trained,
)
from workup.core.errors import DataError
from workup.reading.layouts import is_reshaped, reshape

P = people()
TESTS = ["age", "sbp", "bmi"]


def assert_wide(table, frame=P):
    for name in TESTS:
        np.testing.assert_array_equal(numbers(table, name), frame[name])


@pytest.mark.parametrize(
    "names",
    [
        ("test", "value", "patient_id"),
        ("test", "result", "name"),
        ("PARAMCD", "AVAL", "USUBJID"),
        ("label", "valuenum", "hadm_id"),
        ("Laborparameter", "Messung", "id"),
    ],
)
def test_each_test_becomes_a_column(names):
    table = trained(melted(P, *names))
    assert_wide(table)
    assert predictors(table) == TESTS
    np.testing.assert_array_equal(numbers(table, "outcome"), P.outcome)
    assert notes(table)["long-table"].level == "note"


def test_the_outcome_can_be_one_of_the_tests():
    long = P.melt("record_id")
    for table in (trained(long), new(long, TESTS)):
        assert_wide(table)
        np.testing.assert_array_equal(numbers(table, "outcome"), P.outcome)


def test_a_patients_own_columns_stay_and_a_results_own_go():
    long = melted(P).assign(
        sex=lambda t: t.patient_id % 2,
        unit=lambda t: t.test.map({"age": "years", "sbp": "mmHg", "bmi": "kg/m2"}),
        ref_high=lambda t: t.test.map({"age": 99, "sbp": 140, "bmi": 25}),
        flag=lambda t: np.where(t.value > 150, "H", None),
        comment=lambda t: np.where(t.index == 7, "haemolysed", None),
    )
    table = trained(long)
    assert predictors(table) == ["sex", *TESTS]
    assert table.declared["sbp"].unit == "mmHg"


@pytest.mark.parametrize(
    ("time", "first", "later"),
    [
        ("date", "2024-01-31", "2024-02-02"),
        ("charttime", "2024-01-31 23:00", "2024-02-01 23:30"),
        ("day", 0, 3),
        ("visit", "Baseline", "Week 4"),
        ("Time", "00:07", "30:10"),
    ],
)
def test_only_the_first_occasion_predicts(time, first, later):
    late = melted(P.assign(lactate=4.5)).assign(**{time: later}, value=lambda t: t.value + 1000)
    long = pd.concat([late, melted(P).assign(**{time: first})])
    table = trained(long)
    assert_wide(table)
    assert predictors(table) == TESTS
    assert "240 results from after the first" in notes(table)["long-table"].message
    assert_wide(new(long, TESTS))


def test_a_missed_first_visit_is_not_filled_from_the_second():
    long = pd.concat([melted(P).assign(visit=2), melted(P[1:]).assign(visit=1)])
    assert cells(trained(long), "sbp")[:2] == ["", f"{P.sbp[1]:.1f}"]


def test_each_admission_has_a_row():
    long = melted(P, patient="hadm_id").assign(subject_id=lambda t: t.hadm_id // 2)
    assert_wide(trained(long))


def test_a_stray_unit_is_a_gap_and_a_rare_test_is_not_named():
    long = melted(P).assign(unit=lambda t: np.where(t.index == 1, "kPa", t.test))
    long.loc[len(long)] = [1, P.outcome[0], "karyotype", 47, ""]
    table = trained(long)
    assert cells(table, "sbp")[0] == ""
    assert "karyotype" not in f"{list(table.columns)}{table.notes}"


@pytest.mark.parametrize(
    ("long", "cause"),
    [
        (pd.concat([melted(P), melted(P).assign(value=1)]), "no date says which came first"),
        (melted(P).assign(outcome=lambda t: t.index % 2), "differ in 'outcome'"),
        (melted(P).assign(unit=lambda t: np.where(t.index % 2, "mg", "g")), "more than one unit"),
        (melted(P).assign(day=lambda t: t.index), "not done at a patient's first day"),
        (melted(P).assign(patient_id=lambda t: t.patient_id.mask(t.index == 4)), "Row 5 has no"),
    ],
)
def test_what_cannot_be_decided_is_refused_by_name(long, cause):
    with pytest.raises(DataError, match=f"This is a long table.*{cause}"):
        trained(long)


def with_visits(**columns):
    rng = np.random.default_rng(1)
    frame = P.loc[P.index.repeat(3), ["record_id", "age", "outcome"]]
    made = {n: rng.normal(9, 2, 180).round(1) if v is None else v * 60 for n, v in columns.items()}
    return frame.assign(**made)


@pytest.mark.parametrize(
    "frame",
    [
        with_visits(visit=[1, 2, 3], sbp=None, hr=None),
        with_visits(visit=["baseline", "week 4", "week 8"], value=None),
        with_visits(name=["pre", "post", "follow-up"], value=None),
        with_visits(test=["ecg", "echo", "mri"], result=None, sbp=None),
        with_visits(drug=["a", "b", "placebo"], value=None),
        with_visits(eye=["left", "right", "left"], pressure=None),
        P.assign(test=["ecg", "echo"] * 30, result=P.bmi),
    ],
)
def test_a_wide_table_with_visits_is_left_alone(frame):
    table = raw(frame)
    assert reshape(table, "outcome", {}) is table


@pytest.mark.parametrize("names", [("test", "value"), ("Laborparameter", "Messung")])
@pytest.mark.parametrize("count", [1, 60])
def test_new_patients_get_the_same_columns(names, count):
    long = melted(P[:count], *names).drop(columns="outcome")
    assert is_reshaped(raw(long), TESTS)
    assert_wide(new(long, TESTS), P[:count])
    assert not is_reshaped(raw(P), TESTS)


def test_a_test_that_nobody_had_is_a_gap_in_a_few_patients_and_absent_from_many():
    assert cells(new(melted(P[:1]), [*TESTS, "crp"]), "crp") == [""]
    assert "crp" not in new(melted(people(100)), [*TESTS, "crp"]).columns


def test_what_is_never_dated_holds_from_the_start():
    assert_wide(trained(melted(P).assign(day=lambda t: t.test.map({"sbp": 0, "bmi": 0}))))
    long = pd.concat([melted(P), melted(P).query("test == 'sbp'").assign(value=1)])
    days = [*[None, 0, 0] * len(P), *[9] * len(P)]
    assert_wide(trained(long.assign(day=days)))


def test_a_wide_table_that_lacks_a_predictor_is_not_taken_for_a_long_one():
    assert not is_reshaped(raw(P.assign(diagnosis="diabetes")), ["age", "diabetes"])


def test_words_for_some_tests_and_numbers_for_others_show_a_long_table():
    frame = P[["record_id", "outcome", "age"]].assign(sex="male", smoker="never")
    assert predictors(trained(melted(frame, "what", "answer"))) == ["age", "sex", "smoker"]
