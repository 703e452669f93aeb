"""One tenant takes all that it may of the slots, the memory, the queue or the storage."""

import base64
import json

import pytest

from harness.api import OPERATOR_KEY, refusal, tenant
from harness.cluster import FOREVER, bash, offer, private_redis, small, start_printing
from harness.engine import BACKEND
from harness.processes import kill_slots
from harness.wait import wait_for

MIB = 1 << 20
FILE_BYTES = 8_000_000
LARGE_RESULT = {"code": f"head -c {FILE_BYTES} /dev/urandom > out", "output_files": ["out"]}


def two_tenants(start_engine, *limits, **settings):
    """On the backend that the stage tests. The limits are the first tenant's."""
    engine = start_engine(**small(API_KEYS=OPERATOR_KEY, SANDBOX_BACKEND=BACKEND, **settings))
    return engine, tenant(engine, "greedy", *limits), tenant(engine, "modest")


def assert_served(client):
    assert client.result(bash(client, "echo served"))["stdout"] == "served\n"


def waits_for_room(engine):
    return engine.metrics().get('cee_tenant_excess_bytes{tenant="greedy"}', 0) > 4 * MIB


@pytest.mark.backend
def test_jobs_that_sleep_in_every_slot_and_fill_the_queue(start_engine):
    engine, greedy, modest = two_tenants(start_engine, MAX_WORKERS=2, MAX_QUEUE_DEPTH=40)
    sleepers = [start_printing(greedy, tests=[{}] * 30) for _ in range(2)]
    answers = [offer(greedy, FOREVER) for _ in range(40)]
    assert [answer.status_code for answer in answers] == [202] * 38 + [503] * 2
    assert "MAX_QUEUE_DEPTH" in refusal(answers[-1], 503, "queue_full")
    for _ in range(2):
        assert_served(modest)
    assert [greedy.record(job_id)["status"] for job_id in sleepers] == ["running"] * 2
    assert engine.metrics()["cee_queue_depth"] == 38


def test_jobs_that_would_take_all_of_the_memory(start_engine):
    engine, greedy, modest = two_tenants(start_engine, MAX_WORKERS=3, WORKER_MEMORY_MB=1024)
    first = start_printing(greedy, memory_mb=500)
    others = [bash(greedy, memory_mb=500) for _ in range(2)]
    assert_served(modest)
    assert [greedy.record(job_id)["status"] for job_id in others] == ["queued"] * 2
    greedy.delete(f"/jobs/{first}")
    assert [greedy.result(job_id)["verdict"] for job_id in others] == ["ok"] * 2


@pytest.mark.slow
@pytest.mark.backend
def test_results_that_fill_the_storage(start_engine):
    engine, greedy, modest = two_tenants(start_engine, "--max-queued", 2, "--max-running", 1,
                                         MAX_STORED_MB=16)
    accepted = [bash(greedy, **LARGE_RESULT) for _ in range(2)]
    wait_for(lambda: waits_for_room(engine), "the storage to fill")
    assert engine.metrics()["cee_stored_bytes"] > 16 * MIB
    assert "MAX_STORED_MB" in refusal(offer(greedy), 503, "storage_full")
    assert_served(modest)

    result = greedy.result(accepted[1])
    assert len(base64.b64decode(result["files"]["out"]["base64"])) == FILE_BYTES
    assert json.loads(private_redis(engine).get(f"cee:result:{accepted[1]}")) == result


@pytest.mark.slow
def test_tiny_requests_with_large_results_keep_within_the_bound_and_all_end(start_engine):
    """Together they wait for room for longer than MAX_QUEUE_SECONDS."""
    settings = {"MAX_STORED_MB": 8, "RESULT_TTL_SECONDS": 6, "MAX_QUEUE_SECONDS": 10}
    engine = start_engine(**small(**settings))
    store = private_redis(engine)
    accepted = [bash(engine, **LARGE_RESULT) for _ in range(3)]
    held = []

    def all_ended():
        sizes = [store.memory_usage(key) or 0 for key in store.keys()]
        held.append(sum(sizes))
        return not store.exists("cee:queued", "cee:running")
    wait_for(all_ended, "the jobs", timeout=180, interval=0.2)
    assert 8 * MIB < max(held) < (8 + 12) * MIB
    records = engine.get_json("/dashboard/jobs")
    assert [(record["id"], record["result"]["verdict"]) for record in records] == [
        (job_id, "ok") for job_id in accepted[::-1]]
    assert engine.metrics()["cee_job_queue_wait_seconds_sum"] > 15


def test_a_quota_of_stored_bytes(start_engine):
    engine, greedy, modest = two_tenants(start_engine, "--max-stored-mb", 1, APP_MODE="api")
    request = {"stdin": "x" * 600_000}
    bash(greedy, **request)
    assert "max_stored_mb" in refusal(offer(greedy, **request), 429, "quota_exceeded")
    bash(modest, **request)
    [usage] = greedy.get_json("/usage")["tenants"]
    assert usage["quotas"]["max_stored_mb"] == 1 and 600_000 < usage["stored_bytes"] < 610_000
    assert engine.metrics()['cee_tenant_stored_bytes{tenant="greedy"}'] == usage["stored_bytes"]


@pytest.mark.slow
def test_the_cpu_time_of_an_attempt_that_was_lost_counts(start_engine):
    engine = start_engine(**small(MAX_ATTEMPTS=1))
    job_id = start_printing(engine, "(ulimit -t 1; while :; do :; done) 2>/dev/null; " + FOREVER)
    wait_for(lambda: int(engine.redis("HGET", f"cee:job:{job_id}", "attempt_cpu_ns") or 0) > 9e8,
             "the slot to report its CPU time")
    kill_slots(engine)
    assert engine.result(job_id)["verdict"] == "internal_error"
    [usage] = engine.get_json("/usage")["tenants"]
    assert 0.9 < sum(day["cpu_seconds"] for day in usage["days"]) < 2
