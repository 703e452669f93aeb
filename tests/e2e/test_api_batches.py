"""POST /submit/batch and GET /jobs?ids=."""

import json
from datetime import datetime

import pytest

from harness.api import HELLO, OPERATOR_KEY, UNKNOWN_ID, one_slot, refusal, slot_taken, tenant
from harness.blobs import digest_of, upload
from harness.engine import Engine
from harness.needs import require_stack

MAX_REQUEST_BYTES = 1 << 20


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(API_KEYS=OPERATOR_KEY, MAX_REQUEST_BYTES=MAX_REQUEST_BYTES,
                **one_slot()) as running:
        yield running


def post(client, jobs, key=None, **body):
    return client.post("/submit/batch", json=body | {"jobs": jobs},
                       headers={"Idempotency-Key": key} if key else {})


def submit(client, jobs, key=None, **body):
    answer = post(client, jobs, key, **body)
    assert answer.status_code == 202, answer.text
    return answer.json()["jobs"]


def records(client, ids):
    return client.get_json("/jobs", params={"ids": ",".join(ids)})


@pytest.fixture
def idle(engine):
    """The test's jobs stay queued, and are then cancelled."""
    with slot_taken(engine):
        yield engine
        queued = engine.redis("ZRANGE", "cee:index:status:queued", 0, -1)
        for job in queued:
            engine.delete(f"/jobs/{job}")


def test_defaults_are_merged_into_a_request_that_stands_alone(engine):
    defaults = {"language": "bash", "code": "cat a b -; echo $A$B", "stdin": "in ",
                "files": {"a": "a ", "b": "b "}, "env": {"A": "1", "B": "2"}}
    own = {"files": {"b": "\0ż "}, "env": {"A": None}, "stdin": None, "typo": 1}
    plain, changed = submit(engine, [{}, own], defaults=defaults)
    assert engine.result(plain["id"])["stdout"] == "a b in 12\n"
    assert engine.result(changed["id"])["stdout"] == "a \0ż 2\n"
    assert plain.keys() == {"id", "status"} and "typo" in changed["warnings"][0]
    assert engine.get_json(f"/jobs/{plain['id']}/request") == defaults
    assert engine.get_json(f"/jobs/{changed['id']}/request") == {
        "language": "bash", "code": defaults["code"], "files": {"a": "a ", "b": "\0ż "},
        "env": {"B": "2"}, "typo": 1}


def test_each_refusal_is_what_submit_would_answer_and_stands_in_its_place(idle):
    bad = [{}, {"language": "klingon", "code": "x"}, HELLO | {"args": [""] * 257},
           HELLO | {"problem": "none"}, HELLO | {"stdin": {"blob": digest_of(b"missing")}}]
    first, *errors, number, last = submit(idle, [HELLO, *bad, 7, HELLO])
    for job, error in zip(bad, errors, strict=True):
        alone = idle.post("/submit", json=job)
        assert error == alone.json() | {"http_status": alone.status_code}
    assert [error["http_status"] for error in errors] == [400, 400, 413, 404, 409]
    assert "must be an object" in number["error"]
    assert [job["status"] for job in records(idle, [first["id"], last["id"]])] == ["queued"] * 2


@pytest.mark.parametrize("body, status, words", [
    ([HELLO], 400, 'an object with "jobs"'),
    ({"jobs": []}, 400, "at least one"),
    ({"jobs": {}}, 400, "jobs must be an array"),
    ({"jobs": [HELLO], "default": {}}, 400, 'not "default"'),
    ({"jobs": [HELLO], "defaults": []}, 400, "defaults must be an object"),
    ({"jobs": [HELLO], "defaults": {"idempotency_key": "k"}}, 400, "Idempotency-Key"),
    ({"jobs": [HELLO] * 501}, 413, "500"),
    ({"jobs": [{}] * 500, "defaults": HELLO | {"stdin": "x" * 2100}}, 413, "MAX_REQUEST_BYTES")],
    ids=range(8))
def test_a_bad_batch_is_refused_whole(engine, body, status, words):
    code = "too_large" if status == 413 else "bad_request"
    assert words in refusal(engine.post("/submit/batch", json=body), status, code)


def test_problems_and_blobs_work_and_cannot_swell_a_batch(engine):
    tests = [{"stdin": upload(engine, b"7\n"), "expected_stdout": "7"}]
    assert engine.request("PUT", "/problems/echo", json={"tests": tests}).status_code == 201
    wide = [{"name": f"{n:0200}"} for n in range(2000)]
    assert engine.request("PUT", "/problems/wide", json={"tests": wide}).status_code == 201
    right, wrong = submit(engine, [{"code": upload(engine, b"cat")}, {"code": "echo 8"}],
                          defaults={"language": "bash", "problem": "echo"})
    assert [engine.result(job["id"])["verdict"] for job in (right, wrong)] == ["ok", "wrong_answer"]

    with slot_taken(engine):
        before = engine.metrics()["cee_stored_bytes"]
        answers = submit(engine, [{}] * 100, defaults=HELLO | {"problem": "wide"})
        grown = engine.metrics()["cee_stored_bytes"] - before
        accepted = [job["id"] for job in answers if "id" in job]
        for job in accepted:
            engine.delete(f"/jobs/{job}")
    assert accepted and grown < 2.1 * MAX_REQUEST_BYTES
    assert {job["code"] for job in answers[len(accepted):]} == {"batch_full"}


