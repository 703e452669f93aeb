"""What Redis takes of memory and of its disk while jobs keep MAX_STORED_MB full."""

import base64
import contextlib
import os
import time
from pathlib import Path
from typing import Any

import psutil

from engines import NATIVE, engine_for
from harness.cluster import offer, private_redis
from harness.processes import peak_bytes
from programs import MIB
from report import Report, number
from tenants import LARGE_RESULT

# Redis compresses what it rewrites, so the requests must not repeat themselves.
LARGE_REQUEST = {"stdin": base64.b64encode(os.urandom(6_000_000)).decode()}
LOADS: dict[str, dict[str, Any]] = {"8 MB results": LARGE_RESULT, "8 MB requests": LARGE_REQUEST}


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


def peaks_mb(job: dict[str, Any], max_stored_mb: int, turnovers: int) -> list[float]:
    """Offers jobs until so many times the setting has passed through Redis."""
    with engine_for(NATIVE, "bash", MAX_STORED_MB=max_stored_mb, MAX_WORKERS=4,
                    RESULT_TTL_SECONDS=max_stored_mb // 32) as engine:
        store = private_redis(engine)
        left, stored, disk = max_stored_mb * turnovers // 8, 0, 0
        while left or store.exists("cee:queued", "cee:running"):
            if left and offer(engine, **job).status_code == 202:
                left -= 1
            else:
                time.sleep(0.05)
            stored = max(stored, int(store.get("cee:stored") or 0))
            disk = max(disk, folder_bytes(engine.state_dir / "redis"))
        resident = peak_bytes(psutil.Process(engine.pid("redis")))
        return [size / MIB for size in (stored, store.info()["used_memory_peak"], resident, disk)]


def run(report: Report) -> None:
    rows, beyond_mb = [], []
    for max_stored_mb in (64, report.size(1024, 128)):
        for load, job in LOADS.items():
            peaks = peaks_mb(job, max_stored_mb, 6 if max_stored_mb == 64 else 3)
            rows.append([str(max_stored_mb), load, *(number(round(peak)) for peak in peaks)])
            beyond_mb.append(peaks[0] - max_stored_mb)
    report.table("Redis at its fullest, MiB", ("`MAX_STORED_MB`", "Jobs", "Stored", "`used_memory`",
                                               "Resident", "On disk"), rows)
    report.target("Stored beyond `MAX_STORED_MB`, for each of five slots", [max(beyond_mb) / 5],
                  at_most=12, unit="MiB")
