"""The routes of blobs: streamed, checked before the body is taken, and apart for each tenant."""

import contextlib
import http.client
import json
import os
import select
import signal
import time

import pytest

from harness.api import OPERATOR_KEY, read_head, refusal, tenant
from harness.blobs import blob_path, digest_of, holds, upload
from harness.engine import Engine
from harness.needs import require_stack
from harness.processes import frozen, kill, peak_bytes
from harness.transfers import MIB, nginx_disk_bytes, open_files, send_head
from harness.wait import wait_for

PAGE = "https://course.example"
MAX_BLOB_MB = 48
# Half of the blob pool's processes.
TENANT_S_SHARE = 32


@pytest.fixture(scope="module")
def api():
    require_stack()
    with Engine(APP_MODE="api", API_KEYS=OPERATOR_KEY, API_PROCESSES=1, MAX_BLOB_MB=MAX_BLOB_MB,
                MAX_REQUEST_BYTES=MIB, CORS_ALLOWED_ORIGINS=PAGE) as running:
        wait_for(lambda: running.answers("/usage"), "Redis")
        yield running


@pytest.fixture(scope="module")
def alice(api):
    return tenant(api, "alice")


@pytest.fixture(scope="module")
def bob(api):
    return tenant(api, "bob")


def files_of(api, content):
    return list((api.state_dir / "blobs").glob(f"*/{digest_of(content)}-*"))


def spools(api):
    return open_files(api.processes("cee-blob"), r"/upload\.\w+ \(deleted\)$")


def largest_peak(api):
    peaks = [0]
    for process in api.processes("cee-blob"):
        # An idle one may end at any moment.
        with contextlib.suppress(OSError, KeyError):
            peaks.append(peak_bytes(process))
    return max(peaks)


def begin_upload(api, client, content):
    """Sends all but the last byte."""
    connection = send_head(api, client.key, f"PUT {blob_path(content)}",
                           f"Content-Length: {len(content)}")
    connection.sendall(content[:-1])
    return connection


def end_upload(connection, content):
    connection.sendall(content[-1:])
    return read_head(connection).status


@pytest.mark.parametrize("in_pieces", [False, True], ids=["with a length", "without"])
@pytest.mark.parametrize("size", [0, 1, 59999, 60000, 3 * MIB + 1])
def test_a_blob_is_stored_read_and_deleted(api, size, in_pieces):
    content = os.urandom(size)
    path = blob_path(content)
    assert not holds(api, content)
    for status in 201, 200:
        answer = api.request("PUT", path, data=iter([content]) if in_pieces else content)
        assert answer.status_code == status, answer.text
        assert answer.json() == {"blob": digest_of(content), "size": size}
        assert [file.read_bytes() for file in files_of(api, content)] == [content]
    assert api.request("HEAD", path).headers["Content-Length"] == str(size)
    assert api.get(f"/blobs/{digest_of(content).upper()}").content == content
    assert api.delete(path).status_code == 204
    assert not files_of(api, content)
    refusal(api.get(path), 404, "not_found")
    refusal(api.delete(path), 404, "not_found")


def test_no_browser_would_run_a_blob(api):
    page = b"<!doctype html><script>alert(1)</script>"
    api.request("PUT", blob_path(page), data=page, headers={"Content-Type": "text/html"})
    headers = api.get(blob_path(page)).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"] == "attachment"
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_an_allowed_page_may_upload_and_no_other(api):
    path = blob_path(b"from a page")
    allowed = api.request("OPTIONS", path, headers={"Origin": PAGE}).headers
    assert {"PUT", "HEAD"} <= set(allowed["Access-Control-Allow-Methods"].split(", "))
    refusal(api.request("PUT", path, data=b"from a page", headers={"Origin": "https://x.example"}),
            403, "foreign_origin")
    for answer in (api.request("PUT", path, data=b"from a page", headers={"Origin": PAGE}),
                   api.get(path, headers={"Origin": PAGE})):
        assert answer.ok and answer.headers["Access-Control-Allow-Origin"] == PAGE


@pytest.mark.parametrize("size", [10, MIB])
def test_wrong_bytes_are_refused_whether_or_not_the_blob_is_held(api, size):
    content, wrong = os.urandom(size), os.urandom(size)
    for is_held in False, True:
        answer = api.request("PUT", blob_path(content), data=wrong)
        assert digest_of(wrong) in refusal(answer, 400, "bad_request")
        assert holds(api, content) == is_held == bool(files_of(api, content))
        upload(api, content)
    assert api.get(blob_path(content)).content == content


