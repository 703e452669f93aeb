"""The Model Context Protocol, on the wire and through its SDK from npm."""

import base64

import pytest

from harness.api import OPERATOR_KEY
from harness.engine import Engine, shipped_languages
from harness.front_ends import mcp_call, run_npm_client
from harness.needs import require_stack
from harness.openapi import jsonschema
from harness.patient import patient_languages

STATELESS = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": STATELESS,
        "io.modelcontextprotocol/clientCapabilities": {}}
PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture(scope="module")
def engine():
    require_stack()
    languages = patient_languages("python", "bash", "c")
    languages["ruby"] = shipped_languages()["ruby"] | {"image": "cee-never-built"}
    with Engine(languages=languages, API_KEYS=OPERATOR_KEY) as running:
        yield running


def send(engine, method, params=None, headers=None, **fields):
    return engine.post("/mcp", headers=headers or {}, json={
        "jsonrpc": "2.0", "id": 7, "method": method, "params": params or {}} | fields)


def send_stateless(engine, method, params=None, headers=None):
    params = {"_meta": META} | (params or {})
    return send(engine, method, params, {"MCP-Protocol-Version": STATELESS, "Mcp-Method": method,
                                         "Mcp-Name": params.get("name")} | (headers or {}))


def call(engine, name, **arguments):
    """The result, which must fit the tool's own schema."""
    answer = engine.post("/mcp", json=mcp_call(name, arguments))
    assert answer.status_code == 200, answer.text
    result = answer.json()["result"]
    tool, = (tool for tool in send(engine, "tools/list").json()["result"]["tools"]
             if tool["name"] == name)
    if "structuredContent" in result or not result["isError"]:
        jsonschema.validate(result["structuredContent"], tool["outputSchema"])
    return result


def text_of(result):
    return result["content"][0]["text"]


def test_the_sdk_runs_unchanged(engine):
    server, tools, languages, ran, failed = run_npm_client("@modelcontextprotocol/sdk", """
        import { Client } from "@modelcontextprotocol/sdk/client/index.js";
        import {
          StreamableHTTPClientTransport,
        } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
        const client = new Client({ name: "test", version: "1" });
        client.onerror = (error) => { console.error(error); process.exit(1); };
        await client.connect(new StreamableHTTPClientTransport(new URL(process.env.MCP_URL), {
          requestInit: { headers: { Authorization: `Bearer ${process.env.KEY}` } },
        }));
        await client.ping();
        const run = (code) =>
          client.callTool({ name: "run_code", arguments: { language: "bash", code, stdin: "in" } });
        console.log(JSON.stringify([
          client.getServerVersion(), (await client.listTools()).tools.map((tool) => tool.name),
          await client.callTool({ name: "list_languages" }),
          await run("cat; printf GIF89a >a.gif"), await run("exit 3"),
        ]));
        process.exit(0);""", MCP_URL=f"{engine.url}/mcp", KEY=engine.key)
    assert (server["name"], tools) == ("cee", ["run_code", "list_languages"])
    assert "bash" in text_of(languages) and ran["structuredContent"]["stdout"] == "in"
    assert ran["content"][1] == {"type": "image", "mimeType": "image/gif", "data": "R0lGODlh"}
    assert failed["isError"] and failed["structuredContent"]["exit_code"] == 3


def test_a_stateless_client_discovers_lists_and_calls(engine):
    found = send_stateless(engine, "server/discover").json()["result"]
    assert found["supportedVersions"][0] == STATELESS and found["capabilities"] == {"tools": {}}
    listed = send_stateless(engine, "tools/list").json()["result"]
    assert all(each["ttlMs"] > 0 and each["cacheScope"] == "public" for each in (found, listed))
    answer = send_stateless(engine, "tools/call", {
        "name": "run_code", "arguments": {"language": "bash", "code": "echo hi"},
        "_meta": META | {"token": "the client's secret"}}, {"Mcp-Name": "=?base64?cnVuX2NvZGU=?="})
    assert "Mcp-Session-Id" not in answer.headers
    ran = answer.json()["result"]
    for result in found, listed, ran:
        assert result["resultType"] == "complete"
        assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "cee"
    assert engine.get_json(f"/jobs/{ran['structuredContent']['id']}/request") == {
        "language": "bash", "code": "echo hi"}


@pytest.mark.parametrize("asked, agreed", [
    ("2025-03-26", "2025-03-26"), ("2031-01-01", "2025-11-25"), (STATELESS, "2025-11-25")])
def test_initialize_agrees_on_a_version(engine, asked, agreed):
    answer = send(engine, "initialize", {"protocolVersion": asked})
    assert answer.json()["result"]["protocolVersion"] == agreed
    assert "Mcp-Session-Id" not in answer.headers


