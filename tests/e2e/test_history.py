"""The history in Postgres, against a real server."""

import base64
import json
import uuid

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.engine import Engine, shipped_languages
from harness.front_ends import FRONT_ENDS
from harness.judge0 import BASH, Judge0
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.wait import wait_for

SETTINGS = {"languages": shipped_languages("bash", "python"), "API_KEYS": OPERATOR_KEY,
            "MAX_WORKERS": 2, "WARM_POOL_ENABLED": False}
STATES = [("queued", None), ("running", None), ("completed", "ok"), ("failed", "timeout"),
          ("completed", "runtime_error"), ("failed", "oom"), ("completed", "wrong_answer")]


@pytest.fixture(scope="module")
def postgres():
    require_stack()
    with Postgres() as server:
        yield server


def new_database(postgres, options=""):
    name = f"db{uuid.uuid4().hex}"
    postgres.start().query(f"CREATE DATABASE {name} {options}")
    return postgres.url_of(name)


def has_tables(postgres, url):
    return postgres.query("SELECT count(to_regclass('cee_jobs'))", url) == [("1",)]


@pytest.fixture(scope="module")
def engine(postgres):
    """Redis lets its jobs go at once, so that what is read back comes from Postgres."""
    with Engine(DATABASE_URL=postgres.url, JOB_TTL_SECONDS=1, RESULT_TTL_SECONDS=1,
                JUDGE0_DELETE_ENABLED=True, **SETTINGS) as running:
        wait_for(lambda: has_tables(postgres, postgres.url), running.log)
        yield running


def wait_until_only_in_postgres(engine, job):
    wait_for(lambda: not engine.redis("EXISTS", f"cee:job:{job}", f"cee:result:{job}"),
             "Redis to let the job go")


def insert_rows(postgres, rows, url=None):
    """Rows are (id, age as an interval, tenant, language, status, verdict)."""
    values = ",".join(
        f"('{job}', 1, now() - interval '{age}', 1, 1, 1, 0, '{tenant}', '{language}', "
        f"'{status}', nullif('{verdict or ''}', ''))"
        for job, age, tenant, language, status, verdict in rows)
    postgres.query("INSERT INTO cee_jobs (id, version, created_at, timeout_ms, memory_limit_mb, "
                   f"attempts, cpu_ns, tenant, language, status, verdict) VALUES {values}", url)


@pytest.mark.slow
def test_any_bytes_come_back_whole(engine):
    data = bytes(range(256)) * 2000
    body = json.dumps({"language": "bash", "code": "tee copy; printf 'a\\0ż' >&2; exit 5",
                       "stdin": {"base64": base64.b64encode(data).decode()},
                       "files": {"odd": "'\0\\"}, "output_files": ["copy"]}, indent=3).encode()
    job = engine.post("/submit", data=body).json()["id"]
    result = engine.result(job)
    record = engine.record(job)
    wait_until_only_in_postgres(engine, job)

    assert engine.result(job) == result
    ids = {"ids": f"{job},{uuid.uuid4()},,{job}"}
    assert engine.get_json("/jobs", params=ids) == [record, None, None, record]
    assert tenant(engine, "stranger").get_json("/jobs", params=ids) == [None] * 4
    assert base64.b64decode(result["stdout_base64"]) == data
    assert base64.b64decode(result["files"]["copy"]["base64"]) == data
    assert engine.record(job) == record
    assert (record["error"], record["result"]) == ("non-zero exit code: 5", result)
    assert engine.get(f"/jobs/{job}/request").content == body
    assert engine.delete(f"/jobs/{job}").status_code == 409

    listed = engine.get_json("/dashboard/jobs?limit=1")[0]
    assert listed["id"] == job and listed["result"]["stderr"] == "a\0ż"
    assert len(json.dumps(listed)) < 20000


def test_a_row_follows_its_job(engine, postgres):
    job = engine.submit(language="bash", code="sleep 60", timeout_ms=60000)

    def row():
        return postgres.query(f"SELECT status, verdict FROM cee_jobs WHERE id = '{job}'")

    wait_for(lambda: row() == [("running", "")], "the row of a running job")
    engine.delete(f"/jobs/{job}")
    wait_for(lambda: row() == [("failed", "cancelled")], "the row of a cancelled job")
    wait_until_only_in_postgres(engine, job)
    assert engine.get_json(f"/jobs/{job}/request")["code"] == "sleep 60"


