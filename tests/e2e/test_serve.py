"""`cee serve` as the master of its parts."""

import contextlib
import json
import signal
import socket
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from harness.api import OPERATOR_KEY
from harness.engine import free_port, service_account
from harness.processes import network_sockets, proc_status
from harness.wait import wait_for

PARTS = ("nginx", "redis", "api", "worker")


def all_gone(processes):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return not any(map(is_alive, processes))


def pid_files(engine):
    return {path.stem for path in engine.state_dir.glob("*.pid")}


def test_redis_is_durable_and_closed_to_others(engine):
    assert engine.redis("CONFIG", "GET", "append*")["appendonly"] == "yes"
    assert engine.redis("CONFIG", "GET", "append*")["appendfsync"] == "always"
    assert network_sockets(psutil.Process(engine.pid("redis"))) == []
    assert stat.S_IMODE((engine.state_dir / "redis.sock").stat().st_mode) == 0o600
    assert stat.S_IMODE((engine.state_dir / "redis").stat().st_mode) == 0o700


@pytest.mark.parametrize("part", ["nginx", "redis"])
def test_the_servers_hold_no_privilege(engine, part):
    account = service_account()
    process = psutil.Process(engine.pid(part))
    assert set(process.uids()) == {account.pw_uid}
    assert set(process.gids()) == {account.pw_gid}


def test_each_killed_part_is_replaced(start_engine):
    engine = start_engine()
    for part in PARTS:
        old = psutil.Process(engine.pid(part))
        family = [old, *old.children(recursive=True)]
        old.kill()
        wait_for(lambda: engine.pid(part) != old.pid, f"another {part}")
        wait_for(lambda: all_gone(family), f"the children of {part} to end")
        engine.wait_until_answers("/ready")
        assert engine.run(language="bash", code=f"echo {part}")["stdout"] == f"{part}\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_delivers_the_running_job_and_leaves_nothing(start_engine, number):
    engine = start_engine(SHUTDOWN_GRACE_MS=60000)
    job = engine.submit(language="bash", code="sleep 1; echo finished")
    events = engine.events(job)
    next(events)
    engine.wait_status(job, "running", "completed")
    processes = engine.processes()
    engine.process.send_signal(number)
    assert list(events)[-1].data["stdout"] == "finished\n"
    assert engine.process.wait(120) == 0
    assert all_gone(processes)
    assert pid_files(engine) == set()


def test_a_killed_master_takes_its_parts_along_and_loses_no_job(start_engine):
    engine = start_engine(APP_MODE="api")
    job = engine.submit(language="bash", code="echo kept")
    processes = engine.processes()
    engine.process.kill()
    engine.process.wait()
    wait_for(lambda: all_gone(processes), "the parts to end")
    engine.settings["APP_MODE"] = "both"
    assert engine.start().result(job)["stdout"] == "kept\n"


def test_app_mode_chooses_the_parts(start_engine):
    front = start_engine(APP_MODE="api")
    back = start_engine(APP_MODE="worker", REDIS_URL=front.redis_url)
    front.wait_until_answers("/ready")
    assert front.run(language="bash", code="echo apart")["stdout"] == "apart\n"
    assert pid_files(front) == {"serve", "nginx", "api", "redis"}
    assert pid_files(back) == {"serve", "worker"}


def test_nginx_is_not_root_even_on_a_low_port(start_engine):
    # In a network of its own, where port 80 is free and a key may open it on every address.
    apart = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    engine = start_engine(wait=False, APP_MODE="api", PORT=80, API_KEYS=OPERATOR_KEY,
                          LISTEN_ADDRESS=None, prefix=apart)
    master = psutil.Process(engine.pid("nginx"))
    wait_for(lambda: len(master.children()) == 2, engine.log)
    assert " 00000000:0050 " in Path(f"/proc/{master.pid}/net/tcp").read_text()
    for held in map(proc_status, [master, *master.children()]):
        assert "0" not in held["Uid"] and held["Groups"] == [] and int(held["CapPrm"][0], 16) == 0
    # Each worker has a socket of its own, and the kernel picks one for each connection.
    answers = subprocess.run(
        ["nsenter", f"--net=/proc/{master.pid}/ns/net", "curl", "--silent", "--noproxy", "*",
         "--max-time", "60", "--header", "Connection: close", "http://127.0.0.1/health?[1-16]"],
        capture_output=True, text=True, check=True).stdout
    assert answers.count("OK") == 16


def refusal(engine, **settings):
    done = engine.cee("serve", check=False, timeout=60, **settings)
    assert done.returncode != 0
    return done.stderr


def test_a_state_folder_in_use_is_refused(engine):
    pids = [engine.pid(part) for part in PARTS]
    assert f"in use by another cee serve (pid {engine.process.pid})" in refusal(
        engine, PORT=free_port())
    assert [engine.pid(part) for part in PARTS] == pids
    assert engine.answers("/ready")


def test_a_second_redis_is_kept_off_the_data(engine):
    done = engine.cee("redis", check=False, timeout=60)
    assert done.returncode == 78 and "in use by another Redis" in done.stderr
    assert engine.redis("PING") == "PONG"


def test_a_port_in_use_is_refused(engine):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        message = refusal(engine, PORT=port, CEE_STATE_DIR=engine.folder / "second")
    assert f"port {port} on 127.0.0.1 is already in use" in message


def test_of_two_that_start_together_one_gets_the_port(start_engine):
    port = free_port()
    pair = [start_engine(wait=False, APP_MODE="api", PORT=port) for _ in range(2)]
    loser = wait_for(lambda: next((e for e in pair if e.process.poll() is not None), None))
    assert "already in use" in loser.log()
    pair.remove(loser)
    pair[0].wait_until_answers("/health")


def test_unfit_state_folders_are_refused(engine):
    (engine.folder / "closed").mkdir(mode=0o700)
    (engine.folder / "open").mkdir()
    (engine.folder / "open").chmod(0o777)
    (engine.folder / "file").touch()
    for name, cause in [("closed/state", "is closed to it"), ("open", "anyone may write"),
                        ("file", "CEE_STATE_DIR"), ("x" * 100, "too long a path")]:
        assert cause in refusal(engine, PORT=free_port(), CEE_STATE_DIR=engine.folder / name)


def test_a_part_that_cannot_run_stops_the_whole(engine):
    (engine.folder / "bad.json").write_text("{")
    assert "bad.json" in refusal(engine, PORT=free_port(), CEE_STATE_DIR=engine.folder / "third",
                                 LANGUAGES_CONFIG=engine.folder / "bad.json")


def test_logs_are_json_lines_that_name_the_job_and_its_worker(start_engine):
    engine = start_engine()
    job_id = engine.run(language="bash", code="true")["id"]
    worker_id = engine.record(job_id)["worker_id"]
    engine.stop()
    lines = [json.loads(line) for line in engine.log().splitlines()]
    assert any(line.get("job_id") == job_id and line.get("worker_id") == worker_id
               for line in lines)
