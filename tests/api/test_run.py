import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import workup
from tests.simulate import patients
from workup.core.options import Options
from workup.outcomes.classes.outcome import Classes
from workup.studies.candidates import candidates

pytestmark = pytest.mark.usefixtures("undrawn")
TABLE, FUTURE = patients(), patients(4000, seed=1)


def run(table=TABLE, **options):
    quick = {"studies": ["compare"], "effort": "quick", "jobs": 1, "models": ["lr"]}
    return workup.run(table, target="outcome", **(quick | options))


def codes(result):
    return {finding.code for finding in result.findings}


def test_the_summary_has_the_documented_shape(finished):
    summary = json.loads((finished.folder / "summary.json").read_bytes())
    assert summary == finished.result.summary()
    assert summary["data"]["excluded"] == {"patient": "identifier"}
    assert (summary["format"], summary["data"]["positive"]) == (1, "Yes")
    assert summary["headline"]["model"] == "vote"
    assert "lr" in summary["headline"]["ties"]
    assert "dummy" not in summary["headline"]["ties"]
    by_name = {model["model"]: model for model in summary["models"]}
    assert by_name["dummy"]["auc"] == pytest.approx(0.5)
    assert by_name["dummy"]["slope"] is None
    assert by_name["dt"]["training_auc"] > by_name["dt"]["auc"] + 0.03
    assert {"kind", "side", "level", "model", "auc", "change", "low"} <= summary["stress"][0].keys()
    assert {"generator", "use", "model", "auc", "change", "high"} <= summary["synthetic"][0].keys()


def test_the_headline_holds_the_saved_models_true_auc(finished):
    risk = finished.result.model.predict(FUTURE).risk.dropna()
    true = roc_auc_score(FUTURE.outcome[risk.index] == "Yes", risk)
    assert finished.result.comparison.headline.low < true < finished.result.comparison.headline.high


def test_results_survive_pickling(finished):
    result = finished.result
    for found in (result, workup.validate(result.model, FUTURE[:300])):
        assert pickle.loads(pickle.dumps(found)).summary() == found.summary()


def test_a_part_lists_the_names_of_its_numbers(finished):
    assert {"headline", "ties", "frame", "numbers"} <= {*dir(finished.result.comparison)}
    assert {"suspects", "tolerances"} <= {*dir(finished.result.stress)}


@pytest.mark.parametrize("name", ["stress-importances", "ranking-stability"])
def test_figures_that_are_text_are_aligned_as_numbers(finished, name):
    page = (finished.folder / "report.html").read_text(encoding="utf-8")
    table = re.search(rf'(?s)<figure id="table-{name}".*?</figure>', page)[0]
    first_row = re.findall(r"<td[^>]*>", table)[:4]
    assert first_row[1:] == ['<td class="n">'] * 3


def test_every_part_has_a_frame_and_a_plot(finished):
    result = finished.result
    for part in (result.comparison, result.stress, result.synthetic, result.explanations):
        assert len(part.frame())
        assert part.plot().axes
    assert "AUC" in repr(result)
    assert "AUC" in result._repr_html_()
    lr = result.predictions.query("model == 'lr'").sort_values("row")
    assert list(lr.patient) == list(TABLE.patient)
    assert list(lr.outcome) == list(TABLE.outcome)


def test_own_classifiers_and_pipelines(tmp_path):
    by_name = make_column_transformer(
        (StandardScaler(), ["glucose"]), (OneHotEncoder(), ["smoker"])
    )
    models = {
        "raw": make_pipeline(by_name, LogisticRegression()),
        "encoded": make_pipeline(StandardScaler(), LogisticRegression()),
        "scores only": RidgeClassifier(),
        "baseline": "lr",
    }
    assert (run(models=models).comparison.frame().auc > 0.7).all()
    model = run(models={"raw": models["raw"]}).model
    model.save(tmp_path / "raw.workup")
    assert workup.load(tmp_path / "raw.workup").predict(TABLE).equals(model.predict(TABLE))
    with pytest.raises(workup.WorkupError, match="not a scikit-learn classifier"):
        run(models={"wrong": LinearRegression()})


def test_a_failed_model_is_unranked_and_named():
    result = run(models={"broken": LogisticRegression(C=-1), "lr": "lr"})
    assert [model["auc"] is None for model in result.summary()["models"]] == [False, True]
    assert any("broken is unranked: 5 of 5 fits failed" in f.message for f in result.findings)
    assert "broken" in result.page().html


def test_a_model_that_holds_rows_is_saved_only_when_named():
    savable = candidates(Options(), Classes("outcome", ("No", "Yes"))).savable
    assert not {"knn", "svm-rbf", "dummy"} & set(savable)
    assert "model-holds-rows" in codes(run(models=["knn"]))


def test_vote_members_weights_and_settings():
    result = run(models="vote,lr,dt", vote="lr=3,dt", set=["dt.depth=1"], recalibrate=False)
    risk = result.predictions.pivot(index="row", columns="model", values="risk")
    assert list(risk.vote) == pytest.approx(list(0.75 * risk.lr + 0.25 * risk.dt))
    assert risk.dt.nunique() <= 2 * 5


def test_three_classes():
    grade = pd.qcut(
        TABLE.glucose + np.random.default_rng(0).normal(0, 15, 300), 3, ["low", "mid", "high"]
    )
    result = run(TABLE.assign(outcome=grade), outcome_kind="classes")
    scored = result.model.predict(TABLE)
    risks = scored[["risk_of_low", "risk_of_mid", "risk_of_high"]]
    assert list(risks.sum(axis=1)) == pytest.approx([1] * 300)
    assert list(scored.decision) == list(risks.idxmax(axis=1).str.removeprefix("risk_of_"))
    assert "by-outcome" in result.page().tables


