"""A model on another table."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import kstest
from sklearn.metrics import roc_auc_score

from tests import simulate
from tests.runs import analysed, studied
from tests.studies.validation.support import codes, scrambled
from workup.api.validate import validate
from workup.checks import novelty
from workup.cli.validate import validate as command
from workup.core.errors import DataError, OutputError
from workup.core.schema import Column
from workup.reading.profile import Profile, Rule
from workup.report.card import statements
from workup.studies.validation.resemblance import by_chance
from workup.studies.validation.saved import TOO_ALIKE


def test_the_figures_agree_with_other_libraries(model):
    new = simulate.patients(400, seed=1)
    measures = validate(model, new).validation.scores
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
    assert set(result.validation.shifted) == ({"glucose", "crp"} if with_training else {"glucose"})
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
    assert result.validation.score.value == validate(model, new).validation.score.value
    assert "overlap" in codes(result, "warning")


def test_most_of_the_training_table_is_no_validation(model, training):
    result = validate(model, training[1:], training=training)
    assert result.verdict.startswith("This is no validation")


def test_the_training_table_with_fewer_digits_is_no_validation(model, training):
    rounded = training.assign(bmi=np.floor(training.bmi + 0.5))
    assert validate(model, rounded, training=training).verdict.startswith("This is no validation")


@pytest.mark.parametrize("rows", [slice(1, None), slice(150, None)], ids=str)
def test_a_part_of_the_training_table_is_refused_without_that_table(model, training, rows):
    with pytest.raises(DataError, match="seems to have been trained on these patients"):
        validate(model, training[rows])


def test_other_patients_are_as_near_to_training_as_chance_allows_and_its_halves_nearer():
    rng, rules = np.random.default_rng(0), (Rule(),) * 10
    columns = [Column(str(j)) for j in range(10)]
    others, halves = [], []
    for _ in range(100):
        x = rng.normal(size=(900, 10)) + 0.7 * rng.normal(size=(900, 1))
        x[:, :2] = x[:, :2] > 0.5
        x[rng.random(900) < 0.2, 2] = np.nan
        profile = Profile((), rules, novelty.learn(x, np.arange(600), columns, rules))
        others.append(by_chance(profile, 600, x, np.arange(600, 900)))
        halves.append(by_chance(profile, 600, x, np.arange(300)))
    assert kstest(others, "uniform", alternative="greater").pvalue > 0.01
    assert np.mean(np.array(halves) < TOO_ALIKE) > 0.85


def test_the_headline_is_conditional_unless_overlap_was_ruled_out(model, training):
    new = simulate.patients(200, seed=1)
    assert "only if none of them was in training" in validate(model, new).sentences[0]
    assert "only if" not in validate(model, new, training=training).sentences[0]


def test_gaps_as_common_as_in_training_are_no_shift():
    def gappy(seed):
        table = simulate.patients(400, seed)
        return table.assign(bmi=table.bmi.mask(np.arange(400) % 4 == 0))

    assert not validate(analysed(gappy(0)).model, gappy(1)).validation.shifted


def test_strangers_with_the_same_few_values_are_neither_one_patient_nor_overlap():
    def coarse(seed):
        table = simulate.patients(600, seed)
        flags = {name: table[name] > table[name].median() for name in ("glucose", "bmi", "crp")}
        return table[["age", "sex", "outcome"]].assign(**flags)

    found = validate(analysed(coarse(0)).model, coarse(1), training=coarse(0)).validation
    assert (found.cohort.patients, found.data.overlapping) == (600, 0)


@pytest.mark.parametrize("is_older", [False, True])
def test_the_training_table_is_refused_however_it_was_saved(model, training, tmp_path, is_older):
    if is_older:
        model = replace(model, card=replace(model.card, fingerprint=""))
    moved = training.sample(frac=1, random_state=0).iloc[:, ::-1].drop(columns="patient")
    moved.to_csv(path := tmp_path / "again.csv", index=False, sep=";", decimal=",")
    for table, known in ((training, None), (training, training), (path, None)):
        with pytest.raises(DataError, match="the one that the model was trained on"):
            validate(model, table, training=known)
    assert validate(model, simulate.patients(600, seed=1)).validation.is_independent


def test_a_run_refuses_its_own_table_as_external(training):
    with pytest.raises(DataError, match="the one that the model was trained on"):
        studied(training, external=training[::-1])


def test_an_oversampled_training_table_is_known_with_its_added_rows(shared):
    table = pd.read_csv(shared / "cases/research/smoted.csv")
    with pytest.raises(DataError, match="the one that the model was trained on"):
        validate(analysed(table).model, table)


def test_a_reversed_outcome_is_no_coin_toss(model, training):
    new = simulate.patients(300, seed=1).replace({"outcome": {"Yes": "No", "No": "Yes"}})
    result = validate(model, new)
    for said in (result.verdict, statements(analysed(training, external=new).model)["setback"]):
        assert "check the outcome's coding" in said
        assert "coin" not in said
    assert "means what it did in training" in result.findings[0].advice


@pytest.mark.parametrize(("slope", "intercept"), [(0.86, 0), (1.12, 0), (1, 0.15), (1, 0)])
def test_calibration_is_cleared_only_where_both_intervals_hold_the_ideal(model, slope, intercept):
    new, rng = simulate.patients(8000, seed=1), np.random.default_rng(0)
    odds = intercept + slope * logit(model.predict(new).risk)
    result = validate(
        model, new.assign(outcome=np.where(rng.random(8000) < expit(odds), "Yes", "No"))
    )
    scores = result.validation.scores
    holds = all(
        scores[n].low <= ideal <= scores[n].high for n, ideal in (("slope", 1), ("intercept", 0))
    )
    assert ("No miscalibration" in result.verdict) == holds == ((slope, intercept) == (1, 0))


def test_a_population_that_differs_can_be_validated(model, training):
    new = simulate.patients(300, seed=1).assign(crp=lambda table: table.crp / 10)
    with pytest.raises(DataError, match="--differs crp"):
        validate(model, new)
    assert validate(model, new, differs="crp").validation.cohort.patients == 300
    assert (
        studied(training, external=new, differs="crp").validations.external.cohort.patients == 300
    )


def test_a_part_of_the_training_table_does_not_rule_out_overlap(model, training):
    with pytest.raises(DataError, match="seems to have been trained"):
        validate(model, training[100:], training=training[:100])
    result = validate(model, simulate.patients(200, seed=1), training=training[:100])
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

    external = studied(coarse(0), external=coarse(1)).validations.external
    assert (external.cohort.patients, external.data.overlapping) == (300, 0)


def test_strangers_who_agree_in_a_short_models_predictors_are_kept():
    def table(rows, seed):
        made = simulate.patients(rows, seed)
        signs = np.random.default_rng(seed + 50).random((2, rows)) < 0.2
        made = made[["age", "sex", "smoker", "glucose", "outcome"]].round({"age": 0})
        return made.assign(pain=signs[0], cough=signs[1])

    training, new = table(900, 0), table(400, 1)
    model = analysed(training, predictors="age,sex,smoker,pain,cough").model
    alone = validate(model, new.drop(columns="glucose"), training=training).validation
    assert (alone.cohort.patients, alone.data.overlapping) == (400, 0)
    mixed = validate(model, pd.concat([training[:40], new]), training=training).predictions
    assert mixed.in_training[:40].all()
    assert mixed.in_training[40:].sum() <= 8


@pytest.mark.parametrize("blank", ["missing", "NULL", "999999"])
def test_rows_without_an_identifier_are_neither_one_patient_nor_overlap(blank):
    def numbered(first, seed):
        patient = [blank] * 12 + [str(first + 7 * row) for row in range(288)]
        return simulate.patients(300, seed).assign(patient=patient)

    external = studied(
        numbered(1000, 0), group="patient", external=numbered(5000, 1)
    ).validations.external
    assert (external.cohort.patients, external.data.overlapping) == (300, 0)


def test_repeated_patients_do_not_narrow_the_interval(model):
    new = simulate.patients(150, seed=1)
    once, often = (validate(model, pd.concat([new] * k)).validation for k in (1, 4))
    assert often.cohort.patients == 150
    assert often.score.error == pytest.approx(once.score.error, rel=0.15)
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


def test_the_training_patients_get_no_figure_in_large_type(model, training):
    result = validate(model, training[1:], training=training)
    assert 'class="score"' not in result.page().html
    assert "net benefit" not in result.verdict


def test_coarse_rows_of_a_few_patients_are_not_overlap():
    def visits(seed):
        table = simulate.patients(400, seed)
        coarse = table[["sex", "smoker", "outcome"]].assign(band=table.glucose // 10)
        return coarse.assign(patient=[f"P{seed}-{row // 10}" for row in range(400)])

    external = studied(visits(0), group="patient", external=visits(1)).validations.external
    assert external.data.overlapping == 0
