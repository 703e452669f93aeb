"""How soon a CPU limit ends a run, and whether load changes the CPU time that is reported."""

import contextlib
import os
import time
from typing import Iterator

from bare_runs import bare_runs
from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine
from programs import Program, program
from report import Report, ratios, spread

# Each falls at another point of the CPU quota's period, which is 100 ms.
LIMITS_MS = (130, 500, 770)
# Each of argv[1] processes prints its number and its own CPU time, once a millisecond. They ignore
# the signal that announces the limit, so they also use up the time that is allowed for flushing.
SPINNERS = """#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int main(int argc, char **argv) {
  signal(SIGXCPU, SIG_IGN);
  int number = atoi(argv[1]);
  while (number > 1 && fork() == 0) number--;
  for (long printed_ms = 0;;) {
    for (volatile int i = 0; i < 10000; i++) {}
    long ms = clock() / (CLOCKS_PER_SEC / 1000);
    if (ms > printed_ms) dprintf(1, "%d %ld\\n", number, printed_ms = ms);
  }
}
"""
SPINNER_COUNTS = (1, 4)

STEPS, MULTIPLIER = 300000000, 6364136223846793005
FIXED_LOOP = f"""#include <stdio.h>
int main(void) {{
  unsigned long long product = 1;
  for (int i = 0; i < {STEPS}; i++) product *= {MULTIPLIER}ULL;
  printf("%llu\\n", product);
}}
"""
PRODUCT = f"{pow(MULTIPLIER, STEPS, 1 << 64)}\n"
NEIGHBOUR = {"language": "bash", "code": "while :; do :; done"}
# For sandboxes to start, or to be removed, before the loop runs.
SETTLE_S = 0.5


def overrun_ms(engine: Engine, limit_ms: int, processes: int) -> float:
    """By cee's figure or by the processes' own clocks, whichever is more."""
    result = engine.run(language="c", code=SPINNERS, args=[str(processes)], cpu_time_ms=limit_ms)
    assert (result["verdict"], result.get("limit")) == ("timeout", "cpu"), result
    last_printed = dict(line.split() for line in result["stdout"].splitlines())
    assert len(last_printed) == processes, result
    used_ms = result["cpu_time_used"] / 1e6
    assert used_ms >= limit_ms, result
    return float(max(used_ms, sum(map(int, last_printed.values()))) - limit_ms)


def measure_overrun(report: Report, backend: str) -> None:
    with engine_for(backend, "c", WARM_POOL_ENABLED=False) as engine:
        worst = [max(overrun_ms(engine, limit_ms, processes)
                     for limit_ms in LIMITS_MS for processes in SPINNER_COUNTS)
                 for _ in range(report.size(5, 1))]
    report.target(
        f"CPU time beyond `cpu_time_ms` before the kill, at worst ({short_name(backend)})",
        worst, at_most=50, unit="ms")


@contextlib.contextmanager
def other_slots_busy(engine: Engine) -> Iterator[None]:
    job_ids = [engine.submit(**NEIGHBOUR) for _ in engine.processes("cee-slot")[1:]]
    for job_id in job_ids:
        engine.wait_status(job_id, "running")
    yield
    for job_id in job_ids:
        assert engine.record(job_id)["status"] == "running", engine.record(job_id)
        engine.delete(f"/jobs/{job_id}")
        assert engine.result(job_id)["verdict"] == "cancelled"


def loop_cpu_ms(engine: Engine, job: Program) -> tuple[float, float]:
    """In cee, then bare. The bare figure shows how much of a change is the processor's own."""
    time.sleep(SETTLE_S)
    result = engine.run(**job.request, cpu_time_ms=5000)
    assert (result["verdict"], result["stdout"]) == ("ok", PRODUCT), result
    return result["cpu_time_used"] / 1e6, bare_runs(job, PRODUCT.encode()).cpu_ms


def idle_and_busy_ms(engine: Engine, job: Program) -> tuple[float, ...]:
    idle = loop_cpu_ms(engine, job)
    with other_slots_busy(engine):
        return idle + loop_cpu_ms(engine, job)


def measure_under_load(report: Report, backend: str, slot_cores: str) -> list[str]:
    job = program("c", FIXED_LOOP)
    with engine_for(backend, "c", "bash", SLOT_CORES=slot_cores, SPARE_SLOTS=0,
                    WARM_POOL_ENABLED=False) as engine:
        slots = len(engine.processes("cee-slot"))
        idle, bare_idle, busy, bare_busy = zip(*(idle_and_busy_ms(engine, job)
                                                 for _ in range(report.size(9, 1))))
    name = short_name(backend) + (", `SLOT_CORES`" if slot_cores else "")
    report.target(f"`cpu_time_used` with all slots busy, against idle ({name})", ratios(busy, idle),
                  at_least=0.9, at_most=1.1)
    return [name, str(slots), spread(idle), spread(busy), spread(ratios(bare_busy, bare_idle))]


def run(report: Report) -> None:
    for backend in (DOCKER, NATIVE):
        measure_overrun(report, backend)
    every_core = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    report.table("CPU time of a fixed loop",
                 ("Backend", "Slots", "Idle, ms", "All slots busy, ms", "Bare, busy against idle"),
                 [measure_under_load(report, backend, slot_cores)
                  for backend in (DOCKER, NATIVE) for slot_cores in ("", every_core)])
