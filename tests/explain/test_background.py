from dataclasses import replace

import numpy as np
import pytest

from tests import simulate
from workup.core.cohort import Cohort
from workup.core.errors import DataError
from workup.core.schema import Column, Schema
from workup.explain.background import summarise, usual_values
from workup.outcomes.classes.outcome import Classes


def holders(rows, cohort):
    made, real = np.nan_to_num(rows, nan=-9e9), np.nan_to_num(cohort.x, nan=-9e9)
    return np.array([len(set(cohort.groups[(real == row).all(axis=1)])) for row in made])


def cohort_of(x, *columns):
    schema = Schema(columns, Classes("y", ("no", "yes")))
    return Cohort(schema, np.asarray(x, float), np.arange(len(x)) % 2, np.arange(len(x)))


def test_without_an_indicator_no_row_has_a_gap():
    cohort = simulate.cohort(300, gaps=0.6)
    rows = summarise(cohort).rows
    assert not np.isnan(rows).any()
    assert rows[:, :4].std(0) == pytest.approx(np.nanstd(cohort.x[:, :4], 0), rel=0.1)


def test_each_column_keeps_its_spread_its_marked_gaps_and_its_categories():
    cohort = simulate.cohort(1000, gaps=0.2)
    columns = tuple(replace(column, indicator=True) for column in cohort.schema.columns)
    cohort = replace(cohort, schema=replace(cohort.schema, columns=columns))
    rows = summarise(cohort).rows
    assert np.nanmean(rows[:, :4], 0) == pytest.approx(np.nanmean(cohort.x[:, :4], 0), abs=0.01)
    assert np.nanstd(rows[:, :4], 0) == pytest.approx(np.nanstd(cohort.x[:, :4], 0), rel=0.03)
    assert np.isnan(rows).mean(0) == pytest.approx(np.isnan(cohort.x).mean(0), abs=0.021)
    for level in range(3):
        assert (rows[:, 4] == level).mean() == pytest.approx(
            (cohort.x[:, 4] == level).mean(), abs=0.021
        )


def test_related_columns_stay_related():
    x = np.random.default_rng(0).multivariate_normal([0, 0], [[1, -0.8], [-0.8, 1]], 600)
    rows = summarise(cohort_of(x, Column("a"), Column("b"))).rows
    assert np.corrcoef(rows.T)[0, 1] == pytest.approx(-0.8, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_copies_and_visits_count_once(seed):
    cohort = simulate.cohort(23, seed=seed).take(np.repeat(np.arange(23), 9))
    background = summarise(cohort, seed)
    assert (background.patients, len(background.rows)) == (23, 4)
    assert not np.isin(background.rows[:, :4], cohort.x).any()


def test_what_fewer_than_five_patients_have_is_left_out():
    cohort = simulate.cohort(20, gaps=0)
    x = cohort.x.copy()
    x[4:, 0] = np.nan
    x[:, 4] = np.arange(20) < 4
    rows = summarise(replace(cohort, x=x)).rows
    assert np.isnan(rows[:, 0]).all()
    assert (rows[:, 4] == 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_whole_numbers_never_add_up_to_a_real_row(seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.integers(20, 40, 400), rng.integers(0, 2, (400, 4))])
    cohort = cohort_of(x, *(Column(name, decimals=0) for name in "abcde"))
    rows = summarise(cohort, seed).rows
    assert not holders(rows, cohort).any()
    assert set(rows[:, 1:].ravel()) == {0, 1}


def test_avoiding_real_rows_does_not_shift_a_crowded_column():
    x = np.random.default_rng(0).normal(60, 8, (500, 1)).round()
    cohort = cohort_of(x, Column("age", decimals=0))
    rows = summarise(cohort).rows
    assert not holders(rows, cohort).any()
    assert (rows.mean(), rows.std()) == pytest.approx((x.mean(), x.std()), abs=0.6)


@pytest.mark.parametrize("width", [1, 3, 6, 9])
def test_a_row_of_categories_is_nobodys_or_shared_by_five(width):
    x = np.random.default_rng(width).integers(0, 2, (300, width))
    cohort = cohort_of(x, *(Column(f"c{j}", "category", ("n", "y")) for j in range(width)))
    rows = summarise(cohort).rows
    assert not np.isin(holders(rows, cohort), [1, 2, 3, 4]).any()
    assert rows.mean() == pytest.approx(0.5, abs=0.1)


def test_the_same_seed_gives_the_same_rows():
    cohort = simulate.cohort(3000)
    np.testing.assert_array_equal(summarise(cohort, 3).rows, summarise(cohort, 3).rows)


def test_four_patients_are_refused():
    with pytest.raises(DataError, match="too few"):
        summarise(simulate.cohort(4))


def test_usual_values_stay_in_the_usual_range():
    values = np.array([np.nan, 1.04, 1.01, 2.26, 900])
    assert list(usual_values(Column("a", high=10, decimals=1), values, 9)) == [1, 2.3, 10]


def test_the_rows_are_the_same_whatever_a_wild_value_is():
    from tests.simulate import cohort

    first, second = cohort(200, gaps=0), cohort(200, gaps=0)
    first.x[0, 0], second.x[0, 0] = 900, 4000
    assert np.array_equal(summarise(first).rows, summarise(second).rows)
