"""
When the account that starts cee may open Docker's socket, only the launcher keeps that right. The
socket here is the test's own, with no daemon behind it; test_docker.py runs jobs in this way.
"""

import grp
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

import harness.engine
from harness.blobs import upload
from harness.engine import CEE, ROOT, environment, free_port, service_account
from harness.host import open_folder
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.processes import proc_status
from harness.wait import wait_for

GROUP = 1970000001

# It stands in for redis-server, and so is confined as that is. It prints the ways that are open.
PROBE = """#!/usr/bin/python3
import json, os, socket, sys
folder, sibling = os.environ["PROBE_FOLDER"], os.environ["PROBE_SIBLING"]
def connect(path):
    socket.socket(socket.AF_UNIX).connect(path)
ways = {
    "its path": lambda: connect(f"{folder}/daemon/docker.sock"),
    "a link": lambda: (os.symlink(f"{folder}/daemon", f"{folder}/state/link"),
                       connect(f"{folder}/state/link/docker.sock")),
    "a sibling's root": lambda: connect(f"/proc/{sibling}/root{folder}/daemon/docker.sock"),
    "a sibling's memory": lambda: open(f"/proc/{sibling}/mem", "r+b"),
    "a session's socket": lambda: connect(f"{folder}/home/bus"),
    "a start-up file": lambda: open(f"{folder}/home/.profile", "a"),
    "the launcher's program": lambda: open(f"{folder}/bin/cee-launcher", "r+b"),
    "the program's folder": lambda: open(f"{folder}/bin/new", "w"),
}
def works(way):
    try:
        way()
        return True
    except OSError:
        return False
print(json.dumps({name: works(way) for name, way in ways.items()}), file=sys.stderr)
"""


