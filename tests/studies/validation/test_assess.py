"""A column of predictions that something else produced."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

import workup
from tests import simulate
from tests.outcomes.time import followed
from tests.runs import analysed
from tests.studies.validation.support import KINDS, codes
from workup.cli import main

TABLE = simulate.patients(400, seed=1)
RISK = expit((TABLE.age - 62) / 25 + (TABLE.glucose - 115) / 18 - 0.65)
HAD = TABLE.outcome == "Yes"


def assessed(risk, name="risk", **options):
    return workup.assess(TABLE.assign(**{name: risk}), "outcome", name, **options)


@pytest.mark.parametrize(
    ("name", "written", "read_as"),
    [
        ("p", RISK, "fraction"),
        ("p", RISK.map("{:.4%}".format), "per cent"),
        ("risk", 100 * RISK, "per cent"),
        ("p", 100 * RISK, "per cent"),
    ],
)
def test_a_risk_is_judged_on_whichever_scale_it_has(name, written, read_as):
    summary = assessed(written, name).summary()
    assert summary["assessment"]["read_as"] == read_as
    assert summary["headline"]["auc"] == pytest.approx(roc_auc_score(HAD, RISK), abs=1e-4)
    assert summary["headline"]["brier"] == pytest.approx(brier_score_loss(HAD, RISK), abs=1e-6)
    assert summary["headline"]["signal"] is True


def test_the_published_risks_give_the_published_figures(shared):
    path = shared / "data/breast_germany.csv"
    found = workup.assess(path, "rfs", "published_risk", horizon=5, threshold=0.23).summary()
    expected = {"auc": 0.68068, "brier": 0.22386, "harrell_c": 0.65240, "uno_c": 0.63537}
    expected |= {"slope": 1.05620, "observed_to_expected": 1.01739, "net_benefit": 0.36150}
    assert {name: found["assessment"][name] for name in expected} == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_models_own_predictions_get_the_figures_of_validate(kind):
    make, options = KINDS[kind]
    model, new = analysed(make(400, 0), **options).model, make(300, 1)
    columns = [view.heading for view in model.schema.outcome.supplied]
    reading = {name: value for name, value in options.items() if name != "models"}
    table = new.join(model.predict(new)[columns])
    reading |= {"target": model.schema.target, "threshold": model.threshold, "subgroup": "sex"}
    ours = workup.assess(table, risk=columns[::-1], **reading)
    theirs = workup.validate(model, new, subgroup="sex")
    known = ours.frame().dropna().set_index("measure").value
    assert len(known) >= 7
    assert known.to_dict() == pytest.approx(
        theirs.frame().set_index("measure").value[known.index].to_dict(), abs=1e-5
    )
    assert ours.summary()["headline"].keys() == theirs.summary()["headline"].keys()
    assert "undefined" not in ours.verdict
    assert "assessment-calibration-curve" in ours.page().tables


@pytest.mark.parametrize(
    "score", [logit(RISK), (9 * RISK).round(), RISK > 0.5, (300 * RISK).round()], ids=range(4)
)
def test_a_score_that_is_no_risk_is_judged_by_its_ranking_alone(score):
    found = assessed(score, subgroup="sex")
    summary = found.summary()
    assert summary["headline"]["auc"] == pytest.approx(roc_auc_score(HAD, score))
    assert summary["headline"]["brier"] is summary["subgroups"][0]["slope"] is None
    assert "not-a-risk" in codes(found, "warning")
    assert "alibration" not in found.page().html


def test_one_score_ranks_ordered_classes():
    table = KINDS["ordered"][0](300, 0)
    found = workup.assess(table, "outcome", "glucose", outcome_kind="ordered")
    level, score = table.outcome.to_numpy(), table.glucose.to_numpy()
    in_order = (np.sign(score[:, None] - score) + 1)[level[:, None] > level] / 2
    assert found.score.value == pytest.approx(in_order.mean())
    assert len(found.plot().axes) == 1


def test_a_predicted_number_is_judged_without_an_interval():
    table = KINDS["a number"][0](300, 0).assign(formula=lambda t: t.glucose - 50)
    found = workup.assess(table, "outcome", "formula")
    assert found.summary()["headline"]["r2"] == pytest.approx(
        r2_score(table.outcome, table.formula)
    )
    assert "predictions are too high" in found.verdict
    assert "prediction interval" not in found.page().html


def test_a_reversed_risk_is_not_turned_round_unasked():
    found = assessed(1 - RISK)
    assert found.summary()["headline"]["auc"] == pytest.approx(1 - roc_auc_score(HAD, RISK))
    assert found.findings[0].code == "reversed"
    assert 'class="verdict none"' in found.page().html
    assert assessed(1 - RISK, positive="No").beats_chance


@pytest.mark.parametrize("gap", [None, "NA", 999, -1])
def test_rows_without_a_risk_are_counted_and_left_out(gap):
    lost = TABLE.index % 10 == 0
    found = assessed(RISK.astype(object).mask(lost, gap))
    assert found.scores["brier"].value == pytest.approx(brier_score_loss(HAD[~lost], RISK[~lost]))
    assert found.flow["no prediction"] == 40
    assert "unscored-rows" in codes(found, "warning")


@pytest.mark.parametrize(
    ("risk", "options", "words"),
    [
        (RISK.mask(TABLE.index == 3, 35), {}, "mix two scales"),
        (RISK.astype(str).mask(TABLE.age > 55, RISK.map("{:.1%}".format)), {}, "mix two scales"),
        (0 * RISK + 0.3, {}, "same for every patient"),
        (np.nan * RISK, {}, "risk \\(empty"),
        (RISK.mask(HAD), {}, "0 with 'Yes'"),
        (TABLE.smoker, {}, "neither a number"),
        (logit(RISK), {"threshold": 99}, "all the patients on one side"),
        (RISK, {"models": "lr"}, "no option 'models'"),
    ],
    ids=range(8),
)
def test_what_cannot_be_judged_gets_one_message(risk, options, words):
    with pytest.raises(workup.WorkupError, match=words):
        assessed(risk, **options)


def test_sure_risks_in_per_cent_are_no_mix_of_scales():
    sure = np.where(HAD, 80.0, 0.3) + np.linspace(0, 0.5, 400)
    assert assessed(sure).certainty == 100


def test_a_risk_over_time_needs_its_horizon_and_takes_several():
    table = followed.table(500).assign(late=lambda t: expit(t.age / 25 - 3))
    table["soon"] = table.late / 2
    with pytest.raises(workup.WorkupError, match="Add --horizon"):
        workup.assess(table, "status", "late", followup="years")
    both = workup.assess(table, "status", ["late", "soon"], followup="years", horizon=[5, 2])
    alone = workup.assess(table, "status", "soon", followup="years", horizon=2)
    by_time = both.page().tables["assessment-horizons"].set_index("time")
    assert by_time.brier[2] == pytest.approx(alone.scores["brier"].value)


def test_the_rows_of_one_patient_do_not_narrow_the_interval():
    table = TABLE.assign(risk=RISK)
    visits = pd.concat([table.assign(age=table.age + k) for k in range(3)])
    found = workup.assess(visits, "outcome", "risk", group="patient")
    assert found.score.error == pytest.approx(assessed(RISK).score.error, rel=0.15)


def test_the_command_writes_a_report_and_keeps_patients_private(tmp_path, capsys):
    TABLE.assign(**{"<b>": RISK}).to_csv(table := tmp_path / "own.csv", index=False)
    given = ["assess", str(table), "--target", "outcome", "--out", str(out := tmp_path / "out")]
    assert main(given) == 2
    assert "Add --risk COL" in capsys.readouterr().err
    assert main([*given, "--risk", "<b>", "--include", "age >= 40", "--subgroup", "sex"]) == 0
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    assert summary["data"]["rows"] == (TABLE.age >= 40).sum()
    assert "&lt;b&gt;" in (out / "report.html").read_text(encoding="utf-8")
    private = pd.read_csv(out / "private/predictions.csv")
    assert private.patient.tolist() == TABLE.patient[TABLE.age >= 40].tolist()
    shared = [p for p in out.rglob("*.*") if "private" not in p.relative_to(out).parts]
    assert not [
        p for p in shared if b"P1-00" in p.read_bytes() or bytes(tmp_path) in p.read_bytes()
    ]


def test_risks_in_whole_per_cents_keep_their_calibration_slope():
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-4, 1.6, 8000))
    table = pd.DataFrame({"died": (rng.random(8000) < risk) * 1, "exact": risk})
    table["risk_pct"] = (100 * risk).round()
    exact, rounded = (workup.assess(table, "died", name) for name in ("exact", "risk_pct"))
    slopes = [each.summary()["assessment"]["slope"] for each in (exact, rounded)]
    assert slopes[1] == pytest.approx(slopes[0], abs=0.04)
    assert "rounded-risks" in {finding.code for finding in rounded.findings}


@pytest.mark.parametrize(
    ("score", "options", "rows"),
    [
        (TABLE.glucose, {}, 9),
        (TABLE.glucose, {"threshold": 126}, 1),
        ((TABLE.glucose > 126) * 1, {}, 1),
        ((TABLE.age // 10).clip(5, 7).mask(TABLE.index == 0, 9), {}, 2),
    ],
    ids=["a measurement", "its cut-off", "a test", "points"],
)
def test_a_score_gets_the_figures_of_its_cut_offs(score, options, rows):
    found = assessed(score, "score", **options)
    assert len(found.cut_offs) == rows
    assert "tables/cut-offs.csv" in found.page().files()
    assert ("its sensitivity is" in found.verdict) == (rows == 1)
    for row in found.cut_offs.itertuples():
        acts = score >= float(row.cut_off)
        theirs = acts[HAD].mean(), (~acts)[~HAD].mean(), HAD[acts].mean()
        assert (row.sensitivity, row.specificity, row.ppv) == pytest.approx(theirs)


def test_patients_who_share_what_a_risk_was_computed_from_stay_apart():
    rng = np.random.default_rng(0)
    age, treated = rng.normal(67, 13, 1000).round(), rng.integers(0, 2, 1000)
    pressure = rng.normal(140, 25, 1000).round(-1)
    risk = expit((age - 75) / 15 - (pressure - 140) / 60 - treated / 2)
    table = pd.DataFrame({"died": rng.random(1000) < risk, "risk": risk, "age": age})
    found = workup.assess(table.assign(treated=treated), "died", risk="risk")
    assert found.summary()["data"]["patients"] == 1000
