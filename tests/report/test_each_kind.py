"""What the shared sections say of each kind of outcome, against counts made from the table."""

import csv
import io
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import workup
from tests.contracts.tables import TABLES
from tests.outcomes.time import followed
from tests.runs import STABILITY, analysed, planned
from tests.simulate import patients
from workup.core.estimate import Interval
from workup.report.blocks import Table
from workup.report.cells import Number
from workup.report.cover import Gauge
from workup.report.sections.methods import Methods
from workup.studies.description import Description


@cache
def result_of(kind):
    table, options = TABLES[kind]
    return analysed(table(300), **options | STABILITY)


def methods_of(result):
    return " ".join(Methods(result.evidence).paragraphs)


def test_table_one_parts_the_censored_from_the_event_free():
    table = TABLES["competing events"][0](300)
    early = table.years <= 5
    groups = {
        "Event by 5 years": early & (table.status == "relapsed"),
        "Competing event by 5 years": early & (table.status == "died"),
        "Event-free at 5 years": ~early,
        "Censored before 5 years": early & (table.status == "alive"),
    }
    cohort = result_of("competing events").evidence.cohort
    shown = cohort.characteristics.set_index(["Characteristic", "Shown as"])
    assert list(shown) == ["All", *groups]
    for head, rows in groups.items():
        assert shown[head]["Patients", "n"] == str(rows.sum())
        assert (
            float(shown[head]["age", "median (quartiles)"].split()[0]) == table.age[rows].median()
        )
    assert cohort.flow.patients.tolist()[-4:] == [rows.sum() for rows in groups.values()]
    assert {*cohort.histograms.outcome} == {head.lower() for head in groups}
    known = ~groups["Censored before 5 years"]
    expected = np.corrcoef(table.age[known], groups["Event by 5 years"][known])[0, 1]
    assert cohort.matrices[0].status.age == pytest.approx(expected)


@pytest.mark.parametrize("state", ["alive", "died"])
def test_a_state_of_under_five_patients_is_never_a_group(state):
    table = followed.table(300, competing=True)
    few = table.index[(table.years < 5) & (table.status == state)]
    options = TABLES["competing events"][1]
    description = Description(planned(table.drop(few[3:]), **options).setup.dataset)
    assert description.patients.counts.min() >= 5
    assert description.patients.counts.sum() == 300 - len(few[3:])
    assert "no event seen by 5 years" in description.groups
    assert not any("event-free" in label for label in description.groups)


def test_a_number_is_described_as_itself():
    table, cohort = TABLES["a number"][0](300), result_of("a number").evidence.cohort
    shown = cohort.characteristics.set_index(["Characteristic", "Shown as"])
    assert list(shown) == ["All"]
    mean, sd = map(float, re.findall(r"[\d.]+", shown.All["outcome", "mean (SD)"]))
    assert (mean, sd) == pytest.approx((table.outcome.mean(), table.outcome.std()), abs=0.5)
    assert "outcome" not in {*cohort.flow.stage}
    assert cohort.histograms.groupby("column").patients.sum()["outcome"] == 300
    assert cohort.matrices[0].outcome.age == pytest.approx(table.outcome.corr(table.age))


@pytest.mark.parametrize("kind", TABLES)
def test_private_predictions_hold_the_outcome_as_recorded(kind):
    (table, options), found = TABLES[kind], result_of(kind).predictions
    rows = table(300).iloc[found.row - 1]
    assert found.outcome.tolist() == rows[options["target"]].tolist()
    if "followup" in options:
        assert found.followup.tolist() == pytest.approx(rows.years.tolist())


@pytest.mark.parametrize(
    ("kind", "said", "unsaid"),
    [
        ("two classes", ["had the outcome (outcome = Yes)", "frequency of the outcome"], []),
        (
            "a time",
            ["5 years (as we specified)", "first 7.5 years", "(the Kaplan–Meier risk by 5 years)"],
            ["had the outcome", "frequency", "cox regression", "classes", "competing"],
        ),
        (
            "competing events",
            ["status = died was a competing event", "Aalen–Johansen risk", "Each cause"],
            ["had the outcome", "frequency", "classes"],
        ),
        ("a number", ["median was", "marginal likelihood"], ["risk", "decision", "under", "class"]),
        ("ordered classes", ["rise in that order", "median level"], ["likeliest", "frequency"]),
    ],
)
def test_the_methods_speak_of_their_own_kind(kind, said, unsaid):
    text = methods_of(result_of(kind))
    common = ["line fitted to its held-out", "a different patient", "No model was tuned"]
    assert [words for words in (*said, *common) if words not in text] == []
    assert [words for words in unsaid if words in text] == []
    if kind != "two classes":
        assert "against all the others" not in repr(
            result_of(kind).comparison.sections[1].blocks[0]
        )


def test_the_methods_state_what_was_chosen_for_the_user():
    table = followed.table(200).assign(crp=lambda t: t.crp.astype(str).mask(t.crp < 2, "<2"))
    options = TABLES["a time"][1] | {"horizon": (), "recalibrate": False}
    text = methods_of(analysed(pd.concat([table, table[:60]]), **options))
    assert "Rows that shared their patient were joined as one patient." in text
    assert "(set before any model was fitted" in text
    assert "In crp, a value below a limit of detection" in text
    assert "recalibrated" not in text


