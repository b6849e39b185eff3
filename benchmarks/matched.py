"""Our families' settings at one size of table, as a peer can be given them.

They are not listed here. Each family is fitted once, and what it asks of scikit-learn, LightGBM
or XGBoost is recorded, so they follow the catalogue.
"""

from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import lightgbm
import xgboost
from estimators import made
from sklearn.utils import all_estimators

from workup.core.protocols import Job
from workup.outcomes.classes.catalogue import by_name


def _calls(family, train):
    """What one fit hands to the libraries, outermost call first."""
    calls, grow, boost = [], lightgbm.train, xgboost.train

    def train_lightgbm(parameters, rows, trees, **more):
        # The one objective of our own is AdaBoost's.
        named = {k: "exponential" if callable(v) else v for k, v in parameters.items()}
        calls.append({"estimator": "LightGbm", "settings": {"trees": trees, "parameters": named}})
        return grow(parameters, rows, trees, **more)

    def train_xgboost(parameters, rows, trees, **more):
        calls.append(
            {"estimator": "XGBClassifier", "settings": {"n_estimators": trees} | parameters}
        )
        return boost(parameters, rows, trees, **more)

    def recording(fit):
        def recorded(self, z, *given, **more):
            usual = type(self)().get_params()
            changed = {k: v for k, v in self.get_params().items() if v != usual[k]}
            changed.pop("random_state", None)
            calls.append({"estimator": type(self).__name__, "settings": changed, "rows": len(z)})
            return fit(self, z, *given, **more)

        return recorded

    fits = {kind: kind.fit for _, kind in all_estimators(["classifier", "regressor"])}
    with ExitStack() as stack:
        stack.enter_context(patch.object(lightgbm, "train", train_lightgbm))
        stack.enter_context(patch.object(xgboost, "train", train_xgboost))
        for kind, fit in fits.items():
            stack.enter_context(patch.object(kind, "fit", recording(fit)))
        by_name(family).fit(Job(train, 0))
    return calls


def _forest(trees, rows):
    """scikit-learn's forest of the trees that we grow one by one."""
    first = trees[0]
    kind = "ExtraTrees" if first["estimator"].startswith("ExtraTree") else "RandomForest"
    settings = first["settings"] | {"n_estimators": len(trees)}
    if first["rows"] < rows:  # A whole bootstrap holds 63% of the rows, which is our usual share.
        settings["bootstrap"] = True
    return {"estimator": f"{kind}Classifier", "settings": settings}


def settings(family, train):
    """The estimator's class and settings; None for a family that calls no library."""
    by_name(family).fit(Job(train, 0))  # What prepares the rows is now kept, and goes unrecorded.
    calls = _calls(family, train)
    if not calls:
        return None
    first = calls[0]
    if "Tree" in first["estimator"] and len(calls) > 1:
        return _forest(calls, len(train))
    # A regression tree on a 0/1 outcome is a classification tree by the Gini criterion.
    name = first["estimator"].replace("TreeRegressor", "TreeClassifier")
    return {"estimator": name, "settings": first["settings"]}


def makers(families, resampling):
    """By family, a function that gives a new estimator, set as ours is on the first fold."""
    train = resampling.cohort.take(resampling.folds[0].train)
    return {family: partial(made, **settings(family, train)) for family in families}
