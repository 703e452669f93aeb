"""Callbacks, as a receiver and a tenant see them."""

import dataclasses
import email.utils
import subprocess
import time

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.certificates import new_authority
from harness.cluster import FOREVER, bash, logged, offer, small
from harness.engine import ROOT, Engine, cee, environment, free_port
from harness.needs import require_stack
from harness.network import Namespace
from harness.openapi import named, validate
from harness.receiver import HANG, SECRET, Receiver, settled, verified
from harness.wait import wait_for

DELIVERED = {"state": "delivered", "attempts": 1, "last_status": 204}


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture(scope="module")
def bystander():
    """It is the engine's proxy, and where redirects point. Nothing may call it."""
    with Receiver() as server:
        yield server


@pytest.fixture(scope="module")
def engine(tmp_path_factory, bystander):
    require_stack()
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "ALL_PROXY"), bystander.base)
    running = Engine(**small(API_KEYS=OPERATOR_KEY, CALLBACK_SECRET=SECRET, LOG_LEVEL="debug",
                             CALLBACK_ALLOWED_HOSTS="127.0.0.1, localhost:1",
                             CALLBACK_TIMEOUT_MS=300000, **proxies))
    running.authority = new_authority(running.folder, "ours")
    running.settings["CALLBACK_CA_FILE"] = running.authority.path
    with running:
        yield running


def test_the_record_comes_with_a_signature_that_standardwebhooks_verifies(engine, receiver,
                                                                          bystander):
    path = "/done?attempt=7&name=%C3%A9"
    job_id = bash(engine, r"printf 'é \0 \377'", callback_url=f" {receiver.url(path)}\r\n")
    assert settled(engine, job_id) == DELIVERED
    [call] = receiver.calls_to(path)
    record = engine.record(job_id)
    validate(record, named("Record"))
    assert call.json | {"callback": DELIVERED} == record and "callback" not in call.json
    assert (call.method, call.headers["webhook-id"], call.headers["content-type"]) == (
        "POST", job_id, "application/json")
    forged = dataclasses.replace(call, body=call.body.replace(b'"ok"', b'"oom"'))
    assert verified((SECRET, call), (SECRET, forged)) == [True, False]
    assert bystander.calls == []
    assert "callback" not in engine.record(bash(engine, callback_url=""))


def test_a_cancelled_job_has_its_callback_whether_it_ran_or_waited(engine, receiver):
    running = bash(engine, FOREVER, callback_url=receiver.url("/cancelled"))
    assert engine.wait_status(running, "running")["callback"] == {
        "state": "pending", "attempts": 0, "last_status": None}
    waiting = bash(engine, callback_url=receiver.url("/cancelled"))
    for job_id in waiting, running:
        engine.delete(f"/jobs/{job_id}")
    assert {call.json["id"]: call.json["result"]["verdict"]
            for call in receiver.wait_for_calls("/cancelled", 2)} == {
        waiting: "cancelled", running: "cancelled"}


