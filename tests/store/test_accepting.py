"""accept.lua and withdraw.lua."""

import pytest

from harness.store import Store


def without_counters(store):
    return {key: value for key, value in store.snapshot().items() if key != "cee:metrics"}


def test_an_accepted_job_is_stored_and_wakes_a_slot(store, redis):
    assert store.accept("a", request='{"code": "ż"}', memory_mb=64, live=1) == [
        "accepted", "a", "queued"]
    wanted = {"tenant": "tenant", "language": "c", "status": "queued", "attempts": "0",
              "timeout_ms": "5000", "memory_mb": "64", "live": "1", "result": ""}
    assert wanted.items() <= store.record("a").items()
    assert (store.request("a"), store.request("a", form="spec")) == ('{"code": "ż"}', "spec")
    assert (redis.llen("cee:job_queue"), redis.llen("cee:wake:language:c")) == (1, 1)
    assert redis.ttl("cee:job:a") == redis.ttl("cee:request:a") == -1


def test_creation_times_rise_when_the_clock_goes_back(store, redis):
    ahead = (redis.time()[0] + 600) * 10**6
    redis.zadd("cee:index:all", {"from another primary": ahead})
    store.accept("a")
    store.accept("b")
    assert [int(store.record(job)["created"]) for job in "ab"] == [ahead + 1, ahead + 2]


@pytest.mark.parametrize("limits, options, cause", [
    ({}, {"language": "cobol"}, "language_unavailable"),
    ({}, {"memory_mb": 1025}, "too_much_memory"),
    ({"max_queued": 1}, {}, "quota_queued"),
    ({"cpu_seconds_per_day": 2}, {}, "quota_cpu"),
    ({}, {"max_depth": 1}, "queue_full"),
    ({}, {"min_replicas": 1}, "no_replicas"),
    ({}, {"max_stored": 8000, "request": "x" * 4000}, "storage_full")])
def test_a_refusal_changes_only_its_counter(store, limits, options, cause):
    store.accept("spent")
    store.finish(store.claim(), cpu_ns=2 * 10**9)
    store.accept("waiting")
    store.limits(**limits)
    before = without_counters(store)
    assert store.accept("refused", idempotency="key", **options)[0] == cause
    assert without_counters(store) == before
    assert store.metrics()["counters"][f"refusals:{cause}"] == "1"


def test_a_job_just_within_every_limit_is_accepted(store):
    """The tenant is the operator's, which need leave no room for others."""
    store.accept("spent", "default")
    store.finish(store.claim(), cpu_ns=2 * 10**9 - 1)
    before = store.stored_bytes()
    store.accept("a", "default")
    stored = store.stored_bytes()
    store.limits("default", max_queued=2, cpu_seconds_per_day=2)
    room = stored + (stored - before)
    assert store.accept("b", "default", max_depth=2, max_stored=room - 1)[0] == "storage_full"
    assert store.accept("b", "default", max_depth=2, max_stored=room)[0] == "accepted"
    assert store.accept("c", "default")[:2] == ["quota_queued", 2]
    assert store.accept("c", "another tenant")[0] == "accepted"


def test_any_language_is_accepted_until_a_worker_is_known(redis):
    store = Store(redis)
    assert store.accept("a", language="cobol")[0] == "accepted"
    store.heartbeat(languages=())
    assert store.accept("b", language="cobol")[0] == "language_unavailable"


def test_a_repeat_gets_the_first_job_even_when_the_queue_is_full(store):
    store.accept("a", idempotency="key", digest="body")
    store.claim()
    assert store.accept("b", idempotency="key", digest="body", max_depth=0) == [
        "repeated", "a", "running"]
    assert store.accept("b", idempotency="key", digest="other")[0] == "idempotency_conflict"
    assert store.record("b") is None
    assert store.accept("b", idempotency="other key", digest="body")[0] == "accepted"


def test_withdrawing_undoes_an_acceptance(store):
    store.accept("earlier")
    before = without_counters(store)
    store.accept("a", idempotency="key")
    assert store.withdraw("a") == 1
    assert without_counters(store) == before | {"cee:wake:language:c": ["1", "1"]}
    assert store.withdraw("a") == 0


def test_a_job_that_has_started_or_been_promised_is_not_withdrawn(store):
    store.accept("started")
    claim = store.claim()
    assert store.withdraw("started") == 0
    store.release(claim)
    store.accept("promised", idempotency="key")
    store.accept("repeat", idempotency="key")
    for job in ("started", "promised"):
        assert (store.withdraw(job), store.record(job)["status"]) == (0, "queued")
