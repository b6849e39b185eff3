import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score

import workup
from tests.simulate import cohort, patients
from workup.core.errors import ModelError, OptionError
from workup.core.protocols import Job
from workup.models.calibration import Calibrated, PlattScaler
from workup.models.encoding import Encoder
from workup.models.vote import Vote
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.families import forests
from workup.outcomes.classes.families.paths import cut
from workup.outcomes.classes.own import own_classifier

TRAIN, NEW = cohort(400), cohort(3000, seed=1)


def risks(learner, train=TRAIN):
    return learner.fit_many([Job(train, 0)])[0].predict(NEW.x)[:, 1]


@pytest.mark.parametrize(
    ("name", "oracle"), [("rf", RandomForestClassifier), ("et", ExtraTreesClassifier)]
)
def test_forests_agree_with_scikit_learns(name, oracle):
    theirs = risks(own_classifier("theirs", oracle(min_samples_leaf=3)))
    assert np.corrcoef(risks(by_name(name)), theirs)[0, 1] > 0.97


def grown(kind, classes=2):
    z = np.random.default_rng(0).normal(size=(500, 6)).round(2)
    y = (z[:, 0] + z[::-1, 1] > 0) + (classes > 2) * (z[:, 2] > 1).astype(int)
    theirs = kind(20, min_samples_leaf=2, random_state=0).fit(z, y)
    return z, theirs, forests.Forest.of([tree.tree_ for tree in theirs], 6)


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("classes", [2, 3])
def test_rows_on_and_beside_a_threshold_reach_scikit_learns_leaves(kind, classes):
    _, theirs, ours = grown(kind, classes)
    rng, splits = np.random.default_rng(1), ours.left >= 0
    on = np.transpose(
        [rng.choice(ours.threshold[splits & (ours.column == j)], 900) for j in range(6)]
    )
    single = on.astype(np.float32)
    z = np.vstack([on, np.nextafter(single, -np.inf), np.nextafter(single, np.inf)])
    np.testing.assert_array_equal(ours.leaves(z).T - ours.starts[:-1], theirs.apply(z))
    np.testing.assert_allclose(ours.predict(z), theirs.predict_proba(z), atol=1e-12)
    np.testing.assert_allclose(ours.gains, [tree.feature_importances_ for tree in theirs])


