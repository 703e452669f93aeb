"""The cost of accepting a job, and whether it grows with the queue."""

import collections
import re
import statistics
import subprocess
from pathlib import Path

from engines import NATIVE, SLEEPER, engine_for, hold_queue
from harness.engine import Engine
from report import Report, ratios, spread
from wire import Connection

DEEP, SHALLOW = 10000, 10
CONNECTIONS = 32


def requests_per_second(engine: Engine, path: str, seconds: int) -> float:
    script = ["-s", str(Path(__file__).with_name("post.lua"))] if path == "/submit" else []
    output = subprocess.run(
        ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", *script, engine.url + path],
        capture_output=True, text=True, check=True).stdout
    rate = re.search(r"Requests/sec: *([\d.]+)", output)
    assert rate and "Non-2xx" not in output and "Socket errors" not in output, output
    return float(rate[1])


def script_costs_us(engine: Engine, waiting: collections.deque[str], jobs: int) -> dict[str, float]:
    """
    Redis's own timing of each script that runs about once a job, at a steady depth: the running
    job is cancelled, so that the next is claimed, and another is submitted.
    """
    api = Connection(engine.port)
    engine.redis("SLOWLOG", "RESET")
    for _ in range(jobs):
        api.call("DELETE", f"/jobs/{waiting.popleft()}")
        engine.wait_status(waiting[0], "running")
        waiting.append(api.json("POST", "/submit", SLEEPER)["id"])
    costs = collections.defaultdict(list)
    for _id, _time, micros, command, *_ in engine.redis("SLOWLOG", "GET", -1):
        if command[0].upper() == "EVALSHA":
            costs[command[1]].append(micros)
    return {script: statistics.median(times) for script, times in costs.items()
            if len(times) >= jobs}


def fill(engine: Engine, depth: int) -> collections.deque[str]:
    api = Connection(engine.port)
    waiting = collections.deque([hold_queue(engine)])
    waiting.extend(api.json("POST", "/submit", SLEEPER)["id"] for _ in range(depth))
    assert engine.redis("LLEN", "cee:job_queue") == depth
    engine.redis("CONFIG", "SET", "slowlog-log-slower-than", 0, "slowlog-max-len", 100000)
    return waiting


def depth_ratios(report: Report) -> list[float]:
    """For each round, the ratio of the script that grew the most."""
    with (engine_for(NATIVE, "bash", MAX_WORKERS=1) as shallow,
          engine_for(NATIVE, "bash", MAX_WORKERS=1) as deep):
        queues = {shallow: fill(shallow, SHALLOW), deep: fill(deep, DEEP)}
        worst = []
        for _ in range(report.size(5, 1)):
            few, many = (script_costs_us(engine, waiting, report.size(60, 10))
                         for engine, waiting in queues.items())
            worst.append(max(many[script] / few[script] for script in few.keys() & many.keys()))
        return worst


def run(report: Report) -> None:
    rates: dict[str, list[float]] = {"/health": [], "/submit": []}
    with engine_for(NATIVE, "bash", MAX_WORKERS=1) as engine:
        hold_queue(engine)
        for _ in range(report.size(3, 1)):
            for path, measured in rates.items():
                measured.append(requests_per_second(engine, path, report.size(3, 1)))
    report.table(f"Requests per second, {CONNECTIONS} connections", ("Route", "Rate"),
                 [(f"`{path}`", spread(measured)) for path, measured in rates.items()])
    report.target("`/submit` against `/health`, requests per second",
                  ratios(rates["/submit"], rates["/health"]), at_least=0.5)
    report.target(f"Accepting, claiming and finishing with {DEEP:,} jobs waiting against {SHALLOW}",
                  depth_ratios(report), at_most=1.2)
