"""`cee problem` and `cee judge`: from a package to a verdict."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

from harness.engine import CEE, ROOT, cee, environment
from harness.patient import patient_languages
from harness.wait import wait_for

EXAMPLES = ROOT / "examples/problems"
DOUBLE = "read n; echo $((2 * n))\n"
MODERN = "problem_format_version: 2025-09\n"
# Far above what these programs need on a busy host.
AMPLE = ("--time-limit", "15")


def client(engine, *args):
    return cee(*args, check=False, CEE_URL=engine.url, CEE_API_KEY=engine.key)


def verify(engine, path, *args):
    """The exit code, and each submission's row by its name."""
    done = client(engine, "problem", "verify", path, "--json", *args)
    assert done.stdout, done.stderr
    return done.returncode, {row["name"]: row for row in json.loads(done.stdout)["submissions"]}


def judge(engine, *args):
    done = client(engine, "judge", "--json", *args)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def stored(engine):
    return [line.split()[0] for line in client(engine, "problem", "list").stdout.splitlines()[1:]]


def cases(folder, **pairs):
    return {f"{folder}/{name}.{ending}": f"{text}\n"
            for name, pair in pairs.items() for ending, text in zip(("in", "ans"), pair)}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.iterdir()))
def test_an_example_agrees_with_its_folders(engine, name):
    done = client(engine, "problem", "verify", EXAMPLES / name, *AMPLE)
    count = len(list((EXAMPLES / name).glob("submissions/*/*")))
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert f"{count} of {count} agree with their folders; 0 skipped" in done.stdout


def test_a_problem_is_added_judged_listed_and_removed(engine):
    triangle = EXAMPLES / "triangle"
    assert "time limit: 1 s, from problem.yaml" in client(engine, "problem", "add", triangle).stdout
    assert client(engine, "problem", "add", triangle, *AMPLE).stdout.startswith(
        "replaced triangle: 5 tests")
    assert "triangle" in stored(engine)

    right = client(engine, "judge", "triangle", triangle / "submissions/accepted/formula.py")
    assert (right.returncode, right.stderr) == (0, "")
    assert right.stdout.endswith("ok: 5 of 5 passed, score 100\n")
    partial = client(engine, "judge", "triangle", triangle / "submissions/wrong_answer/overflow.c")
    assert partial.returncode == 1
    assert re.findall(r"^(s\S+) +(\w+)", partial.stdout, re.M) == [
        ("sample/1", "ok"), ("secret/1-small/1", "ok"), ("secret/1-small/2", "ok"),
        ("secret/2-large/1", "wrong_answer"), ("secret/2-large/2", "skipped"),
        ("sample", "ok"), ("secret/1-small", "ok"), ("secret/2-large", "wrong_answer")]
    assert partial.stdout.endswith("wrong_answer: 3 of 5 passed, score 30\n")

    assert client(engine, "problem", "remove", "triangle").returncode == 0
    assert client(engine, "problem", "remove", "triangle").returncode == 1
    gone = client(engine, "judge", "triangle", triangle / "submissions/accepted/formula.py")
    assert gone.returncode == 125 and "neither a stored problem nor" in gone.stderr


@pytest.mark.parametrize("args", [
    ("judge", "double", "double.sh"),
    ("run", "double.sh", "--tests", "double"),
    ("problem", "list"),
    ("dead-letters",),
])
def test_output_that_cannot_be_written_is_told(engine, folder, args):
    folder(cases("double", a=(1, 2)) | {"double.sh": DOUBLE})
    env = environment(**engine.settings | {"CEE_URL": engine.url, "CEE_API_KEY": engine.key})
    with open("/dev/full", "w") as full:
        done = subprocess.run([CEE, *args], stdin=subprocess.DEVNULL, stdout=full,
                              stderr=subprocess.PIPE, text=True, env=env, timeout=60)
    assert done.returncode == (125 if args[0] in ("judge", "run") else 1)
    assert "cannot write the output: No space left on device" in done.stderr


def test_only_missing_files_are_uploaded_and_each_once(engine, folder):
    big = os.urandom(1_500_000).hex()
    folder(cases("copy", a=(big, big), b=("b" * 200, "b" * 200)) | {"cat.sh": "cat\n"})
    Path("copy/c.in").symlink_to("a.in")
    Path("copy/c.out").symlink_to("a.ans")
    first = client(engine, "problem", "add", "copy")
    assert "3 tests; uploaded 2 of 2 files, 2.9 MiB" in first.stdout
    folder(cases("copy", b=("c" * 200, "c" * 200)))
    assert "uploaded 1 of 2 files" in client(engine, "problem", "add", "copy").stdout
    assert judge(engine, "copy", "cat.sh")["passed"] == 3


