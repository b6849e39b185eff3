"""One suite over every model of every kind of outcome: a new one is tested by being there."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.contracts.kinds import SAMPLES
from tests.simulate import cohort
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.protocols import Job
from workup.core.resampling import k_fold
from workup.engine import Engine
from workup.models.calibration import Calibrated
from workup.predictor.codec import Reader, Writer
from workup.stats.scorer import Scorer
from workup.studies.candidates import candidates
from workup.studies.validation.result import as_predictions


def learners(rows):
    return candidates(Options(), rows.schema.outcome).learners


pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
each_model = pytest.mark.parametrize(
    ("sample", "learner"),
    [
        pytest.param(sample, learner, id=f"{kind}-{name}")
        for kind, sample in SAMPLES.items()
        for name, learner in learners(sample(50)).items()
    ],
)
CLASSIFIERS = learners(cohort())
each_classifier = pytest.mark.parametrize("learner", CLASSIFIERS.values(), ids=CLASSIFIERS)


def fitted(learner, rows):
    return learner.fit_many([Job(rows, 0)])[0]


@each_model
def test_it_beats_chance_and_survives_saving(sample, learner):
    model, new = fitted(learner, sample(200)), sample(400, seed=1)
    predicted, outcome = model.predict(new.x), new.schema.outcome
    assert predicted.shape == (400, len(outcome.outputs))
    outcome.check_predictions(predicted)
    score = Scorer(new, draws=100)(as_predictions(new, predicted)).primary
    assert outcome.primary.beats_chance(score) == (learner.name != "dummy")
    write = Writer()
    loaded = Reader(write.files.get, ())(write(model))
    assert loaded.predict(new.x) == pytest.approx(predicted, abs=1e-12)


@each_model
@pytest.mark.parametrize("wrap", [lambda learner: learner, Calibrated], ids=["plain", "calibrated"])
def test_other_held_out_patients_cannot_move_a_prediction(sample, learner, wrap):
    rows = sample(80)
    resampling = k_fold(rows, 4)
    resampling = replace(resampling, folds=resampling.folds[:1])
    test = resampling.folds[0].test
    x, y = rows.x.copy(), rows.y.copy()
    x[test[1:], :4] = np.random.default_rng(0).normal(50, 100, (len(test) - 1, 4))
    x[test[1::2]] = np.nan
    y[test] = y[rows.row_strata.argmax()]
    both = resampling, replace(resampling, cohort=replace(rows, x=x, y=y))
    before, after = Engine().run([Experiment(each, wrap(learner)) for each in both])
    assert after.records[0].predicted[0] == pytest.approx(before.records[0].predicted[0], abs=1e-12)


@each_model
def test_it_copes_with_empty_and_constant_columns(sample, learner):
    rows = sample(40)
    x = rows.x.copy()
    x[:, 2], x[:, 3] = np.nan, 7
    assert np.isfinite(fitted(learner, replace(rows, x=x)).predict(sample(20, seed=1).x)).all()


@each_classifier
@pytest.mark.parametrize(("rows", "classes"), [(70, 2), (300, 3)])
def test_a_classifier_learns_probabilities(learner, rows, classes):
    model, new = fitted(learner, cohort(rows, classes, signal=3)), cohort(400, classes, 0.05, 3, 1)
    risk = model.predict(new.x)
    assert risk.min() >= 0
    assert risk.sum(axis=1) == pytest.approx(1, abs=1e-6)
    auc = roc_auc_score(new.y == classes - 1, risk[:, -1])
    assert auc == 0.5 if learner.name == "dummy" else auc > 0.75


@each_classifier
def test_a_classifier_copes_with_few_events_empty_columns_and_a_class_it_never_saw(learner):
    rows = cohort(40, classes=3)
    x = rows.x.copy()
    x[:, 2], x[:, 3] = np.nan, 7
    model = fitted(learner, replace(rows, x=x, y=np.where(np.arange(40) < 3, 2, 0)))
    risk = model.predict(cohort(20, seed=1).x)
    assert risk.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert (risk[:, 1] == 0).all()


@each_classifier
def test_a_classifier_copes_with_more_columns_than_rows(learner):
    rows = cohort(50)
    x = np.random.default_rng(0).normal(size=(50, 260)) + rows.y[:, None] * (np.arange(260) < 60)
    columns = tuple(replace(rows.schema.columns[0], name=f"g{i}") for i in range(260))
    wide = replace(rows, x=x, schema=replace(rows.schema, columns=columns))
    risk = fitted(learner, wide.take(np.arange(30))).predict(x[30:])[:, 1]
    uses_few_columns = learner.name in ("dummy", "dt", "lasso")
    assert roc_auc_score(rows.y[30:], risk) >= (0.5 if uses_few_columns else 0.8)
