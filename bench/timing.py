"""Upper bounds on time that users rely on: a run's own time, live output and recovery."""

import contextlib
import signal
import time
from typing import Iterator

import psutil

from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine
from harness.wait import wait_for
from report import Report

# Each prints the time every 300 ms, and never flushes.
CLOCKS = {
    "python": "import time\nfor _ in range(5):\n    print(time.time())\n    time.sleep(0.3)\n",
    "c": "#include <stdio.h>\n#include <time.h>\n#include <unistd.h>\n"
         "int main(void) { for (int i = 0; i < 5; i++) {\n"
         "  struct timespec t; clock_gettime(CLOCK_REALTIME, &t);\n"
         '  printf("%ld.%09ld\\n", t.tv_sec, t.tv_nsec); usleep(300000); } }\n',
}


def live_delays_ms(engine: Engine, language: str) -> list[float]:
    job_id = engine.submit(language=language, code=CLOCKS[language], live=True)
    delays = [(time.time() - float(line)) * 1000 for event in engine.events(job_id)
              if event.name == "stdout" for line in event.data["text"].split()]
    assert len(delays) == 5, delays
    return delays


@contextlib.contextmanager
def frozen_worker(engine: Engine) -> Iterator[psutil.Process]:
    """Gives its master. `cee serve` is frozen too, or it would replace a worker that is killed."""
    def kill(process: psutil.Process) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()

    assert engine.process
    master = psutil.Process(engine.pid("worker"))
    with contextlib.ExitStack() as undo:
        undo.callback(engine.process.send_signal, signal.SIGCONT)
        engine.process.send_signal(signal.SIGSTOP)
        for process in reversed(engine.processes()):
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.name().startswith("cee"):
                    undo.callback(kill, process)
                    process.suspend()
        yield master


def recovery_s(number: signal.Signals) -> float:
    """From a signal to a whole worker until its job runs on another."""
    with engine_for(NATIVE, "bash", APP_MODE="api") as front:
        joined = {"APP_MODE": "worker", "REDIS_URL": front.redis_url}
        with engine_for(NATIVE, "bash", **joined) as doomed:
            front.wait_until_answers("/ready")
            job_id = front.submit(language="bash", code="sleep 100")
            front.wait_status(job_id, "running")
            with engine_for(NATIVE, "bash", **joined), frozen_worker(doomed) as master:
                master.send_signal(number)
                started = time.monotonic()
                wait_for(lambda: int(front.record(job_id)["attempts"]) == 2, "a second attempt")
                return time.monotonic() - started


def run(report: Report) -> None:
    for backend in (DOCKER, NATIVE):
        name = short_name(backend)
        with engine_for(backend, "bash", "python", "c") as engine:
            slept = [engine.run(language="bash", code="sleep 0.3")["time_used"] / 1e6
                     for _ in range(report.size(5, 1))]
            report.target(f"time_used of `sleep 0.3` ({name})", slept, at_least=300, at_most=400,
                          unit="ms")
            report.target(f"Slowest live line, of Python and C ({name})",
                          [max(max(live_delays_ms(engine, language)) for language in CLOCKS)],
                          at_most=100, unit="ms")
    for state, number in (("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP)):
        report.target(f"A {state} worker's job runs elsewhere after", [recovery_s(number)],
                      at_most=15, unit="s")
