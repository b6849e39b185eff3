"""The page of `workup serve`, with the files and slips of a clinic's day."""

import io
from codecs import BOM_UTF8

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.acts import RISK, download, enter, example, open_row, settle, upload
from tests.browser.looks import PHONE, overhang
from tests.serve import models
from tests.serve.models import PATIENT, THERAPIES, served

FITS = """list => {
    const copy = list.cloneNode(false);
    copy.append(list.selectedOptions[0].cloneNode(true));
    copy.style.cssText = "position: absolute; width: auto";
    list.after(copy);
    const fits = copy.offsetWidth <= list.offsetWidth;
    copy.remove();
    return fits;
}"""


@pytest.fixture(scope="module")
def address():
    with served(models.restricted()) as address:
        yield address


@pytest.fixture
def table():
    return models.ward_table().query("age >= 40 and ward == 'medical'").head(8).reset_index()


def upload_book(page, **sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        for name, sheet in sheets.items():
            sheet.to_excel(book, sheet_name=name, index=False)
    file = {"name": "book.xlsx", "mimeType": "application/zip", "buffer": content.getvalue()}
    page.set_input_files("#file", file)


def test_no_sheet_goes_unmentioned_and_none_is_kept_for_the_next_file(visit, address, table):
    page = visit(address, refused=422)
    said = page.locator("#progress")
    upload_book(page, North=table[:5], South=table[5:])
    expect(said).to_contain_text("'North' and 'South' have much the same columns")
    expect(said).to_contain_text("Choose one under Sheet.")
    page.locator("#sheet").select_option("South")
    expect(said).to_have_text("book.xlsx, sheet South: 3 of 3 rows scored")
    upload_book(page, East=table, South=pd.DataFrame({"note": ["none"]}))
    expect(said).to_contain_text("book.xlsx: 8 of 8 rows scored")
    expect(said).to_contain_text("Of 2 sheets, 'East' was read.")
    expect(page.locator("#sheet option")).to_have_text(["the likeliest", "East", "South"])
    upload(page, table)
    expect(said).to_have_text("ward.csv: 8 of 8 rows scored")
    expect(page.locator("#sheet")).to_be_hidden()


def test_another_upload_takes_the_old_row_away_but_not_what_was_typed(visit, address, table):
    page = visit(address)
    enter(page, PATIENT)
    upload(page, table)
    expect(page.locator("#scores tbody tr")).to_have_count(8)
    expect(page.locator("[data-name=glucose]")).to_have_value("133")
    open_row(page, 1)
    settle(page)
    upload(page, table[5:])
    expect(page.locator("#scores tbody tr")).to_have_count(3)
    expect(page.locator("#who")).to_be_hidden()
    expect(page.locator("[data-name=glucose]")).to_have_value("")
    expect(page.locator(f"{RISK}, .steps")).to_have_count(0)


def test_an_opened_row_keeps_its_warning(visit, address, table):
    table = table.astype({"glucose": object})
    table.loc[0, "smoker"], table.loc[1, "ward"] = "pipe", "surgical"
    table.loc[2, "glucose"] = "<240"
    page, warnings = visit(address), models.restricted().predict(table).warnings
    upload(page, table)
    for row, words in enumerate(("'pipe'", "ward = medical", "only as <240")):
        open_row(page, row + 1)
        assert words in warnings[row]
        expect(page.locator("#risk .warning")).to_have_text([warnings[row]])
    enter(page, {"age": 77})
    expect(page.locator("#who")).to_contain_text("edited")
    expect(page.locator("#risk[aria-busy=false]")).to_contain_text("No risk can be given.")
    open_row(page, 1)
    expect(page.locator(".flagged")).to_have_attribute("data-name", "smoker")
    enter(page, {"age": 77})
    expect(page.locator("#risk")).to_contain_text(f"In the file: {warnings[0]}")


def test_the_form_says_whom_it_is_for_and_a_warning_marks_its_field(visit, address):
    page = visit(address)
    rules = "The model is only for patients with Age now >= 40 and ward = medical."
    expect(page.locator("#form")).to_contain_text(rules)
    example(page)
    expect(page.locator(".flagged")).to_have_count(0)
    enter(page, {"age": 39.5, "glucose": 230})
    expect(page.locator("#risk .warning")).to_contain_text("only for patients with Age now >= 40.")
    marked = page.locator(".field:has(.flagged) label")
    expect(marked).to_have_text(["Age now", "glucose"])
    expect(page.locator(".steps")).to_contain_text("Age now = 39.5")
    enter(page, {"age": 60})
    expect(marked).to_have_text(["glucose"])


@pytest.mark.parametrize("width", [PHONE, 1280])
def test_a_list_shows_the_whole_of_its_choice(visit, address, width):
    page = visit(address, width)
    assert all(each.evaluate(FITS) for each in page.locator("#fields select").all())
    for therapy in THERAPIES:
        enter(page, {"therapy": therapy})
        expect(page.locator(".choice")).to_have_text([therapy])
    enter(page, {"smoker": "current"})
    expect(page.locator(".choice")).to_have_count(1)
    assert overhang(page) == 0


def test_a_refused_field_is_clear_of_the_bar_with_its_reason(visit, address):
    page = visit(address, PHONE, refused=422)
    page.set_viewport_size({"width": PHONE, "height": 420})
    age = page.locator("[data-name=age]")
    age.fill("old")
    page.evaluate("scrollBy(0, document.querySelector('#field-0').getBoundingClientRect().top)")
    page.locator("#form").evaluate("form => form.requestSubmit()")
    expect(age).to_be_focused()
    field = page.locator(".field:has([aria-invalid])")
    expect(field).to_contain_text("Give a number")
    bar, box = page.locator("nav").bounding_box(), field.bounding_box()
    assert bar["y"] + bar["height"] <= box["y"] < box["y"] + box["height"] <= 420


def test_downloads_tell_a_spreadsheet_their_encoding(visit, address, table):
    page = visit(address)
    upload(page, table.assign(patient=[f"Müller-Ñ{k}" for k in range(8)]))
    content = download(page, "Download the risks").read_bytes()
    assert content.startswith(BOM_UTF8)
    assert "Müller-Ñ7" in content.decode()
    empty = download(page, "Download an empty table").read_bytes()
    assert empty.startswith(BOM_UTF8 + b"age,")


def test_the_page_of_explain_gives_no_signal_first_and_not_in_blue(visit, tmp_path):
    colours = []
    for model in (models.plain(), models.noise()):
        (tmp_path / "why.html").write_text(model.explain([PATIENT]).page(), encoding="utf-8")
        page = visit((tmp_path / "why.html").as_uri())
        colour = page.locator(".verdict").evaluate("e => getComputedStyle(e).backgroundColor")
        red, _, blue = map(int, colour[4:-1].split(","))
        colours.append("warm" if red > blue else "blue")
    assert colours == ["blue", "warm"]
    expect(page.locator(".verdict p").first).to_contain_text("no signal")
