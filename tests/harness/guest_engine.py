"""The packaged engine in the guest, driven by curl and apt-get there."""

import json
import re

from harness.guest import PATIENCE_S
from harness.wait import wait_for

URL = "http://127.0.0.1:8080"
OPERATOR_KEY = "the-operators-key-0123456789"
UNITS = "cee-api.service cee-worker.service cee-redis.service"
APT = "DEBIAN_FRONTEND=noninteractive apt-get --yes --no-install-recommends"
# What the host's own nginx and Redis are set to, and what they answer.
NEIGHBOURS = """
    find /etc/nginx /etc/redis -type f ! -name 'cee*' -exec md5sum {} + | sort
    curl -sS http://127.0.0.1/ | md5sum
    redis-cli config get appendonly
    redis-cli dbsize
"""
# Emulation is slow, so the time limits are wide.
SETTINGS = f"""
API_KEYS={OPERATOR_KEY}
LANGUAGES_CONFIG=/etc/cee/languages.json
DOCKER_CALL_TIMEOUT_MS=240000
DOCKER_CPU_QUOTA=100000
DOCKER_PIDS_LIMIT=32
LEASE_MS=30000
RATE_LIMIT_RPM=0
WARM_POOL_SIZE=1
"""


def call(guest, path, body=None, key=OPERATOR_KEY):
    data = "--data-binary @-" if body else ""
    return guest.run(f"curl -sS --fail-with-body -H 'X-API-Key: {key}' {data} {URL}{path}",
                     stdin=json.dumps(body))


def submit(guest, code, key=OPERATOR_KEY, **fields):
    body = {"language": "bash", "code": code} | fields
    return json.loads(call(guest, "/submit", body, key))["id"]


def result(guest, job, key=OPERATOR_KEY):
    return json.loads(re.findall(r"^data: (.*)", call(guest, f"/result/{job}", key=key), re.M)[-1])


def record(guest, job):
    return json.loads(call(guest, f"/jobs/{job}"))


def await_ready(guest):
    wait_for(lambda: guest.run(f"curl -so /dev/null -w '%{{http_code}}' {URL}/ready",
                               check=False) == "200", "/ready", PATIENCE_S, interval=2)


def await_running(guest, job):
    wait_for(lambda: record(guest, job)["status"] == "running", "the job", PATIENCE_S)


def configure(guest, bash, more=""):
    """`bash` is the one entry of its languages.json."""
    languages = {"bash": bash | {"timeout_ms": 120000}}
    guest.run("cat >/etc/cee/languages.json; chmod 644 /etc/cee/languages.json",
              stdin=json.dumps(languages))
    guest.run("cat >>/etc/cee/cee.conf; cee nginx refresh; systemctl restart cee.target",
              stdin=SETTINGS + more)
    await_ready(guest)


def purge(guest):
    guest.run(f"rm -f /etc/cee/languages.json; {APT} purge cee cee-api cee-worker cee-common")


def limits_around_a_reload(guest, count=1, **fields):
    """
    The limits in the cgroup of the first of `count` busy jobs, before and after
    `systemctl daemon-reload`. Emulated, a job that only waits is taken for busy now and then, and
    if it is interactive its CPU quota then changes by itself.
    """
    jobs = [submit(guest, "exec yes 777 >/dev/null", **fields) for _ in range(count)]
    wait_for(lambda: guest.run("pgrep -cfx 'yes 777'", check=False) == str(count), "the jobs",
             PATIENCE_S)
    show = """cd /sys/fs/cgroup/"$(cut -d: -f3 /proc/$(pgrep -ofx 'yes 777')/cgroup)"
              cat memory.max memory.swap.max pids.max cpu.max"""
    before = guest.run(f"sleep 3; {show}")
    after = guest.run(f"systemctl daemon-reload; sleep 3; {show}")
    for job in jobs:
        guest.run(f"curl -sS -X DELETE -H 'X-API-Key: {OPERATOR_KEY}' {URL}/jobs/{job}")
    wait_for(lambda: not guest.run("pgrep -fx 'yes 777'", check=False), "their end", PATIENCE_S)
    return before.splitlines(), after.splitlines()
