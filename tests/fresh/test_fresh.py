"""What a newcomer starts from: a clone, a bare system, and each release of Debian."""

import os
import shutil
import subprocess

import pytest

from harness.engine import ROOT, cee, free_port
from harness.scripts import checkout

RELEASES = ["bookworm", "trixie"]


def in_bare_root(folder, command, release="trixie"):
    """Returns the output of a command that succeeded."""
    done = subprocess.run([ROOT / "tests/fresh/in-bare-root", folder / "root", command, release],
                          stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    shutil.rmtree(folder / "root", ignore_errors=True)
    assert done.returncode == 0
    return done.stdout


def test_a_clone_serves_after_one_command_and_through_the_tests_build(tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "cee"], check=True)
    with checkout(tmp_path / "cee") as instance:
        assert "\nHello, world!\n" in instance.script("up", "--detach")
        assert instance.run(language="c", code="int main(void) { return 3; }")["exit_code"] == 3
        assert instance.get("/playground/").status_code == 200

        with instance.start("test", "build") as build:
            assert any("Compiling in build/" in line for line in build.stdout)
            # Each new sandbox needs it.
            assert (tmp_path / "cee/build/cee-supervisor").exists()
            assert build.stdout.read().endswith("1 passed, 0 failed\n")
        assert instance.run(language="bash", code="exit 4")["exit_code"] == 4


@pytest.mark.parametrize("release", RELEASES)
def test_a_bare_debian_needs_only_git(tmp_path, release):
    output = in_bare_root(tmp_path, f"PORT={free_port()} scripts/up --detach --languages bash,julia"
                                    " && scripts/down && scripts/test --quick", release)
    assert "micromamba is not installed: julia" in output and "\nHello, world!\n" in output
    assert output.endswith(" passed, 0 failed\n")


def test_a_user_with_sudo_and_a_closed_home(tmp_path):
    steps = f"""set -e
        apt-get update; apt-get install --yes passwd sudo
        useradd --create-home user; chmod 700 ~user
        echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
        git clone --quiet . ~user/cee; chown -R user: ~user; cd ~user/cee
        PORT={free_port()} runuser -u user -- sh -c 'scripts/up -d --languages bash && scripts/down'
        test -z "$(find . ! -user user)" """
    assert "\nHello, world!\n" in in_bare_root(tmp_path, steps)


@pytest.mark.parametrize("release", RELEASES)
def test_it_builds_without_warnings(release):
    name = cee("--version").stdout.strip().replace(" ", "-")
    subprocess.run(["make", "-s", "-C", ROOT / "build", "dist"], check=True)
    rows = map(str.split, (ROOT / "scripts/lib/packages.txt").read_text().splitlines())
    # The tarball needs no Node.js.
    packages = {row[1] for row in rows if row[:1] == ["build"]} - {"nodejs", "npm"}
    build = f"cd /{name} && ./configure -q --enable-werror && make -s -j{os.cpu_count()} check"
    subprocess.run([
        "mmdebstrap", "--variant=apt", f"--include=libcmocka-dev,{','.join(sorted(packages))}",
        f'--customize-hook=tar -C "$1" -xf "{ROOT}/build/{name}.tar.gz"',
        f'--customize-hook=chroot "$1" sh -c "{build}"', release, "/dev/null"], check=True)
