"""
The ways to run a program. A way is called once in a client's own process, and returns a function
that runs the program one time, from its source, and returns what it printed.
"""

import ctypes
import io
import os
import tarfile
from pathlib import Path
from typing import Callable, Sequence

from harness.control import docker_host
from harness.engine import Engine
from programs import MIB, Program
from wire import Connection

Job = Callable[[], bytes]
Way = Callable[[], Job]

CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


def spawn(argv: Sequence[str], env: dict[str, str], stdin: bytes = b"") -> bytes:
    """Lighter than subprocess, so that the baselines do not pay for Python."""
    (in_reader, in_writer), (out_reader, out_writer) = os.pipe(), os.pipe()
    os.write(in_writer, stdin)
    os.close(in_writer)
    pid = os.posix_spawnp(argv[0], list(argv), env, file_actions=[
        (os.POSIX_SPAWN_DUP2, in_reader, 0), (os.POSIX_SPAWN_DUP2, out_writer, 1)])
    os.close(in_reader)
    os.close(out_writer)
    with open(out_reader, "rb", buffering=0) as output:
        printed = output.readall()
    assert os.waitpid(pid, 0)[1] == 0, f"{argv} failed"
    return printed


def enter_root(program: Program) -> None:
    """Moves this process into the image's files, in /app, with mounts that end when it does."""
    libc = ctypes.CDLL(None, use_errno=True)

    def mount(source: str, target: Path, kind: str, flags: int) -> None:
        if libc.mount(source.encode(), bytes(target), kind.encode(), flags, None):
            raise OSError(ctypes.get_errno(), f"cannot mount {target}")

    if libc.unshare(CLONE_NEWNS):
        raise OSError(ctypes.get_errno(), "cannot make a mount namespace")
    mount("none", Path("/"), "", MS_REC | MS_PRIVATE)
    # PowerShell finds no file unless / is a mount.
    mount(str(program.root), program.root, "", MS_BIND)
    for name in ("app", "tmp"):
        mount("tmpfs", program.root / name, "tmpfs", 0)
    for pattern in program.hidden:
        for path in program.root.glob(pattern):
            mount("/dev/null", path, "", MS_BIND)
    for name in ("dev", "proc"):
        mount(f"/{name}", program.root / name, "", MS_BIND | MS_REC)
    os.chroot(program.root)
    os.chdir("/app")
    os.environ["PATH"] = program.env["PATH"]


def bare(program: Program) -> Way:
    def job() -> bytes:
        Path(program.entry["filename"]).write_text(program.source)
        return spawn(program.argv, program.env)

    def way() -> Job:
        enter_root(program)
        return job
    return way


def bubblewrap(program: Program) -> Way:
    argv = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL",
            "--ro-bind", str(program.root), "/", "--proc", "/proc", "--dev", "/dev",
            "--tmpfs", "/tmp", "--tmpfs", "/app", "--chdir", "/app",
            "--file", "0", f"/app/{program.entry['filename']}", *program.argv]
    return lambda: lambda: spawn(argv, program.env, program.source.encode())


def connect_to_docker() -> Connection:
    return Connection(docker_host().removeprefix("unix://"))


def source_archive(program: Program) -> bytes:
    archive = io.BytesIO()
    member = tarfile.TarInfo(f"tmp/{program.entry['filename']}")
    member.size = len(program.source.encode())
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(member, io.BytesIO(program.source.encode()))
    return archive.getvalue()


def docker_cycle(program: Program) -> Way:
    """Create, copy, attach, start, wait, inspect, remove: through the API, with cee's limits."""
    memory = max(program.entry["memory_mb"], program.entry.get("compile_memory_mb", 0)) * MIB
    archive = source_archive(program)
    config = {
        "Image": program.entry["image"], "Cmd": program.argv, "WorkingDir": "/tmp",
        "Env": [f"{name}={value}" for name, value in program.env.items()], "User": "65534",
        "HostConfig": {
            "NetworkMode": "none", "Memory": memory, "MemorySwap": memory, "CpuPeriod": 100000,
            "CpuQuota": 100000, "PidsLimit": 256, "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"]}}

    def job(docker: Connection) -> bytes:
        container = "/containers/" + docker.json("POST", "/containers/create", config)["Id"]
        attached = Connection(docker.address)
        try:
            docker.call("PUT", f"{container}/archive?path=/", archive)
            attached.send("POST", f"{container}/attach?stream=1&stdout=1&stderr=1")
            attached.head()
            docker.call("POST", f"{container}/start")
            printed = b""
            while header := attached.reader.read(8):
                printed += attached.reader.read(int.from_bytes(header[4:], "big"))
            docker.call("POST", f"{container}/wait")
            assert docker.json("GET", f"{container}/json")["State"]["ExitCode"] == 0, printed
            return printed
        finally:
            attached.close()
            docker.call("DELETE", f"{container}?force=1")

    def way() -> Job:
        docker = connect_to_docker()
        return lambda: job(docker)
    return way


def through(engine: Engine, program: Program) -> Way:
    """Over HTTP, from the submission to its result."""
    def way() -> Job:
        api, request = Connection(engine.port), program.request
        return lambda: str(api.json("POST", "/submit?wait=true", request)["stdout"]).encode()
    return way
