"""Steps that the tests of the playground and of the dashboard share."""

from harness.browser import Keys
from harness.processes import frozen
from harness.wait import wait_for


def playground(page, engine, code=None, language=None):
    page.open(f"{engine.url}/playground/")
    if language:
        page.choose_language(language)
    if code is not None:
        page.paste(code)


def leave_out_the_terminal(page):
    page.fill("Standard input", "given")


def run(page, expected_summary):
    page.find(".run.primary").click()
    page.sees(expected_summary, ".summary")


def add_file(page, name, text):
    page.click("Add a file")
    page.fill("File name", name + Keys.ENTER)
    page.sees(name, ".file-tabs")
    page.paste(text)


def add_test(page, stdin, expected):
    page.click("Add test")
    page.fill("Input", stdin)
    page.fill("Expected output", expected)


def share(page):
    page.click("Share")
    link = page.value("Share this program")
    page.click("Close")
    return link


def listed(page, count):
    """The first cell of each row, once there are that many."""
    wait_for(lambda: len(page.all("tbody tr")) == count and not page.all("[aria-busy=true]"),
             lambda: f"{count} rows: {page.text()}")
    return page.texts("tbody td:first-child")


def tiles(page):
    return dict(zip(page.texts(".tile span"), page.texts(".tile strong")))


def facts(page):
    page.find(".facts")
    return dict(zip(page.texts(".facts dt"), page.texts(".facts dd")))


def sign_in(page, engine, key):
    page.tolerated.append("status of 401")
    page.forget()
    page.open(f"{engine.url}/dashboard/")
    page.fill("API key", key + Keys.ENTER)
    page.find(".tile")


def frozen_api(engine):
    """nginx still takes connections, and nothing answers them."""
    return frozen(engine.processes("cee-request"))
