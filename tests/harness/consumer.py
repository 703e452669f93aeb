"""Runs tests/e2e/consumer.c, a program that uses as much of a resource as it is told to."""

from harness.engine import ROOT

SOURCE = "#define _GNU_SOURCE\n" + (ROOT / "tests" / "e2e" / "consumer.c").read_text()


def consumer(actions="", **fields):
    """A request. `actions` is a line such as "touch 8 rest 100"."""
    return {"language": "c", "code": SOURCE, "args": actions.split()} | fields


def consume(client, cases, **fields):
    """Each case is a test of one job: its actions, or its actions and its own fields."""
    pairs = [(case, {}) if isinstance(case, str) else case for case in cases]
    tests = [{"args": actions.split()} | own for actions, own in pairs]
    result = client.run(**consumer(tests=tests, **fields))
    assert result["verdict"] not in ("compile_error", "internal_error"), result
    return result["tests"]


def endings(tests):
    """Each verdict, with the limit that was passed."""
    return [" ".join(filter(None, (test["verdict"], test.get("limit")))) for test in tests]
