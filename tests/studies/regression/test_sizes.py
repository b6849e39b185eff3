"""The number of predictors in a whole run, and saved models that ask for fewer columns."""

import json
from functools import partial

import numpy as np
import pytest
from starlette.testclient import TestClient

import workup
from tests import runs, simulate
from tests.contracts.kinds import SAMPLES
from tests.runs import awkward, planned
from workup.core.experiment import Experiment
from workup.core.resampling import k_fold
from workup.engine import Engine
from workup.models.narrowing import importances_of
from workup.report.blocks import Figure
from workup.report.plots.style import laid_out, render
from workup.serve import create_app
from workup.studies.regression.sizes import EverySize, SelectionPath

analysed = partial(runs.analysed, studies=["sizes"])


@pytest.mark.parametrize("kind", SAMPLES)
def test_each_size_predicts_as_a_spline_on_its_own_predictors_would(kind):
    rows = SAMPLES[kind](500)
    rows = rows.take(~np.isnan(rows.x).any(axis=1))
    outcome, folds = rows.schema.outcome, k_fold(rows, 3)
    [ran] = Engine().run([Experiment(folds, SelectionPath((1, 2)), inspect=EverySize())])
    fold, record, output = folds.folds[0], ran.records[0], outcome.views[0].output
    for size in (1, 2):
        own = rows.select([rows.schema.names[j] for j in record.notes["order"][:size]])
        model = Engine().fit(outcome.learner("spline", "spline", "cpu"), own.take(fold.train))
        both = model.predict(own.x[fold.test]), record.inspected[str(size)]
        assert np.corrcoef(*(each[:, output] for each in both))[0, 1] > 0.97


def test_the_summary_and_the_section_give_each_size_and_its_predictors():
    table = simulate.patients(800).rename(columns={"age": "</script> $x$"})
    result = analysed(table)
    sizes = json.loads(result.files()["summary.json"])["regression"]["sizes"]
    assert [row["predictors"] for row in sizes] == [1, 2, 3, 4, 5, 6]
    assert all(sum(row["chosen"].values()) == pytest.approx(row["predictors"]) for row in sizes)
    assert sizes[1]["chosen"] == {"glucose": 1, "</script> $x$": 1}
    assert sizes[0]["difference_high"] < 0
    assert sizes[3]["auc"] == pytest.approx(result.model.card.headline.value, abs=0.015)
    [figure] = [b for b in result.regression.sizes.block.blocks if isinstance(b, Figure)]
    assert b"&lt;/script&gt; $x$" in render(laid_out(figure.draw))


def test_on_noise_no_number_of_predictors_is_advised():
    table = simulate.patients().assign(outcome=simulate.patients(seed=1).outcome)
    result = analysed(table, max_predictors=2)
    assert not result.model.card.signal
    assert "showed a signal" in result.regression.sizes.verdict


@pytest.mark.parametrize(
    "options",
    [
        {"max_predictors": 3, "models": "nb"},
        {"screen": 3, "prevalence": 0.1},
        {"models": "lasso", "set": "lasso.penalty=30"},
    ],
    ids=str,
)
def test_a_saved_model_asks_only_for_the_columns_that_it_uses(options, tmp_path):
    table, whole = awkward(), awkward(150, seed=1)
    result = analysed(table, **options)
    used = result.summary()["data"]["used"]
    assert "glucose" in used
    assert len(used) <= 3
    new = whole[[*used, "outcome"]]
    for name, content in result.files().items():
        if name.endswith(".workup"):
            (tmp_path / name).write_bytes(content)
            assert workup.load(tmp_path / name).schema.names == used
    model = workup.load(tmp_path / "model.workup")

    final = result.evidence.final
    risks = model.predict(table[used]).risk
    rows = risks.notna()
    np.testing.assert_allclose(risks[rows], final.saved.predict(final.choice.cohort.x)[rows, 1])
    assert model.explain(new).contributions.keys() == {*used}
    reply = TestClient(create_app(model), "http://127.0.0.1:8000").post(
        "/predict", json={"patients": json.loads(new[used].head(1).to_json(orient="records"))}
    )
    assert reply.json()["predictions"][0]["risk"] == pytest.approx(model.predict(new).risk[0])

    later = workup.validate(model, new).frame().value[0]
    for external, room in ((whole, 1e-9), (new, 0.01)):  # On three columns, rows match by chance.
        found = analysed(table, external=external, **options).summary()["external"]
        assert found["auc"] == pytest.approx(later, abs=room)
    with pytest.raises(workup.WorkupError, match="trained on"):
        workup.validate(model, table)
    with pytest.raises(workup.WorkupError, match="lacks 'glucose'"):
        analysed(table, external=new.drop(columns="glucose"), **options)


def test_training_patients_are_recognised_by_columns_that_the_model_does_not_use():
    table = simulate.patients().drop(columns="patient")
    mixed = simulate.patients(200, seed=1).drop(columns="patient")
    mixed.iloc[:30] = table.iloc[:30]
    evidence = analysed(table, external=mixed, max_predictors=1).evidence
    assert evidence.validations.external.data.overlapping == 30


def test_without_selection_an_external_table_is_refused_before_any_fit():
    with pytest.raises(workup.WorkupError, match="lacks 'crp'"):
        planned(simulate.patients(), external=simulate.patients(seed=1).drop(columns="crp"))


@pytest.mark.parametrize("most", [0, 2.5, "few"])
def test_a_bad_limit_is_refused(most):
    with pytest.raises(workup.WorkupError, match="--max-predictors"):
        planned(simulate.patients(), max_predictors=most)


def test_no_size_is_smaller_than_the_interactions_allow():
    sizes = analysed(simulate.patients(), interaction="glucose:sex").regression.sizes
    assert sizes.frame.predictors.min() == 2


def test_a_model_that_dropped_predictors_gives_them_no_importance():
    result = analysed(simulate.patients(800), models="lasso", max_predictors=2)
    final = result.evidence.final
    shares = importances_of(final.fitted, schema := final.choice.cohort.schema)
    assert [name for name, own in zip(schema.names, shares, strict=True) if own] == final.used
    assert shares.sum() == pytest.approx(1)
