#!/usr/bin/env python3
"""
Takes cee's callbacks, checks their signatures, and prints each job's verdict once.

    CALLBACK_SECRET=whsec_... examples/receiver.py 9000
"""

import base64
import hmac
import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MAX_AGE_SECONDS = 300
MAX_BODY_BYTES = 64 * 2**20


def is_authentic(key: bytes, message_id: str, timestamp: str, signatures: str, body: bytes) -> bool:
    # Without a limit on its age, a callback that was overheard could be replayed for ever.
    if not timestamp.isdecimal() or abs(time.time() - float(timestamp)) > MAX_AGE_SECONDS:
        return False
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    expected = b"v1," + base64.b64encode(digest)
    return any(hmac.compare_digest(expected, each.encode()) for each in signatures.split())


class Receiver(BaseHTTPRequestHandler):
    key = b""
    # A callback can come twice. A real receiver notes its id in the database, with the mark.
    seen: set[str] = set()
    lock = threading.Lock()
    timeout = 30

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or float(length) > MAX_BODY_BYTES:
            return self.send_error(413)
        body = self.rfile.read(int(length))
        message_id, timestamp, signatures = (
            self.headers.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
        if not is_authentic(self.key, message_id, timestamp, signatures, body):
            return self.send_error(401, "The signature is wrong or too old")
        record = json.loads(body)
        with self.lock:
            if message_id not in self.seen:
                print(record["id"], record["result"]["verdict"], flush=True)
                self.seen.add(message_id)
        self.send_response(204)
        self.end_headers()

    def log_request(self, *_: object, **__: object) -> None:
        """The URL may hold a token, so only errors are logged."""


def main() -> None:
    secret = os.environ.get("CALLBACK_SECRET", "").strip()
    if not secret or len(sys.argv) != 2 or not sys.argv[1].isdecimal():
        sys.exit("Usage: CALLBACK_SECRET=whsec_... receiver.py PORT")
    Receiver.key = base64.b64decode(secret.removeprefix("whsec_"))
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
