"""The default run on Pima beside a plain script, both on one core.

The script makes the same fits as the run, from the same plan, as scikit-learn pipelines of the same
families and sizes. It keeps each fit for all its uses, and gets the vote from its members. No
library has our corruptions or generators, so it borrows those (SMOTE is imbalanced-learn's). It
explains with shap, lime and scikit-learn. It does less than the run: intervals for the AUC alone,
from 200 draws and only for the comparison and the vote; no checks, no figures and no report.
"""

import tempfile
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import shap
from common import data_folder, ratio, timed
from lightgbm import LGBMClassifier
from lime.lime_tabular import LimeTabularExplainer
from sklearn import discriminant_analysis, ensemble, inspection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from stress import PEERS
from xgboost import XGBClassifier

import workup
from workup.api.analysis import Analysis
from workup.core.options import Options
from workup.core.protocols import Fitted
from workup.engine import Engine
from workup.models.vote import each
from workup.models.wrappers import Wrapper
from workup.outcomes.classes.catalogue import VOTERS
from workup.studies.explanations.budget import BUDGETS


def with_platt(make):
    return lambda: CalibratedClassifierCV(make(), cv=3, ensemble=False)


FAMILIES = PEERS | {
    "dummy": DummyClassifier,
    "spline": lambda: make_pipeline(SplineTransformer(4), PEERS["lr"]()),
    "ridge": with_platt(RidgeClassifier),
    "lda": discriminant_analysis.LinearDiscriminantAnalysis,
    "qda": partial(discriminant_analysis.QuadraticDiscriminantAnalysis, reg_param=0.05),
    "svm": with_platt(LinearSVC),
    "svm-rbf": with_platt(SVC),
    "dt": partial(DecisionTreeClassifier, max_depth=6, min_samples_leaf=12),
    "ada": ensemble.AdaBoostClassifier,
    "xgb": partial(XGBClassifier, max_depth=4, learning_rate=0.06, n_jobs=1),
    "lightgbm": partial(LGBMClassifier, num_leaves=12, learning_rate=0.06, n_jobs=1, verbose=-1),
    "mlp": partial(MLPClassifier, 32, solver="lbfgs", alpha=3, max_iter=60),
}


def pipeline(name):
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return make_pipeline(imputer, StandardScaler(), FAMILIES[name]())


class Plain(Fitted):
    """A learner, and then its fitted model."""

    stacks = False

    def __init__(self, name, model=None):
        self.name, self.model = name, model

    def seconds(self, rows, columns):
        return 0.1

    def fit_many(self, jobs):
        return [self._fit(job.train) for job in jobs]

    def _fit(self, rows):
        model = pipeline(self.name)
        weights = (
            {} if rows.weights is None else {f"{model.steps[-1][0]}__sample_weight": rows.weights}
        )
        return Plain(self.name, model.fit(rows.x, rows.y, **weights))

    def predict(self, x):
        return self.model.predict_proba(x)


def fit_and_score(experiments):
    """workup's engine only keeps the books here, so that the script fits nothing twice."""
    plain = {name: Plain(name) for name in FAMILIES}

    def swap(learner):
        return learner.with_core(swap) if isinstance(learner, Wrapper) else plain[learner.name]

    pairs = [(study, e) for study, own in experiments.items() for e in own if not e.inspect]
    ran = Engine().run([replace(e, learner=each(e.learner, swap)) for _, e in pairs])
    rng = np.random.default_rng(0)
    for (study, experiment), found in zip(pairs, ran, strict=True):
        folds, y = found.resampling.folds, found.resampling.cohort.y
        if found.failure or len(set(y[folds[0].test])) < 2:
            continue
        risk = found.mean()[:, 1]
        rows = np.flatnonzero(np.isfinite(risk))
        roc_auc_score(y[rows], risk[rows])
        compared = study == "compare" and found.resampling.repeats > 1
        for _ in range(200 if compared or experiment.learner.name == "vote" else 0):
            drawn = rng.choice(rows, len(rows))
            roc_auc_score(y[drawn], risk[drawn])


def explain(resampling):
    """With as many risks for the Shapley values and the curves as the run allows itself."""
    x, y, budget = resampling.cohort.x, resampling.cohort.y, BUDGETS["standard"]
    vote = ensemble.VotingClassifier([(name, pipeline(name)) for name in VOTERS], voting="soft")
    for fold in resampling.first(1).folds:
        vote.fit(x[fold.train], y[fold.train])
        inspection.permutation_importance(vote, x[fold.test], y[fold.test], scoring="roc_auc")
    vote.fit(x, y)
    full = SimpleImputer(strategy="median").fit_transform(x)
    pair = 2 * x.shape[1] + 1
    masker = shap.maskers.Independent(full[: budget.references])
    explainer = shap.PermutationExplainer(lambda rows: vote.predict_proba(rows)[:, 1], masker)
    explainer(full[: budget.shapley // (pair * budget.references)], max_evals=pair, silent=True)
    for column in range(budget.curves):
        inspection.partial_dependence(vote, full[: budget.averaged], [column], grid_resolution=20)
    for row in full[:2]:
        LimeTabularExplainer(full).explain_instance(row, vote.predict_proba)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = data_folder() / "pima.csv"
    planned = Analysis(table, Options(target="Outcome")).experiments()
    with tempfile.TemporaryDirectory() as out:
        ours, _ = timed(lambda: workup.run(table, "Outcome", jobs=1, out=out))
    fitting, _ = timed(lambda: fit_and_score(planned))
    explaining, _ = timed(lambda: explain(planned["compare"][0].resampling))
    note = f"Of the script's time, {explaining:.0f} s explain."
    ratio("Default run, Pima", ours, "a plain script", fitting + explaining, 4, note)
