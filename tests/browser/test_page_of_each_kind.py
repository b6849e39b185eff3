"""The page of `workup serve` says what each kind of outcome gives a patient."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests import simulate
from tests.browser.acts import RISK, download, enter, open_row, settle, upload
from tests.browser.looks import PHONE, overhang
from tests.serve import models
from tests.serve.models import PATIENT, served
from workup.core.words import percent


def calculated(visit, address):
    page = visit(address)
    enter(page, PATIENT)
    page.get_by_role("button", name="Calculate").click()
    settle(page)
    return page


def numbers(text):
    return [float(each) for each in re.findall(r"[+-]?[\d.]*\d", text.replace("−", "-"))]


@pytest.mark.parametrize("kind", models.KINDS)
def test_a_table_is_scored_saved_and_opened_on_a_phone_under_a_path_prefix(visit, kind):
    model, table = models.KINDS[kind](), simulate.patients(4, seed=2).drop(columns="outcome")
    table.loc[3, "glucose"] = 90_000.5
    with served(model, prefix="models/one") as address:
        page = visit(address, PHONE)
        upload(page, table)
        expect(page.locator("#progress")).to_have_text("ward.csv: 3 of 4 rows scored")
        saved = pd.read_csv(download(page, "Download the")).fillna({"warnings": ""})
        pd.testing.assert_frame_equal(saved, model.predict(table), check_dtype=False)
        cells = page.locator("#scores tbody tr").first.locator("td")
        expect(page.locator("#scores th")).to_have_count(cells.count())
        expect(cells.nth(1)).to_have_text(table.patient[0])
        open_row(page, 2)
        settle(page)
        expect(page.locator("#waterfall")).to_contain_text(model.explain(table, 2).sentence)
        assert not re.search(r"NaN|undefined|null|Infinity", page.inner_html("main .desk #result"))
        assert overhang(page) == 0
        open_row(page, 4)
        expect(page.locator("#risk")).to_contain_text(f"No {model.schema.outcome.quantity} can be")
        expect(page.locator("#outlook figure, #curves figure")).to_have_count(0)


def test_a_time_has_a_risk_by_each_horizon_and_a_curve(visit):
    row = models.timed().predict([PATIENT], over_time=True).iloc[0]
    with served(models.timed()) as address:
        page = calculated(visit, address)
        expect(page.locator("h1")).to_have_text("Risk of outcome = relapsed by 5 years")
        expect(page.locator(RISK)).to_have_text(percent(row.risk))
        expect(page.locator("#outlook th")).to_have_text(["by 2 years", "by 5 years"])
        expect(page.locator("#outlook .n")).to_have_text([*map(percent, (row.risk_at_2, row.risk))])
        slider = page.get_by_role("slider", name="Another time")
        slider.press("ArrowLeft")
        time, risk = re.fullmatch(
            r"by (.+) years: (.+)", slider.get_attribute("aria-valuetext")
        ).groups()
        assert (float(time) < 5, risk) == (True, percent(row[f"risk_at_{time}"]))
        expect(page.locator("#curves .threshold")).to_have_count(6 + 1 + 2)
        page.get_by_label("Explain").select_option(label="the risk by 2 years")
        expect(page.locator("#waterfall")).to_contain_text(f"2 years at {percent(row.risk_at_2)}")
        expect(page.locator("#curves .threshold")).to_have_count(0)


def test_a_competing_event_is_named(visit):
    with served(models.competing()) as address:
        page = calculated(visit, address)
        expect(page.locator("#risk")).to_contain_text("allows for outcome = died")
        expect(page.locator("#outlook polyline")).to_have_count(1)


def test_a_number_is_given_in_its_own_units(visit):
    model = models.measured()
    row, why = model.predict([PATIENT]).iloc[0], model.explain([PATIENT])
    with served(model) as address:
        page = calculated(visit, address)
        expect(page.locator(RISK)).to_have_text(f"{row.prediction:.0f} mL/min")
        ends = f"{row.prediction_low:.0f} to {row.prediction_high:.0f} mL/min"
        expect(page.locator("#risk")).to_contain_text(f"95% prediction interval: {ends}")
        steps = numbers(" ".join(page.locator(".steps .n").all_inner_texts()))
        assert steps == pytest.approx(
            [why.base, *why.contributions.values(), row.prediction], abs=0.5
        )
        for figure in page.locator("#curves figure:has(polyline)").all():
            box, line = (figure.locator(e).first.bounding_box() for e in ("svg", "polyline"))
            assert box["y"] <= line["y"] <= line["y"] + line["height"] <= box["y"] + box["height"]
        upload(page, simulate.patients(3))
        expect(page.locator("#scores tbody tr")).to_have_count(3)
        said = page.title() + page.inner_text("main").replace("95%", "")
        assert not re.search(r"(?i)risk|points|threshold|decision", said)
        assert "%" not in page.inner_text(".desk").replace("95%", "")


def test_ordered_classes_have_each_level_and_each_level_or_higher(visit):
    row = models.staged().predict([PATIENT]).iloc[0]
    with served(models.staged()) as address:
        page = calculated(visit, address)
        expect(page.locator(RISK)).to_have_text(row.decision)
        levels = ["I", "II", "III", "IV"]
        cuts = [f"{level} or higher" for level in levels[1:]]
        expect(page.locator("#outlook th")).to_have_text([*levels, *cuts])
        expect(page.locator("#outlook .n")).to_have_text([*map(percent, row.filter(like="risk_"))])
        page.get_by_label("Explain").select_option(label="II or higher")
        risk = percent(row.risk_II_or_higher)
        expect(page.locator("#waterfall")).to_contain_text(f"II or higher at {risk}")


def test_of_three_classes_none_is_called_the_risk(visit):
    table = simulate.patients(2, seed=2)
    row = models.graded().predict(table).iloc[0]
    with served(models.graded()) as address:
        page = visit(address)
        upload(page, table)
        labels = models.graded().schema.outcome.labels
        expect(page.locator("#scores th")).to_have_text(
            ["Row", "patient", *(f"Chance of {label}" for label in labels), "Decision", "Warnings"]
        )
        expect(page.locator("#scores tbody tr").first.locator("td")).to_have_text(
            ["1", row.patient, *map(percent, row.filter(like="risk_")), row.decision, ""]
        )
        open_row(page, 1)
        named = page.locator("#curves figure > small")
        expect(named).to_have_text([f"Chance of outcome = {row.decision}"] * 6)
        other = next(label for label in labels if label != row.decision)
        page.get_by_label("Explain").select_option(label=other)
        expect(named).to_have_text([f"Chance of outcome = {other}"] * 6)
