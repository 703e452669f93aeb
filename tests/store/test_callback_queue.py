"""The queue of callbacks."""

import json
from collections import Counter

import pytest

from harness.store import Slot

HOOK = "hook:80"
HOUR_US = 3600 * 10**6


def end(store, job="job", tenant="tenant", receiver=HOOK, result="{}", **settings):
    store.accept(job, tenant, receiver=receiver, **settings)
    store.finish(store.claim(**settings), result=result, **settings)


def progress(store, job="job"):
    return json.loads(store.record(job)["callback"])


def claim_all(store, held=()):
    held = list(held)
    while more := store.callback_claim(held, timeout_ms=10**6):
        held += more
    return held


def backdate(store, hours, job="job"):
    """As if the job had ended that long ago."""
    finished = store.redis.hincrby(f"cee:job:{job}", "finished", -int(hours * HOUR_US))
    [entry] = store.redis.zrange("cee:callbacks", 0, -1)
    store.redis.zadd("cee:callbacks", {entry: finished})


def assert_nothing_is_left(store):
    store.let_lifetimes_run_out()
    assert store.redis.keys("cee:callbacks*") + store.redis.keys("cee:outbox*") == []
    assert store.stored_bytes() == 0


def lose_lease(store, **settings):
    store.claim(lease_ms=-1)
    store.sweep(**settings)


def cancel_and_give_back(store):
    claim = store.claim()
    store.cancel("job")
    store.release(claim)


@pytest.mark.parametrize("ending, verdict", [
    (lambda store: store.finish(store.claim()), "ok"),
    (lambda store: store.cancel("job"), "cancelled"),
    (cancel_and_give_back, "cancelled"),
    (lambda store: store.sweep(max_wait=0), "internal_error"),
    (lambda store: lose_lease(store, max_attempts=1), "internal_error"),
    (lambda store: store.release(store.claim(), "a fault", max_attempts=1), "internal_error"),
    (lambda store: [store.claim(), store.claim(Slot(pid=101), max_attempts=1)], "internal_error"),
])
def test_every_ending_queues_the_callback_and_nothing_before_it_does(store, ending, verdict):
    store.accept("job", receiver=HOOK)
    store.release(store.claim())
    assert store.callback_claim() == []
    ending(store)
    [attempt] = store.callback_claim()
    assert (attempt.id, attempt.url, attempt.number) == ("job", f"http://{HOOK}/", 1)
    store.callback_settle(attempt, "delivered", 200)
    assert store.record("job")["verdict"] == verdict
    assert progress(store) == {"state": "delivered", "attempts": 1, "last_status": 200}
    assert_nothing_is_left(store)


def test_a_dead_letter_s_retry_has_its_callback(store):
    store.accept("job", receiver=HOOK)
    lose_lease(store, max_attempts=1)
    store.callback_settle(*store.callback_claim(), "delivered", 200)
    store.accept("again", retry_of="job")
    store.finish(store.claim())
    assert [(each.id, each.url, each.number) for each in store.callback_claim()] == [
        ("again", f"http://{HOOK}/", 1)]


def test_a_try_is_made_again_after_its_lease_and_then_only_its_success_counts(store):
    end(store)
    [first] = store.callback_claim(timeout_ms=0, lease_ms=-1)
    [second] = store.callback_claim()
    store.callback_settle(first, "abandoned", 410)
    store.callback_settle(first, "pending", 500)
    assert store.callback_claim() == []
    assert progress(store) == {"state": "pending", "attempts": 2, "last_status": None}
    store.callback_settle(first, "delivered", 200)
    store.callback_settle(second, "delivered", 204)
    assert progress(store) == {"state": "delivered", "attempts": 2, "last_status": 200}
    assert store.metrics()["counters"]["callbacks:delivered"] == "1"


@pytest.mark.parametrize("hours, pause_hours, state", [
    (0, 24.9, "pending"), (0, 25.1, "abandoned"), (23.9, 1, "pending"), (24, 0, "abandoned")])
def test_tries_go_on_for_a_day(store, hours, pause_hours, state):
    end(store)
    backdate(store, hours)
    store.callback_settle(*store.callback_claim(), "pending", 0, "no answer", pause_hours * 3600000)
    assert store.callback_claim() == []
    assert progress(store) == {"state": state, "attempts": 1, "last_status": None,
                               "last_error": "no answer"}


