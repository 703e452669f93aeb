"""
Made the samples in this folder, by running release 0be0a1b. They are not to be made again by a
later cee. As root, with that commit built in RELEASE and Redis 6.2 first on PATH (a Redis cannot
read the files of a later one):

    CEE_BIN=RELEASE/build/cee PYTHONPATH=tests python3 tests/releases/0be0a1b/make.py

    redis.rdb       Redis as it was when a worker froze, with jobs in every state
    postgres.sql    the history at that moment
    facts.json      that moment, the jobs' ids, the API keys, and how long each Redis key had left
    answers.jsonl   what the release answered from these data
    results.json    how the release ended the unfinished jobs, and the dead letter's retry
    lua/            the release's scripts; scripts.json says how it joins them
    cee.conf, languages.json, settings.txt, manifest.json
                    its files, its settings, and the manifest of a root that it exported
    nginx-site.conf what its `cee nginx print` gave, with CEE_RUN_DIR=/run/cee; not made here
"""

import contextlib
import hashlib
import json
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness.engine import CEE, Engine, cee
from harness.postgres import Postgres, program
from harness.redis_servers import RedisServer
from harness.wait import wait_for
from releases.answers import ask, without_measurements

HERE = Path(__file__).resolve().parent
RELEASE = CEE.parents[1]
OPERATOR_KEY = "sample-operator-key"
SETTINGS = {"API_KEYS": OPERATOR_KEY, "SANDBOX_BACKEND": "native", "MAX_WORKERS": 1,
            "WORKER_ID": "released-worker", "RESULT_TTL_SECONDS": 7200}
TENANTS = {"class": "cs101", "odd": "o'brien: ż", "revoked": "left"}
VERDICTS = ("ok", "runtime_error", "compile_error", "wrong_answer", "timeout", "oom", "cancelled",
            "internal_error")

FILL_MEMORY = "exec dd if=/dev/zero of=/dev/null bs=200M count=1 status=none"
# Long enough to interrupt.
SLOW = 'echo started; sleep 2; echo "done $GREETING"'
TESTS = [{"name": "same", "stdin": "a\n", "expected_stdout": "a"},
         {"name": "other", "stdin": "b\n", "expected_stdout": "ż"}, {"args": ["x y"]}]

# Each job is its caller and its request, which is in Bash unless it says otherwise.
ENDED = {
    "ok": ("operator", {"language": "Python", "code": "print(input()[::-1])", "stdin": "żółw"}),
    "compiled": ("class", {"language": "c", "code": '#warning careful\nint main() { return 0; }'}),
    "compile_error": ("class", {"language": "c", "code": "int main( {"}),
    "runtime_error": ("odd", {"code": "echo failed >&2; exit 3"}),
    "signal": ("operator", {"code": "kill -SEGV $$"}),
    "timeout": ("class", {"code": "echo so far; sleep 9", "timeout_ms": 300}),
    "oom": ("operator", {"code": FILL_MEMORY, "memory_mb": 16}),
    "binary": ("odd", {"code": r"cat; printf '\0\377' >&2", "stdin": {"base64": "AP/+gCJcCg=="}}),
    "tests_passed": ("class", {"code": "cat", "tests": TESTS[:1]}),
    "wrong_answer": ("class", {"code": "cat", "tests": TESTS, "stop_on_failure": True}),
    "files": ("operator", {"files": {"solution.sh": "mkdir out; rev in/a > out/b", "in/a": "xy\n"},
                           "output_files": ["out/*"]}),
    "long_output": ("operator", {"code": "printf '%01500d' 7"}),
    "truncated": ("operator", {"code": "printf '%03000d' 7"}),
    "live": ("class", {"code": r"echo out; printf '\377' >&2", "live": True}),
    "live_tests": ("odd", {"code": "cat", "tests": TESTS, "live": True}),
    "revoked": ("revoked", {"code": "true"}),
}
# The release ignores the fields that it does not know, and lowers limits that are too high.
QUEUED = {
    "queued": ("class", {"code": 'cat; echo "$1"', "stdin": "in\n", "args": ["a b"]}),
    "queued_tests": ("class", {"code": "cat", "tests": TESTS, "live": True}),
    "queued_files": ("odd", ENDED["files"][1]),
    "malformed_new_fields": ("operator", {
        "code": "echo runs", "env": 5, "cpu_time_ms": "soon", "expected_output": [], "entry": {},
        "tests": [{"files": 1, "timeout_ms": -1}]}),
    "new_fields": ("operator", {
        "code": 'for ((i = 0; i < 30000; i++)); do :; done; echo "[$GREETING]"; echo apart >&2',
        "env": {"GREETING": "hello"}, "cpu_time_ms": 1, "expected_output": "other",
        "expected_stdout": "other", "run_command": "false", "compile_command": "false",
        "entry": "other.sh", "interpreter_args": ["-x"], "merge_stderr": True,
        "output_limit_bytes": 1}),
    "new_test_fields": ("operator", {
        "code": "ls; echo A", "ignore_case": True, "return_output": "none",
        "tests": [{"expected_output": "other", "files": {"extra": ""}, "timeout_ms": 1},
                  {"expected_stdout": "solution.sh\na"}]}),
    "high_timeout": ("operator", {"code": "sleep 8; echo too late", "timeout_ms": 30000}),
    "high_memory": ("operator", {"code": FILL_MEMORY, "memory_mb": 1024}),
}


