"""openapi.json against what the engine really answers."""

import re

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.blobs import digest_of
from harness.openapi import OPERATIONS, SPEC, named, strict, validate
from harness.patient import SLEEPER, patient_languages
from harness.processes import kill_slots

EVENTS = {"status": "StatusEvent", "stdout": "OutputEvent", "stderr": "OutputEvent",
          "test": "TestEvent"}


class Checked:
    """Makes calls, holds each answer against the document, and notes what has been covered."""

    def __init__(self, client):
        self.client = client
        self.covered = set()

    def __call__(self, method, route, status, name="", client=None, **options):
        answer = (client or self.client).request(method, re.sub("{.*}", name, route), **options)
        assert re.fullmatch(str(status).replace("X", r"\d"), str(answer.status_code)), answer.text
        operation = strict(OPERATIONS[method, route])
        described = operation["responses"][str(status)]
        parameters = {parameter["name"] for parameter in operation.get("parameters", [])}
        assert set(options.get("params", {})) <= parameters
        assert all(header in answer.headers for header in described.get("headers", {}))
        self.covered.add((method, route))
        if "content" not in described:
            return None
        media_type = answer.headers["Content-Type"].partition(";")[0]
        body = answer.json() if media_type == "application/json" else answer.text
        validate(body, described["content"][media_type]["schema"])
        return body


@pytest.mark.parametrize("job", [
    SPEC["paths"]["/submit"]["post"]["requestBody"]["content"]["application/json"]["example"],
    {"language": "c", "code": "int main( {"},
    {"language": "c", "code": "int main(void) { return *(volatile int *)0; }"},
    {"language": "sh", "code": r"printf '\377' | tee out /dev/stderr", "output_files": ["out"]},
    {"language": "sh", "files": {"a.sh": "cat"}, "compare": "float", "tolerance": 0.1,
     "stop_on_failure": True, "timeout_ms": 4000, "memory_mb": 64, "args": ["x"],
     "tests": [{"name": "a", "stdin": {"base64": "MQ=="}, "expected_stdout": "1", "args": []},
               {"stdin": "2", "expected_stdout": "3"}, {}]},
    {"language": "sh", "entry": "a.sh", "code": "cp in out; yes", "env": {"A": "b"},
     "run_command": "sh {entry}", "merge_stderr": True, "line_buffered": False, "stack_mb": 10**9,
     "output_files": ["out"], "ignore_case": True, "return_output": "failed",
     "tests": [{"files": {"in": "1"}, "expected_output": "y", "output_limit_bytes": 9}]},
], ids=["example", "compile error", "signal", "bytes", "tests", "limit"])
def test_results_records_and_events(engine, job):
    call = Checked(engine)
    job_id = call("POST", "/submit", 202, json=job | {"live": True})["id"]
    for event in engine.events(job_id):
        unnamed = "Result" if "verdict" in event.data else "SubscribedEvent"
        validate(event.data, named(EVENTS[event.name] if event.name else unnamed))
    assert "result" in call("GET", "/jobs/{id}", 200, job_id)
    call("GET", "/jobs/{id}/request", 200, job_id)


def test_every_route_answers_as_described(start_engine):
    engine = start_engine(languages=patient_languages("python"), API_KEYS=OPERATOR_KEY,
                          MAX_WORKERS=1, SPARE_SLOTS=0, MAX_ATTEMPTS=1, LEASE_MS=2000,
                          MAX_QUEUE_DEPTH=1)
    member = tenant(engine, "t", "--max-queued", 1)
    call = Checked(engine)
    job = {"language": "python", "code": "print(1)"}

    done = call("POST", "/submit", 200, params={"wait": "true"}, json=job | {"typo": 1})["id"]
    running = call("POST", "/submit", 202, json=SLEEPER | {"typo": 1})["id"]
    engine.wait_status(running, "running")
    queued = call("POST", "/submit", 202, client=member, json=job)["id"]
    call("POST", "/jobs/{id}/stdin", 403, queued, data=b"x")
    call("POST", "/jobs/{id}/stdin", 409, running, data=b"x")
    call("POST", "/submit", 503, json=job)
    call("POST", "/submit", 400, json={})
    call("POST", "/submit", 413, json=job | {"args": [""] * 257})
    assert [entry["http_status"] for entry in
            call("POST", "/submit/batch", 202, json={"jobs": [job, {}]})["jobs"]] == [503, 400]
    call("POST", "/submit/batch", 400, json={})
    assert call("GET", "/jobs", 200, params={"ids": f"{done},{queued},unknown"})[2] is None
    for job_id in done, running, queued:
        call("GET", "/jobs/{id}", 200, job_id)
    call("GET", "/jobs/{id}", 404, done, client=member)
    call("GET", "/jobs/{id}/request", 200, queued)
    call("GET", "/result/{id}", 200, done)
    assert len(call("GET", "/dashboard/jobs", 200, params={"limit": 9})) == 3
    call("DELETE", "/jobs/{id}", 200, queued)
    call("DELETE", "/jobs/{id}", 409, queued)
    kill_slots(engine)
    engine.wait_status(running, "failed")
    assert len(call("GET", "/dashboard/dead-letters", 200)) == 1
    asking = call("POST", "/submit", 202, json=job | {"code": "input()", "terminal": True})["id"]
    call("POST", "/jobs/{id}/stdin", 204, asking, params={"offset": 0}, data=b"x\r")
    call("GET", "/result/{id}", 200, asking)

    for status, body in (400, b"wrong"), (201, b"blob"), (200, b"blob"):
        call("PUT", "/blobs/{sha256}", status, digest_of(b"blob"), data=body)
    problem = {"tests": [{"stdin": {"blob": digest_of(b"blob")}}], "typo": 1}
    for status in 201, 200:
        call("PUT", "/problems/{name}", status, "p", json=problem)
    call("PUT", "/problems/{name}", 409, "p", client=member, json=problem)
    call("DELETE", "/blobs/{sha256}", 409, digest_of(b"blob"))
    assert len(call("GET", "/problems", 200)) == 1
    for method, status in ("GET", 200), ("DELETE", 204), ("GET", 404):
        call(method, "/problems/{name}", status, "p")
    call("POST", "/submit", 404, json=job | {"problem": "p"})
    for method, status in ("HEAD", 200), ("GET", 200), ("DELETE", 204), ("HEAD", 404), ("GET", 404):
        call(method, "/blobs/{sha256}", status, digest_of(b"blob"))

    engine.cee("keys", "limits", "t", "--rate-limit-rpm", 1)
    member.post("/submit", json=job)
    call("POST", "/submit", 429, client=member, json=job)
    for client in engine, member:
        call("GET", "/dashboard/stats", 200, client=client, params={"range": "day"})
        call("GET", "/usage", 200, client=client, params={"days": 2})
    call("GET", "/usage", 200, params={"format": "csv"})
    call("GET", "/metrics", 403, client=member)
    call("GET", "/languages", 401, client=engine.with_key(None))
    engine.wait_until_answers("/ready")
    for route in "/languages", "/metrics", "/health", "/ready", "/playground/", "/dashboard/":
        call("GET", route, 200)
    for route in "/", "/playground/dashboard.html":
        call("GET", route, "3XX")
    assert call("GET", "/openapi.json", 200) == SPEC
    assert call.covered == set(OPERATIONS)
