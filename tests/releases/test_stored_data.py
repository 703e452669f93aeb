"""Today's cee on the Redis and the Postgres that a release left behind."""

import re

import pytest

from harness.cluster import logged, small
from harness.engine import ROOT, shipped_languages
from harness.redis_servers import RedisServer
from harness.wait import wait_for
from releases.answers import ask, differences

MIGRATIONS = len(list(ROOT.glob("src/store/history/sql/[0-9]*.sql")))


def start_api(start_engine, samples, redis, **settings):
    return start_engine(APP_MODE="api", API_KEYS=samples.keys["operator"], REDIS_URL=redis.url,
                        LANGUAGES_CONFIG=samples.folder / "languages.json", **settings)


def start_worker(start_engine, redis, **settings):
    """Its ceilings would allow the limits that the release lowered."""
    bash = shipped_languages("bash")["bash"] | {"max_timeout_ms": 60000, "max_memory_mb": 2048}
    return start_engine(**small(APP_MODE="worker", REDIS_URL=redis.url, languages={"bash": bash},
                                **settings))


def schema_version(postgres, url):
    return int(postgres.query("SELECT max(version) FROM cee_migrations", url)[0][0])


def migrate(start_engine, postgres, url):
    """By a worker that has a Redis of its own, and so changes no job."""
    with RedisServer() as redis:
        worker = start_worker(start_engine, redis, DATABASE_URL=url)
        wait_for(lambda: schema_version(postgres, url) == MIGRATIONS, worker.log)
        worker.stop()


def keep_lease(samples, redis):
    """API hosts take back a job whose lease has run out, which would change the answers."""
    assert redis.client().zadd("cee:leases", {samples.jobs["running"]: "+inf"}, xx=True, ch=True)


def ask_as_released(engine, key, question, stores):
    """The release's lists lacked the jobs that had yet to reach Postgres: here, the queued ones."""
    answer = ask(engine, key, question)
    if stores == "redis and postgres" and question.startswith("/dashboard/jobs"):
        answer["body"] = [job for job in answer["body"] if job["status"] != "queued"]
    return answer


def changed_answers(engine, samples, stores):
    answers = list(samples.answers(stores))
    assert len(answers) > 3 * len(samples.jobs)
    return [line for caller, question, answer in answers for line in differences(
        answer, ask_as_released(engine, samples.keys[caller], question, stores),
        f"{caller} asks {question}: ")]


def test_the_comparison_allows_new_fields_and_nothing_else():
    released = {"tests": [{"ok": True}], "code": 0}
    assert not differences(released, {"tests": [{"ok": True, "limit": "cpu"}], "code": 0, "new": 1})
    for change in ({"tests": [{}]}, {"tests": []}, {"tests": [{"ok": True}] * 2},
                   {"tests": [{"ok": 1}]}, {"code": "0"}, {"code": None}):
        assert differences(released, released | change), change


def test_redis_reads_back_whole(start_engine, samples, released_redis):
    keep_lease(samples, released_redis)
    assert changed_answers(start_api(start_engine, samples, released_redis), samples, "redis") == []


def test_the_history_reads_back_whole(start_engine, samples, released_redis, released_history,
                                      postgres):
    migrate(start_engine, postgres, released_history)
    keep_lease(samples, released_redis)
    engine = start_api(start_engine, samples, released_redis, DATABASE_URL=released_history)
    assert changed_answers(engine, samples, "redis and postgres") == []
    with RedisServer() as empty:
        engine = start_api(start_engine, samples, empty, DATABASE_URL=released_history)
        assert changed_answers(engine, samples, "postgres") == []


