"""Readers meet a column's label and unit everywhere; programs keep its name."""

import html
import json
import re

import numpy as np
import pytest
from rich.console import Console

import workup
from tests import runs, simulate
from workup.cli.check import _show
from workup.core.findings import Finding
from workup.core.labels import ColumnLabels
from workup.core.schema import Column, Schema
from workup.outcomes.classes.outcome import Classes
from workup.report.plots.style import short_apart
from workup.serve import form, views
from workup.serve.messages import PageRequest

LABELS = {
    "zq_patient": "Record number",
    "zq_age": "Age",
    "zq_sex": "Sex",
    "zq_bmi": "Body mass index",
    "zq_glucose": "Glucose",
    "zq_crp": "=CRP <b>$x^$</b> {0}",
    "zq_smoker": "Smoking",
    "zq_pain": "Pain",
    "zq_site": "Hospital",
    "zq_year": "Year of entry",
    "zq_score": "Bedside score",
    "zq_outcome": "Diabetes",
}
READING = {"target": "zq_outcome", "labels": LABELS, "units": {"zq_glucose": "mg/dL"}}


def table(n=300, seed=0):
    rows, rng = runs.awkward(n, seed), np.random.default_rng(seed + 9)
    rows["site"] = rng.choice(["north", "south", "east"], n)
    rows["year"] = rng.integers(2010, 2020, n)
    rows["score"] = (rows.age / 10 + rng.normal(size=n)).round()
    return rows.add_prefix("zq_")


def raw_names(text):
    """Beside its label, or after an option, a name is meant."""
    text = re.sub(r" \[zq_\w+\]|--[\w-]+ '?zq_\w+", "", html.unescape(text))
    return sorted(set(re.findall(r"[^<>\n]{0,50}zq_[^<>\n]{0,30}", text)))


@pytest.fixture(scope="module")
def result():
    return workup.run(
        table(),
        **READING,
        models="lr",
        effort="quick",
        jobs=1,
        site="zq_site",
        time="zq_year",
        baseline="zq_score",
        subgroup=["zq_sex", "zq_glucose"],
        external=table(200, 1).assign(zq_age=lambda t: t.zq_age + 15),
    )


@pytest.fixture(scope="module")
def page(result):
    return result.page()


def test_the_report_and_its_figures_show_no_raw_name(page):
    assert raw_names(re.sub(r'src="data:[^"]*"', "", page.html)) == []
    named = {name: raw_names(svg.decode()) for name, svg in page.figures.items()}
    assert {name: found for name, found in named.items() if found} == {}
    assert "Glucose (mg/dL)" in page.html
    assert "Predicting Diabetes = Yes" in page.html


def test_the_terminal_shows_no_raw_name(result, capsys):
    assert raw_names(repr(result)) == []
    dataset = workup.check(table(), **READING)
    _show(Console(markup=False, width=200), dataset)
    printed = capsys.readouterr().out
    assert raw_names(printed) == []
    assert "Outcome Diabetes [zq_outcome]" in printed


def test_the_form_and_its_warnings_show_no_raw_name(result):
    text = re.sub(r'(data-name|data-csv|value)="[^"]*"', "", form.page(result.model))
    assert raw_names(text) == []
    asked = PageRequest(patient=form.example(result.model) | {"zq_glucose": 260, "zq_age": None})
    warnings = views.result(result.model, asked)["warnings"]
    assert re.search(r"Glucose is 260, .* mg/dL\)\. .*Not measured: Age\.", warnings)
    reasons = views.reasons(result.model, asked)
    assert raw_names(json.dumps([reasons["sentence"], reasons["steps"]])) == []


def test_a_patient_and_a_validation_show_no_raw_name(result):
    new = table(200, 2).assign(zq_age=lambda t: t.zq_age + 15)
    assert raw_names(result.model.explain(new, row=1).sentence) == []
    assert raw_names(" ".join(result.model.predict(new).warnings)) == []
    validated = workup.validate(result.model, new, subgroup=["zq_sex"]).page()
    assert raw_names(re.sub(r'src="data:[^"]*"', "", validated.html)) == []


