"""Tests, arguments, returned files, live output and cancelling: the sandbox's part in them."""

import base64
import json
import zlib

import pytest

from harness.engine import GVISOR
from harness.patient import patient_languages

pytestmark = pytest.mark.backend

MIB = 1 << 20
MOODY = r"""
#include <cstdio>
#include <cstdlib>
int main() {
    int mood;
    scanf("%d", &mood);
    printf("mood %d\n", mood);
    if (mood == 2) abort();
    if (mood == 3) for (volatile int spin = 0;; spin = 1) {}
    if (mood == 4) for (;;) *(volatile char *)malloc(4000) = 1;
}
"""
# Reports what an earlier run left, and then leaves all that it can.
LITTERER = r"""
import ctypes, mmap, os, subprocess
libc = ctypes.CDLL(None)
print(sorted(os.listdir(".")), os.listdir("data"), os.listdir("/tmp"), os.listdir("/dev/shm"))
print(open("data/table").read(), sum(name.isdigit() for name in os.listdir("/proc")))
print(libc.shmget(7, 0, 0), libc.semget(7, 0, 0), libc.msgget(7, 0))

assert min(libc.shmget(7, 4096, 0o1000), libc.semget(7, 1, 0o1000), libc.msgget(7, 0o1000)) >= 0
subprocess.Popen(["sleep", "60"], start_new_session=True)
for folder in "/tmp", "/dev/shm":
    os.makedirs(folder + "/a/b")
    os.chmod(folder + "/a", 0)
way = input()
if way == "map":
    with open("data/table", "r+b") as table:
        mmap.mmap(table.fileno(), 0)[:5] = b"dirty"
elif way == "remove":
    os.remove("data/table")
    os.symlink("/etc", "data/link")
elif way == "bury":
    for _ in range(200):
        os.mkdir("d")
        os.chdir("d")
    os.chmod("/app", 0)
"""


def verdicts(result):
    return [test["verdict"] for test in result["tests"]]


def test_five_verdicts_from_one_compilation(engine):
    tests = [{"name": f"m{mood}", "stdin": str(mood), "expected_stdout": "mood 0"}
             for mood in (0, 1, 2, 3, 4, 0)]
    result = engine.run(language="cpp", code=MOODY, tests=tests, timeout_ms=3000, memory_mb=16)

    assert verdicts(result) == ["ok", "wrong_answer", "runtime_error", "timeout", "oom", "ok"]
    assert (result["passed"], result["total"]) == (2, 6)
    assert [test["stdout"] for test in result["tests"]] == [f"mood {t['stdin']}\n" for t in tests]
    passed, wrong, crashed, slow, greedy, last = result["tests"]
    assert (result["verdict"], result["stdout"]) == ("wrong_answer", "mood 1\n")
    assert (wrong["difference"]["line"], wrong["difference"]["column"]) == (1, 6)
    assert crashed["signal"] == "SIGABRT"
    assert slow["time_used"] >= 3_000_000_000 > max(passed["time_used"], last["time_used"])
    assert slow["cpu_time_used"] > last["cpu_time_used"]
    assert greedy["memory_used_bytes"] >= 16 * MIB > last["memory_used_bytes"] > 0
    # Under gVisor an OOM removes the count, and a busy host may not have read it by then.
    assert GVISOR or greedy["cpu_time_used"] > 0
    assert engine.record(result["id"])["attempts"] == 1


def test_tests_of_a_script_go_on_after_an_oom(engine):
    result = engine.run(language="bash", code='echo "$1"; [ "$1" = fine ] || exec tail /dev/zero',
                        tests=[{"args": ["hog"]}, {"args": ["fine"]}], memory_mb=16)
    assert [(test["verdict"], test["stdout"]) for test in result["tests"]] == [
        ("oom", "hog\n"), ("ok", "fine\n")]


def test_each_test_starts_from_the_files_as_compiled(engine):
    result = engine.run(language="python", code=LITTERER, files={"data/table": "clean"},
                        tests=[{"stdin": way} for way in ("map", "remove", "bury", "no", "no")])
    assert verdicts(result) == ["ok"] * 5
    clean = "['data', 'solution.py'] ['table'] [] []\nclean 2\n-1 -1 -1\n"
    assert [(test["stdout"], test["stderr"]) for test in result["tests"]] == [(clean, "")] * 5


def test_stop_on_failure_skips_the_rest(engine):
    result = engine.run(language="bash", code='exit "$1"', stop_on_failure=True,
                        tests=[{"args": [code]} for code in "040"])
    assert verdicts(result) == ["ok", "runtime_error", "skipped"]
    assert (result["exit_code"], result["passed"], result["total"]) == (4, 1, 3)


@pytest.mark.full
def test_all_tests_together_have_max_job_seconds(start_engine):
    engine = start_engine(languages=patient_languages("bash"), MAX_JOB_SECONDS=120)
    result = engine.run(language="bash", code='sleep "$1"',
                        tests=[{"args": [seconds]} for seconds in ("70", "70", "0")])
    assert verdicts(result) == ["ok", "timeout", "skipped"]
    assert (result["verdict"], result["passed"]) == ("timeout", 1)


