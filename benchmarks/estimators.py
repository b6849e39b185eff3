"""Estimators from the settings that matched.py records. PyCaret's Python runs this too."""

from functools import cache
from inspect import signature

import lightgbm
import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import all_estimators


class LightGbm(ClassifierMixin, BaseEstimator):
    """`lightgbm.train` with any parameters: LGBMClassifier cannot grow our forests or AdaBoost."""

    def __init__(self, trees=100, parameters=None):
        self.trees, self.parameters = trees, parameters

    def fit(self, X, y, sample_weight=None):  # PyCaret looks for the name X.
        x, y, parameters = np.asarray(X, float), np.asarray(y, float), dict(self.parameters)
        sign, weights = 2 * y - 1, 1 if sample_weight is None else sample_weight

        def exponential(score, _):
            loss = weights * np.exp(-sign * score)
            return -sign * loss, loss

        if parameters["objective"] == "exponential":
            parameters["objective"] = exponential
        self.classes_ = np.array([0, 1])
        rows = lightgbm.Dataset(x, y, weight=sample_weight)
        self.booster_ = lightgbm.train(parameters, rows, self.trees, keep_training_booster=True)
        return self

    def predict_proba(self, x):
        score = self.booster_.predict(np.asarray(x, float), num_threads=1)
        is_odds = self.parameters["objective"] == "exponential"
        risk = expit(2 * score) if is_odds else score.clip(0, 1)
        return np.column_stack([1 - risk, risk])

    def predict(self, x):
        return self.predict_proba(x).argmax(axis=1)


@cache
def _classes():
    return dict(all_estimators("classifier"), LightGbm=LightGbm)


def made(estimator, settings):
    if estimator == "XGBClassifier":
        from xgboost import XGBClassifier  # PyCaret's environment has none.

        return XGBClassifier(**settings)
    kind = _classes()[estimator]
    if "shrinkage" in settings and "shrinkage" not in signature(kind).parameters:
        settings = {"reg_param": settings["shrinkage"]}  # The QDA of PyCaret's scikit-learn.
    return kind(**settings)
