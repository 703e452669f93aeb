"""accept.lua with many jobs, and records.lua."""

import pytest


def offer(store, *jobs, **options):
    """Gives each admission's name, and the id where it has one."""
    _, admissions = store.accept_batch([store.offer(job) for job in jobs], **options)
    return [f"{name} {rest[0]}" if name in ("accepted", "repeated") else name
            for name, *rest in admissions]


def test_a_batch_leaves_what_single_jobs_would(store, redis):
    def state():
        return {key: {name: value for name, value in held.items() if name != "created"}
                if key.startswith("cee:job:") else list(held)
                for key, held in store.snapshot().items() if "worker" not in key}

    for job in "abc":
        store.accept(job)
    singly = state()
    redis.flushall()
    store.heartbeat()
    offer(store, "a", "b", "c")
    assert {key: value for key, value in state().items() if key in singly} == singly
    assert [store.claim().id] == ["a"] and list(store.snapshot()["cee:index:all"]) == list("abc")


@pytest.mark.parametrize("limits, options, cause", [
    ({"max_queued": 2}, {}, "quota_queued"),
    ({}, {"max_depth": 3}, "queue_full"),
    ({}, {"max_stored": 7000}, "storage_full"),
    ({}, {"rate": ("tenant", 2)}, "rate_limit")])
def test_each_job_counts_toward_the_limits(store, limits, options, cause):
    store.limits(**limits)
    assert offer(store, *"abcd", **options) == ["accepted a", "accepted b", cause, cause]
    assert store.metrics()["counters"][f"refusals:{cause}"] == "2"


def test_only_jobs_that_are_accepted_use_the_rate_which_single_jobs_share(store):
    assert store.ratelimit("tenant", 4)[:2] == [1, 3]
    offers = [store.offer("a"), store.offer("b", language="cobol"), store.offer("")]
    for name in "accepted", "repeated":
        (remaining, wait), admissions = store.accept_batch(offers, rate=("tenant", 4), key="key")
        assert [admission[0] for admission in admissions] == [
            name, "language_unavailable", "skipped"]
        assert remaining == 2 and 1 <= wait <= 60
    assert store.ratelimit("tenant", 4)[:2] == [1, 1]


def test_a_replay_repeats_what_was_accepted_and_tries_the_rest_again(store):
    key = {"key": "key", "key_digest": "body"}
    assert offer(store, "a", "b", rate=("t", 1), **key) == ["accepted a", "rate_limit"]
    assert offer(store, "c", "d", rate=("t", 1), **key) == ["repeated a", "rate_limit"]
    assert offer(store, "e", "f", **key) == ["repeated a", "accepted f"]
    assert offer(store, "", "", **key) == ["repeated a", "repeated f"]


def test_any_one_job_keeps_the_key_of_its_batch_from_another_body(store):
    assert offer(store, *[""] * 499, "last", key="key", key_digest="body")[-1] == "accepted last"
    assert offer(store, "a", "b", key="key", key_digest="other") == ["idempotency_conflict"] * 2
    assert store.record("a") is None


def test_the_keys_of_a_batch_go_with_its_jobs(store, redis):
    offer(store, "a", "b", "c", key="key")
    assert store.withdraw("b", "", "c") == 2
    assert redis.keys("cee:idempotency:*") == ["cee:idempotency:key"]
    offer(store, "a", "b", key="key")
    for _ in range(2):
        store.finish(store.claim())
    store.let_lifetimes_run_out()
    assert redis.keys("cee:idempotency:*") == []


def test_many_records_come_in_order_and_share_the_room_for_results(store):
    for job, size in ("small", 10), ("large", 100), ("last", 20):
        store.accept(job)
        store.finish(store.claim(), result="r" * size)
    store.accept("waiting")
    store.accept("foreign", "another tenant")
    room, records = store.records(
        ["small", "unknown", "large", "foreign", "waiting", "last"], "tenant", room=105)
    assert room == 75
    assert [record and (record["id"], record["result"]) for record in records] == [
        ("small", "r" * 10), None, ("large", None), None, ("waiting", ""), ("last", "r" * 20)]
    assert store.records(["foreign"])[1][0]["tenant"] == "another tenant"
