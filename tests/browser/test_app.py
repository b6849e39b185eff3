"""The whole path through `workup app`, as a researcher would walk it."""

import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import workup
from tests import simulate
from tests.app import support
from tests.app.support import FLAG, csv
from tests.browser import acts
from tests.browser.looks import PHONE, overhang
from tests.serve.models import hostile_table
from workup.api.examples import EXAMPLES
from workup.app.controls import CONTROLS

RUN = 300_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("analyses")


@pytest.fixture(scope="module")
def link(folder):
    with support.command(folder) as (_, link):
        yield link


def give(page, control, table, name="patients.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": csv(table)}
    page.set_input_files(f"[id='{control}']", file)


def settled(page, step):
    """No step names a flag, or is wider than the window."""
    expect(page.locator(f"#step-{step} .onward")).to_be_visible()
    expect(page.get_by_text("Checking…")).to_have_count(0)
    assert not FLAG.search(page.locator("main").inner_text())
    assert overhang(page) == 0


def onward(page, step):
    page.click("#next")
    settled(page, step)


def begin(page, table, target, name="patients.csv"):
    give(page, "new-table", table, name)
    settled(page, "table")
    onward(page, "outcome")
    page.select_option("#target", target)
    expect(page.locator("#outcome_kind")).to_be_visible()
    settled(page, "outcome")


def add(page, control, text):
    page.fill(f"#{control}", text)
    page.press(f"#{control}", "Enter")


def run(page, model):
    """From step 3 to the report, which is returned."""
    onward(page, "run")
    expect(page.locator("#effort em").first).to_contain_text("Roughly")
    page.check("#effort-quick")
    page.click("#further summary")
    for control, text in {"models": model, "studies": "compare", "jobs": "1"}.items():
        add(page, control, text)
    page.click("#start")
    expect(page.locator("#verdict strong")).to_be_visible(timeout=RUN)
    early = page.inner_text("#verdict strong")
    page.reload()
    expect(page.locator("#working-run, #report, #step-run .locked")).to_be_visible()
    page.locator("nav a[href$='/report']").click(timeout=RUN)
    report = page.frame_locator("#report")
    expect(report.locator("#verdict strong")).to_have_text(early)
    assert not FLAG.search(report.locator("main").inner_text())
    return report


def downloaded(page, link):
    with page.expect_download() as saved:
        link.click()
    return saved.value.path().read_bytes()


def summary(page):
    content = downloaded(page, page.get_by_role("link", name="Everything"))
    archive = zipfile.ZipFile(io.BytesIO(content))
    return json.loads(
        archive.read(min((n for n in archive.namelist() if "summary.json" in n), key=len))
    )


def score(page):
    """The figure that the scoring page gives for its example."""
    page.click("#next")
    page.goto(page.locator("[id='use.score']").evaluate("link => link.href"))
    acts.example(page)
    return page.inner_text(acts.RISK)


def test_a_class(visit, link):
    table, page = simulate.patients(200), visit(link)
    begin(page, table, "outcome")
    expect(page.get_by_label("Yes: of interest")).to_be_checked()
    onward(page, "columns")
    page.get_by_label("crp is known").uncheck()
    page.get_by_label("Edit glucose").click()
    page.get_by_label("Label", exact=True).fill("Fasting glucose")
    page.select_option("#include", "age")
    page.fill("#bound", "40")
    page.press("#bound", "Enter")
    expect(page.locator("#flow li").last).to_have_text(f"{(table.age >= 40).sum()}patients")
    report = run(page, "lr")
    expect(report.locator("main")).to_contain_text("Fasting glucose")
    found = summary(page)
    assert found["data"]["excluded"] == {"patient": "identifier", "crp": "known-later"}
    options = {"effort": "quick", "models": "lr", "studies": "compare", "jobs": 1}
    same = workup.run(table, "outcome", drop="crp", include="age >= 40", **options).summary()
    assert found["headline"]["auc"] == pytest.approx(same["headline"]["auc"])
    assert found["headline"]["condition"] == []
    for name, start in ((".svg", b"<"), (".csv", b"")):  # The first needs the report's script.
        file = report.locator(f"a[download$='{name}']:visible").first
        assert downloaded(page, file).startswith(start)

    page.click("#next")
    give(page, "use.validate", simulate.patients(100, 1), "later.csv")
    page.click("#validate")
    page.click("[id='use.synthesize']")
    expect(page.locator("#validation-1")).to_contain_text("new patients", timeout=RUN)
    paper = page.locator("#validation-1").get_by_role("link", name="Manuscript")
    assert downloaded(page, paper).startswith(b"PK")
    expect(page.locator("#synthetic")).to_be_visible(timeout=RUN)
    made = downloaded(page, page.get_by_role("link", name="Download the synthetic table"))
    assert {*pd.read_csv(io.BytesIO(made))} == {*table} - {"patient", "crp"}
    page.goto(page.get_by_role("link", name="Open the calculator").evaluate("link => link.href"))
    for name, value in {"age": "60", "bmi": "25", "glucose": "120"}.items():
        page.fill(f"[name={name}]", value)
    expect(page.locator("#risk")).to_have_attribute("data-value", re.compile(r"^0\.\d+"))


def test_a_time_to_an_event_on_a_phone(visit, link):
    page = visit(link, PHONE)
    begin(page, EXAMPLES["time"].table()[:250], "status")
    expect(page.locator("#next")).to_be_disabled()
    page.get_by_role("button", name="If the event is relapsed, died competes").click()
    expect(page.get_by_label("died: competing event")).to_be_checked()
    expect(page.locator("#followup :checked")).to_have_text("Found: years")
    page.select_option("#followup-unit", "years")
    add(page, "horizon", "36 months")
    expect(page.locator(".onward")).to_contain_text("by 3 years")
    onward(page, "columns")
    run(page, "cox")
    outcome = summary(page)["data"]["outcome"]
    assert (outcome["followup"], outcome["horizon"], "competing" in outcome) == ("years", 3, True)
    assert score(page).endswith("%")