@pytest.mark.parametrize("method, params, headers, status, code", [
    ("tools/list", {}, {"MCP-Protocol-Version": "2025-11-25"}, 400, -32020),
    ("tools/list", {}, {"Mcp-Method": "tools/call"}, 400, -32020),
    ("tools/list", {}, {"Mcp-Method": None}, 400, -32020),
    ("tools/call", {"name": "run_code"}, {"Mcp-Name": "list_languages"}, 400, -32020),
    ("tools/list", {"_meta": {}}, {}, 400, -32602),
    ("tools/list", {"_meta": {}}, {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
    ("prompts/list", {}, {}, 404, -32601),
    ("prompts/list", {"_meta": {}}, {"MCP-Protocol-Version": "2025-11-25"}, 200, -32601),
    ("tools/call", {"name": "other"}, {}, 200, -32602),
])
def test_a_fault_of_the_protocol(engine, method, params, headers, status, code):
    answer = send_stateless(engine, method, params, headers)
    assert (answer.status_code, answer.json()["id"]) == (status, 7)
    assert answer.json()["error"]["code"] == code
    if code == -32022:
        assert STATELESS in answer.json()["error"]["data"]["supported"]


@pytest.mark.parametrize("body, code", [
    ("{", -32700), ("[]", -32600), ('{"id": null, "jsonrpc": "2.0", "method": "ping"}', -32600),
    ('{"id": 1.5, "jsonrpc": "2.0", "method": "ping"}', -32600), ('{"method": "ping"}', -32600)])
def test_what_is_no_message(engine, body, code):
    answer = engine.post("/mcp/", data=body)
    assert (answer.status_code, answer.json()["id"]) == (400, None)
    assert answer.json()["error"]["code"] == code


def test_a_notification_gets_no_answer_and_there_is_no_stream(engine):
    answer = engine.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (answer.status_code, answer.content) == (202, b"")
    assert {engine.request(method, "/mcp").status_code for method in ("GET", "DELETE")} == {405}


@pytest.mark.parametrize("request_id", [0, 2**53 - 1, "a&b=%41\r\nX: é\0 \"#"])
def test_the_id_comes_back_after_the_wait(engine, request_id):
    answer = engine.post("/mcp", json=mcp_call("run_code", {"language": "sh", "code": ":"},
                                               request_id)).json()
    assert answer["id"] == request_id and "It printed nothing" in text_of(answer["result"])


def test_only_the_languages_of_a_worker_are_listed(engine):
    result = call(engine, "list_languages")
    languages = {each["id"]: each for each in result["structuredContent"]["languages"]}
    assert set(languages) == {"python", "bash", "c"} and languages["python"]["version"]
    assert len(text_of(result).splitlines()) == 3


def test_files_an_entry_input_and_arguments(engine):
    result = call(engine, "run_code", language="Python", entry="app/go.py", stdin="in",
                  code="import sys, two\r\nprint(two.N, input(), sys.argv[1], open('b').read())",
                  files={"app/two.py": "N = 2", "b": {"base64": "Ynl0ZXM="}}, timeout=5,
                  args=["a b"], memory_mb=10**6)
    assert not result["isError"] and result["structuredContent"]["stdout"] == "2 in a b bytes\n"
    assert text_of(result).splitlines()[1:] == [
        "Note: timeout was ignored: run_code has no such argument.",
        "Note: memory_mb was lowered to 2048, the most that is allowed.",
        "--- stdout ---", "2 in a b bytes"]


@pytest.mark.parametrize("arguments, parts", [
    ({"code": "echo oops >&2; exit 3"}, ["runtime_error: exit code 3", "--- stderr ---\noops"]),
    ({"code": "kill -SEGV $$"}, ["runtime_error: killed by SIGSEGV"]),
    ({"code": "sleep 99", "timeout_ms": 200}, ["timeout: ", "200 ms", "raise timeout_ms"]),
    ({"code": "exec tail /dev/zero", "memory_mb": 16}, ["oom: ", "16 MB", "raise memory_mb"]),
    ({"language": "c", "code": "int main() { oops; }"}, ["compile_error: ", "solution.c:1:14"]),
    ({"language": "klingon", "code": ":"}, ['"klingon" is unknown', "python"]),
    ({"language": "ruby", "code": "1"}, ["no worker has announced"]),
    ({"language": None}, ["language is required"]), ({}, ["code or files is required"]),
    ({"files": {"../a": ""}}, ['files["../a"]']), ({"code": ":", "args": "a"}, ["args"]),
    ({"code": {"sha256": "0" * 64}}, ["code"]),
])
def test_a_failure_says_what_to_mend(engine, arguments, parts):
    result = call(engine, "run_code", **({"language": "bash"} | arguments))
    assert result["isError"] and all(part in text_of(result) for part in parts), text_of(result)


def test_of_long_output_the_text_has_both_ends(engine):
    result = call(engine, "run_code", language="python", code="print('<' + 'é' * 99999 + '>')")
    text, data = text_of(result), result["structuredContent"]
    assert len(text.encode()) < 4500 and "\ufffd" not in text + data["stdout"]
    assert "<é" in text and "bytes left out]" in text and text.endswith("é>\n")
    assert data["output_truncated"] and len(data["stdout"].encode()) <= 32768
    assert len(engine.record(data["id"])["result"]["stdout"]) == 100002


def test_saved_pictures_come_back_and_nothing_else(engine):
    given = {"base64": base64.b64encode(PNG + b"given").decode()}
    code = ("mkdir out; cp same.png out/A.PNG; head -c 100000 /dev/zero >>out/A.PNG\n"
            "echo more >>changed.png; echo text >false.png\n"
            r"printf '\xff\xd8\xff' >jpeg.png; exit 1")
    result = call(engine, "run_code", language="bash", code=code,
                  files={"same.png": given, "changed.png": given})
    images = dict(zip(result["structuredContent"]["pictures"], result["content"][1:], strict=True))
    assert {name: (image["mimeType"], base64.b64decode(image["data"]))
            for name, image in images.items()} == {
        "out/A.PNG": ("image/png", PNG + b"given" + bytes(100000)),
        "changed.png": ("image/png", PNG + b"givenmore\n"),
        "jpeg.png": ("image/jpeg", b"\xff\xd8\xff")}


@pytest.mark.parametrize("code, count", [
    ("for i in {1..9}; do echo GIF89a >$i.gif; done", 8),
    ("echo GIF89a >a.gif; truncate -s 4M a.gif", 0)])
def test_pictures_are_bounded(engine, code, count):
    result = call(engine, "run_code", language="bash", code=code)
    assert len(result["content"]) == 1 + count and "left out" in text_of(result)
