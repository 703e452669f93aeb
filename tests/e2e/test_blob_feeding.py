"""Blobs as a job's input, expected output and files: streamed, and out of the program's reach."""

import contextlib
import hashlib
import json
import os
import time

import pytest

from harness.blobs import upload
from harness.engine import GVISOR, shipped_languages
from harness.processes import frozen

pytestmark = pytest.mark.backend

MIB = 1 << 20
# More than a pipe holds, and more than is sent ahead under gVisor.
LARGE = os.urandom(5 * MIB).hex("\n", 32).encode() + b"\n"
PATIENT = {"timeout_ms": 60000}


@pytest.fixture(scope="module")
def large(engine):
    return upload(engine, LARGE)


def shell(engine, code, **request):
    return engine.run(language="bash", code=code, **(PATIENT | request))


def await_output(engine, job_id):
    with contextlib.closing(engine.events(job_id)) as events:
        assert any(event.name == "stdout" for event in events), engine.result(job_id)


def test_input_flows_in_while_output_flows_out_and_all_of_it_is_compared(engine, large):
    altered = upload(engine, LARGE[:-2] + b"x\n")
    result = shell(engine, "exec cat", return_output="none", memory_mb=8,
                   tests=[{"stdin": large, "expected_stdout": large},
                          {"stdin": large, "expected_stdout": altered}])
    assert [test["verdict"] for test in result["tests"]] == ["ok", "wrong_answer"], result
    assert result["tests"][1]["difference"]["line"] == LARGE.count(b"\n")


def test_what_a_test_leaves_unread_does_not_reach_the_next(engine, large):
    small = upload(engine, b"small\n")
    cases = [("true", large, ""), ("cat", small, "small"),
             ("exec <&-; sleep 0.1", large, ""), ("cat /dev/stdin", small, "small"),
             ("head -c 8", large, LARGE[:8].decode()), ("cat", "", ""),
             ("true", small, ""), ("cat", "inline", "inline")]
    result = shell(engine, 'eval "$1"', tests=[
        {"args": [command], "stdin": stdin, "expected_stdout": printed}
        for command, stdin, printed in cases])
    assert result["passed"] == len(cases), result


def test_files_of_the_job_and_of_a_test_may_be_blobs(engine):
    data = LARGE[:3 * MIB + 1]
    script = upload(engine, b"#!/bin/sh\nsha256sum < data/own\n")
    result = shell(engine, "./script", files={"script": script}, tests=[
        {"files": {"data/own": upload(engine, data)},
         "expected_stdout": f"{hashlib.sha256(data).hexdigest()}  -"}, {}])
    assert [test["verdict"] for test in result["tests"]] == ["ok", "runtime_error"], result


def test_a_program_that_ignores_its_input_meets_its_own_limits(engine, large):
    result = shell(engine, 'eval "$1"', tests=[
        {"args": ["while :; do :; done"], "stdin": large, "cpu_time_ms": 200},
        {"args": ["sleep 60"], "stdin": large, "timeout_ms": 300}])
    assert [(test["verdict"], test["limit"]) for test in result["tests"]] == [
        ("timeout", "cpu"), ("timeout", "wall")], result
    # The CPU limit stopped it, and was not just found to be passed once the wall limit had.
    assert result["tests"][0]["time_used"] < PATIENT["timeout_ms"] * 1_000_000


# A splice() that blocks holds the lock of the pipe that it reads, and so stops the pipe's writer.
HOLDS_THE_PIPE = """
import os, socket, time
ours, unread = socket.socketpair()
print("started", flush=True)
try:
    while os.splice(0, ours.fileno(), 1 << 20):
        pass
finally:
    time.sleep(60)
"""


def test_a_run_can_be_cancelled_while_its_input_is_stuck(engine, large):
    job_id = engine.submit(language="python", code=HOLDS_THE_PIPE, stdin=large, live=True,
                           **PATIENT)
    await_output(engine, job_id)
    assert engine.delete(f"/jobs/{job_id}").ok
    result = engine.result(job_id)
    assert result["verdict"] == "cancelled" and result["memory_used_bytes"] > 0, result


# Looks for marks in all that it can open, and prints what it found.
SEARCHES = """
import glob, json, os, re, socket, stat, sys
seen = sys.stdin.buffer.read()
paths = glob.glob("/proc/*/fd/*") + sys.argv[1:]
for top in "/app", "/tmp", "/dev/shm":
    paths += [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
for path in paths:
    try:
        if stat.S_ISREG(os.stat(path).st_mode):
            seen += open(path, "rb").read()
    except OSError:
        pass
print(json.dumps({
    "marks": sorted({mark.decode() for mark in re.findall(rb"mark-([a-z]+)", seen)}),
    "pipe": stat.S_ISFIFO(os.fstat(0).st_mode),
    "writable": os.access("/dev/stdin", os.W_OK),
    "descriptors": [fd for fd in range(3, 64) if os.path.exists(f"/proc/self/fd/{fd}")],
    "connected": socket.socket(socket.AF_UNIX).connect_ex("/cee-socket") == 0}))
"""


def test_a_program_reaches_no_other_input_no_answer_and_no_blobs_file(engine):
    names = ("first", "second", "third")
    inputs = {name: upload(engine, f"mark-{name}\n".encode()) for name in names}
    answer = upload(engine, b"mark-answer\n")
    stored = [str(path) for blob in (*inputs.values(), answer)
              for path in (engine.state_dir / "blobs").glob(f"*/{blob['blob']}-*")]
    assert len(stored) == 4
    tests = [{"stdin": inputs[name], "expected_stdout": answer} for name in names]
    tests[2]["files"] = {"control": upload(engine, b"mark-control\n")}
    result = engine.run(language="python", code=SEARCHES, args=stored, tests=tests, **PATIENT)
    # Under gVisor the pipe is the sandbox's own, and holds copies.
    assert [json.loads(test["stdout"]) for test in result["tests"]] == [
        {"marks": marks, "pipe": True, "writable": GVISOR, "descriptors": [], "connected": False}
        for marks in (["first"], ["second"], ["control", "third"])]


# It gets past what is sent ahead, and then reads too slowly to reach the end.
READS_SLOWLY = """
import os, time
left = 9 << 20
while left > 0:
    left -= len(os.read(0, 1 << 20))
print("started", flush=True)
while os.read(0, 1 << 16):
    time.sleep(0.04)
"""


@pytest.mark.full
@pytest.mark.serial
def test_a_program_that_we_starve_of_input_gets_no_timeout(start_engine):
    engine = start_engine(languages=shipped_languages("python"), MAX_ATTEMPTS=1)
    request = {"language": "python", "code": READS_SLOWLY, "stdin": upload(engine, LARGE * 4),
               "live": True, "timeout_ms": 8000}
    job_id = engine.submit(**request)
    await_output(engine, job_id)
    with frozen(engine.processes("cee-slot")):
        time.sleep(request["timeout_ms"] / 1000)
    assert engine.result(job_id)["verdict"] == "internal_error"
    assert "the program's input was held up" in engine.log()
    assert engine.run(**request)["verdict"] == "timeout"
