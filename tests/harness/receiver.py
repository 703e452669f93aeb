"""A receiver of callbacks on loopback, which answers as a test tells it to."""

import contextlib
import json
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.engine import ROOT
from harness.wait import wait_for

SECRET = "whsec_dGhlIHRlc3RzJyBvd24gc2VjcmV0LCAzMiBieXRlcyE="
# In place of a status: no answer until the receiver is released, and then 204.
HANG = "hang"
VERIFY = """
const { Webhook } = require("standardwebhooks");
const checks = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(checks.map(([secret, body, headers]) => {
    const webhook = new Webhook(secret);
    try { return Boolean(webhook.verify(body, headers)); } catch { return false; }
})));
"""


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes
    time: float

    @property
    def json(self):
        return json.loads(self.body)


def verified(*checks):
    """For each (secret, call), whether npm's standardwebhooks takes its signature."""
    if not (ROOT / "web/node_modules/standardwebhooks").exists():
        pytest.skip("standardwebhooks is not installed: run `npm ci` in web/")
    given = json.dumps([(secret, call.body.decode(), call.headers) for secret, call in checks])
    return json.loads(subprocess.run(["node", "--input-type=commonjs", "-e", VERIFY], input=given,
                                     cwd=ROOT / "web", capture_output=True, text=True, timeout=120,
                                     check=True).stdout)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.calls.append(Call(self.command, self.path, headers, body, time.time()))
        answers = self.server.answers.get(self.path)
        answer = answers.pop(0) if answers else self.server.usual_answer
        if answer == HANG:
            self.server.released.wait()
            answer = 204
        with contextlib.suppress(OSError):
            answer(self) if callable(answer) else self.answer(answer)

    do_PUT = do_GET = do_POST

    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": 0} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """An answer is a status, HANG, or a function of the Handler."""

    request_queue_size = 256

    def __init__(self, usual_answer=204, address="127.0.0.1", certificate=None):
        super().__init__((address, 0), Handler)
        self.usual_answer, self.answers, self.calls = usual_answer, {}, []
        self.released = threading.Event()
        self.port = self.server_address[1]
        self.base = f"{'https' if certificate else 'http'}://{address}:{self.port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.path, certificate.key)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def server_bind(self):
        """Without the look-up of its own name that HTTPServer makes."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def handle_error(self, *_):
        """A sender that is killed resets its connections."""

    def url(self, path="/", *first_answers):
        self.answers[path] = list(first_answers)
        return self.base + path

    def calls_to(self, path):
        return [call for call in self.calls if call.path == path]

    def wait_for_calls(self, path, count=1):
        wait_for(lambda: len(self.calls_to(path)) >= count, f"{count} calls to {path}")
        return self.calls_to(path)


def settled(client, job_id):
    """The record's `callback`, once it is no longer pending."""
    def probe():
        callback = client.record(job_id)["callback"]
        return callback["state"] != "pending" and callback
    return wait_for(probe, lambda: f"the end of {client.record(job_id)['callback']}")
