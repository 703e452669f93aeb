"""Outside the sandbox, each part of the engine holds no more than it needs."""

import json
import stat
import subprocess

import pytest

from harness.control import docker_host
from harness.engine import default_settings, service_account, shipped_languages
from harness.processes import network_sockets, proc_status

# All but the processes that start the others, and the launcher.
UNPRIVILEGED = ("cee-request", "cee-stream", "cee-transfer", "cee-bulk", "cee-slot",
                "cee-blob-bulk", "cee-blob-pool", "cee-interactive", "cee-heartbeat",
                "redis-server")
STRANGER = 1970000000
CONNECT = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"


def run_as(uid, gid, groups, *command):
    return subprocess.run(command, user=uid, group=gid, extra_groups=groups, cwd="/",
                          capture_output=True, text=True)


@pytest.mark.parametrize("name", UNPRIVILEGED)
def test_the_part_is_not_root(engine, name):
    processes = engine.processes(name)
    assert processes
    for held in map(proc_status, processes):
        assert "0" not in held["Uid"] + held["Gid"] + held["Groups"]
        assert int(held["CapPrm"][0], 16) == int(held["CapAmb"][0], 16) == 0
        assert held["NoNewPrivs"] == ["1"]


def test_only_the_launcher_and_the_masters_are_root(engine):
    masters = {engine.pid(part) for part in ("nginx", "api", "worker")}
    names = [process.name() for process in engine.processes()
             if 0 in process.uids() and process.pid not in masters
             and process.parent().name() != "cee-launcher"]  # a native sandbox, half built
    assert names == ["cee-launcher"]


@pytest.mark.parametrize("name", ["cee-request", "cee-stream", "cee-slot"])
def test_the_part_may_not_open_the_docker_socket(engine, name):
    path = docker_host().removeprefix("unix://")
    assert run_as(0, 0, [], "test", "-w", path).returncode == 0
    held = proc_status(engine.processes(name)[0])
    groups = [int(group) for group in held["Groups"]]
    assert run_as(int(held["Uid"][1]), int(held["Gid"][1]), groups, "test", "-w", path).returncode


@pytest.mark.parametrize("name", ["redis.sock", "request.sock", "stream.sock"])
def test_the_socket_is_closed_to_other_users(engine, name):
    def connect_as(uid, gid):
        return run_as(uid, gid, [], "/usr/bin/python3", "-c", CONNECT, engine.state_dir / name)

    own = service_account()
    assert connect_as(own.pw_uid, own.pw_gid).returncode == 0
    assert "PermissionError" in connect_as(STRANGER, STRANGER).stderr


def test_other_users_can_read_no_job(engine):
    engine.run(language="python", code="print('a private program')")
    search = ("grep", "--recursive", "--quiet", "a private program", engine.state_dir)
    assert run_as(0, 0, [], *search).returncode == 0
    assert run_as(STRANGER, STRANGER, [], *search).returncode != 0
    assert not [path for path in engine.state_dir.rglob("*")
                if not path.is_symlink() and path.stat().st_mode & stat.S_IWOTH]


def test_only_nginx_listens_on_the_network_and_only_on_loopback(engine):
    listening = {(process.name(), connection.laddr.ip) for process in engine.processes()
                 for connection in network_sockets(process) if connection.status == "LISTEN"}
    assert listening == {("nginx", "127.0.0.1")}


def test_there_is_no_default_password(engine):
    defaults = default_settings()
    assert [defaults[name] for name in ("API_KEYS", "REDIS_URL", "DATABASE_URL")] == ["", "", ""]
    assert engine.redis("CONFIG", "GET", "requirepass") == {"requirepass": ""}


@pytest.mark.backend
@pytest.mark.slow
@pytest.mark.parametrize("forged", ["request", "spec"])
def test_a_job_forged_in_redis_gets_no_more_than_its_language_allows(start_engine, tmp_path,
                                                                     forged):
    python = shipped_languages("python")["python"] | {
        "timeout_ms": 4000, "memory_mb": 64, "max_timeout_ms": 4000, "max_memory_mb": 64}
    engine = start_engine(languages={"python": python}, MAX_WORKERS=1)
    (tmp_path / "marker").write_text("the host's")
    wishes = {"timeout_ms": 600000, "memory_mb": 4096, "image": "cee-c:latest",
              "run_command": "echo forged", "mounts": [f"{tmp_path}:/mnt"], "privileged": True}

    def forged_spec(code, language, extras):
        limits = {"wall_ms": 600000, "memory_mb": 4096, "stack_mb": 8}
        files = [{"path": "solution.py", "content": [0, len(code)]}]
        spec = {"format": 1, "language": language, "limits": limits, "files": files}
        return json.dumps(spec | extras) + "\n" + code

    def forge(code, language="python", **extras):
        """Rewrites the job while it waits behind another, past every check of the API's."""
        blocker = engine.submit(language="python", code="import time; time.sleep(60)")
        engine.wait_status(blocker, "running")
        job_id = engine.submit(language="python", code="print('as submitted')")
        body = json.dumps(wishes | {"language": language, "code": code})
        assert engine.redis("SET", f"cee:request:{job_id}", body, "XX") == "OK"
        if forged == "spec":
            spec = forged_spec(code, language, extras)
            assert engine.redis("SET", f"cee:spec:{job_id}", spec, "XX") == "OK"
        else:  # as the first release stored a job
            assert engine.redis("DEL", f"cee:spec:{job_id}") == 1
        added = engine.redis("HSET", f"cee:job:{job_id}", "timeout_ms", 600000, "memory_mb", 4096)
        assert added == 0  # so these are the fields that hold its limits
        engine.delete(f"/jobs/{blocker}")
        return engine.result(job_id)

    looked = forge("import os, shutil; print(os.listdir('/mnt'), shutil.which('gcc'))")
    assert looked["stdout"] == "[] None\n"
    assert forge("held = b'x' * (256 << 20)")["verdict"] == "oom"
    assert forge("import time; time.sleep(20)")["verdict"] == "timeout"
    assert forge("print(1)", language="cee-c:latest")["verdict"] == "internal_error"
    if forged == "spec":
        assert '"mounts" is unknown' in forge("print(1)", mounts=wishes["mounts"])["error"]
