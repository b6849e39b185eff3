"""Sample size, the learning curve and instability, against simulations with a known truth."""

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.studies.evidence.support import analysed, planned, studied
from workup.studies.stability import instability, learning

STABILITY = {"studies": ["stability"]}


def many_weak_predictors(n, columns, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, columns))
    score = 2.5 * x.sum(axis=1) / np.sqrt(columns)
    return pd.DataFrame(x).add_prefix("x").assign(outcome=(rng.logistic(size=n) < score) * 1)


def test_the_learning_curve_rises_while_there_is_more_to_learn():
    assert studied(many_weak_predictors(500, 100), **STABILITY).learning.trend == "rising"
    curve = studied(many_weak_predictors(1500, 2), **STABILITY).learning
    assert curve.trend == "flat"
    assert curve.frame().patients.tolist() == pytest.approx([150, 300, 600, 1200], abs=2)


def test_its_last_point_is_the_comparisons_own():
    evidence = studied(simulate.patients(), **STABILITY)
    assert evidence.learning.frame().auc.iloc[-1] == evidence.comparison.chosen.auc.value


def test_no_refit_scores_a_patient_that_it_learned_from():
    visits = pd.concat([simulate.patients(60)] * 3)
    context, _ = planned(visits, group="patient", **STABILITY)
    patient = context.cohort.patient
    for experiment in (*learning.plan(context), *instability.plan(context)):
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
        evidence, model = analysed(many_weak_predictors(n, 8, seed), set="lr.C=3", **STABILITY)
        risk = model.predict(new.to_numpy())[:, 1]
        low, high = evidence.range(risk)
        assert ((low <= risk) & (risk <= high)).all()
        held.append(np.mean((low <= true) & (true <= high)))
    assert 0.87 < np.mean(held) < 0.995


def test_the_range_is_on_the_scale_of_the_true_prevalence():
    table = simulate.patients()
    sampled, true = (studied(table, prevalence=p, **STABILITY).instability for p in (None, 0.02))
    mean = [np.average(each.bands.risk, weights=each.bands.patients) for each in (sampled, true)]
    assert mean[0] == pytest.approx(np.mean(table.outcome == "Yes"), abs=0.03)
    assert mean[1] < 0.06


def test_without_stability_nothing_is_refitted():
    evidence = studied(simulate.patients())
    assert (evidence.range, evidence.learning, evidence.summary()["instability"]) == (None,) * 3


def test_too_few_patients_are_reported_once():
    def codes(table):
        evidence = studied(table)
        found = (*evidence.context.reading.findings, *evidence.findings)
        return {finding.code for finding in found} & {"small-sample", "too-few-patients"}

    assert codes(simulate.patients(60)) == {"small-sample"}
    assert codes(simulate.patients(250)) == {"too-few-patients"}
    assert codes(simulate.patients(900)) == set()
    assert studied(simulate.patients()).size.parameters == 7


def test_five_events_and_three_classes_still_give_a_range():
    table = simulate.patients(60).assign(outcome=["Yes"] * 5 + ["No"] * 55)
    assert studied(table, **STABILITY).range is not None
    table = simulate.patients().assign(outcome=lambda t: t.outcome.where(t.index % 4 > 0, "Other"))
    assert studied(table, **STABILITY).instability.bands.risk.min() > 1 / 3
