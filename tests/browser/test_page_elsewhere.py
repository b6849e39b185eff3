"""The page of `workup serve` behind an HTTPS proxy, and in Firefox."""

import json
import ssl

import httpx2
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests import simulate
from tests.browser import acts
from tests.browser.firefox import firefox
from tests.browser.proxy import certificate, proxied
from tests.serve import models
from tests.serve.models import PATIENT, TOKEN, served
from workup.core.words import percent
from workup.serve import Access

IN_FIREFOX = """(async (patient, table) => {
  const until = async (selector) => {
    for (let tries = 0; tries < 1000 && !document.querySelector(selector); tries++)
      await new Promise((done) => setTimeout(done, 50));
    return document.querySelector(selector);
  };
  for (const [name, value] of Object.entries(patient))
    document.querySelector(`[data-name=${name}]`).value = value;
  document.getElementById("form").requestSubmit();
  const curve = await until("#reasons[aria-busy=false] #curves svg");
  const risk = document.querySelector("#risk strong").textContent;
  const [file, files] = [document.getElementById("file"), new DataTransfer()];
  files.items.add(new File([table], "ward.csv"));
  file.files = files.files;
  file.dispatchEvent(new Event("change", { bubbles: true }));
  await until("#scores tbody tr");
  return {
    risk,
    isDrawn: curve.getBoundingClientRect().width > 0,
    rows: document.querySelectorAll("#scores tbody tr").length,
    loaded: performance.getEntriesByType("resource").map(({ name }) => name),
  };
})"""


def risk():
    return models.plain().predict([PATIENT]).risk[0]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="module", params=[True, False], ids=["host-kept", "host-replaced"])
def secure(request, keys):
    access = Access(token=TOKEN, names=("localhost",))
    with served(models.plain(), access) as behind, proxied(behind, keys, request.param) as address:
        yield address


def test_the_page_works_behind_the_proxy(visit, secure):
    credentials = {"username": "", "password": TOKEN}
    page = visit(secure, ignore_https_errors=True, http_credentials=credentials)
    acts.enter(page, PATIENT)
    page.locator("[data-name=age]").press("Enter")
    acts.settle(page)
    expect(page.locator(acts.RISK)).to_have_text(percent(risk()))
    table = simulate.patients(5, seed=3)
    acts.upload(page, table)
    scores = pd.read_csv(acts.download(page, "Download the risks"))
    assert scores.risk.tolist() == pytest.approx(models.plain().predict(table).risk.tolist())


def test_the_guards_hold_behind_the_proxy(secure, keys):
    trusting = ssl.create_default_context(cafile=keys[0])
    bearer, asked = {"Authorization": f"Bearer {TOKEN}"}, {"patients": [PATIENT]}
    with httpx2.Client(base_url=secure, verify=trusting, trust_env=False) as client:
        assert client.post("predict", json=asked).status_code == 401
        foreign = bearer | {"Origin": "https://example.org"}
        assert client.post("predict", json=asked, headers=foreign).status_code == 403
        reply = client.post("predict", json=asked, headers=bearer)
    assert reply.json()["predictions"][0]["risk"] == pytest.approx(risk())


def test_the_page_works_in_firefox(tmp_path):
    given = json.dumps([PATIENT, simulate.patients(5, seed=3).to_csv(index=False)])
    with served(models.plain()) as address, firefox(tmp_path / "profile") as tab:
        tab.visit(address)
        seen = tab.evaluate(f"{IN_FIREFOX}(...{given})")
    assert (seen["risk"], seen["isDrawn"], seen["rows"]) == (percent(risk()), True, 5)
    assert {name.startswith(address) for name in seen["loaded"]} == {True}
