"""Interactors, and whom the verdict blames."""

import pytest

from harness.engine import Engine
from harness.needs import require_stack
from harness.patient import patient_languages

pytestmark = pytest.mark.backend

# Each test's argument is what the program is to run, and its input what the interactor is to run.
PROGRAM = {"language": "bash", "code": 'eval "$1"', "timeout_ms": 60_000}
INTERACTOR = {"language": "bash", "code": 'eval "$(< "$1")"', "interactive": True}
ASK = 'echo 21; read -r n; echo "got $n" > "$3/judgemessage.txt"; [ "$n" = 42 ] && exit 42; exit 43'
ANSWER = "read -r n; echo $((2 * n))"
SPIN = "while :; do :; done"


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("bash", "c"), WARM_POOL_SIZE=2) as running:
        yield running


def case(program, interactor=ASK, **fields):
    return {"args": [program], "stdin": interactor} | fields


def test_the_order_of_blame(engine):
    limit = {"cpu_time_ms": 500, "timeout_ms": 60_000}
    cases = [
        ("ok", case(ANSWER)),
        ("ok", case(f"{ANSWER}; cat; echo after the end")),
        ("wrong_answer", case("exit 0")),
        ("wrong_answer", case("exec yes")),
        ("wrong_answer", case("echo 1; cat; exit 3")),
        ("wrong_answer", case(f"echo 1; {SPIN}")),
        ("runtime_error", case("kill -SEGV $$")),
        ("runtime_error", case("exit 3", "cat; echo more; exit 1")),
        ("runtime_error", case(f"{ANSWER}; cat; kill -SEGV $$")),
        ("timeout", case(f"{ANSWER}; {SPIN}", **limit)),
        ("timeout", case(SPIN, **limit)),
        ("oom", case("head -c 90000000 /dev/zero | tail; exit", memory_mb=16)),
        ("ok", case(ANSWER)),
        ("checker_error", case("cat; exit 3", "exit 1")),
    ]
    result = engine.run(**PROGRAM, checker=INTERACTOR, tests=[test for _, test in cases])
    assert [test["verdict"] for test in result["tests"]] == [verdict for verdict, _ in cases]
    assert [result["tests"][index]["message"] for index in (0, 3)] == ["got 42", "got y"]


def test_a_program_that_never_flushes_times_out(engine):
    code = '#include <stdio.h>\nint main(void) { puts("1"); while (getchar() != EOF); }'
    result = engine.run(language="c", code=code, timeout_ms=500, checker=INTERACTOR,
                        tests=[{"stdin": ASK}])
    assert (result["verdict"], result["limit"]) == ("timeout", "wall")


def test_waiting_is_not_cpu_time(engine):
    work = "end=$((${EPOCHREALTIME/.} + 900000)); while ((${EPOCHREALTIME/.} < end)); do :; done; "
    limit = {"cpu_time_ms": 400, "timeout_ms": 60_000}
    for result in (
            engine.run(**PROGRAM, checker=INTERACTOR, tests=[case(ANSWER, work + ASK, **limit)]),
            engine.run(**PROGRAM, checker=INTERACTOR | limit, tests=[case(work + ANSWER)])):
        assert result["verdict"] == "ok", result


def test_by_testlib_and_the_program_never_sees_the_input(engine):
    search = "grep -rhaos 'SECRET-[a-z]\\+' /app /tmp /dev/shm /scratch | sort -u | tr '\\n' ' '"
    interactor = (f'echo > "$2"; echo hello; exec >&-; echo "points 2 $(cat)/ $({search})" >&2;'
                  " exit 7 # SECRET-input")
    result = engine.run(**PROGRAM, checker=INTERACTOR | {"protocol": "testlib"},
                        tests=[case(f"cat; {search}", interactor, expected_stdout="SECRET-answer")])
    assert (result["verdict"], result["score"]) == ("ok", 2)
    assert result["tests"][0]["message"] == "points 2 hello/ SECRET-answer SECRET-input"


def test_a_cancellation_ends_both(engine):
    job_id = engine.submit(**PROGRAM, checker=INTERACTOR, live=True,
                           tests=[case("read -r n; echo begun >&2; sleep 600")])
    next(event for event in engine.events(job_id) if event.name == "stderr")
    assert engine.delete(f"/jobs/{job_id}").ok
    assert engine.result(job_id)["verdict"] == "cancelled"
