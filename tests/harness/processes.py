"""Finding an engine's processes, reading their state, and signalling them."""

import contextlib
import signal
import uuid
from pathlib import Path

import psutil

from harness.wait import wait_for


def tree(engine, part):
    """The process of "nginx", "redis", "api" or "worker", and its children."""
    def probe():
        with contextlib.suppress(psutil.NoSuchProcess):
            master = psutil.Process(engine.pid(part))
            return [master, *master.children()] if master in engine.processes() else None
    return wait_for(probe, part)


def new_mark() -> str:
    """An argument by which a program's processes can be found."""
    return f"mark-{uuid.uuid4().hex}"


def marked_processes(mark: str) -> list[psutil.Process]:
    """Those that the host can see, which under gVisor is none."""
    return [process for process in psutil.process_iter(["cmdline"])
            if mark in (process.info["cmdline"] or ())
            and "docker" not in process.info["cmdline"][0]]


def proc_status(process: psutil.Process) -> dict[str, list[str]]:
    rows = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (row.partition(":") for row in rows)}


def peak_bytes(process: psutil.Process) -> int:
    return int(proc_status(process)["VmHWM"][0]) * 1024


def network_sockets(process):
    # psutil 6 renamed this.
    return (getattr(process, "net_connections", None) or process.connections)("inet")


def send(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill(processes):
    send(processes, signal.SIGKILL)


def kill_slots(engine):
    kill(engine.processes("cee-slot"))


@contextlib.contextmanager
def frozen(processes):
    assert processes
    send(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        send(processes, signal.SIGCONT)
