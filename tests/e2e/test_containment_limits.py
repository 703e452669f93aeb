"""What a job may not use up. Each program also runs in a control container without the limit."""

import concurrent.futures
import itertools
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from harness import hostile
from harness.control import Control, containers_of, docker
from harness.engine import BACKEND, GVISOR
from harness.hostile import start_live
from harness.needs import require_stack
from harness.processes import marked_processes, new_mark, peak_bytes
from harness.wait import wait_for

pytestmark = pytest.mark.containment

MIB = 1 << 20
SLOTS = 4
INODES = 16384
# Each of these owns nothing on the host, and signals no process but its own.
STRANGERS = itertools.count(1960000000)


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with hostile.limited_engine(MAX_WORKERS=SLOTS, WARM_POOL_ENABLED=False) as running:
        yield running


@pytest.fixture(scope="module")
def control():
    with Control() as running:
        yield running


def sandbox_of_running_job(engine):
    """Its container, once that is the only one. Without a pool, the others are on their way out."""
    return wait_for(lambda: len(found := containers_of(engine)) == 1 and found.pop(),
                    "one container")


def worker_processes(engine):
    """The master, the launcher and the slots. Native sandboxes are the launcher's children."""
    master = psutil.Process(engine.pid("worker"))
    return {master, *master.children()}


def assert_serves(engine):
    assert engine.run(language="python", code="print(6 * 7)")["stdout"] == "42\n"


@pytest.mark.parametrize("kind", hostile.FLOODS)
@pytest.mark.serial
def test_a_flood_stops_at_the_pid_limit(engine, control, kind):
    mark = new_mark()
    job_id, started = start_live(engine, hostile.FLOODS[kind], mark)
    assert hostile.PIDS_LIMIT // 2 < int(started) < hostile.PIDS_LIMIT
    assert GVISOR or marked_processes(mark)
    assert_serves(engine)
    assert engine.delete(f"/jobs/{job_id}").status_code == 200
    assert engine.result(job_id)["verdict"] == "cancelled"
    wait_for(lambda: not marked_processes(mark), "the flood to be gone")
    if BACKEND == "docker":
        wait_for(lambda: not containers_of(engine), "its container to be gone")

    assert int(control.start(hostile.FLOODS[kind], new_mark()).stdout.readline()) == hostile.FLOOD


def test_endless_output_is_cut_and_kept_nowhere(engine, control):
    def peaks():
        return sum(map(peak_bytes, worker_processes(engine)))

    def stored():
        return sum(path.stat().st_size for path in engine.folder.rglob("*") if path.is_file())

    memory_before, disk_before = peaks(), stored()
    result = engine.run(language="python", code=hostile.OUTPUT_FLOOD, args=["128"])
    assert (result["verdict"], result["output_truncated"]) == ("ok", True)
    assert (result["stdout"], result["stderr"]) == ("o" * MIB, "e" * MIB)
    assert peaks() - memory_before < 64 * MIB
    assert stored() - disk_before < 16 * MIB
    if BACKEND == "docker":
        job_id, _ = start_live(engine, hostile.HANGS["ignores_signals"])
        assert docker("inspect", "--format={{.HostConfig.LogConfig.Type}}",
                      sandbox_of_running_job(engine)) == "none\n"
        engine.delete(f"/jobs/{job_id}")

    assert len(control.run(hostile.OUTPUT_FLOOD, 4)) == 4 * MIB


@pytest.mark.parametrize("kind", hostile.MEMORY_HOGS)
def test_memory_of_every_kind_counts(engine, control, kind):
    workers = worker_processes(engine)
    result = engine.run(language="python", code=hostile.MEMORY_HOGS[kind],
                        memory_mb=hostile.SMALL_MEMORY_MB)
    assert (result["verdict"], result["stdout"]) == ("oom", ""), result
    assert worker_processes(engine) == workers

    assert control.run(hostile.MEMORY_HOGS[kind]) == "held\n"


@pytest.mark.slow
def test_inodes_are_capped(engine, control):
    if GVISOR:  # its tmpfs counts no inodes, but each one is memory of the sandbox's
        args = ["100000", "/tmp"]
        result = engine.run(language="python", code=hostile.MANY_FILES, args=args,
                            memory_mb=hostile.SMALL_MEMORY_MB)
        assert (result["verdict"], result["stdout"]) == ("oom", ""), result
    else:
        args = [str(INODES + 1), "/app", "/tmp", "/dev/shm"]
        result = engine.run(language="python", code=hostile.MANY_FILES, args=args)
        assert result["stdout"] == "No space left on device\n" * 3, result

    assert control.run(hostile.MANY_FILES, *args) == "made them all\n" * len(args[1:])


