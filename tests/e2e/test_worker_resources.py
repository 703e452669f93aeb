"""How a worker shares out its memory and its cores among jobs."""

import os

import pytest

from harness.consumer import consume
from harness.engine import GVISOR, cee, free_port
from harness.hostile import start_live
from harness.patient import patient_languages
from harness.wait import wait_for

pytestmark = pytest.mark.backend

# Prints when it held its memory, by a clock that all sandboxes share.
HOLDER = """
import sys, time
start = time.time()
held = bytearray(b"x") * (int(sys.argv[1]) << 20)
time.sleep(1)
print(start, time.time())
"""
WAITING = "cee_jobs_waiting_for_memory"
WAITER = "import time\nprint('started')\ntime.sleep(90)"


def most_at_once(results):
    spans = [[float(word) for word in result["stdout"].split()] for result in results]
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


def hold(engine, memory_mb, count):
    ids = [engine.submit(language="python", code=HOLDER, args=[str(memory_mb * 3 // 4)],
                         memory_mb=memory_mb) for _ in range(count)]
    results = [engine.result(job_id) for job_id in ids]
    assert [result["verdict"] for result in results] == ["ok"] * count
    assert [engine.record(job_id)["attempts"] for job_id in ids] == [1] * count
    return results


def python_worker(start_engine, memory_mb, **settings):
    return start_engine(languages=patient_languages("python"), MAX_WORKERS=4,
                        WORKER_MEMORY_MB=memory_mb, **settings)


@pytest.mark.slow
def test_jobs_that_do_not_fit_together_take_turns(start_engine):
    engine = python_worker(start_engine, 512)
    assert most_at_once(hold(engine, 256, 3)) == 1

    small = [start_live(engine, WAITER)[0] for _ in range(2)]
    assert [engine.record(job_id)["status"] for job_id in small] == ["running"] * 2


@pytest.mark.full
def test_four_jobs_of_2_gb_share_a_worker_of_4_gb(start_engine):
    assert most_at_once(hold(python_worker(start_engine, 4096), 2048, 4)) <= 2


@pytest.mark.slow
def test_waiting_for_memory_costs_a_job_neither_its_time_nor_its_turn(start_engine):
    engine = python_worker(start_engine, 512, LEASE_MS=3000)
    first, _ = start_live(engine, WAITER)
    large, cancelled = (engine.submit(language="python", code=HOLDER, args=["1"], memory_mb=450,
                                      timeout_ms=4000) for _ in range(2))
    for job_id in (large, cancelled):
        engine.wait_status(job_id, "running")
    wait_for(lambda: engine.metrics()[WAITING] == 2, "both jobs to wait")
    later = engine.submit(language="python", code=HOLDER, args=["1"], memory_mb=32)
    assert engine.delete(f"/jobs/{cancelled}").status_code == 200
    assert engine.result(cancelled)["verdict"] == "cancelled"

    with pytest.raises(AssertionError, match="^waited "):
        engine.wait_status(later, "completed", "failed", timeout=4.5)
    engine.delete(f"/jobs/{first}")
    results = [engine.result(job_id) for job_id in (large, later)]
    assert [result["verdict"] for result in results] == ["ok", "ok"]
    assert [engine.record(job_id)["attempts"] for job_id in (large, later)] == [1, 1]
    wait_for(lambda: engine.metrics()[WAITING] == 0, "no job to wait")


def test_a_job_that_no_worker_could_hold_is_refused_at_once(start_engine):
    engine = python_worker(start_engine, 512)
    assert engine.run(language="python", code="print(1)", memory_mb=512)["verdict"] == "ok"
    refused = engine.post("/submit", json={"language": "python", "code": "1", "memory_mb": 513})
    assert refused.status_code == 400 and "512 MB (WORKER_MEMORY_MB)" in refused.json()["error"]


def test_a_compiler_s_scratch_space_follows_its_memory_limit(engine):
    fill = 'head -c {}M /dev/zero >"$TMPDIR/big"'
    job = {"language": "c", "code": "x", "run_command": "echo /scratch/* /tmp/* | grep big"}
    roomy = engine.run(**job, compile_command=fill.format(200))
    assert (roomy["compile"]["exit_code"], roomy["exit_code"], roomy["stdout"]) == (0, 1, "")
    assert engine.run(**job, compile_command=fill.format(2000))["verdict"] == "compile_error"


def test_a_slot_s_jobs_cannot_leave_its_core(start_engine):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        pytest.skip("it needs two cores")
    engine = start_engine(languages=patient_languages("c"), SLOT_CORES=cores[-1],
                          DOCKER_CPU_QUOTA=200000)
    assert len(engine.processes("cee-slot")) == 1
    for test in consume(engine, ["list_cores 1024 spin_twice 400"] * 2):
        # gVisor numbers the cores by itself. On one core, two processes have to take turns.
        assert GVISOR or test["stdout"] == f"{cores[-1]} done\n"
        assert test["verdict"] == "ok" and test["time_used"] > 0.9 * test["cpu_time_used"]


def test_too_few_cores_for_the_slots_is_an_error(tmp_path):
    done = cee("serve", check=False, SLOT_CORES="0", MAX_WORKERS=2, PORT=free_port(),
               CEE_STATE_DIR=tmp_path / "state", timeout=60)
    assert done.returncode != 0 and "SLOT_CORES names 1 cores" in done.stderr
