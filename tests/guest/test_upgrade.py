"""What a host stored under the packages of release 0be0a1b is all there after the upgrade."""

import json
import re

from harness.engine import ROOT
from harness.guest import PATIENCE_S
from harness.guest_engine import (APT, await_ready, call, configure, limits_around_a_reload, purge,
                                  record, result, submit)
from harness.wait import wait_for
from releases.answers import differences

RELEASED_LANGUAGES = ROOT / "tests/releases/0be0a1b/languages.json"
HISTORY = "DATABASE_URL=postgres:///cee?host=/run/postgresql\n"


def sql(guest, query):
    return guest.run(f'cd /; runuser -u postgres -- psql -XAt cee -c "{query}"', check=False)


def test_jobs_keys_history_and_roots_outlast_the_upgrade(guest):
    guest.run(f"""systemctl start docker postgresql; cd /
                  runuser -u postgres -- sh -c 'createuser cee && createdb --owner cee cee'
                  {APT} install /srv/0be0a1b/*.deb""")
    configure(guest, json.loads(RELEASED_LANGUAGES.read_text())["bash"], HISTORY)
    # That release had the fault, so the test of today's can fail.
    before, after = limits_around_a_reload(guest, memory_mb=48)
    print(before, after)
    assert before != after

    key = re.search(r"^\S{20,}$", guest.run("cee keys create class --max-queued 7"), re.M)[0]
    jobs = [submit(guest, code, key) for code in ("echo old", "echo recent; exit 3")]
    for job in jobs:
        result(guest, job, key)
    wait_for(lambda: sql(guest, "SELECT count(verdict) FROM cee_jobs") == "3", "the history",
             PATIENCE_S)
    records = [record(guest, job) for job in jobs]
    guest.run(f"""
        redis-cli -s /run/cee/redis.sock del cee:{{job,request,brief,whole,result}}:{jobs[0]}
        cee images export bash
        echo SANDBOX_BACKEND=native >>/etc/cee/cee.conf; systemctl stop cee-worker""")
    queued = submit(guest, "echo queued", key)
    settings = guest.run("cat /etc/cee/cee.conf")

    guest.run(f"{APT} -o Dpkg::Options::=--force-confold install /srv/today/*.deb")
    await_ready(guest)
    assert result(guest, queued, key)["stdout"] == "queued\n"
    assert guest.run("cat /etc/cee/cee.conf") == settings
    wait_for(lambda: sql(guest, "SELECT count(verdict) FROM cee_jobs") == "4", "the history",
             PATIENCE_S)
    assert differences(records, [record(guest, job) for job in jobs]) == []
    assert "echo old" in call(guest, f"/jobs/{jobs[0]}/request", key=key)
    assert [job["id"] for job in json.loads(call(guest, "/dashboard/jobs", key=key))] == [
        queued, *jobs[::-1]]
    usage, = json.loads(call(guest, "/usage", key=key))["tenants"]
    assert (usage["quotas"]["max_queued"], sum(day["jobs"] for day in usage["days"])) == (7, 3)
    assert "Bash" in call(guest, "/judge0/languages")
    assert "No faults" in guest.run("cee doctor")
    purge(guest)
