"""One tenant's short job beside another's large bodies and slow readers, from one address."""

import contextlib
import json
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterator

import psutil

from engines import DOCKER, NATIVE, engine_for, short_name
from harness.api import HELLO, OPERATOR_KEY, read_head, tenant
from harness.client import Client
from harness.engine import Engine
from harness.transfers import MIB, large_body, nginx_disk_bytes, open_files, send_head
from report import Report, number

BODY_BYTES = 16 * MIB
PAUSE_S = 0.05

# Runs tenant A's load to its end, given the engine, A and the number of requests.
Load = Callable[[Engine, Client, int], str]


def submit(engine: Engine, client: Client, body: bytes) -> tuple[int, str]:
    with send_head(engine, client.key, "POST /submit", f"Content-Length: {len(body)}") as sender:
        sender.sendall(body)
        answer = read_head(sender)
        return answer.status, json.load(answer).get("id", "")


def bodies_at_once(engine: Engine, client: Client, count: int) -> str:
    body = large_body(BODY_BYTES)
    with ThreadPoolExecutor(count) as pool:
        answers = list(pool.map(lambda _: submit(engine, client, body), range(count)))
    statuses = Counter(status for status, _ in answers)
    return ", ".join(f"{times} × {status}" for status, times in sorted(statuses.items()))


def slow_readers(engine: Engine, client: Client, count: int) -> str:
    """Each takes 4 KiB ten times a second, for five seconds."""
    _, job_id = submit(engine, client, large_body(BODY_BYTES))
    with contextlib.ExitStack() as stack:
        readers = [stack.enter_context(send_head(engine, client.key, f"GET /jobs/{job_id}/request"))
                   for _ in range(count)]
        assert all(reader.recv(4096).startswith(b"HTTP/1.1 200") for reader in readers)
        for _ in range(50):
            time.sleep(0.1)
            assert all(reader.recv(4096) for reader in readers)
    return f"{count} × 200"


def short_job_ms(client: Client) -> float:
    started = time.monotonic()
    assert client.run(**HELLO)["stdout"] == "hello\n"
    return (time.monotonic() - started) * 1000


def api_bytes(processes: list[psutil.Process]) -> int:
    """What they have for themselves, and their files in memory."""
    own = sum(info.rss - info.shared for info in map(psutil.Process.memory_info, processes))
    return int(own) + sum(open_files(processes, "memfd:transfer"))


@contextlib.contextmanager
def peaks(engine: Engine) -> Iterator[dict[str, int]]:
    nginx, api = engine.processes("nginx"), psutil.Process(engine.pid("api")).children()
    found = {"disk": 0, "memory": 0}
    done = threading.Event()

    def sample() -> None:
        while not done.wait(PAUSE_S):
            found["disk"] = max(found["disk"], nginx_disk_bytes(nginx))
            found["memory"] = max(found["memory"], api_bytes(api))
    with ThreadPoolExecutor(1) as pool:
        sampler = pool.submit(sample)
        try:
            yield found
        finally:
            done.set()
        sampler.result()


def measure(report: Report, backend: str, name: str, load: Load, count: int) -> list[str]:
    # Room for all of A's bodies, so that it is the HTTP tier that is measured.
    with engine_for(backend, "bash", API_KEYS=OPERATOR_KEY, MAX_STORED_MB=2048) as engine:
        a, b = tenant(engine, "a"), tenant(engine, "b")
        idle = [short_job_ms(b) for _ in range(10)]
        beside = []
        with peaks(engine) as peak, ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(load, engine, a, count)
            while not outcome.done():
                time.sleep(PAUSE_S)
                beside.append(short_job_ms(b))
    title = f"{count} {name}, {short_name(backend)}"
    report.target(f"B's slowest job beside {title}", [max(beside)], at_most=1000, unit="ms")
    figures = (statistics.median(idle), statistics.median(beside), max(beside),
               peak["disk"] / MIB, peak["memory"] / MIB)
    return [title, outcome.result(), *map(number, figures)]


def run(report: Report) -> None:
    loads = (("bodies of 16 MiB at once", bodies_at_once, report.size(64, 12)),
             ("slow readers of a 16 MiB request", slow_readers, report.size(60, 12)))
    report.table(
        "Tenant B's short job, from submission to result, beside tenant A's large transfers",
        ("Tenant A", "A's answers", "B idle, ms", "B's median, ms", "B's slowest, ms",
         "nginx's disk, MiB", "The API's memory, MiB"),
        [measure(report, backend, *load) for backend in (NATIVE, DOCKER) for load in loads])
