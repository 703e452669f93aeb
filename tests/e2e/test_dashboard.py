"""The dashboard, in Chromium, against the real stack."""

import pytest

from harness.api import OPERATOR_KEY, UNKNOWN_ID, tenant
from harness.browser import HOSTILE, Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.front_ends import FRONT_ENDS
from harness.pages import listed, sign_in, tiles
from harness.patient import SLEEPER, patient_languages
from harness.processes import kill_slots
from harness.wait import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def own_engine(start_engine):
    return lambda **settings: start_engine(languages=patient_languages("python"), MAX_WORKERS=1,
                                           **settings)


def test_from_an_empty_engine_to_a_full_queue(page, own_engine):
    engine = own_engine()
    page.open(f"{engine.url}/dashboard/#/jobs").sees("No jobs yet")
    page.click("Dead letters")
    page.sees("No dead letters")
    page.click("Overview")
    page.sees("0 of 1", "tbody")
    assert "Ready" in page.text("tbody")

    ended = [engine.run(language="python", code=code)["id"] for code in ("pass", "pass", "1/0")]
    running = engine.submit(**SLEEPER)
    queued = [engine.submit(language="python", code="pass") for _ in range(26)]
    expected = {"Waiting": "26", "Running": "1", "Finished": "3", "Dead letters": "0"}
    wait_for(lambda: tiles(page) == expected, lambda: f"the figures; they are {tiles(page)}")
    legends = page.texts(".legend li")
    assert "OK 2" in legends and "Runtime error 1" in legends and "Median –" not in legends
    assert len(page.all(".plot canvas")) == 4
    assert page.accessibility_faults() == []
    page.click("Last day")
    page.sees("last day, 66% OK", ".tile")

    newest_first = [job_id[:8] for job_id in reversed([*ended, running, *queued])]
    page.click("Jobs")
    assert listed(page, 25) == newest_first[:25]
    assert page.accessibility_faults() == []
    page.click("Older")
    assert listed(page, 5) == newest_first[25:]
    page.click("Newer")
    listed(page, 25)
    page.choose("Outcome", "runtime_error")
    assert listed(page, 1) == [ended[2][:8]]
    page.choose("Status", "queued")
    page.sees("No job matches")

    page.open(f"{engine.url}/dashboard/#/jobs/{running}").sees("No result yet")
    page.click("Cancel job")
    page.sees("Cancelled", "h1")
    assert engine.record(running)["result"]["verdict"] == "cancelled"
    assert len(page.all(".timeline .reached")) == 3


def test_a_job_shows_its_source_and_opens_in_the_playground(page, engine):
    job_id = engine.run(language="PY", code=f"# {HOSTILE}\nprint(open('data', 'rb').read())",
                        files={"data": {"base64": "/wA="}, HOSTILE: ""},
                        tests=[{"name": HOSTILE, "expected_stdout": HOSTILE}])["id"]
    page.open(f"{engine.url}/dashboard/#/jobs/{job_id}").sees("0 of 1 test passed")
    page.sees(f"−{HOSTILE.replace(' ', '·')}+b'\\xff\\x00'", ".diff")
    assert page.source().startswith(f"# {HOSTILE}")
    assert page.texts(".test .name") == [HOSTILE]
    assert not page.all("[onerror], [onload]")
    assert page.accessibility_faults() == []

    page.click("Open in playground")
    page.click("Run 1 test")
    page.sees("+b'\\xff\\x00'", ".diff")
    assert page.texts(".file-tabs button") == ["solution.py", "data", HOSTILE]


def test_an_unknown_job_is_explained(page, engine):
    page.tolerated.append("status of 404")
    page.open(f"{engine.url}/dashboard/#/jobs/{UNKNOWN_ID}")
    page.sees("may have expired", ".notice")


def test_a_tenant_sees_its_own_part_and_the_operator_all(page, own_engine):
    engine = own_engine(API_KEYS=OPERATOR_KEY)
    keys = {name: tenant(engine, name, "--max-queued", 7).key for name in (HOSTILE, "maths")}
    jobs = {name: engine.with_key(key).run(language="python", code="pass")["id"][:8]
            for name, key in keys.items()}

    sign_in(page, engine, keys["maths"])
    assert tiles(page) == {"Waiting": "0", "Running": "0", "Finished": "1"}
    assert page.texts(".sections a") == ["Overview", "Jobs", "Problems", "Usage"]
    assert "Workers" not in page.text()
    page.click("Jobs")
    assert listed(page, 1) == [jobs["maths"]]
    page.click("Usage")
    page.sees("0 of 7")
    assert page.texts("[aria-label=Tenants] td:first-child") == ["maths"]

    sign_in(page, engine, engine.key)
    page.click("Usage")
    page.click(HOSTILE)
    page.sees(f"{HOSTILE}, by day")
    page.click("All tenants")
    page.sees("maths", "[aria-label=Tenants]")
    assert not page.all("[onerror], [onload]")
    assert page.accessibility_faults() == []
    page.click("CSV")
    assert b"maths" in page.downloaded("cee-usage.csv")
    page.click("Jobs")
    listed(page, 2)
    page.fill("Tenant", HOSTILE + Keys.ENTER)
    assert listed(page, 1) == [jobs[HOSTILE]]
    assert not [url for url, _ in page.fetched() if engine.key in url]


def test_dead_letters_and_an_outage_that_ends(page, own_engine):
    engine = own_engine(MAX_ATTEMPTS=1, LEASE_MS=2000, PLAYGROUND_ENABLED=False)
    job_id = engine.submit(**SLEEPER)
    engine.wait_status(job_id, "running")
    kill_slots(engine)
    cause = engine.wait_status(job_id, "failed")["error"]
    page.open(f"{engine.url}/dashboard/#/dead-letters")
    assert listed(page, 1) == [job_id[:8]]
    assert cause in page.text("tbody")

    assert engine.get("/playground/").status_code == 404
    assert not page.find(".to-playground").is_displayed()

    page.tolerated += ["net::ERR_", "status of 50"]
    engine.stop()
    page.sees("The server cannot be reached", ".notice")
    page.sees("These figures are stale", ".notice")
    engine.start()
    wait_for(lambda: not page.all(".notice"), "the notice to go")


def test_a_job_of_another_api_shows_its_source_and_its_request(page, own_engine):
    engine = own_engine()
    FRONT_ENDS["piston"].run(engine, "print('by' + 'piston')")
    page.open(f"{engine.url}/dashboard/#/jobs")
    short_id, = listed(page, 1)
    assert "Piston" in page.text("tbody")
    page.click(short_id)
    for part in "Piston", "request.json", "bypiston":
        page.sees(part)
    wait_for(lambda: page.source() == "print('by' + 'piston')", "the source in the editor")
    assert not page.all(".actions .to-playground")