def test_one_key_covers_a_batch_that_is_accepted_in_parts(idle):
    member = tenant(idle, "parts", "--max-queued", 2)
    jobs = [{}, *(HELLO | {"stdin": str(n)} for n in range(3))]
    first = submit(member, jobs, "key")
    assert [job.get("code") for job in first] == ["bad_request", None, None, "quota_exceeded"]
    assert (first[3]["http_status"], first[3]["retry_after"]) == (429, 1)
    replay = post(member, jobs, "key")
    assert (replay.json()["jobs"], replay.headers["Idempotency-Replayed"]) == (first, "true")
    refusal(post(member, [HELLO], "key"), 409, "idempotency_conflict")
    assert submit(idle, jobs, "key")[1]["id"] != first[1]["id"]

    member.delete(f"/jobs/{first[1]['id']}")
    last = submit(member, jobs, "key")
    assert [job["id"] for job in last[1:3]] == [job["id"] for job in first[1:3]]
    assert member.get_json(f"/jobs/{last[3]['id']}/request")["stdin"] == "2"


def test_a_job_s_own_key_holds_in_any_batch(idle):
    keyed = HELLO | {"idempotency_key": "own"}
    first, same = submit(idle, [keyed, keyed])
    other, again, changed = submit(idle, [HELLO, keyed, keyed | {"stdin": "x"}])
    assert first["id"] == same["id"] == again["id"] != other["id"] and "warnings" not in first
    assert changed["code"] == "idempotency_conflict"
    assert "beside the header" in submit(idle, [keyed], "key of all")[0]["error"]


def test_each_job_counts_toward_the_rate(idle):
    member = tenant(idle, "rated", "--rate-limit-rpm", 3)
    member.submit(**HELLO)
    answer = post(member, [HELLO] * 3, "key")
    *accepted, refused = answer.json()["jobs"]
    assert all("id" in job for job in accepted) and answer.headers["RateLimit-Remaining"] == "0"
    assert refused["code"] == "rate_limited" and "3 jobs a minute (rate_limit_rpm)" in refused[
        "error"] and 1 <= refused["retry_after"] <= 60
    assert submit(member, [HELLO] * 3, "key")[:2] == accepted
    refusal(member.post("/submit", json=HELLO), 429, "rate_limited")


def test_records_come_in_order_with_null_for_any_that_the_caller_cannot_see(engine):
    member = tenant(engine, "reader")
    own, foreign = member.run(**HELLO)["id"], engine.run(**HELLO)["id"]
    record = member.record(own)
    assert records(member, [foreign, own.upper(), UNKNOWN_ID, "nonsense", "", f" {own}"]) == [
        None, record, None, None, None, record]
    assert [job["id"] for job in records(engine, [own, foreign])] == [own, foreign]
    assert "ids" in refusal(member.get("/jobs"), 400, "bad_request")
    assert "200" in refusal(member.get("/jobs", params={"ids": "a," * 200 + "a"}), 413, "too_large")


def test_results_past_the_cap_of_an_answer_are_marked_as_omitted(engine):
    large = engine.run(language="bash", code="yes abcdefghi | head -c 1000000")
    small = engine.run(**HELLO)
    *many, last = records(engine, [large["id"]] * 20 + [small["id"]])
    fitting = (16 << 20) // len(json.dumps(large, separators=(",", ":")))
    assert [job.get("result") for job in many] == [large] * fitting + [None] * (20 - fitting)
    assert [job.get("result_omitted") for job in many[fitting - 1:][:2]] == [None, True]
    assert last["result"] == small


def test_a_full_batch_holds_no_other_tenant_up(engine):
    """The last test of this engine, since it leaves the queue full."""
    busy, other = tenant(engine, "busy"), tenant(engine, "other")
    with slot_taken(engine):
        ids = [job["id"] for job in submit(busy, [{}] * 500, defaults=HELLO)]
        late = other.submit(**HELLO)
    other.result(late)
    started = datetime.fromisoformat(other.record(late)["started_at"])
    found = [job for start in range(0, 500, 200) for job in records(busy, ids[start:][:200])]
    assert [job["id"] for job in found] == ids
    assert sum(datetime.fromisoformat(job["started_at"]) < started
               for job in found if "started_at" in job) <= 1
