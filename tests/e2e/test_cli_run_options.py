"""The options of `cee run` for limits and for the build, and what it says of them."""

import json

import pytest

from harness.cli_run import run

# The line is lost if it waits in a buffer.
PRINTS_THEN_VANISHES = ('#include <stdio.h>\n#include <unistd.h>\n'
                        'int main(void) { puts("seen"); _exit(0); }')


def test_resource_limits_reach_the_program(engine, folder):
    folder({"a.sh": "ulimit -s; ulimit -v; ulimit -f"})
    assert run(engine, "a.sh", "--stack-mb", "16", "--address-space-mb", "512",
               "--max-file-bytes", "8192") == (0, b"16384\n524288\n8\n", b"")


def test_the_number_of_processes_is_limited(engine, folder):
    folder({"a.py": "import os, time\nfor _ in range(12):\n if not os.fork():\n"
                    "  time.sleep(0.5)\n  os._exit(0)"})
    assert run(engine, "a.py")[0] == 0
    code, _, stderr = run(engine, "a.py", "--max-processes", "4")
    assert code == 1 and b"BlockingIOError" in stderr


@pytest.mark.parametrize("source, option, code, verdict, limit", [
    ("while True: pass", "--cpu-time-ms=100", 124, "timeout", "CPU time"),
    ("import time; time.sleep(9)", "--timeout-ms=200", 124, "timeout", "wall time"),
    ("b'x' * 2**30", "--memory-mb=64", 137, "oom", "memory"),
    ("while True: print('x' * 99)", "--output-limit-bytes=1000", 153, "output_limit", "output"),
], ids=["cpu", "wall", "memory", "output"])
def test_the_limit_that_was_passed_is_named(engine, folder, source, option, code, verdict, limit):
    folder({"a.py": source, "want": ""})
    args = ["a.py", "--timeout-ms=20000", option]
    got, _, stderr = run(engine, *args)
    assert got == code and f"over the limit on {limit}" in stderr.decode()
    got, stdout, _ = run(engine, *args, "--expected-output", "want")
    row = stdout.decode().splitlines()[1]
    assert (got, row.split()[1]) == (1, verdict) and row.endswith(f"over the limit on {limit}")


def test_warnings_are_shown_on_stderr(engine, folder):
    folder({"a.sh": "echo hi"})
    code, stdout, stderr = run(engine, "a.sh", "--timeout-ms", "99999999", "--json")
    assert (code, json.loads(stdout)["stdout"]) == (0, "hi\n")
    assert stderr.startswith(b"cee: warning: timeout_ms") and stderr.count(b"\n") == 1


def test_arguments_reach_the_compiler_and_the_interpreter(engine, folder):
    folder({"a.c": "int main(void) { return A + B; }", "a.py": "print(__debug__)"})
    assert run(engine, "a.c", "--compile-arg", "-DA=3", "--compile-arg=-DB=(2 * 2)")[0] == 7
    assert run(engine, "a.py", "--interpreter-arg", "-O") == (0, b"False\n", b"")


def test_commands_see_the_files_under_their_own_names(engine, folder):
    folder({"p/build": "gcc src/one.c -o app", "p/src/one.c": "int main(void) { return 5; }"})
    commands = ["--compile-command", "sh build", "--run-command", "./app"]
    assert run(engine, "p", *commands)[0] == 5
    assert run(engine, "p/build", "p/src/one.c", *commands)[0] == 5
    assert run(engine, "p/src/one.c", "--compile-command", "gcc one.c -o app",
               "--run-command", "./app")[0] == 5


def test_compile_only_files_are_gone_when_the_program_runs(engine, folder):
    folder({"key.h": "", "a.c": '#include <unistd.h>\n#include "key.h"\n'
                                'int main(void) { return access("key.h", F_OK) ? 4 : 3; }'})
    assert run(engine, "a.c", "key.h")[0] == 3
    assert run(engine, "a.c", "key.h", "--compile-only", "*.h")[0] == 4


def test_variables_are_given_or_passed_on(engine, folder):
    folder({"a.sh": 'echo "$A|$B|${C-unset}|${D-unset}"'})
    assert run(engine, "a.sh", "--env", "A=1", "--env", "A=x=$y", "--env", "B", "--env", "C=",
               B="from here", D="not named") == (0, b"x=$y|from here||unset\n", b"")


def test_stderr_can_be_merged(engine, folder):
    folder({"a.sh": "echo 1; echo 2 >&2; echo 3"})
    assert run(engine, "a.sh", "--merge-stderr") == (0, b"1\n2\n3\n", b"")


@pytest.mark.parametrize("options, line_buffered", [
    ([], True),
    (["--no-line-buffered"], False),
    (["--cpu-time-ms", "1000"], False),
    (["--cpu-time-ms", "1000", "--line-buffered"], True),
])
def test_grading_with_a_cpu_limit_is_not_line_buffered(engine, folder, options, line_buffered):
    folder({"a.c": PRINTS_THEN_VANISHES, "t/1.in": "", "t/1.out": "seen"})
    stdout = run(engine, "a.c", "--tests", "t", *options)[1]
    assert stdout.splitlines()[1].split()[1] == (b"ok" if line_buffered else b"wrong_answer")


def test_only_the_output_that_is_asked_for_comes_back(engine, folder):
    folder({"a.sh": "cat", "t/1.in": "a", "t/1.out": "a", "t/2.in": "b", "t/2.out": "c"})
    stdout = run(engine, "a.sh", "--tests", "t", "--json", "--return-output", "failed")[1]
    assert [test.get("stdout", "") for test in json.loads(stdout)["tests"]] == ["", "b"]
