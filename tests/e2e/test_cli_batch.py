"""cee batch"""

import contextlib
import gzip
import json
import os
import pty
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.api import HELLO, OPERATOR_KEY, one_slot, slot_taken, tenant
from harness.cli_run import finish
from harness.engine import CEE, ROOT, Engine, cee, environment
from harness.needs import require_stack
from harness.wait import wait_for

IN, OUT, JOURNAL = Path("in.jsonl"), Path("out.jsonl"), Path("out.jsonl.journal")
pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(API_KEYS=OPERATOR_KEY, MAX_REQUEST_BYTES=65536, **one_slot()) as running:
        yield running


def write_echoes(count):
    IN.write_text("".join(json.dumps({"label": n, "language": "bash", "code": f"echo {n}"}) + "\n"
                          for n in range(count)))


def results():
    return [json.loads(line) if line else None for line in OUT.read_text().split("\n")[:-1]]


def assert_echoes(count):
    assert [(result["label"], result["stdout"]) for result in results()] == [
        (n, f"{n}\n") for n in range(count)]


def start(client, *args, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0} | options
    return subprocess.Popen([CEE, "batch", IN, "-o", OUT, *args], **options,
                            env=environment(CEE_URL=client.url, CEE_API_KEY=client.key))


def batch(client, *args, code=0):
    """Gives what it printed, on both streams."""
    status, stdout, stderr = finish(start(client, *args), None)
    assert status == code, stderr
    return (stderr + stdout).decode()


def jobs_of(engine, name):
    return engine.redis("ZRANGE", f"cee:index:tenant:{name}", 0, -1)


def kill_once_sent(engine, name, count, *args):
    """Gives a client whose jobs were accepted, and then ran while no cee batch did."""
    member = tenant(engine, name)
    write_echoes(count)
    with slot_taken(engine):
        process = start(member, *args)
        wait_for(lambda: JOURNAL.exists() and JOURNAL.read_text().count('"id"') == count)
        assert "another cee batch" in batch(member, *args, code=125)
        process.kill()
        finish(process, None)
    member.result(jobs_of(engine, name)[-1])
    return member


def forget_ids():
    """As if it had been killed before the server's answer came."""
    JOURNAL.write_text(re.sub(r'.*"id".*\n', "", JOURNAL.read_text()) + '{"line":1,"i')


def test_each_line_gets_its_answer_on_the_same_line(engine):
    lines = [b'\xef\xbb\xbf{"label": 12345678901234567890, "code": "echo \xc5\xbc"}', b"",
             b'{"code": "exit 3", "typo": 1}', b"  \t", b'{"code": "x",}', b"[1]", b'"\xff"',
             b'{"label": {"a": [1.0]}, "language": "klingon", "code": "x"}',
             json.dumps({"label": "large", "code": "#" * 70000}).encode(),
             b'{"code": "echo 1", "expected_stdout": "2"}']
    IN.write_bytes(b"\r\n".join(lines))
    printed = batch(engine, "--defaults", '{"language": "bash"}', code=1)
    assert [result and (result.get("verdict") or result["code"]) for result in results()] == [
        "ok", None, "runtime_error", None, "bad_request", "bad_request", "bad_request",
        "unknown_language", "too_large", "wrong_answer"]
    first, _, second, _, comma, *_, large, _ = results()
    assert first == {"label": 12345678901234567890} | engine.result(first["id"])
    assert first["stdout"] == "ż\n" and "typo" in second["warnings"][0]
    assert "line 5, column 14" in comma["error"] and large["label"] == "large"
    assert '{"label":{"a": [1.0]},' in OUT.read_text()
    assert re.fullmatch(r"cee: line 5, the first without a result: invalid JSON.*\n +1 ok\n"
                        r" +1 runtime_error\n +1 wrong_answer\n +5 without a result\n"
                        r" +8 in all, in \d+:\d\d\n", printed)


@pytest.mark.parametrize("answered", [True, False])
def test_after_a_kill_it_goes_on_and_runs_no_job_twice(engine, answered):
    name = f"killed-{answered}"
    member = kill_once_sent(engine, name, 2)
    if not answered:
        forget_ids()
    OUT.write_text('{"label":0,"id":"half a li')
    write_echoes(3)
    batch(member)
    assert_echoes(3)
    assert [result["id"] for result in results()] == jobs_of(engine, name)


def test_it_reads_a_pipe(engine):
    write_echoes(1)
    for _ in range(2):
        printed = cee("batch", "-", "-o", OUT, stdin=IN.read_text(), CEE_URL=engine.url,
                      CEE_API_KEY=engine.key).stdout
    assert "1 of them from an earlier run" in printed
    assert_echoes(1)


def test_a_finished_run_is_not_repeated_unasked_and_a_changed_one_is_refused(engine):
    member = tenant(engine, "again")
    write_echoes(2)
    batch(member)
    written, text = OUT.read_bytes(), IN.read_text()
    IN.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert "2 of them from an earlier run" in batch(member)
    assert "--defaults" in batch(member, "--defaults", "{}", code=125)
    IN.write_text(text.replace("echo 1", "echo one"))
    assert "line 2 of in.jsonl has changed" in batch(member, code=125)
    IN.write_text(text.split("\n")[0])
    assert "line 2 of in.jsonl has gone" in batch(member, code=125)
    assert (OUT.read_bytes(), len(jobs_of(engine, "again"))) == (written, 2)
    batch(member, "--restart")
    assert [result["id"] for result in results()] == jobs_of(engine, "again")[2:]


