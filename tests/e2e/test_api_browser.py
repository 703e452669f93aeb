"""The manual's JavaScript for following a job, in Chromium."""

import re

import pytest

from harness.api import OPERATOR_KEY, UNKNOWN_ID, one_slot, slot_taken, wait_parked
from harness.browser import chromium_fixture, page_fixture  # noqa: F401
from harness.engine import ROOT, Engine
from harness.needs import require_stack
from harness.wait import wait_for

EXAMPLE, = re.findall(r"```js\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
FOLLOW = EXAMPLE + """
    window.printed = "";
    followJob(...arguments, (name, data) => { if (name === "stdout") printed += data.text; }).then(
        (result) => { window.outcome = result; }, (error) => { window.outcome = error.message; });
"""
CLOSED = 2


@pytest.fixture(scope="module")
def api():
    require_stack()
    with Engine(**one_slot(), API_KEYS=OPERATOR_KEY, API_PROCESSES=1) as running:
        yield running


@pytest.fixture
def site(api, page):
    """A page of the API's origin that runs no script of its own."""
    page.tolerated += ["Failed to load resource"]
    return page.open(f"{api.url}/health")


def outcome(site):
    return wait_for(lambda: site.script("return window.outcome"), "followJob() to end")


@pytest.mark.slow
def test_the_example_outlasts_an_outage_that_ends_a_bare_event_source(api, site):
    job_id = api.submit(language="bash", code="echo before; read -r line; echo $line",
                        stdin_open=True)
    site.script("window.bare = new EventSource(arguments[0])",
                f"/result/{job_id}?api_key={api.key}")
    site.script(FOLLOW, api.url, job_id, api.key)
    wait_for(lambda: site.script("return printed") == "before\n", "the first line")
    wait_parked(api, 2)

    # As in a restart: the streams are closed, and nginx finds no API.
    listener = api.state_dir / "request.sock"
    hidden = listener.rename(api.state_dir / "hidden.sock")
    try:
        api.processes("cee-stream")[0].terminate()
        wait_for(lambda: site.script("return bare.readyState") == CLOSED, "EventSource to give up")
        failures = api.state_dir / "nginx/run/failures.log"
        wait_for(lambda: re.search('"HEAD".*"502"', failures.read_text()), "the example's 502")
    finally:
        hidden.rename(listener)

    assert api.post(f"/jobs/{job_id}/stdin", data="after\n").status_code == 204
    assert outcome(site)["stdout"] == site.script("return printed") == "before\nafter\n"
    assert site.script("return bare.readyState") == CLOSED


@pytest.mark.parametrize("key, status", [("a wrong key", 401), (OPERATOR_KEY, 404)])
def test_the_example_gives_up_on_a_refusal(api, site, key, status):
    site.script(FOLLOW, api.url, UNKNOWN_ID, key)
    assert outcome(site) == f"HTTP {status}"


def test_the_example_s_head_request_does_not_wait_for_the_job(api):
    with slot_taken(api) as job_id:
        assert api.request("HEAD", f"/result/{job_id}", timeout=10).status_code == 200
        wait_parked(api, 0)
