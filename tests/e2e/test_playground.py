"""The playground, in Chromium, against the real stack."""

import base64
import json
import subprocess

import pytest

from harness.api import OPERATOR_KEY
from harness.browser import HOSTILE, Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.engine import ROOT, environment
from harness.pages import add_file, add_test, leave_out_the_terminal, playground, run
from harness.patient import SLEEPER, patient_languages
from harness.wait import wait_for

pytestmark = pytest.mark.slow

PIXEL = ("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5"
         "ErkJggg==")


def test_a_typed_program_runs_and_is_found_on_the_dashboard(page, engine):
    playground(page, engine)
    assert page.source() == (ROOT / "images/python/starter/solution.py").read_text()
    assert "Python 3." in page.text(".language-menu button")
    code = "import sys; print(input(), sys.argv[1:])"
    page.fill("Standard input", "wörld")
    page.fill("Arguments", "one 'two words' $HOME")
    page.editor().send_keys(Keys.CONTROL, "a", Keys.NULL, code)
    page.editor().send_keys(Keys.CONTROL, Keys.ENTER)
    page.sees("The program finished normally", ".summary")
    assert page.text(".result") == "wörld ['one', 'two words', '$HOME']\n"
    assert page.texts(".figures dt") == ["Time", "CPU", "Memory"]

    job_id = page.find(".outcome .card-head a").get_attribute("href").rpartition("/")[2]
    page.click("Dashboard")
    page.click("Jobs")
    page.click(job_id[:8])
    page.sees("wörld ['one'", ".result")
    assert page.source() == code


def test_output_shows_before_the_end_and_stop_cancels(page, start_engine):
    engine = start_engine(languages=patient_languages("python"))
    playground(page, engine, SLEEPER["code"])
    page.double_click("Run")
    page.sees("so far", ".result")
    [job] = engine.get_json("/dashboard/jobs")
    assert job["status"] == "running"
    page.click("Stop")
    page.sees("The job was stopped before it ended", ".summary")
    assert page.text(".result") == "so far\n"
    assert engine.record(job["id"])["result"]["verdict"] == "cancelled"


def test_output_resumes_after_a_broken_stream(page, start_engine):
    engine = start_engine(languages=patient_languages("python"))
    page.tolerated += ["net::ERR_", "status of 50"]
    playground(page, engine, "import time\nfor n in range(900):\n print(n)\n time.sleep(0.1)")
    leave_out_the_terminal(page)
    page.click("Run")
    page.sees("0\n", ".result")
    for stream in engine.processes("cee-stream"):
        stream.kill()
    page.sees("Reconnecting", ".summary")
    page.sees("Output appears", ".summary")
    before = page.text(".result")
    lines = wait_for(lambda: (now := page.text(".result")) != before and now.split(), "more output")
    assert lines == [str(n) for n in range(len(lines))]


def test_grading_shows_a_diff(page, engine):
    playground(page, engine, "n = int(input())\nprint('square')\nprint(n * 2)")
    page.click("Tests")
    add_test(page, "2", "square\n4")
    add_test(page, "3", "square\n9")
    add_test(page, "x", "")
    page.click("Run 3 tests")
    page.sees("1 of 3 tests passed", ".summary")
    assert page.texts(".test .badge") == ["OK", "Wrong answer", "Runtime error"]
    page.find(".diff")
    assert page.texts(".diff > div") == [" square", "−9", "+6"]
    page.click("Test 3")
    page.sees("ValueError", ".test[open]")
    assert page.accessibility_faults() == []


def test_a_compiler_message_leads_to_its_line_in_another_file(page, engine):
    playground(page, engine, '#include "lib/two.h"\nint main(void) { return two(); }', "c")
    add_file(page, "lib/two.h", "int two(void)\n{\n\treturn nothing;\n}\n")
    page.click("solution.c")
    run(page, "did not compile")
    link = next(link for link in page.all(".result a") if "two.h:3" in link.text)
    link.click()
    assert page.text(".file-tabs [aria-pressed=true]") == "lib/two.h"
    marked = page.editor().find_elements("css selector", ".cm-lintRange")
    assert "".join(part.text for part in marked) == "nothing;"
    page.press("0 * ")
    assert "return 0 * nothing;" in page.source()


