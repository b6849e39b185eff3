"""The experiments with synthetic data, on cohorts whose truth is known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, BorderlineSMOTE
from sklearn.metrics import roc_auc_score

from tests import simulate
from tests.contracts.test_augmenters import AWKWARD
from tests.studies.choices import compared, first_of
from workup.core.errors import OptionError
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.engine import Engine
from workup.models.vote import Vote
from workup.outcomes.classes.catalogue import by_name
from workup.report.blocks import Figure, Points
from workup.report.plots.style import render
from workup.report.sections.synthetic import SyntheticReport
from workup.report.sections.synthetic_verdict import notes
from workup.report.summary import plain
from workup.stats.scorer import Scorer
from workup.studies import calibration, synthetic
from workup.studies.synthetic import scope
from workup.studies.synthetic.changes import verdict_on
from workup.studies.synthetic.conditions import conditions, named
from workup.studies.synthetic.leaky import SMOTE_TWICE, leaky_resampling


def choice_of(cohort, models=("lr",), folds=3, **options):
    learners = {name: by_name(name) for name in models}
    if len(models) == 2:
        learners = {"vote": Vote(tuple(learners.values()), (1, 1)), **learners}
    resampling, scorer = k_fold(cohort, folds), Scorer(cohort, draws=300)
    return first_of(learners, None, Options(**options), resampling, scorer)


def studied(choice, signal=True):
    engine = Engine()
    return SyntheticReport(synthetic.study(compared(choice, engine, signal), engine))


def changed(report, **numbers):
    return SyntheticReport(replace(report.numbers, **numbers))


def uneven(n=600, **settings):
    cohort = simulate.cohort(n, **settings)
    return cohort.take((cohort.y == 0) | (np.arange(n) % 3 == 0))


@pytest.fixture(scope="module")
def known():
    return choice_of(uneven(), ("lr", "nb"))


@pytest.fixture(scope="module")
def result(known):
    return studied(known)


def test_changes_are_paired_with_the_model_of_real_rows(known, result):
    rows = result.frame().set_index(["model", "training"]).loc["lr"]
    [real] = Engine().run([Experiment(known.resampling, by_name("lr"))])
    folds = zip(known.resampling.folds, real.records, strict=True)
    auc = np.mean([roc_auc_score(known.cohort.y[f.test], r.predicted[:, 1]) for f, r in folds])
    np.testing.assert_allclose(rows.real_auc, auc, atol=1e-3)
    np.testing.assert_allclose(rows.change, rows.auc - rows.real_auc)
    assert ((rows.low <= rows.change) & (rows.change <= rows.high)).all()
    assert rows.query("generator == 'copula' and use == 'added'").amount.tolist() == [0.5, 1, 2]
    assert rows.verdict["copula only"] == "no difference shown"


def test_rebalancing_inflates_risks_and_does_what_moving_the_threshold_does(known, result):
    rows = result.frame().set_index(["model", "training"]).loc["lr"]
    controls, cases = known.cohort.counts
    moved = rows.loc["threshold moved"]
    assert (moved.change, moved.brier_change) == (0, 0)
    for _, row in rows.loc[["real + smote to balance", "class weights"]].iterrows():
        assert (row.verdict, row.reason) == ("harms", "inflated risks")
        assert row.intercept_change == pytest.approx(np.log(cases / controls), abs=0.25)
        assert row.specificity_high < 0 < row.sensitivity_low
    decisions = ["sensitivity_change", "specificity_change"]
    weighted = rows.loc["class weights", decisions].tolist()
    assert weighted == pytest.approx(moved[decisions].tolist(), abs=0.06)
    assert result.verdict.startswith("Synthetic data was not shown to help the chosen model")


def test_the_lead_is_two_plain_sentences(known, result):
    first, second = result.section.lead.split(". ")
    assert first == "Synthetic data did not clearly improve the model"
    assert second.startswith("Adding it with SMOTE")
    assert second.endswith("made the model overstate risks.")
    augmented = replace(known, options=replace(known.options, augment="smote"))
    assert "overstate" not in changed(result, choice=augmented).lead
    assert changed(result, signal=False).lead.startswith("The model showed no signal")


def test_a_threshold_for_another_prevalence_gives_the_same_decisions():
    usual, rare = (
        studied(choice_of(uneven(240), effort="quick", **given)).frame()
        for given in ({}, {"prevalence": 0.02, "threshold": 0.02})
    )
    np.testing.assert_allclose(rare.specificity, usual.specificity)


def test_a_hard_vote_decides_by_its_majority():
    own = choice_of(uneven(240), ("lr", "nb", "dt"), effort="quick")
    vote = Vote(tuple(own.candidates.plain.values()), (1, 1, 1), hard=True)
    learners = {"vote": vote, **own.candidates.plain}
    own = first_of(learners, None, own.options, own.resampling, own.scorer)
    found = studied(own)
    real = found.frame().groupby("model").real_sensitivity.first()
    for model, threshold in (("vote", 0.5), ("lr", None)):
        [lines] = calibration.lines(own, Engine(), own.resampling, [learners[model]])
        assert real[model] == own.scorer(lines.held_out, threshold)["sensitivity"].value
    figure = next(block for block in found.section.blocks if isinstance(block, Figure))
    assert "Sensitivity and specificity are at a threshold of 0.5. " in figure.caption


def test_a_real_gain_is_called_a_gain():
    cohort = simulate.cohort(500, gaps=0)
    u_shaped = replace(cohort, y=(np.abs(cohort.x[:, 0]) > 1).astype(int))
    found = studied(choice_of(u_shaped, generators="bins"))
    assert found.verdict.startswith("Synthetic data helps the chosen model: with 'real + bin")
    assert found.lead.startswith("Training with binned columns raised the AUC from 0.")
    assert changed(found, signal=False).lead.startswith("The saved model showed no signal.")
    assert found.sensitive.generator.tolist() == ["bins"]


@pytest.mark.parametrize(
    ("name", "old", "change", "error", "verdict"),
    [
        ("auc", 0.7, 0.05, 0.01, "better"),
        ("auc", 0.7, -0.05, 0.01, "worse"),
        ("auc", 0.7, 0.05, 0.02, "no difference shown"),
        ("auc", 0.7, 0.002, 0.0001, "too small to matter"),
        ("brier", 0.2, 0.01, 0.001, "worse"),
        ("brier", 0.2, 0.003, 0.0001, "too small to matter"),
        ("intercept", 0.0, -1.0, 0.01, "worse"),
        ("intercept", -1.0, 1.0, 0.01, "better"),
        ("slope", 1.0, 0.5, 0.01, "worse"),
    ],
)
def test_a_verdict_needs_more_than_an_interval_that_misses_zero(
    known, name, old, change, error, verdict
):
    before, after = Estimate(old, np.zeros(2)), Estimate(old + change, np.array([-error, error]))
    assert verdict_on(name, before, after, 3.5, known.outcome) == verdict


def test_each_panel_marks_its_own_measure(result):
    """Rebalancing buys sensitivity with specificity, whatever it does to the ranking."""
    trainings = result.of_chosen.training.tolist()
    marks = {
        (ax.get_title("left"), trainings[row]): line.get_label()
        for ax in result.plot().axes
        for line in ax.lines[1:]
        for row in line.get_ydata()
    }
    for training in ("threshold moved", "class weights"):
        assert marks["AUC", training] == "no difference shown"
        assert marks["Sensitivity", training] == "better"
        assert marks["Specificity", training] == "worse"
    assert marks["Brier score", "threshold moved"] == "no difference shown"
    assert marks["Brier score", "class weights"] == "worse"


def test_the_saved_model_has_its_headline_here_too():
    choice, engine = choice_of(uneven(240), ("lr", "nb"), effort="quick"), Engine()
    comparison = compared(choice, engine)
    lower = replace(comparison.selection, score=comparison.headline.shifted(-0.03))
    before = synthetic.study(comparison, engine)
    after = synthetic.study(replace(comparison, selection=lower), engine)
    for old, new in ((before.changes, after.changes), (before.leaky, after.leaky)):
        saved = new.model == "vote"
        assert set(new.real_auc[saved]) == {lower.score.value}
        assert new[~saved].equals(old[~saved])
    assert after.changes.change.equals(before.changes.change)
    np.testing.assert_allclose(after.changes.auc - after.changes.real_auc, after.changes.change)


def test_on_noise_only_the_leaky_scores_rise_above_chance():
    found = studied(choice_of(uneven(750, signal=0), ("knn", "et"), effort="quick"), signal=False)
    summary = plain(found.summary())
    assert all(abs(row["auc"] - 0.5) < 0.1 for row in summary["synthetic"])
    assert not any(row["verdict"] == "helps" for row in summary["synthetic"])
    assert len(summary["leaky"]) == 2
    assert all(row["leaky_auc"] > 0.7 for row in summary["leaky"])
    [failure] = [row for row in summary["synthetic_failures"] if row["model"] == "knn"]
    assert "takes no weights" in failure["reason"]


@pytest.mark.parametrize(
    "condition", list(conditions(named(["all"]), [], 1)), ids=lambda c: c.label
)
def test_no_held_out_patient_can_move_anothers_risk(condition):
    cohort = uneven(180)
    resampling = k_fold(cohort, 3)
    resampling = replace(resampling, folds=resampling.folds[:1])
    others = resampling.folds[0].test[1:]
    x, y = cohort.x.copy(), cohort.y.copy()
    x[others, :4], y[others] = 50 - x[others, :4], 1 - y[others]
    designs = (resampling, replace(resampling, cohort=replace(cohort, x=x, y=y)))
    before, after = Engine().run([Experiment(d, condition.applied(by_name("lr"))) for d in designs])
    np.testing.assert_array_equal(before.records[0].predicted[0], after.records[0].predicted[0])


def test_leaky_designs_split_rows_and_not_patients():
    cohort = uneven(180)
    resampling = leaky_resampling(cohort, SMOTE_TWICE, seed=0)
    assert resampling.cohort.patients == len(cohort) + 2 * cohort.counts.max()


def test_the_plan_is_what_is_run(known, result):
    asked = len(synthetic.plan(known))
    assert asked == len(known.candidates.plain) + len(result.frame()) + len(result.leaky)


def test_users_resamplers_are_tried_under_their_own_names():
    class Broken:
        def fit_resample(self, x, y):
            raise TypeError("no good")

    given = ["smote", ("mine", BorderlineSMOTE()), SMOTE(), SMOTE(k_neighbors=2), Broken()]
    found = studied(choice_of(uneven(240), generators=given, effort="quick"))
    ran = {"smote", "mine", "SMOTE", "SMOTE 2"}
    assert set(found.scored.generator) == ran | {"weights", "threshold"}
    assert set(found.resemblance.privacy.generator) == ran
    assert "TypeError: no good" in plain(found.summary())["synthetic_failures"][0]["reason"]


def test_an_unknown_generator_is_refused_before_any_fit():
    with pytest.raises(OptionError, match="Did you mean 'copula'"):
        synthetic.plan(choice_of(uneven(100), generators="smote,copla"))


def test_a_large_table_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setitem(scope.MOST_ROWS, "quick", 100)
    whole = choice_of(replace(uneven(300), groups=np.arange(len(uneven(300))) // 2), effort="quick")
    resampling = scope.scope_of(whole).resampling
    for fold, original in zip(resampling.folds, whole.resampling.folds, strict=True):
        assert set(resampling.cohort.groups[fold.test]) <= set(whole.cohort.groups[original.test])
        assert len(fold.train) + len(fold.test) == len(resampling.cohort) < 110
    assert any(f"a random {len(resampling.cohort)} of" in n for n in notes(studied(whole).numbers))


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("five cases", "as few as 2 neighbours"),
        ("constant", "Not tried"),
        ("wide", "Not tried"),
        ("categories", "ADASYN needs a predictor that is a number"),
        ("three classes", "Not tried"),
    ],
)
def test_awkward_tables_run_and_say_what_could_not(case, said):
    found = studied(choice_of(AWKWARD[case]))
    json.dumps(plain(found.summary()), allow_nan=False)
    assert set(found.frame().generator) - set(found.scored.generator) <= {"adasyn"}
    [points] = [block for block in found.section.blocks if isinstance(block, Points)]
    assert said in " ".join(points.items)


def test_even_outcomes_are_not_rebalanced():
    cohort = replace(simulate.cohort(100), y=np.arange(100) % 2)
    found = studied(choice_of(cohort, effort="quick"))
    assert set(found.frame().generator) == {"copula", "smote"}
    assert any("equally frequent" in note for note in notes(found.numbers))


@pytest.mark.parametrize("generator", ["oversample", "adasyn", "weights"])
def test_even_outcomes_are_rebalanced_when_nothing_else_is_asked_for(generator):
    cohort = replace(simulate.cohort(100), y=np.arange(100) % 2)
    found = studied(choice_of(cohort, effort="quick", generators=generator))
    assert generator in set(found.frame().generator)
    assert set(found.scored.verdict) == {"no difference shown"}
    assert "raised the AUC" not in found.section.lead


def test_models_that_are_not_screened_say_so():
    own = choice_of(uneven(100), effort="quick", screen=2)
    assert any("--screen" in note for note in notes(studied(own).numbers))


def test_violins_end_at_no_patients_value_and_every_figure_draws(known, result):
    ends = result.resemblance.violins.groupby("column").value.agg(["min", "max"])
    for name, (low, high) in ends.iterrows():
        values = known.cohort.x[:, known.cohort.schema.index(name)]
        assert min((values < low).sum(), (values > high).sum()) >= 5
        assert not np.isin([low, high], values).any()
    figures = [block for block in result.section.blocks if isinstance(block, Figure)]
    assert [b"copula" in render(block.draw()) for block in figures] == [True] * 3
