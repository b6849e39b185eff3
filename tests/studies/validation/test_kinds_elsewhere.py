"""Every validation, for every kind of outcome; and a first screen that agrees with itself."""

import re

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from scipy.special import expit, logit
from sklearn.metrics import mean_absolute_error

import workup
from tests import simulate
from tests.runs import analysed, planned, studied
from tests.studies.validation.support import KINDS, codes, scrambled
from workup.core.errors import OptionError
from workup.report.blocks import Figure, Table, Text


def words_of(sections):
    said = [section.lead for section in sections]
    for block in (block for section in sections for block in section.blocks):
        said += [block.text] if isinstance(block, Text) else []
        said += [block.caption] if isinstance(block, Figure | Table) else []
    return " ".join(said)


@pytest.mark.parametrize("kind", KINDS)
def test_each_validation_finds_the_shift_that_is_there(kind):
    make, options = KINDS[kind]
    parts = [make(300, seed, 1.0 * (seed == 3)).assign(site=f"s{seed}") for seed in (1, 2, 3)]
    table = pd.concat(parts, ignore_index=True).assign(year=2010 + np.arange(900) % 8)
    asked = {"site": "site", "time": "year", "subgroup": "sex", "external": make(300, 4, -1.0)}
    if kind != "three classes":
        table["old"], table["rival"] = table.bmi, table.glucose // 10
        asked["baseline"] = ["old", "rival"]
    result = analysed(table, **options, **asked)
    evidence = result.evidence
    assert "too high" in evidence.elsewhere["external"].on_calibration
    assert "too low" in evidence.sites.groups.frame().reading[2]
    assert not evidence.validations.temporal.fell
    assert ("events" in evidence.sites.groups.frame()) == (kind not in ("a number", "ordered"))
    if evidence.baselines:
        assert evidence.baselines[0].primary["difference"].low > 0
        assert abs(evidence.baselines[1].primary["difference"].value) < 0.03
    said = words_of(evidence.sections[:-1]) + " ".join(f.message for f in evidence.findings())
    assert "nan" not in said.split()
    if kind == "a number":
        assert not re.findall(r"risk|threshold|benefit|rarest|[Ee]vents|had it", said)


def test_what_was_observed_by_a_horizon_allows_for_censoring():
    make, options = KINDS["a time"]
    model, new = analysed(make(400, 0), **options).model, make(400, 1, 0.8)
    risk = 1 - KaplanMeierFitter().fit(new.years, new.outcome == "relapsed").predict(5)
    [said] = re.findall(r"against ([\d.]+)% observed", workup.validate(model, new).verdict)
    assert float(said) == pytest.approx(100 * risk, abs=0.15)


def test_the_latest_patients_suggest_a_horizon_that_they_reach():
    make, options = KINDS["a time"]
    table = make(800, 0).assign(year=2010 + np.arange(800) % 12)
    left = 2022 - table.year
    table["outcome"] = table.outcome.mask(table.years > left, "alive")
    table["years"] = table.years.clip(upper=left)
    with pytest.raises(OptionError, match="followed until 5 years: try --horizon") as refusal:
        planned(table, time="year", **options)
    earlier = float(refusal.value.hint.split()[-1].rstrip("."))
    assert studied(table, time="year", **options | {"horizon": earlier}).validations.temporal


@pytest.mark.parametrize("kind", ["a number", "ordered"])
def test_patients_who_lack_one_end_of_the_scale_are_still_scored(kind):
    make, options = KINDS[kind]
    model, new = analysed(make(400, 0), **options).model, make(400, 1)
    new = new[new.outcome > new.outcome.quantile(0.45)]
    found = workup.validate(model, new, subgroup="sex")
    assert found.validation.cohort.counts[0] == 0
    assert found.frame().value.notna().all()
    assert found.subgroups[0].frame().slope.notna().all()
    assert found.page().figures


def test_a_formula_for_a_number_is_also_judged_as_supplied():
    make, options = KINDS["a number"]
    table = make(400, 0).assign(formula=lambda t: t.glucose - 48)
    found = studied(table, baseline="formula", **options).baseline
    expected = mean_absolute_error(table.outcome, table.formula)
    assert found.as_supplied["mae"]["score"].value == pytest.approx(expected)
    assert "its predictions are too high" in found.verdict


