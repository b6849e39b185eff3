"""What the user or the file states of each column, and the round trip through a spreadsheet."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import workup
from workup.core.errors import OptionError, OutputError
from workup.predictor.patients import read_patients

QUICK = {"models": "lr", "studies": "compare", "effort": "quick", "jobs": 1}


def patients(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.integers(10, 90, rows)
    outcome = (rng.random(rows) < 1 / (1 + np.exp((50 - age) / 25))).astype(int)
    return pd.DataFrame(
        {
            "patient_id": np.arange(rows) + 1000,
            "age": age,
            "sex": rng.integers(1, 3, rows),
            "smoker": rng.choice(["c", "f", "n"], rows),
            "pain": rng.choice(["mild", "moderate", "severe"], rows),
            "protein": rng.choice(["-", "1+", "2+"], rows),
            "sbp": np.where(rng.random(rows) < 0.1, 999, rng.normal(130, 15, rows).round()),
            "length_of_stay": rng.integers(1, 20, rows) + 5 * outcome,
            "outcome": outcome,
        }
    )


def sheet(**rows):
    return pd.DataFrame([{"name": name, **said} for name, said in rows.items()]).fillna("")


def column(read, name):
    schema = read.cohort.schema
    return schema.columns[schema.index(name)], read.cohort.x[:, schema.index(name)]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("seed", range(3))
def test_a_written_dictionary_gives_the_same_cohort(tmp_path, suffix, seed):
    table, path = patients(seed=seed), tmp_path / f"dictionary.{suffix}"
    first = workup.check(table, target="outcome", write_dictionary=path, labels={"age": "=Âge"})
    again = workup.check(table, dictionary=path)
    assert again.cohort.schema == first.cohort.schema
    np.testing.assert_array_equal(again.cohort.x, first.cohort.x)
    assert again.excluded == {"patient_id": "identifier", "length_of_stay": "known-later"}
    assert again.dictionary == first.dictionary
    assert first.dictionary["sbp"].missing == ("999",)


@pytest.mark.parametrize(("name", "target"), [("pima", "Outcome"), ("parkinsons", "status")])
def test_the_round_trip_on_public_tables(shared, tmp_path, name, target):
    path = shared / "data" / f"{name}.csv"
    first = workup.check(path, target=target, write_dictionary=tmp_path / "d.csv")
    again = workup.check(path, dictionary=tmp_path / "d.csv")
    assert again.cohort.schema == first.cohort.schema
    np.testing.assert_array_equal(again.cohort.x, first.cohort.x)
    np.testing.assert_array_equal(again.cohort.groups, first.cohort.groups)


def test_a_dictionary_quotes_no_patient_and_runs_no_formula(tmp_path):
    table = patients().assign(name=[f"Person {k} Smith" for k in range(300)])
    table.loc[0, "smoker"] = "pipe"
    path = tmp_path / "d.xlsx"
    workup.check(table, target="outcome", write_dictionary=path, labels={"age": "=1+1"})
    cells = [cell for row in openpyxl.load_workbook(path).active for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    assert "=1+1" in [cell.value for cell in cells]
    assert not any("Smith" in cell.value or "pipe" in cell.value for cell in cells)


def test_a_dictionary_is_never_written_over(tmp_path):
    (path := tmp_path / "d.csv").write_text("mine")
    with pytest.raises(OutputError, match="exists already"):
        workup.check(patients(), target="outcome", write_dictionary=path)
    assert path.read_text() == "mine"


def test_amendments_overrule_the_checks_and_options_overrule_them():
    amended = sheet(
        length_of_stay={"role": "Predictor"},
        age={"role": "later"},
        sbp={"missing": "(none)", "label": "Systolic pressure", "unit": "mmHg"},
        sex={"type": "number"},
        smoker={"type": "ordered", "values": "n = never | f = former | c = current"},
    )
    read = workup.check(patients(), target="outcome", dictionary=amended)
    assert read.excluded == {"patient_id": "identifier", "age": "known-later"}
    assert column(read, "sbp")[0].title == "Systolic pressure (mmHg)"
    assert column(read, "sbp")[1].max() == 999
    assert column(read, "sex")[0].kind == "number"
    assert column(read, "smoker")[0].levels == ("never", "former", "current")
    read = workup.check(
        patients(), target="outcome", dictionary=amended, keep="age", drop="length_of_stay"
    )
    assert read.excluded == {"patient_id": "identifier", "length_of_stay": "dropped"}


@pytest.mark.parametrize(
    "values", ["1 = No | 2 = Yes", "1=No, 2=Yes", "1 = female; 2 = male", "1 = 2 | 2 = 3"]
)
def test_new_patients_may_give_codes_or_names(values):
    table = patients()
    named = sheet(sex={"values": values}, smoker={"values": "c = current | f = former | n = never"})
    read = workup.check(table, target="outcome", dictionary=named)
    schema = read.cohort.schema
    for new in (table, table.astype(str), schema.frame(read.cohort.x)):
        np.testing.assert_array_equal(read_patients(new, schema, read.profile).x, read.cohort.x)
    sex, codes = column(read, "sex")
    assert sex.levels[int(codes[table.sex == 1][0])] in ("No", "female", "2 (1)")


def test_the_outcome_takes_its_names_and_is_found_by_code():
    named = sheet(outcome={"role": "outcome", "values": "0 = Alive | 1 = Dead"})
    read = workup.check(table := patients(), dictionary=named, positive=1)
    assert read.cohort.schema.outcome.labels == ("Alive", "Dead")
    np.testing.assert_array_equal(read.cohort.y, table.outcome)
    np.testing.assert_array_equal(read.cohort.schema.outcome.encode(read.written), table.outcome)


def test_a_range_of_missing_codes_holds_for_new_patients():
    table = patients()
    read = workup.check(table, target="outcome", dictionary=sheet(age={"missing": "80 to 99"}))
    np.testing.assert_array_equal(np.isnan(column(read, "age")[1]), table.age >= 80)
    new = read_patients(table[:2].assign(age=["95.5", "79"]), read.cohort.schema, read.profile)
    np.testing.assert_array_equal(new.x[:, 0], [np.nan, 79])


def test_a_stated_follow_up_time_still_warns_of_censoring():
    stated = {"target": "outcome", "dictionary": sheet(sbp={"role": "follow up"})}
    assert workup.check(patients(), **stated).summary()["data"]["outcome"]["followup"] == "sbp"
    read = workup.check(patients(), **stated, outcome_kind="classes")
    assert read.excluded["sbp"] == "follow-up-time"
    assert "follow-up-time" in [finding.code for finding in read.findings]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"agee": {"role": "later"}}, "no such column"),
        ({"age": {"role": "predictr"}}, "the role of 'age' is 'predictr'"),
        ({"age": {"role": "later"}, "AGE": {"role": "predictor"}}, "two rows"),
        ({"sbp": {"missing": "98,99"}}, "two ways"),
        ({"smoker": {"type": "ordered"}}, "not in what order"),
        ({"sex": {"values": "1 = a | 1 = b"}}, "two names"),
        ({"sbp": {"missing": "777 888"}}, "fits no cell"),
        ({"sex": {"values": "m = Male | f = Female"}}, "holds any of"),
        ({"age": {"colour": "red"}}, "has the headings"),
    ],
)
def test_a_faulty_dictionary_is_refused(rows, message):
    with pytest.raises(OptionError, match=message):
        workup.check(patients(), target="outcome", dictionary=sheet(**rows))


def test_predictors_are_the_only_ones_and_their_codes_are_still_gaps():
    read = workup.check(patients(), target="outcome", predictors="sbp,length_of_stay")
    assert read.cohort.schema.names == ["sbp", "length_of_stay"]
    assert np.nanmax(column(read, "sbp")[1]) < 999
    assert (read.excluded["patient_id"], read.excluded["age"]) == ("identifier", "not-listed")


@pytest.mark.parametrize(
    ("rules", "query"),
    [
        (["age>=18"], "age >= 18"),
        (["age ≥ 18", "age < 65"], "18 <= age < 65"),
        (["sbp > 120"], "120 < sbp < 999"),
        (["age => 18"], "age >= 18"),
        (["sex = 2"], "sex == 2"),
        (["smoker != C"], "smoker != 'c'"),
        (["smoker in c, f"], "smoker != 'n'"),
        (["pain >= moderate"], "pain != 'mild'"),
    ],
)
def test_include_keeps_the_rows_that_pandas_does(rules, query):
    table = patients()
    read = workup.check(table, target="outcome", include=rules)
    np.testing.assert_array_equal(read.rows - 1, table.query(query).index)
    assert 2 * read.flow["read"] - sum(read.flow.values()) == len(read.cohort)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("adults", "cannot be"),
        ("age > 18 and sex = 1", "holds numbers"),
        ("age = >18", "cannot be|no column"),
        ("smoker > c", "no order"),
        ("smoker = pipe", "no row of smoker"),
        ("patient_id != 1003", "identifies patients"),
        ("age > 200", "No row meets"),
    ],
)
def test_a_faulty_rule_is_refused(rule, message):
    with pytest.raises(workup.WorkupError, match=message):
        workup.check(patients(), target="outcome", include=rule)


def test_a_saved_model_keeps_its_criteria(tmp_path):
    other = patients(seed=1).assign(patient_id=np.arange(300) + 5000)
    result = workup.run(patients(), target="outcome", include="age >= 18", **QUICK)
    result.model.save(tmp_path / "model.workup")
    model = workup.load(tmp_path / "model.workup")
    warned = model.predict(other).warnings.str.contains("only for patients with age >= 18")
    np.testing.assert_array_equal(warned, other.age < 18)
    assert workup.validate(model, other).validation.flow["scored"] == (other.age >= 18).sum()


def test_spss_gives_labels_and_every_missing_code(tmp_path):
    table = patients()
    table.loc[:19, "age"] = 97
    pyreadstat.write_sav(
        table,
        tmp_path / "t.sav",
        column_labels={"age": "Age at entry"},
        variable_value_labels={"smoker": {"c": "current", "f": "former", "n": "never"}},
        missing_ranges={"age": [{"lo": 95, "hi": 98}, 5]},
    )
    read = workup.check(tmp_path / "t.sav", target="outcome")
    assert column(read, "age")[0].label == "Age at entry"
    new = read_patients(table, read.cohort.schema, read.profile)
    np.testing.assert_array_equal(new.x, read.cohort.x)
    assert np.isnan(new.x[:, 0]).sum() == 20


def test_stata_gives_typed_numbers_and_dates_in_any_format(tmp_path):
    rng = np.random.default_rng(0)
    bmi = np.where(np.arange(300) < 30, 99.9, rng.normal(27, 4, 300).round(1))
    table = patients().assign(bmi=bmi, admitted=rng.integers(20000, 21000, 300))
    table.astype({"bmi": "float32"}).to_stata(tmp_path / "single.dta", write_index=False)
    read = workup.check(tmp_path / "single.dta", target="outcome", missing="bmi=99.9")
    np.testing.assert_array_equal(column(read, "bmi")[1], np.where(bmi == 99.9, np.nan, bmi))
    for form in ("%tdDD/NN/CCYY", "%tm"):
        pyreadstat.write_dta(table, tmp_path / "t.dta", variable_format={"admitted": form})
        assert workup.check(tmp_path / "t.dta", target="outcome").excluded["admitted"] == "date"


@pytest.mark.parametrize(
    "values",
    ["1 = Male | 2 = Female", "1: Male | 2: Female", "1, Male | 2, Female", "1 Male; 2 Female"],
)
def test_overruled_labels_hold_for_the_same_file_but_not_for_another_coding(tmp_path, values):
    table, swapped = patients(), {"sex": {1: "Female", 2: "Male"}}
    pyreadstat.write_sav(table, tmp_path / "own.sav", variable_value_labels=swapped)
    other = table.assign(sex=5 - 2 * table.sex + 4)
    labels = {"sex": {7: "Male", 5: "Female"}}
    pyreadstat.write_sav(other, tmp_path / "other.sav", variable_value_labels=labels)
    read = workup.check(
        tmp_path / "own.sav", target="outcome", dictionary=sheet(sex={"values": values})
    )
    sex, codes = column(read, "sex")
    np.testing.assert_array_equal(codes == sex.levels.index("Male"), table.sex == 1)
    for new in (tmp_path / "own.sav", table, tmp_path / "other.sav"):
        found = read_patients(new, read.cohort.schema, read.profile)
        np.testing.assert_array_equal(found.x, read.cohort.x)


def test_labels_that_are_numbers_survive_the_round_trip(tmp_path):
    path, labels = tmp_path / "t.dta", {"sex": {1: "0", 2: "1"}}
    pyreadstat.write_dta(patients(), path, variable_value_labels=labels)
    first = workup.check(path, target="outcome", write_dictionary=tmp_path / "d.csv")
    again = workup.check(path, dictionary=tmp_path / "d.csv")
    assert again.cohort.schema == first.cohort.schema
    found = read_patients(path, again.cohort.schema, again.profile)
    np.testing.assert_array_equal(found.x, first.cohort.x)


def test_predictors_of_one_outcome_are_not_confirmed_for_another(tmp_path):
    table = patients().assign(old=lambda t: t.age >= 60)
    workup.check(table, target="outcome", write_dictionary=tmp_path / "d.csv")
    read = workup.check(table, target="old", dictionary=tmp_path / "d.csv")
    assert (read.excluded["age"], read.excluded["outcome"]) == ("gives-outcome-away", "known-later")


@pytest.mark.parametrize("code", [888888, 1000000, 44444])
def test_a_repeated_code_far_beyond_a_measurement_is_a_gap(code):
    table = patients().replace({"sbp": {999: code}})
    values = column(workup.check(table, target="outcome"), "sbp")[1]
    np.testing.assert_array_equal(np.isnan(values), table.sbp == code)


def test_lines_that_describe_the_columns_are_no_header_and_no_patients(tmp_path):
    table = patients()
    above = ([name.title() for name in table], ["STRING"] * 9, ["1"] * 9)
    text = "".join("#" + "\t".join(row) + "\n" for row in above)
    (path := tmp_path / "t.txt").write_text(text + table.to_csv(sep="\t", index=False))
    read = workup.check(path, target="outcome")
    assert (list(read.written.columns), read.flow["read"]) == (list(table), 300)


def test_a_category_that_only_the_file_declares_may_still_name_people(tmp_path):
    table = patients()[["age", "sex", "outcome"]]
    names = [f"{a}_{b}" for a in ("Mary", "John", "Anna", "Paul") for b in ("Smith", "Jones")]
    head = (
        "$ a stray line\n@relation r\n@attribute age numeric\n@attribute sex {1,2}\n"
        f"@attribute outcome {{0,1}}\n@attribute surname {{{','.join(names)}}}\n@data\n"
    )
    rows = table.assign(surname=np.resize(names, 300)).to_csv(header=False, index=False)
    (path := tmp_path / "t.arff").write_text(head + rows)
    assert workup.check(path, target="outcome").cohort.schema.names == ["age", "sex"]


def test_a_group_that_names_an_occasion_tells_when_its_members_were_measured(tmp_path):
    table = patients()[["age", "sex", "outcome"]]
    rng = np.random.default_rng(1)
    table = table.assign(weight=rng.normal(80, 9, 300).round(), pulse=rng.integers(50, 99, 300))
    (path := tmp_path / "t.csv").write_text("Baseline,,,Day 90,\n" + table.to_csv(index=False))
    read = workup.check(path, target="outcome")
    assert read.excluded == {"weight": "known-later", "pulse": "known-later"}


@pytest.mark.parametrize("seed", range(10))
def test_a_long_tail_is_no_second_unit_but_a_second_hump_is(seed):
    rng, table = np.random.default_rng(seed), patients(800)
    tail = 0.5 + rng.lognormal(-0.6, 1.9, 800)
    humps = rng.lognormal(-0.2, 0.6, 800) * np.where(rng.random(800) < 0.3, 17.1, 1)
    for values, is_mixed in ((tail, False), (humps, True)):
        read = workup.check(table.assign(bilirubin=values.round(1)), target="outcome")
        assert ("mixed-units" in [finding.code for finding in read.findings]) == is_mixed
