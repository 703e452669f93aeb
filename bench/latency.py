"""One job at a time on an idle machine, and where its time goes."""

import statistics
import time
from datetime import datetime
from typing import Sequence

from contenders import BARE, BUBBLEWRAP, LANGUAGES, Figures, contenders, python_ratios, rows
from engines import DOCKER, GVISOR, NATIVE
from harness.engine import Engine
from load import latencies_ms
from programs import ANSWER, Program, program
from report import Report, number
from wire import Connection

# Enough for a pool to be refilled. Every way has the pause, since an idle core is slow to wake.
PAUSE_S = 0.4
GVISOR_PAUSE_S = 1.0
STEPS = ("Accept", "Queue", "Sandbox and worker", "Compile", "Run", "Store and deliver")


def pause_for(way: str) -> float:
    return GVISOR_PAUSE_S if way == GVISOR else PAUSE_S


def steps_ms(api: Connection, job: Program) -> Sequence[float]:
    """From the client's clock and the record's times, which are one clock on one host."""
    sent = time.time()
    result = api.json("POST", "/submit?wait=true", job.request)
    answered = time.time()
    assert result["stdout"] == ANSWER.decode(), result
    record = api.json("GET", f"/jobs/{result['id']}")
    created, started, finished = (
        datetime.strptime(record[name], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        for name in ("created_at", "started_at", "finished_at"))
    compiling = result.get("compile", {}).get("time_used", 0) / 1e9
    running = result["time_used"] / 1e9
    return [1000 * step for step in (
        created - sent, started - created, finished - started - compiling - running, compiling,
        running, answered - finished)]


def profile(name: str, engine: Engine, job: Program, count: int) -> Sequence[str]:
    api = Connection(engine.port)
    samples = []
    for _ in range(count):
        samples.append(steps_ms(api, job))
        time.sleep(pause_for(name))
    medians = (number(statistics.median(step)) for step in zip(*samples))
    return (f"{LANGUAGES[job.language]}; {name}", *medians)


def run(report: Report) -> None:
    figures: Figures = {}
    profiles = []
    for language in LANGUAGES:
        job = program(language)
        light = language == "python"
        with contenders(job) as (ways, engines):
            figures[language] = {name: [] for name in ways}
            for _ in range(report.size(5 if light else 2, 1)):
                for name, way in ways.items():
                    judged = light and name in (BARE, BUBBLEWRAP, NATIVE, DOCKER)
                    times = latencies_ms(way, report.size(7 if judged else 1, 1), pause_for(name))
                    figures[language][name].append(statistics.median(times))
            profiles += [profile(name, engine, job, report.size(5 if light else 1, 1))
                         for name, engine in engines.items() if light or name in (NATIVE, DOCKER)]

    report.table("Milliseconds from source to output", ("Way", *LANGUAGES.values()), rows(figures))
    report.table("Where a job's milliseconds go", ("Job", *STEPS), profiles)
    report.target("Docker, warm: median latency against the bare process",
                  python_ratios(figures, DOCKER, BARE), at_most=1.5)
    report.target("Native: median latency against bubblewrap",
                  python_ratios(figures, NATIVE, BUBBLEWRAP), at_most=1)
