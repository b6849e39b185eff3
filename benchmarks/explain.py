"""Shapley values beside shap, and LIME beside lime: the same model, rows and background.

An error is the root mean square distance from the true values, over their own root mean square.
If woodelf-explainer is installed, it is timed on the forests too.
"""

import logging
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import shap
from common import data_folder, ratio, timed
from lime.lime_tabular import LimeTabularExplainer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import workup
from workup.core.cohort import Cohort
from workup.core.protocols import Job
from workup.core.schema import Column, Schema
from workup.explain.background import summarise
from workup.explain.forest import forest_shapley
from workup.explain.lime import lime
from workup.explain.shapley import sampled
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.exact_shapley import exact_route, trees_of
from workup.outcomes.classes.outcome import Classes
from workup.studies.explanations.budget import BUDGETS

PATIENTS = 20


def error(values, truth):
    return float(np.sqrt(np.square(values - truth).sum() / np.square(truth).sum()))


def sample(x, count, seed):
    return np.random.default_rng(seed).permutation(x)[:count]


def general_explainers(risk, x, background):
    """For each of shap's, runs at rising cost. None leaves out columns or background rows."""

    def positive(rows):
        return risk(rows)[:, 1]

    kernel = shap.KernelExplainer(positive, background)
    sampling = shap.SamplingExplainer(positive, background)
    masker = shap.maskers.Independent(background, max_samples=len(background))
    permutation = shap.PermutationExplainer(positive, masker, seed=0)
    permutation(x[:1], silent=True)  # compiles
    pair = 2 * x.shape[1] + 1
    return {
        "KernelExplainer": (
            lambda n: kernel.shap_values(x, nsamples=n, l1_reg=False, silent=True),
            [250, 500, 1000, 2000, 4000],
        ),
        "PermutationExplainer": (
            lambda n: permutation(x, max_evals=n * pair, silent=True).values,
            [2, 4, 8, 16, 32, 64],
        ),
        "SamplingExplainer": (
            lambda n: sampling.shap_values(x, nsamples=n, silent=True),
            [8000, 32000],
        ),
    }


def any_model(name, risk, x):
    """Each of shap's explainers runs at rising cost until it is as accurate as ours, or ten times
    as slow. Its last time is then scaled to our error, as error falls with the root of cost."""
    x, background = sample(x, PATIENTS, 1), sample(x, 100, 2)
    truth = sampled(risk, x, background, rounds=50, seed=1).values[..., 1]
    seconds, found = timed(lambda: sampled(risk, x, background), runs=3)
    ours, peers = error(found.values[..., 1], truth), {}
    for peer, (run, sizes) in general_explainers(risk, x, background).items():
        for size in sizes:
            theirs, values = timed(partial(run, size))
            missed = error(values, truth)
            print(f"  {peer} at {size}: {theirs:.3g} s, error {missed:.1%}")
            if missed <= ours or theirs > 10 * seconds:
                break
        peers[peer] = theirs * (missed / ours) ** 2
    best = min(peers, key=peers.get)
    ratio(f"Shapley, {name}", seconds, best, peers[best], 5, f"At an error of {ours:.1%}.")


def forest(name, x, y):
    """`forest_shapley`, called without a run."""
    model = RandomForestClassifier(random_state=0).fit(x, y)
    background = sample(x, 100, 2)
    explainer = shap.TreeExplainer(model, background, feature_perturbation="interventional")
    theirs, truth = timed(lambda: explainer.shap_values(x, check_additivity=False))
    off = abs(explainer.expected_value + truth.sum(axis=1) - model.predict_proba(x)).max()
    print(f"  TreeExplainer's sums are off by up to {off:.1g}")
    seconds, values = timed(lambda: forest_shapley(model, x, background).values)
    note = f"Difference {error(values, truth):.2%}."
    ratio(f"forest_shapley, {name}", seconds, "TreeExplainer", theirs, 2, note)
    if find_spec("woodelf"):
        from woodelf import WoodelfExplainer

        rows, others = (pd.DataFrame(each).add_prefix("x") for each in (x, background))
        seconds, values = timed(
            lambda: WoodelfExplainer(model, others).shap_values(rows, verbose=False)
        )
        missed = min(error(values, truth[..., k]) for k in (0, 1))
        print(f"  woodelf: {seconds:.3g} s, difference {missed:.2%}")


