"""One guest for all of these tests. Each file leaves it without cee."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.engine import ROOT
from harness.guest import Guest
from harness.guest_engine import NEIGHBOURS


def repack_as_newer(package, folder):
    tree = folder / "tree"
    subprocess.run(["dpkg-deb", "--raw-extract", package, tree], check=True)
    control = tree / "DEBIAN" / "control"
    version = re.search(r"^Version: (.*)", control.read_text(), re.MULTILINE)[1]
    control.write_text(control.read_text().replace(version, f"{version}+next"))
    # As a new release would, so that dpkg must choose between it and the operator's file.
    if (tree / "etc/cee/cee.conf").exists():
        with (tree / "etc/cee/cee.conf").open("a") as settings:
            settings.write("# A new remark.\n")
    subprocess.run(["dpkg-deb", "-Zgzip", "--build", tree, folder / package.name], check=True)
    shutil.rmtree(tree)


@pytest.fixture(scope="session")
def guest():
    with tempfile.TemporaryDirectory(prefix="cee-guest-") as name:
        work = Path(name)
        for folder in ("today", "next"):
            (work / folder).mkdir()
        for package in (ROOT / "build" / "packages").glob("*.deb"):
            shutil.copy(package, work / "today")
            repack_as_newer(package, work / "next")
        subprocess.run(["tar", "-cf", work / "debs.tar", "-C", work, "today", "next",
                        "-C", os.environ["CEE_GUEST_DIR"], "0be0a1b"], check=True)
        subprocess.run(["docker", "save", "-o", work / "image.tar", "cee-bash:latest"], check=True)
        host = Guest(Path(os.environ["CEE_GUEST_DIR"]), work,
                     [work / "debs.tar", work / "image.tar"])
        try:
            host.await_boot()
            host.run("tar -C /srv -xf /dev/vdb && docker load </dev/vdc")
            host.neighbours = host.run(NEIGHBOURS)
            yield host
        finally:
            host.close()


@pytest.fixture(autouse=True)
def journal(guest):
    """Shown when a test fails."""
    yield
    print(guest.run("journalctl --no-pager -o cat -n 60 -u 'cee*'", check=False))
