"""What is particular to the native backend. These choose it whatever the environment says."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from harness.control import docker
from harness.engine import cee, shipped_languages, write_languages
from harness.hostile import start_live
from harness.needs import require_stack
from harness.processes import marked_processes, new_mark
from harness.wait import wait_for

BASH = shipped_languages("bash")["bash"] | {"timeout_ms": 60000}
LINGER = "id -u; sleep 60"


@pytest.fixture(scope="module")
def image():
    """A name for the Bash image that only this module uses."""
    require_stack()
    name = f"example.test:5000/cee-{uuid.uuid4().hex[:12]}:1"
    docker("tag", BASH["image"], name)
    yield name
    docker("rmi", name)


def export(image, roots):
    config = write_languages(roots.parent, {"bash": BASH | {"image": image}})
    cee("images", "export", "bash", LANGUAGES_CONFIG=config, NATIVE_ROOTFS_DIR=roots)


@pytest.fixture(scope="module")
def exported(image, tmp_path_factory):
    roots = tmp_path_factory.mktemp("exported") / "roots"
    export(image, roots)
    return roots


@pytest.fixture
def roots(exported, tmp_path):
    """A copy of the export in another place, as on another host."""
    subprocess.run(["cp", "--archive", "--link", exported, tmp_path / "roots"], check=True)
    return tmp_path / "roots"


@pytest.fixture
def start_native(start_engine, image, roots):
    def start(**options):
        return start_engine(languages={"bash": BASH | {"image": image}}, SANDBOX_BACKEND="native",
                            NATIVE_ROOTFS_DIR=roots, DOCKER_HOST=f"unix://{roots}/no-docker",
                            MAX_WORKERS=2, **options)
    return start


def manifest_path(roots):
    return next(roots.glob("*/manifest.json"))


def rewrite_manifest(roots, **changes):
    path = manifest_path(roots)
    manifest = json.loads(path.read_text())
    path.with_name("new").write_text(json.dumps(manifest | changes))
    path.with_name("new").replace(path)


def groups_of(launcher):
    """The control groups of a launcher's sandboxes."""
    return [name for _, folders, _ in os.walk("/sys/fs/cgroup") for name in folders
            if name.startswith("cee.") and f".{launcher.pid}-" in name]


def start_bash(engine, code, *args):
    return start_live(engine, code, *args, language="bash")


def test_pulling_at_start_is_said_to_have_no_effect(start_engine):
    assert "PRE_PULL_* have no effect" in start_engine(
        SANDBOX_BACKEND="native", PRE_PULL_IMAGES=True).log()


def test_an_export_keeps_the_image_but_nothing_privileged(image, exported):
    details = json.loads(docker("image", "inspect", image))[0]
    assert json.loads(manifest_path(exported).read_text()) == {
        "format": 1, "image": image, "id": details["Id"], "env": details["Config"]["Env"],
        "version": details["Config"]["Labels"]["cee.version"]}
    root, = exported.glob("*/*/root")
    assert (root / "usr/bin/su").exists() and root.parent.stat().st_mode & 0o77 == 0
    special = ["find", root, "-type", "f", "-perm", "/6000", "-o", "-type", "b,c"]
    assert subprocess.run(special, capture_output=True, check=True).stdout == b""


def test_an_export_has_every_name_time_and_link_of_the_image(tmp_path):
    name = f"cee-{uuid.uuid4().hex[:12]}:latest"
    docker("build", "--network=none", "--tag", name, "-", stdin=f"""FROM {BASH["image"]}
        USER root
        RUN mkdir /odd && cd /odd && echo a >é && ln é hard && ln -s /etc/passwd soft && \\
            echo b >"$(printf 'not\\377utf8')" && echo c >$(printf %0200d 0) && touch -d @1000 é
        """.encode())
    try:
        export(name, tmp_path / "roots")
    finally:
        docker("rmi", name)
    odd, = tmp_path.glob("roots/*/*/root/odd")
    assert set(os.listdir(os.fsencode(odd))) == {
        "é".encode(), b"hard", b"soft", b"not\xffutf8", b"0" * 200}
    assert ((odd / "hard").stat().st_nlink, (odd / "hard").stat().st_mtime) == (2, 1000)
    assert os.readlink(odd / "soft") == "/etc/passwd"


def test_a_copied_root_runs_jobs_without_docker(start_native, roots):
    engine = start_native()
    code = 'echo "$TZ $(id -un):$(id -gn) $(hostname)"; getent hosts localhost; cat /proc/mounts'
    said = engine.run(language="bash", code=code)["stdout"]
    assert said.startswith("Etc/UTC nobody:nogroup sandbox\n") and "localhost" in said
    assert " overlay " in said and str(roots) not in said