def test_what_is_said_of_a_synthetic_table_shows_no_raw_name():
    assert raw_names(repr(workup.synthesize(table(), **READING))) == []


def test_programs_keep_the_names(result, page):
    data = result.summary()["data"]
    assert data["target"] == "zq_outcome"
    assert set(data["predictors"]) <= set(LABELS)
    for name, data in page.tables.items():
        for key in data.columns.intersection(["column", "predictor"]):
            assert set(data[key]) <= set(LABELS), name
    assert set(result.summary()["headline"]["condition"]) <= set(LABELS)


def test_a_label_stays_text(page):
    assert "<b>$x" not in page.html
    assert "=CRP &lt;b&gt;$x^$&lt;/b&gt; {0}" in page.html
    for name, content in page.files().items():
        assert not (name.endswith(".csv") and re.search(rb'(^|,)"?=CRP', content, re.M)), name


def test_columns_that_share_a_label_are_told_apart():
    labels = {"a": "Pressure", "b": "pressure", "c": "Death", "d": "e", "e": "", "f": "Two\nlines"}
    columns = tuple(Column(name, label=label) for name, label in labels.items())
    schema = Schema(columns, Classes("y", ("no", "yes"), label="Death"))
    titles = ["Pressure [a]", "pressure [b]", "Death [c]", "e [d]", "e", "Two lines"]
    assert schema.titles(labels) == titles
    assert Schema(schema.columns[:1], schema.outcome).titles("a") == ["Pressure [a]"]
    assert schema.labels.with_name("a") == "Pressure [a]"


@pytest.mark.parametrize(
    ("columns", "message", "expected"),
    [
        (["outcome"], "The outcome 'Yes' is rare.", "The outcome 'Yes' is rare."),
        (["outcome"], "No outcome in outcome, so", "No outcome in Death [outcome], so"),
        (["time"], "As follow-up time: time.", "As follow-up time: Days [time]."),
        (["m"], "Set aside: m (a copy of age).", "Set aside: m (a copy of At age [age])."),
        (["m"], "Set aside: m (the time of x).", "Set aside: m (the time of x)."),
        (["age", "age group"], "In age group and age.", "In age group and At age [age]."),
    ],
)
def test_a_finding_labels_its_columns_and_no_other_word(columns, message, expected):
    labels = ColumnLabels({"outcome": "Death", "time": "Days", "age": "At age"})
    found = labels.finding(Finding("code", tuple(columns), message, "Add --keep age."))
    assert (found.message, found.advice) == (expected, "Add --keep age.")
    assert labels.finding(found) == found


@pytest.mark.parametrize("most", [20, 26, 32])
def test_long_labels_that_begin_alike_differ_on_an_axis(most):
    texts = [f"Systolic blood pressure, seated, at {when} (mmHg)" for when in ("entry", "surgery")]
    texts += [f"Systolic blood pressure, seated [bp{k}] (mmHg)" for k in (1, 2)]
    cut = short_apart(texts, most)
    assert len(set(cut)) == 4
    assert max(map(len, cut)) <= most
    assert "entry" in cut[0]


def test_a_long_label_leaves_room_for_the_value():
    texts = [
        f"Creatinine in the serum, at {when}, from the laboratory of the clinic = 97"
        for when in "12"
    ]
    cut = short_apart(texts, 48)
    assert cut[0] != cut[1]
    assert all(text.endswith("= 97") for text in cut)


def test_a_label_moves_no_risk():
    rows = simulate.patients()
    plain, labelled = (runs.analysed(rows, labels=given) for given in ({}, {"outcome": "Diabetes"}))
    assert plain.model.predict(rows).equals(labelled.model.predict(rows))