@pytest.mark.parametrize("kind", hostile.HANGS)
@pytest.mark.slow
def test_a_hung_job_does_not_outlast_its_limit(engine, control, kind):
    control_mark, mark = new_mark(), new_mark()
    unlimited = control.start(hostile.HANGS[kind], control_mark, user=next(STRANGERS))
    assert unlimited.stdout.readline() == "hanging\n"

    result = engine.run(language="python", code=hostile.HANGS[kind], args=[mark], timeout_ms=3000)
    assert (result["verdict"], result["stdout"]) == ("timeout", "hanging\n"), result
    wait_for(lambda: not marked_processes(mark), "its processes to be gone", timeout=30)
    if BACKEND == "docker":  # the host never sees the processes in a gVisor sandbox
        wait_for(lambda: not containers_of(engine), "its container to be gone")
    assert marked_processes(control_mark)


@pytest.mark.parametrize(
    "count", [100] if BACKEND == "native" else [8, pytest.param(100, marks=pytest.mark.full)])
@pytest.mark.serial
def test_ordinary_jobs_are_right_beside_hostile_ones(engine, count):
    spin = "import time\nwhile time.process_time() < 60: pass"
    requests = [
        *({"code": code, "args": [new_mark()]} for code in hostile.FLOODS.values()),
        # These end by themselves, and on a slow host they need the time to reach their limit.
        *({"code": code, "memory_mb": hostile.SMALL_MEMORY_MB, "timeout_ms": 30000}
          for code in hostile.MEMORY_HOGS.values()),
        *({"code": code} for code in (spin, *hostile.HANGS.values())),
        {"code": hostile.OUTPUT_FLOOD, "args": ["4096"]},
        {"code": hostile.MANY_FILES, "args": ["100000", "/tmp"]},
    ]
    done = threading.Event()

    def keep_a_slot_hostile(share):
        verdicts = []
        for request in itertools.cycle(share):
            if done.is_set() and len(verdicts) >= len(share):
                return verdicts
            ran = engine.run(language="python", **{"timeout_ms": 1500} | request)
            assert ran["verdict"] != "internal_error", (ran["error"], request)
            verdicts.append(ran["verdict"])

    def ordinary(number):
        return engine.run(language="python", code="print(int(input()) ** 2)", stdin=str(number))

    workers = worker_processes(engine)
    with concurrent.futures.ThreadPoolExecutor(SLOTS - 1) as pool:
        others = [pool.submit(keep_a_slot_hostile, requests[first::SLOTS - 1])
                  for first in range(SLOTS - 1)]
        try:
            results = [ordinary(number) for number in range(count)]
        finally:
            done.set()
    assert [(r["verdict"], r["stdout"]) for r in results] == [
        ("ok", f"{number ** 2}\n") for number in range(count)]
    verdicts = {verdict for other in others for verdict in other.result()}
    assert {"timeout", "oom"} <= verdicts
    assert worker_processes(engine) == workers


def test_a_crash_leaves_no_core_dump(engine):
    """A limit of 0 would still start the host's handler, so it is 1 wherever root may raise it."""
    may_raise = subprocess.run(["prlimit", "--core=1", "true"]).returncode == 0
    result = engine.run(language="python", code=(
        "import resource\nprint(*resource.getrlimit(resource.RLIMIT_CORE))"))
    assert result["stdout"] in (["1 1\n"] if may_raise else ["1 1\n", "0 0\n"])

    # Where the host collects dumps itself, none may be made on purpose.
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    stays_in_the_folder = pattern and "/" not in pattern and pattern[0] not in "|@"
    if may_raise or stays_in_the_folder:
        result = engine.run(language="python", code=hostile.CRASH)
        assert result["stdout"] == "SIGABRT dumped=False files=0\n", result
    if may_raise and stays_in_the_folder:
        with Control(f"--ulimit=core={64 * MIB}") as unlimited:
            assert unlimited.run(hostile.CRASH) == "SIGABRT dumped=True files=1\n"
