"""Another table, the latest patients, sites, subgroups and an existing score."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score
from workup.studies.evidence import plan

import workup
from tests import simulate
from tests.studies.evidence.support import USUAL, analysed, planned, studied
from workup.api.validate import validate
from workup.cli.validate import validate as command
from workup.core.errors import DataError, OptionError, OutputError
from workup.studies.validation import splits


@pytest.fixture(scope="module")
def training():
    return simulate.patients(600)


@pytest.fixture(scope="module")
def model(training):
    return analysed(training)[1]


def codes(result, level=None):
    return {f.code for f in result.findings if level in (None, f.level)}


def scrambled(table, rows):
    outcome = table.outcome.copy()
    outcome[rows] = np.random.default_rng(0).permutation(outcome[rows].to_numpy())
    return table.assign(outcome=outcome)


def test_the_figures_agree_with_other_libraries(model):
    new = simulate.patients(400, seed=1)
    measures = validate(model, new).validation.measures
    risk, y = model.predict(new).risk, new.outcome == "Yes"
    odds, cut = np.log(risk / (1 - risk)), model.threshold
    slope = sm.Logit(y, sm.add_constant(odds)).fit(disp=0).params.iloc[1]
    intercept = sm.Logit(y, np.ones(400), offset=odds).fit(disp=0).params.iloc[0]
    benefit = np.mean((risk >= cut) * np.where(y, 1, -cut / (1 - cut)))
    ours = [measures[name].value for name in ("auc", "slope", "intercept", "net_benefit")]
    assert ours == pytest.approx([roc_auc_score(y, risk), slope, intercept, benefit], abs=1e-5)


def test_like_patients_raise_no_alarm(model, training):
    result = validate(model, simulate.patients(400, seed=1), training=training)
    assert not result.findings
    assert result.summary()["external"]["overlap"] == 0


@pytest.mark.parametrize("with_training", [True, False])
def test_a_shifted_column_and_its_miscalibration_are_named(model, training, with_training):
    new = simulate.patients(500, seed=1)
    new["glucose"] += 20
    new.loc[:200, "crp"] = None
    result = validate(model, new, training=training if with_training else None)
    assert set(result.validation.shifted) == {"glucose", "crp"}
    assert "too high" in result.verdict
    assert "external-validation" in codes(result, "warning")


def test_a_model_that_fails_elsewhere_is_said_to(model):
    new = simulate.patients(300, seed=1)
    result = validate(model, scrambled(new, new.index))
    assert result.validation.change == "lower"
    assert "coin toss" in result.verdict
    assert result.findings[0].advice.startswith("Do not use it")


def test_overlapping_rows_are_left_out(model, training):
    new = simulate.patients(200, seed=1)
    copies = training[:30].assign(patient=[f"other{i}" for i in range(30)])
    later_visits = training[30:70].assign(age=lambda t: t.age + 1)
    result = validate(model, pd.concat([copies, later_visits, new]), training=training)
    assert result.predictions.in_training.tolist() == [True] * 70 + [False] * 200
    assert result.validation.auc.value == validate(model, new).validation.auc.value
    assert "overlap" in codes(result, "warning")


def test_the_training_table_is_no_validation(model, training):
    assert validate(model, training, training=training).verdict.startswith("This is no validation")
    assert "overlap-unchecked" in codes(validate(model, training))


def test_a_part_of_the_training_table_does_not_rule_out_overlap(model, training):
    result = validate(model, training[100:], training=training[:100])
    assert "overlap-unchecked" in codes(result, "warning")


def test_an_unchecked_auc_above_the_expected_is_doubted_at_once(model):
    new = simulate.patients(400, seed=1)
    risk = model.predict(new).risk
    too_good = new.assign(outcome=np.where(risk > risk.median(), "Yes", "No"))
    assert "may have been trained on them" in validate(model, too_good).sentences[0]


def test_coincidences_are_not_overlap(model, training):
    numbered_alike = simulate.patients(300, seed=1).assign(patient=training.patient[:300])
    assert validate(model, numbered_alike, training=training).validation.cohort.patients == 300

    def coarse(seed):
        table = simulate.patients(300, seed)
        return table[["sex", "smoker", "outcome"]].assign(high=table.glucose > 115)

    external = studied(coarse(0), external=coarse(1)).external
    assert (external.cohort.patients, external.details["overlap"]) == (300, 0)


@pytest.mark.parametrize("blank", ["missing", "NULL", "999999"])
def test_rows_without_an_identifier_are_neither_one_patient_nor_overlap(blank):
    def numbered(first, seed):
        patient = [blank] * 12 + [str(first + 7 * row) for row in range(288)]
        return simulate.patients(300, seed).assign(patient=patient)

    external = studied(numbered(1000, 0), group="patient", external=numbered(5000, 1)).external
    assert (external.cohort.patients, external.details["overlap"]) == (300, 0)


def test_repeated_patients_do_not_narrow_the_interval(model):
    new = simulate.patients(150, seed=1)
    once, often = (validate(model, pd.concat([new] * k)).validation for k in (1, 4))
    assert often.cohort.patients == 150
    assert often.auc.error == pytest.approx(once.auc.error, rel=0.15)
    visits = pd.concat([new.assign(patient=new.patient + f"_{k}", age=new.age + k) for k in (0, 1)])
    grouped = validate(model, visits, group="patient", group_pattern="^(.+)_")
    assert grouped.validation.cohort.patients == 150


def test_the_command_writes_a_report_and_keeps_patients_private(model, tmp_path, capsys):
    new = simulate.patients(200, seed=1)
    new.loc[:2, "outcome"], new.loc[3, "age"] = None, 9000
    new.to_csv(table := tmp_path / "new.csv", index=False)
    model.save(path := tmp_path / "model.workup")
    command(path, table, out=(out := tmp_path / "out"), subgroup=("sex",))
    assert "On 196 new patients" in capsys.readouterr().out
    summary = json.loads((out / "summary.json").read_text())
    assert summary["external"]["flow"]["could not be scored"] == 1
    assert [f["columns"] for f in summary["findings"] if f["code"] == "unscored-rows"] == [["age"]]
    assert [row["group"] for row in summary["subgroups"]] == ["female", "male"]
    assert pd.read_csv(out / "private/predictions.csv").patient.tolist() == new.patient.tolist()
    shared = [p for p in out.rglob("*.*") if "private" not in p.relative_to(out).parts]
    assert {".html", ".csv", ".svg"} <= {p.suffix for p in shared}
    assert not [p for p in shared if b"P1-00" in p.read_bytes()]


def test_a_report_saved_alone_points_to_no_files(model, tmp_path):
    validate(model, simulate.patients(100, seed=1)).report(path := tmp_path / "alone.html")
    assert "tables/external" not in path.read_text(encoding="utf-8")


def test_validation_never_replaces_a_runs_results(model, tmp_path):
    (tmp_path / "config.toml").write_text("")
    with pytest.raises(OutputError, match="results of a run"):
        validate(model, simulate.patients(seed=1), out=tmp_path)


def test_a_bad_external_table_is_refused_before_any_fit(training):
    new = simulate.patients(seed=1)
    for bad, words in (
        (new.drop(columns="outcome"), "outcome column"),
        (new.drop(columns="age"), "lacks 'age'"),
        (new.assign(outcome="No"), "0 with 'Yes'"),
    ):
        with pytest.raises(DataError, match=words):
            planned(training, external=bad)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": "smoker"}, "neither dates nor numbers"),
        ({"time": "same"}, "do not hold five"),
        ({"site": "patient"}, "two groups"),
        ({"site": "sick"}, "no site can be left out"),
        ({"subgroup": "patient"}, "two groups"),
        ({"subgroup": "Outcome"}, "names the outcome"),
        ({"subgroup": "sax"}, "Did you mean 'sex'"),
        ({"baseline": "smoker"}, "--ordinal"),
        ({"baseline": "same"}, "constant"),
    ],
    ids=str,
)
def test_a_bad_column_is_refused_before_any_fit(training, options, words):
    with pytest.raises(OptionError, match=words):
        planned(training.assign(same=2020, sick=training.outcome), **options)


def test_the_latest_patients_are_scored_by_a_model_of_the_earlier(training):
    seen = np.random.default_rng(0).permutation(pd.date_range("2015-01-01", periods=600, freq="3D"))
    table = training.assign(seen=seen)
    latest = table.seen > table.seen.quantile(0.75)
    before, after = (
        studied(t, time="seen", sensitivity=0.9) for t in (table, scrambled(table, latest))
    )
    assert "seen" not in before.context.cohort.schema.names
    assert before.temporal.cohort.patients == latest.sum()
    risks = [each.temporal.predictions.records[0].predicted for each in (before, after)]
    np.testing.assert_array_equal(*risks)
    assert before.temporal.threshold == after.temporal.threshold
    assert (before.temporal.change, after.temporal.change) == ("similar", "lower")


def test_a_patient_never_straddles_the_time_or_a_site():
    table = simulate.patients(200).assign(year=2010 + np.arange(200) % 8, ward=["a", "b"] * 100)
    returns = table[:60].assign(year=lambda t: t.year + 3, ward="c")
    context, _ = planned(pd.concat([table, returns]), group="patient", time="year", site="ward")
    year, patient = context.reading.values("year"), context.cohort.patient
    fold = splits.by_time(year, context.cohort).fold
    assert year[fold.train].max() < year[fold.test].min()
    folds = [fold for experiment in plan(context) for fold in experiment.resampling.folds]
    assert len(folds) == 4
    assert not any(set(patient[f.train]) & set(patient[f.test]) for f in folds)


def test_each_site_is_scored_as_an_external_table_would_be():
    table = simulate.patients(900).assign(hospital=np.repeat([1, 2, 3], 300))
    table = scrambled(table, table.hospital == 3)
    evidence = studied(table, site="hospital")
    sites, rest = evidence.sites.frame(), table[table.hospital < 3].drop(columns="hospital")
    alone = studied(rest, external=table[table.hospital == 3]).external
    assert sites.auc[2] == pytest.approx(alone.auc.value)
    assert sites.reading.str.contains("lower AUC").tolist() == [False, False, True]
    assert evidence.sites.pooled.i2 > 0.8
    assert "site-differs" in codes(evidence, "warning")
    assert len(evidence.plot().axes) == 1


def test_a_subgroup_that_fares_worse_is_found_and_a_small_one_is_not_judged():
    table = simulate.patients(1000)
    table["origin"] = np.select([table.index < 24, table.index < 300], ["c", "b"], "a")
    evidence = studied(scrambled(table, table.origin == "b"), subgroup=["origin", "age"])
    origin, age = (groups.frame() for groups in evidence.subgroups)
    assert [text[:11] for text in origin.reading] == ["", "a lower AUC", "too small t"]
    assert "origin" in evidence.context.cohort.schema.names
    cut = int(age.group[0].removeprefix("under "))
    assert age.patients[0] == (table.age < cut).sum()
    assert age.patients.sum() == 1000


def test_groups_that_are_all_too_small_get_no_empty_figure(model):
    new = simulate.patients(60, seed=1).assign(ward=list("abcdefghij") * 6)
    page = validate(model, new, subgroup="ward").page()
    assert "subgroups" in page.tables
    assert "subgroups" not in page.figures


def test_groups_drawn_by_lot_seldom_differ():
    lots = np.random.default_rng(0).choice(list("abcd"), (800, 20))
    lots = pd.DataFrame(lots).add_prefix("lot")
    evidence = studied(simulate.patients(800).join(lots), subgroup=list(lots), drop=list(lots))
    assert sum(bool(groups.differing) for groups in evidence.subgroups) <= 3


def test_the_gain_over_a_score_is_paired_whichever_way_the_score_runs(training):
    table = training.assign(score=training.age // 10)
    table.loc[:49, "score"] = None
    up, down = (
        studied(t, baseline="score", holdout=0.5) for t in (table, table.assign(score=-table.score))
    )
    [fold] = up.comparison.resampling.folds
    held = table.iloc[fold.test].dropna()
    auc = up.baseline.measures["auc"]
    assert auc["score"].value == pytest.approx(roc_auc_score(held.outcome == "Yes", held.score))
    assert auc["difference"].error < np.hypot(auc["model"].error, auc["score"].error)
    assert down.baseline.gain.value == pytest.approx(up.baseline.gain.value)
    assert "The model beats score" in studied(table, baseline="score").baseline.verdict
    assert up.baseline.patients == len(held)


def test_the_four_heart_sites(shared):
    path = shared / "data/heart_four_sites.csv"
    sites = studied(path, target="HeartDisease", positive=[1, 2, 3, 4], site="dataset").sites
    assert len(sites.measures) == 4
    assert sites.pooled.value < sites.expected.value


def test_miscalibration_is_a_subgroups_only_if_the_others_are_free_of_it(model):
    new = simulate.patients(1000, seed=1)
    everyone = new.assign(glucose=new.glucose + 15)
    women = new.assign(glucose=new.glucose + 20 * (new.sex == "female"))
    shared, own = (validate(model, t, subgroup="sex").subgroups[0] for t in (everyone, women))
    assert not shared.differing
    assert own.differing == "female has risks that are too high"


def test_a_score_or_a_time_may_be_a_category_in_a_given_order(training):
    band = pd.cut(training.glucose, [0, 105, 125, 999], labels=False)
    table = training.assign(grade=np.array(["green", "amber", "red"])[band])
    table["wave"] = np.repeat(["pilot", "main", "extension"], 200)
    orders = ["grade=green,amber,red", "wave=pilot,main,extension"]
    named = studied(table, baseline="grade", time="wave", ordinal=orders)
    numbered = studied(training.assign(grade=band), baseline="grade")
    assert named.baseline.summary()["auc"] == pytest.approx(numbered.baseline.summary()["auc"])
    assert named.temporal.details["from"] == "extension"
    with pytest.raises(OptionError, match="does not list 'red'"):
        planned(table, baseline="grade", ordinal="grade=green,amber")


def test_a_failure_elsewhere_leads_the_first_screen(training):
    new = simulate.patients(300, seed=1)
    result = workup.run(training, **USUAL, jobs=1, external=scrambled(new, new.index))
    assert result.sentences[1].startswith("The model did worse on another table")
    large = f"AUC on another table</span> <strong>{result.evidence.external.auc.value:.2f}<"
    assert large in result.page().html
    assert result.model.card["setback"] == result.sentences[1]
    assert studied(training, external=new).setback is None
    assert studied(training, external=training).setback is None


def test_a_signal_that_is_only_the_site_is_a_setback():
    rng, site = np.random.default_rng(0), np.repeat([0, 1, 2, 3], 150)
    sick = rng.random(600) < np.array([0.1, 0.3, 0.7, 0.9])[site]
    table = pd.DataFrame({"assay": site + rng.normal(0, 0.2, 600), "site": site, "outcome": sick})
    result = workup.run(table, **USUAL, jobs=1, site="site")
    evidence = result.evidence
    assert "AUC at sites that it had not seen</span>" in result.page().html
    assert evidence.setback.auc.low == evidence.sites.pooled.low
    assert evidence.comparison.headline.value > 0.75
    assert "sites" in evidence.setback.where
    assert evidence.setback.auc.value == pytest.approx(0.5, abs=0.1)


def test_the_training_patients_get_no_figure_in_large_type(model, training):
    result = validate(model, training, training=training)
    assert 'class="score"' not in result.page().html
    assert "net benefit" not in result.verdict


def test_the_outcomes_of_a_tiny_site_cannot_be_had_by_subtraction(training):
    ward = np.select([training.index < 3, training.index < 250], ["tiny", "a"], "b")
    sites = studied(training.assign(ward=ward), site="ward").sites.frame()
    assert sites.group.tolist() == ["a", "b"]
    assert sites.events.isna().any()


def test_offsets_of_several_outcomes_do_not_cancel():
    def graded(seed, raised):
        table = simulate.patients(600, seed)
        noisy = table.glucose + np.random.default_rng(seed).normal(0, 15, 600)
        grade = pd.cut(noisy, [0, 100, 125, 999], labels=["a", "b", "c"]).astype(str)
        return table.assign(outcome=grade, glucose=table.glucose + raised * (table.sex == "male"))

    [groups] = validate(analysed(graded(0, 0))[1], graded(1, 20), subgroup="sex").subgroups
    female, male = groups.frame().intercept.abs()
    assert male > 1 > female
    assert "too high (outcome = c)" in groups.differing


def test_matched_pairs_count_under_both_outcomes():
    table = simulate.patients(900).drop(columns="patient")
    sides = [table[table.outcome == label][:150] for label in ("Yes", "No")]
    pair = np.arange(150)
    pairs = pd.concat([s.assign(pair=pair, ward=pair % 3, year=2010 + pair % 4) for s in sides])
    options = {"site": "ward", "time": "year", "subgroup": "ward", "baseline": "age"}
    evidence = studied(pairs, group="pair", studies=["stability"], **options)
    assert evidence.size.riley["prevalence"] == 0.5
    assert evidence.size.riley["needed"] < 1000
    assert evidence.cohort.characteristics.iloc[0, -2:].tolist() == ["150", "150"]
    assert evidence.sites.frame()[["patients", "events"]].eq(50).all(axis=None)
    assert evidence.odds_ratios.is_refitted
    assert evidence.learning
    assert evidence.instability
