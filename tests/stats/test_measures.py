"""Each measure against scikit-learn, statsmodels or dcurves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit, softmax
from scipy.stats import norm
from sklearn import metrics

from tests.simulate import cohort
from workup.core.estimate import ratio, wilson
from workup.core.experiment import FoldResult, Predictions
from workup.core.resampling import Fold, Resampling, k_fold
from workup.outcomes.classes import curves, ranking
from workup.stats.scorer import Scorer
from workup.stats.selection import select


def held_out(rows, risk):
    everyone = np.arange(len(rows))
    risk = np.column_stack([1 - risk, risk]) if risk.ndim == 1 else risk
    return Predictions(Resampling(rows, (Fold(everyone, everyone),)), (FoldResult(risk),))


def in_folds(resampling, risk):
    records = (
        FoldResult(np.column_stack([1 - risk[f.test], risk[f.test]])) for f in resampling.folds
    )
    return Predictions(resampling, tuple(records))


@pytest.fixture(params=[120, 900])
def scored(request):
    rows = cohort(request.param, gaps=0)
    return rows, expit(2 * rows.x[:, 0] - 0.5).round(2).clip(0.01, 0.99)


def test_two_classes_match_scikit_learn(scored):
    rows, risk = scored
    y, decided = rows.y, risk >= 0.3
    expected = {
        "auc": metrics.roc_auc_score(y, risk),
        "average_precision": metrics.average_precision_score(y, risk),
        "brier": metrics.brier_score_loss(y, risk),
        "sensitivity": metrics.recall_score(y, decided),
        "specificity": metrics.recall_score(y, decided, pos_label=0),
        "ppv": metrics.precision_score(y, decided),
        "npv": metrics.precision_score(y, decided, pos_label=0),
        "accuracy": metrics.accuracy_score(y, decided),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, decided),
        "f1": metrics.f1_score(y, decided),
        "mcc": metrics.matthews_corrcoef(y, decided),
        "kappa": metrics.cohen_kappa_score(y, decided),
    }
    found = Scorer(rows)(held_out(rows, risk), 0.3).all()
    assert {name: found[name].value for name in expected} == pytest.approx(expected, abs=1e-6)
    assert all(e.low < e.value < e.high for e in found.values())


def test_three_classes_match_scikit_learn():
    rows = cohort(300, classes=3, gaps=0)
    risk = softmax(np.outer(rows.x[:, 0], [-1, 0, 1]), axis=1) * 0.9 + [0, 0.1, 0]
    y, decided = rows.y, risk.argmax(axis=1)
    expected = {
        "auc": metrics.roc_auc_score(y, risk, multi_class="ovr"),
        "f1": metrics.f1_score(y, decided, average="macro"),
        "ppv": metrics.precision_score(y, decided, average="macro"),
        "mcc": metrics.matthews_corrcoef(y, decided),
        "kappa": metrics.cohen_kappa_score(y, decided),
    }
    found = Scorer(rows)(held_out(rows, risk)).all()
    assert {name: found[name].value for name in expected} == pytest.approx(expected, abs=1e-6)


def test_each_draw_is_the_weighted_measure(scored):
    rows, risk = scored
    scorer = Scorer(rows, draws=450)
    found = scorer(held_out(rows, risk)).all()
    for draw in range(3):
        weights = scorer.weights[:, draw + 1]
        for name, oracle in (
            ("auc", metrics.roc_auc_score),
            ("average_precision", metrics.average_precision_score),
            ("brier", metrics.brier_score_loss),
        ):
            expected = oracle(rows.y, risk, sample_weight=weights)
            assert found[name].draws[draw] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_ranking_measures_match_scikit_learn_at_any_size_and_with_ties(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 1500))
    case = np.append([True, False], rng.random(size - 2) < rng.uniform(0.02, 0.9))
    risk = (rng.random(size) + 0.3 * case).round(int(rng.integers(4)))
    weights = rng.integers(1, 4, (size, 3)).astype(np.float32)
    auc = ratio(*ranking.pairs(risk, case, weights))
    precision = ranking.average_precision(risk, case, weights)
    for draw, own in enumerate(weights.T):
        assert auc[draw] == pytest.approx(metrics.roc_auc_score(case, risk, sample_weight=own))
        expected = metrics.average_precision_score(case, risk, sample_weight=own)
        assert precision[draw] == pytest.approx(expected)


def test_calibration_and_its_intervals_match_statsmodels():
    rows = cohort(1500, gaps=0)
    score = 2 * rows.x[:, 0] - 0.5
    found = Scorer(rows)(held_out(rows, expit(score)))
    line = sm.Logit(rows.y, sm.add_constant(score)).fit(disp=0)
    shift = sm.GLM(rows.y, np.ones(1500), sm.families.Binomial(), offset=score).fit(cov_type="HC0")
    assert found["slope"].value == pytest.approx(line.params[1], abs=1e-5)
    assert found["intercept"].value == pytest.approx(shift.params[0], abs=1e-5)
    assert found["slope"].error == pytest.approx(line.bse[1], rel=0.12)
    assert found["intercept"].error == pytest.approx(shift.bse[0], rel=0.12)


def test_net_benefit_matches_dcurves():
    from dcurves import dca

    rows = cohort(300, gaps=0)
    risk = expit(rows.x[:, 0])
    ours = curves.decision_curve(Scorer(rows)(held_out(rows, risk)), 1)
    frame = pd.DataFrame({"y": rows.y, "risk": risk})
    theirs = dca(frame, "y", ["risk"], thresholds=list(ours.threshold)).groupby("model").net_benefit
    assert list(ours.net_benefit) == pytest.approx(list(theirs.get_group("risk")), abs=1e-6)
    assert list(ours.everyone) == pytest.approx(list(theirs.get_group("all")), abs=1e-6)


def test_a_known_prevalence_gives_bayes_ppv():
    rows = cohort(400, gaps=0)
    found = Scorer(rows, prevalence=0.02)(held_out(rows, expit(rows.x[:, 0])), 0.5)
    hits, alarms = 0.02 * found["sensitivity"].value, 0.98 * (1 - found["specificity"].value)
    assert found["ppv"].value == pytest.approx(hits / (hits + alarms), rel=1e-5)


def test_predictive_values_at_a_known_prevalence_have_mercaldos_intervals():
    rows = replace(cohort(300), y=(np.arange(300) < 100).astype(int))
    flagged = (np.arange(300) < 70) | (np.arange(300) >= 220)
    found = Scorer(rows, prevalence=0.01)(held_out(rows, np.where(flagged, 0.9, 0.1)), 0.5)
    for name, odds, variance in (
        ("ppv", 0.7 / 0.4 / 99, 0.3 / 70 + 0.6 / 80),
        ("npv", 0.6 / 0.3 * 99, 0.7 / 30 + 0.4 / 120),
    ):
        ends = logit([found[name].low, found[name].high])
        assert ends == pytest.approx(
            np.log(odds) + np.sqrt(variance) * np.r_[-1.96, 1.96], abs=0.06
        )
    perfect = Scorer(rows, prevalence=0.01)(held_out(rows, np.where(rows.y, 0.9, 0.1)), 0.5)
    assert 0.1 < perfect["ppv"].low < 0.4  # Up to 2% of the healthy may still be flagged.


@pytest.mark.parametrize(("events", "true"), [(6, 0.6), (6, 0.95), (10, 0.8), (20, 0.9)])
def test_the_interval_of_an_auc_holds_the_truth_with_few_events(events, true):
    rng, held = np.random.default_rng(0), []
    rows = replace(cohort(120), y=(np.arange(120) < events).astype(int))
    scorer = Scorer(rows, draws=300)
    for _ in range(300):
        auc = scorer(held_out(rows, expit(rng.normal(rows.y * np.sqrt(2) * norm.ppf(true)))))["auc"]
        held.append(auc.low <= true <= auc.high)
    assert np.mean(held) >= 0.92


def test_rows_without_weight_narrow_no_interval():
    rows = replace(cohort(200), y=(np.arange(200) % 4 == 0).astype(int))
    scores, kept = Scorer(rows)(held_out(rows, 0.1 + 0.8 * rows.y), 0.5), np.arange(200) < 40
    weighted = replace(scores, weights=scores.weights * kept[:, None])
    for name in ("auc", "sensitivity", "ppv"):
        assert weighted[name].low == pytest.approx(scores.among(kept)[name].low)


def test_risks_that_differ_only_between_folds_score_one_half():
    rows = cohort(101)
    resampling = k_fold(rows, 10)
    rates = [rows.y[fold.train].mean() for fold in resampling.folds]
    records = (
        FoldResult(np.tile([1 - rate, rate], (len(fold.test), 1)))
        for fold, rate in zip(resampling.folds, rates, strict=True)
    )
    found = Scorer(rows)(Predictions(resampling, tuple(records))).all()
    assert found["auc"].value == pytest.approx(0.5)
    assert np.isnan(found["slope"].value)


def test_the_roc_curve_encloses_the_reported_auc():
    rows = cohort(500, gaps=0)
    scores = Scorer(rows)(in_folds(k_fold(rows, 5, 2), expit(rows.x[:, 0])))
    curve = curves.roc(scores, 1)
    area = np.trapezoid(curve.sensitivity, curve.false_positive_rate)
    assert area == pytest.approx(scores["auc"].value, abs=0.003)


def test_an_undefined_measure_is_not_zero():
    rows = cohort(100)
    ppv = Scorer(rows)(held_out(rows, np.full(100, 0.1)), 0.9)["ppv"]
    assert np.isnan([ppv.value, ppv.low, ppv.high]).all()
    assert format(ppv) == "undefined"


def test_a_perfect_result_on_few_patients_keeps_its_doubt():
    rows = replace(cohort(40), y=(np.arange(40) < 12).astype(int))
    found = Scorer(rows)(held_out(rows, np.where(rows.y, 0.9, 0.1)), 0.5).all()
    assert found["sensitivity"].low == pytest.approx(0.7575, abs=1e-4)
    assert found["auc"].value == 1
    assert 0.8 < found["auc"].low < 0.95
    assert ranking.auc_floor(1, 500, 500)[0] > 0.99


def test_wilson_matches_statsmodels():
    assert wilson(0.3, 40) == pytest.approx(sm.stats.proportion_confint(12, 40, method="wilson"))


def test_neither_copies_nor_repeats_narrow_an_interval():
    rows = cohort(200, gaps=0)
    risk = expit(rows.x[:, 0])
    thrice = rows.take(np.tile(np.arange(200), 3))
    once = Scorer(rows)(held_out(rows, risk))["auc"].error
    assert Scorer(thrice)(held_out(thrice, np.tile(risk, 3)))["auc"].error == pytest.approx(
        once, 1e-3
    )
    assert Scorer(rows)(in_folds(k_fold(rows, 2, 10), risk))["auc"].error == pytest.approx(
        once, 0.1
    )


def chosen(rows, risks, default):
    scorer = Scorer(rows, draws=200)
    scores = {name: scorer(held_out(rows, risk)) for name, risk in risks.items()}
    return select(scores, default), scores


def test_the_best_of_many_guesses_is_corrected_to_chance():
    rng = np.random.default_rng(0)
    best, corrected = [], []
    for seed in range(40):
        guesses = {str(k): rng.random(100) for k in range(12)}
        selection, scores = chosen(cohort(100, seed=seed), guesses, None)
        best.append(scores[selection.model]["auc"].value)
        corrected.append(selection.score.value)
    assert np.mean(best) > 0.58
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.02)


def test_the_headline_is_the_published_bootstrap():
    rng, rows = np.random.default_rng(0), cohort(150, gaps=0)
    risks = {k: expit(rows.x[:, 0] + rng.normal(size=150)) for k in "abcd"}
    selection, scores = chosen(rows, risks, None)
    aucs = np.array([each["auc"].draws for each in scores.values()])
    left_out = [
        metrics.roc_auc_score(rows.y[drawn == 0], risks["abcd"[best]][drawn == 0])
        for drawn, best in zip(scores["a"].weights.T[1:], aucs.argmax(axis=0), strict=True)
    ]
    found = selection.score
    assert [found.low, found.high] == pytest.approx(np.percentile(left_out, [2.5, 97.5]))
    assert found.value == pytest.approx(np.mean(left_out), abs=0.005)


def test_the_default_yields_only_to_a_clearly_better_model():
    rows = cohort(400, gaps=0)
    noise = np.random.default_rng(1).normal(size=400)
    good = expit(rows.x[:, 0])
    near = expit(logit(good) + 0.2 * noise)
    assert chosen(rows, {"vote": near, "rival": good}, "vote")[0].model == "vote"
    assert chosen(rows, {"vote": expit(noise), "rival": good}, "vote")[0].model == "rival"
