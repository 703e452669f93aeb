"""The programs are built hardened. Each check also fails on a program built without its flag."""

import re
import subprocess

import pytest

from harness.engine import CEE

SOURCE = """
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) { char big[100000]; strcpy(big, argv[0]); return puts(big) + argc; }
"""
WEAK_FLAGS = ["-O2", "-no-pie", "-fno-PIE", "-fno-stack-protector", "-fno-stack-clash-protection",
              "-U_FORTIFY_SOURCE", "-Wl,-z,norelro,-z,lazy,-z,execstack"]


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def protections(path):
    headers = output("readelf", "--wide", "--file-header", "--program-headers", "--dynamic", path)
    code = output("objdump", "--disassemble", "--no-show-raw-insn", path)
    found = {
        "PIE": re.search(r"Type:\s+DYN", headers),
        "full RELRO": "GNU_RELRO" in headers and re.search(r"BIND_NOW|Flags:.* NOW", headers),
        "no executable stack": re.search(r"GNU_STACK.* RW ", headers),
        "stack protector": "<__stack_chk_fail" in code or "%fs:0x28" in code,
        # The stack grows a page at a time, touching each: on x86-64, then on arm64.
        "stack clash protection": re.search(
            r"sub +\$0x1000,%rsp\n.*(orq|movq) +\$0x0,|str\txzr, \[sp, #1024\]", code),
        "_FORTIFY_SOURCE": re.search(r"<__(?!stack)\w+_chk(@plt)?>|\*\*\* %s \*\*\*", code)
        or b"buffer overflow detected" in path.read_bytes(),
    }
    return {name: bool(seen) for name, seen in found.items()}


def supervisor():
    places = [CEE.parent, *CEE.parents[1].glob("libexec/cee"), *CEE.parents[1].glob("lib/**/cee")]
    return next(place / "cee-supervisor" for place in places if (place / "cee-supervisor").exists())


@pytest.mark.parametrize("program", [lambda: CEE, supervisor], ids=["cee", "cee-supervisor"])
def test_the_program_is_hardened(program):
    missing = {name for name, seen in protections(program()).items() if not seen}
    if b"__asan_init" in program().read_bytes():
        missing.discard("_FORTIFY_SOURCE")  # it would hide calls from the sanitizer
    assert not missing


def test_the_checks_notice_a_weak_build(tmp_path):
    subprocess.run(["cc", *WEAK_FLAGS, "-xc", "-", "-o", tmp_path / "weak"], input=SOURCE,
                   text=True, check=True)
    assert not any(protections(tmp_path / "weak").values())
