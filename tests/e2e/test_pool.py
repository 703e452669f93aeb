"""The warm pool, seen from Docker's list of containers and from the metrics."""

import time

import psutil
import pytest

from harness.control import containers_of, docker
from harness.engine import RUNC, shipped_languages
from harness.images import bare_image, image_id, import_bare_image, shell_language, unique_name
from harness.processes import frozen
from harness.wait import wait_for

pytestmark = pytest.mark.slow

HITS, MISSES = "cee_warm_pool_hits_total", "cee_warm_pool_misses_total"


def settled(engine, count, without=frozenset()):
    """Waits until the engine has just `count` containers, and the pool has taken them in."""
    def probe():
        found = containers_of(engine, "status=running")
        if len(found) != count or found & without:
            return None
        time.sleep(1)
        return found if containers_of(engine) == found else None
    return wait_for(probe, lambda: f"{count} containers, not {containers_of(engine)}", 120, 0.2)


def wait_for_counts(engine, hits, misses):
    def counts():
        metrics = engine.metrics()
        return metrics[HITS], metrics[MISSES]
    wait_for(lambda: counts() == (hits, misses), lambda: f"{hits, misses}, not {counts()}")


@pytest.fixture
def image():
    with bare_image() as name:
        yield name


def test_a_warm_sandbox_serves_one_job_under_that_jobs_limit(start_engine):
    engine = start_engine(languages=shipped_languages("python"), WARM_POOL_SIZE=2, **RUNC)
    warm = settled(engine, 2)
    code = "x = b'x' * (48 << 20)"
    assert engine.run(language="python", code=code, stdin="x" * 100_000)["verdict"] == "ok"
    refilled = wait_for(lambda: (found := settled(engine, 2)) != warm and found, "a refill")
    assert len(refilled & warm) == 1
    assert engine.run(language="python", code=code, memory_mb=32)["verdict"] == "oom"
    wait_for_counts(engine, hits=2, misses=0)

    engine.stop()
    assert not containers_of(engine)


def test_the_pool_follows_demand_within_its_memory_budget(start_engine):
    bash = shipped_languages("bash")["bash"] | {"aliases": []}
    engine = start_engine(languages={"first": bash, "second": bash}, WARM_POOL_SIZE=8,
                          WARM_POOL_MEMORY_MB=8, **RUNC)
    idle = settled(engine, 1)
    assert containers_of(engine, "label=cee.language=first") == idle
    engine.run(language="second", code=":")
    warm = settled(engine, 1, without=idle)
    assert containers_of(engine, "label=cee.language=second") == warm
    engine.run(language="second", code=":")
    wait_for_counts(engine, hits=1, misses=1)


def test_a_sandbox_is_replaced_when_it_dies_or_its_image_changes(start_engine, image):
    engine = start_engine(languages={"shell": shell_language(image)}, WARM_POOL_SIZE=1, **RUNC)
    first = settled(engine, 1)
    docker("kill", *first)
    second = settled(engine, 1, without=first)

    old = image_id(image)
    other = f"cee-{unique_name()}:latest"
    import_bare_image(other)
    docker("tag", other, image)
    docker("rmi", other)
    settled(engine, 1, without=second)
    result = engine.run(language="shell", code='read -r mark </mark; echo "$mark"')
    assert result["stdout"] == f"{other}\n"
    assert engine.record(result["id"])["attempts"] == 1
    engine.stop()
    docker("rmi", old)


def test_without_the_pool_nothing_waits(start_engine):
    engine = start_engine(languages=shipped_languages("bash"), WARM_POOL_ENABLED=False, **RUNC)
    assert engine.run(language="bash", code="echo cold")["stdout"] == "cold\n"
    wait_for_counts(engine, hits=0, misses=1)
    wait_for(lambda: not containers_of(engine), "the job's container to go")


def test_a_new_launcher_removes_its_own_leftovers_and_no_others(start_engine):
    ours, theirs = (start_engine(languages=shipped_languages("bash"), WARM_POOL_SIZE=1, **RUNC)
                    for _ in range(2))
    leftover, foreign = settled(ours, 1), settled(theirs, 1)
    # A launcher of the same instance that is alive keeps its sandboxes too.
    ours.cee("verify", "bash")
    assert containers_of(ours) == leftover

    with frozen([psutil.Process(theirs.pid("worker"))]):
        for engine in theirs, ours:
            engine.processes("cee-launcher")[0].kill()
        settled(ours, 1, without=leftover)
        assert containers_of(theirs) == foreign
    settled(theirs, 1, without=foreign)


@pytest.mark.backend
def test_no_job_sees_anything_of_an_earlier_one(engine):
    code = r"""
import ctypes, os, subprocess
libc = ctypes.CDLL(None)
print([os.listdir(folder) for folder in ("/app", "/tmp", "/dev/shm")], libc.shmget(7, 0, 0),
      sum(name.isdigit() for name in os.listdir("/proc")))
for folder in "/app", "/tmp", "/dev/shm":
    open(folder + "/left", "w")
assert libc.shmget(7, 4096, 0o1666) >= 0
subprocess.Popen(["sleep", "60"], start_new_session=True)
"""
    hits = engine.metrics()[HITS]
    runs = 0

    def run_once():
        nonlocal runs
        result = engine.run(language="python", code=code)
        assert (result["verdict"], result["stdout"]) == ("ok", "[['solution.py'], [], []] -1 2\n")
        runs += 1
        return runs >= 3 and engine.metrics()[HITS] >= hits + 2

    wait_for(run_once, "two jobs in warm sandboxes", timeout=120, interval=0.7)
