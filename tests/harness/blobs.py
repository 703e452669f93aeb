"""Blobs, as a client sends them."""

import hashlib

from harness.client import Client, Json


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def blob_path(content: bytes) -> str:
    return f"/blobs/{digest_of(content)}"


def upload(client: Client, content: bytes) -> Json:
    """Returns what stands for it in a request."""
    answer = client.request("PUT", blob_path(content), data=content)
    assert answer.status_code in (200, 201), answer.text
    return {"blob": digest_of(content)}


def holds(client: Client, content: bytes) -> bool:
    status = client.request("HEAD", blob_path(content)).status_code
    assert status in (200, 404), status
    return status == 200
