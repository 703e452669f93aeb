"""Sustained jobs per second, and the tail at half of full load."""

import os
import statistics
import time

from contenders import BARE, BUBBLEWRAP, CYCLE, LANGUAGES, Figures, contenders, python_ratios, rows
from engines import DOCKER, NATIVE
from load import jobs_per_second, paced_latencies_ms
from programs import program
from report import Report, percentile
from ways import Way

# As many as the engine has slots by default.
CLIENTS = min(10, 2 * len(os.sched_getaffinity(0)))
# For an engine to remove and replace its sandboxes before the next way is measured.
SETTLE_S = 1.5


def rate(report: Report, name: str, way: Way, light: bool) -> float:
    without_docker = name in (BARE, BUBBLEWRAP, NATIVE)
    ramp_s, window_s = (0.5, 3) if light and without_docker else (2, 4)
    measured = jobs_per_second(way, CLIENTS, ramp_s, report.size(window_s, 1))
    time.sleep(0.1 if without_docker else SETTLE_S)
    return measured


def tail(report: Report, way: Way, full_rate: float) -> float:
    times = paced_latencies_ms(way, 2 * CLIENTS, full_rate / 2, report.size(300, 50))
    return percentile(times, 0.99) / statistics.median(times)


def run(report: Report) -> None:
    figures: Figures = {}
    for language in LANGUAGES:
        light = language == "python"
        with contenders(program(language)) as (ways, _):
            figures[language] = {name: [] for name in ways}
            for _round in range(report.size(3 if light else 2, 1)):
                for name, way in ways.items():
                    figures[language][name].append(rate(report, name, way, light))
            if light:
                tails = [tail(report, ways[NATIVE], full) for full in figures[language][NATIVE]]

    report.table(f"Jobs per second, {CLIENTS} at once", ("Way", *LANGUAGES.values()), rows(figures))
    report.target("Docker: jobs per second against the plain cycle",
                  python_ratios(figures, DOCKER, CYCLE), at_least=2.5)
    report.target("Native: jobs per second against bubblewrap",
                  python_ratios(figures, NATIVE, BUBBLEWRAP), at_least=1.1)
    report.target("Native at half load: 99th percentile against the median", tails, at_most=3)
