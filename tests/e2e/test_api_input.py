"""What /submit takes and refuses: bad input, each limit from both sides, and forgiving input."""

import base64
import gzip
import json
import os

import pytest

from harness.api import HELLO, UNKNOWN_ID, read_head, refusal, routes, send_raw
from harness.blobs import blob_path
from harness.processes import peak_bytes

MIB = 1024 * 1024


def queue_keys(engine):
    return set(engine.redis("KEYS", "cee:job*"))


def raw_json(text):
    return ('{"language":"bash","code":"true",' + text + "}").encode()


BAD = [
    (b"", "bad_request", "body"),
    (b'{"language": "bash",\n  "code": }', "bad_request", "line 2, column 11"),
    (b'{"language":"bash","code":"true"} x', "bad_request", "line 1"),
    (b"language=bash&code=true", "bad_request", "line 1, column 1"),
    (b"[]", "bad_request", "JSON object"),
    (json.dumps(HELLO).encode("utf-16"), "bad_request", "UTF-16"),
    (b'{"language":"bash","code":"\xe9"}', "bad_request", "UTF-8"),
    (raw_json('"code":"false"'), "bad_request", '"code"'),
    ({"language": None}, "bad_request", "language"),
    ({"language": 3}, "bad_request", "language"),
    ({"language": "klingon"}, "unknown_language", "python"),
    ({"code": None}, "bad_request", "code"),
    ({"code": ["x"]}, "bad_request", "code"),
    ({"timeout_ms": "soon"}, "bad_request", "timeout_ms"),
    ({"memory_mb": -1}, "bad_request", "memory_mb"),
    ({"files": {"/etc/x": ""}}, "bad_request", "/etc/x"),
    ({"files": {"a/../../x": ""}}, "bad_request", "a/../../x"),
    ({"args": "a b"}, "bad_request", "args"),
    ({"args": ["a\0b"]}, "bad_request", "args[0]"),
    ({"tests": [{}] * 17 + [{"stdin": {"base64": "!"}}]}, "bad_request", "tests[17].stdin"),
    ({"tests": [{}], "compare": "fuzzy"}, "bad_request", "compare"),
    ({"compare": "float", "tolerance": -1}, "bad_request", "tolerance"),
    ({"output_files": ["*.png", "../*"]}, "bad_request", "output_files[1]"),
    ({"output_files": ["/etc/*"]}, "bad_request", "output_files[0]"),
]


@pytest.mark.parametrize("body, code, named", BAD, ids=[f"{i}" for i in range(len(BAD))])
def test_bad_input_is_named_and_leaves_nothing(engine, body, code, named):
    before = queue_keys(engine)
    data = body if isinstance(body, bytes) else json.dumps(HELLO | body)
    assert named in refusal(engine.post("/submit", data=data), 400, code)
    assert queue_keys(engine) <= before


def padded(size):
    """A job that prints the length of its stdin, in a body of exactly this size."""
    body = {"language": "bash", "code": "wc -c", "stdin": ""}
    body["stdin"] = "x" * (size - len(json.dumps(body)))
    return body


def nested(depth):
    return [] if depth == 1 else [nested(depth - 1)]


LIMITS = {
    "files": (256, lambda n: {"language": "bash", "files": {"main.sh": "true"} |
                              {f"{i}.txt": "" for i in range(n - 1)}}),
    "tests": (256, lambda n: HELLO | {"tests": [{"expected_stdout": "no"}] * n,
                                      "stop_on_failure": True}),
    "args": (256, lambda n: HELLO | {"args": ["a"] * n}),
    "bytes of args": (120 * 1024, lambda n: HELLO | {"args": ["a" * n]}),
    "path": (255, lambda n: HELLO | {"files": {"p" * n: ""}}),
    "globs": (64, lambda n: HELLO | {"output_files": ["*.png"] * n}),
    "test name": (255, lambda n: HELLO | {"tests": [{"name": "n" * n}]}),
    "depth": (32, lambda n: HELLO | {"extra": nested(n - 1)}),
    "values": (100000, lambda n: HELLO | {"extra": [0] * (n - 4)}),
    "body": (16 * MIB, padded),
}


