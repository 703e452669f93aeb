"""Acting on the host as the engine's own account."""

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
