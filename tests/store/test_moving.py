"""Large requests and results that move from Redis to the blob store."""

import pytest

LARGE = 100_000
REQUEST, RESULT = "cee:request:job", "cee:whole:job"


@pytest.fixture
def store(store):
    store.heartbeat(features=["blobs=store"])
    return store


def run_large_job(store, name="job", **settings):
    store.accept(name, request="q" * LARGE, **settings)
    store.finish(store.claim(**settings), result="r" * LARGE, brief="brief", **settings)


def test_a_request_moves_at_once_and_a_result_after_its_time_in_the_public_key(store, redis):
    run_large_job(store)
    before = store.stored_bytes()
    assert store.move_begin("first") == REQUEST
    assert store.move_begin("another worker's") is None
    assert store.request("job") == "q" * LARGE
    assert store.move_end("first", REQUEST) and store.move_end("first", REQUEST)
    assert store.request("job") == ["1", "store", "first", str(LARGE), "digest"]
    assert store.stored_bytes() == before - LARGE
    assert redis.get("cee:result:job") == "r" * LARGE

    redis.zadd("cee:movable", {RESULT: 0}, xx=True)
    assert store.move_begin("second") == RESULT and store.move_end("second", RESULT)
    assert store.record("job")["result"] == ["1", "store", "second", str(LARGE), "digest", "brief"]
    assert store.stored_bytes() == before - 2 * LARGE
    assert abs(redis.ttl(RESULT) - redis.ttl("cee:job:job")) <= 60


def test_what_has_moved_goes_with_its_record_and_no_sooner(store, redis):
    run_large_job(store)
    assert store.move_end("object", store.move_begin("object"))
    assert store.blob_collect(0) == []
    moved = "cee:blobs:store:moved"
    [(entry, expires_us)] = redis.zrange(moved, 0, -1, withscores=True)
    assert expires_us == int(store.record("job")["finished"]) + store.settings["job_ttl"] * 10**6

    store.let_lifetimes_run_out()
    redis.zadd(moved, {entry: 0})
    assert store.blob_collect() == ["object"]
    store.blob_collect(removed=["object"])
    assert redis.keys("cee:blobs:*") + redis.keys("cee:movable") == []
    assert store.stored_bytes() == 0


def test_making_room_spares_what_has_moved_and_undoes_a_move_that_is_under_way(store):
    run_large_job(store, result_ttl=0.001)
    assert store.move_end("first", store.move_begin("first"))
    store.redis.zadd("cee:movable", {RESULT: 0}, xx=True)
    store.redis.zadd("cee:bulky:tenant", {"job": 0}, xx=True)
    assert store.move_begin("second") == RESULT
    assert store.accept("next", max_stored=LARGE // 2)[0] == "accepted"
    assert not store.move_end("second", RESULT)
    assert store.blob_collect() == ["second"]
    assert store.request("job")[2] == "first"
    assert (store.record("job")["result"], store.record("job")["abridged"]) == ("brief", "1")


def test_a_move_that_failed_or_stalled_changes_nothing(store, redis):
    run_large_job(store)
    assert not store.move_end("failed", store.move_begin("failed"), digest="")
    redis.zadd("cee:movable", {REQUEST: 0}, xx=True)
    assert store.move_begin("stalled") == REQUEST
    store.let_upload_stall("stalled")
    assert sorted(store.blob_collect()) == ["failed", "stalled"]
    assert not store.move_end("stalled", REQUEST)
    assert store.request("job") == "q" * LARGE


def test_nothing_moves_while_a_worker_lacks_the_store(store):
    run_large_job(store)
    store.heartbeat("elsewhere", features=["blobs=store2"])
    assert store.move_begin("object") is None
    store.retire("elsewhere")
    assert store.move_begin("object") == REQUEST


def test_what_moves_takes_at_most_half_of_the_room(store):
    run_large_job(store)
    assert store.move_begin("object", disk=(2 * LARGE, 0, 0)) is None
    assert store.move_begin("object", disk=(3 * LARGE, 0, 0)) == REQUEST


def test_a_job_stays_while_a_retry_or_the_history_needs_it(store):
    store.accept("dead", request="q" * LARGE)
    store.release(store.claim(), "a cause", max_attempts=1)
    run_large_job(store, history=1)
    assert store.move_begin("object") is None
    store.backlog_acknowledge({"job": store.record("job")["version"]})
    assert store.move_begin("object") == REQUEST
