"""Follow-up in another unit is refused, and a cohort that merely differs is not."""

import numpy as np
import pandas as pd
import pytest

from tests.runs import analysed
from workup import validate
from workup.core.errors import DataError

WEEKS = 365.25 / 12 / 7


def cohort(seed, hazard=1.0, longest=60, unit=1.0):
    rng = np.random.default_rng(seed)
    age = rng.integers(30, 86, 300)
    event, last = (
        rng.exponential(40 / hazard * np.exp((58 - age) / 30)),
        rng.uniform(1, longest, 300),
    )
    time = (unit * np.minimum(event, last)).round(2)
    return pd.DataFrame({"age": age, "time": time, "died": (event <= last).astype(int)})


@pytest.fixture(scope="module")
def model():
    return analysed(cohort(0), target="died", horizon=6, models=["cox"]).model


@pytest.mark.parametrize(("unit", "how"), [(WEEKS, "divided"), (1 / WEEKS, "multiplied")])
def test_weeks_and_months_are_told_apart(model, unit, how):
    with pytest.raises(DataError, match=f"{how} by 4.35") as stop:
        validate(model, cohort(1, unit=unit))
    assert "--differs time" in stop.value.hint


def test_the_user_can_say_that_the_unit_is_the_same(model):
    result = validate(model, cohort(1, unit=WEEKS), differs="time")
    assert "too high" in result.verdict


def test_a_run_refuses_it_too():
    with pytest.raises(DataError, match="another unit"):
        analysed(cohort(0), target="died", models=["cox"], external=cohort(1, unit=WEEKS))


@pytest.mark.parametrize(("hazard", "longest"), [(1, 300), (1, 15), (0.25, 60), (3, 60)])
def test_a_longer_or_shorter_study_and_other_risks_are_validated(model, hazard, longest):
    assert validate(model, cohort(1, hazard, longest)).validation.cohort.patients == 300


def test_the_same_list_serves_to_score_patients(model):
    new = cohort(1)
    assert model.predict(new, differs=["time"]).risk.equals(model.predict(new).risk)
