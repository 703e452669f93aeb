"""How tenants share the slots and a worker's memory, and who pays for an attempt's CPU time."""

import pytest

from harness.store import Slot

SPARE = Slot(index=2)


@pytest.fixture
def store(store):
    store.heartbeat(slots=2, spare_slots=1, memory_mb=4096)
    return store


def accept_all(store, tenant, count, **options):
    for n in range(count):
        store.accept(f"{tenant}{n}", tenant, **options)


def test_the_spare_slot_is_for_a_tenant_with_nothing_running(store):
    accept_all(store, "a", 4)
    assert store.claim(SPARE) is None
    assert [store.claim(Slot(index=index)).id for index in range(2)] == ["a0", "a1"]
    assert store.claim(SPARE) is None and not store.redis.exists("cee:wake:spare:c")

    accept_all(store, "b", 2)
    assert store.redis.exists("cee:wake:spare:c")
    claim = store.claim(SPARE)
    gauges = store.metrics()["gauges"]
    assert (claim.id, gauges["slots_busy"], gauges["spare_slots_busy"]) == ("b0", 2, 1)
    following = store.finish(claim, wants_next=True)[1]
    assert following.id == "b1"
    assert store.finish(following, wants_next=True)[1] is None


def test_the_spare_slot_is_woken_when_the_last_other_one_is_taken(store):
    for tenant in "abc":
        accept_all(store, tenant, 1)
    store.claim(Slot(index=0))
    assert store.claim(SPARE) is None and not store.redis.exists("cee:wake:spare:c")
    store.claim(Slot(index=1))
    assert store.redis.exists("cee:wake:spare:c") and store.claim(SPARE).id == "c0"


def test_long_jobs_do_not_come_to_hold_every_slot(store):
    accept_all(store, "long", 5)
    accept_all(store, "short", 5)
    assert store.claim(Slot(index=0)).id == "long0"
    claim = store.claim(Slot(index=1))
    for n in range(5):
        assert claim.id == f"short{n}"
        claim = store.finish(claim, wants_next=True)[1]
    assert claim.id == "long1"


@pytest.mark.parametrize("size", [{"memory_mb": 2000}, {"compile_memory_mb": 2000}])
@pytest.mark.parametrize("tenant, takes_it_all", [("a", False), ("default", True)])
def test_a_tenant_leaves_some_of_a_worker_s_memory_to_others(store, size, tenant, takes_it_all):
    accept_all(store, tenant, 3, **size)
    first = store.claim(Slot(index=0))
    assert bool(store.claim(Slot(index=1))) == takes_it_all
    assert store.finish(first, wants_next=True)[1]


def cpu_used(store):
    [day] = store.usage()["days"].values()
    assert int(store.metrics()["counters"]["tenant_cpu:tenant"]) * 1000 == int(day["cpu_ns"])
    return int(day["cpu_ns"])


def test_the_cpu_time_of_a_failed_attempt_counts_once(store):
    store.limits(cpu_seconds_per_day=1)
    store.accept("a")
    store.release(store.claim(), "the sandbox broke", cpu_ns=600_000_000)
    assert cpu_used(store) == 600_000_000
    assert store.redis.ttl(store.redis.keys("cee:usage:*")[0]) > 0

    store.renew(store.claim(), cpu_ns=500_000_000, lease_ms=-1)
    assert store.sweep()[1] == {"a": "queued"}
    assert (cpu_used(store), store.accept("b")[0]) == (1_100_000_000, "quota_cpu")

    claim = store.claim()
    store.renew(claim, cpu_ns=5000)
    store.finish(claim, cpu_ns=7000)
    assert cpu_used(store) == 1_100_007_000


def test_a_job_that_the_worker_gives_back_by_choice_costs_nothing(store):
    store.accept("a")
    store.release(store.claim(), cpu_ns=600_000_000)
    store.release(store.claim(), "the sandbox broke", cpu_ns=1000)
    assert cpu_used(store) == 1000
