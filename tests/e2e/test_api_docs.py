"""The manual's examples of requests run, and answer as shown."""

import json
import os
import re
import subprocess

import pytest

from harness.api import HELLO
from harness.engine import CEE, ROOT

PAGES = "".join((ROOT / "docs" / name).read_text() for name in (
    "api.md", "judging.md", "batches.md", "unit-tests.md", "migrating.md", "mcp.md"))
EXAMPLES = re.findall(r"```sh\n(.*?)```\n\n```(json|text)\n(.*?)```", PAGES, re.S)


def pattern(shown):
    return ".*".join(map(re.escape, shown.split("…")))


def assert_shows(shown, actual):
    """The page may leave out fields, and write … for part of a string."""
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shows(value, actual[name])
    elif isinstance(shown, list):
        assert len(shown) == len(actual)
        for pair in zip(shown, actual):
            assert_shows(*pair)
    elif isinstance(shown, str):
        assert re.fullmatch(pattern(shown), actual, re.S), actual
    else:
        assert shown == actual


def marks(script):
    # On a busy host the wall limit would come before the CPU limit.
    if '"cpu_time_ms"' in script:
        return [pytest.mark.serial]
    # The unit tests' examples need languages beyond the default five, and one beyond CI's.
    if '"report"' not in script:
        return []
    return [pytest.mark.further_languages if "python-science" in script else pytest.mark.languages]


@pytest.mark.parametrize("script, kind, shown", [
    pytest.param(*example, id=str(index), marks=marks(example[0]))
    for index, example in enumerate(EXAMPLES)])
def test_example(engine, tmp_path, script, kind, shown):
    if "/usage" in script:
        engine.run(**HELLO)
    answer = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, check=True,
                            env={"PATH": f"{CEE.parent}:{os.environ['PATH']}",
                                 "CEE_URL": engine.url},
                            cwd=tmp_path, timeout=120).stdout
    if kind == "json":
        assert_shows(json.loads(shown), json.loads(answer))
    else:
        assert re.search(pattern(shown), answer, re.S), answer


def test_every_script_is_an_example():
    assert PAGES.count("```sh\n") == len(EXAMPLES) > 0
