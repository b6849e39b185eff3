from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulate import cohort
from workup.core.resampling import holdout, inner_folds, k_fold


def with_visits(patients, visits, classes, seed):
    once = cohort(patients, classes, seed=seed)
    times = np.random.default_rng(seed).integers(1, visits + 1, patients)
    return once.take(np.repeat(np.arange(patients), times))


cohorts = st.builds(
    with_visits, st.integers(30, 90), st.integers(1, 5), st.integers(2, 3), st.integers(0, 999)
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(cohorts, st.integers(2, 6))
def test_folds_hold_every_class_and_never_split_a_patient(rows, folds):
    resampling = k_fold(rows, folds, repeats=2)
    for fold in resampling.folds:
        assert not set(rows.groups[fold.train]) & set(rows.groups[fold.test])
        assert set(rows.y[fold.test]) == set(rows.y)
    for repeat in (0, 1):
        held = np.concatenate([fold.test for fold in resampling.folds if fold.repeat == repeat])
        assert sorted(held) == list(range(len(rows)))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(cohorts, st.floats(0.01, 0.99))
def test_a_holdout_is_by_patient_with_every_class_on_both_sides(rows, share):
    (fold,) = holdout(rows, share).folds
    assert not set(rows.groups[fold.train]) & set(rows.groups[fold.test])
    assert set(rows.y[fold.train]) == set(rows.y[fold.test]) == set(rows.y)


def test_inner_folds_shrink_to_the_rarest_class():
    rows = replace(cohort(40), y=(np.arange(40) < 2).astype(int))
    assert [rows.y[fold.test].sum() for fold in inner_folds(rows, 5, seed=0)] == [1, 1]
