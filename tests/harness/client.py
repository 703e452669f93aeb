"""The API, as a client sees it."""

import json
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, Optional

import requests

from harness.wait import wait_for

Json = dict[str, Any]

TIMEOUT_S = 180


@dataclass
class Event:
    """A server-sent event. The result and the greeting have no name."""

    name: Optional[str]
    id: Optional[str]
    data: Json


def parse_events(chunks: Iterable[bytes]) -> Iterator[Event]:
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if b"\n" not in chunk:
            continue
        *blocks, pending = pending.split(b"\n\n")
        for block in blocks:
            fields = {name: value.removeprefix(" ") for name, _, value in
                      (line.partition(":") for line in block.decode().split("\n"))}
            if "data" in fields:
                yield Event(fields.get("event"), fields.get("id"), json.loads(fields["data"]))


class Client:
    """Each call has a connection of its own, so threads may share a client."""

    def __init__(self, url: str, key: Optional[str] = None) -> None:
        self.url = url
        self.key = key

    def with_key(self, key: Optional[str]) -> "Client":
        return Client(self.url, key)

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Takes the options of `requests`. Follows no redirect unless told to."""
        headers = {"X-API-Key": self.key} if self.key else {}
        options["headers"] = headers | options.get("headers", {})
        options = {"timeout": TIMEOUT_S, "allow_redirects": False} | options
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, **options)

    def get(self, path: str, **options: Any) -> requests.Response:
        return self.request("GET", path, **options)

    def post(self, path: str, **options: Any) -> requests.Response:
        return self.request("POST", path, **options)

    def delete(self, path: str, **options: Any) -> requests.Response:
        return self.request("DELETE", path, **options)

    def get_json(self, path: str, **options: Any) -> Any:
        response = self.get(path, **options)
        assert response.status_code == 200, f"{path}: {response.status_code} {response.text}"
        return response.json()

    def submit(self, **body: Any) -> str:
        """Submits a job that must be accepted, and returns its id."""
        response = self.post("/submit", json=body)
        assert response.status_code == 202, f"{response.status_code} {response.text}"
        return str(response.json()["id"])

    def events(self, job_id: str, **options: Any) -> Iterator[Event]:
        """The job's events as they come. It connects on the first next()."""
        with self.get(f"/result/{job_id}", stream=True, **options) as response:
            assert response.status_code == 200, f"{response.status_code} {response.text}"
            yield from parse_events(response.iter_content(chunk_size=None))

    def result(self, job_id: str) -> Json:
        events = list(self.events(job_id))
        assert events and "verdict" in events[-1].data, f"the stream ended with {events[-1:]}"
        return events[-1].data

    def run(self, **body: Any) -> Json:
        return self.result(self.submit(**body))

    def record(self, job_id: str) -> Json:
        return dict(self.get_json(f"/jobs/{job_id}"))

    def wait_status(self, job_id: str, *statuses: str, timeout: float = 60) -> Json:
        def probe() -> Optional[Json]:
            record = self.record(job_id)
            return record if record["status"] in statuses else None
        return wait_for(probe, lambda: f"{statuses}; it is {self.record(job_id)}", timeout)

    def metrics(self) -> dict[str, float]:
        """Samples by their name as printed: 'cee_jobs_total{outcome="oom"}'."""
        response = self.get("/metrics")
        assert response.status_code == 200, response.text
        samples = (line.rpartition(" ") for line in response.text.split("\n")
                   if line and not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}

    def answers(self, path: str) -> bool:
        """Whether a GET gives 200 just now."""
        try:
            return self.get(path, timeout=10).status_code == 200
        except requests.RequestException:
            return False
