"""Clients that keep trying while parts of the engine are away."""

import threading
import time

import requests

from harness.cluster import offer
from harness.wait import wait_for


def patiently(call, timeout=300):
    """Gives the result of a client's call, which it repeats for as long as the API is away."""
    failures = []

    def probe():
        try:
            return [call()]
        except (requests.RequestException, AssertionError) as failure:
            assert "404 {" not in str(failure), failure
            failures.append(failure)
    return wait_for(probe, lambda: str(failures[-1]), timeout, interval=0.2)[0]


class Load:
    """
    Submits jobs from a thread, each with an output of its own. Like a careful client it repeats
    a submission, under one idempotency key, until it gets a 202.
    """

    def __init__(self, client, interval, limit=1000, code="echo {output}"):
        self.client, self.interval, self.limit, self.code = client, interval, limit, code
        self.expected = {}
        self.failure = None
        self.stopping = False
        self.thread = threading.Thread(target=self._submit_all)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stopping = True
        self.thread.join()
        assert not self.failure, self.failure

    def _submit(self, output):
        response = offer(self.client, self.code.format(output=output), {"Idempotency-Key": output})
        assert response.status_code == 202, response.text
        self.expected[response.json()["id"]] = output + "\n"

    def _submit_all(self):
        try:
            while not self.stopping:
                if len(self.expected) < self.limit:
                    patiently(lambda: self._submit(f"job-{len(self.expected)}"))
                time.sleep(self.interval)
        except AssertionError as failure:
            self.failure = failure

    def wait_for_more(self, count):
        wanted = min(len(self.expected) + count, self.limit)
        wait_for(lambda: len(self.expected) >= wanted, "submissions", timeout=300)

    def check_results(self):
        """Gives the results, each of which is right."""
        results = []
        for job_id, output in self.expected.items():
            results.append(patiently(lambda: self.client.result(job_id)))
            assert (results[-1]["verdict"], results[-1]["stdout"]) == ("ok", output), results[-1]
        return results
