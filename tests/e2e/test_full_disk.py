"""Redis's disk runs short."""

import pytest

from harness.api import refusal
from harness.cluster import add_worker, bash, logged, offer, small, start_printing
from harness.disk import SmallDisk
from harness.processes import marked_processes, new_mark
from harness.wait import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def disk():
    with SmallDisk(128) as mounted:
        yield mounted


def test_jobs_are_refused_before_the_disk_is_full_and_none_is_lost(disk, start_engine):
    engine = start_engine(**small(APP_MODE="api", CEE_STATE_DIR=disk.state))
    # This host learns of the disk only through Redis.
    worker = add_worker(start_engine, engine, "elsewhere")
    redis_pid, mark = engine.pid("redis"), new_mark()
    large = start_printing(engine, "head -c 8000000 /dev/urandom > out; echo started; "
                           f"(exec -a {mark} sleep 110); :", output_files=["out"])
    waiting = bash(engine, "echo waited")
    assert engine.answers("/ready") and engine.metrics()["cee_disk_full"] == 0

    disk.fill(leaving_mb=17)
    assert "MIN_FREE_DISK_MB" in refusal(offer(engine), 503, "storage_full")
    assert "disk" in refusal(engine.get("/ready"), 503, "not_ready")
    assert engine.metrics()["cee_disk_full"] == 1
    assert "MIN_FREE_DISK_MB" in engine.cee("doctor", check=False).stdout
    wait_for(lambda: int(engine.redis("HGET", "cee:disk", "free") or 2**30) < 18 << 20, "a sweep")
    [sleeper] = wait_for(lambda: [process for process in marked_processes(mark)
                                  if process.name() == "sleep"], "the job to sleep")
    sleeper.kill()
    wait_for(lambda: logged(worker, "waits for room"), worker.log)
    assert engine.record(large)["status"] == "running" and disk.free_mb() > 15

    disk.empty()
    record = engine.wait_status(large, "completed")
    assert (len(record["result"]["files"]), record["attempts"]) == (1, 1)
    assert engine.result(waiting)["stdout"] == "waited\n"
    assert engine.answers("/ready") and engine.pid("redis") == redis_pid


def test_a_disk_that_holds_only_deleted_data_comes_free_by_itself(disk, start_engine):
    engine = start_engine(**small(APP_MODE="api", CEE_STATE_DIR=disk.state, JOB_TTL_SECONDS=1))
    for _ in range(5):
        engine.delete(f"/jobs/{bash(engine, stdin='x' * 4_000_000)}")
    wait_for(lambda: engine.metrics()["cee_stored_bytes"] == 0, "the jobs to expire")
    assert disk.free_mb() < 110
    disk.fill(leaving_mb=20)
    wait_for(lambda: offer(engine).status_code == 202, engine.log)
    assert logged(engine, "append-only file is rewritten")


def test_your_own_redis_s_disk_is_watched_once_it_is_named(disk, start_engine):
    own = start_engine(**small(APP_MODE="api"))
    joined = small(APP_MODE="api", REDIS_URL=own.redis_url, REDIS_DATA_DIR=disk.path)
    engine = start_engine(**joined)
    assert offer(engine).status_code == 202
    disk.fill(leaving_mb=17)
    refusal(offer(engine), 503, "storage_full")
    assert "REDIS_DATA_DIR" in engine.cee("doctor", check=False,
                                          REDIS_DATA_DIR=disk.path / "none").stdout
