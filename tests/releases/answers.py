"""Recording what an engine answers, and holding today's answers against a release's."""

import csv
import dataclasses
import io

from harness.client import parse_events

# These two gauges rise with the clock.
AGE_METRICS = ("cee_queue_oldest_seconds", "cee_outbox_lag_seconds")
# What differs between two runs of one job.
MEASUREMENTS = ("time_used", "cpu_time_used", "memory_used_bytes")


def read_metrics(text):
    samples = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: "an age" if name in AGE_METRICS else float(value) for name, _, value in samples}


def read_stats(stats):
    """The series' window moves with the clock, so only its steps with jobs in them are kept."""
    series = stats.pop("series")
    series |= series.pop("verdicts")
    steps = [dict(zip(series, values)) for values in zip(*series.values())]
    # The last step shows the present depth, if that is more than the stored one.
    del steps[-1]["queue_depth"]
    return stats | {"now": type(stats["now"]).__name__,
                    "series": [step for step in steps if step["finished"]]}


def read_body(path, response):
    kind = response.headers["Content-Type"].partition(";")[0]
    if response.status_code == 200 and path.endswith("/request"):
        return response.content.decode()
    if kind == "text/event-stream":
        return [dataclasses.asdict(event) for event in parse_events([response.content])]
    if kind == "text/csv":
        return list(csv.DictReader(io.StringIO(response.content.decode())))
    if path == "/metrics" and response.status_code == 200:
        return read_metrics(response.text)
    if path.startswith("/dashboard/stats"):
        return read_stats(response.json())
    return response.json() if kind == "application/json" else response.text


def ask(engine, key, question):
    """`question` is a path to GET, or a command line that starts with "cee"."""
    if question.startswith("cee "):
        return engine.cee(*question.split()[1:]).stdout
    response = engine.with_key(key).get(question)
    return {"status": response.status_code, "type": response.headers["Content-Type"],
            "body": read_body(question, response)}


def without_measurements(value):
    if isinstance(value, list):
        return [without_measurements(item) for item in value]
    if isinstance(value, dict):
        return {name: without_measurements(item) for name, item in value.items()
                if name not in MEASUREMENTS}
    return value


def differences(released, today, where=""):
    """Lists what `today` has lost or changed. It may have more fields, but not more items."""
    if isinstance(released, dict) and isinstance(today, dict):
        return [line for name, value in released.items() for line in (
            differences(value, today[name], f"{where}.{name}") if name in today
            else [f"{where}.{name} is missing"])]
    if isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        return [line for index, pair in enumerate(zip(released, today))
                for line in differences(*pair, f"{where}[{index}]")]
    if released == today and isinstance(released, bool) == isinstance(today, bool):
        return []
    return [f"{where} was {released!r:.300}, and is {today!r:.300}"]
