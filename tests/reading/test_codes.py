"""Cells that look like numbers or gaps and are neither, in training and in new patients."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.reading.helpers import codes, column, read, score
from tests.simulate import patients
from workup.reading.cells import Cells
from workup.reading.clinical_codes import is_coded_diagnosis
from workup.reading.code_systems import ATC, ICD9, ICD10, OPCS, lineage
from workup.reading.labelled import unanswered
from workup.reading.table import RawTable
from workup.reading.variables import variable

TABLE = patients()[["age", "bmi", "outcome"]]
N = len(TABLE)


def drawn(*values, p=None):
    return np.random.default_rng(0).choice(np.array(values, dtype=object), N, p=p)


def learnt(name, cells, **options):
    """The reading and the column, once it is clear that new patients are read alike."""
    table = TABLE.assign(**{name: cells})
    reading = read(table, **options)
    np.testing.assert_array_equal(score(reading, table).x, reading.cohort.x)
    return reading, *column(reading, name)


def shown(reading, name, *cells):
    """What each of these cells is for a new patient."""
    described = column(reading, name)[0]
    rows = (score(reading, TABLE[:1].assign(**{name: [cell]})) for cell in cells)
    return [described.show(row.x[0, -1]) for row in rows]


def diagnoses(form="{}{:02}.{}"):
    rng = np.random.default_rng(1)
    rare = [form.format(rng.choice(list("CIJNA")), *rng.integers([60, 6])) for _ in range(N - 60)]
    return rng.permutation([form.format("I", 21, 0)] * 60 + rare)


@pytest.mark.parametrize("name", ["icd9_code", "procedure_code", "v"])
def test_zeros_tell_codes_apart(name):
    levels = ("0117", "117", "345.1", "345.10")
    reading, described, _ = learnt(name, cells := drawn(*levels))
    assert sorted(described.levels) == sorted(levels)
    assert shown(reading, name, *levels) == list(levels)
    assert reading.table[name].tolist() == list(cells)
    # Stored as a number, it could be either.
    assert shown(reading, name, 117.0, 345.1) == ["not measured"] * 2


def test_a_code_that_lost_its_zeros_is_found_if_only_one_fits():
    reading, described, _ = learnt("ward_code", drawn("0012", "0340", "1200"))
    assert described.levels == ("0012", "0340", "1200")
    assert shown(reading, "ward_code", 12, "340") == ["0012", "0340"]


def test_an_unseen_code_is_not_taken_for_one_with_more_zeros():
    reading = learnt("drg_code", drawn("0117", "486", "345.10"))[0]
    assert shown(reading, "drg_code", "117", "345.1", "486.0") == [*["not measured"] * 2, "486"]


def test_categories_with_a_unit_are_known_again():
    described = learnt("dose", drawn("5 mg", "10 mg", "1 g"), categorical="dose")[1]
    assert set(described.levels) == {"5 mg", "10 mg", "1 g"}


@pytest.mark.parametrize("form", ["{:04.0f}", "{:.2f}", "{:07.2f}"])
def test_a_padded_measurement_is_a_number(form):
    values = drawn(*range(90, 180, 5))
    np.testing.assert_array_equal(learnt("v", list(map(form.format, values)))[2], values)


@pytest.mark.parametrize(
    ("cell", "system", "line"),
    [
        ("i2101", ICD10, ("I21.01", "I21.0", "I21", "Circulatory diseases")),
        ("D49.0 Digestive neoplasm", ICD10, ("D49.0", "D49", "Neoplasms")),
        ("D50†", ICD10, ("D50", "Blood diseases")),
        ("T81.4XXA", ICD10, ("T81.4XXA", "T81.4", "T81", "Injury and poisoning")),
        ("4280", ICD10, ("428.0", "428", "Circulatory diseases")),
        ("38.9", ICD9, ("038.9", "038", "Infectious diseases")),
        ("E8791", ICD9, ("E879.1", "E879", "External causes")),
        ("V45", ICD9, ("V45", "Contact with health services")),
        ("C09AA05", ATC, ("C09AA05", "C09AA", "C09A", "C09", "ATC group C")),
        ("C49A0", ICD10, ("C49.A0", "C49.A", "C49", "Neoplasms")),
        ("W371", OPCS, ("W37.1", "W37", "Chapter W")),
        ("0", ICD9, ()),
        ("999", ICD10, ()),
        ("sepsis", ICD10, ()),
    ],
)
def test_a_code_has_ever_wider_groups(cell, system, line):
    assert lineage(cell, system) == line


@pytest.mark.parametrize("form", ["{}{:02}.{}", "{}{:02}{}"])
def test_rare_diagnoses_join_their_chapter(form):
    reading, described, _ = learnt("diagnosis", diagnoses(form), categorical="diagnosis")
    common = form.format("I", 21, 0)
    assert len(described.levels) == 6
    assert "codes-grouped" in codes(reading)
    assert shown(reading, "diagnosis", "I21.0", "i210", "I99.8", "D10", "O80", "NA") == [
        *(common, common, "Circulatory diseases (other)", "Neoplasms"),
        *("not measured", "not measured"),
    ]
    assert shown(reading, "diagnosis", *described.levels) == list(described.levels)
    saved = " ".join(reading.profile.rules[-1].spellings).upper()
    assert {code for code in diagnoses(form) if code in saved} == {common}


@pytest.mark.parametrize(("name", "group"), [("atc3", "ATC group C"), ("opcs", "Chapter C")])
def test_drugs_and_operations_are_not_called_diseases(name, group):
    cells = [code.replace("I", "B") for code in diagnoses("{}{:02}")]
    reading = learnt(name, cells, categorical=name)[0]
    assert shown(reading, name, "C99") == [group]


@pytest.mark.parametrize("as_numbers", [False, True])
def test_icd9_codes_are_no_measurement(as_numbers):
    rng = np.random.default_rng(0)
    cells = [*["250.83"] * 60, *map(str, rng.integers(390, 520, N - 80)), *["V57", "V58"] * 10]
    cells = pd.to_numeric(cells, errors="coerce") if as_numbers else cells
    reading = learnt("diag_1", rng.permutation(cells))[0]
    found = shown(reading, "diag_1", 250.83, "41401", "486")
    assert found == ["250.83", "Circulatory diseases", "Respiratory diseases"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("v", diagnoses(), True),
        ("dx2", diagnoses("{}{:02}{}"), True),
        ("v", drawn("250.83", "428", "V57", "E909", "38"), True),
        ("atc", drawn("C09AA05", "N02BE01", "A10BA02"), True),
        ("patient_id", diagnoses(), False),
        ("code", [f"P{k:03}" for k in range(N)], False),
        ("v", [f"{'ABCDEFGH'[k % 8]}{k:02}" for k in range(N)], False),
        ("v", [f"{'ABCDEF'[k % 6]}{k // 18 + 1:02}" for k in range(N)], False),
        ("icd", drawn(0, 1), False),
        ("diagnosis", drawn("M", "B"), False),
        ("platelets_at_diagnosis", drawn(*range(150, 400, 25)), False),
        ("diag", range(8300, 8300 + 7 * N, 7), False),
    ],
)
def test_what_is_a_coded_diagnosis(name, cells, expected):
    table = RawTable({name: Cells.of(list(cells))})
    assert is_coded_diagnosis(variable(table, name)) is expected


@pytest.mark.parametrize(
    "levels",
    [
        ("-", "1+", "2+", "3+"),
        ("−", "±", "+", "++", "+++"),
        ("(-)", "(+)", "(2+)"),
        ("neg", "trace", "1+", "2+", "3+", "4+"),
        ("0", "1+", "2+"),
    ],
)
def test_grades_in_pluses(levels):
    _, described, values = learnt("protein", cells := drawn(*levels))
    assert (described.levels, described.ordered) == (levels, True)
    assert list(map(described.show, values)) == list(cells)


def test_spellings_of_a_grade_are_one():
    reading, described, _ = learnt("protein", drawn("-", "neg", "+1", "1+", "++", "2+"))
    assert len(described.levels) == 3
    assert shown(reading, "protein", "negative", "+", "+2") == list(described.levels)


@pytest.mark.parametrize("others", [("0", "1", "2", "3+"), ("neg", "neg", "1+", "2+"), ("a", "b")])
def test_elsewhere_a_dash_is_a_gap(others):
    values = learnt("v", cells := drawn("-", *others))[2]
    np.testing.assert_array_equal(np.isnan(values), cells == "-")


@pytest.mark.parametrize("levels", [("-", "weak", "strong"), ("-", "1", "2", "3")])
def test_whatever_an_order_lists_is_a_category(levels):
    described = learnt("v", drawn(*levels), ordinal=f"v={','.join(levels)}")[1]
    assert described.levels == levels


@pytest.mark.parametrize(
    "gap", ["[Not Available]", "[Unknown]", "[Not Applicable]", "(missing)", "<not done>", "'--"]
)
@pytest.mark.parametrize("others", [("a", "b"), (1.5, 2.5, 4.5)])
def test_a_placeholder_in_brackets_is_a_gap(gap, others):
    reading, _, values = learnt("v", cells := drawn(gap, *others))
    np.testing.assert_array_equal(np.isnan(values), cells == gap)
    assert reading.odd_cells.empty


@pytest.mark.parametrize(
    "name", ["race", "RIDRETH1", "marital_status", "mode_of_delivery", "BloodGroup", "cp"]
)
def test_numbers_that_name_a_kind_are_categories(name):
    reading, described, values = learnt(name, cells := drawn(1, 2, 3, 99))
    assert (described.levels, described.ordered) == (("1", "2", "3"), False)
    np.testing.assert_array_equal(np.isnan(values), cells == 99)
    assert shown(reading, name, "2.0", 4) == ["2", "not measured"]


@pytest.mark.parametrize("name", ["parity", "arm_length", "prior_treatment", "trace", "grade"])
def test_other_small_numbers_are_numbers(name):
    assert learnt(name, drawn(1, 2, 3))[1].kind == "number"


@pytest.mark.parametrize(
    ("name", "values"), [("race", (1, 2, 3)), ("icd9", (410, 428, 486)), ("v", (0, 1))]
)
def test_a_kept_number_stays_a_number(name, values):
    assert learnt(name, drawn(*values), keep=name)[1].kind == "number"
    assert learnt(name, drawn(*values), keep=name, categorical=name)[1].kind == "category"


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("apgar5", range(3, 11)),
        ("v", range(3, 11)),
        ("v", range(15, 31)),
        ("v", range(30, 101, 10)),
        ("eq5d", np.arange(50, 100) / 100),
    ],
)
def test_zero_is_on_a_scale(name, others):
    reading, _, values = learnt(name, [0] * 4 + list(drawn(*others)[4:]))
    assert (values[:4] == 0).all()
    assert not {"zeros-as-missing", "wild-values"} & codes(reading).keys()


def test_zero_is_no_rate_of_breathing():
    assert np.isnan(learnt("resp_rate", [0] * 4 + list(drawn(*range(12, 28))[4:]))[2][:4]).all()


@pytest.mark.parametrize(
    ("name", "middle", "spread", "factor"),
    [
        ("weight", 78, 0.2, 2.2046),
        ("v", 78, 0.15, 2.2046),
        ("height", 168, 0.06, 1 / 2.54),
        ("bilirubin", 0.9, 0.6, 17.1),
    ],
)
@pytest.mark.parametrize("share", [0, 0.2, 0.5])
def test_two_close_units(name, middle, spread, factor, share):
    values = middle * np.random.default_rng(0).lognormal(0, spread, N)
    values[: int(share * N)] *= factor
    assert ("mixed-units" in codes(learnt(name, values.round(1))[0])) == bool(share)


def test_children_among_adults_are_not_another_unit():
    rng = np.random.default_rng(0)
    weight = np.where(rng.random(N) < 0.3, rng.normal(35, 6, N), rng.normal(77, 13, N))
    assert "mixed-units" not in codes(learnt("weight", weight.round(1))[0])


def test_cells_that_name_another_unit_are_converted():
    kilograms = drawn(*range(55, 100))
    cells = [
        f"{w / 0.45359237:.1f} lb" if k % 3 == 0 else f"{w} kg" for k, w in enumerate(kilograms)
    ]
    reading, described, values = learnt("weight", cells)
    np.testing.assert_allclose(values, kilograms.astype(float), atol=0.03)
    assert (described.unit, codes(reading)["converted-units"].columns) == ("kg", ("weight",))


@pytest.mark.parametrize("gap", range(5))
def test_a_unit_that_half_the_cells_carry_is_read_wherever_a_gap_stands(gap):
    cells = ["1 kg", "2 kg", "3", "4"]
    numbers = Cells.of([*cells[:gap], "NA", *cells[gap:]]).numbers(".")
    assert np.delete(numbers.values, gap).tolist() == [1, 2, 3, 4]


def test_per_cents_beside_a_limit():
    cells = drawn("<5%", "10%", "12.5 %", "45%", "80%", ">90%")
    reading, described, values = learnt("ki67", cells)
    assert (described.unit, sorted(set(values))) == ("%", [2.5, 10, 12.5, 45, 80, 90])
    assert shown(reading, "ki67", "45%", 45, "< 5 %") == ["45", "45", "2.5"]
    assert sorted(set(learnt("ki67", drawn("<5%", 10, 20, 45, 80))[2])) == [2.5, 10, 20, 45, 80]
    bands = ("<5%", "5-20%", "21%-50%", ">50%")
    assert learnt("ki67", drawn(*bands))[1].levels == bands


def test_undetectable_is_the_lowest_value():
    cells = drawn(*["Undetectable"] * 10, *range(400, 900, 10))
    reading, _, values = learnt("viral_load", cells)
    np.testing.assert_array_equal(values == 0, cells == "Undetectable")
    assert shown(reading, "viral_load", "<LOD", "haemolysed") == ["0", "not measured"]
    assert np.isnan(learnt("ct", cells)[2][cells == "Undetectable"]).all()


@pytest.mark.parametrize(
    ("values", "labels", "gaps"),
    [
        (range(40, 120), {888888: "Ei tiedä", 999999: "Ei vastausta"}, (888888, 999999)),
        (range(40, 120), {500: "Okänd", -4: "Ej mätt"}, (500, -4)),
        (range(18, 96), {99: "Nie wiem"}, (99,)),
        (range(40, 120), {88: "No sabe"}, (88,)),
        (range(18, 80), {80: "80 o más", 0: "Ninguno"}, ()),
        (range(18, 96), {99: "99 or older"}, ()),
        (range(1, 4), {0: "Sin dolor", 10: "El peor"}, ()),
        (range(3), {-3: "Mucho peor", 3: "Mucho mejor"}, ()),
        (range(1, 3), {1: "Uno", 2: "Dos", 99: "Otro"}, ()),
    ],
)
def test_a_labelled_code_far_outside_a_measurement_is_a_gap(values, labels, gaps):
    assert unanswered(Cells(np.array(values, dtype=float), labels)) == gaps


@pytest.mark.parametrize("measure", ["scale", "ordinal"])
def test_the_model_keeps_labelled_codes_that_no_row_had(measure, tmp_path):
    pyreadstat.write_sav(
        TABLE.assign(peso=(TABLE.bmi * 3).mask(TABLE.index < 1, 765432)),
        path := tmp_path / "survey.sav",
        variable_value_labels={"peso": {765432: "Ei tiedä", 888888: "Ei vastausta"}},
        variable_measure={"peso": measure},
    )
    reading = read(path)
    assert reading.profile.rules[-1].codes == (765432, 888888)
    assert np.isnan(column(reading, "peso")[1]).sum() == 1
    assert score(reading, TABLE[:1].assign(peso="888888")).warnings == ["Not measured: peso."]


def test_no_answer_has_no_place_in_a_declared_order():
    labels = {1.0: "Mala", 2.0: "Regular", 3.0: "Buena", 8.0: "No sabe"}
    cells = Cells(np.array([1.0, 2, 3, 8]), labels, tuple(labels.values()))
    read_as = variable(RawTable({"salud": cells}), "salud")
    assert (read_as.filled, read_as.rule.codes) == (3, (8,))


def test_a_scale_that_is_called_categorical_has_no_order():
    bands = drawn("<=20", "20-50", ">50")
    assert learnt("size", bands)[1].ordered
    described = learnt("size", bands, categorical="size")[1]
    assert (described.ordered, described.levels) == (False, ("<=20", "20-50", ">50"))
