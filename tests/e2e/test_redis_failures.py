"""When the private Redis dies, the log and the doctor say why, and their steps repair it."""

import contextlib
import json
import re
import subprocess

import pytest

from harness.disk import SmallDisk
from harness.engine import CEE, cee, environment, free_port, service_account
from harness.host import as_service, open_folder
from harness.needs import require_stack
from harness.wait import wait_for

DISK_FULL = "No space left on device|Short write"
DAMAGED = "Bad file format reading the append only file"


def error_in(log, words):
    """The message of an error line that has these words."""
    lines = (json.loads(line) for line in log.split("\n")[:-1] if line.startswith("{"))
    return next((line["msg"] for line in lines
                 if line["level"] == "error" and re.search(words, line["msg"])), None)


def doctor_on_redis(settings):
    """Its label, finding and remedy."""
    said = cee("doctor", check=False, **settings).stdout
    found = re.search(r"^(FAIL|warn) +redis +(.*)\n +remedy: +(.*)", said, re.MULTILINE)
    assert found, said
    return found.groups()


def send(state_dir, *command, value=None):
    return subprocess.run(
        ["redis-cli", "-s", state_dir / "redis.sock", *(["-x"] if value else []), *command],
        input=value or "", capture_output=True, text=True, timeout=60).stdout.strip()


def append_zeros(state_dir):
    file = max(state_dir.glob("redis/appendonlydir/*.incr.aof"),
               default=state_dir / "redis/appendonly.aof")
    with file.open("ab") as stream:
        stream.write(bytes(4096))


def follow(remedy):
    commands = re.findall("`(.*?)`", remedy)
    assert len(commands) == 2 and f"As the user {service_account().pw_name}," in remedy
    for command in commands:
        as_service(command, stdin="y\n")


def accept_jobs(engine):
    return {engine.submit(language="bash", code=f"echo {n}"): f"{n}\n" for n in range(3)}


def assert_jobs_run(engine, jobs):
    engine.stop()
    engine.settings["APP_MODE"] = "both"
    engine.start()
    assert {job: engine.result(job)["stdout"] for job in jobs} == jobs
    engine.stop()


@pytest.fixture
def disk():
    require_stack()
    with SmallDisk(96) as made:
        yield made


@pytest.mark.slow
def test_a_full_disk_is_named_in_a_log_on_that_disk(disk, start_engine):
    engine = start_engine(APP_MODE="api", CEE_STATE_DIR=disk.state, MAX_LOG_MB=1,
                          options=["--write-log"])
    jobs = accept_jobs(engine)
    log = engine.state_dir / "serve.log"
    disk.fill_completely()
    assert send(engine.state_dir, "SET", "large", value="x" * 100000) != "OK"
    logged = wait_for(lambda: error_in(log.read_text(), DISK_FULL), log.read_text)
    assert "free some space" in logged

    # Often enough to pass the end of the log's last page, which even a full disk leaves it.
    def dies_again():
        send(engine.state_dir, "SET", "large", value="x" * 100000)
        return log.stat().st_size > size + 4096
    size = log.stat().st_size
    wait_for(dies_again, log.read_text)

    disk.empty()
    wait_for(lambda: send(engine.state_dir, "SET", "small", "1") == "OK", log.read_text)
    assert_jobs_run(engine, jobs)


@pytest.mark.slow
def test_zeros_at_the_end_of_the_file_are_named_and_repaired(start_engine):
    engine = start_engine(APP_MODE="api")
    jobs = accept_jobs(engine)
    engine.stop()
    assert "start cee serve" in doctor_on_redis(engine.settings)[2]

    append_zeros(engine.state_dir)
    engine.start(wait=False)
    logged = wait_for(lambda: error_in(engine.log(), DAMAGED), engine.log)
    engine.stop()
    label, finding, remedy = doctor_on_redis(engine.settings)
    assert label == "FAIL" and DAMAGED in finding and remedy in logged

    follow(remedy)
    assert_jobs_run(engine, jobs)
    wait_for(lambda: DAMAGED not in (engine.state_dir / "redis/last-exit").read_text())


class Unit:
    """`cee redis` as its systemd unit runs it: as the account, with a pipe for a log."""

    def __init__(self, folder, state_dir):
        self.state_dir = state_dir
        self.settings = {"CEE_STATE_DIR": state_dir, "APP_MODE": "api"}
        self.program = folder / "cee"
        self.program.write_bytes(CEE.read_bytes())
        self.program.chmod(0o755)
        state_dir.mkdir()
        subprocess.run(["chown", f"{service_account().pw_name}:", state_dir], check=True)

    @contextlib.contextmanager
    def running(self):
        account = service_account()
        with subprocess.Popen([self.program, "redis"], env=environment(**self.settings),
                              user=account.pw_uid, group=account.pw_gid, extra_groups=[], cwd="/",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as redis:
            try:
                wait_for(lambda: redis.poll() is not None or send(self.state_dir, "PING") == "PONG")
                yield redis
            finally:
                redis.terminate()
                if not redis.stdout.closed:
                    redis.communicate(timeout=60)


def test_the_unit_says_why_as_well(disk):
    with open_folder() as folder:
        unit = Unit(folder, disk.path / "a state")
        settings = unit.settings | {"PORT": free_port()}
        with unit.running() as redis:
            assert send(unit.state_dir, "SET", "kept", "yes") == "OK"
            disk.fill_completely()
            send(unit.state_dir, "SET", "large", value="x" * 100000)
            logged = error_in(redis.communicate(timeout=60)[0], DISK_FULL)
        label, finding, remedy = doctor_on_redis(settings)
        assert label == "FAIL" and re.search(DISK_FULL, finding) and remedy in logged
        disk.empty()

        append_zeros(unit.state_dir)
        with unit.running() as redis:
            logged = error_in(redis.communicate(timeout=60)[0], DAMAGED)
        follow(logged)

        unfinished = unit.state_dir / "redis/temp-rewriteaof-1.aof"
        as_service('echo data >"$1"', unfinished)
        with unit.running():
            assert send(unit.state_dir, "GET", "kept") == "yes"
            assert not unfinished.exists()
