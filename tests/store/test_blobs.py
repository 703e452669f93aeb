"""Room for blobs and problems, and which worker gets a job that has them."""

from harness.store import Slot

MB = 2**20
ONE, TWO = "1" * 64, "2" * 64
UNUSED = "cee:blobs:store:unused"


def upload(store, digest=ONE, size=10, tenant="tenant"):
    name = f"{tenant}-{digest}"
    assert store.upload_begin(name, digest, size, tenant) == "admitted"
    assert store.upload_end(name, digest, tenant) == "stored"


def test_a_tenant_cannot_take_the_whole_store_from_the_others(store):
    assert store.upload_begin("", ONE, 96 * MB, "a", max_store_mb=100) == "blob_store_full"
    upload(store, ONE, 95 * MB, "a")
    assert store.upload_begin("", TWO, 1, "a", max_store_mb=100) == "blob_store_full"
    assert store.upload_begin("", TWO, 4 * MB, "b", max_store_mb=100) == "admitted"


def test_the_only_tenant_can(store):
    assert store.upload_begin("", ONE, 100 * MB, "default", max_store_mb=100) == "admitted"
    assert store.upload_begin("", ONE, 100 * MB + 1, "default",
                              max_store_mb=100) == "blob_store_full"


def test_blobs_leave_the_reserve_of_their_disk_and_room_for_jobs(store):
    def ask(size_mb, shared):
        return store.upload_begin("", ONE, size_mb * MB, "default",
                                  disk=(100 * MB, 30 * MB, int(shared)))

    assert (ask(70, False), ask(71, False)) == ("admitted", "blob_disk_full")
    assert (ask(40, True), ask(41, True)) == ("admitted", "blob_disk_full")
    assert store.upload_begin("under way", TWO, 60 * MB, "default") == "admitted"
    assert (ask(10, False), ask(11, False)) == ("admitted", "blob_disk_full")


def test_a_look_up_puts_off_expiry(store, redis):
    upload(store, ONE)
    upload(store, TWO)
    redis.zadd(UNUSED, dict.fromkeys(redis.zrange(UNUSED, 0, -1), 1))
    assert store.blob_find(ONE) == (10, f"tenant-{ONE}", False)
    assert store.blob_collect() == [f"tenant-{TWO}"]
    assert store.blob_find(TWO) is None


def test_a_stalled_upload_gives_up_its_room_and_cannot_finish(store):
    store.limits(max_blob_store_mb=1)
    assert store.upload_begin("first", ONE, MB) == "admitted"
    assert store.upload_renew("first")
    assert store.upload_begin("second", TWO, MB) == "quota_blobs"
    store.let_upload_stall("first")
    assert store.upload_begin("second", TWO, MB) == "admitted"
    assert not store.upload_renew("first")
    assert store.upload_end("first", ONE) == "dropped"


def test_a_job_keeps_its_problem_s_blobs_through_a_dead_letter_s_retry(store):
    upload(store)
    store.heartbeat(features=["blobs=store"])
    store.problem_put("p", blobs=[ONE])
    store.accept("job", problem="p", version=1)
    store.problem_delete("p")
    store.release(store.claim(), "a cause", max_attempts=1)
    assert store.accept("again", retry_of="job")[0] == "accepted"
    assert store.purge("job")
    assert store.blob_delete(ONE) == "in_use"
    store.finish(store.claim())
    assert store.blob_delete(ONE) == "deleted"


def test_a_blob_that_reads_well_again_is_no_longer_damaged(store):
    upload(store)
    for sound in (False, True):
        store.blob_checked(f"tenant-{ONE}", ONE, sound)
        assert store.blob_find(ONE)[2] is not sound


def test_problems_are_bounded_in_number_and_count_as_stored(store):
    store.limits(max_stored_mb=1)
    assert store.problem_put("p", "x" * 600_000) == ("created", 1)
    assert store.problem_put("q", "x" * 600_000) == ("quota_stored", 1)
    assert store.problem_put("p", "y" * 600_000) == ("replaced", 2)
    assert store.problem_put("p", "y" * 600_000) == ("replaced", 2)
    assert store.problem_put("q", max_problems=1) == ("too_many_problems", 1)
    assert store.problem_get("p") == (2, "y" * 600_000)
    assert store.problem_list() == {"p": 2}
    assert (store.problem_get("p", "other"), store.problem_list("other")) == (None, {})
    assert not store.problem_delete("p", "other")
    assert store.problem_delete("p")
    assert store.problem_put("q", "x" * 600_000)[0] == "created"


def test_only_a_worker_that_sees_the_store_gets_its_jobs(store):
    upload(store)
    store.problem_put("p", blobs=[ONE])
    store.heartbeat("elsewhere", features=["blobs=store2"])
    assert store.accept("own", blobs=[ONE])[0] == "blob_store_unseen"
    store.heartbeat("near", features=["blobs=store"])
    # The store is away for now.
    store.heartbeat("near")
    assert store.accept("own", blobs=[ONE])[0] == "accepted"
    assert store.accept("judged", problem="p", version=1)[0] == "accepted"
    assert [store.claim(Slot(name)) for name in ("worker", "elsewhere", "near")] == [None] * 3
    store.heartbeat("near", features=["blobs=store"])
    assert [store.claim(Slot("near", index)).id for index in (0, 1)] == ["own", "judged"]


def test_a_second_language_is_held_against_those_that_a_worker_takes_now(store):
    needs = {"features": ["language=c++"]}
    assert store.accept("job", **needs) == ["checker_language_unavailable", 0, 0, "c++"]
    store.heartbeat("checkers only", ["c++"])
    store.heartbeat("both", ["c", "c++"])
    assert store.accept("job", **needs)[0] == "accepted"
    store.heartbeat("both", ["c"])
    assert [store.claim(Slot(name)) for name in ("worker", "checkers only", "both")] == [None] * 3
    store.heartbeat("both", ["c", "c++"])
    assert store.claim(Slot("both")).id == "job"


def test_a_job_whose_second_language_has_gone_ends_with_its_name(store):
    store.heartbeat(languages=["c", "c++"])
    store.accept("job", features=["language=c++"])
    store.heartbeat()
    store.sweep(lease_ms=0)
    assert "no worker has the image for c++" in store.record("job")["error"]


def test_a_tenant_keeps_only_its_newest_names(store):
    for name in ("first", "second", "first", "third"):
        store.blob_name(name, f"digest of {name}", max_count=2, lifetime_seconds=100)
    store.blob_name("other", "digest", tenant="other", max_count=2)
    assert store.redis.hgetall("cee:blob_names:tenant") == {
        "first": "digest of first", "third": "digest of third"}
    for key in ("cee:blob_names:tenant", "cee:blob_name_ages:tenant"):
        assert 0 < store.redis.ttl(key) <= 100
