"""What the dashboard says stays true through outages, restarts and changes of key."""

import os
import signal
import time

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.browser import Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.engine import shipped_languages
from harness.pages import frozen_api, listed, sign_in, tiles
from harness.patient import SLEEPER, patient_languages
from harness.wait import wait_for

pytestmark = pytest.mark.slow

BASH = {"languages": shipped_languages("bash"), "WARM_POOL_ENABLED": False}


def cancelled_jobs(engine, count):
    """Their ids, newest first. They end without a worker."""
    ids = [engine.submit(language="bash", code=":") for _ in range(count)]
    for job_id in ids:
        engine.delete(f"/jobs/{job_id}")
    return ids[::-1]


def all_pages(page, count):
    ids = listed(page, min(count, 25))
    while len(ids) < count:
        page.click("Older")
        page.sees(f"Page {len(ids) // 25 + 1}", ".pager")
        ids += listed(page, min(count - len(ids), 25))
    assert page.named("Older").get_attribute("aria-disabled") == "true"
    return ids


def test_jobs_stay_listed_when_history_comes_on_and_when_it_goes(page, start_engine, postgres):
    engine = start_engine(**BASH, APP_MODE="api")
    earlier = cancelled_jobs(engine, 103)
    engine.stop()
    engine.settings |= {"DATABASE_URL": postgres.url, "APP_MODE": "both", "JOB_TTL_SECONDS": 1}
    engine.start()
    later = engine.run(language="bash", code=":")["id"]
    wait_for(lambda: not engine.redis("EXISTS", f"cee:job:{later}"), "Redis to let it go")
    page.open(f"{engine.url}/dashboard/#/jobs")
    assert all_pages(page, 104) == [job_id[:8] for job_id in [later, *earlier]]
    page.fill("Id", later[:10].upper() + Keys.ENTER)
    assert listed(page, 1) == [later[:8]]

    postgres.stop()
    page.sees("The history cannot be read", ".notice")
    assert "No recent jobs" in page.text() and "No job matches" not in page.text()
    postgres.start()
    assert listed(page, 1) and not page.all(".notice")


def test_dead_letters_outlive_redis_and_have_pages(page, start_engine, postgres):
    engine = start_engine(**BASH, DATABASE_URL=postgres.url, JOB_TTL_SECONDS=1, MAX_ATTEMPTS=1,
                          LEASE_MS=2000, MAX_WORKERS=1, SPARE_SLOTS=0)
    job_id = engine.submit(language="bash", code="sleep 60", timeout_ms=60000)
    engine.wait_status(job_id, "running")
    engine.processes("cee-slot")[0].kill()
    wait_for(lambda: not engine.redis("EXISTS", f"cee:job:{job_id}", "cee:index:dead"), "expiry")
    postgres.query("""
        CREATE TEMPORARY TABLE copies AS SELECT cee_jobs.* FROM cee_jobs, generate_series(1, 53);
        INSERT INTO cee_jobs (id, version, created_at, finished_at, timeout_ms, memory_limit_mb,
            attempts, cpu_ns, tenant, language, status, verdict, error, dead_letter)
        SELECT gen_random_uuid(), 1, created_at - interval '1 hour', finished_at, 1, 1, 1, 0,
            tenant, language, status, verdict, error, dead_letter FROM copies""")
    page.open(f"{engine.url}/dashboard/#/dead-letters")
    shown = all_pages(page, 54)
    assert shown[0] == job_id[:8] and len(set(shown)) == 54
    assert page.text(".sections .badge") == "54"

    assert "sleep 60" in engine.cee("dead-letters", "show", job_id).stdout
    assert "outlived" in engine.cee("dead-letters", "retry", job_id, check=False).stderr
    engine.cee("dead-letters", "purge", job_id)
    assert "is no dead letter" in engine.cee("dead-letters", "purge", job_id, check=False).stderr
    page.sees("53", ".sections .badge")
    engine.cee("dead-letters", "purge", "--all")
    page.click("Dead letters53")
    page.sees("No dead letters")


def test_the_figures_of_a_burst_can_be_matched(page, start_engine):
    engine = start_engine(**BASH, APP_MODE="api")
    cancelled_jobs(engine, 62)
    step = int(time.time()) // 30 * 30 - 600
    engine.redis("HSET", f"cee:stats:30:{step}:", "ok:9000", 100)
    page.open(f"{engine.url}/dashboard/").sees("Jobs 162", ".legend")
    assert tiles(page)["Finished"] == "162" and "a minute" not in page.text()
    assert "Median 9 s" in page.texts(".legend li")


def test_a_restarted_worker_has_one_row_with_its_memory_and_blobs_show(page, start_engine):
    engine = start_engine(languages=patient_languages("python"), MAX_WORKERS=2, LEASE_MS=60_000,
                          WARM_POOL_ENABLED=False, WORKER_MEMORY_MB=1024)
    os.kill(engine.pid("worker"), signal.SIGKILL)
    wait_for(lambda: len(engine.redis("KEYS", "cee:worker:*")) == 2, "its successor")
    engine.request("PUT", "/problems/p", json={"tests": [{"stdin": "x" * 4096}]}).raise_for_status()
    engine.submit(**SLEEPER, memory_mb=256)
    page.open(f"{engine.url}/dashboard/").sees("1 of 2", "tbody")
    assert len(page.all("tbody tr")) == 1 and "on 2 slots" in page.text(".tile")
    wait_for(lambda: "0 B of 1 GiB" not in page.text(".capacity"), "the job's memory")
    assert "MiB of 1 GiB" in page.text("tbody") and "1 blob" in page.text(".capacity")


def test_the_overview_says_why_a_worker_is_not_ready(page, start_engine, tmp_path):
    engine = start_engine(**BASH, wait=False, SANDBOX_BACKEND="docker",
                          DOCKER_HOST=f"unix://{tmp_path}/none.sock")
    engine.wait_until_answers("/health")
    page.open(f"{engine.url}/dashboard/").sees("none.sock", ".notice")
    assert "Not ready" in page.text("tbody") and "none.sock" in page.text("tbody")


def test_a_frozen_api_marks_the_figures_and_the_tabs_work(page, start_engine):
    engine = start_engine(**BASH, APP_MODE="api")
    page.open(f"{engine.url}/dashboard/").find(".tile")
    with frozen_api(engine):
        page.sees("These figures are stale", ".notice")
        assert page.all(".stale .tile")
        for tab in ["Jobs", "Usage", "Problems", "Overview"] * 2:
            page.click(tab)
            page.sees(tab, "h1")
        page.sees("Nothing is known yet", ".notice")
    wait_for(lambda: page.all(".tile") and not page.all(".stale"), "fresh figures")


def test_another_key_starts_a_fresh_page_and_the_default_rate_shows(page, start_engine):
    engine = start_engine(**BASH, API_KEYS=OPERATOR_KEY, RATE_LIMIT_RPM=77)
    first, second = tenant(engine, "first"), tenant(engine, "second")
    job_id = first.run(language="bash", code="echo secret")["id"]
    page.tolerated.append("status of 404")
    sign_in(page, engine, first.key)
    page.click("Usage")
    page.sees("77 a minute", "tbody")
    page.open(f"{engine.url}/dashboard/#/jobs/{job_id}").sees("secret", ".result")
    key_id = next(row for row in engine.cee("keys", "list").stdout.splitlines() if "first" in row)
    engine.cee("keys", "revoke", key_id.split()[0])
    page.fill("API key", second.key + Keys.ENTER)
    page.sees("Not found", ".notice")
    assert "secret" not in page.text() and not page.all(".editor")
