"""`cee run`, the client."""

import json
import signal
import subprocess

import pytest

from harness.api import OPERATOR_KEY
from harness.cli_run import finish, run, start
from harness.engine import CEE, environment, free_port
from harness.patient import SLEEPER, patient_languages
from harness.processes import kill_slots
from harness.wait import wait_for

ESCAPE = "\x1b]0;title\x07\x1b[2J"


def test_streams_and_the_exit_code_pass_through_byte_for_byte(engine, folder):
    folder({"echo.PY": "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read())\n"
                       "print(sys.argv[1:], file=sys.stderr)\nsys.exit(7)"})
    data = bytes(range(256)) * 1000 + "é\0".encode() * 1000
    assert run(engine, "echo.PY", "--", "--json", "two words", "", stdin=data) == (
        7, data, b"['--json', 'two words', '']\n")


@pytest.mark.parametrize("line, printed", [
    ('echo data | "$0" run -n cat.sh', ""),
    ('"$0" run cat.sh <&-', ""),
    ('"$0" run cat.sh 0>/dev/null', ""),
    ('echo data | "$0" run cat.sh >&-', ""),
    ('(echo a; sleep 0.5; echo b) | (dd iflag=nonblock count=0 status=none; "$0" run cat.sh)',
     "a\nb\n"),
], ids=["-n", "closed stdin", "nohup", "closed stdout", "non-blocking"])
def test_unusual_standard_streams(engine, folder, line, printed):
    folder({"cat.sh": "cat"})
    done = subprocess.run(["sh", "-c", line, CEE], env=environment(CEE_URL=engine.url),
                          capture_output=True, text=True, timeout=180)
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")


def test_several_files_keep_their_places(engine, folder):
    folder({"src/lib/two.h": "int two(void);", "src/lib/two.c": "int two(void) { return 2; }",
            "data/in.txt": "x", "src/main.c": '#include <unistd.h>\n#include "lib/two.h"\n'
            'int main(void) { return two() + access("data/in.txt", R_OK); }'})
    files = ["src/lib/two.h", "src/main.c", "src/lib/two.c", "data/in.txt"]
    assert run(engine, *files) == (2, b"", b"")


def test_the_language_can_be_named_and_json_is_the_result(engine, folder):
    folder({"script": "echo hi; exit 3"})
    code, stdout, stderr = run(engine, "script", "--json", "-l", "SH")
    result = json.loads(stdout)
    assert (code, stderr, result["stdout"], result["verdict"]) == (3, b"", "hi\n", "runtime_error")
    assert engine.record(result["id"])["result"] == result


@pytest.mark.parametrize("name, source, options, code, words", [
    ("a.c", f"#error {ESCAPE}", [], 1, b"did not compile"),
    ("a.sh", "kill -SEGV $$", [], 139, b"SIGSEGV"),
    ("a.sh", "sleep 9", ["--timeout-ms", "200"], 124, b"timed out"),
    ("a.py", "b'x' * 2**30", ["--memory-mb=64"], 137, b"out of memory"),
    ("a.py", "print('x' * 2**21)", [], 0, b"reached the server's cap"),
], ids=["compile", "signal", "timeout", "oom", "flood"])
def test_each_ending_has_its_code_and_its_words(engine, folder, name, source, options, code, words):
    folder({name: source})
    got, _, stderr = run(engine, name, *options)
    assert got == code and words in stderr and b"\x1b" not in stderr


def test_grading_prints_a_table_that_no_job_can_draw_on(engine, folder):
    folder({"a.py": f"n = int(input())\nprint({ESCAPE!r} if n == 3 else n * n)",
            "t/2.in": "2", "t/2.out": "4\r\n", "t/10.in": "10", "t/10.ans": "100",
            f"t/e{ESCAPE}.in": "3", f"t/e{ESCAPE}.out": "9", "t/x.in": "x", "t/x.out": "",
            "t/README.md": "not a test"})
    code, stdout, stderr = run(engine, "a.py", "--tests", "t")
    head, *rows, _, total = stdout.decode().splitlines()
    assert (code, stderr, total) == (1, b"", "2 of 4 passed")
    assert [row.split()[:2] for row in rows] == [
        ["2", "ok"], ["10", "ok"], ["e\\x1b]0;title\\x07\\x1b[2J", "wrong_answer"],
        ["x", "runtime_error"]]
    assert {row.index(row.split()[1]) for row in rows} == {head.index("VERDICT")}
    assert 'line 1: expected "9", got "\\x1b]0;' in rows[2] and "ValueError" in rows[3]
    assert b"\x1b" not in stdout and b"\x07" not in stdout
    assert b"skipped" in run(engine, "a.py", "--tests", "t", "--stop-on-failure")[1]


