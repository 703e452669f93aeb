"""A small disk of a test's own, which it can fill."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path


class SmallDisk:
    """A tmpfs. `state` is the value for CEE_STATE_DIR."""

    def __init__(self, size_mb):
        self.size_mb = size_mb

    def __enter__(self):
        self.path = Path(tempfile.mkdtemp(prefix="cee-disk-"))
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={self.size_mb}m,mode=755", "tmpfs",
                        self.path], check=True)
        self.state, self.ballast = self.path / "state", self.path / "ballast"
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.path], check=True)
        self.path.rmdir()

    def free_mb(self):
        return shutil.disk_usage(self.path).free / 2**20

    def fill(self, leaving_mb):
        with self.ballast.open("ab") as ballast:
            more = int((self.free_mb() - leaving_mb) * 2**20)
            if more > 0:
                os.posix_fallocate(ballast.fileno(), ballast.tell(), more)

    def fill_completely(self):
        with self.ballast.open("ab", buffering=0) as ballast, contextlib.suppress(OSError):
            while True:
                ballast.write(b"x" * 2**20)
        assert self.free_mb() == 0

    def empty(self):
        with contextlib.suppress(FileNotFoundError):
            self.ballast.unlink()
