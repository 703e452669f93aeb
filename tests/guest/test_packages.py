"""
The life of the Debian packages on a host with systemd and cgroup v2, from install to purge.
The tests share one guest, and build on each other in order.
"""

import json
import re

import pytest

from harness.engine import shipped_languages
from harness.guest_engine import (APT, NEIGHBOURS, OPERATOR_KEY, UNITS, URL, await_ready,
                                  await_running, call, configure, limits_around_a_reload, purge,
                                  record, result, submit)


def test_the_guest_is_a_modern_host(guest):
    assert guest.run("stat -fc %T /sys/fs/cgroup; cat /proc/1/comm") == "cgroup2fs\nsystemd"


def test_installing_gives_a_running_engine(guest):
    guest.run(f"{APT} install /srv/today/*.deb")
    await_ready(guest)
    assert guest.run(f"systemctl is-active {UNITS}").split() == ["active"] * 3
    assert guest.run("echo 'echo $((6 * 7))' >/tmp/a.sh && cee run -n /tmp/a.sh") == "42"
    assert "<title>" in call(guest, "/playground/")


def test_the_defaults_are_safe(guest):
    assert guest.run("ss -Hltn 'sport = :8080'").split()[3::5] == ["127.0.0.1:8080"]
    assert guest.run("stat -c '%a %U %G' /etc/cee/cee.conf") == "640 root cee"
    assert guest.run("redis-cli -s /run/cee/redis.sock config get appendfsync").endswith("always")
    for user in ("nobody", "www-data"):
        assert "Permission denied" in guest.run(
            f"runuser -u {user} -- redis-cli -s /run/cee/redis.sock ping", check=False)
    assert guest.run(NEIGHBOURS) == guest.neighbours


def test_the_api_unit_is_hardened(guest):
    report = guest.run("LC_ALL=C systemd-analyze security cee-api.service | tail -n 1")
    print(report)
    assert float(re.search(r": (\d+\.\d)", report)[1]) <= 2.0


def test_settings_take_effect(guest):
    configure(guest, shipped_languages("bash")["bash"])
    assert guest.run(f"curl -so /dev/null -w '%{{http_code}}' {URL}/languages") == "401"
    assert [entry["id"] for entry in json.loads(call(guest, "/languages"))] == ["bash"]


def test_restarting_the_api_refuses_no_request(guest):
    codes = guest.run(f"""
        (trap 'touch /tmp/restarted' EXIT; systemctl restart cee-api; systemctl restart cee-api) &
        until [ -e /tmp/restarted ]; do curl -so /dev/null -w '%{{http_code}} ' {URL}/health; done
        wait $!
    """).split()
    assert len(codes) > 1 and set(codes) == {"200"}


def test_what_came_after_the_first_release_works_under_the_units(guest):
    verdict = guest.run(f"""
        export CEE_API_KEY={OPERATOR_KEY}; mkdir /tmp/copy; cd /tmp/copy
        seq 2000 | tee 1.in >1.ans; echo cat >/tmp/cat.sh
        cee problem add . --time-limit 30 >/dev/null; cee judge copy /tmp/cat.sh | tail -n 1""")
    assert verdict.startswith("ok: 1 of 1 passed")
    assert guest.run("find /var/lib/cee/blobs -type f -size +8k | wc -l") != "0"
    assert "Bash" in call(guest, "/judge0/languages")
    guest.run("ls /usr/share/man/man{1/cee.1,5/cee.conf.5}.gz "
              "/usr/share/bash-completion/completions/cee /usr/share/cee/images/x86-only")


def test_redis_comes_back_however_often_it_has_failed(guest):
    guest.run("""
        mkdir /run/systemd/system/cee-redis.service.d; cd $_
        printf '%s\\n' [Service] RestartSec=0 ExecCondition= \\
            'ExecStartPre=+test -e /run/mended' >a.conf
        systemctl daemon-reload; systemctl restart cee-redis || true
        while (($(systemctl show -P NRestarts cee-redis) < 8 && SECONDS < 60)); do sleep 1; done
        touch /run/mended; rm -r "$PWD"; cd /; sleep 5; systemctl daemon-reload""")
    assert guest.run("systemctl is-failed cee-redis", check=False) != "failed"
    await_ready(guest)


