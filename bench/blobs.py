"""Tests whose data are blobs: their cost against a shell loop, and the memory that 1 GB takes."""

import contextlib
import hashlib
import random
import tempfile
import threading
import time
from pathlib import Path

import psutil

from engines import DOCKER, NATIVE, engine_for, short_name
from harness.blobs import upload
from harness.cluster import private_redis
from harness.engine import Engine
from harness.processes import peak_bytes
from load import SETTLE_S, in_processes, passing_job_ms
from programs import MIB, Program, program
from report import Report, number, ratios, spread
from ways import enter_root, spawn

TESTS = 100
INPUT_BYTES = 1_000_000
LARGE_BYTES = 1_000_000_000
SUM = """#include <cstdio>
int main() {
    long long sum = 0;
    for (int value; std::scanf("%d", &value) == 1;) sum += value;
    std::printf("%lld\\n", sum);
}
"""
SUPERVISOR = "cee-supervisor"
PARTS = ("nginx", "cee-blob", "cee-slot", "cee-launcher", SUPERVISOR)


def make_test(seed: int) -> tuple[bytes, bytes]:
    """The input and the answer. Each number takes ten bytes."""
    values = random.Random(seed).choices(range(10**8, 10**9), k=INPUT_BYTES // 10)
    return "".join(f"{value}\n" for value in values).encode(), f"{sum(values)}\n".encode()


def judged_ms(engine: Engine, job: Program) -> float:
    return passing_job_ms(engine, job.request | {"problem": "sum"}, TESTS)


def shell_loop_ms(job: Program, tests: list[tuple[bytes, bytes]]) -> float:
    """Without the compilation, which the engine has in its cache."""
    def measure(_: int) -> float:
        enter_root(job)
        Path(job.entry["filename"]).write_text(job.source)
        spawn(["sh", "-c", job.compile_command], job.env)
        for index, (stdin, answer) in enumerate(tests):
            Path(f"{index}.in").write_bytes(stdin)
            Path(f"{index}.ans").write_bytes(answer)
        loop = (f'for test in *.in; do {job.run_command} < "$test" > out && '
                'cmp out "${test%.in}.ans" || exit; done; echo passed')
        started = time.perf_counter()
        assert spawn(["sh", "-c", loop], job.env) == b"passed\n"
        return (time.perf_counter() - started) * 1000
    return in_processes(1, measure)[0]


def measure_speed(report: Report) -> None:
    job = program("cpp", SUM, line_buffered=False)
    tests = [make_test(seed) for seed in range(TESTS)]
    rows = []
    for backend in (DOCKER, NATIVE):
        with engine_for(backend, job.language) as engine:
            problem = {"tests": [
                {"stdin": upload(engine, stdin), "expected_stdout": upload(engine, answer)}
                for stdin, answer in tests]}
            engine.request("PUT", "/problems/sum", json=problem).raise_for_status()
            judged_ms(engine, job)
            judged, bare = zip(*((judged_ms(engine, job), shell_loop_ms(job, tests))
                                 for _ in range(report.size(15, 3))))
        rows.append((backend, spread(judged), spread(bare)))
        report.target(f"{TESTS} tests of 1 MB against a shell loop ({short_name(backend)})",
                      ratios(judged, bare), at_most=1.3)
    report.table(f"Milliseconds for a stored problem of {TESTS} tests and 100 MB",
                 ("Backend", "cee", "Shell loop"), rows)


def measure_redis(report: Report) -> None:
    """Small tests will do, since a job holds only their digests."""
    job = program("cpp", SUM)
    with engine_for(NATIVE, job.language) as engine:
        problem = {"tests": [
            {"stdin": upload(engine, b"%d\n" % n), "expected_stdout": upload(engine, b"%d" % n)}
            for n in range(TESTS)]}
        engine.request("PUT", "/problems/sum", json=problem).raise_for_status()
        store = private_redis(engine)
        job_id = engine.submit(**job.request, problem="sum", return_output="failed")

        def job_kb() -> float:
            return float(sum(store.memory_usage(key) or 0
                             for key in store.keys(f"*{job_id}")) / 1000)
        running = job_kb()
        assert engine.result(job_id)["passed"] == TESTS
        report.target(f"Redis's memory for a job that passes {TESTS} stored tests",
                      [max(running, job_kb())], at_most=100, unit="KB")


def write_large(path: Path) -> str:
    """Returns its digest."""
    block, digest = make_test(0)[0], hashlib.sha256()
    with path.open("wb") as file:
        for _ in range(LARGE_BYTES // len(block)):
            file.write(block)
            digest.update(block)
    return digest.hexdigest()


def watch(engine: Engine, stop: threading.Event, peaks: dict[tuple[str, int], int]) -> None:
    """Some processes end with their work, so their peaks are read meanwhile."""
    while not stop.wait(0.1):
        supervisors = [process for process in psutil.process_iter(["cmdline"])
                       if "".join(process.info["cmdline"] or []).lstrip("/") == SUPERVISOR]
        for process in {*engine.processes(), *supervisors}:
            with contextlib.suppress(psutil.Error, OSError, KeyError):
                name = SUPERVISOR if process in supervisors else process.name()
                peaks[name, process.pid] = peak_bytes(process)


def growth_mb(engine: Engine, path: Path, digest: str) -> list[float]:
    """
    For each of PARTS, the most that a process's peak is above its size at rest. Mapped pages count,
    and so does all of a process that was not there at rest.
    """
    request = {"language": "bash", "code": "exec cat", "return_output": "none"}
    engine.run(**request)
    time.sleep(SETTLE_S)
    idle = {process.pid: process.memory_info().rss for process in engine.processes()}
    stop, peaks = threading.Event(), dict[tuple[str, int], int]()
    watcher = threading.Thread(target=watch, args=(engine, stop, peaks))
    watcher.start()
    try:
        with path.open("rb") as file:
            engine.request("PUT", f"/blobs/{digest}", data=file).raise_for_status()
        with engine.get(f"/blobs/{digest}", stream=True) as answer:
            assert sum(map(len, answer.iter_content(MIB))) == LARGE_BYTES
        result = engine.run(**request, stdin={"blob": digest}, expected_stdout={"blob": digest})
        assert result["verdict"] == "ok", result
        time.sleep(SETTLE_S)
    finally:
        stop.set()
        watcher.join()
    grown = [(name, (peak - idle.get(pid, 0)) / 1e6) for (name, pid), peak in peaks.items()]
    return [max(size for name, size in grown if name == part) for part in PARTS]


def measure_memory(report: Report) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large"
        digest = write_large(path)
        for backend in (DOCKER, NATIVE):
            with engine_for(backend, "bash") as engine:
                growth = growth_mb(engine, path, digest)
            rows.append((backend, *map(number, growth)))
            report.target(f"A process's growth with a blob of 1 GB ({short_name(backend)})",
                          [max(growth)], at_most=32, unit="MB")
    report.table("MB above idle, while 1 GB is uploaded, downloaded, fed and compared",
                 ("Backend", *PARTS), rows)


def run(report: Report) -> None:
    measure_speed(report)
    measure_redis(report)
    measure_memory(report)
