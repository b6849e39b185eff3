"""Numbers, categories, dates and outcomes as people write them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reading.helpers import assert_same, codes, column, outcomes, read, score
from tests.simulate import patients
from workup.core.errors import DataError, OptionError, WorkupError
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.reading.numerals import numeral

TABLE = patients()


def with_cells(name, cells):
    values = TABLE[name].astype(object)
    values.iloc[: len(cells)] = cells
    return TABLE.assign(**{name: values})


def cycled(*values):
    return np.resize(np.array(values, dtype=object), len(TABLE))


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "1,5": 1.5,
        "1.234,5": 1234.5,
        "1,234.5": 1234.5,
        "1\u00a0234,5": 1234.5,
        "1'234": 1234,
        "12,34,567": 1234567,
        "0,125": 0.125,
        "−3": -3,
        "(3.5)": -3.5,
        "3-": -3,
        "1,2E+3": 1200,
        "< 5": 2.5,
        "≥90": 90,
        "90+": 90,
        "12 %": 12,
        "5.": 5,
    }.items(),
)
def test_numerals(text, value):
    assert numeral(text).point == numeral(text).comma == value


@pytest.mark.parametrize("text", ["1-2", "120/80", "12O", "2a", "1.2.3", "1,,2", "inf", ","])
def test_not_numerals(text):
    assert numeral(text) is None


@given(st.from_regex(r"-?[0-9]{1,5}(\.[0-9]{1,5})?", fullmatch=True))
def test_a_bare_number_is_read_like_a_padded_one(text):
    assert numeral(text) == numeral(f" {text}")


def test_columns_that_are_read_together_keep_their_own_marks_and_gaps():
    forms = ["{}".format, "{:.2f}".format, lambda value: str(value).replace(".", ",")]
    values = np.random.default_rng(0).normal(50, 5, (510, 40)).round(1)
    values[np.arange(510), np.arange(510) % 40] = np.nan
    table = {f"v{j}": list(map(forms[j % 3], column)) for j, column in enumerate(values)}
    reading = read(table := table | {"outcome": [0, 1] * 20})
    np.testing.assert_array_equal(reading.cohort.x, values.T)
    np.testing.assert_array_equal(score(reading, table).x, values.T)


def test_markers_of_a_gap_are_gaps_and_nothing_more():
    marks = ["?", "N/A", ".", "-", "NULL", " ", "#DIV/0!", "unknown", "None", "nan", ".a"]
    marked = read(with_cells("bmi", marks))
    assert_same(marked, read(with_cells("bmi", [None] * len(marks))))
    assert marked.odd_cells.empty


def test_typing_errors_are_gaps_and_are_listed_but_not_quoted():
    reading = read(with_cells("glucose", ["1O2", "see note", "inf", "99 mmol/l"]))
    glucose, values = column(reading, "glucose")
    assert glucose.kind == "number"
    assert np.flatnonzero(np.isnan(values)).tolist() == [0, 1, 2, 3]
    assert reading.odd_cells.iloc[0].tolist() == [1, "glucose", "1O2", "not a number"]
    assert "1O2" not in str(reading.summary())


def test_detection_limits_and_units():
    reading = read(with_cells("crp", ["<3", ">40"]).assign(bmi=TABLE.bmi.astype(str) + " kg/m2"))
    assert column(reading, "crp")[1][:2].tolist() == [1.5, 40]
    assert codes(reading)["detection-limit"].columns == ("crp",)
    np.testing.assert_array_equal(column(reading, "bmi")[1], TABLE.bmi)


def test_a_separator_that_could_be_either_is_never_guessed_in_silence():
    table = TABLE[["age", "outcome"]].assign(lab=[f"{1000 + 7 * n:,}" for n in TABLE.age])
    assert "ambiguous-numbers" in codes(read(table))
    told = read(table, decimal=",")
    assert "ambiguous-numbers" not in codes(told)
    np.testing.assert_allclose(column(told, "lab")[1], 1 + 0.007 * TABLE.age)
    np.testing.assert_array_equal(score(told, table[:1]).x, told.cohort.x[:1])


def test_spellings_of_a_category_are_one():
    rng = np.random.default_rng(0)
    messy = TABLE.assign(
        outcome=[rng.choice([v, v.upper(), f"{v.lower()} "]) for v in TABLE.outcome],
        smoker=[rng.choice([v, v.title(), f"\t{v}."]) for v in TABLE.smoker],
        sex=[rng.choice([v, v[0].upper()]) for v in TABLE.sex],
    )
    assert_same(read(messy), read(TABLE))


@pytest.mark.parametrize(
    ("levels", "ordered"),
    [
        (("None", "mild", "severe"), True),
        (("Stage I", "Stage II", "Stage IV"), True),
        (("<40", "40-59", "60+"), True),
        (("0", "1", "2", "3+"), True),
        (("1", "2", "2a", "3"), False),
        (("<50", ">=50"), False),
        (("-", "+"), False),
        (("AA", "Aa", "aa"), False),
        (("no", "once", "yes"), False),
        (("T1", "T2", "T10"), False),
        (("1", "2"), False),
    ],
)
def test_levels_and_their_order(levels, ordered):
    cells = cycled(*levels[::-1])
    described, values = column(read(TABLE.assign(kind=cells)), "kind")
    assert (described.levels, described.ordered) == (levels, ordered)
    assert [described.show(value) for value in values] == list(cells)


def test_options_override_the_reader():
    table = TABLE.assign(ward=cycled(3, 10, 7), crp=TABLE.crp.mask(TABLE.index < 4, 3.33))
    reading = read(
        table,
        categorical="WARD",
        ordinal="smoker=never,former,current",
        missing="crp=3.33",
        drop="sex",
        labels={"bmi": "Body mass index"},
        units={"bmi": "kg/m²"},
    )
    assert column(reading, "ward")[0].levels == ("3", "7", "10")
    assert column(reading, "smoker")[0].levels == ("never", "former", "current")
    assert column(reading, "bmi")[0].title == "Body mass index (kg/m²)"
    assert np.isnan(column(reading, "crp")[1]).sum() == 4
    assert reading.excluded["sex"] == "dropped"
    np.testing.assert_array_equal(score(reading, table).x, reading.cohort.x)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "outcme"}, "Did you mean 'outcome'"),
        ({"target": ""}, "--target"),
        ({"drop": "glucos"}, "Did you mean 'glucose'"),
        ({"drop": "age", "keep": "age"}, "both"),
        ({"positive": "Yess"}, "Did you mean 'Yes'"),
        ({"positive": ["Yes", "No"]}, "one class"),
        ({"ordinal": "smoker=never,former"}, "does not list 'current'"),
        ({"group_pattern": "x"}, "--group"),
        ({"group": "patient", "group_pattern": "("}, "regular expression"),
        ({"group": "patient", "group_pattern": "^Q"}, "does not match"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(OptionError, match=cause):
        read(TABLE, **options)


def test_ticks_and_blanks_are_two_categories():
    table = TABLE.assign(statin=cycled("x", None, None))
    reading = read(table)
    np.testing.assert_array_equal(column(reading, "statin")[1], table.statin.notna())
    np.testing.assert_array_equal(score(reading, table[:2]).x, reading.cohort.x[:2])


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%d%b%Y", "%Y%m%d", None]
)
def test_dates_are_set_aside_and_can_be_asked_for(form):
    dates = pd.Series(pd.date_range("2019-01-01", periods=len(TABLE), freq="5D"))
    cells = dates.dt.strftime(form) if form else (dates - pd.Timestamp("1899-12-30")).dt.days
    table = TABLE.assign(visit_date=cells)
    assert read(table).excluded["visit_date"] == "date"
    assert (read(table).values("visit_date") == dates).all()
    kept = read(table, keep="visit_date")
    assert (np.diff(column(kept, "visit_date")[1]) == 5).all()
    np.testing.assert_array_equal(score(kept, table[1:2]).x, kept.cohort.x[1:2])


def test_dates_that_could_be_read_either_way_are_not_guessed():
    with pytest.raises(DataError, match="day or the month"):
        read(TABLE.assign(seen=cycled("01/02/2024", "03/04/2024"))).values("seen")


@pytest.mark.parametrize(
    ("no", "yes"),
    [(0, 1), (-1, 1), (0.0, 1.0), (False, True), ("N", "Y"), ("negative", "Positive")],
)
def test_an_obvious_positive_class(no, yes):
    reading = read(TABLE.assign(outcome=TABLE.outcome.map({"No": no, "Yes": yes})))
    np.testing.assert_array_equal(reading.cohort.y, TABLE.outcome == "Yes")


def test_any_other_pair_must_be_named():
    table = TABLE.assign(outcome=TABLE.outcome.map({"No": 2.0, "Yes": 1.0}))
    with pytest.raises(OptionError, match=r"'1' \(120\) and '2' \(180\).*--positive"):
        read(table)
    assert read(table, positive=1).cohort.schema.outcome.labels == ("2", "1")
    lenient = prepare(table, ReadOptions(target="outcome"), need_positive=False)
    assert lenient.summary()["data"]["positive"] is None


def test_merged_positives():
    table = TABLE.assign(outcome=cycled(0, 1, 2, 0, 3))
    reading = read(table, positive=["1", 2, 3.0])
    assert reading.cohort.schema.outcome.labels == ("0", "1, 2 or 3")
    np.testing.assert_array_equal(outcomes(reading, table), table.outcome > 0)
    assert read(table).cohort.schema.outcome.labels == ("0", "1", "2", "3")


@pytest.mark.parametrize("positive", [(), "Yes"])
def test_rows_without_a_usable_outcome_are_left_out_and_counted(positive):
    table = with_cells("outcome", [None, "?", "unknown", "Yse"])
    reading = read(table, positive=positive)
    assert reading.flow == {"read": 300, "no outcome": 3, "rare outcome": 1}
    assert reading.rows.tolist() == list(range(5, 301))
    assert reading.ids.patient.tolist() == TABLE.patient[4:].tolist()
    assert len(reading.table) == 300
    assert "Yse" not in str(reading.summary())
    assert outcomes(reading, table)[:4].tolist() == [-1] * 4


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.assign(outcome="No"), "one class only"),
        (TABLE.assign(outcome=None), "is empty"),
        (TABLE.assign(outcome=TABLE.patient), "not a set of classes"),
        (TABLE.assign(outcome=TABLE.index < 3), "3 patients, and at least 5"),
        (pd.concat([TABLE.assign(outcome=TABLE.index < 3)] * 2), "3 patients"),
        (TABLE[["patient", "outcome"]], "No usable predictor"),
    ],
)
def test_tables_that_cannot_be_learnt_from(table, cause):
    with pytest.raises(DataError, match=cause):
        read(table)


def test_a_measurement_is_refused_as_classes():
    with pytest.raises(DataError, match="continuous"):
        read(TABLE.assign(outcome=TABLE.bmi), outcome_kind="classes")


CELLS = st.one_of(
    st.none(),
    st.floats(),
    st.integers(-(2**70), 2**70),
    st.sampled_from(["", "?", "1,5", "<3", "yes", "No", "1e400", "2020-01-31", "13/01/2020", "0"]),
    st.text(max_size=4),
)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.lists(CELLS, min_size=1, max_size=12), st.sampled_from(["x", "id", "date", "time", "bmi"])
)
def test_any_column_is_read_or_refused_and_new_patients_are_read_alike(cells, name):
    table = TABLE[["age", "outcome"]][:60].assign(**{name: cycled(*cells)[:60]})
    try:
        reading = read(table)
    except WorkupError:
        return
    assert not np.isinf(reading.cohort.x).any()
    for row in (0, 7):
        np.testing.assert_array_equal(score(reading, table[row:][:1]).x[0, 0], table.age[row])
    assert len(reading.table) == 60
