"""The steps before the run: what they show, and what they leave in the run folder."""

import io
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workup
from tests import simulate
from tests.app.support import FLAG, Opened, csv, said
from workup.api.config import resolve
from workup.api.examples import EXAMPLES
from workup.app.sketches import BARS, sketch
from workup.dataset import prepare


def as_the_command_reads(analysis):
    table, options = resolve(None, {"config": Path(analysis.state["folder"], "config.toml")})
    return prepare(table, options, aside=options.aside)


def confirm(analysis):
    rows = analysis.step("columns")["columns"]
    analysis.edit(
        {row["name"]: {"role": row["role"]} for row in rows if row["role"] != "follow-up"}
    )


def test_a_sheet_can_be_chosen(client):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        simulate.patients(60).to_excel(book, sheet_name="Ward A", index=False)
        simulate.patients(90, 1).to_excel(book, sheet_name="Ward B", index=False)
    analysis = Opened.of(client, content.getvalue(), "wards.xlsx", target="outcome")
    assert analysis.step("table")["sheets"] == ["Ward A", "Ward B"]
    assert "“Sheet”" in said(analysis.step("outcome")["problem"]["message"])
    analysis.set(sheet="Ward B")
    assert analysis.step("table")["rows"] == 90


def test_a_file_that_cannot_be_read_says_why_and_can_be_replaced(client):
    analysis = Opened.of(client, b"")
    assert "is empty" in said(analysis.step("table")["problem"]["message"])
    analysis.give("table", csv(simulate.patients(40)), "again.csv")
    assert (analysis.step("table")["rows"], analysis.state["files"]) == (40, {"table": "again.csv"})


@pytest.mark.parametrize("kind", EXAMPLES)
def test_confirming_the_proposal_changes_no_value(client, kind):
    analysis = Opened(client, client.post(f"analyses/example/{kind}").json()["id"])
    assert analysis.step("outcome")["read"]["kind"] == kind
    before = as_the_command_reads(analysis)
    assert analysis.step("run")["unconfirmed"] == len(before.cohort.schema.names)
    confirm(analysis)
    after = as_the_command_reads(analysis)
    assert after.confirmed == {*before.cohort.schema.names}
    assert after.cohort.schema == before.cohort.schema
    np.testing.assert_array_equal(after.cohort.x, before.cohort.x)


def test_edits_are_the_dictionary_of_the_run(client):
    table = simulate.patients(150).rename(columns={"crp": "Total", "bmi": "=1+1"})
    table.loc[:29, "glucose"] = 7
    analysis = Opened.of(client, table, target="outcome", include=["age >= 50"])
    analysis.edit({"Total": {"role": "later"}})
    analysis.edit({"=1+1": {"label": "Größe, geschätzt", "unit": "%"}, "glucose": {"missing": "7"}})
    analysis.edit({"smoker": {"type": "ordered", "values": "never | former | current"}})
    read, view = as_the_command_reads(analysis), analysis.step("columns")
    columns = {column.name: column for column in read.cohort.schema.columns}
    assert read.excluded == {"patient": "identifier", "Total": "known-later"}
    assert (columns["=1+1"].label, columns["=1+1"].unit) == ("Größe, geschätzt", "%")
    assert columns["smoker"].levels == ("never", "former", "current")
    assert view["patients"] == (table.age >= 50).sum()
    assert analysis.column("glucose")["sketch"]["gaps"] == (table.age[:30] >= 50).sum()


def test_another_outcome_takes_back_what_was_confirmed(client):
    """Or a column that was known before one outcome would give the next away unchecked."""
    table = simulate.patients(200)
    table["old"] = np.where(table.age > 62, "yes", "no")
    analysis = Opened.of(client, table, target="outcome", positive=["Yes"])
    confirm(analysis)
    analysis.edit({"age": {"label": "Age"}})
    assert "positive" not in analysis.set(target="old")["options"]
    age = analysis.column("age")
    assert (age["role"], age["label"]) == ("later", "Age")


def test_coming_back_to_an_outcome_brings_back_its_choices(client):
    """An arrow key is enough to change the outcome."""
    analysis = Opened.of(client, EXAMPLES["time"].table(), target="status")
    analysis.set(positive=["relapsed"], competing=["died"], horizon=["3"])
    analysis.edit({"age": {"role": "later"}})
    confirm(analysis)
    before = analysis.state
    assert "horizon" not in analysis.set(target="age")["options"]
    after = analysis.set(target="status")
    assert (after["options"], analysis.column("age")["role"]) == (before["options"], "later")
    assert analysis.step("run")["unconfirmed"] == 0


def test_another_sheet_of_the_workbook_can_be_the_external_table(client):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        for seed, name in enumerate(["here", "there"]):
            simulate.patients(100, seed).to_excel(book, sheet_name=name, index=False)
    analysis = Opened.of(client, content.getvalue(), "wards.xlsx", target="outcome", sheet="here")
    analysis.give("external", content.getvalue(), "wards.xlsx")
    view = analysis.step("run")
    assert view["sheets"] == ["here", "there"]
    assert "“Sheet of the external table”" in said(view["problem"]["message"])
    analysis.set(external_sheet="here")
    assert "problem" in analysis.step("run")
    analysis.set(external_sheet="there")
    assert "problem" not in analysis.step("run")
    analysis.give("external", csv(simulate.patients(80, 2)), "later.csv")
    assert "problem" not in analysis.step("run")


