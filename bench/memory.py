"""The engine's own memory, at rest and after many jobs, and the truth of a job's peak."""

import time
from pathlib import Path

import psutil

from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine, shipped_languages
from load import in_processes, timed_ms
from programs import MIB, program
from report import Report, number
from ways import through

CLIENTS = 4
TOUCH_100_MIB = """#include <stdlib.h>
int main(void) {
  volatile char *memory = malloc(100 << 20);
  for (int i = 0; i < 100 << 20; i += 4096) memory[i] = 1;
}
"""


def own_processes(engine: Engine) -> list[psutil.Process]:
    """cee's, without nginx, Redis and the sandboxes."""
    assert engine.process
    master = psutil.Process(engine.process.pid)
    programs = {master.exe(), str(Path(master.exe()).with_name("cee-launcher"))}
    return [master] + [each for each in engine.processes() if each.exe() in programs]


def footprint(engine: Engine) -> tuple[float, int]:
    """Private megabytes and open descriptors, once the last sandboxes have gone."""
    time.sleep(3)
    processes = own_processes(engine)
    return (sum(each.memory_full_info().uss for each in processes) / 1e6,
            sum(each.num_fds() for each in processes))


def run_jobs(engine: Engine, count: int) -> None:
    way = through(engine, program("bash"))

    def client(_: int) -> None:
        job = way()
        for _ in range(count // CLIENTS):
            timed_ms(job)
    in_processes(CLIENTS, client)


def growth(report: Report, backend: str, warm_up: int, count: int) -> list[str]:
    """The pool is off, since its size at rest follows demand."""
    with engine_for(backend, "bash", WARM_POOL_ENABLED=False) as engine:
        run_jobs(engine, warm_up)
        megabytes, descriptors = footprint(engine)
        run_jobs(engine, count)
        megabytes_after, descriptors_after = footprint(engine)
    after = f"after {count:,} more jobs ({short_name(backend)})"
    report.target(f"Private memory {after}", [megabytes_after / megabytes], at_most=1.05)
    report.target(f"Descriptors gained {after}", [descriptors_after - descriptors], at_most=0,
                  unit="")
    return [backend, f"{warm_up:,}, then {count:,}",
            f"{number(megabytes)}, then {number(megabytes_after)}",
            f"{descriptors}, then {descriptors_after}"]


def run(report: Report) -> None:
    with engine_for(DOCKER, *shipped_languages(), WARM_POOL_ENABLED=False) as engine:
        engine.run(**program("bash").request)
        time.sleep(2)
        processes = {*own_processes(engine), *engine.processes()}
        report.target("Idle memory (PSS) of cee, its nginx and its Redis",
                      [sum(each.memory_full_info().pss for each in processes) / 1e6], at_most=50,
                      unit="MB")
    for backend in (DOCKER, NATIVE):
        with engine_for(backend, "c") as engine:
            peaks = [engine.run(language="c", code=TOUCH_100_MIB)["memory_used_bytes"] / MIB
                     for _ in range(report.size(3, 1))]
        report.target(f"Peak of a program that touches 100 MiB ({short_name(backend)})",
                      peaks, at_least=100, at_most=115, unit="MiB")
    report.table("cee's processes over many jobs", ("Backend", "Jobs", "Private MB", "Descriptors"),
                 [growth(report, NATIVE, report.size(1000, 200), report.size(20000, 400)),
                  growth(report, DOCKER, report.size(100, 20), report.size(300, 20))])