def test_a_forests_risk_is_the_same_alone_and_among_others():
    z, _, forest = grown(ExtraTreesClassifier)
    np.testing.assert_array_equal([forest.predict(row[None])[0] for row in z], forest.predict(z))
    assert forest.predict(z[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("field", "value"),
    [("left", 0), ("right", -1), ("right", 1000), ("column", -2), ("column", 6), ("starts", 1)],
)
def test_a_damaged_tree_is_refused(field, value):
    z, _, forest = grown(RandomForestClassifier)
    getattr(forest, field)[0] = value
    with pytest.raises(ModelError, match="damaged"):
        forest.predict(z)


def test_forests_outlive_scikit_learns_private_tree(monkeypatch, tmp_path):
    """Its estimators go on growing trees, but the class takes other arguments."""

    def changed(n_features, n_classes, n_outputs, n_categories):
        raise AssertionError

    monkeypatch.setattr("sklearn.tree._tree.Tree", changed)
    options = {"models": "vote", "studies": "compare", "effort": "quick", "jobs": 1}
    model, new = workup.run(patients(), "outcome", **options).model, patients(20, seed=3)
    model.save(tmp_path / "vote.workup")
    assert workup.load(tmp_path / "vote.workup").predict(new).equals(model.predict(new))
    forest = pickle.loads(pickle.dumps(by_name("rf").fit(Job(TRAIN, 0))))
    assert replace(forest, fitted=cut(forest.fitted, 2)).predict(NEW.x).std(axis=0).all()


@pytest.mark.parametrize("name", ["rf", "et", "svm-rbf", "mlp"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_methods_for_large_tables_come_close_to_the_true_model(name):
    large = cohort(5500, seed=2)
    best = roc_auc_score(NEW.y, risks(by_name("lr"), large))
    risk = risks(by_name(name), large)
    assert roc_auc_score(NEW.y, risk) > best - 0.015
    assert risk.mean() == pytest.approx(NEW.y.mean(), abs=0.02)


@pytest.mark.parametrize("name", ["rf", "et", "gbc", "ada", "xgb", "lightgbm"])
def test_the_first_trees_are_the_smaller_model(name):
    whole = by_name(name).using(trees=20).fit(Job(TRAIN, 0))
    fewer = replace(whole, fitted=whole.fitted.first(5))
    assert fewer.predict(NEW.x)[:, 1] == pytest.approx(risks(by_name(name).using(trees=5)))


@pytest.mark.parametrize("classes", [2, 3])
def test_sharing_a_folds_bins_changes_no_model(classes):
    large = cohort(3100, classes=classes)
    learners = [by_name(name).using(trees=5) for name in ("rf", "ada", "gbc", "et", "lightgbm")]
    together = [risks(learner, large) for learner in learners]
    alone = [risks(learner, replace(large)) for learner in learners]
    assert np.array_equal(together, alone)


def test_tied_neighbours_do_not_follow_the_order_of_the_table():
    rows = cohort(600, gaps=0)
    alike = replace(rows, x=np.zeros_like(rows.x)).take(np.argsort(rows.y))
    risk = by_name("knn").using(neighbours=100).fit(Job(alike, 0)).predict(alike.x[:1])
    assert risk[0, 1] == pytest.approx(rows.y.mean(), abs=0.15)


def test_neighbours_are_sought_in_a_sample_of_a_huge_table(monkeypatch):
    monkeypatch.setattr("workup.outcomes.classes.families.simple.MOST_SEARCHED", 250)
    fitted = by_name("knn").fit(Job(TRAIN, 0))
    assert fitted.fitted.estimator.n_samples_fit_ == 250
    assert roc_auc_score(NEW.y, fitted.predict(NEW.x)[:, 1]) > 0.75


def test_votes_weigh_their_members():
    members = tuple(map(by_name, ("lr", "nb", "dt")))
    each = np.array([risks(member) for member in members])
    assert risks(Vote(members, (2, 1, 1))) == pytest.approx([0.5, 0.25, 0.25] @ each)
    assert risks(Vote(members, (1, 1, 1), hard=True)) == pytest.approx((each > 0.5).mean(axis=0))


def test_recalibration_mends_an_overconfident_model():
    plain = by_name("nb").using(smoothing=0)
    copies = replace(TRAIN.schema, columns=TRAIN.schema.columns[:1] * 5)
    train, x = replace(TRAIN, schema=copies, x=TRAIN.x[:, [0] * 5]), NEW.x[:, [0] * 5]
    before, after = (
        brier_score_loss(NEW.y, learner.fit_many([Job(train, 0)])[0].predict(x)[:, 1])
        for learner in (plain, Calibrated(plain))
    )
    assert after < before - 0.02


def test_a_calibration_line_is_found_and_never_reversed():
    rng = np.random.default_rng(0)
    score = rng.normal(size=(20_000, 1))
    outcome = (rng.random(score.shape) < expit(0.5 * score - 1)) * 1.0
    line = PlattScaler.fit(score, outcome)
    assert [*line.intercept, *line.slope] == pytest.approx([-1, 0.5], abs=0.05)
    assert PlattScaler.fit(-score, outcome).slope > 0


def test_weights_are_used_or_refused():
    weighted = replace(TRAIN, weights=np.where(TRAIN.y == 1, 5.0, 1.0))
    for name in ("lr", "rf", "gbc", "ada", "xgb"):
        assert risks(by_name(name), weighted).mean() > risks(by_name(name)).mean() + 0.05
    with pytest.raises(ModelError, match="no weights"):
        risks(by_name("knn"), weighted)


def test_settings_are_checked():
    with pytest.raises(OptionError, match="Did you mean 'trees'"):
        by_name("rf").using(tres=5)
    with pytest.raises(OptionError, match="above 0"):
        by_name("rf").using(trees=0)


def test_a_typing_error_does_not_set_the_scale():
    x = TRAIN.x.copy()
    x[:3, 0] = 1e6
    clean, wild = Encoder.fit(TRAIN)(NEW.x)[:, 0], Encoder.fit(replace(TRAIN, x=x))(NEW.x)[:, 0]
    assert wild.std() == pytest.approx(clean.std(), rel=0.2)


def test_an_encoder_holds_no_patients_value():
    encoder = Encoder.fit(TRAIN)
    held = np.concatenate([encoder.low, encoder.high, encoder.fill])
    assert not np.isin(held, TRAIN.x[:, :4]).any()
    visits = Encoder.fit(TRAIN.take(np.tile(np.arange(len(TRAIN)), 6)))
    assert list(visits.high) == pytest.approx(list(encoder.high))
