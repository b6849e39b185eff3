import threading

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC

import workup
from tests.api.test_run import TABLE, codes, run


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (FrozenEstimator(OneHotEncoder().fit([[0]])), "already fitted"),
        (make_column_transformer(("passthrough", [1])), "by position"),
        (make_column_transformer(("passthrough", slice(0, 2))), "by position"),
        (FunctionTransformer(lambda x: x), "cannot be saved.*no lambda"),
        (FunctionTransformer(kw_args={"lock": threading.Lock()}), "cannot be saved.*no lock"),
    ],
)
def test_a_pipeline_that_would_mislead_is_refused_before_any_fit(first, cause, tmp_path):
    with pytest.raises(workup.WorkupError, match=cause):
        run(models={"mine": make_pipeline(first, LogisticRegression())}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("first", "jobs", "words"),
    [
        (FunctionTransformer(kw_args={"lock": threading.Lock()}), 1, "any lock"),
        (FunctionTransformer(kw_args={"lock": threading.Lock()}), 2, "any lock"),
        (make_column_transformer(("passthrough", ["absent"])), 1, "with their gaps"),
        (FunctionTransformer(lambda x: x["age"]), 1, "ColumnTransformer"),
    ],
)
def test_the_hint_fits_the_cause_of_a_failure(first, jobs, words):
    with pytest.raises(workup.WorkupError, match="No model could be scored") as raised:
        run(models={"mine": make_pipeline(first, LogisticRegression())}, jobs=jobs)
    assert words in raised.value.hint
    assert ("ColumnTransformer" in raised.value.hint) == (words == "ColumnTransformer")


def test_a_failure_quotes_no_patients_value():
    table = TABLE.assign(parity=np.arange(300) % 4)
    table.loc[0, "parity"] = 17
    mine = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["parity"])), LogisticRegression()
    )
    failure = run(table, models={"mine": mine, "lr": "lr"}).comparison.entries["mine"].failure
    assert "unknown categories" in failure
    assert "17" not in failure


def test_saving_an_own_estimator_warns_of_rows():
    result = run(models={"mine": SVC()})
    assert "model-holds-rows" in codes(result)
    assert "mine, is your own SVC" in repr(result)


def test_an_own_search_is_seeded_and_splits_by_patient():
    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 3, 9]}, cv=KFold(2, shuffle=True)
    )
    assert run(models={"s": search}).predictions.equals(run(models={"s": search}).predictions)
    visits = TABLE.loc[TABLE.index.repeat(4)]
    assert run(visits, models={"s": search}).model.fitted.model.fitted.estimator.best_score_ < 0.8


def test_a_step_that_works_in_place_cannot_move_another_models_figures():
    in_place = make_pipeline(Binarizer(copy=False), LogisticRegression())
    beside = run(models={"mine": in_place, "lr": "lr"}).comparison.entries["lr"]
    assert beside.scores["auc"].value == run().comparison.chosen.scores["auc"].value
