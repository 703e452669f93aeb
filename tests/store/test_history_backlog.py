"""backlog_read.lua and backlog_acknowledge.lua: the changes that Postgres has yet to get."""

import pytest


@pytest.fixture
def store(store):
    store.settings["history"] = 1
    return store


def versions(entries):
    return {entry["id"]: entry.get("version", 0) for entry in entries}


def test_a_job_does_not_expire_until_its_end_is_written(store, redis):
    store.accept("a", request="body")
    queued = store.backlog_read()
    assert [(entry["status"], entry["request"]) for entry in queued] == [("queued", "body")]
    store.finish(store.claim(), result="whole", brief="part")
    store.backlog_acknowledge(versions(queued))
    assert redis.ttl("cee:job:a") == -1

    ended, = store.backlog_read()
    assert (ended["result"], ended["brief"], ended["request"]) == ("whole", "part", "")
    assert int(ended["version"]) > int(queued[0]["version"])
    store.backlog_acknowledge(versions([ended]))
    assert store.backlog_read() == [] and redis.ttl("cee:job:a") > 0
    store.backlog_acknowledge(versions([ended]))
    store.let_lifetimes_run_out()
    assert store.stored_bytes() == 0


def test_a_host_without_history_notes_changes_only_of_jobs_that_have_one(store):
    store.accept("a")
    store.accept("b", history=0)
    store.backlog_acknowledge(versions(store.backlog_read()))
    for job in "ab":
        store.cancel(job, history=0)
    assert list(versions(store.backlog_read())) == ["a"]


def test_writers_take_turns_and_read_the_oldest_changes_first(store, redis):
    assert store.backlog_read("idle") == []
    for job in "abc":
        store.accept(job)
    assert redis.exists("cee:wake:outbox")
    assert list(versions(store.backlog_read("first", limit=2))) == ["a", "b"]
    assert 0 < redis.pttl("cee:outbox:writer") <= 3000
    redis.persist("cee:outbox:writer")
    assert store.backlog_read("second") is None
    assert len(store.backlog_read("first")) == 3


def test_a_batch_ends_once_it_is_large(store):
    for job in "abc":
        store.accept(job, request="x" * 5 * 2**20)
    assert list(versions(store.backlog_read())) == ["a", "b"]


def test_a_withdrawn_job_stays_in_the_backlog_until_its_row_is_deleted(store):
    store.accept("a")
    written = versions(store.backlog_read())
    store.withdraw("a")
    store.backlog_acknowledge(written)
    assert versions(store.backlog_read()) == {"a": 0}
    store.backlog_acknowledge({"a": 0})
    assert store.backlog_read() == []
