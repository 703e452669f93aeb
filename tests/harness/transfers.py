"""Large bodies and answers: clients that send and read them by hand, and what the API holds."""

import contextlib
import json
import os
import re
import resource
import socket
from pathlib import Path
from typing import Iterable, Optional

import psutil

from harness.api import send_raw
from harness.engine import Engine

MIB = 1024 * 1024
TEMPORARY_FILE = r"/\d{10} \(deleted\)$"


def allow_many_descriptors() -> None:
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))


def large_body(size: int, code: str = "echo large") -> bytes:
    """A request of just that size, most of which is its stdin."""
    def body(stdin: str) -> bytes:
        return json.dumps({"language": "bash", "code": code, "stdin": stdin}).encode()
    return body("x" * (size - len(body(""))))


def send_head(engine: Engine, key: Optional[str], line: str, *headers: str) -> socket.socket:
    """`line` is such as "POST /submit". The body, if any, is the caller's to send."""
    lines = [f"{line} HTTP/1.1", "Host: localhost", *headers] + [f"X-API-Key: {key}"] * bool(key)
    return send_raw(engine, "\r\n".join([*lines, "", ""]).encode())


def open_files(processes: Iterable[psutil.Process], pattern: str) -> list[int]:
    """The sizes of the files that they have open, deleted or not, whose names match `pattern`."""
    sizes = {}
    for process in processes:
        links: list[Path] = []
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            links = list(Path(f"/proc/{process.pid}/fd").iterdir())
        for link in links:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                name = os.readlink(link)
                if re.search(pattern, name):
                    status = link.stat()
                    # The descriptor may have been closed and used again meanwhile.
                    if os.readlink(link) == name:
                        sizes[status.st_ino] = status.st_size
    return list(sizes.values())


def nginx_disk_bytes(workers: Iterable[psutil.Process]) -> int:
    """nginx deletes a temporary file as soon as it has opened it, so no listing shows one."""
    return sum(open_files(workers, TEMPORARY_FILE))


def transfer_files(engine: Engine) -> list[int]:
    """The size of each body or answer that the transfer process holds."""
    return open_files(engine.processes("cee-transfer"), "memfd:transfer")
