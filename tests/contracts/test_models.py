"""One suite over the whole catalogue: a new model is tested by being in it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.simulate import cohort
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.protocols import Job
from workup.core.resampling import k_fold
from workup.engine import Engine
from workup.models.calibration import Calibrated
from workup.predictor.codec import Reader, Writer
from workup.studies.candidates import lineup

LEARNERS = lineup(Options()).learners
pytestmark = [
    pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]


def fitted(learner, rows):
    return learner.fit_many([Job(rows, 0)])[0]


@pytest.mark.parametrize(("rows", "classes"), [(70, 2), (300, 3)])
def test_it_learns_probabilities_that_survive_saving(learner, rows, classes):
    model, new = fitted(learner, cohort(rows, classes, signal=3)), cohort(400, classes, 0.05, 3, 1)
    risk = model.predict(new.x)
    assert risk.min() >= 0
    assert risk.sum(axis=1) == pytest.approx(1, abs=1e-6)
    auc = roc_auc_score(new.y == classes - 1, risk[:, -1])
    assert auc == 0.5 if learner.name == "dummy" else auc > 0.75
    write = Writer()
    stored = write(model)
    assert Reader(write.files.get, ())(stored).predict(new.x) == pytest.approx(risk, abs=1e-12)


@pytest.mark.parametrize("wrap", [lambda learner: learner, Calibrated], ids=["plain", "calibrated"])
def test_other_held_out_patients_cannot_move_a_prediction(learner, wrap):
    rows = cohort(80)
    resampling = k_fold(rows, 4)
    resampling = replace(resampling, folds=resampling.folds[:1])
    test = resampling.folds[0].test
    x, y = rows.x.copy(), rows.y.copy()
    x[test[1:], :4] = np.random.default_rng(0).normal(50, 100, (len(test) - 1, 4))
    x[test[1::2]] = np.nan
    y[test] = 1 - y[test]
    designs = resampling, replace(resampling, cohort=replace(rows, x=x, y=y))
    before, after = Engine().run([Experiment(each, wrap(learner)) for each in designs])
    assert after.records[0].predicted[0] == pytest.approx(before.records[0].predicted[0], abs=1e-12)


def test_it_copes_with_few_events_empty_columns_and_a_class_it_never_saw(learner):
    rows = cohort(40, classes=3)
    x = rows.x.copy()
    x[:, 2], x[:, 3] = np.nan, 7
    model = fitted(learner, replace(rows, x=x, y=np.where(np.arange(40) < 3, 2, 0)))
    risk = model.predict(cohort(20, seed=1).x)
    assert risk.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert (risk[:, 1] == 0).all()


def test_it_copes_with_more_columns_than_rows(learner):
    rows = cohort(50)
    x = np.random.default_rng(0).normal(size=(50, 260)) + rows.y[:, None] * (np.arange(260) < 60)
    columns = tuple(replace(rows.schema.columns[0], name=f"g{i}") for i in range(260))
    wide = replace(rows, x=x, schema=replace(rows.schema, columns=columns))
    risk = fitted(learner, wide.take(np.arange(30))).predict(x[30:])[:, 1]
    assert roc_auc_score(rows.y[30:], risk) >= (0.5 if learner.name in ("dummy", "dt") else 0.8)
