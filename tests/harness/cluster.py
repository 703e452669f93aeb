"""Small engines for tests of the queue, and the Bash jobs that they run."""

import contextlib
import functools
import json
from typing import Any, Optional

import redis
import requests

from harness.client import Client
from harness.engine import Engine, cee, shipped_languages
from harness.wait import wait_for

BASH = shipped_languages("bash")["bash"] | {"timeout_ms": 120000}
SECOND_BASH = BASH | {"aliases": []}
FOREVER = "echo started; sleep 110"
# Long enough to be interrupted on a busy machine. No two runs of it print the same.
BRIEF = "echo started; sleep 4; echo $SRANDOM"


@functools.cache
def export_bash():
    cee("images", "export", "bash")


def small(**settings):
    """Arguments for start_engine: Bash alone, one slot, and the backend that costs least."""
    export_bash()
    return {"languages": {"bash": BASH}, "MAX_WORKERS": 1, "WARM_POOL_ENABLED": False,
            "SANDBOX_BACKEND": "native", "DOCKER_RUNTIME": None,
            "API_PROCESSES": 2, "STREAM_PROCESSES": 1, "LEASE_MS": 3000} | settings


def workers(engine):
    return {worker["id"]: worker for worker in engine.get_json("/dashboard/stats")["workers"]}


def add_worker(start_engine, engine, name, **settings):
    """Starts a worker host that joins `engine`, and waits until it takes jobs."""
    defaults = {"APP_MODE": "worker", "REDIS_URL": engine.redis_url, "WORKER_ID": name}
    worker = start_engine(**small(**defaults | settings))
    wait_for(lambda: workers(engine).get(name, {}).get("ready"), worker.log)
    return worker


def private_redis(engine: Engine) -> Any:
    return redis.Redis(unix_socket_path=str(engine.state_dir / "redis.sock"),
                       decode_responses=True, socket_timeout=60)


def bash(client, code="true", **fields):
    return client.submit(language="bash", code=code, **fields)


def offer(client: Client, code: str = "true", headers: Optional[dict[str, str]] = None,
          **fields: Any) -> requests.Response:
    """Submits a job that may be refused, and gives the response."""
    return client.post("/submit", json={"language": "bash", "code": code} | fields,
                       headers=headers or {})


def start_printing(client, code=FOREVER, **fields):
    """Gives the id of a live job that has printed something."""
    job_id = bash(client, code, live=True, **fields)
    with contextlib.closing(client.events(job_id)) as events:
        assert any(event.name == "stdout" for event in events), client.record(job_id)
    return job_id


def jobs_total(engine):
    return sum(value for name, value in engine.metrics().items()
               if name.startswith("cee_jobs_total{"))


def logged(engine, text):
    """The log's entries whose message holds `text`."""
    entries = (json.loads(line) for line in engine.log().split("\n")[:-1] if line.startswith("{"))
    return [entry for entry in entries if text in entry["msg"]]
