"""How soon a job is answered over HTTP, against its toolchain called in the plain way."""

import dataclasses
import statistics
import time
from typing import NamedTuple

from engines import DOCKER, NATIVE, engine_for, sandbox_processes, short_name
from harness.engine import Engine, default_settings
from harness.images import image_id
from load import latencies_ms
from programs import SOURCES, Program, program
from report import Report, number, ratios, spread
from ways import bare, through

CPP = 'int main() { std::cout << 6 * 7 << "\\n"; }\n'
GPP = "g++ -std=gnu++20 -O2 solution.cpp && exec ./a.out"
DOTNET = "/opt/dotnet/dotnet"


class Case(NamedTuple):
    name: str
    language: str
    source: str
    plain_command: str
    target: float = 0.6
    # Long enough for the next runtime to be started.
    pause_s: float = 0.5


CASES = (
    Case("Python", "python", SOURCES["python"], "/usr/bin/python3 solution.py", 0.8),
    Case("Python with NumPy", "python-science", "import numpy\nprint(numpy.prod([6, 7]))\n",
         "/usr/bin/python3 solution.py"),
    Case("JavaScript", "javascript", "console.log(6 * 7);\n", "/usr/bin/node solution.js"),
    Case("Ruby", "ruby", "puts 6 * 7\n", "/usr/bin/ruby solution.rb"),
    Case("Java", "java", SOURCES["java"], "javac Solution.java && exec java Solution", pause_s=1.2),
    Case("Kotlin", "kotlin", "fun main() = println(6 * 7)\n",
         "java -jar /opt/kotlin/lib/kotlin-compiler.jar -kotlin-home /opt/kotlin solution.kt "
         "2>/dev/null && exec java -cp .:/opt/kotlin/lib/kotlin-stdlib.jar SolutionKt", pause_s=4),
    Case("C#", "csharp", "System.Console.WriteLine(6 * 7);\n",
         f"{DOTNET} /opt/dotnet/roslyn/csc.dll -nologo @/opt/dotnet/references.rsp solution.cs && "
         f"exec {DOTNET} exec --runtimeconfig /opt/dotnet/solution.runtimeconfig.json solution.exe",
         pause_s=1.5),
    Case("C++ with `<iostream>`", "cpp", f"#include <iostream>\n{CPP}", GPP),
    Case("C++ with `<bits/stdc++.h>`", "cpp", f"#include <bits/stdc++.h>\n{CPP}", GPP),
)


def plain(case: Case, job: Program) -> Program:
    """Without cee's wrappers, preloaded files and precompiled headers."""
    compiling, _, running = case.plain_command.rpartition(" && exec ")
    return dataclasses.replace(
        job, entry=job.entry | {"compile_command": compiling, "run_command": running},
        env={name: value for name, value in job.env.items() if name != "RUBYOPT"},
        hidden=["usr/include/**/*.gch"])


def pool_mb(engine: Engine) -> float:
    """The private memory of the processes in a Docker engine's sandboxes, and of their shims."""
    anonymous_kib = [int(line.split()[1]) for each in sandbox_processes(engine)
                     for line in open(f"/proc/{each.pid}/status") if line.startswith("RssAnon:")]
    return sum(anonymous_kib) / 1024


def measure(report: Report, case: Case) -> list[str]:
    job = program(case.language, case.source)
    with engine_for(NATIVE, case.language) as native, engine_for(DOCKER, case.language) as other:
        ways = {"bare": bare(plain(case, job)), NATIVE: through(native, job),
                DOCKER: through(other, job)}
        for engine in native, other:
            latencies_ms(through(engine, job), 1, case.pause_s)
        time.sleep(3 * case.pause_s)
        medians: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(report.size(3, 1)):
            for name, way in ways.items():
                count = report.size(5 if case.pause_s < 1 else 1, 1)
                medians[name].append(statistics.median(
                    latencies_ms(way, count, min(case.pause_s, 0.5) if name == "bare"
                                 else case.pause_s)))
    shares = {name: ratios(medians[name], medians["bare"]) for name in (NATIVE, DOCKER)}
    for name, values in shares.items():
        report.target(f"{case.name} against bare ({short_name(name)})", values,
                      at_most=case.target)
    return [case.name, spread(medians["bare"]), *(
        f"{number(statistics.median(medians[name]))} ({statistics.median(values):.2f} ×)"
        for name, values in shares.items())]


def idle_memory(report: Report, cases: list[Case]) -> None:
    """Every language that has a runtime has been asked for, and then nothing more."""
    with engine_for(DOCKER, *{case.language for case in cases}) as engine:
        for case in reversed(cases * 2):
            engine.run(language=case.language, code=case.source)
        time.sleep(15)
        report.target("The default pool's memory at rest", [pool_mb(engine)], unit="MB",
                      at_most=int(default_settings()["WARM_POOL_MEMORY_MB"]))


def run(report: Report) -> None:
    cases = [case for case in CASES if image_id(f"cee-{case.language}:latest")]
    if left_out := [case.name for case in CASES if case not in cases]:
        print(f"\nLeft out, since they are not built: {', '.join(left_out)}.")
    report.table("Milliseconds from source to result", ("Program", "Bare", "Native", "Docker"),
                 [measure(report, case) for case in cases])
    idle_memory(report, cases)
