"""How many folds, repeats and draws the further studies take."""

import numpy as np
import pytest

from tests import simulate
from tests.runs import analysed, planned
from workup.core.options.effort import EFFORTS
from workup.core.resampling import k_fold
from workup.studies.paired import enough_folds


def with_cases(rows, cases):
    table = simulate.patients(rows).drop(columns="outcome")
    return table.assign(outcome=np.random.default_rng(0).permutation(rows) < cases)


@pytest.mark.parametrize(
    ("rows", "cases", "repeats", "folds"),
    [(800, 400, 3, 5), (1500, 750, 1, 4), (2000, 1000, 1, 3), (2000, 240, 1, 5), (2000, 60, 3, 5)],
)
def test_only_a_table_with_many_of_each_outcome_gets_fewer(rows, cases, repeats, folds):
    resampling = planned(with_cases(rows, cases), effort="standard").setup.resampling
    assert resampling.repeats == repeats
    assert enough_folds(resampling.first(1), EFFORTS["standard"]).folds == resampling.folds[:folds]


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_thorough_run_uses_every_fold(repeats):
    resampling = k_fold(simulate.cohort(3000), 5, repeats, 0)
    assert enough_folds(resampling, EFFORTS["thorough"]) is resampling


def test_the_first_folds_measure_the_change_that_all_of_them_do(monkeypatch):
    table, options = simulate.patients(2000), {"studies": "stress", "stress_kinds": "noise"}
    first = analysed(table, **options).stress
    assert "in 3 of the comparison’s 5 folds" in str(first.section)
    monkeypatch.setattr("workup.studies.paired.FEWEST_FOLDS", 5)
    few, every = (each.frame() for each in (first, analysed(table, **options).stress))
    assert every.change.min() < -0.02
    assert every.change.between(few.low, few.high).all()
