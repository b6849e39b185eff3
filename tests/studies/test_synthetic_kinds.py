"""The experiments with synthetic data, and `--augment`, for outcomes other than classes."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import workup
from tests.contracts.kinds import SAMPLES
from tests.contracts.test_kinds import measured
from tests.outcomes.time import followed
from tests.studies.choices import first_of
from tests.studies.test_synthetic import studied
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.engine import Engine
from workup.report.blocks import Figure
from workup.report.plots.style import render
from workup.report.summary import plain
from workup.stats.scorer import Scorer
from workup.studies.synthetic.conditions import conditions, named

AMOUNTS = ("a time", "competing events", "a number")
SUITED = ("copula", "copula-parametric", "copula-pooled", "cart", "bins")


def regression(rows):
    outcome = rows.schema.outcome
    return outcome.learner(outcome.regression, outcome.regression, "cpu")


def study(rows, **options):
    learners, scorer = {"model": regression(rows)}, Scorer(rows, draws=200)
    return studied(first_of(learners, None, Options(**options), k_fold(rows, 3), scorer))


@pytest.mark.parametrize("kind", [*AMOUNTS, "ordered classes"])
def test_a_model_of_synthetic_rows_is_about_as_good_and_the_section_suits_the_kind(kind):
    rows = SAMPLES[kind](400)
    found, outcome = study(rows, effort="quick"), rows.schema.outcome
    only = found.frame().set_index("training").loc["copula only"]
    assert found.failed.empty
    assert abs(only.change) < 0.03
    assert abs(only.intercept_change) < 0.15
    json.dumps(plain(found.summary()), allow_nan=False)
    figures = [block for block in found.section.blocks if isinstance(block, Figure)]
    assert all(render(figure.draw()) for figure in figures)
    said = " ".join(
        str(getattr(block, name, ""))
        for block in found.section.blocks
        for name in ("text", "caption", "items")
    )
    assert outcome.primary.title in found.verdict
    assert ("Sensitivity" in said) == bool(outcome.event)
    assert bool(re.search(r"\brisks?\b", said)) == outcome.predicts_risks
    assert ("SMOTE, ADASYN, resampling and class weights are left" in said) == outcome.has_amount


def test_all_generators_means_those_that_suit():
    found = study(SAMPLES["a time"](150), effort="quick", generators="all")
    assert set(found.scored.generator) == set(found.frame().generator) == set(SUITED)
    assert list(found.leaky) == ["protocol", "model", "leaky_auc", "real_auc"]
    assert found.section.blocks


@pytest.mark.parametrize("condition", list(conditions(named(SUITED), [], 1)), ids=lambda c: c.label)
@pytest.mark.parametrize("kind", AMOUNTS[1:])
def test_no_held_out_patient_can_move_anothers_prediction(kind, condition):
    rows = SAMPLES[kind](150)
    resampling = k_fold(rows, 3)
    resampling = replace(resampling, folds=resampling.folds[:1])
    others = resampling.folds[0].test[1:]
    x, y = rows.x.copy(), rows.y.copy()
    x[others, :4] += 50
    y.reshape(150, -1)[others, 0] *= 9
    both = (resampling, replace(resampling, cohort=replace(rows, x=x, y=y)))
    before, after = Engine().run([Experiment(r, condition.applied(regression(rows))) for r in both])
    np.testing.assert_array_equal(before.records[0].predicted[0], after.records[0].predicted[0])


@pytest.mark.parametrize("augment", ["copula", "bins"])
@pytest.mark.parametrize("kind", ["time", "number"])
def test_an_augmented_model_is_saved_and_predicts_as_the_plain_one_does(kind, augment, tmp_path):
    table, column, options = measured(0), "prediction", {"target": "outcome", "models": "linear"}
    if kind == "time":
        table, column = followed.table(competing=True), "risk"
        options = {"target": "status", "positive": "relapsed", "competing": "died", "models": "cox"}
    options |= {"studies": "compare", "effort": "quick", "jobs": 1}
    workup.run(table, augment=augment, **options).model.save(tmp_path / "model.workup")
    found = workup.load(tmp_path / "model.workup").predict(table)[column]
    expected = workup.run(table, **options).model.predict(table)[column]
    assert found.mean() == pytest.approx(expected.mean(), rel=0.05)
    assert 0.85 < np.corrcoef(found, expected)[0, 1] < 1