def test_a_published_risk_is_not_judged_at_a_horizon_that_nobody_chose():
    make, options = KINDS["a time"]
    table = make(400, 0).assign(published=lambda t: expit((t.glucose - 115) / 15 - 0.3))
    assert studied(table, baseline="published", **options).baseline.supplied
    unasked = studied(table, baseline="published", **options | {"horizon": ()}).baseline
    assert unasked.supplied is None
    assert "--horizon" in unasked.verdict


def test_rotterdam_on_germany_is_the_same_both_ways(shared):
    germany = shared / "data/breast_germany.csv"
    given = {"target": "rfs", "horizon": 5, "models": ["cox"], "external": germany}
    result = analysed(shared / "data/breast_rotterdam.csv", **given)
    within, after = result.evidence.elsewhere["external"], workup.validate(result.model, germany)
    pd.testing.assert_frame_equal(within.frame(), after.frame())
    assert "against 50.8% observed" in after.verdict
    assert 0.66 < after.validation.score.value < 0.76


def test_a_bent_curve_is_not_cleared_by_its_slope_and_intercept(model):
    new = simulate.patients(4000, seed=1)
    risk = model.predict(new).risk
    truth = expit(logit(risk) + 0.9 * np.cos(1.3 * (logit(risk) + 0.3)) - 0.2)
    had = np.random.default_rng(0).random(4000) < truth
    found = workup.assess(new.assign(outcome=had, risk=risk), "outcome", "risk")
    line = workup.validate(model, new.assign(outcome=np.where(had, "Yes", "No")), update=True)
    assert found.scores["ici"].low > 0
    assert [fault.way for fault in line.update.after.miscalibration] == ["bent"]
    assert "still" in line.update.verdict


def test_nobody_is_told_to_expect_a_figure_that_fell_elsewhere(training):
    new = simulate.patients(300, seed=1)
    result = analysed(training, external=scrambled(new, new.index))
    assert result.sentences[1].startswith("The model did worse")
    assert "expect" not in result.sentences[2].lower()
    assert f"{result.model.card.headline.value:.2f}" in result.sentences[2]


def test_a_strong_predictor_is_not_said_to_carry_a_result_that_stands_without_it():
    rng = np.random.default_rng(0)
    had = rng.random(600) < 0.5
    table = pd.DataFrame(rng.normal(size=(600, 9)) + had[:, None] * [1.7, *[0.7] * 8])
    result = analysed(table.add_prefix("x").assign(outcome=had))
    [without] = result.comparison.without_columns.values()
    assert without.value > result.comparison.headline.value - 0.07
    [said] = [f.message for f in result.findings if f.code == "dominant-column"]
    assert "result" not in said


def test_a_group_wholly_under_the_overall_figure_is_explained():
    [groups] = studied(KINDS["two classes"][0](1500, 0), subgroup="glucose").subgroups
    frame = groups.frame()
    under = frame[(frame.high < groups.overall.value) & ~frame.reading.str.contains("lower")]
    assert len(under)
    assert all(f"“{row.group}” ({row.auc:.2f})" in groups.verdict for row in under.itertuples())


def test_rows_and_patients_add_up(model):
    new = simulate.patients(199, seed=1)
    new = pd.concat([new, new[-1:]], ignore_index=True)
    new.loc[0, "age"] = 9000
    found = workup.validate(model, new)
    assert found.verdict.startswith("On 198 new patients (199 rows)")
    assert {"unscored-rows", "rows-joined"} <= codes(found)


def test_events_that_table_one_prints_are_not_called_hidden(training):
    gaps = np.append(
        *(training.index[training.outcome == k][:n] for k, n in (("No", 6), ("Yes", 2)))
    )
    evidence = studied(training.assign(sex=training.sex.drop(gaps)), subgroup="sex")
    frame, table = evidence.subgroups[0].frame().set_index("group"), evidence.cohort.characteristics
    for level in ("female", "male"):
        [printed] = table[table["Shown as"].str.startswith(level)]["outcome = Yes"]
        assert printed.startswith(f"{frame.events[level]} (")
    assert pd.isna(frame.events["not recorded"])


def test_bad_news_is_not_shown_in_the_colour_of_good(model, training):
    new = simulate.patients(600, seed=1)
    fell = workup.validate(model, scrambled(new, new.index < 270))
    assert fell.validation.fell
    assert fell.validation.beats_chance
    alike = simulate.patients(400, seed=1)
    unreal = workup.validate(model, training[1:], training=training)
    pages = [each.page().html for each in (fell, unreal, workup.validate(model, alike))]
    assert ['class="verdict none"' in page for page in pages] == [True, True, False]
