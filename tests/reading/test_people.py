"""People's labels are never shared, categories stay, and blank identifiers are accounted for."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import workup
from tests.reading.helpers import codes, read
from tests.simulate import patients
from workup.core.errors import DataError

GIVEN = ["Anna", "Boris", "Carla", "David", "Elena", "Farid", "Greta", "Hugo", "Irene", "Jonas"]
FAMILY = [f"Zq{a}{b}" for a in "aeiou" for b in "bdfgklmp"]
FORMS = {
    "full": [f"{GIVEN[k % 10]} {name}" for k, name in enumerate(FAMILY)],
    "turned": [f"{name.upper()}, {GIVEN[k % 10]}" for k, name in enumerate(FAMILY)],
    "unknown": [f"{name} {FAMILY[-k]}" for k, name in enumerate(FAMILY)],
    "email": [f"{name}@example.org" for name in FAMILY],
    "bare": [name.lower() for name in FAMILY],
    "code": [f"R{k:03}" for k in range(40)],
}


def measured(people, each, spread=0.7):
    """The index is the patient. Nothing such as age or sex stays the same."""
    rng = np.random.default_rng(0)
    who = np.arange(people).repeat(each)
    values = rng.normal(0, spread, (people, 5))[who] + rng.normal(size=(len(who), 5))
    table = pd.DataFrame(values.round(2), index=who).add_prefix("lab")
    return table.assign(outcome=rng.random(len(who)) < rng.beta(2, 2, people)[who])


def named(form, people, each):
    table = measured(people, each).sample(frac=1, random_state=0)
    return table.assign(v=np.array(FORMS[form])[table.index])


@pytest.mark.parametrize(("people", "each"), [(40, 10), (12, 200)])
@pytest.mark.parametrize("form", FORMS)
def test_people_under_any_heading_are_set_aside_and_grouped(form, people, each):
    reading = read(named(form, people, each))
    assert (set(reading.excluded), reading.cohort.patients) == ({"v"}, people)


@pytest.mark.parametrize("heading", ["v", "surgeon", "ward"])
def test_the_names_of_staff_are_set_aside_and_join_nobody(heading):
    table = patients(300).drop(columns="patient")
    table[heading] = np.resize(FORMS["full"][:4], 300)
    reading = read(table)
    assert (reading.excluded, reading.cohort.patients) == ({heading: "possible-names"}, 300)
    assert read(table, categorical=heading).excluded == {}


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("hospital", ["St Mary", "Royal Free", "John Radcliffe", *FAMILY[:20]]),
        ("diagnosis", FAMILY),
        ("v", ["teacher", "farmer", "nurse", "driver", "clerk", "baker", "dentist", "welder"]),
        ("v", ["France", "Peru", "Chad", "India", "Kenya", "Jordan", "Japan", "Laos", "Spain"]),
        ("resident", ["urban", "rural", "suburban"]),
    ],
)
def test_categories_stay_even_if_their_rows_are_alike(heading, values):
    table = measured(len(values), 20, 0.5).sample(frac=1, random_state=0)
    reading = read(table.assign(**{heading: np.array(values)[table.index]}))
    assert (reading.excluded, reading.cohort.patients) == ({}, len(table))


def test_unknown_words_are_categories_if_people_of_all_ages_share_them():
    assert read(patients(400).assign(patient=0, v=np.resize(FAMILY, 400))).excluded == {
        "patient": "constant"
    }


def test_no_name_is_in_a_file_that_can_be_shared(tmp_path):
    table = named("full", 40, 10).assign(w=np.resize(["Dr Zqx", "Dr Zqy", "Dr Zqz"], 400))
    table.to_csv(path := tmp_path / "table.csv", index=False)
    out = tmp_path / "out"
    workup.run(path, "outcome", out=out, models="lr", effort="quick", jobs=1)
    workup.synthesize(path, target="outcome", out=out / "made.csv")
    shared = [
        f for f in out.rglob("*") if f.is_file() and "private" not in f.relative_to(out).parts
    ]
    assert len(shared) > 10
    for file in shared:
        contents = [file.read_bytes()]
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                contents = list(map(archive.read, archive.namelist()))
        for name in [*FAMILY, "Dr Zq"]:
            spellings = (f" {name}".encode(), f" {name}".lower().encode())
            assert not any(s in part for s in spellings for part in contents), file


@pytest.mark.parametrize("options", [{}, {"group": "patient"}])
@pytest.mark.parametrize("blank", ["", '"'])
def test_an_identifier_on_the_first_row_only_is_filled_down(options, blank):
    table = measured(100, np.random.default_rng(0).integers(1, 6, 100), 1)
    table["patient"] = np.where(table.index.duplicated(), blank, [f"P{k:03}" for k in table.index])
    np.testing.assert_array_equal(read(table, **options).cohort.groups, table.index)


@pytest.mark.parametrize("options", [{}, {"group": "patient"}])
def test_other_blanks_are_left_out_or_refused(options):
    table = measured(100, 4).sample(frac=1, random_state=0)
    who = pd.Series(table.index + 1.0, table.index)
    few = read(table.assign(patient=who.mask(np.arange(400) < 12)), **options)
    assert (few.cohort.patients, few.flow["no-identifier"]) == (100, 12)
    with pytest.raises(DataError, match="blank in 120 rows"):
        read(table.assign(patient=who.mask(np.arange(400) < 120)), **options)


def test_blanks_among_identifiers_that_never_repeat_are_patients_with_a_warning():
    table = patients(300)
    reading = read(table.assign(patient=table.patient.mask(table.index % 7 == 3)))
    assert reading.cohort.patients == 300
    assert "blank-identifiers" in codes(reading)


def test_the_grouping_that_was_found_can_be_given_again():
    table = measured(30, 6, 1)
    table["file"] = [f"S{k // 6:02}_{'LR'[k % 2]}_{k % 6}" for k in range(180)]
    reading = read(table)
    group, pattern = reading.grouping
    np.testing.assert_array_equal(reading.cohort.groups, table.index)
    assert read(table, group=group, group_pattern=pattern).cohort.patients == 30
