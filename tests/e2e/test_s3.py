"""An API host and two worker hosts that share a real S3 server, and what happens when it fails."""

import contextlib
import os
import select
import socket
import socketserver
import threading

import pytest

from harness.api import OPERATOR_KEY, refusal, tenant
from harness.blobs import blob_path, digest_of, holds, upload
from harness.cluster import add_worker, bash, small, workers
from harness.engine import Engine
from harness.needs import require_stack
from harness.s3 import S3Server
from harness.wait import wait_for

pytestmark = pytest.mark.slow
MB = 2**20
CACHE_MB = 8
HOSTS = ("left", "right")


class Relay(socketserver.ThreadingTCPServer):
    """
    Stands between the workers and S3. Its `fault` is None; "away"; or "cut" or "hold", which do
    that to each answer after its first 100 KB.
    """
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.fault, self.holding = port, None, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as server, \
                contextlib.suppress(ConnectionError):
            answered = 0
            while self.fault != "away" and not (self.fault == "cut" and answered > 100_000):
                held = self.fault == "hold" and answered > 100_000
                if held:
                    self.holding.set()
                for source in select.select([client, *[server] * (not held)], [], [], 0.1)[0]:
                    if not (data := source.recv(65536)):
                        return
                    answered = answered + len(data) if source is server else 0
                    (client if source is server else server).sendall(data)

    @contextlib.contextmanager
    def failing(self, fault):
        self.holding.clear()
        self.fault = fault
        try:
            yield
        finally:
            self.fault = None


class Cluster:
    def __init__(self, stack):
        def start(**options):
            return stack.enter_context(Engine(**options))

        self.s3 = stack.enter_context(S3Server())
        self.relay = stack.enter_context(Relay(self.s3.port))
        threading.Thread(target=self.relay.serve_forever, daemon=True).start()
        stack.callback(self.relay.shutdown)
        settings = self.s3.settings | {"LEASE_MS": 20_000}
        self.api = start(**small(APP_MODE="api", API_KEYS=OPERATOR_KEY, **settings))
        settings |= {"S3_ENDPOINT": self.relay.url, "BLOB_CACHE_MB": CACHE_MB, "MAX_WORKERS": 2,
                     "SPARE_SLOTS": 0, "BLOB_STORE_SHARED": True}
        self.hosts = [add_worker(start, self.api, name, **settings) for name in HOSTS]

    def metric(self, name):
        return self.api.metrics()[name]

    def wait_until_workers_see_store(self, count=len(HOSTS)):
        wait_for(lambda: self.metric("cee_workers_without_blob_store") == len(HOSTS) - count
                 and len(workers(self.api)) == len(HOSTS), lambda: workers(self.api))

    def cached_bytes(self):
        return [sum(path.stat().st_size for path in host.state_dir.glob("cache/blobs-1/*"))
                for host in self.hosts]


@pytest.fixture(scope="module")
def shared_cluster():
    require_stack()
    with contextlib.ExitStack() as stack:
        yield Cluster(stack)


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.wait_until_workers_see_store()
    return shared_cluster


def hash_of_input(client, content, then=""):
    """Submits a job that prints the digest of what it reads."""
    return bash(client, f"sha256sum | head -c 64; {then}", stdin=upload(client, content))


def test_a_blob_goes_to_the_bucket_and_back(cluster):
    for content in (b"", b"x", os.urandom(3 * MB + 1)):
        upload(cluster.api, content)
        [path] = cluster.s3.objects(digest_of(content))
        assert cluster.s3.call("GET", path) == (200, content)
        assert cluster.api.get(blob_path(content)).content == content
        assert cluster.api.delete(blob_path(content)).status_code == 204
        wait_for(lambda: not cluster.s3.objects(digest_of(content)), "the object to go")


def test_wrong_bytes_leave_no_object(cluster):
    content = os.urandom(2 * MB)
    refusal(cluster.api.request("PUT", blob_path(content), data=content[::-1]), 400, "bad_request")
    assert not cluster.s3.objects(digest_of(content))
    upload(cluster.api, content)
    assert cluster.s3.objects(digest_of(content))


def test_each_host_fetches_once_for_all_of_its_slots_and_again_for_another_tenant(cluster):
    api, content = cluster.api, os.urandom(MB)
    before = cluster.metric("cee_blob_fetches_total")
    with cluster.relay.failing("hold"):
        jobs = [hash_of_input(api, content) for _ in range(4)]
        assert {api.wait_status(job, "running")["worker_id"] for job in jobs} == set(HOSTS)
    jobs.append(hash_of_input(api, content))
    assert [api.result(job)["stdout"] for job in jobs] == [digest_of(content)] * 5
    assert cluster.metric("cee_blob_fetches_total") == before + 2

    other = tenant(api, "other")
    assert other.result(hash_of_input(other, content))["stdout"] == digest_of(content)
    assert cluster.metric("cee_blob_fetches_total") == before + 3


