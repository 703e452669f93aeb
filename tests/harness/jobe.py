"""A client of Jobe's API that goes about a run as Moodle's CodeRunner does."""

import base64
import hashlib
from typing import Any, Optional

import requests

from harness.client import Client

BASE = "/jobe/index.php/restapi"


def put_file(client: Client, file_id: str, content: bytes) -> requests.Response:
    return client.request("PUT", f"{BASE}/files/{file_id}",
                          json={"file_contents": base64.b64encode(content).decode()})


def post_run(client: Client, language: str, source: str, **run_spec: Any) -> requests.Response:
    return client.post(f"{BASE}/runs", json={
        "run_spec": {"language_id": language, "sourcecode": source} | run_spec})


def run(client: Client, language: str, source: str, files: Optional[dict[str, bytes]] = None,
        **run_spec: Any) -> Any:
    """Posts first, and uploads the files only if they are not held."""
    ids = {name: hashlib.md5(content).hexdigest() for name, content in (files or {}).items()}
    run_spec["file_list"] = [[file_id, name] for name, file_id in ids.items()]
    answer = post_run(client, language, source, **run_spec)
    if answer.status_code == 404 and files:
        for name, content in files.items():
            assert put_file(client, ids[name], content).status_code == 204
        answer = post_run(client, language, source, **run_spec)
    assert answer.status_code == 200, answer.text
    return answer.json()
