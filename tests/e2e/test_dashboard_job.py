"""A job's page."""

import pytest

from harness.browser import Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.pages import facts
from harness.patient import SLEEPER, patient_languages
from harness.receiver import SECRET, Receiver

pytestmark = pytest.mark.slow

CHECKER = """import sys
if sys.stdin.read() == '1\\n': sys.exit(42)
open(sys.argv[3] + 'judgemessage.txt', 'w').write('not one')
sys.exit(43)"""
REPORT = ('<testsuite><testcase classname="Mean" name="whole"/><testcase classname="Mean" '
          'name="half"><failure message="1 is not 1.5"/></testcase></testsuite>')


def show(page, engine, job_id):
    page.open(f"{engine.url}/dashboard/#/jobs/{job_id}").sees(job_id, ".facts")


@pytest.mark.serial
def test_limits_bars_groups_and_the_checker_s_message(page, engine):
    show(page, engine, engine.run(
        language="python", code="n = input()\nwhile n == '3': pass\nprint(n)", cpu_time_ms=900,
        memory_mb=64, checker={"language": "python", "code": CHECKER},
        groups={"small": {"points": 30}, "large": {"points": 70}},
        tests=[{"stdin": "1", "group": "small"},
               {"stdin": "3", "group": "large", "cpu_time_ms": 200},
               {"stdin": "2", "group": "large"}])["id"])
    assert "Score: 30. The program used up its CPU time of 200 ms" in page.text(".summary")
    assert facts(page)["Limit hit"] == "CPU time"
    assert page.texts(".groups li") == ["smallScore 30OK", "largeScore 0Timed out"]
    assert [bar.get_property("max") for bar in page.all(".test progress")] == [
        900, 64 << 20, 200, 64 << 20, 900, 64 << 20]
    assert [text.split(" of ")[1] for text in page.texts(".gauge.full")] == ["200 ms"]
    page.click("Test 3")
    page.sees("not one", ".test[open]")
    assert page.accessibility_faults() == []


def test_a_crashed_test_shows_its_arguments_and_what_was_expected(page, engine):
    show(page, engine, engine.run(language="python", code="1 / 0", tests=[
        {"args": ["two words"], "expected_stdout": "wanted"}])["id"])
    page.sees("wanted", "[aria-label='Expected output']")
    assert page.text(".test [aria-label=Arguments]") == "'two words'"


def test_unit_tests_are_listed(page, engine):
    show(page, engine, engine.run(language="python", code=f"open('r.xml', 'w').write({REPORT!r})",
                                  report="r.xml")["id"])
    assert "1 of 2 unit tests passed" in page.text(".summary")
    assert page.texts(".test .name") == ["Mean › whole", "Mean › half"]
    page.sees("1 is not 1.5", ".test[open]")


def test_an_abridged_result_says_so(page, engine):
    job_id = engine.run(language="python", code="print('x' * 5000)")["id"]
    # As when storage is full.
    engine.redis("DEL", f"cee:whole:{job_id}")
    engine.redis("HSET", f"cee:job:{job_id}", "abridged", 1)
    show(page, engine, job_id)
    assert "This result was cut" in page.text(".notice") and len(page.text(".output")) == 1024


def test_a_job_that_never_starts_and_its_callback(page, start_engine):
    with Receiver() as receiver:
        engine = start_engine(languages=patient_languages("python"), MAX_WORKERS=1, SPARE_SLOTS=0,
                              CALLBACK_SECRET=SECRET, CALLBACK_ALLOWED_HOSTS="127.0.0.1")
        engine.wait_status(engine.submit(**SLEEPER), "running")
        show(page, engine, engine.submit(
            language="python", code="pass", callback_url=receiver.url(),
            tests=[{"name": "later", "stdin": "its input"}]))
        assert facts(page)["Callback"] == "Pending"
        page.click("later")
        page.sees("its input", ".test")
        page.named("Cancel job").send_keys(Keys.ENTER)
        page.sees("The program never started", ".result")
        assert page.focused() != "BODY" and page.texts(".test .name") == ["later"]
        page.sees("Delivered after 1 try (status 20", ".facts")
