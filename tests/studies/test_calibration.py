"""The saved model's line, and the lines behind every figure of a run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.naive_bayes import GaussianNB

from tests import simulate
from tests.runs import analysed, planned
from workup.core.logistic import regress
from workup.core.regression import Likelihood
from workup.engine import Engine
from workup.engine.cost import Cost
from workup.models.calibration import Recalibrated, line_for, shrunk_line
from workup.outcomes.classes.calibration import LogisticLine
from workup.studies import calibration, comparison
from workup.studies.final import FinalModel
from workup.studies.validation import splits

TABLE = simulate.patients(600).drop(columns="patient")
TIMID = {"set": "lr.C=0.004"}
"""Its slope is about 3."""
PRESPECIFIED = {"models": "spline", "set": "spline.penalty=0"}


def risks(score):
    return np.column_stack([expit(-score), expit(score)])


def drawn(n, slope, shift=0.0):
    rng = np.random.default_rng(0)
    score = rng.normal(size=n)
    return score, (rng.random(n) < expit(shift + slope * score)).astype(int)


def slope_of(risk, y):
    return regress(np.column_stack([np.ones(len(y)), logit(risk)]), y * 1.0)[1]


def compared(table=TABLE, **given):
    engine = Engine()
    found = comparison.study(planned(table, **given).setup, engine)
    return found, FinalModel.fit(found.choice, engine)


@pytest.mark.parametrize(
    ("n", "slope", "weight"),
    [(30, 2, 1), (400, 0.3, 1), (400, 2, 0.2), (5000, 0, 1), (5000, -1, 1), (300, 1000, 1)],
)
def test_the_line_is_the_mode_of_its_posterior(n, slope, weight):
    score, y = drawn(n, slope, -1)

    def cost(line):
        log_odds = line[0] + np.exp(line[1]) * score
        return weight * np.sum(np.logaddexp(0, log_odds) - y * log_odds) + line[1] ** 2 / 0.18

    intercept, log_slope = minimize(cost, [0, 0], method="Nelder-Mead", tol=1e-9).x
    line = LogisticLine.of(risks(score), y, weight)
    assert [*line.intercept, *np.log(line.slope)] == pytest.approx([intercept, log_slope], abs=2e-3)


def test_another_likelihood_gets_its_line_in_any_unit():
    class Squares(Likelihood):
        def __init__(self, y):
            self.y = y

        @property
        def start(self):
            return self.y.mean(keepdims=True)

        def loss(self, own, score):
            return ((self.y - own - score) ** 2).sum() / 2

        def residuals(self, own, score):
            return np.tile((self.y - own - score)[:, None], 2)

        def information(self, own, score, terms):
            columns = np.column_stack([np.ones(len(terms)), terms])
            return columns.T @ columns

        def dispersion(self, loss, parameters):
            return 2 * loss / (len(self.y) - parameters)

    score, noise = np.random.default_rng(0).normal(size=(2, 3000))
    for unit in (1e-6, 1, 1e9):
        own, slope = shrunk_line(Squares(unit * (5 + 2 * score + noise)), unit * score)
        assert [own[0] / unit, slope] == pytest.approx([5, 2], abs=0.05)


def test_copies_of_a_patient_move_the_line_no_further():
    score, y = drawn(60, 3)
    cohort, rows = replace(simulate.cohort(60), y=y), np.arange(60)
    once = line_for(cohort, rows, risks(score))
    copies = line_for(cohort.take(np.tile(rows, 5)), np.arange(300), risks(np.tile(score, 5)))
    assert copies.slope == pytest.approx(once.slope, abs=1e-3)
    assert line_for(cohort, rows, risks(score), corrects=False).slope == 1


def test_a_line_keeps_the_order_of_extreme_risks_and_is_as_written():
    score, y = drawn(500, 2)
    line, predicted = LogisticLine.of(risks(10 * score), y), risks(np.linspace(-200, 30, 100))
    assert (np.diff(line(predicted)[:, 1]) > 0).all()
    for own, expected in zip(predicted[::9], line(predicted)[::9], strict=True):
        known = {"exp": np.exp, "ln": np.log, "no": own[0], "yes": own[1]}
        written = line.written(["no", "yes"], lambda _, expression: f"({expression})")
        assert [eval(each, known) for each in written] == pytest.approx(expected, abs=1e-10)


def test_a_class_that_was_never_held_out_is_left_alone():
    predicted = np.random.default_rng(0).dirichlet([1, 1, 1], 40)
    line = LogisticLine.of(predicted, np.arange(40) % 2)
    assert (line.intercept[2], line.slope[2]) == (0, 1)


@pytest.mark.parametrize("given", [{}, {"holdout": 0.3}, {"recalibrate": True}])
def test_the_saved_model_is_calibrated_for_new_patients(given):
    new = simulate.patients(4000, seed=1)
    result = analysed(TABLE, **TIMID, **given)
    risk = result.model.predict(new).risk
    assert 0.8 < slope_of(risk[risk.notna()], new.outcome[risk.notna()] == "Yes") < 1.3
    assert not isinstance(getattr(result.model.fitted, "model", None), Recalibrated)


@pytest.mark.parametrize("given", [{}, {"holdout": 0.3}])
def test_a_folds_line_reads_no_outcome_of_the_patients_that_it_scores(given):
    setup = planned(TABLE, **TIMID, **given).setup
    [lines] = calibration.lines(
        setup, Engine(), setup.resampling, setup.candidates.learners.values()
    )
    y = setup.cohort.y.copy()
    y[setup.resampling.folds[0].test] = 0
    resampling = replace(setup.resampling, cohort=replace(setup.cohort, y=y))
    other = replace(lines, uncalibrated=replace(lines.uncalibrated, resampling=resampling))
    assert other.by_fold[0].slope == lines.by_fold[0].slope > 2
    assert other.saved.intercept != lines.saved.intercept


def test_the_latest_patients_cannot_move_their_own_risks():
    choice = planned(TABLE, **TIMID).setup.choosing("lr", ["lr"])
    fold = splits.by_time(pd.Series(np.arange(600.0), name="day"), choice.cohort).fold
    y = choice.cohort.y.copy()
    y[fold.test] = 1 - y[fold.test]
    other = replace(
        choice, resampling=replace(choice.resampling, cohort=replace(choice.cohort, y=y))
    )
    own, turned = (
        splits.held_out(each, Engine(), [fold], "")[0].records[0].predicted[:, 1]
        for each in (choice, other)
    )
    assert (own == turned).all()
    assert slope_of(own, choice.cohort.y[fold.test]) < 1.7


def test_lines_cost_no_fit_in_cross_validation():
    with_lines, without = (
        Cost.of(planned(TABLE, studies="stress,synthetic", recalibrate=each).experiments()).fits
        for each in (None, False)
    )
    assert with_lines == without


@pytest.mark.parametrize("given", [{}, {"holdout": 0.3}])
def test_the_studies_start_from_the_comparisons_figures_and_show_what_smote_does(given):
    uneven = TABLE[(TABLE.outcome == "No") | (TABLE.index % 3 == 0)]
    asked = {"studies": "stress,synthetic", "stress_kinds": "missing", "generators": "smote"}
    result = analysed(uneven, set="lr.C=0.03", **asked, **given)
    slope, curves = result.comparison.chosen.scores["slope"].value, result.stress.frame()
    changes = result.synthetic.frame().set_index("training")
    assert {*curves[curves.level == 0].slope, *changes.real_slope} == {slope}
    assert changes.intercept["real + smote to balance"] < -0.7


@pytest.mark.parametrize(
    "given",
    [PRESPECIFIED, {"models": "vote", "vote": "lr,nb", "voting": "hard"}, {"models": "dummy"}],
)
def test_some_models_are_saved_as_they_are(given):
    assert not isinstance(compared(**given)[1].fitted, Recalibrated)


def test_an_own_estimator_gets_a_line_of_its_own():
    found, final = compared(models={"mine": GaussianNB(), "lr": "lr"}, **TIMID)
    final = FinalModel.fit(replace(found.choice, chosen="mine"), Engine())
    assert final.fitted.line.slope < 1.3


def test_a_line_changes_no_decision_at_a_sensitivity():
    given = {"sensitivity": 0.9, "prevalence": 0.1, **TIMID}
    (found, final), (raw, bare) = compared(**given), compared(**given, recalibrate=False)
    for name in ("sensitivity", "specificity"):
        assert found.chosen.scores[name].value == pytest.approx(
            raw.chosen.scores[name].value, abs=0.01
        )
    x = found.choice.cohort.x
    flagged = final.saved.predict(x)[:, 1] >= found.threshold
    assert np.mean(flagged != (bare.saved.predict(x)[:, 1] >= raw.threshold)) < 0.01


@pytest.mark.parametrize("given", [{"sensitivity": 0.9}, {"voting": "hard"}])
def test_every_net_benefit_is_at_the_saved_threshold(given):
    result = analysed(TABLE, models="vote,lr,dt,dummy", vote="lr,dt,nb", **given)
    found = result.comparison
    at = found.threshold
    for name, own in result.predictions.groupby("model", observed=True):
        gain = (own.risk >= at) * np.where(own.outcome == "Yes", 1, -at / (1 - at))
        assert found.entries[name].scores["net_benefit"].value == pytest.approx(gain.mean())


def test_recalibrate_is_advised_only_for_a_model_without_a_line():
    def advice(table, **given):
        found = analysed(table, **given).findings
        return [finding.advice for finding in found if finding.code == "miscalibrated"]

    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 30))).add_prefix("noise")
    assert advice(TABLE) == []
    assert "add --recalibrate" in advice(TABLE.join(noise), **PRESPECIFIED)[0]
    assert "--no-recalibrate" in advice(TABLE, **TIMID, recalibrate=False)[0]
    assert "recalibrate" not in advice(TABLE[:150], set="lr.C=0.001")[0]
