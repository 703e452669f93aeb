"""An API host and two worker hosts, which share nothing but Redis and one S3 store."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import OPERATOR_KEY, refusal, tenant
from harness.blobs import blob_path, digest_of, holds, upload
from harness.cluster import add_worker, logged, small
from harness.engine import Engine
from harness.needs import require_stack
from harness.processes import frozen
from harness.s3 import S3Server
from harness.transfers import MIB, large_body
from harness.wait import wait_for

# test_s3.py has the cases that every run needs. These take a second server, and make it hang.
pytestmark = pytest.mark.full

CAT = {"language": "bash", "code": "cat"}


@pytest.fixture(scope="module")
def s3():
    require_stack()
    with S3Server() as server:
        yield server


@pytest.fixture(scope="module")
def api(s3):
    with contextlib.ExitStack() as stack:
        def start(**settings):
            return stack.enter_context(Engine(**settings))
        front = start(**small(APP_MODE="api", API_KEYS=OPERATOR_KEY, API_PROCESSES=1,
                              **s3.settings))
        wait_for(lambda: front.answers("/usage"), "Redis")
        front.fleet = [add_worker(start, front, name, SPARE_SLOTS=0, MAX_ATTEMPTS=1, LEASE_MS=30000,
                                  **s3.settings) for name in ("left", "right")]
        yield front


def store_echo_problem(api, name):
    content = upload(api, os.urandom(MIB).hex().encode())
    answer = api.request("PUT", f"/problems/{name}", json={
        "tests": [{"stdin": content, "expected_stdout": content}], "return_output": "failed"})
    assert answer.status_code == 201, answer.text


def complaints(api):
    return [sum(entry["level"] == "warn" for entry in logged(worker, "blob store"))
            for worker in api.fleet]


def test_blobs_come_and_go(api, s3):
    for in_pieces in False, True:
        content = os.urandom(3 * MIB)
        answer = api.request("PUT", blob_path(content),
                             data=iter([content]) if in_pieces else content)
        assert answer.status_code == 201, answer.text
        [path] = s3.objects(digest_of(content))
        assert s3.call("GET", path)[1] == api.get(blob_path(content)).content == content
        assert api.delete(blob_path(content)).status_code == 204
        refusal(api.request("PUT", blob_path(content), data=content[::-1]), 400, "bad_request")
        assert not s3.objects(digest_of(content)) and not holds(api, content)


def test_two_worker_hosts_judge_from_one_store(api):
    store_echo_problem(api, "shared")
    # Each host has one slot. While one of them is taken, the other must judge.
    for name in "left", "right":
        sleepers = [api.submit(language="bash", code="sleep 100") for _ in range(2)]
        hosts = {api.wait_status(each, "running")["worker_id"]: each for each in sleepers}
        api.delete(f"/jobs/{hosts.pop(name)}")
        for code, verdict in ("cat", "ok"), ("head -c 100", "wrong_answer"):
            result = api.run(language="bash", code=code, problem="shared")
            assert (result["verdict"], api.record(result["id"])["worker_id"]) == (verdict, name)
        api.delete(f"/jobs/{hosts.popitem()[1]}")


def test_a_store_that_hangs_delays_its_jobs_and_nothing_else(api, s3):
    store_echo_problem(api, "delayed")
    other = tenant(api, "other")
    content = os.urandom(100)
    before = complaints(api)
    with ThreadPoolExecutor(1) as pool:
        with frozen([s3.process]):
            uploading = pool.submit(api.request, "PUT", blob_path(content), data=content)
            job_id = api.submit(**CAT, problem="delayed")
            wait_for(lambda: all(now > then for now, then in zip(complaints(api), before)),
                     "both workers to miss the store")
            large = other.post("/submit", data=large_body(MIB))
            assert large.status_code == 202 and "result" not in api.record(job_id)
        assert api.result(job_id)["verdict"] == "ok"
        assert other.result(large.json()["id"])["stdout"] == "large\n"
        assert uploading.result().status_code in (201, 503)
    upload(api, content)