@pytest.mark.parametrize("answered, choice", [(True, "rerun"), (False, "skip")])
def test_a_job_that_expired_unread_runs_again_only_if_asked(engine, answered, choice):
    name = f"lost-{choice}"
    member = kill_once_sent(engine, name, 2)
    lost, kept = jobs_of(engine, name)
    engine.redis("DEL", f"cee:job:{lost}")
    if not answered:
        forget_ids()
        JOURNAL.write_text(re.sub(r'"sent":\d+', '"sent":1', JOURNAL.read_text(), count=1))
    text = IN.read_text()
    IN.write_text(text.replace("echo 1", "echo one"))
    assert "line 2 of in.jsonl has changed" in batch(member, code=125)
    IN.write_text(text)
    assert re.search("line 1 .*JOB_TTL_SECONDS.*--lost rerun", batch(member, code=125))
    assert len(jobs_of(engine, name)) == 2

    batch(member, "--lost", choice, code=int(choice == "skip"))
    first, second = results()
    assert (first.get("stdout"), first.get("code"), len(jobs_of(engine, name))) == (
        ("0\n", None, 3) if choice == "rerun" else (None, "lost", 2))
    assert second["id"] == kept


def test_it_names_the_limit_that_slows_it_and_stops_on_ctrl_c(engine):
    member = tenant(engine, "slowed", "--rate-limit-rpm", 2)
    write_echoes(4)
    process = start(member)
    assert b"2 jobs a minute (rate_limit_rpm)" in process.stderr.readline()
    wait_for(lambda: len(results()) == 2)
    process.send_signal(signal.SIGINT)
    status, _, stderr = finish(process, None)
    assert status == 130 and b"stopped with 2 lines" in stderr

    # A line that was refused is in no doubt, however long ago that was.
    JOURNAL.write_text(re.sub(r'"sent":[1-9]\d*', '"sent":1', JOURNAL.read_text()))
    member = tenant(engine, "slowed", "--rate-limit-rpm", 99, "--max-queued", 1)
    assert "max_queued" in batch(member)
    assert_echoes(4)
    assert len(jobs_of(engine, "slowed")) == 4


def test_it_sends_a_stalled_engine_only_a_few_jobs_and_shows_a_bar(engine):
    member = tenant(engine, "stalled")
    write_echoes(1000)
    terminal, its_end = pty.openpty()
    with slot_taken(engine):
        process = start(member, stderr=its_end)
        shown = b""
        while shown.count(b"\r[--------------------] 0/1000") < 6:
            shown += os.read(terminal, 4096)
        process.kill()
        process.communicate()
        sent = jobs_of(engine, "stalled")
        for job in sent:
            member.delete(f"/jobs/{job}")
    os.close(terminal)
    os.close(its_end)
    assert len(sent) == 16


def test_it_overwrites_no_file_that_is_not_its_own(engine):
    write_echoes(1)
    OUT.write_text("notes")
    assert "is not empty" in batch(engine, code=125)
    assert "both the input and the output" in batch(engine, "-o", IN, "--restart", code=125)
    assert (OUT.read_text(), JOURNAL.exists(), IN.stat().st_size > 0) == ("notes", False, True)
    for content, words in ((json.dumps(HELLO).encode("utf-16"), "save it as UTF-8"),
                           (json.dumps([HELLO], indent=1).encode(), "one JSON array"),
                           (b"{}\r{}\r", "CR alone"), (gzip.compress(b"{}"), "gunzip")):
        IN.write_bytes(content)
        assert words in batch(engine, "--restart", code=125)
    assert OUT.read_text() == "notes"


@pytest.mark.slow
def test_the_example_reports_pass_at_1(engine):
    folder = ROOT / "examples/evaluation"
    done = subprocess.run(
        [sys.executable, folder / "pass_at_1.py", folder / "problems.jsonl",
         folder / "samples.jsonl", OUT], capture_output=True, text=True, timeout=180,
        env=environment(CEE_URL=engine.url, CEE_API_KEY=engine.key, PATH=CEE.parent))
    assert done.stdout.endswith("pass@1: 0.7500 over 2 of 2 problems\n"), done.stderr


@pytest.mark.full
def test_large_results_behind_a_slow_job_come_whole_and_in_order(start_engine):
    engine = start_engine(**one_slot() | {"MAX_WORKERS": 2, "MAX_OUTPUT_BYTES": 20 << 20})
    sizes = [1 << 20] * 30 + [17 << 20, 1]
    jobs = [{"code": "sleep 600"}, *({"code": f"yes abc | head -c {size}"} for size in sizes)]
    IN.write_text("\n".join(map(json.dumps, jobs)))
    process = start(engine, "--defaults", '{"language": "bash"}')
    wait_for(lambda: engine.metrics().get('cee_jobs_total{outcome="completed"}') == len(sizes),
             timeout=280)
    engine.delete(f"/jobs/{jobs_of(engine, 'default')[0]}")
    assert finish(process, None)[0] == 1
    assert [len(result["stdout"]) for result in results()] == [0, *sizes]


@pytest.mark.full
def test_kills_at_any_moment_and_a_restart_of_the_engine_run_each_line_once(start_engine):
    engine = start_engine(**one_slot() | {"MAX_WORKERS": 2})
    write_echoes(300)
    chance = random.Random(1)
    for _ in range(60):
        process = start(engine)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(chance.expovariate(5))
        process.send_signal(chance.choice([signal.SIGKILL, signal.SIGINT]))
        assert finish(process, None)[0] in (0, 130, -signal.SIGINT, -signal.SIGKILL)
    write_echoes(400)
    process = start(engine)
    wait_for(lambda: len(jobs_of(engine, "default")) > 300, timeout=600)
    engine.stop()
    assert b"waiting for the server" in process.stderr.readline()
    engine.start()
    process.wait(600)
    assert finish(process, None)[0] == 0
    assert_echoes(400)
    assert sorted(result["id"] for result in results()) == sorted(jobs_of(engine, "default"))
