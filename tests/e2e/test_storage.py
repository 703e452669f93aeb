"""What Redis holds: the promised keys and lifetimes, and a bound on everything."""

import json
import re

import pytest

from harness.cluster import add_worker, bash, logged, offer, private_redis, small, start_printing
from harness.engine import ROOT
from harness.wait import wait_for

BULK = "x" * 200_000
# These depend on the number of tenants, workers and days, but not on the number of jobs.
LASTING = re.compile(r"cee:(format|metrics|stored|sweep|tenants|languages|workers|announce\w+"
                     r"|sweep:state|largest_worker|disk|blob_stores"
                     r"|(stats|usage|worker|wake|disk):.*)")


def test_the_promised_keys_and_channel(start_engine):
    engine = start_engine(**small())
    store = private_redis(engine)
    channel = store.pubsub()
    channel.psubscribe("result:*")
    assert channel.get_message(timeout=60)["type"] == "psubscribe"
    result = engine.result(bash(engine, "echo hi"))

    message = channel.get_message(timeout=60)
    assert (message["channel"], json.loads(message["data"])) == (f"result:{result['id']}", result)
    assert json.loads(store.get(f"cee:result:{result['id']}")) == result
    assert 800 < store.ttl(f"cee:result:{result['id']}") <= 900
    assert 86300 < store.ttl(f"cee:job:{result['id']}") <= 86400
    assert store.get("cee:format") == "1"


@pytest.mark.slow
def test_nothing_of_a_job_outlasts_its_lifetime(start_engine):
    engine = start_engine(**small(JOB_TTL_SECONDS=6, RESULT_TTL_SECONDS=1, MAX_ATTEMPTS=1))
    store = private_redis(engine)
    running = start_printing(engine)
    cancelled = bash(engine)
    large = offer(engine, "cat; exit 3", {"Idempotency-Key": "once"}, stdin=BULK, live=True)
    tests = bash(engine, tests=[{"expected_stdout": "no"}])
    keys = set(store.keys())
    for job_id in (cancelled, running):
        engine.delete(f"/jobs/{job_id}")
    assert engine.result(large.json()["id"])["stdout"] == BULK
    assert engine.result(tests)["verdict"] == "wrong_answer"
    assert engine.metrics()["cee_stored_bytes"] > 0
    keys |= set(store.keys())

    def left():
        return [key for key in store.keys() if not LASTING.fullmatch(key)]
    wait_for(lambda: not left(), lambda: f"{left()} to go")
    assert engine.metrics()["cee_stored_bytes"] == 0
    counters = store.keys("cee:stats:*") + store.keys("cee:usage:*")
    assert counters and all(store.ttl(key) > 0 for key in counters)
    assert engine.get(f"/jobs/{tests}").status_code == 404
    assert engine.get_json("/dashboard/jobs") == []

    manual = (ROOT / "docs" / "operations.md").read_text()
    assert {key for key in keys if f"`cee:{key.split(':')[1]}" not in manual} == set()


@pytest.mark.slow
def test_live_events_are_capped_and_every_test_still_has_one(start_engine):
    engine = start_engine(**small())
    job_id = bash(engine, "head -c 1000000 /dev/zero", tests=[{}] * 5, live=True)
    assert engine.result(job_id)["passed"] == 5
    events = private_redis(engine).lrange(f"cee:events:{job_id}", 0, -1)
    assert 8 << 20 < sum(map(len, events)) < 17 << 20
    assert sum(event.startswith("test ") for event in events) == 5


def test_full_storage_refuses_new_jobs_and_finishes_accepted_ones(start_engine):
    api = start_engine(**small(APP_MODE="api", MAX_STORED_MB=1))
    accepted = [bash(api, "cat", stdin=BULK) for _ in range(5)]
    refused = offer(api, "cat", stdin=BULK)
    assert refused.status_code == 503 and int(refused.headers["Retry-After"]) > 0
    assert "MAX_STORED_MB" in refused.json()["error"]

    add_worker(start_engine, api, "worker", MAX_STORED_MB=1)
    assert [api.result(job_id)["stdout"] for job_id in accepted] == [BULK] * 5
    assert offer(api).status_code == 503


def test_old_bulk_is_dropped_only_to_make_room(start_engine):
    engine = start_engine(**small(MAX_STORED_MB=1, RESULT_TTL_SECONDS=1))
    tiny = engine.result(bash(engine, "echo tiny"))
    old = engine.result(bash(engine, "cat", stdin=BULK))
    wait_for(lambda: not engine.redis("EXISTS", f"cee:result:{old['id']}"), "the result's TTL")
    assert engine.record(old["id"])["result"] == old

    bash(engine, stdin=4 * BULK)
    record = engine.record(old["id"])
    assert record["result_abridged"] and record["result"]["stdout"] == BULK[:1024]
    assert engine.get(f"/jobs/{old['id']}/request").status_code == 404
    assert engine.record(tiny["id"])["result"] == tiny


def test_the_queue_drains_when_redis_is_at_maxmemory(start_engine):
    api = start_engine(**small(APP_MODE="api"))
    accepted = [bash(api, f"echo {n}", live=True) for n in range(2)]
    api.redis("CONFIG", "SET", "maxmemory", 1)
    assert offer(api).status_code == 503
    add_worker(start_engine, api, "worker")
    assert [api.result(job_id)["stdout"] for job_id in accepted] == ["0\n", "1\n"]


def test_a_deleted_record_blocks_no_other_job(start_engine):
    api = start_engine(**small(APP_MODE="api"))
    lost, kept = bash(api), bash(api)
    api.redis("DEL", f"cee:job:{lost}")
    add_worker(start_engine, api, "worker")
    assert api.result(kept)["verdict"] == "ok"
    assert api.metrics()["cee_queue_depth"] == 0


def test_a_result_that_redis_always_refuses_does_not_hold_its_slot(start_engine):
    engine = start_engine(**small(MAX_ATTEMPTS=2))
    engine.redis("CONFIG", "SET", "proto-max-bulk-len", "1mb")
    refused = bash(engine, "head -c 1000000 /dev/zero")
    assert engine.result(bash(engine))["verdict"] == "ok"
    record = engine.wait_status(refused, "failed")
    assert (record["result"]["verdict"], record["attempts"]) == ("internal_error", 2)
    assert "Redis refused the result" in record["error"] and ".sock" not in record["error"]
    assert ".sock" in logged(engine, "always refused")[0]["msg"]
