"""scripts/lib/private-docker: the daemon for hosts that have none running."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from harness.engine import ROOT
from harness.needs import require_stack
from harness.wait import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def private_docker():
    """The script, on folders of its own."""
    require_stack()
    folder = Path(tempfile.mkdtemp(prefix="cee-"))
    settings = {"CEE_DOCKER_RUN_DIR": str(folder / "run"),
                "CEE_DOCKER_DATA_DIR": str(folder / "data")}

    def run(*args):
        subprocess.run([ROOT / "scripts/lib/private-docker", *map(str, args)], check=True,
                       env=os.environ | settings, timeout=300)
    run.dir = folder / "run"
    run.dir.mkdir()
    yield run
    (run.dir / "started").write_text("".join(p.read_text() for p in run.dir.glob("docker.pid")))
    run("release", os.getpid())
    shutil.rmtree(folder)


def runtimes(private_docker):
    return subprocess.run(["docker", "-H", f"unix://{private_docker.dir}/docker.sock", "info",
                           "--format", "{{json .Runtimes}}"], capture_output=True, text=True).stdout


def test_the_private_daemon_lives_as_long_as_its_users(private_docker):
    # What a crash leaves: a socket, and a pid that now belongs to another program.
    socket.socket(socket.AF_UNIX).bind(str(private_docker.dir / "docker.sock"))
    (private_docker.dir / "docker.pid").write_text(str(os.getpid()))
    other = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    private_docker("acquire", os.getpid())
    private_docker("acquire", other.pid)
    daemon = psutil.Process(int((private_docker.dir / "docker.pid").read_text()))

    wait_for(lambda: "API listen on" in (private_docker.dir / "docker.log").read_text(), "its log")

    private_docker("release", os.getpid())
    assert '"runsc"' in runtimes(private_docker)
    other.communicate()
    private_docker("release")
    wait_for(lambda: not daemon.is_running(), "the daemon to end")
    assert str(private_docker.dir.parent) not in Path("/proc/self/mountinfo").read_text()


def test_a_daemon_that_another_started_is_left_running(private_docker):
    private_docker("acquire", os.getpid())
    (private_docker.dir / "started").unlink()
    private_docker("acquire", os.getpid())
    private_docker("release", os.getpid())
    assert '"runc"' in runtimes(private_docker)
