"""openapi.json against what the engine really answers."""

import re

import pytest

from harness.api import OPERATOR_KEY, UNKNOWN_ID, tenant
from harness.blobs import digest_of
from harness.engine import Engine, shipped_languages
from harness.front_ends import PATIENT_MS, mcp_call
from harness.judge0 import BASH, C, encoded, zipped
from harness.needs import require_stack
from harness.openapi import OPERATIONS, SPEC, named, strict, validate
from harness.patient import SLEEPER, patient_languages
from harness.processes import kill_slots

EVENTS = {"status": "StatusEvent", "stdout": "OutputEvent", "stderr": "OutputEvent",
          "test": "TestEvent"}
COMPRESSED = {"data": b"{}", "headers": {"Content-Encoding": "gzip"}}


class Checked:
    """
    Makes calls, holds each answer against the document, and notes what has been covered. A route is
    called under `served_base`, and is looked up under `base`.
    """

    def __init__(self, client, base="", served_base=None):
        self.client = client
        self.base = base
        self.served_base = served_base or base
        self.covered = set()

    def assert_covered(self, tag=None):
        assert self.covered == {route for route, operation in OPERATIONS.items()
                                if operation.get("tags", [None]) == [tag]}

    def __call__(self, method, route, status, name="", client=None, **options):
        path = self.served_base + re.sub("{.*}", name, route)
        answer = (client or self.client).request(method, path, **options)
        assert re.fullmatch(str(status).replace("X", r"\d"), str(answer.status_code)), answer.text
        operation = strict(OPERATIONS[method, self.base + route])
        responses = operation["responses"]
        described = responses[str(status) if answer.ok or str(status) in responses else "default"]
        parameters = {parameter["name"] for parameter in operation.get("parameters", [])}
        assert set(options.get("params", {})) <= parameters
        assert all(header in answer.headers for header in described.get("headers", {}))
        if self.base and answer.ok and "json" in options:
            validate(options["json"],
                     operation["requestBody"]["content"]["application/json"]["schema"])
        self.covered.add((method, self.base + route))
        if "content" not in described:
            assert answer.is_redirect or not answer.content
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
    call("POST", "/submit", 415, **COMPRESSED)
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
    call.assert_covered()


@pytest.fixture(scope="module")
def keyed():
    require_stack()
    with Engine(languages=shipped_languages("bash", "c", "python"), API_KEYS=OPERATOR_KEY,
                JUDGE0_DELETE_ENABLED=True) as running:
        yield running


@pytest.mark.parametrize("base", ["/judge0", "/judge0-extra"])
def test_judge0_answers_as_described(keyed, base):
    call = Checked(keyed, "/judge0", base)
    operator = {"headers": {"X-Auth-User": OPERATOR_KEY}}
    every_field = {"fields": "*"}
    job = {"language_id": BASH, "source_code": "echo 1", "wall_time_limit": 20}
    defaults = {name: field["default"] for name, field in
                named("Judge0Request")["properties"].items() if "default" in field}
    whole = defaults | job | {"stdin": "", "expected_output": "1", "command_line_arguments": "a",
                              "additional_files": zipped({"a": "b"})}
    for body, status in ((whole, 3), (job | {"source_code": "exit 1"}, 11),
                         (job | {"language_id": C, "compiler_options": "-O0"}, 6)):
        done = call("POST", "/submissions", 201, params=every_field | {"wait": "true"}, json=body)
        assert done["status_id"] == status
        assert done.keys() == named("Judge0Submission")["properties"].keys()
    token = call("POST", "/submissions", 201, json=job)["token"]
    call("GET", "/submissions/{token}", 200, token, params=every_field | {"base64_encoded": "true"})
    call("GET", "/submissions/{token}", 404, UNKNOWN_ID)
    call("POST", "/submissions", 422, json={})
    call("POST", "/submissions", 400, data="[")
    call("POST", "/submissions", 415, **COMPRESSED)
    call("POST", "/submissions/batch", 201, json={"submissions": [job, job | {"language_id": 0}]})
    call("POST", "/submissions/batch", 422, json={"submissions": [{}]})
    call("GET", "/submissions/batch", 200, params={"tokens": f"{token},{UNKNOWN_ID}"})
    call("GET", "/submissions", 200, params={"page": 1, "per_page": 2}, **operator)
    call("GET", "/submissions", 403)
    call("DELETE", "/submissions/{token}", 200, done["token"], params=every_field, **operator)
    call("GET", "/languages/{id}", 200, str(BASH))
    call("GET", "/languages", 401, client=keyed.with_key(None))
    for route in ("", "/languages", "/languages/all", "/statuses", "/about", "/version", "/workers",
                  "/system_info", "/statistics", "/isolate", "/license"):
        call("GET", route, 200)
    config = call("GET", "/config_info", 200)
    for name, default in defaults.items():
        assert (config[name], config[f"max_{name}"]) == (
            default, named("Judge0Request")["properties"][name]["maximum"])
    for route in "/authenticate", "/authorize":
        call("POST", route, 200, **operator)
    call.assert_covered("Judge0")


