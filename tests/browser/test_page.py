"""The page of `workup serve`, as a clinician would use it."""

import re
from codecs import BOM_UTF8
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests import simulate
from tests.browser.acts import RISK, download, enter, example, open_row, settle, upload
from tests.browser.looks import PHONE, is_on_screen, overhang
from tests.serve import models
from tests.serve.models import PATIENT, TOKEN, served
from workup.core.words import percent, points
from workup.explain.background import Background
from workup.reading.writing import csv_bytes
from workup.report.card import statements
from workup.serve import Access


@pytest.fixture(scope="module")
def address():
    with served(models.with_range()) as address:
        yield address


def shown(model, patient):
    return percent(model.predict([patient]).risk[0])


def test_a_patient_gets_risk_decision_reasons_and_curves(visit, address):
    model, page = models.with_range(), visit(address)
    for words in ("For research only", statements(model)["performance"], "Glucose (mg/dL)"):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator(f"{RISK}, .alarm")).to_have_count(0)
    enter(page, PATIENT)
    page.get_by_role("button", name="Calculate").click()
    settle(page)
    row, why = model.predict([PATIENT]).iloc[0], model.explain([PATIENT])
    expect(page.locator(RISK)).to_have_text(percent(row.risk))
    expect(page.locator("#risk")).to_contain_text("At or above the threshold")
    expect(page.locator("#risk")).to_contain_text("outcome = Yes.")
    expect(page.locator("#model")).to_contain_text(statements(model)["instability"])
    steps = why.frame()
    expect(page.locator(".steps th")).to_have_text(
        ["Average risk", *steps.condition, "This patient"]
    )
    expect(page.locator(".steps .n")).to_have_text(
        [percent(why.base), *map(points, steps.contribution), percent(row.risk)]
    )
    widths = np.array([bar.bounding_box()["width"] for bar in page.locator(".steps rect").all()])
    sizes = steps.contribution.abs().to_numpy()
    assert widths == pytest.approx(sizes * widths[0] / sizes[0], abs=2)
    expect(page.locator("#curves figure")).to_have_count(6)
    assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie") == "0"
    assert page.url == address


def test_a_form_that_is_mostly_blank_gets_no_decision(visit, address):
    page = visit(address)
    page.locator("#field-2").fill("31")
    page.get_by_role("button", name="Calculate").click()
    settle(page)
    expect(page.locator("#risk")).to_contain_text("Measure Glucose")
    expect(page.locator("#risk")).not_to_contain_text("threshold")


def test_the_keyboard_alone_is_enough(visit, address):
    model, page = models.with_range(), visit(address)
    page.locator("#field-0").focus()
    for value in PATIENT.values():
        # A list starts its search again after a pause, so it gets one letter.
        page.keyboard.type(value[0] if isinstance(value, str) else str(value))
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator(RISK)).to_have_text(shown(model, PATIENT))
    slider = page.get_by_role("slider", name="Glucose")
    slider.press("End")
    slider.press("ArrowLeft")
    value, risk = re.fullmatch(r"at (.+): (.+)", slider.get_attribute("aria-valuetext")).groups()
    assert float(value) == model.explain([PATIENT]).what_if("glucose").value.iloc[-2]
    assert risk == shown(model, PATIENT | {"glucose": float(value)})
    unnamed = "all => all.filter(e => !e.labels.length && !e.ariaLabel).length"
    assert page.locator("input, select").evaluate_all(unnamed) == 0


def test_edits_recalculate_and_faults_are_shown_at_their_field(visit, address):
    model, page = models.with_range(), visit(address, refused=422)
    enter(page, PATIENT)
    glucose = page.get_by_label("Glucose (mg/dL)", exact=True)
    glucose.press("Enter")
    settle(page)
    glucose.fill("high")
    expect(page.locator("#risk")).to_have_text(re.compile(r"^Glucose \(mg/dL\): Give a number"))
    expect(glucose).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#reasons")).to_be_hidden()
    glucose.fill("90000")
    expect(page.locator("#risk")).to_contain_text("far beyond anything plausible")
    expect(page.locator(f"{RISK}, [aria-invalid]")).to_have_count(0)
    glucose.fill("")
    expect(page.locator("#risk")).to_contain_text("Not measured: Glucose")
    glucose.fill("70,5")
    expect(page.locator(RISK)).to_have_text(shown(model, PATIENT | {"glucose": 70.5}))
    expect(page.locator("#risk")).to_contain_text("Below the threshold")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(f"{RISK}, .steps")).to_have_count(0)
    expect(glucose).to_have_value("")


def test_a_late_answer_never_replaces_a_newer_one(visit, address):
    page, held = visit(address), []
    page.route("**/page/result", lambda route: route.continue_() if held else held.append(route))
    enter(page, PATIENT)
    page.locator("#field-0").press("Enter")
    enter(page, {"glucose": 70})
    settle(page)
    with page.expect_response("**/page/result") as late:
        held[0].continue_()
    late.value.finished()
    page.wait_for_timeout(100)
    assert page.inner_text(RISK) == shown(models.with_range(), PATIENT | {"glucose": 70})


