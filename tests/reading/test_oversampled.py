"""Rows that were added before the table was read are left out; honest tables are not accused."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import (
    ADASYN,
    SMOTE,
    SMOTENC,
    SVMSMOTE,
    BorderlineSMOTE,
    RandomOverSampler,
)

from tests.reading.helpers import codes, read
from workup.core.errors import DataError

Y = np.arange(400) < 60
LABS = pd.DataFrame(np.random.default_rng(0).normal(50, 10, (400, 8)).round(1)).add_prefix("lab")


def oversampled(sampler, table, digits=1):
    more, outcome = sampler.set_params(random_state=0).fit_resample(table, Y)
    return more.round(digits).assign(outcome=outcome).sample(frac=1, random_state=0)


@pytest.mark.parametrize("digits", [1, 12])
@pytest.mark.parametrize(
    "sampler",
    [SMOTE(), SMOTE(sampling_strategy=0.3), ADASYN(), BorderlineSMOTE(), RandomOverSampler()],
    ids=str,
)
def test_added_rows_are_left_out(sampler, digits):
    reading = read(oversampled(sampler, LABS, digits))
    assert reading.cohort.counts[0] == 340
    assert 57 <= reading.cohort.counts[1] <= 62
    assert "oversampled" in codes(reading)


def test_categories_do_not_hide_them():
    table = LABS.assign(kind=np.resize(list("abc"), 400), grade=np.arange(400) % 4)
    reading = read(oversampled(SMOTENC(["kind", "grade"]), table))
    assert 57 <= reading.cohort.counts[1] <= 62


def test_copies_among_signs_are_left_out():
    signs = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 10))).add_prefix("sign")
    assert 55 <= read(oversampled(RandomOverSampler(), signs)).cohort.counts[1] <= 60


def test_rows_that_cannot_be_told_from_real_ones_are_refused():
    with pytest.raises(DataError, match="already oversampled"):
        read(oversampled(SVMSMOTE(), LABS + 10 * Y[:, None]))


@pytest.mark.parametrize("seed", range(5))
def test_balanced_tables_with_ties_doses_and_derived_columns_are_honest(seed):
    rng = np.random.default_rng(seed)
    outcome, dose = np.arange(400) % 2, np.tile(np.arange(20), 20)
    age, weight = rng.integers(30, 80, 400), rng.normal(70, 10, 20).round(1).repeat(20)
    for table in (
        pd.DataFrame(rng.poisson(3 + 6 * outcome[:, None], (400, 3))),
        pd.DataFrame(rng.random((400, 10)) < 0.05 + 0.4 * outcome[:, None]),
        pd.DataFrame({"age": age, "months": 12 * age, "born": 2024 - age, "lab": LABS.lab0}),
        pd.DataFrame({"dose": dose, "weight": weight, "total": dose * weight, "mg": dose * 2.5}),
    ):
        reading = read(table.assign(outcome=outcome), predictors=list(table))
        assert "oversampled" not in codes(reading)
