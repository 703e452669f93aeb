"""For tests of the API tier: its tables, its errors, and HTTP below what `requests` will send."""

import contextlib
import http.client
import socket
from typing import Any, Iterator, NamedTuple

import requests

from harness.client import Client
from harness.engine import Engine, shipped_languages, table
from harness.wait import wait_for

OPERATOR_KEY = "the-operator-s-own-key"
HELLO = {"language": "bash", "code": "echo hello"}
ENDLESS = {"language": "bash", "code": "sleep 600"}
UNKNOWN_ID = "00000000-0000-4000-8000-000000000000"


class Route(NamedTuple):
    method: str
    path: str
    access: str


def routes() -> list[Route]:
    rows = table("routes")
    assert rows
    return [Route(row["method"], row["path"], row["access"].upper()) for row in rows]


def one_slot() -> dict[str, Any]:
    """For an engine with one slot, in which a job can run until its test cancels it."""
    entries = shipped_languages("bash", "python", "c")
    languages = {name: entry | {"timeout_ms": 300000} for name, entry in entries.items()}
    return {"languages": languages, "MAX_WORKERS": 1, "SPARE_SLOTS": 0, "WARM_POOL_SIZE": 1}


def refusal(response: requests.Response, status: int, code: str) -> str:
    """Checks an error against the contract, and returns its sentence."""
    assert response.status_code == status, response.text[:500]
    assert response.headers["Content-Type"] == "application/json"
    assert response.json()["code"] == code, response.text
    if status in (429, 503):
        assert int(response.headers["Retry-After"]) >= 1
    return str(response.json()["error"])


def tenant(engine: Engine, name: str, *limits: Any) -> Client:
    """A client with a new key of that tenant's."""
    return engine.with_key(engine.cee("keys", "create", *limits, "--", name).stdout.strip())


@contextlib.contextmanager
def slot_taken(client: Client) -> Iterator[str]:
    """With one_slot(), jobs that are submitted meanwhile stay queued."""
    job_id = client.submit(**ENDLESS)
    try:
        client.wait_status(job_id, "running")
        yield job_id
    finally:
        client.delete(f"/jobs/{job_id}")


def send_raw(engine: Engine, request: bytes) -> socket.socket:
    connection = socket.socket()
    # A fixed size, which the kernel does not grow for a client that stalls.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 256 * 1024)
    connection.settimeout(120)
    connection.connect(("127.0.0.1", engine.port))
    connection.sendall(request)
    return connection


def send_get(engine: Engine, path: str) -> socket.socket:
    key = f"X-API-Key: {engine.key}\r\n" if engine.key else ""
    return send_raw(engine, f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{key}\r\n".encode())


def read_head(connection: socket.socket) -> http.client.HTTPResponse:
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response


def stream_sockets(engine: Engine) -> int:
    """The stream pool's connections from nginx."""
    path = str(engine.state_dir / "stream.sock")
    with open("/proc/net/unix") as sockets:
        rows = (line.split() for line in sockets)
        return sum(row[-1] == path and row[5] == "03" for row in rows)


def wait_parked(engine: Engine, count: int) -> None:
    wait_for(lambda: stream_sockets(engine) == count,
             lambda: f"{count} parked streams; there are {stream_sockets(engine)}")
