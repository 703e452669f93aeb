"""Metrics, and the dashboard's series."""

import json
import re

from harness.api import OPERATOR_KEY, tenant
from harness.cluster import bash, small, start_printing
from harness.engine import ROOT
from harness.openapi import named, validate
from harness.prometheus import ALERTS, promtool
from harness.wait import wait_for

ODD_NAME = 'a "b": \\ {é}'


def test_metrics_and_series_count_each_job(start_engine):
    engine = start_engine(**small(API_KEYS=OPERATOR_KEY, MAX_WORKERS=1, SPARE_SLOTS=0))
    promtool("check", "metrics", stdin=engine.get("/metrics").content)
    for outcome in ("completed", "failed", "oom", "timeout"):
        assert engine.metrics()[f'cee_jobs_total{{outcome="{outcome}"}}'] == 0

    odd = tenant(engine, ODD_NAME)
    running = start_printing(engine)
    ids = [bash(odd), bash(odd, "exit 1"), bash(odd, "sleep 9", timeout_ms=300)]
    busy = engine.metrics()
    assert [busy[f"cee_{name}"] for name in ("slots", "slots_busy", "queue_depth")] == [1, 1, 3]
    assert busy["cee_queue_oldest_seconds"] > 0
    wait_for(lambda: engine.redis("KEYS", "cee:stats:30:*:a*"), "a sample of the depth")
    engine.delete(f"/jobs/{running}")
    cpu_ns = sum(odd.result(job_id)["cpu_time_used"] for job_id in ids)

    promtool("check", "metrics", stdin=engine.get("/metrics").content)
    metrics = engine.metrics()
    label = 'tenant="a \\"b\\": \\\\ {é}"'
    expected = {
        'cee_jobs_total{outcome="completed"}': 2, 'cee_jobs_total{outcome="timeout"}': 1,
        'cee_jobs_total{outcome="failed"}': 1, "cee_slots_busy": 0, "cee_workers_ready": 1,
        'cee_language_jobs_total{language="bash",verdict="runtime_error"}': 1,
        f'cee_tenant_jobs_total{{{label},verdict="ok"}}': 1,
        "cee_job_execution_seconds_count": 4, "cee_job_queue_wait_seconds_count": 4,
        'cee_job_end_to_end_seconds_bucket{le="+Inf"}': 4}
    assert {name: metrics.get(name) for name in expected} == expected
    assert abs(metrics[f"cee_tenant_cpu_seconds_total{{{label}}}"] - cpu_ns / 1e9) < 1e-5
    assert metrics["cee_job_execution_seconds_sum"] > 0.3
    assert metrics['cee_job_execution_seconds_bucket{le="0.25"}'] < 4
    assert re.findall(r'cee_job_execution_seconds_bucket\{le="(.*?)"', " ".join(metrics)) == (
        "0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 +Inf".split())

    for span, seconds in (("hour", 3600), ("day", 86400)):
        path = f"/dashboard/stats?range={span}"
        whole, part = engine.get_json(path), odd.get_json(path)
        assert (sum(whole["series"]["finished"]), sum(part["series"]["finished"])) == (4, 3)
        assert "workers" not in part and whole["slots"] == {"busy": 0, "total": 1}
        series = part["series"]
        assert len(series["time"]) * part["step_seconds"] == seconds
        assert (max(series["queue_depth"]) > 0, sum(series["verdicts"]["timeout"])) == (True, 1)
        assert [ms is not None for ms in series["latency_p50_ms"]] == [
            count > 0 for count in series["finished"]]
        assert max(filter(None, series["latency_p99_ms"])) >= 280

    names = set(re.findall(r"^# TYPE (\w+)", engine.get("/metrics").text, re.M))
    assert set(re.findall(r"\bcee_\w+", ALERTS.read_text())) <= names
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert {name for name in names if f"`{name}" not in manual} == set()


def test_a_worker_s_features_and_memory_are_shown_only_if_it_announces_them(start_engine):
    engine = start_engine(**small(APP_MODE="api"))
    older = {"id": "older", "backend": "docker", "runtime": "runc", "slots": 2, "ready": True,
             "reason": "", "languages": ["bash"]}
    newer = older | {"id": "newer", "features": ["one", "two"], "memory_mb": 2048}
    plain = older | {"id": "plain", "features": []}
    wait_for(lambda: engine.get("/metrics").ok, "Redis")
    for worker in newer, older, plain:
        engine.redis("HSET", f"cee:worker:{worker['id']}", "description", json.dumps(worker))
        engine.redis("ZADD", "cee:workers", "+inf", worker["id"])
    stats = engine.get_json("/dashboard/stats")
    assert stats["workers"] == [worker | {"busy": 0} for worker in (newer, older, plain)]
    validate(stats, named("Stats"))
