"""Large bodies and answers: clients that send and read them by hand, and what the API holds."""

import contextlib
import json
import os
import socket
from pathlib import Path
from typing import Iterable, Optional

import psutil

from harness.api import send_raw
from harness.engine import Engine

MIB = 1024 * 1024


def large_body(size: int, code: str = "echo large") -> bytes:
    """A request of just that size, most of which is its stdin."""
    def body(stdin: str) -> bytes:
        return json.dumps({"language": "bash", "code": code, "stdin": stdin}).encode()
    return body("x" * (size - len(body(""))))


def send_head(engine: Engine, key: Optional[str], line: str, *headers: str) -> socket.socket:
    """`line` is such as "POST /submit". The body, if any, is the caller's to send."""
    lines = [f"{line} HTTP/1.1", "Host: localhost", *headers] + [f"X-API-Key: {key}"] * bool(key)
    return send_raw(engine, "\r\n".join([*lines, "", ""]).encode())


def open_files(processes: Iterable[psutil.Process], name_part: str) -> list[int]:
    """The sizes of the files that they have open, deleted or not, whose names hold `name_part`."""
    sizes = {}
    for process in processes:
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                name = os.readlink(link)
                if name_part in name:
                    status = link.stat()
                    # The descriptor may have been closed and used again meanwhile.
                    if os.readlink(link) == name:
                        sizes[status.st_ino] = status.st_size
    return list(sizes.values())


def nginx_disk_bytes(workers: Iterable[psutil.Process]) -> int:
    """nginx deletes a temporary file as soon as it has opened it, so no listing shows one."""
    return sum(open_files(workers, "(deleted)"))


def transfer_files(engine: Engine) -> list[int]:
    """The size of each body or answer that the transfer process holds."""
    return open_files(engine.processes("cee-transfer"), "memfd:transfer")
