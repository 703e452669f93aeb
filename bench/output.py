"""What it costs to print much: a program's time, and the memory of the slot that judges it."""

import contextlib
import re
import statistics
from pathlib import Path
from typing import Any

from bare_runs import bare_runs
from engines import DOCKER, NATIVE, engine_for, short_name
from harness.engine import Engine
from programs import Program, program
from report import Report, ratios, spread

BACKENDS = (DOCKER, NATIVE)
NAMES = {"c": "C", "cpp": "C++", "python": "Python", "java": "Java", "javascript": "JavaScript",
         "ruby": "Ruby"}
# Each prints the numbers below COUNT, one to a line, with its language's plainest statement.
PRINTERS = {
    "c": '#include <stdio.h>\n'
         'int main(void) { for (int i = 0; i < COUNT; i++) printf("%d\\n", i); }\n',
    "cpp": "#include <iostream>\n"
           "int main() { for (int i = 0; i < COUNT; i++) std::cout << i << '\\n'; }\n",
    "python": "for i in range(COUNT):\n    print(i)\n",
    "java": "public class Solution {\n  public static void main(String[] args) {\n"
            "    for (int i = 0; i < COUNT; i++) System.out.println(i);\n  }\n}\n",
    "javascript": "for (let i = 0; i < COUNT; i++) console.log(i);\n",
    "ruby": "COUNT.times { |i| puts i }\n",
}

# Blanks at a line's end do not count, so this output can pass against a short expected one. A slot
# holds the expected output whole, and 200 MB of that would hide what the comparison itself takes.
PADDED_LINES, PADDED_LINE_BYTES = 100000, 2000
PADDED_PRINTER = f"""#include <stdio.h>
int main(void) {{
  for (int i = 0; i < {PADDED_LINES}; i++) printf("%-{PADDED_LINE_BYTES - 1}d\\n", i);
}}
"""


def numbers(count: int) -> str:
    return "".join(f"{number}\n" for number in range(count))


def printer(language: str, count: int, line_buffered: bool) -> Program:
    return program(language, PRINTERS[language].replace("COUNT", str(count)), line_buffered)


def time_used_ms(engine: Engine, job: Program, expected: str) -> float:
    result = engine.run(**job.request, timeout_ms=60000, compare="exact",
                        tests=[{"expected_stdout": expected}])
    assert (result["verdict"], result["passed"]) == ("ok", 1), str(result)[:2000]
    return float(result["tests"][0]["time_used"] / 1e6)


def printing_ms(engines: dict[str, Engine], job: Program, expected: str) -> list[float]:
    """Bare, then on each of BACKENDS. The bare run is made between the two, next to both."""
    docker = time_used_ms(engines[DOCKER], job, expected)
    bare = bare_runs(job, expected.encode()).wall_ms
    return [bare, docker, time_used_ms(engines[NATIVE], job, expected)]


def measure_printing(report: Report, engines: dict[str, Engine], line_buffered: bool) -> None:
    lines = report.size(1000000, 200000)
    expected = numbers(lines)
    rows = []
    # By backend, then by language: a ratio for each round.
    measured: dict[str, dict[str, list[float]]] = {backend: {} for backend in BACKENDS}
    for language, name in NAMES.items():
        job = printer(language, lines, line_buffered)
        bare, *judged = zip(*(printing_ms(engines, job, expected)
                              for _ in range(report.size(5, 1))))
        for backend, times in zip(BACKENDS, judged):
            measured[backend][name] = ratios(times, bare)
        rows.append((name, spread(bare), *(spread(each[name]) for each in measured.values())))

    title = f"{lines:,} lines, " + ("line-buffered" if line_buffered else "not line-buffered")
    report.table(title, ("Language", "Bare, ms", *(f"{name}, ×" for name in BACKENDS)), rows)
    for backend, by_language in measured.items():
        name, worst = max(by_language.items(), key=lambda item: statistics.median(item[1]))
        report.target(
            f"{title}, against the bare program, at worst ({short_name(backend)}, {name})",
            worst, at_most=1.5 if line_buffered else 1.3)


def status_mb(pid: int, field: str) -> float:
    found = re.search(rf"^{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    assert found
    return int(found[1]) * 1024 / 1e6


def judge_padded_output(engine: Engine, expected: str) -> dict[str, Any]:
    result = engine.run(language="c", code=PADDED_PRINTER, timeout_ms=60000,
                        output_limit_bytes=PADDED_LINES * PADDED_LINE_BYTES,
                        tests=[{"expected_stdout": expected}])
    return dict(result["tests"][0])


def slot_growth_mb(backend: str) -> float:
    """In an engine of its own, since a slot may keep the memory that an earlier job freed."""
    with engine_for(backend, "c", MAX_WORKERS=1, SPARE_SLOTS=0, WARM_POOL_ENABLED=False) as engine:
        (slot,) = engine.processes("cee-slot")
        idle = status_mb(slot.pid, "VmRSS")
        right = judge_padded_output(engine, numbers(PADDED_LINES))
        peak = status_mb(slot.pid, "VmHWM")
        # A difference on the last line shows that the slot compares all of the output.
        wrong = judge_padded_output(engine, numbers(PADDED_LINES - 1) + "wrong\n")
    assert (right["verdict"], wrong["verdict"]) == ("ok", "wrong_answer")
    assert wrong["difference"]["line"] == PADDED_LINES, wrong["difference"]
    return peak - idle


def run(report: Report) -> None:
    # Without a pool, no sandbox is being started beside the program that is timed.
    with contextlib.ExitStack() as stack:
        engines = {name: stack.enter_context(engine_for(name, *NAMES, WARM_POOL_ENABLED=False))
                   for name in BACKENDS}
        # The first run reads the image from disk.
        for language in NAMES:
            printing_ms(engines, printer(language, 1, True), numbers(1))
        for line_buffered in (False, True):
            measure_printing(report, engines, line_buffered)
    for backend in BACKENDS:
        report.target(
            f"A slot's memory above idle, judging {PADDED_LINES * PADDED_LINE_BYTES / 1e6:.0f} MB "
            f"of output ({short_name(backend)})",
            [slot_growth_mb(backend) for _ in range(report.size(3, 1))], at_most=16, unit="MB")
