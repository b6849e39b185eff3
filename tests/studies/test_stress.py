"""The stress tests, on simulated patients whose true risk is known."""

import json
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from tests import simulate
from tests.studies.choices import compared, first_of
from workup.core.errors import OptionError
from workup.core.experiment import Experiment, Scenario
from workup.core.options import Options
from workup.core.resampling import k_fold
from workup.corruptions import (
    KINDS,
    OF_PREDICTORS,
    Drift,
    DropColumns,
    FalseColumns,
    FlipLabels,
    UnitError,
)
from workup.dataset import prepare
from workup.engine import Engine
from workup.models.tuning import Tuned
from workup.models.vote import Vote
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.own import own_classifier
from workup.report.blocks import Figure, Folded, Table
from workup.report.plots.style import render
from workup.report.sections.stress import StressReport
from workup.report.summary import plain
from workup.stats.scorer import Scorer
from workup.studies import stress
from workup.studies.stress import planning
from workup.studies.stress.importance_shift import ImportanceShift
from workup.studies.stress.series import Series
from workup.studies.stress.tolerance import tolerances

TABLE = simulate.patients(500)
LR = {"lr": by_name("lr")}


def choice_of(table=TABLE, learners=LR, **options):
    options = Options(**{"target": "outcome", "models": list(learners), **options})
    dataset = prepare(table, options)
    resampling = k_fold(dataset.cohort, 3, options.work.repeats)
    return first_of(learners, dataset, options, resampling, Scorer(dataset.cohort, draws=300))


def studied(choice, signal=True):
    engine = Engine()
    return StressReport(stress.study(compared(choice, engine, signal), engine))


def run(*arguments, **options):
    return studied(choice_of(*arguments, **options))


def blocks(within):
    for block in within:
        yield from blocks(block.blocks) if isinstance(block, Folded) else [block]


@pytest.fixture(scope="module")
def usual():
    members = {**LR, "rf": by_name("rf").using(trees=15), "dummy": by_name("dummy")}
    vote = Vote((members["lr"], members["rf"]), (1, 1))
    return run(TABLE.rename(columns={"bmi": "$x$ <b>"}), {"vote": vote, **members})


def test_level_zero_is_exactly_the_clean_result():
    own = choice_of(
        learners={"rf": by_name("rf").using(trees=5)}, stress_levels=[0], effort="quick"
    )
    untouched = Experiment(own.resampling, own.learner)
    idle = [replace(untouched, scenario=Scenario(kind, kind)) for kind in KINDS.values()]
    clean, *others = Engine().run([untouched, *idle])
    for other in others:
        np.testing.assert_array_equal(other.mean(), clean.mean())
    result = studied(own)
    assert (result.frame().auc == own.scorer(clean)["auc"].value).all()
    assert not result.frame()[["change", "low", "high"]].any(axis=None)
    assert result.section.lead == "No damage above level 0 was tried."


def test_flipping_half_of_the_labels_gives_chance():
    own = choice_of()
    resampling = k_fold(own.cohort, 3, repeats=40)
    [flipped] = Engine().run([Experiment(resampling, LR["lr"], Scenario(FlipLabels(0.5)))])
    assert own.scorer(flipped)["auc"].value == pytest.approx(0.5, abs=0.04)


def test_a_curve_equals_the_same_work_done_by_hand():
    own = choice_of(
        stress_kinds="drift-gain", stress_sides="test", stress_levels=0.5, effort="quick"
    )
    cohort, pairs = own.cohort, []
    numbers = np.array([not column.is_category for column in cohort.schema.columns])
    own = replace(own, options=replace(own.options, stress_columns="glucose"))
    gain = 1 + 0.5 * (numbers & (np.array(cohort.schema.names) == "glucose"))
    for fold in own.resampling.folds:
        model, test = Engine().fit(LR["lr"], cohort.take(fold.train)), cohort.take(fold.test)
        pairs.append(
            (roc_auc_score(test.y, model.predict(test.x * gain)[:, 1]), test.counts.prod())
        )
    aucs, weights = np.transpose(pairs)
    assert studied(own).frame().auc.iloc[-1] == pytest.approx(np.average(aucs, weights=weights))


