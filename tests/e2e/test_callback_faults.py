"""Callbacks while parts die, settings change, and results and records leave Redis."""

import os
import random
import time

import pytest

from harness.cluster import bash, offer, small
from harness.faults import SEED, harm, process_parts
from harness.load import patiently
from harness.processes import frozen, kill
from harness.receiver import HANG, SECRET, Receiver, settled, verified
from harness.s3 import S3Server
from harness.wait import wait_for

SETTINGS = {"CALLBACK_ALLOWED_HOSTS": "127.0.0.1", "CALLBACK_SECRET": SECRET}
LARGE = "head -c 300000 /dev/zero | tr '\\0' x"


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def s3():
    with S3Server() as server:
        yield server


def make_due(engine, receiver, job_id):
    """Cuts the pause of a callback of the operator's short."""
    name = f"127.0.0.1:{receiver.port}"
    for key, member in ((f"jobs:{name}:default", job_id), ("receivers:default", name),
                        ("tenants", "default")):
        engine.redis("ZADD", f"cee:callbacks:{key}", 0, member)


def later(handler):
    handler.answer(503, Retry_After=3000)


def wait_until_moved(engine, job_id):
    wait_for(lambda: engine.redis("TYPE", f"cee:whole:{job_id}") == "hash", "the result to move")


@pytest.mark.slow
def test_a_callback_outlasts_its_sender_and_its_record_s_lifetime(postgres, start_engine, receiver):
    engine = start_engine(**small(**SETTINGS, CALLBACK_TIMEOUT_MS=2000, DATABASE_URL=postgres.url,
                                  JOB_TTL_SECONDS=1, RESULT_TTL_SECONDS=1, BLOB_STORE_SHARED=True))
    job_id = bash(engine, LARGE, callback_url=receiver.url("/", HANG, later))
    receiver.wait_for_calls("/")
    kill(engine.processes("cee-callbacks"))
    wait_for(lambda: engine.record(job_id)["callback"]["last_status"] == 503, engine.log)
    wait_until_moved(engine, job_id)
    make_due(engine, receiver, job_id)

    wait_for(lambda: not engine.redis("EXISTS", f"cee:job:{job_id}"), "the record to leave Redis")
    assert settled(engine, job_id)["last_status"] == 204
    assert len(receiver.calls) >= 3
    assert {(call.headers["webhook-id"], call.json["result"]["stdout"])
            for call in receiver.calls} == {(job_id, "x" * 300000)}
    assert engine.record(job_id)["result"]["stdout"] == "x" * 300000
    wait_for(lambda: engine.metrics()["cee_stored_bytes"] == 0, "the refund")


@pytest.mark.full
def test_a_stopped_worker_gives_its_tries_back_and_the_next_checks_its_own_list(start_engine,
                                                                                receiver):
    engine = start_engine(**small(**SETTINGS, CALLBACK_TIMEOUT_MS=300000))
    job_id = bash(engine, callback_url=receiver.url("/", HANG))
    receiver.wait_for_calls("/")

    def restart(hosts):
        engine.stop()
        engine.settings["CALLBACK_ALLOWED_HOSTS"] = hosts
        engine.start()

    restart("127.0.0.1:1")
    wait_for(lambda: "not in the worker's" in engine.record(job_id)["callback"]["last_error"])
    restart("")
    assert engine.processes("cee-callbacks") == [] and len(receiver.calls) == 1
    make_due(engine, receiver, job_id)
    assert "1 pending, and one has been due for" in engine.cee("doctor", check=False).stdout
    restart("127.0.0.1")
    assert settled(engine, job_id)["state"] == "delivered"


@pytest.mark.full
def test_a_dead_letter_has_a_callback_and_so_has_its_retry(start_engine, receiver):
    engine = start_engine(**small(**SETTINGS, MAX_ATTEMPTS=1))
    first = bash(engine, "sleep 3", callback_url=receiver.url())
    engine.wait_status(first, "running")
    kill(engine.processes("cee-slot"))
    receiver.wait_for_calls("/")
    second = engine.cee("dead-letters", "retry", first).stdout.split()[1]
    assert [(call.headers["webhook-id"], call.json["result"]["verdict"])
            for call in receiver.wait_for_calls("/", 2)] == [
        (first, "internal_error"), (second, "ok")]