def test_the_cache_keeps_within_its_bound(cluster):
    api = cluster.api
    for _ in range(6):
        content = os.urandom(3 * MB)
        assert api.result(hash_of_input(api, content))["stdout"] == digest_of(content)
    assert 3 * MB <= max(cluster.cached_bytes()) <= CACHE_MB * MB + 4096
    result = api.result(hash_of_input(api, bytes(CACHE_MB * MB + 1)))
    assert result["verdict"] == "internal_error" and "BLOB_CACHE_MB" in result["error"]


def test_a_job_can_be_cancelled_or_lose_its_slot_in_mid_fetch(cluster):
    api, content = cluster.api, os.urandom(MB)
    with cluster.relay.failing("hold"):
        job = hash_of_input(api, content)
        assert cluster.relay.holding.wait(60)
        api.delete(f"/jobs/{job}")
        assert api.result(job)["verdict"] == "cancelled"
    content = os.urandom(MB)
    with cluster.relay.failing("hold"):
        job = hash_of_input(api, content)
        wait_for(lambda: [path for host in cluster.hosts
                          for path in host.state_dir.glob("cache/blobs-1/*.part")
                          if path.stat().st_size], "the fetch to begin")
        for slot in cluster.hosts[HOSTS.index(api.record(job)["worker_id"])].processes("cee-slot"):
            slot.kill()
    assert api.result(job)["stdout"] == digest_of(content)


def test_a_store_that_fails_delays_its_jobs_and_no_others(cluster):
    api, content = cluster.api, os.urandom(MB)
    released = cluster.metric("cee_job_releases_total")
    with cluster.relay.failing("cut"):
        job = hash_of_input(api, content)
        wait_for(lambda: cluster.metric("cee_job_releases_total") > released + 3, "postponements")
        cluster.relay.fault = "away"
        cluster.wait_until_workers_see_store(0)
        api.wait_status(job, "queued")
        later = hash_of_input(api, content)
        assert api.result(bash(api, "echo plain"))["stdout"] == "plain\n"
        assert [api.record(each)["status"] for each in (job, later)] == ["queued"] * 2
    for each in (job, later):
        assert api.result(each)["stdout"] == digest_of(content)
        assert api.record(each)["attempts"] == 1


@pytest.mark.parametrize("damage", ["lost", "corrupt"])
def test_a_damaged_blob_is_our_fault_and_an_upload_mends_it(cluster, damage):
    api, content = cluster.api, os.urandom(1000)
    test = {"stdin": upload(api, content), "expected_stdout": digest_of(content)}
    [path] = cluster.s3.objects(digest_of(content))
    cluster.s3.call(*(["DELETE", path] if damage == "lost" else ["PUT", path, content[::-1]]))
    job = bash(api, "sha256sum | head -c 64", tests=[test])
    result = api.result(job)
    assert result["verdict"] == "internal_error"
    assert f"the blob {digest_of(content)} is {damage}" in result["error"]
    assert not holds(api, content)

    upload(api, content)
    assert api.delete(blob_path(content)).status_code == 409
    again = api.cee("dead-letters", "retry", job).stdout.split()[1]
    assert api.result(again)["verdict"] == "ok"
    assert api.delete(blob_path(content)).status_code == 204


def test_the_collector_removes_an_expired_blob_but_not_a_problem_s(cluster):
    api, unused, kept = cluster.api, os.urandom(100), os.urandom(100)
    upload(api, unused)
    problem = {"tests": [{"stdin": upload(api, kept), "expected_stdout": ""}]}
    assert api.request("PUT", "/problems/kept", json=problem).status_code == 201
    [ages] = api.redis("KEYS", "cee:blobs:*:unused")
    for content in (kept, unused):
        api.redis("ZADD", ages, "XX", 1, f"{digest_of(content)}:default")
    wait_for(lambda: not cluster.s3.objects(digest_of(unused)), "the object to go")
    assert not holds(api, unused)
    assert api.get(blob_path(kept)).content == kept


def test_a_large_request_moves_to_the_bucket(cluster):
    api, text = cluster.api, os.urandom(64_000).hex()
    job = bash(api, "wc -c", stdin=text)
    wait_for(lambda: api.redis("TYPE", f"cee:request:{job}") == "hash", "the request to move")
    assert api.get_json(f"/jobs/{job}/request")["stdin"] == text


def test_the_doctor_tells_a_sound_store_from_a_wrong_key_or_bucket(cluster):
    def finding(**settings):
        lines = cluster.api.cee("doctor", check=False, **settings).stdout.splitlines()
        return next(line for line in lines if line.split()[1:2] == ["blobs"])

    assert finding().startswith("ok")
    assert "403 SignatureDoesNotMatch" in finding(AWS_SECRET_ACCESS_KEY="wrong")
    assert "404 NoSuchBucket" in finding(BLOB_URL="s3://none")


def test_the_launcher_is_not_given_the_key(cluster):
    secret = cluster.s3.settings["AWS_SECRET_ACCESS_KEY"]
    [launcher] = cluster.hosts[0].processes("cee-launcher")
    assert launcher.environ()["S3_ENDPOINT"] == cluster.relay.url
    assert secret not in launcher.environ().values()
    assert all(secret not in each.log() for each in (cluster.api, *cluster.hosts))