@pytest.mark.parametrize(("column", "matters"), [("crp", False), ("glucose", True)])
def test_only_a_column_that_the_outcome_depends_on_matters(column, matters):
    kinds = "false-columns,drop-columns"
    points = run(stress_kinds=kinds, stress_columns=column).frame().query("level > 0")
    assert len(points) == 6
    assert ((points.high < -0.02) if matters else (points.low <= 0) & (points.high >= 0)).all()


def test_held_out_outcomes_are_never_damaged():
    own = choice_of(stress_kinds="all", stress_sides="train,test,both")
    on_held_out = {e.scenario.test for e in stress.plan(own)} - {None}
    assert {damage.kind for damage in on_held_out} == {each.kind for each in OF_PREDICTORS}
    assert not any(damage.changes_outcome for damage in on_held_out)


def test_every_model_meets_the_same_damaged_rows():
    twins = {**LR, "twin": replace(LR["lr"], name="twin")}
    aucs = run(learners=twins, effort="quick").frame().groupby("model").auc.apply(list)
    assert aucs["lr"] == aucs["twin"]


def test_the_usual_run_finds_what_the_simulation_holds(usual):
    assert "least afford to lose is glucose" in usual.verdict
    assert "least afford to have wrong is glucose" in usual.verdict
    assert set(usual.curves.kind) == {
        each.kind for each in (*usual.plan.choice.outcome.corruptions, *OF_PREDICTORS)
    }
    assert usual.ranking.change.is_monotonic_decreasing
    means = usual.curves.query("level > 0").groupby("model").change.mean()
    assert usual.ranking.set_index("model").change.to_dict() == pytest.approx(
        means.drop("dummy").to_dict()
    )
    glucose = usual.importances.query("column == 'glucose'")
    assert glucose.important.tolist()[0]
    assert glucose.damaged.tolist() == [False, True, True, True]
    assert glucose.importance.iloc[1] < 0.7 * glucose.importance.iloc[0]
    pair = usual.correlations.query("column == 'glucose' and other == 'outcome'").correlation
    assert pair.iloc[0] == pytest.approx(TABLE.glucose.corr(TABLE.outcome == "Yes"))
    assert pair.iloc[1:].abs().max() < 0.12


def test_the_lead_counts_the_tests_that_weakened_the_model(usual):
    failed = usual.tolerances.query("model == 'vote'").fails_at.notna().sum()
    first, second = usual.section.lead.split(". ")
    assert first.startswith(f"The model was clearly weakened in {failed} of 15 tests with bad data")
    assert first.endswith("more gave no clear answer")
    assert second == "It can least afford errors in glucose."


def test_a_threshold_for_another_prevalence_gives_the_same_decisions_for_every_model():
    twins = {**LR, "twin": replace(LR["lr"], name="twin")}
    usual, rare = (
        run(learners=twins, stress_kinds="noise", effort="quick", **given).frame()
        for given in ({}, {"prevalence": 0.02, "threshold": 0.02})
    )
    assert rare.specificity.tolist() == pytest.approx(usual.specificity.tolist())


def test_a_hard_vote_that_is_not_saved_still_decides_by_its_majority():
    vote = Vote(tuple(map(by_name, ("lr", "nb", "dt"))), (5, 6, 9), hard=True)
    own = choice_of(learners={**LR, "vote": vote}, stress_kinds="noise", stress_levels=0)
    clean = studied(own).frame().query("model == 'vote'").sensitivity
    [held_out] = Engine().run([Experiment(own.resampling.first(1), vote)])
    majority, usual = (own.scorer(held_out, at)["sensitivity"] for at in (0.5, None))
    assert set(clean) == {majority.value} != {usual.value}


def test_a_pipeline_that_takes_no_gaps_is_not_said_to_do_without_a_measurement():
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["glucose"])), GaussianNB())
    learners = {"mine": own_classifier("mine", pipeline)}
    result = run(learners=learners, stress_kinds="missing", stress_sides="test", effort="quick")
    assert (
        result.lead == "The saved model gives no risks with 20% of values missing in new patients."
    )
    assert "gives no risks with glucose lost" in result.verdict


def test_what_can_be_shared_is_plain_and_names_no_patient(usual):
    summary = json.dumps(plain(usual.summary()))
    wanted = {"kind", "side", "level", "model", "auc", "change", "low", "high"}
    assert wanted <= plain(usual.summary())["stress"][0].keys()
    parts = list(blocks(usual.section.blocks))
    tables = "".join(part.data.to_csv() for part in parts if isinstance(part, Table))
    figures = b"".join(render(part.draw()) for part in parts if isinstance(part, Figure)).decode()
    assert "$x$ &lt;b&gt;" in figures
    assert "P0-" in usual.suspects.to_csv()
    assert "P0-" not in summary + tables + figures + repr(usual) + repr(parts)


