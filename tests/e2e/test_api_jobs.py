"""A job's routes: submit, record, request, cancel, idempotency and the list."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import HELLO, UNKNOWN_ID, one_slot, refusal, slot_taken
from harness.engine import Engine
from harness.needs import require_stack


@pytest.fixture(scope="module")
def api():
    require_stack()
    with Engine(**one_slot()) as running:
        yield running


def test_submit_answers_before_the_job_runs(api):
    with slot_taken(api):
        response = api.post("/submit", json=HELLO)
        job_id = response.json()["id"]
        assert (response.status_code, response.json()) == (202, {"id": job_id, "status": "queued"})
        assert uuid.UUID(job_id).version == 4
        record = api.get_json(response.headers["Location"])
        assert record["status"] == "queued" and "result" not in record
    result = api.result(job_id)
    record = api.record(job_id.upper())
    assert (record["status"], record["tenant"]) == ("completed", "default")
    assert record["result"] == result


def test_the_request_comes_back_byte_for_byte(api):
    body = '{\r\n "code": "echo \\u00e9 é",\t"language": "SH", "extra": 1.50}\n'.encode()
    job_id = api.post("/submit", data=body).json()["id"]
    assert api.get(f"/jobs/{job_id}/request").content == body


@pytest.mark.parametrize("job_id", [UNKNOWN_ID, "nonsense", "*", "%0d%0aX:%20y"])
def test_an_unknown_job_is_not_found(api, job_id):
    for path in (f"/jobs/{job_id}", f"/jobs/{job_id}/request", f"/result/{job_id}"):
        refusal(api.get(path), 404, "not_found")
    refusal(api.delete(f"/jobs/{job_id}"), 404, "not_found")


def test_a_cancelled_queued_job_never_runs(api):
    with slot_taken(api):
        job_id = api.submit(**HELLO)
        stream = api.events(job_id)
        next(stream)
        record = api.delete(f"/jobs/{job_id}").json()
        assert (record["status"], record["error"]) == ("failed", "cancelled")
        assert [event.data["verdict"] for event in stream] == ["cancelled"]
    # No slot wrote this result, and it has the same fields, but for those of a run's limits.
    assert set(record["result"]) == set(api.run(**HELLO)) - {"limits"}
    assert "started_at" not in api.record(job_id)
    assert "cancelled" in refusal(api.delete(f"/jobs/{job_id}"), 409, "already_ended")


def test_a_cancelled_running_job_keeps_its_output(api):
    job_id = api.submit(language="bash", code="echo so far; sleep 600", live=True)
    stream = api.events(job_id)
    next(event for event in stream if event.name == "stdout")
    assert api.delete(f"/jobs/{job_id}").status_code == 200
    result = list(stream)[-1].data
    assert (result["verdict"], result["stdout"]) == ("cancelled", "so far\n")


def test_an_idempotency_key_makes_one_job(api):
    headers = {"Idempotency-Key": "essay 7: ünï"}
    with ThreadPoolExecutor(12) as pool:
        responses = list(pool.map(lambda _: api.post("/submit", json=HELLO, headers=headers),
                                  range(12)))
    assert {response.status_code for response in responses} == {202}
    [job_id] = {response.json()["id"] for response in responses}
    assert sum("Idempotency-Replayed" not in response.headers for response in responses) == 1

    again = api.post("/submit?wait=true", json=HELLO, headers=headers)
    assert (again.json()["id"], again.json()["stdout"]) == (job_id, "hello\n")
    assert again.headers["Idempotency-Replayed"] == "true"
    assert api.post("/submit", json=HELLO, headers=headers).json()["status"] == "completed"
    refusal(api.post("/submit", json=HELLO | {"stdin": "x"}, headers=headers), 409,
            "idempotency_conflict")


def test_an_idempotency_key_has_a_limit(api):
    assert api.post("/submit", json=HELLO, headers={"Idempotency-Key": "k" * 255}).ok
    response = api.post("/submit", json=HELLO, headers={"Idempotency-Key": "k" * 256})
    assert "255" in refusal(response, 400, "bad_request")


def listed(api, **query):
    return [record["id"] for record in api.get_json("/dashboard/jobs", params=query)]


def test_the_list_filters_and_pages(api):
    wordy = api.run(language="python", code="print('x' * 5000)")["id"]
    failing = api.run(language="bash", code="exit 3")["id"]
    with slot_taken(api) as running:
        queued = api.submit(**HELLO)
        assert listed(api, limit=4) == [queued, running, failing, wordy]
        assert listed(api, limit=2, before=running) == [failing, wordy]
        assert listed(api, status="queued") == [queued]
        assert listed(api, verdict="runtime_error") == [failing]
        assert listed(api, tenant="nobody") == []
    [record] = api.get_json("/dashboard/jobs?language=PY&status=")
    assert (record["id"], record["result"]["stdout"]) == (wordy, "x" * 1024)
    refusal(api.get(f"/dashboard/jobs?before={UNKNOWN_ID}"), 404, "not_found")


@pytest.mark.slow
def test_the_list_has_a_default_and_a_greatest_length(api):
    with slot_taken(api):
        for _ in range(501):
            api.delete(f"/jobs/{api.submit(**HELLO)}")
    lengths = [len(listed(api, limit=limit)) for limit in (None, 499, 500, 501)]
    assert lengths == [50, 499, 500, 500]


def test_languages_say_what_can_run(start_engine, api):
    languages = one_slot()["languages"]
    languages["zig"] = {"image": "cee-none:latest", "filename": "main.zig", "run_command": "true"}
    front = start_engine(APP_MODE="api", REDIS_URL=api.redis_url, languages=languages)
    entries = {entry["id"]: entry for entry in front.get_json("/languages")}
    assert entries["python"]["available"] and entries["python"]["version"].startswith("3.")
    assert "py" in entries["python"]["aliases"] and not entries["zig"]["available"]
    response = front.post("/submit", data=json.dumps({"language": "zig", "code": "x"}))
    assert "zig" in refusal(response, 400, "language_unavailable")