@pytest.mark.parametrize("base", ["/api/v2", "/api/v2/piston"])
def test_piston_answers_as_described(keyed, base):
    call = Checked(keyed, "/api/v2", base)
    job = {"version": "*", "stdin": "x", "args": ["a"], "run_timeout": PATIENT_MS,
           "compile_timeout": PATIENT_MS, "run_memory_limit": -1}
    for language, code, status in (
            ("bash", "cat", None), ("c", "int main( {", "RE"),
            ("c", "int main(void) { return *(volatile int *)0; }", "SG")):
        files = [{"content": code}, {"name": "a.bin", "content": "ff", "encoding": "hex"}]
        result = call("POST", "/execute", 200, json=job | {"language": language, "files": files})
        assert result["run"]["status"] == status
    call("POST", "/execute", 400, json={})
    call("POST", "/execute", 415, **COMPRESSED)
    call("GET", "/runtimes", 401, client=keyed.with_key(None))
    for route in "", "/runtimes", "/packages":
        assert call("GET", route, 200)
    for method in "POST", "DELETE":
        call(method, "/packages", 403)
    call("GET", "/connect", 400)
    call.assert_covered("Piston")


@pytest.mark.parametrize("base", ["/jobe/index.php/restapi", "/restapi"])
def test_jobe_answers_as_described(keyed, base):
    call = Checked(tenant(keyed, base, "--rate-limit-rpm", 1), "/jobe/index.php/restapi", base)
    job = {"run_spec": {"language_id": "python3", "sourcecode": "print(open('a').read())",
                        "input": "", "file_list": [["file0001", "a"]],
                        "parameters": {"cputime": 30, "runargs": ["x"]}}}
    call("POST", "/runs", 404, json=job)
    for method in "HEAD", "GET":
        call(method, "/files/{id}", 404, "file0001")
    call("PUT", "/files/{id}", 204, "file0001", json={"file_contents": encoded("b")})
    for method in "HEAD", "GET":
        call(method, "/files/{id}", 204, "file0001")
    assert [call("POST", "/runs", 200, json=job)["outcome"] for _ in range(2)] == [15, 21]
    call("POST", "/runs", 400, json={})
    call("POST", "/runs", 415, **COMPRESSED)
    assert call("GET", "/languages", 200)
    call("GET", "/languages", 403, client=keyed.with_key(None))
    call.assert_covered("Jobe")


def test_mcp_answers_as_described(keyed):
    call = Checked(keyed, "/mcp")
    message = {"jsonrpc": "2.0", "id": "a"}
    for method in named("McpMessage")["properties"]["method"]["examples"]:
        answer = call("POST", "", 200, json=message | {"method": method})
        assert ("error" in answer) == (method == "tools/call")
    drawing = {"language": "bash", "code": "printf GIF89a >a.gif", "timeout_ms": PATIENT_MS}
    result = call("POST", "", 200, json=mcp_call("run_code", drawing))["result"]
    assert [part["type"] for part in result["content"]] == ["text", "image"]
    assert call("POST", "", 200, json=mcp_call("run_code", {}))["result"]["isError"]
    call("POST", "", 200, json=mcp_call("list_languages", {}))
    call("POST", "", 202, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    call("POST", "", 400, data="{")
    call("POST", "", 400, json=message | {"method": "ping"}, headers={"MCP-Protocol-Version": "1"})
    call("POST", "", 401, client=keyed.with_key(None))
    call("POST", "", 415, **COMPRESSED)
    call.assert_covered("MCP")
