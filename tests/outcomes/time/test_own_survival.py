from dataclasses import replace

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.outcomes.time.estimators import Arrays, Cumulative, ExpectedTime, Hazard, Survival
from tests.outcomes.time.hazards import followed, rows_of
from workup.core.errors import ModelError, OptionError
from workup.core.protocols import Job
from workup.outcomes.time.own import own_survival
from workup.predictor.codec import Reader, Writer

OWN = {
    "score": Hazard(),
    "time": ExpectedTime(),
    "cumulative": Cumulative(),
    "survival": Survival(),
    "arrays": Arrays(),
    "pipeline": make_pipeline(StandardScaler(), Survival()),
    "search": GridSearchCV(make_pipeline(Survival()), {"survival__steps": (1, 8)}, cv=2),
    "columns": make_pipeline(
        make_column_transformer((StandardScaler(), ["x0", "x1", "x2"])), Hazard()
    ),
}


def fitted(estimator, rows):
    return own_survival("mine", estimator).fit_many([Job(rows, 0)])[0]


@pytest.mark.parametrize("competing", [0, 0.2])
@pytest.mark.parametrize("name", OWN)
def test_an_own_estimator_gives_the_true_risks(name, competing):
    (rows, _), (new, truth) = followed(2000, competing), followed(200, competing, seed=1)
    assert np.abs(fitted(OWN[name], rows).predict(new.x) - truth).mean() < 0.03


def test_an_unpenalised_estimator_is_given_no_column_that_follows_from_others():
    rows, truth = followed(1000)
    x = np.column_stack([rows.x[:, :2], rows.x[:, 0], np.ones(1000)])
    model = fitted(Survival(), rows_of(x, rows.y))
    assert list(model.fitted.columns) == [0, 1]
    assert np.abs(model.predict(x) - truth).mean() < 0.05


def test_a_curve_is_level_before_its_first_time_and_after_its_last():
    rows = followed(200)[0]
    risks = fitted(Survival(), replace(rows, y=rows.y.clip([0.7, 0], [2, 1]))).predict(rows.x)
    assert (risks[:, 1] == 0).all()
    assert (risks[:, 3] == risks[:, 0]).all()


@pytest.mark.parametrize("estimator", [Hazard(), Survival()])
def test_it_loads_only_when_trusted(estimator):
    rows = followed(100, 0.2)[0]
    model, write = fitted(estimator, rows), Writer()
    stored, name = write(model), f"{Hazard.__module__}.{type(estimator).__name__}"
    with pytest.raises(ModelError, match="does not vouch"):
        Reader(write.files.get, ())(stored)
    assert (Reader(write.files.get, [name])(stored).predict(rows.x) == model.predict(rows.x)).all()


@pytest.mark.parametrize(
    "wrong", [LogisticRegression(), make_pipeline(LogisticRegression()), Survival, 3]
)
def test_anything_else_is_refused(wrong):
    with pytest.raises(OptionError, match="not an estimator of a time"):
        own_survival("mine", wrong)
