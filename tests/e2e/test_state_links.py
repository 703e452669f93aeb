"""The account of the parts can add names to the state folder. Root follows none of them."""

import contextlib
import fcntl
import os
import shutil
import socket
import subprocess

import pytest

from harness.engine import ROOT, cee, environment, free_port, service_account
from harness.host import as_service, open_folder
from harness.needs import require_stack
from harness.wait import wait_for

FILES = ["serve.pid", "api.pid", "nginx.pid", "redis.pid", "api.pid.new", "serve.log",
         "serve.log.1", "request.sock", "stream.sock", "nginx"]


class Site:
    """A state folder as the first release left it, beside files of root's that must not change."""

    def __init__(self, folder):
        self.folder = folder
        self.state = folder / "state"
        self.state.mkdir()
        os.chown(self.state, 0, service_account().pw_gid)
        self.state.chmod(0o1771)
        self.canaries = folder / "canaries"
        self.canaries.mkdir(mode=0o755)
        for name in FILES:
            (self.canaries / name).write_text("canary\n")
        self.before = self.look()

    def look(self):
        return {path: (status.st_uid, status.st_gid, status.st_mode,
                       path.is_file() and path.read_text())
                for path in [self.canaries, *self.canaries.iterdir()] for status in [path.lstat()]}

    def plant(self, kind, name):
        if kind == "hard link":  # by root, since most kernels forbid it to others
            os.link(self.canaries / name, self.state / name)
            return
        as_service({"link": 'ln -s "$1/$2" "$3"', "folder link": 'ln -s "$1" "$3"',
                    "fifo": 'mkfifo "$3"', "file": 'echo 1 >"$3"',
                    "folder": 'mkdir -p "$3/run"; ln -s "$1" "$3/web"; ln -s "$1" "$3/run/body"',
                    }[kind], self.canaries, name, self.state / name)

    def refusal(self, command, **settings):
        done = cee(command, check=False, timeout=20, PORT=free_port(), APP_MODE="api",
                   **{"CEE_STATE_DIR": self.state} | settings)
        assert done.returncode != 0
        return done.stderr


@pytest.fixture
def site():
    require_stack()
    with open_folder() as folder:
        made = Site(folder)
        yield made
        assert made.look() == made.before


@pytest.mark.parametrize("kind", ["link", "folder link", "hard link", "fifo", "file", "folder"])
def test_whatever_is_planted_is_replaced(site, start_engine, kind):
    for name in FILES:
        site.plant(kind, name)
    engine = start_engine(APP_MODE="api", API_PROCESSES=1, CEE_STATE_DIR=site.state,
                          options=["--write-log"])
    wait_for(lambda: "serving on" in (site.state / "serve.log").read_text(), "the log")
    for name in "serve.pid", "api.pid", "serve.log", "nginx", "nginx/web", "nginx/nginx.conf":
        assert (site.state / name).lstat().st_uid == 0, name
    assert (site.state / "serve.pid").read_text() == f"{engine.process.pid}\n"


@pytest.mark.parametrize("command", ["serve", "redis"])
def test_a_link_in_place_of_the_data_folder_is_refused(site, command):
    site.plant("folder link", "redis")
    assert "redis must be a folder" in site.refusal(command)


@pytest.mark.parametrize("command, setting", [
    ("serve", "CEE_STATE_DIR"), ("serve", "CEE_RUN_DIR"), ("redis", "CEE_STATE_DIR"),
    ("api", "CEE_RUN_DIR")])
def test_a_path_that_the_account_can_redirect_is_refused(site, command, setting):
    as_service('cd "$1"; ln -s "$2" link; mkdir own', site.state, site.canaries)
    (site.state / "own/roots").mkdir()
    for path in "link", "link/below", "own/roots", "own/missing":
        assert "can replace" in site.refusal(command, **{setting: site.state / path})


def test_docker_mounts_no_file_from_a_folder_of_the_account(site):
    as_service('mkdir "$1"', site.state / "own")
    assert "can replace" in site.refusal(
        "worker", SANDBOX_BACKEND="docker", DOCKER_HOST=f"unix://{site.folder}/none",
        DOCKER_FILES_DIR=site.state / "own")


def test_roots_own_link_and_a_folder_of_the_account_both_serve(site, start_engine):
    as_service('mkdir "$1"', site.state / "own")
    (site.folder / "link").symlink_to("state/own")
    start_engine(APP_MODE="api", API_PROCESSES=1, CEE_STATE_DIR=site.folder / "link")
    assert as_service('mv "$1/nginx" "$1/moved"', site.state / "own", check=False).returncode
    assert as_service('mv "$1/own" "$1/moved"', site.state, check=False).returncode


def test_root_connects_through_no_link(site):
    with socket.socket(socket.AF_UNIX) as canary:
        canary.bind(str(site.folder / "canary.sock"))
        os.chmod(site.folder / "canary.sock", 0o600)
        canary.listen(16)
        canary.setblocking(False)
        for name in "request.sock", "stream.sock", "redis.sock":
            as_service('ln -s "$1" "$2"', site.folder / "canary.sock", site.state / name)
            site.refusal("doctor")
        site.plant("folder link", "redis")  # so that cee serve ends
        site.refusal("serve")
        assert "is a link" in site.refusal("dead-letters")
        with pytest.raises(BlockingIOError):
            canary.accept()

        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(site.state / "redis.sock"))
            canary.accept()[0].close()


def stop_instance(state):
    """What scripts/down does, but for releasing the private Docker daemon."""
    script = (f". {ROOT}/scripts/lib/common.sh; . scripts/lib/instance.sh; "
              "release_docker() { :; }; stop_instance; show_log")
    return subprocess.run(["bash", "-euc", script], env=environment(CEE_STATE_DIR=state),
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          timeout=120).stdout


def test_the_scripts_signal_only_the_instance_itself(site, start_engine):
    other = start_engine(APP_MODE="api", API_PROCESSES=1)
    others_file = other.state_dir / "serve.pid"
    pid_file = site.state / "serve.pid"
    for plant in [lambda: as_service('ln -s "$1" "$2"', others_file, pid_file),
                  lambda: as_service('cat "$1" >"$2"', others_file, pid_file),
                  lambda: shutil.copy(others_file, pid_file),
                  lambda: os.link(others_file, pid_file)]:
        plant()
        with pid_file.open() as held:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            assert "No cee is running" in stop_instance(site.state)
        pid_file.unlink()
    as_service('ln -s "$1" "$2"', other.state_dir, site.state / "link")
    assert "does not follow it" in stop_instance(site.state / "link")

    assert other.answers("/health")
    assert "Stopping cee" in stop_instance(other.state_dir)
    assert other.process.wait(60) == 0


def test_the_scripts_print_no_other_file_for_the_log(site):
    for kind in "link", "hard link":
        site.plant(kind, "serve.log")
        assert "canary" not in stop_instance(site.state)
        (site.state / "serve.log").unlink()
    shutil.copy(site.canaries / "serve.log", site.state)
    assert "canary" in stop_instance(site.state)