@pytest.mark.parametrize("name", ["abc", "g" * 64, "a" * 65, "a%0D%0AX-Added:%201", "%FF"])
def test_a_name_that_is_no_digest(api, name):
    assert "64 hex" in refusal(api.request("PUT", f"/blobs/{name}", data=b"x"), 400, "bad_request")
    refusal(api.get(f"/blobs/{name}"), 404, "not_found")
    refusal(api.get("/blobs"), 404, "not_found")


@pytest.mark.parametrize("expect", [[], ["Expect: 100-continue"]], ids=["plain", "expect"])
def test_key_size_and_quota_are_checked_on_the_headers(api, expect):
    poor = tenant(api, "poor", "--max-blob-store-mb", 2)
    for key, size, status, cause in ((None, 4 * MIB, 401, "API key"),
                                     (poor.key, MAX_BLOB_MB * MIB + 1, 413, "MAX_BLOB_MB"),
                                     (poor.key, 4 * MIB, 429, "max_blob_store_mb")):
        with send_head(api, key, f"PUT /blobs/{'0' * 64}", f"Content-Length: {size}",
                       *expect) as connection:
            answer = read_head(connection)
            assert answer.status == status and cause in json.load(answer)["error"]


def test_a_body_without_a_length_is_refused_before_its_end(api):
    poor = tenant(api, "poor", "--max-blob-store-mb", 2)
    for key, most_mb, status, cause in ((None, 0, 401, "API key"),
                                        (poor.key, 4, 429, "max_blob_store_mb"),
                                        (api.key, MAX_BLOB_MB + 1, 413, "MAX_BLOB_MB")):
        with send_head(api, key, f"PUT /blobs/{'0' * 64}",
                       "Transfer-Encoding: chunked") as connection:
            for _ in range(most_mb):
                connection.sendall(b"100000\r\n" + bytes(MIB) + b"\r\n")
            answer = read_head(connection)
            assert answer.status == status and cause in json.load(answer)["error"]
    wait_for(lambda: not spools(api), "the bodies to be let go")


def test_the_largest_blob_passes_through_and_other_bodies_keep_their_limit(api):
    content = os.urandom(MIB) * MAX_BLOB_MB
    upload(api, b"so that a process has started")
    idle = largest_peak(api)
    with begin_upload(api, api, content) as connection:
        assert nginx_disk_bytes(api.processes("nginx")) == 0
        assert end_upload(connection, content) == 201
    assert api.get(blob_path(content)).content == content
    assert 0 < largest_peak(api) < idle + len(content) / 2
    with send_head(api, api.key, "POST /submit", f"Content-Length: {MIB + 1}") as connection:
        assert "MAX_REQUEST_BYTES" in json.load(read_head(connection))["error"]


def test_an_upload_that_is_cut_leaves_nothing(api):
    thrifty = tenant(api, "thrifty", "--max-blob-store-mb", 3)
    content = os.urandom(2 * MIB)
    with begin_upload(api, thrifty, content):
        wait_for(lambda: files_of(api, content), "the upload to begin")
        assert not holds(thrifty, content)
    with send_head(api, thrifty.key, f"PUT {blob_path(content)}",
                   "Transfer-Encoding: chunked") as connection:
        connection.sendall(b"100000\r\n" + content[:MIB])
        wait_for(lambda: spools(api), "the upload to begin")
    wait_for(lambda: not files_of(api, content) and not spools(api), "their bytes to go")
    # The quota has room for only one.
    assert thrifty.request("PUT", blob_path(content), data=content).status_code == 201


@pytest.mark.parametrize("size", [10, MIB])
def test_a_damaged_blob_is_never_served_whole_and_an_upload_mends_it(api, size):
    content = os.urandom(size)
    upload(api, content)
    files_of(api, content)[0].write_bytes(bytes(size))
    with send_head(api, api.key, f"GET {blob_path(content)}") as connection:
        with contextlib.suppress(http.client.IncompleteRead):
            answer = read_head(connection)
            assert answer.read() and answer.status == 404
    assert not holds(api, content)
    upload(api, content)
    assert api.get(blob_path(content)).content == content


def test_a_tenant_cannot_read_delete_probe_or_poison_another_s_blob(api, alice, bob):
    secret, unknown = os.urandom(100), os.urandom(100)
    upload(alice, secret)
    for other in bob, api:
        for method, body in ("HEAD", None), ("GET", None), ("DELETE", None), ("PUT", b"poison"):
            held, absent = (other.request(method, blob_path(each), data=body)
                            for each in (secret, unknown))
            assert (held.status_code, held.text) == (absent.status_code, absent.text)
            assert not held.ok
    assert bob.request("PUT", blob_path(secret), data=secret).status_code == 201
    assert bob.delete(blob_path(secret)).status_code == 204
    assert alice.get(blob_path(secret)).content == secret


