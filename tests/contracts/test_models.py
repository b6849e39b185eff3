"""One suite over the whole catalogue: a new model is tested by being in it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.simulate import cohort
from workup.core.design import k_fold
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.protocols import Job
from workup.engine import Engine
from workup.models.calibration import Calibrated
from workup.predictor.codec import Reader, Writer
from workup.studies.recipes import lineup

RECIPES = lineup(Options()).recipes
pytestmark = [
    pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]


def fitted(recipe, rows):
    return recipe.fit_many([Job(rows, 0)])[0]


@pytest.mark.parametrize(("rows", "classes"), [(70, 2), (300, 3)])
def test_it_learns_probabilities_that_survive_saving(recipe, rows, classes):
    model, new = fitted(recipe, cohort(rows, classes, signal=3)), cohort(400, classes, 0.05, 3, 1)
    risk = model.risk(new.x)
    assert risk.min() >= 0
    assert risk.sum(axis=1) == pytest.approx(1, abs=1e-6)
    auc = roc_auc_score(new.y == classes - 1, risk[:, -1])
    assert auc == 0.5 if recipe.name == "dummy" else auc > 0.75
    write = Writer()
    stored = write(model)
    assert Reader(write.files.get, ())(stored).risk(new.x) == pytest.approx(risk, abs=1e-12)


@pytest.mark.parametrize("wrap", [lambda recipe: recipe, Calibrated], ids=["plain", "calibrated"])
def test_other_held_out_patients_cannot_move_a_prediction(recipe, wrap):
    rows = cohort(80)
    design = k_fold(rows, 4)
    design = replace(design, folds=design.folds[:1])
    test = design.folds[0].test
    x, y = rows.x.copy(), rows.y.copy()
    x[test[1:], :4] = np.random.default_rng(0).normal(50, 100, (len(test) - 1, 4))
    x[test[1::2]] = np.nan
    y[test] = 1 - y[test]
    designs = design, replace(design, cohort=replace(rows, x=x, y=y))
    before, after = Engine().run([Experiment(each, wrap(recipe)) for each in designs])
    assert after.records[0].risk[0] == pytest.approx(before.records[0].risk[0], abs=1e-12)


def test_it_copes_with_few_events_empty_columns_and_a_class_it_never_saw(recipe):
    rows = cohort(40, classes=3)
    x = rows.x.copy()
    x[:, 2], x[:, 3] = np.nan, 7
    model = fitted(recipe, replace(rows, x=x, y=np.where(np.arange(40) < 3, 2, 0)))
    risk = model.risk(cohort(20, seed=1).x)
    assert risk.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert (risk[:, 1] == 0).all()


def test_it_copes_with_more_columns_than_rows(recipe):
    rows = cohort(50)
    x = np.random.default_rng(0).normal(size=(50, 260)) + rows.y[:, None] * (np.arange(260) < 60)
    columns = tuple(replace(rows.schema.columns[0], name=f"g{i}") for i in range(260))
    wide = replace(rows, x=x, schema=replace(rows.schema, columns=columns))
    risk = fitted(recipe, wide.take(np.arange(30))).risk(x[30:])[:, 1]
    assert roc_auc_score(rows.y[30:], risk) >= (0.5 if recipe.name in ("dummy", "dt") else 0.8)
