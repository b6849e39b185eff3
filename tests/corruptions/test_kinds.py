"""Each kind does the amount of damage that its level states."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests import simulate
from workup import corruptions as c
from workup.core.errors import OptionError
from workup.corruptions.base import _strength

ROWS = simulate.cohort(5000, gaps=0)


def apply(corruption, rows=ROWS, train=None):
    return corruption(rows, rows if train is None else train, np.random.default_rng(1))


def test_false_values_fill_the_training_range_in_the_stated_share():
    after = apply(c.FalseValues(0.3))
    false = after.x[:, 0] != ROWS.x[:, 0]
    assert false.sum() == 1500
    low, high = ROWS.x[:, 0].min(), ROWS.x[:, 0].max()
    assert stats.kstest(after.x[false, 0], stats.uniform(low, high - low).cdf).pvalue > 0.01


def test_false_columns_accumulate_in_the_named_order():
    order = ("d", "a", "c")
    one, two = (apply(c.FalseColumns(k / 3, order, between=(0, 1))).x for k in (1, 2))
    np.testing.assert_array_equal(one[:, 3], two[:, 3])
    np.testing.assert_array_equal(one[:, :3], ROWS.x[:, :3])
    np.testing.assert_array_equal(two[:, 1:3], ROWS.x[:, 1:3])
    assert stats.kstest(two[:, 0], "uniform").pvalue > 0.01
    assert abs(np.corrcoef(two[:, 0], ROWS.y)[0, 1]) < 0.04


def test_unnamed_columns_go_strongest_first():
    assert np.isnan(apply(c.DropColumns(0.01)).x).all(axis=0).tolist() == [1, 0, 0, 0, 0]
    assert np.isnan(apply(c.DropColumns(0.6)).x).all(axis=0).tolist() == [1, 1, 0, 0, 1]
    assert c.DropColumns(0.6).words(ROWS.schema) == "the 3 strongest of 5 columns lost"


@pytest.mark.parametrize("value", [0.1, 0.3, 37.7])
def test_a_column_of_one_value_is_not_strong(value):
    x = np.where(np.arange(5) == 3, value, ROWS.x)
    assert _strength(replace(ROWS, x=x))[3] == 0


def test_wild_values_do_not_make_a_column_strong():
    x = ROWS.x.copy()
    x[:, 3] = np.where((ROWS.y == 1) & (np.arange(5000) < 400), 1e4, x[:, 3])
    x[-1, 3] = 30
    assert _strength(replace(ROWS, x=x))[3] < 10


def test_strength_is_the_classical_statistic_less_its_degrees_of_freedom():
    table = stats.contingency.crosstab(ROWS.x[:, 4], ROWS.y).count
    strength = _strength(ROWS)
    assert strength[4] == pytest.approx(stats.chi2_contingency(table).statistic - 2)
    assert strength[1] == pytest.approx(5000 * np.corrcoef(ROWS.x[:, 1], ROWS.y)[0, 1] ** 2 - 1)


def test_noise_costs_numbers_and_categories_the_same_correlation():
    after = apply(c.Noise(1))
    assert (after.x - ROWS.x)[:, 0].std() == pytest.approx(ROWS.x[:, 0].std(), rel=0.03)
    for i in (0, 4):
        assert np.corrcoef(after.x[:, i], ROWS.x[:, i])[0, 1] == pytest.approx(0.5**0.5, abs=0.03)


def test_the_scale_is_that_of_the_training_rows_without_their_wild_values():
    x = ROWS.x.copy()
    x[:, 0] *= 10
    sd = x[3:, 0].std()
    x[:3, 0] = 16020
    moved = apply(c.Drift(-0.5), train=replace(ROWS, x=x)).x - ROWS.x
    np.testing.assert_allclose(moved[:, 0], -0.5 * sd)
    assert set(moved[:, 4]) == {-1, 0}


def test_gain_and_unit_errors_multiply():
    np.testing.assert_allclose(apply(c.Gain(0.1)).x[:, :4], 1.1 * ROWS.x[:, :4])
    ratio = apply(c.UnitError(0.1, factor=18)).x[:, 0] / ROWS.x[:, 0]
    assert np.isclose(ratio, 18).sum() == 500
    assert (ratio == 1).sum() == 4500


def test_rounding_moves_a_value_to_the_nearest_step():
    step = 0.5 * ROWS.x[:, 0].std()
    after = apply(c.Rounding(0.5)).x[:, 0]
    np.testing.assert_allclose(after / step, np.round(after / step), atol=1e-9)
    assert np.abs(after - ROWS.x[:, 0]).max() <= step / 2


@pytest.mark.parametrize("level", [0.1, 0.5, 0.8])
@pytest.mark.parametrize(("kind", "lean"), [(c.Missing, 0), (c.MissingHigh, 1), (c.MissingLow, -1)])
def test_gaps_come_in_the_stated_share_and_lean_the_stated_way(kind, lean, level):
    lost = np.isnan(apply(kind(level)).x)
    np.testing.assert_allclose(lost.mean(axis=0), level, atol=0.015)
    leaning = np.corrcoef(lost[:, 0], ROWS.x[:, 0])[0, 1]
    assert np.sign(leaning) * (abs(leaning) > 0.05) == lean


@pytest.mark.parametrize("classes", [2, 3])
def test_even_flips_take_the_same_share_of_every_class(classes):
    rows = simulate.cohort(600, classes)
    wrong = apply(c.FlipLabels(0.2), rows).y != rows.y
    np.testing.assert_allclose(np.bincount(rows.y, wrong), 0.2 * rows.counts, atol=1)


def test_missed_diagnoses_only_lose_cases():
    after = apply(c.MissedDiagnoses(0.3))
    assert (after.y <= ROWS.y).all()
    assert after.counts[1] == pytest.approx(0.7 * ROWS.counts[1], abs=1)


def test_borderline_flips_lie_near_the_true_boundary():
    wrong = apply(c.BorderlineLabels(0.1)).y != ROWS.y
    truth = ROWS.x[:, 0] + 0.5 * ROWS.x[:, 1] + 0.5 * (ROWS.x[:, 4] == 2)
    assert wrong.sum() == 500
    assert truth[wrong].std() < 0.15 * truth.std()


@pytest.mark.parametrize("kind", [c.FlipLabels, c.MissedDiagnoses, c.BorderlineLabels])
def test_the_rows_of_one_patient_flip_together(kind):
    visits = ROWS.take(np.repeat(np.arange(100), 3))
    after = apply(kind(0.3), visits).y.reshape(100, 3)
    assert (after == after[:, :1]).all()


def test_a_function_sees_and_returns_the_users_own_terms():
    def mislabel(rows, level, rng):
        assert "outcome" not in rows
        return rows.assign(a=rows.a + level, kind="z")

    custom = replace(c.resolve(mislabel), level=2)
    after = apply(custom)
    assert custom.kind == "mislabel"
    np.testing.assert_allclose(after.x[:, 0], ROWS.x[:, 0] + 2)
    assert set(after.x[:, 4]) == {2}


@pytest.mark.parametrize(
    "function",
    [
        lambda rows, level, rng: None,
        lambda rows, level, rng: rows.iloc[::-1],
        lambda rows, level, rng: rows.drop(columns="a"),
        lambda rows, level, rng: rows.assign(kind="unheard of"),
        lambda rows, level, rng: rows.assign(a=np.inf),
    ],
)
def test_a_function_that_breaks_the_table_is_told_so(function):
    with pytest.raises(OptionError, match="'mine'"):
        apply(replace(c.resolve(("mine", function)), level=1))


def test_unknown_names_get_the_nearest():
    with pytest.raises(OptionError, match="Did you mean 'noise'"):
        c.resolve("nosie")
    with pytest.raises(OptionError, match="Did you mean 'kind'"):
        apply(c.Noise(1, ("knd",)))
    with pytest.raises(OptionError, match="from 0 to 1"):
        c.Missing(20)
