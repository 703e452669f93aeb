"""limits.lua, usage.lua and ratelimit.lua."""


def test_limits_are_set_one_by_one_and_make_the_tenant_known(store, redis):
    store.limits("new")
    store.limits(max_queued=5, max_running=2)
    store.limits(max_queued=0)
    assert store.usage()["limits"] == {"max_queued": "0", "max_running": "2"}
    assert store.usage("new")["limits"] == {}
    assert redis.smembers("cee:tenants") == {"new", "tenant"}


def test_usage_is_by_tenant_and_day(store, redis):
    store.accept("a")
    store.finish(store.claim(), "oom", cpu_ns=2**53 + 1)
    store.accept("b")
    (day, counts), = store.usage()["days"].items()
    assert counts == {"oom": "1", "cpu_ns": str(2**53 + 1)}
    assert day == int(store.record("a")["finished"]) // (86400 * 10**6)
    assert 399 * 86400 < redis.ttl(f"cee:usage:{day}:tenant") <= 400 * 86400

    redis.hset(f"cee:usage:{day - 10}:tenant", "ok", 4)
    assert list(store.usage(days=20)["days"]) == [day - 10, day]
    assert list(store.usage(days=10)["days"]) == [day]
    assert (store.usage()["queued"], store.usage("other")["days"]) == (1, {})


def test_a_rate_holds_for_any_minute(store, redis):
    assert [store.ratelimit("x", 2)[:2] for _ in range(3)] == [[1, 1], [1, 0], [0, 0]]
    assert store.ratelimit("y", 2) == [1, 1, 60]
    assert 0 < redis.ttl("cee:rate:x") <= 60

    redis.rpush("cee:rate:z", *((redis.time()[0] - age) * 10**6 for age in (61, 30, 5)))
    granted, remaining, wait = store.ratelimit("z", 3)
    assert (granted, remaining) == (1, 0) and 20 < wait <= 30
    # Under a lower limit, two of the three must pass first.
    granted, remaining, wait = store.ratelimit("z", 2)
    assert (granted, remaining) == (0, 0) and 45 < wait <= 55
