"""Reaching Redis, and outliving it."""

import re
import shutil
import subprocess
import time

import psutil
import pytest

from harness.api import HELLO
from harness.cluster import add_worker, bash, jobs_total, offer, small, start_printing
from harness.engine import ROOT, Engine, cee
from harness.load import Load, patiently
from harness.processes import frozen, kill, tree
from harness.redis_servers import RedisServer, replicated, sentinels
from harness.wait import wait_for


def dead_letters(url, **options):
    """The simplest command that needs Redis."""
    return cee("dead-letters", REDIS_URL=url, **options)


def test_forms_of_the_url():
    with RedisServer("user cee on >p@ss/w:rd ~cee:* &* +@all", password="secret") as server:
        where = f"127.0.0.1:{server.port}"
        urls = [f"redis://:secret@{where}", f"redis://secret@{where}/1",
                f"redis://cee:p%40ss%2Fw:rd@{where}/2", f"{where}/3?password=secret",
                f"unix://:secret@{server.socket}?db=4"]
        for database, url in enumerate(urls):
            assert not server.client(database).exists("cee:format")
            dead_letters(url)
            assert server.client(database).exists("cee:format")

        for url, cause in ((f"redis://:hunter2@{where}", "WRONGPASS"), (where, "NOAUTH"),
                           (f"redis://:hunter2@{where}x", "REDIS_URL")):
            refused = dead_letters(url, check=False)
            assert refused.returncode == 1 and cause in refused.stderr
            assert "hunter2" not in refused.stderr


@pytest.mark.parametrize("command", ["worker", "api", "serve"])
def test_a_malformed_url_stops_start_up(command):
    engine = Engine(**small(REDIS_URL="redis://127.0.0.1:port"))
    refused = engine.cee(command, check=False, timeout=60)
    engine.close()
    assert refused.returncode != 0 and "REDIS_URL" in refused.stderr


def test_data_of_another_format_is_left_alone():
    with RedisServer() as server:
        server.client().set("cee:format", 2)
        refused = dead_letters(server.url, check=False)
        assert refused.returncode == 1 and "format 2" in refused.stderr
        assert server.client().keys() == ["cee:format"]


def test_accepted_jobs_and_parked_streams_survive_kill_9(start_engine):
    api = start_engine(**small(APP_MODE="api"))
    ids = [bash(api, f"echo {n}") for n in range(3)]
    parked = api.events(ids[0])
    assert next(parked).data["status"] == "subscribed"
    ids.append(bash(api, "echo 3"))
    kill(tree(api, "redis"))

    assert patiently(api.metrics)["cee_queue_depth"] == 4
    add_worker(start_engine, api, "worker")
    assert next(parked).data["stdout"] == "0\n"
    assert [api.result(job_id)["stdout"] for job_id in ids] == [f"{n}\n" for n in range(4)]


@pytest.mark.slow
def test_the_manuals_backup_can_be_restored(start_engine):
    api = start_engine(**small(APP_MODE="api"))
    saved = bash(api)
    backup = api.folder / "cee.rdb"
    subprocess.run(["redis-cli", "-s", api.state_dir / "redis.sock", "--rdb", backup], check=True)
    bash(api)
    api.stop()

    folder = api.state_dir / "redis"
    shutil.rmtree(folder)
    folder.mkdir(mode=0o700)
    shutil.copy(backup, folder)
    manual = (ROOT / "docs" / "operations.md").read_text()
    [recipe] = re.findall(r"```sh\n(mv cee.rdb.*?)```", manual, re.S)
    subprocess.run(["sh", "-ec", recipe], cwd=folder, check=True)
    api.start()
    assert [job["id"] for job in patiently(lambda: api.get_json("/dashboard/jobs"))] == [saved]


