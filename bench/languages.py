"""Hello world in every language that is built: against its default limits, and against bare."""

import ctypes
import os
import resource
import signal
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from engines import DOCKER, engine_for
from harness.engine import ROOT, Engine, shipped_languages
from harness.language_checks import content
from load import in_processes
from programs import MIB, program
from report import Report, number
from ways import enter_root
from wire import Connection

HELLO = "Hello, world!\n"
LANGUAGE_LIMIT_S = 600
PR_SET_CHILD_SUBREAPER = 36
# For the pool to be refilled.
PAUSE_S = 0.4


class Usage(NamedTuple):
    ms: float
    mb: float


# "compile", if the language has that step, "run", and "whole": from the source to the result.
Steps = dict[str, Usage]


def starter_path(language: str) -> Path:
    return next((ROOT / "images" / language / "starter").iterdir())


def in_cee(engine: Engine, language: str) -> Steps:
    path = starter_path(language)
    api, request = Connection(engine.port), {"language": language,
                                             "files": {path.name: content(path)}}
    time.sleep(PAUSE_S)
    started = time.perf_counter()
    result = api.json("POST", "/submit?wait=true", request)
    whole = Usage((time.perf_counter() - started) * 1000, 0)
    api.close()
    assert result["stdout"] == HELLO, result
    return {"whole": whole} | {
        name: Usage(step["time_used"] / 1e6, step["memory_used_bytes"] / MIB)
        for name, step in (("compile", result.get("compile")), ("run", result)) if step}


def run_bare(command: str, env: dict[str, str]) -> Usage:
    """
    A process's peak starts at the size of the one that began it. So a shell begins the command,
    and leaves it to this process, which lets it go ahead by closing a pipe.
    """
    gate, opener = os.pipe()
    script = '{ read -r _ <&9; eval "$0"; } >/tmp/printed & echo $! >/tmp/pid'
    shell = os.posix_spawn("/bin/sh", ["sh", "-c", script, command], env,
                           file_actions=[(os.POSIX_SPAWN_DUP2, gate, 9)])
    os.close(gate)
    os.waitpid(shell, 0)
    pid = int(Path("/tmp/pid").read_text())
    started = time.perf_counter()
    os.close(opener)
    _, status, usage = os.wait4(pid, 0)
    assert status == 0, f"{command} failed"
    return Usage((time.perf_counter() - started) * 1000, usage.ru_maxrss / 1024)


def bare(language: str, count: int) -> list[Steps]:
    """The entry's commands in the image's files, with no sandbox and no limit but the stack's."""
    source = starter_path(language).read_bytes()

    def measure(_: int) -> Steps:
        entry, stack_mb = job.entry, job.entry.get("stack_mb", 64)
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
        resource.setrlimit(resource.RLIMIT_STACK, (stack_mb * MIB, resource.RLIM_INFINITY))
        enter_root(job)
        Path(entry["filename"]).write_bytes(source)
        env = job.env | entry.get("env", {}) | {"CEE_STACK_MB": str(stack_mb),
                                                "CEE_INTERPRETER_ARG_COUNT": "0"}
        steps = {}
        time.sleep(PAUSE_S)
        if entry.get("compile_command"):
            steps["compile"] = run_bare(job.compile_command, env | {
                "CEE_MEMORY_MB": str(entry["compile_memory_mb"]), "TMPDIR": "/tmp"})
        steps["run"] = run_bare(job.run_command, env)
        assert Path("/tmp/printed").read_text() == HELLO, language
        return steps | {"whole": Usage(sum(step.ms for step in steps.values()), 0)}

    # A root is as large as its image, so none is kept.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as roots, mock.patch.dict(
            os.environ, NATIVE_ROOTFS_DIR=roots):
        job = program(language, source="unused")
        return [in_processes(1, measure)[0] for _ in range(count)]


def typical(runs: list[Steps]) -> Steps:
    """Without the first run, which reads the image from disk."""
    return {name: Usage(statistics.median(steps[name].ms for steps in runs[1:]),
                        statistics.median(steps[name].mb for steps in runs[1:]))
            for name in runs[0]}


def cells(ours: Steps, theirs: Steps) -> list[str]:
    columns = ("whole", 0), ("compile", 0), ("compile", 1), ("run", 0), ("run", 1)
    return [f"{number(ours[name][at])} ({number(theirs[name][at])})" if name in ours else ""
            for name, at in columns]


def built_languages(engine: Engine) -> dict[str, Any]:
    missing = [entry["id"] for entry in engine.get_json("/languages") if not entry["available"]]
    if missing:
        print(f"\nLeft out, since they are not built: {', '.join(missing)}.")
    return {name: entry for name, entry in shipped_languages().items() if name not in missing}


def over_or_worst(figures: dict[str, float], limit: float) -> list[str]:
    """The names of those over the limit, or else of the highest."""
    return ([name for name in figures if figures[name] > limit]
            or [max(figures, key=figures.__getitem__)])


def run(report: Report) -> None:
    rows, time_shares, memory_shares, against_bare = [], {}, {}, {}
    count = 1 + report.size(3, 1)
    # The section `answers` measures the runtimes.
    with engine_for(DOCKER, *shipped_languages(), WARM_RUNTIMES_ENABLED=False) as engine:
        for language, entry in built_languages(engine).items():
            # In place of the section's limit, since any number of languages may be built.
            signal.alarm(LANGUAGE_LIMIT_S)
            ours = typical([in_cee(engine, language) for _ in range(count)])
            for step in ours.keys() - {"whole"}:
                usage = ours[step]
                prefix, name = (("compile_", f"compiling {language}") if step == "compile"
                                else ("", language))
                time_shares[name] = usage.ms / entry[f"{prefix}timeout_ms"]
                memory_shares[name] = usage.mb / entry[f"{prefix}memory_mb"]
            theirs = typical(bare(language, count))
            rows.append((language, *cells(ours, theirs)))
            if "waiting_runtime_mb" not in entry:
                against_bare[language] = (ours["whole"].ms - 10) / theirs["whole"].ms

    report.table("Hello world at the default limits, on Docker (and bare)",
                 ("Language", "Answer, ms", "Compile, ms", "Compile, MB", "Run, ms", "Run, MB"),
                 rows)
    for name in over_or_worst(against_bare, 1.2):
        report.target(f"Hello world's answer, less 10 ms, against bare ({name})",
                      [against_bare[name]], at_most=1.2)
    for limit, shares in (("time", time_shares), ("memory", memory_shares)):
        for name in over_or_worst(shares, 0.5):
            report.target(f"Hello world's largest share of a {limit} limit ({name})",
                          [shares[name] * 100], at_most=50, unit="%")
