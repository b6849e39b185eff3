"""Headers of several rows, numbered columns, patients in columns, ARFF and packed files."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest

from tests.reading.helpers import assert_same, codes, read, score
from tests.simulate import patients
from workup.core.errors import DataError, OptionError
from workup.reading.formats import Source

TABLE = patients(120)
TEXT = TABLE.to_csv(index=False)
HEADER, BODY = TEXT.split("\n", 1)
NUMBERS = ",".join(map(str, range(1, TABLE.shape[1] + 1)))
MEASURED = TABLE[["age", "bmi", "glucose", "crp"]].assign(
    later=TABLE.glucose[::-1].to_numpy(), outcome=TABLE.outcome
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def reference():
    return read(TABLE)


@pytest.mark.parametrize(
    "text",
    [
        f"{NUMBERS}\n{TEXT}",
        f"Form 7\n{NUMBERS}\n{TEXT}",
        f"{HEADER}\n{NUMBERS}\n{BODY}",
        f"n{',120' * (TABLE.shape[1] - 1)}\nfilled{',118' * (TABLE.shape[1] - 1)}\n{TEXT}",
    ],
    ids=["above", "below a title", "below", "counts"],
)
def test_numbers_beside_the_header_are_neither_names_nor_a_patient(text, saved, reference):
    reading = read(saved(text))
    assert_same(reading, reference)
    assert reading.flow == {"read": 120}
    np.testing.assert_array_equal(score(reference, saved(text)).x, reference.cohort.x)


def test_a_first_patient_who_answered_one_two_three_four_stays(saved):
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (60, 4)), columns=[*"abcd"])
    answers.iloc[0] = [1, 2, 3, 4]
    assert len(Source(saved(answers.to_csv(index=False)), expected=["d"]).read()) == 60


def test_patients_above_a_header_that_was_sorted_in_are_not_skipped(saved):
    lines = BODY.splitlines()
    with pytest.raises(OptionError, match="no header"):
        read(saved("\n".join([*lines[:40], HEADER, *lines[40:]])))


def test_one_column_of_phrases_is_not_split_at_its_spaces(saved):
    table = Source(saved("chest pain\nat rest\non effort\n"), expected=["chest pain"]).read()
    assert table.columns["chest pain"].distinct == ["at rest", "on effort"]


GROUPED = ["Age", "Clinic SBP", "Clinic BMI", "Home SBP", "Home BMI"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Age,Clinic,,Home,,outcome\n,SBP,BMI,SBP,BMI,", GROUPED),
        ("Age,Clinic,,Home,,outcome\n,SBP,BMI,SBP,BMI", GROUPED),
        (",Clinic,,Home,,\nAge,SBP,BMI,SBP,BMI,outcome", GROUPED),
        ("Age,Clinic,Clinic,Home,Home,outcome\n,SBP,BMI,SBP,BMI,", GROUPED),
        ("Age,Clinic,Unnamed: 2,Home,Unnamed: 4,outcome\n,SBP,BMI,SBP,BMI,", GROUPED),
        ("Study 7,,,,,\nAge,Clinic,,Home,,outcome\n,SBP,BMI,SBP,BMI,\ny,mmHg,,mmHg,,", GROUPED),
        ("Age,Clinic,,Home,,outcome\nyears,SBP,BMI,SBP,BMI,yes/no", GROUPED),
        ("Age,Clinic,,Home,,outcome\n,SBP,BMI,DBP,CRP,", ["Age", "SBP", "BMI", "DBP", "CRP"]),
        (
            "Age,Clinic,Home,,,outcome\n,SBP,SBP,BMI,DBP,",
            ["Age", "Clinic SBP", "Home SBP", "Home BMI", "Home DBP"],
        ),
        (
            "Age,Glucose,,,,outcome\n,0,30,60,120,",
            ["Age", "Glucose 0", "Glucose 30", "Glucose 60", "Glucose 120"],
        ),
        (
            "Age,Left,,Right,,outcome\n,Arm,,Arm,,\n,SBP,DBP,SBP,DBP,",
            ["Age", "Left Arm SBP", "Left Arm DBP", "Right Arm SBP", "Right Arm DBP"],
        ),
    ],
)
def test_a_header_of_several_rows(header, names, saved):
    def written(table):
        return saved(f"{header}\n{table.to_csv(index=False, header=False)}")

    reading = read(written(MEASURED))
    assert reading.cohort.schema.names == names
    assert reading.flow == {"read": 120}
    assert "joined-header" in codes(reading)
    for count in (1, 2, 3, 120):
        new = score(reading, written(MEASURED[:count]))
        np.testing.assert_array_equal(new.x, MEASURED.iloc[:count, :5])


def test_new_patients_keep_a_groups_name_where_the_model_knows_it(saved):
    model = read(MEASURED.set_axis([*GROUPED, "outcome"], axis=1), drop=GROUPED[3:])
    new = saved("Age,Clinic,\n,SBP,BMI\n" + MEASURED.iloc[:, :3].to_csv(index=False, header=False))
    np.testing.assert_array_equal(score(model, new).x, model.cohort.x)


def test_a_patient_below_an_unnamed_column_is_not_part_of_the_header(saved):
    table = TABLE[["sex", "smoker", "outcome"]].assign(remark=["moved away"] + [""] * 119)
    path = saved(table.to_csv(index=False).replace("remark", ""))
    assert read(path).flow == {"read": 120}


def _turned(table):
    return table.set_index("patient").T


TURNED = {
    "plain": lambda t: _turned(t).to_csv(index_label="patient"),
    "empty corner": lambda t: _turned(t).to_csv(),
    "as R writes it": lambda t: _turned(t).to_csv(index_label=False),
    "semicolons": lambda t: _turned(t).to_csv(sep=";").replace(".", ","),
    "title": lambda t: "Clinic extract\n\n" + _turned(t).to_csv() + "Source: the registry\n",
    "no identifiers": lambda t: _turned(t).to_csv(header=False),
    "units": lambda t: _turned(t).assign(unit="mg").set_index("unit", append=True).to_csv(),
    "numbered": lambda t: _turned(t).reset_index().to_csv(),
}


@pytest.mark.parametrize("form", TURNED)
def test_patients_in_columns(form, saved, reference):
    reading = read(saved(TURNED[form](TABLE)))
    assert reading.cohort.schema == reference.cohort.schema
    np.testing.assert_array_equal(reading.cohort.x, reference.cohort.x)
    np.testing.assert_array_equal(reading.cohort.y, reference.cohort.y)
    assert "120 patients" in codes(reading)["patients-in-columns"].message
    for count in (1, 3, 120):
        new = saved(TURNED[form](TABLE[:count].drop(columns="outcome")))
        np.testing.assert_array_equal(score(reference, new).x, reference.cohort.x[:count])


@pytest.mark.parametrize("names", ["gene{}", "{}"])
@pytest.mark.parametrize("place", [0, 300])
def test_the_outcome_may_be_the_first_or_the_last_of_many_rows(names, place, saved):
    genes = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (40, 300)).round(2))
    table = genes.rename(columns=lambda k: names.format(400 + 2 * k))
    table.insert(place, "outcome", [0, 1] * 20)
    reading = read(saved(table.T.to_csv(header=False)))
    np.testing.assert_array_equal(reading.cohort.x, genes)


def test_a_last_column_of_totals_is_not_a_patient(saved):
    table = _turned(TABLE[["patient", "age", "glucose"]].assign(outcome=TABLE.outcome == "Yes"))
    table = table.astype(float).assign(Total=lambda t: t.sum(axis=1))
    assert read(saved(table.to_csv())).flow == {"read": 120}


def test_a_category_with_the_name_of_the_outcome_is_no_header(saved):
    table = TABLE.assign(smoker=["outcome", "other"] * 60)
    assert read(saved(TURNED["plain"](table))).flow == {"read": 120}


def test_a_frame_with_patients_in_columns(reference):
    assert_same(read(_turned(TABLE).rename_axis("patient").reset_index()), reference)


def test_a_line_that_lacks_a_patient_is_refused(saved):
    lines = TURNED["plain"](TABLE).splitlines()
    lines[3] = lines[3].rpartition(",")[0]
    with pytest.raises(DataError, match="Line 4 has 120 cells, but most have 121"):
        read(saved("\n".join(lines)))


def test_a_long_table_is_not_turned(saved):
    long = TABLE.melt("patient").sort_values("patient")[["variable", "patient", "value"]]
    table = Source(saved(long.to_csv(index=False)), expected=["outcome"]).read()
    assert list(table.columns) == ["variable", "patient", "value"]


ARFF = r"""% A study, it's said
@RELATION 'a study'

