#!/usr/bin/env python3
"""Grades a program against test cases, with nothing but the standard library."""
import json
import os
import sys
import urllib.error
import urllib.request
from typing import Any

URL = os.environ.get("CEE_URL", "http://127.0.0.1:8080").rstrip("/")
HEADERS = {"Content-Type": "application/json", "X-API-Key": os.environ.get("CEE_API_KEY", "")}


def run(job: dict[str, Any]) -> Any:
    """Submits a job and returns its result, however long it waits in the queue."""
    submit = urllib.request.Request(f"{URL}/submit", json.dumps(job).encode(), HEADERS)
    with urllib.request.urlopen(submit, timeout=60) as answer:
        job_id = json.load(answer)["id"]

    follow = urllib.request.Request(f"{URL}/result/{job_id}", headers=HEADERS)
    while True:  # A stream closes early when the API restarts; the job goes on.
        with urllib.request.urlopen(follow, timeout=60) as stream:
            for line in stream:
                if line.startswith(b"data:") and "verdict" in (event := json.loads(line[5:])):
                    return event


try:
    result = run({
        "language": "python",
        "code": "print(int(input()) * 2)",
        "tests": [
            {"name": "two squared", "stdin": "2", "expected_stdout": "4"},
            {"name": "three squared", "stdin": "3", "expected_stdout": "9"},
        ],
    })
except urllib.error.HTTPError as refusal:
    sys.exit(json.load(refusal)["error"])

for test in result["tests"]:
    print(f"{test['name']}: {test['verdict']}")
print(f"{result['passed']} of {result['total']} passed")
