"""What is peculiar to the Docker backend: gVisor, a launcher that is not root, odd images."""

import contextlib
import glob
import os
import shutil
import tempfile
from pathlib import Path

import pytest

import harness.engine
from harness.control import containers_of, docker, docker_host
from harness.engine import CEE, ROOT, RUNC, service_account
from harness.images import shell_language, unique_name
from harness.needs import require_gvisor
from harness.patient import patient_languages
from harness.wait import wait_for

DOCKER = RUNC | dict(WARM_POOL_ENABLED=False)
HOG = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    printf("%s\n", argv[1]);
    long bytes = atol(argv[1]) << 20;
    volatile char *memory = malloc(bytes);
    for (long at = 0; at < bytes; at += 4096) memory[at] = 1;
}
"""


def assert_tests_outlive_an_oom(engine):
    """The limit must have been lowered, too: the compiler's would let 100 MiB pass."""
    result = engine.run(language="c", code=HOG, memory_mb=32,
                        tests=[{"args": [mib]} for mib in ("100", "20")])
    assert [(test["verdict"], test["stdout"]) for test in result["tests"]] == [
        ("oom", "100\n"), ("ok", "20\n")]
    assert 19 << 20 < result["tests"][1]["memory_used_bytes"] < 30 << 20
    assert engine.record(result["id"])["attempts"] == 1


@pytest.mark.slow
def test_gvisor_really_runs_the_job(start_engine):
    require_gvisor()
    engine = start_engine(languages=patient_languages("c", "bash"),
                          **DOCKER | dict(DOCKER_RUNTIME="runsc"))
    result = engine.run(language="bash", code="uname -r")
    assert result["verdict"] == "ok", result
    assert result["stdout"].strip() not in ("", os.uname().release)
    assert_tests_outlive_an_oom(engine)


@pytest.mark.slow
def test_a_flood_that_crashes_gvisor_is_the_programs_fault(start_engine):
    """By itself that is rare, so the test leaves gVisor's kernel few threads of the host."""
    require_gvisor()
    engine = start_engine(languages=patient_languages("python"),
                          **DOCKER | dict(DOCKER_RUNTIME="runsc"))
    flood = """
import contextlib, os, sys, time
print("started", flush=True)
while sys.argv[1] == "flood":
    time.sleep(0.3)
    with contextlib.suppress(OSError):
        os.fork()
"""
    job_id = engine.submit(language="python", code=flood, live=True,
                           tests=[{"args": ["flood"]}, {"args": ["end"]}])
    with contextlib.closing(engine.events(job_id)) as events:
        assert any(event.name == "stdout" for event in events)
    [container] = containers_of(engine)
    [limit] = glob.glob(f"/sys/fs/cgroup/**/*{container}*/pids.max", recursive=True)
    Path(limit).write_text("60")

    result = engine.result(job_id)
    assert [test["verdict"] for test in result["tests"]] == ["runtime_error", "ok"]
    assert result["stdout"] == "started\n" and engine.record(job_id)["attempts"] == 1


def test_a_runtime_that_is_not_registered_stops_the_worker(start_engine):
    engine = start_engine(wait=False, **DOCKER | dict(DOCKER_RUNTIME="absent"))
    wait_for(lambda: engine.process.poll() is not None, engine.log)
    assert engine.process.returncode != 0
    assert "DOCKER_RUNTIME is absent, but Docker has no such runtime" in engine.log()


def test_a_remote_daemon_is_refused(start_engine):
    engine = start_engine(wait=False, **DOCKER | dict(DOCKER_HOST="tcp://127.0.0.1:1"))
    wait_for(lambda: engine.process.poll() is not None, engine.log)
    assert "DOCKER_HOST must be unix://" in engine.log()


@pytest.fixture
def unprivileged(monkeypatch):
    """Engine's arguments for an account whose only right is Docker's socket."""
    socket = docker_host().removeprefix("unix://")
    account = service_account()
    with tempfile.TemporaryDirectory() as name:
        # The checkout may be closed to that account.
        folder = Path(name)
        os.chown(folder, account.pw_uid, account.pw_gid)
        for program in CEE, CEE.with_name("cee-launcher"), CEE.with_name("cee-supervisor"):
            shutil.copy(program, folder)
        (folder / "images").mkdir()
        shutil.copy(ROOT / "images/hosts", folder / "images")
        shutil.copytree(ROOT / "compatible", folder / "compatible")
        (folder / ".source-tree").symlink_to(folder)
        monkeypatch.setattr(harness.engine, "CEE", folder / CEE.name)
        yield dict(CEE_STATE_DIR=folder / "state", DOCKER_HOST=f"unix://{socket}", prefix=[
            "setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}",
            f"--groups={os.stat(socket).st_gid}"])


@pytest.mark.parametrize("runtime", ["runc", "runsc"])
@pytest.mark.slow
def test_limits_hold_when_only_the_daemon_may_set_them(unprivileged, start_engine, runtime):
    if runtime == "runsc":
        require_gvisor()
    engine = start_engine(languages=patient_languages("c"),
                          **DOCKER | dict(DOCKER_RUNTIME=runtime) | unprivileged)
    assert_tests_outlive_an_oom(engine)


def test_an_images_user_entry_point_and_volumes_do_not_count(start_engine):
    image = f"cee-{unique_name()}"
    base = docker("create", "--pull=never", "cee-bash:latest", "true").strip()
    changes = "USER root", "ENV KEPT=yes", 'ENTRYPOINT ["false"]', "VOLUME /var/tmp /tmp"
    docker("commit", *(f"--change={change}" for change in changes), base, image)
    docker("rm", base)
    try:
        engine = start_engine(languages={"shell": shell_language(image)}, **DOCKER)
        result = engine.run(language="shell", code="id -un; echo $KEPT; touch /tmp/a /var/tmp/b")
        assert result["stdout"] == "nobody\nyes\n"
        assert result["stderr"] == "touch: cannot touch '/var/tmp/b': Read-only file system\n"
        engine.stop()
    finally:
        docker("rmi", "--force", image)


@pytest.mark.parametrize("options, cause", [
    (["--security-opt=no-new-privileges"], "runs as root"),
    (["--user=65534"], "lacks no-new-privileges"),
    (["--user=65534", "--security-opt=no-new-privileges", "--security-opt=seccomp=unconfined"],
     "no seccomp filter"),
], ids=["root", "privileges", "seccomp"])
def test_the_supervisor_serves_no_job_in_a_container_that_lacks_a_protection(options, cause):
    said = docker("run", "--rm", "--pull=never", "--network=none", *options,
                  "--entrypoint=/supervisor",
                  f"--volume={CEE.with_name('cee-supervisor')}:/supervisor:ro", "cee-bash:latest",
                  check=False)
    assert said.startswith("F") and cause in said
