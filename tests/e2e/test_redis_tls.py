"""Redis and its Sentinels over TLS."""

import contextlib
import random
import re
import socket
import ssl
import subprocess
import threading
import time

import pytest

from harness.certificates import new_authority, openssl
from harness.cluster import bash, jobs_total, logged, small, start_printing
from harness.engine import ROOT, Engine, cee, free_port, service_account
from harness.load import Load, patiently
from harness.needs import require_stack
from harness.redis_servers import RedisServer, replicated, sentinels
from harness.wait import wait_for

LOOPBACK = "DNS:localhost,IP:127.0.0.1"
NO_CLIENT_CERTIFICATE = {"REDIS_TLS_CERT_FILE": None, "REDIS_TLS_KEY_FILE": None}
MIB = 1024 * 1024


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """Its folder, and so every certificate and key, is closed to CEE_USER."""
    folder = tmp_path_factory.mktemp("certificates")
    folder.chmod(0o700)
    return new_authority(folder, "authority")


@pytest.fixture(scope="module")
def stranger(authority):
    return new_authority(authority.path.parent, "stranger")


@pytest.fixture(scope="module")
def certificate(authority):
    return authority.issue("server", LOOPBACK)


def identity(certificate):
    return {"REDIS_TLS_CERT_FILE": certificate.path, "REDIS_TLS_KEY_FILE": certificate.key}


@pytest.fixture(scope="module")
def files(authority):
    """The settings with which cee and the servers trust each other."""
    return {"REDIS_TLS_CA_FILE": authority.path} | identity(authority.issue("client"))


@pytest.fixture(scope="module")
def server(certificate):
    with RedisServer(tls=certificate) as running:
        yield running


@pytest.fixture(scope="module")
def engine(server, files):
    require_stack()
    with Engine(**small(REDIS_URL=server.url, LEASE_MS=60000, MAX_OUTPUT_BYTES=16 * MIB,
                        **files)) as running:
        yield running


def connect_once(url, settings, **more):
    """Runs the simplest command that needs Redis. Gives its error, or "" if it works."""
    done = cee("dead-letters", check=False, REDIS_URL=url, **settings | more)
    assert done.returncode == (1 if done.stderr else 0), done
    return done.stderr


def connect(url, settings, **more):
    """The same, but it tries again if a busy host made the server miss one of cee's deadlines."""
    def probe():
        error = connect_once(url, settings, **more)
        return None if "in time" in error else [error]
    return wait_for(probe, "an answer in time")[0]


@contextlib.contextmanager
def one_connection(serve):
    """Gives a port, whose first connection goes to `serve` on a thread."""
    def run():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            serve(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        thread = threading.Thread(target=run)
        thread.start()
        yield listener.getsockname()[1]
        thread.join()


def test_a_server_is_reached_by_name_and_by_address_with_an_account(certificate, files):
    with RedisServer("user cee on >secret ~cee:* &* +@all", tls=certificate) as server:
        for database, host in enumerate(["localhost", "127.0.0.1"]):
            url = f"rediss://cee:secret@{host}:{server.port}/{database}?ssl_cert_reqs=required"
            assert connect(url, files) == ""
            assert server.client(database).exists("cee:format")


def test_the_systems_authorities_count_only_while_none_is_given(certificate, authority, stranger):
    with RedisServer("tls-auth-clients no", tls=certificate) as server:
        assert "unknown CA" in connect(server.url, {})
        system = {"SSL_CERT_FILE": authority.path}
        assert connect(server.url, system) == ""
        assert "unknown CA" in connect(server.url, system, REDIS_TLS_CA_FILE=stranger.path)


def test_the_certificate_must_be_for_the_host_or_the_server_name(authority, files):
    with RedisServer(tls=authority.issue("elsewhere", "DNS:*.redis.test,IP:127.0.0.2")) as server:
        for host in ("localhost", "127.0.0.1"):
            assert f"is not for {host};" in connect(f"rediss://{host}:{server.port}", files)
        assert "is not for redis.test;" in connect(server.url, files,
                                                   REDIS_TLS_SERVER_NAME="redis.test")
        assert connect(server.url, files, REDIS_TLS_SERVER_NAME="a.redis.test") == ""


def test_an_expired_certificate_is_refused(authority, files):
    with RedisServer(tls=authority.issue("expired", LOOPBACK, days=0)) as server:
        assert "not valid: certificate has expired" in connect(server.url, files)


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
def test_a_refused_client_is_told_why(certificate, authority, stranger, files, version):
    with RedisServer(f"tls-protocols {version}", tls=certificate) as server:
        assert connect(server.url, files) == ""
        assert "requires a client certificate" in connect(server.url, files | NO_CLIENT_CERTIFICATE)
        for client, cause in ((stranger.issue("foreign"), "unknown ca"),
                              (authority.issue("old", days=0), "certificate expired")):
            assert re.search(f"refuses the client certificate .*{cause}",
                             connect(server.url, files | identity(client)))


def test_old_versions_are_refused_even_where_the_system_allows_them(certificate, files, tmp_path):
    lax = {"OPENSSL_CONF": str(tmp_path / "openssl.cnf")}
    (tmp_path / "openssl.cnf").write_text(
        "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = lax\n"
        "[lax]\nMinProtocol = TLSv1\nCipherString = DEFAULT:@SECLEVEL=0\n")
    with RedisServer("tls-protocols TLSv1.1", "tls-ciphers DEFAULT:@SECLEVEL=0",
                     "tls-auth-clients no", tls=certificate) as server:
        control = ["redis-cli", "-p", str(server.port), "--tls", "--cacert", certificate.issuer]
        assert subprocess.check_output([*control, "ping"], env=lax) == b"PONG\n"
        assert "1.2 or later" in connect(server.url, files | lax)


@pytest.mark.parametrize("host, settings, sent", [
    ("localhost", {}, "localhost"), ("127.0.0.1", {}, None),
    ("127.0.0.1", {"REDIS_TLS_SERVER_NAME": "redis.test"}, "redis.test")])
def test_a_name_is_sent_as_sni_and_an_address_is_not(certificate, files, host, settings, sent):
    names = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.path, certificate.key)
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    with one_connection(lambda peer: context.wrap_socket(peer, server_side=True).close()) as port:
        connect_once(f"rediss://{host}:{port}", files | settings)
    assert names == [sent]