class Cluster:
    """The release on one Redis and one Postgres, and the jobs that it has been given."""

    def __init__(self, redis, postgres):
        self.redis, self.postgres = redis, postgres
        self.keys = {"operator": OPERATOR_KEY}
        self.jobs = {}

    def engine(self, **settings):
        shared = {"REDIS_URL": self.redis.url, "DATABASE_URL": self.postgres.url}
        return Engine(**SETTINGS | shared | settings)

    def submit(self, engine, name, caller, request, **headers):
        body = json.dumps({"language": "bash"} | request, ensure_ascii=False, indent=1)
        response = engine.with_key(self.keys[caller]).post("/submit", data=body.encode(),
                                                           headers=headers)
        assert response.status_code == 202, response.text
        self.jobs[name] = response.json()["id"]
        return self.jobs[name]

    def start_slow_job(self, engine, name, **fields):
        job = self.submit(engine, name, "class", {"code": SLOW, "live": True} | fields)
        with contextlib.closing(engine.events(job)) as events:
            assert any(event.name == "stdout" for event in events)
        return job

    def wait_for_history(self):
        wait_for(lambda: not self.redis.client().exists("cee:outbox"), "the history")


def make_accounts_and_old_jobs(cluster):
    with cluster.engine(JOB_TTL_SECONDS=1) as engine:
        for caller, tenant in TENANTS.items():
            printed = engine.cee("keys", "create", tenant).stdout
            cluster.keys[caller] = re.search(r"cee_\w+", printed)[0]
        engine.cee("keys", "limits", "cs101", "--max-running", 1, "--max-queued", 2,
                   "--cpu-seconds-per-day", 3600, "--rate-limit-rpm", 600)
        job = cluster.submit(engine, "only_in_history", "class", {"code": "echo old"})
        wait_for(lambda: not cluster.redis.client().exists(f"cee:job:{job}"))
    with cluster.engine(RESULT_TTL_SECONDS=1, MAX_STORED_MB=1) as engine:
        job = cluster.submit(engine, "abridged", "operator", {"code": "printf '%06000d' 7"})

        def abridged():
            # It is refused, but only after Redis has tried to make room for it.
            engine.post("/submit", json={"language": "bash", "code": "#" * 2**20})
            return cluster.redis.client().hexists(f"cee:job:{job}", "abridged")
        wait_for(abridged, "the job to be abridged", interval=0.5)


