"""The other APIs, each as far as is needed to run a program through it and read an error."""

import json
import subprocess
from dataclasses import dataclass
from typing import Any, Callable

import pytest
import requests

from harness.client import Client
from harness.engine import ROOT, environment

PATIENT_MS = 60000


@dataclass
class FrontEnd:
    name: str
    # Of the request that waits for its job.
    path: str
    # A Python program, and its input.
    body: Callable[[str, str], Any]
    stdout: Callable[[Any], str]
    # The sentence of an error that is in this API's form.
    message: Callable[[Any], str]
    key_header: str
    key_prefix: str = ""
    bad_key_status: int = 401
    admits_any_origin: bool = False

    def post(self, client: Client, code: str, stdin: str = "", **options: Any) -> requests.Response:
        """Sends the client's key as this API's clients do."""
        key = {self.key_header: self.key_prefix + client.key} if client.key else {}
        options["headers"] = key | options.get("headers", {})
        return client.with_key(None).post(self.path, data=json.dumps(self.body(code, stdin)),
                                          **options)

    def run(self, client: Client, code: str, stdin: str = "", **options: Any) -> str:
        answer = self.post(client, code, stdin, **options)
        assert answer.status_code in (200, 201), answer.text[:500]
        return self.stdout(answer.json())


def mcp_call(name: str, arguments: Any, request_id: Any = 1) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call",
            "params": {"name": name, "arguments": arguments}}


def only(answer: Any, field: str) -> str:
    """cee's own errors have a `code` beside the sentence."""
    assert set(answer) == {field}, answer
    return str(answer[field])


def bare_string(answer: Any) -> str:
    assert isinstance(answer, str), answer
    return answer


def mcp_message(answer: Any) -> str:
    assert answer["jsonrpc"] == "2.0"
    if "error" in answer:
        return str(answer["error"]["message"])
    assert answer["result"]["isError"]
    return str(answer["result"]["content"][0]["text"])


FRONT_ENDS = {front_end.name: front_end for front_end in (
    FrontEnd("judge0", "/judge0/submissions?wait=true",
             lambda code, stdin: {"language_id": 71, "source_code": code, "stdin": stdin,
                                  "wall_time_limit": 20},
             lambda answer: answer["stdout"], lambda answer: only(answer, "error"),
             "X-Auth-Token", admits_any_origin=True),
    FrontEnd("piston", "/api/v2/execute",
             lambda code, stdin: {"language": "python", "version": "*", "stdin": stdin,
                                  "files": [{"content": code}], "run_timeout": PATIENT_MS},
             lambda answer: answer["run"]["stdout"], lambda answer: only(answer, "message"),
             "Authorization"),
    FrontEnd("jobe", "/jobe/index.php/restapi/runs",
             lambda code, stdin: {"run_spec": {"language_id": "python3", "sourcecode": code,
                                               "input": stdin, "parameters": {"cputime": 30}}},
             lambda answer: answer["stdout"], bare_string, "X-API-KEY", bad_key_status=403,
             admits_any_origin=True),
    FrontEnd("mcp", "/mcp",
             lambda code, stdin: mcp_call("run_code", {"language": "python", "code": code,
                                                       "stdin": stdin, "timeout_ms": PATIENT_MS}),
             lambda answer: answer["result"]["structuredContent"]["stdout"], mcp_message,
             "Authorization", key_prefix="Bearer "),
)}


def run_npm_client(package: str, script: str, **variables: str) -> Any:
    """Runs a module that imports one of the pages' development packages, and prints JSON."""
    if not (ROOT / "web/node_modules" / package).exists():
        pytest.skip(f"{package} is not installed: run `npm ci` in web/")
    done = subprocess.run(["node", "--input-type=module"], input=script, cwd=ROOT / "web",
                          env=environment(**variables), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
