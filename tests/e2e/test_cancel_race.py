"""Cancelling at every moment of a job's short life."""

import collections
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.cluster import bash, jobs_total, private_redis, small

pytestmark = pytest.mark.serial

RACES = 1000
SLOTS = 3


def test_each_job_ends_once_and_as_the_canceller_was_told(start_engine):
    engine = start_engine(**small(MAX_WORKERS=SLOTS, LEASE_MS=30_000))
    endings = private_redis(engine).pubsub()
    endings.psubscribe("result:*")
    assert endings.get_message(timeout=60)["type"] == "psubscribe"

    def race(seed):
        """Moves its pause toward the job's end, and tries moments up to there."""
        rng, lifetime, outcomes = random.Random(seed), 0.01, []
        for _ in range(RACES // (SLOTS + 2)):
            job_id = bash(engine)
            time.sleep(lifetime * rng.choice([0, rng.random(), 1]))
            status = engine.delete(f"/jobs/{job_id}").status_code
            lifetime *= 1.1 if status == 200 else 0.8
            outcomes.append((job_id, status))
        return outcomes

    with ThreadPoolExecutor(SLOTS + 2) as pool:
        told = dict(pair for outcomes in pool.map(race, range(SLOTS + 2)) for pair in outcomes)
    kinds = collections.Counter()
    for job_id, status in told.items():
        record = engine.wait_status(job_id, "completed", "failed")
        kinds[status, record["result"]["verdict"], record["attempts"]] += 1
    assert set(kinds) == {(200, "cancelled", 0), (200, "cancelled", 1), (409, "ok", 1)}, kinds

    metrics = engine.metrics()
    assert jobs_total(engine) == len(told) == RACES
    assert metrics['cee_jobs_total{outcome="completed"}'] == kinds[409, "ok", 1]
    assert metrics["cee_queue_depth"] == metrics["cee_jobs_running"] == 0
    messages = iter(lambda: endings.get_message(timeout=1), None)
    published = [message["channel"] for message in messages]
    assert sorted(published) == sorted(f"result:{job_id}" for job_id in told)