def test_a_zip_from_windows_is_judged_by_its_path_and_leaves_no_problem(engine, folder):
    folder({"double.py": "print(2 * int(input()))\n", "broken.c": "int main( {\n"})
    with zipfile.ZipFile("double.zip", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("double\\problem.yaml", "\ufeffname: Double\r\ncolour: red\r\n")
        package.writestr("double\\domjudge-problem.ini", "timelimit='15'\r\n")
        package.writestr("double\\data\\secret\\1.in", "21\r\n")
        package.writestr("double\\data\\secret\\1.ans", "42")
    before = stored(engine)
    done = client(engine, "judge", "double.zip", "double.py")
    assert done.returncode == 0 and done.stdout.endswith("ok: 1 of 1 passed\n")
    for words in ("unknown key colour", "CRLF", "does not end with a newline",
                  "15 s, from domjudge-problem.ini"):
        assert words in done.stderr
    broken = client(engine, "judge", "double.zip", "broken.c")
    assert broken.returncode == 1 and "did not compile" in broken.stderr
    assert stored(engine) == before


def test_verify_names_each_mismatch_and_skip(engine, folder):
    folder(cases("p/data/secret", a=(1, 2), b=(2, 4)) | {
        "p/problem.yaml": "",
        "p/submissions/accepted/right.sh": DOUBLE,
        "p/submissions/accepted/two.sh": "echo 2\n",
        "p/submissions/accepted/other.a68": "SKIP\n",
        "p/submissions/runtime_error/exit.sh": "exit 3\n",
        "p/submissions/wrong_answer/right.sh": DOUBLE,
        "p/submissions/untried/right.sh": DOUBLE})
    code, rows = verify(engine, "p", *AMPLE)
    assert code == 1
    assert {name: (row["state"], row.get("reason")) for name, row in rows.items()} == {
        "accepted/right.sh": ("agrees", None),
        "accepted/two.sh": ("mismatch", "secret/b is wrong_answer"),
        "accepted/other.a68": ("skipped", "algol68 is not installed"),
        "runtime_error/exit.sh": ("agrees", None),
        "wrong_answer/right.sh": ("mismatch", "it passes every test"),
        "untried/right.sh": ("skipped", "no folder or rule says what it should get")}


@pytest.mark.serial
def test_the_time_limit_is_derived_from_the_slowest_accepted(engine, folder):
    folder(cases("p/data/secret", a=(1, 2)) | {
        "p/problem.yaml": MODERN + "limits: {time_resolution: 0.25}\n",
        "p/submissions/accepted/fast.sh": DOUBLE,
        "p/submissions/accepted/slow.py":
            "import time\nwhile time.process_time() < 0.3: pass\nprint(2)\n",
        "p/submissions/time_limit_exceeded/endless.sh": "while :; do :; done\n"})
    done = client(engine, "problem", "verify", "p", "--json")
    report = json.loads(done.stdout)
    slow = report["submissions"][1]["result"]["cpu_time_used"] / 1e9
    assert done.returncode == 0, done.stdout
    assert report["time_limit"] % 0.25 == 0
    assert 0.6 <= 2 * slow <= report["time_limit"] < 2 * slow + 0.25

    shutil.rmtree("p/submissions/accepted")
    folder({"p/submissions/accepted/wrong.sh": "echo 3\n"})
    refused = client(engine, "problem", "add", "p", "--name", "underived")
    assert refused.returncode == 1 and "give --time-limit" in refused.stderr
    assert "underived" not in stored(engine)


@pytest.mark.serial
def test_a_doubtful_timeout_is_judged_again_on_its_own(engine, folder):
    # It computes for part of its wall time, as a program does that must share its core.
    folder(cases("p/data/secret", a=(1, 2)) | {
        "p/submissions/accepted/double.sh": DOUBLE,
        "p/submissions/time_limit_exceeded/held.py":
            "import time\nwhile time.process_time() < 0.1: pass\ntime.sleep(60)\n"})
    last = engine.run(language="bash", code=":")["id"]
    done = client(engine, "problem", "verify", "p", "--time-limit", "0.5")
    jobs = engine.get_json("/dashboard/jobs")
    jobs = jobs[:[job["id"] for job in jobs].index(last)]
    assert sorted(job["language"] for job in jobs) == ["bash", "python", "python"]
    assert done.returncode == 0 and "held.py ran out of wall time before CPU time" in done.stderr


def test_included_files_and_online_judge_reach_a_submission(engine, folder):
    folder(cases("p/data/secret", a=(20, 41)) | {
        "p/problem.yaml": MODERN + "constants: {one: 1}\n",
        "p/include/default/one.h": "#define ONE {{one}}\n",
        "p/include/python3/main.py": "import mine\nprint(mine.twice(int(input())) + {{one}})\n",
        "p/submissions/accepted/mine.py": "def twice(n): return 2 * n\n",
        # As in old packages, printf is not declared.
        "p/submissions/accepted/a.c": '#include "one.h"\n'
                                      'int main() { printf("%d", 40 * ONLINE_JUDGE + ONE); }\n'})
    code, rows = verify(engine, "p", *AMPLE)
    assert code == 0 and len(rows) == 2, rows
    assert judge(engine, "./p", "p/submissions/accepted/mine.py", *AMPLE)["verdict"] == "ok"


def test_included_files_reach_every_language_of_their_family(start_engine, folder):
    python = patient_languages("python")["python"]
    engine = start_engine(languages={"python": python, "other": python | {
        "name": "Another Python", "family": "Python", "aliases": []}})
    folder(cases("p/data/secret", a=(20, 40)) | {
        "p/problem.yaml": MODERN, "mine.py": "def twice(n): return 2 * n\n",
        "p/include/python3/main.py": "import mine\nprint(mine.twice(int(input())))\n"})
    assert judge(engine, "./p", "mine.py", "--language", "other", *AMPLE)["verdict"] == "ok"


def test_a_validator_is_built_by_its_script_and_gets_inherited_flags(engine, folder):
    folder(cases("p/data/secret/a", t=(1, 0)) | cases("p/data/secret/b", t=(1, 0)) | {
        "p/problem.yaml": "type: scoring\nvalidation: custom score\nvalidator_flags: 100\n",
        "p/data/testdata.yaml": "output_validator_flags: 1\n",
        "p/data/secret/b/testdata.yaml": "output_validator_flags: 20\n",
        "p/output_validators/v/build": "#!/bin/sh\r\ncp score.txt run\r\n",
        "p/output_validators/v/score.txt": '#!/bin/sh\necho $(($4 + $5)) >"$3"score.txt\nexit 42\n',
        "double.sh": DOUBLE})
    result = judge(engine, "./p", "double.sh")
    assert [test["score"] for test in result["tests"]] == [101, 120]
    folder({"p/output_validators/v/build": "echo no compiler >&2; exit 1\n"})
    broken = client(engine, "judge", "./p", "double.sh")
    assert broken.returncode == 125 and "no compiler" in broken.stderr


def test_a_partial_solution_has_its_score_and_is_not_accepted(engine, folder):
    folder(cases("p/data/sample", t=(5, 10)) | cases("p/data/secret/a", t=(1, 2))
           | cases("p/data/secret/b", t=(2, 4), u=(3, 6)) | {
        "p/problem.yaml": "type: scoring\n",
        "p/data/testdata.yaml": "on_reject: continue\nrange: 0 80\ngrader_flags: ignore_sample\n",
        "p/data/secret/testdata.yaml": "grader_flags: accept_if_any_accepted\naccept_score: 40\n",
        "p/data/secret/b/testdata.yaml": "on_reject: break\ngrader_flags: min\n",
        "p/submissions/partially_accepted/two.sh": "echo 2\n"})
    code, rows = verify(engine, "p")
    result = rows["partially_accepted/two.sh"]["result"]
    assert (code, result["verdict"], result["score"]) == (0, "ok", 40)
    assert [test["verdict"] for test in result["tests"]] == [
        "wrong_answer", "ok", "wrong_answer", "skipped"]
    assert client(engine, "judge", "./p", "p/submissions/partially_accepted/two.sh").returncode == 1


def test_rows_go_on_past_skipped_tests_while_the_job_runs(engine, folder):
    folder(cases("p/data/secret/a", t=(0, 1), u=(0, 1))
           | cases("p/data/secret/b", t=(0, 0), u=(600, 0)) | {
        "p/problem.yaml": "type: scoring\n",
        "p/data/secret/testdata.yaml": "on_reject: continue\n",
        "p/data/secret/a/testdata.yaml": "on_reject: break\n",
        "wait.sh": "read n; sleep $n; echo 0\n"})
    with subprocess.Popen([CEE, "judge", "./p", "wait.sh", *AMPLE], stdout=subprocess.PIPE,
                          env=environment(CEE_URL=engine.url), text=True) as process:
        rows = [process.stdout.readline().split()[:2] for _ in range(4)]
        process.send_signal(signal.SIGINT)
        rest = process.communicate(timeout=60)[0]
    assert rows[1:] == [["secret/a/t", "wrong_answer"], ["secret/a/u", "skipped"],
                        ["secret/b/t", "ok"]]
    assert process.returncode == 130 and "cancelled" in rest and "timeout" not in rest


def test_hidden_tests_show_in_no_result(engine, folder):
    folder(cases("p", a=("question", "solution")) | {"leak.sh": "cat\n"})
    for options, is_shown in (((), True), (("--hidden",), False)):
        client(engine, "problem", "add", "p", "--name", "leaky", *options)
        shown = client(engine, "judge", "leaky", "leak.sh").stdout + json.dumps(
            judge(engine, "leaky", "leak.sh"))
        assert shown.count("wrong_answer") > 1
        assert ("question" in shown, "solution" in shown) == (is_shown, is_shown)
    refused = engine.post("/submit", json={"problem": "leaky", "language": "bash", "code": ":",
                                           "run_command": "cat"})
    assert refused.status_code == 400


@pytest.mark.parametrize("files, reason", [
    ({"p/problem.yaml": MODERN + "type: multi-pass\n"}, "multi-pass problems are not supported"),
    ({"p/problem.yaml": "limits: {memory: 99999}\n"}, "the server's max_memory_mb is"),
    ({"p/.timelimit": "9999\n"}, "the server's max_timeout_ms is"),
    ({"p/output_validator/v.sno": "END\n"}, "the output validator needs snobol"),
    ({"p/data/secret/\x1b[2J.in": ""}, "secret/\\x1b[2J: it has no"),
])
def test_what_cannot_be_judged_is_not_stored(engine, folder, files, reason):
    folder(cases("p/data/secret", a=(1, 2)) | files)
    done = client(engine, "problem", "add", "p", "--name", "refused")
    assert done.returncode == 1 and reason in done.stderr
    assert "refused" not in stored(engine)


def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing_behind(engine, folder):
    folder(cases("p/data/secret", a=(1, 2)) | {"p/submissions/accepted/a.sh": "sleep 600\n"})
    before = stored(engine)
    screen, terminal = pty.openpty()
    with subprocess.Popen([CEE, "problem", "verify", "p", *AMPLE], stderr=terminal,
                          env=environment(CEE_URL=engine.url)) as process:
        os.close(terminal)
        shown = b""
        while b"judging the submissions: " not in shown:
            shown += os.read(screen, 4096)
        job, = wait_for(lambda: engine.get_json("/dashboard/jobs?status=running"))
        assert stored(engine) != before
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    os.close(screen)
    assert engine.result(job["id"])["verdict"] == "cancelled"
    assert stored(engine) == before


@pytest.mark.full
def test_verify_waits_out_the_rate_limit(start_engine, folder):
    folder(cases("p/data/secret", a=(1, 2)) | {
        f"p/submissions/accepted/{number}.sh": DOUBLE for number in range(3)})
    done = client(start_engine(RATE_LIMIT_RPM=2), "problem", "verify", "p", *AMPLE)
    assert done.returncode == 0 and "waiting for the server" in done.stderr


def test_verify_waits_out_a_full_queue(start_engine, folder):
    engine = start_engine(MAX_WORKERS=1, SPARE_SLOTS=0, MAX_QUEUE_DEPTH=1)
    folder(cases("p/data/secret", a=(1, 2)) | {"p/submissions/accepted/a.sh": DOUBLE})
    blockers = []
    for status in ("running", "queued"):
        blockers.append(engine.submit(language="bash", code="sleep 600", timeout_ms=60000))
        engine.wait_status(blockers[-1], status)
    with subprocess.Popen([CEE, "problem", "verify", "p", *AMPLE], stderr=subprocess.PIPE,
                          env=environment(CEE_URL=engine.url), text=True) as process:
        assert "waiting for the server" in process.stderr.readline()
        for job in reversed(blockers):
            engine.delete(f"/jobs/{job}")
        assert process.wait(120) == 0