def test_a_traceback_leads_into_a_renamed_file(page, engine):
    playground(page, engine, "x = 1\n1 / 0")
    page.click("Rename this file")
    page.fill("File name", "main.py" + Keys.ENTER)
    page.sees("main.py", ".file-tabs")
    page.click("Run")
    page.find(".result a").click()
    page.press("y = ")
    assert page.source() == "x = 1\ny = 1 / 0"


def test_each_ending_is_told_in_plain_words(page, engine):
    playground(page, engine, "raise SystemExit(3)")
    run(page, "exited with code 3")
    page.paste("import os\nos.kill(os.getpid(), 11)")
    run(page, "touched memory that it does not own")
    page.paste("hog = b'x' * 2**30")
    run(page, "more memory than its limit")
    page.click("Options")
    page.fill("Time limit", "200")
    page.paste("while True: pass")
    run(page, "used up its CPU time")
    page.click("Input")
    leave_out_the_terminal(page)
    page.paste("import time\ntime.sleep(9)")
    run(page, "reached its time limit")


def test_returned_images_show_and_files_download(page, engine):
    playground(page, engine, "import base64\n"
               f"open('dot.png', 'wb').write(base64.b64decode('{PIXEL}'))\n"
               "open('table.csv', 'w').write('a,b')")
    run(page, "finished normally")
    assert sorted(page.texts(".file .name")) == ["dot.png", "table.csv"]
    [image] = page.all(".file img")
    wait_for(lambda: image.get_property("naturalWidth") == 1, "the image to be decoded")
    page.click("Download dot.png")
    assert page.downloaded("dot.png") == base64.b64decode(PIXEL)


def test_work_survives_a_reload_a_change_of_language_and_a_reset(page, engine):
    playground(page, engine, "echo mine", "bash")
    add_file(page, "notes.txt", "kept")
    page.fill("Standard input", "typed")
    page.choose_language("c")
    assert "#include" in page.source()
    page.choose_language("bash")
    page.driver.refresh()
    assert page.source() == "echo mine"
    assert page.control("Standard input").get_property("value") == "typed"
    page.click("Reset")
    assert page.texts(".file-tabs button") == ["solution.sh"]
    page.click("Undo")
    page.click("notes.txt")
    assert page.source() == "kept"


def test_files_are_named_renamed_and_deleted(page, engine):
    playground(page, engine)
    page.click("Add a file")
    for name, fault in ("../up.py", "inside the work folder"), ("solution.py", "already"):
        page.fill("File name", name + Keys.ENTER)
        assert fault in page.control("File name").get_property("validationMessage")
    page.fill("File name", "a.py" + Keys.ENTER)
    page.sees("a.py", ".file-tabs")
    page.click("Rename this file")
    page.fill("File name", "b.py" + Keys.ENTER)
    page.sees("b.py", ".file-tabs")
    page.click("Delete this file")
    assert page.texts(".file-tabs button") == ["solution.py"]
    page.click("Undo")
    assert page.texts(".file-tabs button") == ["solution.py", "b.py"]


def test_a_share_link_holds_the_program_and_spares_the_draft(page, engine):
    playground(page, engine, "from util import word\nprint(word, input())")
    add_file(page, "util.py", "word = 'naïve 😀'")
    page.fill("Standard input", "shared")
    page.click("Share")
    link = page.control("Share this program").get_property("value")
    page.forget()

    playground(page, engine, "# my own draft")
    page.open("about:blank").open(link)
    page.sees("A shared program")
    run(page, "finished normally")
    assert page.text(".result") == "naïve 😀 shared\n"
    playground(page, engine)
    assert page.source() == "# my own draft"

    page.open(link[:-20])
    page.sees("damaged or was cut short", ".notice")
    assert page.source() == "# my own draft"


