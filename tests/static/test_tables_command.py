"""`cee tables`, and the manuals against its verdicts and metrics."""

import re

import pytest

from harness.engine import ROOT, cee, table
from harness.openapi import SPEC


def test_the_manual_and_openapi_list_the_verdicts():
    names = [verdict["name"] for verdict in table("verdicts")]
    page = (ROOT / "docs/api.md").read_text()
    assert re.findall(r"`(\w+)`", re.search(r"^\| `verdict` \|(.*)", page, re.M)[1]) == names
    assert f"\ndate,tenant,jobs,cpu_seconds,{','.join(names)}\n" in page
    assert set(SPEC["components"]["schemas"]["Verdict"]["enum"]) == set(names)


def test_the_manual_names_each_metric():
    metrics = table("metrics")
    assert {"name": "cee_tenant_jobs_total", "type": "counter", "labels": ["tenant", "verdict"],
            "help": "Jobs that have ended, by tenant."} in metrics
    manual = (ROOT / "docs/operations.md").read_text()
    assert {metric["name"] for metric in metrics} <= set(re.findall(r"`(cee_\w+)", manual))


def test_each_lua_file_is_a_script_that_follows_the_common_library():
    files = {path.stem: path.read_text() for path in ROOT.glob("src/store/*/lua/*.lua")}
    assert sorted(cee("tables", "scripts").stdout.split()) == sorted(files)
    common = (ROOT / "src/store/redis/lua/lib/common.lua").read_text()
    for name, text in files.items():
        script = cee("tables", "script", name).stdout
        assert script.startswith(common) and script.endswith(text), name


@pytest.mark.parametrize("args, message", [
    ([], "tables needs the name of a table"),
    (["nothing"], 'there is no table "nothing"'),
    (["errors", "more"], 'tables errors does not take "more"'),
    (["script"], "tables script takes one script's name"),
    (["script", "nothing"], 'there is no script "nothing"'),
])
def test_bad_usage_is_named(args, message):
    done = cee("tables", *args, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
