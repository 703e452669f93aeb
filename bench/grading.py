"""What each further test of a job costs, beyond its program's own run."""

from bare_runs import bare_runs
from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine
from load import passing_job_ms
from programs import ANSWER, Program, program
from report import Report, ratios, spread

TESTS = 100


def graded_ms(engine: Engine, job: Program, count: int) -> float:
    request = job.request | {"tests": [{"expected_stdout": ANSWER.decode()}] * count}
    return passing_job_ms(engine, request, count)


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
