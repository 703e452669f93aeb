"""Each limit of a request, tried from both sides."""

import pytest

from harness.consumer import consume, consumer, endings
from harness.engine import GVISOR, Engine
from harness.needs import require_stack
from harness.patient import patient_languages

pytestmark = pytest.mark.backend

MS = 10**6
MIB = 1 << 20
# Where the wall limit is not what is tried.
AMPLE = {"timeout_ms": 60000}
# gVisor shows shared memory and sums only to a sample, and a brief peak up to 2 MiB too high.
LINGER_MS = 1000 if GVISOR else 0
CLOSE_MB = 12 if GVISOR else 14


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("c", "python"), MAX_WORKERS=3) as running:
        yield running


def test_cpu_time_is_limited_and_waiting_is_free(engine):
    tests = consume(engine, ["spin 250", "spin 50000", "rest 900 spin 50", "spin 250"],
                    cpu_time_ms=500, **AMPLE)
    assert endings(tests) == ["ok", "timeout cpu", "ok", "ok"]
    within, past, waiting, _ = tests
    assert 230 * MS < within["cpu_time_used"] < 500 * MS and not within["timeout"]
    assert past["cpu_time_used"] >= 500 * MS and past["timeout"] and past["stdout"] == ""
    assert waiting["time_used"] > 900 * MS


def test_cpu_time_is_that_of_all_processes(engine):
    tests = consume(engine, [("spin_twice 100", {"cpu_time_ms": 500}),
                             ("spin_twice 83", {"cpu_time_ms": 150}),
                             ("spin_unseen 100", {"cpu_time_ms": 500}),
                             ("spin_unseen 600", {"cpu_time_ms": 500})], **AMPLE)
    assert endings(tests) == ["ok", "timeout cpu", "ok", "timeout cpu"]


def test_a_run_is_not_charged_for_the_delivery_of_its_input(engine):
    tests = consume(engine, ["spin 0"] * 4, stdin="x" * (15 * MIB), cpu_time_ms=70, **AMPLE)
    assert "ok" in endings(tests)


@pytest.mark.slow
def test_a_busy_host_does_not_fail_a_cpu_limit(engine):
    rival = {"language": "python", "code": "import os\nos.fork()\nwhile True: pass"} | AMPLE
    rivals = [engine.submit(**rival) for _ in range(2)]
    for job_id in rivals:
        engine.wait_status(job_id, "running")
    tests = consume(engine, ["spin 160"] * 3, cpu_time_ms=400, **AMPLE)
    for job_id in rivals:
        assert engine.delete(f"/jobs/{job_id}").status_code == 200
    assert endings(tests) == ["ok"] * 3


def test_the_wall_limit_follows_from_the_cpu_limit(engine):
    job_id = engine.submit(**consumer("rest 50000", cpu_time_ms=200))
    result = engine.result(job_id)
    assert (result["verdict"], result["limit"], result["timeout"]) == ("timeout", "wall", True)
    assert result["time_used"] >= 1600 * MS and engine.record(job_id)["timeout_ms"] == 1600


def test_a_run_that_ends_past_the_wall_limit_is_never_ok(engine):
    tests = consume(engine, [("rest 100", AMPLE), *(f"rest {ms}" for ms in range(94, 103))],
                    timeout_ms=100)
    assert endings(tests)[0] == "ok" and endings(tests)[-3:] == ["timeout wall"] * 3
    assert all((test["verdict"] == "ok") == (test["time_used"] <= 100 * MS) for test in tests[1:])


@pytest.mark.serial
def test_a_job_may_use_a_whole_core(engine):
    """With half a core it would need 1.4 s every time, so one quiet moment is proof enough."""
    assert any(engine.run(**consumer("spin 700", timeout_ms=1000))["verdict"] == "ok"
               for _ in range(20))


@pytest.mark.slow
def test_memory_is_judged_closely(engine):
    linger = f"rest {LINGER_MS}"
    over, under = ([f"touch {mb}", f"touch_briefly {mb}", f"touch_shared {mb} {linger}",
                    f"save {mb * MIB}", f"touch {mb // 2} save {mb // 2 * MIB} {linger}",
                    f"touch_twice {mb // 2} {linger}"] for mb in (18, CLOSE_MB))
    tests = consume(engine, [case for pair in zip(over, under) for case in pair], memory_mb=16,
                    **AMPLE)
    assert endings(tests) == ["oom memory", "ok"] * len(over)
    assert all(test["oom"] and test["memory_used_bytes"] >= 16 * MIB for test in tests[::2])
    assert all(CLOSE_MB - 1 < test["memory_used_bytes"] / MIB <= 16 for test in tests[1::2])


def test_a_run_that_ends_between_samples_still_has_its_figures(engine):
    sizes = [20, 8, 0] * 25
    tests = consume(engine, [f"touch {mb}" for mb in sizes], **AMPLE)
    excess = [test["memory_used_bytes"] / MIB - mb for test, mb in zip(tests, sizes)]
    assert -1 < min(excess) and max(excess) < 4, excess
    assert all(test["cpu_time_used"] > 0 for test in tests)