class Host:
    """A checkout and a home of the account's, and a socket that a group of its may open."""

    def __init__(self, folder):
        self.folder = folder
        self.account = account = service_account()
        for name in "bin/images", "home", "state", "daemon", "probe":
            (folder / name).mkdir(parents=True)
        for program in "cee", "cee-launcher", "cee-supervisor":
            shutil.copy(CEE.with_name(program), folder / "bin")
        shutil.copy(ROOT / "images/hosts", folder / "bin/images")
        shutil.copy(ROOT / "languages.json", folder / "bin")
        shutil.copytree(ROOT / "compatible", folder / "bin/compatible")
        (folder / "bin/.source-tree").symlink_to(".")
        (folder / "probe/redis-server").write_text(PROBE)
        (folder / "probe/redis-server").chmod(0o755)
        self.socket = folder / "daemon/docker.sock"
        self.listeners = [socket.create_server(str(path), family=socket.AF_UNIX)
                          for path in (self.socket, folder / "home/bus")]
        subprocess.run(["chown", "-R", f"{account.pw_name}:", "bin", "home", "state"], cwd=folder,
                       check=True)
        os.chown(self.socket, 0, GROUP)
        self.socket.chmod(0o660)
        self.settings = {"CEE_STATE_DIR": folder / "state", "DOCKER_HOST": f"unix://{self.socket}",
                         "HOME": folder / "home", "SANDBOX_BACKEND": "docker"}
        self.as_member = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}",
                          f"--groups={GROUP}"]

    def run(self, *command, **settings):
        return subprocess.run(command, env=environment(**self.settings | settings), cwd="/",
                              capture_output=True, text=True, timeout=30)

    def cee(self, prefix, command, **settings):
        return self.run(*prefix, self.folder / "bin/cee", command, PORT=free_port(), **settings)

    def open_ways(self, start, *command):
        """`start` gives the probe, and a sibling of it, their account."""
        with subprocess.Popen([*start, "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as sibling:
            sibling.stdout.readline()
            done = self.run(*command, PATH=f"{self.folder}/probe:{os.environ['PATH']}",
                            PROBE_FOLDER=self.folder, PROBE_SIBLING=sibling.pid)
        (self.folder / "state/link").unlink()
        assert done.returncode == 0, done.stderr
        return json.loads(done.stderr.splitlines()[-1])


@pytest.fixture
def host():
    require_stack()
    with open_folder() as folder:
        made = Host(folder)
        yield made
        for listener in made.listeners:
            listener.close()


def test_a_part_has_no_way_to_the_socket(host):
    control = host.open_ways(host.as_member, *host.as_member, host.folder / "probe/redis-server")
    assert set(control.values()) == {True}, control
    ways = host.open_ways(host.as_member, *host.as_member, host.folder / "bin/cee", "redis")
    assert ways == dict.fromkeys(control, False)


def test_nor_has_it_when_root_starts_it_as_an_account_that_may_open_the_socket(host):
    os.chown(host.socket, 0, host.account.pw_gid)
    ways = host.open_ways(host.as_member, host.folder / "bin/cee", "redis")
    assert set(ways.values()) == {False}, ways


def test_every_part_but_the_launcher_is_confined(host, start_engine, monkeypatch):
    monkeypatch.setattr(harness.engine, "CEE", host.folder / "bin/cee")
    engine = start_engine(wait=False, prefix=host.as_member, DOCKER_CALL_TIMEOUT_MS=1000,
                          **host.settings)
    engine.wait_until_answers("/health")

    def sees_the_socket():
        return {process.name() for process in engine.processes()
                if Path(f"/proc/{process.pid}/root{host.socket}").exists()
                and process.pid != engine.pid("worker")}
    parts = {"nginx", "redis-server", "cee-request", "cee-stream", "cee-slot", "cee-heartbeat"}
    wait_for(lambda: parts <= {process.name() for process in engine.processes()}
             and sees_the_socket() == {"cee-launcher"}, lambda: str(sees_the_socket()))
    for process in engine.processes("cee-slot") + engine.processes("cee-request"):
        wait_for(lambda: int(proc_status(process)["CapPrm"][0], 16) == 0, "no capabilities")
    engine.submit(language="bash", code="true")


@pytest.mark.parametrize("command", ["serve", "api", "worker", "redis"])
def test_without_user_namespaces_it_refuses_and_says_what_to_do(host, command):
    # The kernel gives none to a process in a chroot, so the host's settings need not change.
    (host.folder / "root").mkdir()
    in_chroot = ["unshare", "--mount", "sh", "-c", 'mount --rbind / "$0" && exec chroot "$0" "$@"',
                 host.folder / "root"]
    done = host.cee([*in_chroot, *host.as_member], command)
    assert done.returncode == 78
    assert "cannot use a user namespace" in done.stderr and "start cee as root" in done.stderr


def test_another_path_to_the_socket_in_a_folder_that_the_parts_need_is_refused(host):
    (host.folder / "state/mounted").mkdir()
    with_mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" "$0/state/mounted" && '
                  'exec "$@"', host.folder]
    assert "may lead to the socket" in host.cee([*with_mount, *host.as_member], "api").stderr
    assert "may lead to the socket" in host.cee(
        host.as_member, "api", REDIS_URL=f"unix://{host.folder}/daemon/redis.sock").stderr
    assert "your home" in host.cee(host.as_member, "api", CEE_STATE_DIR=host.folder / "home").stderr
    assert "DOCKER_FILES_DIR" in host.cee(host.as_member, "worker",
                                          DOCKER_FILES_DIR=host.folder / "state/mounted").stderr
    os.link(host.socket, host.folder / "state/hard-link")
    assert "may lead to the socket" in host.cee(host.as_member, "api").stderr


def test_the_group_docker_counts_before_the_daemon_has_started(host):
    host.socket.unlink()
    member = [*host.as_member[:-1], f"--groups={grp.getgrnam('docker').gr_gid}"]
    ways = host.open_ways(member, *member, host.folder / "bin/cee", "redis")
    assert not ways["a start-up file"]
    assert host.open_ways(host.as_member, *host.as_member, host.folder / "bin/cee",
                          "redis")["a start-up file"]


@pytest.mark.slow
def test_confined_parts_reach_postgres(host, start_engine, monkeypatch):
    monkeypatch.setattr(harness.engine, "CEE", host.folder / "bin/cee")
    with Postgres() as postgres:
        engine = start_engine(wait=False, prefix=host.as_member, DATABASE_URL=postgres.url,
                              DOCKER_CALL_TIMEOUT_MS=1000, **host.settings)
        wait_for(lambda: "writing the history" in engine.log(), engine.log)
        engine.stop()


def test_confined_parts_reach_a_blob_folder_elsewhere(host, start_engine, monkeypatch):
    monkeypatch.setattr(harness.engine, "CEE", host.folder / "bin/cee")
    engine = start_engine(wait=False, prefix=host.as_member, APP_MODE="api",
                          BLOB_URL=host.folder / "home/blobs", **host.settings)
    engine.wait_until_answers("/health")
    digest = upload(engine, b"input")["blob"]
    assert list(host.folder.glob(f"home/blobs/*/{digest}-*"))
