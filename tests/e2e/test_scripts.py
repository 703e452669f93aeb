"""scripts/up and scripts/down."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from harness.api import HELLO
from harness.control import containers_of, docker_command
from harness.engine import RUNC, cee, free_port
from harness.scripts import checkout
from harness.wait import wait_for

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.slow]

MIXED_JOBS = [
    ("ok", {"language": "python", "code": "print(1)"}),
    ("ok", {"language": "bash", "code": "sleep 600 & echo left behind"}),
    ("ok", {"language": "c", "code": "int main(void) { return 0; }"}),
    ("ok", {"language": "bash", "code": "head -c 3000000 /dev/zero"}),
    ("runtime_error", {"language": "bash", "code": "exit 3"}),
    ("runtime_error", {"language": "bash", "code": "kill -SEGV $$"}),
    ("compile_error", {"language": "c", "code": "int main("}),
    ("timeout", {"language": "bash", "code": "sleep 600", "timeout_ms": 100}),
    ("oom", {"language": "python", "code": "b'x' * (100 << 20)", "memory_mb": 32}),
    ("ok", {"language": "bash", "code": "cat", "stdin": "echo"}),
]


@contextlib.contextmanager
def containers_made(state_dir):
    """Collects the id of every container that the instance makes meanwhile."""
    ids = []
    with tempfile.TemporaryFile("w+") as output:
        watcher = subprocess.Popen(
            docker_command("events", "--format", "{{.Actor.ID}}", "--filter", "event=create",
                           "--filter", f"label=cee.state_dir={state_dir}"), stdout=output)
        try:
            yield ids
        finally:
            watcher.terminate()
            watcher.wait()
        output.seek(0)
        ids += output.read().split()


def processes_naming(words):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            text = " ".join([*process.cmdline(), *process.environ().values(),
                             Path(f"/proc/{process.pid}/cgroup").read_text()])
            if any(word in text for word in words):
                found.append(process)
    return found


@pytest.mark.full
def test_nothing_is_left_after_200_jobs_and_down():
    with checkout(**RUNC) as instance:
        with containers_made(instance.state_dir) as made:
            output = instance.script("up", "--detach", "--languages", "python,bash,c")
            assert "\nHello, world!\n" in output and f"Open {instance.url}/" in output
            with ThreadPoolExecutor(8) as pool:
                verdicts = pool.map(lambda job: instance.run(**job[1])["verdict"], MIXED_JOBS * 20)
                assert list(verdicts) == [verdict for verdict, _ in MIXED_JOBS * 20]
            master = psutil.Process(int((instance.state_dir / "serve.pid").read_text()))
            family = [master, *master.children(recursive=True)]
            assert master in processes_naming([str(instance.state_dir)])
            instance.script("down")

        assert len(made) >= 200
        traces = [str(instance.state_dir), *made]
        assert not containers_of(instance)
        assert processes_naming(traces) == []
        assert psutil.wait_procs(family, timeout=30)[1] == []
        mounts = Path("/proc/self/mountinfo").read_text()
        assert [trace for trace in traces if trace in mounts] == []
        assert not instance.answers("/health")


def test_two_instances_run_side_by_side():
    with checkout() as first, checkout(API_KEYS="first-key-0123456789,second-key-0123456789",
                                       LISTEN_ADDRESS="127.0.0.1") as second:
        first.script("up", "--detach", "--languages", "bash")
        assert "\nHello, world!\n" in second.script("up", "--detach", "--languages=bash")

        pid = (first.state_dir / "serve.pid").read_text()
        again = first.script("up", "--detach", "--languages", "bash")
        assert "already runs" in again and "Installing" not in again and "building" not in again
        assert "needs its own CEE_STATE_DIR" in first.script(
            "up", "--detach", "--languages", "bash", PORT=free_port(), code=1)

        second.script("down")
        assert not second.answers("/health")
        assert "already in use" in second.script("up", "--detach", "--languages", "bash",
                                                 PORT=first.settings["PORT"], code=1)
        assert (first.state_dir / "serve.pid").read_text() == pid
        assert first.run(language="bash", code="echo still")["stdout"] == "still\n"


def test_it_serves_without_an_image_that_fails(tmp_path):
    """This docker command finds no cee-c, and builds nothing."""
    (tmp_path / "docker").write_text('#!/bin/sh\ncase "$*" in build* | *cee-c:*) exit 1 ;; esac\n'
                                     f'exec {shutil.which("docker")} "$@"\n')
    (tmp_path / "docker").chmod(0o755)
    with checkout() as instance:
        output = instance.script("up", "--detach", "--languages", "c,bash", code=1,
                                 PATH=f"{tmp_path}:{os.environ['PATH']}")
        assert "whose images failed above: c\n" in output and "\nHello, world!\n" in output
        assert instance.answers("/ready")


def test_a_signal_stops_the_engine_in_the_foreground():
    with checkout(RATE_LIMIT_RPM=None) as instance:
        up = instance.start("up", "--languages", "bash")
        assert any("Ctrl-C stops it" in line for line in up.stdout)
        assert "RateLimit-Limit" not in instance.post("/submit", json=HELLO).headers
        key = cee("keys", "create", "first", CEE_STATE_DIR=instance.state_dir).stdout.strip()
        assert wait_for(lambda: instance.with_key(key).post("/submit", json=HELLO).headers.get(
            "RateLimit-Limit")) == "60"
        up.send_signal(signal.SIGTERM)
        up.wait(300)
        assert not instance.answers("/health")
        assert "No cee is running" in instance.script("down")


def test_bad_input_is_refused_before_any_work(tmp_path):
    with checkout() as instance:
        assert " bash " in instance.script("up", "--languages", "klingon", code=1)
        assert "Usage" in instance.script("up", "--what", code=2)
        assert "no Docker daemon answers" in instance.script(
            "up", DOCKER_HOST=f"unix://{tmp_path}/none", code=1)
        assert not instance.state_dir.exists()


@pytest.mark.parametrize("program, says, refusal", [
    ("node", "v12.22.9", "Node.js 12.22.9 is too old: cee needs 18.0"),
    ("nginx", "nginx version: nginx/1.18.0 (Ubuntu)", "nginx 1.18.0 is too old: cee needs 1.19.5")])
def test_the_programs_of_ubuntu_22_04_are_refused_at_once(tmp_path, program, says, refusal):
    (tmp_path / program).write_text(f"#!/bin/sh\necho '{says}'")
    (tmp_path / program).chmod(0o755)
    with checkout() as instance:
        output = instance.script("up", PATH=f"{tmp_path}:{os.environ['PATH']}", code=1)
    assert refusal in output and "==>" not in output
