"""Workers that die, freeze or stop, and what becomes of their jobs."""

import json
import signal
import uuid

import pytest

from harness.cluster import BRIEF, add_worker, bash, jobs_total, logged, small, start_printing
from harness.control import containers_of
from harness.engine import RUNC
from harness.load import Load
from harness.processes import frozen, kill, kill_slots, send, tree
from harness.wait import wait_for


def test_a_dead_slots_job_runs_again(start_engine):
    # With this lease, only the slot's successor can bring the job back in time.
    engine = start_engine(**small(LEASE_MS=600_000))
    job_id = start_printing(engine, BRIEF)
    kill_slots(engine)

    record = engine.wait_status(job_id, "completed")
    assert (record["attempts"], record["result"]["verdict"]) == (2, "ok")
    events = list(engine.events(job_id))
    assert [event.data["attempt"] for event in events if event.name == "status"] == [1, 2]
    assert [int(event.id) for event in events[:-1]] == list(range(1, len(events)))
    assert engine.metrics()["cee_job_retries_total"] == jobs_total(engine) == 1


@pytest.mark.slow
def test_a_dead_workers_job_runs_again_and_its_container_goes(start_engine):
    engine = start_engine(**small(**RUNC))
    neighbour = start_engine(**small(**RUNC))
    start_printing(neighbour)
    theirs = containers_of(neighbour)
    job_id = start_printing(engine, BRIEF)
    assert len(containers_of(engine)) == len(theirs) == 1
    kill(tree(engine, "worker"))

    assert engine.result(job_id)["verdict"] == "ok"
    assert engine.record(job_id)["attempts"] == 2
    assert logged(engine, "let its lease run out")[0]["job_id"] == job_id
    wait_for(lambda: not containers_of(engine), "the containers to go")
    assert containers_of(neighbour) == theirs


@pytest.mark.slow
def test_a_frozen_worker_that_wakes_overwrites_nothing(start_engine):
    engine = start_engine(**small(WORKER_ID="first"))
    job_id = start_printing(engine, BRIEF)
    with frozen(tree(engine, "worker")):
        add_worker(start_engine, engine, "second")
        record = engine.wait_status(job_id, "completed")
    assert (record["worker_id"], record["attempts"]) == ("second", 2)
    wait_for(lambda: logged(engine, "the lease was lost"), engine.log)
    assert engine.record(job_id) == record
    assert jobs_total(engine) == 1


@pytest.mark.slow
def test_a_job_keeps_its_lease_for_as_long_as_it_runs_and_its_own_failure_is_final(start_engine):
    engine = start_engine(**small(MAX_WORKERS=2))
    jobs = {"timeout": bash(engine, "sleep 100", timeout_ms=5000),
            "runtime_error": bash(engine, "kill -SEGV $$"),
            "oom": bash(engine, "x=x; while :; do x=$x$x; done", memory_mb=16)}
    for verdict, job_id in jobs.items():
        assert engine.result(job_id)["verdict"] == verdict
        assert engine.record(job_id)["attempts"] == 1
    assert engine.metrics()["cee_job_retries_total"] == 0


@pytest.mark.slow
def test_a_dead_launcher_costs_no_attempt(start_engine):
    engine = start_engine(**small(MAX_ATTEMPTS=1))
    job_id = start_printing(engine, BRIEF)
    kill(engine.processes("cee-launcher"))
    assert engine.result(job_id)["verdict"] == "ok"
    assert engine.record(job_id)["attempts"] == 1
    assert engine.metrics()["cee_job_releases_total"] >= 1  # so the kill did interrupt it


@pytest.mark.slow
def test_a_job_that_is_always_given_back_ends(start_engine):
    engine = start_engine(**small(MAX_WORKERS=2, MAX_ATTEMPTS=1, MAX_QUEUE_SECONDS=4))
    job_id = start_printing(engine)

    def strike():
        if engine.record(job_id)["status"] == "running":
            kill(engine.processes("cee-launcher"))
        return engine.record(job_id).get("error")
    assert "MAX_QUEUE_SECONDS" in wait_for(strike, interval=0.5)


