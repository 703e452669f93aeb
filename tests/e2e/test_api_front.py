"""The API's edge: nginx's answers, foreign pages, proxies, sockets and outages."""

import contextlib
import fcntl
import json
import os
import re
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from harness.api import (HELLO, OPERATOR_KEY, one_slot, read_head, refusal, routes, send_get,
                         send_raw, slot_taken, wait_parked)
from harness.engine import CEE, environment
from harness.wait import wait_for

PAGE = "https://course.example"


def test_a_wrong_method_lists_the_right_ones(engine):
    for path in {route.path for route in routes()}:
        response = engine.request("PATCH", path)
        refusal(response, 405, "method_not_allowed")
        assert set(response.headers["Allow"].split(", ")) - {"HEAD", "OPTIONS"} == {
            route.method for route in routes() if route.path == path}
    response = engine.post("/dashboard/")
    refusal(response, 405, "method_not_allowed")
    assert "GET" in response.headers["Allow"]
    assert engine.request("HEAD", "/health").status_code == 200


@pytest.mark.parametrize("request_text, status", [
    ("not http\r\n\r\n", 400),
    ("GET /health HTTP/1.1\r\n\r\n", 400),
    ("GET /../etc/passwd HTTP/1.1\r\nHost: localhost\r\n\r\n", 400),
    ("GET /health HTTP/3.0\r\nHost: localhost\r\n\r\n", 400),
    ("POST /submit HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: zip\r\n\r\n", 400),
    ("POST /submit HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
    ("GET /nowhere HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
    ("GET /assets/ HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
    ("GET /.cee/error/500 HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
    ("TRACE /health HTTP/1.1\r\nHost: localhost\r\n\r\n", 405),
    ("POST /submit HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n", 413),
    (f"GET /{'a' * 9000} HTTP/1.1\r\nHost: localhost\r\n\r\n", 414),
    (f"GET /health HTTP/1.1\r\nHost: localhost\r\nCookie: {'a' * 9000}\r\n\r\n", 431),
], ids=lambda value: str(value)[:24])
def test_nginx_s_own_errors_are_json(engine, request_text, status):
    with send_raw(engine, request_text.encode()) as connection:
        answer = b""
        while not answer.endswith(b"}\n") and (chunk := connection.recv(65536)):
            answer += chunk
    head, _, body = answer.rpartition(b"\r\n\r\n")
    assert set(json.loads(body)) == {"error", "code"}
    # To a request line that it cannot read, nginx answers without a head.
    assert not head or head.startswith(b"HTTP/1.1 %d " % status)


def test_pages_are_compressed_and_locked_down(engine):
    for path, target in {"/": "/playground/", "/playground": "/playground/",
                         "/dashboard": "/dashboard/",
                         "/playground/dashboard.html": "/dashboard/"}.items():
        assert engine.get(path).headers["Location"] == target
    for path in ("/playground/", "/dashboard/"):
        page = engine.get(path)
        assert page.headers["Content-Type"] == "text/html"
        assert page.headers["Cache-Control"] == "no-cache"
        assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
        script = engine.get(re.search(r'src="\.\.(/assets/[^"]+\.js)"', page.text)[1])
        assert script.headers["Content-Type"] == "text/javascript"
        assert script.headers["Content-Encoding"] == "gzip"
        assert "max-age=31536000" in script.headers["Cache-Control"]


@pytest.mark.parametrize("headers", [
    {"Origin": PAGE}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
    {"Sec-Fetch-Site": "cross-site"}, {"Origin": PAGE, "Sec-Fetch-Site": "same-site"},
])
def test_a_foreign_page_can_neither_submit_nor_read(engine, headers):
    form = headers | {"Content-Type": "text/plain"}
    refusal(engine.post("/submit", data=json.dumps(HELLO), headers=form), 403, "foreign_origin")
    refusal(engine.request("OPTIONS", "/submit", headers=headers), 403, "foreign_origin")
    assert "Access-Control-Allow-Origin" not in engine.get("/usage", headers=headers).headers


def test_an_open_api_answers_no_foreign_host_name(engine):
    rebound = {"Host": "course.example", "Origin": "http://course.example",
               "Sec-Fetch-Site": "same-origin"}
    for route in routes():
        if route.access != "PUBLIC":
            refusal(engine.request(route.method, route.path, headers=rebound), 403, "foreign_host")
    assert engine.post("/submit", json=HELLO, headers={"Origin": engine.url}).status_code == 202


def test_an_allowed_origin_can_read_every_kind_of_answer(engine, start_engine):
    front = start_engine(APP_MODE="api", REDIS_URL=engine.redis_url, API_KEYS=OPERATOR_KEY,
                         MAX_REQUEST_BYTES=1024,
                         CORS_ALLOWED_ORIGINS=f"https://other.example, {PAGE}/",
                         CORS_ALLOWED_METHODS="GET,POST")
    origin = {"Origin": PAGE}
    preflight = front.with_key(None).request("OPTIONS", "/submit", headers=origin)
    assert preflight.headers["Access-Control-Allow-Methods"] == "GET, POST"
    assert "X-API-Key" in preflight.headers["Access-Control-Allow-Headers"]
    waited = front.post("/submit?wait=true", json=HELLO | {"live": True}, headers=origin)
    answers = [preflight, waited, front.get(f"/result/{waited.json()['id']}", headers=origin),
               front.with_key(None).get("/usage", headers=origin),
               front.post("/submit", data="x" * 2000, headers=origin)]
    assert [answer.status_code for answer in answers] == [204, 200, 200, 401, 413]
    assert {answer.headers["Access-Control-Allow-Origin"] for answer in answers} == {PAGE}

    for body in (json.dumps(HELLO), "x" * 2000):
        near_miss = front.post("/submit", data=body, headers={"Origin": PAGE + ".example"})
        assert not near_miss.ok and "Access-Control-Allow-Origin" not in near_miss.headers


def test_forwarded_addresses_count_only_from_named_proxies(engine, start_engine):
    def statuses(front, *clients):
        return [front.post("/submit", json=HELLO, headers={"X-Forwarded-For": client}).status_code
                for client in clients]
    shared = {"APP_MODE": "api", "REDIS_URL": engine.redis_url, "RATE_LIMIT_RPM": 1}
    direct = start_engine(TRUSTED_PROXIES="192.0.2.0/24", **shared)
    assert statuses(direct, "198.51.100.1", "198.51.100.2") == [202, 429]

    proxied = start_engine(TRUSTED_PROXIES="127.0.0.1, 192.0.2.0/24", ALLOW_OPEN_ACCESS=True,
                           **shared)
    assert statuses(proxied, "198.51.100.1", "198.51.100.2", "198.51.100.3, 198.51.100.1",
                    "198.51.100.2, 192.0.2.7") == [202, 202, 429, 429]


def test_settings_of_an_open_api(start_engine):
    front = start_engine(APP_MODE="api", TRUSTED_PROXIES="127.0.0.1", PLAYGROUND_ENABLED=False,
                         ALLOWED_HOSTS="judge.example")
    remote = front.get("/usage", headers={"X-Forwarded-For": "198.51.100.1"})
    assert "ALLOW_OPEN_ACCESS" in refusal(remote, 403, "forbidden")
    assert front.get("/usage", headers={"Host": "judge.example:80"}).status_code == 200
    refusal(front.get("/playground/"), 404, "not_found")
    assert front.get("/").headers["Location"] == "/dashboard/"
    assert front.get("/dashboard/").status_code == 200
    assert front.get_json("/dashboard/stats")["playground"] is False
    assert "worker" in refusal(front.get("/ready"), 503, "not_ready")


def test_connections_and_the_queue_are_capped(start_engine):
    api = start_engine(**one_slot(), MAX_QUEUE_DEPTH=1,
                       FLOOD_LIMIT_CONNECTIONS=3)
    with slot_taken(api) as job_id:
        api.submit(**HELLO)
        assert "MAX_QUEUE_DEPTH" in refusal(api.post("/submit", json=HELLO), 503, "queue_full")
        with contextlib.ExitStack() as stack:
            for _ in range(3):
                reader = stack.enter_context(send_get(api, f"/result/{job_id}"))
                assert read_head(reader).status == 200
            assert "FLOOD_LIMIT_CONNECTIONS" in refusal(api.get("/health"), 429, "flood_limited")
        wait_parked(api, 0)
        assert api.get("/health").status_code == 200


def test_without_redis_nothing_is_accepted(start_engine, tmp_path):
    settings = {"APP_MODE": "api", "REDIS_URL": f"unix://{tmp_path}/absent.sock"}
    for keys in ({}, {"API_KEYS": OPERATOR_KEY}):
        front = start_engine(**settings, **keys)
        for path in ("/submit", "/submit?wait=true"):
            refusal(front.post(path, json=HELLO), 503, "store_unavailable")
        reason = refusal(front.get("/ready"), 503, "not_ready")
        assert "Redis" in reason and "absent.sock" not in reason and "absent.sock" in front.log()
        assert front.get("/health").text == "OK"


def test_the_pools_are_unprivileged_and_replace_the_dead(start_engine):
    front = start_engine(APP_MODE="api")
    children = front.processes("cee-request") + front.processes("cee-stream")
    assert len(children) == front.settings["API_PROCESSES"] + 1
    for process in [psutil.Process(front.pid("api")), *children]:
        assert 0 not in process.uids() + process.gids()
    for name in ("request.sock", "stream.sock"):
        assert (front.state_dir / name).stat().st_mode & 0o007 == 0
    for child in children:
        child.kill()
    wait_for(lambda: front.answers("/health") and len(
        set(front.processes("cee-request") + front.processes("cee-stream")) - set(children)
    ) == len(children), "new processes")


# Starts its arguments as systemd would, with the descriptors in its first two.
ACTIVATE = """
import os, sys
for index, fd in enumerate(sys.argv[1:3]):
    os.dup2(int(fd), 3 + index)
os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS="2", LISTEN_FDNAMES="stream:request")
os.execv(sys.argv[3], sys.argv[3:])
"""


def test_with_systemd_s_sockets_a_restart_refuses_no_request(engine, start_engine):
    front = start_engine(APP_MODE="api", REDIS_URL=engine.redis_url)
    body = json.dumps(HELLO)
    request = f"POST /submit?wait=true HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    with contextlib.ExitStack() as stack:
        fds = []
        for name in ("stream.sock", "request.sock"):
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            (front.state_dir / name).unlink()
            listener.bind(str(front.state_dir / name))
            os.chmod(front.state_dir / name, 0o666)
            listener.listen()
            fds.append(fcntl.fcntl(listener, fcntl.F_DUPFD_CLOEXEC, 5))
            stack.callback(os.close, fds[-1])
        for _ in range(2):
            early = stack.enter_context(send_raw(front, request.encode()))
            with subprocess.Popen([sys.executable, "-c", ACTIVATE, *map(str, fds), CEE, "api"],
                                  pass_fds=fds, env=environment(**front.settings)) as service:
                try:
                    assert json.load(read_head(early))["stdout"] == "hello\n"
                finally:
                    service.send_signal(signal.SIGTERM)
            assert service.returncode == 0
