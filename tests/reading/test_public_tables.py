"""Real tables, and what must be made of each."""

import numpy as np
import pytest

from tests.reading.helpers import codes, column
from workup.api.check import check

ID = "identifier"
AWAY = "gives-outcome-away"


@pytest.mark.parametrize(
    ("name", "target", "patients", "excluded", "code"),
    [
        ("wdbc.csv", "diagnosis", 569, {"id": ID, "column33": "empty"}, ID),
        ("sobar72.csv", "ca_cervix", 72, {}, "small-sample"),
        ("fertility_Diagnosis.txt", "column10", 100, {}, "no-header"),
        ("heart_four_sites.csv", "HeartDisease", 918, {"id": ID}, "zeros-as-missing"),
        ("heart_failure.csv", "DEATH_EVENT", 299, {"time": "follow-up-time"}, "time-to-event"),
        ("ilpd.csv", "Selector", 570, {}, "positive-unclear"),
        ("stroke.csv", "stroke", 5110, {"id": ID}, "rare-categories"),
        ("coimbra.xlsx", "Classification", 116, {}, "positive-unclear"),
        ("ckd.csv", "class", 400, {"id": ID}, "wild-values"),
        ("parkinsons.csv", "status", 32, {"name": ID}, "repeated-patients"),
        ("early_diabetes.csv", "class", 251, {}, "repeated-rows"),
        ("cardio_train.csv", "cardio", 70000, {"id": ID}, "wild-values"),
        ("colon_genes.csv", "column2001", 62, {}, "small-sample"),
        (
            "framingham_heart.sas7bdat",
            "Status",
            5209,
            {"DeathCause": AWAY, "AgeCHDdiag": "known-later", "AgeAtDeath": AWAY},
            AWAY,
        ),
    ],
)
def test_table(shared, name, target, patients, excluded, code):
    reading = check(shared / "data" / name, target=target)
    assert (reading.cohort.patients, reading.excluded) == (patients, excluded)
    assert code in codes(reading)


def test_pima_keeps_only_its_real_zeros(shared):
    reading = check(shared / "data/pima.csv", target="Outcome")
    assert np.isnan(reading.cohort.x).sum(axis=0).tolist() == [0, 5, 35, 227, 374, 11, 0, 0]


def test_the_schiller_test_dominates(shared):
    reading = check(shared / "data/cervical_risk_factors.csv", target="Biopsy")
    assert reading.dominant == ("Schiller",)


def test_stata_labels_and_a_grade_of_the_outcome(shared):
    reading = check(shared / "data/indo_rct.dta", target="outcome")
    assert reading.summary()["data"]["events"] == 79
    assert reading.excluded["mspep"] == AWAY
    assert column(reading, "gender")[0].levels == ("female", "male")


def test_sas_transport(shared):
    reading = check(shared / "data/nhanes_DEMO_L.xpt", target="RIAGENDR")
    assert (len(reading.cohort), reading.excluded["SEQN"]) == (11933, ID)
