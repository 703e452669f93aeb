"""How far a request may raise its limits, and what it is told when it asks for more."""

import json

import pytest

from harness.engine import ROOT, Engine, shipped_languages
from harness.needs import require_stack

ECHO = {"language": "bash", "code": "echo hi"}


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=shipped_languages("bash"), API_KEYS="the-operators-own-key") as running:
        yield running


def limits_and_warnings(client, **fields):
    response = client.post("/submit", json=ECHO | fields)
    assert response.status_code == 202, response.text
    job_id, warnings = response.json()["id"], response.json().get("warnings", [])
    assert client.result(job_id)["stdout"] == "hi\n"
    record = client.record(job_id)
    assert record.get("warnings", []) == warnings
    return record["timeout_ms"], record["memory_limit_mb"], warnings


def ceilings(client):
    [language] = client.get_json("/languages")
    return language["max_timeout_ms"], language["max_memory_mb"]


def test_every_shipped_language_has_the_promised_ceilings():
    assert {(entry["max_timeout_ms"], entry["max_memory_mb"])
            for entry in shipped_languages().values()} == {(60000, 2048)}


def test_limits_rise_to_the_ceilings_without_a_word(engine):
    assert ceilings(engine) == (60000, 2048)
    assert limits_and_warnings(engine) == (5000, 128, [])
    assert limits_and_warnings(engine, timeout_ms=8000, memory_mb=1024) == (8000, 1024, [])
    assert limits_and_warnings(engine, timeout_ms=60000, memory_mb=2048) == (60000, 2048, [])


@pytest.mark.parametrize("field, ceiling", [
    ("timeout_ms", 60000), ("memory_mb", 2048), ("stack_mb", 2048), ("max_processes", 256),
    ("output_limit_bytes", 256 << 20), ("max_file_bytes", 64 << 20)])
@pytest.mark.slow
def test_a_value_past_its_ceiling_is_named_with_the_value_used(engine, field, ceiling):
    assert limits_and_warnings(engine, **{field: ceiling})[2] == []
    [warning] = limits_and_warnings(engine, **{field: ceiling + 1})[2]
    assert field in warning and f" {ceiling}," in warning
    [warning] = limits_and_warnings(engine, tests=[{}, {field: ceiling + 1}])[2]
    assert f"tests[1].{field}" in warning


def test_a_wall_limit_that_follows_from_the_cpu_limit_has_the_ceiling_too(engine):
    assert limits_and_warnings(engine, cpu_time_ms=2000) == (7000, 128, [])
    timeout_ms, _, [cpu, wall] = limits_and_warnings(engine, cpu_time_ms=60001)
    assert timeout_ms == 60000 and cpu.startswith("cpu_time_ms") and wall.startswith("timeout_ms")


@pytest.mark.slow
def test_a_tenant_s_ceilings_are_lower_and_its_own(engine):
    key = engine.cee("keys", "create", "course").stdout.strip()
    engine.cee("keys", "limits", "course", "--max-timeout-ms=3000", "--max-memory-mb=200")
    course = engine.with_key(key)
    assert ceilings(course) == (3000, 200) and ceilings(engine) == (60000, 2048)
    assert limits_and_warnings(course) == (3000, 128, [])
    *limits, warnings = limits_and_warnings(course, timeout_ms=8000, memory_mb=1024)
    assert limits == [3000, 200] and len(warnings) == 2
    slow = course.run(language="bash", code="sleep 50", tests=[{"timeout_ms": 60000}])
    assert (slow["verdict"], slow["limit"]) == ("timeout", "wall") and slow["time_used"] < 30e9


def test_the_first_release_s_languages_still_clamp_at_their_defaults(start_engine):
    [path] = (ROOT / "tests" / "releases" / "0be0a1b").rglob("languages.json")
    released = start_engine(languages={"bash": json.loads(path.read_text())["bash"]})
    assert ceilings(released) == (5000, 128)
    *limits, warnings = limits_and_warnings(released, timeout_ms=8000, memory_mb=1024)
    assert limits == [5000, 128] and len(warnings) == 2
    assert limits_and_warnings(released, timeout_ms=4000, memory_mb=64) == (4000, 64, [])