@pytest.mark.parametrize(
    ("ends", "trusted", "expected"),
    [
        ([(-0.01, 0), (-0.02, 0)], True, "up to 20% wrong labels in the training rows, the most"),
        (
            [(-0.01, 0), (-0.05, -0.03)],
            True,
            "10% wrong labels in the training rows, but not at 20%",
        ),
        (
            [(-0.01, 0), (-0.05, 0)],
            True,
            "10% wrong labels in the training rows; cannot tell beyond",
        ),
        (
            [(-0.03, 0), (-0.01, 0)],
            True,
            "cannot tell whether it keeps its AUC within 0.02 with 10%",
        ),
        ([(-0.03, 0), (-0.09, -0.03)], True, "with 20% wrong labels in the training rows; cannot"),
        ([(np.nan, np.nan)] * 2, True, "cannot tell whether"),
        ([(0, 0), (0, 0)], False, "cannot tell whether"),
    ],
)
def test_a_tolerance_goes_no_further_than_its_intervals(usual, ends, trusted, expected):
    points = usual.curves.query("series == 0 and model == 'lr' and 0 < level < 0.3").copy()
    points[["low", "high"]] = np.array(ends, dtype=float)
    series = [Series("train", (FlipLabels(0.1), FlipLabels(0.2)))]
    [found] = tolerances(points, series, 0.02, trusted)
    assert expected in usual.words.statement(found)


def test_an_auc_that_holds_does_not_hide_a_fall_in_sensitivity():
    result = run(stress_kinds=Drift(-1, ("glucose",)), stress_sides="test")
    assert "keeps its AUC within 0.02 up to an offset of -1 SD in glucose" in result.verdict
    assert "its sensitivity falls by 0." in result.verdict


def test_planted_wrong_outcomes_head_the_suspects():
    table = TABLE.assign(outcome=np.where(TABLE.glucose > 120, "Yes", "No"))
    planted = [*table.glucose.nlargest(30).index[-3:], *table.glucose.nsmallest(30).index[-3:]]
    table.loc[planted, "outcome"] = ["No"] * 3 + ["Yes"] * 3
    table.loc[table.index.difference(planted)[:4], "outcome"] = None
    found = run(table, stress_kinds="noise", effort="quick").suspects.head(6)
    assert set(found.patient) == set(table.patient[planted])
    assert set(found.row) == {row + 1 for row in planted}
    assert (found.recorded != found.suggested).all()


def test_tuning_restores_what_wrong_labels_took_from_an_eager_model():
    eager = by_name("knn").using(neighbours=1)
    learners = {"knn": Tuned(eager, ({"neighbours": (41,)},)), **LR}
    result = run(learners=learners, stress_kinds="flip-labels")
    assert set(result.tuning.model) == {"knn"}
    assert (result.tuning.gain_low > 0).all()
    assert "tuning may restore it all" in result.verdict
    assert "stress-tuning" in [getattr(b, "name", "") for b in blocks(result.section.blocks)]


def test_a_function_of_the_users_is_a_kind_like_any_other():
    def fasted(rows, level, rng):
        return rows.assign(glucose=rows.glucose.mask(rng.random(len(rows)) < level, 90))

    kinds = [fasted, UnitError(0.5, ("glucose",), factor=18)]
    points = run(stress_kinds=kinds, stress_levels={"fasted": [1]}).frame().query("level > 0")
    assert set(zip(points.kind, points.level, strict=True)) == {("fasted", 1), ("unit-error", 0.5)}
    assert (points.query("side != 'train'").high < 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stress_kinds": "nois"}, "Did you mean 'noise'"),
        ({"stress_kinds": 3}, "not a corruption"),
        ({"stress_columns": "glucos"}, "Did you mean 'glucose'"),
        ({"stress_kinds": Drift(1, ("outcome",))}, "no predictor 'outcome'"),
        ({"stress_kinds": [Drift(1), Drift(2)]}, "twice"),
        ({"stress_sides": "held-out"}, "--stress-sides cannot be"),
        ({"stress_levels": "ten"}, "--stress-levels cannot be"),
        ({"stress_levels": "10"}, "from 0 to 1"),
        ({"stress_levels": "noise=-1"}, "from 0 up"),
        ({"stress_levels": "noise=1", "stress_kinds": "drift"}, "Add it to --stress-kinds"),
        ({"stress_kinds": "flip-labels", "stress_sides": "test"}, "never damaged"),
        ({"stress_kinds": lambda rows, level, rng: None}, "did not return the rows"),
        ({"tolerance": 2}, "between 0 and 1"),
    ],
)
def test_bad_options_are_refused_while_planning(options, message):
    with pytest.raises(OptionError, match=message):
        stress.plan(choice_of(**options))


