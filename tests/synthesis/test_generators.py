"""The generators against simulations whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests import simulate
from workup.core.cohort import Cohort
from workup.core.errors import ModelError, OptionError
from workup.core.options.reading import ReadOptions
from workup.core.protocols import Job
from workup.core.resampling import k_fold
from workup.core.schema import Column, Schema
from workup.dataset import prepare
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.outcome import Classes
from workup.synthesis import oversampling
from workup.synthesis.augmenters import Added, Balanced, Only, apportion
from workup.synthesis.bins import Bins
from workup.synthesis.cart import Cart
from workup.synthesis.catalogue import augmenter_for, generator_for
from workup.synthesis.copula import Copula, PooledCopula
from workup.synthesis.margins import SHARES, Marginal, _beta, _gamma, normal_scores
from workup.synthesis.oversampling import Smote


def table(*values, y=None, levels=()):
    """Columns of numbers, except where `levels` gives a count."""
    sizes = [*levels, *[0] * len(values)]
    columns = tuple(
        Column(f"c{j}", "category" if sizes[j] else "number", tuple(map(str, range(sizes[j]))))
        for j in range(len(values))
    )
    rows = len(values[0])
    y = np.arange(rows) % 2 if y is None else y.astype(int)
    x = np.column_stack(values).astype(float)
    return Cohort(Schema(columns, Classes("y", ("no", "yes"))), x, y, np.arange(rows))


def many(generator, train, rows=20_000):
    return generator.draw(train, apportion(train.counts, rows), np.random.default_rng(0))


def normals(rows, rho):
    rng = np.random.default_rng(1)
    return rng.multivariate_normal(np.zeros(4), rho + (1 - rho) * np.eye(4), rows).T


@pytest.mark.parametrize("rho", [0.3, 0.85])
def test_the_copula_keeps_correlations_of_skewed_tied_and_binary_columns(rho):
    a, b, c, d = normals(3000, rho)
    train = table(a > 0.8, b > 0, np.exp(c), np.maximum(d, 0), levels=(2, 2))
    made = many(Copula(), train)
    np.testing.assert_allclose(stats.spearmanr(made.x)[0], stats.spearmanr(train.x)[0], atol=0.025)
    for real, values in zip(train.x.T, made.x.T, strict=True):
        assert stats.ks_2samp(real, values).statistic < 0.015


@pytest.mark.parametrize("generator", [Copula(), Cart()], ids=str)
def test_gaps_keep_their_pattern(generator):
    a, b, c, _ = normals(2000, 0.3)
    skipped = a > 0.5
    train = table(a, np.where(skipped, np.nan, b), np.where(skipped, np.nan, c))
    x = many(generator, train).x
    absent = np.isnan(x)
    assert absent[:, 1].mean() == pytest.approx(skipped.mean(), abs=0.015)
    assert (absent[:, 1] == absent[:, 2]).mean() > 0.95
    assert (absent[:, 1] == (x[:, 0] > 0.5)).mean() > 0.9


def test_the_copula_does_not_depend_on_the_alphabet_of_categories():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 3, 2000)
    x = many(Copula(), table(kind, rng.normal(np.array([0, 2, -2])[kind]), levels=(3,))).x
    assert [x[x[:, 0] == k, 1].mean() for k in range(3)] == pytest.approx([0, 2, -2], abs=0.2)


def test_a_scale_keeps_its_points():
    points = np.random.default_rng(0).choice([-1, -0.33, 0.33, 1], 90)
    train = table(points, normals(90, 0)[0])
    for generator in (Copula(), Copula(parametric=True), Cart(), Smote()):
        assert set(many(generator, train, 2000).x[:, 0]) == set(points)


@pytest.mark.parametrize(
    "truth", [stats.norm(-5, 2), stats.lognorm(0.8), stats.gamma(1.5), stats.beta(0.6, 0.8)]
)
def test_parametric_margins_find_the_family(truth):
    margin = Marginal.of(truth.rvs(5000, random_state=0), discrete=False).parametric()
    shares = np.linspace(0.05, 0.95, 19)
    np.testing.assert_allclose(truth.cdf(margin.at(shares)), shares, atol=0.02)


@pytest.mark.parametrize("shape", [0.05, 0.3, 1, 8, 5000])
def test_interpolated_quantiles_agree_with_scipy(shape):
    np.testing.assert_allclose(_gamma(shape), stats.gamma(shape).ppf(SHARES), atol=1e-8)
    for other in (0.3, 2, 400):
        np.testing.assert_allclose(
            _beta(shape, other), stats.beta(shape, other).ppf(SHARES), atol=1e-8
        )


def test_normal_scores_are_means_of_a_normal_over_each_values_share():
    x = np.array([[7, 1, np.nan], [2, 1, np.nan], [np.nan, 1, np.nan], [7, 1, np.nan]])
    cut = stats.norm.ppf(1 / 3)
    low, high = stats.truncnorm.mean([-np.inf, cut], [cut, np.inf])
    expected = np.column_stack([[high, low, np.nan, high], np.zeros(4), x[:, 2]])
    np.testing.assert_allclose(normal_scores(x), expected)


def test_pooling_weakens_the_link_with_the_outcome():
    a, b, *_ = normals(1500, 0.8)
    train = table(a, y=b > 0.3)
    real, by_class, pooled = (
        roc_auc_score(rows.y, rows.x[:, 0])
        for rows in (train, many(Copula(), train), many(PooledCopula(), train))
    )
    assert by_class == pytest.approx(real, abs=0.01)
    assert 0.7 < pooled < real - 0.05


def test_trees_hold_a_u_shape_that_a_copula_cannot():
    a, b, *_ = normals(1000, 0)
    train = table(a, a**2 + 0.2 * b)
    by_trees, by_copula = (
        stats.pearsonr(x[:, 0] ** 2, x[:, 1])[0]
        for x in (many(Cart(), train).x, many(Copula(), train).x)
    )
    assert by_trees > 0.9
    assert abs(by_copula) < 0.1


def test_a_wide_table_keeps_its_common_factor_and_its_rows_are_no_mixtures():
    rng = np.random.default_rng(0)
    train = table(*(rng.normal(size=40) + 0.7 * rng.normal(size=(120, 40))))
    x = many(Copula(), train, 400).x
    assert np.corrcoef(x.T).mean() == pytest.approx(np.corrcoef(train.x.T).mean(), abs=0.15)
    assert np.linalg.matrix_rank(x, tol=1) == 120


def test_smote_makes_the_rows_of_imbalanced_learn_on_standardised_columns():
    a, b, c, _ = normals(150, 0.2)
    train = table(1000 * a, b, y=c > 0.8)
    ours = Balanced(Smote())(train, np.random.default_rng(3))
    centre, scale = train.x.mean(axis=0), train.x.std(axis=0)
    oracle = SMOTE(random_state=int(np.random.default_rng(3).integers(2**31)))
    x, y = oracle.fit_resample((train.x - centre) / scale, train.y)
    np.testing.assert_allclose(ours.x, x * scale + centre)
    np.testing.assert_array_equal(ours.y, y)
    assert set(ours.groups) == set(train.groups)


def test_a_large_table_of_categories_is_resampled_in_parts(monkeypatch):
    monkeypatch.setattr(oversampling, "MOST_PAIRED", 40)
    codes = np.random.default_rng(0).integers(0, 3, (2, 200))
    train = table(*codes, y=np.arange(200) < 6, levels=(3, 3))
    assert Only(Smote())(train, np.random.default_rng(0)).counts.tolist() == [194, 6]


def test_adasyn_says_why_it_cannot_run_on_separate_classes():
    y = np.arange(60) < 20
    with pytest.raises(ModelError, match="overlap"):
        augmenter_for("adasyn")(table(normals(60, 0)[0] + 100 * y, y=y), np.random.default_rng(0))


def test_added_rows_keep_the_real_ones_their_weights_and_the_mix_of_outcomes():
    train = replace(simulate.cohort(100), weights=np.full(100, 2.0))
    rows = Added(Copula(), 2)(train, np.random.default_rng(0))
    np.testing.assert_array_equal(rows.x[:100], train.x)
    np.testing.assert_array_equal(rows.counts, 3 * train.counts)
    assert rows.weights.tolist() == [2] * 100 + [1] * 200


def test_a_users_resampler_sees_names_and_is_left_unfitted():
    sampler, train = SMOTENC(["kind"]), simulate.cohort(100)
    rows = augmenter_for(sampler)(train, np.random.default_rng(0))
    np.testing.assert_array_equal(rows.x[:100], train.x)
    assert rows.counts[0] == rows.counts[1]
    assert sampler.random_state is None
    assert not hasattr(sampler, "sampling_strategy_")


def test_a_users_resampler_may_not_change_the_columns():
    class Narrow:
        def fit_resample(self, x, y):
            return x.iloc[:, :2], y

    with pytest.raises(ModelError, match="Narrow"):
        augmenter_for(Narrow())(simulate.cohort(50), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("given", "message"),
    [("smot", "mean 'smote'"), (SMOTE, "SMOTE cannot"), (3, "fit_resample"), ("bins", "whole")],
)
def test_what_is_no_generator_is_refused(given, message):
    with pytest.raises(OptionError, match=message):
        generator_for(given)


def test_bins_are_even_and_their_edges_are_no_patients_value():
    rng = np.random.default_rng(0)
    wild = np.append(rng.uniform(0, 100, 499), 1e6)
    train = table(rng.integers(0, 2, 500), wild, rng.poisson(3, 500), np.ones(500), levels=(2,))
    binned = Bins().fit(train)
    x = binned(train.x)
    assert binned.schema.names[4:] == [
        f"c{j} (equal {kind})" for j in (1, 2) for kind in ("width", "frequency")
    ]
    np.testing.assert_array_equal(x[:, :4], train.x)
    np.testing.assert_allclose(binned.edges[0], [20, 40, 60, 80], atol=1.5)
    assert np.bincount(x[:, 5].astype(int)).tolist() == [100] * 5
    assert not np.isclose(np.concatenate(binned.edges)[:, None], train.x.ravel(), rtol=1e-9).any()
    new = binned(np.array([[0, np.nan, 1e9, 1]]))[0]
    assert np.isnan(new[4:6]).all()
    assert new[6] == len(binned.schema.columns[6].levels) - 1


@pytest.mark.parametrize(
    ("name", "target", "positive"), [("pima", "Outcome", "1"), ("wdbc", "diagnosis", "M")]
)
def test_a_forest_learns_as_much_from_the_copula_as_from_patients(shared, name, target, positive):
    options = ReadOptions(target=target, positive=positive)
    cohort = prepare(shared / "data" / f"{name}.csv", options).cohort
    losses = []
    for seed, fold in enumerate(k_fold(cohort, 5, repeats=3).folds):
        train, test = cohort.take(fold.train), cohort.take(fold.test)
        real, synthetic = (
            roc_auc_score(test.y, by_name("rf").fit(Job(rows, seed)).predict(test.x)[:, 1])
            for rows in (train, Only(Copula())(train, np.random.default_rng(seed)))
        )
        losses.append(real - synthetic)
    assert np.mean(losses) < 0.015
