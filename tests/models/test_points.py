"""The whole-number score, on simulated patients."""

from dataclasses import replace

import numpy as np
import pytest

from tests.contracts.kinds import SAMPLES
from tests.simulate import cohort
from workup.core.experiment import Experiment
from workup.core.protocols import Job
from workup.core.resampling import k_fold
from workup.core.schema import Column, Schema
from workup.engine import Engine
from workup.models.regression.points import InPoints
from workup.models.regression.questions import MOST_CUTS, MOST_ITEMS, MOST_POINTS
from workup.models.screening import Screen
from workup.models.wrappers import Transformed
from workup.stats.scorer import Scorer


def spline(rows):
    return rows.schema.outcome.learner("spline", "spline", "cpu")


def score_of(rows):
    return InPoints(spline(rows)).fit_many([Job(rows, 0)])[0]


def with_columns(columns, x, log_odds, seed=0):
    rows = cohort(len(x))
    y = np.random.default_rng(seed).logistic(size=len(x)) < log_odds
    return replace(rows, schema=Schema(columns, rows.schema.outcome), x=x, y=y.astype(int))


@pytest.mark.parametrize("kind", SAMPLES)
def test_it_is_small_leaves_out_noise_and_loses_little(kind):
    rows = SAMPLES[kind](1500)
    score = score_of(rows)
    assert {"a", "b"} <= {item.column.name for item in score.items} <= {"a", "b", "kind"}
    for item in score.items:
        assert len(item.cuts) <= MOST_CUTS
        assert (item.cuts == item.cuts.round(1)).all()
        assert (item.points.min(axis=0) == 0).all()
    assert (score.most <= MOST_POINTS).all()
    learners = spline(rows), InPoints(spline(rows))
    found = Engine().run([Experiment(k_fold(rows, 2), learner) for learner in learners])
    whole, rounded = (Scorer(rows, draws=2)(each).primary.value for each in found)
    assert whole - 0.08 < rounded < whole + 0.01


def test_it_finds_the_points_of_a_true_score():
    x = np.random.default_rng(1).integers(0, 2, (20_000, 4)).astype(float)
    columns = tuple(Column(name, "category", ("no", "yes")) for name in "abcd")
    score = score_of(with_columns(columns, x, 0.6 * (x @ [3, 2, -1, 0]) - 1))
    points = {item.column.name: item.points[:2, 0].tolist() for item in score.items}
    assert points == {"a": [0, 3], "b": [0, 2], "c": [1, 0]}
    truth = 1 / (1 + np.exp(1 - 0.6 * (np.arange(7) - 1)))
    assert score.by_total(np.arange(7)[:, None])[:, 1] == pytest.approx(truth, abs=0.02)


def test_a_u_shape_has_points_at_both_ends_and_a_gap_gets_the_mean():
    sodium = np.random.default_rng(1).normal(140, 6, (3000, 1)).round()
    rows = with_columns((Column("na", decimals=0),), sodium, ((sodium[:, 0] - 140) / 6) ** 2 - 2)
    [item] = score_of(rows).items
    low, usual, high, gap = item(np.array([125, 140, 155, np.nan]))[:, 0]
    assert usual == 0 < min(low, high)
    assert gap == round(item(sodium[:, 0]).mean())
    assert (item(item.cuts) != item(item.cuts - 0.5)).all()  # A cut-point starts its band.


def test_a_gap_has_points_of_its_own_only_where_the_user_asked_for_that():
    rng = np.random.default_rng(1)
    x, is_blank = rng.normal(size=(2000, 1)), rng.random(2000) < 0.3
    log_odds = np.where(is_blank, 3, x[:, 0])
    x[is_blank] = np.nan
    for asked in (False, True):
        [item] = score_of(with_columns((Column("a", indicator=asked),), x, log_odds)).items
        assert (item.points[-1, 0] > item.points[:-1].max()) == asked


def test_many_predictors_give_few_items_and_a_screened_one_keeps_its_place():
    x = np.random.default_rng(1).normal(size=(1000, 30))
    rows = with_columns(tuple(Column(f"v{j}") for j in range(30)), x, x.sum(1) / 3 + x[:, 20])
    assert len(score_of(rows).items) == MOST_ITEMS
    [score] = InPoints(Transformed(spline(rows), Screen(1))).fit_many([Job(rows, 0)])
    assert [(item.place, item.column.name) for item in score.items] == [(20, "v20")]


def test_no_band_or_end_of_the_table_rests_on_fewer_than_five_patients():
    rows = cohort(60, signal=4, gaps=0)
    score = score_of(rows)
    for item in score.items:
        for cut in item.cuts:
            assert 5 <= (rows.x[:, item.place] >= cut).sum() <= 55
    totals, table = score.totals(rows.x), score.uncalibrated
    assert min((totals <= table.low).sum(), (totals >= table.high).sum()) >= 5


@pytest.mark.parametrize("kind", SAMPLES)
def test_without_anything_to_learn_from_it_has_no_items_and_still_predicts(kind):
    rows = SAMPLES[kind](80)
    score = score_of(replace(rows, x=np.ones_like(rows.x)))
    assert score.items == ()
    rows.schema.outcome.check_predictions(score.predict(rows.x))


def test_it_scores_at_chance_on_noise():
    def held_out(seed):
        rows = cohort(120, signal=0, seed=seed)
        [found] = Engine().run([Experiment(k_fold(rows, 3), InPoints(spline(rows)))])
        return Scorer(rows, draws=2)(found).primary.value

    assert np.mean([held_out(seed) for seed in range(25)]) == pytest.approx(0.5, abs=0.035)


@pytest.mark.parametrize("kind", SAMPLES)
def test_other_held_out_patients_cannot_move_a_prediction(kind):
    rows, other = SAMPLES[kind](200), SAMPLES[kind](200, 5)
    folds = k_fold(rows, 3)
    x, y, others = rows.x.copy(), rows.y.copy(), folds.folds[0].test[1:]
    x[others], y[others] = other.x[others], other.y[others]
    both = folds, replace(folds, cohort=replace(rows, x=x, y=y))
    before, after = Engine().run([Experiment(each, InPoints(spline(rows))) for each in both])
    assert (before.records[0].predicted[0] == after.records[0].predicted[0]).all()
