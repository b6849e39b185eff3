"""Runs in PyCaret's environment: its side of comparison.py and of accuracy.py."""

import numpy as np
import pandas as pd
from common import out_of_fold, timed
from estimators import made
from pycaret.classification import ClassificationExperiment
from sklearn.model_selection import PredefinedSplit

QUIET = {"target": "outcome", "n_jobs": 1, "session_id": 0, "verbose": False, "html": False}


def _experiment(frame, **settings):
    """On every row. It insists on test data, which the comparison ignores."""
    experiment, ignored = ClassificationExperiment(), frame.groupby("outcome").head(5)
    unsplit = {"index": False, "data_split_shuffle": False, "data_split_stratify": False}
    return experiment.setup(frame, test_data=ignored, **unsplit, **QUIET, **settings)


def _compared(frame, fold_of, include, normalize):
    experiment = _experiment(frame, fold_strategy=PredefinedSplit(fold_of), normalize=normalize)
    experiment.compare_models(include=include, sort="AUC", errors="raise", verbose=False)
    return experiment.pull().AUC


def compare(path, warm_up, folds, families, matched):
    """Seconds, and each family's AUC. With `matched` settings it also standardises, as we do."""
    include = [made(**matched[f]) if matched.get(f) else f for f in families]
    few, frame, fold_of = pd.read_csv(warm_up), pd.read_csv(path), pd.read_csv(folds).fold
    _compared(few, np.arange(len(few)) % 2, include, bool(matched))
    seconds, aucs = timed(lambda: _compared(frame, fold_of, include, bool(matched)))
    # Its table names a row by the model's id or, given any estimator, by its place in the list.
    return seconds, {k if k in families else families[int(k)]: auc for k, auc in aucs.items()}


def _best_by_auc(train, test):
    experiment = _experiment(train, fold_shuffle=True)
    best = experiment.compare_models(sort="AUC", verbose=False)
    # It gives 0 for an AUC that it fails to compute. One family may fail; most must not.
    assert experiment.pull().AUC.median() > 0
    if not hasattr(best, "predict_proba"):
        best = experiment.calibrate_model(best, verbose=False)
    return best.predict_proba(experiment.pipeline.transform(test))[:, 1]


def risks(path):
    return out_of_fold(path, _best_by_auc)
