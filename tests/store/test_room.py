"""lib/room.lua: who gets the queue, the storage and the disk when they run short."""

import itertools

import pytest

from harness.store import Slot
from harness.wait import wait_for

KIB, MIB = 1 << 10, 1 << 20
LARGE = "x" * 100 * KIB
ids = map(str, itertools.count())


def fill(store, tenant, **options):
    """Gives the number of jobs that were accepted, and the cause of the refusal after them."""
    for accepted in range(1000):
        answer = store.accept(next(ids), tenant, **options)[0]
        if answer != "accepted":
            return accepted, answer
    raise AssertionError("nothing was refused")


def run_one(store, tenant, result=LARGE, **settings):
    job = next(ids)
    assert store.accept(job, tenant, **settings)[0] == "accepted"
    assert store.finish(store.claim(**settings), result=result, brief="part",
                        **settings)[0] == "held"
    return job


def let_results_age(store):
    """As when RESULT_TTL_SECONDS has passed, but not JOB_TTL_SECONDS."""
    for key in ["cee:expiry", *store.redis.keys("cee:bulky:*")]:
        for entry in store.redis.zrange(key, 0, -1):
            if key != "cee:expiry" or entry.count(",") == 1:
                store.redis.zadd(key, {entry: 0})


def test_whoever_holds_most_of_the_queue_is_refused_first(store):
    assert fill(store, "a", max_depth=400) == (380, "queue_full")
    assert store.accept("first", "b", max_depth=400)[0] == "accepted"
    assert fill(store, "b", max_depth=400) == (18, "queue_full")
    assert fill(store, "c", max_depth=400) == (1, "queue_full")
    assert store.metrics()["gauges"]["queue_depth"] == 400


def test_whoever_holds_most_of_the_storage_is_refused_first(store):
    store.settings["max_stored"] = MIB
    assert fill(store, "a")[1] == "storage_full"
    assert 0.94 * MIB < store.stored_bytes() < 0.96 * MIB
    assert fill(store, "b")[0] > 10
    assert store.stored_bytes() <= MIB


def test_the_operator_has_it_all_until_there_is_another_tenant(store):
    assert fill(store, "default", max_depth=40) == (40, "queue_full")
    store.limits("other")
    assert fill(store, "default", max_depth=80) == (36, "queue_full")


def test_a_quota_binds_its_own_tenant_and_makes_room_from_that_one(store):
    store.limits("a", max_stored_mb=1)
    theirs = [run_one(store, "b") for _ in range(12)]
    own = [run_one(store, "a") for _ in range(10)]
    assert store.accept("over", "a", request=LARGE) == ["quota_stored", 1, 30]
    assert store.usage("a")["stored"] == int(store.metrics()["stored"]["a"]) > 10 * len(LARGE)
    let_results_age(store)
    assert store.accept("fits", "a", request=LARGE)[0] == "accepted"
    assert sum(store.record(job)["result"] == "part" for job in own) == 1
    assert all(store.record(job)["result"] == LARGE for job in theirs)


def test_room_is_made_at_the_cost_of_whoever_holds_most(store):
    store.settings["max_stored"] = MIB
    modest = run_one(store, "b")
    greedy = [run_one(store, "a") for _ in range(8)]
    let_results_age(store)
    assert store.accept("next", "b", request=2 * LARGE)[0] == "accepted"
    assert any(store.record(job)["result"] == "part" for job in greedy)
    fill(store, "a", request=LARGE)
    assert all(store.record(job)["result"] == "part" for job in greedy)
    assert store.record(modest)["result"] == LARGE


def test_a_large_result_is_stored_once_and_outlasts_its_public_key(store, redis):
    job = run_one(store, "a")
    assert [key for key, value in store.snapshot().items() if value == LARGE] == [
        f"cee:result:{job}"]
    assert len(LARGE) < store.stored_bytes() < len(LARGE) + 4 * KIB
    assert store.record(job)["result"] == LARGE
    let_results_age(store)
    store.sweep()
    assert not redis.exists(f"cee:result:{job}")
    assert store.record(job)["result"] == LARGE
    assert redis.ttl(f"cee:whole:{job}") > 86000
    store.let_lifetimes_run_out()
    assert (store.stored_bytes(), store.metrics()["stored"]) == (0, {})


def test_a_large_result_stays_until_the_history_has_it(store, redis):
    job = run_one(store, "a", history=1)
    assert redis.ttl(f"cee:result:{job}") == -1
    store.let_lifetimes_run_out()
    [entry] = store.backlog_read()
    assert entry["result"] == LARGE and not redis.exists(f"cee:result:{job}")


def test_a_large_result_that_another_program_deleted_is_marked_as_abridged(store, redis):
    job = run_one(store, "a")
    redis.delete(f"cee:result:{job}")
    let_results_age(store)
    store.sweep()
    assert (store.record(job)["result"], store.record(job)["abridged"]) == ("part", "1")


