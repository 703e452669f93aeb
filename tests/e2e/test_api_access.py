"""Keys and tenants: who may call what, and what they can learn."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import (HELLO, OPERATOR_KEY, UNKNOWN_ID, one_slot, refusal, routes, slot_taken,
                         tenant)
from harness.engine import Engine
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.wait import wait_for

KEYED = {"API_KEYS": f"{OPERATOR_KEY},another-operator-key"}


@pytest.fixture(scope="module")
def api():
    require_stack()
    with Engine(**one_slot(), **KEYED) as running:
        yield running


def call(client, route, job_id, **options):
    return client.request(route.method, route.path.replace("{id}", job_id), **options)


def three_ways(key):
    return [{"headers": {"X-API-Key": key}}, {"headers": {"Authorization": f"Bearer {key}"}},
            {"params": {"api_key": key}}]


def test_the_table_opens_only_what_the_contract_opens():
    by_access = {access: {route.path for route in routes() if route.access == access}
                 for access in ("PUBLIC", "OPERATOR")}
    assert by_access == {"PUBLIC": {"/health", "/ready", "/openapi.json"},
                         "OPERATOR": {"/metrics", "/dashboard/dead-letters"}}


def test_every_route_checks_the_key(api):
    member = tenant(api, "walker")
    job_id = member.run(**HELLO)["id"]
    wrong_secret = member.key[:-1] + ("0" if member.key[-1] != "0" else "1")
    for route in routes():
        for key in (None, OPERATOR_KEY[:-1], OPERATOR_KEY + "x", wrong_secret):
            response = call(api.with_key(key), route, job_id)
            if route.access == "PUBLIC":
                assert response.status_code == 200, route
            else:
                refusal(response, 401, "unauthorized")
        assert (call(member, route, job_id).status_code == 403) == (route.access == "OPERATOR")
        response = call(api, route, job_id)
        assert response.status_code != 401, route
        # Not even the operator types into another tenant's job.
        assert (response.status_code == 403) == route.path.endswith("/stdin"), route
        assert response.status_code != 404 or route.path.startswith(("/blobs/", "/problems/"))


def test_a_key_goes_in_three_ways(api):
    for key in ("another-operator-key", tenant(api, "three ways").key):
        for way in three_ways(key):
            response = api.with_key(None).post("/submit?wait=true", json=HELLO, **way)
            assert response.json()["stdout"] == "hello\n"


def assert_learns_nothing(spy, owner, job_id):
    for route in routes():
        response = call(spy, route, job_id)
        assert job_id not in response.text and owner not in response.text, route
        if "{id}" in route.path:
            refusal(response, 404, "not_found")
            assert response.text == call(spy, route, UNKNOWN_ID).text
    pages = [spy.get(f"/dashboard/jobs?before={before}") for before in (job_id, UNKNOWN_ID)]
    assert refusal(pages[0], 404, "not_found") == refusal(pages[1], 404, "not_found")
    for path in ("/dashboard/jobs", "/usage"):
        refusal(spy.get(path, params={"tenant": owner}), 403, "forbidden")
    for path in ("/.cee/events", "/.cee/wait", "//.cee/events", "/jobs/%2e%2e/.cee/events"):
        refusal(spy.get(f"{path}?id={job_id}"), 404, "not_found")


def test_tenants_learn_nothing_of_each_other(api):
    clients = {name: tenant(api, name) for name in ("algebra", "botany")}
    for owner, spy in (("algebra", "botany"), ("botany", "algebra")):
        ended = clients[owner].run(live=True, **HELLO)["id"]
        with slot_taken(clients[owner]) as running:
            queued = clients[owner].submit(**HELLO)
            for job_id in (ended, running, queued):
                assert_learns_nothing(clients[spy], owner, job_id)
            stats = clients[spy].get_json("/dashboard/stats")
            assert (stats["queue_depth"], stats["running"], stats["operator"]) == (0, 0, False)
            assert "workers" not in stats
            assert [api.record(job_id)["status"] for job_id in (running, queued)] == [
                "running", "queued"]
        assert clients[owner].result(queued)["verdict"] == "ok"
        assert [record["id"] for record in clients[owner].get_json("/dashboard/jobs")] == [
            queued, running, ended]

    responses = [client.post("/submit", json=HELLO | {"stdin": name},
                             headers={"Idempotency-Key": "shared"})
                 for name, client in clients.items()]
    assert [api.record(response.json()["id"])["tenant"] for response in responses] == [*clients]


@pytest.mark.slow
def test_tenants_learn_nothing_from_the_history(start_engine):
    with Postgres() as postgres:
        api = start_engine(DATABASE_URL=postgres.url, JOB_TTL_SECONDS=1, RESULT_TTL_SECONDS=1,
                           **KEYED)
        owner, spy = tenant(api, "algebra"), tenant(api, "botany")
        result = owner.post("/submit?wait=true", json=HELLO).json()
        job_id = result["id"]
        wait_for(lambda: not api.redis("EXISTS", f"cee:job:{job_id}"), "Redis to let the job go")
        assert owner.result(job_id) == owner.record(job_id)["result"] == result
        assert owner.get_json(f"/jobs/{job_id}/request") == HELLO
        assert [record["id"] for record in owner.get_json("/dashboard/jobs")] == [job_id]
        refusal(owner.delete(f"/jobs/{job_id}"), 409, "already_ended")
        assert_learns_nothing(spy, "algebra", job_id)

        postgres.stop()
        refusal(owner.get(f"/jobs/{job_id}"), 503, "history_unavailable")
        recent = owner.post("/submit?wait=true", json=HELLO).json()["id"]
        assert [record["id"] for record in owner.get_json("/dashboard/jobs")] == [recent]


def test_the_life_of_a_key(start_engine):
    first = start_engine(APP_MODE="api")
    second = start_engine(APP_MODE="api", REDIS_URL=first.redis_url)
    assert first.get("/usage").json()["operator"] and second.answers("/usage")

    key = first.cee("keys", "create", "cs 101").stdout.strip()
    for host in (first, second):
        refusal(host.get("/usage"), 401, "unauthorized")
    [entry] = json.loads(first.cee("keys", "list", "--json").stdout)
    assert entry["tenant"] == "cs 101" and entry["id"] in first.cee("keys", "list").stdout

    first.stop()
    secret = key.rpartition("_")[2].encode()
    stored = b"".join(path.read_bytes() for path in first.state_dir.rglob("*") if path.is_file())
    assert entry["id"].encode() in stored and secret not in stored
    first.start()
    for host in (first, second):
        wait_for(lambda: host.with_key(key).answers("/usage"), "the key to work")

    first.cee("keys", "revoke", entry["id"])
    for host in (first, second):
        for presented in (key, None) * 8:
            refusal(host.with_key(presented).get("/usage"), 401, "unauthorized")
    assert "no such key" in first.cee("keys", "revoke", key, check=False).stderr


@pytest.mark.parametrize("args, named", [
    ([], "create"), (["create"], "name"), (["create", "default"], "operator"),
    (["create", "x" * 65], "64"), (["create", "a\nb"], "printable"),
    (["create", "a", "b"], "quote"),
    (["limits", "a", "--max-queued", "-1"], "--max-queued"), (["list", "--colour"], "--colour"),
    (["revoke", "required"], "no such key"),
])
def test_keys_names_a_mistake(api, args, named):
    done = api.cee("keys", *args, check=False)
    assert done.returncode != 0 and named in done.stderr and not done.stdout


def test_two_hosts_share_one_rate_limit(api, start_engine):
    hosts = [start_engine(APP_MODE="api", REDIS_URL=api.redis_url, RATE_LIMIT_RPM=30, **KEYED)
             for _ in range(2)]
    with slot_taken(api), ThreadPoolExecutor(100) as pool:
        responses = list(pool.map(lambda i: hosts[i % 2].post("/submit", json=HELLO), range(100)))
        admitted = [response for response in responses if response.status_code == 202]
        for response in admitted:
            assert hosts[0].delete(response.headers["Location"]).status_code == 200
    assert sorted(int(each.headers["RateLimit-Remaining"]) for each in admitted) == [*range(30)]
    for response in set(responses) - set(admitted):
        assert "RATE_LIMIT_RPM" in refusal(response, 429, "rate_limited")
        assert 1 <= int(response.headers["RateLimit-Reset"]) <= 60

    # A tenant at the same address has an allowance of its own.
    assert hosts[1].with_key(tenant(api, "same address").key).run(**HELLO)["verdict"] == "ok"


def test_only_valid_submissions_use_up_a_tenant_s_rate(api):
    client = tenant(api, "paced", "--rate-limit-rpm", 2)
    job_id = client.submit(**HELLO)
    for _ in range(5):
        client.result(job_id)
        refusal(client.post("/submit", data="{"), 400, "bad_request")
    client.submit(**HELLO)
    refusal(tenant(api, "paced").post("/submit", json=HELLO), 429, "rate_limited")

    # Once the older grant is a minute old, one more is allowed, and only one.
    oldest = int(api.redis("LINDEX", "cee:rate:tenant:paced", 0))
    api.redis("LSET", "cee:rate:tenant:paced", 0, oldest - 60_000_000)
    assert [client.post("/submit", json=HELLO).status_code for _ in range(2)] == [202, 429]
    api.cee("keys", "limits", "paced", "--rate-limit-rpm", 0)
    client.submit(**HELLO)


def test_a_quota_refusal_names_the_quota(api):
    client = tenant(api, "narrow", "--max-queued", 1)
    with slot_taken(api):
        client.submit(**HELLO)
        assert "max_queued" in refusal(client.post("/submit", json=HELLO), 429, "quota_exceeded")
    limits = json.loads(api.cee("keys", "limits", "narrow", "--max-running=3", "--json").stdout)
    assert limits == {"max_queued": 1, "max_running": 3, "cpu_seconds_per_day": 0,
                      "rate_limit_rpm": 0, "max_timeout_ms": 0, "max_memory_mb": 0,
                      "max_stored_mb": 0, "max_blob_store_mb": 0}
    assert client.get_json("/usage")["tenants"][0]["quotas"] == limits


def test_usage_as_csv_holds_no_formula(api):
    name = '=SUM(1,2) "é"'
    client = tenant(api, name)
    client.run(**HELLO)
    client.run(language="bash", code="exit 1")
    response = api.get("/usage", params={"format": "csv", "tenant": name})
    assert response.headers["Content-Type"].startswith("text/csv")
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert {row["tenant"] for row in rows} == {"'" + name}
    for column, total in {"jobs": 2, "ok": 1, "runtime_error": 1, "timeout": 0}.items():
        assert sum(int(row[column]) for row in rows) == total
    [usage] = client.get_json("/usage")["tenants"]
    assert [float(row["cpu_seconds"]) for row in rows] == [
        day["cpu_seconds"] for day in usage["days"]]


def test_no_log_holds_a_key(api, start_engine):
    front = start_engine(APP_MODE="api", REDIS_URL=api.redis_url, LOG_LEVEL="debug",
                         MAX_REQUEST_BYTES=1024, RATE_LIMIT_RPM=1, FLOOD_LIMIT_RPS=50, **KEYED)
    keys = [OPERATOR_KEY, tenant(api, "discreet").key, "a-mistyped-key"]
    anonymous = front.with_key(None)
    statuses = set()

    def send(method, path, **options):
        for key in keys:
            for way in three_ways(key):
                statuses.add(anonymous.request(method, path, **options, **way).status_code)
            statuses.add(anonymous.request(method, f"{path}&api_key={key}", headers={
                "Referer": f"http://localhost/?api_key={key}"}).status_code)

    send("POST", "/submit", json=HELLO)
    send("POST", "/submit", data="x" * 2000)
    send("GET", "/assets/missing.js")
    (front.state_dir / "request.sock").unlink()
    send("GET", "/usage")
    wait_for(lambda: "flood_limited" in anonymous.get(f"/health?api_key={keys[0]}").text,
             "nginx to shed the flood", interval=0)
    assert statuses >= {202, 401, 404, 413, 429, 502}

    front.stop()
    files = [path for path in front.folder.rglob("*") if path.is_file()]
    logs = "".join(path.read_text(errors="replace") for path in files)
    assert '"status":"502"' in logs
    assert [key for key in keys if key in logs] == []