def make_ended_jobs(cluster):
    with cluster.engine(MAX_ATTEMPTS=1, MAX_OUTPUT_BYTES=2048) as engine:
        for name, (caller, request) in ENDED.items():
            engine.result(cluster.submit(engine, name, caller, request))
        engine.result(cluster.submit(engine, "idempotent", "class", {"code": "echo once"},
                                     **{"Idempotency-Key": "homework 1"}))
        engine.cee("keys", "revoke", cluster.keys["revoked"])

        running = cluster.start_slow_job(engine, "cancelled_running")
        engine.delete("/jobs/" + cluster.submit(engine, "cancelled_queued", "odd", {"code": ":"}))
        engine.delete(f"/jobs/{running}")
        engine.result(running)

        dead = cluster.start_slow_job(engine, "dead_letter", env={"GREETING": "hello"},
                                      cpu_time_ms="soon", timeout_ms=30000)
        engine.processes("cee-slot")[0].kill()
        assert engine.result(dead)["verdict"] == "internal_error"
        cluster.wait_for_history()


def save_redis(server):
    """Redis drops expired keys as it loads a file, so the lifetimes are kept apart from it."""
    client = server.client()
    seconds, microseconds = client.time()
    lifetimes = {key: left for key in sorted(client.keys()) if (left := client.pttl(key)) > 0}
    for key in lifetimes:
        client.persist(key)
    client.save()
    data = (server.folder / "dump.rdb").read_bytes()
    assert data.startswith(b"REDIS0009"), "this is not Redis 6.2"
    (HERE / "redis.rdb").write_bytes(data)
    return {"time_us": seconds * 10**6 + microseconds, "lifetimes_ms": lifetimes}


def save_postgres(postgres):
    dump = subprocess.run([program("pg_dump"), "--no-owner", "--no-privileges", postgres.url],
                          check=True, capture_output=True, text=True).stdout
    # Older clients do not know \restrict.
    dump = re.sub(r"^(--|\\restrict|\\unrestrict).*\n", "", dump, flags=re.MULTILINE)
    (HERE / "postgres.sql").write_text(re.sub(r"\n{3,}", "\n\n", dump).strip() + "\n")


def questions(cluster, stores):
    """Pairs of a caller and what it asks."""
    jobs = cluster.jobs
    lists = ["", "?status=queued", "?status=running", "?status=failed&limit=3", "?language=c",
             f"?limit=2&before={jobs['binary']}", "?tenant=cs101&status=completed&limit=2",
             *(f"?verdict={verdict}&limit=2" for verdict in VERDICTS)]
    reports = ["/usage", "/usage?format=csv", "/dashboard/stats", "/dashboard/stats?range=day"]
    if "redis" in stores:
        yield from (("operator", question) for question in [
            "/metrics", *reports, "/languages", "/dashboard/dead-letters", "cee keys list",
            "cee dead-letters"])
        yield from (("class", path) for path in [*reports, f"/jobs/{jobs['live']}",
                                                 f"/jobs/{jobs['binary']}"])
        yield from [("odd", "/dashboard/jobs"), ("revoked", "/usage")]
    yield from (("operator", f"/dashboard/jobs{query}") for query in lists)
    for name, job in jobs.items():
        yield from [("operator", f"/jobs/{job}"), ("operator", f"/jobs/{job}/request")]
        if name != "running" and name not in QUEUED:
            yield "operator", f"/result/{job}"


def save_answers(cluster):
    """An answer that is the same from Redis, from Postgres and from both is saved once."""
    answers = {}
    with RedisServer() as empty:
        for stores, settings in {"redis": {"DATABASE_URL": None}, "redis and postgres": {},
                                 "postgres": {"REDIS_URL": empty.url}}.items():
            with cluster.engine(APP_MODE="api", **settings) as engine:
                counters = cluster.redis.client().hgetall("cee:metrics")
                for caller, question in questions(cluster, stores):
                    answer = ask(engine, cluster.keys[caller], question)
                    answers.setdefault(json.dumps([caller, question, answer]), []).append(stores)
                # The questions that were refused have been counted.
                cluster.redis.client().delete("cee:metrics")
                cluster.redis.client().hset("cee:metrics", mapping=counters)
    with (HERE / "answers.jsonl").open("w") as file:
        for text, stores in answers.items():
            entry = dict(zip(("caller", "question", "answer"), json.loads(text)))
            print(json.dumps({"stores": stores} | entry, separators=(",", ":")), file=file)


