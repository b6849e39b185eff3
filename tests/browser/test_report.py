"""report.html on a desktop, on a phone and on paper."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workup
from tests.browser.firefox import firefox
from tests.browser.looks import PHONE, is_on_screen, overhang
from tests.serve import models

A4_TEXT_WIDTH = 672
"""Pixels between the margins."""
UNFOLD = "all => all.forEach(fold => fold.open = true)"


@pytest.fixture(scope="module")
def report(finished, tmp_path_factory):
    """Away from its folder, as when it is sent by mail."""
    path = tmp_path_factory.mktemp("mail") / "report.html"
    return shutil.copy(finished.folder / "report.html", path)


def broken_figures(page):
    return page.locator("img").evaluate_all(
        "all => all.filter(image => !image.naturalWidth || !image.alt).map(image => image.alt)"
    )


def test_it_is_under_five_megabytes(report):
    assert report.stat().st_size < 5_000_000


def test_on_a_desktop_the_verdict_comes_first_and_every_link_leads_somewhere(visit, report):
    page = visit(report.as_uri())
    assert is_on_screen(page.locator(".verdict").first)
    expect(page.locator(".verdict").first).to_contain_text("AUC")
    assert page.locator("img").count() > 5
    assert broken_figures(page) == []
    ids = page.locator("[id]").evaluate_all("all => all.map(e => e.id)")
    links = page.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link.startswith("#")} <= set(ids)
    assert {section.get_attribute("id") for section in page.locator("section").all()} <= {
        link.get_attribute("href")[1:] for link in page.locator("nav a").all()
    }
    assert overhang(page) == 0


def test_detail_is_folded_and_opens_by_keyboard(visit, report):
    page = visit(report.as_uri())
    expect(page.locator("details[open]")).to_have_count(0)
    fold = page.locator("details").first
    fold.locator("summary").first.press("Enter")
    expect(fold.locator("> :not(summary)").first).to_be_visible()


def test_each_section_opens_on_at_most_one_figure_or_table(visit, report):
    page = visit(report.as_uri())
    shown = [section.locator("figure:visible").count() for section in page.locator("section").all()]
    assert max(shown) == 1
    folded = page.evaluate("document.body.scrollHeight")
    page.locator("details").evaluate_all(UNFOLD)
    assert folded < page.evaluate("document.body.scrollHeight") / 3


@pytest.mark.parametrize("name", ["figures/models.svg", "tables/models.csv", "tables/roc.csv"])
def test_a_figure_or_a_table_is_downloaded_from_the_page_alone(visit, report, finished, name):
    page = visit(report.as_uri())
    page.locator("details").evaluate_all(UNFOLD)
    expect(page.locator("figure:not(:has(a[download][href^='data:']))")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    assert download.value.suggested_filename == Path(name).name
    assert download.value.path().read_bytes() == (finished.folder / name).read_bytes()


def test_on_a_phone_a_figure_is_whole_until_it_is_enlarged(visit, report):
    page = visit(report.as_uri(), PHONE, has_touch=True)
    figure = page.locator("#figure-models")
    assert figure.locator("img").bounding_box()["width"] < PHONE
    figure.get_by_role("button", name="Enlarge").tap()
    assert figure.locator("img").bounding_box()["width"] > 1.5 * PHONE
    assert overhang(page) == 0


def test_firefox_shows_the_figures_and_prints_what_is_folded(report, tmp_path):
    with firefox(tmp_path / "profile") as tab:
        tab.visit(report.as_uri())
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        names = tab.evaluate("[...document.querySelectorAll('figure a')].map(a => a.download)")
        pdf = tab.printed()
        assert tab.evaluate("document.querySelectorAll('details[open]').length") == 0
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on PATH")
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    assert len(names) > 40
    assert [name for name in names if name not in text] == []


def test_on_a_phone_the_page_never_scrolls_sideways(visit, report):
    page = visit(report.as_uri(), PHONE, has_touch=True)
    assert is_on_screen(page.locator(".score strong").first)
    page.locator("details").evaluate_all(UNFOLD)
    assert overhang(page) == 0
    link = page.locator("nav a").nth(2)
    link.tap()
    heading, bar = page.locator(f"{link.get_attribute('href')} h2"), page.locator("nav")
    assert is_on_screen(heading)
    assert heading.bounding_box()["y"] >= bar.bounding_box()["height"]


def test_in_print_nothing_is_folded_away_or_cut_off(visit, report):
    page = visit(report.as_uri(), A4_TEXT_WIDTH)
    page.emulate_media(media="print")
    expect(page.locator("nav")).to_be_hidden()
    figures = page.locator("figure")
    assert figures.evaluate_all("all => all.filter(e => !e.checkVisibility()).map(e => e.id)") == []
    cut = """all => all.filter(e => e.getBoundingClientRect().right > innerWidth + 1)
        .map(e => e.closest('figure')?.id)"""
    assert page.locator("table, img, pre").evaluate_all(cut) == []
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) > 3


def test_hostile_names_stay_text(visit, tmp_path):
    workup.run(
        models.hostile_table(),
        "</title><u>y",
        positive="<i>ill</i>",
        studies=["compare", "explain"],
        effort="quick",
        models=["lr"],
        jobs=1,
        out=tmp_path / "results",
    )
    page = visit((tmp_path / "results" / "report.html").as_uri(), PHONE)
    page.locator("details").evaluate_all(UNFOLD)
    for name in (*models.HOSTILE.values(), "<i>ill</i>"):
        expect(page.locator("main")).to_contain_text(name)
    assert "</title><u>y" in page.title()
    expect(page.locator("main script, u, [onerror], i:not(:empty)")).to_have_count(0)
    assert broken_figures(page) == []
    assert overhang(page) == 0
