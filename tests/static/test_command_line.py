"""The program's own options, and a setting that it refuses."""

import re

import pytest

from harness.engine import ROOT, cee, commands


def test_version_is_the_package_version():
    version = re.search(r"AC_INIT\(\[cee\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[1]
    assert cee("--version").stdout == f"cee {version}\n"


def test_every_command_has_help():
    listed = commands()
    assert {"serve", "api", "worker", "run", "verify", "images", "keys", "doctor"} <= set(listed)
    for command in listed:
        assert f"Usage: cee {command}" in cee(command, "--help").stdout


def test_an_unknown_command_is_named_harmlessly():
    done = cee("ser\x1b[2Jve", check=False)
    assert done.returncode == 2
    assert 'unknown command "ser\\x1b[2Jve"' in done.stderr


@pytest.mark.parametrize("command", ["serve", "api", "worker"])
def test_a_bad_setting_stops_start_up(command, tmp_path):
    config = tmp_path / "cee.conf"
    config.write_text("MAX_WORKERS=many\n")
    done = cee(command, "--config", config, check=False, CEE_STATE_DIR=tmp_path / "state")
    assert done.returncode == 78
    assert 'MAX_WORKERS: "many" is not a whole number' in done.stderr
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("line, reason", [
    ("problem", "start with add, verify, list or remove"),
    ("problem add", "add takes one package's path"),
    ("problem add p --time-limit 1,5", 'not "1,5"'),
    ("problem verify p --name x", "unknown option --name"),
    ("problem verify p --jobs 0", "--jobs needs a number from 1"),
    ("judge p", "a problem, and the files to judge"),
])
def test_bad_usage_of_problem_and_judge(line, reason):
    done = cee(*line.split(), check=False, CEE_URL="ftp://unused")
    assert done.returncode == 2 and reason in done.stderr