def test_a_tenant_sees_only_its_own_history(engine):
    name = "o'brien\\ż; --"
    owner, stranger = tenant(engine, name), tenant(engine, "stranger")
    job = owner.run(language="bash", code="echo mine")["id"]
    wait_until_only_in_postgres(engine, job)

    for path in (f"/jobs/{job}", f"/jobs/{job}/request", f"/result/{job}"):
        assert "mine" in owner.get(path).text
        assert stranger.get(path).status_code == 404
    assert [record["id"] for record in owner.get_json("/dashboard/jobs")] == [job]
    assert engine.get_json("/dashboard/jobs", params={"tenant": name})[0]["tenant"] == name
    assert stranger.get_json("/dashboard/jobs") == []
    foreign, unknown = (stranger.get("/dashboard/jobs", params={"before": before})
                        for before in (job, uuid.uuid4()))
    assert foreign.status_code == unknown.status_code != 200


def test_unknown_jobs_are_not_found(engine):
    for job in (uuid.uuid4(), "not-a-uuid"):
        for path in (f"/jobs/{job}", f"/jobs/{job}/request", f"/result/{job}"):
            assert engine.get(path).status_code == 404


def test_every_filter_pages_without_gaps_or_repeats(engine, postgres):
    # Four jobs at a time share a moment, as jobs from before and after a failover could.
    rows = [(str(uuid.UUID(int=1000 - n, version=4)), f"{n // 4 + 1} hours", f"team{n % 2}",
             ("bash", "python", "bash")[n % 3], *STATES[n % len(STATES)]) for n in range(84)]
    insert_rows(postgres, rows)
    known = {row[0] for row in rows}
    fields = {"tenant": "team1", "language": "python", "status": "completed", "verdict": "ok"}
    choices = [{name: value for bit, (name, value) in enumerate(fields.items()) if mask >> bit & 1}
               for mask in range(16)]
    for wanted in [*choices, {"status": "queued"}, {"status": "failed", "verdict": "ok"}]:
        found, cursor = [], {}
        while page := engine.get_json("/dashboard/jobs", params=wanted | cursor | {"limit": 7}):
            assert len(page) <= 7
            found += [record["id"] for record in page]
            cursor = {"before": found[-1]}
        assert [job for job in found if job in known] == [
            row[0] for row in rows if wanted.items() <= dict(zip(fields, row[2:])).items()], wanted


def test_a_late_writer_changes_nothing(engine, postgres):
    newer, withdrawn = jobs = [engine.submit(language="bash", code="sleep 60", timeout_ms=60000)
                               for _ in range(2)]
    rows = f"SELECT id, status FROM cee_jobs WHERE id IN ('{newer}', '{withdrawn}')"
    wait_for(lambda: set(postgres.query(rows)) == {(job, "running") for job in jobs}, "the rows")
    postgres.query(f"UPDATE cee_jobs SET version = {2**62} WHERE id = '{newer}';"
                   f"DELETE FROM cee_jobs WHERE id = '{withdrawn}';"
                   f"INSERT INTO cee_withdrawn (id) VALUES ('{withdrawn}')")
    for job in jobs:
        engine.delete(f"/jobs/{job}")
    for job in jobs:
        wait_until_only_in_postgres(engine, job)
    assert postgres.query(rows) == [(newer, "running")]


@pytest.mark.parametrize("fault, repair", [("kill", "start"), ("freeze", "thaw")])
@pytest.mark.slow
def test_an_outage_only_delays_the_history(engine, postgres, fault, repair):
    old = engine.run(language="bash", code="echo old")["id"]
    wait_until_only_in_postgres(engine, old)
    getattr(postgres, fault)()
    try:
        jobs = [engine.run(language="bash", code=f"echo {n}")["id"] for n in range(3)]
        assert engine.get("/ready").status_code == 200
        assert engine.get(f"/jobs/{old}").status_code == 503
        assert engine.record(jobs[0])["status"] == "completed"
    finally:
        getattr(postgres, repair)()
    for n, job in enumerate(jobs):
        wait_until_only_in_postgres(engine, job)
        wait_for(lambda: engine.answers(f"/jobs/{job}"), "the API to reconnect")
        assert postgres.query("SELECT convert_from(result, 'UTF8')::json->>'stdout' "
                              f"FROM cee_jobs WHERE id = '{job}'") == [(f"{n}\n",)]


