"""The simulated study files of shared/cases/research, each against its known answer."""

import numpy as np
import pytest

import workup
from workup.predictor.patients import read_patients

USUAL = ["age", "sex", "sbp", "bmi"]


@pytest.fixture
def check(shared):
    folder = shared / "cases" / "research"
    return lambda name, **options: workup.check(folder / name, target="outcome", **options)


@pytest.mark.parametrize(
    ("name", "predictors"),
    [
        ("icu.csv", [*USUAL, "lactate"]),
        ("indicators.csv", USUAL),
        ("bracketed_gaps.csv", USUAL),
        ("followup_exit_time.csv", USUAL),
        ("followup_registry_survival_time.csv", USUAL),
        ("followup_survt.csv", USUAL),
        ("two_endpoints.csv", USUAL),
        ("eyes.csv", [*USUAL, "OD", "OS"]),
        ("custom_dates.dta", USUAL),
        ("numbered_row.xlsx", USUAL),
        ("flat_parts.xlsx", USUAL),
        ("plain.arff", USUAL),
        ("two_row_header.xlsx", ["Age", "Clinic SBP", "Clinic BMI", "Home SBP", "Home BMI"]),
        ("long_labs.csv", ["age", "sbp", "bmi"]),
        ("redcap.csv", [*USUAL, "race___1", "race___2", "race___3"]),
    ],
)
def test_the_predictors(check, name, predictors):
    assert check(name).cohort.schema.names == predictors


@pytest.mark.parametrize(
    ("name", "options", "patients"),
    [
        ("named_visits.csv", {}, 40),
        ("merged_ids.xlsx", {"group": "patient_id"}, 100),
        ("smoted.csv", {}, 400),
        ("oversampled.csv", {}, 400),
        ("non_responders.csv", {"positive": "CR"}, 450),
        ("survey_codes.csv", {"positive": 1}, 390),
        ("hidden_sheet.xlsx", {}, 300),
        ("patients_in_columns.csv", {}, 60),
        ("redcap.csv", {}, 300),
    ],
)
def test_the_patients(check, name, options, patients):
    assert check(name, **options).cohort.patients == patients


@pytest.mark.parametrize(
    ("name", "levels"), [("codes_with_zeros", 4), ("icd10", 6), ("dipstick", 4), ("race_codes", 3)]
)
def test_the_categories(check, name, levels):
    assert len(check(f"{name}.csv").cohort.schema.columns[-1].levels) == levels


@pytest.mark.parametrize(("name", "gaps"), [("apgar.csv", 0), ("float_codes.dta", 30)])
def test_the_gaps(check, name, gaps):
    assert np.isnan(check(name).cohort.x).sum() == gaps


@pytest.mark.parametrize(
    ("name", "codes"), [("kg_and_lb", ["mixed-units"]), ("labs", ["informative-gaps"])]
)
def test_the_findings(check, name, codes):
    assert [finding.code for finding in check(f"{name}.csv").findings] == codes


@pytest.mark.parametrize(
    ("training", "new"),
    [("percent.csv", "percent.xlsx"), ("declared_missing.sav", "declared_missing.csv")],
)
def test_another_format_gives_the_same_patients(shared, check, training, new):
    read = check(training)
    found = read_patients(shared / "cases" / "research" / new, read.cohort.schema, read.profile)
    np.testing.assert_array_equal(found.x, read.cohort.x)
