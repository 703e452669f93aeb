"""The default blob store, a folder: who sees it, and the large jobs that move there."""

import json
import os

import pytest

from harness.api import refusal
from harness.blobs import upload
from harness.cluster import add_worker, bash, offer, small, workers
from harness.engine import Engine, service_account
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.redis_servers import RedisServer
from harness.wait import wait_for

MOVING = {"BLOB_STORE_SHARED": None, "RESULT_TTL_SECONDS": 1}


@pytest.fixture(scope="module")
def mover():
    require_stack()
    with Engine(**small(**MOVING)) as running:
        yield running


def large_job(engine):
    """Gives the id and the body of a job that prints its large input."""
    body = json.dumps({"language": "bash", "code": "cat", "stdin": os.urandom(100_000).hex()})
    return engine.post("/submit", data=body).json()["id"], body


def wait_until_moved(engine, job):
    """Gives the files of its request and its result."""
    keys = [f"cee:{kind}:{job}" for kind in ("request", "whole")]
    wait_for(lambda: all(engine.redis("TYPE", key) == "hash" for key in keys), engine.log)
    return [engine.state_dir / "blobs" / engine.redis("HGET", key, "object") for key in keys]


def test_the_folders_are_the_service_account_s_alone(mover):
    for name in ("blobs", "cache"):
        status = (mover.state_dir / name).stat()
        assert (status.st_uid, status.st_mode & 0o777) == (service_account().pw_uid, 0o700)


def test_root_gives_away_no_folder_through_a_link_or_with_files_in_it(start_engine):
    engine = start_engine(**small(APP_MODE="api"))
    engine.stop()
    target, used = engine.folder / "target", engine.folder / "used"
    target.mkdir()
    (used / "something").mkdir(parents=True)
    link = engine.state_dir / "planted"
    link.symlink_to(target)
    os.lchown(link, service_account().pw_uid, -1)
    for folder, owner in ((link, 0), (used, 0), (target, service_account().pw_uid)):
        engine.settings["BLOB_URL"] = folder
        engine.start().stop()
        assert folder.stat().st_uid == owner


@pytest.mark.slow
def test_only_a_worker_that_sees_the_folder_gets_its_jobs(start_engine):
    api = start_engine(**small(APP_MODE="api"))
    add_worker(start_engine, api, "elsewhere")
    blob = upload(api, b"input")
    assert "BLOB_URL" in refusal(offer(api, stdin=blob), 503, "blob_store_unavailable")
    add_worker(start_engine, api, "near", BLOB_URL=api.state_dir / "blobs")
    wait_for(lambda: api.metrics()["cee_workers_without_blob_store"] == 0, lambda: workers(api))
    for job in [bash(api, "cat", stdin=blob) for _ in range(3)]:
        assert api.result(job)["stdout"] == "input"
        assert api.record(job)["worker_id"] == "near"


@pytest.mark.slow
def test_a_large_job_reads_the_same_after_it_has_moved(mover):
    job, body = large_job(mover)
    result = mover.result(job)
    request_file, result_file = wait_until_moved(mover, job)
    assert result["stdout"] == json.loads(body)["stdin"]
    assert mover.metrics()["cee_stored_bytes"] < 10_000
    assert mover.result(job) == mover.record(job)["result"] == result
    assert mover.get(f"/jobs/{job}/request").text == body

    folder, aside = mover.state_dir / "blobs", mover.state_dir / "aside"
    folder.chmod(0)
    refusal(mover.get(f"/jobs/{job}"), 503, "blob_store_unavailable")
    refusal(mover.get(f"/jobs/{job}/request"), 503, "blob_store_unavailable")
    folder.chmod(0o700)

    request_file.rename(aside)
    result_file.write_bytes(result_file.read_bytes().replace(b'"ok"', b'"no"'))
    record = mover.record(job)
    assert record["result_abridged"] and record["result"]["verdict"] == "ok"
    refusal(mover.get(f"/jobs/{job}/request"), 404, "not_found")


@pytest.mark.full
def test_the_history_has_all_of_a_job_that_has_moved(start_engine):
    with Postgres() as postgres:
        engine = start_engine(**small(DATABASE_URL=postgres.url, **MOVING))
        job, body = large_job(engine)
        result = engine.result(job)
        wait_until_moved(engine, job)
        (engine.state_dir / "blobs").chmod(0)
        assert engine.record(job)["result"] == result
        assert engine.get(f"/jobs/{job}/request").text == body


@pytest.mark.slow
def test_with_a_shared_redis_nothing_moves_until_the_operator_says_so(start_engine):
    with RedisServer() as server:
        engine, redis = start_engine(**small(REDIS_URL=server.url, **MOVING)), server.client()
        job, _ = large_job(engine)
        engine.result(job)
        # The collector has made a whole round once it has emptied its trash twice.
        for _ in range(2):
            blob = upload(engine, b"trash")
            engine.delete(f"/blobs/{blob['blob']}")
            wait_for(lambda: not redis.keys("cee:blobs:*:trash"), engine.log)
        assert redis.type(f"cee:request:{job}") == "string"
        engine.stop()
        engine.settings["BLOB_STORE_SHARED"] = True
        engine.start()
        wait_for(lambda: redis.type(f"cee:request:{job}") == "hash", engine.log)
