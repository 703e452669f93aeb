"""sweep.lua, heartbeat.lua, retire.lua and workers.lua, and how stored data is let go."""

import pytest

from harness.store import Slot
from harness.wait import wait_for

BULK = "x" * 10000


def test_a_sweep_takes_back_the_jobs_whose_lease_has_run_out(store):
    for job in "abc":
        store.accept(job)
    claims = [store.claim(Slot(index=index)) for index in range(3)]
    store.cancel("b")
    for claim in claims[:2]:
        store.let_lease_run_out(claim)
    assert store.sweep() == (False, {"a": "queued", "b": "failed"})
    store.claim(lease_ms=-1)
    assert store.sweep(max_attempts=2) == (False, {"a": "failed"})
    assert store.record("a")["error"].endswith("the worker worker stopped answering")
    assert store.record("c")["status"] == "running"


def test_a_sweep_right_after_another_does_nothing(store):
    store.sweep()
    store.accept("a")
    store.claim(lease_ms=-1)
    assert store.sweep(interval_ms=10**6, continuing=False) == (False, {})
    assert store.sweep(interval_ms=10**6) == (False, {"a": "queued"})


@pytest.mark.slow
def test_late_sweeps_give_slots_time_to_renew_but_not_for_ever(store):
    store.accept("a")
    store.claim(lease_ms=-1)
    assert store.sweep(interval_ms=0) == (False, {})
    assert store.sweep() == (False, {})
    assert wait_for(lambda: store.sweep(interval_ms=0)[1], interval=0.5) == {"a": "queued"}


def test_jobs_that_waited_too_long_end_in_batches(store):
    for n in range(150):
        store.accept(f"job{n}")
    assert store.sweep() == (False, {})
    assert store.sweep(max_wait=0)[0]
    assert store.metrics()["gauges"]["queue_depth"] == 50
    assert not store.sweep(max_wait=0)[0]
    assert "MAX_QUEUE_SECONDS" in store.record("job149")["error"]
    assert (store.metrics()["queued"], store.claim()) == ({}, None)


def test_a_job_whose_language_no_worker_has_ends_after_three_leases(store):
    store.heartbeat(languages=("c", "cpp"))
    store.accept("a", language="cpp")
    store.accept("b")
    store.heartbeat(languages=("c",))
    store.sweep()
    assert store.record("a")["status"] == "queued"
    store.sweep(lease_ms=0)
    assert store.record("a")["error"].endswith("`cee images build cpp`")
    assert store.record("b")["status"] == "queued"


def test_a_full_store_drops_the_bulk_of_the_oldest_results_first(store):
    for job in ("old", "new"):
        store.accept(job, request=BULK)
        store.finish(store.claim(), result=BULK, brief="part", result_ttl=0.001)
    store.accept("recent", request=BULK)
    store.finish(store.claim(), result=BULK, brief="part")
    wait_for(lambda: store.sweep() and not store.redis.exists("cee:result:new"))
    wait_for(lambda: store.sweep() and store.redis.zcard("cee:expiry") == 4)

    assert store.accept("a", max_stored=store.stored_bytes())[0] == "accepted"
    assert (store.record("old")["result"], store.request("old")) == ("part", None)
    assert store.record("old")["abridged"] == "1"
    assert store.record("new")["result"] == BULK
    assert store.accept("b", max_stored=0)[0] == "storage_full"
    assert [store.record(job)["result"] for job in ("new", "recent")] == ["part", BULK]

    store.cancel("a")
    store.let_lifetimes_run_out()
    assert store.stored_bytes() == 0


def test_workers_are_listed_until_they_retire_or_fall_silent(store, redis):
    store.heartbeat("second", ("cpp",), slots=2)
    store.heartbeat("silent", ("lua",), lifetime_ms=1)
    store.accept("a")
    store.claim()
    wait_for(lambda: store.workers()[0] == {"worker": 1, "second": 0}, store.workers)
    redis.delete("cee:wake:worker:second")
    store.retire("second")
    assert store.workers()[0] == {"worker": 1}
    assert redis.llen("cee:wake:worker:second") >= 2


def test_an_announcement_outlasts_its_worker_by_an_hour_or_max_queue_seconds(store, redis):
    store.heartbeat("gone", ("cpp",))
    store.retire("gone")
    for silence, max_wait, admission in ((3500, 1, "accepted"), (3700, 7200, "accepted"),
                                         (3700, 1, "language_unavailable")):
        redis.zadd("cee:announcers", {"gone": (redis.time()[0] - silence) * 10**6})
        store.heartbeat(max_wait=max_wait)
        assert store.accept(f"job{silence}{max_wait}", language="cpp")[0] == admission
    assert store.workers()[1] == [{"c": "1.0"}]


def test_a_heartbeat_wakes_the_slots_only_when_the_worker_has_changed(store, redis):
    redis.delete("cee:wake:worker:worker")
    store.heartbeat(pool_hits=3, pool_misses=1)
    assert not redis.exists("cee:wake:worker:worker")
    store.heartbeat(languages=("c", "cpp"), pool_hits=2)
    assert redis.exists("cee:wake:worker:worker")
    assert store.metrics()["counters"] == {"pool_hits": "5", "pool_misses": "1"}
