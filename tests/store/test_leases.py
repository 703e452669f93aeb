"""claim.lua, renew.lua, finish.lua, release.lua and cancel.lua."""

import dataclasses
import json

import pytest
from redis import ResponseError

from harness.store import Slot


def run_all(store, slot=Slot()):
    """The ids of the jobs that a slot gets, in order."""
    order, claim = [], store.claim(slot)
    while claim:
        order.append(claim.id)
        claim = store.finish(claim, wants_next=True)[1]
    return order


def test_a_claim_has_the_spec_and_a_lease(store, redis):
    store.accept("a", spec="the spec")
    claim = store.claim(lease_ms=5000)
    record = store.record("a")
    assert (claim.id, claim.run, claim.spec) == ("a", 1, "the spec")
    assert (record["status"], record["worker"], record["attempts"]) == ("running", "worker", "1")
    assert redis.zscore("cee:leases", "a") == int(record["started"]) + 5 * 10**6
    assert store.claim(Slot(index=1)) is None


def test_tenants_take_turns_and_each_one_s_oldest_job_goes_first(store):
    store.heartbeat(languages=("c", "cpp"))
    for job, language in zip(("x1", "x2", "x3", "y1", "y2", "z1"), ("cpp", "c") * 3):
        store.accept(job, job[0], language)
    assert run_all(store) == ["x1", "y1", "z1", "x2", "y2", "x3"]


def test_a_slot_passes_over_any_number_of_tenants_whose_language_it_lacks(store):
    store.heartbeat("other", ("cpp", "objc"))
    for n in range(40):
        store.accept(f"job{n}", f"tenant{n}", ("cpp", "objc")[n % 2])
    store.accept("last", "last tenant")
    assert run_all(store) == ["last"]


def test_only_a_worker_that_is_listed_and_ready_gets_a_job(store):
    store.accept("a")
    store.heartbeat("starting", ready=False)
    assert store.claim(Slot("unknown")) is store.claim(Slot("starting")) is None
    assert store.claim().id == "a"


def test_max_running_holds_a_tenant_back_and_its_next_job_wakes_a_slot(store, redis):
    store.limits(max_running=1)
    store.accept("a")
    store.accept("b")
    first = store.claim()
    assert store.claim(Slot(index=1)) is None
    assert not redis.exists("cee:wake:language:c")
    store.finish(first)
    assert redis.llen("cee:wake:language:c") == 1
    assert store.claim(Slot(index=1)).id == "b"


def test_a_deleted_record_does_not_block_the_queue(store, redis):
    store.accept("a")
    store.accept("b")
    redis.delete("cee:job:a")
    assert run_all(store) == ["b"]
    assert (store.metrics()["gauges"]["queue_depth"], store.metrics()["queued"]) == (0, {})


@pytest.mark.parametrize("pid, attempts", [(100, "1"), (101, "2")])
def test_a_slot_that_asks_again_has_lost_its_job(store, pid, attempts):
    """It uses an attempt only if the slot is a new process."""
    store.accept("a")
    first = store.claim(Slot(pid=100))
    second = store.claim(Slot(pid=pid))
    assert (second.id, second.run, store.record("a")["attempts"]) == ("a", 2, attempts)
    assert (store.renew(first), store.renew(second)) == ("lost", "held")


def test_renewing_extends_the_lease_and_stores_each_event_once(store):
    store.accept("a", live=1)
    claim = store.claim(lease_ms=-1)
    assert store.renew(claim, ["one", "two"]) == "held"
    store.renew(claim, ["two", "three"], already_sent=1)
    store.renew(claim, ["one"])
    assert store.sweep() == (False, {})
    store.release(claim)
    store.renew(store.claim(), ["second run"])
    assert store.progress("a")["events"] == ["one", "two", "three", "second run"]