@pytest.mark.slow
def test_each_kind_of_answer_is_retried_or_not(engine, receiver, bystander):
    def endless(handler):
        handler.answer(200, Content_Length=2**40)
        for _ in range(1000):
            handler.wfile.write(b"x" * 65536)
        receiver.released.wait()

    def busy_until_a_date(handler):
        handler.answer(503, Retry_After=email.utils.formatdate(time.time() + 5, usegmt=True))

    cases = {
        "/error?token=hush": (500, ("delivered", 2, 204)),
        "/moved": (lambda h: h.answer(307, Location=bystander.base), ("delivered", 2, 204)),
        "/dropped": (lambda h: h.wfile.write(b"no HTTP\r\n\r\n"), ("delivered", 2, 204)),
        "/busy": (lambda h: h.answer(429, Retry_After=4), ("delivered", 2, 204)),
        "/date": (busy_until_a_date, ("delivered", 2, 204)),
        "/next-week": (lambda h: h.answer(503, Retry_After=10**15), ("abandoned", 1, 503)),
        "/next-century": (lambda h: h.answer(503, retry_after="Fri, 01 Jan 2100 00:00:00 GMT"),
                          ("abandoned", 1, 503)),
        "/some-day": (lambda h: h.answer(503, Retry_After="soon"), ("delivered", 2, 204)),
        "/gone": (410, ("abandoned", 1, 410)),
        "/endless": (endless, ("delivered", 1, 200)),
    }
    before = engine.metrics()
    jobs = {path: bash(engine, callback_url=receiver.url(path, answer))
            for path, (answer, _) in cases.items()}
    for path, (_, expected) in cases.items():
        assert settled(engine, jobs[path]) == dict(zip(DELIVERED, expected)), path
        calls = receiver.calls_to(path)
        assert len(calls) == expected[1], path
        assert {(call.headers["webhook-id"], call.body) for call in calls} == {
            (jobs[path], calls[0].body)}
    for path in "/busy", "/date":
        first, second = receiver.calls_to(path)
        assert second.time - first.time > 3
        assert int(second.headers["webhook-timestamp"]) > int(first.headers["webhook-timestamp"])
    assert bystander.calls == []

    after = engine.metrics()
    assert [after[name] - before[name] for name in (
        "cee_callbacks_abandoned_total", "cee_callback_failures_total")] == [3, 9]
    assert logged(engine, f"callback to 127.0.0.1:{receiver.port}, try 1: it answers 500")
    assert "hush" not in engine.log() and SECRET[6:] not in engine.log()


def test_a_receiver_that_hangs_delays_no_other(engine, receiver):
    with Receiver(HANG) as stuck:
        # Cancelled jobs cost no sandbox.
        blocker = bash(engine, FOREVER)
        held = [bash(engine, callback_url=stuck.url()) for _ in range(34)]
        for job_id in [*held, blocker]:
            engine.delete(f"/jobs/{job_id}")
        stuck.wait_for_calls("/", 32)
        assert settled(engine, bash(engine, callback_url=receiver.url("/prompt"))) == DELIVERED
        assert len(stuck.calls) == 32 and engine.metrics()["cee_callbacks_pending"] >= 34
        stuck.released.set()
        assert [settled(engine, job_id) for job_id in held] == [DELIVERED] * 34


def test_https_needs_a_certificate_for_the_host_from_a_known_authority(engine, tmp_path):
    certificates = [engine.authority.issue("right", "IP:127.0.0.1"),
                    engine.authority.issue("misnamed", "DNS:localhost"),
                    new_authority(tmp_path, "unknown").issue("stranger", "IP:127.0.0.1")]
    with Receiver(certificate=certificates[0]) as server:
        assert settled(engine, bash(engine, callback_url=server.url())) == DELIVERED
    for certificate in certificates[1:]:
        with Receiver(certificate=certificate) as server:
            job_id = bash(engine, callback_url=server.url())
            failed = wait_for(lambda: engine.record(job_id)["callback"].get("last_error"))
            assert "certificate" in failed and server.calls == []
            validate(engine.record(job_id), named("Record"))


@pytest.mark.parametrize("url, message", [
    ("http://127.0.0.2/?token=hush", "names 127.0.0.2:80, which the operator has not listed"),
    ("http://localhost:2/", "names localhost:2, which"),
    ("http://127.0.0.1@127.0.0.2/", "must not hold a user name"),
    ("127.0.0.1/done", "must start with http://"),
    (7, "string"),
])
def test_a_url_that_may_not_be_called_is_refused(engine, url, message):
    response = offer(engine, callback_url=url)
    assert (response.status_code, response.json()["code"]) == (400, "bad_request")
    assert response.json()["error"].startswith("callback_url") and message in response.text
    assert "hush" not in response.text + engine.log()


