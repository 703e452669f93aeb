"""An HTTP client that costs little, since it shares the cores with what it measures."""

import json
import socket
from typing import Any, Optional


class Connection:
    """One kept connection, to a port on loopback or to a unix socket."""

    def __init__(self, address: int | str) -> None:
        self.socket = socket.socket(socket.AF_INET if isinstance(address, int) else socket.AF_UNIX)
        self.socket.settimeout(300)
        self.socket.connect(("127.0.0.1", address) if isinstance(address, int) else address)
        self.address = address
        self.reader = self.socket.makefile("rb")
        self.spent = False

    def close(self) -> None:
        self.reader.close()
        self.socket.close()

    def send(self, method: str, path: str, body: bytes = b"") -> None:
        if self.spent:
            self.close()
            Connection.__init__(self, self.address)
        self.socket.sendall(f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n"
                            f"Content-Type: application/json\r\n"
                            f"Content-Length: {len(body)}\r\n\r\n".encode() + body)

    def head(self) -> tuple[int, dict[bytes, bytes]]:
        status = int(self.reader.readline().split()[1])
        headers = {}
        while line := self.reader.readline().strip():
            name, _, value = line.lower().partition(b":")
            headers[name] = value.strip()
        self.spent = headers.get(b"connection") == b"close"
        return status, headers

    def chunk(self) -> bytes:
        """Empty at the end of a chunked body."""
        return self.reader.read(int(self.reader.readline(), 16) + 2)[:-2]

    def call(self, method: str, path: str, body: bytes = b"") -> bytes:
        self.send(method, path, body)
        status, headers = self.head()
        if b"transfer-encoding" in headers:
            answer = b"".join(iter(self.chunk, b""))
        else:
            answer = self.reader.read(int(headers.get(b"content-length", 0)))
        assert status < 300, f"{method} {path}: {status} {answer!r}"
        return answer

    def json(self, method: str, path: str, body: Optional[dict[str, Any]] = None) -> Any:
        answer = self.call(method, path, json.dumps(body).encode() if body else b"")
        return json.loads(answer) if answer else None
