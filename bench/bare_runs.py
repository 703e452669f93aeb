"""A program's runs outside cee, from its image's files, timed without its compilation."""

import resource
import time
from pathlib import Path
from typing import NamedTuple

from load import in_processes
from programs import Program
from ways import enter_root, spawn


class Times(NamedTuple):
    wall_ms: float
    cpu_ms: float


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bare_runs(job: Program, expected: bytes, count: int = 1) -> Times:
    """The total of `count` runs. Each writes into a pipe, which is read as soon as it has data."""
    def measure(_: int) -> Times:
        enter_root(job)
        Path(job.entry["filename"]).write_text(job.source)
        if job.compile_command:
            spawn(["sh", "-c", job.compile_command], job.env)
        argv = job.run_command.split()
        cpu_before, started = children_cpu_s(), time.perf_counter()
        outputs = [spawn(argv, job.env) for _ in range(count)]
        times = Times((time.perf_counter() - started) * 1000,
                      (children_cpu_s() - cpu_before) * 1000)
        for output in outputs:
            assert output == expected, f"the bare program printed {output[:200]!r}"
        return times
    return in_processes(1, measure)[0]