def test_a_table_is_scored_saved_and_opened(visit, address, tmp_path):
    model, page = models.with_range(), visit(address, refused=422)
    table = simulate.patients(120, seed=3)
    table.loc[0, "patient"], table.loc[1, "glucose"] = "=cmd()", 90_000.5
    upload(page, table.drop(columns="bmi"))
    expect(page.locator("#progress")).to_contain_text("lacks 'bmi'")
    upload(page, table)
    expect(page.locator("#progress")).to_have_text("ward.csv: 119 of 120 rows scored")
    expect(page.locator("#scores tbody tr")).to_have_count(100)
    saved = download(page, "Download the risks").read_bytes()
    table.to_csv(tmp_path / "ward.csv", index=False)
    assert saved == BOM_UTF8 + csv_bytes(model.predict(tmp_path / "ward.csv"))
    page.get_by_label("Row", exact=True).fill("117")
    page.get_by_role("button", name="Open in the form").click()
    expect(page.locator("#who")).to_have_text("Row 117, patient P3-00116")
    expect(page.locator(RISK)).to_have_text(percent(model.predict(table).risk[116]))
    assert is_on_screen(page.locator(RISK))
    assert list(pd.read_csv(download(page, "Download an empty table"))) == list(PATIENT)


def test_hostile_names_stay_text_and_fit_a_phone(visit):
    with served(models.hostile()) as address:
        page = visit(address, PHONE, has_touch=True)
        example(page)
        assert is_on_screen(page.locator(RISK))
        upload(page, models.hostile_table().assign(patient=models.MARKUP))
        expect(page.locator("#scores")).to_contain_text(models.MARKUP)
        for name in models.HOSTILE.values():
            expect(page.locator("#fields")).to_contain_text(name)
            expect(page.locator(".steps")).to_contain_text(name)
        expect(page.locator("#risk")).not_to_contain_text("Not measured")
        expect(page.locator("h1")).to_have_text("Risk of </title><u>y = <i>ill</i>")
        expect(page.locator("body :is(img, script, u, i)")).to_have_count(0)
        assert overhang(page) == 0


def test_no_signal_is_said_first_and_beside_every_risk(visit):
    with served(models.noise()) as address:
        page = visit(address, PHONE)
        assert is_on_screen(page.locator("header .alarm"))
        example(page)
        upload(page, simulate.patients(5))
        for place in ("header", "#risk", "#scores"):
            expect(page.locator(f"{place} .alarm")).to_contain_text("no signal")


def test_a_failure_elsewhere_is_said_before_the_form(visit):
    with served(models.failing_elsewhere()) as address:
        warning = visit(address, PHONE).locator("header .warning").first
        assert is_on_screen(warning)
        expect(warning).to_contain_text("did worse on another table")


def test_each_of_several_classes_is_shown_and_explained_behind_a_token(visit):
    model = replace(models.graded(), range=None)
    with served(model, Access(token=TOKEN)) as address:
        page = visit(address, http_credentials={"username": "any", "password": TOKEN})
        enter(page, PATIENT)
        page.locator("#field-0").press("Enter")
        row = model.predict([PATIENT]).iloc[0]
        risks = [percent(row[f"risk_of_{label}"]) for label in model.schema.outcome.labels]
        expect(page.locator("#outlook .n")).to_have_text(risks)
        page.get_by_label("Explain").select_option(label="low")
        expect(page.locator("#waterfall")).to_contain_text(f"low at {percent(row.risk_of_low)}")


def test_dates_ticks_and_gaps_survive_the_form(visit):
    model, table = models.unusual(), models.unusual_table()
    row = int(np.flatnonzero(table.crp.isna() & (table.cough == ""))[0])
    with served(model) as address:
        page = visit(address)
        upload(page, table)
        open_row(page, row + 1)
        settle(page)
        expect(page.locator("[data-name=seen]")).to_have_value(table.seen[row])
        expect(page.locator("#risk .warning")).to_have_text("Not measured: crp.")
        page.get_by_label("Also show").select_option("seen")
        expect(page.locator("#curves figure").first).to_contain_text(table.seen[row])


def test_two_thousand_columns_can_be_found_and_explained(visit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(5, 1, (40, 2000)).round(2)).add_prefix("gene")
    model = models.fitted(table.assign(outcome=rng.permutation(np.arange(40) % 2)))
    model = replace(model, background=Background(model.background.rows[:1], 5))  # For speed.
    with served(model) as address:
        page = visit(address, PHONE)
        page.fill("#find", "GENE1999")
        expect(page.locator(".field:not([hidden])")).to_have_count(1)
        page.click("#example")
        settle(page)
        expect(page.locator(".steps")).to_contain_text("1,990 other predictors")
        page.click("#waterfall button")
        expect(page.locator(".steps")).to_contain_text("1,800 other predictors")
        assert overhang(page) == 0
        page.click("#clear")
        expect(page.locator("#find")).to_have_value("")
        expect(page.locator(".field[hidden]")).to_have_count(0)
