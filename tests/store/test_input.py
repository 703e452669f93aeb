"""input.lua and fetch_input.lua."""

import random

import pytest

from harness.store import Slot

FEATURES = ["live_input"]
SLOT = Slot("worker/interactive")


@pytest.fixture
def claim(store):
    store.heartbeat(features=FEATURES)
    store.accept("a", features=FEATURES)
    assert store.claim() is None
    return store.claim(SLOT)


def test_calls_that_are_repeated_give_each_byte_once(store, claim):
    choices = random.Random(22)
    text = "".join(choices.choices("abcdef\n", k=1000))
    posted, got, taken, is_last = 0, "", 0, False
    while not is_last:
        start = choices.randint(max(0, posted - 9), posted)
        end = min(posted + choices.randint(0, 12), len(text))
        outcome, total = store.input("a", text[start:end], start, end == len(text), max_held=40)
        assert (outcome, total) == (("full", posted) if outcome == "full" else ("added", end))
        posted, taken = total, choices.randint(taken, len(got))
        more, is_last, _ = store.fetch_input(claim, len(got), taken, window=16)
        got += more
        assert len(got) <= taken + 16
    assert got == text


def test_each_refusal_leaves_the_input_as_it_was(store, claim):
    store.accept("plain")
    assert store.input("plain", "x") == ["not_open", 0]
    assert store.input("a", "x", viewer="stranger") is None
    assert store.input("a", "ab", viewer="tenant") == ["added", 2]
    assert store.input("a", "x", offset=3) == ["gap", 2]
    assert store.input("a", "x", max_held=2) == ["full", 2]
    assert store.input("a", "c", closes=True) == ["added", 3]
    assert store.input("a", "x") == ["closed", 3]
    assert store.fetch_input(claim) == ["abc", 1, 0]
    store.finish(claim)
    assert store.input("a", "x") == ["ended", 3]
    assert "cee:input:a" not in store.snapshot()


def test_a_job_runs_again_only_until_it_has_taken_input(store, claim):
    store.input("a", "typed")
    store.release(claim, "a fault")
    second = store.claim(SLOT)
    assert store.fetch_input(claim) == ["", 0, 0]
    assert store.fetch_input(second) == ["typed", 0, 0]
    store.release(second, "a fault")
    assert store.claim(SLOT) is None
    assert "had taken input" in store.record("a")["error"]
