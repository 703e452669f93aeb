"""Each way that a program can end, and what the result, the record and the metrics say of it."""

import base64
import os

import pytest

from harness.engine import shipped_languages

pytestmark = pytest.mark.backend

MIB = 1 << 20
TOUCH = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
    long mib = atol(argv[1]);
    int children = argc > 2 ? atoi(argv[2]) : 0;
    while (children-- > 0 && fork() > 0) {}
    puts("touching");
    volatile char *bytes = malloc(mib << 20);
    for (long at = 0; at < mib << 20; at += 4096) bytes[at] = 1;
    if (argc > 2) sleep(2);
    while (wait(NULL) > 0) {}
}
"""
SEGFAULT = '#include <stdio.h>\nint main(void) { puts("before"); *(volatile int *)0 = 1; }'

# The request; then the result's fields, the record's status and error, and the metric's outcome.
OUTCOMES = {
    "exit": (dict(language="bash", code="echo out; echo err >&2; exit 3"),
             dict(verdict="runtime_error", exit_code=3, stdout="out\n", stderr="err\n"),
             "completed", "non-zero exit code: 3", "completed"),
    "segfault": (dict(language="c", code=SEGFAULT),
                 dict(verdict="runtime_error", exit_code=139, signal="SIGSEGV", stdout="before\n"),
                 "completed", "non-zero exit code: 139", "completed"),
    "compile": (dict(language="c", code="int main( {"),
                dict(verdict="compile_error", exit_code=1, stdout=""),
                "completed", "non-zero exit code: 1", "completed"),
    "loop": (dict(language="bash", code="echo before; while :; do :; done", timeout_ms=2000),
             dict(verdict="timeout", timeout=True, stdout="before\n", signal="SIGKILL"),
             "failed", "execution timed out", "timeout"),
    "hog": (dict(language="c", code=TOUCH, args=["400"], memory_mb=32),
            dict(verdict="oom", oom=True, stdout="touching\n", exit_code=137),
            "failed", "out of memory", "oom"),
    "flood": (dict(language="bash", code="yes € | tr -d '\\n' | head -c 3000000; echo end >&2"),
              dict(verdict="ok", exit_code=0, output_truncated=True, stdout="€" * (MIB // 3),
                   stderr="end\n"),
              "completed", None, "completed"),
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_result_record_and_metric(engine, name):
    request, fields, status, error, outcome = OUTCOMES[name]
    metric = f'cee_jobs_total{{outcome="{outcome}"}}'
    before = engine.metrics()[metric]
    result = engine.run(**request)

    expected = dict(timeout=False, oom=False, output_truncated=False) | fields
    assert {field: result[field] for field in expected} == expected
    record = engine.record(result["id"])
    assert (record["status"], record.get("error"), record["attempts"]) == (status, error, 1)
    assert engine.metrics()[metric] == before + 1
    if name == "compile":
        assert "solution.c:1" in result["stderr"] == result["compile"]["stderr"]


def test_times_are_the_programs_own(engine):
    result = engine.run(language="bash", code="sleep 1.5")
    assert result["time_used"] >= 1_500_000_000
    assert 0 < result["cpu_time_used"] < result["time_used"] / 2


def test_compiling_counts_toward_no_limit_of_the_run(start_engine):
    slow = shipped_languages("bash")["bash"] | {"compile_command": "sleep 2.5"}
    engine = start_engine(languages={"bash": slow}, WARM_POOL_ENABLED=False)
    result = engine.run(language="bash", code="echo quick", timeout_ms=2000)
    assert result["verdict"] == "ok"
    assert result["compile"]["time_used"] >= 2_500_000_000 > result["time_used"]


@pytest.mark.serial
def test_cpu_time_includes_children_that_nobody_waits_for(engine):
    result = engine.run(language="c", code=r"""
        #include <signal.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            if (argc > 1) signal(SIGCHLD, SIG_IGN);
            volatile double work = 2;
            if (fork() == 0) for (int step = 0; step < 50000000; step++) work = 1 + 1 / work;
            wait(NULL);
        }""", tests=[{}, {"args": ["ignore"]}])
    assert result["passed"] == 2
    waited, ignored = (test["cpu_time_used"] for test in result["tests"])
    assert ignored >= waited / 2 > 0


def test_peak_memory_is_each_runs_own(engine):
    """Not the compiler's, an earlier test's, or that of the input and files held for the job."""
    result = engine.run(language="c", code=TOUCH, files={"data": "x" * 4 * MIB}, memory_mb=112,
                        tests=[{"args": ["100"]}, {"args": ["0"], "stdin": "y" * 8 * MIB},
                               {"args": ["25", "2"]}])
    assert result["passed"] == 3
    large, small, three = (test["memory_used_bytes"] / MIB for test in result["tests"])
    assert 99 < large <= 115
    assert small < 4 < result["compile"]["memory_used_bytes"] / MIB
    assert 74 < three <= 95


def test_input_and_output_are_any_bytes_of_any_length(engine):
    content = bytes(range(256)) * 3000
    encoded = {"base64": base64.b64encode(content).decode()}
    result = engine.run(language="bash", code="cat /dev/stdin >/dev/stdout; cat data >&2",
                        stdin=encoded, files={"data": encoded})
    assert result["stdout_base64"] == result["stderr_base64"] == encoded["base64"]


def test_a_program_may_leave_its_input_unread_and_children_behind(engine):
    result = engine.run(language="bash", code="sleep 60 & echo done", stdin="x" * MIB)
    assert (result["verdict"], result["stdout"]) == ("ok", "done\n")


def test_a_program_cannot_end_its_supervisor(engine):
    code = """
        [ "$(readlink /proc/self/ns/pid)" != "$1" ] || exit 9  # process 1 would be the host's
        kill -KILL 1; kill -STOP 1; prlimit -p 1 --cpu=0:0; echo alive"""
    result = engine.run(language="bash", code=code, args=[os.readlink("/proc/self/ns/pid")])
    assert (result["verdict"], result["stdout"]) == ("ok", "alive\n")
    assert "not permitted" in result["stderr"]


def test_a_program_that_takes_its_sandbox_with_it_still_gets_a_verdict(engine):
    """Files hold the memory, and with its score lowered the program is a poorer victim."""
    code = "echo 0 >/proc/self/oom_score_adj; [ $1 = fine ] || exec cat /dev/zero >/tmp/fill"
    result = engine.run(language="bash", code=code, memory_mb=8, output_files=["*"],
                        tests=[{"args": [way]} for way in ("hog", "fine", "hog")])
    assert [test["verdict"] for test in result["tests"]] == ["oom", "ok", "oom"]
    assert engine.record(result["id"])["attempts"] == 1


def test_the_smallest_memory_limit_gives_a_verdict(engine):
    result = engine.run(language="python", code="x = b'x' * (64 << 20)", memory_mb=1)
    assert result["verdict"] == "oom"


@pytest.mark.slow
def test_compile_limits_and_command_lines(start_engine):
    entry = {name: value for name, value in shipped_languages("bash")["bash"].items()
             if name not in ("aliases", "proof_code")}
    engine = start_engine(WARM_POOL_ENABLED=False, DOCKER_TMPFS_SIZE_MB=2, languages={
        "slow": entry | {"compile_command": "sleep 60", "compile_timeout_ms": 300},
        "greedy": entry | {"compile_command": "tail /dev/zero", "compile_memory_mb": 24},
        "tmp": entry | {"compile_command": "cp solution.sh /tmp/a", "run_command": "sh /tmp/a"},
        "builtin": entry | {"run_command": "exit 7"},
        "placed": entry | {"run_command": 'printf "%s|" "$@" $CEE_MEMORY_MB $X', "env": {"X": "y"}},
        "appended": entry | {"run_command": "cd . && printf '%s|'"}})

    for language, limit in ("slow", "time limit of 300 ms"), ("greedy", "memory limit of 24 MB"):
        result = engine.run(language=language, code=":", tests=[{}])
        assert (result["verdict"], result["tests"][0]["verdict"]) == ("compile_error", "skipped")
        assert limit in result["stderr"] and not result["timeout"] and not result["oom"]

    def run(language, **fields):
        return engine.run(language=language, code=":", **fields)

    result = engine.run(language="tmp", tests=[{}, {"args": ["hog"]}, {}], memory_mb=16,
                        code='echo /tmp/*; mv /tmp/a /tmp/b; [ -z "$1" ] || exec tail /dev/zero')
    assert [test["stdout"] for test in result["tests"]] == ["/tmp/a\n"] * 3
    assert run("builtin")["exit_code"] == 7
    assert run("placed", args=["a b", "$X"], memory_mb=20)["stdout"] == "a b|$X|20|y|"
    assert run("appended", args=["a b", "*"])["stdout"] == "a b|*|"
