"""The learning curve and instability, against simulations with a known truth."""

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.runs import STABILITY, analysed, planned, studied
from workup.studies.stability import instability, learning


def many_weak_predictors(n, columns, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, columns))
    score = 2.5 * x.sum(axis=1) / np.sqrt(columns)
    return pd.DataFrame(x).add_prefix("x").assign(outcome=(rng.logistic(size=n) < score) * 1)


def test_the_learning_curve_rises_while_there_is_more_to_learn():
    assert (
        studied(many_weak_predictors(500, 100), **STABILITY).stability.numbers.learning.trend
        == "rising"
    )
    curve = studied(many_weak_predictors(1500, 2), **STABILITY).stability.numbers.learning
    assert curve.trend == "flat"
    assert list(curve.scores) == pytest.approx([150, 300, 600, 1200], abs=2)


def test_its_last_point_is_the_comparisons_own():
    evidence = studied(simulate.patients(), **STABILITY)
    *_, last = evidence.stability.numbers.learning.scores.values()
    assert last.value == evidence.comparison.chosen.scores["auc"].value


def test_no_refit_scores_a_patient_that_it_learned_from():
    visits = pd.concat([simulate.patients(60)] * 3)
    choice = planned(visits, group="patient", **STABILITY).setup.choosing("lr", ["lr"])
    patient = choice.cohort.patient
    for experiment in (*learning.plan(choice), *instability.plan(choice)):
        for fold in experiment.resampling.folds:
            assert not set(patient[fold.train]) & set(patient[fold.test])
            assert (np.bincount(patient[fold.train]) % 3 == 0).all()
    assert {len(fold.train) for fold in experiment.resampling.folds} == {180}


@pytest.mark.parametrize("n", [200, 1000])
def test_the_range_holds_the_true_risk_of_about_95_in_100_new_patients(n):
    new = many_weak_predictors(2000, 8, seed=99).drop(columns="outcome")
    true = 1 / (1 + np.exp(-2.5 * new.sum(axis=1) / np.sqrt(8)))
    held = []
    for seed in range(6):
        model = analysed(many_weak_predictors(n, 8, seed), set="lr.C=3", **STABILITY).model
        risk = model.fitted.predict(new.to_numpy())[:, 1]
        low, high = model.range(risk)
        assert ((low <= risk) & (risk <= high)).all()
        held.append(np.mean((low <= true) & (true <= high)))
    assert 0.87 < np.mean(held) < 0.995


def test_the_range_is_on_the_scale_of_the_true_prevalence():
    table = simulate.patients()
    sampled, true = (
        studied(table, prevalence=p, **STABILITY).stability.numbers.instability
        for p in (None, 0.02)
    )
    mean = [np.average(each.bands.risk, weights=each.bands.patients) for each in (sampled, true)]
    assert mean[0] == pytest.approx(np.mean(table.outcome == "Yes"), abs=0.03)
    assert mean[1] < 0.06


def test_without_stability_nothing_is_refitted():
    result = analysed(simulate.patients())
    curve = result.evidence.stability.numbers.learning
    assert (result.model.range, curve, result.summary()["instability"]) == (None,) * 3


def test_five_events_and_three_classes_still_give_a_range():
    table = simulate.patients(60).assign(outcome=["Yes"] * 5 + ["No"] * 55)
    assert analysed(table, **STABILITY).model.range is not None
    table = simulate.patients().assign(outcome=lambda t: t.outcome.where(t.index % 4 > 0, "Other"))
    assert studied(table, **STABILITY).stability.numbers.instability.bands.risk.min() > 1 / 3


def test_instability_is_told_at_the_threshold_even_if_that_is_zero():
    vote = {"models": ["vote"], "vote": "lr,nb,lda", "voting": "hard"}
    evidence = studied(simulate.patients(), sensitivity=0.99, **vote, **STABILITY)
    assert evidence.comparison.threshold == 0
    assert "a risk of 0.0% could" in evidence.on_instability
