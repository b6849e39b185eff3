"""The model against an existing score."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.runs import analysed, planned, studied
from workup.studies.validation.baseline import ExistingScore


def test_the_gain_over_a_score_is_paired_whichever_way_the_score_runs(training):
    table = training.assign(score=training.age // 10)
    table.loc[:49, "score"] = None
    up, down = (
        studied(t, baseline="score", holdout=0.5) for t in (table, table.assign(score=-table.score))
    )
    [fold] = up.choice.resampling.folds
    held = table.iloc[fold.test].dropna()
    auc = up.baseline.measures["auc"]
    assert auc["score"].value == pytest.approx(roc_auc_score(held.outcome == "Yes", held.score))
    assert auc["difference"].error < np.hypot(auc["model"].error, auc["score"].error)
    assert down.baseline.primary["difference"].value == pytest.approx(auc["difference"].value)
    assert "The model beats score" in studied(table, baseline="score").baseline.verdict
    assert up.baseline.patients == len(held)
    assert (up.baseline.turned, down.baseline.turned, up.baseline.supplied) == (False, True, None)


def true_risk(table):
    score = (table.age - 62) / 25 + (table.glucose - 115) / 18 + (table.bmi - 26) / 10
    return expit(score + (table.smoker == "current") - 0.9)


def test_a_risk_is_also_judged_as_supplied(training):
    risk, y = expit(2 * logit(true_risk(training)) + 1), training.outcome == "Yes"
    found = studied(training.assign(published=risk), baseline="published").baseline
    own = {name: each["score"].value for name, each in found.as_supplied.items()}
    slope = sm.Logit(y, sm.add_constant(logit(risk))).fit(disp=0).params.iloc[1]
    assert own["brier"] == pytest.approx(brier_score_loss(y, risk))
    assert own["slope"] == pytest.approx(slope, abs=1e-4)
    assert own["auc"] == pytest.approx(found.primary["score"].value)
    assert found.measures["brier"]["score"].value < own["brier"]
    assert "its risks are too high" in found.verdict
    assert not found.defeat


@pytest.mark.parametrize(
    ("name", "written", "certainty"),
    [
        ("old", lambda risk: risk.round(2), 1),
        ("old", lambda risk: risk.map("{:.1%}".format), 100),
        ("old (%)", lambda risk: (100 * risk).round(), 100),
        ("old (%)", lambda risk: risk, 1),
        ("qrisk3", lambda risk: (100 * risk).round(1), 100),
        ("old", lambda risk: (100 * risk).round(1), None),
        ("risk", lambda risk: (9 * risk).round(), None),
        ("risk_score", lambda risk: (60 * risk).round(), None),
        ("HbA1c (%)", lambda risk: (5 + 4 * risk).round(1), None),
        ("flag", lambda risk: risk.round(), None),
    ],
)
def test_which_scores_are_risks(training, name, written, certainty):
    table = training.assign(**{name: written(true_risk(training))})
    assert ExistingScore.of(name, planned(table, baseline=name).setup).certainty == certainty


def test_losing_to_one_of_several_scores_is_in_the_verdict(training):
    table = training.assign(published=true_risk(training), points=training.age // 20)
    result = analysed(table, baseline=["points", "published", "Points"], drop="glucose")
    [loss] = [finding for finding in result.findings if finding.code == "worse-than-baseline"]
    assert loss.message.startswith("The model is clearly worse than published as supplied: AUC")
    assert loss.message in result.sentences
    summary = result.summary()
    assert [each["column"] for each in summary["baselines"]] == ["points", "published"]
    assert summary["baseline"] == summary["baselines"][0]
    [section] = [each for each in result.evidence.sections if each.name == "baseline"]
    figure, roc, benefit, *_ = section.blocks
    assert [len(axes.lines) >= 4 for axes in figure.draw().axes] == [True, True]
    assert roc.data.curve.nunique() == benefit.data.curve.nunique() == 3


def test_scores_of_different_patients_get_curves_of_their_own(training):
    first = training.index < 300
    table = training.assign(a=training.age.where(first) // 5, b=training.bmi.mask(first) // 2)
    [section] = [s for s in studied(table, baseline=["a", "b"]).sections if s.name == "baseline"]
    names = {getattr(block, "name", "") for block in section.blocks}
    assert {"baseline-curves", "baseline-2-curves"} <= names