def test_grading_within_a_tolerance_exits_with_0(engine, folder):
    folder({"a.sh": "echo 3.14", "t/pi.in": "", "t/pi.out": "3.14159"})
    code, stdout, _ = run(engine, "a.sh", "--tests", "t/", "--tolerance", "0.01")
    assert code == 0 and stdout.endswith(b"1 of 1 passed\n")


def test_returned_files_are_saved(engine, folder, tmp_path):
    folder({"a.sh": r"mkdir out; printf '\377\0' > out/b.bin"})
    assert run(engine, "a.sh", "--output-files", "out/*")[0] == 0
    assert (tmp_path / "cee-output/out/b.bin").read_bytes() == b"\xff\0"


@pytest.mark.parametrize("args, code, words", [
    ([], 2, "name the file"),
    (["a.py", "--fast"], 2, "unknown option --fast"),
    (["a.py", "--tests"], 2, "--tests needs a value"),
    (["a.py", "--timeout-ms", "soon"], 2, "--timeout-ms needs a whole number"),
    (["a.py", "--compare", "exact"], 2, "need --tests"),
    (["missing.py"], 125, "missing.py"),
    (["half/1.in"], 125, "give --language one of"),
    (["a.py", "-l", "klingon"], 125, "python"),
    (["a.py", "--tests", "half"], 125, "half/1.in has no half/1.out"),
    (["a.py", "--tests", "."], 125, "holds no NAME.in"),
    (["a.py", "--output-files", "../*"], 125, "output_files"),
    (["a.py", "--stack-mb", "0"], 2, "--stack-mb needs a whole number above 0"),
    (["a.py", "--ignore-case"], 2, "need --tests or --expected-output"),
    (["a.py", "--tests", "half", "--expected-output", "a.py"], 2, "not both"),
    (["a.py", "--line-buffered", "--no-line-buffered"], 2, "not both"),
    (["a.py", "--env", "=1"], 2, "--env needs NAME=VALUE"),
    (["a.py", "--env", "NEVER_SET"], 2, "NEVER_SET, which is not set"),
    (["a.py", "half", "--entry", "b.py"], 125, "--entry b.py is none of the files"),
    (["half"], 125, "cannot tell the language of half"),
    (["--archive", "a.py"], 125, "a.py: the archive is not a zip or a tar"),
    (["a.py", "--tests", "missing"], 125, "missing"),
    (["a.py", "--tests", "a.py"], 125, "Not a directory"),
    (["a.py", "--expected-output", "missing.txt"], 125, "missing.txt"),
    (["a.py", "--url", "ftp://127.0.0.1"], 125, "http or https"),
])
def test_bad_input_is_named(engine, folder, args, code, words):
    folder({"a.py": "pass", "half/1.in": ""})
    got, stdout, stderr = run(engine, *args)
    assert (got, stdout) == (code, b"") and words in stderr.decode()


def test_a_missing_server_is_named(engine, folder):
    folder({"a.py": "pass"})
    address = f"127.0.0.1:{free_port()}"
    code, _, stderr = run(engine, "a.py", CEE_URL=address)
    assert code == 125 and f"cannot reach http://{address}" in stderr.decode()


def test_keys_ctrl_c_and_a_closed_pipe(start_engine, folder):
    engine = start_engine(languages=patient_languages("python"), API_KEYS=OPERATOR_KEY)
    folder({"sleep.py": SLEEPER["code"],
            "drip.py": "import time\nwhile True:\n print('drip')\n time.sleep(0.1)"})
    code, _, stderr = run(engine, "sleep.py", CEE_API_KEY=None)
    assert code == 125 and b"CEE_API_KEY" in stderr

    process = start(engine, "-n", "sleep.py")
    assert process.stdout.readline() == b"so far\n"
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, b"", b"cee: the job was cancelled\n")

    with start(engine, "-n", "drip.py") as process:
        assert process.stdout.readline() == b"drip\n"
        process.stdout.close()
        assert process.wait(timeout=60) == 141
    assert [job["error"] for job in engine.get_json("/dashboard/jobs")] == ["cancelled"] * 2


def test_a_broken_stream_resumes_and_a_lost_worker_is_told(start_engine, folder):
    engine = start_engine(languages=patient_languages("python"), LEASE_MS=2000, MAX_ATTEMPTS=2)
    folder({"count.py": "import time\nfor n in range(900):\n print(n)\n time.sleep(0.1)"})
    process = start(engine, "-n", "count.py")
    assert process.stdout.readline() == b"0\n"
    streams = engine.processes("cee-stream")
    assert streams
    for stream in streams:
        stream.kill()
    assert [int(process.stdout.readline()) for _ in range(25)] == list(range(1, 26))

    kill_slots(engine)
    wait_for(lambda: process.stdout.readline() == b"0\n", "the second attempt", interval=0)
    kill_slots(engine)
    code, _, stderr = finish(process)
    [job] = engine.get_json("/dashboard/jobs")
    assert code == 125 and b"starts again" in stderr and job["error"] in stderr.decode()