@pytest.mark.serial
def test_a_tenant_s_many_slow_uploads_hold_up_nobody_else(api, alice, bob, stack):
    contents = [os.urandom(70000) for _ in range(TENANT_S_SHARE + 4)]
    slow = [stack.enter_context(begin_upload(api, alice, each)) for each in contents]

    def begun():
        return sum(bool(files_of(api, each)) for each in contents)
    wait_for(lambda: begun() >= TENANT_S_SHARE, "the tenant's share of processes")
    other = os.urandom(MIB)
    upload(bob, other)
    assert bob.get(blob_path(other)).content == other
    assert begun() == TENANT_S_SHARE and not select.select(slow, [], [], 0)[0]
    for connection, content in zip(slow, contents):
        connection.sendall(content[-1:])
    assert [read_head(each).status for each in slow] == [201] * len(slow)


def test_a_stuck_process_holds_up_only_its_own_request(api, alice, bob):
    content = os.urandom(MIB)
    with begin_upload(api, alice, content) as connection:
        wait_for(lambda: files_of(api, content), "the upload to begin")
        writer = [each for each in api.processes("cee-blob")
                  if open_files([each], digest_of(content))]
        with frozen(writer):
            upload(bob, content)
            upload(alice, b"another of her own")
        kill(writer)
        connection.sendall(content[-1:])
        assert read_head(connection).status == 502
    assert not holds(alice, content)


def test_a_revoked_key_ends_its_uploads_and_downloads(api):
    leaver = tenant(api, "leaver")
    large, content = os.urandom(MIB) * 16, os.urandom(MIB)
    upload(leaver, large)
    with begin_upload(api, leaver, content) as uploading, \
            send_head(api, leaver.key, f"GET {blob_path(large)}") as downloading:
        download = read_head(downloading)
        wait_for(lambda: files_of(api, content), "the upload to begin")
        api.cee("keys", "revoke", leaver.key)
        assert read_head(uploading).status == 401
        assert not files_of(api, content)
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            download.read()


def test_a_store_that_is_away_is_a_503_that_names_no_path(api):
    content = os.urandom(100)
    upload(api, content)
    folder = api.state_dir / "blobs"
    folder.rename(folder.with_name("away"))
    folder.touch()
    try:
        for answer in (api.get(blob_path(content)),
                       api.request("PUT", blob_path(b"new"), data=b"new")):
            assert "/" not in refusal(answer, 503, "blob_store_unavailable")
    finally:
        folder.unlink()
        folder.with_name("away").rename(folder)
    assert api.get(blob_path(content)).content == content


@pytest.mark.slow
def test_a_stop_refuses_an_upload_and_leaves_nothing_of_it(start_engine):
    engine = start_engine(APP_MODE="api")
    wait_for(lambda: engine.answers("/usage"), "Redis")
    content = os.urandom(MIB)
    with begin_upload(engine, engine, content) as connection:
        wait_for(lambda: files_of(engine, content), "the upload to begin")
        os.kill(engine.pid("api"), signal.SIGTERM)
        assert json.load(read_head(connection))["code"] == "transfers_full"
    assert not files_of(engine, content)


@pytest.mark.full
def test_when_every_process_is_taken_a_newcomer_gets_one(api, bob, stack):
    slow = []
    for number, share in enumerate((TENANT_S_SHARE, 16, 8, 4, 2, 1, 1)):
        member = tenant(api, f"crowd {number}")
        for content in (os.urandom(70000) for _ in range(share)):
            slow.append((stack.enter_context(begin_upload(api, member, content)), content))
            wait_for(lambda: files_of(api, content), "the upload to begin", interval=0.005)
    upload(bob, os.urandom(MIB))
    cut, _ = slow.pop(TENANT_S_SHARE - 1)
    assert json.load(read_head(cut))["code"] == "transfers_full"
    assert {end_upload(*each) for each in slow} == {201}


@pytest.mark.full
def test_an_upload_on_a_slow_link_outlasts_every_timeout(api, alice):
    """Longer than nginx waits for the API, and than the index keeps a silent upload."""
    content = os.urandom(32 * 2000)
    with send_head(api, alice.key, f"PUT {blob_path(content)}",
                   f"Content-Length: {len(content)}") as connection:
        for start in range(0, len(content), 2000):
            time.sleep(10)
            connection.sendall(content[start:start + 2000])
        assert read_head(connection).status == 201
