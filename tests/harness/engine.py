"""A real engine, `cee serve`, with a port and a state folder of its own."""

import contextlib
import functools
import json
import os
import pwd
import random
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Optional, Sequence

import psutil

from harness.client import Client
from harness.wait import wait_for

ROOT = Path(__file__).resolve().parents[2]
CEE = Path(os.environ.get("CEE_BIN", ROOT / "build" / "cee")).resolve()
BACKEND = os.environ.get("SANDBOX_BACKEND") or "docker"
GVISOR = BACKEND == "docker" and os.environ.get("DOCKER_RUNTIME") == "runsc"
# The settings of a test that needs plain Docker, whichever backend the others run on.
RUNC = {"SANDBOX_BACKEND": "docker", "DOCKER_RUNTIME": None}

# The rest of the caller's environment stays out, so that its REDIS_URL or PORT is never used.
INHERITED = ("PATH", "HOME", "SANDBOX_BACKEND", "DOCKER_HOST", "DOCKER_RUNTIME", "CEE_USER",
             "NATIVE_ROOTFS_DIR", "CEE_IMAGE_BASE", "ASAN_OPTIONS", "UBSAN_OPTIONS")
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: ")


def free_port() -> int:
    """
    Below the kernel's own range, so that no outgoing connection takes it meanwhile. Of the test
    processes that run side by side, each draws from ports of its own.
    """
    process = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    processes = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    while True:
        port = random.SystemRandom().randrange(10000 + process, 32000, processes)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def environment(**settings: Any) -> dict[str, str]:
    """For a run of cee. True and False become words, and None unsets."""
    merged = {name: os.environ.get(name) for name in INHERITED} | settings
    return {name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in merged.items() if value is not None}


def cee(*args: Any, check: bool = True, stdin: str = "", timeout: float = 300,
        **settings: Any) -> subprocess.CompletedProcess[str]:
    """Runs a subcommand to its end."""
    done = subprocess.run([CEE, *map(str, args)], env=environment(**settings), input=stdin,
                          capture_output=True, text=True, timeout=timeout)
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    assert not check or done.returncode == 0, f"cee {args}: {done.stdout}{done.stderr}"
    return done


def commands() -> list[str]:
    return re.findall(r"^  ([a-z][a-z-]*)  ", cee("--help").stdout, re.MULTILINE)


@functools.cache
def table(name: str) -> Any:
    """One of the tables that are compiled into the program."""
    return json.loads(cee("tables", name).stdout)


def default_settings() -> dict[str, str]:
    rows = (line.partition("\t")[0].partition("=") for line in cee("settings").stdout.splitlines())
    return {name: default for name, _, default in rows}


def service_account() -> pwd.struct_passwd:
    """The account that the unprivileged parts run as."""
    return pwd.getpwnam(os.environ.get("CEE_USER", "cee"))


def shipped_languages(*ids: str) -> dict[str, Any]:
    """Entries of languages.json: those named, or all."""
    entries = json.loads((ROOT / "languages.json").read_text())
    return {name: entries[name] for name in ids or entries}


def write_languages(folder: Path, languages: dict[str, Any]) -> Path:
    """Returns the value for LANGUAGES_CONFIG."""
    path = folder / "languages.json"
    path.write_text(json.dumps(languages))
    return path


