"""Acting on the host as the engine's own account, and small disks."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from harness.engine import service_account


def as_service(script, *args, check=True, stdin=""):
    """Runs a shell script as the account of the unprivileged parts."""
    account = service_account()
    done = subprocess.run(["sh", "-ec", script, "sh", *map(str, args)], user=account.pw_uid,
                          group=account.pw_gid, extra_groups=[], cwd="/", input=stdin,
                          capture_output=True, text=True, timeout=60)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@contextlib.contextmanager
def open_folder():
    """A temporary folder that the account can enter, as pytest's are not."""
    with tempfile.TemporaryDirectory(prefix="cee-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@contextlib.contextmanager
def small_disk(megabytes):
    with open_folder() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "tmpfs",
                        folder], check=True)
        try:
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    """Takes every free byte of a small disk, and returns the file that holds them."""
    assert os.path.ismount(disk)
    with open(disk / "filler", "ab", buffering=0) as filler, contextlib.suppress(OSError):
        while True:
            filler.write(b"x" * (1 << 20))
    assert os.statvfs(disk).f_bavail == 0
    return disk / "filler"