def test_a_program_finds_neither_answers_nor_later_input(engine):
    search = r"""
        grep -rlas 'sec[r]et' /app /tmp /dev/shm /proc/1/{cmdline,environ} /proc/$$/environ
        grep -as 'sec[r]et' - || echo nothing"""
    result = engine.run(language="bash", code=search, tests=[
        {"stdin": "public", "expected_stdout": "secret"}, {"stdin": "secret"}])
    assert [test["stdout"] for test in result["tests"]] == ["nothing\n", "secret\n"]


def test_cutting_output_changes_no_verdict_but_output_past_the_cap_fails(engine):
    whole = {"args": [str(MIB)], "expected_stdout": "x" * MIB}
    result = engine.run(language="bash", code="head -c $1 /dev/zero | tr '\\0' x",
                        tests=[whole] * 6 + [whole | {"args": [str(MIB + 1)]}])
    assert verdicts(result) == ["ok"] * 6 + ["wrong_answer"]
    lengths = [len(test["stdout"]) for test in result["tests"]]
    assert lengths[0] == MIB and min(lengths) >= 2048 and sum(lengths) <= 4 * MIB
    assert result["tests"][5]["output_truncated"]


def test_args_arrive_as_they_are(engine):
    args = ["two words", "", "'\"", "$HOME `id` ; *", "-n", "żółw\nline"]
    result = engine.run(language="python", args=args,
                        code="import json, sys; print(json.dumps(sys.argv[1:]))")
    assert json.loads(result["stdout"]) == args


def test_a_png_comes_back_and_only_regular_files_do(engine):
    def chunk(body):
        return (len(body) - 4).to_bytes(4, "big") + body + zlib.crc32(body).to_bytes(4, "big")

    png = (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0")
           + chunk(b"IDAT" + zlib.compress(b"\0\x80")) + chunk(b"IEND"))
    result = engine.run(language="python", output_files=["**/*.png", "out/*"], code=f"""
import os
os.makedirs("out/deep")
open("out/deep/plot.png", "wb").write({png!r})
open("out/empty", "w")
open("unasked.txt", "w")
os.symlink("/etc/passwd", "out/link")
os.symlink("/etc", "folder.png")
os.mkfifo("out/fifo")
""")
    files = {path: base64.b64decode(file["base64"]) for path, file in result["files"].items()}
    assert files == {"out/deep/plot.png": png, "out/empty": b""}
    assert not result["files_truncated"]


@pytest.mark.parametrize("code, returned", [
    ("head -c 5M /dev/zero | tee a >b; echo >c; truncate -s 20M d", ["a", "c"]),
    ("for n in {100..399}; do : >$n; done", [str(n) for n in range(100, 356)]),
    ("echo >$'\\xff'; echo >$'a\\nb'; echo >c", ["c"]),
], ids=["bytes", "count", "names"])
def test_files_that_cannot_be_returned_are_left_out(engine, code, returned):
    result = engine.run(language="bash", code=f"rm solution.sh; {code}", output_files=["*"],
                        timeout_ms=60000)
    assert (result["verdict"], list(result["files"])) == ("ok", returned)
    assert result["files_truncated"]


@pytest.mark.parametrize("language, code", [
    ("python", "import time\nprint('one')\ntime.sleep(0.3)\nprint('two')\ntime.sleep(60)"),
    ("c", '#include <stdio.h>\n#include <unistd.h>\n'
          'int main(void) { puts("one"); usleep(300000); puts("two"); sleep(60); }'),
], ids=["python", "c"])
def test_output_shows_before_the_end_and_survives_a_cancel(engine, language, code):
    job = engine.submit(language=language, code=code, live=True, tests=[{}, {}], timeout_ms=60000)
    events, shown = engine.events(job), ""
    while shown != "one\ntwo\n":
        event = next(events)
        assert event.name != "test"
        shown += event.data["text"] if event.name == "stdout" else ""

    assert engine.delete(f"/jobs/{job}").status_code == 200
    result = list(events)[-1].data
    assert (result["verdict"], result["stdout"]) == ("cancelled", shown)
    assert verdicts(result) == ["cancelled", "skipped"]
    assert result["time_used"] > 0 and result["cpu_time_used"] > 0


@pytest.mark.parametrize("fields", [{}, {"cpu_time_ms": 10000}], ids=["plain", "cpu_limit"])
def test_a_cancelled_run_has_its_figures(engine, fields):
    code = "import time\nheld = b'x' * (40 << 20)\nprint('held')\ntime.sleep(99)"
    job = engine.submit(language="python", code=code, live=True, timeout_ms=60000, **fields)
    events = engine.events(job)
    assert any(event.name == "stdout" for event in events)
    assert engine.delete(f"/jobs/{job}").status_code == 200
    result = list(events)[-1].data
    assert (result["verdict"], result["signal"]) == ("cancelled", "SIGKILL")
    assert 39 * MIB < result["memory_used_bytes"] < 64 * MIB
    assert result["cpu_time_used"] > 0


def test_live_output_is_batched_and_cut_between_characters(engine):
    job = engine.submit(language="python", live=True, code="""
import os, time
for byte in ("€" * 200).encode():
    os.write(1, bytes([byte]))
    time.sleep(0.0005)
""")
    events = list(engine.events(job))
    pieces = [event.data for event in events if event.name == "stdout"]
    assert "".join(piece["text"] for piece in pieces) == "€" * 200
    assert len(pieces) <= 20 * events[-1].data["time_used"] / 1e9 + 20
