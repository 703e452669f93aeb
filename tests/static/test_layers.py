"""Includes point one way, as docs/architecture.md says."""

import re

from harness.engine import ROOT

MAY_INCLUDE = {
    "base": set(),
    "job": {"base"},
    "supervisor": {"base"},
    "store": {"base", "job"},
    "sandbox": {"base", "job", "supervisor"},
    "api": {"base", "job", "store"},
    "worker": {"base", "job", "store", "sandbox", "supervisor"},
    "cli": {"base", "job", "store", "sandbox", "api", "worker"},
}


def test_no_module_includes_one_above_or_beside_it():
    assert {folder.name for folder in (ROOT / "src").iterdir()} == set(MAY_INCLUDE)
    for module, allowed in MAY_INCLUDE.items():
        for source in (ROOT / "src" / module).rglob("*.[ch]"):
            included = set(re.findall(r'^#include "(\w+)/', source.read_text(), re.M))
            assert included <= allowed | {module}, source
