"""docs/api.md is true: its examples run, and its tables match the code's."""

import json
import os
import re
import subprocess

import pytest

from harness.api import HELLO, routes
from harness.engine import ROOT

PAGE = (ROOT / "docs/api.md").read_text()
EXAMPLES = re.findall(r"```sh\n(.*?)```\n\n```(json|text)\n(.*?)```", PAGE, re.S)


def section(title):
    return re.search(rf"^## {title}\n(.*?)(?=^#|\Z)", PAGE, re.S | re.M)[1]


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


@pytest.mark.parametrize("script, kind, shown", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(engine, script, kind, shown):
    if "/usage" in script:
        engine.run(**HELLO)
    answer = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, check=True,
                            env={"PATH": os.environ["PATH"], "CEE_URL": engine.url},
                            timeout=120).stdout
    if kind == "json":
        assert_shows(json.loads(shown), json.loads(answer))
    else:
        assert re.search(pattern(shown), answer, re.S), answer


def test_every_script_is_an_example():
    assert PAGE.count("```sh\n") == len(EXAMPLES) > 0


def test_routes_match_the_table():
    needs = {"PUBLIC": "nothing", "TENANT": "key", "OPERATOR": "operator"}
    assert re.findall(r"^\| `([A-Z]+) (\S+)` \| (\w+) \|", section("Routes"), re.M) == [
        (route.method, route.path, needs[route.access]) for route in routes()]


def test_errors_match_the_code_and_the_template():
    answered = re.findall(r'\{ (\d{3}), "(\w+)" \}', (ROOT / "src/http/errors.c").read_text())
    answered += re.findall(r'return (\d{3}) .*"code":"(\w+)"',
                           (ROOT / "nginx/cee.conf.in").read_text())
    rows = re.findall(r"^\| `(\w+)` \| ([\d, ]+) \|", section("Errors"), re.M)
    assert {(status, code) for code, statuses in rows
            for status in statuses.split(", ")} == set(answered)


def test_request_fields_match_the_parser():
    source = (ROOT / "src/api/cee/request.c").read_text()
    fields = re.findall(r'"(\w+)"', re.search(r"request_fields\[\] = \{(.*?)\}", source, re.S)[1])
    assert set(re.findall(r"^\| `(\w+)` \|", section("Request"), re.M)) == set(fields)
