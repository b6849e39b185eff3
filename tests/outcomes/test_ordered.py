"""An outcome of ordered classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import somersd
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from statsmodels.miscmodels.ordinal_model import OrderedModel

import workup
from tests.contracts.ordered_outcomes import levels, written
from tests.simulate import patients
from workup.core.arrays import rng_for
from workup.core.errors import OptionError
from workup.core.logistic import logit, sigmoid
from workup.core.options import Options
from workup.core.options.reading import ReadOptions
from workup.core.protocols import Job
from workup.dataset.preparing import prepare
from workup.outcomes.ordered.catalogue import FAMILIES
from workup.outcomes.ordered.levels import at_cuts, from_cuts, mean_level
from workup.outcomes.ordered.proportionality import trends
from workup.stats.scorer import Scorer
from workup.studies import candidates
from workup.studies.validation.result import as_predictions

ROWS = levels(400, signal=1.5)
OUTCOME = ROWS.schema.outcome


def fit(what, rows=ROWS, **settings):
    return OUTCOME.learner("model", what, "cpu", **settings).fit_many([Job(rows, 0)])[0]


def graded(name, values, shares=None, seed=0):
    table = patients(seed=seed).drop(columns="outcome")
    score = (table.age - 62) / 12 + rng_for(seed).logistic(size=len(table))
    cuts = np.cumsum(shares or [1 / len(values)] * len(values))[:-1]
    table[name] = np.array(values, dtype=object)[np.digitize(score, np.quantile(score, cuts))]
    return table


def read(table, **options):
    return prepare(table, ReadOptions(target=table.columns[-1], **options), need_positive=False)


def test_without_a_penalty_lr_is_statsmodels_ordered_model():
    rows = ROWS.select(list("abcd"))
    model = fit("lr", rows, penalty=0)
    z = model.encoder(rows.x)
    theirs = OrderedModel(rows.y, z, distr="logit").fit(method="newton", disp=False)
    assert model.predict(rows.x)[:, :4] == pytest.approx(theirs.predict(z), abs=1e-5)
    own, width = model.fitted, z.shape[1]
    response = OUTCOME.response(rows.y, np.ones(400))
    information = response.information(own.link.cuts, own.scores(z)[:, 0], z)
    errors = np.sqrt(np.diag(np.linalg.inv(information)))[-width:]
    assert errors == pytest.approx(theirs.bse[:width], rel=1e-3)
    assert written(own.link, own.scores(z)) == pytest.approx(own.predict(z))


@pytest.mark.parametrize("what", [*FAMILIES, LogisticRegression()], ids=str)
@pytest.mark.parametrize("absent", [0, 2, 3])
def test_risks_are_whole_though_training_lacked_a_level(what, absent):
    predicted = fit(what, ROWS.take(ROWS.y != absent)).predict(ROWS.x)
    assert predicted.min() >= 0
    assert predicted[:, :4].sum(axis=1) == pytest.approx(1)
    assert predicted[:, absent].mean() < 0.02


def test_measures_agree_with_their_oracles():
    predicted = fit("rf", levels(200, seed=1)).predict(ROWS.x)
    scores, y = Scorer(ROWS, draws=20)(as_predictions(ROWS, predicted)), ROWS.y
    median = (predicted[:, :4].cumsum(axis=1) <= 0.5).sum(axis=1)
    below = predicted[:, :3].cumsum(axis=1) - (y[:, None] <= np.arange(3))
    expected = {
        "auc": (1 + somersd(y, predicted[:, :4] @ np.arange(4)).statistic) / 2,
        "brier": np.mean(below**2),
        "kappa": metrics.cohen_kappa_score(y, median, weights="quadratic"),
        "level_error": metrics.mean_absolute_error(y, median),
    }
    assert {name: scores[name].value for name in expected} == pytest.approx(expected, abs=1e-4)


def test_permutation_importance_is_the_fall_in_the_c_index():
    def predict(x):
        return from_cuts(sigmoid(np.nan_to_num(x[:, :1]) + np.array([1, 0, -1])))

    lost = OUTCOME.shuffled(predict, ROWS, rng_for(0), 20)
    found = OUTCOME.permutation_importance([(ROWS, lost)])
    expected = somersd(ROWS.y, mean_level(predict(ROWS.x))).statistic / 2
    assert list(found.fall) == pytest.approx([expected, 0, 0, 0, 0], abs=0.015)


def test_few_rows_barely_move_the_lines_and_many_mend_them():
    rows = levels(6000, gaps=0, signal=1)
    truth = fit("lr", rows).predict(rows.x)
    timid = from_cuts(sigmoid(0.5 * logit(at_cuts(truth)) + 0.3))
    line = OUTCOME.calibration(timid, rows.y)
    assert line(timid) == pytest.approx(truth, abs=0.03)
    assert written(line, timid[:9]) == pytest.approx(line(timid[:9]))
    assert OUTCOME.calibration(timid[:8], rows.y[:8]).slope == pytest.approx(1, abs=0.2)
    assert OUTCOME.calibration(timid, rows.y, 0)(timid) == pytest.approx(timid)


def test_the_check_of_proportional_odds_seldom_errs_and_finds_a_departure():
    alarms = [trends(levels(250, seed, signal=1, gaps=0)).p_holm.min() < 0.05 for seed in range(60)]
    assert np.mean(alarms) <= 0.1
    only_at_the_top = np.where((ROWS.y >= 2) & (ROWS.x[:, 3] > 0), 3, ROWS.y)
    found = trends(replace(ROWS, y=only_at_the_top))
    assert (found.predictor[0], found.p_holm[0] < 0.05) == ("d", True)


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("mRS_90d", list(range(7)), {}),
        ("stage", ["I", "II", "III", "IV"], {}),
        ("grade", ["G1", "G2", "G3"], {}),
        ("rankin", ["0 - none", "1 - slight", "2 - moderate"], {}),
        ("pain", ["none", "mild", "moderate", "severe"], {}),
        ("response", ["PD", "SD", "PR", "CR"], {"ordinal": "response=PD,SD,PR,CR"}),
        ("result", [2, 9.5, 10], {"outcome_kind": "ordered"}),
    ],
)
def test_evidence_makes_an_outcome_ordered(name, values, options):
    outcome = read(graded(name, values), **options).cohort.schema.outcome
    assert outcome.summary() == {"kind": "ordered", "levels": list(map(str, values))}


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("fetal_health", [1.0, 2.0, 3.0], {}),
        ("stage", ["lung", "liver", "bone"], {}),
        ("stage", [0, 1], {}),
        ("stage", [1, 2, 3, 4], {"positive": 4}),
        ("stage", [1, 2, 3, 4], {"categorical": "stage"}),
        ("stage", [1, 2, 3, 4], {"outcome_kind": "classes"}),
    ],
)
def test_without_evidence_it_is_classes(name, values, options):
    assert (
        read(graded(name, values), **options).cohort.schema.outcome.summary()["kind"] == "classes"
    )


def test_words_of_no_known_order_are_refused():
    with pytest.raises(OptionError, match="Nothing says where the order"):
        read(graded("site", ["lung", "liver", "bone"]), outcome_kind="ordered")


def test_rare_levels_join_a_neighbour_and_codes_are_no_level():
    table = graded("ecog", [0, 1, 2, 3, 4], [0.4, 0.3, 0.2, 0.09, 0.01])
    table.loc[table.index[table.ecog == 0][:6], "ecog"] = 99
    dataset = read(table)
    assert dataset.cohort.schema.outcome.labels == ("0", "1", "2", "3 to 4")
    assert len(dataset.cohort) == 294
    assert {"levels-joined", "not-an-outcome"} <= {finding.code for finding in dataset.findings}


def test_a_cut_of_the_outcome_is_set_aside_and_a_sign_of_the_top_level_is_not():
    table = graded("rankin", list(range(7)))
    level = table.rankin.astype(int)
    table.insert(1, "independent", (level <= 2).astype(int))
    table.insert(1, "coma", ((level == 6) & (np.arange(300) % 2 == 0)).astype(int))
    assert read(table).excluded == {"patient": "identifier", "independent": "gives-outcome-away"}


@pytest.mark.parametrize("corruption", OUTCOME.corruptions, ids=lambda each: each.kind)
def test_damage_moves_a_level_by_one_step(corruption):
    moved = np.abs(replace(corruption, level=0.2)(ROWS, ROWS, rng_for(0)).y - ROWS.y)
    assert moved.max() == 1
    assert moved[ROWS.y > 0].mean() == pytest.approx(0.2, abs=0.02)


def test_a_run_gives_each_level_its_risk_and_decides_on_the_median(tmp_path):
    words = ["mild", "moderate", "severe"]
    asked = {"models": "lr,gbc", "studies": "compare", "effort": "quick", "jobs": 1}
    result = workup.run(graded("pain", words), "pain", out=tmp_path, **asked)
    assert result.summary()["headline"]["low"] > 0.65
    scored = workup.load(tmp_path / "model.workup").predict(graded("pain", words, seed=1))
    risks = scored[[f"risk_{word}" for word in words]]
    assert risks.iloc[:, 1:].sum(axis=1).to_numpy() == pytest.approx(scored.risk_moderate_or_higher)
    median = pd.Series(words)[(risks.cumsum(axis=1) <= 0.5).sum(axis=1)]
    assert list(scored.decision) == list(median)


def test_numbered_degrees_are_steps_and_numbered_names_are_not():
    steps = ["1_Death", "2_Moderate_deterioration", "3_Slight_improvement", "4_Marked_improvement"]
    assert read(graded("xray", steps)).summary()["data"]["outcome"]["kind"] == "ordered"
    names = ["1_Heart", "2_Lung", "3_Liver"]
    assert read(graded("organ", names)).summary()["data"]["outcome"]["kind"] == "classes"


def test_all_models_do_not_wait_for_pytorch(monkeypatch):
    monkeypatch.setattr(candidates, "find_spec", lambda module: None)
    found = candidates.candidates(Options(models=("all",)), OUTCOME)
    assert set(OUTCOME.further_models) < set(found.plain)
