"""The classical models as the papers run them: the libraries' own, on numbers that are not scaled.

Nothing here follows the catalogue, whose settings, sampling and pooling of values are workup's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import probabilities
from workup.core.protocols import Learner
from workup.models.family import FittedFamily, Training, library
from workup.models.own import own_learner, seeded
from workup.outcomes.classes.own import learn_classes

ESTIMATORS = {
    "dummy": "sklearn.dummy.DummyClassifier",
    "lr": "sklearn.linear_model.LogisticRegression",
    "ridge": "sklearn.linear_model.RidgeClassifier",
    "lda": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    "qda": "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis",
    "nb": "sklearn.naive_bayes.GaussianNB",
    "knn": "sklearn.neighbors.KNeighborsClassifier",
    "dt": "sklearn.tree.DecisionTreeClassifier",
    "rf": "sklearn.ensemble.RandomForestClassifier",
    "et": "sklearn.ensemble.ExtraTreesClassifier",
    "ada": "sklearn.ensemble.AdaBoostClassifier",
    "gbc": "sklearn.ensemble.GradientBoostingClassifier",
    "mlp": "sklearn.neural_network.MLPClassifier",
    "lightgbm": "lightgbm.LGBMClassifier",
    "xgb": "xgboost.XGBClassifier",
}
"""No `svm`: each paper means another class by it."""


def with_defaults(name: str, **settings: Any) -> Learner:
    """The library's estimator, with its defaults for all but `settings`."""
    module, _, kind = ESTIMATORS[name].rpartition(".")
    return unscaled(name, getattr(library(module), kind)(**settings))


def unscaled(name: str, estimator: Any) -> Learner:
    learn = learn_classes if hasattr(estimator, "predict_proba") else _learn_margin
    return own_learner(name, estimator, learn, scaled=False)


@dataclass(frozen=True, eq=False)
class Uncalibrated(FittedFamily):
    """A margin brought between 0 and 1, so that the ranks and the decisions stay the estimator's.

    The logistic function would round the margins of unscaled columns to 0 and 1.
    """

    estimator: Any

    def predict(self, z: Floats) -> Floats:
        return probabilities(0.5 + np.arctan(self.estimator.decision_function(z))[:, None] / np.pi)


def _learn_margin(data: Training, *, estimator: Any = None) -> FittedFamily:
    return Uncalibrated(seeded(estimator, data.seed).fit(data.z, data.y))
