"""Faults of the host around a sandbox: a start that hangs, a loss of power, a kill from outside."""

import contextlib
import filecmp
import json
import os
import shutil
import subprocess

import pytest

from harness.control import containers_of, docker
from harness.engine import RUNC, cee, shipped_languages, write_languages
from harness.hostile import start_live
from harness.images import bare_image, shell_language
from harness.needs import require_gvisor, require_stack
from harness.patient import patient_languages
from harness.preload import launcher_fault
from harness.wait import wait_for


def test_a_native_sandbox_that_hangs_as_it_starts_is_given_up(tmp_path):
    require_stack()
    done = cee("verify", check=False, timeout=120, SANDBOX_BACKEND="native", CEE_STATE_DIR=tmp_path,
               LANGUAGES_CONFIG=write_languages(tmp_path, shipped_languages("bash")),
               DOCKER_CALL_TIMEOUT_MS=500, **launcher_fault(tmp_path, "FAULT_HUNG_START"))
    assert done.returncode == 1 and "the sandbox did not start" in done.stdout


@contextlib.contextmanager
def mounted(disk):
    folder = disk.with_suffix(".mounted")
    folder.mkdir()
    if subprocess.run(["mount", "-o", "loop", disk, folder]).returncode != 0:
        pytest.skip("this host cannot mount a file as a disk")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.slow
def test_an_export_survives_a_loss_of_power(tmp_path):
    """A copy of the disk holds only what has been written to it."""
    require_stack()
    disk, after = tmp_path / "disk", tmp_path / "after"
    subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", disk, "32M"], check=True)
    with bare_image() as image, mounted(disk) as roots:
        config = write_languages(tmp_path, {"shell": shell_language(image)})
        cee("images", "export", "shell", LANGUAGES_CONFIG=config, NATIVE_ROOTFS_DIR=roots)
        # Any program's fsync commits the journal, with the names of everyone's new files.
        with open(roots / "other", "w") as other:
            os.fsync(other.fileno())
        shutil.copy(disk, after)
    with mounted(after) as roots:
        [manifest], [root] = roots.glob("*/manifest.json"), roots.glob("*/*/root")
        assert filecmp.cmp(root / "bin/sh", "/bin/sh", shallow=False)
        assert json.loads(manifest.read_text())["image"] == image


@pytest.mark.slow
def test_a_gvisor_sandbox_that_docker_kills_is_not_out_of_memory(start_engine):
    require_gvisor()
    engine = start_engine(languages=patient_languages("bash"), WARM_POOL_ENABLED=False,
                          **RUNC | dict(DOCKER_RUNTIME="runsc"))
    job_id, _ = start_live(engine, "echo started; sleep 600", language="bash")
    docker("kill", *containers_of(engine, "status=running"), check=False)
    record = wait_for(lambda: ((now := engine.record(job_id))["attempts"] > 1 or now.get("result"))
                      and now, "a second attempt")
    assert not record.get("result"), record
    engine.delete(f"/jobs/{job_id}")

    hog = engine.run(language="bash", code="head -c 200M /dev/zero | tail", memory_mb=32)
    assert (hog["verdict"], engine.record(hog["id"])["attempts"]) == ("oom", 1)
