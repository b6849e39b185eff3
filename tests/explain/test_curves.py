import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.inspection import partial_dependence

from tests import simulate
from workup.explain.curves import ale, what_if
from workup.explain.interaction import interactions

GRID = np.linspace(0, 1, 11)


def related(count=3000):
    rng = np.random.default_rng(0)
    first = rng.random(count)
    return np.column_stack([first, first + rng.normal(0, 0.03, count)])


def test_single_curves_and_their_mean_match_scikit_learn():
    cohort = simulate.cohort(100, classes=3)
    model = HistGradientBoostingClassifier(max_iter=3).fit(cohort.x, cohort.y)
    _, ours = what_if(model.predict_proba, cohort.x, [3, 0], [GRID[:2], GRID])
    theirs = partial_dependence(model, cohort.x, [0], custom_values={0: GRID}, kind="both")
    np.testing.assert_allclose(ours.T, theirs.individual)
    np.testing.assert_allclose(ours.mean(axis=1).T, theirs.average)


def test_ale_recovers_a_curve_under_correlation_and_partial_dependence_does_not():
    def risk(x):  # sound where there are patients, and wild where there are none
        return (x[:, 0] ** 2 + x[:, 1] + 4 * np.maximum(abs(x[:, 0] - x[:, 1]) - 0.25, 0))[:, None]

    x, truth = related(), GRID**2 - 1 / 3
    assert ale(risk, x, 0, GRID)[:, 0] == pytest.approx(truth, abs=0.01)
    dependence = what_if(risk, x, [0], [GRID])[0].mean(axis=1)[:, 0]
    assert np.ptp(dependence - truth) > 0.5


def test_ale_matches_effector():
    effector = pytest.importorskip("effector")

    def risk(x):
        return np.sin(3 * x[:, 0]) * x[:, 1]

    x = related(500)
    theirs = effector.ALE(x, risk, axis_limits=np.array([[0.0, -1], [1, 2]]))
    theirs.fit(0, binning_method=effector.axis_partitioning.Fixed(10), centering=False)
    ours = ale(lambda z: risk(z)[:, None], x, 0, GRID)[:, 0]
    np.testing.assert_allclose(np.diff(ours), np.diff(theirs.eval(0, GRID)), atol=1e-6)


def test_ale_of_categories_uses_the_patients_on_both_sides_and_skips_gaps():
    x = np.array([[0, 1.0], [1, 3], [2, 7], [np.nan, 99]])
    curve = ale(lambda z: z.prod(axis=1, keepdims=True), x, 0, np.arange(3.0))
    assert np.diff(curve[:, 0]) == pytest.approx([2, 5])
    assert curve.mean() == pytest.approx(0)


def test_the_interaction_statistic_is_0_for_a_sum_and_large_for_a_product():
    def risk(x):
        return np.column_stack([np.sin(x[:, :3]).sum(1), x[:, 0] * x[:, 1] + x[:, 2]])

    found = interactions(risk, np.random.default_rng(0).normal(size=(150, 4)), [0, 1, 2, 3])
    assert found.pairs[0] == (0, 1)
    assert found.share[:, 0] == pytest.approx(0, abs=1e-12)
    assert found.share[0, 1] > 0.9
    assert found.size[0, 1] == pytest.approx(1, abs=0.2)
    assert found.share[1:, 1] == pytest.approx(0, abs=1e-12)