def test_the_curl_command_runs_the_same_job(page, engine):
    playground(page, engine, "print('''$HOME `id` \\\\ \"\nJSON\n''', end='')")
    page.click("Copy as curl")
    command = page.control("Copy as curl").get_property("value")
    done = subprocess.run(["sh", "-c", command], env=environment(), capture_output=True,
                          check=True, timeout=120)
    assert json.loads(done.stdout)["stdout"] == '$HOME `id` \\ "\nJSON\n'


def test_markup_and_escapes_stay_text(page, engine):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'
    code = (f"import sys\ntext = {HOSTILE!r}\nprint('\\x1b[2A' + text)\n"
            f"print(text, file=sys.stderr)\nopen(text + '.svg', 'w').write({drawing!r})")
    playground(page, engine, code)
    add_file(page, HOSTILE, HOSTILE)
    leave_out_the_terminal(page)
    run(page, "finished normally")
    assert page.text(".stdout") == f"\\x1b[2A{HOSTILE}\n"
    assert page.text(".stderr") == f"{HOSTILE}\n"
    assert page.texts(".file .name") == [f"{HOSTILE}.svg"]
    assert page.source() == HOSTILE
    assert not page.all("[onerror], [onload]")


def test_a_flood_is_laid_out_only_where_it_is_seen(page, engine):
    playground(page, engine, "import sys\nprint('x' * 2**20, end='')\n"
               "sys.stderr.write('\\n' * 2**21)")
    leave_out_the_terminal(page)
    run(page, "finished normally")
    page.sees("reached the server’s cap", ".remark")
    shown, laid_out = page.script("""
        const spans = [...document.querySelectorAll(".output span")];
        const length = (some) => some.reduce((sum, span) => sum + span.textContent.length, 0);
        const inView = (span) => span.checkVisibility({ contentVisibilityAuto: true });
        return [length(spans), length(spans.filter(inView))];""")
    assert shown == 2**21
    assert laid_out < 2**16
    page.paste("print('still alive')")
    page.click("Run")
    page.sees("still alive", ".result")


def test_the_keyboard_reaches_everything_and_leaves_the_editor(page, engine):
    playground(page, engine, "x")
    page.editor().send_keys(Keys.TAB)
    assert page.source() == "    x"
    page.editor().send_keys(Keys.ESCAPE, Keys.TAB)
    assert page.driver.switch_to.active_element.text == "Input"
    page.press(Keys.TAB, Keys.ENTER)
    page.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.driver.switch_to.active_element == page.control("Input")


def test_it_asks_for_a_key_and_explains_limits_and_outages(page, start_engine):
    engine = start_engine(API_KEYS=OPERATOR_KEY, RATE_LIMIT_RPM=1)
    page.tolerated += ["status of 401", "status of 429", "ERR_CONNECTION_REFUSED"]
    playground(page, engine)
    page.sees("This server needs a key", "dialog")
    assert page.accessibility_faults() == []
    page.fill("API key", "wrong" + Keys.ENTER)
    page.sees("did not accept that key", "dialog")
    page.fill("API key", engine.key + Keys.ENTER)
    run(page, "finished normally")
    assert not [url for url, _ in page.fetched() if engine.key in url]
    assert engine.key not in page.script("return JSON.stringify(localStorage)")
    page.click("Copy as curl")
    assert "X-API-Key: $CEE_API_KEY" in page.text("dialog")
    page.click("Close")

    job = {"language": "sh", "code": ":"}
    wait_for(lambda: engine.post("/submit", json=job).status_code == 429, "the rate limit")
    page.click("Run")
    page.sees("A limit was reached", ".notice")
    said = page.text(".notice")
    assert said.lower().count("try again in") == 1 and "RATE_LIMIT" not in said
    wait_for(lambda: page.text(".notice") != said, "the wait to count down", timeout=5)
    engine.stop()
    page.click("Run")
    page.sees("The server cannot be reached", ".notice")
