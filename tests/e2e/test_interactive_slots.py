"""People at their prompts take nothing from other jobs, and a fault never repeats their input."""

import os
import signal
import time

import pytest
import requests

from harness.api import refusal, tenant
from harness.cluster import add_worker, bash, small
from harness.live import Session
from harness.patient import patient_languages
from harness.wait import wait_for

pytestmark = pytest.mark.slow

PROMPT = {"language": "bash", "code": "echo up; cat", "stdin_open": True}


def at_prompts(client, count, **fields):
    sessions = [Session(client, **PROMPT | fields) for _ in range(count)]
    for session in sessions:
        session.expect("up")
    return sessions


def assert_stays_queued(session):
    time.sleep(2.5)
    assert session.client.record(session.id)["status"] == "queued"


def test_they_have_slots_of_their_own_even_within_a_quota(start_engine):
    engine = start_engine(**small(MAX_INTERACTIVE_JOBS=8, SPARE_SLOTS=0, API_KEYS="operator"))
    course = tenant(engine, "course", "--max-running", 2)
    first, _ = at_prompts(course, 2)
    third = Session(course, **PROMPT)
    assert course.result(bash(course, "echo graded"))["stdout"] == "graded\n"
    assert_stays_queued(third)
    first.send(close=True)
    third.expect("up")


def test_one_tenant_leaves_slots_for_another_and_the_setting_bounds_all(start_engine):
    engine = start_engine(**small(MAX_INTERACTIVE_JOBS=4, API_KEYS="operator"))
    large, later, last = (tenant(engine, name) for name in ("large", "later", "last"))
    held = at_prompts(large, 3)
    fourth = Session(large, **PROMPT)
    assert_stays_queued(fourth)
    at_prompts(later, 1)
    newcomer = Session(last, **PROMPT)
    assert_stays_queued(newcomer)
    held[0].send(close=True)
    newcomer.expect("up")
    assert large.record(fourth.id)["status"] == "queued"


def test_they_get_half_of_the_memory_and_give_up_their_compilers(start_engine):
    c = patient_languages("c")["c"] | {"memory_mb": 100, "compile_memory_mb": 300}
    engine = start_engine(**small(WORKER_MEMORY_MB=1000) | {"languages": {"c": c}})
    job = {"language": "c", "code": '#include <stdio.h>\nint main() { puts("up"); getchar(); }'}
    held = at_prompts(engine, 3, **job)
    fourth = Session(engine, **PROMPT | job)
    assert engine.run(**job, memory_mb=600)["verdict"] == "ok"
    # This one must wait for a person, and so must not hold up the worker's other slots.
    large = Session(engine, **job, memory_mb=900)
    assert_stays_queued(fourth)
    assert engine.record(large.id)["status"] == "queued"
    for session in *held, fourth:
        session.send(close=True)
    assert fourth.end()["verdict"] == large.end()["verdict"] == "ok"
    answer = engine.post("/submit", json=PROMPT | job | {"memory_mb": 501})
    assert answer.status_code == 400 and " 500 MB" in answer.text


@pytest.mark.backend
@pytest.mark.serial
def test_they_share_one_core_and_each_tenant_has_an_equal_part(start_engine):
    engine = start_engine(languages=patient_languages("python"), API_KEYS="operator")
    many, one = tenant(engine, "many"), tenant(engine, "one")
    sessions = [session for client in (one, many, many, many) for session in at_prompts(
        client, 1, language="python", code="""import time
print("up")
end = float(input())
while time.time() < end: pass""")]
    end = time.time() + 5
    for session in sessions:
        session.send(f"{end}\n")
    alone, *together = (session.end()["cpu_time_used"] / 1e9 for session in sessions)
    assert 3.5 < alone + sum(together) < 6.5 and 0.5 < alone / sum(together) < 1.5


@pytest.mark.parametrize("seconds", [5, pytest.param(50, marks=pytest.mark.full)])
def test_a_job_ends_when_nobody_attends_to_it(start_engine, seconds):
    engine = start_engine(**small(INTERACTIVE_IDLE_MS=4000))
    left, typed, (watched,) = Session(engine, **PROMPT), Session(engine, **PROMPT), at_prompts(
        engine, 1)
    started = time.monotonic()
    while time.monotonic() - started < seconds or engine.record(left.id)["status"] != "failed":
        assert time.monotonic() - started < seconds + 60
        typed.send("key")
        time.sleep(0.5)
    record = engine.record(left.id)
    assert record["result"]["verdict"] == "cancelled"
    assert "no input and no reader for 4 s" in record["error"]
    assert [engine.record(each.id)["status"] for each in (typed, watched)] == ["running"] * 2


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_across_hosts_only_a_job_that_took_no_input_runs_again(start_engine, number):
    api = start_engine(**small(APP_MODE="api", LEASE_MS=2000))
    first = add_worker(start_engine, api, "first", LEASE_MS=2000)
    wait_for(lambda: api.answers("/ready"), first.log)
    typed, untouched = at_prompts(api, 2)
    typed.send("once\n")
    typed.expect("once")
    add_worker(start_engine, api, "second", LEASE_MS=2000)
    worker = first.pid("worker")
    os.kill(first.process.pid, signal.SIGSTOP)  # or it would start another worker
    try:
        os.kill(worker, number)
        assert typed.end()["verdict"] == "internal_error"
        assert "had taken input, so it was not run again" in typed.result["error"]
        untouched.expect("up")
        untouched.send("anew", close=True)
        assert untouched.end()["stdout"] == "up\nanew"
    finally:
        os.kill(first.process.pid, signal.SIGCONT)
    refusal(typed.post("more"), 409, "already_ended")


def test_restarts_of_the_api_lose_no_key_and_repeat_none(start_engine):
    engine = start_engine(**small())
    session = Session(engine, **PROMPT)
    keys = "".join(f"{number} " for number in range(60))

    def arrives(offset):
        try:
            return session.post(keys[offset], offset=offset).status_code == 204
        except requests.ConnectionError:
            return False

    for offset in range(len(keys)):
        if offset % 60 == 30:
            os.kill(engine.pid("api"), signal.SIGKILL)
        wait_for(lambda: arrives(offset), "the API")
    session.send(close=True)
    assert engine.wait_status(session.id, "completed")["result"]["stdout"] == f"up\n{keys}"
