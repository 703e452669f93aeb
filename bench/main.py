"""Runs the benchmark's sections. Each is a module with run(report), and a bounded time."""

import argparse
import importlib
import os
import platform
import resource
import signal
import sys
import time
from pathlib import Path

from report import Report

SECTIONS = ("answers", "latency", "throughput", "timing", "output", "grading", "blobs", "checkers",
            "cpu", "api", "streams", "tenants", "tenants_http", "storage", "memory", "languages",
            "history", "batches", "front_ends", "live_input")
SECTION_LIMIT_S = 900


def out_of_time(*_: object) -> None:
    raise TimeoutError(f"the section took more than {SECTION_LIMIT_S} s")


def describe_host() -> str:
    models = [line.partition(":")[2].strip() for line in
              Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    cgroups = "v2" if Path("/sys/fs/cgroup/cgroup.controllers").exists() else "v1"
    return (f"{len(os.sched_getaffinity(0))} cores of {(models or [platform.machine()])[0]}, "
            f"Linux {platform.release().partition('-')[0]}, cgroup {cgroups}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run")
    parser.add_argument("--quick", action="store_true", help="few samples: a check, not a figure")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")

    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    signal.signal(signal.SIGALRM, out_of_time)
    # So that the engines are stopped on the way out, as after Ctrl-C.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    report = Report(options.quick)
    print(describe_host(), flush=True)
    try:
        for name in options.sections or SECTIONS:
            started = time.monotonic()
            signal.alarm(SECTION_LIMIT_S)
            importlib.import_module(name).run(report)
            print(f"({name} took {time.monotonic() - started:.0f} s)", file=sys.stderr, flush=True)
    finally:
        report.print_targets()
    return 0


if __name__ == "__main__":
    sys.exit(main())
