from itertools import combinations
from math import factorial

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from workup.explain import scoring
from workup.explain.forest import forest_shapley
from workup.explain.shapley import exact, sampled, shapley


def rows(count, width, seed=0):
    """With gaps, and with a column of few values, in which rows often agree."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, width))
    x[:, 1] = x[:, 1] > 0
    x[rng.random(x.shape) < 0.1] = np.nan
    return x


def tangled(x):
    """Three classes and interactions of every order. The last column is ignored."""
    z = np.nan_to_num(x[:, :-1], nan=0.7)
    return softmax(np.column_stack([z.sum(1) / 2, z[:, :3].prod(1), z.max(1)]), axis=1)


def brute_force(risk, patient, background):
    width = len(patient)

    def worth(subset):
        mixed = background.copy()
        mixed[:, list(subset)] = patient[list(subset)]
        return risk(mixed).mean(axis=0)

    return np.array(
        [
            sum(
                factorial(size) * factorial(width - size - 1) * (worth((*s, j)) - worth(s))
                for size in range(width)
                for s in combinations(set(range(width)) - {j}, size)
            )
            / factorial(width)
            for j in range(width)
        ]
    )


def test_eight_columns_match_brute_force():
    x, background = rows(2, 8), rows(7, 8, seed=1)
    found = shapley(tangled, x, background)
    assert found.is_exact
    for patient, values in zip(x, found.values, strict=True):
        np.testing.assert_allclose(values, brute_force(tangled, patient, background), atol=1e-9)


def test_exact_values_match_shap():
    shap = pytest.importorskip("shap")
    x, background = np.nan_to_num(rows(2, 6)), np.nan_to_num(rows(9, 6, seed=1))
    theirs = shap.KernelExplainer(tangled, background).shap_values(x, l1_reg=False, silent=True)
    np.testing.assert_allclose(exact(tangled, x, background).values, theirs, atol=1e-9)


@pytest.mark.parametrize("width", [1, 5, 40])
def test_an_additive_model_has_a_closed_form(width):
    x, background = np.split(np.random.default_rng(0).normal(size=(23, width)), [3])
    found = shapley(lambda z: np.sin(z).sum(axis=1, keepdims=True), x, background)
    np.testing.assert_allclose(
        found.values[..., 0], np.sin(x) - np.sin(background).mean(0), atol=1e-12
    )


@pytest.mark.parametrize("width", [4, 9, 14, 300])
def test_values_sum_to_the_risk_and_an_ignored_column_gets_none(width):
    x, background = rows(3, width, seed=width), rows(10, width, seed=1)
    x[0] = background[0]
    found = shapley(tangled, x, background)
    np.testing.assert_allclose(found.base, tangled(background).mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), tangled(x), atol=1e-12)
    np.testing.assert_allclose(found.values[:, -1], 0, atol=1e-14)


def test_a_patient_equal_to_the_background_has_nothing_to_explain():
    x = rows(1, 20)
    assert not shapley(tangled, x, x).values.any()


def test_the_stated_error_is_the_real_one():
    x, background = rows(6, 10), rows(20, 10, seed=1)
    truth = exact(tangled, x, background).values[:, :-1]
    runs = [sampled(tangled, x, background, rounds=2, seed=seed) for seed in range(30)]
    missed = np.array([run.values[:, :-1] - truth for run in runs])
    stated = np.array([run.error[:, :-1] for run in runs])
    assert np.sqrt(np.square(missed).mean() / np.square(stated).mean()) == pytest.approx(1, abs=0.1)
    assert (np.abs(missed) <= 2 * stated.max(axis=2, keepdims=True)).mean() > 0.95
    assert np.abs(missed.mean(axis=0)).mean() < 0.25 * np.abs(missed).mean()  # no bias


def test_one_round_is_exact_for_effects_of_two_columns():
    def pairwise(z):
        return np.square(np.nan_to_num(z).sum(axis=1, keepdims=True))

    x, background = rows(2, 7), rows(5, 7, seed=1)
    found = sampled(pairwise, x, background)
    np.testing.assert_allclose(found.values, exact(pairwise, x, background).values, atol=1e-10)
    assert np.isnan(found.error).all()


def test_columns_can_play_together():
    x, background = np.split(np.random.default_rng(0).normal(size=(12, 5)), [2])
    found = sampled(
        lambda z: z.sum(1, keepdims=True), x, background, players=np.array([2, 0, 2, 1, 2])
    )
    each = x - background.mean(axis=0)
    np.testing.assert_allclose(
        found.values[..., 0].T, [each[:, 1], each[:, 3], each[:, ::2].sum(1)]
    )


def test_batches_are_bounded_and_change_nothing(monkeypatch):
    x, background, sizes = rows(2, 30), rows(4, 30, seed=1), []

    def watched(z):
        sizes.append(z.size)
        return expit(np.nan_to_num(z).sum(axis=1, keepdims=True))

    whole = sampled(watched, x, background).values
    sizes.clear()
    monkeypatch.setattr(scoring, "_BATCH_CELLS", 1000)
    monkeypatch.setattr(scoring, "_LEAST_ROWS", 1)
    np.testing.assert_allclose(sampled(watched, x, background).values, whole, atol=1e-14)
    assert max(sizes) <= 1000


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(5),
        ExtraTreesClassifier(5, min_samples_leaf=3),
        DecisionTreeClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_route_for_forests_matches_the_definition(model):
    x = rows(150, 6)
    model.set_params(random_state=0).fit(x, tangled(x).argmax(axis=1))
    found, truth = forest_shapley(model, x[:9], x[9:30]), exact(model.predict_proba, x[:9], x[9:30])
    np.testing.assert_allclose(found.values, truth.values, atol=1e-9)
    np.testing.assert_allclose(found.base, truth.base)
    alone = [forest_shapley(model, x[[row]], x[9:30]).values[0] for row in range(9)]
    np.testing.assert_allclose(alone, truth.values, atol=1e-9)


@pytest.mark.parametrize("width", [63, 64])
def test_one_patient_of_a_wide_forest_gets_what_they_get_among_others(width):
    x = np.random.default_rng(0).normal(size=(100, width))
    model = RandomForestClassifier(10, random_state=0).fit(x, x[:, -1] > x[:, 0])
    alone, together = (forest_shapley(model, x[:count], x[5:20]).values[0] for count in (1, 2))
    assert alone[-1].all()
    np.testing.assert_allclose(alone, together, atol=1e-12)


def test_a_deep_forest_on_mostly_zeros_still_sums_to_its_risk():
    rng = np.random.default_rng(0)
    x = rng.random((300, 40)) * (rng.random((300, 40)) < 0.05)
    model = RandomForestClassifier(3, random_state=0).fit(x, rng.integers(0, 2, 300))
    for found in (
        forest_shapley(model, x[:3], x[3:20]),
        shapley(model.predict_proba, x[:3], x[3:20]),
    ):
        np.testing.assert_allclose(
            found.base + found.values.sum(1), model.predict_proba(x[:3]), atol=1e-9
        )