def test_finishing_stores_publishes_and_counts_the_result(store, redis):
    store.accept("a", idempotency="key")
    claim = store.claim()
    store.renew(claim, ["event"])
    with redis.pubsub() as channel:
        channel.subscribe("result:a", "cee:changes")
        assert [channel.get_message(timeout=60)["type"] for _ in "12"] == ["subscribe"] * 2
        ending = {"result": "whole", "brief": "part", "error": "too slow", "cpu_ns": 7000}
        assert store.finish(claim, "timeout", **ending) == ("held", None)
        assert {channel.get_message(timeout=60)["data"] for _ in "12"} == {"a", "whole"}

    wanted = {"status": "failed", "verdict": "timeout", "error": "too slow", "result": "whole"}
    assert wanted.items() <= store.record("a").items()
    assert redis.get("cee:result:a") == "whole"
    assert store.metrics()["counters"]["tenant_cpu:tenant"] == "7"
    for key in ("result:a", "events:a"):
        assert 3000 < redis.ttl(f"cee:{key}") <= 3600
    for key in ("job:a", "request:a", "brief:a", "whole:a", "idempotency:key"):
        assert 86000 < redis.ttl(f"cee:{key}") <= 86400


def test_a_finish_that_is_sent_twice_counts_once(store):
    store.accept("a")
    claim = store.claim()
    store.finish(claim)
    before = store.snapshot()
    assert store.finish(claim, "oom") == ("held", None)
    assert store.snapshot() == before


def test_another_lease_changes_nothing(store):
    store.accept("a")
    claim = store.claim()
    before = store.snapshot()
    for stale in (dataclasses.replace(claim, lease="1-1"), dataclasses.replace(claim, id="b")):
        assert (store.renew(stale, ["event"]), store.finish(stale)[0]) == ("lost", "lost")
        store.release(stale, "cause")
    assert store.snapshot() == before


def test_a_released_job_keeps_its_place_and_only_a_cause_uses_an_attempt(store):
    store.accept("a")
    store.accept("b")
    for cause in ("", "first", "", "", "second"):
        store.release(store.claim(), cause)
    record = store.record("a")
    assert (record["status"], record["attempts"], record["runs"]) == ("queued", "2", "5")
    assert not {"started", "worker"} & record.keys()

    store.release(store.claim(), 'the "third"')
    record = store.record("a")
    result = json.loads(record["result"])
    assert (record["dead"], result["verdict"]) == ("1", "internal_error")
    assert result["error"] == 'gave up after attempt 3 (MAX_ATTEMPTS): the "third"'


def test_a_job_that_is_always_given_back_ends_at_last(store):
    store.accept("a")
    for _ in range(3):
        store.release(store.claim(), max_wait=0)
    store.release(store.claim())
    assert store.record("a")["status"] == "queued"
    store.release(store.claim(), max_wait=0)
    assert "MAX_QUEUE_SECONDS" in store.record("a")["error"]


def test_cancelling_ends_a_queued_job_for_its_own_tenant_only(store):
    store.accept("a")
    assert store.cancel("a", "stranger") is store.cancel("unknown") is None
    assert (store.cancel("a", "tenant"), store.cancel("a")) == (True, False)
    assert json.loads(store.record("a")["result"])["verdict"] == "cancelled"
    assert store.claim() is None


def test_a_running_job_that_was_cancelled_can_end_in_no_other_way(store):
    store.accept("a")
    store.accept("b")
    first, second = store.claim(), store.claim(Slot(index=1))
    assert store.cancel("a") and store.cancel("b")
    assert (store.renew(first), store.finish(first, "ok")[0]) == ("cancelled", "cancelled")
    assert store.record("a")["status"] == "running"
    assert store.finish(first, "cancelled", result="so far")[0] == "held"
    store.release(second)
    assert [store.record(job)["verdict"] for job in "ab"] == ["cancelled"] * 2
    assert store.record("a")["result"] == "so far"


def test_accepted_jobs_end_when_redis_is_full(store, redis):
    for job in "abcd":
        store.accept(job)
    redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(ResponseError, match="maxmemory"):
            store.accept("e")
        store.heartbeat()
        store.release(store.claim())
        store.let_lease_run_out(store.claim())
        assert store.sweep()[1] == {"a": "queued"}
        assert store.cancel("b") and store.withdraw("c")
        assert run_all(store) == ["a", "d"]
    finally:
        redis.config_set("maxmemory", 0)
