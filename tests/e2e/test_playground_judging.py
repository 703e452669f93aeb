"""What the playground says of a run is true, and it reaches all of the judging."""

import pytest

from harness.browser import Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.engine import ROOT
from harness.judge0 import zip_bytes
from harness.pages import (add_file, add_test, frozen_api, leave_out_the_terminal, playground, run,
                           share)
from harness.patient import SLEEPER, patient_languages
from harness.wait import wait_for

pytestmark = pytest.mark.slow


def test_the_diff_marks_only_what_failed(page, engine):
    playground(page, engine, "print('1.0000001\\n2.0000001 5\\na\\xa0b')")
    page.click("Tests")
    add_test(page, "", "1\n2 6\na\u2060b")
    page.click("Options")
    page.choose("Tests compare", "float")
    run(page, "0 of 1 test passed")
    page.find(".diff")
    assert page.texts(".diff .same") == [" 1.0000001"]
    assert page.texts(".diff mark") == ["6", "a\\u2060b", "5", "a\\u00a0b"]
    assert [row.get_attribute("data-line") for row in page.all(".diff > div")] == list("12323")
    for theme in "dark", "light":
        page.prefer(theme)
        wait_for(lambda: page.script("return document.documentElement.dataset.theme") == theme,
                 "the theme")
        assert page.accessibility_faults() == []


def test_a_hung_server_is_called_that_and_stop_works_at_once(page, start_engine):
    engine = start_engine(languages=patient_languages("python"), MAX_WORKERS=1, SPARE_SLOTS=0)
    playground(page, engine, SLEEPER["code"])
    leave_out_the_terminal(page)
    with frozen_api(engine):
        run(page, "The server does not answer")
        assert "Queued" not in page.text(".summary")
        page.click("Stop")
        page.sees("cancelled when it does", ".summary")
        assert page.all(".run.primary")
    page.sees("The job was stopped", ".summary")

    engine.wait_status(engine.submit(**SLEEPER), "running")
    run(page, "Waiting for a free worker")
    with frozen_api(engine):
        page.sees("The server does not answer", ".summary")
    page.sees("Waiting for a free worker", ".summary")


def test_the_choice_of_input_is_kept_and_arguments_of_tests_are_shown(page, engine):
    playground(page, engine)
    page.fill("Arguments", "--flag")
    page.click("Tests")
    add_test(page, "1", "1")
    assert page.value("Arguments of every test") == "--flag"
    for tab, button in ("Input", "Run"), ("Tests (1)", "Run 1 test"):
        playground(page, engine)
        page.click(tab)
        link = share(page)
        for address in f"{engine.url}/playground/", link:
            page.open("about:blank").open(address).find(".editor")
            assert page.text(".input [aria-pressed=true]") == tab and page.text(".run") == button


def test_a_compile_error_s_link_follows_its_line(page, engine):
    playground(page, engine, "int main(void)\n{\n\treturn nothing;\n}", "c")
    run(page, "did not compile")
    page.editor().send_keys(Keys.CONTROL, Keys.HOME, Keys.NULL, "// a", Keys.ENTER, Keys.ENTER)
    next(link for link in page.all(".result a") if ".c:3" in link.text).click()
    page.press("0 * ")
    assert "return 0 * nothing;" in page.source()


def test_errors_and_warnings_use_the_page_s_words(page, engine):
    page.tolerated.append("status of 400")
    playground(page, engine)
    page.editor().send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE)
    page.click("Run")
    page.sees("The program is empty.", ".notice")
    page.paste("pass")
    page.click("Options")
    page.fill("Time limit", "1.5")
    page.click("Run")
    page.sees("“Time limit”, under “Options”, must be a whole number", ".notice")
    page.fill("Time limit", "99999999")
    page.fill("Compiler arguments", "-O2")
    run(page, "finished normally")
    assert "“Time limit” was lowered to" in page.text(".excerpt")
    assert "“Compiler arguments”" in page.text(".excerpt") and "_" not in page.text(".excerpt")
    page.fill("Files to return", "../up")
    page.click("Run")
    page.sees("“Files to return”", ".notice")