@attribute 'Age, in years' real [0, 120]
@ATTRIBUTE "doctor's note" string  % free text
@attribute stage{3, 1,
  2}
@attribute seen date "yyyy-MM-dd"
@attribute outcome {'not ill', ill}
@DATA
61, 'it\'s 5%, or so', 1, 2020-01-31, ill % checked
?,"x",?,?,'not ill', {1}
% a remark
{0 1.250, 1 'a, b', 4 ill}
{2 ?}
{}
40	plain	2	?	ill,
"""


@pytest.mark.parametrize(
    "content", [ARFF, ARFF.replace("\n", "\r\n"), gzip.compress(ARFF.encode())]
)
def test_arff(content, saved):
    table = Source(saved(content, "study.txt")).read()
    assert table.frame(table.columns).to_dict("list") == {
        "Age, in years": ["61", "", "1.250", "0", "0", "40"],
        "doctor's note": ["it's 5%, or so", "x", "a, b", "", "", "plain"],
        "stage": ["1", "", "3", "", "3", "2"],
        "seen": ["2020-01-31", "", "", "", "", ""],
        "outcome": ["ill", "not ill", "ill", "not ill", "not ill", "ill"],
    }
    types = {name: entry.type for name, entry in table.declared.items()}
    assert types == {"stage": "category", "seen": "date", "outcome": "category"}


def test_arff_gives_the_cohort_of_its_table(saved, reference):
    kinds = dict.fromkeys(TABLE, "string") | dict.fromkeys(TABLE.select_dtypes("number"), "numeric")
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    path = saved(f"@relation study\n{head}@data\n{BODY}", "study.arff")
    assert_same(read(path), reference)
    np.testing.assert_array_equal(score(reference, path).x, reference.cohort.x)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARFF + "1,2\n", "Line 18 of a.arff has 2 values for 5"),
        (ARFF + "{7 1}\n", "not a sparse row"),
        (ARFF + "{0 1, 2\n", "not a sparse row"),
        (ARFF + "{0 1}, {2.5}\n", "has a weight"),
        (ARFF.replace("string", "relational"), "does not read"),
        (ARFF.partition("@DATA")[0], "no rows"),
        ("@relation nothing\n", "declares no attribute"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_broken_arff_is_refused_with_its_cause(text, cause, saved):
    with pytest.raises(DataError, match=cause):
        read(saved(text, "a.arff"))


@pytest.mark.parametrize("level", [1, 5, 9])
def test_bzip2_at_any_level(level, saved, reference):
    assert_same(read(saved(bz2.compress(TEXT.encode(), level), "table.csv.bz2")), reference)
