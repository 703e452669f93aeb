"""What a checker's or an interactor's own sandbox costs, against the same two programs bare."""

import os
import shutil
import time
from pathlib import Path
from typing import Any, Callable

from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine
from load import in_processes, passing_job_ms
from programs import Program, program
from report import Report, ratios, spread
from ways import enter_root, spawn

TESTS = 100
EXCHANGES = 100_000
ACCEPTED = 42

SQUARES = """#include <iostream>
int main() {
  long n; std::cin >> n;
  for (long i = 0; i < 1000; i++) std::cout << n + i * i << '\\n';
}
"""
CHECKER = """#include <fstream>
#include <iostream>
int main(int, char **argv) {
  long n, x; std::ifstream(argv[1]) >> n;
  for (long i = 0; i < 1000; i++) if (!(std::cin >> x) || x != n + i * i) return 43;
  return 42;
}
"""
DOUBLER = """#include <iostream>
int main() { for (long n; std::cin >> n && n >= 0;) std::cout << 2 * n << std::endl; }
"""
INTERACTOR = """#include <fstream>
#include <iostream>
int main(int, char **argv) {
  long n, x; std::ifstream(argv[1]) >> n;
  for (long i = 0; i < n; i++) {
    std::cout << i << std::endl;
    if (!(std::cin >> x) || x != 2 * i) return 43;
  }
  std::cout << -1 << std::endl;
  return 42;
}
"""


def judged_ms(engine: Engine, job: Program, checker: dict[str, Any], inputs: list[int]) -> float:
    request = job.request | {"checker": checker, "timeout_ms": 60_000, "return_output": "failed",
                             "tests": [{"stdin": str(number)} for number in inputs]}
    return passing_job_ms(engine, request, len(inputs))


def start(name: str, env: dict[str, str], stdin: int, stdout: int) -> int:
    """Takes over both descriptors."""
    pid = os.posix_spawn(name, [name, "input", "answer", "./"], env, file_actions=[
        (os.POSIX_SPAWN_DUP2, stdin, 0), (os.POSIX_SPAWN_DUP2, stdout, 1)])
    os.close(stdin)
    os.close(stdout)
    return pid


def await_exit(pid: int, code: int) -> None:
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == code


def check_bare(env: dict[str, str]) -> None:
    output = os.open("output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    await_exit(start("./program", env, os.open("input", os.O_RDONLY), output), 0)
    await_exit(start("./checker", env, os.open("output", os.O_RDONLY),
                     os.open(os.devnull, os.O_WRONLY)), ACCEPTED)


def interact_bare(env: dict[str, str]) -> None:
    questions, answers = os.pipe(), os.pipe()
    interactor = start("./checker", env, answers[0], questions[1])
    await_exit(start("./program", env, questions[0], answers[1]), 0)
    await_exit(interactor, ACCEPTED)


def bare_ms(job: Program, checker: str, judge: Callable[[dict[str, str]], None],
            inputs: list[int]) -> float:
    """Without the compilations."""
    def measure(_: int) -> float:
        enter_root(job)
        for name, source in (("program", job.source), ("checker", checker)):
            Path(job.entry["filename"]).write_text(source)
            spawn(["sh", "-c", job.compile_command], job.env)
            shutil.move(job.run_command, name)
        started = time.perf_counter()
        for number in inputs:
            Path("input").write_text(str(number))
            judge(job.env)
        return (time.perf_counter() - started) * 1000
    return in_processes(1, measure)[0]


def run(report: Report) -> None:
    cases = (
        (f"{TESTS} tests with a checker", SQUARES, CHECKER, check_bare, list(range(TESTS)), 1.5),
        (f"{EXCHANGES:,} exchanges with an interactor", DOUBLER, INTERACTOR, interact_bare,
         [EXCHANGES], 2))
    rows = []
    for backend in (DOCKER, NATIVE):
        with engine_for(backend, "cpp", COMPILE_CACHE_MB=None) as engine:
            for name, source, checker_source, judge, inputs, target in cases:
                job = program("cpp", source, line_buffered=False)
                checker = {"language": "cpp", "code": checker_source,
                           "interactive": judge is interact_bare}
                judged_ms(engine, job, checker, [0])
                whole, least, bare = zip(*(
                    (judged_ms(engine, job, checker, inputs), judged_ms(engine, job, checker, [0]),
                     bare_ms(job, checker_source, judge, inputs))
                    for _ in range(report.size(15, 3))))
                rows.append((backend, name, spread(whole), spread(least), spread(bare)))
                report.target(f"{name} against the bare pair ({short_name(backend)})",
                              ratios(whole, bare), at_most=target)
    report.table("Milliseconds for a job with a checker or an interactor, both compiled already",
                 ("Backend", "Job", "All of it", "One least test", "Bare pair"), rows)