def test_a_handshake_that_trickles_has_a_deadline(files):
    def trickle(peer):
        peer.sendall(b"\x16\x03\x03\x40\x00")  # The header of a record of 16 KiB.
        while True:
            peer.sendall(b"\0")
            time.sleep(0.1)

    with one_connection(trickle) as port:
        error = connect_once(f"rediss://127.0.0.1:{port}", files, timeout=60)
    assert "TLS handshake in time" in error


def test_the_wrong_scheme_for_a_port_names_the_right_one(server, files):
    assert "use rediss://" in connect(f"redis://127.0.0.1:{server.port}", {})
    with RedisServer() as plain:
        assert "use redis://" in connect_once(f"rediss://127.0.0.1:{plain.port}", files)
        assert "does not start with rediss://" in connect(plain.url, files)

    def answer_plainly(peer):
        peer.sendall(b"-ERR unknown command\r\n")
        while peer.recv(4096):
            pass

    with one_connection(answer_plainly) as port:
        assert "use redis://" in connect_once(f"rediss://127.0.0.1:{port}", files)


def test_a_bad_file_is_named(server, certificate, files, tmp_path):
    own_certificate, own_key = files["REDIS_TLS_CERT_FILE"], files["REDIS_TLS_KEY_FILE"]
    locked, other_type, both = tmp_path / "locked", tmp_path / "ed25519", tmp_path / "both"
    openssl("pkey", "-in", own_key, "-aes128", "-passout", "pass:secret", "-out", locked)
    openssl("genpkey", "-algorithm", "ed25519", "-out", other_type)
    faults = [(name, path, cause) for name in files for path, cause in (
        (tmp_path / "absent", "No such file"), (tmp_path, "Is a directory"),
        (ROOT / "LICENSE", "PEM"))]
    faults += [("REDIS_TLS_KEY_FILE", path, cause) for path, cause in (
        (locked, "passphrase"), (certificate.key, "not the key"), (other_type, "not the key"))]
    for name, path, cause in faults:
        error = connect(server.url, files | {name: path})
        assert name in error and str(path) in error and cause in error
    assert "needs REDIS_TLS_CERT_FILE" in connect(server.url, files, REDIS_TLS_CERT_FILE=None)

    both.write_text(own_key.read_text() + own_certificate.read_text())
    assert connect(server.url, files, REDIS_TLS_CERT_FILE=both, REDIS_TLS_KEY_FILE=None) == ""


@pytest.mark.parametrize("command", ["api", "worker"])
def test_a_bad_file_stops_start_up(server, certificate, files, command):
    with contextlib.closing(Engine(REDIS_URL=server.url, **files)) as engine:
        refused = engine.cee(command, check=False, timeout=60, REDIS_TLS_KEY_FILE=certificate.key)
    assert refused.returncode == 78 and "is not the key" in refused.stderr


def test_the_manuals_backup_command_works(server, files, tmp_path):
    manual = (ROOT / "docs" / "operations.md").read_text()
    [recipe] = re.findall(r"```sh\n(redis-cli [^`]*--tls.*?)```", manual, re.S)
    for name, path in zip(("ca.crt", "client.crt", "client.key"), files.values()):
        recipe = recipe.replace(f"/etc/cee/redis-{name}", str(path))
    server.client().config_set("repl-diskless-sync-delay", 0)
    server.client(9).set("saved", "by the recipe")
    subprocess.run(["sh", "-ec", recipe.replace("HOST", "127.0.0.1").replace(
        "PORT", str(server.port))], cwd=tmp_path, check=True, timeout=60)
    assert b"by the recipe" in (tmp_path / "cee.rdb").read_bytes()