@pytest.mark.full
def test_a_blob_store_that_hangs_delays_only_the_results_that_are_in_it(s3, start_engine, receiver):
    engine = start_engine(**small(**SETTINGS, **s3.settings, RESULT_TTL_SECONDS=1,
                                  BLOB_STORE_SHARED=True))
    moved = bash(engine, LARGE, callback_url=receiver.url("/moved", later))
    wait_until_moved(engine, moved)
    with frozen([s3.process]):
        make_due(engine, receiver, moved)
        wait_for(lambda: '"attempts":2' in engine.redis("HGET", f"cee:job:{moved}", "callback"))
        assert settled(engine, bash(engine, callback_url=receiver.url()))["state"] == "delivered"
        assert "last_error" not in engine.redis("HGET", f"cee:job:{moved}", "callback")
    assert receiver.wait_for_calls("/moved", 2)[1].json["result"]["stdout"] == "x" * 300000


@pytest.mark.full
def test_large_results_for_a_receiver_that_hangs_wait_in_redis(start_engine, receiver):
    engine = start_engine(**small(**SETTINGS, CALLBACK_TIMEOUT_MS=300000))
    with Receiver(HANG) as stuck:
        jobs = [bash(engine, "head -c 8000000 /dev/urandom > out", output_files=["out"],
                     callback_url=stuck.url()) for _ in range(6)]
        patiently(lambda: bash(engine, callback_url=receiver.url()))
        patiently(lambda: receiver.wait_for_calls("/"))
        assert len(stuck.wait_for_calls("/")) == 1
        stuck.released.set()
        patiently(lambda: stuck.wait_for_calls("/", len(jobs)))
        assert {call.json["id"] for call in stuck.calls} == set(jobs)
        assert verified((SECRET, stuck.calls[-1])) == [True]


@pytest.mark.full
@pytest.mark.serial
def test_every_callback_arrives_while_each_part_is_killed_in_turn(postgres, start_engine):
    count, rng = int(os.environ.get("CEE_CALLBACK_JOBS", 500)), random.Random(SEED)

    def slowly(handler):
        """So that the kills find tries under way."""
        time.sleep(rng.uniform(0, 1))
        handler.answer(204 if rng.random() < 0.8 else 500)

    engine = start_engine(**small(**SETTINGS, CALLBACK_TIMEOUT_MS=3000, MAX_WORKERS=2,
                                  MAX_ATTEMPTS=20, DATABASE_URL=postgres.url))
    parts = process_parts(rng, engine) | {"postgres": postgres} | {
        name: lambda name=name: wait_for(lambda: engine.processes(f"cee-{name}"), name)
        for name in ("callbacks", "heartbeat", "history", "collector")}
    turns, jobs = [*parts] * 2, {}
    with Receiver(slowly) as receiver:
        def submit(path):
            response = offer(engine, f"echo {path}", {"Idempotency-Key": path},
                             callback_url=receiver.base + path)
            assert response.status_code == 202, response.text
            return response.json()["id"]

        for turn, part in enumerate(turns):
            arrived = len(receiver.calls)
            while len(jobs) < count * (turn + 1) // len(turns):
                path = f"/{len(jobs)}"
                jobs[path] = patiently(lambda: submit(path))
            wait_for(lambda: len(receiver.calls) > arrived, engine.log, timeout=300)
            harm(parts[part], "kill", 2)
        for job_id in jobs.values():
            assert patiently(lambda: settled(engine, job_id))["state"] == "delivered"

    calls = receiver.calls
    assert {(call.path, call.headers["webhook-id"], call.json["result"]["stdout"])
            for call in calls} == {(path, job_id, f"{path}\n") for path, job_id in jobs.items()}
    assert len(jobs) == count and all(verified(*((SECRET, call) for call in calls)))
    metrics = engine.metrics()
    assert metrics["cee_callbacks_delivered_total"] == count
    assert metrics["cee_callbacks_pending"] == 0
    wait_for(lambda: postgres.query(
        "SELECT count(*) FROM cee_jobs WHERE convert_from(callback, 'UTF8')::json->>'state' = "
        "'delivered'") == [(str(count),)], "the history")
    print(f"{len(turns)} kills, {len(calls)} calls, "
          f"{metrics['cee_callback_failures_total']:.0f} of them known to have failed")
