import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens an address. A console error, a dialog or a request elsewhere then fails the test.

    A test that provokes a refusal names its status in `refused`: the browser logs each one.
    """
    contexts, faults = [], []

    def opened(address, width=1280, refused=None, **settings):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **settings))
        page = contexts[-1].new_page()

        def logged(message):
            if message.type in ("error", "warning") and f"status of {refused}" not in message.text:
                faults.append(message.text)

        def outside(route):
            faults.append(route.request.url)
            route.abort()

        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.route(lambda url: not url.startswith((address, "data:", "blob:")), outside)
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults
