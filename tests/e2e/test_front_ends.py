"""What holds for each of the other APIs: keys, errors, browsers, waiting, and the job's record."""

import gzip
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import (OPERATOR_KEY, one_slot, read_head, refusal, send_raw, slot_taken, tenant,
                         wait_parked)
from harness.client import Client
from harness.engine import Engine, cee, free_port, shipped_languages, table
from harness.front_ends import FRONT_ENDS
from harness.needs import require_stack
from harness.processes import kill_slots
from harness.transfers import allow_many_descriptors
from harness.wait import wait_for

each_api = pytest.mark.parametrize("api", FRONT_ENDS.values(), ids=FRONT_ENDS)
PAGE = {"Origin": "https://elsewhere.example", "Content-Type": "text/plain"}
MAX_REQUEST_BYTES = 500000


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(API_KEYS=OPERATOR_KEY, WAIT_TIMEOUT_MS=1, MAX_REQUEST_BYTES=MAX_REQUEST_BYTES,
                LOG_LEVEL="debug", JUDGE0_PORT=free_port(), **one_slot()) as running:
        yield running


@pytest.fixture(scope="module")
def open_api():
    """It has no keys, and no worker."""
    require_stack()
    with Engine(APP_MODE="api", languages=shipped_languages("python"), API_PROCESSES=1) as running:
        yield running


def last_job(client):
    return client.get_json("/dashboard/jobs?limit=1")[0]


@each_api
def test_a_job_is_its_tenant_s_alone_and_says_how_it_came(engine, api):
    owner, other = tenant(engine, f"owner-{api.name}"), tenant(engine, "other")
    assert api.run(owner, "print(input())", "mine") == "mine\n"
    record = last_job(owner)
    assert (record["api"], record["tenant"]) == (api.name, f"owner-{api.name}")
    assert engine.metrics()[f'cee_api_jobs_total{{api="{api.name}",verdict="ok"}}'] >= 1
    assert "print(input())" in json.dumps(owner.get_json(f"/jobs/{record['id']}/request"))

    paths = [f"/jobs/{record['id']}", f"/jobs/{record['id']}/request", f"/result/{record['id']}"]
    paths += [f"/judge0/submissions/{record['id']}"] * (api.name == "judge0")
    assert {owner.get(path).status_code for path in paths} == {200}
    paths += [f"{base}/{record['id']}" for base in (
        "/judge0/submissions", "/restapi/runresults", "/api/v2/execute", "/mcp")]
    assert {other.get(path).status_code for path in paths} == {404}
    assert other.get_json(f"/judge0/submissions/batch?tokens={record['id']}") == {
        "submissions": [None]}

    stored = json.dumps([engine.redis("GET", f"cee:request:{record['id']}"),
                         engine.redis("HGETALL", f"cee:job:{record['id']}")])
    assert record["id"] in engine.log() and "print(input())" in stored
    assert owner.key not in engine.log() + stored


@each_api
@pytest.mark.parametrize("key", [None, "wrong"])
def test_a_key_is_needed(engine, api, key):
    for stdin in "", "x" * 100000:
        answer = api.post(engine.with_key(key), "print(1)", stdin)
        assert answer.status_code == api.bad_key_status
        assert api.name == "judge0" or "key" in api.message(answer.json())


@each_api
def test_a_large_request_and_result_pass_through(engine, api):
    printed = api.run(engine, "print(len(input()), 'y' * 100000)", "x" * 200000)
    assert printed.startswith("200000 yyy") and len(printed) == (
        32768 if api.name == "mcp" else 100008)


@each_api
def test_nginx_refuses_a_large_body_in_the_api_s_form(engine, api):
    answer = api.post(engine, "print(1)", "x" * MAX_REQUEST_BYTES, headers=PAGE)
    assert answer.status_code == 413 and answer.headers["Content-Type"] == "application/json"
    assert "MAX_REQUEST_BYTES" in api.message(answer.json())
    assert answer.headers.get("Access-Control-Allow-Origin") == (
        "*" if api.admits_any_origin else None)


@each_api
def test_a_compressed_body_is_refused_in_the_api_s_form(engine, api):
    served, = (each for each in table("apis") if each["name"] == api.name)
    writes = [route for route in served["routes"] if route["method"] in ("POST", "PUT")]
    assert writes
    packed = gzip.compress(json.dumps(api.body("print(1)", "")).encode())
    for route in writes:
        for body, headers in (b"{}", {"Content-Encoding": "GZIP"}), (packed, {}):
            answer = engine.request(route["method"], served["base_paths"][0] + route["path"],
                                    data=body, headers=headers | {"X-Auth-User": OPERATOR_KEY})
            assert answer.status_code == 415 and "gzip" in api.message(answer.json()), route
    assert api.run(engine, "print(1)", headers={"Content-Encoding": "utf-8"}) == "1\n"


def test_a_path_that_only_looks_like_another_api_s_is_cee_s(engine):
    for path in "/mcpx", "/problems/mcp", "/api/v22/execute", "/submit?x=/mcp":
        refusal(engine.post(path, data=bytes(MAX_REQUEST_BYTES + 1)), 413, "too_large")
    refusal(engine.post("/mcpx"), 404, "not_found")


def test_judge0_is_at_the_root_of_its_own_port(engine):
    client = Client(f"http://127.0.0.1:{engine.settings['JUDGE0_PORT']}", OPERATOR_KEY)
    assert client.get_json("/languages") == engine.get_json("/judge0/languages")
    assert client.get_json("/judge0-extra/about") == engine.get_json("/judge0-extra/about")
    body = FRONT_ENDS["judge0"].body("print(len(input()))", "x" * 100000)
    assert client.post("/submissions?wait=true", json=body).json()["stdout"] == "100000\n"
    too_large = client.post("/submissions", data=bytes(MAX_REQUEST_BYTES + 1))
    assert "MAX_REQUEST_BYTES" in FRONT_ENDS["judge0"].message(too_large.json())
    assert {client.get(path).status_code for path in ("/health", "/.cee/long-wait")} == {404}


@each_api
def test_without_keys_no_foreign_page_or_host_may_submit(open_api, api):
    foreign = {"CORS_ALLOWED_ORIGINS": PAGE, "ALLOWED_HOSTS": {"Host": "evil.example"}}
    for cause, headers in foreign.items():
        answer = api.post(open_api, "print(1)", headers=headers)
        assert answer.status_code == 403 and "Access-Control-Allow-Origin" not in answer.headers
        assert api.name == "judge0" or cause in api.message(answer.json())
    assert api.post(open_api, "").status_code in (200, 400, 422)
    preflight = open_api.request("OPTIONS", api.path, headers=PAGE)
    assert "Access-Control-Allow-Origin" not in preflight.headers


@each_api
def test_with_keys_any_page_may_call_where_the_peer_lets_it(engine, api):
    preflight = engine.with_key(None).request("OPTIONS", api.path, headers=PAGE | {
        "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": api.key_header})
    answer = api.post(engine, "print(1)", headers=PAGE)
    if api.admits_any_origin:
        assert preflight.status_code == 204 and api.stdout(answer.json()) == "1\n"
        assert api.key_header.lower() in preflight.headers["Access-Control-Allow-Headers"].lower()
        for each in preflight, answer:
            assert each.headers["Access-Control-Allow-Origin"] == "*"
    else:
        assert (preflight.status_code, answer.status_code) == (403, 403)


def test_waiters_outlast_the_wait_timeout_and_a_reload(engine):
    with ThreadPoolExecutor(len(FRONT_ENDS)) as pool:
        with slot_taken(engine):
            answers = [pool.submit(api.run, engine, f"print('{name}')")
                       for name, api in FRONT_ENDS.items()]
            wait_parked(engine, len(answers))
            old, = engine.processes("cee-stream")
            old.parent().send_signal(signal.SIGHUP)
            wait_for(lambda: not old.is_running(), "the stream process to be replaced")
            wait_parked(engine, len(answers))
        assert [answer.result() for answer in answers] == [f"{name}\n" for name in FRONT_ENDS]


def test_a_revoked_key_s_waiters_are_answered_without_their_results(engine):
    client = tenant(engine, "leaving")
    with ThreadPoolExecutor(len(FRONT_ENDS)) as pool, slot_taken(engine):
        answers = {name: pool.submit(api.post, client, "print(1)")
                   for name, api in FRONT_ENDS.items()}
        wait_parked(engine, len(answers))
        key, = (key for key in json.loads(engine.cee("keys", "list", "--json").stdout)
                if key["tenant"] == "leaving")
        engine.cee("keys", "revoke", key["id"])
        assert "no result" in FRONT_ENDS["mcp"].message(answers.pop("mcp").result().json())
        assert set(answers.pop("judge0").result().json()) == {"token"}
        assert [answer.result().status_code for answer in answers.values()] == [500, 500]


def test_the_rate_limit_holds_in_each_api_s_form(engine):
    client = tenant(engine, "slow", "--rate-limit-rpm", 1)
    assert FRONT_ENDS["piston"].run(client, "print(1)") == "1\n"
    answers = {name: api.post(client, "print(1)") for name, api in FRONT_ENDS.items()}
    assert all("Retry-After" in answer.headers for answer in answers.values())
    assert answers.pop("jobe").json()["outcome"] == 21
    for name, answer in answers.items():
        assert answer.status_code == (200 if name == "mcp" else 429)
        assert "a minute" in FRONT_ENDS[name].message(answer.json())