def test_hosts_that_start_at_once_migrate_once_and_old_jobs_are_deleted(postgres, start_engine):
    url = new_database(postgres)
    settings = SETTINGS | {"DATABASE_URL": url, "HISTORY_RETENTION_DAYS": 0}
    # Each host finds no tables, and then all are let through together.
    with postgres.holding("SELECT pg_advisory_lock(x'6365652d68697374'::bigint)", url):
        first = start_engine(**settings)
        hosts = [first] + [start_engine(APP_MODE="worker", REDIS_URL=first.redis_url, **settings)
                           for _ in range(2)]
        job = first.run(language="bash", code="true")["id"]
        wait_for(lambda: len(postgres.query("SELECT DISTINCT pid FROM pg_locks WHERE NOT granted"))
                 >= len(hosts), "the writers to wait for the lock")
    wait_for(lambda: all("writing the history" in host.log() for host in hosts), "the writers")
    assert sum(host.log().count("applying migration 1 ") for host in hosts) == 1
    assert not any("Postgres refused" in host.log() for host in hosts)
    wait_for(lambda: postgres.query("SELECT id FROM cee_jobs", url) == [(job,)], "the row")

    insert_rows(postgres, [(uuid.uuid4(), f"{hours} hours", "t", "bash", *state)
                           for hours in (47, 49) for state in STATES], url)
    hosts[1].stop()
    hosts[1].settings["HISTORY_RETENTION_DAYS"] = 2
    hosts[1].start()
    wait_for(lambda: f"deleted {len(STATES)} jobs" in hosts[1].log(), hosts[1].log)
    assert postgres.query("SELECT count(*), min(created_at) > now() - interval '2 days' "
                          "FROM cee_jobs", url) == [(str(len(STATES) + 1), "t")]


@pytest.mark.parametrize("options, setup, message", [
    ("", "CREATE TABLE cee_migrations AS SELECT 999::bigint AS version", "upgrade cee"),
    ("ENCODING LATIN1 TEMPLATE template0", "SELECT", "needs UTF8")])
def test_an_unfit_database_is_left_alone(postgres, start_engine, options, setup, message):
    url = new_database(postgres, options)
    postgres.query(setup, url)
    engine = start_engine(DATABASE_URL=url, **SETTINGS)
    assert engine.run(language="bash", code="echo runs")["stdout"] == "runs\n"
    wait_for(lambda: message in engine.log(), engine.log)
    assert not has_tables(postgres, url)


def test_a_malformed_url_stops_start_up_and_is_not_printed(start_engine):
    engine = start_engine(wait=False, DATABASE_URL="postgres://cee:hunter2%zz@[/db")
    assert engine.process.wait(timeout=60) != 0
    assert "DATABASE_URL" in engine.log() and "hunter2" not in engine.log()


def test_the_history_keeps_the_api_that_a_job_came_by(engine):
    client = tenant(engine, "two-apis")
    FRONT_ENDS["piston"].run(client, "print(1)")
    wait_until_only_in_postgres(engine, client.run(language="bash", code=":")["id"])
    own, other = client.get_json("/dashboard/jobs")
    wait_until_only_in_postgres(engine, other["id"])
    assert (own["api"], other["api"], client.record(other["id"])["api"]) == (
        "cee", "piston", "piston")
    assert client.get_json(f"/jobs/{other['id']}/request")["files"] == [{"content": "print(1)"}]


def test_judge0_reads_a_submission_from_the_history_and_deletes_it_there(engine):
    judge0 = Judge0(engine)
    found = judge0.judge(BASH, "cat", stdin="kept")
    path = f"/submissions/{found['token']}"
    wait_until_only_in_postgres(engine, found["token"])
    assert judge0.get_json(f"{path}?fields=*") == found
    assert judge0.get_json(f"/submissions/batch?fields=*&tokens={found['token']}") == {
        "submissions": [found]}
    assert judge0.delete(path, headers={"X-Auth-User": OPERATOR_KEY}).status_code == 200
    wait_for(lambda: judge0.get(path).status_code == 404, "the row to go")
