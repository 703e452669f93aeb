"""Jobs that need features or memory, which only some workers have."""

import pytest

from harness.store import Slot


@pytest.mark.parametrize("features, claimed", [
    ((), False), (("spec",), False), (("spec", "limits2"), False), (("pec", "limits"), False),
    (("spec", "limits"), True), (("limits", "more", "spec"), True)])
def test_a_worker_must_have_every_feature(store, features, claimed):
    store.accept("a", features=("spec", "limits"))
    store.heartbeat(features=features)
    assert bool(store.claim()) == claimed


def test_a_job_that_waits_for_a_feature_holds_up_no_other_and_its_end_says_why(store):
    store.accept("a", features=("limits",))
    store.accept("b")
    assert store.claim().id == "b"
    store.sweep(max_wait=0)
    assert store.record("a")["error"].endswith("it needs one with the features limits")


def test_a_job_that_is_too_big_waits_for_a_larger_worker_and_keeps_its_place(store):
    store.heartbeat("medium", memory_mb=2048)
    store.heartbeat("large", memory_mb=4096)
    for job, memory_mb in (("huge", 4096), ("big", 1025), ("fits", 1024), ("later", 64)):
        store.accept(job, memory_mb=memory_mb)
    assert [store.claim(Slot(worker)).id for worker in ("worker", "medium", "large")] == [
        "fits", "big", "huge"]


def test_a_slot_that_leaves_a_job_wakes_a_worker_that_can_run_it(store, redis):
    """The job's own wake-up has gone to that slot."""
    store.heartbeat("large", memory_mb=4096)
    store.heartbeat("medium", memory_mb=2048)
    store.heartbeat("other", ("cpp",), memory_mb=4096)
    store.accept("a", memory_mb=4096)
    redis.delete(*redis.keys("cee:wake:*"))
    assert store.claim() is None
    assert redis.keys("cee:wake:*") == ["cee:wake:worker:large"]
    assert redis.ttl("cee:wake:worker:large") > 0


def test_a_job_is_refused_if_no_worker_of_its_language_is_large_enough(store):
    store.heartbeat("large", ("cpp",), memory_mb=4096)
    assert store.accept("a", memory_mb=1025)[:2] == ["too_much_memory", 1024]
    assert store.accept("a", language="cpp", memory_mb=4096)[0] == "accepted"
    store.heartbeat(memory_mb=2048)
    assert store.accept("b", memory_mb=1025)[0] == "accepted"


def test_only_a_dead_letter_keeps_its_spec(store, redis):
    store.heartbeat(features=("limits",))
    for job in ("ended", "dead", "withdrawn"):
        store.accept(job, features=("limits",))
    store.finish(store.claim())
    store.release(store.claim(), "cause", max_attempts=1)
    store.withdraw("withdrawn")
    assert redis.keys("cee:spec:*") == ["cee:spec:dead"]
    assert redis.ttl("cee:spec:dead") > 0


def test_a_request_stands_in_for_a_lost_spec_only_if_the_job_needs_no_feature(store, redis):
    store.heartbeat(features=("limits",))
    store.accept("plain", request="body", memory_mb=64)
    store.accept("newer", request="body", features=("limits",))
    redis.delete("cee:spec:plain", "cee:spec:newer")
    plain, newer = store.claim(), store.claim(Slot(index=1))
    assert (plain.spec, plain.request, plain.timeout_ms, plain.memory_mb) == (
        "", "body", "5000", "64")
    assert (newer.spec, newer.request) == ("", "")


def test_a_retried_dead_letter_still_counts_with_its_compiler_s_memory(store, redis):
    store.heartbeat()
    store.accept("dead", memory_mb=64, compile_memory_mb=512)
    store.release(store.claim(), "cause", max_attempts=1)
    store.accept("retry", memory_mb=64, retry_of="dead")
    assert redis.hget("cee:job:retry", "taken_mb") == "512"


def test_an_idle_slot_is_told_the_lists_that_wake_it(store):
    def lists(instance, index):
        [names] = store.run("claim", instance, index, 100)
        return [name.removeprefix("cee:wake:") for name in names]
    assert lists("unknown", 0) == ["worker:unknown"]
    store.heartbeat(languages=("c", "go"), slots=1, spare_slots=1)
    assert lists("worker", 0) == ["worker:worker", "language:c", "language:go"]
    assert lists("worker", 1) == ["worker:worker", "spare:c", "spare:go"]
    assert lists("worker/interactive", 0) == [
        "worker:worker/interactive", "interactive:c", "interactive:go"]
