"""delete.lua and page.lua, which serve Judge0's privileged routes."""

import pytest


def ended(store, job):
    store.accept(job, api="judge0", request="body", live=1)
    claim = store.claim()
    store.renew(claim, ["event"])
    assert store.delete(job) == 0
    store.finish(claim, "timeout", result="whole", brief="part")


@pytest.mark.parametrize("history", [0, 1])
def test_a_deleted_job_leaves_no_key_and_is_refunded(store, redis, history):
    store.settings["history"] = history
    ended(store, "gone")
    assert store.delete("gone") == 1
    assert redis.keys("*gone*") == [] and store.list()[0] == []
    assert [(entry["id"], "status" in entry) for entry in store.backlog_read()] == [
        ("gone", False)] * history
    store.let_lifetimes_run_out()
    assert store.stored_bytes() == 0 and not redis.exists("cee:holders")


def test_a_job_that_only_the_history_has_is_deleted_there(store, redis):
    assert store.delete("old", history=1) == 1
    assert [entry["id"] for entry in store.backlog_read()] == ["old"]
    assert redis.keys("*old*") == []


def test_a_page_has_only_the_apis_jobs_that_are_still_kept(store):
    for job in "abc":
        ended(store, job)
    store.accept("other")
    assert [store.page("judge0", offset, 2) for offset in (0, 2, 4)] == [
        [3, ["c", "b"]], [3, ["a"]], [3, []]]
    store.delete("b")
    assert store.page("judge0", 0, 9) == [2, ["c", "a"]]
    store.let_lifetimes_run_out()
    assert store.page("judge0", 0, 9) == [0, []]