def test_a_numbers_instability_is_that_of_least_squares():
    """A fitted mean has a variance of sigma² times its parameters over n, on average."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4))
    table = pd.DataFrame(x).add_prefix("x").assign(outcome=50 + x @ [6, 4, 3, 2])
    table["outcome"] += rng.normal(0, 5, 400)
    result = analysed(table, models=["linear"], effort="standard", **STABILITY)
    found = result.evidence.stability.numbers.instability
    assert found.shift == pytest.approx(np.sqrt(2 / np.pi) * 5 * np.sqrt(5 / 400), rel=0.25)
    assert (result.model.range, found.disagreement) == (None, None)
    assert found.bands.patients.min() >= 20
    assert f"would move by {found.shift:.3f} on average" in result.evidence.on_instability


def test_a_wild_number_is_left_out_for_what_it_is():
    table = TABLES["a number"][0](200)
    table.loc[3, "outcome"] = 61_000
    evidence = analysed(table, models=["linear"]).evidence
    assert evidence.cohort.flow.detail[1] == "an outcome far beyond all others"
    assert evidence.choice.dataset.odd_cells.iloc[0].tolist()[::3] == [4, "wild outcome"]


def test_a_number_has_no_follow_up_to_be_censored():
    table = TABLES["a number"][0](200).assign(Time=np.arange(200) % 40 * 2)
    found = workup.check(table, target="outcome")
    assert found.excluded["Time"] == "known-later"
    assert "censored" not in repr(found)


def test_none_some_and_marked_are_a_scale():
    table = patients(90).assign(outcome=["Some", "Marked", "None"] * 30)
    levels = workup.check(table, target="outcome").summary()["data"]["outcome"]["levels"]
    assert levels == ["None", "Some", "Marked"]


def test_one_rare_level_costs_no_fold():
    table, options = TABLES["ordered classes"]
    rows = table(200)
    rows = rows.drop(rows.index[rows.outcome == "severe"][6:])
    assert planned(rows, **options).setup.resampling.scheme.folds == 5


def test_a_regression_is_limited_by_what_its_kind_learns_from():
    small = analysed(TABLES["a number"][0](16).drop(columns="smoker"), models=["linear"])
    assert small.evidence.odds_ratios.frame.low.notna().all()
    assert "rarest" not in repr(small.evidence.odds_ratios.blocks)
    events = (TABLES["competing events"][0](300).status == "relapsed").sum()
    assert result_of("competing events").evidence.odds_ratios.events == events


def test_a_model_is_a_tie_exactly_where_its_drawn_interval_holds_zero():
    marginal = 0
    for seed in range(3):
        models = ["lr", "nb", "dt", "knn", "qda", "lda", "dummy"]
        found = analysed(patients(300, seed), models=models).comparison
        others = found.frame().query("not chosen")
        holds = (others.auc_difference_low <= 0) & (others.auc_difference_high >= 0)
        assert others.tied.tolist() == holds.tolist()
        marginal += sum(found.difference(name).high < 0 for name in found.ties)
    assert marginal  # Some of these ties would have been drawn apart from zero, one at a time.


@pytest.mark.parametrize("kind", ["competing events", "ordered classes"])
def test_gaps_cannot_move_the_model_without_predictors_off_chance(kind):
    table, options = TABLES[kind]
    rows = table(300).assign(bmi=lambda t: t.bmi.mask(t.index % 4 == 0))
    found = analysed(rows, **options | {"models": [*options["models"], "dummy"]}).comparison
    assert found.entries["dummy"].scores.primary.value == pytest.approx(0.5, abs=1e-6)


def test_a_short_table_one_has_a_heading():
    blocks = result_of("two classes").evidence.cohort.section.blocks
    assert blocks[1].title == "Characteristics by outcome (Table 1)"
    assert isinstance(blocks[1].blocks[0], Table)


def test_the_first_screen_says_why_it_gives_two_frequencies():
    question = analysed(patients(), prevalence=0.04).sentences[0]
    assert "true prevalence was given as 4%" in question
    assert "prevalence" not in result_of("two classes").sentences[0]


def test_an_example_names_the_column_of_a_class_that_is_called_a_risk():
    table = patients(150)
    table["outcome"] = pd.qcut(table.glucose + table.age, 3, ["low risk", "mid risk", "high risk"])
    table["outcome"] = table.outcome.astype(str)
    result = analysed(table, studies=["explain"], keep=["glucose", "age"])
    assert "high risk of outcome = low risk" in result.explanations.examples


def test_no_figure_of_an_effect_ends_in_a_point():
    table = TABLES["a number"][0](200).assign(outcome=lambda t: t.outcome * 21)
    effects = analysed(table, models=["linear"]).evidence.odds_ratios
    cells = effects.blocks[0].shown.map(str).to_csv()
    assert re.search(r"\(\d{3} to \d{3}\)", cells)
    assert not re.search(r"\d\.(?!\d)", cells)


def test_no_cell_of_ours_needs_defusing(finished):
    assert str(Number.between(0.004, -0.01, 0.02, "+.3f")) == "0.004 (−0.010 to +0.020)"
    for path in (finished.folder / "tables").glob("*.csv"):
        rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")))
        assert [cell for row in rows for cell in row if cell.startswith("'")] == [], path.name


@pytest.mark.parametrize("low", [-7.0, -0.45, -0.02, 0.3])
def test_the_gauge_holds_any_r2(low):
    gauge = Gauge(result_of("a number").model.schema.outcome, Interval(0.4, low, 0.6))
    assert gauge.ticks[0] <= max(low, -1)
    assert (gauge.ticks[-1], len(gauge.ticks) <= 8, 0 in gauge.ticks) == (1, True, True)
    assert 0 <= float(gauge.place(low)[:-1]) < 100
