"""Choosing predictors: the time of the whole path, the rules side by side, and chance on noise.

Run: WORKUP_DATA=folder python benchmarks/selection.py [speed] [rules] [noise]
"""

import sys
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from common import data_folder, ratio, timed
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import workup
from workup.api.analysis import Analysis
from workup.core.association import with_outcome
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.engine import Engine
from workup.models.screening import AtMost, Screen, SelectedFeatures
from workup.models.wrappers import Transformed
from workup.stats.scorer import Scorer
from workup.studies.regression import sizes

TABLES = {
    "pima.csv": {"target": "Outcome"},
    "wdbc.csv": {"target": "diagnosis", "positive": "M"},
    "framingham_heart.sas7bdat": {"target": "Status", "positive": "Dead"},
    "colon_genes.csv": {"target": "column2001", "positive": "0"},
    "heart_four_sites.csv": {"target": "HeartDisease", "positive": "1,2,3,4"},
    "ilpd.csv": {"target": "Selector", "positive": "1"},
    "stroke.csv": {"target": "stroke"},
    "coimbra.xlsx": {"target": "Classification", "positive": "2"},
    "sobar72.csv": {"target": "ca_cervix"},
    "fetal_health.csv": {"target": "fetal_health", "outcome_kind": "classes"},
}


def setup_of(file, **options):
    return Analysis(data_folder() / file, Options(**TABLES[file], **options)).setup


def plain_loop(setup, counts, is_forward):
    """A pipeline for each fold and size. Forward, it fits every candidate at every step; otherwise
    it drops the smallest coefficients, which is far less work. Neither has splines or intervals."""
    x, y = setup.cohort.x, setup.cohort.y
    held_out = {count: np.zeros(len(y)) for count in counts}
    for fold in setup.resampling.folds:
        prepare = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        z, known = prepare.fit_transform(x[fold.train]), y[fold.train]
        for kept in (forward if is_forward else backward)(z, known, counts):
            model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
            model.fit(x[fold.train][:, kept], known)
            held_out[len(kept)][fold.test] = model.predict_proba(x[fold.test][:, kept])[:, 1]
    return [roc_auc_score(y, risks) for risks in held_out.values()]


def forward(z, y, counts):
    def fit(columns):
        risks = LogisticRegression().fit(z[:, columns], y).predict_proba(z[:, columns])
        return np.log(risks[np.arange(len(y)), y]).sum()

    kept = []
    while len(kept) < max(counts):
        kept = max(([*kept, j] for j in range(z.shape[1]) if j not in kept), key=fit)
        if len(kept) in counts:
            yield kept


def backward(z, y, counts):
    kept = np.arange(z.shape[1])
    for count in reversed(counts):
        weights = np.abs(LogisticRegression().fit(z[:, kept], y).coef_[0])
        yield (kept := kept[np.argsort(-weights)[:count]])


def speed():
    for file in list(TABLES)[:4]:
        setup = setup_of(file, effort="quick")
        ours, scores = timed(lambda: sizes.study(setup, Engine()).scores, 3)  # noqa: B023
        is_wide = setup.cohort.x.shape[1] > 100
        for is_forward in (False,) if is_wide else (True, False):
            theirs, aucs = timed(lambda: plain_loop(setup, list(scores), is_forward))  # noqa: B023
            means = np.mean([score.value for score in scores.values()]), np.mean(aucs)
            note = "Mean AUC over the sizes: {:.3f} and {:.3f}.".format(*means)
            if is_forward:
                ratio(file, ours, "forward loop", theirs, 2, note)
            else:
                print(f"{file}: workup {ours:.3g} s, backward loop {theirs:.3g} s. {note}")


@dataclass(frozen=True)
class OneAtATime:
    """The predictors with the highest Cramér's V."""

    keep: int

    def fit(self, train):
        return SelectedFeatures.of(train.schema, np.argsort(-with_outcome(train))[: self.keep])


def rules():
    steps, rows = {"Cramér's V": OneAtATime, "--screen": Screen, "--max-predictors": AtMost}, []
    for file in TABLES:
        setup = setup_of(file, repeats=2)
        scorer, width = Scorer(setup.cohort, draws=1), setup.cohort.x.shape[1]
        spline = setup.candidates.plain["spline"]
        for keep in (3, 5, 8):
            learners = [Transformed(spline, step(min(keep, width))) for step in steps.values()]
            ran = Engine().run([Experiment(setup.resampling, each) for each in learners])
            rows.append((keep, file, *(scorer(each).primary.value for each in ran)))
    found = pd.DataFrame(rows, columns=["kept", "table", *steps])
    print(found.round(3).to_string(index=False))
    print(found.groupby("kept")[list(steps)].mean().round(3))


def noise(tables=40):
    rows = []
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(100, 200))).add_prefix("gene")
        table["outcome"] = rng.permutation(100) % 2
        options = {"models": "spline", "studies": "compare", "effort": "quick", "jobs": 1}
        result = workup.run(table, "outcome", max_predictors=5, seed=seed, **options)
        headline, setup = result.summary()["headline"], result.evidence.choice
        leaky = replace(setup.resampling, cohort=setup.cohort.select(result.model.schema.names))
        [ran] = Engine().run([Experiment(leaky, setup.plain)])
        rows.append((headline["auc"], headline["signal"], setup.scorer(ran).primary.value))
    print(pd.DataFrame(rows, columns=["AUC", "signal", "AUC, chosen before the folds"]).mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("speed", "rules", "noise"):
        {"speed": speed, "rules": rules, "noise": noise}[part]()
