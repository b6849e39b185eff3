"""The measures under censoring. R's values are of survival 3.5 and riskRegression 2022.11."""

import gc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.outcomes.time.followed import followed, outcome
from workup.core import measure
from workup.core.cohort import Cohort
from workup.core.experiment import FoldResult, Predictions
from workup.core.resampling import k_fold
from workup.core.schema import Schema
from workup.outcomes.classes import curves as at_horizon
from workup.outcomes.time import concordance, curves
from workup.outcomes.time.censoring import everyone, pseudo_values
from workup.outcomes.time.horizon import as_classes
from workup.outcomes.time.incidence import incidence
from workup.outcomes.time.measures import expected_risk, null_brier, observed_risk
from workup.stats.scorer import Scorer
from workup.stats.selection import out_of_bag_score, select
from workup.studies.thresholds import reaching
from workup.studies.validation.result import as_predictions

pytestmark = pytest.mark.filterwarnings("error")


def scored(y, risk, threshold=None, horizons=(5.0,), draws=50):
    """The same risk at every horizon."""
    y = np.asarray(y, dtype=float)
    rows = Cohort(Schema((), outcome(horizons, ())), y[:, :0], y, np.arange(len(y)))
    predicted = np.tile(np.asarray(risk)[:, None], len(horizons))
    return Scorer(rows, draws=draws)(as_predictions(rows, predicted), threshold)


def tied(competing=False, n=400):
    """With ties in the times and in the risks."""
    rows = followed(n, competing=competing)
    y = np.column_stack([np.ceil(rows.y[:, 0] * 3) / 3 - 0.1, rows.y[:, 1]])
    return y, (1 / (1 + np.exp(0.5 - np.nan_to_num(rows.x[:, 0])))).round(2).clip(0.01, 0.99)


@pytest.mark.parametrize(
    ("competing", "at_5", "at_3", "risk", "error", "benefit", "upper"),
    [
        (0, (0.825287, 0.18252, 0.249374), (0.788348, 0.1757), 0.474969, 0.029042, 0.261401, 13.23),
        (1, (0.826778, 0.17224, 0.241516), (0.799156, 0.1713), 0.407888, 0.028117, 0.207103, 13.57),
    ],
)
def test_they_agree_with_r(competing, at_5, at_3, risk, error, benefit, upper):
    y, risks = tied(competing)
    scores = scored(y, risks, 0.4, (5.0, 3.0))
    earlier = scores.on(scores.cohort.schema.outcome.reported[1])
    found = scores["auc"], scores["brier"], null_brier(scores), earlier["auc"], earlier["brier"]
    assert [each.value for each in found] == pytest.approx([*at_5, *at_3], abs=2e-5)
    assert observed_risk(scores).value == pytest.approx(risk, abs=1e-5)
    assert scores["observed_to_expected"].value == pytest.approx(risk / risks.mean(), abs=1e-5)
    assert scores["net_benefit"].value == pytest.approx(benefit, abs=1e-5)
    assert curves.decision_curve(scores).net_benefit[39] == pytest.approx(benefit, abs=1e-5)
    values = pseudo_values(y, everyone(y), 5)
    assert (values.mean(), values.std() / 20) == pytest.approx((risk, error), abs=1e-5)
    quartiles = [curves.follow_up(scores)[name] for name in ("lower", "median", "upper")]
    assert quartiles == pytest.approx([2.57, 5.57, upper], abs=0.005)


def test_the_c_indices_and_the_slope_agree_with_r():
    scores = scored(*tied())
    found = [scores[name].value for name in ("harrell_c", "uno_c", "slope")]
    assert found == pytest.approx([0.762150, 0.764142, 1.656526], abs=1e-5)


@pytest.mark.parametrize("small", [0, 500, 10**6])
def test_concordance_with_competing_events_is_that_of_every_pair(small, monkeypatch):
    monkeypatch.setattr(concordance, "SMALL", small)
    y, risk = tied(competing=True)
    time, state = y.T
    leaving = np.column_stack([time + 1e-6 * (state == 0), state == 0])
    uncensored = 1 - incidence(leaving, time)
    case = ((state == 1) & (time <= 5))[:, None]
    later = (time > time[:, None]) | ((time == time[:, None]) & (state != 1))
    gone = ~later & (state == 2)
    right = (np.sign(risk[:, None] - risk) + 1) / 2
    uno = (later / uncensored[:, None] + gone / uncensored) / uncensored[:, None]
    scores = scored(y, risk)
    for name, weights in (("harrell_c", later | gone), ("uno_c", uno)):
        expected = np.average(right, weights=case * weights)
        assert scores[name].value == pytest.approx(expected, abs=1e-5)


def test_the_german_reference_values(shared):
    table = pd.read_csv(shared / "data" / "breast_germany.csv")
    scores = scored(table[["years", "rfs"]], table.published_risk, 0.23, draws=1000)
    expected = {"auc": 0.68068, "brier": 0.22386, "harrell_c": 0.65240, "uno_c": 0.63537}
    expected |= {"slope": 1.05620, "observed_to_expected": 1.01739, "net_benefit": 0.36150}
    assert {n: scores[n].value for n in expected} == pytest.approx(expected, abs=1e-5)
    further = [score(scores).value for score in (observed_risk, expected_risk, null_brier)]
    assert further == pytest.approx([0.50836, 0.49967, 0.24993], abs=1e-5)
    assert replace(scores, threshold=0.5)["net_benefit"].value == pytest.approx(0.13174, abs=1e-5)
    assert (scores["auc"].low, scores["auc"].high) == pytest.approx((0.626, 0.736), abs=0.005)