def test_a_tenant_s_secret_is_replaced_with_an_overlap(engine, receiver):
    client = tenant(engine, "course")

    def call_after(*options):
        secret = engine.cee("keys", "secret", "course", *options).stdout.strip()
        settled(client, bash(client, callback_url=receiver.url("/course")))
        return secret, receiver.calls_to("/course")[-1]

    secrets, calls = zip(call_after(), call_after(), call_after("--overlap-hours", 0),
                         call_after("--remove", "--overlap-hours=0"))
    assert verified(*((secret, call) for call in calls for secret in (SECRET, *secrets[:3]))) == [
        True, True, False, False,
        False, True, True, False,
        False, False, False, True,
        True, False, False, False]
    assert secrets[3] == "" and not any(secret[6:] in engine.log() for secret in secrets[:3])
    assert "no such tenant" in engine.cee("keys", "secret", "coarse", check=False).stderr


def test_the_example_takes_what_cee_run_asks_for_and_refuses_another_secret_s(engine, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}/"
    stranger = tenant(engine, "stranger")
    engine.cee("keys", "secret", "stranger", "--overlap-hours", 0)
    (tmp_path / "main.sh").write_text("exit 3")
    with subprocess.Popen([ROOT / "examples/receiver.py", str(port)], text=True,
                          env=environment(CALLBACK_SECRET=SECRET), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as example:
        try:
            assert example.stderr.readline().startswith("Listening")
            refused = bash(stranger, callback_url=url)
            wait_for(lambda: stranger.record(refused)["callback"]["last_status"] == 401)
            assert cee("run", tmp_path / "main.sh", "--callback-url", url, check=False,
                       CEE_URL=engine.url, CEE_API_KEY=OPERATOR_KEY).returncode == 3
            job_id, verdict = example.stdout.readline().split()
            assert (verdict, settled(engine, job_id)) == ("runtime_error", DELIVERED)
        finally:
            example.terminate()


@pytest.mark.parametrize("name, value", [
    ("CALLBACK_ALLOWED_HOSTS", "https://localhost/done?token=hush"), ("CALLBACK_SECRET", "hush")])
def test_a_bad_setting_stops_start_up_and_is_not_printed(tmp_path, name, value):
    done = cee("worker", check=False, CEE_STATE_DIR=tmp_path, **{name: value})
    assert done.returncode == 78 and name in done.stderr and "hush" not in done.stderr


@pytest.mark.slow
def test_a_listed_name_whose_address_is_link_local_is_not_connected_to(start_engine, tmp_path):
    """The engine has a network and an /etc/hosts of its own, where that address is the test's."""
    address = "169.254.77.7"
    hosts = tmp_path / "hosts"
    hosts.write_text(f"{address} four.test\n::ffff:{address} six.test\n10.77.0.7 private.test\n")
    with Namespace() as network, network.entered():
        for each in address, "10.77.0.7":
            network.ip("address", "add", f"{each}/32", "dev", "lo")
        engine = start_engine(**small(
            prefix=["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"',
                    str(hosts)],
            CALLBACK_ALLOWED_HOSTS="four.test,six.test,private.test"))
        with Receiver(address="0.0.0.0") as receiver:
            def submit(name):
                return offer(engine, callback_url=f"http://{name}:{receiver.port}/{name}")

            refused = submit("private.test")
            assert refused.status_code == 400 and "no secret to sign" in refused.text
            engine.cee("keys", "secret", "default")
            for name in "four.test", "six.test":
                assert settled(engine, submit(name).json()["id"]) == {
                    "state": "abandoned", "attempts": 1, "last_status": None,
                    "last_error": "the host's address is link-local"}
            assert settled(engine, submit("Private.TEST.").json()["id"]) == DELIVERED
            assert [call.path for call in receiver.calls] == ["/Private.TEST."]
            engine.url = f"http://{address}:{receiver.port}"
            assert engine.get("/control").status_code == 204