def test_a_flood_and_an_api_that_is_down_take_each_api_s_form(start_engine):
    engine = start_engine(APP_MODE="api", API_PROCESSES=1, FLOOD_LIMIT_RPS=1)
    for api in FRONT_ENDS.values():
        def refused():
            answer = api.post(engine, "")
            return [answer] if answer.status_code == 429 else None
        answer, = wait_for(refused, "a refusal", interval=0)
        assert "FLOOD_LIMIT_RPS" in api.message(answer.json()) and answer.headers["Retry-After"]

    engine = start_engine(APP_MODE="api", API_PROCESSES=1, API_KEYS=OPERATOR_KEY)
    (engine.state_dir / "request.sock").unlink()
    for api in FRONT_ENDS.values():
        answer = api.post(engine, "", params={"X-Auth-Token": OPERATOR_KEY})
        assert answer.status_code == 502 and "not running" in api.message(answer.json())
    log = engine.state_dir / "nginx/run/failures.log"
    wait_for(lambda: log.read_text().count('"502"') >= len(FRONT_ENDS), log.read_text)
    assert "/api/v2/execute" in log.read_text() and OPERATOR_KEY not in log.read_text()


def test_only_the_listed_apis_are_served_and_a_table_can_be_replaced(start_engine, tmp_path):
    (tmp_path / "compatible").mkdir()
    (tmp_path / "languages.json").write_text(json.dumps(shipped_languages("bash")))
    own_table = tmp_path / "compatible/piston.json"
    own_table.write_text(
        '\ufeff{"format": 1,\r\n"languages": [{"name": "dash", "runs_on": ["sh"]}]}')
    settings = {"LANGUAGES_CONFIG": tmp_path / "languages.json", "COMPATIBLE_APIS": " Piston, "}
    engine = start_engine(WARM_POOL_ENABLED=False, API_PROCESSES=1, MAX_WORKERS=1, **settings)
    assert [each["language"] for each in engine.get_json("/api/v2/runtimes")] == ["dash"]
    for name in FRONT_ENDS.keys() - {"piston"}:
        refusal(FRONT_ENDS[name].post(engine, "print(1)"), 404, "not_found")

    own_table.write_text('{"format": 1, "languages": [{}]}')
    assert f"{own_table}: languages[0].runs_on" in cee(
        "api", check=False, CEE_STATE_DIR=tmp_path, **settings).stderr


@pytest.mark.parametrize("settings, cause", [
    ({"COMPATIBLE_APIS": "piston,judge1"}, 'COMPATIBLE_APIS has "judge1"'),
    ({"COMPATIBLE_APIS": "none", "JUDGE0_PORT": 2358}, "COMPATIBLE_APIS lacks judge0"),
    ({"PORT": 2358, "JUDGE0_PORT": 2358}, "must differ from PORT"),
])
def test_a_wrong_setting_is_named(settings, cause):
    assert cause in cee("nginx", "print", check=False, **settings).stderr


@pytest.mark.slow
def test_a_dead_letter_is_retried_as_the_same_api_s_job(start_engine):
    engine = start_engine(MAX_ATTEMPTS=1, LEASE_MS=2000, **one_slot())
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(FRONT_ENDS["piston"].post, engine,
                             "import time; time.sleep(3); print(input())", "again")
        letter = wait_for(lambda: engine.get_json("/dashboard/jobs?status=running"))[0]["id"]
        kill_slots(engine)
        assert (answer.result().status_code, answer.result().content) == (500, b"")
    _, job_id = engine.cee("dead-letters", "retry", letter).stdout.split()
    assert engine.result(job_id)["stdout"] == "again\n"
    assert engine.record(job_id)["api"] == "piston"


@pytest.mark.full
def test_a_thousand_requests_from_one_address_wait_under_the_default_limits(start_engine):
    engine = start_engine(**one_slot())
    api = FRONT_ENDS["jobe"]
    body = json.dumps(api.body("print(1)", "")).encode()
    request = b"POST %b HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (
        api.path.encode(), len(body), body)
    allow_many_descriptors()
    with slot_taken(engine):
        connections = [send_raw(engine, request) for _ in range(1000)]
        wait_parked(engine, len(connections))
        assert engine.answers("/health")
        for connection in connections[3:]:
            connection.close()
        wait_parked(engine, 3)
    for connection in connections[:3]:
        with connection:
            assert api.stdout(json.loads(read_head(connection).read())) == "1\n"