def test_the_mgus_reference_values(shared):
    table = pd.read_csv(shared / "data" / "mgus.csv")
    state = (table.status == "progressed") + 2 * (table.status == "died")
    y = np.column_stack([table.months, state])
    flat = scored(y, np.full(len(y), 0.1), horizons=(120.0,))
    assert observed_risk(flat).value == pytest.approx(0.06372, abs=1e-5)
    known = table.mspike.notna().to_numpy()
    x = np.column_stack([table.age, table.sex == "M", table.mspike])[known]
    linear = x @ [[0.01635, 0.06520], [-0.00503, 0.38890], [0.88408, -0.05926]]
    response = outcome((120.0,), ()).response(y[known], np.ones(len(x)))
    risk = response.link([], linear)[1](linear)[:, 0]
    scores = scored(y[known], risk, horizons=(120.0,))
    assert scores["auc"].value == pytest.approx(0.6621, abs=5e-4)
    assert scores["brier"].value == pytest.approx(0.05868, abs=5e-4)


def test_where_follow_up_ends_at_the_horizon_they_are_those_of_two_classes():
    rows, risk = followed(300, censoring=0), tied(n=300)[1]
    case = rows.y[:, 0] <= 5
    scores = scored(np.column_stack([np.minimum(rows.y[:, 0], 5), case]), risk)
    assert scores["auc"].value == pytest.approx(roc_auc_score(case, risk), abs=1e-6)
    assert scores["brier"].value == pytest.approx(brier_score_loss(case, risk))


def test_a_subgroup_and_the_patients_out_of_bag_have_their_own_censoring():
    y, risk = tied(competing=True)
    group = (y[:, 1] != 0) | (np.arange(len(y)) % 3 == 0)
    scores = scored(y, risk, 0.4)
    alone = scored(y[group], risk[group], 0.4).all()
    for name, estimate in scores.among(group).all().items():
        assert estimate.value == pytest.approx(alone[name].value, abs=1e-5)
    left = scores.weights[:, 1] == 0
    expected = scored(y[left], risk[left])["auc"].value
    assert out_of_bag_score(scores)[0] == pytest.approx(expected, abs=1e-5)


def test_models_share_their_weights_for_as_long_as_the_draws_last():
    gc.collect()
    before, scores = set(measure._BY_DRAWS), scored(*tied())
    assert as_classes(scores).weights is as_classes(replace(scores, threshold=0.2)).weights
    del scores
    gc.collect()
    assert set(measure._BY_DRAWS) <= before


def test_the_best_of_many_blind_models_pays_for_being_chosen():
    rows, rng = followed(200, censoring=0.3), np.random.default_rng(0)
    folds, scorer = k_fold(rows, 5), Scorer(rows, draws=200)
    models = {
        str(k): scorer(
            Predictions(folds, tuple(FoldResult(rng.random((len(f.test), 4))) for f in folds.folds))
        )
        for k in range(30)
    }
    chosen = select(models, None)
    assert chosen.score.value < models[chosen.model]["auc"].value - 0.04
    assert chosen.score.low < 0.5


def test_equal_risks_score_chance_exactly():
    scores = scored(tied(competing=True)[0], np.full(400, 0.3))
    for name in ("auc", "harrell_c", "uno_c"):
        assert (scores[name].low, scores[name].high) == (0.5, 0.5)


@pytest.mark.parametrize("competing", [False, True])
def test_nothing_by_the_horizon_is_scored_where_follow_up_ends_sooner(competing):
    y, risk = tied(competing)
    y[y[:, 0] > 4] = 4, 0
    scores = scored(y, risk)
    for name in ("auc", "brier", "intercept", "observed_to_expected", "net_benefit", "ppv"):
        assert np.isnan(scores[name].value)


@pytest.mark.parametrize("competing", [False, True])
def test_true_risks_are_calibrated_under_heavy_censoring(competing):
    rows = followed(30_000, competing=competing, censoring=0.3)
    own, other = 0.1 * np.exp(np.nan_to_num(rows.x[:, :2]) @ [1.3, 0.4]), 0.05 * competing
    risk = own / (own + other) * -np.expm1(-5 * (own + other))
    scores = scored(rows.y, risk, draws=1)
    found = [scores[name].value for name in ("slope", "intercept", "observed_to_expected")]
    assert found == pytest.approx([1, 0, 1], abs=0.06)
    groups = at_horizon.calibration(as_classes(scores), 1)
    assert groups.observed.to_numpy() == pytest.approx(groups.predicted, abs=0.05)
    roc = at_horizon.roc(as_classes(scores), 1)
    area = np.trapezoid(roc.sensitivity, roc.false_positive_rate)
    assert area == pytest.approx(scores["auc"].value, abs=0.003)
    # Tuning's squared error differs between two models as it would had nobody left.
    observed = scores.cohort.schema.outcome.observed(rows.y)[:, 0]
    loss = np.mean((risk / 2 - observed) ** 2 - (risk - observed) ** 2)
    assert loss == pytest.approx(np.mean((risk / 2) ** 2), abs=0.005)


def test_the_mean_of_what_was_observed_is_the_incidence():
    y, own = tied(competing=True)[0], outcome()
    assert own.observed(y).mean(axis=0) == pytest.approx(incidence(y, own.times), abs=1e-6)


def test_a_threshold_reaches_its_sensitivity_among_all_cases_not_only_those_seen():
    rows = followed(4000, censoring=0.3)
    scores = scored(rows.y, 1 / (1 + np.exp(-np.nan_to_num(rows.x[:, 0]))), draws=1)
    found = replace(scores, threshold=reaching(0.8, scores.predictions))["sensitivity"]
    assert 0.8 <= found.value < 0.81
