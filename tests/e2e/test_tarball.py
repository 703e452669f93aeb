"""The release tarball, installed by ./configure && make && make install."""

import os
import shutil
import subprocess

import pytest

from harness import engine as engine_module
from harness.engine import ROOT, cee
from harness.host import open_folder

pytestmark = pytest.mark.full


def test_the_installed_engine_runs_without_its_sources(start_engine, monkeypatch):
    name = cee("--version").stdout.strip().replace(" ", "-")
    with open_folder() as folder:
        prefix = folder / "usr"
        subprocess.run(["make", "-s", "-C", ROOT / "build", "dist"], check=True)
        subprocess.run(["tar", "-C", folder, "-xf", ROOT / "build" / f"{name}.tar.gz"], check=True)
        subprocess.run(f"./configure -q --prefix={prefix} CFLAGS=-O0 && make -s -j{os.cpu_count()}"
                       " && make -s install", shell=True, cwd=folder / name, check=True)
        shutil.rmtree(folder / name)

        monkeypatch.setattr(engine_module, "CEE", prefix / "bin" / "cee")
        engine = start_engine()
        assert engine.run(language="python", code="print(6 * 7)")["stdout"] == "42\n"
        assert engine.get("/playground/").status_code == 200
        assert "No faults" in engine.cee("doctor").stdout
        assert os.path.samefile(f"/proc/{engine.pid('worker')}/exe", prefix / "bin" / "cee")
        engine.stop()
