"""Clients, each a process, that run jobs and check every output."""

import multiprocessing
import statistics
import time
from multiprocessing.connection import Connection as Pipe
from typing import Any, Callable, TypeVar

from harness.engine import Engine
from programs import ANSWER
from ways import Job, Way
from wire import Connection

T = TypeVar("T")

# For the engine to remove a job's sandboxes and refill its pool before anything else is timed.
SETTLE_S = 1


def in_processes(count: int, work: Callable[[int], T]) -> list[T]:
    def child(index: int, pipe: Pipe) -> None:
        pipe.send(work(index))

    context = multiprocessing.get_context("fork")
    clients = []
    for index in range(count):
        reader, writer = context.Pipe(duplex=False)
        process = context.Process(target=child, args=(index, writer), daemon=True)
        process.start()
        writer.close()
        clients.append((process, reader))
    answers = [reader.recv() for _, reader in clients]
    for process, _ in clients:
        process.join()
    return answers


def timed_ms(job: Job) -> float:
    started = time.perf_counter()
    printed = job()
    elapsed = time.perf_counter() - started
    assert printed == ANSWER, f"the program printed {printed!r}"
    return elapsed * 1000


def median_ms(call: Callable[[], object], count: int, pause_s: float = 0) -> float:
    times = []
    for _ in range(count):
        if pause_s:
            time.sleep(pause_s)
        started = time.perf_counter()
        call()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def passing_job_ms(engine: Engine, request: dict[str, Any], tests: int) -> float:
    """From the submission to the result of a job that must pass so many tests."""
    api = Connection(engine.port)
    started = time.perf_counter()
    result = api.json("POST", "/submit?wait=true", request)
    elapsed = time.perf_counter() - started
    api.close()
    assert (result["verdict"], result["passed"]) == ("ok", tests), result
    time.sleep(SETTLE_S)
    return elapsed * 1000


def latencies_ms(way: Way, count: int, pause_s: float) -> list[float]:
    """One job at a time, each after a pause. One more job comes first, and is not counted."""
    def client(_: int) -> list[float]:
        job = way()
        times = []
        for _ in range(count + 1):
            times.append(timed_ms(job))
            time.sleep(pause_s)
        return times[1:]
    return in_processes(1, client)[0]


def jobs_per_second(way: Way, clients: int, ramp_s: float, window_s: float) -> float:
    """
    Each client sends its next job as soon as it has the last result. The ramp empties any pool;
    a job that lies across an edge of the window counts by the share of it that is inside.
    """
    opens = time.monotonic() + ramp_s
    closes = opens + window_s

    def client(_: int) -> float:
        job = way()
        done = 0.0
        while (started := time.monotonic()) < closes:
            timed_ms(job)
            ended = time.monotonic()
            done += max(0, min(ended, closes) - max(started, opens)) / (ended - started)
        return done
    return sum(in_processes(clients, client)) / window_s


def paced_latencies_ms(way: Way, clients: int, per_second: float, count: int) -> list[float]:
    """Jobs at a steady rate. Each is timed from when it was due, so that a stall counts in full."""
    start = time.monotonic() + 0.2

    def client(index: int) -> list[float]:
        job = way()
        times = []
        for number in range(index, count, clients):
            due = start + number / per_second
            time.sleep(max(0, due - time.monotonic()))
            times.append((time.monotonic() - due) * 1000 + timed_ms(job))
        return times
    return [elapsed for times in in_processes(clients, client) for elapsed in times]