def test_dead_letters(start_engine):
    engine = start_engine(**small(MAX_ATTEMPTS=2))
    assert "no dead letters" in engine.cee("dead-letters").stdout

    def doomed():
        job_id = bash(engine, "sleep 3; echo survived")
        for attempt in (1, 2):
            wait_for(lambda: engine.record(job_id)["attempts"] == attempt)
            kill_slots(engine)
        result = engine.result(job_id)
        assert (result["verdict"], result["exit_code"]) == ("internal_error", -1)
        assert "MAX_ATTEMPTS" in engine.record(job_id)["error"]
        return job_id

    first, second = doomed(), doomed()
    assert engine.metrics()["cee_dead_letters"] == engine.metrics()["cee_dead_letters_total"] == 2
    records = json.loads(engine.cee("dead-letters", "list", "--json").stdout)
    assert records == engine.get_json("/dashboard/dead-letters")
    assert [record["id"] for record in records] == [second, first]
    rows = engine.cee("dead-letters", "list").stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [first, second]
    shown = json.loads(engine.cee("dead-letters", "show", first).stdout)
    assert shown == {"record": records[1], "request": engine.get_json(f"/jobs/{first}/request")}

    old, new = engine.cee("dead-letters", "retry", first).stdout.split()
    assert old == first and engine.result(new)["stdout"] == "survived\n"
    assert engine.record(first) == records[1]
    for action, job_id in (("retry", first), ("purge", new), ("show", uuid.uuid4())):
        refused = engine.cee("dead-letters", action, job_id, check=False)
        assert refused.returncode == 1 and "is no dead letter" in refused.stderr
    for usage in (["purge"], ["show", "17"], ["burn"]):
        assert engine.cee("dead-letters", *usage, check=False).returncode == 2
    engine.cee("dead-letters", "purge", "--all")
    assert engine.get_json("/dashboard/dead-letters") == []
    assert engine.record(second) == records[0]


@pytest.mark.serial
def test_a_stopping_worker_finishes_short_jobs_and_returns_long_ones(start_engine):
    api = start_engine(**small(APP_MODE="api"))
    worker = add_worker(start_engine, api, "worker", MAX_WORKERS=2, SHUTDOWN_GRACE_MS=4000,
                        **RUNC)
    long = start_printing(api)
    short = start_printing(api, "echo started; sleep 1.5")
    waiting = bash(api)
    worker.stop()

    assert api.record(short)["status"] == "completed"
    for job_id in (long, waiting):
        assert (api.record(job_id)["status"], api.record(job_id)["attempts"]) == ("queued", 0)
    assert api.get("/ready").status_code == 503
    assert not containers_of(worker)


def test_a_cancelled_job_whose_slot_dies_does_not_run_again(start_engine):
    engine = start_engine(**small())
    job_id = start_printing(engine)
    slots = engine.processes("cee-slot")
    with frozen(slots):
        assert engine.delete(f"/jobs/{job_id}").status_code == 200
        kill(slots)
    assert engine.result(job_id)["verdict"] == "cancelled"
    assert engine.record(job_id)["attempts"] == 1


@pytest.mark.slow
def test_restarting_and_reloading_either_tier_under_load_loses_nothing(start_engine):
    engine = start_engine(**small(MAX_WORKERS=2, MAX_ATTEMPTS=1, LEASE_MS=30_000))
    with Load(engine, interval=0.2, code="sleep 0.3; echo {output}") as load:
        for number in (signal.SIGTERM, signal.SIGHUP):
            for part in ("worker", "api"):
                load.wait_for_more(3)
                send(tree(engine, part)[:1], number)
        load.wait_for_more(3)
    assert len(load.check_results()) == jobs_total(engine)
