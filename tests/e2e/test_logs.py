"""Every log file has a bound, and no log can stop the engine."""

import json
import os
import signal
import subprocess

import psutil
import pytest

from harness.engine import ROOT, Engine
from harness.needs import require_stack
from harness.processes import frozen, tree
from harness.wait import wait_for

MIB = 1 << 20


@pytest.fixture(scope="module")
def logging():
    require_stack()
    with Engine(APP_MODE="api", MAX_LOG_MB=1, FLOOD_LIMIT_RPS=0, options=["--write-log"]) as engine:
        yield engine


def both_files(path):
    """The finished lines of a log and of the one before it, in order."""
    try:
        before = path.stat().st_ino
        text = path.with_name(f"{path.name}.1").read_text() + path.read_text()
        return text.split("\n")[:-1] if path.stat().st_ino == before else []
    except FileNotFoundError:  # during a rotation
        return []


def print_as(process, lines):
    """Writes to the stderr of one of the engine's processes."""
    with open(f"/proc/{process.pid}/fd/2", "wb", buffering=0) as stream:
        for line in lines:
            stream.write(f"{line}\n".encode())


def numbered(word, count):
    return [json.dumps({"msg": f"{word} {n} " + "x" * 1000}) for n in range(count)]


def test_serve_log_is_rotated_with_every_line_whole(logging):
    log = logging.state_dir / "serve.log"
    wait_for(lambda: any("serving on" in line for line in both_files(log)), "the first line")
    for part in "nginx", "api", "redis":
        lines = numbered(part, 900)
        print_as(psutil.Process(logging.pid(part)), lines)
        kept = wait_for(lambda: lines[-1] in (kept := both_files(log)) and kept, part)
        assert [line for line in kept if json.loads(line)["msg"].startswith(f"{part} ")] == lines
    sizes = {path.name: path.stat().st_size for path in logging.state_dir.glob("serve.log*")}
    assert sizes.keys() == {"serve.log", "serve.log.1"} and max(sizes.values()) <= MIB
    assert logging.log() == ""


def test_lines_wait_for_the_writer_that_replaces_a_dead_one(logging):
    [writer] = logging.processes("cee-log")
    writer.suspend()
    wait_for(lambda: writer.status() == psutil.STATUS_STOPPED)
    lines = numbered("waiting", 10)
    print_as(writer, lines)
    writer.kill()
    wait_for(lambda: set(lines) <= set(both_files(logging.state_dir / "serve.log")), "the lines")


def test_a_hung_writer_holds_nothing_up(logging):
    [writer] = logging.processes("cee-log")
    with frozen([writer]):
        wait_for(lambda: writer.status() == psutil.STATUS_STOPPED)
        pipe = os.open(f"/proc/{writer.pid}/fd/2", os.O_WRONLY | os.O_NONBLOCK)
        with pytest.raises(BlockingIOError):
            while True:
                os.write(pipe, b'{"msg": "%s"}\n' % (b"x" * (4096 - 12)))
        os.close(pipe)
        # The master, Redis and the API all have something to say about this.
        old = logging.pid("redis")
        os.kill(old, signal.SIGKILL)
        wait_for(lambda: logging.pid("redis") != old, "another Redis")
        job = {"language": "bash", "code": "true"}
        wait_for(lambda: logging.post("/submit", json=job).status_code == 202, "an accepted job")
    os.kill(logging.pid("redis"), signal.SIGKILL)
    wait_for(lambda: any("lines were dropped" in line
                         for line in both_files(logging.state_dir / "serve.log")), "the count")


def test_the_log_of_failed_requests_is_rotated(logging):
    log = logging.state_dir / "nginx/run/failures.log"
    path = "/jobs/" + "x" * 4000
    # Without the API's sockets, nginx answers 502.
    sockets = [s for s in logging.state_dir.glob("*.sock") if s.name != "redis.sock"]
    for socket in sockets:
        socket.rename(socket.with_suffix(".away"))
    try:
        for n in range(300):
            assert logging.get(f"{path}{n}").status_code >= 500
        wait_for(lambda: sum(path in line for line in both_files(log)) == 300, "the rotation")
        wait_for(lambda: not any(file.path.endswith(".log.1") for process in tree(logging, "nginx")
                                 for file in process.open_files()), "nginx to let go")
    finally:
        for socket in sockets:
            socket.with_suffix(".away").rename(socket)
    assert {json.loads(line)["path"] for line in both_files(log)} >= {
        f"{path}{n}" for n in range(300)}
    assert log.stat().st_size < MIB


def test_the_filter_for_dockers_log_keeps_two_files_of_whole_lines(tmp_path):
    lines = [f" {n} \\ é *" for n in range(1000)]
    subprocess.run([ROOT / "scripts/lib/bounded-log", tmp_path / "log", "2000"], check=True,
                   input="\n".join(lines).encode())
    kept = both_files(tmp_path / "log")
    assert len(kept) > 100 and kept == lines[-len(kept):]
    assert [path.stat().st_size <= 2000 for path in tmp_path.iterdir()] == [True, True]
