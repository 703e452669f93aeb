"""A Docker daemon of a test's own, which it may freeze and kill."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil

from harness.control import docker_command
from harness.wait import wait_for


class DockerDaemon:
    """
    It starts with copies of the named images from the usual daemon. `config` is its daemon.json,
    and `prefix` a command that executes it.
    """

    def __init__(self, *images, config=None, prefix=()):
        self.prefix = prefix
        self.images = images
        self.folder = Path(tempfile.mkdtemp(prefix="cee-d-"))
        self.folder.chmod(0o711)  # for the root of a remapped container
        self.host = f"unix://{self.folder}/docker.sock"
        self.process = None
        (self.folder / "daemon.json").write_text(json.dumps(config or {}))

    def __enter__(self):
        try:
            self.start()
            with subprocess.Popen(docker_command("save", *self.images),
                                  stdout=subprocess.PIPE) as saved:
                self.docker("load", stdin=saved.stdout)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.thaw()
        self.start()
        for container in self.containers():
            self.docker("rm", "--force", container, check=False)
        self.process.terminate()
        self.process.wait(timeout=120)
        # A killed daemon can leave its containerd, a shim, a half-made container or a mount behind.
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if self._has_started(process):
                    process.kill()
        for mount in reversed(psutil.disk_partitions(all=True)):
            if mount.mountpoint.startswith(f"{self.folder}/"):
                subprocess.run(["umount", "--lazy", mount.mountpoint], check=False)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _has_started(self, process):
        paths = process.cmdline()
        if paths == ["runc", "init"]:
            paths = map(os.readlink, Path(f"/proc/{process.pid}/fd").iterdir())
        return any(path.startswith(f"{self.folder}/") for path in paths)

    def docker(self, *args, check=True, **options):
        return subprocess.run(["docker", "--host", self.host, *args], capture_output=True,
                              text=True, timeout=300, check=check, **options)

    def containers(self):
        return self.docker("ps", "--all", "--quiet").stdout.split()

    def start(self):
        """Does nothing if it runs."""
        wait_for(self._answers, lambda: (self.folder / "log").read_text()[-3000:], timeout=180,
                 interval=0.2)

    def _answers(self):
        # After a kill, a new daemon gives up if it finds the old one's containerd still dying.
        if self.process is None or self.process.poll() is not None:
            (self.folder / "pid").unlink(missing_ok=True)
            (self.folder / "exec/containerd/containerd.pid").unlink(missing_ok=True)
            with open(self.folder / "log", "ab") as log:
                self.process = subprocess.Popen(
                    [*self.prefix, "dockerd", "--config-file", self.folder / "daemon.json",
                     "--host", self.host,
                     "--data-root", self.folder / "data", "--exec-root", self.folder / "exec",
                     "--pidfile", self.folder / "pid", "--containerd-namespace", self.folder.name
                     .replace("_", "0"), "--bridge=none", "--iptables=false", "--ip6tables=false",
                     "--ip-forward=false", "--ip-masq=false", "--shutdown-timeout=1"],
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self.docker("version", check=False).returncode == 0

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        if self.process:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()