def saved_forest(name, x, y):
    """What a run computes for its own `rf`. The peer gets the same trees and encoded rows."""
    cohort = as_cohort(x, y)
    model, background = by_name("rf").fit(Job(cohort, 0)), summarise(cohort).rows
    trees = [
        {
            "children_left": tree.left,
            "children_right": tree.right,
            "children_default": tree.right,
            "features": tree.column,
            "thresholds": tree.cut,
            "values": tree.risks / (len(model.fitted.starts) - 1),
            "node_sample_weight": np.ones(len(tree.left)),
        }
        for tree in trees_of(model.fitted)
    ]
    rows, others = (model.encoder(each).astype(np.float32) for each in (x, background))
    explainer = shap.TreeExplainer({"trees": trees}, others, feature_perturbation="interventional")
    theirs, truth = timed(lambda: explainer.shap_values(rows, check_additivity=False))
    route = exact_route(model, BUDGETS["standard"].leaves)
    seconds, values = timed(lambda: route(x, background, np.arange(x.shape[1])))
    note = f"Difference {error(values[..., 1], truth):.2%}."
    ratio(f"Saved rf, {name}, as in a run", seconds, "TreeExplainer", theirs, 2, note)


def own_forest(name, x, y):
    """The model of a run with the user's forest: all patients as in the report, then one alone.

    The peer gets the fitted forest and the encoded rows. Our time for one patient is the whole
    of `explain`, with reading the row and predicting.
    """
    table = pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int))
    options = {"studies": ["compare"], "effort": "quick", "jobs": 1, "recalibrate": False}
    result = workup.run(table, target="y", models={"mine": RandomForestClassifier()}, **options)
    saved, x = result.model, result.comparison.choice.cohort.x
    model, background = saved.fitted, saved.background.rows

    def everyone():
        route = exact_route(model, BUDGETS["standard"].leaves)
        return route(x, background, np.arange(x.shape[1]))

    def peer(rows):
        given = model.fitted.estimator, model.encoder(background)
        explainer = shap.TreeExplainer(*given, feature_perturbation="interventional")
        values = explainer.shap_values(model.encoder(rows), check_additivity=False)
        return np.eye(x.shape[1])[:, model.encoder.source] @ values

    for who, ours, rows in (
        ("as in a run", everyone, x),
        ("one patient", lambda: saved.explain(table[:1]).shapley.values, x[:1]),
    ):
        (seconds, values), (theirs, truth) = timed(ours, 3), timed(partial(peer, rows), 3)
        note = f"Difference {error(values, truth):.2%}."
        ratio(f"Your own forest, {name}, {who}", seconds, "TreeExplainer", theirs, 2, note)


def as_cohort(x, y):
    schema = Schema(tuple(Column(f"x{j}") for j in range(x.shape[1])), Classes("y", ("0", "1")))
    return Cohort(schema, x, y.astype(int), np.arange(len(y)))


def local(name, risk, x, y, target):
    cohort = as_cohort(x, y)
    schema, background = cohort.schema, summarise(cohort).rows
    explainer = LimeTabularExplainer(x, random_state=0)
    rows = sample(x, PATIENTS, 1)
    seconds, _ = timed(lambda: [lime(risk, schema, row, background) for row in rows], runs=3)
    theirs, _ = timed(
        lambda: [explainer.explain_instance(row, risk, num_features=len(row)) for row in rows], 3
    )
    ratio(f"LIME, {name}", seconds, "lime", theirs, target)


def main():
    warnings.simplefilter("ignore")
    logging.getLogger("shap").setLevel(logging.ERROR)
    x, y = load_breast_cancer(return_X_y=True)
    linear = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y).predict_proba
    boosted = HistGradientBoostingClassifier(max_iter=30, max_depth=3).fit(x, y).predict_proba
    print(f"Shapley values for any model, and LIME: {PATIENTS} patients. Forests: all patients.")
    any_model("logistic regression, 30 columns", linear, x)
    any_model("boosted trees, 30 columns", boosted, x)
    local("logistic regression", linear, x, y, 5)
    local("random forest", RandomForestClassifier(random_state=0).fit(x, y).predict_proba, x, y, 1)
    pima = pd.read_csv(data_folder() / "pima.csv").to_numpy(float)
    pima = pima[pima[:, 1:6].all(axis=1)]  # A 0 there is a gap, and exact values need none.
    for table in (("WDBC", x, y), ("Pima", pima[:, :-1], pima[:, -1])):
        for job in (forest, saved_forest, own_forest):
            job(*table)


if __name__ == "__main__":
    main()
