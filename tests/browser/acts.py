"""What a user does on the page of `workup serve`."""

from playwright.sync_api import expect

RISK = "#risk strong"


def enter(page, patient):
    for name, value in patient.items():
        field = page.locator(f"[data-name={name}]")
        field.select_option(value) if isinstance(value, str) else field.fill(str(value))


def settle(page):
    expect(page.locator("#reasons[aria-busy=false] #curves figure").first).to_be_visible()


def example(page):
    page.get_by_role("button", name="Example").click()
    settle(page)


def upload(page, table):
    file = {
        "name": "ward.csv",
        "mimeType": "text/csv",
        "buffer": table.to_csv(index=False).encode(),
    }
    page.set_input_files("#file", file)


def open_row(page, number):
    page.get_by_role("button", name=f"Open row {number}", exact=True).click()


def download(page, button):
    with page.expect_download() as saved:
        page.get_by_role("button", name=button).click()
    return saved.value.path()
