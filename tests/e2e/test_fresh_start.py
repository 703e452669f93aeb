"""Each test of a job starts from the same sandbox, whatever the one before it did."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.backend

LEFTOVERS = Path(__file__).with_name("leftovers.py").read_text()
BUILD = "mkdir -p built/in /tmp/kept && ln -s in built/link && mkfifo built/fifo"


def changes(before, after):
    return {name: value for name, value in after.items() if before.get(name) != value}


@pytest.mark.parametrize("fields", [{}, {"compile_command": BUILD}], ids=["script", "compiled"])
def test_nothing_that_a_test_marks_reaches_the_next(engine, fields):
    result = engine.run(language="python", code=LEFTOVERS, files={"data/in": "x"}, **fields,
                        tests=[{"args": ["plain"]}, {"args": ["all"]}, {}], timeout_ms=30000)
    assert result["passed"] == 3, result
    looks = [json.loads(test["stdout"]) for test in result["tests"]]
    for (before, marked), (following, _) in zip(looks, looks[1:]):
        marks = changes(before["times"], marked["times"])
        assert {"/app marked", "/app/data marked", "/tmp changed"} <= set(marks)
        survivors = [name for name in marks if following["times"].get(name) == marks[name]]
        assert (changes(before["facts"], following["facts"]), survivors) == ({}, [])
    assert "/app/data" in changes(looks[1][0]["facts"], looks[1][1]["facts"])
