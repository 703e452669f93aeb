"""The engines that are measured: every limit and the default durability, but no rate limit."""

from typing import Any

import psutil

from harness.control import containers_of, docker
from harness.engine import Engine, cee, shipped_languages
from ways import connect_to_docker

BACKENDS: dict[str, dict[str, Any]] = {
    "cee, native": {"SANDBOX_BACKEND": "native"},
    "cee, Docker": {"SANDBOX_BACKEND": "docker"},
    "cee, Docker, no pool": {"SANDBOX_BACKEND": "docker", "WARM_POOL_ENABLED": False},
    "cee, gVisor": {"SANDBOX_BACKEND": "docker", "DOCKER_RUNTIME": "runsc"},
}
NATIVE, DOCKER, _, GVISOR = BACKENDS
SLEEPER = {"language": "bash", "code": "sleep 590"}


def short_name(backend: str) -> str:
    return backend.removeprefix("cee, ")


def backends() -> list[str]:
    """Those that this host can run."""
    runtimes = connect_to_docker().json("GET", "/info")["Runtimes"]
    if "runsc" not in runtimes:
        print("\ngVisor is left out: the Docker daemon has no runtime runsc.")
    return [name for name in BACKENDS if name != GVISOR or "runsc" in runtimes]


def engine_for(backend: str, *languages: str, **settings: Any) -> Engine:
    """With a limit of ten minutes on bash, so that a `sleep` can hold the queue."""
    entries = shipped_languages(*languages)
    if "bash" in entries:
        entries["bash"]["timeout_ms"] = 600000
    if backend == NATIVE:
        cee("images", "export", *languages)
    defaults: dict[str, Any] = {
        "DOCKER_RUNTIME": None, "API_PROCESSES": None, "WARM_POOL_SIZE": None,
        "FLOOD_LIMIT_RPS": 0, "FLOOD_LIMIT_CONNECTIONS": 0, "MAX_QUEUE_DEPTH": 1000000}
    return Engine(languages=entries, **(defaults | BACKENDS[backend] | settings))


def sandbox_processes(engine: Engine) -> list[psutil.Process]:
    """Those in a Docker engine's sandboxes, and their shims."""
    pids = docker("inspect", "--format={{.State.Pid}}", *containers_of(engine, "status=running"))
    shims = [psutil.Process(int(pid)).parent() for pid in pids.split()]
    return [each for shim in shims if shim for each in (shim, *shim.children(True))]


def hold_queue(engine: Engine) -> str:
    """Fills an engine's only slot, and returns the job to cancel in order to free it."""
    job_id = engine.submit(**SLEEPER)
    engine.wait_status(job_id, "running")
    return job_id
