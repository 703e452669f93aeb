"""`cee nginx`, on an nginx that already serves a site."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import requests

from harness.api import OPERATOR_KEY, read_head, refusal
from harness.blobs import blob_path, upload
from harness.client import Client
from harness.engine import ROOT, Engine, free_port
from harness.front_ends import FRONT_ENDS
from harness.needs import require_stack
from harness.processes import frozen
from harness.transfers import MIB, large_body, nginx_disk_bytes, transfer_files
from harness.wait import wait_for

# More than MAX_REQUEST_BYTES.
LARGE_BLOB = bytes(17 * MIB)


class HostNginx:
    """Laid out as /etc/nginx is, with one site of the operator's."""

    def __init__(self, engine):
        self.engine = engine
        self.dir = Path(tempfile.mkdtemp(prefix="cee-nginx-"))
        self.dir.chmod(0o755)
        self.port, self.cee_port = free_port(), free_port()
        self.site = Client(f"http://127.0.0.1:{self.port}", OPERATOR_KEY)
        temp_paths = "".join(f"{kind}_temp_path {self.dir}/{kind};" for kind in (
            "client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
        user = pwd.getpwuid((engine.state_dir / "request.sock").stat().st_uid).pw_name
        (self.dir / "nginx.conf").write_text(
            f"user {user}; daemon off; pid {self.dir}/pid; error_log stderr; events {{}}\n"
            f"http {{ access_log off; {temp_paths} include {self.dir}/conf.d/*.conf; }}\n")
        (self.dir / "conf.d").mkdir()
        self.write_site()
        self.process = subprocess.Popen([shutil.which("nginx", path=os.defpath + ":/usr/sbin"),
                                         "-e", "stderr", "-c", self.dir / "nginx.conf"])
        wait_for(lambda: self.site.answers("/") and (self.dir / "pid").exists(), "the site")

    def write_site(self, extra=""):
        """By a rename, since a reload that is under way would take an empty file for no site."""
        (self.dir / "next").write_text(
            f"server {{ listen 127.0.0.1:{self.port}; {extra} location / {{ return 200 shop; }} }}")
        (self.dir / "next").replace(self.dir / "conf.d" / "shop.conf")

    def cee(self, *args, **options):
        return self.engine.cee("nginx", *args, "--dir", self.dir,
                               **({"PORT": self.cee_port} | options))

    def files(self):
        return {path: path.read_text() for path in self.dir.rglob("*.conf")}

    def refusal(self, *args, **settings):
        before = self.files()
        done = self.cee(*args, check=False, **settings)
        assert done.returncode == 1 and self.files() == before
        assert self.site.get("/").text == "shop"
        return done.stderr

    def reload(self):
        self.process.send_signal(signal.SIGHUP)


@pytest.fixture(scope="module")
def keyed_engine():
    require_stack()
    with Engine(API_KEYS=OPERATOR_KEY) as running:
        yield running


@pytest.fixture
def nginx(keyed_engine):
    host = HostNginx(keyed_engine)
    yield host
    host.process.terminate()
    host.process.wait()
    shutil.rmtree(host.dir)


def assert_runs_jobs(client):
    wait_for(lambda: client.answers("/health") and client.get("/health").text != "shop", "cee")
    wait_for(lambda: client.answers("/ready"), "cee")
    assert client.run(language="bash", code="echo through")["stdout"] == "through\n"
    body = large_body(MIB, "cat")
    result = client.post("/submit?wait=true", data=body).json()
    assert result["stdout"] == json.loads(body)["stdin"]
    assert client.get(f"/jobs/{result['id']}/request").content == body
    refusal(client.with_key(None).post("/submit", data=iter([body])), 401, "unauthorized")
    upload(client, body)
    assert client.get(blob_path(body)).content == body


def test_the_site_comes_and_goes_beside_the_other(nginx):
    before = nginx.files()
    client = Client(f"http://127.0.0.1:{nginx.cee_port}", OPERATOR_KEY)
    nginx.cee("install")
    assert_runs_jobs(client)
    assert FRONT_ENDS["jobe"].run(client, "print(1)") == "1\n"
    nginx.cee("install")
    assert nginx.site.get("/").text == "shop"
    assert (nginx.dir / "conf.d/cee.conf").read_text() == nginx.cee("print").stdout

    nginx.cee("remove")
    wait_for(lambda: not client.answers("/health"), "the site to go")
    assert nginx.files() == before and nginx.site.get("/").text == "shop"


def test_the_site_of_the_first_release_still_serves(nginx):
    site = (ROOT / "tests/releases/0be0a1b/nginx-site.conf").read_text()
    (nginx.dir / "conf.d/cee.conf").write_text(
        site.replace(":8080", f":{nginx.cee_port}").replace("/run/cee", str(nginx.engine.state_dir))
        .replace("/var/log/nginx", str(nginx.dir)))
    nginx.reload()
    assert_runs_jobs(Client(f"http://127.0.0.1:{nginx.cee_port}", OPERATOR_KEY))

    too_large = Client(f"http://127.0.0.1:{nginx.cee_port}", OPERATOR_KEY).request(
        "PUT", blob_path(LARGE_BLOB), data=LARGE_BLOB)
    assert "MAX_REQUEST_BYTES" in refusal(too_large, 413, "too_large")

    # It stores a stranger's body, which is the control for the tests that find none stored.
    with socket.create_connection(("127.0.0.1", nginx.cee_port), timeout=60) as stranger:
        stranger.sendall(b"POST /submit HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % (2 * MIB))
        stranger.sendall(bytes(MIB))
        workers = psutil.Process(nginx.process.pid).children
        wait_for(lambda: nginx_disk_bytes(workers()) > MIB / 2, "the body on disk")
        stranger.sendall(bytes(MIB))
        assert read_head(stranger).status == 401


def test_a_reload_cuts_no_large_answer(nginx):
    client = Client(f"http://127.0.0.1:{nginx.cee_port}", OPERATOR_KEY)
    nginx.cee("install")
    wait_for(lambda: client.answers("/ready"), "cee")
    with ThreadPoolExecutor(1) as pool:
        with frozen(nginx.engine.processes("cee-bulk")):
            answer = pool.submit(client.post, "/submit?wait=true", data=large_body(MIB, "cat"))
            wait_for(lambda: transfer_files(nginx.engine), "the request to arrive")
            old = psutil.Process(nginx.process.pid).children()
            nginx.reload()
            wait_for(lambda: all(has_left_or_is_leaving(worker) for worker in old), "the reload")
        assert answer.result().json()["verdict"] == "ok"


def has_left_or_is_leaving(worker):
    try:
        return "shutting down" in " ".join(worker.cmdline()) or worker.status() == "zombie"
    except psutil.NoSuchProcess:
        return True


def test_refresh_follows_the_settings(nginx):
    nginx.cee("refresh")
    assert not (nginx.dir / "conf.d/cee.conf").exists()
    nginx.cee("install")
    nginx.cee("install", "--prefix", "/run")
    moved = free_port()
    nginx.cee("refresh", PORT=moved, MAX_REQUEST_BYTES=1234567)
    assert_runs_jobs(Client(f"http://127.0.0.1:{moved}", OPERATOR_KEY))
    snippet = (nginx.dir / "snippets/cee.conf").read_text()
    assert "client_max_body_size 1234567" in snippet and "location ^~ /run/" in snippet


def test_the_snippet_mounts_cee_under_a_path(nginx):
    nginx.cee("install", "--prefix", "/tools/cee")
    nginx.write_site("include snippets/cee.conf;")
    nginx.reload()
    client = Client(f"{nginx.site.url}/tools/cee", OPERATOR_KEY)
    wait_for(lambda: client.get("/health").text != "shop", "the reload")
    wait_for(lambda: all(client.get("/health").text != "shop" for _ in range(5)), "old workers")
    assert_runs_jobs(client)
    accepted = client.post("/submit", json={"language": "bash", "code": ":"})
    assert accepted.headers["Location"] == f"/tools/cee/jobs/{accepted.json()['id']}"
    upload(client, LARGE_BLOB)
    assert nginx.site.get("/submit").text == "shop"
    for api in FRONT_ENDS.values():
        assert api.run(client, "print(input())", "mounted") == "mounted\n"
        too_large = client.post(api.path, data=LARGE_BLOB)
        assert "MAX_REQUEST_BYTES" in api.message(too_large.json())

    assert "still includes" in nginx.cee("remove").stdout
    wait_for(lambda: client.get("/health").text == "shop", "the mount to go")


def test_the_tls_example_serves_jobs(nginx):
    certificate, key, port = nginx.dir / "cert.pem", nginx.dir / "key.pem", free_port()
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1",
                    "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1",
                    "-out", certificate, "-keyout", key], check=True, capture_output=True)
    nginx.cee("install", "--prefix", "/")
    (nginx.dir / "conf.d/cee-tls.conf").write_text(
        (ROOT / "nginx/tls-example.conf").read_text()
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace("/etc/ssl/certs/cee.example.org.pem", str(certificate))
        .replace("/etc/ssl/private/cee.example.org.key", str(key)))
    nginx.reload()
    client = Client(f"https://127.0.0.1:{port}", OPERATOR_KEY)
    wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0, "the TLS port")
    answer = client.post("/submit?wait=true", verify=str(certificate),
                         json={"language": "bash", "code": "echo sealed"})
    assert answer.json()["stdout"] == "sealed\n"
    with pytest.raises(requests.exceptions.SSLError):
        client.get("/health")


