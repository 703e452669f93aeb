"""
Private copies of images, which a test may damage and mend while a worker runs on them.

    with PrivateImages() as images:
        image = images.copy("cee-bash:latest")
        start_engine(languages={"bash": BASH | {"image": image.name}}, **images.settings)
        image.damage("shell")
        image.mend()

A native root is damaged in place. A Docker image cannot be, so its name moves to a damaged one,
which a worker notices within a few seconds.
"""

import ctypes
import io
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness.control import docker
from harness.engine import BACKEND, cee, default_settings, shipped_languages, write_languages
from harness.images import shell_language, unique_name

# Each is run as root inside the copy. Any other text that damage() gets is run likewise.
DAMAGE_COMMANDS = {
    "shell": "chmod a-x /bin/sh",
    "library": "rm /lib/*/libc.so.6",
}
DAMAGES = [*DAMAGE_COMMANDS, "emptied", "deleted"]


def copy_tree(source, target):
    """Without hard links, whose count would be a change to the source's files."""
    subprocess.run(["cp", "--archive", source, target], check=True)


def exchange(first, second):
    """In one step, so that a worker never finds the root missing."""
    at_cwd, rename_exchange = -100, 2
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(at_cwd, bytes(first), at_cwd, bytes(second), rename_exchange) < 0:
        raise OSError(ctypes.get_errno(), f"cannot exchange {first} and {second}")


class DockerCopy:
    def __init__(self, source):
        self.name = f"cee-{unique_name()}"
        self.source = source
        self.damaged_ids = []
        self.mend()

    def damage(self, how):
        if how == "deleted":
            docker("rmi", "--force", self.name)
        elif how == "emptied":
            archive = io.BytesIO()
            with tarfile.open(fileobj=archive, mode="w") as tar:
                tar.addfile(tarfile.TarInfo(unique_name()))
            self.damaged_ids += docker("import", "-", self.name, stdin=archive.getvalue()).split()
        else:
            container = unique_name()
            try:
                docker("run", "--name", container, "--pull=never", "--network=none", "--user=0",
                       self.source, "/bin/sh", "-c", DAMAGE_COMMANDS.get(how, how))
                self.damaged_ids += docker("commit", container, self.name).split()
            finally:
                docker("rm", "--force", container, check=False)

    def mend(self):
        docker("tag", self.source, self.name)

    def remove(self):
        docker("rmi", "--force", self.name, *self.damaged_ids, check=False)


class NativeCopy:
    def __init__(self, export, roots):
        self.name = f"cee-{unique_name()}"
        copy_tree(export, roots / self.name)
        image_id = json.loads((export / "manifest.json").read_text())["id"]
        self.pristine = export / image_id.removeprefix("sha256:") / "root"
        self.root = roots / self.name / self.pristine.relative_to(export)

    def damage(self, how):
        if how in ("emptied", "deleted"):
            shutil.rmtree(self.root)
            if how == "emptied":
                self.root.mkdir()
                self.root.chmod(0o755)
        else:
            subprocess.run(["chroot", self.root, "/bin/sh", "-c", DAMAGE_COMMANDS.get(how, how)],
                           check=True)

    def mend(self):
        other = self.root.with_name("other")
        copy_tree(self.pristine, other)
        if self.root.exists():
            exchange(other, self.root)
            shutil.rmtree(other)
        else:
            other.rename(self.root)

    def remove(self):
        """Its files go with the folder of the PrivateImages."""


class PrivateImages:
    """Stop the workers that use the copies before this closes. `settings` are for those workers."""

    def __init__(self, backend=BACKEND):
        self.native = backend == "native"
        self.folder = Path(tempfile.mkdtemp(prefix="cee-roots-"))
        self.roots = self.folder / "roots"
        self.roots.mkdir()
        runtime = os.environ.get("DOCKER_RUNTIME") if backend == BACKEND else None
        self.settings = {"SANDBOX_BACKEND": backend, "DOCKER_RUNTIME": runtime,
                         "NATIVE_ROOTFS_DIR": self.roots}
        self.copies = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for copy in self.copies:
            copy.remove()
        shutil.rmtree(self.folder)

    def copy(self, source):
        """Has the image's `name` for languages.json, damage(how) and mend()."""
        self.copies.append(
            NativeCopy(self._export(source), self.roots) if self.native else DockerCopy(source))
        return self.copies[-1]

    def _export(self, image):
        """The usual export of one of cee's own images, and a private one of any other."""
        roots = self.folder / "exports"
        if any(entry["image"] == image for entry in shipped_languages().values()):
            roots = Path(os.environ.get("NATIVE_ROOTFS_DIR")
                         or default_settings()["NATIVE_ROOTFS_DIR"])
        config = write_languages(self.folder, {"source": shell_language(image)})
        cee("images", "export", "source", LANGUAGES_CONFIG=config, NATIVE_ROOTFS_DIR=roots)
        return roots / image.replace(":", "+3A")