def test_an_nginx_that_runs_as_nginx_org_s_does(guest):
    guest.run("""sed -i 's/^user www-data;/user  nginx;/' /etc/nginx/nginx.conf
                 useradd --system nginx; systemctl restart nginx""")
    try:
        status = f"curl -so /dev/null -w '%{{http_code}}' {URL}/health"
        assert guest.run(status) == "502"
        report = guest.run("APP_MODE=api cee doctor", check=False)
        assert re.search("^FAIL +sockets +nginx runs in the group nginx.*\n.*dpkg-reconfigure",
                         report, re.M), report
        assert guest.run(f"dpkg-reconfigure cee-api >/dev/null 2>&1; {status}") == "200"
        assert guest.run("systemctl show -P SocketGroup cee-stream.socket") == "nginx"
    finally:
        guest.run("""sed -i 's/^user  nginx;/user www-data;/' /etc/nginx/nginx.conf
                     systemctl restart nginx; dpkg-reconfigure cee-api""")
    await_ready(guest)


@pytest.fixture(scope="module", params=["docker", "native"])
def backend(request, guest):
    if request.param == "native":
        guest.run("""
            cee images export bash
            echo SANDBOX_BACKEND=native >>/etc/cee/cee.conf
            systemctl restart cee-worker
            systemctl stop docker.socket docker.service
        """)
        await_ready(guest)
    workers = json.loads(call(guest, "/dashboard/stats"))["workers"]
    assert [worker["backend"] for worker in workers] == [request.param]
    return request.param


def test_a_job_runs(guest, backend):
    ran = result(guest, submit(guest, 'read -r name; echo "hello $name"', stdin="guest\n"))
    assert (ran["verdict"], ran["stdout"]) == ("ok", "hello guest\n"), ran


def test_a_timeout_keeps_its_output(guest, backend):
    ran = result(guest, submit(guest, "echo begun; sleep 600", timeout_ms=5000))
    assert (ran["verdict"], ran["stdout"]) == ("timeout", "begun\n"), ran


def test_an_oom_has_its_peak(guest, backend):
    ran = result(guest, submit(guest, "exec dd if=/dev/zero of=/dev/null bs=200M count=1",
                               memory_mb=48))
    assert ran["verdict"] == "oom", ran
    assert 36 << 20 <= ran["memory_used_bytes"] <= 60 << 20


def test_the_pid_limit_holds(guest, backend):
    ran = result(guest, submit(guest, """exec perl -e '
        while ($n < 100 and defined($pid = fork)) { $pid or exec "sleep", 600; $n++ } print $n'"""))
    assert ran["verdict"] == "ok", ran
    assert 16 <= int(ran["stdout"]) < 32


def endings(guest, tests, **fields):
    """Each test is a Perl program and its own limits."""
    ran = result(guest, submit(guest, 'exec perl -e "$1"', tests=[
        {"args": [code]} | limits for code, limits in tests], **fields))
    print(ran)
    return [test.get("limit", test["verdict"]) for test in ran["tests"]]


def test_the_cpu_limit_holds(guest, backend):
    assert endings(guest, [("sleep 3", {}), ("fork; 1 while 1", {}), ("sleep 3", {})],
                   cpu_time_ms=2000, timeout_ms=100000) == ["ok", "cpu", "ok"]


def test_each_test_has_its_own_memory_figure(guest, backend):
    touch = 'open ZERO, "/dev/zero"; sysread ZERO, $held, %d << 20'
    tests = [(touch % 18, {}), (touch % 13, {}), (touch % 60, {"memory_mb": 64}), (touch % 13, {}),
             (touch % 18, {})]
    assert endings(guest, tests, memory_mb=16) == ["memory", "ok", "ok", "ok", "memory"]


def test_a_job_s_own_process_limit_holds(guest, backend):
    start = 'for (1 .. %d) { defined($pid = fork) or exit 1; $pid or sleep 600 }'
    assert endings(guest, [(start % 3, {}), (start % 4, {})], max_processes=4) == [
        "ok", "runtime_error"]


def test_a_reload_of_systemd_changes_no_lowered_limit(guest, backend):
    before, after = limits_around_a_reload(guest, memory_mb=48, max_processes=5)
    assert before == after and after[1] == "0"
    assert int(after[0]) < (48 + 16) << 20


def test_a_reload_of_systemd_changes_no_interactive_job_s_share(guest, backend):
    # Two, as one alone has the whole core, which is the quota that its sandbox began with.
    before, after = limits_around_a_reload(guest, count=2, stdin_open=True)
    assert before == after and (after[1], after[3]) == ("0", "50000 100000")
    assert int(after[0]) < (256 + 16) << 20


