"""How soon a terminal echoes, and what idle terminals cost."""

import os
import statistics
import time

from engines import DOCKER, NATIVE, engine_for, hold_queue, sandbox_processes, short_name
from harness.engine import Engine
from harness.live import Session
from load import latencies_ms, median_ms
from programs import program
from report import Report, ratios, spread
from ways import through
from wire import Connection

TERMINALS = 32
PAUSE_S = 0.06
PROMPT = {"code": "while True: input('? ')", "terminal": True}


def echo_ms(engine: Engine, job_id: str, count: int) -> float:
    api, stream = Connection(engine.port), Connection(engine.port)
    stream.send("GET", f"/result/{job_id}")
    times = []
    for _ in range(count):
        word = os.urandom(6).hex().encode()
        time.sleep(PAUSE_S)
        started = time.perf_counter()
        api.send("POST", f"/jobs/{job_id}/stdin", word + b"\r")
        while word not in stream.reader.readline():
            continue
        times.append((time.perf_counter() - started) * 1000)
        assert api.head()[0] == 204
    stream.close()
    return statistics.median(times)


def submit_ms(engine: Engine, count: int) -> float:
    """The one slot is held, so these jobs only wait."""
    api, request = Connection(engine.port), {"language": "bash", "code": "echo 42"}
    return median_ms(lambda: api.json("POST", "/submit", request), count, PAUSE_S)


def echoing(report: Report, backend: str) -> list[str]:
    with engine_for(backend, "python", "bash", MAX_WORKERS=1, SPARE_SLOTS=0) as engine:
        hold_queue(engine)
        session = Session(engine, **PROMPT)
        session.expect("? ")
        count = report.size(20, 5)
        echoes, submits = zip(*((echo_ms(engine, session.id, count), submit_ms(engine, count))
                                for _ in range(report.size(5, 1))))
    report.target(f"A line's echo against a `/submit` ({short_name(backend)})",
                  ratios(echoes, submits), at_most=5)
    return [spread(echoes), spread(submits)]


def cpu_percent(engine: Engine, backend: str, seconds: float) -> float:
    """Of cee, its nginx, its Redis and its sandboxes, by the scheduler's own count."""
    processes = engine.processes()
    if backend == DOCKER:
        processes += sandbox_processes(engine)
    paths = [f"/proc/{each.pid}/task/{thread.id}/schedstat"
             for each in processes for thread in each.threads()]

    def used_ns() -> int:
        return sum(int(open(path).read().split()[0]) for path in paths)

    before = used_ns()
    time.sleep(seconds)
    return (used_ns() - before) / 1e7 / seconds


def idling(report: Report, backend: str) -> list[str]:
    seconds, rounds = report.size(15, 3), report.size(5, 1)
    with engine_for(backend, "python") as alone, engine_for(backend, "python") as beside:
        sessions = [Session(beside, **PROMPT) for _ in range(TERMINALS)]
        for session in sessions:
            session.expect("? ")
        time.sleep(8)
        percent = cpu_percent(beside, backend, seconds) - cpu_percent(alone, backend, seconds)
        job = program("python")
        without, among = zip(*([statistics.median(latencies_ms(through(engine, job), 5, 0.4))
                                for engine in (alone, beside)] for _ in range(rounds)))
        assert beside.metrics()["cee_interactive_jobs"] == TERMINALS
    name = f"{TERMINALS} idle terminals"
    report.target(f"A job's latency beside {name}, against none ({short_name(backend)})",
                  ratios(among, without), at_most=1.2)
    report.target(f"CPU that {name} add ({short_name(backend)})", [percent], at_most=2,
                  unit="% of a core")
    return [spread(without), spread(among)]


def run(report: Report) -> None:
    report.table("Milliseconds with live input",
                 ("Backend", "Echo", "`/submit`", "A job", f"Beside {TERMINALS} terminals"),
                 [(short_name(backend), *echoing(report, backend), *idling(report, backend))
                  for backend in (NATIVE, DOCKER)])