def test_a_job_streams_and_is_cancelled_with_a_key_that_only_root_can_read(engine, files):
    account = service_account()
    assert subprocess.run(["test", "-r", files["REDIS_TLS_KEY_FILE"]], user=account.pw_uid,
                          group=account.pw_gid, extra_groups=[]).returncode == 1
    job_id = start_printing(engine)
    assert engine.delete(f"/jobs/{job_id}").status_code == 200
    result = engine.result(job_id)
    assert (result["verdict"], result["stdout"]) == ("cancelled", "started\n")


def test_the_largest_request_and_a_result_as_large_arrive_whole(engine):
    text = random.Random(0).randbytes(8 * MIB - 4096).hex()
    job_id = patiently(lambda: bash(engine, "cat", stdin=text))
    result = patiently(lambda: engine.result(job_id))
    assert (result["verdict"], result["stdout"] == text) == ("ok", True)


def test_keys_are_managed(server, files):
    settings = files | {"REDIS_URL": f"{server.url}/1"}
    patiently(lambda: cee("keys", "create", "tenant-over-tls", **settings))
    assert "tenant-over-tls" in patiently(lambda: cee("keys", "list", **settings)).stdout


def test_the_cause_is_in_the_log_and_the_doctors_report_but_not_in_ready(start_engine, server,
                                                                         files, stranger):
    engine = start_engine(wait=False, **small(
        REDIS_URL=server.url, **files | {"REDIS_TLS_CA_FILE": stranger.path}))
    engine.wait_until_answers("/health")

    def logged_by_both_tiers():
        ready = engine.get("/ready")
        assert ready.status_code == 503
        assert "127.0.0.1" not in ready.text and str(server.port) not in ready.text
        cause = f"127.0.0.1:{server.port}: its TLS certificate is from an unknown CA"
        return {"worker_id" in entry for entry in logged(engine, cause)} == {True, False}

    wait_for(logged_by_both_tiers, engine.log)
    wait_for(lambda: "unknown CA" in engine.cee("doctor", check=False, APP_MODE="api").stdout)


def test_sentinels_and_the_primary_that_they_name_are_both_verified(authority, stranger, files):
    named = authority.issue("named", "DNS:localhost")
    with RedisServer(tls=named) as primary, RedisServer(
            "sentinel resolve-hostnames yes", "sentinel announce-hostnames yes",
            f"sentinel monitor by-name localhost {primary.port} 1",
            f"sentinel monitor by-address 127.0.0.1 {primary.port} 1",
            tls=named, sentinel=True) as sentinel:
        url = f"rediss+sentinel://localhost:{sentinel.port},localhost:{free_port()}"
        assert connect(f"{url}/by-name", files) == ""
        assert "is not for 127.0.0.1;" in connect(f"{url}/by-address", files)
        assert connect(f"{url}/by-address", files, REDIS_TLS_SERVER_NAME="localhost") == ""
        assert f"localhost:{sentinel.port}: its TLS certificate is from an unknown CA" in connect(
            f"{url}/by-name", files, REDIS_TLS_CA_FILE=stranger.path)


def test_a_sentinel_is_asked_again_without_a_new_handshake(start_engine, server, files):
    with RedisServer(f"sentinel monitor cee 127.0.0.1 {server.port} 1", tls=server.tls,
                     sentinel=True) as sentinel:
        url = f"rediss+sentinel://127.0.0.1:{sentinel.port}/cee/2"
        api = start_engine(**small(APP_MODE="api", REDIS_URL=url, **files))
        client = sentinel.client()

        def asked_twice_on_one_connection():
            return any(int(each["age"]) > int(each["idle"]) + 1 for each in client.client_list()
                       if each["cmd"].startswith("sentinel"))
        wait_for(asked_twice_on_one_connection, api.log)


@pytest.mark.slow
def test_a_failover_loses_no_accepted_job(start_engine, certificate, files):
    with replicated(2, certificate) as (primary, _), sentinels(primary, 2, "alert") as url:
        engine = start_engine(**small(REDIS_URL=url, REDIS_MIN_REPLICAS=1, **files))
        with Load(engine, interval=0.02, limit=10) as load:
            load.wait_for_more(3)
            parked = engine.events(list(load.expected)[-1])
            first_event = next(parked)
            primary.kill()
            # However many were accepted by now, these three need the new primary.
            load.limit += 3
            load.wait_for_more(load.limit)
        assert len(load.check_results()) == jobs_total(engine) == 13
        assert [first_event, *parked][-1].data["verdict"] == "ok"
        engine.stop()