def test_a_slot_keeps_to_its_core(guest, backend):
    guest.run("echo SLOT_CORES=1 >>/etc/cee/cee.conf; systemctl restart cee-worker")
    try:
        ran = result(guest, submit(guest, "taskset -p 3 $$ &>/dev/null; taskset -cp $$"))
    finally:
        guest.run("sed -i /^SLOT_CORES/d /etc/cee/cee.conf; systemctl restart cee-worker")
    await_ready(guest)
    assert ran["stdout"].endswith("list: 1\n"), ran


def test_doctor_finds_no_fault(guest, backend):
    report = guest.run("cee doctor")
    assert re.search(r"^ok +cgroups +v2", report, re.M) and "warn" not in report, report
    assert re.search(r"^ok +nginx", report, re.M) and re.search(r"^ok +job", report, re.M)


def test_a_job_outlives_its_killed_worker(guest, backend):
    job = submit(guest, "sleep 15; echo finished")
    await_running(guest, job)
    guest.run("systemctl kill --signal=KILL cee-worker")
    assert result(guest, job)["stdout"] == "finished\n"
    assert record(guest, job)["attempts"] == 2


def test_a_stop_drains(guest):
    job = submit(guest, "sleep 8; echo drained")
    await_running(guest, job)
    guest.run("systemctl stop cee-worker")
    ended = record(guest, job)
    assert (ended["result"]["stdout"], ended["attempts"]) == ("drained\n", 1)


def test_queued_jobs_survive_a_reboot(guest):
    jobs = [submit(guest, f"echo {number}") for number in range(3)]
    assert {record(guest, job)["status"] for job in jobs} == {"queued"}
    guest.reboot()
    await_ready(guest)
    assert [result(guest, job)["stdout"] for job in jobs] == ["0\n", "1\n", "2\n"]


def test_an_upgrade_keeps_settings_keys_and_jobs(guest):
    key = re.search(r"^\S{20,}$", guest.run("cee keys create class"), re.M)[0]
    done = submit(guest, "echo before", key)
    result(guest, done, key)
    guest.run("systemctl stop cee-worker")
    queued = submit(guest, "echo after", key)
    settings = guest.run("cat /etc/cee/cee.conf")
    api_pid = guest.run("systemctl show -P MainPID cee-api")

    guest.run(f"{APT} -o Dpkg::Options::=--force-confold install /srv/next/*.deb")
    assert guest.run("dpkg-query -Wf '${Version}' cee-worker").endswith("+next")
    assert guest.run("systemctl show -P MainPID cee-api") not in (api_pid, "0")
    assert guest.run("cat /etc/cee/cee.conf") == settings
    assert result(guest, queued, key)["stdout"] == "after\n"
    assert record(guest, done)["result"]["stdout"] == "before\n"


def test_removal_keeps_the_data(guest):
    job = submit(guest, "echo kept")
    result(guest, job)
    guest.run(f"{APT} remove cee cee-api cee-worker cee-common")
    assert guest.run("ls /etc/nginx/conf.d; pgrep -u cee", check=False) == ""
    assert guest.run(NEIGHBOURS) == guest.neighbours

    guest.run(f"{APT} -o Dpkg::Options::=--force-confold install /srv/next/*.deb")
    await_ready(guest)
    assert record(guest, job)["result"]["stdout"] == "kept\n"


def test_a_purge_leaves_nothing(guest):
    purge(guest)
    left = guest.run("find /etc /run /usr/share /usr/lib/systemd /var/lib /var/log -xdev "
                     "-maxdepth 4 -name 'cee*' ! -path '/var/lib/docker/*'; pgrep -u cee",
                     check=False)
    assert left == ""
    assert guest.run(f"nginx -tq; {NEIGHBOURS}") == guest.neighbours
    assert guest.run("ss -Hltn 'sport = :8080'") == ""


def test_each_tier_installs_alone(guest):
    guest.run(f"{APT} install /srv/today/cee-{{common,worker}}_*.deb")
    assert guest.run("systemctl is-active cee-worker; ls /etc/nginx/conf.d") == "active"

    guest.run(f"{APT} purge cee-worker && {APT} install /srv/today/cee-api_*.deb")
    assert call(guest, "/health") == "OK"
    assert guest.run("systemctl is-active cee-worker", check=False) == "inactive"
    guest.run(f"{APT} purge cee-api cee-common")
