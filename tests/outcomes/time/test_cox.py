"""Against R's survival 3.5, and the published models of two public tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.outcomes.time.hazards import evaluated, fitted, followed, rows_of, tied
from workup.models.regression.basis import restricted_cubic
from workup.models.regression.fitting import with_ridge
from workup.outcomes.time.cox import Breslow, Cox, cut_at
from workup.outcomes.time.incidence import incidence
from workup.outcomes.time.proportional import Schoenfeld

X, TIME, EVENT, WEIGHTS = tied()


def unpenalised(cox, x=X):
    return with_ridge(cox, x, np.zeros(x.shape[1], dtype=int), 0)


def test_weighted_ties_give_the_coefficients_and_both_errors_of_coxph():
    cox = Cox(TIME, EVENT, WEIGHTS)
    fit = unpenalised(cox)
    variance = np.linalg.inv(fit.information)
    robust = np.linalg.norm(cox.pulls(fit.own, fit.score, X) @ variance, axis=0)
    assert fit.coefficients == pytest.approx([1.071403, -0.673774, -0.094277], abs=1e-5)
    assert fit.loss == pytest.approx(571.27217)
    assert np.sqrt(np.diag(variance)) == pytest.approx([0.154340, 0.180338, 0.236871], abs=1e-5)
    assert robust == pytest.approx([0.194633, 0.199462, 0.258189], abs=1e-5)


@pytest.mark.parametrize("ties", [0, 1])
def test_the_information_is_the_change_in_the_slope_when_follow_up_is_cut(ties):
    time = TIME + (1 - ties) * np.arange(len(TIME)) / 1000
    fit = unpenalised(Cox(np.where(time > 6, np.inf, time), EVENT, WEIGHTS))
    moved = [replace(fit, coefficients=fit.coefficients + step).slope for step in 1e-6 * np.eye(3)]
    assert (fit.slope - moved) / 1e-6 == pytest.approx(fit.information, abs=1e-3)


def test_a_rare_and_very_strong_predictor_does_not_throw_the_learned_penalty_off():
    """The first of Newton's steps overshoots, though it gains."""
    row = np.arange(1000)
    dies = row < 20
    x = 2.0 * np.column_stack([dies, *(dies & (row % 4 == level) for level in range(4))])
    cox = Cox(np.where(dies, np.random.default_rng(0).uniform(0, 3, 1000), 4), dies, np.ones(1000))
    fit = with_ridge(cox, x - x.mean(axis=0), np.zeros(5, dtype=int), None)
    assert 2 < fit.coefficients.max() < 5


def test_the_curve_is_that_of_survfit():
    fit, y = unpenalised(Cox(TIME, EVENT, WEIGHTS * 0 + 1)), np.column_stack([TIME, EVENT])
    link = Breslow.of(y, np.ones(len(y)), np.array([5.0, 2.0]), fit.score[:, None])
    risks = link(np.array([[fit.coefficients @ [0.5, 1, 0.2]]]))
    assert 1 - risks[0] == pytest.approx([0.670883, 0.868440], abs=1e-5)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (WEIGHTS, [15.56908, 2.54265, 0.13873, 22.26625]),
        (WEIGHTS * 0 + 1, [10.35007, 2.39589, 0.18212, 15.99042]),
    ],
)
def test_proportional_hazards_are_tested_as_by_cox_zph(weights, expected):
    cox = Cox(TIME, EVENT, weights)
    check = Schoenfeld(cox, X, unpenalised(cox).score)
    frame = check.frame({name: np.array([j]) for j, name in enumerate("abc")})
    assert [*frame.chi_square, check.test()[0]] == pytest.approx(expected, abs=1e-3)


def test_the_columns_of_a_predictor_are_tested_together_and_a_copy_adds_nothing():
    cox, x = Cox(TIME, EVENT, WEIGHTS * 0 + 1), np.column_stack([X, 1 - X[:, 1]])
    check = Schoenfeld(cox, x, unpenalised(cox, x).score)
    assert check.test(np.array([1, 2, 3])) == pytest.approx((2.63038, 2, 0.26842), abs=1e-3)


def test_coarse_times_lose_no_risk_where_events_compete():
    y = np.ceil(followed(4000, competing=0.4)[0].y)
    times = np.array([2.0, 1.0, 3.0])
    link = Breslow.of(y, np.ones(len(y)), times, np.zeros((len(y), 2)))
    assert link(np.zeros((1, 2)))[0] == pytest.approx(incidence(y, times), abs=1e-3)


@pytest.mark.parametrize("competing", [0, 0.2])
def test_the_written_link_gives_the_same_risks(competing):
    rows = followed(60, competing)[0]
    link = fitted("cox", rows_of(rows.x, rows.y, grid=(1e-9, 0.5, 99.0))).fitted.link
    scores = rows.x[:, : len(link.baseline)] * 2
    assert evaluated(link, scores) == pytest.approx(link(scores), abs=1e-12)


def test_events_after_the_cut_leave_the_coefficients_alone_but_raise_the_curve():
    rows = followed(300)[0]
    late = rows.y[:, 0] > 3
    hidden = np.column_stack([rows.y[:, 0], rows.y[:, 1] * ~late])
    seen, unseen = (fitted("cox", rows_of(rows.x, y, grid=(6.0,))) for y in (rows.y, hidden))
    assert np.isinf(cut_at(rows.y, 3)[late, 0]).all()
    assert seen.fitted.coefficients == pytest.approx(unseen.fitted.coefficients)
    assert (seen.predict(rows.x)[:, 1] > unseen.predict(rows.x)[:, 1]).all()


def test_the_rotterdam_model(shared):
    table = pd.read_csv(shared / "data/breast_rotterdam.csv")
    nodes = table.nodes.clip(upper=19).to_numpy(float)
    bend = restricted_cubic(nodes, 0, 0, 1, 9)
    x = np.column_stack([table["size"] == "20-50", table["size"] == ">50", nodes, bend])
    x = np.column_stack([x, table.grade == 3])
    rows = rows_of(x, table[["years", "rfs"]].to_numpy(float), (5.0,), (2.5, 7.5))
    model = fitted("cox", rows, scaled=False, penalty=0, cut=5)
    published = [0.34184, 0.57355, 0.30397, -0.81117, 0.36171]
    assert model.fitted.coefficients[0] == pytest.approx(published, abs=1e-4)
    assert 1 - model.predict(np.zeros((1, 5)))[0, 0] == pytest.approx(0.80381, abs=1e-4)


def test_the_mgus_model(shared):
    table = pd.read_csv(shared / "data/mgus.csv").dropna(subset="mspike")
    state = table.status.map({"progressed": 1, "died": 2}).fillna(0)
    x = np.column_stack([table.age, table.sex == "M", table.mspike])
    rows = rows_of(x, np.column_stack([table.months, state]), (120.0,), ())
    model = fitted("cox", rows, scaled=False, penalty=0, cut=np.inf)
    published = np.array([[0.01635, -0.00503, 0.88408], [0.06520, 0.38890, -0.05926]])
    assert model.fitted.coefficients == pytest.approx(published, abs=1e-4)
    assert model.predict(np.array([[70, 1, 1.5]]))[0, 0] == pytest.approx(0.07752, abs=5e-4)