@pytest.mark.slow
def test_an_outage_longer_than_the_lease_costs_running_jobs_nothing(start_engine):
    engine = start_engine(**small(MAX_WORKERS=2, MAX_ATTEMPTS=1, LEASE_MS=5000))
    outlasts = start_printing(engine)
    ends_meanwhile = start_printing(engine, "echo one; sleep 1; echo two")
    with frozen(tree(engine, "redis")):
        deadline = time.monotonic() + 6
        while time.monotonic() < deadline:
            assert engine.get("/ready").status_code == 503
            time.sleep(0.2)
        refused = offer(engine)
        assert refused.status_code == 503 and "Retry-After" in refused.headers
        assert engine.get("/health").status_code == 200

    events = patiently(lambda: list(engine.events(ends_meanwhile)))
    assert events[-1].data["stdout"] == "one\ntwo\n"
    assert "".join(event.data["text"] for event in events if event.name == "stdout") == "one\ntwo\n"
    wait_for(lambda: engine.delete(f"/jobs/{outlasts}").status_code == 200)
    result = patiently(lambda: engine.result(outlasts))
    assert (result["verdict"], result["stdout"]) == ("cancelled", "started\n")


def test_a_worker_and_an_api_that_start_before_redis_catch_up(start_engine):
    account = "user cee on >pw ~cee:* resetchannels &cee:* &result:* +@all -@dangerous"
    with RedisServer(account) as server:
        server.kill()
        url = f"redis://cee:pw@127.0.0.1:{server.port}/5"
        engine = start_engine(wait=False, **small(REDIS_URL=url))
        engine.wait_until_answers("/health")
        assert offer(engine).status_code == 503
        server.start()
        engine.wait_until_answers("/ready")
        assert engine.result(bash(engine))["verdict"] == "ok"

        # As after a restart without persistence: no data, and no scripts.
        server.client().flushall()
        server.client().script_flush()
        assert engine.result(bash(engine))["verdict"] == "ok"


@pytest.mark.slow
def test_without_replicas_a_job_is_refused_and_withdrawn(start_engine):
    with replicated(1) as (primary, [replica]):
        api = start_engine(**small(APP_MODE="api", REDIS_URL=primary.url, REDIS_MIN_REPLICAS=1))
        key = {"Idempotency-Key": "kept"}
        kept = offer(api, headers=key).json()["id"]
        assert replica.client().exists(f"cee:job:{kept}")
        stored = api.metrics()["cee_stored_bytes"]

        def check_refused(**options):
            refused = offer(api, **options)
            assert refused.status_code == 503 and "REDIS_MIN_REPLICAS" in refused.json()["error"]
            assert [record["id"] for record in api.get_json("/dashboard/jobs")] == [kept]
            metrics = api.metrics()
            assert (metrics["cee_queue_depth"], metrics["cee_stored_bytes"]) == (1, stored)

        with frozen([psutil.Process(replica.process.pid)]):
            check_refused(headers={"Idempotency-Key": "withdrawn"})
            check_refused(headers=key)
            jobs = [HELLO | {"idempotency_key": name} for name in "ab"]
            assert [job["code"] for job in api.post("/submit/batch", json={"jobs": jobs}).json()[
                "jobs"]] == ["no_replicas"] * 2
        assert len(primary.client().keys("cee:idempotency:*")) == 1
        replica.kill()
        check_refused()


@pytest.mark.slow
def test_killing_the_primary_under_load_loses_no_accepted_job(start_engine):
    with replicated(2) as (primary, replicas), sentinels(primary, 2, "watchful") as url:
        engine = start_engine(**small(REDIS_URL=url, REDIS_MIN_REPLICAS=1, MAX_WORKERS=2))
        with Load(engine, interval=0.02, limit=20) as load:
            load.wait_for_more(15)
            parked = engine.events(list(load.expected)[-1])
            first_event = next(parked)
            primary.kill()
            # However many were accepted by now, these ten need the new primary.
            load.limit += 10
            load.wait_for_more(load.limit)
        assert len(load.check_results()) == jobs_total(engine) == 30
        assert [first_event, *parked][-1].data["verdict"] == "ok"
        assert sorted(server.client().role()[0] for server in replicas) == ["master", "slave"]
        engine.stop()