@pytest.mark.parametrize("name", LIMITS)
@pytest.mark.slow
def test_limit_from_both_sides(engine, name):
    limit, body_of = LIMITS[name]
    message = refusal(engine.post("/submit", json=body_of(limit + 1)), 413, "too_large")
    assert str(limit) in message.replace(",", "")

    body = body_of(limit)
    result = engine.run(**body)
    assert result["verdict"] == ("wrong_answer" if name == "tests" else "ok"), result["stderr"]
    if name == "body":
        assert int(result["stdout"]) == len(body["stdin"])


def test_memory_is_in_proportion_to_the_body(start_engine):
    # A build with AddressSanitizer would hold on to what has been freed.
    api = start_engine(APP_MODE="api", API_PROCESSES=1, ASAN_OPTIONS="quarantine_size_mb=0")
    pools = api.processes("cee-request") + api.processes("cee-bulk")
    api.submit(**HELLO)
    idle = {process: peak_bytes(process) for process in pools}

    def growth():
        return max(peak_bytes(process) - idle[process] for process in pools)

    # As a tree these values would take over 500 MiB.
    bomb = raw_json('"x":[' + "0," * (8 * MIB - 100) + "0]")
    refusal(api.post("/submit", data=bomb), 413, "too_large")
    assert growth() < 3 * 16 * MIB

    api.submit(**padded(16 * MIB))
    assert 16 * MIB < growth() < 8 * 16 * MIB


def test_a_chunked_body_is_capped_too(engine):
    chunks = (b" " * MIB for _ in range(17))
    assert "MAX_REQUEST_BYTES" in refusal(engine.post("/submit", data=chunks), 413, "too_large")


def test_the_api_caps_a_body_that_nginx_lets_through(start_engine):
    strict = start_engine(APP_MODE="api", API_PROCESSES=1, MAX_REQUEST_BYTES=1024)
    lax = start_engine(APP_MODE="api", API_PROCESSES=1)
    (lax.state_dir / "request.sock").unlink()
    (lax.state_dir / "request.sock").symlink_to(strict.state_dir / "request.sock")
    for size in 1025, MIB:
        assert "1024 bytes" in refusal(lax.post("/submit", json=padded(size)), 413, "too_large")
    assert lax.post("/submit", data=" " * 1024).status_code == 400


GREETING = {"language": "bash", "code": 'read -r name\necho "grüß $name 🎉"\n', "stdin": "Zoë\n",
            "timeout_ms": 4000}