def test_the_record_and_its_room_are_kept_for_as_long_as_the_callback_is_pending(store, redis):
    store.accept("plain", job_ttl=60)
    store.accept("job", receiver=HOOK, job_ttl=60)
    assert int(store.record("job")["bytes"]) > int(store.record("plain")["bytes"]) + len(HOOK)
    for _ in range(2):
        store.finish(store.claim(), job_ttl=60)
    assert redis.ttl("cee:job:plain") <= 60
    assert min(redis.ttl("cee:job:job"), redis.ttl("cee:brief:job")) > 25 * 3600
    store.callback_settle(*store.callback_claim(), "delivered", 200, job_ttl=60)
    assert 0 < max(redis.ttl("cee:job:job"), redis.ttl("cee:brief:job")) <= 60
    assert_nothing_is_left(store)


@pytest.mark.parametrize("record_is_gone", [False, True])
def test_the_sweep_abandons_what_no_sender_takes(store, redis, record_is_gone):
    end(store)
    backdate(store, 25.4)
    store.sweep()
    assert store.metrics()["gauges"]["callbacks"] == 1
    backdate(store, 0.2)
    if record_is_gone:
        redis.delete("cee:job:job")
    store.sweep()
    assert record_is_gone or progress(store)["state"] == "abandoned"
    assert store.metrics()["counters"]["callbacks:abandoned"] == "1"
    assert_nothing_is_left(store)


def test_a_deleted_record_blocks_no_other_callback(store, redis):
    end(store, "deleted")
    end(store)
    redis.delete("cee:job:deleted")
    assert [each.id for each in store.callback_claim()] == ["job"]


def test_receivers_that_hang_leave_room_for_other_receivers_and_tenants(store):
    def hang(tenant, receivers, held):
        for receiver in receivers:
            jobs = [f"{tenant} {receiver} {n}" for n in range(33)]
            store.accept_batch([store.offer(job, tenant, receiver=receiver) for job in jobs])
            for job in jobs:
                store.cancel(job)
        return claim_all(store, held)

    held = hang("a", ["shared:80"], [])
    assert len(held) == 32
    held = hang("c", ["shared:80"], hang("b", ["shared:80"], held))
    assert Counter(each.tenant for each in held) == {"a": 32, "b": 32}
    held = hang("a", [f"hook:{port}" for port in range(1, 6)], held)
    assert 64 < sum(each.tenant == "a" for each in held) <= 128
    end(store, "a's", "a", "prompt:80")
    end(store, "d's", "d", "prompt:80")
    assert [each.id for each in claim_all(store, held)[len(held):]] == ["a's", "d's"]


def test_a_large_result_takes_more_room(store):
    for n in range(3):
        end(store, f"job {n}", result="x" * 2**22)
    assert [each.units for each in claim_all(store)] == [17, 17]


def test_a_signed_callback_needs_a_secret_and_gets_the_old_one_too(store, redis):
    def offer(job):
        return store.accept(job, receiver=HOOK, needs_tenant_secret=True)[0]

    def secrets():
        return store.callback_claim(timeout_ms=0, lease_ms=-1)[0].secrets

    assert offer("job") == "no_callback_secret" and not store.callback_secret("first")
    store.limits()
    assert store.callback_secret("first") and offer("job") == "accepted"
    store.cancel("job")
    assert secrets() == ["first", ""]
    store.callback_secret("second", overlap_seconds=60)
    assert secrets() == ["second", "first"] and 0 < redis.ttl("cee:old_secret:tenant") <= 60
    store.callback_secret("", overlap_seconds=0)
    assert secrets() == ["", None] and offer("another") == "no_callback_secret"


def test_the_history_gets_each_change_and_a_written_row_only_its_callback(store, redis):
    def write():
        [entry] = store.backlog_read()
        return entry, lambda: store.backlog_acknowledge({entry["id"]: entry["version"]})

    end(store, history=1)
    store.callback_settle(*store.callback_claim(), "pending", 500)
    whole, acknowledge = write()
    assert "callback_only" not in whole and json.loads(whole["callback"])["last_status"] == 500
    assert redis.ttl("cee:job:job") == -1
    acknowledge()

    store.callback_settle(*store.callback_claim(), "pending", 503)
    stale, acknowledge = write()
    store.callback_settle(*store.callback_claim(), "delivered", 200, job_ttl=0)
    acknowledge()
    assert store.record("job") is None
    last, acknowledge = write()
    assert last["callback_only"] and json.loads(last["callback"])["state"] == "delivered"
    assert int(whole["version"]) < int(stale["version"]) < int(last["version"])
    acknowledge()
    assert_nothing_is_left(store)
