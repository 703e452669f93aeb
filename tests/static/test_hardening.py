"""The programs are built hardened. Each check also fails on a program built without its flag."""

import functools
import re
import subprocess

import pytest

from harness.binaries import BUILD, objects, output, symbols

SOURCE = """
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) { char big[100000]; strcpy(big, argv[0]); return puts(big) + argc; }
"""
WEAK_FLAGS = ["-O2", "-no-pie", "-fno-PIE", "-fno-stack-protector", "-fno-stack-clash-protection",
              "-U_FORTIFY_SOURCE", "-Wl,-z,norelro,-z,lazy,-z,execstack"]


@functools.cache
def our_functions():
    defined = symbols("--defined-only", *objects())
    return {name for name, kind in defined.items() if kind in "Tt"}


def code_of(path, functions):
    """Leaves out the rest: a static program holds the C library's code, which is hardened."""
    listing = output("objdump", "--disassemble", "--no-show-raw-insn", path)
    code = "".join(body for name, body in
                   re.findall(r"^[0-9a-f]+ <(\S+)>:\n((?:.+\n)*)", listing, re.M)
                   if name in functions)
    assert code, f"{path} has none of our functions; is it stripped?"
    return code


def protections(path, functions):
    headers = output("readelf", "--wide", "--file-header", "--program-headers", "--dynamic", path)
    code = code_of(path, functions)
    found = {
        "PIE": re.search(r"Type:\s+DYN", headers),
        "full RELRO": "GNU_RELRO" in headers and re.search(r"BIND_NOW|Flags:.* NOW", headers),
        "no executable stack": re.search(r"GNU_STACK.* RW ", headers),
        "stack protector": "<__stack_chk_fail" in code,
        # The stack grows a page at a time, touching each: on x86-64, then on arm64.
        "stack clash protection": re.search(
            r"sub +\$0x1000,%rsp\n.*(orq|movq) +\$0x0,|str\txzr, \[sp, #1024\]", code),
        "_FORTIFY_SOURCE": re.search(r"<__\w+_chk(@plt)?>", code),
    }
    return {name: bool(seen) for name, seen in found.items()}


@pytest.fixture(scope="module", params=["dynamic", "static"])
def weak_program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param) / "weak"
    subprocess.run(["cc", *WEAK_FLAGS, *["-static"] * (request.param == "static"), "-xc", "-",
                    "-o", path], input=SOURCE, text=True, check=True)
    return path


@pytest.mark.parametrize("name", ["cee", "cee-launcher", "cee-supervisor"])
def test_the_program_is_hardened(name):
    path = BUILD / name
    missing = {kind for kind, seen in protections(path, our_functions()).items() if not seen}
    if b"__asan_init" in path.read_bytes():
        missing.discard("_FORTIFY_SOURCE")  # it would hide calls from the sanitizer
    assert not missing


def test_the_checks_notice_a_weak_build(weak_program):
    """By the same names as above, so it also fails if one of them is a name in the C library."""
    assert not any(protections(weak_program, our_functions()).values())
