"""calculator.html in a real browser, against `predict` of the same regression."""

import hashlib
import re
from base64 import b64encode
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import workup
from tests import simulate
from tests.browser.looks import PHONE, is_on_screen, overhang
from tests.runs import analysed, awkward
from workup.report.calculator.page import calculator
from workup.report.kinds import wording

NAMES = ["</script><script>alert(1)</script>", "risk", "length", "constructor", "{cell} & \"x'"]
ENTER = """rows => rows.map(row => {
  for (const [name, text] of row) {
    const input = [...document.querySelectorAll("input, select")].find(e => e.name === name);
    input.value = text;
    if (input.value !== text) throw new Error(`${name} does not take ${text}`);
  }
  document.getElementById("f0").dispatchEvent(new Event("input", { bubbles: true }));
  const all = selector => [...document.querySelectorAll(selector)];
  const named = cell => [cell.heading, cell.value];
  const risk = document.getElementById("risk");
  return {
    risk: risk.dataset.value ?? null,
    shown: risk.textContent,
    decision: document.getElementById("decision").dataset.value ?? null,
    outputs: Object.fromEntries(all("[data-heading]").map(e => e.dataset).map(named)),
    warnings: all("#warnings li").map(e => e.textContent),
  };
})"""


def clinic(n=300, seed=0):
    """With a date, a tick box, and laboratory values in known units."""
    table, rng = awkward(n, seed), np.random.default_rng(seed + 50)
    table["creatinine (mg/dL)"] = rng.lognormal(0, 0.25, n).round(2)
    table["temperature"] = rng.normal(37.2, 0.6, n).round(1)
    table["platelets"] = rng.normal(250_000, 50_000, n).round(-3)
    table["onset"] = (np.datetime64("2020-01-01") + rng.integers(0, 900, n)).astype(str)
    table["statin"] = rng.choice(["x", None], n)
    table["ddimer"] = [f"{v:.0f}" if v > 200 else "<200" for v in rng.lognormal(6, 0.7, n)]
    return table.drop(columns="patient")


def severity(table):
    rng = np.random.default_rng(1)
    glucose = table.glucose.replace(0, 115)
    return (table.age - 62) / 12 + (glucose - 115) / 20 + rng.normal(size=len(table))


def followed(table, competing=False):
    rng = np.random.default_rng(2)
    event = rng.exponential(8 * np.exp(-severity(table) / 2))
    other, end = (
        rng.exponential(20 if competing else 1e9, len(table)),
        rng.uniform(3, 12, len(table)),
    )
    years = np.min([event, other, end], axis=0)
    status = np.select([years == event, years == other], ["relapsed", "died"], "well")
    return table.assign(outcome=status, years=years.round(2) + 0.01)


def graded(table, labels):
    return table.assign(outcome=pd.qcut(severity(table), len(labels), labels).astype(str))


TIME = {"followup": "years", "horizon": [5, 2], "positive": "relapsed"}
KINDS = {
    "two classes": (lambda t: t, {"include": ["age >= 40", "age != 61"]}),
    "another prevalence": (lambda t: t, {"prevalence": 0.02, "indicator": "bmi"}),
    "three classes": (lambda t: graded(t, ["liver", "heart", "kidney"]), {}),
    "a time": (followed, TIME),
    "competing events": (lambda t: followed(t, True), TIME | {"competing": "died"}),
    "a number": (lambda t: t.assign(outcome=(60 + 9 * severity(t)).round(1)), {}),
    "levels": (lambda t: graded(t, ["I", "II", "III", "IV"]), {"outcome_kind": "ordered"}),
}


@cache
def model_of(kind):
    change, options = KINDS[kind]
    table = change(clinic(400))
    named = [name for name in table if name not in ("outcome", "years")]
    given = {"models": ["spline"], "ordinal": "pain=none,mild,severe", "predictors": named}
    return analysed(table, **given | options).regression.model


@pytest.fixture
def opened(visit, tmp_path):
    def open_page(html, **settings):
        (path := tmp_path / "calculator.html").write_text(html, encoding="utf-8")
        return visit(path.as_uri(), **settings)

    return open_page


def as_typed(table, model):
    """Each row as the form takes it: text, with a tick under the name of its level."""
    rows = table[model.schema.names].astype(object).where(table.notna(), "").map(str)
    for column in model.schema.columns:
        if column.name == "statin":
            rows["statin"] = rows.statin.replace("x", column.levels[1])
    return rows.map(lambda cell: cell.removesuffix(".0")).to_dict("records")


