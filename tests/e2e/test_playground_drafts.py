"""The playground loses no work: links, other tabs, undoing, and the output of a run."""

import json

import pytest

from harness.browser import Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.engine import ROOT
from harness.pages import add_file, add_test, leave_out_the_terminal, playground, run, share
from harness.patient import SLEEPER, patient_languages
from harness.wait import wait_for

pytestmark = pytest.mark.slow

STARTER = (ROOT / "images/python/starter/solution.py").read_text()
KEY = "cee:1:/:draft:python"
UNDO = "Undo the last change"


def has_source(page, text):
    wait_for(lambda: page.source() == text, lambda: f"{text!r}; it is {page.source()!r}", timeout=9)


def file_names(page):
    return page.texts(".file-tabs button")


def test_a_shared_program_has_a_place_of_its_own(page, engine):
    playground(page, engine, "# theirs")
    link = share(page)
    page.paste("# mine")

    page.open(link).sees("A shared program", ".notice")
    page.paste("# theirs, changed")
    page.click("Reset")
    has_source(page, "# theirs")
    page.fill("Standard input", "typed")
    page.driver.back()
    has_source(page, "# mine")
    assert not page.all(".notice") and page.value("Standard input") == ""
    page.editor().send_keys(Keys.END, "!")
    page.driver.forward()
    page.driver.refresh()
    has_source(page, "# theirs")
    assert page.value("Standard input") == "typed"
    page.click("Back to my draft")
    has_source(page, "# mine!")

    page.driver.back()
    page.click("Make it my draft")
    has_source(page, "# theirs")
    assert "#" not in page.driver.current_url
    page.click("Undo")
    has_source(page, "# mine!")


def test_a_draft_and_a_link_of_the_first_release_open(page, engine):
    stored = {"language": "python", "code": "old", "files": {"b.txt": "b"}, "stdin": "in",
              "tests": [{"stdin": "1", "expected_stdout": "2"}], "timeout_ms": 900}
    playground(page, engine)
    page.script("localStorage[arguments[0]] = arguments[1]", KEY, json.dumps(stored))
    page.driver.refresh()
    has_source(page, "old")
    assert file_names(page) == ["solution.py", "b.txt"] and page.value("Expected output") == "2"
    page.open(f"{engine.url}/playground/#v1=eJyrVspJzEsvTUxPVbJSSkoszlDSUUrOTwHxUpMz8pVqAbvBCsU")
    has_source(page, "echo")


def test_an_older_tab_does_not_overwrite_a_newer_one(page, engine):
    playground(page, engine, "# first")
    older = page.open_tab(f"{engine.url}/playground/")
    page.paste("# newer")
    page.go_to_tab(older)
    page.sees("Another tab has changed", ".toast")
    page.editor().send_keys(Keys.END, "x")
    has_source(page, "# newerx")

    # A tab is not told of its own writes, so this one is as if made while the tab slept.
    page.script("localStorage[arguments[0]] = arguments[1]", KEY,
                json.dumps({"language": "python", "code": "# newest"}))
    page.press("y")
    has_source(page, "# newest")
    assert "# newest" in page.script("return localStorage[arguments[0]]", KEY)
    page.click("Undo")
    has_source(page, "# newerxy")


def test_a_double_click_is_one_action_that_can_be_undone(page, engine):
    playground(page, engine, "# main")
    for name in "a.txt", "b.txt":
        add_file(page, name, name)
    page.click("Tests")
    for number in "123":
        add_test(page, number, number)

    page.double_click("Delete this file")
    assert file_names(page) == ["solution.py", "a.txt"]
    page.click("Undo")
    assert file_names(page) == ["solution.py", "a.txt", "b.txt"] and page.source() == "b.txt"
    page.script("document.querySelector('.input-body').scrollTo(0, 0)")
    page.double_click("Delete Test 1")
    assert len(page.all(".case")) == 2
    page.click("Undo")
    assert len(page.all(".case")) == 3
    page.double_click("Reset")
    has_source(page, STARTER)
    page.click("Reset")
    page.click("Undo")
    assert len(file_names(page)) == len(page.all(".case")) == 3


def test_deleting_a_test_keeps_the_focus_and_the_scroll_position(page, engine):
    playground(page, engine)
    page.click("Tests")
    for _ in range(6):
        page.click("Add test")
    page.script("document.querySelector('.input-body').scrollTo(0, 200)")
    page.click("Delete Test 3")
    assert page.script("return document.querySelector('.input-body').scrollTop") == 200
    assert page.focused() == "Delete Test 3"


def test_one_history_has_every_change_through_a_switch_and_a_reload(page, engine):
    playground(page, engine, "# one")
    add_file(page, "kept.txt", "kept")
    page.click("Delete this file")
    page.choose_language("bash")
    page.click("Undo")
    assert file_names(page) == ["solution.py", "kept.txt"] and page.source() == "kept"

    page.fill("Standard input", "typed")
    page.click("Reset")
    page.driver.refresh()
    page.editor().send_keys(Keys.CONTROL, "z")
    assert page.value("Standard input") == "typed"
    page.editor().send_keys(Keys.CONTROL, "z")
    assert page.value("Standard input") == ""
    page.click(UNDO)
    has_source(page, "")
    page.click(UNDO)
    has_source(page, "# one")
    page.editor().send_keys(Keys.CONTROL, Keys.SHIFT, "z")
    page.click("Redo")
    has_source(page, "kept")


def test_the_output_outlasts_a_reload_a_switch_and_the_dashboard(page, start_engine):
    engine = start_engine(languages=patient_languages("python", "bash"))

    def comes_back(state):
        for leave in (page.driver.refresh,
                      lambda: [page.choose_language(name) for name in ("bash", "python")],
                      lambda: [page.click(name) for name in ("Dashboard", "Playground")]):
            leave()
            page.sees(state, ".summary")
            page.sees("so far", ".result")
            assert page.text(".result") == "so far\n"

    playground(page, engine, SLEEPER["code"])
    leave_out_the_terminal(page)
    run(page, "Running")
    comes_back("Running")
    page.click("Stop")
    page.sees("Cancelled", ".summary")
    comes_back("Cancelled")

    page.tolerated.append("status of 404")
    engine.redis("DEL", *engine.redis("KEYS", "cee:job:*"))
    page.driver.refresh()
    page.sees("The last output is no longer kept")


def test_a_conversation_goes_on_after_a_reload(page, start_engine):
    playground(page, start_engine(languages=patient_languages("python")),
               "print(input('a? ') + input('b? '))")
    run(page, "Waiting for input")
    page.press("one", Keys.ENTER)
    page.sees("b?", ".xterm-rows")
    page.driver.refresh()
    page.sees("b?", ".xterm-rows")
    page.press("two", Keys.ENTER)
    for _ in range(2):
        page.sees("finished normally", ".summary")
        assert page.text(".result") == "a? one\nb? two\nonetwo\n"
        page.driver.refresh()
