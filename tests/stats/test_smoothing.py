"""The smooth calibration curve, its index, and observed over expected."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from lifelines import KaplanMeierFitter
from scipy.interpolate import CubicSpline
from scipy.special import expit, logit

from tests import simulate
from tests.contracts.ordered_outcomes import levels, numbers
from tests.outcomes.time.followed import followed
from workup.outcomes.classes.smoothing import smooth_curve
from workup.outcomes.ordered.levels import from_cuts
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

TWO = simulate.cohort(2000)


def natural(score, of, shares=(0.05, 0.35, 0.65, 0.95)):
    """SciPy's natural splines, straight beyond Harrell's knots, span the same curves."""
    knots = np.quantile(of, shares)
    spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = np.clip(score, knots[0], knots[-1])
    return spline(inside) + (score - inside)[:, None] * spline(inside, 1)


def scored(rows, values, draws=200, **given):
    outcome, predicted = rows.schema.outcome.from_supplied(values[:, None])
    rows = replace(rows, schema=replace(rows.schema, outcome=outcome))
    return Scorer(rows, draws=draws, **given)(as_predictions(rows, predicted))


def with_truth(bend, size, seed):
    rng = np.random.default_rng(seed)
    score = rng.normal(-1, 1.2, size)
    y = (rng.random(size) < expit(bend(score))).astype(int)
    return replace(TWO.take(np.arange(size)), y=y), score


def bent(score):
    return 0.7 * score + 0.25 * np.hypot(score + 1, 1.5)


@pytest.mark.parametrize(
    ("size", "shares"), [(1000, (0.05, 0.35, 0.65, 0.95)), (200, (0.1, 0.5, 0.9))]
)
def test_the_curve_its_band_and_its_index_are_those_of_statsmodels(size, shares):
    rows, score = with_truth(bent, size, 0)
    scores = scored(rows, expit(score), 2000)
    fit = sm.GLM(rows.y, natural(score, score, shares), sm.families.Binomial()).fit(cov_type="HC0")
    curve = smooth_curve(scores, 1)
    expected = fit.get_prediction(natural(logit(curve.predicted.to_numpy()), score, shares))
    assert curve.observed.to_numpy() == pytest.approx(expected.predicted_mean, abs=1e-4)
    assert curve[["low", "high"]].to_numpy() == pytest.approx(expected.conf_int(), abs=0.02)
    assert scores["ici"].value == pytest.approx(abs(fit.mu - expit(score)).mean(), abs=1e-5)
    assert scores["observed_to_expected"].value == pytest.approx(rows.y.sum() / expit(score).sum())
    assert not {*curve.predicted} & {expit(score).min(), expit(score).max()}


def test_under_censoring_it_is_the_weighted_regression():
    rows = followed(1000)
    risk = expit(np.nan_to_num(rows.x[:, 0]) + np.linspace(-0.3, 0.3, 1000))
    time, state = rows.y.T
    known, uncensored = (state > 0) | (time >= 5), KaplanMeierFitter().fit(time, state == 0)
    weights = 1 / uncensored.predict(np.minimum(time[known], 5) - 1e-9).to_numpy()
    had, score = ((state == 1) & (time <= 5))[known], logit(risk[known])
    fit = sm.GLM(had, natural(score, score), sm.families.Binomial(), var_weights=weights).fit()
    expected = np.average(abs(fit.mu - risk[known]), weights=weights)
    assert scored(rows, risk)["ici"].value == pytest.approx(expected, abs=1e-4)


def test_of_a_number_it_is_least_squares_in_the_outcomes_units():
    rows = numbers(500)
    rows = replace(rows, y=1e6 + 1e3 * rows.y)
    predicted = rows.y + np.random.default_rng(0).normal(0.3, 1, 500) * rows.y.std()
    fit = sm.OLS(rows.y, natural(predicted, predicted)).fit()
    found = scored(rows, predicted)["ici"]
    assert found.value == pytest.approx(abs(fit.fittedvalues - predicted).mean(), rel=1e-4)
    assert 0.7 * found.value < found.low < found.value < found.high < 1.3 * found.value


def test_of_ordered_classes_it_is_the_mean_over_the_cuts_that_the_patients_have():
    rows = levels(1000)
    rows = rows.take(rows.y > 0)
    cuts = len(rows.schema.outcome.labels) - 1
    risks = expit(np.nan_to_num(rows.x[:, :1]) + np.linspace(2, -2, cuts))
    scores = Scorer(rows, draws=50)(as_predictions(rows, from_cuts(risks)))
    two = TWO.take(np.arange(len(rows)))
    each = [scored(replace(two, y=(rows.y > k) * 1), risks[:, k]) for k in range(1, cuts)]
    for name in ("ici", "observed_to_expected", "slope"):
        assert scores[name].value == pytest.approx(np.mean([own[name].value for own in each]))


@pytest.mark.parametrize("bend", [np.asarray, bent])
def test_the_intervals_hold_the_truth(bend):
    many = np.random.default_rng(0).normal(-1, 1.2, 100_000)
    index, held, in_band = abs(expit(bend(many)) - expit(many)).mean(), [], []
    for seed in range(100):
        rows, score = with_truth(bend, 600, seed)
        scores = scored(rows, expit(score), seed=seed)
        held.append(scores["ici"].low <= index <= scores["ici"].high)
        curve = smooth_curve(scores, 1)
        truth = expit(bend(logit(curve.predicted)))
        in_band.append(np.mean((curve.low <= truth) & (truth <= curve.high)))
    assert np.mean(held) >= 0.92
    assert 0.9 <= np.mean(in_band) <= 0.98


def test_a_case_control_sample_is_judged_at_the_true_prevalence():
    rows, score = with_truth(lambda z: z - 1, 2000, 0)
    kept, risk = (rows.y == 1) | (np.arange(2000) % 4 == 0), expit(score - 1)
    as_sampled = scored(rows.take(kept), risk[kept])
    weighted = scored(rows.take(kept), risk[kept], prevalence=rows.y.mean())
    assert weighted["ici"].low == 0 < 0.1 < as_sampled["ici"].low
    assert weighted["observed_to_expected"].value == pytest.approx(1, abs=0.1)


def test_risks_that_are_level_or_that_separate_the_outcomes_have_an_index():
    level = scored(TWO, np.full(2000, 0.2))["ici"]
    assert level.value == pytest.approx(TWO.y.mean() - 0.2, abs=1e-4)
    risk = np.where(TWO.y, 0.9, 0.1) + np.linspace(-0.05, 0.05, 2000)
    assert scored(TWO, risk)["ici"].value == pytest.approx(abs(TWO.y - risk).mean(), abs=1e-3)
    assert scored(TWO, TWO.y * 1.0)["ici"].high < 1e-3
