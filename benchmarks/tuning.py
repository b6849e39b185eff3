"""Nested tuning beside GridSearchCV: the same grids, 5 outer and 3 inner folds, on WDBC."""

from functools import partial

import numpy as np
from common import ratio, timed
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from workup.core.experiment import Experiment
from workup.core.options.reading import ReadOptions
from workup.core.resampling import k_fold
from workup.dataset import prepare
from workup.engine import Engine
from workup.models.tuning import Tuned
from workup.outcomes.classes.catalogue import by_name
from workup.stats.scorer import Scorer

TREES, PENALTIES = (50, 100, 200), (0.1, 1, 10)
SEARCHES = {
    "rf": (
        RandomForestClassifier(min_samples_leaf=3),
        [{"trees": TREES, "criterion": ("gini", "entropy"), "depth": (None, 10, 20)}],
    ),
    "xgb": (
        XGBClassifier(subsample=0.8, colsample_bytree=0.8, max_bin=64, n_jobs=1),
        [{"trees": TREES, "depth": (3, 5, 7), "rate": (0.01, 0.1, 0.2)}],
    ),
    "svm-rbf": (
        CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
        [{"C": PENALTIES, "gamma": (0.1, 0.5, 1)}, {"C": PENALTIES, "kernel": ("linear",)}],
    ),
    "knn": (
        KNeighborsClassifier(),
        [
            {
                "neighbours": (3, 5, 7),
                "weighting": ("uniform", "distance"),
                "metric": ("manhattan", "euclidean"),
            }
        ],
    ),
    "lr": (LogisticRegression(max_iter=1000), [{"C": (0.001, 0.01, 0.1, 1, 10, 100)}]),
}
THEIR_NAMES = {
    "trees": "n_estimators",
    "depth": "max_depth",
    "rate": "learning_rate",
    "neighbours": "n_neighbors",
    "weighting": "weights",
}


def ours(resampling, name):
    learner = Tuned(by_name(name), tuple(SEARCHES[name][1]))
    [predictions] = Engine().run([Experiment(resampling, learner)])
    assert not predictions.failure, predictions.failure
    return Scorer(resampling.cohort, draws=1)(predictions)["auc"].value


def theirs(resampling, name):
    estimator, grids = SEARCHES[name]
    prefix = "model__estimator__" if name == "svm-rbf" else "model__"
    grids = [{prefix + THEIR_NAMES.get(k, k): v for k, v in grid.items()} for grid in grids]
    pipeline = Pipeline([("scale", StandardScaler()), ("model", estimator)])
    search = GridSearchCV(pipeline, grids, scoring="neg_brier_score", cv=3)
    folds, cohort = [(fold.train, fold.test) for fold in resampling.folds], resampling.cohort
    return cross_val_score(search, cohort.x, cohort.y, scoring="roc_auc", cv=folds).mean()


def main():
    data = load_breast_cancer(as_frame=True)
    table = data.data.iloc[:, :10].assign(malignant=1 - data.target)
    resampling = k_fold(prepare(table, ReadOptions(target="malignant")).cohort, 5)
    totals = np.zeros(2)
    for name in SEARCHES:
        (own, auc), (peer, peer_auc) = (timed(partial(f, resampling, name)) for f in (ours, theirs))
        ratio(f"Tuning {name}", own, "GridSearchCV", peer, 3, f"AUC {auc:.3f} and {peer_auc:.3f}.")
        totals += own, peer
    ratio("Tuning all five", totals[0], "GridSearchCV", totals[1], 3)


if __name__ == "__main__":
    main()
