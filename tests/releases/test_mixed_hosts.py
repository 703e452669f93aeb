"""A rolling upgrade: the first release's own scripts and today's, on one Redis."""

import json
from collections import Counter

import pytest
from redis import ResponseError

from harness.engine import CEE
from harness.redis_servers import RedisServer
from harness.store import FirstReleaseStore, Slot, Store
from releases.samples import Samples
from store.queue_model import QueueModel

OLD, NEW = Slot("old"), Slot("new")
FEATURES = ("spec", "limits")


@pytest.fixture
def redis():
    if not CEE.exists():
        pytest.skip(f"{CEE} is not built")
    with RedisServer() as server:
        yield server.client()


@pytest.fixture
def old(redis):
    store = FirstReleaseStore(redis, Samples("0be0a1b").scripts())
    store.heartbeat("old")
    return store


@pytest.fixture
def new(redis):
    store = Store(redis)
    store.heartbeat("new", features=FEATURES)
    return store


def assert_no_job_is_left(store):
    store.let_lifetimes_run_out()
    assert [key for key in store.redis.keys() if key.split(":")[1] in (
        "job", "spec", "request", "queue", "heads", "turns", "queued", "job_queue", "index")] == []
    assert store.metrics()["gauges"]["stored"] == 0


def test_an_old_worker_claims_only_jobs_that_need_no_feature(old, new):
    new.accept("newer", features=FEATURES)
    new.accept("plain", request="as it was sent")
    claim = old.claim(OLD)
    assert (claim.id, claim.request) == ("plain", "as it was sent")
    assert old.finish(claim, wants_next=True) == ("held", None)
    new.finish(new.claim(NEW))
    assert_no_job_is_left(new)


def test_a_job_that_an_old_host_cancels_still_has_its_callback(old, new):
    new.accept("job", features=FEATURES, receiver="hook:80")
    old.cancel("job", job_ttl=60)
    assert new.claim(NEW) is None
    assert new.redis.ttl("cee:job:job") > 86400
    [attempt] = new.callback_claim()
    new.callback_settle(attempt, "delivered", 200)
    assert new.claim(NEW) is None and new.callback_claim() == []
    assert_no_job_is_left(new)


def test_a_new_worker_gets_an_old_host_s_job_with_the_limits_that_it_was_given(old, new):
    old.accept("a", request="as it was sent", memory_mb=64)
    claim = new.claim(NEW)
    assert (claim.spec, claim.request, claim.timeout_ms, claim.memory_mb) == (
        "", "as it was sent", "5000", "64")


def test_an_old_sweep_recovers_jobs_until_one_needs_a_feature(old, new):
    new.accept("plain")
    new.claim(NEW, lease_ms=-1)
    assert old.sweep()[1] == {"plain": "queued"}
    old.claim(OLD, lease_ms=-1)

    new.accept("newer", features=FEATURES)
    new.claim(NEW, lease_ms=-1)
    before = new.snapshot()
    with pytest.raises(ResponseError, match="WRONGTYPE"):
        old.sweep(max_wait=0, lease_ms=0)
    assert new.snapshot() == before
    assert new.sweep()[1] == {"plain": "queued", "newer": "queued"}
    assert old.finish(old.claim(OLD), wants_next=True) == ("held", None)
    assert new.claim(NEW).id == "newer"


def test_an_old_sweep_works_again_once_the_documented_key_is_deleted(old, new, redis):
    new.accept("newer", features=FEATURES)
    new.finish(new.claim(NEW))
    old.accept("a")
    old.claim(OLD, lease_ms=-1)
    redis.delete("cee:sweep")
    assert old.sweep()[1] == {"a": "queued"}


def test_a_newer_job_that_an_old_host_cancels_never_runs_and_leaves_nothing(old, new):
    for job in ("running", "queued", "last"):
        new.accept(job, features=FEATURES)
    claim = new.claim(NEW)
    assert old.cancel("running") and old.cancel("queued")
    assert json.loads(new.record("queued")["result"])["verdict"] == "cancelled"
    assert new.renew(claim) == "cancelled"
    _, claim = new.finish(claim, "cancelled", wants_next=True)
    assert (claim.id, new.metrics()["gauges"]["queue_depth"]) == ("last", 0)
    new.finish(claim)
    assert_no_job_is_left(new)


def test_an_old_history_writer_leaves_no_spec_of_a_dead_letter_behind(old, new):
    new.accept("a", features=FEATURES, history=1)
    new.release(new.claim(NEW), "cause", max_attempts=1)
    old.backlog_acknowledge({"a": new.record("a")["version"]})
    assert_no_job_is_left(new)


def test_old_and_new_heartbeats_keep_each_other_s_languages(old, new):
    new.heartbeat("new", ("c", "rust"), features=FEATURES)
    old.heartbeat("old", ("c", "lua"))
    for host, name in ((old, "old"), (new, "new")):
        assert host.workers()[0] == {"old": 0, "new": 0}
        assert [host.accept(name + language, language=language)[0]
                for language in ("rust", "lua", "cobol")] == [
            "accepted", "accepted", "language_unavailable"]


def test_random_calls_by_old_and_new_hosts_keep_to_the_model(redis):
    happened = Counter()
    for seed in range(6):
        redis.flushall()
        released = FirstReleaseStore(redis, Samples("0be0a1b").scripts())
        model = QueueModel(Store(redis), seed, released)
        model.run(100)
        happened += model.happened
    assert happened.keys() >= {"claim by released", "stopped sweep", "recovered", "dead letter"}


def test_without_the_guard_an_old_sweep_would_hand_a_newer_job_to_an_old_worker(old, new, redis):
    new.accept("newer", features=FEATURES)
    new.claim(NEW, lease_ms=-1)
    redis.delete("cee:sweep")
    old.sweep()
    assert old.claim(OLD).id == "newer"
