"""How long one tenant's small job takes while another takes all that it may, with no quota set."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterator

from engines import DOCKER, NATIVE, engine_for, short_name
from harness.api import OPERATOR_KEY, tenant
from harness.client import Client
from harness.cluster import offer
from harness.engine import Engine
from report import Report, spread

SMALL_JOB = {"language": "bash", "code": "sleep 0.02; echo served"}
LARGE_RESULT: dict[str, Any] = {"code": "head -c 8000000 /dev/urandom > out",
                                "output_files": ["out"]}
# Enough for the warm pool to be refilled.
PAUSE_S = 0.4


def small_job_s(client: Client) -> float:
    time.sleep(PAUSE_S)
    started = time.monotonic()
    response = client.post("/submit?wait=true", json=SMALL_JOB)
    assert response.status_code == 200 and response.json()["stdout"] == "served\n", response.text
    return time.monotonic() - started


def fill_storage(greedy: Client, engine: Engine) -> None:
    engine.cee("keys", "limits", "greedy", "--max-queued", 2, "--max-running", 1)
    while engine.metrics().get('cee_tenant_excess_bytes{tenant="greedy"}', 0) < 8_000_000:
        assert offer(greedy, **LARGE_RESULT).status_code in (202, 429, 503)
        time.sleep(0.05)


def fill_slots(greedy: Client, engine: Engine) -> None:
    for _ in range(int(engine.metrics()["cee_slots"])):
        job_id = greedy.submit(language="bash", code="sleep 4", tests=[{}] * 30)
        greedy.wait_status(job_id, "running")


def fill_queue(greedy: Client, _: Engine) -> None:
    while (response := offer(greedy, "sleep 100")).status_code == 202:
        pass
    assert response.json()["code"] == "queue_full", response.text


LOADS: dict[str, tuple[Callable[[Client, Engine], None], dict[str, Any]]] = {
    "Nothing": (lambda *_: None, {}),
    "Fills 256 MB of storage with 8 MB files": (fill_storage, {"MAX_STORED_MB": 256}),
    "Fills every slot with 30 tests that sleep": (fill_slots, {}),
    "Fills the queue of 10,000": (fill_queue, {"MAX_QUEUE_DEPTH": None}),
}


@contextlib.contextmanager
def two_tenants(backend: str, **settings: Any) -> Iterator[tuple[Engine, Client, Client]]:
    with engine_for(backend, "bash", API_KEYS=OPERATOR_KEY, **settings) as engine:
        greedy, modest = tenant(engine, "greedy"), tenant(engine, "modest")
        small_job_s(modest)
        yield engine, greedy, modest


def times_beside(load: str, backend: str, samples: int) -> list[float]:
    """All the while that the other tenant builds up its load, and `samples` more after that."""
    fill, settings = LOADS[load]
    with two_tenants(backend, **settings) as (engine, greedy, modest), \
            ThreadPoolExecutor(1) as pool:
        filling, times = pool.submit(fill, greedy, engine), []
        while not filling.done():
            times.append(small_job_s(modest))
        filling.result()
        return times + [small_job_s(modest) for _ in range(samples)]


def run(report: Report) -> None:
    rows, slowest = [], {DOCKER: 0.0, NATIVE: 0.0}
    for load in LOADS:
        rows.append([load])
        for backend in slowest:
            times = times_beside(load, backend, report.size(10, 2))
            rows[-1].append(spread([seconds * 1000 for seconds in times]))
            slowest[backend] = max(slowest[backend], *times)
    report.table("A 20 ms job beside another tenant, ms", ("The other tenant", *slowest), rows)
    for backend, seconds in slowest.items():
        report.target("A 20 ms job beside a tenant who fills the storage, the slots or the queue, "
                      f"at worst ({short_name(backend)})", [seconds], at_most=1, unit="s")
