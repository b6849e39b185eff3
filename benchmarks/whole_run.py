"""The default run on Pima beside a plain script.

The script makes the same fits as the run, from the same plan, as scikit-learn pipelines. Its
estimators are set as ours are (matched.py), so it uses LightGBM wherever we do. It keeps each fit
for all its uses, and gets the vote from its members. No library has our corruptions, generators or
point score, so it borrows those (SMOTE is imbalanced-learn's). It explains with shap, lime and
scikit-learn. It does less than the run: intervals for the AUC alone, from 200 draws and only for
the comparison and the vote; no checks, no figures and no report.

Each side runs in a new process, on one thread. It imports its libraries and does its whole job with
`--effort quick` on 100 rows; then the CPU time of the job is counted. The script is not charged
for the plan. The sides take turns, and medians are given.
"""

import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial

import matched
import numpy as np
import pandas as pd
import shap
from common import data_folder, fresh, interleaved, options, ratio, timed
from lime.lime_tabular import LimeTabularExplainer
from sklearn import ensemble, inspection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

import workup
from workup.api.analysis import Analysis
from workup.core.options import Options
from workup.core.protocols import Fitted
from workup.engine import Engine
from workup.models.vote import each
from workup.models.wrappers import Wrapper
from workup.outcomes.classes.catalogue import VOTERS
from workup.studies.explanations.budget import BUDGETS

LIBRARY = "lr ridge lda qda nb knn svm svm-rbf dt rf et ada gbc xgb lightgbm mlp"
FAMILIES = {}
"""By name, a function that gives a new estimator."""


def set_families(resampling):
    own = matched.makers(LIBRARY.split(), resampling)

    def with_platt(name):
        return lambda: CalibratedClassifierCV(own[name](), cv=3, ensemble=False)

    FAMILIES.update(own, **{name: with_platt(name) for name in ("ridge", "svm", "svm-rbf")})
    FAMILIES.update(
        dummy=DummyClassifier,
        spline=own["lr"],
        lasso=partial(LogisticRegression, l1_ratio=1, solver="liblinear"),
    )


def pipeline(name):
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    splines = [SplineTransformer(4)] if name == "spline" else []
    return make_pipeline(imputer, StandardScaler(), *splines, FAMILIES[name]())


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
        return (
            learner.with_core(swap)
            if isinstance(learner, Wrapper)
            else plain.get(learner.name, learner)
        )

    pairs = [(study, e) for study, own in experiments.items() for e in own if not e.inspect]
    ran = Engine().run([replace(e, learner=each(e.learner, swap)) for _, e in pairs])
    rng = np.random.default_rng(0)
    for (study, experiment), found in zip(pairs, ran, strict=True):
        folds, y = found.resampling.folds, found.resampling.cohort.y
        assert not found.failure, found.failure  # A fit that fails would cost the script nothing.
        if len(set(y[folds[0].test])) < 2:
            continue
        risk = found.mean()[:, 1]
        rows = np.flatnonzero(np.isfinite(risk))
        roc_auc_score(y[rows], risk[rows])
        compared = study == "compare" and found.resampling.repeats > 1
        for _ in range(200 if compared or experiment.learner.name == "vote" else 0):
            drawn = rng.choice(rows, len(rows))
            roc_auc_score(y[drawn], risk[drawn])


def explain(resampling, effort):
    """With as many risks for the Shapley values and the curves as the run allows itself."""
    x, y, budget = resampling.cohort.x, resampling.cohort.y, BUDGETS[effort]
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


def _warmed(job):
    """`job` prepares, untimed, the work for a table and an effort."""
    warnings.simplefilter("ignore")
    frame = pd.read_csv(data_folder() / "pima.csv")
    job(frame[:100], "quick")()
    return timed(job(frame, "standard"))


def ours():
    def run(frame, effort):
        with tempfile.TemporaryDirectory() as out:
            workup.run(frame, "Outcome", effort=effort, jobs=1, out=out)

    return _warmed(lambda frame, effort: partial(run, frame, effort))


def theirs():
    def planned(frame, effort):
        analysis = Analysis(frame, Options(target="Outcome", effort=effort))
        experiments, resampling = analysis.experiments(), analysis.setup.resampling
        set_families(resampling)

        def script():
            fit_and_score(experiments)
            return timed(lambda: explain(resampling, effort))[0]

        return script

    return _warmed(planned)


if __name__ == "__main__":
    sides = (partial(fresh, sys.executable, "whole_run", side) for side in ("ours", "theirs"))
    run, script = interleaved(*sides, runs=options(__doc__).parse_args().runs)
    note = f"Of the script's time, {np.median(script.results):.0f} s explain."
    ratio("Default run, Pima", run, "a plain script", script, 2, note)
