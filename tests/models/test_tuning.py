"""Tuning: shared work gives what separate fits give, and no step sees a row that judges it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import XGBClassifier

from tests import simulate
from workup.core.arrays import seed_for
from workup.core.errors import ModelError
from workup.core.protocols import Failure, Fitted, Job
from workup.core.resampling import inner_folds
from workup.models.calibration import Calibrated
from workup.models.encoding import Encoder
from workup.models.pooling import pooled
from workup.models.tuning import Tuned, candidates, tuned, untuned
from workup.models.tuning.sweep import sweeps
from workup.models.vote import Vote
from workup.models.wrappers import Augmented
from workup.outcomes.classes.catalogue import FAMILIES, by_name
from workup.outcomes.classes.families import margins, paths
from workup.outcomes.classes.families.paths import cut
from workup.outcomes.classes.own import own_classifier

TRAIN = simulate.cohort(150)
JOB = Job(TRAIN, seed=3)


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        (
            "rf",
            {"trees": (50, 100, 200), "criterion": ("gini", "entropy"), "depth": (None, 10, 20)},
        ),
        ("xgb", {"depth": (3, 5, 7), "rate": (0.01, 0.1, 0.2), "trees": (50, 100, 200)}),
        ("svm-rbf", {"C": (0.1, 1, 10), "gamma": (0.1, 0.5, 1)}),
        ("svm-rbf", {"C": (0.1, 1, 10), "kernel": ("linear",)}),
        (
            "knn",
            {
                "neighbours": (3, 5, 7),
                "weighting": ("uniform", "distance"),
                "metric": ("manhattan", "euclidean"),
            },
        ),
    ],
)
def test_the_spaces_cover_the_published_grids(name, grid):
    space = [{**FAMILIES[name].defaults, **c} for c in candidates(by_name(name))]
    for wanted in candidates(by_name(name), [grid]):
        assert any(wanted.items() <= settings.items() for settings in space)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"dummy"}))
def test_every_candidate_of_every_family_can_be_fitted(name):
    model = tuned(by_name(name)).fit_many([Job(simulate.cohort(60), 0)])[0]
    assert "candidates failed" not in model.notes()
    assert model.notes()["tuned"] in candidates(by_name(name))
    np.testing.assert_allclose(model.predict(TRAIN.x).sum(axis=1), 1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "grid", "within"),
    [
        ("lr", {"C": (0.01, 1.0, 30.0)}, 5e-3),
        ("svm-rbf", {"C": (0.1, 1.0, 10.0)}, 1e-3),
        ("knn", {"neighbours": (1, 7, 500), "weighting": ("uniform", "distance")}, 1e-6),
        *(
            (name, {"trees": (3, 10)}, 1e-7)
            for name in ("rf", "et", "ada", "gbc", "lightgbm", "xgb")
        ),
    ],
)
def test_a_path_gives_the_risks_of_separate_fits(name, grid, within, classes):
    job, new = Job(simulate.cohort(90, classes), 1), simulate.cohort(40, classes, seed=5).x
    tried = candidates(by_name(name), [grid])
    [(served, sweep)] = sweeps(by_name(name), tried)
    apart = [by_name(name).using(**tried[i]).fit(job).predict(new) for i in served]
    np.testing.assert_allclose(sweep.fit_many([job])[0].predict(new), np.hstack(apart), atol=within)


def uneven(classes):
    """Weighted rows that lack the last class, if there are more than two."""
    train = simulate.cohort(120, classes)
    train = train.take(train.y < max(2, classes - 1))
    return Job(replace(train, weights=1.0 + np.arange(len(train)) % 3), 1)


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("newton_most", [0, 100])
def test_either_solver_of_the_penalties_finds_the_optimum(classes, newton_most, monkeypatch):
    monkeypatch.setattr(paths, "NEWTON_MOST", newton_most)
    job, penalties = uneven(classes), (10.0, 0.01, 1.0)
    [(_, sweep)] = sweeps(by_name("lr"), [{"C": C} for C in penalties])
    train = job.train
    found = sweep.fit_many([job])[0].predict(train.x).reshape(len(train), 3, classes)
    for place, C in enumerate(penalties):
        z = by_name("lr").using(C=C).fit(job).encoder(train.x)
        truth = LogisticRegression(C=C, tol=1e-10).fit(z, train.y, train.weights)
        np.testing.assert_allclose(found[:, place, truth.classes_], truth.predict_proba(z), 0, 5e-3)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("exact_rows", [10, 3000])
def test_whole_kernels_give_the_risks_of_libsvms_own(classes, exact_rows, monkeypatch):
    monkeypatch.setattr(margins, "EXACT_KERNEL_ROWS", exact_rows)
    job, svm = uneven(classes), by_name("svm-rbf")
    tried = [{}, {"gamma": "auto"}, {"gamma": 0.5}, {"kernel": "linear"}, {"kernel": "poly"}]
    for [place], sweep in sweeps(svm, tried):
        apart = svm.using(**tried[place]).fit(job).predict(TRAIN.x)
        np.testing.assert_allclose(sweep.fit_many([job])[0].predict(TRAIN.x), apart, atol=1e-3)


def test_xgboost_on_shared_bins_grows_the_trees_of_its_own_interface():
    job, shares = uneven(2), {"colsample_bytree": 0.8}
    train, rows = job.train, Encoder.fit(job.train).filled(job.train.x)
    z = rows.drawn(train.patient)
    for depth in (2, 5):
        ours = by_name("xgb").using(trees=8, depth=depth, rate=0.2).fit(job)
        theirs = XGBClassifier(n_estimators=8, max_depth=depth, learning_rate=0.2, **shares)
        theirs.set_params(max_bin=64, n_jobs=1, random_state=seed_for(job.seed, "xgb"))
        theirs.fit(pooled(z, train.patient, floors=True), train.y, sample_weight=train.weights)
        np.testing.assert_allclose(
            ours.predict(train.x), rows.average(theirs.predict_proba), atol=1e-6
        )


@pytest.mark.parametrize("depth", [1, 3, 50])
def test_a_tree_cut_short_is_the_tree_grown_short(depth):
    job, tree = Job(simulate.cohort(600, gaps=0), 0), by_name("dt").using(leaf=20)
    deep, short = (tree.using(depth=d).fit(job) for d in (None, depth))
    z = deep.encoder(job.train.x)
    np.testing.assert_allclose(cut(deep.fitted, depth).predict(z), short.fitted.predict(z))


def test_binned_forests_of_three_classes_are_grown_again_for_each_depth(monkeypatch):
    monkeypatch.setattr("workup.models.trees.forests.EXACT_SPLIT_ROWS", 10)
    forest = by_name("rf").using(trees=5)
    [(_, sweep)] = sweeps(forest, [{}, {"depth": 1}])
    job = Job(simulate.cohort(200, classes=3), 0)
    apart = [model.fit(job).predict(job.train.x) for model in (forest, forest.using(depth=1))]
    np.testing.assert_allclose(sweep.fit_many([job])[0].predict(job.train.x), np.hstack(apart))


def test_inner_scores_equal_grid_search():
    train, grid = simulate.cohort(150, gaps=0).select("abcd"), (0.001, 0.1, 10.0)
    learner = Tuned(replace(by_name("lr"), scaled=False), ({"C": grid},))
    folds = [(fold.train, fold.test) for fold in inner_folds(train, 3, 3)]
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), LogisticRegression()),
        {"logisticregression__C": grid},
        scoring="neg_brier_score",
        cv=folds,
    ).fit(train.x, train.y)
    [losses] = learner.losses([Job(train, 3)])
    ours = losses.mean(axis=0)[1:] / 2
    np.testing.assert_allclose(ours, -search.cv_results_["mean_test_score"], atol=1e-4)


def test_the_whole_recipe_is_refitted_without_the_patients_who_judge_it():
    seen = []

    def doubled(train, rng):
        seen.append(set(train.groups))
        return train.take(np.tile(np.arange(len(train)), 2))

    noise = simulate.cohort(90, signal=0).take(np.repeat(np.arange(90), 2))
    learner = Tuned(Augmented(by_name("knn"), doubled), ({"neighbours": (1,)},))
    assert learner.fit_many([Job(noise, 0)])[0].notes()["tuned"] == {}
    *inner, whole = seen
    assert [len(patients) for patients in inner] == [60, 60, 60]
    assert len(whole) == 90


def test_a_poor_default_is_left_and_the_winner_is_trained_on_all_rows():
    poor = by_name("lr").using(C=1e-5)
    [model] = Tuned(poor, ({"C": (1e-4, 1.0)},)).fit_many([JOB])
    assert model.notes()["tuned"] == {"C": 1.0}
    np.testing.assert_array_equal(
        model.predict(TRAIN.x), poor.using(C=1.0).fit(JOB).predict(TRAIN.x)
    )


def test_a_calibrated_recipe_is_searched_candidate_by_candidate():
    [losses] = Tuned(Calibrated(by_name("lr")), ({"C": (0.1, 1.0)},)).losses([JOB])
    assert losses.shape == (150, 3)
    assert (losses.mean(axis=0) / 2 < 0.22).all()


def test_what_the_user_set_is_not_searched():
    assert all("trees" not in c for c in candidates(by_name("rf").using(trees=500)))
    fixed, own = by_name("lr").using(C=1), own_classifier("rf", LogisticRegression())
    assert tuned(fixed) is fixed
    assert tuned(own) is own


def test_tuning_a_vote_tunes_its_members_and_can_be_undone():
    vote = Vote((by_name("lr"), by_name("dummy")), (1, 1))
    assert [type(m).__name__ for m in tuned(vote).members] == ["Tuned", "FamilyLearner"]
    assert untuned(Calibrated(tuned(vote))) == Calibrated(vote)


@dataclass(frozen=True)
class Guess(Fitted):
    """A recipe that stacks its jobs, and gives everyone the same risk."""

    calls: list
    guess: float = 0.9
    name, stacks = "guess", True

    @property
    def grids(self):
        return [{"guess": (0.1, 0.45, -1, 2)}]

    def using(self, **settings):
        return replace(self, **settings)

    def fit_many(self, jobs):
        self.calls.append(len(jobs))
        if self.guess < 0:
            raise ModelError("No.")
        return [self if self.guess <= 1 else Failure("No.")] * len(jobs)

    def predict(self, x):
        return np.tile([1 - self.guess, self.guess], (len(x), 1))


def test_stacked_jobs_stay_together_and_keep_their_own_winners():
    rare = TRAIN.take((TRAIN.y == 0) | (np.arange(150) < 20))
    calls = []
    models = tuned(Guess(calls)).fit_many([JOB, Job(rare, 1), JOB])
    assert [model.notes()["tuned"]["guess"] for model in models] == [0.45, 0.1, 0.45]
    assert calls == [9] * 5 + [1, 2]
    assert models[0].notes()["candidates failed"] == 2


def test_too_few_events_to_search_leaves_the_defaults():
    lone = TRAIN.take((TRAIN.y == 0) | (np.arange(150) == TRAIN.y.argmax()))
    [model] = tuned(by_name("lr")).fit_many([Job(lone, 0)])
    assert model.notes() == {"tuned": {}, "candidates failed": 11}
