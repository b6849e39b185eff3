"""The arithmetic, against published values and other libraries."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from statsmodels.stats.meta_analysis import combine_effects

from tests import simulate
from workup.core.association import cramers_v
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.core.schema import Column, Schema
from workup.engine import Engine
from workup.models.screening import Screen
from workup.models.wrappers import Transformed
from workup.outcomes.classes import sample_size
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.outcome import Classes
from workup.stats.association import correlations, v_matrix
from workup.stats.meta import random_effects
from workup.stats.odds import refit
from workup.stats.scorer import Scorer


@pytest.mark.parametrize(
    ("r2", "parameters", "prevalence", "expected"),
    [
        (0.288, 24, 0.174, (623, 662, 221)),
        (0.55, 24, 0.174, (255, 532, 221)),
        (0.288, 36, 0.174, (934, 992, 221)),
        (0.288, 24, 0.25, (623, 590, 289)),
    ],
)
def test_riley_agrees_with_pmsampsize(r2, parameters, prevalence, expected):
    assert sample_size.riley(r2, parameters, prevalence) == expected


def test_margin_of_error():
    assert sample_size.for_proportion(0.8, 0.05) == 246


@pytest.mark.parametrize(("apart", "prevalence"), [(0.5, 0.5), (1.7, 0.17), (3, 0.05)])
def test_r2_from_an_auc_is_that_of_a_simulated_regression(apart, prevalence):
    from scipy.stats import norm

    rng = np.random.default_rng(0)
    y = np.arange(60_000) < prevalence * 60_000
    fit = sm.Logit(y, sm.add_constant(rng.normal(apart * y))).fit(disp=0)
    simulated = 1 - np.exp(2 * (fit.llnull - fit.llf) / len(y))
    auc = norm.cdf(apart / np.sqrt(2))
    assert sample_size.r2_from_auc(auc, prevalence) == pytest.approx(simulated, abs=0.005)


def test_cramers_v_is_bergsmas_on_the_measured_rows():
    rng = np.random.default_rng(0)
    other = rng.integers(3, size=120)
    codes = np.column_stack([(other + rng.integers(k, size=120)) % 4 for k in (1, 2, 3, 4)])
    codes[rng.random(codes.shape) < 0.1] = -1
    for column, v in zip(codes.T, cramers_v(codes, other), strict=True):
        table = pd.crosstab(column[column >= 0], other[column >= 0]).to_numpy()
        n, (r, k) = table.sum(), table.shape
        phi2 = chi2_contingency(table, correction=False)[0] / n - (r - 1) * (k - 1) / (n - 1)
        size = min(r - (r - 1) ** 2 / (n - 1), k - (k - 1) ** 2 / (n - 1))
        assert v == pytest.approx(np.sqrt(max(phi2, 0) / (size - 1)))


def test_matrices_are_symmetric_and_blank_where_few_patients_differ():
    cohort = simulate.cohort(300)
    cohort.x[:, 3] = np.arange(300) < 2
    pearson, v = correlations(cohort), v_matrix(cohort)
    both = ~np.isnan(cohort.x[:, 0])
    assert pearson.a.outcome == pytest.approx(np.corrcoef(cohort.x[both, 0], cohort.y[both])[0, 1])
    assert "kind" not in pearson
    np.testing.assert_allclose(v, v.T)
    assert v.outcome.a > 0.3 > v.outcome.c
    assert pearson.d.isna().all()
    assert v.d.isna().all()


def test_screening_keeps_the_signal_and_finds_none_in_noise():
    cohort = simulate.cohort(600)
    assert Screen(1).fit(cohort).schema.names == ["a"]
    assert Screen(0.99).fit(cohort).schema.names == ["a"]
    assert len(Screen(50).fit(cohort).places) == 5

    columns = tuple(Column(f"gene{j}") for j in range(1500))
    x = np.random.default_rng(0).normal(size=(100, 1500))
    noise = Cohort(Schema(columns, Classes("y", ("0", "1"))), x, np.arange(100) % 2, np.arange(100))
    leaked = noise.select(Screen(10).fit(noise).schema.names)
    honest, leaky = Engine().run(
        [
            Experiment(k_fold(noise, 5, 2), Transformed(by_name("lr"), Screen(10))),
            Experiment(k_fold(leaked, 5, 2), by_name("lr")),
        ]
    )
    assert Scorer(noise).auc(honest).low < 0.5 < Scorer(noise).auc(leaky).low


@pytest.mark.parametrize("screen", [-1, 2.5, "many", True, float("nan"), float("inf")])
def test_a_bad_screen_is_refused(screen):
    with pytest.raises(OptionError, match="--screen"):
        Options(screen=screen)


def _logistic(n=400):
    rng = np.random.default_rng(1)
    z = rng.normal(size=(n, 3))
    return z, (rng.logistic(size=n) < z @ [1, -0.5, 0]) * 1.0


@pytest.mark.parametrize("rows_each", [1, 4])
def test_the_refit_agrees_with_statsmodels(rows_each):
    (z, y), patient = _logistic(), np.arange(400) // rows_each
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": patient}} if rows_each > 1 else {}
    theirs, ours = sm.Logit(y, sm.add_constant(z)).fit(disp=0, **robust), refit(z, y, patient)
    np.testing.assert_allclose(ours.coefficients, theirs.params[1:], atol=1e-7)
    np.testing.assert_allclose(ours.errors, theirs.bse[1:], rtol=1e-6)


def test_a_separating_term_has_no_estimate_and_leaves_the_others_theirs():
    z, y = _logistic()
    only_cases = (y == 1) & (np.arange(400) < 40)
    fit = refit(np.column_stack([z, only_cases, z[:, 0] - z[:, 1]]), y, np.arange(400))
    rest = sm.Logit(y[~only_cases], sm.add_constant(z[~only_cases])).fit(disp=0)
    assert fit.separating.tolist() == [False, False, False, True, False]
    assert fit.repeated.tolist() == [False, False, False, False, True]
    np.testing.assert_allclose(fit.coefficients[:3], rest.params[1:], atol=1e-5)
    np.testing.assert_allclose(fit.errors[:3], rest.bse[1:], rtol=1e-4)
    assert refit(z, (z[:, 0] > 0) * 1.0, np.arange(400)).separating.all()


def test_pooling_agrees_with_statsmodels():
    values, errors = np.array([1.9, 2.2, 0.9, 1.0, 1.5]), np.array([0.2, 0.2, 0.5, 0.25, 0.1])
    theirs, ours = combine_effects(values, errors**2, "dl"), random_effects(values, errors)
    assert (ours.value, ours.i2) == pytest.approx((theirs.mean_effect_re, theirs.i2))
    assert (ours.low, ours.high) == pytest.approx(theirs.conf_int(use_t=True)[3])
    assert ours.next_low < ours.low < ours.high < ours.next_high


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=12).filter(lambda c: sum(c) >= 5))
def test_merged_bins_are_never_small_and_lose_nobody(counts):
    edges = masking.merged(np.array(counts))
    assert (edges[0], edges[-1]) == (0, len(counts))
    assert (np.diff(edges) > 0).all()
    assert not masking.is_small(np.add.reduceat(counts, edges[:-1])).any()


def test_subtraction_leaves_no_small_count():
    assert masking.hidden_rows(np.array([[50, 2], [8, 0], [30, 20], [60, 60]])).sum() == 3
    for counts in np.random.default_rng(0).choice([0, 1, 2, 4, 5, 9, 40], (300, 5, 3)):
        left = counts[masking.hidden_rows(counts)].sum(axis=0)
        assert not (masking.is_small(left) & ~masking.is_small(counts.sum(axis=0))).any()


def test_a_mean_never_rests_on_a_few():
    assert masking.without_few(np.array([0.0] * 50 + [731.0])).mean() == 0
    assert len(masking.without_few(np.array([0.0] * 50 + [731.0] * 5))) == 55


def test_a_lone_small_row_takes_another_with_it():
    counts = np.array([[50, 2], [30, 20], [8, 6], [0, 0]])
    assert masking.hidden_rows(counts).tolist() == [True, False, True, False]
    assert not masking.hidden_rows(counts[1:]).any()
