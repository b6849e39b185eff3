"""Runs in AutoGluon's environment: its side of accuracy.py."""

from autogluon.tabular import TabularPredictor
from common import out_of_fold


def _default_preset(train, test):
    predictor = TabularPredictor("outcome", eval_metric="roc_auc", verbosity=0)
    return predictor.fit(train, presets="medium_quality", num_cpus=1).predict_proba(test)[1]


def risks(path):
    return out_of_fold(path, _default_preset)
