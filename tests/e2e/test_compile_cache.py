"""The worker's cache of compilations: what is a hit, and that a hit changes nothing."""

import itertools

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.engine import Engine
from harness.needs import require_stack
from harness.patient import patient_languages
from harness.wait import wait_for

HITS, MISSES = "cee_compile_cache_hits_total", "cee_compile_cache_misses_total"
numbers = itertools.count()


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("bash", "c"), API_KEYS=OPERATOR_KEY, WARM_POOL_SIZE=2,
                COMPILE_CACHE_MB=64) as running:
        yield running


def stamped(before="", **fields):
    """A new job, whose program prints a text that no two compilations share."""
    return {"language": "bash", "code": f"cat stamp # {next(numbers)}",
            "compile_command": f"{before}head -c 16 /dev/urandom | od -An -tx1 > stamp; :"} | fields


def stamp(client, job):
    """The stamp that the job printed, and whether it says that it came from the cache."""
    result = client.run(**job)
    assert result["verdict"] == "ok" and result["stdout"], result
    return result["stdout"], result["compile"].get("cached", False)


def entries(engine):
    return {path for path in engine.state_dir.glob("cache/compiled-*/*") if len(path.name) == 64}


@pytest.mark.backend
def test_a_hit_gives_the_result_of_the_miss(engine):
    job = {"language": "c", "cpu_time_ms": 20_000, "compile_only": ["*.c"], "output_files": ["*.c"],
           "code": '#warning mind this\nint puts(const char *);\nint main(void) { puts("hi"); }',
           "tests": [{"expected_stdout": "hi"}, {"expected_stdout": "ho", "memory_mb": 32}]}
    miss, hit = engine.run(**job), engine.run(**job)
    assert "mind this" in miss["compile"]["stderr"] and "cached" not in miss["compile"]
    assert hit["compile"] == miss["compile"] | {"cached": True}
    for result in (miss, hit):
        assert [(test["verdict"], test["stdout"], test["files"]) for test in result["tests"]] == [
            ("ok", "hi\n", {}), ("wrong_answer", "hi\n", {})]
    assert engine.record(hit["id"])["result"]["compile"]["cached"] is True
    wait_for(lambda: engine.metrics()[HITS] and engine.metrics()[MISSES], "the counters")


@pytest.mark.backend
def test_what_a_run_does_stays_out_of_the_cache(engine):
    job = stamped(code='cat stamp /tmp/*; [ -z "$1" ] || echo "$1" | tee stamp > /tmp/mark; :')
    first, _ = stamp(engine, job | {"args": ["poison"]})
    assert stamp(engine, job | {"args": ["more poison"], "memory_mb": 64}) == (first, True)
    assert stamp(engine, job) == (first, True)


def test_a_job_that_differs_in_anything_the_compiler_gets_is_a_miss(engine):
    job = stamped(files={"a.txt": "1", "b.txt": ""}, env={"A": "1"}, compile_args=["x", "y"])
    changes = [
        {"code": job["code"] + " "}, {"entry": "other.sh"}, {"env": {"A": "2"}},
        {"files": {"a.txt": "2", "b.txt": ""}}, {"files": {"a.txt": "", "b.txt": "1"}},
        {"files": {"a.txt": "1", "c.txt": ""}}, {"compile_args": ["x y"]},
        {"compile_command": job["compile_command"] + " x"}, {"compile_only": ["a.txt"]},
        {"line_buffered": False}, {"interpreter_args": ["-e"]},
    ]
    first, _ = stamp(engine, job)
    for change in changes:
        text, cached = stamp(engine, job | change)
        assert text != first and not cached, change
    assert stamp(engine, job) == (first, True)


def test_tenants_share_nothing(engine):
    one, other, job = tenant(engine, "one"), tenant(engine, "other"), stamped()
    ones, _ = stamp(one, job)
    others, cached = stamp(other, job)
    assert others != ones and not cached
    assert (stamp(one, job), stamp(other, job)) == ((ones, True), (others, True))


def test_a_failed_compilation_is_not_kept(engine):
    job = stamped(before="head -c 16 /dev/urandom | od -An -tx1 >&2; exit 1; ")
    first, second = engine.run(**job), engine.run(**job)
    assert first["verdict"] == second["verdict"] == "compile_error"
    assert first["stderr"] != second["stderr"] and "cached" not in second["compile"]


def test_a_folder_that_cannot_be_copied_runs_each_time(engine):
    job = stamped(before="echo > locked; chmod 0 locked; ")
    assert [stamp(engine, job)[1] for _ in range(2)] == [False, False]


def test_a_damaged_entry_is_a_miss_and_is_replaced(engine):
    before = entries(engine)
    stamp(engine, stamped())
    (another,) = entries(engine) - before
    job = stamped()
    kept, _ = stamp(engine, job)
    (entry,) = entries(engine) - before - {another}
    for damage in (lambda data: b"", lambda data: data[:-1], lambda data: another.read_bytes(),
                   lambda data: data.replace(kept.encode(), kept.encode()[::-1])):
        entry.write_bytes(damage(entry.read_bytes()))
        text, cached = stamp(engine, job)
        assert text != kept and not cached
        kept = text
    assert stamp(engine, job) == (kept, True)


@pytest.mark.slow
def test_the_cache_stays_within_its_size(start_engine):
    engine = start_engine(languages=patient_languages("bash"), COMPILE_CACHE_MB=1)
    jobs = [stamped(before="head -c 200000 /dev/urandom > bulk; ") for _ in range(7)]
    for job in [*jobs, stamped(before="head -c 1100000 /dev/urandom > bulk; sleep 0.2; ")]:
        stamp(engine, job)
        assert 0 < sum(path.stat().st_size for path in entries(engine)) <= 1 << 20
    assert [stamp(engine, job)[1] for job in (jobs[-1], jobs[0])] == [True, False]


def test_a_large_folder_is_kept_once_it_has_come_twice(engine):
    job = stamped(before="truncate -s 40M bulk; ")
    first, second, third = (stamp(engine, job) for _ in range(3))
    # On a very slow host even this is cheap beside its compilation, and is kept at once.
    assert not first[1] and third == (second[0], True)