def test_http_2_takes_large_bodies_with_or_without_a_length(nginx):
    port = free_port()
    nginx.cee("install", "--prefix", "/cee")
    nginx.write_site(f"listen 127.0.0.1:{port} http2; include snippets/cee.conf;")
    nginx.reload()
    wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0, "the HTTP/2 port")

    def curl(path, *args):
        return json.loads(subprocess.run(
            ["curl", "-s", "--noproxy", "*", "--http2-prior-knowledge", *args,
             f"http://127.0.0.1:{port}/cee{path}"],
            input=large_body(MIB), capture_output=True, check=True, timeout=120).stdout)
    key = f"-HX-API-Key: {OPERATOR_KEY}"
    for body in ("--data-binary", "@-"), ("-XPOST", "-T-"):
        result = curl("/submit?wait=true", key, *body)
        assert result["stdout"] == "large\n"
    assert curl(f"/jobs/{result['id']}", key)["result"] == result


def test_another_sites_port_is_not_taken(nginx):
    assert "another site of nginx listens" in nginx.refusal("install", PORT=nginx.port)


def test_another_programs_port_is_not_taken(nginx):
    with socket.create_server(("127.0.0.1", nginx.cee_port)):
        assert "already in use" in nginx.refusal("install")


def test_a_change_that_nginx_refuses_is_undone(nginx):
    (nginx.dir / "conf.d/zone.conf").write_text(
        "limit_req_zone $host zone=cee_requests:1m rate=1r/s;")
    assert "nginx refused cee's configuration" in nginx.refusal("install")


def test_a_broken_nginx_is_left_alone(nginx):
    (nginx.dir / "conf.d/broken.conf").write_text("nonsense;")
    assert "without any change" in nginx.refusal("install")


def test_the_operators_own_file_is_left_alone(nginx):
    (nginx.dir / "conf.d/cee.conf").write_text("# mine\n")
    assert "not cee's to overwrite" in nginx.refusal("install")
    nginx.cee("remove")
    assert (nginx.dir / "conf.d/cee.conf").read_text() == "# mine\n"


def test_an_open_api_is_not_mounted_unasked(nginx):
    assert "set API_KEYS" in nginx.refusal("install", "--prefix", "/cee", API_KEYS=None)
    assert "prefix" in nginx.refusal("install", "--prefix", "/a b")