def test_a_result_that_does_not_fit_stops_its_tenant_and_no_other(store):
    store.settings["max_stored"] = MIB
    store.accept("huge", "a")
    store.accept("waits", "a")
    store.finish(store.claim(), result=50 * LARGE, brief="part")
    assert store.stored_bytes() > MIB and store.metrics()["excess"].keys() == {"a"}
    assert (store.claim(), store.accept("refused", "a")[0]) == (None, "storage_full")
    run_one(store, "b")

    store.redis.delete("cee:wake:language:c")
    let_results_age(store)
    store.sweep()
    assert store.redis.exists("cee:wake:language:c")
    assert store.claim().id == "waits" and store.stored_bytes() < MIB


def test_the_wait_for_room_does_not_count_toward_max_queue_seconds(store, redis):
    store.settings["max_stored"] = MIB
    store.accept("huge", "a")
    store.accept("waits", "a")
    store.accept("control", "b", features=("unknown",))
    store.finish(store.claim(), result=50 * LARGE, brief="part")
    # As if all that had been two hours ago.
    earlier = (redis.time()[0] - 7200) * 10**6
    for job, tenant, lane in (("waits", "a", "c"), ("control", "b", "c|unknown|0")):
        redis.hset(f"cee:job:{job}", "created", earlier)
        redis.zadd(f"cee:heads:{tenant}", {lane: earlier})
    redis.hset("cee:sweep:state", "last", earlier + 10**6)
    let_results_age(store)
    for _ in range(2):
        store.sweep()
    assert [store.record(job)["status"] for job in ("waits", "control")] == ["queued", "failed"]
    assert store.metrics()["excess"] == {}
    store.sweep(max_wait=0.5)
    assert "MAX_QUEUE_SECONDS" in store.record("waits")["error"]
    store.sweep()
    assert not redis.exists("cee:room_wait")


def test_a_result_waits_in_its_slot_while_the_margin_is_full(store):
    store.settings["max_stored"] = MIB
    for job in "123":
        store.accept(job, "a")
    claims = [store.claim(Slot(index=index)) for index in range(3)]
    result = "x" * 7 * MIB
    assert [store.finish(claim, result=result, brief="part")[0] for claim in claims] == [
        "held", "held", "no_room"]
    assert store.renew(claims[2]) == "held" and not store.result_room(claims[2])
    run_one(store, "b")
    let_results_age(store)
    assert store.result_room(claims[2])
    assert store.finish(claims[2], result=result, brief="part")[0] == "held"


def test_live_events_end_when_they_find_no_room(store):
    store.settings["max_stored"] = 64 * KIB
    store.accept("a", live=1)
    claim = store.claim()
    for sent, event in enumerate(("first", LARGE, "after a gap")):
        assert store.renew(claim, [event], already_sent=sent) == "held"
    assert store.progress("a")["events"] == ["first"]


@pytest.mark.parametrize("free_mb, accepts, starts", [(40, True, True), (30, False, True),
                                                      (15, False, False)])
def test_a_short_disk_stops_new_jobs_and_then_waiting_ones(store, free_mb, accepts, starts):
    store.accept("waits")
    disk = {"disk_free": free_mb * MIB, "disk_reserve": 32 * MIB}
    # From here on, the calls come from a host that cannot see the disk.
    store.sweep(max_wait=3600 if starts else 0, **disk)
    assert store.accept("new")[:2] == (["accepted", "new"] if accepts else ["disk_full", 32])
    assert store.metrics()["gauges"]["disk_short"] == store.disk() == (not accepts)
    assert bool(store.claim()) == starts
    assert store.record("waits")["status"] == ("running" if starts else "queued")


def test_the_disk_must_have_room_to_rewrite_what_is_stored(store):
    run_one(store, "a", result=50 * LARGE)
    assert [store.accept(next(ids), "b", disk_free=free_mb * MIB, disk_reserve=32 * MIB)[0]
            for free_mb in (36, 38)] == ["disk_full", "accepted"]


def test_results_that_end_together_do_not_overfill_the_disk(store):
    for job in "123":
        store.accept(job)
    first, second, small = [store.claim(Slot(index=index)) for index in range(3)]
    disk = {"disk_free": 9 * MIB, "disk_reserve": 32 * MIB}
    assert [store.finish(claim, result=4 * LARGE, brief="part", **disk)[0]
            for claim in (first, second)] == ["held", "no_room"]
    assert store.finish(small, **disk)[0] == "held"


def test_holdings_that_the_first_release_left_behind_are_forgotten(store, redis):
    gone, _ = run_one(store, "a"), run_one(store, "a")
    before = store.usage("a")["stored"]
    redis.zrem("cee:index:tenant:a", gone)
    wait_for(lambda: store.sweep() and store.usage("a")["stored"] < before * 0.6)
    assert store.usage("a")["stored"] > len(LARGE)