def test_the_page_says_which_files_come_back(page, engine):
    playground(page, engine, "open('out.txt', 'w').write('x')")
    run(page, "finished normally")
    assert "Files returned: only *.png *.jpg *.svg *.csv" in page.text(".files-hint")
    page.click("Choose")
    page.press(Keys.END, " *.txt")
    page.click("Run")
    page.sees("out.txt", ".file")


def test_cpu_limit_compiler_arguments_and_the_main_file(page, engine):
    playground(page, engine, "int main(void) { return CODE; }", "c")
    page.click("Options")
    page.fill("Compiler arguments", "-DCODE=7")
    run(page, "exited with code 7")

    page.choose_language("python")
    leave_out_the_terminal(page)
    page.click("Options")
    add_file(page, "other.py", "while True: pass")
    page.choose("Main file", "other.py")
    page.fill("CPU limit", "150")
    page.driver.refresh()
    run(page, "used up its CPU time of 150 ms")


def test_files_and_zips_are_dropped_in(page, engine, tmp_path):
    playground(page, engine)
    page.drop({"Project.ZIP": zip_bytes({
        "project/": "",
        "project/main.py": "\ufeffimport lib.word\r\nprint(open('data', 'rb').read())",
        "project\\lib\\word.py": "print('é')", "__MACOSX/project/._main.py": "x"}),
        "data": b"\xff\x00"})
    page.sees("Added 3 files", ".toast")
    assert page.texts(".file-tabs button") == ["main.py", "lib/word.py", "data"]
    run(page, "finished normally")
    assert page.text(".result") == "é\nb'\\xff\\x00'\n"

    for content, cause in ((b"text", "damaged"), (zip_bytes({"../up": ""}),
                                                  "outside the work folder"),
                           (zip_bytes({"big": bytes(13 << 20)}), "more than 12 MiB"),
                           (zip_bytes({str(n): "" for n in range(257)}), "at most 256 files")):
        page.drop({"bad.zip": content})
        page.sees(cause, ".toast")
    (tmp_path / "main.py").write_text("print(2)")
    page.control("Files to add").send_keys(str(tmp_path / "main.py"))
    page.sees("Added 1 file", ".toast")
    assert page.source() == "print(2)" and len(page.all(".file-tabs button")) == 3
    page.click("Undo")
    assert "lib.word" in page.source()


def test_a_stored_problem_is_picked_and_its_grid_fills(page, start_engine):
    engine = start_engine(languages=patient_languages("python"))
    playground(page, engine, "import time\nn = int(input())\ntime.sleep(n // 3 * 600)\nprint(1)")
    page.click("Problem")
    page.sees("No problems are stored yet")
    page.click("Submit")
    page.sees("Choose a problem", ".notice")
    tests = [{"stdin": n, "expected_stdout": n} for n in "123"]
    engine.request("PUT", "/problems/echo", json={"tests": tests}).raise_for_status()
    engine.cee("problem", "add", ROOT / "examples/problems/triangle", CEE_URL=engine.url)
    page.driver.refresh()
    page.choose("Problem", "echo")
    page.click("Submit")
    page.find(".test-grid[aria-label='2 of 3 tests ended']")
    assert [cell.get_attribute("class") for cell in page.all(".test-grid > *")] == [
        "badge good", "badge bad", ""]
    page.all(".test-grid > *")[1].click()
    page.sees("−2+1", ".diff")
    assert page.accessibility_faults() == []
    page.click("Stop")
    page.sees("Cancelled", ".summary")

    page.choose("Problem", "triangle")
    page.paste((ROOT / "examples/problems/triangle/submissions/accepted/formula.py").read_text())
    run(page, "5 of 5 tests passed. Score: 100.")
    assert len(page.all(".test-grid .good")) == 5 and "secret/2-large" in page.text(".groups")