def test_an_analysis_is_named_after_its_table_until_it_is_renamed(client):
    analysis, table = Opened.of(client, b"%PDF", "März.pdf"), csv(simulate.patients(20))
    assert analysis.id == "marz-1"
    assert analysis.give("table", table, "ward.csv").json()["title"] == "ward"
    analysis.ask("PATCH", json={"title": "Mine"})
    assert analysis.give("table", table, "mended.csv").json()["title"] == "Mine"


def test_a_confirmed_column_that_becomes_the_score_to_beat_is_no_predictor(client):
    analysis = Opened.of(client, target="outcome")
    confirm(analysis)
    analysis.set(baseline=["glucose"])
    assert "glucose" not in as_the_command_reads(analysis).cohort.schema.names


def test_an_unclear_outcome_offers_each_reading_as_a_button(client):
    analysis = Opened.of(client, EXAMPLES["time"].table(), target="status")
    problem = analysis.step("outcome")["problem"]
    assert not FLAG.search(said(problem["message"]))
    way = next(way for way in problem["ways"] if "event is relapsed" in way["meaning"])
    analysis.set(**way["options"])
    view = analysis.step("outcome")
    assert view["read"]["followup"] == ["years"]
    assert {v["value"]: v["level"] for v in view["values"]} == {
        "alive": 0,
        "relapsed": 1,
        "died": 2,
    }
    assert {"name": "years", "is_followup": True} in analysis.step("use")["names"]


def test_a_refused_choice_loses_nothing(client):
    analysis = Opened.of(client, target="outcome", folds=3)
    analysis.edit({"age": {"unit": "years"}})
    before = analysis.state
    assert said(analysis.set(422, folds=1)["message"]).startswith("“Folds” is 1.")
    analysis.edit({"age": {"missing": "9,9"}}, 422)
    analysis.give("dictionary", b"name,role\nagee,later\n", "own.csv", 422)
    assert analysis.state == before


def test_a_choice_that_cannot_be_followed_leaves_the_columns_to_mend(client):
    analysis = Opened.of(client, target="outcome")
    confirm(analysis)
    analysis.give("table", csv(simulate.patients(150).drop(columns="crp")), "patients.csv")
    view = analysis.step("columns")
    assert "Remove that row" in said(view["problem"]["message"])
    assert [row["name"] for row in view["columns"] if not row["sketch"]] == ["crp"]
    analysis.edit({"crp": {"role": ""}})
    assert "problem" not in analysis.step("columns")


def test_the_dictionary_goes_to_excel_and_back(client):
    analysis = Opened.of(client, target="outcome")
    content = io.BytesIO(analysis.ask("GET", "/dictionary.xlsx").content)
    book = pd.read_excel(content, dtype=str, engine="openpyxl")
    book.loc[book.name == "crp", "role"] = "later"
    analysis.give("dictionary", csv(book), "mine.csv")
    assert as_the_command_reads(analysis).confirmed == {"age", "sex", "bmi", "glucose", "smoker"}
    analysis.ask("DELETE", "/tables/dictionary")
    assert as_the_command_reads(analysis).confirmed == set()


def test_the_dictionary_of_redcap_gives_its_labels(client):
    table = simulate.patients(150).rename(columns={"patient": "record_id"})
    analysis = Opened.of(client, table, target="outcome")
    fields = {
        "Variable / Field Name": table.columns,
        "Form Name": "baseline",
        "Field Type": "text",
        "Field Label": [f"The {name}" for name in table.columns],
        "Choices, Calculations, OR Slider Labels": "",
    }
    analysis.give("dictionary", csv(pd.DataFrame(fields)), "redcap.csv")
    assert analysis.column("glucose")["label"] == "The glucose"


def test_a_copy_stands_alone(client):
    original = Opened.of(client, target="outcome", subgroup=["sex"])
    original.edit({"crp": {"role": "later"}})
    original.give("external", csv(simulate.patients(80, 1)), "patients.csv")
    original.set(**{"use.allow_disclosure": True})
    copy = Opened(client, original.ask("POST", "/copy").json()["id"])
    assert "use.allow_disclosure" not in copy.state["options"]
    original.ask("DELETE")
    original.ask("GET", status=404)
    assert "problem" not in copy.step("run")
    assert copy.column("crp")["role"] == "later"
    config = tomllib.loads(Path(copy.state["folder"], "config.toml").read_text())
    assert config["subgroup"] == ["sex"]
    assert [line["id"] for line in client.get("analyses").json()].count(copy.id) == 1


def test_the_estimate_is_that_of_a_dry_run(client):
    analysis = Opened.of(client, target="outcome", jobs=2)
    plan = workup.run(simulate.patients(150), "outcome", effort="quick", dry_run=True)
    seconds = analysis.ask("GET", "/seconds/quick").json()
    assert seconds == pytest.approx(plan.numbers.wall_seconds(2))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e15, 1e15) | st.integers(0, 40) | st.just(np.nan), min_size=1))
def test_a_histogram_and_its_gaps_hold_every_row(values):
    drawn = sketch(pd.Series(values, dtype=float))
    assert sum(drawn["bars"]) + drawn["gaps"] == len(values)
    assert len(drawn["bars"]) <= BARS
