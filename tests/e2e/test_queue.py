"""Waiting jobs: their order, their limits, and the languages that workers announce."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.cluster import (BASH, FOREVER, SECOND_BASH, add_worker, bash, jobs_total, offer,
                             private_redis, small, start_printing, workers)
from harness.wait import wait_for

TWO_LANGUAGES = {"bash": BASH, "other": SECOND_BASH}
NO_IMAGE = SECOND_BASH | {"image": "cee-test-absent:latest"}


def started_at(client, job_id):
    return client.wait_status(job_id, "completed")["started_at"]


def test_jobs_wait_for_a_worker_and_start_in_order_across_languages(start_engine):
    api = start_engine(**small(APP_MODE="api", languages=TWO_LANGUAGES))
    ids = [api.submit(language=language, code="true")
           for language in ("other", "bash", "bash", "other", "bash")]
    assert api.redis("LLEN", "cee:job_queue") == api.metrics()["cee_queue_depth"] == 5
    ready = api.get("/ready")
    assert ready.status_code == 503 and "no worker" in ready.json()["error"]

    add_worker(start_engine, api, "late", languages=TWO_LANGUAGES)
    times = [started_at(api, job_id) for job_id in ids]
    assert times == sorted(times)
    assert api.redis("LLEN", "cee:job_queue") == 0


def test_a_worker_takes_only_what_it_can_run(start_engine):
    api = start_engine(**small(APP_MODE="api", languages=TWO_LANGUAGES))
    add_worker(start_engine, api, "only-bash")
    other = add_worker(start_engine, api, "only-other", languages={"other": SECOND_BASH})
    other.stop()
    assert set(workers(api)) == {"only-bash"}
    available = {entry["id"]: entry["available"] for entry in api.get_json("/languages")}
    assert available == {"bash": True, "other": False}

    waiting = api.submit(language="other", code="true")
    assert api.wait_status(bash(api), "completed")["worker_id"] == "only-bash"
    assert api.record(waiting)["status"] == "queued"
    other.start()
    assert api.wait_status(waiting, "completed")["worker_id"] == "only-other"


def test_a_language_without_an_image_is_refused_and_leaves_no_job_waiting(start_engine):
    languages = {"bash": BASH, "absent": NO_IMAGE}
    api = start_engine(**small(APP_MODE="api", languages=languages, LEASE_MS=500))
    early = api.submit(language="absent", code="true")
    add_worker(start_engine, api, "worker", languages=languages)

    refused = offer(api, language="absent")
    assert (refused.status_code, refused.json()["code"]) == (400, "language_unavailable")
    assert "cee-test-absent:latest" in refused.json()["error"]
    result = api.result(early)
    assert result["verdict"] == "internal_error" and "cee images build absent" in result["error"]


def test_a_full_queue_refuses_until_a_job_leaves(start_engine):
    api = start_engine(**small(APP_MODE="api", MAX_QUEUE_DEPTH=3))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: offer(api), range(8)))
    assert sorted(answer.status_code for answer in answers) == [202] * 3 + [503] * 5
    answers.sort(key=lambda answer: answer.status_code)
    assert "MAX_QUEUE_DEPTH" in answers[-1].json()["error"]
    assert int(answers[-1].headers["Retry-After"]) > 0
    assert api.metrics()['cee_refusals_total{cause="queue_full"}'] == 5

    api.delete(f"/jobs/{answers[0].json()['id']}")
    assert offer(api).status_code == 202


def test_a_job_that_waits_too_long_ends_even_with_no_worker(start_engine):
    api = start_engine(**small(APP_MODE="api", MAX_QUEUE_SECONDS=1))
    result = api.result(bash(api))
    assert (result["verdict"], result["exit_code"]) == ("internal_error", -1)
    record = api.record(result["id"])
    assert record["status"] == "failed" and "MAX_QUEUE_SECONDS" in record["error"]
    assert api.metrics()['cee_jobs_total{outcome="failed"}'] == jobs_total(api) == 1
    assert api.redis("LLEN", "cee:job_queue") == 0


@pytest.mark.slow
def test_a_tenant_with_500_waiting_jobs_does_not_hold_up_another(start_engine):
    slots = 2
    engine = start_engine(**small(API_KEYS=OPERATOR_KEY, MAX_WORKERS=slots, SPARE_SLOTS=0))
    many, one = tenant(engine, "many"), tenant(engine, "one")
    blockers = [start_printing(many) for _ in range(slots)]
    backlog = [bash(many) for _ in range(500)]
    single = bash(one)
    for job_id in blockers:
        many.delete(f"/jobs/{job_id}")

    start = started_at(one, single)
    first_starts = [started_at(many, job_id) for job_id in backlog[:slots + 2]]
    assert sum(time < start for time in first_starts) <= slots + 1
    assert first_starts == sorted(first_starts)


@pytest.mark.slow
def test_quotas(start_engine):
    engine = start_engine(**small(API_KEYS=OPERATOR_KEY, MAX_WORKERS=2, DOCKER_CPU_QUOTA=100_000))
    limited = tenant(engine, "limited", "--max-running", 1, "--max-queued", 2)
    running = start_printing(limited)
    waiting = [bash(limited, FOREVER), bash(limited)]
    refused = offer(limited)
    assert refused.status_code == 429 and "Retry-After" in refused.headers
    assert "max_queued" in refused.json()["error"] and "resets" in refused.json()["error"]

    # The second slot passes over the tenant's jobs for a later one.
    assert engine.result(bash(engine))["verdict"] == "ok"
    [usage] = limited.get_json("/usage")["tenants"]
    assert (usage["running"], usage["queued"], usage["quotas"]["max_running"]) == (1, 2, 1)
    limited.delete(f"/jobs/{running}")
    limited.wait_status(waiting[0], "running")
    assert limited.record(waiting[1])["status"] == "queued"

    thrifty = tenant(engine, "thrifty", "--cpu-seconds-per-day", 1)
    spent = thrifty.result(bash(thrifty, "ulimit -t 2; while :; do :; done"))
    assert spent["cpu_time_used"] > 1e9
    refused = offer(thrifty)
    assert refused.status_code == 429 and 0 < int(refused.headers["Retry-After"]) <= 86400
    assert "cpu_seconds_per_day" in refused.json()["error"] and "UTC" in refused.json()["error"]
    engine.cee("keys", "limits", "thrifty", "--cpu-seconds-per-day", 0)
    assert offer(thrifty).status_code == 202


@pytest.mark.slow
def test_lists_page_and_filter_past_one_batch(start_engine):
    api = start_engine(**small(APP_MODE="api", languages=TWO_LANGUAGES, API_KEYS=OPERATOR_KEY))
    course = tenant(api, "course")
    # Each filter alone matches more than a batch; together they match only the oldest job.
    oldest = course.submit(language="other", code="true")
    in_course = [bash(course) for _ in range(510)]
    in_other = [api.submit(language="other", code="true") for _ in range(510)]
    api.delete(f"/jobs/{in_course[3]}")

    def ids(client=api, **query):
        return [record["id"] for record in client.get_json("/dashboard/jobs", params=query)]

    listed = ids(limit=500)
    while page := ids(limit=500, before=listed[-1]):
        listed += page
    assert listed[::-1] == [oldest, *in_course, *in_other]
    assert ids(tenant="course", language="other") == [oldest]
    assert ids(status="failed") == ids(verdict="cancelled") == [in_course[3]]
    assert ids(status="queued", tenant="course", before=in_course[4], limit=1) == [in_course[2]]
    assert ids(status="completed") == ids(verdict="ok") == ids(status="running") == []
    assert ids(course, limit=2) == in_course[:-3:-1]


def test_a_job_costs_one_call_to_accept_and_wakes_a_waiting_slot(start_engine):
    engine = start_engine(**small(API_PROCESSES=1, SPARE_SLOTS=0, MAX_INTERACTIVE_JOBS=0))
    assert engine.result(bash(engine))["verdict"] == "ok"
    store = private_redis(engine)
    [waiting] = wait_for(lambda: [c for c in store.client_list() if "b" in c["flags"]], "a slot")
    assert waiting["cmd"] == "blpop"

    with store.monitor() as monitor:
        job_id = bash(engine)
        seen = []
        while not seen or not seen[-1]["command"].startswith(f"PUBLISH result:{job_id}"):
            seen.append(monitor.next_command())
    calls = [line["command"] for line in seen
             if line["client_type"] != "lua" and job_id in line["command"]]
    assert sum('"code"' in call for call in calls) == 1
    assert sum('"verdict"' in call for call in calls) == 1
    assert any(line["command"] == "RPUSH cee:wake:language:bash 1" for line in seen)