class Engine(Client):
    """
    Keyword arguments in capitals are settings. `languages` is the content of a languages.json,
    `prefix` a command that wraps cee (such as `ip netns exec NAME`), and `host` where it answers.
    `options` are those of `cee serve`. Requests carry the first of API_KEYS.
    """

    def __init__(self, *, languages: Optional[dict[str, Any]] = None, prefix: Sequence[str] = (),
                 host: str = "127.0.0.1", options: Sequence[str] = (), **settings: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cee-"))
        self.folder.chmod(0o755)
        self.settings: dict[str, Any] = {
            "PORT": free_port(), "CEE_STATE_DIR": self.folder / "state", "RATE_LIMIT_RPM": 0,
            "SHUTDOWN_GRACE_MS": 200, "API_PROCESSES": 4, "WARM_POOL_SIZE": 1,
            # Or hundreds of engines would each prove every language. Failed jobs get proofs.
            "PROOF_INTERVAL_MS": 3_600_000,
            # Or what Redis holds of a large job would change at some moment of the test.
            "BLOB_STORE_SHARED": False,
            # What a test or a benchmark sees of a compilation must not depend on those before it.
            "COMPILE_CACHE_MB": 0}
        if languages is not None:
            self.settings["LANGUAGES_CONFIG"] = write_languages(self.folder, languages)
        if settings.get("API_KEYS"):  # with keys, cee's default is every address
            self.settings["LISTEN_ADDRESS"] = "127.0.0.1"
        self.settings |= settings
        self.port = int(self.settings["PORT"])
        self.state_dir = Path(self.settings["CEE_STATE_DIR"])
        self.prefix = list(prefix)
        self.options = list(options)
        self.log_path = self.folder / "log"
        self.process: Optional[subprocess.Popen[bytes]] = None
        key = str(self.settings.get("API_KEYS") or "").split(",")[0]
        super().__init__(f"http://{host}:{self.port}", key or None)

    def __enter__(self) -> "Engine":
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, wait: bool = True) -> "Engine":
        """Waits for /ready; with APP_MODE=api for /health, and with APP_MODE=worker not at all."""
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.prefix, CEE, "serve", *self.options], env=environment(**self.settings),
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        path = {"api": "/health", "worker": None}.get(self.settings.get("APP_MODE", ""), "/ready")
        if wait and path:
            self.wait_until_answers(path)
        return self

    def wait_until_answers(self, path: str) -> None:
        def probe() -> bool:
            assert self.process and self.process.poll() is None, f"cee ended:\n{self.log()}"
            return self.answers(path)
        wait_for(probe, lambda: f"{path}:\n{self.log()[-4000:]}", timeout=120)

    def stop(self) -> None:
        """Stops it as an operator would. The state stays, and start() may follow."""
        if not self.process:
            return
        process, self.process = self.process, None
        process.terminate()
        try:
            process.wait(timeout=120)
        except subprocess.TimeoutExpired:
            process.kill()
            raise

    def close(self) -> None:
        self.stop()
        log = self.log()
        shutil.rmtree(self.folder, ignore_errors=True)
        report = SANITIZER_REPORT.search(log)
        assert not report, log[report.start():][:8000]

    def log(self) -> str:
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def pid(self, part: str) -> int:
        """Of "nginx", "redis", "api" or "worker"."""
        def probe() -> Optional[int]:
            with contextlib.suppress(FileNotFoundError, ValueError):
                return int((self.state_dir / f"{part}.pid").read_text())
            return None
        return wait_for(probe, f"{part}.pid")

    def processes(self, name: Optional[str] = None) -> list[psutil.Process]:
        """The processes under `cee serve`: all, or those with a name such as "cee-slot"."""
        assert self.process
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if name in (None, process.name()):
                    found.append(process)
        return found

    def cee(self, *args: Any, **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a subcommand with this engine's settings."""
        return cee(*args, **(self.settings | options))

    @property
    def redis_url(self) -> str:
        """For a second engine that joins this one."""
        return str(self.settings.get("REDIS_URL") or f"unix://{self.state_dir}/redis.sock")

    def redis(self, *command: Any) -> Any:
        """Sends one command to the private Redis."""
        done = subprocess.run(
            ["redis-cli", "-s", self.state_dir / "redis.sock", "--json", *map(str, command)],
            capture_output=True, text=True, errors="replace", timeout=60, check=True)
        if done.stdout.startswith("error:"):
            raise AssertionError(done.stdout)
        return done.stdout if command[0].upper() == "INFO" else json.loads(done.stdout)
