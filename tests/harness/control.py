"""Docker's client, and a container without the protections under test, as a control."""

import json
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any

from harness.engine import shipped_languages

PRIVATE_SOCKET = Path("/run/cee-docker/docker.sock")
SYSTEM_SOCKET = Path("/var/run/docker.sock")
IMAGE = shipped_languages("python")["python"]["image"]


def docker_host() -> str:
    """The daemon that cee chooses."""
    private = PRIVATE_SOCKET.exists() and not SYSTEM_SOCKET.exists()
    return os.environ.get("DOCKER_HOST") or f"unix://{PRIVATE_SOCKET if private else SYSTEM_SOCKET}"


def docker_command(*args: Any) -> list[str]:
    return ["docker", "--host", docker_host(), *map(str, args)]


def docker(*args: Any, check: bool = True, stdin: bytes = b"") -> str:
    done = subprocess.run(docker_command(*args), input=stdin, capture_output=True, timeout=300)
    assert not check or done.returncode == 0, f"docker {args[0]}: {done.stderr.decode()}"
    return done.stdout.decode()


def containers_of(instance: Any, *filters: str) -> set[str]:
    """The ids of the containers of an Engine or a Checkout, running or not."""
    filters = (f"label=cee.state_dir={instance.state_dir}", *filters)
    return set(docker("ps", "--all", "--quiet", *(f"--filter={each}" for each in filters)).split())


class Control:
    """
    Runs as root with a writable root, no seccomp filter and no CPU quota. It keeps namespaces of
    its own, and wide limits on memory, pids and its life, so that no probe can harm the host.
    """

    def __init__(self, *options: Any, network: str = "none") -> None:
        self.name = f"cee-control-{uuid.uuid4().hex[:12]}"
        self.options = ["--network", network, *options]
        self.clients: list[subprocess.Popen[str]] = []

    def __enter__(self) -> "Control":
        docker("run", "--detach", "--rm", "--pull=never", "--name", self.name,
               "--memory=1g", "--pids-limit=1000",
               "--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined",
               "--shm-size=256m", "--tmpfs=/tmp:size=256m", "--tmpfs=/app:size=256m",
               *self.options, IMAGE, "sh", "-c", "chmod 1777 /app; exec sleep 900")
        return self

    def __exit__(self, *_: object) -> None:
        docker("rm", "--force", self.name)
        for client in self.clients:
            client.communicate(timeout=60)

    def inspect(self) -> dict[str, Any]:
        return dict(json.loads(docker("inspect", self.name))[0])

    def run(self, code: str, *args: Any, stdin: str = "", user: int = 0) -> str:
        """Runs Python that must succeed, and returns what it printed."""
        return docker("exec", "--interactive", "--user", user, self.name, "python3", "-c", code,
                      *args, stdin=stdin.encode())

    def start(self, code: str, *args: Any, user: int = 0) -> "subprocess.Popen[str]":
        """Leaves it running until the container goes."""
        command = docker_command("exec", "--user", user, self.name, "python3", "-uc", code, *args)
        self.clients.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return self.clients[-1]
