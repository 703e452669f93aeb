"""Checkers by both protocols, and groups and scores, as a worker runs them."""

import os

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.blobs import upload
from harness.breakable import PrivateImages
from harness.engine import Engine
from harness.needs import require_stack
from harness.patient import patient_languages
from harness.processes import kill, kill_slots, marked_processes, new_mark
from harness.wait import wait_for

MIB = 1 << 20
BASH = patient_languages("bash")["bash"]
# Each test's input is what the program is to run, and its answer what the checker is to run.
OBEDIENT = {"language": "bash", "code": 'eval "$(< /dev/stdin)"'}
KATTIS = {"language": "bash", "code": 'eval "$(< "$2")"'}
TESTLIB = {"language": "bash", "code": 'eval "$(< "$3")"', "protocol": "testlib"}


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("bash", "c"), API_KEYS=OPERATOR_KEY,
                WARM_POOL_SIZE=2, MAX_WORKERS=3, COMPILE_CACHE_MB=64, DOCKER_TMPFS_SIZE_MB=8,
                WORKER_MEMORY_MB=4096) as running:
        yield running


def job(checker, *tests, **fields):
    """A test is what the program runs, what the checker runs, and maybe its other fields."""
    return OBEDIENT | fields | {"checker": checker, "tests": [
        {"stdin": test[0], "expected_stdout": test[1], **dict(*test[2:])} for test in tests]}


def rows(result, *fields):
    return [tuple(test.get(field) for field in ("verdict", *fields)) for test in result["tests"]]


@pytest.mark.backend
def test_the_kattis_protocol(engine):
    result = engine.run(**job(
        KATTIS | {"args": ["own"]},
        ("echo out", 'echo "$(< "$1"),$(cat),${*:4}" > "$3"judgemessage.txt; exit 42',
         {"checker_args": ["a b"]}),
        ("", 'echo 2.5 > "$3/score.txt"; exit 42', {"points": 7}),
        ("", 'echo 0.5 > "$3/score_multiplier.txt"; exit 42', {"points": 7}),
        ("", 'printf %2000000s > "$3/judgemessage.txt"; echo 9 > "$3/score.txt"; exit 42'),
        ("", 'echo no > "$3/judgemessage.txt"; exit 43'),
        ("exit 3", "exit 42"),
        ("", "exit 42")))
    assert rows(result, "score", "message") == [
        ("ok", 1, "echo out,out,own a b"), ("ok", 2.5, None), ("ok", 3.5, None), ("ok", 9, None),
        ("wrong_answer", 0, "no"), ("runtime_error", 0, None), ("ok", 1, None)]
    assert (result["verdict"], result["score"], result["passed"]) == ("wrong_answer", 17, 5)
    assert result["tests"][0]["stdout"] == "out\n" and "difference" not in result


@pytest.mark.backend
def test_the_testlib_protocol(engine):
    result = engine.run(**job(
        TESTLIB, ("echo out", 'echo "ok $(< "$1"),$(< "$2")" >&2'),
        ("", "echo points 2.5 good >&2; exit 7"), ("", "echo wrong >&2; exit 1"),
        ("yes | head -c 5000000", "exit 0")))
    assert rows(result, "score", "message")[:3] == [
        ("ok", 1, "ok echo out,out"), ("ok", 2.5, "points 2.5 good"), ("wrong_answer", 0, "wrong")]
    assert result["tests"][3]["verdict"] == "wrong_answer"
    assert "output_limit_bytes" in result["tests"][3]["message"]


@pytest.mark.parametrize("limits, code, cause", [
    ({}, "exit 0", "exited with 0"),
    ({}, "kill -SEGV $$", "signal 11"),
    ({}, 'echo many > "$3/score.txt"; exit 42', "score.txt"),
    ({"cpu_time_ms": 300, "timeout_ms": 60_000}, "while :; do :; done", "CPU time"),
    pytest.param({"memory_mb": 16}, "head -c 90000000 /dev/zero | tail; exit 42", "memory",
                 marks=pytest.mark.backend),
])
def test_a_checker_that_fails_gives_no_mark_and_no_retry(engine, limits, code, cause):
    result = engine.run(**job(KATTIS | limits, ("", "exit 43"), ("", f"echo why >&2; {code}"),
                              ("", "exit 42")))
    assert result["verdict"] == "checker_error" and cause in result["error"]
    assert rows(result) == [("wrong_answer",), ("checker_error",), ("skipped",)]
    assert result["checker"]["stderr"].startswith("why") and "score" not in result
    record = engine.record(result["id"])
    assert (record["status"], record["attempts"]) == ("failed", 1)