def test_a_page_counts_once_and_only_when_it_is_used(engine):
    tests = consume(engine, ["touch 10 start_children 4 rest 300", "reserve 4000",
                             "touch_shared 10 start_children 4 rest 300"], memory_mb=16, **AMPLE)
    assert endings(tests) == ["ok"] * 3
    assert tests[1]["memory_used_bytes"] < 4 * MIB


def test_a_runtime_s_libraries_are_not_its_memory(engine):
    code = "import ssl, sqlite3, time\ntime.sleep(0.3)\nprint('done')"
    result = engine.run(language="python", code=code, memory_mb=12, **AMPLE)
    assert (result["verdict"], result["stdout"]) == ("ok", "done\n")


@pytest.mark.slow
def test_memory_may_be_raised_above_the_default(engine):
    tests = consume(engine, ["touch 515", "touch 505", ("touch 600", {"memory_mb": 1024})],
                    memory_mb=512, **AMPLE)
    assert endings(tests) == ["oom memory", "ok", "ok"]


def test_output_is_limited_on_both_streams_together(engine):
    done = len("done\n")
    tests = consume(engine, [f"print {1000 - done}", f"print {1001 - done}",
                             "print 500 complain 400", "print 500 complain 600",
                             "print 1000000000000"], output_limit_bytes=1000, **AMPLE)
    assert endings(tests) == ["ok", "output_limit output"] * 2 + ["output_limit output"]
    assert not any(test["timeout"] for test in tests)


def test_the_output_limit_is_a_failure_in_the_record_and_the_metrics(engine):
    before = engine.metrics()['cee_jobs_total{outcome="failed"}']
    result = engine.run(**consumer("print 5000", output_limit_bytes=1000))
    assert (result["verdict"], result["limit"]) == ("output_limit", "output")
    assert engine.record(result["id"])["status"] == "failed"
    assert engine.metrics()['cee_jobs_total{outcome="failed"}'] == before + 1
    listed = engine.get_json("/dashboard/jobs", params={"verdict": "output_limit"})
    assert result["id"] in [job["id"] for job in listed]


def test_all_of_a_long_answer_is_judged(engine):
    size = 1_200_000
    right = "x" * size + "done\n"
    tests = consume(engine, [(f"print {size}", {"expected_stdout": right}),
                             (f"print {size}", {"expected_stdout": right.replace("done", "dune")}),
                             (f"print {9 * size}", {"expected_stdout": right})], **AMPLE)
    assert endings(tests) == ["ok", "wrong_answer", "wrong_answer"]
    assert tests[0]["output_truncated"] and len(tests[0]["stdout"]) <= MIB
    assert tests[1]["difference"]["column"] == size + 2


def test_the_other_resource_limits(engine):
    pairs = [("stack_mb", 128, "recurse 100", "recurse 130"),
             ("stack_mb", 2, "recurse 1", "recurse 3"),
             ("max_processes", 4, "start_children 3", "start_children 4"),
             ("max_file_bytes", 5000, "save 5000", "save 5001"),
             ("address_space_mb", 64, "reserve 32", "reserve 64")]
    tests = consume(engine, [(actions, {field: value}) for field, value, *sides in pairs
                             for actions in sides] + ["start_children 9 save 9000 reserve 99"],
                    **AMPLE)
    assert endings(tests) == ["ok", "runtime_error"] * len(pairs) + ["ok"]
    _, stack, _, _, _, processes, _, file_size, _, address_space, _ = tests
    assert (stack["signal"], file_size["signal"]) == ("SIGSEGV", "SIGXFSZ")
    assert processes["stderr"].startswith("fork") and address_space["stderr"].startswith("mmap")


def test_a_test_s_limit_wins_and_lasts_for_that_test_alone(engine):
    tests = consume(engine, ["touch 40", ("touch 40", {"memory_mb": 64}), "touch 40",
                             ("spin 400", {"cpu_time_ms": 2000}), "spin 400"],
                    memory_mb=32, cpu_time_ms=300, **AMPLE)
    assert endings(tests) == ["oom memory", "ok", "oom memory", "ok", "timeout cpu"]


@pytest.mark.slow
def test_the_job_s_own_time_is_not_blamed_on_the_program(start_engine):
    engine = start_engine(languages=patient_languages("bash"), MAX_JOB_SECONDS=4)
    result = engine.run(language="bash", code='sleep "$1"',
                        tests=[{"args": [seconds]} for seconds in ("0.5", "50", "0")])
    assert endings(result["tests"]) == ["ok", "timeout job", "skipped"]
    assert (result["verdict"], result["limit"], result["passed"]) == ("timeout", "job", 1)
    assert result["timeout"] and result["tests"][1]["timeout"]


@pytest.mark.full
def test_a_hundred_and_one_slow_tests_all_get_their_time(engine):
    assert endings(consume(engine, ["rest 1300"] * 101, timeout_ms=2000)) == ["ok"] * 101


@pytest.mark.slow
def test_a_set_cpu_quota_still_throttles(start_engine):
    engine = start_engine(languages=patient_languages("c"), DOCKER_CPU_QUOTA=50000)
    [test] = consume(engine, ["spin 700"])
    assert test["verdict"] == "ok" and test["time_used"] > 1.7 * test["cpu_time_used"]