def test_every_namespace_is_new_and_proc_is_masked(start_native):
    kinds = ("pid", "mnt", "net", "ipc", "uts", "cgroup")
    engine = start_native()
    links = engine.run(language="bash", code='cd /proc/self/ns; readlink "$@"', args=kinds)
    assert len(links["stdout"].split()) == len(kinds)
    assert not set(links["stdout"].split()) & {os.readlink(f"/proc/self/ns/{k}") for k in kinds}
    assert Path("/proc/cmdline").read_text()
    masked = engine.run(language="bash", code="cat /proc/{cmdline,kallsyms,keys}; ls /sys")
    assert (masked["verdict"], masked["stdout"]) == ("ok", "")


def test_running_jobs_share_no_uid_even_across_instances(start_native):
    # The second has pids of its own, as it would in a container.
    apart = start_native(prefix=["unshare", "--pid", "--mount-proc", "--kill-child=TERM"])
    engines = [start_native(), apart]
    try:
        uids = {int(start_bash(engine, LINGER)[1]) for engine in engines for _ in range(2)}
    finally:
        server = apart.processes()[0]  # unshare itself ignores the signal that stops an engine
        server.terminate()
        server.wait(timeout=60)
    assert len(uids) == 4
    assert all(0 <= uid - 1900000000 < 1 << 20 for uid in uids)


def test_a_dead_launcher_leaves_nothing(start_native):
    engine, mark = start_native(), new_mark()
    job_id, _ = start_bash(engine, LINGER + "; :", mark)
    launcher, = engine.processes("cee-launcher")
    first = marked_processes(mark)
    assert first and groups_of(launcher)
    launcher.kill()
    wait_for(lambda: not set(first) & set(marked_processes(mark)), "the job to die with it")
    wait_for(lambda: not groups_of(launcher), "its control groups to be swept")
    engine.delete(f"/jobs/{job_id}")
    assert engine.run(language="bash", code="echo again")["stdout"] == "again\n"

    successor, = engine.processes("cee-launcher")
    engine.stop()
    assert not groups_of(successor)


def test_an_export_spares_the_root_that_a_job_runs_from(start_native, image, roots):
    old = next(roots.glob("*/*/root")).parent.rename(manifest_path(roots).with_name("0" * 64))
    rewrite_manifest(roots, id="sha256:" + "0" * 64)
    engine = start_native(WARM_POOL_ENABLED=False)
    start_bash(engine, LINGER)
    export(image, roots)
    assert old.exists() and len(list(roots.glob("*/*/root"))) == 2
    assert engine.run(language="bash", code="echo new")["stdout"] == "new\n"
    engine.stop()
    export(image, roots)
    assert not old.exists()


@pytest.mark.parametrize("damage, cause", [
    (lambda roots: rewrite_manifest(roots, format=2), "its format is 2"),
    (lambda roots: rewrite_manifest(roots, id="sha256:../.."), "not an image id"),
    (lambda roots: shutil.rmtree(next(roots.glob("*/*/root"))), "cee images export"),
    (shutil.rmtree, "cee images export"),
], ids=["format", "id", "files", "missing"])
def test_a_damaged_root_is_named(image, roots, tmp_path, damage, cause):
    config = write_languages(tmp_path, {"bash": BASH | {"image": image}})
    damage(roots)
    done = cee("verify", check=False, SANDBOX_BACKEND="native", NATIVE_ROOTFS_DIR=roots,
               LANGUAGES_CONFIG=config, CEE_STATE_DIR=tmp_path)
    assert done.returncode == 1 and cause in done.stdout


@pytest.mark.parametrize("capability, step", [
    ("mknod", "make the devices"), ("net_admin", "bring up the loopback"),
    ("setpcap", "empty the bounding set")])
def test_a_job_does_not_run_if_a_step_fails(start_native, capability, step):
    engine = start_native(prefix=["setpriv", f"--bounding-set=-{capability}"], MAX_ATTEMPTS=1)
    job_id = engine.submit(language="bash", code="echo ran")
    wait_for(lambda: not engine.answers("/ready"), engine.log)
    [worker] = engine.get_json("/dashboard/stats")["workers"]
    assert step in worker["withdrawn_languages"]["bash"]
    assert engine.metrics()['cee_language_withdrawals{language="bash"}'] == 1
    assert engine.wait_status(job_id, "queued")["attempts"] == 0
