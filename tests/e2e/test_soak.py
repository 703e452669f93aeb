"""Ten minutes of three tenants, while parts are killed, images break and the disk fills."""

import contextlib
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.breakable import DAMAGES, PrivateImages
from harness.cluster import BASH, add_worker, jobs_total, logged, offer, small
from harness.disk import SmallDisk
from harness.faults import SEED, harm, process_parts
from harness.load import patiently
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.wait import wait_for

SECONDS = int(os.environ.get("CEE_SOAK_SECONDS", 600))
MAX_STORED_MB, SLOTS = 64, 9
# A job is the verdict that it earns, its code after the line that prints its name, and its fields.
COURSE_JOBS = [
    ("ok", "", {}),
    ("ok", "sleep 0.3", {"live": True}),
    ("runtime_error", "exit 3", {}),
    ("runtime_error", "no-such-command", {}),
    ("wrong_answer", "", {"tests": [{"expected_stdout": "something else"}]}),
    ("timeout", "while :; do :; done", {"cpu_time_ms": 200, "timeout_ms": 100000}),
    ("oom", "x=$(head -c 90000000 /dev/zero | tr '\\0' x)", {"memory_mb": 32}),
]
HOARDER_JOBS = [
    ("ok", "head -c 8000000 /dev/urandom > out", {"output_files": ["out"]}),
    ("ok", "cat > /dev/null", {"stdin": "x" * 3_000_000}),
]
SLEEPER_JOBS = [("ok", "sleep 1", {"tests": [{}] * 5})]


class Tenant:
    """Keeps some jobs open. It repeats a submission under one idempotency key until it is taken."""

    def __init__(self, engine, name, jobs, open_jobs):
        self.client, self.name, self.jobs = tenant(engine, name), name, jobs
        self.open_jobs, self.random = open_jobs, random.Random(f"{SEED} {name}")
        self.earned, self.endings, self.refusals = {}, {}, Counter()

    def submit(self):
        name = f"{self.name}-{len(self.earned)}"
        verdict, code, fields = self.random.choice(self.jobs)

        def try_once():
            response = offer(self.client, f"echo {name}\n{code}", {"Idempotency-Key": name},
                             **fields)
            self.refusals[response.json().get("code")] += 1
            assert response.status_code == 202, response.text
            return response.json()["id"]
        self.earned[patiently(try_once)] = (verdict, name + "\n")

    def ending(self, job_id):
        """When and how the job ended, or None."""
        record = patiently(lambda: self.client.record(job_id))
        result = record.get("result")
        return result and (record["finished_at"], result["verdict"], result["stdout"])

    def run(self, stop):
        while (open_ids := self.earned.keys() - self.endings.keys()) or not stop.is_set():
            for job_id in open_ids:
                if ending := self.ending(job_id):
                    assert ending[1:] == self.earned[job_id], self.client.record(job_id)
                    self.endings[job_id] = ending
            if len(open_ids) < self.open_jobs and not stop.is_set():
                self.submit()
            time.sleep(0.2)

    def check(self):
        assert {job_id: self.ending(job_id) for job_id in self.earned} == self.endings
        [usage] = self.client.get_json("/usage")["tenants"]
        counted = sum((Counter(day["verdicts"]) for day in usage["days"]), Counter())
        assert counted == Counter(verdict for verdict, _ in self.earned.values())
        assert (usage["queued"], usage["running"]) == (0, 0)


@pytest.fixture
def scenery():
    """Outlives the engines, since a test names it before start_engine."""
    require_stack()
    with contextlib.ExitStack() as stack:
        yield (stack.enter_context(SmallDisk(1024)), stack.enter_context(Postgres()),
               [stack.enter_context(PrivateImages(backend)) for backend in ("native", "docker")])


@pytest.mark.full
@pytest.mark.serial
def test_no_job_is_lost_ends_twice_or_gets_a_verdict_that_it_did_not_earn(scenery, start_engine):
    disk, postgres, image_sets = scenery
    rng = random.Random(SEED)
    # One job may meet more than three of the kills.
    shared = {"DATABASE_URL": postgres.url, "MAX_WORKERS": 2, "MAX_ATTEMPTS": 20,
              "MAX_STORED_MB": MAX_STORED_MB, "RESULT_TTL_SECONDS": 10, "MAX_QUEUE_DEPTH": 20}
    main = start_engine(**small(API_KEYS=OPERATOR_KEY, CEE_STATE_DIR=disk.state, **shared))
    images = [each.copy(BASH["image"]) for each in image_sets]
    others = [add_worker(start_engine, main, f"fragile-{n}", **shared, **each.settings,
                         languages={"bash": BASH | {"image": image.name}})
              for n, (each, image) in enumerate(zip(image_sets, images))]
    tenants = [Tenant(main, "course", COURSE_JOBS, 4), Tenant(main, "hoarder", HOARDER_JOBS, 6),
               Tenant(main, "sleeper", SLEEPER_JOBS, 30)]
    parts = process_parts(rng, main, *others)

    def break_an_image():
        image = rng.choice(images)
        image.damage(rng.choice(DAMAGES))
        time.sleep(rng.uniform(3, 10))
        image.mend()

    def fill_the_disk():
        """Not so fast that Redis is caught in the middle of rewriting its file."""
        disk.fill(leaving_mb=200)
        time.sleep(2)
        wait_for(lambda: not list(disk.state.glob("redis/temp-*.aof")), "the rewrite")
        disk.fill(leaving_mb=rng.choice((17, 60, 200)))
        time.sleep(rng.uniform(3, 10))
        disk.empty()

    stop, faults, most_stored = threading.Event(), Counter(), 0
    with ThreadPoolExecutor(len(tenants)) as pool:
        running = [pool.submit(each.run, stop) for each in tenants]
        try:
            deadline = time.monotonic() + SECONDS
            while time.monotonic() < deadline and not any(each.done() for each in running):
                fault = rng.choice([*parts, *[break_an_image] * 4, *[fill_the_disk] * 2])
                faults[getattr(fault, "__name__", fault)] += 1
                fault() if callable(fault) else harm(parts[fault], "kill", 4)
                most_stored = max(most_stored, patiently(main.metrics)["cee_stored_bytes"])
                time.sleep(rng.uniform(0, 5))
        finally:
            stop.set()
        for each in running:
            each.result()

    print(faults, {each.name: (len(each.earned), each.refusals) for each in tenants}, most_stored)
    for each in tenants:
        each.check()
    total = sum(len(each.earned) for each in tenants)
    assert jobs_total(main) == total
    wait_for(lambda: main.metrics()["cee_outbox_depth"] == 0, "the history", timeout=120)
    assert sorted(postgres.query("SELECT id, verdict FROM cee_jobs")) == sorted(
        (job_id, verdict) for each in tenants for job_id, (verdict, _) in each.earned.items())
    assert most_stored < (MAX_STORED_MB + 12 * (SLOTS + 1)) * 2**20
    ends = [entry["msg"] for entry in logged(main, "redis (pid")]
    assert ends and all("signal 9" in end for end in ends), "only a kill ends Redis"

    # Each fault and each limit did come into play.
    assert all(logged(worker, "withdraw") for worker in others)
    refused = main.metrics()
    assert all(refused[f'cee_refusals_total{{cause="{cause}"}}']
               for cause in ("queue_full", "storage_full", "disk_full"))
