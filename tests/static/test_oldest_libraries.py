"""The source compiles with the headers of RHEL 9's glibc, kernel, libcurl and libarchive."""

import subprocess

import pytest

from harness.engine import CEE, ROOT

OLDEST = ROOT / "build/oldest"
SYSROOT = OLDEST / "x86_64-conda-linux-gnu/sysroot"

pytestmark = pytest.mark.slow


def compile_faults(*sources):
    if not SYSROOT.exists():
        pytest.skip("build/oldest is missing; scripts/test installs it if there is micromamba")
    flags = subprocess.check_output(["make", "-s", "-C", CEE.parent, "print-lint-flags"], text=True)
    # The host's folders come last, for the other libraries.
    return subprocess.run(
        ["gcc", "-fsyntax-only", "-Wall", "-Werror", f"--sysroot={SYSROOT}", "-isystem",
         OLDEST / "include", *flags.replace("-I/usr/", "-idirafter/usr/").split(),
         "-idirafter/usr/include", "-idirafter/usr/include/x86_64-linux-gnu", *sources],
        capture_output=True, text=True).stderr


def test_the_source_compiles():
    assert compile_faults(*sorted((ROOT / "src").rglob("*.c"))) == ""


@pytest.mark.parametrize("header, name", [("sys/wait.h", "P_PIDFD"),
                                          ("curl/curl.h", "CURLOPT_PROTOCOLS_STR")])
def test_a_newer_name_is_noticed(tmp_path, header, name):
    (tmp_path / "new.c").write_text(f"#include <{header}>\nint number = {name};\n")
    assert "undeclared" in compile_faults(tmp_path / "new.c")