PLAIN = json.dumps(GREETING, ensure_ascii=False).encode()
FORMS = {
    "raw text": {"data": PLAIN},
    "escaped text": {"data": json.dumps(GREETING)},
    "byte-order mark": {"data": b"\xef\xbb\xbf" + PLAIN},
    "CRLF and tabs": {"data": json.dumps(GREETING, indent="\t").replace("\n", "\r\n") + "\r\n"},
    "chunked": {"data": [PLAIN[i:i + 7] for i in range(0, len(PLAIN), 7)]},
    "as a form": {"data": PLAIN, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
    "wrong charset": {"data": PLAIN, "headers": {"Content-Type": "text/plain; charset=latin1"}},
    "identity": {"data": PLAIN, "headers": {"Content-Encoding": "identity"}},
    "a charset as the encoding": {"data": PLAIN, "headers": {"Content-Encoding": "UTF-8"}},
    "number as text": {"json": GREETING | {"timeout_ms": "4000"}},
    "number with a point": {"json": GREETING | {"timeout_ms": 4000.0}},
    "alias and nulls": {"json": GREETING | {"language": "SH", "files": None, "args": None}},
    "base64": {"json": GREETING | {
        "stdin": {"base64": base64.b64encode(GREETING["stdin"].encode()).decode()}}},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_request_give_one_result(engine, form):
    options = dict(FORMS[form])
    if form == "chunked":
        options["data"] = iter(options["data"])
    response = engine.post("/submit?wait=true", **options)
    assert response.status_code == 200, response.text
    assert response.json()["stdout"] == "grüß Zoë 🎉\n"
    record = engine.record(response.json()["id"])
    assert (record["language"], record["timeout_ms"]) == ("bash", 4000)


@pytest.mark.parametrize("header, named", [
    *((name, name) for name in ("gzip", "x-gzip", "deflate", "br", "zstd", "compress")),
    ("GZip", "gzip"), ("identity, BR", "br"), ("zstd ,utf-8", "zstd")])
def test_every_route_with_a_body_refuses_a_compression_by_name(engine, header, named):
    writes = [route for route in routes() if route.method in ("POST", "PUT")]
    assert writes
    for route in writes:
        for body in PLAIN, PLAIN + b" " * MIB:
            answer = engine.request(route.method, route.path.replace("{id}", UNKNOWN_ID), data=body,
                                    headers={"Content-Encoding": header})
            assert f"Content-Encoding names {named}," in refusal(answer, 415,
                                                                 "unsupported_encoding")
            assert answer.headers["Accept-Encoding"] == "identity"
    assert engine.get("/languages", headers={"Content-Encoding": header}).status_code == 200


@pytest.mark.parametrize("size", [10, 100000])
def test_gzip_without_its_header_is_refused_unless_the_body_is_raw_bytes(engine, size):
    packed = gzip.compress(os.urandom(size))
    for method, path in ("POST", "/submit"), ("POST", "/submit/batch"), ("PUT", "/problems/p"):
        for body in packed, iter([packed[:1], packed[1:]]):
            answer = engine.request(method, path, data=body)
            assert "gzip" in refusal(answer, 415, "unsupported_encoding")
    assert engine.request("PUT", blob_path(packed), data=packed).status_code == 201
    job_id = engine.submit(language="bash", code="wc -c", stdin_open=True)
    assert engine.post(f"/jobs/{job_id}/stdin?close=true", data=packed).status_code == 204
    assert int(engine.result(job_id)["stdout"]) == len(packed)


@pytest.mark.parametrize("path", ["/submit", "/submit?wait=true"])
def test_unknown_fields_are_warned_of(engine, path):
    answer = engine.post(path, json=HELLO | {"std&in=%41\r\n": "x"}).json()
    assert len(answer["warnings"]) == 1 and "std&in=%41" in answer["warnings"][0]

    answer = engine.post(path, json=HELLO | {f"{i}" + "é" * 200: 0 for i in range(300)}).json()
    assert answer["warnings"] and engine.result(answer["id"])["stdout"] == "hello\n"


@pytest.mark.parametrize("path, named", [
    ("/dashboard/jobs?limit=0", "limit"), ("/dashboard/jobs?limit=ten", "limit"),
    ("/dashboard/jobs?limit=1&limit=2", "limit"), ("/dashboard/jobs?status=done", "completed"),
    ("/dashboard/jobs?verdict=skipped", "verdict"), ("/dashboard/jobs?before=1", "before"),
    ("/dashboard/jobs?tenant=a%00b", "tenant"), ("/dashboard/stats?range=week", "range"),
    ("/usage?days=401", "400"), ("/usage?format=xls", "csv"),
])
def test_a_bad_query_is_named(engine, path, named):
    assert named in refusal(engine.get(path), 400, "bad_request")


def test_slow_clients_hold_no_request_process(engine):
    body = json.dumps(HELLO).encode()
    head = b"POST /submit HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    whole = head + body
    cuts = [20, len(head), len(whole) - 1] * engine.settings["API_PROCESSES"]
    stalled = [send_raw(engine, whole[:cut]) for cut in cuts]
    try:
        assert engine.get("/health").text == "OK"
        stalled[-1].sendall(whole[-1:])
        job_id = json.load(read_head(stalled[-1]))["id"]
    finally:
        for connection in stalled:
            connection.close()
    assert engine.result(job_id)["stdout"] == "hello\n"