def check(page, model, rows):
    """Gives what `predict` said of each."""
    outcome, told = model.schema.outcome, []
    found = page.evaluate(ENTER, [list(row.items()) for row in rows])
    for row, ours in zip(rows, found, strict=True):
        theirs = model.predict([row]).iloc[0]
        theirs["warnings"] = theirs.warnings.removeprefix(model.card.notice).strip()
        told.append(theirs.warnings)
        assert sorted(sentences(" ".join(ours["warnings"]))) == sorted(
            sentences(theirs.warnings)
        ), row
        wanted = theirs[[view.heading for view in outcome.views]].astype(float).max()
        if np.isnan(wanted):
            assert (ours["risk"], ours["shown"], ours["decision"]) == (None, "", None), row
            assert not any(ours["outputs"].values())
            continue
        assert float(ours["risk"]) == pytest.approx(wanted, rel=1e-9), row
        if model.threshold is None or abs(wanted - model.threshold) > 0.01:
            assert ours["shown"] == wording(outcome).prediction(wanted)
        decision = theirs.get("decision")
        assert ours["decision"] == (None if pd.isna(decision) else decision)
        for view in outcome.reported[1:]:
            assert float(ours["outputs"][view.heading]) == pytest.approx(theirs[view.heading], 1e-9)
    return told


def sentences(text):
    return re.split(r"(?<=\.) (?!\d)", text.replace("; ", ", "))


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_what_predict_gives(opened, kind):
    model, rng = model_of(kind), np.random.default_rng(0)
    rows = as_typed(clinic(24, seed=3), model)
    for row in rows[8:]:
        row |= dict.fromkeys(map(str, rng.choice(list(row), rng.integers(1, 9))), "")
    rows += [rows[0] | {"age": age} for age in ("30", "97", "400", "-3")]
    said = " ".join(check(opened(calculator(model)), model, rows))
    for part in ("Not measured", "outside the range", "far beyond", "was not measured. Measure"):
        assert part in said


def test_it_reads_and_refuses_values_as_predict_does(opened):
    model = model_of("two classes")
    usual = as_typed(clinic(50, seed=3).dropna(), model)[0] | {"age": "60", "smoker": "never"}
    changes = {
        "creatinine (mg/dL)": ["1,2", " 0,95 ", ".9", "80", "80 µmol/L", "80umol/l", "1.1 mg/dL"],
        "temperature": ["99", "37,5"],
        "platelets": ["250,000", "2.5e5", "250"],
        "glucose": ["0", "6.1", "abc"],
        "ddimer": ["<200", "<100", "<5000"],
        "bmi": ["<20"],
        "age": ["39", "40", "61"],
        "onset": ["2022-12-01", "1950-01-01"],
    }
    rows = [usual | {name: cell} for name, cells in changes.items() for cell in cells]
    rows += [
        usual | {"age": "89", "bmi": "15", "glucose": "175", "temperature": "35.4", "crp": "30"}
    ]
    said = " ".join(check(opened(calculator(model)), model, rows))
    for part in ("It may be in µmol/L", "only for patients with age", "given only as", "together"):
        assert part in said


def test_a_chosen_unit_is_converted_and_an_unknown_one_gives_no_result(opened):
    model = model_of("two classes")
    page, usual = opened(calculator(model)), as_typed(clinic(50, seed=3).dropna(), model)[0]
    usual |= {"smoker": "never", "creatinine (mg/dL)": "80", "temperature": "100.3"}
    page.evaluate(ENTER, [list(usual.items())])
    page.get_by_label("Unit of creatinine").select_option("µmol/L")
    page.get_by_label("Unit of temperature").select_option("°F")
    stated = usual | {"creatinine (mg/dL)": "80 µmol/L", "temperature": "100.3 °F"}
    risk = page.locator("#risk")
    assert float(risk.get_attribute("data-value")) == pytest.approx(model.predict([stated]).risk[0])
    expect(page.get_by_text("Read as 0.9048 mg/dL")).to_be_visible()
    for unreadable in ("27 stone", "2 7", "1.2.3", "20-25"):
        page.locator("[name=bmi]").fill(unreadable)
        assert risk.get_attribute("data-value") is None
        expect(page.locator("#warnings")).to_contain_text("cannot read")