def test_a_number(visit, link):
    page, table = visit(link), simulate.patients(150).drop(columns="outcome")
    noise = np.random.default_rng(0).normal(0, 6, len(table))
    begin(page, table.assign(egfr=(130 - table.age + noise).round(1)), "egfr")
    expect(page.locator("#kind-number")).to_be_checked()
    onward(page, "columns")
    run(page, "linear")
    assert summary(page)["headline"]["r2"] > 0.7
    assert 40 < float(score(page).split()[0]) < 95


def test_the_order_of_classes_can_be_given(visit, link):
    page, table = visit(link), simulate.patients(120).drop(columns="outcome")
    begin(page, table.assign(ward=np.resize(["home", "icu", "bed"], len(table))), "ward")
    page.check("#kind-ordered")
    page.get_by_label("Move home up").click()
    expect(page.locator(".values tbody th")).to_have_text(["home", "bed", "icu"])
    expect(page.locator("#next")).to_be_enabled()


def test_a_reload_and_a_second_tab_lose_nothing(visit, link):
    first = visit(link)
    begin(first, simulate.patients(100), "outcome", "two tabs.csv")
    onward(first, "columns")
    second = visit(link)
    second.get_by_role("link", name="two tabs").click()
    second.get_by_label("crp is known").uncheck()
    first.get_by_label("Edit age").click()
    first.get_by_label("Unit", exact=True).press_sequentially("years")
    first.reload()
    for page in (first, second):
        expect(page.get_by_label("crp is known")).not_to_be_checked()
        expect(page.locator("#column-1")).to_contain_text("years")
    second.get_by_role("link", name="All analyses", exact=True).click()
    second.get_by_label("Copy with changes: two tabs").click()
    expect(second.locator("#title")).to_have_value("two tabs (copy)")
    expect(second.get_by_label("crp is known")).not_to_be_checked()
    second.go_back()
    second.get_by_label("Delete: two tabs (copy)").click()
    second.get_by_role("button", name="Delete for good").click()
    expect(second.get_by_role("link", name="two tabs")).to_have_text(["two tabs"])


def test_the_keyboard_is_enough_and_keeps_its_place(visit, link):
    page = visit(link)

    def tab_to(control):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == control:
                return
        pytest.fail(f"Tab does not reach {control}")

    expect(page.locator("#heading")).to_be_focused()
    for control, step in (("example-ordered", "table"), ("next", "outcome"), ("next", "columns")):
        tab_to(control)
        page.keyboard.press("Enter")
        settled(page, step)
    tab_to("known-1")
    page.keyboard.press("Space")
    settled(page, "columns")
    expect(page.locator("#known-1")).to_be_focused()
    tab_to("next")
    page.keyboard.press("Enter")
    settled(page, "run")
    tab_to("subgroup")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".chips li")).to_have_text(["sex×"])


def test_a_message_leads_to_its_control_among_2000_columns(visit, link, folder):
    rng, page = np.random.default_rng(0), visit(link)
    table = pd.DataFrame(rng.normal(size=(60, 2000)).round(2)).add_prefix("gene")
    table["outcome"] = np.arange(60) % 2
    table["gene1500"] = table.outcome
    begin(page, table, "outcome", "genes.csv")
    onward(page, "columns")
    assert page.locator(".dictionary > li").count() <= 50
    warning = page.locator(".warnings li", has_text="giving the outcome away")
    warning.get_by_role("link", name="Known when you predict").click()
    expect(page.get_by_label("gene1500 is known")).to_be_focused()
    page.fill("#find", "gene199")
    page.get_by_role("button", name="Untick these 11").click()
    settled(page, "columns")
    expect(page.locator("#next")).to_contain_text("1,988")
    onward(page, "run")
    stated = pd.read_csv(folder / "genes-1/private/input/dictionary.csv", index_col="name").role
    assert (stated["gene1500"], stated.value_counts()["predictor"]) == ("later", 1988)


def test_the_page_has_every_control_that_a_message_can_name(visit, link):
    page, table = visit(link), EXAMPLES["time"].table()[:200].astype({"age": object})
    table.loc[0, "age"] = "old"
    begin(page, table, "status")
    page.get_by_role("button", name="If the event is relapsed, died competes").click()
    onward(page, "columns")
    onward(page, "run")
    give(page, "external", table[:50])
    expect(page.locator("#differs")).to_be_visible()
    here = page.url.rpartition("/")[0]
    for name, control in CONTROLS.items():
        if control.step != "use" and "sheet" not in name:
            wanted = control.same_as or name
            page.goto(f"{here}/{control.step}?control={wanted}&column=sex")
            found = f"#{wanted}-1" if control.verb else f"#{wanted}"
            expect(page.locator(f"{found}:focus-within")).to_be_attached()


def test_a_users_text_stays_text(visit, link):
    page = visit(link, PHONE)
    begin(page, hostile_table(), "</title><u>y", "<img src=x onerror=alert(1)>.csv")
    page.get_by_label("<i>ill</i>: of interest").check()
    onward(page, "columns")
    expect(page.locator(".dictionary")).to_contain_text("<script>alert(1)</script>")
    onward(page, "run")
    assert page.locator("main :is(img, script, u)").count() == 0
