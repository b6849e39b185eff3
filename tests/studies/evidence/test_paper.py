"""The cohort's description, the logistic model written out, the methods and the checklist."""

import re
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression

from tests import simulate
from tests.studies.evidence.support import analysed, studied
from workup.report.classes import performance
from workup.report.classes.networks import sections
from workup.report.cover import Cover
from workup.report.page import lay_out
from workup.report.sections import cohort as cohort_section
from workup.report.sections import tripod
from workup.report.sections.methods import Methods


def awkward(n=300, seed=0):
    """With gaps, a code for a gap, a skewed number and an ordered category."""
    table, rng = simulate.patients(n, seed), np.random.default_rng(seed)
    table["pain"] = rng.choice(["none", "mild", "severe"], n)
    for name in ("bmi", "crp", "smoker", "sex", "pain"):
        table.loc[rng.random(n) < 0.08, name] = None
    table.loc[rng.random(n) < 0.05, "glucose"] = 0
    return table


def term_by_hand(line, patient):
    """Follows one printed line, and nothing but its words."""
    absent = r"not measured(?: \(or given as (?P<code>[\d.]+)\))?"
    if said := re.fullmatch(rf"1 if (?P<name>\w+) is {absent}, else 0", line):
        value = patient[said["name"]]
        return float(pd.isna(value) or value == float(said["code"] or "nan"))
    level = r"1 if (?P<category>\w+) is (?P<level>\w+), else 0"
    number = r"(?P<ln>ln\()?(?P<name>\w+)(?: \[(?P<ranks>.+)\])?, held within (?P<low>\S+) and (?P<high>[\d.]+)\)?"  # noqa: E501
    said = re.fullmatch(rf"(?:{level}|{number}); (?P<fill>\S+) if {absent}", line)
    value = patient[said["category"] or said["name"]]
    if pd.isna(value) or value == float(said["code"] or "nan"):
        return float(said["fill"])
    if said["level"]:
        return float(value == said["level"])
    if said["ranks"]:
        value = dict(pair.split(" = ") for pair in said["ranks"].split(", "))[value]
    held = min(max(float(value), float(said["low"])), float(said["high"]))
    return np.log(held) if said["ln"] else held


def by_hand(equation, patient):
    known = {"exp": np.exp, "ln": np.log}
    for line in equation.terms:
        symbol, words = line.split(" = ", 1)
        known[symbol] = term_by_hand(words, patient)
    exec("\n".join([*equation.sums, *equation.links]), known)
    return [value for name, value in known.items() if name.startswith("risk")]


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (2, {"recalibrate": True, "prevalence": 0.05}),
        (2, {"tune": True, "screen": 4}),
        (3, {}),
        (3, {"recalibrate": True}),
    ],
    ids=str,
)
def test_the_printed_equation_gives_the_models_risks(classes, options):
    table, new = awkward(), awkward(40, seed=1)
    if classes == 3:
        table["outcome"] = table.outcome.where((table.age < 70) | (table.outcome == "No"), "Late")
    new.loc[:3, "age"], new.loc[4:6, "crp"] = [20, 101, 25, 99], [0.1, 70, 80]
    evidence, model = analysed(table, ordinal="pain=none,mild,severe", **options)
    text = "\n".join(evidence.equation.terms)
    if "screen" not in options:
        assert all(part in text for part in ("ln(crp", "given as 0", "mild = 1", "smoker is never"))
    risks = model.predict(new).filter(regex="^risk(?!_low|_high)")
    ours = [by_hand(evidence.equation, patient) for _, patient in new.iterrows()]
    np.testing.assert_allclose(ours, risks, atol=1e-5)


def test_the_equation_is_lrs_when_another_model_is_saved():
    table = simulate.patients()
    alone = studied(table).equation
    beside = studied(table, models=["vote", "lr"], vote=["lr", "nb"]).equation
    absent = studied(table, models=["nb"]).equation
    assert alone.sums == beside.sums == absent.sums
    assert "not compared" in absent.remark
    assert not beside.remark