@pytest.mark.slow
def test_unfinished_jobs_end_as_the_release_ended_them(start_engine, samples, released_redis,
                                                       released_history, postgres):
    """Some have fields that the release ignored, or limits that it lowered, and today's obeys."""
    engine = start_api(start_engine, samples, released_redis, DATABASE_URL=released_history)
    worker = start_worker(start_engine, released_redis, DATABASE_URL=released_history,
                          MAX_WORKERS=3)
    results = samples.read("results.json")
    retried = results.pop("dead_letter")
    today = {name: engine.result(samples.jobs[name]) for name in results}
    assert differences(results, today) == []

    # The first run's events are kept, and the second run's follow them.
    events = list(engine.events(samples.jobs["running"]))
    assert [event.data["attempt"] for event in events if event.name == "status"] == [1, 2]
    assert [event.id for event in events[:-1]] == [str(n) for n in range(1, len(events))]
    record = engine.record(samples.jobs["high_timeout"])
    assert (record["timeout_ms"], record["memory_limit_mb"]) == (5000, 128)

    old, new = engine.cee("dead-letters", "retry", "--all").stdout.split()
    assert old == samples.jobs["dead_letter"]
    assert differences(retried, engine.result(new)) == []
    assert (engine.record(new)["tenant"], engine.record(new)["timeout_ms"]) == ("cs101", 5000)
    assert engine.get_json("/dashboard/dead-letters") == []

    # The history had yet to get the queued jobs.
    ended = "SELECT id FROM cee_jobs WHERE result IS NOT NULL AND request IS NOT NULL"
    wanted = {(job,) for job in (*samples.jobs.values(), new)}
    wait_for(lambda: set(postgres.query(ended, released_history)) == wanted, worker.log)
    metrics = engine.metrics()
    assert (metrics["cee_queue_depth"], metrics["cee_jobs_running"]) == (0, 0)
    assert sum(count for name, count in metrics.items()
               if name.startswith("cee_jobs_total{")) == len(wanted)


def test_keys_limits_and_idempotency_keys_still_hold(start_engine, samples, released_redis):
    engine = start_api(start_engine, samples, released_redis)
    tenant = engine.with_key(samples.keys["class"])
    first = samples.jobs["idempotent"]
    body = tenant.get(f"/jobs/{first}/request").content
    headers = {"Idempotency-Key": "homework 1"}
    repeat = tenant.post("/submit", data=body, headers=headers)
    assert (repeat.json()["id"], repeat.headers["Idempotency-Replayed"]) == (first, "true")
    assert repeat.headers["RateLimit-Limit"] == "600"
    assert tenant.post("/submit", data=body + b" ", headers=headers).status_code == 409

    assert tenant.post("/submit", data=body).json()["code"] == "quota_exceeded"
    odd = engine.with_key(samples.keys["odd"])
    assert odd.record(odd.submit(language="bash", code="true"))["tenant"] == "o'brien: ż"
    assert odd.delete(f"/jobs/{samples.jobs['queued_files']}").json()["error"] == "cancelled"
    assert engine.with_key(samples.keys["revoked"]).post("/submit", data=body).status_code == 401


def test_the_manual_s_way_back_restores_the_release_s_tables(start_engine, released_history,
                                                             postgres):
    def tables():
        return schema_version(postgres, released_history), postgres.query(
            "SELECT table_name, column_name FROM information_schema.columns "
            "WHERE table_schema = 'public' ORDER BY 1, 2", released_history)
    released = tables()
    migrate(start_engine, postgres, released_history)
    assert tables() != released
    manual = (ROOT / "docs" / "operations.md").read_text()
    for statement in re.findall(r"-c '(.*)'", manual.split("## Upgrading")[1].split("```")[1]):
        postgres.query(statement, released_history)
    assert tables() == released


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["writer", "postgres"])
def test_a_migration_that_is_killed_halfway_goes_on(start_engine, samples, released_history,
                                                    postgres, victim):
    url = released_history
    columns = "SELECT count(*) FROM information_schema.columns WHERE table_name = 'cee_jobs'"
    before = schema_version(postgres, url), postgres.query(columns, url)
    waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = 'cee_migrations'::regclass"
    with RedisServer() as redis:
        # The tables have been changed by the time that the migration waits to record itself.
        with postgres.holding("BEGIN; LOCK cee_migrations IN SHARE MODE; SELECT 1", url):
            worker = start_worker(start_engine, redis, DATABASE_URL=url)
            backend, = wait_for(lambda: postgres.query(waiting, url), worker.log)[0]
            assert postgres.query(f"SELECT 1 FROM pg_locks WHERE pid = {backend} AND granted "
                                  "AND relation = 'cee_jobs'::regclass", url)
            writer, = worker.processes("cee-history")
            if victim == "writer":
                writer.kill()
            else:
                writer.suspend()
                postgres.kill()
        if victim == "postgres":
            postgres.start()
            assert (schema_version(postgres, url), postgres.query(columns, url)) == before
            writer.resume()
        wait_for(lambda: schema_version(postgres, url) == MIGRATIONS, worker.log)
        assert len(logged(worker, f"applying migration {before[0] + 1} ")) == 2
        engine = start_api(start_engine, samples, redis, DATABASE_URL=url)
        assert changed_answers(engine, samples, "postgres") == []
        worker.stop()
