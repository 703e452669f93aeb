"""Today's cee with the files that an operator keeps from a release."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.cluster import export_bash, small
from harness.engine import ROOT, cee, default_settings, environment
from harness.needs import lacking


def test_the_settings_file_is_read_with_every_setting(samples, tmp_path):
    packaged = (samples.folder / "cee.conf").read_text()
    others = [line for line in (samples.folder / "settings.txt").read_text().splitlines()
              if not re.search(f"^{line.partition('=')[0]}=", packaged, re.MULTILINE)]
    path = tmp_path / "cee.conf"
    path.write_text(packaged + "\n".join(others).replace("PORT=8080", "PORT=8123") + "\n")
    done = cee("--config", path, "nginx", "print", SANDBOX_BACKEND=None)
    assert done.stderr == ""
    assert "listen 127.0.0.1:8123" in done.stdout and "unix:/run/cee/" in done.stdout

    # A name that had been dropped would be logged.
    path.write_text("DROPPED_SETTING=1\n")
    assert "DROPPED_SETTING" in cee("--config", path, "nginx", "print").stderr


def test_languages_keep_their_limits_as_ceilings(start_engine, samples):
    engine = start_engine(**small(languages=samples.read("languages.json")))
    job = engine.submit(language="sh", code="echo runs", timeout_ms=30000, memory_mb=1024)
    assert engine.result(job)["stdout"] == "runs\n"
    record = engine.record(job)
    assert (record["timeout_ms"], record["memory_limit_mb"]) == (5000, 128)


@pytest.mark.languages
def test_every_language_runs_its_starter(start_engine, samples):
    languages = {name: entry | {"timeout_ms": 60000, "compile_timeout_ms": 120000}
                 for name, entry in samples.read("languages.json").items() if not lacking(name)}
    engine = start_engine(languages=languages, MAX_WORKERS=2, WARM_POOL_ENABLED=False,
                          SANDBOX_BACKEND="docker")
    jobs = {name: engine.submit(
        language=name, code=(ROOT / "images" / name / "starter" / entry["filename"]).read_text())
        for name, entry in languages.items()}
    results = {name: engine.result(job) for name, job in jobs.items()}
    assert {name: result for name, result in results.items()
            if result["verdict"] != "ok" or not result["stdout"]} == {}


def test_an_exported_root_is_used_without_a_new_export(start_engine, samples):
    """The manifest is the release's. The files under it are those of today's Bash image."""
    export_bash()
    manifest = samples.read("manifest.json")
    image = "cee-bash+3Alatest"
    exported = Path(environment().get("NATIVE_ROOTFS_DIR") or
                    default_settings()["NATIVE_ROOTFS_DIR"]) / image
    digits = json.loads((exported / "manifest.json").read_text())["id"].removeprefix("sha256:")
    with tempfile.TemporaryDirectory(prefix="cee-") as temporary:
        folder = Path(temporary) / image
        folder.mkdir()
        shutil.copyfile(samples.folder / "manifest.json", folder / "manifest.json")
        (folder / manifest["id"].removeprefix("sha256:")).symlink_to(exported / digits)
        engine = start_engine(**small(NATIVE_ROOTFS_DIR=temporary))
        printed = engine.run(language="bash", code="env")["stdout"].splitlines()
        assert set(manifest["env"]) <= set(printed)
        assert engine.get_json("/languages")[0]["version"] == manifest["version"]
        engine.stop()