def test_a_checker_that_does_not_compile(engine):
    result = engine.run(**job({"language": "c", "code": "int main( {"}, ("", "")))
    assert (result["verdict"], rows(result)) == ("checker_error", [("skipped",)])
    assert "error" in result["checker"]["stderr"] and "compile" not in result


def test_hidden_tests_stay_hidden(engine):
    tell = 'echo SECRET | tee "$3/judgemessage.txt" "$3/score.txt" >&2; exit '
    problem = job(KATTIS, ("echo SECRET", tell + "43"), ("echo SECRET >&2", tell + "42"))
    program = {name: problem.pop(name) for name in OBEDIENT}
    for return_output, shown in (("all", True), ("none", False)):
        stored = engine.request("PUT", "/problems/hidden",
                                json=problem | {"return_output": return_output})
        assert stored.ok, stored.text
        events = list(engine.events(engine.submit(**program, problem="hidden", live=True)))
        assert rows(events[-1].data) == [("wrong_answer",), ("checker_error",)]
        assert ("SECRET" in str(events)) == shown


@pytest.mark.backend
@pytest.mark.slow
def test_a_tests_files_count_toward_neither_the_folders_nor_the_checkers_limit(engine):
    data = b"#" * (30 * MIB)
    blob = upload(engine, data)
    checker = {"language": "bash", "code": 'cmp "$1" "$2" && cmp "$2" "$3"', "protocol": "testlib",
               "memory_mb": 16}
    result = engine.run(
        language="bash", code="cat; printf %s $1", checker=checker, output_limit_bytes=31 * MIB,
        return_output="none",
        tests=[{"stdin": blob, "expected_stdout": blob, "args": [end]} for end in ("", "x", " ")])
    assert rows(result) == [("ok",), ("wrong_answer",), ("ok",)], result


@pytest.mark.backend
def test_a_program_reaches_no_answer_no_checker_and_no_other_input(engine):
    search = ("grep -ahos 'SECRET-[a-z]\\+' /proc/[0-9]*/{cmdline,environ} $(find /app /tmp"
              " /dev/shm /scratch /proc/[0-9]*/root/{app,dev/shm}/ -type f) | sort -u")
    control = f'({search}) > "$3/judgemessage.txt"; exit 42 # SECRET-answer'
    result = engine.run(**job(
        KATTIS | {"code": KATTIS["code"] + " # SECRET-checker"},
        ("# SECRET-earlier", "exit 42"), (search + " # SECRET-input", control)))
    assert result["tests"][1]["message"] == "SECRET-answer\nSECRET-checker\nSECRET-input"
    assert (result["verdict"], result["tests"][1]["stdout"]) == ("ok", "")


def test_a_checkers_cpu_time_is_the_tenants_and_not_the_programs(engine):
    client = tenant(engine, "spinner")
    spin = "#include <time.h>\nint main(void) { while (clock() < 600000); return 42; }"
    result = client.run(**job({"language": "c", "code": spin}, ("", ""), cpu_time_ms=400,
                              timeout_ms=60_000))
    assert result["verdict"] == "ok" and result["cpu_time_used"] < 400_000_000
    [usage] = client.get_json("/usage")["tenants"]
    assert sum(day["cpu_seconds"] for day in usage["days"]) >= 0.5


def test_a_checker_compiles_once_however_many_slots_ask(engine):
    checker = KATTIS | {"compile_command": "sleep 1; head -c 16 /dev/urandom | od -An > stamp"}
    request = job(checker, ("", 'cp stamp "$3/judgemessage.txt"; exit 42'))
    results = [engine.result(job_id) for job_id in [engine.submit(**request) for _ in range(3)]]
    assert len({result["tests"][0]["message"] for result in results}) == 1


def test_groups_skip_and_a_linked_test_runs_once(engine):
    stamp = "head -c 16 /dev/urandom | od -An"
    result = engine.run(**job(
        KATTIS, (stamp, "exit 42", {"group": "a"}), ("", "exit 43", {"group": "b"}),
        ("echo", "exit 42", {"group": "b"}), ("", "exit 42", {"group": "c"}),
        (stamp, "exit 42", {"group": "d"}), ("echo", "exit 42", {"group": "a", "memory_mb": 32}),
        groups={"a": {"points": 30}, "b": {"stop_on_failure": True}, "c": {"requires": ["b"]}}))
    assert [(group["name"], group["verdict"], group["score"]) for group in result["groups"]] == [
        ("a", "ok", 30), ("b", "wrong_answer", 0), ("c", "skipped", 0), ("d", "ok", 1)]
    assert [verdict for verdict, in rows(result)] == [
        "ok", "wrong_answer", "skipped", "skipped", "ok", "ok"]
    assert result["tests"][4]["stdout"] == result["tests"][0]["stdout"] != ""
    assert (result["verdict"], result["score"]) == ("wrong_answer", 31)