def test_a_failed_fit_is_told_and_never_scored():
    result = run(stress_kinds="flip-labels-one-way", stress_levels="0.1,1")
    assert np.isnan(result.frame().auc.iloc[-1])
    assert "one outcome only" in next(result.words.failures())
    assert "loses more" not in result.verdict
    assert np.isfinite(result.ranking.change).all()


def test_batches_change_no_figure_and_are_let_go(monkeypatch):
    whole = run(effort="quick").frame()
    monkeypatch.setattr(planning, "BATCH_CELLS", 4000)
    seen = []
    for case, found in planning.StressPlan(choice_of(effort="quick")).run(Engine()):
        seen += [weakref.ref(p.records[0]) for p in found.values() if case.damage]
        assert sum(record() is not None for record in seen) <= 5
    pd.testing.assert_frame_equal(run(effort="quick").frame(), whole)


def test_a_large_table_is_sampled_and_the_report_says_so():
    own = choice_of(simulate.patients(3000), stress_rows=600, stress_kinds="noise", effort="quick")
    rows = sum(len(fold.test) for fold in stress.plan(own)[0].resampling.folds)
    assert 520 < rows < 680
    assert f"sample of {rows} of the 3,000 rows" in next(studied(own).words.limits())


def test_three_classes_of_categories_alone_can_be_reported():
    table = pd.DataFrame(
        {"smoker": TABLE.smoker, "outcome": TABLE.groupby("smoker").cumcount() % 3}
    )
    result = studied(choice_of(table, effort="quick"), signal=False)
    assert "cannot be told from chance" in result.verdict
    assert result.section.lead.startswith("The model showed no signal")
    assert all(render(b.draw()) for b in blocks(result.section.blocks) if isinstance(b, Figure))


def test_correlations_do_not_describe_a_few_patients():
    cohort = simulate.cohort(100, gaps=0)
    cohort.x[:, 1] = np.arange(100) < 2
    cohort.x[0, 0] = 1e6
    pairs = ImportanceShift(k_fold(cohort, 3)).correlations(["a", "b", "c", "d"])
    matrix = pairs.pivot(index="column", columns="other", values="correlation")
    tame = np.corrcoef(cohort.x[1:, 0], cohort.y[1:])[0, 1]
    assert matrix["a"]["outcome"] == pytest.approx(tame)
    assert list(matrix) == ["a", "b", "c", "d", "outcome"]
    assert matrix["b"].isna().all()


def test_a_default_forest_on_the_breast_cancer_means_matches_known_accuracies():
    data = load_breast_cancer(as_frame=True)
    table = data.data.iloc[:, :10].assign(outcome=1 - data.target)
    own = choice_of(table, {"rf": own_classifier("rf", RandomForestClassifier())})
    six = tuple(table.columns[9:3:-1])
    false = FalseColumns(1, six, between=(0, 1))
    dropped = DropColumns(1, six)
    known = [
        (Scenario(), 0.946, 0.02),
        (Scenario(false, false), 0.889, 0.02),
        (Scenario(dropped, dropped), 0.897, 0.02),
        (Scenario(FlipLabels(0.1)), 0.936, 0.02),
        (Scenario(FlipLabels(0.2)), 0.900, 0.02),
        (Scenario(FlipLabels(0.4)), 0.678, 0.05),
    ]
    resampling = k_fold(own.cohort, 5, repeats=2)
    found = Engine().run([Experiment(resampling, own.learner, case[0]) for case in known])
    for predictions, (_, accuracy, within) in zip(found, known, strict=True):
        measured = own.scorer(predictions, 0.5)["accuracy"].value
        assert measured == pytest.approx(accuracy, abs=within)
