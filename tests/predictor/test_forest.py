"""The exact route for saved forests, against the definition of a Shapley value."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from tests import simulate
from workup.core.protocols import Job
from workup.core.schema import Column
from workup.explain.shapley import exact
from workup.models.calibration import AtPrevalence
from workup.models.tuning.search import TunedModel
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.exact_shapley import exact_route
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.own import own_classifier
from workup.predictor.explanation import Explanation

COHORT = simulate.cohort(200, gaps=0.1)
X, BACKGROUND = np.split(simulate.cohort(20, gaps=0).x, [6])
COLUMNS = np.arange(X.shape[1])
LEARNERS = {
    "rf": by_name("rf").using(trees=4),
    "et": by_name("et").using(trees=4),
    "dt": by_name("dt").using(criterion="entropy"),
    "own forest": own_classifier(
        "mine", RandomForestClassifier(4, class_weight="balanced_subsample")
    ),
    "own extra trees": own_classifier("mine", ExtraTreesClassifier(4, min_samples_leaf=3)),
    "own tree": own_classifier("mine", DecisionTreeClassifier()),
    "own pruned tree": own_classifier("mine", DecisionTreeClassifier(ccp_alpha=0.005)),
    "own root alone": own_classifier("mine", DecisionTreeClassifier(ccp_alpha=1)),
}


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("seen", [(0, 1), (0, 2), (0, 1, 2)])
def test_categories_count_for_their_raw_predictor(name, seen):
    classes = ("a", "b", "c")[: seen[-1] + 1]
    y = np.array(seen)[(COHORT.y + (COHORT.x[:, 1] > 0.5)) % len(seen)]
    cohort = replace(
        COHORT, schema=replace(COHORT.schema, outcome=Classes("outcome", classes)), y=y
    )
    model = LEARNERS[name].fit(Job(cohort, 0))
    assert np.isfinite(model.encoder.level).sum() > 2
    route, truth = (
        exact_route(TunedModel(model, {}, 0), 10_000),
        exact(model.predict, X, BACKGROUND),
    )
    np.testing.assert_allclose(route(X, BACKGROUND, COLUMNS), truth.values, atol=1e-9)
    alone = [route(patient[None], BACKGROUND, COLUMNS)[0] for patient in X]
    np.testing.assert_allclose(alone, truth.values, atol=1e-9)


@pytest.mark.parametrize("where", ["patient", "background", "neither"])
def test_a_row_with_a_gap_is_explained_through_its_filling(where):
    x = np.column_stack([COHORT.x, np.random.default_rng(0).normal(size=(200, 4))])
    x[:, 5] += 3 * np.nan_to_num(x[:, 0])
    schema = replace(COHORT.schema, columns=(*COHORT.schema.columns, *map(Column, "efgh")))
    model = LEARNERS["rf"].fit(Job(replace(COHORT, schema=schema, x=x), 0))
    rows = x[~np.isnan(x).any(axis=1)][:7]
    rows[{"patient": [0], "background": [1, 2], "neither": []}[where], 0] = np.nan
    view, route = schema.outcome.views[0], exact_route(model, 10_000)
    found = Explanation(model.predict, schema, rows[0], rows[1:], view, exact=route).shapley
    truth = exact(model.predict, rows[:1], rows[1:])
    np.testing.assert_allclose(found.values, truth.values, atol=1e-9)


def test_columns_that_play_together_still_add_up():
    model = LEARNERS["rf"].fit(Job(COHORT, 0))
    found = exact_route(model, 10_000)(X, BACKGROUND, np.minimum(COLUMNS, 2))
    assert found.shape == (6, 3, 2)
    distance = model.predict(X) - model.predict(BACKGROUND).mean(axis=0)
    np.testing.assert_allclose(found.sum(axis=1), distance, atol=1e-9)


def test_there_is_no_route_for_a_bent_mean_another_model_or_too_many_leaves():
    forest, line = (learner.fit(Job(COHORT, 0)) for learner in (LEARNERS["rf"], by_name("lr")))
    assert exact_route(AtPrevalence(forest, 0.5, 0.1), 10_000) is None
    assert exact_route(line, 10_000) is None
    assert exact_route(forest, 10) is None


def test_leaves_that_a_monotonic_constraint_clips_are_followed():
    signs = np.zeros(len(LEARNERS["dt"].fit(Job(COHORT, 0)).encoder.source), dtype=int)
    signs[:3] = 1, -1, 1
    model = own_classifier("mine", RandomForestClassifier(4, monotonic_cst=signs)).fit(
        Job(COHORT, 0)
    )
    found = exact_route(model, 10_000)(X, BACKGROUND, COLUMNS)
    np.testing.assert_allclose(found, exact(model.predict, X, BACKGROUND).values, atol=1e-9)


def test_a_tree_deeper_than_python_can_recurse():
    rows = np.arange(1200)
    x = np.zeros((len(rows), len(COLUMNS)))
    x[:, 0] = rows
    cohort = replace(simulate.cohort(len(rows)), x=x, y=rows % 2)
    model = own_classifier("mine", DecisionTreeClassifier()).fit(Job(cohort, 0))
    assert model.fitted.estimator.get_depth() > 1000
    found = exact_route(model, 10_000)(x[::199], x[::75], COLUMNS)
    np.testing.assert_allclose(found, exact(model.predict, x[::199], x[::75]).values, atol=1e-9)


class Squared(RandomForestClassifier):
    def predict_proba(self, X):
        squares = super().predict_proba(X) ** 2
        return squares / squares.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "estimator",
    [
        Squared(3),
        AdaBoostClassifier(n_estimators=3),
        CalibratedClassifierCV(RandomForestClassifier(3), cv=2),
        make_pipeline(PCA(2), RandomForestClassifier(3)),
        make_pipeline(make_column_transformer(("passthrough", ["a"])), DecisionTreeClassifier()),
    ],
    ids=["subclass", "boosted", "calibrated", "pipeline", "raw columns"],
)
def test_an_estimator_that_only_holds_trees_has_no_route(estimator):
    [model] = own_classifier("mine", estimator).fit_many([Job(COHORT, 0)])
    assert exact_route(model, 10_000) is None
