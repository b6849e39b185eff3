"""What the evidence sections share, the methods and the checklist."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests import simulate
from tests.runs import analysed, awkward, studied
from workup.report.sections import tripod
from workup.report.sections.methods import Methods


@pytest.fixture(scope="module")
def planted():
    table = simulate.patients(200)
    table["marker"] = np.random.default_rng(0).normal(5000, 900, 200).round(3)
    cases, others = table.index[table.outcome == "Yes"], table.index[table.outcome == "No"]
    table["<b>ward</b>"] = np.where(table.index % 2, "=1+1", "$x^$")
    table.loc[[*cases[:2], *others[:20]], "<b>ward</b>"] = "north"
    table["clinic"] = np.where(table.index < 2, "Secret", np.where(table.index < 100, "A", "B"))
    table["seen"] = pd.date_range("2019-03-07", periods=200, freq="3D")
    result = analysed(
        table,
        studies=["stability"],
        subgroup=["<b>ward</b>", "marker"],
        site="clinic",
        time="seen",
        baseline="glucose",
    )
    return table, result, result.page().files()


def test_nothing_shared_holds_a_patients_value_or_a_small_count(planted):
    table, result, files = planted
    evidence = result.evidence
    text = "".join(content.decode() for content in files.values()) + str(result.summary())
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
    assert (evidence.stability.numbers.instability.bands.patients >= 5).all()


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
    fuller = " ".join(Methods(planted[1].evidence).paragraphs)
    options = {"tune": True, "augment": "smote", "threshold": 0.2, "holdout": 0.3, "screen": 3}
    other = " ".join(Methods(studied(awkward(), **options)).paragraphs)
    for words in ("10 bootstrap refits", "2 sites", "temporal", "compared with glucose"):
        assert words in fuller
        assert words not in usual + other
    for words in (
        "tuned logistic regression",
        "by SMOTE",
        "recalibrated by a line fitted in inner folds",
        "risk of 20%",
        "hold-out",
        "3 predictors",
    ):
        assert words in other
        assert words not in usual
    assert "a line fitted to its held-out predictions" in usual
    assert "5-fold cross-validation" in usual
    assert "No predictor value was missing" in usual


def test_the_methods_name_the_predictors_that_a_screened_model_reads():
    evidence = studied(simulate.patients(), screen=3, tune=True)
    cohort, model = evidence.choice.cohort, evidence.final.fitted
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


def test_the_sensitivity_that_was_asked_for_is_not_rounded():
    comparison = analysed(simulate.patients(), sensitivity=0.995).comparison
    _, performance = comparison.sections
    assert "find 99.5% of the cases" in performance.blocks[0].text


def test_the_checklist_is_whole(planted):
    items = tripod.checklist(Methods(planted[1].evidence), "", planted[1].findings).set_index(
        "item"
    )
    assert len(items) == 52
    assert ((items.status == "yours") == (items.answer == "")).all()
    assert set(items.status[["11", "12c", "22", "23a"]]) == {"filled"}
    assert "left out in turn" in items.answer["23b"]
    assert items.status["17"] == "yours"
