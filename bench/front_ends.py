"""What a job costs through each of the other APIs, and whether their waiters delay /health."""

import json
import statistics
import time
from typing import Any, Callable

from engines import NATIVE, engine_for, hold_queue
from harness.api import wait_parked
from harness.front_ends import FRONT_ENDS
from load import median_ms, timed_ms
from programs import SOURCES
from report import Report, ratios, spread
from ways import Job
from wire import Connection

OWN = "cee"
# Without line buffering a job gets no waiting runtime, and starts as the other APIs' jobs do.
OWN_REQUESTS: dict[str, dict[str, Any]] = {OWN: {}, "cee, fresh start": {"line_buffered": False}}
PAUSE_S = 0.05


def job_through(api: Connection, path: str, body: Any, stdout: Callable[[Any], str]) -> Job:
    return lambda: stdout(api.json("POST", path, body)).encode()


def latencies(report: Report) -> dict[str, list[float]]:
    """The APIs take turns job by job, so that the machine's drift falls on all alike."""
    source = SOURCES["python"]
    with engine_for(NATIVE, "python") as engine:
        api = Connection(engine.port)
        request = {"language": "python", "code": source}
        jobs = {name: job_through(api, "/submit?wait=true", request | more,
                                  lambda answer: str(answer["stdout"]))
                for name, more in OWN_REQUESTS.items()}
        jobs |= {name: job_through(api, other.path, other.body(source, ""), other.stdout)
                 for name, other in FRONT_ENDS.items()}
        medians: dict[str, list[float]] = {name: [] for name in jobs}
        for _ in range(report.size(5, 1)):
            times: dict[str, list[float]] = {name: [] for name in jobs}
            for _ in range(report.size(40, 5)):
                for name, job in jobs.items():
                    time.sleep(PAUSE_S)
                    times[name].append(timed_ms(job))
            for name, values in times.items():
                medians[name].append(statistics.median(values))
        return medians


def health_ms(api: Connection, count: int) -> float:
    def ask() -> None:
        assert api.call("GET", "/health") == b"OK"
    return median_ms(ask, count)


def health_ratios(report: Report, waiter_count: int) -> list[float]:
    """The waiters come from one address, as a Moodle server's do."""
    jobe = FRONT_ENDS["jobe"]
    body = json.dumps(jobe.body(SOURCES["python"], "")).encode()
    measured = []
    with engine_for(NATIVE, "python", "bash", MAX_WORKERS=1, SPARE_SLOTS=0,
                    FLOOD_LIMIT_CONNECTIONS=None) as engine:
        hold_queue(engine)
        api = Connection(engine.port)
        for _ in range(report.size(5, 1)):
            alone = health_ms(api, report.size(2000, 100))
            waiters = [Connection(engine.port) for _ in range(waiter_count)]
            for waiter in waiters:
                waiter.send("POST", jobe.path, body)
            wait_parked(engine, waiter_count)
            measured.append(health_ms(api, report.size(2000, 100)) / alone)
            for waiter in waiters:
                waiter.close()
            wait_parked(engine, 0)
    return measured


def run(report: Report) -> None:
    medians = latencies(report)
    report.table("Milliseconds for a waited Python job, by API", ("API", "Median"),
                 [(name, spread(values)) for name, values in medians.items()])
    for name in FRONT_ENDS:
        report.target(f"A waited job through {name}, against `/submit?wait=true`",
                      ratios(medians[name], medians[OWN]), at_most=1.1)
    count = report.size(1000, 100)
    report.target(f"`/health` beside {count:,} waiting Jobe requests, against none",
                  health_ratios(report, count), at_most=1.1)
