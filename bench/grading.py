"""What each further test of a job costs, beyond its program's own run."""

import time

from bare_runs import bare_runs
from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine
from programs import ANSWER, Program, program
from report import Report, ratios, spread
from wire import Connection

TESTS = 100
# For the engine to remove a job's sandbox and refill its pool before anything else is timed.
SETTLE_S = 1


def graded_ms(engine: Engine, job: Program, count: int) -> float:
    request = job.request | {"tests": [{"expected_stdout": ANSWER.decode()}] * count}
    api = Connection(engine.port)
    started = time.perf_counter()
    result = api.json("POST", "/submit?wait=true", request)
    elapsed = time.perf_counter() - started
    api.close()
    assert (result["verdict"], result["passed"]) == ("ok", count), result
    time.sleep(SETTLE_S)
    return elapsed * 1000


def run(report: Report) -> None:
    job = program("cpp")
    rows = []
    for backend in (DOCKER, NATIVE):
        with engine_for(backend, job.language) as engine:
            graded_ms(engine, job, 1)
            many, one, bare = zip(*(
                (graded_ms(engine, job, TESTS), graded_ms(engine, job, 1),
                 bare_runs(job, ANSWER, TESTS).wall_ms) for _ in range(report.size(15, 3))))
        rows.append((backend, spread(many), spread(one), spread(bare)))
        report.target(
            f"{TESTS} tests against one test and {TESTS} bare runs ({short_name(backend)})",
            ratios(many, [sum(parts) for parts in zip(one, bare)]), at_most=1.25)
    report.table("Milliseconds for a job with tests",
                 ("Backend", f"{TESTS} tests", "One test", f"{TESTS} bare runs"), rows)
