"""Accepting jobs in batches, and the time and memory of `cee batch`."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from engines import NATIVE, engine_for, hold_queue
from harness.engine import CEE, Engine, environment
from load import in_processes, timed_ms
from programs import ANSWER, Program, program
from report import Report, number, ratios, spread
from ways import bare
from wire import Connection

BATCH_JOBS = 100
CLIENT_COUNTS = (1, 8)
CORES = len(os.sched_getaffinity(0))


def accepted_per_second(engine: Engine, clients: int, size: int, jobs: int) -> float:
    """With a `size` of 1, by POST /submit."""
    job: dict[str, Any] = {"language": "bash", "code": "echo 42"}
    path, request = (("/submit", job) if size == 1
                     else ("/submit/batch", dict[str, Any](jobs=[job] * size)))
    body = json.dumps(request).encode()
    calls = jobs // size // clients

    def client(_: int) -> tuple[float, float]:
        api = Connection(engine.port)
        started = time.monotonic()
        for _ in range(calls):
            assert api.call("POST", path, body).count(b'"id"') == size
        return started, time.monotonic()
    starts, ends = zip(*in_processes(clients, client))
    return calls * size * clients / float(max(ends) - min(starts))


def accepting(report: Report) -> None:
    rows = []
    with engine_for(NATIVE, "bash", MAX_WORKERS=1) as engine:
        hold_queue(engine)
        for clients in CLIENT_COUNTS:
            singly, batched = zip(*(
                [accepted_per_second(engine, clients, size, report.size(4000, 800))
                 for size in (1, BATCH_JOBS)] for _ in range(report.size(5, 1))))
            rows.append((str(clients), spread(singly), spread(batched)))
            report.target(f"Jobs accepted each second in batches of {BATCH_JOBS} against singly "
                          f"(clients: {clients})", ratios(batched, singly), at_least=3)
    report.table("Jobs accepted each second", ("Clients", "Singly", f"In batches of {BATCH_JOBS}"),
                 rows)


def run_batch(engine: Engine, request: dict[str, Any], lines: int) -> tuple[float, float]:
    """Gives the seconds that `cee batch` took, and its peak of resident megabytes."""
    with tempfile.TemporaryDirectory() as name:
        requests, results = Path(name, "in.jsonl"), Path(name, "out.jsonl")
        with requests.open("w") as file:
            file.writelines(json.dumps(request | {"label": n}) + "\n" for n in range(lines))
        peak_kib = 0
        started = time.monotonic()
        process = subprocess.Popen([CEE, "batch", requests, "-o", results],
                                   env=environment(CEE_URL=engine.url), stdout=subprocess.DEVNULL)
        # The figure from wait4() would be this script's, from before the exec.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_kib = int((status.partition("VmHWM:")[2].split() or [str(peak_kib)])[0])
            time.sleep(0.02)
        seconds = time.monotonic() - started
        with results.open() as file:
            printed = [(result["label"], result["stdout"]) for result in map(json.loads, file)]
    assert printed == [(n, ANSWER.decode()) for n in range(lines)]
    return seconds, peak_kib * 1024 / 1e6


def bare_seconds(job: Program, count: int) -> float:
    def core(_: int) -> None:
        run_once = bare(job)()
        for _ in range(count // CORES):
            timed_ms(run_once)
    started = time.monotonic()
    in_processes(CORES, core)
    return time.monotonic() - started


def run(report: Report) -> None:
    accepting(report)
    job, count = program("python"), report.size(1000, 100)
    with engine_for(NATIVE, "python") as engine:
        engine.run(**job.request)
        alone, batched = zip(*((bare_seconds(job, count), run_batch(engine, job.request, count)[0])
                               for _ in range(report.size(3, 1))))
    report.target(f"`cee batch` of {count:,} Python programs against the bare programs",
                  ratios(batched, alone), at_most=1.5)

    lines = report.size(100000, 1000)
    with engine_for(NATIVE, "bash") as engine:
        seconds, megabytes = run_batch(engine, program("bash").request, lines)
    report.target(f"Peak memory of `cee batch` for {lines:,} lines", [megabytes], at_most=30,
                  unit="MB")
    report.table("`cee batch` on the native backend", ("Programs", "Seconds", "Bare, seconds"),
                 [(f"{count:,} in Python", spread(batched), spread(alone)),
                  (f"{lines:,} in Bash", number(seconds), "")])
