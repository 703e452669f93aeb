"""A Docker daemon that hangs or dies, and then every part failing in turn under load."""

import random

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.cluster import (BASH, BRIEF, add_worker, bash, jobs_total, logged, small,
                             start_printing, workers)
from harness.daemon import DockerDaemon
from harness.engine import RUNC
from harness.faults import SEED, harm, process_parts
from harness.load import Load, patiently
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.processes import marked_processes, new_mark
from harness.wait import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def daemon():
    require_stack()
    with DockerDaemon(BASH["image"]) as running:
        yield running


def on(daemon, **settings):
    return RUNC | {"DOCKER_HOST": daemon.host, "DOCKER_CALL_TIMEOUT_MS": 4000} | settings


def reason(engine):
    """Why it is not ready, once it says that Docker is the cause."""
    return wait_for(lambda: "docker" in (text := engine.get("/ready").text).lower() and text,
                    engine.log)


@pytest.mark.serial
def test_a_hung_daemon(daemon, start_engine):
    engine = start_engine(**small(**on(daemon, MAX_ATTEMPTS=1)))
    mark = new_mark()
    limited = start_printing(engine, "echo started; sleep 100; :", args=[mark], timeout_ms=2500)
    assert marked_processes(mark)
    daemon.freeze()
    try:
        wait_for(lambda: not marked_processes(mark), "the time limit")
        engine.wait_status(limited, "queued")
        waiting = bash(engine, "echo after")
        assert "no worker is ready" in reason(engine)
        assert "docker" in logged(engine, "taking no jobs")[-1]["msg"].lower()
        assert engine.record(waiting)["status"] == "queued"
    finally:
        daemon.thaw()
    assert engine.wait_status(waiting, "completed")["result"]["stdout"] == "after\n"
    record = engine.record(limited)
    assert (record["result"]["verdict"], record["attempts"]) == ("timeout", 1)
    wait_for(lambda: not daemon.containers(), "the containers to go")


def test_a_dead_daemons_jobs_go_to_another_worker(daemon, start_engine):
    engine = start_engine(**small(**on(daemon, MAX_ATTEMPTS=1, WORKER_ID="stricken")))
    job_id = start_printing(engine, BRIEF)
    daemon.kill()
    try:
        reason(engine)
        other = add_worker(start_engine, engine, "sound", MAX_ATTEMPTS=1)
        record = engine.wait_status(job_id, "completed", "failed")
        assert (record["result"]["verdict"], record["attempts"]) == ("ok", 1), record
        assert record["worker_id"] == "sound"
        other.stop()

        # Even a worker that has never seen its daemon lets jobs wait.
        engine.stop()
        engine.start(wait=False).wait_until_answers("/health")
        reason(engine)
        waiting = bash(engine)
    finally:
        daemon.start()
    assert engine.wait_status(waiting, "completed")["worker_id"] == "stricken"
    assert workers(engine)["stricken"]["ready"]
    wait_for(lambda: not daemon.containers(), "the containers to go")


@pytest.mark.parametrize("jobs, rounds, longest_s", [
    pytest.param(48, 1, 2, id="short"),
    pytest.param(500, 4, 6, id="500", marks=pytest.mark.full)])
def test_every_accepted_job_ends_once(daemon, start_engine, jobs, rounds, longest_s):
    rng = random.Random(SEED)
    with Postgres() as postgres:
        # The faults come so thick that one job may meet more than three.
        shared = on(daemon, DATABASE_URL=postgres.url, MAX_WORKERS=2, MAX_ATTEMPTS=20,
                    WARM_POOL_ENABLED=True, WARM_POOL_SIZE=1, LEASE_MS=1500)
        main = start_engine(**small(API_KEYS=OPERATOR_KEY, **shared))
        second = add_worker(start_engine, main, "second", **shared)
        course = tenant(main, "course")
        parts = process_parts(rng, main, second) | {"postgres": postgres, "docker": daemon}
        faults = [(name, how) for name in parts for how in ("kill", "freeze")] * rounds
        rng.shuffle(faults)

        with Load(course, interval=0.05, limit=0, code="sleep 0.4; echo {output}") as load:
            for number, (name, how) in enumerate(faults):
                load.limit = jobs * (number + 1) // len(faults)
                load.wait_for_more(1)
                print(how, name)
                harm(parts[name], how, rng.uniform(0.2, longest_s))
                load.wait_for_more(jobs)
        results = load.check_results()

        assert patiently(lambda: jobs_total(main)) == len(results) == jobs
        metrics = main.metrics()
        print({name: value for name, value in metrics.items() if "job_re" in name})
        assert metrics["cee_job_retries_total"] + metrics["cee_job_releases_total"] > 0
        [usage] = course.get_json("/usage")["tenants"]
        assert (usage["queued"], usage["running"]) == (0, 0)
        assert sum(day["jobs"] for day in usage["days"]) == jobs
        assert sum(day["verdicts"]["ok"] for day in usage["days"]) == jobs
        assert sum(day["cpu_seconds"] for day in usage["days"]) == pytest.approx(
            sum(result["cpu_time_used"] for result in results) / 1e9, abs=1e-9)
        wait_for(lambda: main.metrics()["cee_outbox_depth"] == 0, "the history", timeout=120)
        assert sorted(postgres.query("SELECT id, verdict FROM cee_jobs")) == sorted(
            (job_id, "ok") for job_id in load.expected)
        second.stop()
        main.stop()
        assert daemon.containers() == []
