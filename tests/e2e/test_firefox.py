"""The main paths of both pages, in Firefox."""

import pytest

from harness.browser import Keys, firefox_fixture  # noqa: F401
from harness.pages import add_test, facts, playground, run, share
from harness.wait import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def page(firefox):
    yield firefox
    firefox.forget()


def test_a_conversation_a_reload_and_undoing(page, engine):
    playground(page, engine, "print('Hi', input('Name? '))")
    run(page, "Waiting for input")
    page.press("Al", Keys.ENTER)
    page.sees("finished normally", ".summary")
    page.double_click("Reset")
    page.driver.refresh()
    page.sees("Name? Al\nHi Al\n", ".result")
    page.editor().send_keys(Keys.CONTROL, "z")
    assert page.source() == "print('Hi', input('Name? '))"


def test_grading_sharing_and_the_job_s_page(page, engine):
    playground(page, engine, "print(int(input()) * 2)")
    page.click("Tests")
    add_test(page, "3", "9")
    link = share(page)
    page.forget()
    page.open(link).sees("A shared program")
    run(page, "0 of 1 test passed")
    page.sees("−9+6", ".diff")
    assert page.accessibility_faults() == []
    page.click("View on the dashboard")
    job_id = facts(page)["Id"]
    page.click("Jobs")
    page.fill("Id", job_id[:8] + Keys.ENTER)
    wait_for(lambda: page.texts("tbody td:first-child") == [job_id[:8]], page.text)
    page.click("Overview")
    page.sees("Ready", "tbody")
    assert len(page.all(".plot canvas")) == 4 and page.accessibility_faults() == []
    page.click("Usage")
    page.click("CSV")
    assert page.downloaded("cee-usage.csv").startswith(b"date,tenant")