def test_the_result_of_5000_tests_is_bounded(engine):
    say = 'printf %9000s | tr " " m > "$3/judgemessage.txt"; exit 43'
    tests = [{"stdin": "printf %9000s", "expected_stdout": say}] * 5000
    stored = engine.request("PUT", "/problems/many", json={"checker": KATTIS, "tests": tests})
    assert stored.ok, stored.text
    result = engine.run(**OBEDIENT, problem="many")
    assert len(result["tests"]) == 5000
    assert all(test["stdout"] and test["message"] for test in result["tests"])
    assert sum(len(test["stdout"] + test["message"]) for test in result["tests"]) <= 5 * MIB


def start_checking(engine):
    """A job whose checker accepts once its child is killed, and the mark of that child."""
    mark = new_mark()
    return engine.submit(**job(KATTIS, ("", f"(exec -a {mark} sleep 600); exit 42"))), mark


def test_a_cancellation_ends_the_checker(engine):
    job_id, mark = start_checking(engine)
    wait_for(lambda: marked_processes(mark), "the checker")
    assert engine.delete(f"/jobs/{job_id}").ok
    assert engine.result(job_id)["verdict"] == "cancelled"
    wait_for(lambda: not marked_processes(mark), "the checker to end")


@pytest.mark.slow
def test_a_worker_that_is_killed_or_stopped_while_it_checks_loses_nothing(start_engine):
    core = max(os.sched_getaffinity(0))
    engine = start_engine(languages={"bash": BASH}, MAX_WORKERS=1, SLOT_CORES=core)
    job_id, mark = start_checking(engine)
    for interrupt in (lambda: kill_slots(engine), lambda: (engine.stop(), engine.start())):
        [checker] = wait_for(lambda: marked_processes(mark), "the checker")
        assert checker.cpu_affinity() == [core]
        interrupt()
        wait_for(lambda: checker not in marked_processes(mark), "the checker to end")
    kill(wait_for(lambda: marked_processes(mark), "the last checker"))
    assert rows(engine.result(job_id), "score") == [("ok", 1)]
    assert not list((engine.state_dir / "cache/spool").iterdir())


def test_both_sandboxes_are_admitted_together_and_within_the_budget(start_engine):
    # Each program fits beside the others, and no checker would fit beside the three.
    engine = start_engine(languages={"bash": BASH}, MAX_WORKERS=3, WORKER_MEMORY_MB=500)
    request = job(KATTIS | {"memory_mb": 200},
                  ("date +%s%N", 'sleep 0.2; date +%s%N > "$3/judgemessage.txt"; exit 42'))
    job_ids = [engine.submit(**request) for _ in range(3)]
    tests = [engine.result(job_id)["tests"][0] for job_id in job_ids]
    spans = sorted((int(test["stdout"]), int(test["message"])) for test in tests)
    moments = [moment for span in spans for moment in span]
    assert moments == sorted(moments)

    tell = ("", 'echo "$CEE_MEMORY_MB" > "$3/judgemessage.txt"; exit 42')
    lowered = engine.run(**job(KATTIS | {"memory_mb": 2000}, tell, memory_mb=300))
    assert rows(lowered, "message") == [("ok", "199")]
    refused = engine.run(**job(TESTLIB, tell, memory_mb=300, output_limit_bytes=250 * MIB))
    assert refused["verdict"] == "internal_error" and "WORKER_MEMORY_MB" in refused["error"]


@pytest.mark.slow
def test_a_checker_whose_language_is_broken_gives_no_verdict():
    """The damaged interpreter exits with 1, which to testlib is a wrong answer."""
    require_stack()
    with PrivateImages() as images:
        image = images.copy(BASH["image"])
        image.damage('p=$(command -v bash); rm $p; printf "#!/bin/sh\\nexit 1" > $p; chmod +x $p')
        languages = {"bash": BASH | {"image": images.copy(BASH["image"]).name},
                     "judge": BASH | {"image": image.name, "aliases": [], "name": "Judge"}}
        with Engine(languages=languages, **images.settings) as engine:
            job_id = engine.submit(**job(TESTLIB | {"language": "judge"}, ("", "exit 0")))
            wait_for(lambda: "judge is withdrawn" in engine.log(), engine.log)
            assert engine.wait_status(job_id, "queued")["attempts"] == 0