def test_odds_ratios_agree_with_statsmodels_in_the_tables_own_units():
    table = simulate.patients(500)[["age", "sex", "smoker", "outcome"]].assign(
        dose=np.arange(500) % 7
    )
    ratios = studied(table).odds_ratios.frame.set_index("contrast")
    terms = {
        "for each 10 more": table.age / 10,
        "male against female": table.sex == "male",
        "current against never": table.smoker == "current",
        "former against never": table.smoker == "former",
        "for each 1 more": table.dose,
    }
    resampling = sm.add_constant(pd.DataFrame(terms).astype(float))
    fit = sm.Logit(table.outcome == "Yes", resampling).fit(disp=0)
    theirs = np.exp(np.column_stack([fit.params, fit.conf_int()]))[1:]
    np.testing.assert_allclose(
        ratios.loc[list(terms), ["unpenalised", "low", "high"]], theirs, 1e-5
    )
    np.testing.assert_allclose(ratios.penalised, ratios.unpenalised, rtol=0.06)


def test_odds_ratios_own_up_to_separation_width_and_repeated_patients():
    table = simulate.patients()
    rare = np.where((table.outcome == "Yes") & (table.index < 25), "present", "absent")
    ratios = studied(table.assign(sign=rare)).odds_ratios
    assert ratios.frame.unpenalised.isna().tolist() == (ratios.frame.predictor == "sign").tolist()
    assert "Separation" in " ".join(ratios.cautions())

    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 80))).add_prefix("gene")
    wide = studied(genes.assign(outcome=table.outcome[:60])).odds_ratios
    assert wide.frame.low.isna().all()
    assert "no unpenalised refit" in " ".join(wide.cautions())

    once, thrice = (studied(pd.concat([table] * k), group="patient").odds_ratios for k in (1, 3))
    widths = [np.log(each.frame.high / each.frame.low).median() for each in (once, thrice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_table_one_counts_each_patient_once():
    table = awkward()
    table.loc[:5, "outcome"] = None
    cohort = studied(pd.concat([table, table[6:50]]), group="patient").cohort
    cells = cohort.characteristics.set_index(["Characteristic", "Shown as"])["outcome = Yes"]
    cases = table[table.outcome == "Yes"]
    males = (cases.sex == "male").sum()
    assert cells["sex", "male, n (%)"] == f"{males} ({males / cases.sex.count():.1%})"
    assert cells["bmi", "mean (SD)"] == f"{cases.bmi.mean():.1f} ({cases.bmi.std():.1f})"
    assert float(cells["age", "median (quartiles)"].split()[0]) == pytest.approx(
        cases.age.median(), abs=1
    )
    assert cohort.missing.set_index("Predictor").All.bmi.startswith(
        f"{table.bmi[6:].isna().sum()} "
    )
    assert cohort.flow.rows.tolist()[:3] == [344, 6, 338]
    assert cohort.flow.patients[2] == 294
    assert np.allclose(cohort.histograms.groupby(["column", "outcome"]).share.sum(), 1)


@pytest.fixture(scope="module")
def planted():
    table = simulate.patients(200)
    table["marker"] = np.random.default_rng(0).normal(5000, 900, 200).round(3)
    cases, others = table.index[table.outcome == "Yes"], table.index[table.outcome == "No"]
    table["<b>ward</b>"] = np.where(table.index % 2, "=1+1", "$x^$")
    table.loc[[*cases[:2], *others[:20]], "<b>ward</b>"] = "north"
    table["clinic"] = np.where(table.index < 2, "Secret", np.where(table.index < 100, "A", "B"))
    table["seen"] = pd.date_range("2019-03-07", periods=200, freq="3D")
    evidence = studied(
        table,
        studies=["stability"],
        subgroup=["<b>ward</b>", "marker"],
        site="clinic",
        time="seen",
        baseline="glucose",
    )
    early, late = sections(evidence, {}, evidence.findings)
    return table, evidence, lay_out(Cover("x"), [*early, *late]).files()


def test_nothing_shared_holds_a_patients_value_or_a_small_count(planted):
    table, evidence, files = planted
    text = "".join(content.decode() for content in files.values()) + str(evidence.summary())
    secrets = [
        *table.patient,
        *table.marker.map("{:.3f}".format),
        *table.seen.astype(str),
        "Secret",
    ]
    assert not [secret for secret in secrets if secret in text]
    ward = pd.read_csv(BytesIO(files["tables/characteristics.csv"])).tail(3)
    assert sorted(ward["outcome = Yes"].str.contains("%")) == [False, False, True]
    assert set(ward["outcome = Yes"][ward["outcome = No"] == "hidden"]) == {"hidden"}
    groups = pd.read_csv(BytesIO(files["tables/subgroups.csv"]))
    assert groups[groups.group == "north"][["events", "auc"]].isna().all(axis=None)
    bars = evidence.cohort.histograms.patients
    assert ((bars == 0) | (bars >= 5)).all()
    assert (evidence.instability.bands.patients >= 5).all()


def test_users_text_stays_text_and_every_exhibit_is_a_file(planted):
    *_, files = planted
    assert b"<b>ward" not in files["report.html"]
    figures = {"flow", "histograms", "associations", "stability", "sites", "subgroups"}
    tables = {"equation", "odds-ratios", "tripod-ai", "versions", "baseline", "temporal-shift"}
    assert {*(f"figures/{n}.svg" for n in figures), *(f"tables/{n}.csv" for n in tables)} <= {
        *files
    }


def test_the_methods_say_what_ran_and_nothing_else(planted):
    usual = " ".join(Methods(studied(simulate.patients())).paragraphs)
    fuller = " ".join(Methods(planted[1]).paragraphs)
    options = {"tune": True, "augment": "smote", "threshold": 0.2, "holdout": 0.3, "screen": 3}
    other = " ".join(Methods(studied(awkward(), **options)).paragraphs)
    for words in ("10 bootstrap refits", "2 sites", "temporal", "compared with glucose"):
        assert words in fuller
        assert words not in usual + other
    for words in (
        "tuned lr",
        "by smote",
        "recalibrated",
        "risk of 20%",
        "hold-out",
        "3 predictors",
    ):
        assert words in other
        assert words not in usual
    assert "5-fold cross-validation" in usual
    assert "No predictor value was missing" in usual


def test_the_methods_name_the_predictors_that_a_screened_model_reads():
    evidence = studied(simulate.patients(), screen=3, tune=True)
    cohort, model = evidence.context.cohort, evidence.context.final
    emptied = (np.where(column, np.nan, cohort.x) for column in np.eye(cohort.x.shape[1]))
    matters = [(model.predict(x) != model.predict(cohort.x)).any() for x in emptied]
    first, second, third = np.array(cohort.schema.names)[matters]
    assert Methods(evidence).screening.endswith(f"kept {first}, {second} and {third}.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sensitivity": 0.975}, "a sensitivity of 97.5%"),
        ({"prevalence": 0.05}, "5% (the true prevalence)"),
        ({"models": ["vote"], "vote": "lr,nb,lda", "voting": "hard"}, "50% (half of the votes)"),
        ({"models": {"own": LogisticRegression(class_weight="balanced")}}, "(own) may do so"),
        ({"baseline": "age"}, "age (used for validation)"),
        (
            {"external": pd.concat([simulate.patients()[:30], simulate.patients(seed=1)])},
            "30 (also in training) were left out",
        ),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_the_methods_follow_each_option(options, words):
    assert words in " ".join(Methods(studied(simulate.patients(), **options)).paragraphs)


def test_an_association_does_not_give_away_a_hidden_cell():
    table = simulate.patients()
    cases, others = table.index[table.outcome == "Yes"], table.index[table.outcome == "No"]
    table["sign"] = np.where(table.index.isin([*cases[:2], *others[:40]]), "present", "absent")
    for matrix in studied(table).cohort.matrices:
        assert matrix.outcome[["sign", "sex"]].isna().tolist() == [True, False]


def test_a_date_that_is_a_predictor_is_described_by_its_month():
    table = simulate.patients().assign(seen=pd.date_range("2019-01-01", periods=300))
    description = studied(table, keep="seen").cohort
    cells = description.characteristics.set_index("Characteristic")
    assert cells.All["seen"] == "2019-05 (2019-03 to 2019-08)"
    histograms = cohort_section.section(description).blocks[-1].blocks[0]
    assert "most associated" not in histograms.caption  # Every number is drawn.


def test_the_sensitivity_that_was_asked_for_is_not_rounded():
    comparison = studied(simulate.patients(), sensitivity=0.995).comparison
    assert "find 99.5% of the cases" in performance.section(comparison).blocks[0].text


def test_the_checklist_is_whole(planted):
    items = tripod.checklist(Methods(planted[1]), {}, planted[1].findings).set_index("item")
    assert len(items) == 52
    assert ((items.status == "yours") == (items.answer == "")).all()
    assert set(items.status[["11", "12c", "22", "23a"]]) == {"filled"}
    assert "left out in turn" in items.answer["23b"]
    assert items.status["17"] == "yours"
