"""The exact route for saved forests, against the definition of a Shapley value."""

from dataclasses import replace

import numpy as np
import pytest

from tests import simulate
from workup.core.protocols import Job
from workup.explain.shapley import exact
from workup.models.calibration import AtPrevalence
from workup.models.catalogue import learner
from workup.models.tuning.search import Chosen
from workup.predictor.forest import exact_route

COHORT = simulate.cohort(200, gaps=0.1)
X, BACKGROUND = COHORT.x[:6], COHORT.x[6:20]
COLUMNS = np.arange(X.shape[1])
RECIPES = {
    "rf": learner("rf").using(trees=4),
    "et": learner("et").using(trees=4),
    "dt": learner("dt").using(criterion="entropy"),
}


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("seen", [(0, 1), (0, 2), (0, 1, 2)])
def test_categories_and_gaps_count_for_their_raw_predictor(name, seen):
    classes = ("a", "b", "c")[: seen[-1] + 1]
    y = np.array(seen)[(COHORT.y + (COHORT.x[:, 1] > 0.5)) % len(seen)]
    cohort = replace(COHORT, schema=replace(COHORT.schema, classes=classes), y=y)
    model = RECIPES[name].fit(Job(cohort, 0))
    assert model.encoder.gap.any()
    assert np.isfinite(model.encoder.level).sum() > 2
    found = exact_route(Chosen(model, {}, 0), 10_000)(X, BACKGROUND, COLUMNS)
    np.testing.assert_allclose(found, exact(model.risk, X, BACKGROUND).values, atol=1e-9)


def test_columns_that_play_together_still_add_up():
    model = RECIPES["rf"].fit(Job(COHORT, 0))
    found = exact_route(model, 10_000)(X, BACKGROUND, np.minimum(COLUMNS, 2))
    assert found.shape == (6, 3, 2)
    distance = model.risk(X) - model.risk(BACKGROUND).mean(axis=0)
    np.testing.assert_allclose(found.sum(axis=1), distance, atol=1e-9)


def test_there_is_no_route_for_a_bent_mean_another_model_or_too_many_leaves():
    forest, line = (recipe.fit(Job(COHORT, 0)) for recipe in (RECIPES["rf"], learner("lr")))
    assert exact_route(AtPrevalence(forest, 0.5, 0.1), 10_000) is None
    assert exact_route(line, 10_000) is None
    assert exact_route(forest, 10) is None