def test_on_a_phone_by_keyboard_it_starts_empty_follows_each_key_and_clears(opened):
    page = opened(calculator(model_of("a time")), width=PHONE)
    risk, seen = page.locator("#risk"), []
    assert risk.get_attribute("data-value") is None
    expect(risk).to_be_hidden()
    for _ in range(3):  # The link to the validation, Clear, and the first field.
        page.keyboard.press("Tab")
    page.keyboard.type("60")
    page.keyboard.press("Enter")
    expect(page.locator("#warnings")).to_contain_text("No decision")
    for name, text in {"glucose": "140", "temperature": "37", "ddimer": "400"}.items():
        page.locator(f"[name={name}]").press_sequentially(text)
        seen.append(risk.get_attribute("data-value"))
        assert is_on_screen(page.locator("#glance"))
    assert len({*seen} - {None}) == 3
    assert overhang(page) == 0
    page.get_by_role("button", name="Clear").press("Enter")
    expect(risk).to_be_hidden()


def test_names_stay_text_and_cannot_break_the_script(opened):
    table = simulate.patients().drop(columns="patient")
    table["smoker"] = table.smoker.replace("never", "<img src=x onerror=alert(1)>")
    table = table.rename(
        columns=dict(zip(["age", "bmi", "glucose", "crp", "smoker"], NAMES, strict=True))
    )
    table["outcome"] = table.outcome.replace("Yes", "</title><!--")
    model = analysed(table, positive="</title><!--", predictors=[*NAMES, "sex"]).regression.model
    page, rows = opened(calculator(model)), as_typed(table.head(3), model)
    check(page, model, [*rows, rows[0] | {NAMES[4]: ""}, rows[0] | {NAMES[0]: "900"}])
    expect(page.locator("label").first).to_contain_text(NAMES[0])
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


def test_an_equation_that_fails_its_probes_gives_no_result(opened):
    model = model_of("two classes")
    html = re.sub(r"var score = ", "var score = 0.001 + ", calculator(model))
    script = re.search(r"<script>(.*)</script>", html, re.DOTALL)[1]
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = opened(re.sub(r"sha256-[^']+", f"sha256-{digest}", html))
    [found] = page.evaluate(ENTER, [[("age", "60"), ("glucose", "120")]])
    assert found["risk"] is None
    expect(page.locator("#broken")).to_be_visible()
    expect(opened(calculator(model), java_script_enabled=False).locator("#broken")).to_be_visible()


def test_no_signal_stands_beside_the_number(opened):
    table = simulate.patients()
    model = analysed(table.assign(outcome=table.outcome.to_numpy()[::-1])).regression.model
    assert not model.card.signal
    page = opened(calculator(model))
    page.evaluate(ENTER, [list(as_typed(table, model)[0].items())])
    expect(page.locator("#result").get_by_text(model.card.notice)).to_be_visible()


def test_a_run_writes_it_for_the_regression_with_its_own_figures(opened, finished, tmp_path):
    result, html = finished.result, (finished.folder / "calculator.html").read_text("utf-8")
    own = finished.folder / ("model.workup" if result.regression.is_saved else "equation.workup")
    model, page = workup.load(own), opened(html)
    check(page, model, as_typed(simulate.patients(5, seed=4), model))
    expect(page.locator(".subtitle")).to_contain_text(
        f"{model.card.method}. AUC {model.card.headline}"
    )
    assert "vote" not in page.inner_text("main").lower()
    result.regression.calculator(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_text("utf-8") == html


def test_a_wide_table_gives_a_small_page_that_opens_on_the_leading_fields(opened):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(8, 1, (80, 300)).round(2)).add_prefix("gene")
    table["outcome"] = np.where(table.gene77 + rng.normal(0, 0.7, 80) > 8, "Yes", "No")
    model = analysed(table).regression.model
    html = calculator(model)
    assert len(html) < 40_000 + 1000 * len(model.schema.columns)
    page = opened(html)
    expect(page.locator("[name=gene77]")).to_be_visible()
    assert page.locator("input:visible").count() == 20
    check(page, model, as_typed(table.head(2), model))


@pytest.mark.parametrize("options", [{"screen": 3}, {"max_predictors": 2}], ids=str)
def test_it_asks_only_for_the_predictors_in_use(opened, options):
    model = analysed(awkward(), **options).regression.model
    page = opened(calculator(model))
    assert page.locator("form [name]").count() == len(model.schema.columns) <= 3
    check(page, model, as_typed(awkward(8, seed=1), model))
