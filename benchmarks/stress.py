"""The stress tests beside a loop of pipelines, whose estimators are set as ours are."""

import time

import matched
import numpy as np
from common import Timing, data_folder, ratio, side_by_side
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from workup.core.arrays import rng_for
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.dataset import prepare
from workup.engine import Engine
from workup.models.vote import Vote
from workup.outcomes.classes.catalogue import by_name
from workup.stats.scorer import Scorer
from workup.studies import comparison, stress
from workup.studies.candidates import Candidates
from workup.studies.setup import Setup
from workup.studies.stress.planning import StressPlan

FAMILIES = ("lr", "rf", "et", "gbc", "knn", "nb")
VOTERS = ("lr", "rf", "et", "gbc")


def compared(table, learners, **options):
    """The first learner is the saved one. These fits are neither timed nor kept."""
    options, names = Options(**options), tuple(learners)
    dataset, models = (
        prepare(data_folder() / table, options),
        Candidates(learners, learners, names[:1]),
    )
    setup = Setup(dataset, options, models, k_fold(dataset.cohort, 5), Scorer(dataset.cohort))
    return comparison.study(setup, Engine())


def loop(plan, makers):
    """The vote's mean AUC over the grid, and the time spent fitting on clean rows a second time."""
    cohort, aucs, refitting = plan.resampling.cohort, [], 0.0
    for case in (case for case in plan.cases if case.series or not case.damage):
        on_train, on_test = case.scenario.train, case.scenario.test
        for fold in plan.resampling.folds:
            clean, test, rng = cohort.take(fold.train), cohort.take(fold.test), rng_for(fold.index)
            train = on_train(clean, clean, rng) if on_train else clean
            test = on_test(test, clean, rng) if on_test else test
            risks = {}
            for name, make in makers.items():
                model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), make())
                start = time.process_time()
                model.fit(train.x, train.y)
                refitting += (time.process_time() - start) * bool(on_test and not on_train)
                risks[name] = model.predict_proba(test.x)[:, 1]
            risks["vote"] = np.mean([risks[name] for name in VOTERS], axis=0)
            scores = {name: roc_auc_score(test.y, risk) for name, risk in risks.items()}
            aucs += [scores["vote"]] if case.damage else []
    return np.mean(aucs), refitting


def speed():
    learners = {name: by_name(name) for name in FAMILIES}
    vote = Vote(tuple(learners[name] for name in VOTERS), (1,) * len(VOTERS))
    pima = compared("pima.csv", {"vote": vote, **learners}, target="Outcome")
    plan = StressPlan(pima.choice)
    makers = matched.makers(FAMILIES, plan.resampling)
    ours, theirs = side_by_side(lambda: stress.study(pima, Engine()), lambda: loop(plan, makers))
    own, auc = ours.result.ranking.set_index("model").auc["vote"], theirs.result[0]
    note = f"Mean AUC under damage {own:.3f} and {auc:.3f}. Only workup gives intervals."
    ratio("Stress tests, Pima", ours, "a plain loop", theirs, 3, note)
    refitting = [seconds for _, seconds in theirs.results]
    keeping = Timing(tuple(np.subtract(theirs.seconds, refitting)), ())
    ratio("Stress tests, Pima", ours, "a loop that keeps its clean fits", keeping, 1)


if __name__ == "__main__":
    speed()
