"""Small engines for tests of the queue, and ways to load and harm them."""

import contextlib
import functools
import json
import signal
import threading
import time

import psutil
import redis
import requests

from harness.control import docker
from harness.engine import cee, shipped_languages
from harness.wait import wait_for

OPERATOR_KEY = "operator-key-of-the-queue-tests"
BASH = shipped_languages("bash")["bash"] | {"timeout_ms": 120000}
SECOND_BASH = BASH | {"aliases": []}
DOCKER = {"SANDBOX_BACKEND": "docker"}
FOREVER = "echo started; sleep 110"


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


def private_redis(engine):
    return redis.Redis(unix_socket_path=str(engine.state_dir / "redis.sock"),
                       decode_responses=True, socket_timeout=60)


def tenant(engine, name, *limits):
    """A client with a new key of that tenant's."""
    return engine.with_key(engine.cee("keys", "create", name, *limits).stdout.strip())


def bash(client, code="true", **fields):
    return client.submit(language="bash", code=code, **fields)


def offer(client, code="true", headers=None, **fields):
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


def containers_of(engine):
    return docker("ps", "--all", "--quiet", "--filter",
                  f"label=cee.state_dir={engine.state_dir}").split()


def tree(engine, part):
    """The process of "nginx", "redis", "api" or "worker", and its children."""
    def probe():
        with contextlib.suppress(psutil.NoSuchProcess):
            master = psutil.Process(engine.pid(part))
            return [master, *master.children()] if master in engine.processes() else None
    return wait_for(probe, part)


def send(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill(processes):
    send(processes, signal.SIGKILL)


@contextlib.contextmanager
def frozen(processes):
    assert processes
    send(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        send(processes, signal.SIGCONT)


def patiently(call, timeout=300):
    """Gives the result of a client's call, which it repeats for as long as the API is away."""
    failures = []

    def probe():
        try:
            return [call()]
        except (requests.RequestException, AssertionError) as failure:
            assert "404 {" not in str(failure), failure
            failures.append(failure)
    return wait_for(probe, lambda: str(failures[-1]), timeout, interval=0.2)[0]


class Load:
    """
    Submits jobs from a thread, each with an output of its own. Like a careful client it repeats
    a submission, under one idempotency key, until it gets a 202.
    """

    def __init__(self, client, interval, limit=1000, code="echo {output}"):
        self.client, self.interval, self.limit, self.code = client, interval, limit, code
        self.expected = {}
        self.failure = None
        self.stopping = False
        self.thread = threading.Thread(target=self._submit_all)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stopping = True
        self.thread.join()
        assert not self.failure, self.failure

    def _submit(self, output):
        response = offer(self.client, self.code.format(output=output), {"Idempotency-Key": output})
        assert response.status_code == 202, response.text
        self.expected[response.json()["id"]] = output + "\n"

    def _submit_all(self):
        try:
            while not self.stopping:
                if len(self.expected) < self.limit:
                    patiently(lambda: self._submit(f"job-{len(self.expected)}"))
                time.sleep(self.interval)
        except AssertionError as failure:
            self.failure = failure

    def wait_for_more(self, count):
        wanted = min(len(self.expected) + count, self.limit)
        wait_for(lambda: len(self.expected) >= wanted, "submissions", timeout=300)

    def check_results(self):
        """Gives the results, each of which is right."""
        results = []
        for job_id, output in self.expected.items():
            results.append(patiently(lambda: self.client.result(job_id)))
            assert (results[-1]["verdict"], results[-1]["stdout"]) == ("ok", output), results[-1]
        return results