def write_json(name, value):
    (HERE / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


@contextlib.contextmanager
def frozen(engine, name):
    process, = engine.processes(name)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def freeze_and_save(cluster):
    client = cluster.redis.client()
    with cluster.engine(LEASE_MS=12000) as engine:
        with contextlib.ExitStack() as stack:
            # The heartbeat stops first, so that the worker is off the list before its lease ends.
            stack.enter_context(frozen(engine, "cee-heartbeat"))
            worker, = client.keys("cee:worker:*")
            wait_for(lambda: client.pttl(worker) < 4000, "the heartbeat to age")
            running = cluster.start_slow_job(engine, "running")
            stack.enter_context(frozen(engine, "cee-slot"))
            cluster.wait_for_history()
            stack.enter_context(frozen(engine, "cee-history"))
            for name, (caller, request) in QUEUED.items():
                cluster.submit(engine, name, caller, request)
            wait_for(lambda: not client.exists(worker), "the worker to be off the list")
            write_json("facts.json", {"keys": cluster.keys, "jobs": cluster.jobs}
                       | save_redis(cluster.redis))
            assert client.zadd("cee:leases", {running: "+inf"}, xx=True, ch=True) == 1
            save_postgres(cluster.postgres)
            save_answers(cluster)
        results = {name: engine.result(cluster.jobs[name]) for name in ("running", *QUEUED)}
        retried = engine.cee("dead-letters", "retry", cluster.jobs["dead_letter"]).stdout.split()[1]
        results["dead_letter"] = engine.result(retried)
        del results["dead_letter"]["id"]
        write_json("results.json", without_measurements(results))


def save_scripts(server):
    shutil.copytree(RELEASE / "src/store/lua", HERE / "lua", dirs_exist_ok=True)
    table = (RELEASE / "src/store/scripts.c").read_text().replace(
        "QUEUE_LIBS", "lib_common, lib_counters, lib_storage, lib_queue")
    scripts = {}
    for name, libraries in re.findall(r"^SCRIPT\((\w+), (.*)\);", table, re.MULTILINE):
        parts = [*libraries.replace("lib_", "lib/").split(", "), name]
        text = b"".join((HERE / "lua" / f"{part}.lua").read_bytes() for part in parts)
        scripts[name] = {"parts": parts, "sha1": hashlib.sha1(text).hexdigest()}
        # Redis knows a script by its hash, so this is the very text that the release sent.
        sent = server.client().script_exists(scripts[name]["sha1"])[0]
        assert sent or name in ("withdraw", "release"), name
    write_json("scripts.json", scripts)


def save_files():
    for name in ("cee.conf", "languages.json"):
        shutil.copyfile(RELEASE / name, HERE / name)
    rows = cee("settings").stdout.splitlines()
    (HERE / "settings.txt").write_text("".join(row.partition("\t")[0] + "\n" for row in rows))
    cee("images", "export", "bash", "c", "python")
    shutil.copyfile("/var/lib/cee-rootfs/cee-bash+3Alatest/manifest.json", HERE / "manifest.json")


def main():
    save_files()
    with RedisServer("rdbcompression no") as redis, Postgres() as postgres:
        cluster = Cluster(redis, postgres)
        make_accounts_and_old_jobs(cluster)
        make_ended_jobs(cluster)
        freeze_and_save(cluster)
        save_scripts(redis)
    for path in HERE.glob("*.*"):
        for private in (socket.gethostname(), str(RELEASE), tempfile.gettempdir()):
            found = re.search(rb"(?<!\w)%b\b" % re.escape(private.encode()), path.read_bytes())
            assert not found, f"{path} names {private}"


if __name__ == "__main__":
    main()
