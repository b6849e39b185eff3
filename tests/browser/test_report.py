"""report.html on a desktop, on a phone and on paper."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import workup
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
    expect(page.locator("script, u, [onerror], i:not(:empty)")).to_have_count(0)
    assert broken_figures(page) == []
    assert overhang(page) == 0