def test_six_events_run_with_fewer_folds():
    few = pd.concat([TABLE.query("outcome == 'Yes'")[:6], TABLE.query("outcome == 'No'")[:74]])
    result = run(few, models=None)
    assert "fewer-folds" in codes(result)
    assert len(result.comparison.choice.ranking) == len(Classes.models) + 1  # And the vote.


def test_a_giveaway_is_scored_apart():
    result = run(TABLE.assign(treated=TABLE.outcome))
    (other,) = result.summary()["other_columns"]
    assert (other["columns"], other["use"]) == (["treated"], "with")
    assert other["auc"] > 0.99
    assert result.comparison.headline.value < 0.9


def test_the_decision_follows_the_threshold():
    scored = run(threshold=0.2).model.predict(TABLE)
    assert list(scored.decision == "Yes") == list(scored.risk >= 0.2)


def test_a_target_sensitivity_is_reached_on_new_patients():
    result = run(patients(4000, seed=2), sensitivity=0.95)
    decided = result.model.predict(FUTURE.query("outcome == 'Yes'")).decision
    assert (decided == "Yes").mean() == pytest.approx(0.95, abs=0.02)
    assert result.comparison.chosen.scores["sensitivity"].value == pytest.approx(0.95, abs=0.02)


def test_a_case_control_sample_gives_the_populations_risks():
    cases, controls = FUTURE.query("outcome == 'Yes'"), FUTURE.query("outcome == 'No'")
    population = pd.concat([cases[400:500], controls[400:2300]])
    result = run(pd.concat([cases[:400], controls[:400]]), prevalence=0.05)
    scored = result.model.predict(population)
    assert scored.risk.mean() == pytest.approx(0.05, abs=0.007)
    measures = result.comparison.chosen.scores
    ppv = (population.outcome[scored.decision == "Yes"] == "Yes").mean()
    assert measures["ppv"].value == pytest.approx(ppv, abs=0.03)
    assert measures["intercept"].value == pytest.approx(0, abs=0.1)
    curve = result.page().tables["calibration"]
    assert list(curve.observed[:8]) == pytest.approx(list(curve.predicted[:8]), abs=0.05)


@pytest.mark.parametrize(
    "options", [{"augment": "smote"}, {"augment": "bins"}, {"tune": True}], ids=str
)
def test_wrapped_recipes_are_saved_with_honest_risks(options, tmp_path):
    model = run(**options).model
    model.save(tmp_path / "model.workup")
    risk = workup.load(tmp_path / "model.workup").predict(TABLE).risk
    assert risk.equals(model.predict(TABLE).risk)
    assert risk.mean() == pytest.approx((TABLE.outcome == "Yes").mean(), abs=0.02)


def test_an_unknown_keyword_gets_the_nearest():
    with pytest.raises(workup.WorkupError, match="Did you mean 'folds'"):
        run(fold=3)


def test_a_hard_vote_decides_by_majority():
    scored = run(models="vote", vote="lr,nb,dt", voting="hard").model.predict(TABLE)
    assert set((3 * scored.risk).round(9)) == {0, 1, 2, 3}
    assert list(scored.decision == "Yes") == list(scored.risk > 0.5)


@pytest.mark.parametrize(
    "wrong",
    [{"tune": "no"}, {"out": 3}, {"config": 3}, {"set": 3}, {"effort": ["quick"]}, {"vote": "nb"}],
    ids=str,
)
def test_a_wrong_keyword_is_refused(wrong):
    with pytest.raises(workup.WorkupError):
        run(**wrong)


def test_the_config_always_describes_its_folder(tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    out, config = tmp_path / "out", tmp_path / "out" / "config.toml"
    first = run(tmp_path / "t.csv", models={"a": "lr"}, seed=np.int64(3), folds=3, out=out)
    assert workup.run(config=config, jobs=1).summary() == first.summary()
    second = workup.run(config=config, holdout=0.3, jobs=1, out=out)
    config.write_text(f"# my note\n{config.read_text()}")
    assert workup.run(config=config, jobs=1, out=out).summary() == second.summary()
    assert "my note" in config.read_text()


def test_matched_pairs_are_described_by_their_rows():
    cases, controls = (
        TABLE[TABLE.outcome == o][:100].assign(patient=range(100)) for o in ("Yes", "No")
    )
    result = run(pd.concat([cases, controls]), group="patient", models="lr,svm")
    assert "100 of the rows (50%)" in result.sentences[0]
    assert len(result.comparison.choice.ranking) == 2


def test_a_hard_vote_decides_by_majority_on_the_latest_patients_too():
    table = TABLE.assign(year=2015 + np.arange(300) % 10)
    options = {"models": "vote", "vote": "lr,nb,dt,lda,knn", "voting": "hard", "time": "year"}
    table = pd.concat([table[table.outcome == "No"], table[table.outcome == "Yes"][:70]])
    by_default, at_half = (run(table, **options, threshold=t).summary() for t in (None, 0.5))
    assert by_default["temporal"] == at_half["temporal"]


def test_the_report_names_an_approximation_that_only_the_saved_model_has():
    options = {"models": "vote", "vote": "lr,rf", "set": "rf.trees=3", "studies": "compare"}
    result = workup.run(patients(3200), "outcome", effort="quick", jobs=1, **options)
    (note,) = (finding for finding in result.findings if finding.code == "approximated")
    assert "rf used every row, but binned values" in note.message
