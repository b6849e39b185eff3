"""Quicker ways to score, against the libraries' own."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from tests import simulate
from tests.runs import planned
from workup.core.protocols import Job
from workup.models.trees.arrays import Trees
from workup.models.wrappers import Augmented
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.families.margins import Landmarks, Margin
from workup.outcomes.classes.families.neighbours import NeighbourSearch
from workup.outcomes.classes.families.paths import cut


@pytest.mark.parametrize("seed", range(40))
def test_neighbours_vote_as_in_scikit_learn_whatever_the_ties_and_the_scale(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([6, 40, 700]), rng.choice([1, 3, 30])
    z = rng.normal(size=(rows + 400, columns)).round(rng.choice([0, 1, 9]))
    z = z * rng.choice([1e-4, 1, 1e5]) + rng.choice([0, 0, 1000])
    y = np.append([0, 1], rng.choice([0, 1, 4], rows - 2, p=[0.8, 0.17, 0.03]))
    model = KNeighborsClassifier(min(rng.choice([1, 5, 50]), rows), algorithm="brute")
    model.fit(z[:rows], y)
    ours, theirs = NeighbourSearch.of(model, z[:rows], y).predict_proba(z), model.predict_proba(z)
    # Its own choice within a tie rests on rounding, and so on a row's place in the batch.
    squares = np.sort(cdist(z, z[:rows], "sqeuclidean"))
    gaps = np.diff(squares, append=np.inf)[:, model.n_neighbors - 1]
    untied = gaps > 1e-14 * columns * (z * z).max()
    np.testing.assert_array_equal(ours[untied], theirs[untied])
    np.testing.assert_allclose(ours.sum(axis=1), 1)


@pytest.mark.parametrize("settings", [{"weights": "distance"}, {"metric": "manhattan"}])
def test_other_neighbours_are_left_to_scikit_learn(settings):
    rows = np.eye(4), np.array([0, 1, 0, 1])
    assert not NeighbourSearch.of(KNeighborsClassifier(2, **settings).fit(*rows), *rows)


def forest(z, y, **settings):
    usual = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6, "num_threads": 1}
    return lightgbm.train(usual | {"verbosity": -1, **settings}, lightgbm.Dataset(z, y), 12)


@pytest.mark.parametrize("seed", range(6))
def test_a_lightgbm_forest_scores_the_same_as_arrays(seed):
    rng = np.random.default_rng(seed)
    z, new = rng.normal(size=(2, 600, 5))
    z[:, 1], new[:, 1] = z[:, 1] > 0, new[:, 1] > 0
    y = z[:, 0] + z[:, 1] + rng.normal(size=600) > 1
    booster = forest(z, y, num_leaves=2 + 6 * seed, extra_trees=seed % 2 == 1)
    trees = Trees.of_lightgbm(booster, y.mean())
    np.testing.assert_allclose(trees.predict(new)[:, 0], booster.predict(new), atol=1e-12)
    assert trees.weights().argmax() == 0
    stumps = forest(z, y, num_leaves=2)
    if seed % 2 == 0:
        np.testing.assert_allclose(cut(trees, 1).predict(new)[:, 0], stumps.predict(new), atol=1e-5)


def test_a_forest_that_finds_no_split_predicts_the_mean():
    z, y = np.arange(100.0)[:, None], np.arange(100) % 4 == 0
    trees = Trees.of_lightgbm(forest(z, y, min_gain_to_split=1e9), 0.25)
    np.testing.assert_allclose(trees.predict(z), 0.25)


def test_only_the_usual_forest_of_two_classes_is_binned_early():
    usual = by_name("rf")
    assert usual.approximation(1001, 2)
    assert not usual.approximation(1000, 2)
    assert usual.approximation(3001, 3)
    assert not usual.approximation(3000, 3)
    for settings in ({"leaf": 1}, {"criterion": "entropy"}, {"split": 10}):
        assert not usual.using(**settings).approximation(3000, 2)


@pytest.mark.parametrize(("real", "given", "kind"), [(600, 1200, Margin), (1200, 150, Landmarks)])
def test_augmenting_does_not_change_the_method(real, given, kind):
    def resized(train, rng):
        return train.take(rng.integers(len(train), size=given))

    [model] = Augmented(by_name("svm-rbf"), resized).fit_many([Job(simulate.cohort(real), 0)])
    assert type(model.fitted) is kind


def test_binned_extra_trees_of_a_number_find_most_of_a_signal_in_few_predictors():
    """The best possible R² is 5/6. A tree or a node that lacks a column falls far short."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(4000, 4)).round(2), columns=list("abcd"))
    table["outcome"] = (2 * table.a + table.b + rng.normal(size=4000)).round(2)
    cohort = planned(table, models=["et"]).setup.cohort
    train, test = cohort.take(np.arange(3200)), cohort.take(np.arange(3200, 4000))
    model = cohort.schema.outcome.learner("et", "et", "cpu").fit(Job(train, 0))
    assert np.mean((model.predict(test.x)[:, 0] - test.y) ** 2) < test.y.var() / 3
